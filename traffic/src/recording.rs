//! Copies requests and answers as they stream through the proxy.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body as _, Bytes, Frame, Incoming, SizeHint};
use hyper::header::{ACCEPT, CONTENT_DISPOSITION, CONTENT_TYPE};
use hyper::http::{request, response};

use crate::learn::is_repeatable;
use crate::proxy::Body;
use crate::rate_limit::is_postponed;
use crate::round::{EVENTS, Exchange, MAX_BODY_BYTES, is_event_stream};
use crate::routine::Leaving;
use crate::session_ids::SessionIds;
use crate::socket_recording::SocketRecording;
use crate::unpacking::unpack;

/// A page that polls cannot fill the memory.
const MAX_EXCHANGES: usize = 2_000;
const MAX_EXCHANGES_OF_A_SUITE: usize = 20_000;
const MAX_FILES: usize = 200;
/// A request that is open for longer when its round ends is taken to wait for news.
const LONG_POLL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Recordings {
    current: Vec<Recording>,
    pub(crate) sockets: Vec<SocketRecording>,
    pub(crate) has_binary_messages: bool,
    /// Whether a round may be as long as a whole suite's run.
    is_long: bool,
    /// The requests of this round that were past the limit.
    pub(crate) dropped: u64,
    /// By path, the latest request for each file in any round, without its answer.
    pub(crate) files: BTreeMap<String, Exchange>,
}

impl Recordings {
    pub(crate) fn new(is_long: bool) -> Self {
        Self { is_long, ..Self::default() }
    }

    pub(crate) fn add(&mut self, recording: &Recording) {
        if self.current.len() < if self.is_long { MAX_EXCHANGES_OF_A_SUITE } else { MAX_EXCHANGES }
        {
            self.current.push(recording.clone());
        } else {
            self.dropped += 1;
        }
    }

    pub(crate) fn add_file(&mut self, exchange: &Exchange) {
        if self.files.len() < MAX_FILES {
            let request = Exchange {
                method: exchange.method.clone(),
                target: exchange.target.clone(),
                headers: exchange.headers.clone(),
                given_ids: exchange.given_ids.clone(),
                ..Exchange::default()
            };
            self.files.insert(request.path().into(), request);
        }
    }

    pub(crate) fn answered(&self) -> usize {
        self.current.iter().filter(|recording| recording.state().is_answered).count()
    }

    /// The requests that have begun to be answered or that wait for news, in the order in which
    /// they were sent; and then what went through WebSockets.
    pub(crate) fn take(&mut self) -> Vec<Exchange> {
        let mut answered = Vec::new();
        self.dropped = 0;
        for recording in std::mem::take(&mut self.current) {
            let is_under_way = Arc::strong_count(&recording.0) > 1;
            let mut state = recording.state();
            let leaves = state.leaving(is_under_way);
            let mut exchange = finished(std::mem::take(&mut state.exchange));
            if is_for_a_file(&exchange) {
                self.add_file(&exchange);
            } else if leaves.is_some() {
                exchange = Exchange { leaves, is_whole: true, answer: Vec::new(), ..exchange };
            }
            answered.extend((state.is_answered || exchange.leaves.is_some()).then_some(exchange));
        }
        self.sockets.retain(|socket| {
            let is_open = socket.is_open();
            let exchanges = socket.take_exchanges();
            self.has_binary_messages |= exchanges.is_none();
            answered.extend(exchanges.unwrap_or_default());
            is_open
        });
        answered
    }
}

/// A browser that leaves a page does not wait for its pictures.
fn is_for_a_file(exchange: &Exchange) -> bool {
    exchange.method.is_safe()
        && match exchange.is_whole {
            true => !is_repeatable(exchange),
            false => exchange.header(ACCEPT).starts_with("image/"),
        }
}

fn finished(mut exchange: Exchange) -> Exchange {
    match unpack(&exchange.answer_headers, std::mem::take(&mut exchange.answer).into()) {
        Ok(content) => exchange.answer = content.into(),
        Err(_) => exchange.is_whole = false,
    }
    // The app's own answer is still to come, so nothing may be learned from this one.
    exchange.is_whole &= !is_postponed(exchange.status, &exchange.answer_headers);
    exchange
}

#[derive(Clone)]
pub(crate) struct Recording(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    exchange: Exchange,
    is_answered: bool,
    is_too_large: bool,
}

impl State {
    /// A request that the browser has given up, as it does when it leaves a page, is no stream.
    fn leaving(&self, is_under_way: bool) -> Option<Leaving> {
        let own = &self.exchange;
        let is_stream = own.header(ACCEPT) == EVENTS || is_event_stream(&own.answer_headers);
        let has_lasted = is_under_way && own.sent.is_some_and(|sent| sent.elapsed() > LONG_POLL);
        // The browser keeps no download, and stops as soon as it sees that it has one.
        let kind = own.answer_headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let is_a_download = own.answer_headers.contains_key(CONTENT_DISPOSITION)
            || (own.header(ACCEPT).contains("html")
                && kind.is_some_and(|own| !own.contains("html")))
            || (self.is_too_large && own.method.is_safe());
        match () {
            () if own.is_whole || !own.status.is_success() => None,
            () if is_a_download && !is_stream && (own.method.is_safe() || !self.is_too_large) => {
                Some(Leaving::Downloaded)
            }
            () if !(is_stream || has_lasted && own.method.is_safe()) => None,
            () if self.is_answered => Some(Leaving::Answered),
            () => Some(Leaving::Unanswered),
        }
    }
}

impl Recording {
    pub(crate) fn of(request: &request::Parts, given_ids: SessionIds) -> Self {
        let exchange = Exchange {
            sent: Some(std::time::Instant::now()),
            method: request.method.clone(),
            target: request.uri.path_and_query().map_or("/", |target| target.as_str()).into(),
            headers: request.headers.clone(),
            given_ids,
            ..Exchange::default()
        };
        Self(Arc::new(Mutex::new(State { exchange, ..State::default() })))
    }

    pub(crate) fn request(&self) -> Exchange {
        self.state().exchange.clone()
    }

    pub(crate) fn request_body(&self, body: Incoming) -> Body {
        Tee { body, recording: self.clone(), is_answer: false }.boxed()
    }

    pub(crate) fn answer(&self, head: &response::Parts, body: Incoming) -> Body {
        let mut state = self.state();
        state.is_answered = true;
        (state.exchange.status, state.exchange.answer_headers) =
            (head.status, head.headers.clone());
        state.exchange.is_whole = body.is_end_stream() && !state.is_too_large;
        Tee { body, recording: self.clone(), is_answer: true }.boxed()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Tee {
    body: Incoming,
    recording: Recording,
    is_answer: bool,
}

impl hyper::body::Body for Tee {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, hyper::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        let State { exchange, is_too_large, .. } = &mut *self.recording.state();
        let copy = if self.is_answer { &mut exchange.answer } else { &mut exchange.body };
        if let Some(data) = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
            *is_too_large |= copy.len() + data.len() > MAX_BODY_BYTES;
            copy.extend_from_slice(if *is_too_large { &[] } else { data });
        }
        let has_ended = frame.is_none() || self.body.is_end_stream();
        exchange.is_whole |= self.is_answer && has_ended && !*is_too_large;
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
