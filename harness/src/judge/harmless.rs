//! Growth that is explained by what the holder is, by its code, or by new sessions.

use bytesize::ByteSize;
use heap::Nature;
use jvm_probe::Bound;
use run::{Kind, Verdict};

use super::controls::{grows_when_idle, idle_seconds_lacking};
use super::{Batch, Need, Ruling, Standing, Suspect, grouped};
use crate::Sessions;
use crate::evidence::{Course, Evidence, Gauge, GaugeId, Resource, VariantId, Work};

pub(super) const ROWS: &str = "rows in an in-process database";
pub(super) const WITH_SESSIONS: &str = "it grows with new sessions, and not within one";
/// Growth that is too slow for a trial is told if so many of a soak's last intervals show it.
const SOAK_INTERVALS: usize = 3;
/// Of the free heap, for one cache.
const LARGE_SHARE: f64 = 0.25;
const MOST_IDLE_SECONDS_AFTER_A_SOAK: f64 = 60.0;

/// The verdict on a holder that the dump itself explains, once its growth is worth a word.
pub(super) fn by_nature(evidence: &Evidence, id: GaugeId) -> Option<Ruling> {
    let gauge = &evidence.gauges[id];
    let works = || gauge.growers.iter().map(|&variant| Work::whole(variant));
    let work = works().find(|work| gauge.has_grown_twice(work));
    let has_grown = work.is_some() || (!gauge.facts.is_live && gauge.dump_gains.len() > 1);
    let suspect = Suspect { gauge: id, work };
    match gauge.facts.nature {
        Nature::Database => Some(Ruling::new(suspect, Verdict::Data, ROWS)),
        Nature::Sessions => Some(Ruling::new(suspect, Verdict::Session, WITH_SESSIONS)),
        Nature::Capped { limit, reason } if has_grown && !gauge.facts.in_jdk => {
            Some(bounded(evidence, suspect, limit, reason))
        }
        _ => None,
    }
}

/// A cache that only warms up is not worth a word, which a second trial shows.
pub(super) fn second_trial(evidence: &Evidence, id: GaugeId) -> Option<Need> {
    let gauge = &evidence.gauges[id];
    let mut works = gauge.growers.iter().map(|&variant| Work::whole(variant));
    let is_open = matches!(gauge.facts.nature, Nature::Capped { .. })
        && gauge.facts.is_live
        && gauge.facts.kind == Kind::Heap
        && !works.clone().any(|work| gauge.has_grown_twice(&work));
    let is_due = |work: &Work| {
        let first = gauge.course(work).first();
        gauge.course(work).0.len() == 1 && first.rate() >= 0.5 && !evidence.has_failed(work.variant)
    };
    let work = works.find(is_due).filter(|_| is_open && evidence.seconds_to_spare() > 0.0)?;
    Some(Need::Trial(Batch::at_rate(work, 1.0)))
}

/// The verdict on a holder whose limit or expiry is in its code.
pub(super) fn by_code(evidence: &Evidence, id: GaugeId, variant: VariantId) -> Option<Ruling> {
    let (gauge, suspect) =
        (&evidence.gauges[id], Suspect { gauge: id, work: Some(Work::whole(variant)) });
    let gain = Course(&gauge.growth_under(variant)).total().gain as u64;
    match gauge.bound() {
        // A limit that it has grown far beyond was misread, or does not work.
        Bound::Limit(limit) if gain <= limit.saturating_mul(2).saturating_add(16) => {
            Some(bounded(evidence, suspect, Some(limit), "its code sets a limit"))
        }
        Bound::Expires => {
            Some(bounded(evidence, suspect, None, "its code removes entries after a time"))
        }
        _ => None,
    }
}

fn bounded(evidence: &Evidence, suspect: Suspect, limit: Option<u64>, reason: &str) -> Ruling {
    let when_full = evidence.gauges[suspect.gauge].weight(limit.unwrap_or(0) as f64);
    let free = evidence.first_dump.as_ref().map_or(f64::MAX, |dump| dump.free[Resource::Memory]);
    let reason = format!("{reason}{}", warning(when_full, free).unwrap_or_default());
    Ruling { limit, ..Ruling::new(suspect, Verdict::Bounded, reason) }
}

fn warning(when_full: f64, free: f64) -> Option<String> {
    let trouble = match when_full / free {
        1.0.. => "for which the heap is too small".into(),
        share @ LARGE_SHARE.. => format!("which is {:.0}% of the free heap", share * 100.0),
        _ => return None,
    };
    let weight = ByteSize(when_full as u64).display().si();
    Some(format!(", but when it is full it holds {weight}, {trouble}"))
}

/// The verdict on what grows only when each repetition is a new visitor's.
pub(super) fn by_new_sessions(
    evidence: &Evidence,
    id: GaugeId,
    variant: VariantId,
) -> Option<Ruling> {
    let is_fresh = evidence.variants[variant].sessions == Sessions::Fresh;
    with_sessions(&evidence.gauges[id], id, Work::whole(variant)).filter(|_| is_fresh)
}

/// The same for a script that begins a session of its own in each round.
pub(super) fn by_sessions_that_pile_up(
    evidence: &Evidence,
    id: GaugeId,
    work: &Work,
) -> Option<Ruling> {
    let variant = &evidence.variants[work.variant];
    let steps = work.part.as_ref().map_or(variant.steps(), |part| part.steps.clone());
    let last = variant.outline.steps.get(steps.end.checked_sub(1)?)?;
    let mut stores = evidence.gauges.iter().filter(|own| own.facts.nature == Nature::Sessions);
    // Where sessions pile up anyway, signing in again within one is as good as a new one.
    let piles_up = stores.any(|store| {
        store.grows_with(work)
            || (last.changes_session && store.grows_with(&Work::whole(work.variant)))
    });
    with_sessions(&evidence.gauges[id], id, work.clone()).filter(|_| piles_up)
}

fn with_sessions(gauge: &Gauge, id: GaugeId, work: Work) -> Option<Ruling> {
    // What the app adds at each login and never removes does not end with the session.
    let outlasts_them = gauge.bound() == Bound::NeverRemoved && gauge.facts.in_app;
    let suspect = Suspect { gauge: id, work: Some(work) };
    (gauge.facts.kind == Kind::Heap && !outlasts_them)
        .then(|| Ruling::new(suspect, Verdict::Session, WITH_SESSIONS))
}

/// How a holder stands that grows all through a soak, and too slowly for a trial to show it.
pub(super) fn after_a_soak(evidence: &Evidence, id: GaugeId) -> Option<Standing> {
    let gauge = &evidence.gauges[id];
    let last = Course(gauge.soaks.last_chunk::<SOAK_INTERVALS>()?);
    let (all, late) = (Course(&gauge.soaks).total(), last.total());
    let is_steady = last.0.iter().all(|trial| trial.gain > 0) && late.rate() * 2.0 >= all.rate();
    if !gauge.facts.is_telling() || !is_steady || !gauge.growers.is_empty() {
        return None;
    } else if gauge.code.is_none() {
        return Some(Standing::Open(false, Need::Code));
    } else if grows_when_idle(gauge, late) {
        return Some(Standing::Timer);
    } else if let Some(ruling) = by_code(evidence, id, 0) {
        return Some(Standing::Ruled(ruling));
    }
    let wanted = (4.0 / late.per_second()).clamp(1.0, MOST_IDLE_SECONDS_AFTER_A_SOAK);
    let lacking = idle_seconds_lacking(gauge, 0, wanted).filter(|_| evidence.ending.is_none());
    Some(lacking.map_or_else(
        || {
            let (gain, rounds) = (grouped(all.gain as u64), grouped(all.repetitions));
            let reason = format!("it grew slowly, by {gain} in {rounds} repetitions");
            let suspect = Suspect { gauge: id, work: Some(Work::whole(0)) };
            Standing::Ruled(Ruling::new(suspect, Verdict::Inconclusive, reason))
        },
        |seconds| Standing::Open(false, Need::FirstWait(seconds)),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_that_will_take_much_of_the_heap_is_warned_of() {
        assert_eq!(warning(24e6, 100e6), None);
        assert!(warning(40e6, 100e6).unwrap().ends_with("40.0 MB, which is 40% of the free heap"));
        assert!(warning(2e9, 100e6).unwrap().ends_with("the heap is too small"));
    }
}
