//! A script's requests as a workload, with no browser.

mod verification;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use harness::{Halt, Outline, Part, Sessions, Step, Workload};
use traffic::{InputKind, Miss, Player, Routine, Visitor};

use crate::regression::Requests;
use crate::rig::Rig;

/// After so many good rounds, an unlike answer more likely means that the session has ended.
const ROUNDS_BEFORE_A_RETRY: u64 = 20;

pub(crate) struct RequestWorkload {
    name: String,
    player: Player,
    /// The steps before this one only prepare a session.
    first: usize,
    /// The inputs that the app takes new values for.
    inputs: BTreeSet<String>,
    needs_new_session: bool,
    within_session: Option<Range<usize>>,
    /// A visitor for each run of steps that is repeated, with its rounds so far.
    visitors: HashMap<Range<usize>, (Visitor, u64)>,
    /// The browser's, so that a session store's older keys are known too.
    earlier_session_ids: Vec<String>,
}

impl RequestWorkload {
    /// Repeats the requests as they are stored.
    pub(crate) fn stored(name: &str, requests: Requests, rig: &Rig) -> std::io::Result<Self> {
        Ok(Self {
            name: name.into(),
            first: requests.set_up_steps,
            player: Player::with_access(
                &rig.url,
                &rig.options.access,
                requests.routine,
                rig.cancel,
            )?,
            inputs: requests.vary,
            needs_new_session: requests.new_session,
            within_session: None,
            visitors: HashMap::new(),
            earlier_session_ids: Vec::new(),
        })
    }

    /// The requests from `part` to the end of its session, unless they hold a secret. The later
    /// ones stay, since a fix may release there what the part has taken.
    pub(crate) fn for_a_test(&mut self, part: Option<&Part>) -> Option<Requests> {
        let (mut steps, mut vary) = (self.all(), self.inputs.clone());
        if let Some(part) = part {
            let own = self.steps_of(part);
            let boundary = self.player.session_boundaries().range(own.end - 1..).next().copied();
            let end = boundary.filter(|&at| at >= own.end).unwrap_or(steps.end);
            let mut choices =
                [own.start..end, self.within_session.clone().unwrap_or(steps.clone())].into_iter();
            let covers = |choice: &Range<usize>| choice.start <= own.start && own.end <= choice.end;
            if let Some(choice) = choices
                .find(|choice| covers(choice) && self.works(choice.clone(), &part.inputs).is_ok())
            {
                (steps, vary) = (choice, part.inputs.clone());
            }
        }
        let mut stranger = Visitor::default();
        let mut play = |_| self.player.play(&mut stranger, steps.clone(), &vary).is_ok();
        let start = if steps.start > 0 && (0..2).all(&mut play) { steps.start } else { 0 };
        let routine = self.routine().excerpt(start..steps.end, &vary);
        let new_session = self.needs_new_session && steps.start == 0;
        let set_up_steps = steps.start - start;
        (!routine.is_secret()).then_some(Requests { set_up_steps, new_session, vary, routine })
    }

    /// Twice, since the second round meets what the first has left.
    fn works(&mut self, steps: Range<usize>, inputs: &BTreeSet<String>) -> Result<(), Miss> {
        (0..2).try_for_each(|_| self.repeat(steps.clone(), inputs))
    }

    fn routine(&self) -> &Routine {
        self.player.routine()
    }

    fn all(&self) -> Range<usize> {
        self.first..self.routine().len()
    }

    fn steps_of(&self, part: &Part) -> Range<usize> {
        self.first + part.steps.start..self.first + part.steps.end
    }

    fn as_stranger(&mut self, end: usize, inputs: &BTreeSet<String>) -> Result<(), Miss> {
        self.player.play(&mut Visitor::default(), 0..end, inputs)
    }

    fn repeat(&mut self, steps: Range<usize>, inputs: &BTreeSet<String>) -> Result<(), Miss> {
        if self.needs_new_session && steps.start == 0 {
            return self.as_stranger(steps.end, inputs);
        }
        let (mut visitor, rounds) = self.visitors.remove(&steps).unwrap_or_default();
        if rounds == 0 {
            self.player.play(&mut visitor, 0..steps.start, &self.inputs)?;
        }
        match self.player.play(&mut visitor, steps.clone(), inputs) {
            Err(Miss::Unlike(_)) if rounds >= ROUNDS_BEFORE_A_RETRY => self.repeat(steps, inputs),
            outcome => outcome.map(|()| drop(self.visitors.insert(steps, (visitor, rounds + 1)))),
        }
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
        let outcome = (0..rounds).try_for_each(|_| match sessions {
            Sessions::Kept => self.repeat(all.clone(), &inputs),
            _ => self.as_stranger(all.end, &inputs),
        });
        outcome.map_err(halt_of)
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
        for (index, name) in self.routine().step_names().into_iter().enumerate().skip(self.first) {
            let mut inputs = self.routine().inputs(index..index + 1);
            inputs.retain(|name, _| self.inputs.contains(name));
            let mut step = Step::default();
            (step.name, step.inputs) = (name, inputs.keys().cloned().collect());
            inputs.retain(|_, kind| *kind == InputKind::Address);
            step.probes = inputs.into_keys().collect();
            step.changes_session = boundaries.contains(&index);
            outline.steps.push(step);
        }
        outline.within_session = self.within_session.clone();
        outline
    }

    fn run_part(&mut self, rounds: u64, part: &Part) -> Result<(), Halt> {
        (0..rounds)
            .try_for_each(|_| self.repeat(self.steps_of(part), &part.inputs))
            .map_err(halt_of)
    }
}
