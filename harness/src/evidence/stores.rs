//! Which of the app's code adds to a holder, and what its entries weigh.

use std::cmp::Reverse;
use std::collections::HashMap;

use heap::Unit;
use run::{Frame, Kind};

use super::{Gauge, Work};

/// Stores that run more often than this for each entry do not all add one.
const STORES_FOR_AN_ENTRY: f64 = 1.3;
/// For each entry, when the tables of a few maps with the same entries double at once.
const TABLE_BYTES: f64 = 32.0;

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

    fn methods_among(&self, frames: &[Frame]) -> usize {
        let is_among = |own: &&Frame| {
            frames.iter().any(|other| (&own.class, &own.method) == (&other.class, &other.method))
        };
        own_frames(&self.stack).iter().filter(is_among).count()
    }

    /// Each of `all` once, the most frequent first.
    pub(crate) fn merged(mut all: Vec<Self>) -> Vec<Self> {
        let most_frequent_first =
            |a: &Self, b: &Self| b.times_in_a_round.total_cmp(&a.times_in_a_round);
        // Of lines that run as often, the last one links the new entry in.
        all.reverse();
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

impl Gauge {
    /// The stores of this work that may add entries, the likeliest first, and whether each of them
    /// does. One that puts a known key into a map adds none.
    pub(crate) fn adding_stores(&self, work: &Work) -> (Vec<&Store>, bool) {
        let most = self.course(work).total().rate() * STORES_FOR_AN_ENTRY;
        let do_all_add =
            |all: &[&Store]| all.iter().map(|own| own.times_in_a_round).sum::<f64>() <= most;
        let mut stores: Vec<&Store> = self.stores.get(work).into_iter().flatten().collect();
        // A trace has seen which stacks make the objects that stay.
        if let Some(site) = self.site(work).filter(|_| !do_all_add(&stores)) {
            if stores.iter().any(|own| own.methods_among(&site.first_frames) > 0) {
                stores.retain(|own| own.methods_among(&site.first_frames) > 0);
            }
            stores.sort_by_key(|own| Reverse(own.methods_among(&site.made_at)));
        }
        let do_all_add = do_all_add(&stores);
        (stores, do_all_add)
    }

    /// Whether tables that have doubled may be much of what its entries seem to weigh, and a dump
    /// would now show many more of them.
    pub(crate) fn is_weighed_too_roughly(&self) -> bool {
        let weighed = self.weights.samples.iter().map(|&(_, gain)| gain).max().unwrap_or(0) as f64;
        let size_then = self.reading.map_or(0, |(_, size)| size) - self.gain_since_dump;
        let error = TABLE_BYTES * size_then as f64 / weighed.max(1.0);
        self.facts.unit == Unit::Entries
            && self.facts.kind == Kind::Heap
            && self.gain_since_dump as f64 > 2.0 * weighed
            && error > (self.facts.bytes_per_unit / 5.0).max(2.0 * TABLE_BYTES)
    }

    pub(crate) fn main_store(&self, work: &Work) -> Option<&Store> {
        self.adding_stores(work).0.first().copied()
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
    use crate::evidence::Facts;

    #[test]
    fn a_table_that_doubles_during_a_few_rounds_makes_no_entry_heavier() {
        let mut weights = Weights::default();
        for (gain, bytes) in [(48, 700.0), (12, 6_100.0), (40, 720.0)] {
            weights.add_sample(gain, bytes);
        }
        assert_eq!(weights.usual_bytes_per_unit(), Some(720.0));
    }

    #[test]
    fn a_few_small_entries_in_a_large_table_are_weighed_again() {
        let is_rough = |size: i64, bytes_per_unit: f64| {
            let mut gauge =
                Gauge::new(Facts { bytes_per_unit, ..Facts::new("", Kind::Heap, true) });
            gauge.weights.add_sample(30, bytes_per_unit);
            (gauge.reading, gauge.gain_since_dump) = (Some((0, size + 200)), 200);
            gauge.is_weighed_too_roughly()
        };
        assert_eq!(
            [is_rough(200, 500.0), is_rough(30, 100.0), is_rough(200, 9e3)],
            [true, false, false]
        );
    }
}
