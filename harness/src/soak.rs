//! Loops a workload until each thing that grows has its verdict.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use jvm_probe::Figures;
use run::{Finding, Kind, Stage, Verdict};

use crate::verdict::{judge, judge_as_session, judge_count};
use crate::watch::Watch;
use crate::{Halt, Harness, Sessions, Workload};

const WARM_UP_ROUNDS: u64 = 1;
/// Nothing that is flat over this many intervals grows with each round.
const INTERVALS_TO_CLEAR: usize = 3;
const INTERVALS_TO_CONFIRM: usize = 6;
/// The rounds in an interval. They double while some growth is undecided.
const FIRST_STEP: u64 = 2;
const LAST_STEP: u64 = 8;
/// How often a soak of a given length measures.
const PLANNED_INTERVALS: u64 = 8;
const SESSION_INTERVALS: usize = 4;

/// How long to soak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// Between 6 rounds, if nothing grows, and 48, if something grows unevenly.
    UntilDecided,
    /// This many rounds. A leak is not called in fewer than 6.
    Rounds(u64),
    /// For this long.
    Duration(Duration),
}

/// How a soak ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Soaked {
    /// The rounds that were measured.
    pub rounds: u64,
    /// Whether they were enough to say that nothing else grows.
    pub is_complete: bool,
    /// Why it stopped early, if it did.
    pub halt: Option<Halt>,
}

impl Harness<'_> {
    /// Loops the workload within one session and then with new ones. Each finding is passed to
    /// `found` once, as soon as it is settled; after a halt, so is the growth so far.
    pub fn soak(
        &self,
        workload: &mut dyn Workload,
        length: Length,
        found: &mut dyn FnMut(Finding),
    ) -> Soaked {
        let watch = Watch::new(*self, workload, Stage::Soak);
        let mut soak = Soak { watch, found, told: HashSet::new() };
        let outcome = soak.within_one_session(length);
        if let Err(halt) = &outcome {
            soak.watch.measure_the_rest(halt);
        }
        soak.tell(soak.findings());
        let (rounds, intervals) = (soak.watch.round, soak.watch.intervals());
        let is_complete = outcome.is_ok() && intervals >= INTERVALS_TO_CLEAR;
        // New sessions can add no leak, so the verdict stands if there is no time for them.
        let outcome = outcome.and_then(|()| match soak.with_new_sessions() {
            Err(Halt::OutOfTime) => Ok(()),
            other => other,
        });
        Soaked { rounds, is_complete, halt: outcome.err() }
    }
}

struct Soak<'a> {
    watch: Watch<'a>,
    found: &'a mut dyn FnMut(Finding),
    told: HashSet<String>,
}

impl Soak<'_> {
    fn within_one_session(&mut self, length: Length) -> Result<(), Halt> {
        self.watch.begin(WARM_UP_ROUNDS)?;
        match length {
            Length::UntilDecided => self.until_decided(),
            Length::Rounds(rounds) => {
                let intervals = PLANNED_INTERVALS.min(rounds);
                (1..=intervals).try_for_each(|interval| {
                    let due =
                        (u128::from(rounds) * u128::from(interval) / u128::from(intervals)) as u64;
                    self.advance(due - self.watch.round)
                })
            }
            Length::Duration(duration) => self.for_duration(duration),
        }
    }

    fn advance(&mut self, rounds: u64) -> Result<(), Halt> {
        self.watch.run(rounds, Sessions::Kept)?;
        self.watch.measure()
    }

    fn until_decided(&mut self) -> Result<(), Halt> {
        let mut step = FIRST_STEP;
        loop {
            self.advance(step)?;
            if self.watch.intervals() < INTERVALS_TO_CLEAR {
                continue;
            }
            let (leaks, others): (Vec<_>, Vec<_>) =
                self.findings().into_iter().partition(|finding| finding.verdict == Verdict::Leak);
            self.tell(leaks);
            let is_open = |finding: &Finding| {
                finding.verdict == Verdict::Inconclusive
                    && !self.told.contains(&finding.fingerprint)
            };
            let is_full = self.watch.intervals() >= INTERVALS_TO_CONFIRM;
            if !others.iter().any(is_open) || (is_full && step >= LAST_STEP) {
                return Ok(());
            }
            if is_full {
                self.watch.retain(|index| index % 2 == 0);
                step *= 2;
            }
        }
    }

    fn for_duration(&mut self, duration: Duration) -> Result<(), Halt> {
        let start = Instant::now();
        for interval in 1..=PLANNED_INTERVALS as u32 {
            while start.elapsed() < duration / PLANNED_INTERVALS as u32 * interval {
                self.watch.run(1, Sessions::Kept)?;
            }
            if self.watch.history.last().is_some_and(|last| last.round < self.watch.round) {
                self.watch.measure()?;
            }
        }
        Ok(())
    }

    fn with_new_sessions(&mut self) -> Result<(), Halt> {
        let last = self.watch.intervals();
        self.watch.retain(|index| index == last);
        loop {
            self.watch.run(1, Sessions::Fresh)?;
            self.watch.measure()?;
            let (growth, rounds) = (self.watch.growth(), self.watch.rounds_observed());
            let findings = growth.iter().filter_map(|growth| judge_as_session(growth, rounds));
            let new: Vec<_> = findings.filter(|f| !self.told.contains(&f.fingerprint)).collect();
            // What is known by its name or its keys needs no more proof than two rounds.
            let is_unknown = |growth: &heap::Growth| {
                matches!(growth.nature, heap::Nature::Open | heap::Nature::MaybeCapped)
                    && new.iter().any(|finding| finding.holder.as_ref() == Some(&growth.holder))
            };
            let needed = if growth.iter().any(is_unknown) { SESSION_INTERVALS } else { 2 };
            if new.is_empty() || self.watch.intervals() >= needed {
                self.tell(new);
                return Ok(());
            }
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let (watch, rounds) = (&self.watch, self.watch.rounds_observed());
        let is_enough = watch.intervals() >= INTERVALS_TO_CONFIRM;
        let count = |kind, of: fn(&Figures) -> u64| {
            let sizes = watch
                .history
                .iter()
                .zip(&watch.figures)
                .map(|(at, figures)| (at.round, of(figures)));
            judge_count(kind, sizes.collect())
        };
        let counts = [count(Kind::Thread, |f| f.threads), count(Kind::File, |f| f.descriptors)];
        let growth = watch.growth();
        let in_heap = growth.iter().filter_map(|growth| judge(growth, rounds, is_enough));
        in_heap.chain(counts.into_iter().flatten()).collect()
    }

    fn tell(&mut self, mut findings: Vec<Finding>) {
        findings.sort_by_key(|finding| finding.verdict);
        for finding in findings {
            if self.told.insert(finding.fingerprint.clone()) {
                (self.found)(finding);
            }
        }
    }
}
