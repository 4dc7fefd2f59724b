//! Growth of the process that no holder and no account explains. It has no line and is never called
//! a leak, and its action is not clean.

use bytesize::ByteSize;
use run::{Kind, Verdict};

use super::{Batch, Judgement, Need, Ruling, Standing, Suspect, grouped};
use crate::evidence::{Evidence, Gauge, GaugeId, Purpose, VariantId, Work};

/// The JVM's own needs, for compiled code, classes and its collector, end well before this.
const TELLING_KILOBYTES: i64 = 128_000;
const LEAST_TRIALS: usize = 4;

pub(super) fn standing(
    evidence: &Evidence,
    id: GaugeId,
    judgement: &Judgement,
) -> Option<(Suspect, Standing)> {
    let gauge = &evidence.gauges[id];
    let is_unexplained = |&&variant: &&VariantId| {
        let work = Work::whole(variant);
        let explains = |other: &Gauge| {
            matches!(other.facts.kind, Kind::Native | Kind::Thread | Kind::Classloader)
                && !other.facts.is_process
                && other.grows_with(&work)
        };
        gauge.course(&work).0.iter().all(|&trial| gauge.facts.is_growth(trial))
            && !judgement.blame.contains_key(&variant)
            && !evidence.gauges.iter().any(explains)
    };
    let work = Work::whole(*gauge.growers.iter().find(is_unexplained)?);
    let (course, suspect) = (gauge.course(&work), Suspect { gauge: id, work: Some(work.clone()) });
    let (total, last) = (course.total(), course.last());
    if total.gain >= TELLING_KILOBYTES && course.0.len() >= LEAST_TRIALS {
        let gain = ByteSize::kb(total.gain as u64).display().si();
        let reason = format!(
            "the process grew by {gain} in {} repetitions, outside the heap and with no line to blame; the JVM's native memory tracking or a native profiler would settle it",
            grouped(total.repetitions)
        );
        let ruling = Ruling::new(suspect.clone(), Verdict::Inconclusive, reason);
        return Some((suspect, Standing::Ruled(ruling)));
    }
    let enough = (TELLING_KILOBYTES as f64 / 3.0 / last.rate()) as u64;
    let most = enough.clamp(4, 4 * total.repetitions.max(12));
    let batch = Batch { most, seconds: 5.0, ..Batch::trial(work.clone(), Purpose::Drive) };
    let can_run = !evidence.has_failed(work.variant) && evidence.seconds_to_spare() > 0.0;
    let batch = Batch { least: most.min(batch.least), ..batch };
    can_run.then_some((suspect, Standing::Open(false, Need::Trial(batch))))
}
