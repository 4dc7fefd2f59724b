//! Writes out the places of a leak.

use run::{Finding, Kind};

use super::{holders, inputs_of, rate, step_of, two_decimals};
use crate::evidence::{Evidence, own_frames};
use crate::judge::{Place, Ruling, Suspect, places_of};
use crate::sensors::Sensors;

/// Each with its actions. `finding` is what the leak is told as.
pub(crate) fn places(
    evidence: &Evidence,
    sensors: &Sensors,
    leak: &Ruling,
    finding: &Finding,
) -> Vec<(run::Place, Vec<usize>)> {
    let (gauge, holders) = (&evidence.gauges[leak.suspect.gauge], holders(sensors, leak));
    let (all, _) = places_of(evidence, leak);
    let is_one_work = all.iter().all(|place| place.work == all[0].work);
    let weighed = |place: &Place| -> Option<f64> {
        let of = |own: &Suspect| evidence.gauges[own.gauge].weights.of_rounds.get(&place.work);
        of(&leak.suspect).filter(|&&bytes| bytes > 0.0)?;
        Some(holders.iter().filter_map(|(member, _)| of(member)).sum())
    };
    let usual = |(member, _): &(&Suspect, _)| {
        let own = &evidence.gauges[member.gauge];
        let each = own.weights.usual_bytes_per_unit().unwrap_or(own.facts.bytes_per_unit);
        Some(each * rate(evidence, member, leak.verdict)?)
    };
    let describe = |place: &Place| {
        let (mut own, variant) = (run::Place::default(), &evidence.variants[place.work.variant]);
        let is_told = Some(&place.work) == leak.suspect.work.as_ref();
        own.stored_at = match &place.store {
            Some(store) => own_frames(&store.stack).to_vec(),
            // Its callers may differ from hunt to hunt, and are all one finding.
            None if !gauge.facts.is_telling() => {
                finding.stored_at.iter().take(1).cloned().collect()
            }
            None => Vec::new(),
        };
        own.step = step_of(evidence, &place.work, place.store.as_ref())
            .or(finding.step.clone().filter(|_| is_told));
        (own.provocation, own.inputs) = (variant.provocation, inputs_of(&place.work));
        let suspect = Suspect { gauge: leak.suspect.gauge, work: Some(place.work.clone()) };
        let objects = match finding.objects_per_round {
            told if is_told => told,
            Some(0.0) => Some(0.0),
            // The whole of an action may send its request several times.
            _ => place.store.as_ref().and(rate(evidence, &suspect, leak.verdict)),
        };
        let bytes = match finding.kind {
            Kind::Native => finding.bytes_per_round.filter(|_| is_told),
            _ if is_one_work || (is_told && place.store.is_none()) => {
                holders.iter().filter_map(usual).reduce(|all, one| all + one)
            }
            _ => weighed(place),
        };
        own.objects_per_round = objects.map(|count| two_decimals(count * place.share));
        own.bytes_per_round = bytes.map(|bytes| (bytes * place.share).round());
        let mut actions = vec![variant.action];
        for other in place.other_variants.iter().map(|&id| evidence.variants[id].action) {
            actions.extend((!actions.contains(&other)).then_some(other));
        }
        (own, actions)
    };
    all.iter().map(describe).collect()
}
