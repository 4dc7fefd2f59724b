//! Repeats a routine, one request at a time.

mod connection;
mod visitor;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use http_body_util::Full;
use hyper::Request;
use hyper::body::Bytes;
use hyper::header::{CONNECTION, COOKIE, HOST};
use memchr::memmem;
use supervise::Cancel;
use tokio::runtime::Runtime;
use url::{Position, Url};

use crate::Access;
use crate::learn::is_repeatable;
use crate::round::{Exchange, Round, redirect_target};
use crate::routine::{ORIGIN, Routine, Source, Step};
use crate::sessions::{self, MAX_SESSION_IDS};
use crate::text::{Encoding, Text};
use connection::{Answer, Connection};
use scenario::shaped_like;
pub use visitor::Visitor;

/// The name of the value that holds where the last answer redirected to.
const REDIRECT: &str = "redirect";
/// Each pause is longer by this, so a job has about 5 s.
const POLL_PAUSE: Duration = Duration::from_millis(10);
const MAX_POLLS: u32 = 32;

/// Why a round was not like the browser's.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Miss {
    /// The answer was another one.
    #[error("{0}")]
    Unlike(String),
    /// The answer was a 5xx, which the browser's was not.
    #[error("{0}")]
    ServerError(String),
    /// There was no answer, or one past a limit.
    #[error("{0}")]
    NoAnswer(String),
}

/// Sends a routine's requests to one origin, and to no other.
pub struct Player {
    /// Both hold descriptors, so they are made for the first play after a rest.
    line: Option<(Connection, Runtime)>,
    url: Url,
    access: Access,
    cancel: Cancel,
    rounds: Rounds,
}

struct Rounds {
    routine: Routine,
    origin: String,
    host: String,
    serial: u64,
    requests_sent: u64,
    /// The last time that was sent, in milliseconds.
    clock: u128,
    session_ids: HashSet<String>,
    renewing: BTreeSet<usize>,
}

impl Player {
    /// A player for the app at `url`.
    pub fn new(url: &Url, routine: Routine, cancel: &Cancel) -> io::Result<Self> {
        Self::with_access(url, &Access::default(), routine, cancel)
    }

    /// The same for an app that needs headers or a certificate authority of its own.
    pub fn with_access(
        url: &Url,
        access: &Access,
        routine: Routine,
        cancel: &Cancel,
    ) -> io::Result<Self> {
        // A wrong address or certificate is an error now, and not a miss later.
        Connection::new(url, access, cancel.clone())?;
        let rounds = Rounds {
            routine,
            origin: url.origin().ascii_serialization(),
            host: url[Position::BeforeHost..Position::AfterPort].into(),
            requests_sent: 0,
            clock: 0,
            // A second run against the same app must send new values too.
            serial: fastrand::u64(1 << 40..1 << 41),
            session_ids: HashSet::new(),
            renewing: BTreeSet::new(),
        };
        Ok(Self {
            line: None,
            url: url.clone(),
            access: access.clone(),
            cancel: cancel.clone(),
            rounds,
        })
    }

    /// Closes its connection. It holds no descriptor until the next play.
    pub fn rest(&mut self) {
        self.line = None;
    }

    /// How many requests it has sent, probes included.
    pub fn requests_sent(&self) -> u64 {
        self.rounds.requests_sent
    }

    fn open(&self) -> io::Result<(Connection, Runtime)> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok((Connection::new(&self.url, &self.access, self.cancel.clone())?, runtime))
    }

    /// What is played.
    pub fn routine(&self) -> &Routine {
        &self.rounds.routine
    }

    /// Sends these steps once, with new values for the inputs in `varied`.
    pub fn play(
        &mut self,
        visitor: &mut Visitor,
        steps: Range<usize>,
        varied: &BTreeSet<String>,
    ) -> Result<(), Miss> {
        let line = self.line.take().map_or_else(|| self.open(), Ok);
        let line = line.map_err(|error| Miss::NoAnswer(format!("nothing can be sent: {error}")))?;
        let (connection, runtime) = self.line.insert(line);
        runtime.block_on(self.rounds.play(connection, visitor, steps, varied))
    }

    /// Sends the round's requests for files as the browser did, on a connection of their own. No
    /// routine has them, and an app that serves its own files runs code for them.
    pub fn ask_for_files(&mut self, round: &Round) {
        let Ok((mut connection, runtime)) = self.open() else { return };
        let is_for_a_file =
            |own: &&Exchange| own.is_whole && own.method.is_safe() && !is_repeatable(own);
        for exchange in round.exchanges.iter().filter(is_for_a_file) {
            let request = Request::builder().method(&exchange.method).uri(&exchange.target);
            let Ok(mut request) = request.body(Full::default()) else { continue };
            *request.headers_mut() = exchange.headers.clone();
            self.rounds.requests_sent += 1;
            // Only the code that it runs matters, so any answer will do.
            let _ = runtime.block_on(connection.send(request));
        }
    }

    /// The session ids that the app has handed out.
    pub fn session_ids(&self) -> impl Iterator<Item = &str> {
        self.rounds.session_ids.iter().map(String::as_str)
    }

    /// The steps that were seen to replace a visitor's session, or that sign in or out.
    pub fn session_boundaries(&self) -> BTreeSet<usize> {
        let steps = self.rounds.routine.steps.iter().enumerate();
        let by_name = steps.filter(|(_, step)| sessions::signs_in_or_out(step));
        by_name.map(|(index, _)| index).chain(self.rounds.renewing.iter().copied()).collect()
    }
}

impl Rounds {
    async fn play(
        &mut self,
        connection: &mut Connection,
        visitor: &mut Visitor,
        steps: Range<usize>,
        varied: &BTreeSet<String>,
    ) -> Result<(), Miss> {
        self.choose_values(visitor, &steps, varied);
        for index in steps.start..steps.end.min(self.routine.steps.len()) {
            let step = &self.routine.steps[index];
            if step.follows && !visitor.values.contains_key(REDIRECT) {
                continue;
            }
            let request = self.request(step, None, visitor)?;
            let (uri, sent) = (request.uri().clone(), request.body().clone());
            let mut polls = 0;
            let (head, body) = loop {
                self.requests_sent += 1;
                let (head, body) = send(connection, step, request.clone().map(Full::new)).await?;
                let mut awaited = step.extract.values().filter(|own| own.awaited);
                let is_there = awaited.all(|own| own.find(&head.headers, &body, "").is_some());
                if is_there || polls == MAX_POLLS || !head.status.is_success() {
                    break (head, body);
                }
                polls += 1;
                tokio::time::sleep(POLL_PAUSE * polls).await;
            };
            visitor.values.remove(REDIRECT);
            if head.status.is_redirection() {
                let to = redirect_target(&uri.to_string(), &head.headers);
                visitor.values.extend(to.map(|to| (REDIRECT.into(), to)));
            }
            if let Err(difference) = step.expect.check(&sent, head.status, &head.headers, &body) {
                return Err(miss(step, &difference, &(head, body)));
            }
            let mut changed = visitor.take_cookies(uri.path(), &head.headers);
            for (name, extractor) in &step.extract {
                let near = extractor.near.fill(|name| visitor.values.get(name).map(String::as_str));
                let value = near.ok().and_then(|near| extractor.find(&head.headers, &body, &near));
                if value.is_none() && extractor.optional {
                    continue;
                }
                let value = value.ok_or_else(|| {
                    Miss::Unlike(format!("{} is answered without `{name}`", step.name()))
                })?;
                if sessions::is_session_name(name) && self.session_ids.len() < MAX_SESSION_IDS {
                    self.session_ids.insert(value.clone());
                }
                if visitor.values.insert(name.clone(), value.clone()) != Some(value) {
                    changed.push(name.clone());
                }
            }
            if visitor.is_returning && changed.iter().any(|name| sessions::is_session_name(name)) {
                self.renewing.insert(index);
            }
            if !changed.is_empty() && self.session_ids.len() < MAX_SESSION_IDS {
                self.session_ids.extend(sessions::ids_in(&uri, &head.headers).map(String::from));
            }
            for (_, target) in step.probes.iter().filter(|(input, _)| varied.contains(*input)) {
                let request = self.request(step, Some(target), visitor)?;
                self.requests_sent += 1;
                let (head, _) = send(connection, step, request.map(Full::new)).await?;
                visitor.take_cookies(uri.path(), &head.headers);
            }
        }
        visitor.is_returning |= steps.end >= self.routine.steps.len();
        Ok(())
    }

    fn choose_values(
        &mut self,
        visitor: &mut Visitor,
        steps: &Range<usize>,
        varied: &BTreeSet<String>,
    ) {
        self.serial += 1;
        let now = SystemTime::now();
        let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // Several rounds fit into a millisecond, and each needs a time of its own.
        self.clock = since_epoch.as_millis().max(self.clock + 1);
        let (serial, earlier) =
            (self.serial, &self.routine.steps[..steps.start.min(self.routine.steps.len())]);
        let so_far = self.routine.steps.iter().take(steps.end).flat_map(Step::slots);
        for (name, source) in &self.routine.values {
            let is_set = visitor.values.contains_key(name);
            let value = match source {
                Source::Typed { .. } if is_set && !varied.contains(name) => continue,
                // A visitor that has only signed in goes on to other routines, with other texts.
                Source::Typed { .. } if !so_far.clone().any(|slot| slot == name) => continue,
                Source::Typed { example, .. }
                | Source::Language { example }
                | Source::Agent { example }
                    if !varied.contains(name) =>
                {
                    example.clone()
                }
                // What the page made in an earlier step lasts as long as that step's other effects.
                Source::Random { .. }
                    if is_set && earlier.iter().flat_map(Step::slots).any(|slot| slot == name) =>
                {
                    continue;
                }
                Source::Typed { pool, .. } if !pool.is_empty() => {
                    pool[serial as usize % pool.len()].clone()
                }
                Source::Typed { example, .. } | Source::Random { example } => {
                    // Texts that differed must not become equal: a new title may have to be unlike the old one.
                    let offset = example
                        .bytes()
                        .fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
                    shaped_like(example, serial + u64::from(offset))
                }
                // BCP 47 allows a language of six letters.
                Source::Language { example } => {
                    format!("{}-US,{example}", shaped_like("qaaaaa", serial))
                }
                Source::Agent { example } => format!("{example} Build/{serial}"),
                Source::Milliseconds => self.clock.to_string(),
                Source::Seconds => since_epoch.as_secs().to_string(),
                Source::Timestamp => humantime::format_rfc3339_millis(now).to_string(),
                Source::Cookie { .. } => continue,
            };
            visitor.values.insert(name.clone(), value);
        }
    }

    fn request(
        &self,
        step: &Step,
        probe: Option<&Text>,
        visitor: &mut Visitor,
    ) -> Result<Request<Bytes>, Miss> {
        for (name, source) in &self.routine.values {
            if let Source::Cookie { name: cookie } = source
                && let Some(value) =
                    visitor.cookie(cookie).map(|value| Encoding::Path.decode(value))
            {
                visitor.values.insert(name.clone(), value);
            }
        }
        let value = |name: &str| match self.routine.values.get(name) {
            // One thing is new at a time: an error page in a new language is another matter.
            Some(Source::Language { example } | Source::Agent { example }) if probe.is_some() => {
                Some(example.as_str())
            }
            _ if name == ORIGIN => Some(self.origin.as_str()),
            _ => visitor.values.get(name).map(String::as_str),
        };
        let fill = |text: &Text| {
            text.fill(value).map_err(|name| {
                Miss::Unlike(format!("{} needs `{name}`, which nothing has provided", step.name()))
            })
        };
        let target = match visitor.values.get(REDIRECT).filter(|_| step.follows) {
            Some(to) => to.clone(),
            None => fill(probe.unwrap_or(&step.target))?,
        };
        // With a whole address for its target, a request asks the app to act as a proxy.
        if !target.starts_with('/') {
            return Err(Miss::Unlike(format!("the target of {} is no path", step.name())));
        }
        let mut request =
            Request::builder().method(step.method.as_str()).uri(&target).header(HOST, &self.host);
        request = request.header(CONNECTION, "keep-alive");
        let mut cookies = String::new();
        for (name, text) in &step.headers {
            match name.as_str() {
                "cookie" => cookies = fill(text)?,
                _ => request = request.header(name, fill(text)?),
            }
        }
        let cookies =
            visitor.cookies_for(target.split(['?', ';']).next().unwrap_or_default(), cookies);
        if !cookies.is_empty() {
            request = request.header(COOKIE, cookies);
        }
        let body = fill(&step.body)?;
        let body: Vec<u8> =
            if step.binary { body.chars().map(|c| c as u8).collect() } else { body.into() };
        request
            .body(body.into())
            .map_err(|error| Miss::Unlike(format!("{} cannot be sent: {error}", step.name())))
    }
}

async fn send(
    connection: &mut Connection,
    step: &Step,
    request: Request<Full<Bytes>>,
) -> Result<Answer, Miss> {
    connection
        .send(request)
        .await
        .map_err(|error| Miss::NoAnswer(format!("{} gets no answer: {error}", step.name())))
}

fn miss(step: &Step, difference: &str, (head, body): &Answer) -> Miss {
    let message = format!("{} is answered {difference}", step.name());
    match head.status.is_server_error() {
        true if memmem::find(body, b"OutOfMemoryError").is_some() => {
            Miss::ServerError(message + " (OutOfMemoryError)")
        }
        true => Miss::ServerError(message),
        false => Miss::Unlike(message),
    }
}
