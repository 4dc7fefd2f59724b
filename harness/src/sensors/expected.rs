//! Reads the holders that gained in an earlier hunt, before a dump of this one has shown them. Each
//! action's first rounds then tell whether it grows one, which spares a trial of every action.

use std::collections::BTreeMap;

use crate::Holders;
use crate::evidence::{CLEAR_GAIN, Facts, VariantId};

/// An array that gains less than this has been replaced for one longer value.
const LONGEST_BUFFER: u64 = 64;

#[derive(Default)]
pub(super) struct Expected {
    /// By key.
    holders: BTreeMap<String, Readings>,
    is_same_build: bool,
}

#[derive(Default)]
struct Readings {
    has_settled: bool,
    /// `None` until it has been read with its present owners.
    last: Option<u64>,
    /// Since the last dump, by what ran; `None` stands for a search or a wait.
    gains: BTreeMap<Option<VariantId>, u64>,
}

impl Expected {
    pub(super) fn of(earlier: Holders, is_same_build: bool) -> Self {
        let readings = |(key, has_settled)| (key, Readings { has_settled, ..Readings::default() });
        Self { holders: earlier.into_iter().map(readings).collect(), is_same_build }
    }

    /// Their keys, for a new search for their owners.
    pub(super) fn start_anew(&mut self) -> Vec<String> {
        self.holders.values_mut().for_each(|own| own.last = None);
        self.holders.keys().cloned().collect()
    }

    pub(super) fn is_read(&self) -> bool {
        self.holders.values().any(|own| own.last.is_some())
    }

    /// `sizes` are in the order of the keys. Only `variant` has run since the reading before.
    pub(super) fn add(&mut self, sizes: &[Option<u64>], variant: Option<VariantId>) {
        for (own, &size) in self.holders.values_mut().zip(sizes) {
            if let Some((before, now)) = std::mem::replace(&mut own.last, size).zip(size) {
                *own.gains.entry(variant).or_default() += now.saturating_sub(before);
            }
        }
    }

    /// The only variants that can have brought a holder the gain that a dump shows, if that is known.
    pub(super) fn growers_of(&self, key: &str, gain: u64, facts: &Facts) -> Option<Vec<VariantId>> {
        // Libraries pool and replace their objects. In the same build, that is known to be no leak.
        let is_known_noise = self.is_same_build && !facts.in_app;
        let Some(Readings { has_settled, gains, .. }) = self.holders.get(key) else {
            let least = if facts.may_jump() { LONGEST_BUFFER } else { CLEAR_GAIN };
            return (is_known_noise && gain < least).then(Vec::new);
        };
        let growers = gains.iter().filter_map(|(&variant, &gain)| variant.filter(|_| gain > 1));
        let is_all_seen = gains.values().sum::<u64>() + 2 >= gain;
        (is_all_seen || (is_known_noise && *has_settled)).then(|| growers.collect())
    }

    pub(super) fn forget_gains(&mut self) {
        self.holders.values_mut().for_each(|own| own.gains.clear());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held(in_app: bool) -> Facts {
        Facts { in_app, ..Facts::new("", run::Kind::Heap, true) }
    }

    /// The second of three actions has added 48 to two holders.
    fn after_three_actions(is_same_build: bool) -> Expected {
        let earlier = vec![("leak".into(), false), ("pool".into(), true)];
        let mut expected = Expected::of(earlier, is_same_build);
        for (size, variant) in [(100, None), (101, Some(0)), (149, Some(1)), (149, Some(2))] {
            expected.add(&[Some(size); 2], variant);
        }
        expected
    }

    #[test]
    fn readings_clear_actions_only_if_they_explain_the_dump() {
        let expected = after_three_actions(false);
        assert_eq!(expected.growers_of("leak", 50, &held(true)), Some(vec![1]));
        for (key, gain) in [("leak", 60), ("pool", 60), ("new", 3)] {
            assert_eq!(expected.growers_of(key, gain, &held(false)), None);
        }
    }

    #[test]
    fn in_the_same_build_only_a_librarys_noise_needs_no_explanation() {
        let expected = after_three_actions(true);
        assert_eq!(expected.growers_of("pool", 60, &held(false)), Some(vec![1]));
        assert_eq!(expected.growers_of("new", 7, &held(false)), Some(vec![]));
        for (key, gain, in_app) in
            [("leak", 60, false), ("pool", 60, true), ("new", 8, false), ("new", 3, true)]
        {
            assert_eq!(expected.growers_of(key, gain, &held(in_app)), None);
        }
    }
}
