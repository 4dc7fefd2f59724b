//! One part of one workload, repeated for the suspects that it grows.

use std::time::Duration;

use jvm_probe::Figures;
use run::Kind;

use super::Case;
use crate::room::Amounts;
use crate::watch::{Interval, Rounds};
use crate::{Halt, Part, Sessions, Suspect};

const FIRST_BATCH: u64 = 250;
/// Below this share of its first rate, a suspect has stopped.
const LEVELLED: f64 = 0.1;
/// From this share of its first rate on, its growth is undiminished.
const UNDIMINISHED: f64 = 0.6;

#[derive(Default)]
pub(super) struct Drive {
    pub(super) case: usize,
    pub(super) part: Option<Part>,
    pub(super) followed: Vec<Followed>,
    pub(super) cost: Amounts,
    pub(super) round_time: Duration,
    /// The rounds so far, with those of the screening.
    pub(super) done: u64,
    /// The rounds of the batch that ran last.
    pub(super) batch: u64,
    /// The process just before and after that batch.
    pub(super) figures: Option<[Figures; 2]>,
    horizon: u64,
    pub(super) stop: Option<Stop>,
}

/// Why a drive ends.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stop {
    /// It has run all rounds that were asked for.
    Finished,
    /// More would use up too much of what this names.
    Room(&'static str),
    Halted(Halt),
}

pub(super) struct Followed {
    pub(super) suspect: Suspect,
    /// The rounds and the gain of each batch.
    gains: Vec<(u64, f64)>,
    last_time: Duration,
    pub(super) largest: u64,
    pub(super) retained_bytes: Option<u64>,
}

impl Followed {
    pub(super) fn new(suspect: Suspect) -> Self {
        let largest = suspect.sizes.iter().map(|&(_, size)| size).max().unwrap_or(0);
        Self {
            suspect,
            gains: Vec::new(),
            last_time: Duration::ZERO,
            largest,
            retained_bytes: None,
        }
    }

    pub(super) fn record(&mut self, interval: Interval, figures: &[Figures; 2], done: u64) {
        let gauge = &self.suspect.gauge;
        let size = gauge.size(interval.after);
        self.gains.push((interval.rounds, gauge.own_gain(interval, figures)));
        self.last_time = interval.after.time - interval.before.time;
        self.largest = self.largest.max(size);
        self.retained_bytes = gauge.growth().map(|growth| growth.bytes_in(&interval.after.census));
        self.suspect.sizes.push((done, size));
    }

    /// Forgets the batches of a part that has turned out not to grow it for good.
    pub(super) fn start_over(&mut self) {
        self.gains.clear();
        self.suspect.part_rate = self.suspect.per_round;
        (self.suspect.part, self.suspect.step) = (None, None);
        self.suspect.inputs.clear();
    }

    /// Its late rate as a share of its first. Late is the last batch, or the last half for
    /// something that grows in jumps.
    fn late_share(&self) -> f64 {
        let Some(&(first_rounds, first_gain)) = self.gains.first() else { return 1.0 };
        let all: u64 = self.gains.iter().map(|&(rounds, _)| rounds).sum();
        let (mut rounds, mut gain) = (0, 0.0);
        for batch in self.gains.iter().rev() {
            (rounds, gain) = (rounds + batch.0, gain + batch.1);
            if !self.suspect.gauge.jumps() || rounds * 2 >= all {
                break;
            }
        }
        // Other drives may add to it, and a trial is too short for an exact rate.
        let first = (first_gain / first_rounds as f64)
            .clamp(self.suspect.part_rate / 2.0, self.suspect.part_rate);
        let allowance = if self.suspect.gauge.jumps() { 3.0 } else { 1.0 };
        gain / rounds as f64 / first * allowance
    }

    pub(super) fn has_levelled(&self) -> bool {
        self.late_share() < LEVELLED
    }

    pub(super) fn has_fallen(&self) -> bool {
        self.gains.last().is_some_and(|&(_, gain)| gain < 0.0)
    }

    pub(super) fn is_undiminished(&self) -> bool {
        self.late_share() >= UNDIMINISHED
    }

    /// Its gain over the time between the last two measurements.
    pub(super) fn per_second(&self) -> f64 {
        self.gains.last().map_or(f64::MAX, |&(_, gain)| gain / self.last_time.as_secs_f64())
    }

    /// Whether it grew so little in all that it was only warming up.
    pub(super) fn is_noise(&self) -> bool {
        let first = self.suspect.sizes.first().map_or(0, |&(_, size)| size);
        self.largest < first + 8 || !self.suspect.gauge.is_telling() && self.gains.len() < 2
    }
}

impl Drive {
    /// One drive for each run of steps that some suspects of a case need.
    pub(super) fn all_for(cases: &[Case]) -> Vec<Self> {
        let mut drives: Vec<Self> = Vec::new();
        for (case, Case { suspects, .. }) in cases.iter().enumerate() {
            for suspect in suspects {
                let steps = |part: &Option<Part>| part.as_ref().map(|part| part.steps.clone());
                let is_shared =
                    |own: &Self| own.case == case && steps(&own.part) == steps(&suspect.part);
                let index = drives.iter().position(is_shared).unwrap_or_else(|| {
                    let (part, done) = (suspect.part.clone(), suspect.rounds());
                    drives.push(Self { case, part, done, ..Self::default() });
                    drives.len() - 1
                });
                drives[index].follow(suspect);
            }
        }
        drives
    }

    fn follow(&mut self, suspect: &Suspect) {
        if let Some((part, own)) = self.part.as_mut().zip(suspect.part.as_ref()) {
            part.inputs.extend(own.inputs.iter().cloned());
        }
        self.cost = self.cost.combine(suspect.cost, f64::max);
        self.followed.push(Followed::new(suspect.clone()));
    }

    pub(super) fn rounds(&self) -> Rounds<'_> {
        self.part.as_ref().map_or(Rounds::Whole(Sessions::Kept), Rounds::Of)
    }

    pub(super) fn makes_threads(&self) -> bool {
        self.followed.iter().any(|followed| followed.suspect.gauge.kind() == Kind::Thread)
    }

    /// Plans for `more` rounds, after which `reason` stops it; or stops it now, if they are few.
    pub(super) fn allow(&mut self, more: u64, reason: &Stop) {
        let was_last = self.horizon > 0 && self.done >= self.horizon;
        let is_worth_it =
            more >= self.done / if was_last { 2 } else { 8 } || *reason == Stop::Finished;
        self.horizon = self.done.saturating_add(more);
        self.stop = (more == 0 || !is_worth_it).then(|| reason.clone());
    }

    /// Where the next batch ends. The batches grow, and the last is the last fifth.
    pub(super) fn next_target(&self, is_amplified: bool) -> u64 {
        let last_fifth = self.horizon - self.horizon / 5;
        let grown = if is_amplified { (self.done * 4).max(FIRST_BATCH) } else { self.done * 4 };
        match self.done {
            done if done + self.horizon / 10 >= last_fifth => self.horizon,
            _ if grown + self.horizon / 5 >= last_fifth => last_fifth,
            _ => grown,
        }
    }
}
