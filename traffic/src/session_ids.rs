//! The session ids that some requests know of, which must be in nothing that is stored.

use std::collections::BTreeMap;

use hyper::HeaderMap;
use hyper::header::{COOKIE, SET_COOKIE};

use crate::round::Exchange;
use crate::routine::Routine;
use crate::sessions::{MIN_ID_LENGTH, is_opaque, is_session_name, is_token_name};
use crate::text::{Encoding, Piece, Text};

/// By each id, the name of its cookie, parameter or header.
#[derive(Clone, Default)]
pub(crate) struct SessionIds(BTreeMap<String, String>);

impl SessionIds {
    /// Those in the headers that the user gives for each request.
    pub(crate) fn given_in(headers: &HeaderMap) -> Self {
        let mut ids = Self::default();
        for (name, value) in headers {
            let value = value.to_str().unwrap_or_default();
            if name == COOKIE {
                let cookies = value.split(';').filter_map(|own| own.trim().split_once('='));
                ids.add(cookies.filter(|(name, id)| is_session_name(name) || is_opaque(id)));
            } else if is_token_name(name.as_str()) {
                ids.add(value.rsplit(' ').next().map(|id| (name.as_str(), id)));
            }
        }
        ids
    }

    pub(crate) fn of<'a>(exchanges: impl IntoIterator<Item = &'a Exchange>) -> Self {
        let mut ids = Self::default();
        for exchange in exchanges {
            let set = exchange.answer_headers.get_all(SET_COOKIE).iter();
            let set = set.filter_map(|own| own.to_str().ok()?.split(';').next()?.split_once('='));
            // A setting may be kept in a cookie such as `session_language`.
            let is_id = |(name, id): &(&str, &str)| {
                is_session_name(name) && is_opaque(id.trim_matches('"'))
            };
            ids.add(exchange.cookies().chain(set).filter(is_id));
            let headers = exchange.headers.iter().filter(|(name, _)| *name != COOKIE);
            let headers = headers.filter_map(|(_, value)| value.to_str().ok());
            let body = String::from_utf8_lossy(&exchange.body);
            ids.add(headers.chain([&*exchange.target, &body]).flat_map(scenario::session_ids_in));
            ids.0.extend(exchange.given_ids.0.clone());
        }
        ids
    }

    fn add<'a>(&mut self, named: impl IntoIterator<Item = (&'a str, &'a str)>) {
        for (name, id) in named {
            let id = id.trim_matches('"');
            // A server in a cluster adds its own name, and not in every place.
            let bare = id.split(['.', '!']).next().filter(|bare| is_opaque(bare));
            for id in bare.into_iter().chain([id]).filter(|id| id.len() >= MIN_ID_LENGTH) {
                self.0.entry(id.into()).or_insert_with(|| name.into());
            }
        }
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Each id's name, the id, and how it may be spelled. An id comes before one that it starts with.
    fn spellings(&self) -> impl Iterator<Item = (&str, &str, Encoding, String)> {
        self.0.iter().rev().flat_map(|(id, name)| {
            [Encoding::Plain, Encoding::Path, Encoding::Form]
                .map(|encoding| (&**name, &**id, encoding, encoding.encode(id).into()))
        })
    }

    /// The text with `***` for each id.
    pub(crate) fn masked(&self, text: &str) -> String {
        self.spellings().fold(text.into(), |text, (.., spelled)| text.replace(&spelled, "***"))
    }

    /// The text with zeros for each id, as an example for new values.
    pub(crate) fn blanked(&self, text: &str) -> String {
        self.spellings().fold(text.into(), |text, (.., spelled)| {
            text.replace(&spelled, &"0".repeat(spelled.len()))
        })
    }

    /// Where the last id in a text ends.
    pub(crate) fn end_of_last(&self, text: &str) -> Option<usize> {
        self.spellings().filter_map(|(.., own)| Some(text.rfind(&own)? + own.len())).max()
    }

    /// Makes a secret of each id that the routine's requests spell out. They are sent as before.
    pub(crate) fn hide_in(&self, routine: &mut Routine) {
        let mut steps = std::mem::take(&mut routine.steps);
        for (name, id, encoding, spelled) in self.spellings() {
            let has_it = |text: &&mut Text| {
                text.0
                    .iter()
                    .any(|own| matches!(own, Piece::Literal(own) if own.contains(&spelled)))
            };
            for step in &mut steps {
                let others = step.headers.values_mut().chain(step.probes.values_mut());
                for text in others.chain([&mut step.target, &mut step.body]).filter(has_it) {
                    text.put_slot("", &spelled, &routine.add_secret(name, id, false), encoding);
                    step.is_secret = true;
                }
            }
        }
        routine.steps = steps;
    }
}
