//! Finds the fewest steps and inputs that grow a gauge.

use std::collections::BTreeSet;

use super::{Batch, Need};
use crate::Part;
use crate::evidence::{Evidence, Gauge, GaugeId, VariantId, Work};

/// A part with a lower share of the whole's rate is not what grows the gauge.
const SHARE_OF_RATE: f64 = 0.45;
/// Among variants that are about as slow, the one with the fewest steps is driven.
const SLOW_SECONDS: [f64; 2] = [0.02, 0.25];
const MOST_STEPS: usize = 48;
/// A step that cannot run alone is tried with at most so many of those before it.
const MOST_STEPS_TOGETHER: usize = 8;
const MOST_INPUTS: usize = 8;

/// The variants that have grown the gauge. Their order is fixed by their first trials.
pub(super) fn quickest_first(evidence: &Evidence, id: GaugeId) -> Vec<VariantId> {
    let gauge = &evidence.gauges[id];
    let mut growers: Vec<VariantId> = gauge.growers.iter().copied().collect();
    growers.sort_by_cached_key(|&id| {
        let (variant, course) = (&evidence.variants[id], gauge.course(&Work::whole(id)));
        let early = course.0.get(1).copied().unwrap_or(course.first());
        let is_slower = |seconds: &&f64| early.own_seconds > **seconds * early.repetitions as f64;
        let slowness = SLOW_SECONDS.iter().filter(is_slower).count();
        let is_fresh = variant.sessions == crate::Sessions::Fresh;
        (is_fresh, variant.provocation, slowness, variant.steps().len(), id)
    });
    // Each provoked round has a usual request too.
    growers.retain(|&id| {
        evidence.usual(id) == id || !gauge.grows_with(&Work::whole(evidence.usual(id)))
    });
    growers
}

/// Which of the steps that grow a gauge are looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Steps {
    First,
    All,
}

/// The smallest pieces of a variant that grow the gauge, one for each step. The error is the trial
/// that has to run first.
pub(super) fn smallest_works(
    evidence: &Evidence,
    id: GaugeId,
    variant: VariantId,
    wanted: Steps,
) -> Result<Vec<Work>, Need> {
    let gauge = &evidence.gauges[id];
    let rate = gauge.course(&Work::whole(variant)).first().rate().min(1.0);
    let search = Search { evidence, gauge, variant, rate };
    let steps = evidence.variants[variant].steps();
    let mut works = Vec::new();
    // Where the step before can only run together with this one, its gain is not this one's.
    let mut rate_before = 0.0;
    for end in (steps.start + 1..=steps.end).filter(|_| steps.len() <= MOST_STEPS) {
        let Some((part, rate)) = search.shortest_part_to(end)? else { continue };
        let own = if part.steps.len() > 1 { rate - rate_before } else { rate };
        rate_before = rate;
        if search.is_enough(own) {
            works.push(search.with_fewest_inputs(part)?);
            if wanted == Steps::First {
                break;
            }
        }
    }
    Ok(if works.is_empty() { vec![Work::whole(variant)] } else { works })
}

struct Search<'e> {
    evidence: &'e Evidence,
    gauge: &'e Gauge,
    variant: VariantId,
    rate: f64,
}

impl Search<'_> {
    fn work(&self, part: Part) -> Work {
        let variant = &self.evidence.variants[self.variant];
        let is_whole = part == variant.outline.part(variant.steps());
        Work { variant: self.variant, part: (!is_whole).then_some(part) }
    }

    /// `None` if the app does not take the part.
    fn rate_of(&self, part: &Part) -> Result<Option<f64>, Need> {
        let work = self.work(part.clone());
        let has_failed = self.evidence.failures.contains_key(&work);
        match self.gauge.course(&work).0.first() {
            // It has used up what the steps before it make.
            Some(first) if has_failed && first.repetitions < 2 => Ok(None),
            Some(&first) if self.gauge.facts.is_growth(first) => Ok(Some(first.rate())),
            Some(_) => Ok(Some(0.0)),
            None if has_failed => Ok(None),
            None => Err(Need::Trial(Batch::at_rate(work, self.rate))),
        }
    }

    fn is_enough(&self, rate: f64) -> bool {
        rate >= self.rate * SHARE_OF_RATE
    }

    fn shortest_part_to(&self, end: usize) -> Result<Option<(Part, f64)>, Need> {
        let variant = &self.evidence.variants[self.variant];
        let starts = (variant.steps().start..end).rev();
        let starts = starts.filter(|&start| variant.outline.can_run_alone(start..end));
        for start in starts.take(MOST_STEPS_TOGETHER) {
            let part = variant.outline.part(start..end);
            if let Some(rate) = self.rate_of(&part)? {
                return Ok(Some((part, rate)));
            }
        }
        Ok(None)
    }

    fn with_fewest_inputs(&self, part: Part) -> Result<Work, Need> {
        let mut likeliest: Vec<&String> = part.inputs.iter().rev().collect();
        likeliest.sort_by_key(|input| !self.gauge.has_grown_with_only(input));
        let alone = likeliest.into_iter().take(MOST_INPUTS).map(|input| [input.clone()].into());
        for inputs in std::iter::once(BTreeSet::new()).chain(alone) {
            let smaller = Part { inputs, ..part.clone() };
            if self.rate_of(&smaller)?.is_some_and(|rate| self.is_enough(rate)) {
                return Ok(self.work(smaller));
            }
        }
        Ok(self.work(part))
    }
}

#[cfg(test)]
mod tests {
    use run::Kind;

    use super::*;
    use crate::evidence::{Activity, Facts, Repeated, Terms, Variant};
    use crate::{Length, Listing, Outline, Step};

    /// The steps that are tried, of three whose last one grows the gauge.
    fn tried_steps(needs_earlier_steps: bool) -> Vec<std::ops::Range<usize>> {
        let (budget_seconds, length) = (600.0, Length::UntilDecided);
        let terms = Terms { budget_seconds, rounds: None, length, can_trace: true };
        let mut evidence = Evidence::new(terms, [Facts::new("App.rows", Kind::Heap, true)]);
        let last = Step { needs_earlier_steps, ..Step::default() };
        let outline =
            Outline { steps: vec![Step::default(), Step::default(), last], ..Outline::default() };
        evidence.variants.extend(Variant::all_of(0, &Listing::new("deleting"), &outline));
        evidence.add_reading(0, 0);
        let (mut batch, mut size, mut tried) = (Batch::at_rate(Work::whole(0), 1.0), 0, Vec::new());
        loop {
            let steps = batch.work.part.as_ref().map_or(0..3, |part| part.steps.clone());
            size += if steps.contains(&2) { 24 } else { 0 };
            let repeated =
                Repeated { work: batch.work, purpose: batch.purpose, repetitions: 24, halt: None };
            evidence.add_period(Activity::Repeated(repeated), 0.1);
            evidence.add_reading(0, size);
            tried.push(steps);
            match smallest_works(&evidence, 0, 0, Steps::First) {
                Err(Need::Trial(next)) => batch = next,
                _ => return tried,
            }
        }
    }

    #[test]
    fn a_deletion_is_never_tried_without_the_steps_that_make_its_row() {
        assert_eq!(tried_steps(false), [0..3, 0..1, 1..2, 2..3]);
        assert_eq!(tried_steps(true), [0..3, 0..1, 1..2]);
    }
}
