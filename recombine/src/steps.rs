//! Numbers a script's steps, and finds the statements of a range of them.

use std::ops::RangeInclusive;

use crate::flow::{Deed, Position, Use};
use crate::login::needed_later;
use crate::outline::{Form, Span, Unit};
use crate::{Error, Language};

/// A statement of a test that acts on a page or checks it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// Its line, from 1.
    pub line: usize,
    /// What it does first, in words and without the values.
    pub description: String,
}

/// The statements of the innermost block that has all of the test's actions, each with its first
/// use. A file with several tests has none.
fn positions<'u, 'a>(uses: &'u [Use<'a>]) -> Vec<(Position<'a>, &'u Use<'a>)> {
    let own = || uses.iter().filter(|own| !own.is_in_set_up);
    let actions = || own().filter(|own| own.deed.is_action());
    let Some(first) = actions().next() else { return Vec::new() };
    let shares = |own: &Use, level: usize| {
        own.stack.get(level).is_some_and(|at| at.shares_block(first.stack[level]) && at.unit == 0)
    };
    let levels =
        (0..first.stack.len()).take_while(|&level| actions().all(|own| shares(own, level)));
    let differs = |&level: &usize| actions().any(|own| own.stack[level] != first.stack[level]);
    let Some(level) = levels.clone().find(differs).or(levels.last()) else { return Vec::new() };
    let counts = |own: &&Use| shares(own, level) && !matches!(own.deed, Deed::Relied(_));
    let mut steps: Vec<_> = own().filter(counts).map(|own| (own.stack[level], own)).collect();
    steps.sort_by_key(|(at, own)| (at.index, !own.deed.is_action()));
    steps.dedup_by_key(|(at, _)| at.index);
    steps
}

pub(crate) fn list(units: &[Unit], uses: &[Use]) -> Vec<Step> {
    let step = |(at, own): (Position, &Use)| {
        let name = crate::typed::field_name;
        let description = match &own.deed {
            Deed::Typed { field, .. } => format!("type into {}", name(field)),
            Deed::Selected { field, .. } => format!("select in {}", name(field)),
            Deed::Opened { .. } => "open a page".into(),
            Deed::Clicked(hints) if hints.is_empty() => "press a key".into(),
            Deed::Clicked(hints) => format!("click {}", name(hints)),
            _ => "check the page".into(),
        };
        Step { line: units[0].line_of(at.statement().span.start), description }
    };
    positions(uses).into_iter().map(step).collect()
}

/// Where the steps of `range` are in the script.
pub(crate) fn span_of(
    range: &RangeInclusive<usize>,
    language: Language,
    units: &[Unit],
    uses: &[Use],
) -> Result<Span, Error> {
    let (steps, unit) = (positions(uses), &units[0]);
    let refusal = |offset, problem| Error::Refused {
        path: unit.path.clone(),
        line: unit.line_of(offset),
        problem,
    };
    if steps.is_empty() {
        return Err(Error::Unusable(
            unit.path.clone(),
            "a range of steps needs a script with one test that acts on a page",
        ));
    }
    let chosen = range.start().checked_sub(1).and_then(|first| steps.get(first..*range.end()));
    let Some(((first, _), (last, _))) = chosen.and_then(|chosen| chosen.first().zip(chosen.last()))
    else {
        let count = steps.len();
        return Err(refusal(
            steps[0].0.statement().span.start,
            format!("its steps are 1 to {count}; --explain lists them"),
        ));
    };
    // What only finds the first step's element belongs to it.
    let is_lookup = |index: &usize| {
        let at = Position { index: *index, ..*first };
        let mut own = uses.iter().filter(|own| own.stack.contains(&at)).peekable();
        own.peek().is_some()
            && own.all(|own| matches!(own.deed, Deed::Relied(_)))
            && !at.statement().declares.is_empty()
    };
    let start = (0..first.index).rev().take_while(is_lookup).last().unwrap_or(first.index);
    let statements = &first.block[start..=last.index];
    if let Some(leaving) = statements.iter().find(|statement| statement.form == Form::Leaving) {
        return Err(refusal(
            leaving.span.start,
            "this leaves the test, so it cannot be looped".into(),
        ));
    }
    let span = statements[0].span.start..last.statement().span.end;
    match needed_later(unit, statements, first.block).filter(|_| language != Language::Python) {
        Some(name) => Err(refusal(
            span.start,
            format!("the steps declare `{name}`, which is used after them"),
        )),
        None => Ok(span),
    }
}
