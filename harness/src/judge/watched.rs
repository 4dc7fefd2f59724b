//! Verdicts on holders that grow under somebody else's traffic, of which only the work is known.

use heap::Nature;
use jvm_probe::Bound;
use run::Verdict;

use super::harmless::ROWS;
use super::{ROUNDS_FOR_A_LEAK, grouped};
use crate::evidence::Facts;

/// A cache that still fills after so many entries has no limit that matters.
const MANY_ENTRIES: i64 = 20_000;
const SECONDS_FOR_A_LIST: f64 = 20.0;
const SECONDS_FOR_ANY_HOLDER: f64 = 60.0;
/// From this share of its first rate on, growth is undiminished. Keys that repeat slow a map down.
const UNDIMINISHED: f64 = 0.6;
const UNDIMINISHED_WITH_KEYS: f64 = 0.8;
/// Below this share of one core, a JVM in which nothing grows is taken to be idle.
const BUSY: f64 = 0.02;
const MOST_POINTS: usize = 240;

/// A holder's size at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Point {
    pub(crate) seconds: f64,
    /// The processor time that the JVM has used, without what leakhound has asked of it.
    pub(crate) work: f64,
    pub(crate) size: i64,
}

/// A holder's sizes, without the times in which the app was idle.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    points: Vec<Point>,
    last: Option<Point>,
}

impl Series {
    pub(crate) fn add(&mut self, now: Point) {
        let before = self.last.replace(now).unwrap_or(now);
        let (seconds, work) = (now.seconds - before.seconds, now.work - before.work);
        if now.size == before.size && work < BUSY * seconds {
            return;
        }
        let sum = self.points.last().copied().unwrap_or_default();
        self.points.push(Point {
            seconds: sum.seconds + seconds,
            work: sum.work + work.max(1e-3),
            size: now.size,
        });
        if self.points.len() > MOST_POINTS {
            self.points = self.points.iter().step_by(2).copied().collect();
        }
    }

    pub(crate) fn size(&self) -> i64 {
        self.last.map_or(0, |last| last.size)
    }

    /// The entries that it has gained, and in how many seconds of traffic.
    pub(crate) fn gain(&self) -> (i64, f64) {
        let ends = self.points.first().zip(self.points.last());
        ends.map(|(first, last)| (last.size - first.size, last.seconds)).unwrap_or_default()
    }

    /// The entries for each second of work, in the first and in the last third of the work.
    fn rates(&self) -> Option<(f64, f64)> {
        let [first, _, _, .., last] = self.points[..] else { return None };
        let at = |share: f64| {
            self.points
                .partition_point(|own| own.work < last.work * share)
                .clamp(1, self.points.len() - 2)
        };
        let rate = |from: Point, to: Point| (to.size - from.size) as f64 / (to.work - from.work);
        Some((rate(first, self.points[at(0.33)]), rate(self.points[at(0.67)], last)))
    }

    fn has_shrunk(&self) -> bool {
        let falls = self.points.windows(2).map(|pair| (pair[0].size - pair[1].size).max(0));
        falls.sum::<i64>() * 4 > self.gain().0
    }
}

/// What is known of a holder beside its sizes.
#[derive(Clone, Copy)]
pub(crate) struct Circumstances<'a> {
    pub(crate) facts: &'a Facts,
    pub(crate) bound: Bound,
    /// How many sessions have been added while it was watched.
    pub(crate) new_sessions: i64,
    /// Whether code removes from it when a session ends.
    pub(crate) ends_with_sessions: bool,
    pub(crate) is_over: bool,
}

/// `None` while it is open, and for what is not worth a word. Before the end only a leak is told.
pub(crate) fn judge_watched(series: &Series, known: Circumstances) -> Option<(Verdict, String)> {
    let (Circumstances { facts, bound, .. }, (gain, seconds)) = (known, series.gain());
    let harmless = |verdict, reason: &str| {
        Some((verdict, reason.into())).filter(|_| known.is_over && gain > 0 && !facts.in_jdk)
    };
    match (&facts.nature, bound) {
        (Nature::Database, _) => return harmless(Verdict::Data, ROWS),
        (Nature::Sessions, _) => {
            return harmless(Verdict::Session, "it has an entry for each session");
        }
        (Nature::Capped { reason, .. }, _) => return harmless(Verdict::Bounded, reason),
        (_, Bound::Limit(limit)) if gain as u64 <= limit.saturating_mul(2) => {
            return harmless(Verdict::Bounded, "its code sets a limit");
        }
        (_, Bound::Expires) => {
            return harmless(Verdict::Bounded, "its code removes entries after a time");
        }
        _ => {}
    }
    let (early, late) = series.rates()?;
    let is_only_added_to = bound == Bound::NeverRemoved && facts.in_app;
    let open = |reason: String| {
        Some((Verdict::Inconclusive, reason)).filter(|_| known.is_over && !facts.in_jdk)
    };
    let count = grouped(gain.max(0) as u64);
    if series.has_shrunk() {
        return harmless(Verdict::Bounded, "it grew and shrank").filter(|_| facts.in_app);
    } else if late <= 0.0
        || late < early * if facts.is_keyed { UNDIMINISHED_WITH_KEYS } else { UNDIMINISHED }
    {
        return match is_only_added_to && !facts.is_keyed && gain >= ROUNDS_FOR_A_LEAK as i64 {
            true => open(format!(
                "it gained {count} entries, and then fewer, but no code removes from it"
            )),
            false if late > early * 0.2 && facts.in_app => {
                open(format!("it gained {count} entries, and is slowing down; watch it for longer"))
            }
            false => {
                harmless(Verdict::Bounded, "it grew and then stopped").filter(|_| facts.in_app)
            }
        };
    } else if known.new_sessions * 2 >= gain && (known.ends_with_sessions || !facts.in_app) {
        return harmless(Verdict::Session, "it grows as the number of sessions does");
    } else if known.new_sessions * 2 >= gain && facts.is_keyed && !is_only_added_to {
        return open("it grows, but so does the number of sessions; traffic that keeps its cookies would settle it".into());
    }
    let is_settled = match (gain >= MANY_ENTRIES, facts.in_app && facts.nature == Nature::Open) {
        _ if gain < ROUNDS_FOR_A_LEAK as i64 => false,
        _ if is_only_added_to && !facts.is_keyed => seconds >= SECONDS_FOR_A_LIST || known.is_over,
        (true, _) => {
            seconds >= SECONDS_FOR_ANY_HOLDER || (known.is_over && bound != Bound::Unknown)
        }
        (false, is_plain) => {
            is_plain
                && known.is_over
                && bound != Bound::Unknown
                && seconds >= SECONDS_FOR_ANY_HOLDER
        }
    };
    let code =
        if bound == Bound::NeverRemoved { "no code removes from it" } else { "it shows no limit" };
    match is_settled {
        true => Some((
            Verdict::Leak,
            format!("{code}, and it gained {count} entries in {seconds:.0} s of traffic"),
        )),
        // A library's tables fill in fits and starts while its code is first used.
        false if !facts.in_app && gain < ROUNDS_FOR_A_LEAK as i64 => None,
        false => open(format!(
            "it gained {count} entries in {seconds:.0} s of traffic; more traffic or a longer --duration would settle it"
        )),
    }
}

#[cfg(test)]
mod tests {
    use run::Kind;

    use super::*;

    /// The first verdict, and its second. `load` gives each second's requests, and `size` the entries after so many.
    fn watch(
        is_keyed: bool,
        bound: Bound,
        new_sessions: i64,
        load: impl Fn(u32) -> f64,
        size: impl Fn(f64) -> f64,
    ) -> Option<(Verdict, u32)> {
        let facts = Facts { is_keyed, in_app: true, ..Facts::new("App.rows", Kind::Heap, true) };
        let (mut series, mut requests) = (Series::default(), 0.0);
        (0..=600).find_map(|second| {
            requests += load(second);
            series.add(Point {
                seconds: second.into(),
                work: requests * 1e-3 + f64::from(second) * 1e-3,
                size: size(requests) as i64,
            });
            let known = Circumstances {
                facts: &facts,
                bound,
                new_sessions,
                ends_with_sessions: bound == Bound::RemovedOnDemand,
                is_over: second == 600,
            };
            judge_watched(&series, known).map(|(verdict, _)| (verdict, second))
        })
    }

    #[test]
    fn a_leak_is_told_as_soon_as_its_code_and_its_size_allow() {
        let steady = |is_keyed, load: f64| {
            watch(is_keyed, Bound::NeverRemoved, 0, |_| load, |requests| requests)
        };
        assert_eq!(steady(false, 50.0), Some((Verdict::Leak, 20)));
        assert_eq!(steady(true, 500.0), Some((Verdict::Leak, 60)));
        assert_eq!(steady(true, 5.0), Some((Verdict::Leak, 600)));
        assert_eq!(steady(false, 0.1), Some((Verdict::Inconclusive, 600)));
    }

    #[test]
    fn a_leak_stays_one_when_the_load_falls_or_ends() {
        for rest in [0.0, 5.0] {
            let load = |second| if second < 100 { 50.0 } else { rest };
            assert_eq!(
                watch(true, Bound::NeverRemoved, 0, load, |requests| requests),
                Some((Verdict::Leak, 600))
            );
        }
    }

    #[test]
    fn new_sessions_alone_do_not_explain_growth_away() {
        let verdict = |is_keyed| {
            watch(is_keyed, Bound::Unknown, 60_000, |_| 100.0, |requests| requests).unwrap().0
        };
        assert_eq!([false, true].map(verdict), [Verdict::Leak, Verdict::Inconclusive]);
    }

    #[test]
    fn caches_that_warm_up_backlogs_and_sessions_are_no_leak() {
        let verdict = |bound, sessions, size: &dyn Fn(f64) -> f64| {
            watch(true, bound, sessions, |_| 100.0, size).unwrap().0
        };
        for keys in [500.0, 5_000.0, 15_000.0] {
            assert_eq!(
                verdict(Bound::NeverRemoved, 0, &|requests| requests.min(keys)),
                Verdict::Bounded
            );
            assert_eq!(
                verdict(Bound::NeverRemoved, 0, &|requests| keys
                    * (1.0 - (-requests / keys).exp())),
                Verdict::Bounded
            );
        }
        assert_eq!(
            verdict(Bound::RemovedOnDemand, 0, &|requests| requests % 7_000.0),
            Verdict::Bounded
        );
        assert_eq!(verdict(Bound::RemovedOnDemand, 60_000, &|requests| requests), Verdict::Session);
    }
}
