//! Finds the statements with which a script signs in, so that a joined test does that once.

use std::sync::LazyLock;

use regex::Regex;

use crate::Role;
use crate::constants::strokes;
use crate::flow::{Deed, Position, Use};
use crate::outline::{Form, Span, Statement, Unit};
use crate::typed::{mentions, pattern};

static LEADS_TO_LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(log|sign)[ _-]?[io]n|account"));
static LOGOUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(log|sign)[ _-]?(out|off)"));
static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)remember|keep|stay|show|checkbox"));

pub(crate) struct Login {
    /// Scripts with the same one share a session.
    pub(crate) user: String,
    /// Each has its unit, and statements that follow each other.
    pub(crate) regions: Vec<(usize, Vec<Span>)>,
}

pub(crate) fn signs_out(uses: &[Use]) -> bool {
    uses.iter().any(|own| match &own.deed {
        Deed::Clicked(hints) => hints.iter().any(|hint| LOGOUT.is_match(hint)),
        Deed::Opened { value, .. } => LOGOUT.is_match(&value.text()),
        _ => false,
    })
}

/// `None` if it does not sign in. The error says why it has to do so in each round.
pub(crate) fn find(units: &[Unit], uses: &[Use]) -> Result<Option<Login>, &'static str> {
    let strokes = strokes(uses);
    let (mut accounts, mut regions) = (Vec::new(), Vec::new());
    for pair in strokes.windows(2).filter(|pair| pair[0].role == Role::Login) {
        let text = |at: usize| {
            pair[at].piece.map_or_else(|| pair[at].hints.join(" "), |piece| piece.text.clone())
        };
        accounts.push((text(0), text(1)));
        let submits = |&at: &usize| match &uses[at].deed {
            Deed::Clicked(hints) => !hints.iter().any(|hint| OPTION.is_match(hint)),
            other => other.is_action(),
        };
        let submit = (pair[1].at + 1..uses.len()).find(submits);
        let submit = submit
            .filter(|&at| matches!(uses[at].deed, Deed::Clicked(_)))
            .ok_or("it does not send the form")?;
        let fields = [&pair[0].hints[..], &pair[1].hints].concat();
        let region = region(units, uses, (pair[0].at, submit), &fields);
        regions.push(region.ok_or("its statements cannot be skipped safely")?);
    }
    accounts.dedup();
    regions.dedup();
    match &accounts[..] {
        [] => Ok(None),
        [(user, _)] => Ok(Some(Login { user: user.clone(), regions })),
        _ => Err("it uses several accounts"),
    }
}

/// The innermost statements that do the uses from `first` to `last` and nothing else of weight.
fn region(
    units: &[Unit],
    uses: &[Use],
    (first, last): (usize, usize),
    fields: &[String],
) -> Option<(usize, Vec<Span>)> {
    let (opening, closing) = (&uses[first].stack, &uses[last].stack);
    let shared = opening.iter().zip(closing).take_while(|(a, b)| a == b).count();
    (0..=shared).rev().find_map(|level| {
        let (start, end) = (*opening.get(level)?, *closing.get(level)?);
        let within = |at: usize| {
            let position = *uses[at].stack.get(level)?;
            (uses[at].stack[..level] == opening[..level] && position.shares_block(start))
                .then_some(position.index)
        };
        let is_inside = |&at: &usize| {
            within(at).is_some_and(|index| (start.index..=end.index).contains(&index))
        };
        let does_more = (last + 1..uses.len())
            .take_while(is_inside)
            .any(|at| uses[at].deed.is_action())
            || (0..first).rev().take_while(is_inside).any(|at| !prepares(&uses[at].deed, fields));
        if !start.shares_block(end) || start.index > end.index || does_more {
            return None;
        }
        // The way to the form is skipped too, since a session that is signed in may have none.
        let mut from = start.index;
        for at in (0..first).rev() {
            let Some(index) = within(at).filter(|&index| index <= from) else { break };
            let is_its = |&other: &usize| within(other) == Some(index);
            if !(0..=at).rev().take_while(is_its).all(|other| prepares(&uses[other].deed, fields))
                || !can_skip(units, Position { index, ..start }, end.index)
            {
                break;
            }
            from = index;
            if matches!(uses[at].deed, Deed::Opened { .. }) {
                break;
            }
        }
        let spans = start.block[from..=end.index].iter().map(|statement| statement.span.clone());
        can_skip(units, Position { index: from, ..start }, end.index)
            .then(|| (start.unit, spans.collect()))
    })
}

fn prepares(deed: &Deed, fields: &[String]) -> bool {
    match deed {
        Deed::Clicked(hints) => {
            hints.iter().any(|hint| fields.contains(hint) || LEADS_TO_LOGIN.is_match(hint))
        }
        Deed::Typed { .. } | Deed::Selected { .. } => false,
        _ => true,
    }
}

fn can_skip(units: &[Unit], start: Position, last: usize) -> bool {
    let statements = &start.block[start.index..=last];
    statements.iter().all(|statement| statement.form == Form::Simple)
        && needed_later(&units[start.unit], statements, start.block).is_none()
}

/// A variable that `statements` declare and the rest of their block mentions.
pub(crate) fn needed_later<'s>(
    unit: &Unit,
    statements: &'s [Statement],
    block: &[Statement],
) -> Option<&'s String> {
    let rest = &unit.source[statements.last()?.span.end..block.last()?.span.end];
    statements.iter().flat_map(|statement| &statement.declares).find(|name| mentions(rest, name))
}
