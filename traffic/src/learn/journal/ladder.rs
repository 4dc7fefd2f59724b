//! Chooses which requests run once and which each time, from the shortest way to the longest.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::assembly::assemble;
use super::provenance::{Link, Origin};
use super::spotting::Wanted;
use super::{Entry, Journal, SeenRequest};
use crate::learn::Policy;
use crate::routine::Routine;

const MAX_RECIPES: usize = 6;
const MAX_STEPS: usize = 40;
/// So many of the session's last writes may have left state that no value shows.
const STATE_WRITES: usize = 3;
const STEPS_OF_A_WIZARD: usize = 5;
const MAX_STEPS_AFTER: usize = 3;

/// One way to repeat an action by requests.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Recipe {
    /// All of its steps.
    pub routine: Routine,
    /// So many of the first steps sign in. They are the same in all recipes of a session.
    pub sign_in: usize,
    /// The steps before these run once. Those after them are what the page sent next.
    pub repeated: Range<usize>,
    /// The names of the other writing actions among the repeated steps.
    pub also_repeats: Vec<String>,
    /// Whether it carries an opaque value that no answer or cookie explains.
    pub has_page_values: bool,
    /// The name of such a value that is neither an id nor the proof of a login.
    pub computed_value: Option<String>,
    /// Whether the action deletes something, which the repeated steps before it then make.
    pub deletes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rung {
    /// The ids are the browser's, and tokens are fetched once.
    SameRecords,
    /// The same, with tokens fetched each time.
    SameRecordsNewTokens,
    /// Records are made and tokens are fetched once.
    Once,
    /// Tokens and the page of a form are fetched each time.
    NewTokens,
    /// The write that a deletion takes back, since both go to one address, is repeated too.
    Opposite,
    /// The latest record is made each time too.
    NewRecord,
    /// So many of the last writes before it are repeated too.
    LastWrites(usize),
    /// So are all the steps of a wizard: each form with its page, and links such as "Add to cart".
    Wizard,
}

/// The entries of a recipe, by their positions.
pub(super) struct Plan<'a> {
    pub(super) journal: &'a Journal,
    pub(super) own: usize,
    pub(super) once: BTreeSet<usize>,
    pub(super) repeated: BTreeSet<usize>,
    pub(super) after: BTreeSet<usize>,
    rung: Rung,
    /// The records from this write on are made each time.
    renewed_from: usize,
    /// A new row that stands in for one that was there before.
    stand_in: Option<&'a (Wanted<'a>, Link)>,
}

impl Journal {
    /// The ways to repeat a request, the cheapest first. There are none if it needs a browser, or
    /// if the journal has forgotten it.
    pub fn recipes(&self, request: &SeenRequest, policy: Policy) -> Vec<Recipe> {
        use Rung::*;
        let own = request.position;
        let Some(entry) = self.entries.get(&own).filter(|_| request.needs_browser.is_none()) else {
            return Vec::new();
        };
        let deletes = request.deletes();
        let was_there = |(at, _): &(_, Wanted)| {
            !matches!(entry.origins.get(at), Some(Origin::Record(_) | Origin::Chosen(_)))
        };
        let row = entry.row().filter(|row| deletes && was_there(row));
        let stand_in = row.and_then(|(_, row)| Some((row, self.like_row(own, &row)?)));
        let rungs = match deletes {
            true => &[
                Opposite,
                NewRecord,
                LastWrites(1),
                LastWrites(STATE_WRITES),
                SameRecords,
                SameRecordsNewTokens,
            ][..],
            false => &[
                Once,
                NewTokens,
                SameRecords,
                SameRecordsNewTokens,
                NewRecord,
                LastWrites(1),
                LastWrites(STATE_WRITES),
                Wizard,
            ],
        };
        let mut plans: Vec<Plan> = Vec::new();
        for &rung in rungs {
            let plan = Plan::new(self, own, rung, stand_in.as_ref().filter(|_| rung >= NewRecord));
            let is_new = |plan: &Plan| {
                plans
                    .iter()
                    .all(|other| (&other.once, &other.repeated) != (&plan.once, &plan.repeated))
            };
            plans.extend(plan.filter(is_new));
        }
        if plans.len() > MAX_RECIPES {
            plans.retain(|plan| plan.rung != SameRecords);
        }
        plans.iter().map(|plan| assemble(plan, &self.sign_in, policy)).collect()
    }

    /// The way to repeat a write on a row that is made for each repetition. It serves where the
    /// browser's own row is gone, or in a state in which the app refuses the write. A read gets one new row.
    pub fn recipe_with_new_row(&self, request: &SeenRequest, policy: Policy) -> Option<Recipe> {
        let own = request.position;
        let entry =
            self.entries.get(&own).filter(|_| request.writes || request.refusal.is_none())?;
        // Any other refusal is about the values or the user, and another row does not help.
        let is_about_the_row =
            request.status >= 400 && !matches!(request.status, 401 | 403) && !entry.has_typed();
        let is_refused = request.refusal.is_some();
        let (_, row) = entry.row().filter(|_| !is_refused || is_about_the_row)?;
        let stand_in = (row, self.like_row(own, &row)?);
        let plan = Plan::new(
            self,
            own,
            if request.writes { Rung::NewRecord } else { Rung::Once },
            Some(&stand_in),
        )?;
        // With no accepted request to compare with, a value that the page computes may be dropped.
        Some(assemble(&plan, &self.sign_in, policy))
            .filter(|own| !is_refused || !own.has_page_values)
    }

    /// Signing in as an action of its own, all of whose steps a stranger repeats.
    pub fn sign_in_recipe(&self, policy: Policy) -> Option<(SeenRequest, Recipe)> {
        let writes = self.sign_in.iter().map(|at| &self.entries[at]).filter(|own| own.seen.writes);
        let seen = writes.max_by_key(|own| own.has_typed())?.seen.clone();
        let mut plan = Plan::empty(self, seen.position, Rung::NewTokens, None);
        plan.repeated.extend(&self.sign_in);
        Some((seen, assemble(&plan, &[], policy)))
    }
}

impl<'a> Plan<'a> {
    fn empty(
        journal: &'a Journal,
        own: usize,
        rung: Rung,
        stand_in: Option<&'a (Wanted<'a>, Link)>,
    ) -> Self {
        let [once, repeated, after] = Default::default();
        Self { journal, own, once, repeated, after, rung, renewed_from: usize::MAX, stand_in }
    }

    fn new(
        journal: &'a Journal,
        own: usize,
        rung: Rung,
        stand_in: Option<&'a (Wanted<'a>, Link)>,
    ) -> Option<Self> {
        let mut plan = Self::empty(journal, own, rung, stand_in);
        let entry = &journal.entries[&own];
        if rung >= Rung::NewRecord {
            let mut trial = Self::empty(journal, own, Rung::NewTokens, stand_in);
            trial.include(own, true)?;
            let origins = trial.repeated.iter().flat_map(|&at| trial.origins(at).into_values());
            plan.renewed_from =
                origins.filter_map(|origin| creator_of(&origin)).max().unwrap_or(usize::MAX);
        }
        if rung == Rung::Opposite {
            let is_opposite = |other: &Entry| {
                other.is_accepted_write()
                    && !other.seen.deletes()
                    && other.exchange.target == entry.exchange.target
                    && other.seen.method != entry.seen.method
            };
            let (&opposite, _) =
                journal.entries.range(..own).rfind(|(_, other)| is_opposite(other))?;
            plan.include(opposite, true)?;
        }
        if let Rung::LastWrites(count) = rung {
            let earlier = journal.entries.range(entry.session..own).rev();
            // A deletion is repeated only as an action of its own, with a row made for it.
            let writes = earlier.filter(|(_, own)| {
                own.is_accepted_write() && !own.is_of_sign_in && !own.seen.deletes()
            });
            let writes: Vec<usize> = writes.take(count).map(|(&at, _)| at).collect();
            plan.renewed_from = plan.renewed_from.min(*writes.last()?);
            writes.into_iter().try_for_each(|write| plan.include(write, true))?;
        }
        if rung == Rung::Wizard {
            plan.include_steps_before(entry)?;
        }
        plan.include(own, true)?;
        if entry.seen.writes && !entry.seen.deletes() {
            plan.add_what_came_next(entry);
        }
        Some(plan)
    }

    fn include_steps_before(&mut self, own: &Entry) -> Option<()> {
        let (journal, mut names) = (self.journal, BTreeSet::from([own.seen.name()]));
        let acts = |entry: &Entry| {
            let is_acting_link = entry.exchange.status.is_redirection()
                && entry.seen.dispatch.is_some()
                && entry.seen.refusal.is_none();
            (entry.is_accepted_write() || is_acting_link)
                && !entry.is_of_sign_in
                && !entry.seen.deletes()
        };
        let earlier = journal.entries.range(own.session..self.own).rev();
        let steps = earlier.filter(|(_, entry)| acts(entry) && names.insert(entry.seen.name()));
        let steps: Vec<_> = steps.take(STEPS_OF_A_WIZARD).collect();
        self.renewed_from = self.renewed_from.min(*steps.last().filter(|_| own.seen.writes)?.0);
        for (&at, step) in steps {
            let is_form = |page: &usize| {
                step.seen.writes && journal.entries.get(page).is_some_and(|own| !own.seen.writes)
            };
            step.page
                .filter(is_form)
                .into_iter()
                .chain([at])
                .try_for_each(|at| self.include(at, true))?;
        }
        Some(())
    }

    /// Where the entry's values come from in this plan. The others are constants.
    pub(super) fn origins(&self, position: usize) -> BTreeMap<(usize, usize), Origin> {
        let entry = &self.journal.entries[&position];
        let mut origins = entry.origins.clone();
        if self.rung < Rung::Once {
            origins.retain(|_, origin| creator_of(origin).is_none());
        }
        if let Some((row, link)) = self.stand_in.filter(|(_, link)| position > link.provider) {
            let is_row =
                |own: &Wanted| own.value == row.value && (own.noun == row.noun || own.noun == "id");
            let places = entry.wanted().filter(|(_, own)| is_row(own));
            origins.extend(places.map(|(at, _)| (at, Origin::Record(link.clone()))));
        }
        origins
    }

    /// Adds an entry, its redirects and what it needs. Fails if any is forgotten, or past the limit.
    fn include(&mut self, position: usize, is_repeated: bool) -> Option<()> {
        let journal = self.journal;
        let entry = journal.entries.get(&position).filter(|own| own.exchange.is_whole)?;
        let steps = if is_repeated { &mut self.repeated } else { &mut self.once };
        if !steps.insert(position) {
            return Some(());
        }
        let followers =
            std::iter::successors(journal.follower_of(position), |&at| journal.follower_of(at));
        steps.extend(
            followers.take_while(|at| *at != self.own && journal.entries[at].exchange.is_whole),
        );
        if self.once.len() + self.repeated.len() > MAX_STEPS {
            return None;
        }
        let renews_tokens = is_repeated && !matches!(self.rung, Rung::Once | Rung::SameRecords);
        let is_read = |at: &usize| journal.entries.get(at).is_some_and(|own| !own.seen.writes);
        for origin in self.origins(position).into_values() {
            if let Some(creator) = creator_of(&origin) {
                let is_renewed = is_repeated && creator >= self.renewed_from;
                self.include(creator, is_renewed)?;
                let provider = origin.provider().unwrap_or(creator);
                self.include(provider, is_renewed)?;
                self.include_preparations(creator, position, is_renewed)?;
            } else if let Origin::Token(link) = &origin {
                // Fetching a token again must not delete anything again.
                let provider = journal.entries.get(&link.provider)?;
                if provider.seen.writes && provider.seen.deletes() {
                    return None;
                }
                self.include(link.provider, renews_tokens)?;
            } else if let Some(setter) = origin.provider().filter(is_read) {
                self.include(setter, renews_tokens)?;
            }
        }
        // The page of a form may put into the session what the form needs.
        let is_form =
            |page: &usize| is_read(page) && !journal.entries[page].exchange.is_from_disk();
        match entry.page.filter(is_form).filter(|_| position == self.own && entry.seen.writes) {
            Some(page) if renews_tokens && !entry.seen.deletes() => self.include(page, true),
            _ => Some(()),
        }
    }

    /// The writes that went on with the creator's record in its own round, as an upload does, or in
    /// the round in which the page waited for it.
    fn include_preparations(
        &mut self,
        creator: usize,
        user: usize,
        is_repeated: bool,
    ) -> Option<()> {
        let journal = self.journal;
        let round = journal.entries.get(&creator)?.round;
        let (waiter, is_waiting) = (&journal.entries[&user], journal.is_polled(user));
        let mut later = journal
            .entries
            .range(creator..user)
            .filter(|(_, own)| own.round == round || (is_waiting && own.round == waiter.round))
            .filter(|&(&at, own)| {
                let goes_on =
                    own.origins.values().any(|origin| creator_of(origin) == Some(creator));
                goes_on
                    && !own.is_like(waiter)
                    && !journal.is_polled(at)
                    && own.is_accepted_write()
                    && !own.seen.deletes()
            });
        later.try_for_each(|(&at, _)| self.include(at, is_repeated))
    }

    fn add_what_came_next(&mut self, entry: &Entry) {
        let later = self.journal.entries.range(self.own + 1..);
        let reads = later.take_while(|(_, next)| next.round == entry.round && !next.seen.writes);
        let is_provided = |origin: &Origin| {
            let needed = origin.provider().or(creator_of(origin));
            needed.is_none_or(|at| self.repeated.contains(&at) || self.once.contains(&at))
        };
        let playable = reads.filter(|&(at, next)| {
            next.exchange.is_whole
                && next.exchange.status.is_success()
                && next.seen.refusal.is_none()
                && !next.exchange.is_from_disk()
                && !self.repeated.contains(at)
                && self.origins(*at).values().all(is_provided)
        });
        self.after = playable.take(MAX_STEPS_AFTER).map(|(&at, _)| at).collect();
    }
}

fn creator_of(origin: &Origin) -> Option<usize> {
    match origin {
        Origin::Record(link) => link.creator,
        Origin::Chosen(creator) => Some(*creator),
        _ => None,
    }
}
