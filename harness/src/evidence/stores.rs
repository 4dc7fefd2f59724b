//! Which of the app's code adds to a holder, and what its entries weigh.

use std::collections::HashMap;

use run::Frame;

use super::Work;

/// One stack that has added to a holder in a batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Store {
    /// The app's frames first.
    pub(crate) stack: Vec<Frame>,
    pub(crate) times_in_a_round: f64,
    /// Known only where another program sends the requests.
    pub(crate) request: Option<String>,
}

/// What the dumps have shown of the bytes that a holder gains.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weights {
    /// The bytes of one unit, and the units that a dump saw gained.
    samples: Vec<(f64, u64)>,
    /// The bytes of one round, for work that has run alone between two dumps.
    pub(crate) of_rounds: HashMap<Work, f64>,
}

/// The app's frames of a stack that has them first; or else its innermost one.
pub(crate) fn own_frames(stack: &[Frame]) -> &[Frame] {
    &stack[..stack.iter().take_while(|frame| frame.in_app).count().max(1).min(stack.len())]
}

impl Store {
    /// Whether both run through the same methods, on whichever lines.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let methods = |store: &Self| -> Vec<(String, String)> {
            let frames = own_frames(&store.stack).iter();
            frames.map(|frame| (frame.class.clone(), frame.method.clone())).collect()
        };
        methods(self) == methods(other)
    }

    /// Each of `all` once, the most frequent first.
    pub(crate) fn merged(mut all: Vec<Self>) -> Vec<Self> {
        let most_frequent_first =
            |a: &Self, b: &Self| b.times_in_a_round.total_cmp(&a.times_in_a_round);
        all.sort_by(most_frequent_first);
        let mut merged: Vec<Self> = Vec::new();
        for store in all {
            match merged.iter_mut().find(|known| known.is_like(&store)) {
                Some(known) => known.times_in_a_round += store.times_in_a_round,
                None => merged.push(store),
            }
        }
        merged.sort_by(most_frequent_first);
        merged
    }
}

impl Weights {
    pub(super) fn add_sample(&mut self, gain: u64, bytes_per_unit: f64) {
        self.samples.push((bytes_per_unit, gain));
        self.samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    }

    /// The median, since a table that doubles between two dumps makes a few entries look heavy.
    pub(crate) fn usual_bytes_per_unit(&self) -> Option<f64> {
        let (all, mut lighter) = (self.samples.iter().map(|own| own.1).sum::<u64>(), 0);
        let median = self.samples.iter().find(|(_, gain)| {
            lighter += gain;
            2 * lighter >= all
        });
        median.map(|&(bytes, _)| bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_doubles_during_a_few_rounds_makes_no_entry_heavier() {
        let mut weights = Weights::default();
        for (gain, bytes) in [(48, 700.0), (12, 6_100.0), (40, 720.0)] {
            weights.add_sample(gain, bytes);
        }
        assert_eq!(weights.usual_bytes_per_unit(), Some(720.0));
    }
}
