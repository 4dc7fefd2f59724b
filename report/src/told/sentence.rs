//! A finding in one sentence.

use run::{Finding, Kind, Place, Provocation, Verdict};

use super::{action, capitalized, code, growth};
use crate::Summary;
use crate::figures::size;

const SECONDS_IN_AN_HOUR: f64 = 3_600.0;

pub(super) fn of(finding: &Finding, summary: &Summary) -> String {
    let action = action::of(finding, summary).map(|own| capitalized(&own));
    let name = code::short_name(finding);
    let grows = || match &action {
        Some(action) => match hourly_gain(finding) {
            Some(gain) => format!("{action} adds {gain} to {name}"),
            None => format!("{action} adds to {name}"),
        },
        None => format!("{name} {}", growth_without_an_action(finding)),
    };
    let keeps = || {
        // The finding's own bytes are an average over the entries of all its places.
        let weighed = finding.places.first().filter(|_| finding.places.len() > 1);
        let bytes = weighed.and_then(|own| own.bytes_per_round).or(finding.bytes_per_round);
        let own = growth::keeps(finding.kind, finding.objects_per_round, bytes);
        let kept = action.as_ref().zip(own).filter(|_| !growth::is_timed(finding));
        kept.map_or_else(grows, |(action, own)| {
            format!("{action} {own} {}", when(finding.provocation))
        })
    };
    match finding.verdict {
        Verdict::Leak => format!("{}, and {}.", keeps(), why_it_stays(finding)),
        Verdict::Bounded => match growth::limit(finding) {
            Some(limit) => format!("{}, but that stops at {limit}.", grows()),
            None => format!("{}, but only up to a point.", grows()),
        },
        Verdict::Session => {
            let gain =
                growth::gains(finding.kind, finding.objects_per_round, finding.bytes_per_round);
            let gain = gain.filter(|_| finding.script.is_some()).map(|own| own + " ");
            format!("Each new session adds {}to {name}.", gain.unwrap_or_default())
        }
        Verdict::Data => match &action {
            Some(action) => format!("{action} stores rows in the app's in-process database."),
            None => "The app stores rows in its in-process database.".into(),
        },
        _ => format!("{}, which may be a leak.", keeps()),
    }
}

pub(super) fn of_place(finding: &Finding, place: &Place, summary: &Summary) -> String {
    let action = action::name(place.scripts.first(), &place.step, summary);
    let keeps = growth::keeps(finding.kind, place.objects_per_round, place.bytes_per_round);
    let keeps = keeps.map(|own| format!(" {own} {}", when(place.provocation))).unwrap_or_default();
    let stored = code::stack(&place.stored_at).map(|own| format!(", stored at {own}"));
    format!("{}{keeps}{}", action.as_deref().unwrap_or("other code"), stored.unwrap_or_default())
}

fn when(provocation: Option<Provocation>) -> String {
    provocation.map_or("each time".into(), |own| format!("whenever {}", own.condition()))
}

fn hourly_gain(finding: &Finding) -> Option<String> {
    let bytes = finding.bytes_per_second.filter(|&bytes| bytes > 0.0)?;
    Some(format!("{} an hour", size((bytes * SECONDS_IN_AN_HOUR) as u64)))
}

fn growth_without_an_action(finding: &Finding) -> String {
    let gains = growth::gains(finding.kind, finding.objects_per_round, finding.bytes_per_round);
    match (hourly_gain(finding), finding.heap_share, gains) {
        (Some(gain), ..) => format!("gains {gain}"),
        (_, _, Some(gains)) => format!("gains {gains} with each repetition"),
        (_, Some(share), _) => format!("takes {:.0}% of the heap", share * 100.0),
        _ => "grows".into(),
    }
}

fn why_it_stays(finding: &Finding) -> &'static str {
    match (finding.kind, finding.removal_ran, finding.removed_at.is_empty()) {
        (Kind::Pool, ..) => "does not give it back",
        (Kind::File | Kind::Socket | Kind::Thread | Kind::Classloader, ..) => {
            "their number keeps rising"
        }
        (Kind::Native, ..) => "it is never released",
        (_, Some(false), true) => "nothing ever removes it",
        (_, Some(false), false) => "the code that could remove it never ran",
        _ => "the total keeps rising",
    }
}
