//! Repeats a routine, one request at a time.

mod connection;
mod visitor;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::ops::Range;
use std::time::SystemTime;

use http_body_util::Full;
use hyper::Request;
use hyper::body::Bytes;
use hyper::header::{CONNECTION, COOKIE, HOST};
use memchr::memmem;
use supervise::Cancel;
use tokio::runtime::Runtime;
use url::{Position, Url};

use crate::Access;
use crate::routine::{ORIGIN, Routine, Source, Step};
use crate::sessions::{self, MAX_SESSION_IDS};
use crate::text::{Encoding, Text};
use connection::{Answer, Connection};
use scenario::shaped_like;
pub use visitor::Visitor;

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
    runtime: Runtime,
    rounds: Rounds,
}

struct Rounds {
    routine: Routine,
    origin: String,
    host: String,
    connection: Connection,
    serial: u64,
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
        let rounds = Rounds {
            routine,
            origin: url.origin().ascii_serialization(),
            host: url[Position::BeforeHost..Position::AfterPort].into(),
            connection: Connection::new(url, access, cancel.clone())?,
            // A second run against the same app must send new values too.
            serial: fastrand::u64(1 << 40..1 << 41),
            session_ids: HashSet::new(),
            renewing: BTreeSet::new(),
        };
        Ok(Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()?,
            rounds,
        })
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
        self.runtime.block_on(self.rounds.play(visitor, steps, varied))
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
        visitor: &mut Visitor,
        steps: Range<usize>,
        varied: &BTreeSet<String>,
    ) -> Result<(), Miss> {
        self.choose_values(visitor, &steps, varied);
        for index in steps.start..steps.end.min(self.routine.steps.len()) {
            let step = &self.routine.steps[index];
            let request = self.request(step, None, visitor)?;
            let uri = request.uri().clone();
            let (head, body) = send(&mut self.connection, step, request).await?;
            if let Err(difference) = step.expect.check(head.status, &head.headers, &body) {
                return Err(miss(step, &difference, &(head, body)));
            }
            let mut changed = visitor.take_cookies(uri.path(), &head.headers);
            for (name, extractor) in &step.extract {
                let value = extractor.find(&head.headers, &body);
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
                let (head, _) = send(&mut self.connection, step, request).await?;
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
        let (serial, earlier) =
            (self.serial, &self.routine.steps[..steps.start.min(self.routine.steps.len())]);
        for (name, source) in &self.routine.values {
            let is_set = visitor.values.contains_key(name);
            let value = match source {
                Source::Typed { .. } if is_set && !varied.contains(name) => continue,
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
                    shaped_like(example, serial)
                }
                // BCP 47 allows a language of six letters.
                Source::Language { example } => {
                    format!("{}-US,{example}", shaped_like("qaaaaa", serial))
                }
                Source::Agent { example } => format!("{example} Build/{serial}"),
                Source::Milliseconds => {
                    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().to_string()
                }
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
    ) -> Result<Request<Full<Bytes>>, Miss> {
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
        let target = fill(probe.unwrap_or(&step.target))?;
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
