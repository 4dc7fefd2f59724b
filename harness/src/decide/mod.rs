//! Drives all suspects together until each has levelled off or is a leak.

mod controls;
mod drive;
mod ruling;
mod schedule;

use std::time::{Duration, Instant};

use jvm_probe::Limits;
use run::{Finding, Stage};

use crate::measure::Measurement;
use crate::room::Amounts;
use crate::watch::Interval;
use crate::{Halt, Harness, Part, Sessions, Suspect, Workload};
use drive::{Drive, Stop};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
/// A heap that gains less than this beyond the plan may only be warming up.
const NOISE_BYTES: f64 = 16e6;

/// A workload and its suspects.
#[non_exhaustive]
pub struct Case<'w> {
    /// What grows the suspects. It is set up for the time of the decision.
    pub workload: &'w mut dyn Workload,
    /// From [`Harness::screen`].
    pub suspects: Vec<Suspect>,
}

impl<'w> Case<'w> {
    /// The suspects that a screening of this workload has left.
    pub fn new(workload: &'w mut dyn Workload, suspects: Vec<Suspect>) -> Self {
        Self { workload, suspects }
    }
}

/// A suspect's verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// The position of its case.
    pub case: usize,
    /// The verdict, on one cause.
    pub finding: Finding,
    /// The suspects that have this cause, as [`Suspect::to_finding`] gives them.
    pub suspects: Vec<Finding>,
    /// What was repeated; `None` for the whole round.
    pub part: Option<Part>,
    /// What cut its rounds short.
    pub halt: Option<Halt>,
}

impl Harness<'_> {
    /// Runs up to `max_rounds` of what each suspect needs, and passes each verdict to `decided` as
    /// soon as it is settled. After an error that ends the run, the rest are judged as they stand.
    pub fn decide(
        &self,
        cases: &mut [Case],
        max_rounds: u64,
        decided: &mut dyn FnMut(Decision),
    ) -> Result<(), Halt> {
        let mut court = Court {
            harness: *self,
            drives: Drive::all_for(cases),
            cases,
            max_rounds,
            decided,
            start: None,
        };
        let outcome = court.sit();
        if let Err(halt) = &outcome {
            court
                .drives
                .iter_mut()
                .for_each(|drive| _ = drive.stop.get_or_insert(Stop::Halted(halt.clone())));
            court.conclude_stopped();
        }
        cases.iter_mut().for_each(|case| case.workload.tear_down());
        outcome
    }
}

struct Court<'c, 'w> {
    harness: Harness<'c>,
    cases: &'c mut [Case<'w>],
    drives: Vec<Drive>,
    max_rounds: u64,
    decided: &'c mut dyn FnMut(Decision),
    start: Option<(Limits, Measurement)>,
}

impl Court<'_, '_> {
    fn sit(&mut self) -> Result<(), Halt> {
        self.harness.may_go_on()?;
        for case in 0..self.cases.len() {
            if let Err(halt) = self.cases[case].workload.set_up() {
                let own = self.drives.iter_mut().filter(|drive| drive.case == case);
                own.for_each(|drive| drive.stop = Some(Stop::Halted(halt.clone())));
            }
        }
        let mut last = self.measure()?;
        let limits = self.harness.jvm.limits()?;
        let most =
            Amounts::allowance(&limits, &last).combine(Amounts::used_at(&last), |a, b| a + b);
        self.start = Some((limits, last.clone()));
        // The trace has shown that nothing can close these any more, so there is no bound to find.
        for drive in
            self.drives.iter_mut().filter(|d| d.followed.iter().all(|f| f.suspect.is_abandoned))
        {
            drive.stop = Some(Stop::Finished);
        }
        loop {
            self.plan(most, &last);
            if !self.stopped().is_empty() {
                let idle = self.check_while_idle(&last)?;
                last = self.check_the_tail(idle)?;
                self.conclude_stopped();
                continue;
            }
            if self.drives.is_empty() {
                return Ok(());
            }
            (0..self.drives.len()).try_for_each(|index| self.run_batch(index, &last))?;
            let now = self.measure()?;
            self.record(&last, &now);
            last = self.settle_levelled(now)?;
        }
    }

    fn measure(&self) -> Result<Measurement, Halt> {
        let rounds = self.drives.iter().map(|drive| drive.done).max().unwrap_or(0);
        self.harness.measure("suspects", rounds, &Default::default())
    }

    fn stopped(&self) -> Vec<usize> {
        (0..self.drives.len()).filter(|&index| self.drives[index].stop.is_some()).collect()
    }

    fn run_batch(&mut self, index: usize, last: &Measurement) -> Result<(), Halt> {
        let (harness, count) = (self.harness, self.drives.len());
        let drive = &mut self.drives[index];
        let workload = &mut *self.cases[drive.case].workload;
        let (first, target) = (drive.done, drive.next_target(!workload.outline().steps.is_empty()));
        let subject = if count == 1 { workload.name() } else { "the suspects" }.to_owned();
        let (figures, start, mut shown) = (harness.jvm.figures()?, Instant::now(), Instant::now());
        // Rounds get slower as a page lists ever more rows, and must leave time for the others.
        let planned = drive.round_time.mul_f64((target - first) as f64 * 1.2);
        let share = |deadline: Instant| (deadline - start).div_f64((count - index) as f64);
        let time = harness.deadline.map_or(Duration::MAX, |deadline| share(deadline).max(planned));
        let mut outcome = Ok(());
        while outcome.is_ok()
            && drive.done < target
            && (drive.done == first || start.elapsed() < time)
        {
            outcome = harness.may_go_on().and_then(|()| drive.rounds().run_one(workload));
            drive.done += u64::from(outcome.is_ok());
            if shown.elapsed() > PROGRESS_INTERVAL {
                harness.show_progress(Stage::Decide, &subject, drive.done);
                shown = Instant::now();
            }
        }
        drive.batch = drive.done - first;
        drive.round_time = start.elapsed().div_f64(drive.batch.max(1) as f64);
        // Another step may be the one that evicts.
        if outcome.is_ok() && drive.part.is_some() {
            outcome = workload.run_rounds(1, Sessions::Kept);
        }
        drive.figures = harness.jvm.figures().ok().map(|now| [figures, now]);
        let Err(halt) = outcome else { return Ok(()) };
        let gain = drive.cost.0[0] * drive.batch as f64;
        let max_heap = self.start.as_ref().map_or(u64::MAX, |(limits, _)| limits.heap_bytes);
        match harness.explain(halt, Some(last), gain, max_heap) {
            halt if halt.ends_the_run() && halt != Halt::OutOfTime => return Err(halt),
            halt => drive.stop = Some(Stop::Halted(halt)),
        }
        Ok(())
    }

    fn record(&mut self, before: &Measurement, after: &Measurement) {
        let planned: f64 = self.drives.iter().map(|d| d.cost.0[0].max(1.0) * d.batch as f64).sum();
        let gained = after.census.live_bytes() as f64 - before.census.live_bytes() as f64;
        for drive in &mut self.drives {
            // Something else grows too, and whose it is cannot be told.
            if gained > planned + NOISE_BYTES {
                drive.cost.0[0] = drive.cost.0[0].max(1.0) * gained / planned.max(1.0);
            }
            // A few rounds before a halt give no rate.
            if let Some(figures) = drive.figures.filter(|_| drive.batch > drive.done / 50) {
                let interval = Interval { before, after, rounds: drive.batch };
                drive.followed.iter_mut().for_each(|f| f.record(interval, &figures, drive.done));
            }
        }
    }
}
