//! Evidence in; out come verdicts with their reasons, and what each open question needs next.
//!
//! This is the only place that calls anything a leak. It has no clock and does no I/O.

mod causes;
mod controls;
mod dumps;
mod hang_ups;
mod harmless;
mod horizon;
mod narrowing;
mod one_dump;
mod outcomes;
mod places;
mod pools;
mod process;
mod suspect;
#[cfg(test)]
mod tests;
mod watched;

use std::collections::BTreeMap;

use run::Verdict;

pub(crate) use dumps::judge_growth;
pub use dumps::{judge_dumps, judge_dumps_of_heap};
pub use horizon::ROUNDS_FOR_A_LEAK;
pub(crate) use horizon::rounds_of;
pub use one_dump::judge_one_dump;
pub use outcomes::blame_for;
pub(crate) use outcomes::{Outcome, outcomes};
pub(crate) use places::{Place, places_of};
pub(crate) use pools::REQUESTS_FOR_A_LEAK;
pub(crate) use watched::{Circumstances, Point, Series, judge_watched};

use crate::Halt;
use crate::evidence::{Evidence, GaugeId, Purpose, VariantId, Work};

/// A gauge, and the work that grows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Suspect {
    pub(crate) gauge: GaugeId,
    /// `None` where only dumps saw the growth, and nothing calls for knowing more.
    pub(crate) work: Option<Work>,
}

/// The verdict on one cause. One that is still open is `Inconclusive`.
#[derive(Clone, Debug)]
pub(crate) struct Ruling {
    /// What gives the cause its name.
    pub(crate) suspect: Suspect,
    /// What else grows for the same cause.
    pub(crate) effects: Vec<Suspect>,
    pub(crate) verdict: Verdict,
    pub(crate) reason: String,
    pub(crate) limit: Option<u64>,
    /// What cut its repetitions short.
    pub(crate) halt: Option<Halt>,
    /// Whether the user passes over it.
    pub(crate) is_ignored: bool,
}

/// Some repetitions: `least` in any case, and then up to `most` while the time lasts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Batch {
    pub(crate) work: Work,
    pub(crate) purpose: Purpose,
    pub(crate) least: u64,
    pub(crate) most: u64,
    pub(crate) seconds: f64,
}

/// What would bring an open question on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Need {
    /// What the bytecode does with the holder.
    Code,
    Trial(Batch),
    /// A time in which nothing runs, before any more is spent on what may be a timer's.
    FirstWait(f64),
    /// The stacks that make its objects, if they have at least this many bytes.
    Trace(Batch, u64),
    /// The next of the repetitions that look for a bound, with the seconds spent and expected.
    Drive {
        batch: Batch,
        spent: f64,
        rest: f64,
    },
    Controls(Vec<Batch>),
    LastWait(f64),
    /// Repetitions between two dumps of their own, to see what one of a leak's places keeps.
    Weighing(Batch),
    /// A dump that shows what all of a leak's rounds have kept.
    Dump,
    /// Time for the app to notice that its clients have gone. Other work may go on meanwhile.
    Patience(f64),
    /// An action that is not found yet may give back what it holds.
    WholeCatalogue,
}

/// What the judge makes of one gauge and one piece of work.
enum Standing {
    /// It was only warming up.
    Noise,
    /// It grows without any action.
    Timer,
    /// It is the effect of the ruling at this position.
    EffectOf(usize),
    /// Whether it has grown often enough to be told of, and what comes next.
    Open(bool, Need),
    Ruled(Ruling),
}

#[derive(Default)]
pub(crate) struct Judgement {
    pub(crate) rulings: Vec<Ruling>,
    pub(crate) needs: Vec<(GaugeId, Need)>,
    /// The gauges that grow while the app is idle too.
    pub(crate) timers: Vec<GaugeId>,
    /// For each variant that grows something which is a leak or may be one: the graver of the two.
    pub(crate) blame: BTreeMap<VariantId, Verdict>,
}

/// `is_ignored` tells the suspects that the user passes over.
pub(crate) fn judge(evidence: &Evidence, is_ignored: &dyn Fn(&Suspect) -> bool) -> Judgement {
    let mut judge = Judge { evidence, is_ignored, judgement: Judgement::default() };
    let mut order: Vec<GaugeId> = (0..evidence.gauges.len()).collect();
    order.sort_by_cached_key(|&id| causes::precedence(evidence, id));
    for id in order {
        judge.consider(id);
    }
    // By now, every action that adds to a leak is known.
    if evidence.is_catalogue_complete && judge.judgement.needs.is_empty() {
        let need_of = |leak: &Ruling| Some((leak.suspect.gauge, places_of(evidence, leak).1?));
        judge.judgement.needs.extend(evidence.leaks.iter().filter_map(need_of));
    }
    if let Some(halt @ Halt::OutOfMemory(_)) = &evidence.ending {
        outcomes::blame_the_heaviest(evidence, &mut judge.judgement, halt);
    }
    judge.judgement
}

struct Judge<'e> {
    evidence: &'e Evidence,
    is_ignored: &'e dyn Fn(&Suspect) -> bool,
    judgement: Judgement,
}

impl Judge<'_> {
    fn consider(&mut self, id: GaugeId) {
        let (evidence, gauge) = (self.evidence, &self.evidence.gauges[id]);
        if gauge.facts.is_process || gauge.overdue.is_some() {
            let standing = match &gauge.overdue {
                Some(overdue) => pools::standing(evidence, id, overdue),
                None => process::standing(evidence, id, &self.judgement),
            };
            return standing.into_iter().for_each(|(suspect, own)| _ = self.note(suspect, own));
        } else if gauge.facts.is_harmless() {
            self.judgement
                .needs
                .extend(harmless::second_trial(evidence, id).map(|need| (id, need)));
            return self.judgement.rulings.extend(harmless::by_nature(evidence, id));
        }
        let growers = narrowing::quickest_first(evidence, id);
        for (position, &variant) in growers.iter().enumerate() {
            // A field's leak is one finding, whichever actions grow it.
            if let Some(verdict) = self.consider_with(id, variant)
                && gauge.facts.is_telling()
            {
                return growers[position + 1..]
                    .iter()
                    .for_each(|&other| self.blame_too(id, other, verdict));
            }
        }
        if let Some(standing) = harmless::after_a_soak(evidence, id) {
            self.note(Suspect { gauge: id, work: Some(Work::whole(0)) }, standing);
        }
    }

    /// Gives the verdict if the gauge needs no other variant's evidence for now.
    fn consider_with(&mut self, id: GaugeId, variant: VariantId) -> Option<Verdict> {
        let suspect = |work| Suspect { gauge: id, work: Some(work) };
        let told = self.evidence.leaks.iter().find(|leak| leak.suspect.gauge == id);
        if let Some(leak) = told.filter(|_| self.evidence.gauges[id].facts.is_telling()) {
            let own = leak.suspect.work.as_ref().map_or(variant, |work| work.variant);
            self.note(leak.suspect.clone(), Standing::Ruled(leak.clone()));
            if own != variant {
                self.blame_too(id, variant, Verdict::Leak);
            }
            return Some(Verdict::Leak);
        }
        match self.works_that_grow(id, variant) {
            Err(standing) => self.note(suspect(Work::whole(variant)), *standing),
            Ok(works) => {
                let verdicts = works.into_iter().filter_map(|work| {
                    let (work, standing) = self.follow(id, work);
                    self.note(suspect(work), standing)
                });
                verdicts.min()
            }
        }
    }

    fn note(&mut self, suspect: Suspect, standing: Standing) -> Option<Verdict> {
        let variant = suspect.work.as_ref().map(|work| work.variant);
        let (verdict, is_ignored) = match standing {
            Standing::Noise => return None,
            Standing::Timer => {
                self.judgement.timers.push(suspect.gauge);
                return Some(Verdict::Bounded);
            }
            Standing::EffectOf(position) => {
                let cause = &mut self.judgement.rulings[position];
                cause.effects.push(suspect);
                (cause.verdict, cause.is_ignored)
            }
            Standing::Open(is_confirmed, need) => {
                self.judgement.needs.push((suspect.gauge, need));
                let ruling = horizon::unfinished(self.evidence, suspect);
                let is_ignored = (self.is_ignored)(&ruling.suspect);
                self.judgement
                    .rulings
                    .extend(is_confirmed.then_some(Ruling { is_ignored, ..ruling }));
                (Verdict::Inconclusive, is_ignored)
            }
            Standing::Ruled(ruling) => {
                let is_ignored = (self.is_ignored)(&ruling.suspect);
                let verdict = ruling.verdict;
                self.judgement.rulings.push(Ruling { is_ignored, ..ruling });
                if verdict > Verdict::Inconclusive {
                    return None;
                }
                (verdict, is_ignored)
            }
        };
        if is_ignored {
            return Some(Verdict::Bounded);
        }
        variant.into_iter().for_each(|variant| self.blame(variant, verdict));
        Some(verdict)
    }

    /// For a variant that is not the one which the gauge's ruling rests on.
    fn blame_too(&mut self, id: GaugeId, variant: VariantId, verdict: Verdict) {
        let ruling = self.judgement.rulings.iter().rfind(|ruling| ruling.suspect.gauge == id);
        let cause = ruling.and_then(|ruling| ruling.suspect.work.as_ref());
        let is_explained =
            cause.is_some_and(|cause| causes::only_passes_by(self.evidence, id, variant, cause));
        if self.evidence.gauges[id].grows_with(&Work::whole(variant)) && !is_explained {
            self.blame(variant, verdict);
        }
    }

    fn blame(&mut self, variant: VariantId, verdict: Verdict) {
        if verdict <= Verdict::Inconclusive {
            let gravest = self.judgement.blame.entry(variant).or_insert(verdict);
            *gravest = verdict.min(*gravest);
        }
    }
}

impl Ruling {
    fn new(suspect: Suspect, verdict: Verdict, reason: impl Into<String>) -> Self {
        let (effects, reason) = (Vec::new(), reason.into());
        Self { suspect, effects, verdict, reason, limit: None, halt: None, is_ignored: false }
    }
}

impl Batch {
    /// Enough to show a gain in one repetition of sixteen, unless each takes long.
    pub(crate) fn trial(work: Work, purpose: Purpose) -> Self {
        Self { work, purpose, least: 8, most: 48, seconds: 0.6 }
    }

    /// Enough to show a gain at this rate.
    fn at_rate(work: Work, rate: f64) -> Self {
        let within = |gain: f64, least: u64, most| ((gain / rate).ceil() as u64).clamp(least, most);
        let (least, most) = (within(4.0, 4, 48), within(12.0, 12, 96));
        Self { least, most, ..Self::trial(work, Purpose::Trial) }
    }

    /// No more than there is room for, but enough to show something.
    pub(crate) fn fitted(self, evidence: &Evidence) -> Self {
        let most = self.most.min(evidence.repetitions_that_fit(&self.work, 0).0.max(2));
        Self { least: self.least.min(most), most, ..self }
    }
}

pub(crate) fn grouped(number: u64) -> String {
    if number < 1_000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1_000), number % 1_000)
    }
}
