//! Tells how much a finding keeps, and how soon that hurts.

use run::{Exhaustion, Finding, Kind, Verdict};

use super::{code, listed};
use crate::Summary;
use crate::figures::{counted, frequency, roughly, size, span};

/// What a run works with if nobody has said how often an action happens.
const ASSUMED_RATE: f64 = 1.0;

pub(crate) fn units(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Thread => ("thread", "threads"),
        Kind::File => ("file", "files"),
        Kind::Socket => ("socket", "sockets"),
        Kind::Classloader => ("class", "classes"),
        Kind::Pool => ("loan", "loans"),
        Kind::Native => ("block", "blocks"),
        _ => ("entry", "entries"),
    }
}

fn count(kind: Kind, objects: Option<f64>) -> Option<String> {
    let (one, many) = units(kind);
    objects.filter(|&count| count > 0.0).map(|count| counted(count, one, many))
}

/// Such as `1 entry and 716 B`.
pub(crate) fn gains(kind: Kind, objects: Option<f64>, bytes: Option<f64>) -> Option<String> {
    let all = count(kind, objects).into_iter().chain(bytes.map(|bytes| size(bytes as u64)));
    listed(&all.collect::<Vec<_>>())
}

/// Such as `keeps 10 kB`, for one repetition.
pub(super) fn keeps(kind: Kind, objects: Option<f64>, bytes: Option<f64>) -> Option<String> {
    let bytes = bytes.filter(|&bytes| bytes >= 1.0).map(|bytes| size(bytes as u64));
    Some(match (kind, count(kind, objects), bytes) {
        (Kind::Pool, ..) => "borrows from a pool".into(),
        (Kind::File | Kind::Socket, Some(count), _) => format!("leaves {count} open"),
        (Kind::Thread, Some(count), _) => format!("leaves {count} running"),
        (Kind::Classloader, Some(count), _) => format!("leaves {count} loaded"),
        (Kind::Native, _, Some(bytes)) => format!("keeps {bytes} outside the heap"),
        (_, count, bytes) => format!("keeps {}", bytes.or(count)?),
    })
}

/// The field, what it is, and how it stands.
pub(super) fn holder(finding: &Finding) -> Option<String> {
    let class = code::class_of_holder(finding).map(|class| {
        let article = if class.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" };
        format!(", {article} {class}")
    });
    let is_repeated = finding.verdict <= Verdict::Inconclusive && !is_timed(finding);
    let gain = count(Kind::Heap, finding.objects_per_round)
        .filter(|_| finding.kind == Kind::Heap && is_repeated)
        .map(|count| format!("gains {count} each time"));
    let entries = count(Kind::Heap, finding.entries.map(|own| own as f64)).map(|count| {
        let kind = finding.entry_class.as_ref().map(|class| format!(" such as {class}"));
        format!("has {count}{}", kind.unwrap_or_default())
    });
    let held = finding.retained_bytes.filter(|&bytes| bytes > 0);
    let held = held.map(|bytes| format!("holds {} now", size(bytes)));
    let facts = listed(&[gain, entries, held].into_iter().flatten().collect::<Vec<_>>());
    let facts = facts.map(|facts| format!(", which {facts}")).unwrap_or_default();
    Some(format!("{}{}{facts}", finding.holder.as_ref()?, class.unwrap_or_default()))
}

/// Such as `1,000 entries (2 MB)`.
pub(crate) fn limit(finding: &Finding) -> Option<String> {
    let weight = finding.bytes_when_full.map(|bytes| format!(" ({})", size(bytes)));
    Some(count(finding.kind, finding.limit.map(|own| own as f64))? + &weight.unwrap_or_default())
}

/// Whether it grew under traffic that was not leakhound's, so that only time measures it.
pub(crate) fn is_timed(finding: &Finding) -> bool {
    finding.bytes_per_second.is_some()
}

/// Whether the user, a log or a measurement has given the rate.
pub(crate) fn has_a_known_rate(end: &Exhaustion, summary: &Summary) -> bool {
    end.rounds_per_second != ASSUMED_RATE || summary.is_rate_given
}

/// Such as `the heap is full once this has happened about 48,000 times`, with a time only at a known rate.
pub(crate) fn exhaustion(finding: &Finding, summary: &Summary) -> Option<String> {
    let end = finding.exhaustion.as_ref()?;
    let what = match finding.kind {
        Kind::Heap => "the heap is full",
        Kind::Pool => "the pool is empty",
        _ => "the app can open no more files or sockets",
    };
    let (times, time) = (roughly(end.rounds), span(end.seconds));
    let after = match end.rounds {
        0 | 1 => format!("{what} as soon as this has happened"),
        _ => format!("{what} once this has happened {times} times"),
    };
    Some(match () {
        () if is_timed(finding) => format!("{what} in {time} if it goes on like this"),
        () if has_a_known_rate(end, summary) => {
            format!(
                "{after}, which takes {time} if it happens {}",
                frequency(end.rounds_per_second)
            )
        }
        () => after,
    })
}
