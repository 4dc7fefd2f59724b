//! Compares censuses, and makes one result of the holders that have one cause.

use std::collections::BTreeSet;

use crate::census::{Gauge, GaugeKey};
use crate::platform::{Cap, database_of, is_jdk, is_runtime_bookkeeping, nature_of};
use crate::trend::{Reading, own_sizes, rate};
use crate::{Census, Nature, Trend, Unit};

/// A census, and how many rounds of work had been done when it was taken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The rounds done so far.
    pub round: u64,
    /// The heap at that time.
    pub census: Census,
}

impl Checkpoint {
    /// The heap after `round` rounds.
    pub fn new(round: u64, census: Census) -> Self {
        Self { round, census }
    }
}

/// A field whose collection, chain or buffer grew.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Growth {
    /// The binary class name and the field.
    pub holder: String,
    /// Whether that class is the JDK's.
    pub in_jdk: bool,
    /// Other fields that hold the same collection or the same new objects.
    pub also_held_by: Vec<String>,
    /// The references from a root to what grows, root first.
    pub path: Vec<String>,
    /// What the sizes count.
    pub unit: Unit,
    /// The round and the size at each checkpoint.
    pub sizes: Vec<(u64, u64)>,
    /// The course of the sizes.
    pub trend: Trend,
    /// What is known to limit or explain the growth.
    pub nature: Nature,
    /// The gain in size for each round.
    pub per_round: f64,
    /// The gain in bytes for each round, with all that the new entries own.
    pub bytes_per_round: f64,
    /// What is measured, and then what else adds bytes to the same cause.
    keys: Vec<GaugeKey>,
}

impl Growth {
    /// Whether each thread has a collection of its own, through a `ThreadLocal`.
    pub fn is_per_thread(&self) -> bool {
        self.keys[0].per_thread
    }

    /// What the holder gained between two censuses that are `rounds` apart.
    pub fn gain(&self, before: &Census, after: &Census, rounds: u64) -> i64 {
        let (before, after) = (self.reading(before), self.reading(after));
        // Where the rounds make new instances of the holder, their content is no growth of its own.
        if !self.is_per_thread() && after.owners.abs_diff(before.owners) > rounds.div_ceil(4) {
            after.largest as i64 - before.largest as i64
        } else {
            after.total as i64 - before.total as i64
        }
    }

    /// The size of its largest instance, or of all threads' together.
    pub fn size_in(&self, census: &Census) -> u64 {
        let reading = self.reading(census);
        if self.is_per_thread() { reading.total } else { reading.largest }
    }

    /// The bytes that it holds.
    pub fn bytes_in(&self, census: &Census) -> u64 {
        self.keys.iter().filter_map(|key| census.gauges.get(key)).map(|gauge| gauge.bytes).sum()
    }

    fn reading(&self, census: &Census) -> Reading {
        let gauge = census.gauges.get(&self.keys[0]);
        gauge.map_or_else(Reading::default, |&Gauge { owners, total, largest, .. }| Reading {
            round: 0,
            owners,
            total,
            largest,
        })
    }
}

/// The holders that grew by themselves over `history`, fastest first. The checkpoints are of one
/// JVM, in the order of their rounds.
pub fn growth(history: &[Checkpoint]) -> Vec<Growth> {
    let Some(last) = history.last() else { return Vec::new() };
    let mut candidates: Vec<Candidate> =
        last.census.gauges.keys().filter_map(|key| Candidate::new(key, history)).collect();
    candidates.sort_by_key(Candidate::precedence);
    let mut causes: Vec<Vec<Candidate>> = Vec::new();
    for candidate in candidates {
        match causes.iter_mut().find(|cause| cause.iter().any(|c| c.explains(&candidate))) {
            Some(cause) => cause.push(candidate),
            None => causes.push(vec![candidate]),
        }
    }
    let mut found: Vec<Growth> = causes.iter().map(|cause| merge(cause)).collect();
    found.sort_by(|a, b| b.bytes_per_round.total_cmp(&a.bytes_per_round));
    found
}

struct Candidate<'a> {
    key: &'a GaugeKey,
    first: Option<&'a Gauge>,
    last: &'a Gauge,
    growth: Growth,
}

impl<'a> Candidate<'a> {
    fn new(key: &'a GaugeKey, history: &'a [Checkpoint]) -> Option<Self> {
        let gauges: Vec<(u64, Option<&Gauge>)> =
            history.iter().map(|point| (point.round, point.census.gauges.get(key))).collect();
        let (first, last) = (gauges.first()?.1, gauges.last()?.1?);
        let reading = |&(round, gauge): &(u64, Option<&Gauge>)| match gauge {
            Some(&Gauge { owners, total, largest, .. }) => {
                Reading { round, owners, total, largest }
            }
            None => Reading { round, owners: last.owners.min(1), ..Reading::default() },
        };
        let readings: Vec<Reading> = gauges.iter().map(reading).collect();
        let trend = Trend::of_readings(&readings, key.per_thread)?;
        if is_runtime_bookkeeping(&key.holder) {
            return None;
        }
        let sizes = own_sizes(&readings, key.per_thread);
        let bytes: Vec<_> = gauges.iter().map(|&(r, g)| (r, g.map_or(0, |g| g.bytes))).collect();
        let growth = Growth {
            holder: key.holder.to_string(),
            in_jdk: is_jdk(&key.holder),
            also_held_by: Vec::new(),
            path: last.path.iter().map(ToString::to_string).collect(),
            unit: key.unit,
            trend,
            nature: nature(key, first, last),
            per_round: rate(&sizes),
            bytes_per_round: rate(&bytes),
            sizes,
            keys: vec![key.clone()],
        };
        Some(Self { key, first, last, growth })
    }

    /// Among holders with one cause, the first in this order gives its name.
    fn precedence(&self) -> impl Ord + use<'a> {
        let owns_its_objects = self.last.shared.is_empty() || self.key.unit == Unit::Links;
        let Growth { trend, in_jdk, .. } = self.growth;
        (trend, self.key.unit, in_jdk, self.key.depth, !owns_its_objects, self.key)
    }

    fn explains(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.growth, &other.growth);
        if mine.nature == Nature::Database && theirs.nature == Nature::Database {
            return database_of(&mine.holder) == database_of(&theirs.holder);
        }
        let comparable = mine.nature == theirs.nature || other.key.unit == Unit::Links;
        if mine.holder == theirs.holder {
            // What an entry holds is part of that entry, whatever limit it has of its own.
            return comparable
                || other.key.depth > self.key.depth
                || other.key.unit == Unit::Length;
        }
        comparable && (self.gains_objects_of(other) || other.gains_objects_of(self))
    }

    fn gains_objects_of(&self, other: &Self) -> bool {
        let shared = |gauge: &Gauge| gauge.shared.get(&other.key.holder).copied().unwrap_or(0);
        let gained = shared(self.last).saturating_sub(self.first.map_or(0, shared));
        gained > 0 && gained * 2 >= total_gain(self.first, self.last)
    }
}

fn total_gain(first: Option<&Gauge>, last: &Gauge) -> u64 {
    last.total.saturating_sub(first.map_or(0, |gauge| gauge.total))
}

fn nature(key: &GaugeKey, first: Option<&Gauge>, last: &Gauge) -> Nature {
    if let Some(known) = nature_of(&key.holder) {
        return known;
    }
    let new_sessions =
        last.keyed_by_session.saturating_sub(first.map_or(0, |g| g.keyed_by_session));
    let fills_fixed_array = last.slots > 0 && first.is_some_and(|first| first.slots == last.slots);
    match key.cap {
        Cap::Entries(limit) => {
            Nature::Capped { limit: Some(limit), reason: "the collection was made with a limit" }
        }
        Cap::Expires => Nature::Capped { limit: None, reason: "the cache's entries expire" },
        _ if new_sessions > 0 && new_sessions * 2 >= total_gain(first, last) => Nature::Sessions,
        Cap::Suspected => Nature::MaybeCapped,
        Cap::None if fills_fixed_array => Nature::MaybeCapped,
        Cap::None => Nature::Open,
    }
}

fn merge(cause: &[Candidate]) -> Growth {
    let mut growth = cause[0].growth.clone();
    let mut holders = BTreeSet::from([growth.holder.as_str()]);
    let mut others: BTreeSet<&str> = cause[0].last.aliases.iter().map(|alias| &**alias).collect();
    // A chain that runs through a growing collection adds neither a name nor bytes.
    for other in cause.iter().filter(|other| other.key.unit != Unit::Links) {
        if holders.insert(&other.growth.holder) && growth.nature != Nature::Database {
            others.insert(&other.growth.holder);
            growth.keys.push(other.key.clone());
            growth.bytes_per_round += other.growth.bytes_per_round;
        }
    }
    others.remove(growth.holder.as_str());
    growth.also_held_by = others.into_iter().map(String::from).collect();
    growth
}
