//! How far a suspect is driven, and what its growth means when that ends.

use heap::Nature;
use jvm_probe::Bound;
use run::{Kind, Verdict};

use super::causes::makes;
use super::{Batch, Need, Ruling, Suspect, grouped};
use crate::Halt;
use crate::evidence::{Course, Evidence, Gauge, Purpose, Resource, Trial, Work};

/// The fewest rounds that a leak may rest on, unless it uses up the room.
pub const ROUNDS_FOR_A_LEAK: u64 = 200;
/// A leak that rests on fewer says so, and something built like a cache is not called one.
const MANY_ROUNDS: u64 = 20_000;
/// What is stopped by another's leak needs this many, since mending that one gives it more.
const ROUNDS_BESIDE_A_LEAK: u64 = 10_000;
/// Each may leave a connection open, of which a server takes a few thousand.
const MOST_HANG_UPS: u64 = 300;
/// From this share of its first rate on, growth is undiminished.
const UNDIMINISHED: f64 = 0.6;
const SECONDS_TO_CONFIRM: f64 = 15.0;
/// So that other suspects get their turn.
const SECONDS_FOR_A_BATCH: f64 = 2.0;

/// Why a suspect is driven no further.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stop {
    /// It has had all repetitions that it needs or may have.
    Finished,
    /// More would use up too much of this.
    Room(Resource),
    Halted(Halt),
}

/// A suspect is driven for `rounds`; or for `seconds`, if that gives it the fewest for a leak.
struct Horizon {
    rounds: u64,
    seconds: f64,
}

/// Whether the code has nothing that could stop this growth.
fn is_settled_by_code(gauge: &Gauge, course: Course) -> bool {
    // A map that nothing empties is bounded if its keys are. Then some repetitions add nothing.
    let late = course.late(0.5);
    let misses_none = late.rate() >= late.rate().round().max(1.0);
    matches!(gauge.bound(), Bound::NeverRemoved | Bound::RemovedOnDemand)
        && (!gauge.facts.is_keyed || misses_none)
}

fn horizon(evidence: &Evidence, gauge: &Gauge, work: &Work, course: Course) -> Horizon {
    let variant = &evidence.variants[work.variant];
    let most = evidence.terms.rounds.unwrap_or(variant.listing.most_rounds);
    let is_the_apps = gauge.facts.in_app;
    let has_inputs = work.part.as_ref().is_none_or(|part| !part.inputs.is_empty());
    let (rounds, seconds) = match is_settled_by_code(gauge, course) {
        // The app may count its keys in a circle, and a library may do anything.
        true if !is_the_apps || (gauge.facts.is_keyed && !has_inputs) => (most, 3.0),
        true if gauge.facts.is_static => (300, 1.0),
        // The object that has the field may be replaced when it is full, as a batch is.
        true => (1_200, 1.0),
        false if evidence.terms.rounds.is_some() || is_built_like_a_cache(gauge) => {
            (most, f64::MAX)
        }
        // Compiling is slow, and no cache of classes is large.
        false if makes(evidence, work.variant, Kind::Classloader) => (most, 30.0),
        // Libraries have more caches than leaks.
        false => (most, if is_the_apps { 60.0 } else { 120.0 }),
    };
    let stays_open = variant.outline.hangs_up && makes(evidence, work.variant, Kind::Socket);
    let most = if stays_open { most.min(MOST_HANG_UPS) } else { most };
    match rounds_to_confirm(evidence, gauge) {
        Some(few) => {
            Horizon { rounds: rounds.min(most).min(few), seconds: seconds.min(SECONDS_TO_CONFIRM) }
        }
        None => Horizon { rounds: rounds.min(most), seconds },
    }
}

/// The search for a bound need not be made again for a known leak, unless it looks mended.
fn rounds_to_confirm(evidence: &Evidence, gauge: &Gauge) -> Option<u64> {
    gauge
        .rounds_to_confirm
        .filter(|_| evidence.terms.rounds.is_none() && !is_built_like_a_cache(gauge))
}

fn is_built_like_a_cache(gauge: &Gauge) -> bool {
    gauge.facts.nature == Nature::MaybeCapped
}

pub(super) fn is_a_crash(halt: &Halt) -> bool {
    matches!(halt, Halt::OutOfMemory(_) | Halt::Broken(_))
}

pub(super) fn is_undiminished(gauge: &Gauge, course: Course) -> bool {
    let (late, allowance) = if gauge.facts.may_jump() { (0.7, 3.0) } else { (0.2, 1.0) };
    // What is emptied now and then may be growing at its full rate when the rounds end.
    let rate = course.late(late).rate().min(course.total().rate());
    rate * allowance >= course.early().rate() * UNDIMINISHED
}

/// The repetitions in which this variant, or any part of it, grew the gauge.
pub(crate) fn rounds_of(gauge: &Gauge, work: &Work, course: Course) -> u64 {
    let all = Course(&gauge.growth_under(work.variant)).total().repetitions;
    // What all code shares may have grown with other steps for other reasons.
    if gauge.facts.is_telling() {
        all.max(course.total().repetitions)
    } else {
        course.total().repetitions
    }
}

/// The error is the next batch.
pub(super) fn stop(
    evidence: &Evidence,
    gauge: &Gauge,
    work: &Work,
    course: Course,
) -> Result<Stop, Need> {
    let (Horizon { rounds, seconds }, spent) =
        (horizon(evidence, gauge, work, course), course.total().own_seconds);
    let done = rounds_of(gauge, work, course);
    let (fitting, resource) = evidence.repetitions_that_fit(work, done);
    if done >= rounds || (done >= ROUNDS_FOR_A_LEAK && spent >= seconds) {
        return Ok(Stop::Finished);
    } else if let Some(halt) = evidence.failures.get(work).or(evidence.ending.as_ref()) {
        return Ok(Stop::Halted(halt.clone()));
    } else if fitting < (done / 20).max(2) {
        return Ok(Stop::Room(resource));
    } else if evidence.seconds_to_spare() <= 0.0 {
        return Ok(Stop::Halted(Halt::OutOfTime));
    }
    // A trace slows its repetitions down.
    let seconds_each = |trial: &Trial| trial.own_seconds / trial.repetitions.max(1) as f64;
    let each = course.0.iter().rev().take(2).map(seconds_each).reduce(f64::min).unwrap_or(0.0);
    let lacking = ROUNDS_FOR_A_LEAK.saturating_sub(done);
    let rest = ((rounds - done) as f64 * each).min((seconds - spent).max(lacking as f64 * each));
    // The last fifth is a batch of its own, since the verdict rests on it.
    let before_the_end = (rounds - rounds / 5).checked_sub(done).filter(|&more| more > rounds / 10);
    let most = (done * 3).min(before_the_end.unwrap_or(rounds - done)).min(fitting);
    let least = Batch::at_rate(work.clone(), course.first().rate()).least;
    let time =
        if gauge.facts.is_live { SECONDS_FOR_A_BATCH } else { 8.0 * evidence.last_dump.seconds };
    let batch = Batch {
        work: work.clone(),
        purpose: Purpose::Drive,
        least: least.min(fitting),
        most: most.max(least.min(fitting)),
        seconds: time.max(SECONDS_FOR_A_BATCH).min(rest + each).min(evidence.seconds_to_spare()),
    };
    Err(Need::Drive { batch, spent, rest })
}

/// The verdict on a suspect whose growth is undiminished when it is driven no further.
pub(super) fn at_the_end(
    evidence: &Evidence,
    suspect: Suspect,
    course: Course,
    stop: &Stop,
) -> Ruling {
    let (gauge, work) = (&evidence.gauges[suspect.gauge], suspect.work.clone());
    let work = work.unwrap_or(Work::whole(0));
    let rounds = rounds_of(gauge, &work, course);
    let count = grouped(rounds);
    let (cause, needed) = match stop {
        Stop::Finished => (String::new(), ROUNDS_FOR_A_LEAK),
        Stop::Room(resource) => (
            format!(" (then its step was stopped, to spare the app's {})", resource.name()),
            ROUNDS_BESIDE_A_LEAK,
        ),
        Stop::Halted(Halt::Cancelled) => (" (interrupted)".into(), u64::MAX),
        Stop::Halted(halt @ (Halt::Failed(_) | Halt::OutOfTime)) => {
            (format!(" (then {halt})"), ROUNDS_FOR_A_LEAK)
        }
        Stop::Halted(halt) => (format!(" (then {halt})"), ROUNDS_BESIDE_A_LEAK),
    };
    let by_code = is_settled_by_code(gauge, course) && rounds >= ROUNDS_FOR_A_LEAK;
    let (verdict, reason) = if by_code && needed != u64::MAX {
        let code = match gauge.bound() {
            Bound::NeverRemoved => "no code removes from it",
            _ => "no code limits its size or its age",
        };
        (Verdict::Leak, format!("{code}, and it grew throughout {count} repetitions"))
    } else if has_forced(evidence, gauge, &work, rounds, stop) {
        (Verdict::Leak, format!("it grew throughout {count} repetitions{cause}"))
    } else if rounds < needed {
        (Verdict::Inconclusive, too_few(rounds, &cause))
    } else if rounds >= MANY_ROUNDS {
        (Verdict::Leak, format!("it grew throughout {count} repetitions, with no sign of a limit"))
    } else if is_built_like_a_cache(gauge) {
        let reason =
            format!("it is built like a cache, which {count} repetitions did not fill{cause}");
        (Verdict::Inconclusive, reason)
    } else if rounds_to_confirm(evidence, gauge).is_some() {
        (Verdict::Leak, format!("it is a known leak, and grew throughout {count} repetitions"))
    } else {
        let doubt = "only a cache that holds more than that could look the same";
        (Verdict::Leak, format!("it grew throughout {count} repetitions{cause}; {doubt}"))
    };
    let halt = if let Stop::Halted(halt) = stop { Some(halt.clone()) } else { None };
    Ruling { halt, ..Ruling::new(suspect, verdict, reason) }
}

/// Whether it is this gauge's growth that has ended the repetitions.
fn has_forced(evidence: &Evidence, gauge: &Gauge, work: &Work, rounds: u64, stop: &Stop) -> bool {
    let own = Resource::of(gauge.facts.kind);
    let is_heaviest = gauge.weight(gauge.expected_rate(work)) * 2.0 >= evidence.cost(work, own);
    let size = gauge.reading.map_or(0, |(_, size)| size) as f64;
    let share_of_room = gauge.weight(size) / evidence.allowance(own);
    match stop {
        Stop::Room(resource) if *resource != own || !is_heaviest => false,
        Stop::Room(_) if is_built_like_a_cache(gauge) => share_of_room > 0.33,
        Stop::Room(_) => rounds >= ROUNDS_FOR_A_LEAK || share_of_room > 0.2,
        Stop::Halted(Halt::ServerError(_)) => {
            let takes_handles = evidence.cost(work, Resource::Descriptors) > 0.0;
            is_heaviest
                && rounds >= ROUNDS_FOR_A_LEAK
                && (gauge.facts.kind != Kind::Heap || !takes_handles)
        }
        _ => false,
    }
}

/// What there is to say of a suspect that is still open.
pub(super) fn unfinished(evidence: &Evidence, suspect: Suspect) -> Ruling {
    let gauge = &evidence.gauges[suspect.gauge];
    let rounds = suspect.work.as_ref().map_or(0, |work| rounds_of(gauge, work, gauge.course(work)));
    let cause = match &evidence.ending {
        Some(Halt::Cancelled) => " (interrupted)".into(),
        Some(halt) => format!(" (then {halt})"),
        None => String::new(),
    };
    let ruling = Ruling::new(suspect, Verdict::Inconclusive, too_few(rounds, &cause));
    Ruling { halt: evidence.ending.clone(), ..ruling }
}

pub(super) fn too_few(rounds: u64, cause: &str) -> String {
    match rounds < ROUNDS_FOR_A_LEAK {
        true => format!(
            "it grew in {rounds} repetitions{cause}, and a verdict takes {ROUNDS_FOR_A_LEAK} or more"
        ),
        false => {
            format!("it grew in {} repetitions{cause}, and more would settle it", grouped(rounds))
        }
    }
}
