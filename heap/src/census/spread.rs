//! Tells the growth of a holder's old instances from the content of its new ones.

use std::collections::BTreeMap;

/// How many instances of a holder have each size.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spread(BTreeMap<u32, u32>);

impl Spread {
    pub(crate) fn add(&mut self, size: u32) {
        *self.0.entry(size).or_default() += 1;
    }

    /// What the instances of `before` have gained. Dumps do not tell which instance is which, so
    /// a size that is in both is taken for an instance that did not change.
    pub(crate) fn gain_since(&self, before: &Self) -> u64 {
        let (mut appeared, mut gain) = (self.without(before).rev(), 0);
        for (old, new) in before.without(self).zip(&mut appeared) {
            gain += i64::from(new) - i64::from(old);
        }
        // The rest are new instances, unless one is far larger than new ones are.
        if let Some(largest) = appeared.next() {
            let middle = appeared.clone().count() / 2;
            let usual = appeared.nth(middle).or(before.0.keys().next().copied()).unwrap_or(0);
            if largest / 2 >= usual {
                gain += i64::from(largest - usual);
            }
        }
        let largest = |spread: &Self| spread.0.keys().next_back().map(|&size| i64::from(size));
        let of_largest = largest(self).zip(largest(before)).map_or(0, |(new, old)| new - old);
        let count = |spread: &Self| spread.0.values().sum::<u32>();
        let gain = if count(self) == count(before) { gain } else { gain.max(of_largest) };
        gain.max(0) as u64
    }

    /// The sizes that have no equal in `other`, smallest first.
    fn without(&self, other: &Self) -> impl DoubleEndedIterator<Item = u32> + Clone {
        self.0.iter().flat_map(|(size, count)| {
            let unmatched = count.saturating_sub(other.0.get(size).copied().unwrap_or(0));
            std::iter::repeat_n(*size, unmatched as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Spread;

    #[test]
    fn only_what_old_instances_gain_counts() {
        let spread = |sizes: &[u32]| {
            let mut spread = Spread::default();
            sizes.iter().for_each(|&size| spread.add(size));
            spread
        };
        let cases: &[(&[u32], &[u32], u64)] = &[
            (&[5, 9], &[7, 12], 5),
            (&[0, 0, 0], &[1, 1, 1], 3),
            (&[9], &[4], 0),
            (&[5, 5], &[0, 10], 0),
            (&[3, 4], &[3, 4, 3, 4, 4, 3], 0),
            (&[], &[50, 50, 50], 0),
            (&[], &[40], 40),
            (&[], &[1, 41, 1], 40),
            (&[1000, 5], &[1000, 45, 1, 1], 40),
            (&[1000, 0], &[1000, 40, 0], 40),
            (&[1000, 5, 7], &[1000, 45], 40),
            (&[100], &[140, 100], 40),
        ];
        for (before, after, gain) in cases {
            assert_eq!(spread(after).gain_since(&spread(before)), *gain, "{before:?} {after:?}");
        }
    }
}
