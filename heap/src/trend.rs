//! Reads the course of one size over a series of checkpoints.

/// The course of a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Trend {
    /// It grew between all checkpoints, and no slower at the end than half its average.
    Steady,
    /// It never fell and is still rising, but with pauses or ever more slowly.
    Uneven,
    /// It grew three times running, and then stopped or fell.
    Levelled,
}

/// One holder at one checkpoint.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    pub(crate) round: u64,
    pub(crate) owners: u64,
    pub(crate) total: u64,
    pub(crate) largest: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Grew,
    /// There are more instances of the holder, which explains a larger total by itself.
    Multiplied,
    Flat,
    Fell,
}

impl Step {
    fn between(before: Reading, after: Reading) -> Self {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let (total, largest) = (after.total.cmp(&before.total), after.largest.cmp(&before.largest));
        match (before.owners == after.owners, total, largest) {
            (true, Greater, _) | (false, _, Greater) => Self::Grew,
            (false, Greater, _) => Self::Multiplied,
            (true, Less, _) | (false, _, Less) => Self::Fell,
            (true, Equal, _) | (false, _, Equal) => Self::Flat,
        }
    }
}

impl Trend {
    /// The trend of a plain series of rounds and sizes, if it grew at all.
    pub fn of(series: &[(u64, u64)]) -> Option<Self> {
        let reading = |&(round, size)| Reading { round, owners: 1, total: size, largest: size };
        Self::of_readings(&series.iter().map(reading).collect::<Vec<_>>(), false)
    }

    /// With `per_thread`, new instances are pool threads on their first visit. They hide growth
    /// for a while, so they keep the question open.
    pub(crate) fn of_readings(readings: &[Reading], per_thread: bool) -> Option<Self> {
        let steps: Vec<Step> = readings.windows(2).map(|w| Step::between(w[0], w[1])).collect();
        let count = |wanted| steps.iter().filter(|&&step| step == wanted).count();
        let grew = count(Step::Grew);
        let grew_lately = steps.iter().rev().take(2).any(|&step| step == Step::Grew);
        let never_fell = count(Step::Fell) == 0;
        let never_paused = never_fell && count(Step::Flat) == 0 && !steps.is_empty();
        let rising = never_fell && grew_lately;
        if rising && never_paused && grew * 2 > steps.len() && keeps_pace(readings) {
            Some(Self::Steady)
        } else if rising && grew >= 2 && grew * 3 >= steps.len() && count(Step::Multiplied) <= grew
            || never_paused && per_thread
        {
            Some(Self::Uneven)
        } else {
            steps.windows(3).any(|three| three == [Step::Grew; 3]).then_some(Self::Levelled)
        }
    }
}

/// The sizes that show a holder's own growth: the total, or the largest instance while most of
/// the change in the total comes from instances that come and go.
pub(crate) fn own_sizes(readings: &[Reading], per_thread: bool) -> Vec<(u64, u64)> {
    let changes = readings.windows(2).filter(|pair| pair[0].owners != pair[1].owners).count();
    let by_largest = !per_thread && changes * 2 >= readings.len();
    readings.iter().map(|r| (r.round, if by_largest { r.largest } else { r.total })).collect()
}

fn keeps_pace(readings: &[Reading]) -> bool {
    let sizes = own_sizes(readings, false);
    let last_third = sizes.len() - 1 - (sizes.len() - 1).div_ceil(3);
    mean_rate(&sizes[last_third..]) * 2.0 >= mean_rate(&sizes)
}

fn mean_rate(series: &[(u64, u64)]) -> f64 {
    match (series.first(), series.last()) {
        (Some(first), Some(last)) if last.0 > first.0 => {
            (last.1 as f64 - first.1 as f64) / (last.0 - first.0) as f64
        }
        _ => 0.0,
    }
}

/// The median slope over all pairs of points (Theil and Sen), which one odd checkpoint cannot move.
pub(crate) fn rate(series: &[(u64, u64)]) -> f64 {
    let pairs = (0..series.len()).flat_map(|late| (0..late).map(move |early| (early, late)));
    let mut slopes: Vec<f64> = pairs.map(|(a, b)| mean_rate(&[series[a], series[b]])).collect();
    slopes.sort_by(f64::total_cmp);
    slopes.get(slopes.len() / 2).copied().unwrap_or(0.0).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(sizes: &[u64]) -> Vec<(u64, u64)> {
        (0..).zip(sizes.iter().copied()).collect()
    }

    #[test]
    fn tells_the_courses_apart() {
        let cases: &[(&[u64], Option<Trend>)] = &[
            (&[5, 7, 9, 11, 13, 15, 17], Some(Trend::Steady)),
            (&[5, 6, 6, 7, 8, 8, 9], Some(Trend::Uneven)),
            (&[0, 40, 60, 70, 75, 77, 78], Some(Trend::Uneven)),
            (&[2, 4, 6, 8, 10, 10, 10], Some(Trend::Levelled)),
            (&[2, 4, 6, 8, 0, 2, 4], Some(Trend::Levelled)),
            (&[5, 5, 5, 9, 9, 9, 9], None),
            (&[5, 9, 4, 8, 5, 9, 10], None),
            (&[5], None),
            (&[], None),
        ];
        for (sizes, expected) in cases {
            assert_eq!(Trend::of(&series(sizes)), *expected, "{sizes:?}");
        }
    }

    #[test]
    fn one_outlier_does_not_move_the_rate() {
        assert_eq!(rate(&series(&[0, 100, 200, 9_000, 400, 500, 600])), 100.0);
    }
}
