use std::collections::BTreeSet;
use std::time::Instant;

use hyper::header::{ACCEPT_RANGES, COOKIE, LAST_MODIFIED};
use hyper::{HeaderMap, Method, StatusCode};

use crate::learn::is_repeatable;

pub(crate) const MAX_BODY_BYTES: usize = 16 * 1024 * 1024;

/// One request to the app, and its answer.
#[derive(Clone, Default)]
pub(crate) struct Exchange {
    pub(crate) sent: Option<Instant>,
    pub(crate) method: Method,
    /// The path and the query.
    pub(crate) target: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
    pub(crate) status: StatusCode,
    pub(crate) answer_headers: HeaderMap,
    pub(crate) answer: Vec<u8>,
    /// Whether both bodies have ended, within the limits.
    pub(crate) is_whole: bool,
}

impl Exchange {
    /// The method and the path, without the parts that may hold a session id.
    fn name(&self) -> String {
        format!("{} {}", self.method, self.target.split(['?', ';']).next().unwrap_or_default())
    }

    pub(crate) fn cookies(&self) -> impl Iterator<Item = (&str, &str)> {
        let headers = self.headers.get_all(COOKIE).iter().filter_map(|header| header.to_str().ok());
        headers.flat_map(|header| header.split("; ")).filter_map(|cookie| cookie.split_once('='))
    }
}

/// What the browser sent in one round. It holds passwords and session ids.
#[derive(Clone, Default)]
pub struct Round {
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) typed: Vec<String>,
    /// So many of the first exchanges only prepare a session.
    pub(crate) set_up: usize,
    /// Whether anything went to the app through a tunnel, as WebSockets do.
    pub(crate) tunnelled: bool,
    pub(crate) refused: BTreeSet<String>,
    pub(crate) unreachable: Option<String>,
}

impl Round {
    /// The same round, knowing the texts that were typed in it.
    #[must_use]
    pub fn with_typed(self, typed: Vec<String>) -> Self {
        Self { typed, ..self }
    }

    /// The last request that got a 5xx answer, as a sentence.
    pub fn server_error(&self) -> Option<String> {
        let failed = self.exchanges.iter().rfind(|exchange| exchange.status.is_server_error())?;
        let is_out_of_memory = String::from_utf8_lossy(&failed.answer).contains("OutOfMemoryError");
        let cause = if is_out_of_memory { ", an OutOfMemoryError" } else { "" };
        Some(format!("{} got status {}{cause}", failed.name(), failed.status.as_u16()))
    }

    /// Whether the app was sent anything.
    pub fn reached_app(&self) -> bool {
        self.tunnelled || !self.exchanges.is_empty()
    }

    /// Whether the app was asked for more than files.
    pub fn ran_code(&self) -> bool {
        self.tunnelled || self.requests().next().is_some()
    }

    /// The method and the target of each request that was for more than a file.
    pub fn requests(&self) -> impl Iterator<Item = (&str, &str)> {
        // Servers offer ranges of what they read from disk, pages included.
        let is_file = |own: &Exchange| {
            [ACCEPT_RANGES, LAST_MODIFIED].iter().all(|name| own.answer_headers.contains_key(name))
        };
        let for_code = self.exchanges.iter().filter(move |own| is_repeatable(own) && !is_file(own));
        for_code.map(|exchange| (exchange.method.as_str(), exchange.target.as_str()))
    }

    /// When each request that a routine would repeat was sent, and its method and path.
    pub fn request_names(&self) -> impl Iterator<Item = (Instant, String)> {
        let repeatable = self.exchanges.iter().filter(|own| is_repeatable(own));
        repeatable.filter_map(|own| Some((own.sent?, own.name())))
    }

    /// How many of the first steps of a routine that is learned from this round prepare a session.
    pub fn set_up_steps(&self) -> usize {
        self.exchanges.iter().take(self.set_up).filter(|exchange| is_repeatable(exchange)).count()
    }

    /// Why a request to the app got no answer, if one did not.
    pub fn unreachable(&self) -> Option<&str> {
        self.unreachable.as_deref()
    }

    /// The origins that the pages asked for and that were refused.
    pub fn refused(&self) -> impl Iterator<Item = &str> {
        self.refused.iter().map(String::as_str)
    }

    /// Whether the app answered every request with an error.
    pub fn has_only_errors(&self) -> bool {
        !self.tunnelled && self.count(is_error) == self.exchanges.len()
    }

    /// Whether the app took this round as well as `other`. A form that it rejects shows as an
    /// error, or as a page in place of a redirect; one that the browser rejects is never sent.
    pub fn is_accepted_like(&self, other: &Self) -> bool {
        let writes = |exchange: &Exchange| !exchange.method.is_safe() && !is_error(exchange);
        let redirected = |exchange: &Exchange| writes(exchange) && exchange.status.is_redirection();
        self.count(is_error) <= other.count(is_error)
            && self.count(writes) >= other.count(writes)
            && self.count(redirected) >= other.count(redirected)
    }

    fn count(&self, wanted: impl Fn(&Exchange) -> bool) -> usize {
        self.exchanges.iter().filter(|exchange| wanted(exchange)).count()
    }
}

fn is_error(exchange: &Exchange) -> bool {
    exchange.status.is_client_error() || exchange.status.is_server_error()
}
