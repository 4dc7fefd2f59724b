//! Finds the same request in several rounds.

use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, ETAG, LAST_MODIFIED};

use super::fields::{Section, sections};
use super::renewal::has_new_address;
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
    let set_up = rounds[0].set_up_steps();
    for (index, round) in rounds.iter().enumerate().skip(1) {
        // A round that keeps its session has no set-up, and its later requests are no part of one.
        let in_set_up = (0..).map(|at| at < round.set_up_steps());
        let mut unmatched: Vec<(&Exchange, bool)> = repeatable(round).zip(in_set_up).collect();
        for is_same in [has_same_path, differs_in_an_id] {
            let open = steps
                .iter_mut()
                .enumerate()
                .filter(|(_, step)| step.iter().all(|s| s.round != index));
            for (at, step) in open {
                let first = step[0].exchange;
                let is_match = |&(other, is_set_up): &(&Exchange, bool)| {
                    is_set_up == (at < set_up)
                        && other.method == first.method
                        && is_same(first, other)
                };
                if let Some(position) = unmatched.iter().position(is_match) {
                    step.push(sighting(index, unmatched.remove(position).0));
                }
            }
        }
    }
    steps
}

fn repeatable(round: &Round) -> impl Iterator<Item = &Exchange> {
    round.exchanges.iter().filter(|exchange| is_repeatable(exchange))
}

/// An answer that never ended is a stream, and files run none of the app's code. A file's address
/// that is new each time may still be kept.
pub(crate) fn is_repeatable(exchange: &Exchange) -> bool {
    exchange.is_whole
        && (!is_file(exchange) || has_new_address(exchange))
        && exchange.status != StatusCode::NOT_MODIFIED
}

pub(super) fn is_file(exchange: &Exchange) -> bool {
    let headers = &exchange.answer_headers;
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    exchange.method.is_safe()
        && FILE_TYPES.iter().any(|file| kind.contains(file))
        && (headers.contains_key(LAST_MODIFIED) || headers.contains_key(ETAG))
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
