//! How much of the app's memory, descriptors and threads a run may use up.

use heap::Growth;
use jvm_probe::Limits;
use run::Kind;

use crate::gauge::Gauge;
use crate::measure::Measurement;
use crate::watch::Interval;

/// Short of half, since a census does not see spare capacity.
const SHARE: f64 = 0.45;
/// A larger heap makes each dump slow, and shows no more.
const MOST: Amounts = Amounts([(1u64 << 30) as f64, 10_000.0, 1_000.0, 20_000.0]);
pub(crate) const NAMES: [&str; 4] = ["memory", "descriptors", "threads", "classes"];

/// Bytes, descriptors, threads and classes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amounts(pub(crate) [f64; 4]);

impl Amounts {
    pub(crate) fn used_at(at: &Measurement) -> Self {
        let census = &at.census;
        Self(
            [census.live_bytes(), at.figures.descriptors, census.threads(), census.classes()]
                .map(|n| n as f64),
        )
    }

    /// What a run may add to the JVM as it is at this measurement.
    pub(crate) fn allowance(limits: &Limits, at: &Measurement) -> Self {
        let [bytes, descriptors] = free(limits, at);
        // The dump needs that memory or disk space again.
        let bytes = (bytes * SHARE).min(limits.machine_bytes as f64 / 4.0);
        Self([bytes, descriptors * SHARE, f64::MAX, f64::MAX]).combine(MOST, f64::min)
    }

    /// What a round added. The whole heap's size is too noisy over few rounds, so only what is
    /// known to grow is summed.
    pub(crate) fn cost(interval: Interval, growing: &[Growth]) -> Self {
        let Interval { before, after, rounds } = interval;
        let gain = |growth: &Growth| {
            growth.bytes_in(&after.census).saturating_sub(growth.bytes_in(&before.census))
        };
        let bytes = growing.iter().map(gain).sum::<u64>() as f64 / rounds.max(1) as f64;
        let rate = |kind| {
            Some(Gauge::Count(kind).rate(interval)).filter(|&rate| rate >= 0.25).unwrap_or(0.0)
        };
        Self([
            bytes,
            rate(Kind::File) + rate(Kind::Socket),
            rate(Kind::Thread),
            rate(Kind::Classloader),
        ])
    }

    pub(crate) fn combine(self, other: Self, with: impl Fn(f64, f64) -> f64) -> Self {
        Self(std::array::from_fn(|index| with(self.0[index], other.0[index])))
    }
}

/// The free bytes of the heap, and the free descriptors.
pub(crate) fn free(limits: &Limits, at: &Measurement) -> [f64; 2] {
    let bytes = limits.heap_bytes.saturating_sub(at.census.live_bytes());
    [bytes as f64, limits.descriptors.saturating_sub(at.figures.descriptors) as f64]
}

/// Shares out `available` between claims of a cost for each round and the rounds wanted. Those
/// that need less than an equal share leave the rest to the others. Gives each claim's rounds.
pub(crate) fn share_out(available: f64, claims: &[(f64, u64)]) -> Vec<u64> {
    let need = |index: usize| claims[index].0 * claims[index].1 as f64;
    let mut order: Vec<usize> = (0..claims.len()).collect();
    order.sort_by(|&a, &b| need(a).total_cmp(&need(b)));
    let (mut left, mut rounds) = (available.max(0.0), vec![0; claims.len()]);
    for (served, index) in order.into_iter().enumerate() {
        let (share, (cost, wanted)) = (left / (claims.len() - served) as f64, claims[index]);
        rounds[index] = if need(index) <= share { wanted } else { (share / cost) as u64 };
        left -= need(index).min(share);
    }
    rounds
}

#[cfg(test)]
mod tests {
    use super::share_out;

    #[test]
    fn small_claims_are_met_and_large_ones_share_the_rest() {
        let claims = [(100.0, 1_000), (1.0, 1_000), (0.0, 1_000), (50.0, 1_000)];
        assert_eq!(share_out(21_000.0, &claims), [100, 1_000, 1_000, 200]);
        assert_eq!(share_out(-5.0, &claims), [0, 0, 1_000, 0]);
    }
}
