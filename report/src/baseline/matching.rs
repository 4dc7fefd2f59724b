//! Tells which of a baseline's entries a leak of today is, and whether it has got worse.

use run::Provocation;

use super::{Known, route_of};

const TOLERANCE: f64 = 0.5;
/// An array grows in jumps, and a race is won now more often and now less.
const TOLERANCE_OF_UNEVEN_GROWTH: f64 = 2.0;
/// A table that doubles, or a longer value, adds up to this much to a small entry.
const NOISE_BYTES: f64 = 128.0;

/// For each place that was `found`, the positions of its `accepted` entries.
pub(crate) fn pair(found: &[Known], accepted: &[Known]) -> Vec<Vec<usize>> {
    let same = |leak| (0..accepted.len()).filter(|&at| is_same(leak, &accepted[at])).collect();
    let mut pairs: Vec<Vec<usize>> = found.iter().map(same).collect();
    // A name has changed only if the old one is gone. Beside the old one, it is a second leak.
    for (position, leak) in found.iter().enumerate() {
        let is_gone = |at: &usize| pairs.iter().all(|own| !own.contains(at));
        let old = (0..accepted.len()).filter(is_gone).find(|&at| is_renamed(leak, &accepted[at]));
        if pairs[position].is_empty() {
            pairs[position].extend(old);
        }
    }
    pairs
}

fn is_same(leak: &Known, entry: &Known) -> bool {
    leak.fingerprint == entry.fingerprint
        && match (&leak.stored_by, &entry.stored_by) {
            (Some(own), Some(other)) if own.is_empty() || other.is_empty() => {
                has_its_action(leak, entry)
            }
            (Some(own), Some(other)) => own == other,
            _ => true,
        }
}

/// Whether it can be that entry after a method, a field or a class was renamed, or code was moved.
fn is_renamed(leak: &Known, entry: &Known) -> bool {
    let [holders, methods] = [
        [leak, entry].map(|own| own.holder.as_ref().or(Some(&own.headline))),
        [leak, entry].map(|own| own.stored_by.as_ref().and_then(|all| all.first())),
    ];
    let is_kept = |[own, other]: [Option<&String>; 2]| own.is_some() && own == other;
    let keeps_its_member = |names: [Option<&String>; 2]| {
        let [own, other] = names.map(|name| name.and_then(|name| name.rsplit('.').next()));
        own.is_some() && own == other
    };
    let [own, other] = [leak, entry].map(|own| own.stored_by.as_deref().unwrap_or_default());
    let keeps_a_caller = own.iter().skip(1).any(|caller| other.contains(caller));
    let has_moved = keeps_its_member(methods) && (keeps_its_member(holders) || keeps_a_caller);
    entry.stored_by.is_some()
        && has_its_action(leak, entry)
        && (is_kept(holders) || is_kept(methods) || has_moved)
}

fn has_its_action(leak: &Known, entry: &Known) -> bool {
    let mut actions = leak.action.iter().chain(&leak.other_actions);
    let routes = [leak, entry].map(|own| own.step.as_deref().map(route_of));
    match (&leak.action, &entry.action, routes) {
        _ if actions.any(|own| entry.action.as_ref() == Some(own)) => true,
        // Several buttons may send to one route.
        (Some(own), Some(other), _) if own.split(" (").next() == other.split(" (").next() => false,
        (_, _, [Some(own), Some(other)]) => own == other,
        _ => leak.script.is_some() && leak.script == entry.script,
    }
}

/// Whether it keeps more in a round than its entry allows.
pub(crate) fn is_worse(leak: &Known, entry: &Known) -> bool {
    let is_uneven =
        entry.objects_per_round == Some(0.0) || entry.provocation == Some(Provocation::AtOnce);
    let usual = if is_uneven { TOLERANCE_OF_UNEVEN_GROWTH } else { TOLERANCE };
    let exceeds = |now: Option<f64>, before: Option<f64>, noise: f64| {
        let most =
            |before: f64| (before * (1.0 + entry.tolerance.unwrap_or(usual))).max(before + noise);
        now.zip(before).is_some_and(|(now, before)| now > most(before))
    };
    exceeds(leak.bytes_per_round, entry.bytes_per_round, NOISE_BYTES)
        || exceeds(leak.objects_per_round, entry.objects_per_round, 0.2)
}
