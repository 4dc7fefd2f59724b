//! One part of one workload, repeated for the suspects that it grows.

use std::time::Duration;

use crate::room::Amounts;
use crate::watch::Interval;
use crate::{Halt, Part, Suspect};

const FIRST_BATCH: u64 = 250;
/// Below this share of its first rate, a suspect has stopped.
const LEVELLED: f64 = 0.1;
/// From this share of its first rate on, its growth is undiminished.
const UNDIMINISHED: f64 = 0.6;

pub(crate) struct Drive {
    pub(crate) case: usize,
    pub(crate) part: Option<Part>,
    pub(crate) followed: Vec<Followed>,
    pub(crate) cost: Amounts,
    pub(crate) round_time: Duration,
    /// The rounds so far, with those of the screening.
    pub(crate) done: u64,
    /// The rounds of the batch that ran last.
    pub(crate) batch: u64,
    pub(crate) horizon: u64,
    pub(crate) stop: Option<Stop>,
}

/// Why a drive ends.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stop {
    /// It has run all rounds that were asked for.
    Finished,
    /// More would use up too much of what this names.
    Room(&'static str),
    Halted(Halt),
}

pub(crate) struct Followed {
    pub(crate) suspect: Suspect,
    /// The rounds and the gain of each batch.
    gains: Vec<(u64, f64)>,
    pub(crate) largest: u64,
    pub(crate) retained_bytes: Option<u64>,
}

impl Followed {
    pub(crate) fn new(suspect: Suspect) -> Self {
        let largest = suspect.sizes.iter().map(|&(_, size)| size).max().unwrap_or(0);
        Self { suspect, gains: Vec::new(), largest, retained_bytes: None }
    }

    pub(crate) fn record(&mut self, interval: Interval, done: u64) {
        let gauge = &self.suspect.gauge;
        let size = gauge.size(interval.after);
        self.gains.push((interval.rounds, gauge.gain(interval)));
        self.largest = self.largest.max(size);
        self.retained_bytes = gauge.growth().map(|growth| growth.bytes_in(&interval.after.census));
        self.suspect.sizes.push((done, size));
    }

    /// Forgets the batches of a part that has turned out not to grow it for good.
    pub(crate) fn start_over(&mut self) {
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

    pub(crate) fn has_levelled(&self) -> bool {
        self.late_share() < LEVELLED
    }

    pub(crate) fn has_fallen(&self) -> bool {
        self.gains.last().is_some_and(|&(_, gain)| gain < 0.0)
    }

    pub(crate) fn is_undiminished(&self) -> bool {
        self.late_share() >= UNDIMINISHED
    }

    pub(crate) fn last_gain(&self) -> f64 {
        self.gains.last().map_or(0.0, |&(_, gain)| gain)
    }

    /// Whether it grew so little in all that it was only warming up.
    pub(crate) fn is_noise(&self) -> bool {
        let first = self.suspect.sizes.first().map_or(0, |&(_, size)| size);
        self.largest < first + 8 || !self.suspect.gauge.is_telling() && self.gains.len() < 2
    }
}

impl Drive {
    /// Where the next batch ends. The batches grow, and the last is the last fifth.
    pub(crate) fn next_target(&self, is_amplified: bool) -> u64 {
        let last_fifth = self.horizon - self.horizon / 5;
        let grown = if is_amplified { (self.done * 4).max(FIRST_BATCH) } else { self.done * 4 };
        match self.done {
            done if done + self.horizon / 10 >= last_fifth => self.horizon,
            _ if grown + self.horizon / 5 >= last_fifth => last_fifth,
            _ => grown,
        }
    }
}
