//! Writes a ruling out as a finding.

mod places;

use heap::{Growth, Unit};
use jvm_probe::Bound;
use run::{Exhaustion, Finding, Frame, Kind, Verdict};
use sha2::{Digest, Sha256};

use crate::evidence::{Course, Evidence, Gauge, Resource, Store, Trial, Work};
use crate::hint::{hint, holds_virtual_threads};
use crate::judge::{Ruling, Suspect, rounds_of};
use crate::sensors::Sensors;

pub(crate) use places::places;

/// A chart needs no more points.
const MOST_SIZES: usize = 60;

/// The holder's name; or the method that allocates, where the name would tell a developer nothing.
pub(crate) fn headline(evidence: &Evidence, suspect: &Suspect) -> String {
    let gauge = &evidence.gauges[suspect.gauge];
    let site = made_at(gauge, suspect).first().filter(|_| !gauge.facts.is_telling());
    // Without its line, the fingerprint outlasts edits to the file.
    site.map_or_else(
        || gauge.facts.name.clone(),
        |frame| format!("{}.{}", frame.class, frame.method),
    )
}

pub(crate) fn describe(
    evidence: &Evidence,
    sensors: &Sensors,
    ruling: &Ruling,
    rounds_per_second: f64,
) -> Finding {
    let (own, gauge) = (&ruling.suspect, &evidence.gauges[ruling.suspect.gauge]);
    let members = || std::iter::once(own).chain(&ruling.effects);
    let facts = |suspect: &Suspect| &evidence.gauges[suspect.gauge].facts;
    let mut finding = Finding::default();
    (finding.verdict, finding.reason) = (ruling.verdict, ruling.reason.clone());
    finding.limit = ruling.limit;
    finding.allocated_at = made_at(gauge, own).to_vec();
    finding.headline = headline(evidence, own);
    add_holders(&mut finding, evidence, sensors, ruling);
    // A thread or a socket comes with files and classes, and not the other way round.
    let kinds =
        [Kind::Pool, Kind::Thread, Kind::Socket, Kind::File, Kind::Classloader, Kind::Native];
    // The connection of a client that the app keeps has been opened by the server.
    let is_the_servers = |member: &Suspect| {
        let first = made_at(&evidence.gauges[member.gauge], member).first();
        member != own
            && finding.allocated_at.first().is_some_and(|own| own.in_app)
            && first.is_none_or(|own| !own.in_app)
            && facts(member).kind == Kind::Socket
    };
    let count = kinds.iter().find_map(|&kind| {
        members().find(|member| facts(member).kind == kind && !is_the_servers(member))
    });
    let counted = count.unwrap_or(own);
    let is_virtual =
        members().any(|own| sensors.growth(own.gauge).is_some_and(holds_virtual_threads));
    finding.kind = if is_virtual { Kind::Thread } else { facts(counted).kind };
    let counts_objects =
        matches!(facts(counted).unit, Unit::Entries | Unit::Links) && finding.kind != Kind::Native;
    finding.objects_per_round = rate(evidence, counted, ruling.verdict)
        .map(|rate| if counts_objects { two_decimals(rate) } else { 0.0 });
    let opened_at = made_at(&evidence.gauges[counted.gauge], counted);
    if !opened_at.is_empty() && finding.kind != Kind::Classloader {
        finding.allocated_at = opened_at.to_vec();
        if !gauge.facts.is_telling() {
            finding.headline = headline(evidence, counted);
        }
    }
    // A script engine keeps its classes for as long as the app keeps the engine.
    if let Some(field) = gauge
        .facts
        .app_field
        .as_ref()
        .filter(|_| finding.kind == Kind::Classloader && !gauge.facts.in_app)
    {
        finding.also_held_by.splice(0..0, finding.holder.replace(field.clone()));
        finding.headline.clone_from(field);
    }
    finding.fingerprint = match gauge.facts.is_telling() {
        true => fingerprint_of(&finding.headline, ruling.verdict),
        false => fingerprint(&format!("{} {:?}", finding.headline, finding.kind)),
    };
    if let Some(work) = &own.work {
        add_work(&mut finding, evidence, gauge, work);
        // The chart shows what the rate counts.
        let counted_work = counted.work.as_ref().unwrap_or(work);
        finding.sizes = sizes(&evidence.gauges[counted.gauge], counted_work);
    }
    add_stores(&mut finding, gauge, own);
    add_native_memory(&mut finding, evidence, members());
    if let Some(overdue) = &gauge.overdue {
        (finding.holder, finding.limit) = (Some(gauge.facts.name.clone()), Some(overdue.pool_size));
        (finding.objects_per_round, finding.rounds_observed) = (Some(1.0), Some(overdue.requests));
        (finding.step, finding.sizes) = (Some(overdue.request.clone()), Vec::new());
    } else if ruling.verdict == Verdict::Bounded && gauge.facts.kind == Kind::Heap {
        finding.bytes_when_full = ruling.limit.map(|limit| gauge.weight(limit as f64) as u64);
    }
    if ruling.verdict == Verdict::Leak {
        let variant = own.work.as_ref().map(|work| &evidence.variants[work.variant]);
        let hangs_up = variant.is_some_and(|own| own.outline.hangs_up);
        finding.hint = Some(hint(&finding, sensors.growth(own.gauge), hangs_up).into());
        finding.exhaustion = exhaustion(evidence, &finding, rounds_per_second);
    }
    finding
}

/// Where there is no holder with code of its own, what makes a thing also keeps it.
fn add_stores(finding: &mut Finding, gauge: &Gauge, suspect: &Suspect) {
    let code = gauge.code.as_ref().filter(|_| gauge.facts.is_telling());
    finding.stored_at = match (stored_at(gauge, suspect), code) {
        (Some(stack), _) => stack.clone(),
        (None, Some(code)) if !code.stores.is_empty() => code.stores_near(&finding.allocated_at),
        _ => finding.allocated_at.clone(),
    };
    if let Some(code) = code {
        finding.removed_at = code.removals.clone();
        let is_known = code.has_removed || code.follows_removals;
        let has_none = code.bound == Bound::NeverRemoved;
        finding.removal_ran =
            (has_none || (is_known && !code.removals.is_empty())).then_some(code.has_removed);
    }
}

fn stored_at<'g>(gauge: &'g Gauge, suspect: &Suspect) -> Option<&'g Vec<Frame>> {
    gauge.main_store(suspect.work.as_ref()?).map(|store| &store.stack)
}

fn add_native_memory<'s>(
    finding: &mut Finding,
    evidence: &Evidence,
    members: impl Iterator<Item = &'s Suspect>,
) {
    for member in members.filter(|own| evidence.gauges[own.gauge].facts.kind == Kind::Native) {
        let gauge = &evidence.gauges[member.gauge];
        let bytes = |units| if gauge.facts.is_process { units * 1e3 } else { gauge.weight(units) };
        let each = bytes(rate(evidence, member, finding.verdict).unwrap_or(0.0));
        *finding.bytes_per_round.get_or_insert(0.0) += each.round();
        if !gauge.facts.is_process {
            let size = gauge.reading.map_or(0.0, |(_, size)| size as f64);
            *finding.retained_bytes.get_or_insert(0) += bytes(size) as u64;
        }
    }
}

/// The members that are holders, one for each field.
fn holders<'s>(sensors: &'s Sensors, ruling: &'s Ruling) -> Vec<(&'s Suspect, &'s Growth)> {
    let mut all: Vec<(_, &Growth)> = Vec::new();
    for member in std::iter::once(&ruling.suspect).chain(&ruling.effects) {
        let Some(growth) = sensors.growth(member.gauge) else { continue };
        // A chain that runs through a growing collection adds neither a name nor bytes.
        let is_part_of_another = growth.unit == Unit::Links && !all.is_empty();
        if !is_part_of_another && all.iter().all(|(_, known)| known.holder != growth.holder) {
            all.push((member, growth));
        }
    }
    all
}

fn add_holders(finding: &mut Finding, evidence: &Evidence, sensors: &Sensors, ruling: &Ruling) {
    for (position, (member, growth)) in holders(sensors, ruling).into_iter().enumerate() {
        if position == 0 {
            (finding.holder, finding.path) = (Some(growth.holder.clone()), growth.path.clone());
            finding.also_held_by = growth.also_held_by.clone();
        } else {
            finding.also_held_by.push(growth.holder.clone());
        }
        let gauge = &evidence.gauges[member.gauge];
        if let Some(rate) = rate(evidence, member, ruling.verdict) {
            *finding.bytes_per_round.get_or_insert(0.0) += gauge.weight(rate).round();
        }
        let dumped = sensors.dumped_bytes(member.gauge).unwrap_or(0) as f64;
        let since = gauge.weight(gauge.gain_since_dump as f64);
        *finding.retained_bytes.get_or_insert(0) += (dumped + since) as u64;
    }
    finding.also_held_by.sort();
    finding.also_held_by.dedup();
}

fn add_work(finding: &mut Finding, evidence: &Evidence, gauge: &Gauge, work: &Work) {
    let (variant, course) = (&evidence.variants[work.variant], gauge.course(work));
    finding.provocation = variant.provocation;
    finding.step = step_of(evidence, work, gauge.main_store(work));
    finding.inputs = inputs_of(work);
    finding.rounds_observed = Some(rounds_of(gauge, work, course));
}

fn sizes(gauge: &Gauge, work: &Work) -> Vec<(u64, u64)> {
    // Other work may have added to it in between, which is no part of this course.
    let (now, course) = (gauge.reading.map_or(0, |(_, size)| size), gauge.course(work));
    let (mut rounds, mut size) = (0, (now - course.total().gain).max(0));
    let mut sizes = vec![(0, size as u64)];
    for trials in course.0.chunks(course.0.len().div_ceil(MOST_SIZES).max(1)) {
        let sum = Course(trials).total();
        (rounds, size) = (rounds + sum.repetitions, size + sum.gain);
        sizes.push((rounds, size.max(0) as u64));
    }
    sizes
}

fn step_of(evidence: &Evidence, work: &Work, store: Option<&Store>) -> Option<String> {
    let variant = &evidence.variants[work.variant];
    let steps = work.part.as_ref().map_or(variant.steps(), |part| part.steps.clone());
    let is_one_step = work.part.is_some() || steps.len() == 1;
    let last = steps.last().filter(|_| is_one_step).map(|at| &variant.outline.steps[at]);
    last.map(|step| step.name.clone()).or_else(|| store?.request.clone())
}

fn inputs_of(work: &Work) -> Vec<String> {
    work.part.iter().flat_map(|part| part.inputs.clone()).collect()
}

fn rate(evidence: &Evidence, suspect: &Suspect, verdict: Verdict) -> Option<f64> {
    let gauge = &evidence.gauges[suspect.gauge];
    let may_have_stopped = verdict == Verdict::Bounded && !gauge.facts.may_jump();
    telling_rate(gauge.course(suspect.work.as_ref()?), may_have_stopped)
}

/// The gain in one repetition: the slope of most of its chart; or, of what has stopped, the slope
/// while it grew.
fn telling_rate(course: Course, may_have_stopped: bool) -> Option<f64> {
    let has_stopped = may_have_stopped && course.last().rate() < course.first().rate() * 0.6;
    let telling = if has_stopped { course.first() } else { course.late(0.7) };
    [telling, course.total()].into_iter().find(|own| own.gain > 0).map(Trial::rate)
}

/// Where no allocation shows the line, it is the one that adds to the holder.
fn made_at<'g>(gauge: &'g Gauge, suspect: &Suspect) -> &'g [Frame] {
    let site = gauge.own_site.as_ref().or(suspect.work.as_ref().and_then(|work| gauge.site(work)));
    let stores = gauge.code.as_ref().filter(|_| gauge.facts.is_telling()).map(|code| &code.stores);
    match (site.filter(|site| !site.made_at.is_empty()), stores) {
        (Some(site), _) => &site.made_at,
        (None, _) if let Some(stack) = stored_at(gauge, suspect) => stack,
        (None, Some(stores)) if stores.len() == 1 => stores,
        _ => &[],
    }
}

fn exhaustion(
    evidence: &Evidence,
    finding: &Finding,
    rounds_per_second: f64,
) -> Option<Exhaustion> {
    let free = evidence.first_dump.as_ref()?.free[Resource::of(finding.kind)];
    let rounds = match finding.kind {
        Kind::File | Kind::Socket => free / finding.objects_per_round?,
        Kind::Heap => free / finding.bytes_per_round?,
        Kind::Pool => finding.limit? as f64,
        // Memory outside the heap, which threads and classes use too, has no fixed limit.
        _ => return None,
    };
    let mut exhaustion = Exhaustion::default();
    (exhaustion.rounds, exhaustion.rounds_per_second) = (rounds as u64, rounds_per_second);
    exhaustion.seconds = (rounds / rounds_per_second).round();
    rounds.is_finite().then_some(exhaustion)
}

pub(crate) fn fingerprint_of(holder: &str, verdict: Verdict) -> String {
    match verdict {
        // Which of an engine's structures shows the rows best differs from table to table.
        Verdict::Data => fingerprint(&holder.split('.').take(2).collect::<String>()),
        _ => fingerprint(holder),
    }
}

pub(crate) fn fingerprint(cause: &str) -> String {
    format!("{:x}", Sha256::digest(cause))[..16].into()
}

pub(crate) fn two_decimals(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leaks_rate_is_the_slope_of_its_chart_and_a_caches_that_of_its_start() {
        let trials = [(10, 20), (90, 90), (200, 200)].map(|(repetitions, gain)| Trial {
            repetitions,
            gain,
            ..Trial::default()
        });

        assert_eq!(telling_rate(Course(&trials), false), Some(1.0));
        assert_eq!(telling_rate(Course(&trials), true), Some(2.0));
    }
}
