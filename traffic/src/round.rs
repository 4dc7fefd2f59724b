use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::Instant;

use hyper::header::{ACCEPT_RANGES, AsHeaderName, CONTENT_TYPE, COOKIE, LAST_MODIFIED, LOCATION};
use hyper::{HeaderMap, Method, StatusCode};
use url::{Position, Url};

use crate::extractor::Extractor;
use crate::learn::{has_new_address, is_repeatable};
use crate::refusal::Reply;
use crate::routine::{Leaving, Socket};
use crate::session_ids::SessionIds;

pub(crate) const MAX_BODY_BYTES: usize = 16 * 1024 * 1024;
pub(crate) const EVENTS: &str = "text/event-stream";

/// One request to the app, and its answer.
#[derive(Clone, Default)]
pub(crate) struct Exchange {
    pub(crate) sent: Option<Instant>,
    pub(crate) method: Method,
    /// The path and the query.
    pub(crate) target: String,
    pub(crate) headers: HeaderMap,
    /// Those in the user's own headers, which were sent too and are not recorded.
    pub(crate) given_ids: SessionIds,
    pub(crate) body: Vec<u8>,
    pub(crate) status: StatusCode,
    pub(crate) answer_headers: HeaderMap,
    pub(crate) answer: Vec<u8>,
    /// Whether both bodies have ended, within the limits.
    pub(crate) is_whole: bool,
    /// The values of its query that were seen to change from one time to the next.
    pub(crate) new_values: Vec<String>,
    /// Whether it comes from a user's file, of whose cookies none may be stored.
    pub(crate) is_recorded_elsewhere: bool,
    /// Its route, where that need not be guessed.
    pub(crate) route: Option<String>,
    /// Whether the answer's body was not recorded, and is at most a guess.
    pub(crate) lacks_answer: bool,
    /// Set if the browser did not see it end.
    pub(crate) leaves: Option<Leaving>,
    /// Set if it uses a WebSocket. Its body is then a message.
    pub(crate) socket: Option<Socket>,
}

impl Exchange {
    /// The method and the path, without the parts that may hold a session id.
    fn name(&self) -> String {
        let path = self.target.split(['?', ';']).next().unwrap_or_default();
        format!("{} {}", self.method, SessionIds::of([self]).masked(path))
    }

    pub(crate) fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub(crate) fn query(&self) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
        url::form_urlencoded::parse(self.target.split_once('?').unwrap_or_default().1.as_bytes())
    }

    /// A header of the request, or nothing.
    pub(crate) fn header(&self, name: impl AsHeaderName) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub(crate) fn reply(&self, writes: bool) -> Reply<'_> {
        let (status, headers) = (self.status, &self.answer_headers);
        Reply { writes, sent: &self.body, status, headers, body: &self.answer }
    }

    pub(crate) fn matches(&self, extractor: &Extractor) -> Vec<String> {
        extractor.matches(&self.answer_headers, &self.answer, "")
    }

    /// Servers offer ranges of what they read from disk, pages included. An address that is new
    /// each time may still cost them memory.
    pub(crate) fn is_from_disk(&self) -> bool {
        [ACCEPT_RANGES, LAST_MODIFIED].iter().all(|name| self.answer_headers.contains_key(name))
            && !has_new_address(self)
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
    pub(crate) has_binary_messages: bool,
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

    /// Whether anything went to the app through a tunnel, as a WebSocket's messages do.
    pub fn used_a_tunnel(&self) -> bool {
        self.tunnelled
    }

    /// Whether it used a WebSocket that only a browser can use again: one with binary messages.
    pub fn needs_a_browser(&self) -> bool {
        self.has_binary_messages
    }

    /// How many requests the app has answered, those for files included.
    pub fn answered(&self) -> u64 {
        self.exchanges.len() as u64
    }

    /// Whether the app was asked for more than files.
    pub fn ran_code(&self) -> bool {
        self.tunnelled || self.requests().next().is_some()
    }

    /// The method and the target of each request that was for more than a file.
    pub fn requests(&self) -> impl Iterator<Item = (&str, &str)> {
        let for_code =
            self.exchanges.iter().filter(|own| is_repeatable(own) && !own.is_from_disk());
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

/// The path and the query to which the answer to `target` redirects, on whichever host.
pub(crate) fn redirect_target(target: &str, answer: &HeaderMap) -> Option<String> {
    let from = Url::parse(&format!("http://app.invalid{target}")).ok()?;
    let to = from.join(str::from_utf8(answer.get(LOCATION)?.as_bytes()).ok()?).ok()?;
    Some(to[Position::BeforePath..Position::AfterQuery].into())
}

pub(crate) fn is_event_stream(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(EVENTS.as_bytes()))
}

fn is_error(exchange: &Exchange) -> bool {
    exchange.status.is_client_error() || exchange.status.is_server_error()
}
