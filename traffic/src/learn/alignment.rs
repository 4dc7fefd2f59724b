//! Finds the same request in several rounds.

use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, ETAG, LAST_MODIFIED};

use super::fields::{Section, sections};
use crate::round::{Exchange, Round};

const FILE_TYPES: &[&str] = &["css", "javascript", "image/", "font"];

/// One request as one round had it.
pub(super) struct Sighting<'a> {
    pub(super) round: usize,
    pub(super) exchange: &'a Exchange,
    pub(super) sections: Vec<Section>,
}

/// For each request of the first round that is worth repeating, its sightings, that round's first.
pub(super) fn align(rounds: &[Round]) -> Vec<Vec<Sighting<'_>>> {
    let sighting = |round, exchange| Sighting { round, exchange, sections: sections(exchange) };
    let mut steps: Vec<_> = repeatable(&rounds[0]).map(|first| vec![sighting(0, first)]).collect();
    for (index, round) in rounds.iter().enumerate().skip(1) {
        let mut unmatched: Vec<&Exchange> = repeatable(round).collect();
        for is_same in [has_same_path, differs_in_an_id] {
            for step in steps.iter_mut().filter(|step| step.iter().all(|s| s.round != index)) {
                let first = step[0].exchange;
                let is_match =
                    |other: &&Exchange| other.method == first.method && is_same(first, other);
                if let Some(position) = unmatched.iter().position(is_match) {
                    step.push(sighting(index, unmatched.remove(position)));
                }
            }
        }
    }
    steps
}

fn repeatable(round: &Round) -> impl Iterator<Item = &Exchange> {
    round.exchanges.iter().filter(|exchange| is_repeatable(exchange))
}

/// An answer that never ended is a stream, and files run none of the app's code.
pub(crate) fn is_repeatable(exchange: &Exchange) -> bool {
    let headers = &exchange.answer_headers;
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let is_file = FILE_TYPES.iter().any(|file| kind.contains(file))
        && (headers.contains_key(LAST_MODIFIED) || headers.contains_key(ETAG));
    exchange.is_whole && !is_file && exchange.status != StatusCode::NOT_MODIFIED
}

fn segments(exchange: &Exchange) -> impl Iterator<Item = &str> {
    exchange.target.split(['?', ';']).next().unwrap_or_default().split('/')
}

fn has_same_path(a: &Exchange, b: &Exchange) -> bool {
    segments(a).eq(segments(b))
}

fn differs_in_an_id(a: &Exchange, b: &Exchange) -> bool {
    let differences = segments(a).zip(segments(b)).filter(|(a, b)| a != b).count();
    segments(a).count() == segments(b).count() && differences <= 2 && a.status == b.status
}
