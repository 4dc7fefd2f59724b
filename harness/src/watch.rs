//! Alternates one workload's rounds and measurements.

use std::time::{Duration, Instant};

use heap::{Checkpoint, Growth, SessionIds};
use run::Stage;

use crate::measure::Measurement;
use crate::{Halt, Harness, Part, Sessions, Workload};

const RECOVERIES_IN_A_ROW: u32 = 3;

/// Which rounds to run.
#[derive(Clone, Copy)]
pub(crate) enum Rounds<'p> {
    Whole(Sessions),
    Of(&'p Part),
}

impl Rounds<'_> {
    pub(crate) fn run_one(self, workload: &mut dyn Workload) -> Result<(), Halt> {
        match self {
            Self::Whole(sessions) => workload.run_rounds(1, sessions),
            Self::Of(part) => workload.run_part(1, part),
        }
    }
}

/// Measurements in a row, each with the rounds since the first.
#[derive(Clone, Default)]
pub(crate) struct History(pub(crate) Vec<(u64, Measurement)>);

impl History {
    pub(crate) fn rounds(&self) -> u64 {
        self.0.last().map_or(0, |&(round, _)| round)
    }

    pub(crate) fn growth(&self) -> Vec<Growth> {
        let at = |(round, at): &(u64, Measurement)| Checkpoint::new(*round, at.census.clone());
        heap::growth(&self.0.iter().map(at).collect::<Vec<_>>())
    }

    pub(crate) fn intervals(&self) -> Vec<Interval<'_>> {
        let pairs = self.0.windows(2);
        pairs
            .map(|pair| Interval {
                before: &pair[0].1,
                after: &pair[1].1,
                rounds: pair[1].0 - pair[0].0,
            })
            .collect()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Interval<'m> {
    pub(crate) before: &'m Measurement,
    pub(crate) after: &'m Measurement,
    pub(crate) rounds: u64,
}

/// Dropping it tears the workload down.
pub(crate) struct Watch<'a> {
    pub(crate) harness: Harness<'a>,
    pub(crate) workload: &'a mut dyn Workload,
    stage: Stage,
    /// Since the last fresh start.
    pub(crate) history: History,
    /// The rounds since the last measurement.
    pub(crate) unmeasured: u64,
    pub(crate) all_rounds: u64,
    pub(crate) round_time: Duration,
    max_heap_bytes: u64,
    recoveries: u64,
}

impl<'a> Watch<'a> {
    pub(crate) fn new(harness: Harness<'a>, workload: &'a mut dyn Workload, stage: Stage) -> Self {
        Self {
            harness,
            workload,
            stage,
            history: History::default(),
            unmeasured: 0,
            all_rounds: 0,
            round_time: Duration::ZERO,
            max_heap_bytes: u64::MAX,
            recoveries: 0,
        }
    }

    pub(crate) fn set_up(&mut self) -> Result<(), Halt> {
        self.harness.may_go_on()?;
        self.harness.show_progress(self.stage, self.workload.name(), 0);
        self.max_heap_bytes = self.harness.jvm.limits()?.heap_bytes;
        self.workload.set_up().map_err(|halt| self.explain(halt))
    }

    pub(crate) fn run(&mut self, count: u64, rounds: Rounds) -> Result<(), Halt> {
        let start = Instant::now();
        for done in 1..=count {
            self.harness.may_go_on()?;
            rounds.run_one(self.workload).map_err(|halt| self.explain(halt))?;
            (self.unmeasured, self.all_rounds) = (self.unmeasured + 1, self.all_rounds + 1);
            self.round_time = start.elapsed().div_f64(done as f64);
            self.harness.show_progress(self.stage, self.workload.name(), self.all_rounds);
        }
        Ok(())
    }

    /// Runs one round of a long loop, which a crashed browser or a stray failure must not end.
    pub(crate) fn run_or_recover(&mut self) -> Result<(), Halt> {
        let mut outcome = self.run(1, Rounds::Whole(Sessions::Kept));
        for _ in 0..RECOVERIES_IN_A_ROW {
            let Err(Halt::Failed(why)) = &outcome else { break };
            self.recoveries += 1;
            if self.recoveries.is_power_of_two() {
                let (name, count) = (self.workload.name(), self.recoveries);
                self.harness
                    .run
                    .notice(format!("{name} is started anew after failure {count}: {why}"));
            }
            self.workload.tear_down();
            outcome = self.set_up().and_then(|()| self.run(1, Rounds::Whole(Sessions::Kept)));
        }
        outcome
    }

    pub(crate) fn measure(&mut self) -> Result<(), Halt> {
        let ids: SessionIds = self.workload.session_ids().into_iter().collect();
        let ids = if self.workload.sees_all_sessions() { ids } else { ids.as_examples() };
        let measured = self.harness.measure(self.workload.name(), self.all_rounds, &ids);
        let measurement = measured.map_err(|halt| self.explain(halt))?;
        let round = self.history.0.last().map_or(0, |(round, _)| round + self.unmeasured);
        self.history.0.push((round, measurement));
        self.unmeasured = 0;
        Ok(())
    }

    pub(crate) fn advance(&mut self, count: u64, rounds: Rounds) -> Result<(), Halt> {
        self.run(count, rounds)?;
        self.measure()
    }

    /// Begins a new history at the last measurement, and gives the old one.
    pub(crate) fn restart(&mut self) -> Result<History, Halt> {
        if self.unmeasured > 0 || self.history.0.is_empty() {
            self.measure()?;
        }
        let last = self.history.0.last().map(|(_, measurement)| (0, measurement.clone()));
        Ok(std::mem::replace(&mut self.history, History(last.into_iter().collect())))
    }

    fn explain(&self, halt: Halt) -> Halt {
        let live = |measurement: &Measurement| measurement.census.live_bytes() as f64;
        let rate =
            |last: &Interval| (live(last.after) - live(last.before)) / last.rounds.max(1) as f64;
        let gain = self.history.intervals().last().map_or(0.0, rate) * (self.unmeasured + 1) as f64;
        let last = self.history.0.last().map(|(_, measurement)| measurement);
        self.harness.explain(halt, last, gain, self.max_heap_bytes)
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.workload.tear_down();
    }
}
