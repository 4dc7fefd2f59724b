//! Takes one suspect from its first growth to its verdict.

use run::{Kind, Provocation, Verdict};

use super::horizon::{self, Stop};
use super::narrowing::Steps;
use super::{
    Batch, Judge, Need, Ruling, Standing, Suspect, causes, controls, hang_ups, harmless, narrowing,
};
use crate::evidence::{Course, Evidence, Gauge, GaugeId, Purpose, VariantId, Work};

/// Below this share of its first rate, a gauge has stopped.
const LEVELLED: f64 = 0.1;
/// What stops after a smaller gain than this was only warming up.
const LEAST_TELLING_GAIN: i64 = 16;
const MOST_TRACES: u32 = 2;
/// Where only a new array can show the line, smaller objects are left out of a trace.
const ARRAY_BYTES: u64 = 256;
const SECONDS_FOR_A_TRACE: f64 = 2.0;

impl Judge<'_> {
    /// The error is how the gauge stands with this variant, if that is not yet or no longer a
    /// matter of single steps.
    pub(super) fn works_that_grow(
        &self,
        id: GaugeId,
        variant: VariantId,
    ) -> Result<Vec<Work>, Box<Standing>> {
        let (evidence, gauge, whole) =
            (self.evidence, &self.evidence.gauges[id], Work::whole(variant));
        let course = gauge.course(&whole);
        let can_run =
            !evidence.has_failed(variant) && evidence.repetitions_that_fit(&whole, 0).0 >= 2;
        match course.0 {
            [first] if can_run => {
                let again = Batch::at_rate(whole, first.rate());
                // An array that doubles needs as many repetitions again as it has had.
                let so_far = evidence.variants[variant].repetitions.min(200);
                let most = if gauge.facts.may_jump() { so_far.max(again.most) } else { again.most };
                let need = Need::Trial(Batch { most, ..again });
                return Err(Standing::Open(false, need).into());
            }
            [_, second, ..] if !gauge.facts.is_growth(*second) && !gauge.grows_with(&whole) => {
                return Err(Standing::Noise.into());
            }
            _ => {}
        }
        if causes::is_inside_a_growing_entry(evidence, id, &whole) {
            return Err(Standing::Noise.into());
        }
        if gauge.code.is_none() {
            return Err(Standing::Open(false, Need::Code).into());
        }
        if let Some(ruling) = harmless::by_code(evidence, id, variant) {
            return Err(Standing::Ruled(ruling).into());
        }
        if let Some(standing) = hang_ups::standing(evidence, &self.judgement.rulings, id, variant) {
            return Err(standing.into());
        }
        if let Some(standing) = controls::before_narrowing(gauge, course.first()) {
            return Err(standing.into());
        }
        if let Some(ruling) = harmless::by_new_sessions(evidence, id, variant) {
            return Err(Standing::Ruled(ruling).into());
        }
        let wanted = if gauge.facts.is_telling() { Steps::First } else { Steps::All };
        let is_narrowed = evidence.variants[variant].sessions == crate::Sessions::Kept;
        match is_narrowed.then(|| narrowing::smallest_works(evidence, id, variant, wanted)) {
            Some(Ok(works)) => Ok(works),
            Some(Err(_)) if has_levelled(gauge, course) => Ok(vec![whole]),
            Some(Err(need)) if can_run && evidence.seconds_to_spare() > 0.0 => {
                Err(Standing::Open(false, need).into())
            }
            _ => Ok(vec![whole]),
        }
    }

    /// Gives the work that the standing rests on, which may be the whole again.
    pub(super) fn follow(&self, id: GaugeId, work: Work) -> (Work, Standing) {
        let (evidence, gauge) = (self.evidence, &self.evidence.gauges[id]);
        let (course, whole) = (gauge.course(&work), Work::whole(work.variant));
        // A part may run out of new keys where the whole does not.
        let is_doubtful = work != whole
            && gauge.facts.is_telling()
            && has_levelled(gauge, course)
            && course.last().gain >= 0
            && !course.has_fallen()
            && !evidence.has_failed(work.variant);
        if is_doubtful {
            let since = gauge.course(&whole).after(course.last().end);
            if since.0.is_empty() {
                let batch = Batch::at_rate(whole, gauge.course(&work).first().rate());
                return (work, Standing::Open(true, Need::Trial(batch)));
            } else if gauge.facts.is_growth(since.first()) {
                return (whole.clone(), self.standing(id, whole, since));
            }
        }
        (work.clone(), self.standing(id, work, course))
    }

    fn standing(&self, id: GaugeId, work: Work, course: Course) -> Standing {
        let (evidence, gauge) = (self.evidence, &self.evidence.gauges[id]);
        let suspect = Suspect { gauge: id, work: Some(work.clone()) };
        let ruled =
            |verdict, reason: &str| Standing::Ruled(Ruling::new(suspect.clone(), verdict, reason));
        if let Some(told) = evidence.leaks.iter().find(|leak| leak.suspect == suspect) {
            return Standing::Ruled(told.clone());
        }
        let is_abandoned = gauge.site(&work).is_some_and(|site| site.is_abandoned);
        if has_levelled(gauge, course) && !is_abandoned {
            return levelled(gauge, suspect, course);
        }
        // Classes are counted with their garbage, and a trace has seen none of these survive.
        let is_garbage = gauge.facts.kind == Kind::Classloader
            && gauge.sites.get(&work).is_some_and(|site| site.made_at.is_empty());
        let is_cached =
            !is_abandoned && causes::fills_a_cache(evidence, &self.judgement.rulings, id, &work);
        if is_garbage || is_cached || causes::fills_a_pool(evidence, id, &work) {
            return Standing::Noise;
        }
        if let Some(ruling) = harmless::by_sessions_that_pile_up(evidence, id, &work) {
            return Standing::Ruled(ruling);
        }
        if let Some(reason) = controls::release(evidence, id, &work) {
            return ruled(Verdict::Bounded, &reason);
        }
        if let Some(need) = trace(evidence, gauge, &work, course) {
            return Standing::Open(true, need);
        }
        if let Some(position) = causes::cause_of(evidence, &self.judgement.rulings, id, &work) {
            return Standing::EffectOf(position);
        }
        if (self.is_ignored)(&suspect) {
            return Standing::Ruled(horizon::unfinished(evidence, suspect));
        }
        if let Some(ruling) = causes::by_another_use(evidence, &self.judgement.rulings, &suspect) {
            return Standing::Ruled(ruling);
        }
        // The trace has shown that nothing can close these any more, so there is no bound to find.
        if is_abandoned {
            let reason = match gauge.facts.kind {
                Kind::Native => "it is taken each time, and dropped without being released",
                _ => "it is opened each time, and the app lets go without closing it",
            };
            return ruled(Verdict::Leak, reason);
        }
        let stop = match horizon::stop(evidence, gauge, &work, course) {
            Ok(stop) => stop,
            Err(need) => return Standing::Open(true, need),
        };
        // A race gets rarer as the code gets faster.
        let is_a_race = evidence.variants[work.variant].provocation == Some(Provocation::AtOnce);
        if !is_a_race && !horizon::is_undiminished(gauge, course) {
            return ruled(Verdict::Bounded, "its growth is slowing down");
        }
        let mut ruling = horizon::at_the_end(evidence, suspect, course, &stop);
        if let Some(last) = controls::last_step_of_flow(evidence, id, &work) {
            ruling.reason += &format!("; an entry goes only when {last} finishes its flow");
        }
        let has_crashed = matches!(&stop, Stop::Halted(halt) if horizon::is_a_crash(halt));
        match ruling.verdict == Verdict::Leak && !has_crashed {
            true => controls::before_a_leak(evidence, id, &work, course),
            false => None,
        }
        .unwrap_or(Standing::Ruled(ruling))
    }
}

fn has_levelled(gauge: &Gauge, course: Course) -> bool {
    let late = if gauge.facts.may_jump() { course.late(0.7) } else { course.last() };
    let least = course.first().rate().min(1.0) * LEVELLED;
    course.0.len() > 1 && (late.rate() < least || late.gain < 1 || course.has_fallen())
}

fn levelled(gauge: &Gauge, suspect: Suspect, course: Course) -> Standing {
    let variant = suspect.work.as_ref().map_or(0, |work| work.variant);
    let growth = gauge.growth_under(variant);
    let is_the_platforms = gauge.facts.in_jdk || gauge.facts.kind == Kind::Native;
    // The JDK's own tables fill in fits and starts while code is linked and compiled.
    if Course(&growth).total().gain < LEAST_TELLING_GAIN || is_the_platforms || growth.len() < 3 {
        return Standing::Noise;
    }
    let has_fallen = course.last().gain < 0 || course.has_fallen();
    let reason = if has_fallen { "it grew and then shrank" } else { "it grew and then stopped" };
    let size = gauge.reading.map(|(_, size)| size.max(0) as u64);
    let limit = size.filter(|_| gauge.facts.kind == Kind::Heap && !has_fallen);
    Standing::Ruled(Ruling { limit, ..Ruling::new(suspect, Verdict::Bounded, reason) })
}

/// The trace that is still needed to name the line.
fn trace(evidence: &Evidence, gauge: &Gauge, work: &Work, course: Course) -> Option<Need> {
    let site = gauge.site(work).cloned().unwrap_or_default();
    let is_old = gauge.facts.holds_nothing_new();
    let has_one_store = gauge.main_store(work).is_some()
        || gauge.code.as_ref().is_some_and(|code| code.stores.len() == 1);
    let is_possible = evidence.terms.can_trace
        && evidence.ending.is_none()
        && !evidence.failures.contains_key(work)
        && site.attempts < MOST_TRACES;
    let has_room = site.attempts == 0 || evidence.repetitions_that_fit(work, 0).0 > 100;
    if !is_possible || !has_room || site.is_sure || (is_old && has_one_store) {
        return None;
    }
    let first = Batch::at_rate(work.clone(), course.first().rate());
    let batch = Batch {
        purpose: Purpose::Drive,
        least: first.least / 2 + 1,
        seconds: SECONDS_FOR_A_TRACE,
        ..first
    };
    if !is_old || site.attempts == 0 {
        let most = batch.most * 8u64.pow(site.attempts);
        return Some(Need::Trace(Batch { most, ..batch }, 0));
    }
    // Its array is replaced at the latest when it has doubled.
    let size = gauge.reading.map_or(0, |(_, size)| size) as f64;
    let most = ((size + 100.0) * 1.2 / course.first().rate()) as u64;
    let batch = Batch { most: most.clamp(batch.most, 3_000), seconds: 8.0, ..batch };
    Some(Need::Trace(batch, ARRAY_BYTES))
}
