//! Tells the catalogue each result once.

use std::collections::{HashMap, HashSet};

use heap::Nature;
use run::{Kind, Verdict};

use super::Engine;
use crate::evidence::{Activity, Course, GaugeId, Work};
use crate::judge::{Judgement, Outcome, Ruling, Suspect, blame_for, outcomes};
use crate::{Cause, Conclusion, Halt, News, finding};

/// A server has fewer answers under way at once.
const LEAST_GAIN_OF_A_FAULT: u64 = 8;

#[derive(Default)]
pub(super) struct Told {
    verdicts: HashMap<(GaugeId, Option<Work>), Verdict>,
    suspects: HashSet<(GaugeId, Option<Work>)>,
    fingerprints: HashMap<Suspect, String>,
    timers: HashSet<GaugeId>,
    faults: HashSet<GaugeId>,
    outcomes: HashMap<usize, Outcome>,
}

impl Engine<'_> {
    /// Says whether each action has its result. What is open is told only if this `is_last`.
    pub(super) fn tell(&mut self, judgement: &Judgement, is_last: bool) -> Result<bool, Halt> {
        let mut has_told_a_leak = false;
        for ruling in judgement.rulings.iter().filter(|ruling| !ruling.is_ignored) {
            let Suspect { gauge, work } = ruling.suspect.clone();
            if ruling.verdict == Verdict::Inconclusive && !is_last {
                // Until it is traced, nothing tells one use of what all code shares from another.
                let own = &self.evidence.gauges[gauge];
                let is_named =
                    own.facts.is_telling() || work.iter().any(|at| own.site(at).is_some());
                if is_named && self.told.suspects.insert((gauge, work)) {
                    let cause = self.cause(ruling);
                    self.catalogue.tell(News::Suspected(cause));
                }
            } else if self.told.verdicts.insert((gauge, work), ruling.verdict)
                != Some(ruling.verdict)
            {
                if ruling.verdict == Verdict::Leak {
                    self.evidence.leaks.push(Ruling { effects: Vec::new(), ..ruling.clone() });
                    self.deactivate();
                    has_told_a_leak = true;
                }
                let cause = self.cause(ruling);
                let fingerprint = cause.finding.fingerprint.clone();
                self.told.fingerprints.insert(ruling.suspect.clone(), fingerprint);
                self.catalogue.tell(News::Decided(cause));
            }
        }
        if is_last {
            self.tell_places(judgement);
        }
        self.tell_unexplained_lack_of_memory();
        for &gauge in judgement.timers.iter().filter(|&&gauge| self.told.timers.insert(gauge)) {
            self.catalogue
                .tell(News::GrowsWhenIdle(self.evidence.gauges[gauge].facts.name.clone()));
        }
        for (id, gauge) in self.evidence.gauges.iter().enumerate() {
            if let Nature::ServerFault(fault) = gauge.facts.nature
                && gauge.dump_gains.iter().sum::<u64>() >= LEAST_GAIN_OF_A_FAULT
                && self.told.faults.insert(id)
            {
                self.harness.run.notice(fault);
            }
        }
        let outcomes = outcomes(&self.evidence, judgement);
        let is_all_told = outcomes.len() == self.actions;
        for (action, outcome) in outcomes {
            let earlier = self.told.outcomes.get(&action);
            if earlier
                .is_none_or(|own| own.status != outcome.status || (is_last && *own != outcome))
            {
                let Outcome { status, repetitions, halt, untried } = outcome.clone();
                let kept = self.kept_by(action);
                let variants = self.evidence.variants.iter().filter(|own| own.action == action);
                let provocations = variants.filter_map(|own| own.provocation);
                let tried = provocations.filter(|own| !untried.contains(own)).collect();
                self.catalogue.tell(News::Concluded(Conclusion {
                    action,
                    status,
                    repetitions,
                    halt,
                    kept,
                    untried,
                    tried,
                }));
                self.told.outcomes.insert(action, outcome);
            }
        }
        // Its regression test has been tried out, which no trial must be charged with.
        if has_told_a_leak && !is_last {
            self.evidence.add_period(Activity::Prepared, 0.0);
            self.sensors.read(&mut self.evidence)?;
        }
        Ok(is_all_told)
    }

    fn tell_places(&mut self, judgement: &Judgement) {
        for leak in judgement.rulings.iter().filter(|own| own.verdict == Verdict::Leak) {
            let told = self.told.fingerprints.get(&leak.suspect);
            if let Some(fingerprint) = told.cloned() {
                let finding = self.cause(leak).finding;
                let places = finding::places(&self.evidence, &self.sensors, leak, &finding);
                self.catalogue.tell(News::Placed(fingerprint, places));
            }
        }
    }

    fn tell_unexplained_lack_of_memory(&mut self) {
        let Some(halt @ Halt::OutOfMemory(_)) = &self.evidence.ending else { return };
        let mut findings = Vec::new();
        if self.evidence.leaks.is_empty() {
            blame_for(halt, &mut findings);
        }
        for finding in findings {
            let (members, halt) = (Vec::new(), Some(halt.clone()));
            self.catalogue.tell(News::Decided(Cause {
                action: None,
                part: None,
                finding,
                members,
                halt,
            }));
        }
    }

    fn cause(&self, ruling: &Ruling) -> Cause {
        let rate = self.harness.rounds_per_second;
        let describe =
            |ruling: &Ruling| finding::describe(&self.evidence, &self.sensors, ruling, rate);
        let alone = |suspect: &Suspect| {
            describe(&Ruling { suspect: suspect.clone(), effects: Vec::new(), ..ruling.clone() })
        };
        let work = ruling.suspect.work.as_ref();
        let variant = work.map(|work| &self.evidence.variants[work.variant]);
        let mut finding = describe(ruling);
        finding.found_after_seconds = Some(self.harness.run.seconds());
        Cause {
            action: variant.map(|variant| variant.action),
            part: work.and_then(|work| variant?.part_for(work)),
            finding,
            members: std::iter::once(&ruling.suspect).chain(&ruling.effects).map(alone).collect(),
            halt: ruling.halt.clone(),
        }
    }

    fn kept_by(&self, action: usize) -> Vec<(String, f64, f64)> {
        let first = self.evidence.variants.iter().position(|variant| variant.action == action);
        let whole = Work::whole(first.unwrap_or_default());
        let open = self.evidence.gauges.iter().filter(|gauge| {
            gauge.facts.kind == Kind::Heap
                && matches!(gauge.facts.nature, Nature::Open | Nature::MaybeCapped)
        });
        let kept = open.filter_map(|gauge| {
            let both = gauge.course(&whole).0.first_chunk::<2>()?;
            let rate = Course(both).total().rate();
            let objects = if gauge.facts.holds_nothing_new() { 0.0 } else { rate };
            both.iter()
                .all(|&trial| gauge.facts.is_growth(trial))
                .then(|| (gauge.facts.name.clone(), objects, gauge.weight(rate)))
        });
        kept.collect()
    }
}
