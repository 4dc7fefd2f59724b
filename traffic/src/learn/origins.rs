//! Finds where the server handed out a value that a later request carries.

use hyper::header::SET_COOKIE;
use memchr::memmem;

use super::alignment::Sighting;
use crate::extractor::Extractor;
use crate::session_ids::SessionIds;
use crate::text::{Encoding, whole_matches};

const MAX_MATCHES: usize = 16;
/// Longer is safer, but must not reach into something else that changes.
const CONTEXT_LENGTHS: [usize; 6] = [32, 20, 12, 8, 4, 0];
const ENCODINGS: [Encoding; 5] =
    [Encoding::Plain, Encoding::Html, Encoding::Json, Encoding::Form, Encoding::Path];

/// A field's value in each round that has it, the first round's first.
pub(super) type Values<'a> = [(usize, &'a str)];

/// The latest of `steps` whose answer has the value in every round, and how to find it there.
pub(super) fn extractor(
    steps: &[Vec<Sighting>],
    values: &Values,
    session_ids: &SessionIds,
) -> Option<(usize, Extractor)> {
    steps.iter().enumerate().rev().find_map(|(index, step)| {
        let works = |extractor: &Extractor| {
            step.iter().all(|Sighting { round, exchange, .. }| {
                let wanted = values.iter().find(|(of, _)| of == round).map(|&(_, value)| value);
                wanted.is_none()
                    || extractor.find(&exchange.answer_headers, &exchange.answer, "").as_deref()
                        == wanted
            })
        };
        let first = step[0].exchange;
        let headers = first.answer_headers.iter().filter(|(name, _)| *name != SET_COOKIE);
        let headers = headers.map(|(name, value)| (Some(name.as_str()), value.as_bytes()));
        let mut texts = headers.chain([(None, first.answer.as_slice())]);
        let found = texts.find_map(|(header, text)| {
            candidates(header, &String::from_utf8_lossy(text), values[0].1, session_ids)
                .into_iter()
                .find(works)
        });
        found.map(|extractor| (index, extractor))
    })
}

fn candidates(
    header: Option<&str>,
    text: &str,
    value: &str,
    session_ids: &SessionIds,
) -> Vec<Extractor> {
    let mut all = Vec::new();
    for encoding in ENCODINGS {
        let spelled = encoding.encode(value);
        if spelled == value && encoding != Encoding::Plain {
            continue;
        }
        // What comes before the value is stored, and must have no part of a session id.
        let with_limit = |at: usize| (at, session_ids.end_of_last(&text[..at]).unwrap_or(0));
        let matches: Vec<_> =
            whole_matches(text, &spelled).take(MAX_MATCHES).map(with_limit).collect();
        for (length, &(at, limit)) in
            CONTEXT_LENGTHS.iter().flat_map(|&l| matches.iter().map(move |at| (l, at)))
        {
            let start = text.floor_char_boundary(at.saturating_sub(length)).max(limit);
            let after = &text[start..at];
            let count = |part: &str| memmem::find_iter(part.as_bytes(), after).count() as i64;
            let until = text[at + spelled.len()..].chars().next();
            // A new row may be the last of a list that grows.
            for index in [count(&text[..start]), -count(&text[at..]) - 1] {
                if !after.is_empty() || at == 0 {
                    let index = if after.is_empty() { 0 } else { index };
                    let (header, after) = (header.map(Into::into), after.into());
                    all.push(Extractor {
                        header,
                        after,
                        until,
                        index,
                        encoding,
                        ..Extractor::default()
                    });
                }
            }
        }
    }
    all
}

/// The cookie that has this value, as frameworks hand out tokens that the page copies to a header.
pub(super) fn cookie_with(sighting: &Sighting, value: &str) -> Option<String> {
    let mut cookies = sighting.exchange.cookies();
    cookies.find(|(_, own)| Encoding::Path.decode(own) == value).map(|(name, _)| name.into())
}
