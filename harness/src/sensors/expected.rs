//! Reads the holders that gained in an earlier hunt, before a dump of this one has shown them. Each
//! action's first rounds then tell whether it grows one, which spares a trial of every action.

use std::collections::BTreeMap;

use crate::evidence::VariantId;

#[derive(Default)]
pub(super) struct Expected(BTreeMap<String, Readings>);

#[derive(Default)]
struct Readings {
    /// `None` until it has been read with its present owners.
    last: Option<u64>,
    /// Since the last dump, by what ran; `None` stands for a search or a wait.
    gains: BTreeMap<Option<VariantId>, u64>,
}

impl Expected {
    pub(super) fn of(keys: Vec<String>) -> Self {
        Self(keys.into_iter().map(|key| (key, Readings::default())).collect())
    }

    /// Their keys, for a new search for their owners.
    pub(super) fn start_anew(&mut self) -> Vec<String> {
        self.0.values_mut().for_each(|own| own.last = None);
        self.0.keys().cloned().collect()
    }

    pub(super) fn is_read(&self) -> bool {
        self.0.values().any(|own| own.last.is_some())
    }

    /// `sizes` are in the order of the keys. Only `variant` has run since the reading before.
    pub(super) fn add(&mut self, sizes: &[Option<u64>], variant: Option<VariantId>) {
        for (own, &size) in self.0.values_mut().zip(sizes) {
            if let Some((before, now)) = std::mem::replace(&mut own.last, size).zip(size) {
                *own.gains.entry(variant).or_default() += now.saturating_sub(before);
            }
        }
    }

    /// The variants that have grown a holder, if the readings have seen all that a dump saw it gain.
    pub(super) fn growers_of(&self, key: &str, gain: u64) -> Option<Vec<VariantId>> {
        let gains = &self.0.get(key)?.gains;
        let growers = gains.iter().filter_map(|(&variant, &gain)| variant.filter(|_| gain > 1));
        (gains.values().sum::<u64>() + 2 >= gain).then(|| growers.collect())
    }

    pub(super) fn forget_gains(&mut self) {
        self.0.values_mut().for_each(|own| own.gains.clear());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_clear_actions_only_if_they_explain_the_dump() {
        let mut expected = Expected::of(vec!["log".into()]);
        for (size, variant) in [(100, None), (101, Some(0)), (149, Some(1)), (149, Some(2))] {
            expected.add(&[Some(size)], variant);
        }

        assert_eq!(expected.growers_of("log", 50), Some(vec![1]));
        assert_eq!((expected.growers_of("log", 60), expected.growers_of("other", 3)), (None, None));
    }
}
