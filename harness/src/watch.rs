//! Alternates rounds and measurements.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Instant;

use heap::{Census, Checkpoint, Growth};
use jvm_probe::{Figures, Jvm};
use run::{Event, Run, Stage};
use supervise::Cancel;

use crate::{Halt, Sessions, Workload};

/// A JVM to measure, and the run to tell.
#[derive(Clone, Copy)]
pub struct Harness<'a> {
    jvm: &'a Jvm,
    run: &'a Run,
    cancel: &'a Cancel,
    deadline: Option<Instant>,
    keeps_dumps: bool,
}

impl<'a> Harness<'a> {
    /// A harness with no limit of time.
    pub fn new(jvm: &'a Jvm, run: &'a Run, cancel: &'a Cancel) -> Self {
        Self { jvm, run, cancel, deadline: None, keeps_dumps: false }
    }

    /// The same harness, which starts no round after `deadline`.
    #[must_use]
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// The same harness, which copies each dump into the run's folder if `keeps_dumps` is set.
    #[must_use]
    pub fn keeping_dumps(self, keeps_dumps: bool) -> Self {
        Self { keeps_dumps, ..self }
    }

    fn keep(&self, dump: &Path) -> io::Result<()> {
        let folder = self.run.folder().join("dumps");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let number = fs::read_dir(&folder)?.count();
        fs::copy(dump, folder.join(format!("{number:04}.hprof"))).map(drop)
    }

    /// Whether there is time for more, and the user has not stopped the run.
    pub fn may_go_on(&self) -> Result<(), Halt> {
        if self.cancel.is_requested() {
            Err(Halt::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Halt::OutOfTime)
        } else {
            Ok(())
        }
    }
}

/// One workload's rounds and measurements. Dropping it tears the workload down.
pub(crate) struct Watch<'a> {
    harness: Harness<'a>,
    workload: &'a mut dyn Workload,
    stage: Stage,
    /// The rounds since the first measurement.
    pub(crate) round: u64,
    pub(crate) history: Vec<Checkpoint>,
    pub(crate) figures: Vec<Figures>,
}

impl<'a> Watch<'a> {
    pub(crate) fn new(harness: Harness<'a>, workload: &'a mut dyn Workload, stage: Stage) -> Self {
        Self { harness, workload, stage, round: 0, history: Vec::new(), figures: Vec::new() }
    }

    /// Sets the workload up, warms the app, and takes the first measurement.
    pub(crate) fn begin(&mut self, warm_up_rounds: u64) -> Result<(), Halt> {
        self.harness.may_go_on()?;
        self.show_progress();
        self.workload.set_up().map_err(|halt| self.explain(halt))?;
        self.run(warm_up_rounds, Sessions::Kept)?;
        self.measure()
    }

    pub(crate) fn run(&mut self, rounds: u64, sessions: Sessions) -> Result<(), Halt> {
        for _ in 0..rounds {
            self.harness.may_go_on()?;
            self.workload.run_rounds(1, sessions).map_err(|halt| self.explain(halt))?;
            self.round += u64::from(!self.history.is_empty());
            self.show_progress();
        }
        Ok(())
    }

    pub(crate) fn figures_now(&self) -> Result<Figures, Halt> {
        Ok(self.harness.jvm.figures()?)
    }

    pub(crate) fn measure(&mut self) -> Result<(), Halt> {
        let dump = self.harness.jvm.dump_heap()?;
        if self.harness.keeps_dumps {
            let kept = self.harness.keep(dump.path());
            kept.map_err(|error| Halt::Broken(format!("cannot keep a dump: {error}")))?;
        }
        // After the dump's collection, only what is reachable holds a descriptor.
        let figures = self.figures_now()?;
        let census =
            Census::of_file(dump.path(), &self.workload.session_ids().into_iter().collect());
        let census = census.map_err(|error| Halt::Broken(error.to_string()))?;
        self.history.push(Checkpoint::new(self.round, census));
        self.figures.push(figures);
        let mut event = run::Checkpoint::default();
        event.subject = self.workload.name().into();
        event.round = self.round;
        event.cpu_ms = figures.cpu_time.as_millis() as u64;
        event.resident_bytes = figures.resident_bytes;
        event.threads = figures.threads;
        event.descriptors = figures.descriptors;
        self.harness.run.emit(Event::Checkpoint(event));
        Ok(())
    }

    /// Measures the rounds that a halt has cut off from their checkpoint.
    pub(crate) fn measure_the_rest(&mut self, halt: &Halt) {
        let is_due = self.history.last().is_some_and(|last| last.round < self.round);
        if is_due && matches!(halt, Halt::Failed(_)) {
            let _ = self.measure();
        }
    }

    pub(crate) fn intervals(&self) -> usize {
        self.history.len().saturating_sub(1)
    }

    /// The rounds from the first checkpoint that is kept to the last.
    pub(crate) fn rounds_observed(&self) -> u64 {
        self.history
            .first()
            .zip(self.history.last())
            .map_or(0, |(first, last)| last.round - first.round)
    }

    /// Keeps the checkpoints whose index is wanted.
    pub(crate) fn retain(&mut self, is_wanted: impl Fn(usize) -> bool) {
        let (mut censuses, mut figures) = (0.., 0..);
        self.history.retain(|_| censuses.next().is_some_and(&is_wanted));
        self.figures.retain(|_| figures.next().is_some_and(&is_wanted));
    }

    pub(crate) fn growth(&self) -> Vec<Growth> {
        heap::growth(&self.history)
    }

    /// A script fails when the JVM dies, but that is not the script's fault.
    fn explain(&self, halt: Halt) -> Halt {
        match (halt, self.figures_now()) {
            (Halt::Failed(_), Err(ended)) => ended,
            (halt, _) => halt,
        }
    }

    fn show_progress(&self) {
        let mut progress = run::Progress::default();
        progress.stage = self.stage;
        progress.subject = self.workload.name().into();
        progress.round = self.round;
        self.harness.run.emit(Event::Progress(progress));
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.workload.tear_down();
    }
}
