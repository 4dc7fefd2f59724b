//! An action's or a script's requests as a workload, with no browser.

mod overlap;
mod provoking;
mod regression;
mod sessions;
mod verification;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Arc, Weak};

use harness::{Halt, Loans, Outline, Part, Sessions, Step, Workload};
use traffic::{InputKind, Miss, Player, Provoking, Recipe, Routine, Visitor};

pub(crate) use sessions::SharedSessions;
pub(crate) use verification::policy_for;

use crate::context::Context;
use crate::coverage::is_same_route;
use crate::regression::Requests;
use overlap::Overlap;
use sessions::{Prepared, SharedSession};

pub(crate) struct RequestWorkload {
    name: String,
    player: Player,
    /// So many of the first steps sign in.
    sign_in: usize,
    /// The steps before these run once, and those after them only when it is tried out.
    repeated: Range<usize>,
    /// The other actions that each repetition does first.
    pub(crate) also_repeats: Vec<String>,
    /// The methods and routes of the explored actions that it stands for. A script has none.
    pub(crate) own_routes: Vec<String>,
    /// Whether the action deletes what the steps before it make.
    pub(crate) deletes: bool,
    /// Whether its regression tests must do without a scenario, and so sign in themselves.
    pub(crate) has_no_scenario: bool,
    /// The name of a value that the page computes, and that is sent as it was recorded.
    pub(crate) computed_value: Option<String>,
    /// Its own, and then the longer ones, which may work where its rows are gone.
    pub(crate) recipes: Vec<Recipe>,
    /// The inputs that the app takes new values for.
    inputs: BTreeSet<String>,
    /// Whether each round is also sent with the browser's own values, for which more code runs.
    also_sends_originals: bool,
    overlap: Overlap,
    loans: Weak<Loans>,
    provocations: Vec<Provoking>,
    /// Whether its last tryout was not sent, for the sake of one of the app's pools.
    pub(crate) is_held_back: bool,
    needs_new_session: bool,
    within_session: Option<Range<usize>>,
    /// The session that it shares with other actions.
    shared: Option<SharedSession>,
    /// A visitor for each run of steps that is repeated.
    visitors: HashMap<Range<usize>, Prepared>,
    preparations: u64,
    /// Once it has worked, a miss more likely means that its session or its data has gone.
    has_worked: bool,
    /// The browser's, so that a session store's older keys are known too.
    earlier_session_ids: Vec<String>,
}

impl RequestWorkload {
    /// Repeats the requests as they are stored.
    pub(crate) fn stored(
        name: &str,
        requests: Requests,
        context: &Context,
    ) -> std::io::Result<Self> {
        let (url, access) = (&context.url, &context.access);
        Ok(Self {
            name: name.into(),
            sign_in: 0,
            repeated: requests.set_up_steps..requests.routine.len(),
            player: Player::with_access(url, access, requests.routine, context.cancel)?,
            also_repeats: Vec::new(),
            own_routes: Vec::new(),
            deletes: false,
            has_no_scenario: false,
            computed_value: None,
            recipes: Vec::new(),
            inputs: requests.vary,
            also_sends_originals: false,
            overlap: Overlap::Reads,
            loans: context.loans.as_ref().map(Arc::downgrade).unwrap_or_default(),
            provocations: requests.provocation.into_iter().collect(),
            is_held_back: false,
            needs_new_session: requests.new_session,
            within_session: None,
            shared: None,
            visitors: HashMap::new(),
            preparations: 0,
            has_worked: true,
            earlier_session_ids: Vec::new(),
        })
    }

    pub(crate) fn requests_sent(&self) -> u64 {
        self.player.requests_sent()
    }

    /// Twice, since the second round meets what the first has left.
    fn works(&mut self, steps: Range<usize>, inputs: &BTreeSet<String>) -> Result<(), Miss> {
        (0..2).try_for_each(|_| self.repeat(steps.clone(), inputs))
    }

    fn routine(&self) -> &Routine {
        self.player.routine()
    }

    fn all(&self) -> Range<usize> {
        self.repeated.clone()
    }

    fn steps_of(&self, part: &Part) -> Range<usize> {
        self.repeated.start + part.steps.start..self.repeated.start + part.steps.end
    }

    fn as_stranger(&mut self, end: usize, inputs: &BTreeSet<String>) -> Result<(), Miss> {
        self.player.play(&mut Visitor::default(), 0..end, inputs)
    }

    /// With no rounds, it only runs the steps before these.
    fn run(
        &mut self,
        rounds: u64,
        steps: Range<usize>,
        inputs: &BTreeSet<String>,
    ) -> Result<(), Miss> {
        if rounds == 0 && !(self.needs_new_session && steps.start == 0) {
            return self.with_visitor(steps, |_, _| Ok(()));
        }
        let done = self.run_at_once(rounds, &steps, inputs)?;
        (done..rounds).try_for_each(|_| self.repeat(steps.clone(), inputs))
    }

    fn repeat(&mut self, steps: Range<usize>, inputs: &BTreeSet<String>) -> Result<(), Miss> {
        if self.needs_new_session && steps.start == 0 {
            return self.as_stranger(steps.end, inputs);
        }
        self.with_visitor(steps.clone(), |player, visitor| {
            player.play(visitor, steps.clone(), inputs)
        })?;
        self.visitors.entry(steps).and_modify(|prepared| prepared.rounds += 1);
        Ok(())
    }
}

fn halt_of(miss: Miss) -> Halt {
    match miss {
        Miss::ServerError(message) => Halt::ServerError(message),
        other => Halt::Failed(other.to_string()),
    }
}

impl Workload for RequestWorkload {
    fn name(&self) -> &str {
        &self.name
    }

    fn run_rounds(&mut self, rounds: u64, sessions: Sessions) -> Result<(), Halt> {
        let (all, inputs) = (self.all(), self.inputs.clone());
        if sessions != Sessions::Kept {
            return (0..rounds)
                .try_for_each(|_| self.as_stranger(all.end, &inputs))
                .map_err(halt_of);
        }
        if self.also_sends_originals {
            self.run(rounds, all.clone(), &BTreeSet::new()).map_err(halt_of)?;
        }
        self.run(rounds, all, &inputs).map_err(halt_of)
    }

    fn rounds_at_once(&self, part: Option<&Part>) -> u64 {
        if part.is_some_and(|part| part.provocation.is_some()) {
            return provoking::TIMES_IN_A_ROUND;
        }
        self.at_once(&part.map_or(self.all(), |part| self.steps_of(part)))
    }

    fn tear_down(&mut self) {
        self.player.rest();
    }

    fn preparations(&self) -> u64 {
        self.preparations
    }

    fn session_ids(&self) -> Vec<String> {
        self.player
            .session_ids()
            .map(String::from)
            .chain(self.earlier_session_ids.clone())
            .collect()
    }

    fn outline(&self) -> Outline {
        let (mut outline, boundaries) = (Outline::default(), self.player.session_boundaries());
        for (index, name) in self
            .routine()
            .step_names()
            .into_iter()
            .enumerate()
            .take(self.repeated.end)
            .skip(self.repeated.start)
        {
            let mut inputs = self.routine().inputs(index..index + 1);
            inputs.retain(|name, _| self.inputs.contains(name));
            let mut step = Step::default();
            step.is_incidental = !self.own_routes.is_empty()
                && !self.own_routes.iter().any(|route| is_same_route(&name, route));
            step.needs_earlier_steps = self.deletes && !step.is_incidental;
            (step.name, step.inputs) = (name, inputs.keys().cloned().collect());
            inputs.retain(|_, kind| *kind == InputKind::Address);
            step.probes = inputs.into_keys().collect();
            step.changes_session = boundaries.contains(&index);
            outline.steps.push(step);
        }
        outline.within_session = self.within_session.clone();
        outline.provocations = self.provocations.iter().map(|own| self.step_for(own)).collect();
        outline.hangs_up = self.routine().hangs_up(self.all());
        outline
    }

    fn run_part(&mut self, rounds: u64, part: &Part) -> Result<(), Halt> {
        match self.provoking_for(part) {
            Some(provoking) => self.provoke(rounds, &provoking),
            None => self.run(rounds, self.steps_of(part), &part.inputs),
        }
        .map_err(halt_of)
    }
}
