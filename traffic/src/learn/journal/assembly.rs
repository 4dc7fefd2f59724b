//! Turns the entries of a plan into the steps of a routine.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use std::sync::LazyLock;

use regex::Regex;

use super::Entry;
use super::ladder::{Plan, Recipe};
use super::provenance::{Link, Origin};
use super::spotting::Wanted;
use crate::expectation::Expectation;
use crate::learn::fields::{Field, Place, Section};
use crate::learn::identity::is_dispatcher;
use crate::learn::probes::Standing;
use crate::learn::{Policy, Use, header, probe_targets, renewal, typing, with_slots};
use crate::routine::{Routine, Source, Step};
use crate::session_ids::SessionIds;
use crate::sessions::names_a_sign_in;
use crate::sessions::{is_opaque, is_token_name};
use crate::text::pattern;
use crate::text::{Encoding, Text, whole_matches};

type Position = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    SignIn,
    Once,
    Repeated,
    After,
}

/// Headers that say who asks, or that follow a request through a team's systems.
static IS_ABOUT_THE_CALLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)authoriz|api.?key|auth.?token|access.?token|trace|baggage|(request|correlation).?id",
    )
});

struct Assembly<'a> {
    plan: &'a Plan<'a>,
    policy: Policy<'a>,
    routine: Routine,
    /// The entry of each step.
    positions: Vec<usize>,
    /// By a round and a text that was typed or made in it, the value's name.
    names: HashMap<(usize, String), String>,
    session_ids: SessionIds,
    has_page_values: bool,
    computed_value: Option<String>,
}

pub(super) fn assemble<'a>(plan: &'a Plan<'a>, sign_in: &[usize], policy: Policy<'a>) -> Recipe {
    let all = sign_in.iter().chain(&plan.once).chain(&plan.repeated).chain(&plan.after);
    let mut assembly = Assembly {
        session_ids: SessionIds::of(all.map(|at| &plan.journal.entries[at].exchange)),
        plan,
        policy,
        routine: Routine::default(),
        positions: Vec::new(),
        names: HashMap::new(),
        has_page_values: false,
        computed_value: None,
    };
    let sign_in = assembly.add_phase(&sign_in.iter().copied().collect(), Phase::SignIn);
    for (provider, name, extractor) in &plan.journal.handed_out {
        if let Some(step) = assembly.positions.iter().position(|at| at == provider) {
            assembly.routine.steps[step].extract.insert(name.clone(), extractor.clone());
        }
    }
    (assembly.has_page_values, assembly.computed_value) = (false, None);
    let repeated = assembly.add_phase(&plan.once, Phase::Once)
        ..assembly.add_phase(&plan.repeated, Phase::Repeated);
    let (has_page_values, computed_value) =
        (assembly.has_page_values, assembly.computed_value.take());
    assembly.add_phase(&plan.after, Phase::After);
    let Assembly { mut routine, positions, session_ids, .. } = assembly;
    session_ids.hide_in(&mut routine);
    let seen = |at: &usize| &plan.journal.entries[at].seen;
    let writes = positions[repeated.clone()].iter().map(seen).filter(|own| own.writes);
    let mut also_repeats: BTreeSet<String> = writes.map(|own| own.name()).collect();
    also_repeats.remove(&seen(&plan.own).name());
    Recipe {
        sign_in,
        repeated,
        also_repeats: also_repeats.into_iter().collect(),
        has_page_values,
        computed_value,
        deletes: seen(&plan.own).deletes(),
        routine,
    }
}

impl Assembly<'_> {
    /// Adds each entry with its redirects right after it, and gives the number of steps so far.
    fn add_phase(&mut self, positions: &BTreeSet<usize>, phase: Phase) -> usize {
        let (journal, start) = (self.plan.journal, self.positions.len());
        for &head in positions {
            let chain = std::iter::successors(Some(head), |&at| journal.follower_of(at));
            for position in chain.take_while(|at| positions.contains(at)) {
                if self.positions[start..].contains(&position) {
                    break;
                }
                let is_own = position == self.plan.own && phase != Phase::SignIn;
                self.add_step(position, phase, position != head && !is_own);
            }
        }
        self.positions.len()
    }

    fn add_step(&mut self, position: usize, phase: Phase, follows: bool) {
        let entry = &self.plan.journal.entries[&position];
        let is_refused =
            position == self.plan.own && entry.seen.writes && entry.seen.refusal.is_some();
        let expectation =
            if is_refused { Expectation::of_success() } else { entry.expectation.clone() };
        let mut step = Step::blank(&entry.exchange, expectation);
        let origins = self.plan.origins(position);
        let mut slots = self.typed_slots(entry, &origins, phase, follows, &mut step);
        let is_query = !entry.seen.writes && !slots.is_empty();
        let follows_query =
            follows && self.routine.steps.last().is_some_and(|last| last.expect.is_query());
        if is_query || follows_query {
            step.expect.allow_other_results();
        }
        let mut secrets = BTreeSet::new();
        for (at, wanted) in entry.wanted().filter(|((section, _), _)| !follows || *section > 0) {
            let field = &entry.sections[at.0].fields[at.1];
            if slots.contains_key(&at) {
                continue;
            }
            let origin = origins.get(&at);
            match origin.and_then(|origin| self.name_for(entry, origin, wanted.value)) {
                Some(name) => drop(slots.insert(at, around(field, wanted.value, &name))),
                None => {
                    let is_unknown = matches!(origin, Some(Origin::Unknown));
                    self.has_page_values |= is_unknown;
                    step.is_secret |= is_unknown;
                    if is_unknown && !wanted.is_id() && !IS_ABOUT_THE_CALLER.is_match(wanted.noun) {
                        self.computed_value.get_or_insert(wanted.noun.into());
                    }
                    if let Some(name) = self.secret_name(entry, at, &wanted, is_unknown) {
                        let name =
                            self.routine.add_secret(&name, wanted.value, entry.is_of_sign_in);
                        slots.insert(at, around(field, wanted.value, &name));
                        secrets.insert(at);
                        step.is_secret = true;
                    }
                }
            }
        }
        for (at, section) in entry.sections.iter().enumerate() {
            let own: Vec<Option<Text>> =
                (0..section.fields.len()).map(|field| slots.remove(&(at, field))).collect();
            let text = with_slots(section, &own);
            match &section.place {
                Place::Target if follows => {
                    (step.target, step.follows) = (Text::literal(&entry.seen.route), true)
                }
                Place::Target => {
                    if position == self.plan.own
                        && entry.exchange.method.is_safe()
                        && !entry.seen.writes
                    {
                        let is_handed_out = |field: usize| {
                            let is_no_record =
                                |origin| !matches!(origin, &Origin::Record(_) | &Origin::Chosen(_));
                            secrets.contains(&(at, field))
                                || (own[field].is_some()
                                    && origins.get(&(at, field)).is_some_and(is_no_record))
                        };
                        let standing = |field: usize| {
                            let mut wanted = entry.wanted().filter(|(own, _)| *own == (at, field));
                            match wanted.any(|(_, own)| own.is_in_path && entry.is_data(&own)) {
                                _ if is_handed_out(field) => Standing::HandedOut,
                                true => Standing::Record,
                                false => Standing::Unknown,
                            }
                        };
                        step.probes = probe_targets(
                            section,
                            &own,
                            standing,
                            self.policy,
                            &self.session_ids,
                            &mut self.routine.values,
                        );
                    }
                    step.target = text;
                }
                Place::Header(name) => {
                    let text = if name == "referer" { referer(section) } else { text };
                    step.headers.insert(
                        name.clone(),
                        header(name, section, text, &mut self.routine.values),
                    );
                }
                Place::Body => step.body = text,
            }
        }
        self.add_cookies_of_the_page(entry, &mut step);
        renewal::renew_multipart(
            &entry.exchange,
            self.positions.len(),
            &mut step,
            &mut self.routine.values,
        );
        self.routine.steps.push(step);
        self.positions.push(position);
    }

    /// What to call a constant that must not be stored.
    fn secret_name(
        &self,
        entry: &Entry,
        (section, at): Position,
        wanted: &Wanted,
        is_unknown: bool,
    ) -> Option<String> {
        let Section { fields, place, .. } = &entry.sections[section];
        // In XML, the field before a value is its tag.
        let is_tagged = fields[at].name.is_empty() && *place == Place::Body && at > 0;
        let name = if is_tagged { &fields[at - 1].value } else { &fields[at].name };
        if self.plan.journal.vocabulary.password_fields.contains(name) {
            return Some("password".into());
        }
        let is_row = wanted.is_id()
            && (renewal::is_uuid(wanted.value) || wanted.value.parse::<u64>().is_ok());
        let is_secret = (is_unknown && !is_row)
            || (is_token_name(wanted.noun) && is_opaque(wanted.value))
            || (!name.starts_with('/') && (self.policy)(&[(name, wanted.value)]) == [Use::Secret]);
        is_secret.then(|| self.session_ids.masked(name))
    }

    /// The name of the value that stands in, unless it stays a constant.
    fn name_for(&mut self, entry: &Entry, origin: &Origin, value: &str) -> Option<String> {
        match origin {
            Origin::Session(name) => Some(name.clone()),
            Origin::Cookie(cookie, _) => {
                let name = format!("cookie {cookie}");
                self.routine.values.insert(name.clone(), Source::Cookie { name: cookie.clone() });
                Some(name)
            }
            Origin::Token(link) | Origin::Record(link) => self.extract(link),
            Origin::Chosen(creator) => self
                .names
                .get(&(self.plan.journal.entries.get(creator)?.round, value.into()))
                .cloned(),
            // A session id that no answer has shown only looks made by the page.
            Origin::Made(_) if self.session_ids.end_of_last(value).is_some() => None,
            Origin::Made(source) => {
                let new = format!("made {}", self.names.len() + 1);
                let name = self.names.entry((entry.round, value.into())).or_insert(new);
                self.routine.values.entry(name.clone()).or_insert_with(|| source.clone());
                Some(name.clone())
            }
            Origin::Unknown => None,
        }
    }

    fn extract(&mut self, link: &Link) -> Option<String> {
        let step = self.positions.iter().rposition(|&at| at == link.provider)?;
        let mut extractor = link.extractor.clone();
        if let Some((text, creator)) = link.near.as_ref().zip(link.creator) {
            let round = self.plan.journal.entries.get(&creator)?.round;
            match self.names.get(&(round, text.clone())) {
                Some(name) => extractor.near.push_slot(name, Encoding::Plain),
                None => extractor.near.push_literal(text),
            }
        }
        self.routine.steps[step].extract.insert(link.name.clone(), extractor);
        Some(link.name.clone())
    }

    fn typed_slots(
        &mut self,
        entry: &Entry,
        origins: &BTreeMap<Position, Origin>,
        phase: Phase,
        follows: bool,
        step: &mut Step,
    ) -> BTreeMap<Position, Text> {
        let carriers = if follows { Vec::new() } else { carriers(entry, origins) };
        let passwords = &self.plan.journal.vocabulary.password_fields;
        let hints = carriers.iter().map(|&(_, field, text)| {
            (if passwords.contains(&field.name) { "password" } else { &*field.name }, text)
        });
        // The name before a password stays only in a login. A new account needs a new one.
        let usages: Vec<Use> = match entry.is_of_sign_in || names_a_sign_in(entry.exchange.path()) {
            true => (self.policy)(&hints.collect::<Vec<_>>()),
            false => hints.flat_map(|field| (self.policy)(&[field])).collect(),
        };
        let is_own = entry.seen.position == self.plan.own;
        let mut slots = BTreeMap::new();
        for (&(at, field, text), usage) in carriers.iter().zip(usages) {
            step.is_secret |= usage == Use::Secret;
            let usage =
                if entry.is_of_sign_in && usage != Use::Secret { Use::Fixed } else { usage };
            let source = match usage {
                // A record that is made once needs a name that the browser's has not taken.
                Use::Free if phase == Phase::Once && entry.seen.writes => {
                    Source::Random { example: text.into() }
                }
                Use::Free | Use::Pooled(_) if phase == Phase::Once => continue,
                Use::Free => Source::Typed { example: text.into(), pool: Vec::new() },
                Use::Pooled(pool) => Source::Typed { example: text.into(), pool },
                kept => {
                    self.routine.unvaried.extend(
                        is_own
                            .then(|| typing::unvaried(&field.name, &kept))
                            .filter(|_| phase == Phase::Repeated),
                    );
                    continue;
                }
            };
            let kind =
                if matches!(source, Source::Typed { .. }) { "typed value" } else { "set-up value" };
            let mut name = format!("{kind} {}", field.name).trim_end().to_owned();
            if self.routine.values.contains_key(&name) {
                name += &format!(" ({})", self.routine.values.len());
            }
            // The same text has one name, but what is set once is no input of what is repeated.
            let key = (entry.round, text.to_owned());
            self.names.retain(|own, name| *own != key || name.starts_with(kind));
            let name = self.names.entry(key).or_insert(name);
            self.routine.values.entry(name.clone()).or_insert(source);
            slots
                .entry(at)
                .and_modify(|own: &mut Text| {
                    own.put_slot("", &field.encoding.encode(text), name, field.encoding)
                })
                .or_insert_with(|| around(field, text, name));
        }
        if is_own && phase == Phase::Repeated {
            let round = self
                .plan
                .journal
                .entries
                .range(entry.round..)
                .take_while(|(_, own)| own.round == entry.round);
            let is_sent =
                |text: &&String| text.is_empty() || round.clone().any(|(_, own)| own.carries(text));
            let unsent = entry.typed.iter().enumerate().filter(|(_, text)| !is_sent(text));
            self.routine.unvaried.extend(unsent.map(|(index, _)| typing::unsent(index)));
        }
        slots
    }

    /// The cookies that no answer has set, so that a script in the page did.
    fn add_cookies_of_the_page(&mut self, entry: &Entry, step: &mut Step) {
        let journal = self.plan.journal;
        let mut header = Text::default();
        for (name, value) in
            entry.exchange.cookies().filter(|(name, _)| !journal.cookie_setters.contains_key(*name))
        {
            header.push_literal(&format!("{}{name}=", if header.is_empty() { "" } else { "; " }));
            match journal.session_values.get(value).filter(|_| !entry.is_of_sign_in) {
                Some(name) => header.push_slot(name, Encoding::Plain),
                None if is_opaque(value)
                    || is_token_name(name)
                    || entry.exchange.is_recorded_elsewhere =>
                {
                    step.is_secret = true;
                    header.push_slot(&self.routine.add_secret(name, value, false), Encoding::Plain);
                }
                None => header.push_literal(value),
            }
        }
        if !header.is_empty() {
            step.headers.insert("cookie".into(), header);
        }
    }
}

/// The fields that carry each typed text, in the order of typing.
fn carriers<'a>(
    entry: &'a Entry,
    origins: &BTreeMap<Position, Origin>,
) -> Vec<(Position, &'a Field, &'a str)> {
    let fields: Vec<_> = entry
        .wanted()
        .filter(|(at, _)| !matches!(entry.sections[at.0].place, Place::Header(_)))
        .collect();
    let mut carriers = Vec::new();
    for (index, text) in entry.typed.iter().enumerate() {
        let fits = fields.iter().filter(|(_, own)| {
            whole_matches(own.value, text).next().is_some()
                && (!own.is_in_path || entry.is_data(own))
                // A short word is a part of many a text by chance.
                && (own.value.trim() == text || (text.len() > 2 && !is_opaque(own.value)) || own.value.len() <= text.len() + 4)
        });
        let doubt = |(at, own): &(Position, Wanted)| {
            (own.value != text, origins.contains_key(at), own.is_id() || is_dispatcher(own.noun))
        };
        let least = fits.clone().map(doubt).min().filter(|_| !entry.typed[..index].contains(text));
        let best = fits.filter(|own| Some(doubt(own)) == least);
        carriers
            .extend(best.map(|&(at, _)| (at, &entry.sections[at.0].fields[at.1], text.as_str())));
    }
    carriers
}

fn around(field: &Field, value: &str, name: &str) -> Text {
    let at = whole_matches(&field.value, value).next().unwrap_or_default();
    Text::around(&field.value, at..at + value.len(), name, field.encoding)
}

/// The page's address, up to where it may hold a session's id.
fn referer(section: &Section) -> Text {
    let opaque = section.fields.iter().find(|field| is_opaque(&field.value));
    let start = &section.text[..opaque.map_or(section.text.len(), |field| field.range.start)];
    Text::literal(start.split([';', '?']).next().unwrap_or_default())
}
