//! Turns growth into findings.

use heap::{Growth, Nature, Trend, Unit};
use run::{Finding, Kind, Verdict};
use sha2::{Digest, Sha256};

/// The finding that `growth` amounts to, unless it is noise. With `is_enough` false, there were
/// too few measurements to call anything a leak.
pub(crate) fn judge(growth: &Growth, rounds: u64, is_enough: bool) -> Option<Finding> {
    let largest = growth.sizes.iter().map(|&(_, size)| size).max();
    let more = format!("more rounds would settle it, such as --rounds {}", (rounds * 4).max(20));
    let (verdict, limit, reason) = match (&growth.nature, growth.trend) {
        (Nature::Database, _) => (Verdict::Data, None, "rows in an in-process database".into()),
        (Nature::Sessions, _) => (Verdict::Session, None, session_reason(growth)),
        // The JDK's own tables fill in fits and starts while code is linked and compiled.
        (_, Trend::Uneven | Trend::Levelled) if growth.in_jdk => return None,
        (&Nature::Capped { limit, reason }, _) => (Verdict::Bounded, limit, reason.into()),
        (_, Trend::Levelled) => (Verdict::Bounded, largest, "it grew and then stopped".into()),
        (Nature::Open, Trend::Steady) if is_enough => {
            (Verdict::Leak, None, format!("still growing after {rounds} rounds"))
        }
        (Nature::MaybeCapped, _) => {
            (Verdict::Inconclusive, None, format!("it is built like a cache with a limit; {more}"))
        }
        (_, Trend::Steady) => (
            Verdict::Inconclusive,
            None,
            format!("it grew, but was measured too few times; {more}"),
        ),
        _ => (Verdict::Inconclusive, None, format!("it grows unevenly; {more}")),
    };
    let mut finding = finding_of(growth, rounds);
    (finding.verdict, finding.limit, finding.reason) = (verdict, limit, reason);
    Some(finding)
}

/// The finding for what grew with new sessions, and not within one.
pub(crate) fn judge_as_session(growth: &Growth, rounds: u64) -> Option<Finding> {
    let mut finding = judge(growth, rounds, true).filter(|_| growth.trend == Trend::Steady)?;
    if finding.verdict <= Verdict::Inconclusive {
        (finding.verdict, finding.reason) = (Verdict::Session, session_reason(growth));
    }
    Some(finding)
}

fn session_reason(growth: &Growth) -> String {
    let was_released = growth.sizes.windows(2).any(|pair| pair[1].1 < pair[0].1);
    let release = if was_released { "release was seen" } else { "no release was seen" };
    format!("it grows with new sessions; {release}")
}

fn finding_of(growth: &Growth, rounds: u64) -> Finding {
    let counts_objects = matches!(growth.unit, Unit::Entries | Unit::Links);
    let mut finding = Finding::default();
    finding.holder = Some(growth.holder.clone());
    finding.also_held_by = growth.also_held_by.clone();
    finding.path = growth.path.clone();
    finding.rounds_observed = Some(rounds);
    finding.objects_per_round =
        Some(if counts_objects { two_decimals(growth.per_round) } else { 0.0 });
    finding.bytes_per_round = Some(growth.bytes_per_round.round());
    finding.sizes = growth.sizes.clone();
    finding.fingerprint = fingerprint("heap", &growth.holder);
    finding
}

/// The finding for threads or descriptors that the operating system counts ever more of.
pub(crate) fn judge_count(kind: Kind, sizes: Vec<(u64, u64)>) -> Option<Finding> {
    Trend::of(&sizes).filter(|&trend| trend == Trend::Steady)?;
    let (first, last) = (sizes.first()?, sizes.last()?);
    let (what, tool) = match kind {
        Kind::Thread => ("threads", "jcmd PID Thread.print"),
        _ => ("open files and sockets", "ls -l /proc/PID/fd"),
    };
    let mut finding = Finding::default();
    finding.kind = kind;
    finding.rounds_observed = Some(last.0 - first.0);
    finding.objects_per_round =
        Some(two_decimals((last.1 - first.1) as f64 / (last.0 - first.0) as f64));
    finding.reason = format!("the number of {what} keeps rising; `{tool}` shows which they are");
    finding.fingerprint = fingerprint("process", what);
    finding.sizes = sizes;
    Some(finding)
}

fn fingerprint(kind: &str, cause: &str) -> String {
    format!("{:x}", Sha256::digest(format!("{kind}\n{cause}")))[..16].into()
}

fn two_decimals(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
