//! Learns a routine from rounds of one script. What differs between them was typed, handed out by
//! the server, or made by the page.

mod alignment;
mod fields;
mod identity;
mod journal;
mod origins;
mod probes;
mod renewal;
mod typing;

use std::collections::BTreeMap;

use hyper::Method;
use hyper::header::SET_COOKIE;

use crate::expectation::Expectation;
use crate::round::{Exchange, Round};
use crate::routine::{ORIGIN, Routine, Source, Step};
use crate::session_ids::SessionIds;
use crate::text::{Encoding, Piece, Text, whole_matches};
pub(crate) use alignment::is_repeatable;
use alignment::{Sighting, align};
use fields::{Field, Place, Section};
pub(crate) use identity::is_dispatcher;
pub use journal::{Journal, Recipe, SeenRequest, Visit};
use probes::Standing;
pub(crate) use probes::{UNUSED_NUMBER, is_id, may_destroy};
pub(crate) use renewal::has_new_address;
use typing::Typed;

const MAX_STEPS: usize = 500;

/// What may be done with a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Use {
    /// Any text of its shape may stand in.
    Free,
    /// One of these may stand in.
    Pooled(Vec<String>),
    /// It stays as it is.
    Fixed,
    /// It stays as it is, and is never stored.
    Secret,
}

/// Given the names and values of fields, in the order in which they are filled, gives each its use.
pub type Policy<'a> = &'a dyn Fn(&[(&str, &str)]) -> Vec<Use>;

/// Why rounds give no routine.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unrepeatable {
    /// There is nothing to compare with.
    #[error("fewer than two rounds were recorded")]
    TooFewRounds,
    /// No request could be recorded.
    #[error("it sends only WebSocket or streamed requests")]
    NoRequests,
    /// A round is past the limit.
    #[error("a round has more than {MAX_STEPS} requests")]
    TooManyRequests,
}

impl Routine {
    /// Learns from two or more rounds. The first must have begun with no session.
    pub fn learn(rounds: &[Round], policy: Policy) -> Result<Self, Unrepeatable> {
        if rounds.len() < 2 {
            return Err(Unrepeatable::TooFewRounds);
        }
        let steps = align(rounds);
        match steps.len() {
            0 => return Err(Unrepeatable::NoRequests),
            1..=MAX_STEPS => {}
            _ => return Err(Unrepeatable::TooManyRequests),
        }
        let mut routine = Self::default();
        let typed = typing::typed(rounds, &steps, policy, &mut routine.unvaried);
        let session_ids = SessionIds::of(rounds.iter().flat_map(|round| &round.exchanges));
        let mut learner =
            Learner { steps: &steps, typed, policy, routine, names: BTreeMap::new(), session_ids };
        (0..steps.len()).for_each(|index| learner.add_step(index));
        learner.session_ids.hide_in(&mut learner.routine);
        Ok(learner.routine)
    }
}

struct Learner<'a> {
    steps: &'a [Vec<Sighting<'a>>],
    typed: Vec<Typed<'a>>,
    policy: Policy<'a>,
    routine: Routine,
    /// The values that change and are not typed, by their name; in each round that has them.
    names: BTreeMap<String, Vec<(usize, &'a str)>>,
    session_ids: SessionIds,
}

impl<'a> Learner<'a> {
    fn add_step(&mut self, index: usize) {
        let Sighting { exchange, sections, .. } = &self.steps[index][0];
        let answers: Vec<&Exchange> = self.steps[index].iter().map(|seen| seen.exchange).collect();
        let others = self.steps.iter().map(|step| step[0].exchange);
        let others: Vec<_> =
            others.filter(|other| other.target != exchange.target).take(16).collect();
        let mut step = Step::blank(exchange, Expectation::learn(&answers, &others));
        for section in sections {
            let slots: Vec<Option<Text>> = (0..section.fields.len())
                .map(|field| self.slots_for(index, section, field))
                .collect();
            let mut constants =
                section.fields.iter().zip(&slots).filter(|(_, slot)| slot.is_none());
            step.is_secret |= constants.any(|(field, _)| self.is_secret(field));
            let text = with_slots(section, &slots);
            match &section.place {
                Place::Target if exchange.method == Method::GET => {
                    (step.target, step.probes) = (text, self.probes(section, &slots));
                }
                Place::Target => step.target = text,
                Place::Header(name) => {
                    let text = if name == "referer" { without_path_session(text) } else { text };
                    step.headers.insert(
                        name.clone(),
                        header(name, section, text, &mut self.routine.values),
                    );
                }
                Place::Body => step.body = text,
            }
        }
        if let Some(cookies) = self.cookies_of_the_page(index) {
            step.is_secret = true;
            step.headers.insert("cookie".into(), Text(vec![Piece::Literal(cookies)]));
        }
        renewal::renew_multipart(exchange, index, &mut step, &mut self.routine.values);
        self.routine.steps.push(step);
    }

    /// What stands for a field's value, unless that is a constant.
    fn slots_for(&mut self, index: usize, section: &'a Section, position: usize) -> Option<Text> {
        let field = &section.fields[position];
        let value_in = |seen: &'a Sighting| {
            let same = seen.sections.iter().find(|other| other.place == section.place)?;
            Some((seen.round, same.counterpart(section, position)?))
        };
        let values: Vec<(usize, &str)> = self.steps[index].iter().filter_map(value_in).collect();
        if let Some(text) = self.typed_slots(field, &values) {
            return Some(text);
        }
        values.iter().find(|(_, value)| *value != field.value)?;
        // A browser names the page before, which may be another one in another round.
        let is_referer = section.place == Place::Header("referer".into());
        let known = self
            .names
            .iter()
            .find(|(_, known)| agree(known, &values))
            .map(|(name, _)| name.clone());
        let name = known
            .or_else(|| if is_referer { None } else { self.add_value(index, field, values) })?;
        let mut text = Text::default();
        text.push_slot(&name, field.encoding);
        Some(text)
    }

    fn typed_slots(&mut self, field: &Field, values: &[(usize, &str)]) -> Option<Text> {
        let is_in_all = |typed: &&Typed| {
            values
                .iter()
                .all(|&(round, value)| whole_matches(value, typed.texts[round]).next().is_some())
        };
        let may_vary = |typed: &&Typed| matches!(typed.usage, Use::Free | Use::Pooled(_));
        // A constant that merely has the typed word in it, as a path may, is not the typed value.
        let is_meant = |typed: &&Typed| {
            values.iter().any(|(_, value)| *value != field.value)
                || (field.value == typed.texts[0] && !field.name.is_empty())
        };
        let typed = self.typed.iter().filter(may_vary).filter(is_in_all).find(is_meant)?;
        let at = whole_matches(&field.value, typed.texts[0]).next()?;
        let text =
            Text::around(&field.value, at..at + typed.texts[0].len(), &typed.name, field.encoding);
        let pool = if let Use::Pooled(pool) = &typed.usage { pool.clone() } else { Vec::new() };
        let source = Source::Typed { example: typed.texts[0].into(), pool };
        self.routine.values.insert(typed.name.clone(), source);
        Some(text)
    }

    fn add_value(
        &mut self,
        index: usize,
        field: &Field,
        values: Vec<(usize, &'a str)>,
    ) -> Option<String> {
        let base = if field.name.is_empty() { "id" } else { &field.name };
        let name = format!("{base} {}", self.names.len() + 1);
        let cookie = origins::cookie_with(&self.steps[index][0], &field.value);
        let is_time = field.value.len() == 13 && field.value.parse::<u64>().is_ok();
        if let Some(cookie) = cookie {
            self.routine.values.insert(name.clone(), Source::Cookie { name: cookie });
        } else if let Some((step, extractor)) =
            origins::extractor(&self.steps[..index], &values, &self.session_ids)
        {
            self.routine.steps[step].extract.insert(name.clone(), extractor);
        } else if is_time {
            self.routine.values.insert(name.clone(), Source::Milliseconds);
        } else if let Some(source) =
            renewal::source(self.steps[index][0].exchange, &field.name, &field.value)
        {
            self.routine.values.insert(name.clone(), source);
        } else if (self.policy)(&[(&field.name, &field.value)]) == [Use::Fixed] {
            return None;
        } else {
            let example = self.session_ids.blanked(&field.value);
            self.routine.values.insert(name.clone(), renewal::random_like(&example));
        }
        self.names.insert(name.clone(), values);
        Some(name)
    }

    fn is_secret(&self, field: &Field) -> bool {
        let is_in =
            |typed: &Typed| typed.usage == Use::Secret && field.value.contains(typed.texts[0]);
        self.typed.iter().any(is_in)
            || (self.policy)(&[(&field.name, &field.value)]) == [Use::Secret]
    }

    fn probes(&mut self, target: &Section, slots: &[Option<Text>]) -> BTreeMap<String, Text> {
        let is_typed = |name: &str| self.typed.iter().any(|typed| typed.name == name);
        let is_handed_out =
            |field: usize| slots[field].as_ref().is_some_and(|text| !text.slots().any(is_typed));
        let standing =
            |field| if is_handed_out(field) { Standing::HandedOut } else { Standing::Unknown };
        probe_targets(
            target,
            slots,
            standing,
            self.policy,
            &self.session_ids,
            &mut self.routine.values,
        )
    }

    /// The cookies that no answer has set, so that a script in the page or the test did.
    fn cookies_of_the_page(&self, index: usize) -> Option<String> {
        let answers =
            self.steps.iter().flat_map(|step| step[0].exchange.answer_headers.get_all(SET_COOKIE));
        let set: Vec<&str> =
            answers.filter_map(|header| header.to_str().ok()?.split('=').next()).collect();
        let own = self.steps[index][0].exchange.cookies().filter(|(name, _)| !set.contains(name));
        let own: Vec<String> = own.map(|(name, value)| format!("{name}={value}")).collect();
        (!own.is_empty()).then(|| own.join("; "))
    }
}

/// No app needs it in a referer, where it would make the routine one that cannot be stored.
fn without_path_session(mut text: Text) -> Text {
    // Otherwise a slot has the id.
    let is_whole = |literal: &str| !literal.to_ascii_lowercase().ends_with(";jsessionid=");
    for piece in &mut text.0 {
        if let Piece::Literal(literal) = piece
            && is_whole(literal)
        {
            *literal = scenario::without_path_session(literal);
        }
    }
    text
}

fn header(
    name: &str,
    section: &Section,
    mut text: Text,
    values: &mut BTreeMap<String, Source>,
) -> Text {
    let example = section.text.clone();
    let (input, source) = match (name, text.0.first_mut()) {
        ("accept-language", _) => ("header Accept-Language", Source::Language { example }),
        ("user-agent", _) => ("header User-Agent", Source::Agent { example }),
        ("origin" | "referer", Some(Piece::Literal(start))) => {
            start.drain(..start.match_indices('/').nth(2).map_or(start.len(), |(at, _)| at));
            text.0.retain(|piece| *piece != Piece::Literal(String::new()));
            text.0.insert(0, Piece::Slot { value: ORIGIN.into(), encoding: Encoding::Plain });
            return text;
        }
        _ => return text,
    };
    values.insert(input.into(), source);
    Text(vec![Piece::Slot { value: input.into(), encoding: Encoding::Plain }])
}

fn probe_targets(
    target: &Section,
    slots: &[Option<Text>],
    standing: impl Fn(usize) -> Standing,
    policy: Policy,
    session_ids: &SessionIds,
    values: &mut BTreeMap<String, Source>,
) -> BTreeMap<String, Text> {
    let mut texts = BTreeMap::new();
    for (input, probe) in probes::of(target, standing, policy, session_ids) {
        let value = format!("new {input}");
        let (mut slots, mut slot) = (slots.to_vec(), Text::default());
        slot.push_slot(&value, Encoding::Path);
        probe.field.into_iter().for_each(|field| slots[field] = Some(slot.clone()));
        let mut text = with_slots(target, &slots);
        if probe.field.is_none() {
            text.push_literal("&_=");
            text.0.extend(slot.0);
        }
        values.entry(value).or_insert(Source::Random { example: probe.example });
        texts.insert(input, text);
    }
    texts
}

/// Whether two fields have the same value in each round that has both.
fn agree(a: &[(usize, &str)], b: &[(usize, &str)]) -> bool {
    a.iter().all(|(round, value)| b.iter().all(|(other, same)| round != other || value == same))
}

fn with_slots(section: &Section, slots: &[Option<Text>]) -> Text {
    let (mut text, mut done) = (Text::default(), 0);
    for (field, slot) in section.fields.iter().zip(slots) {
        let Some(slot) = slot else { continue };
        text.push_literal(&section.text[done..field.range.start]);
        for piece in &slot.0 {
            match piece {
                Piece::Literal(literal) => text.push_literal(literal),
                slot => text.0.push(slot.clone()),
            }
        }
        done = field.range.end;
    }
    text.push_literal(&section.text[done..]);
    text
}
