//! Turns growth into findings.

use heap::{Growth, Nature, Trend, Unit};
use run::{Finding, Kind, Verdict};
use sha2::{Digest, Sha256};

use crate::hint::hint;
use crate::{Halt, Suspect};

/// The fewest rounds that a leak may rest on, unless it uses up the room.
pub const ROUNDS_FOR_A_LEAK: u64 = 200;

/// The finding that `growth` amounts to by itself, unless it is noise. With `is_enough` false,
/// there were too few measurements to call anything a leak.
pub(crate) fn judge(growth: &Growth, rounds: u64, is_enough: bool) -> Option<Finding> {
    let largest = growth.sizes.iter().map(|&(_, size)| size).max();
    let (verdict, limit, reason) = match (&growth.nature, growth.trend) {
        (Nature::Database, _) => (Verdict::Data, None, "rows in an in-process database".into()),
        (Nature::Sessions, _) => (Verdict::Session, None, session_reason(growth)),
        // The JDK's own tables fill in fits and starts while code is linked and compiled.
        (_, Trend::Uneven | Trend::Levelled) if growth.in_jdk => return None,
        (&Nature::Capped { limit, reason }, _) => (Verdict::Bounded, limit, reason.into()),
        (_, Trend::Levelled) => (Verdict::Bounded, largest, "it grew and then stopped".into()),
        (Nature::Open, Trend::Steady) if is_enough => {
            (Verdict::Leak, None, "it grew throughout".into())
        }
        _ => (Verdict::Inconclusive, None, too_few(rounds, "")),
    };
    let mut finding = finding_of(growth);
    finding.rounds_observed = Some(rounds);
    (finding.verdict, finding.limit, finding.reason) = (verdict, limit, reason);
    if verdict == Verdict::Data {
        // Which of an engine's structures shows the rows best differs from table to table.
        finding.fingerprint = fingerprint(&growth.holder.split('.').take(2).collect::<String>());
    }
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

/// Makes a leak of the undecided finding that grew most before the JVM ran out of memory.
pub fn blame_for(halt: &Halt, findings: &mut Vec<Finding>) {
    let is_open = |finding: &Finding| finding.verdict == Verdict::Inconclusive;
    if !findings.iter().any(is_open) {
        let mut unknown = Finding::default();
        unknown.headline = "the heap".into();
        unknown.fingerprint = fingerprint(&unknown.headline);
        findings.push(unknown);
    }
    let open = findings.iter_mut().filter(|finding| is_open(finding));
    if let Some(heaviest) =
        open.max_by_key(|finding| finding.bytes_per_round.map(|bytes| bytes as u64))
    {
        (heaviest.verdict, heaviest.reason) = (Verdict::Leak, halt.to_string());
    }
}

pub(crate) fn too_few(rounds: u64, cause: &str) -> String {
    match rounds < ROUNDS_FOR_A_LEAK {
        true => format!(
            "it grew in {rounds} rounds{cause}, and a verdict takes {ROUNDS_FOR_A_LEAK} or more"
        ),
        false => format!("it grew in {} rounds{cause}, and more would settle it", grouped(rounds)),
    }
}

/// What to say of something that grows without rounds.
pub fn idle_notice(name: &str) -> String {
    format!("{name} grows while the app is idle too, so no script is blamed for it")
}

fn session_reason(growth: &Growth) -> String {
    let was_released = growth.sizes.windows(2).any(|pair| pair[1].1 < pair[0].1);
    let release = if was_released { "release was seen" } else { "no release was seen" };
    format!("it grows with new sessions; {release}")
}

fn finding_of(growth: &Growth) -> Finding {
    let counts_objects = matches!(growth.unit, Unit::Entries | Unit::Links);
    let mut finding = Finding::default();
    finding.holder = Some(growth.holder.clone());
    finding.headline = growth.holder.clone();
    finding.also_held_by = growth.also_held_by.clone();
    finding.path = growth.path.clone();
    finding.objects_per_round =
        Some(if counts_objects { two_decimals(growth.per_round) } else { 0.0 });
    finding.bytes_per_round = Some(growth.bytes_per_round.round());
    finding.sizes = growth.sizes.clone();
    finding.fingerprint = fingerprint(&growth.holder);
    finding
}

/// All but the verdict on the suspects of one cause. The first gives its name.
pub(crate) fn describe(cause: &[&Suspect]) -> Finding {
    let first = cause[0];
    let growth = || cause.iter().filter_map(|suspect| suspect.gauge.growth());
    let mut finding = first.gauge.growth().map_or_else(Finding::default, finding_of);
    for other in growth().skip(1).filter(|other| other.holder != first.name()) {
        finding.also_held_by.push(other.holder.clone());
    }
    finding.also_held_by.sort();
    finding.also_held_by.dedup();
    finding.bytes_per_round =
        growth().map(|growth| growth.bytes_per_round.round()).reduce(|a, b| a + b);
    // A thread or a socket comes with files and classes, and not the other way round.
    let kinds = [Kind::Thread, Kind::Socket, Kind::File, Kind::Classloader].into_iter();
    let count =
        kinds.filter_map(|kind| cause.iter().find(|suspect| suspect.gauge.kind() == kind)).next();
    if let Some(count) = count {
        (finding.kind, finding.objects_per_round) =
            (count.gauge.kind(), Some(two_decimals(count.per_round)));
    }
    let traced =
        count.filter(|count| !count.made_at.is_empty() && count.gauge.kind() != Kind::Classloader);
    finding.allocated_at = traced.unwrap_or(&first).made_at.clone();
    if !first.gauge.is_telling() {
        let name = count.unwrap_or(&first).name();
        // Without its line, the fingerprint outlasts edits to the file.
        let site =
            finding.allocated_at.first().map(|frame| format!("{}.{}", frame.class, frame.method));
        finding.headline = site.unwrap_or_else(|| name.into());
        finding.fingerprint = fingerprint(&format!("{} {:?}", finding.headline, finding.kind));
    }
    finding.rounds_observed = Some(first.rounds());
    (finding.sizes, finding.step, finding.inputs) =
        (first.sizes.clone(), first.step.clone(), first.inputs.clone());
    finding.hint = Some(hint(finding.kind, first.gauge.growth(), !first.inputs.is_empty()).into());
    finding
}

fn fingerprint(cause: &str) -> String {
    format!("{:x}", Sha256::digest(cause))[..16].into()
}

fn two_decimals(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

pub(crate) fn grouped(number: u64) -> String {
    if number < 1_000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1_000), number % 1_000)
    }
}
