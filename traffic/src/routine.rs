//! A round's requests in a form that can be repeated and stored; `docs/formats.md` describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::expectation::Expectation;
use crate::extractor::Extractor;
use crate::round::Exchange;
use crate::sessions::{is_opaque, is_password_name, is_token_name};
use crate::text::{Piece, Text};

/// The name of the value that stands for the app's scheme, host and port.
pub(crate) const ORIGIN: &str = "origin";

/// The requests of one round, with slots for what changes from round to round.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Routine {
    pub(crate) steps: Vec<Step>,
    /// The values that no answer provides.
    #[serde(default)]
    pub(crate) values: BTreeMap<String, Source>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unvaried: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    pub(crate) method: String,
    pub(crate) target: Text,
    /// Whether it goes where the step before was redirected to, and nowhere if that was not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) follows: bool,
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "Text::is_empty")]
    pub(crate) body: Text,
    /// Whether each character of the body stands for one byte.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) binary: bool,
    pub(crate) expect: Expectation,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) extract: BTreeMap<String, Extractor>,
    /// By input: the same request for something that may not exist, so any answer will do.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) probes: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) leaves: Option<Leaving>,
    /// If it is set, the body is a message to send through it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) socket: Option<Socket>,
    /// Whether it carries a password or the like, which must not be stored.
    #[serde(skip)]
    pub(crate) is_secret: bool,
}

/// When a request is left whose answer the browser did not take in whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Leaving {
    /// As a long poll is, or a stream that is silent until its first event.
    Unanswered,
    Answered,
    /// At its end: it is a download, which is read and not kept.
    Downloaded,
}

/// How a step uses a WebSocket.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Socket {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) protocol: Option<String>,
    /// The messages that are sent when it has been opened.
    #[serde(serialize_with = "crate::secrets::store_greeting")]
    pub(crate) greeting: Vec<String>,
    /// Whether the next round goes on with it, or opens another.
    pub(crate) stays_open: bool,
}

impl Socket {
    fn has_a_secret(&self) -> bool {
        self.greeting.iter().any(|message| {
            let mut words = message.split(|c: char| c.is_whitespace() || "\"':,=&".contains(c));
            words.any(|word| is_opaque(word) || is_password_name(word) || is_token_name(word))
        })
    }
}

/// Where a value comes from. An input has its `example` while it is not varied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Source {
    /// An input: the next value of the pool, or a new one of the same shape.
    Typed {
        example: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pool: Vec<String>,
    },
    /// An input: a new language ahead of the browser's.
    Language {
        example: String,
    },
    /// An input: a new product after the browser's.
    Agent {
        example: String,
    },
    /// Made by the page, or by a probe: always new.
    Random {
        example: String,
    },
    Milliseconds,
    Seconds,
    /// The time as in RFC 3339.
    Timestamp,
    Cookie {
        name: String,
    },
    /// Once stored, it comes from this environment variable, or is made up if there is none.
    Secret {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        variable: Option<String>,
        #[serde(skip)]
        text: String,
    },
}

/// What kind of thing an input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputKind {
    /// Text that the script types.
    Typed,
    /// An id in a path, or a value in a query string, of a request that only reads.
    Address,
    /// `Accept-Language` or `User-Agent`.
    Header,
}

impl Step {
    /// A step for this request, with no texts yet.
    pub(crate) fn blank(exchange: &Exchange, expect: Expectation) -> Self {
        Self {
            method: exchange.method.to_string(),
            target: Text::default(),
            follows: false,
            headers: BTreeMap::new(),
            body: Text::default(),
            binary: str::from_utf8(&exchange.body).is_err(),
            expect,
            extract: BTreeMap::new(),
            probes: BTreeMap::new(),
            leaves: exchange.leaves,
            socket: exchange.socket.clone(),
            is_secret: exchange.socket.as_ref().is_some_and(Socket::has_a_secret),
        }
    }

    pub(crate) fn hangs_up(&self) -> bool {
        self.leaves.is_some_and(|own| own != Leaving::Downloaded)
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &str> + Clone {
        [&self.target, &self.body].into_iter().chain(self.headers.values()).flat_map(Text::slots)
    }

    /// The method and the path, which holds no session id.
    pub(crate) fn name(&self) -> String {
        let pieces = self.target.0.iter().map(|piece| match piece {
            Piece::Literal(text) => text.as_str(),
            Piece::Slot { .. } => "*",
        });
        let target: String = pieces.collect();
        format!("{} {}", self.method, target.split(['?', ';']).next().unwrap_or_default())
    }
}

impl Routine {
    /// How many steps it has.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Each step's method and path.
    pub fn step_names(&self) -> Vec<String> {
        self.steps.iter().map(Step::name).collect()
    }

    /// What can be varied in these steps, by name.
    pub fn inputs(&self, steps: Range<usize>) -> BTreeMap<String, InputKind> {
        let mut inputs = BTreeMap::new();
        for step in self.steps.get(steps).unwrap_or_default() {
            inputs.extend(step.probes.keys().map(|name| (name.clone(), InputKind::Address)));
            inputs.extend(step.slots().filter_map(|name| match self.values.get(name)? {
                Source::Typed { .. } => Some((name.into(), InputKind::Typed)),
                Source::Language { .. } | Source::Agent { .. } => {
                    Some((name.into(), InputKind::Header))
                }
                _ => None,
            }));
        }
        inputs
    }

    /// Only these steps, with only the probes of these inputs.
    #[must_use]
    pub fn excerpt(&self, steps: Range<usize>, inputs: &BTreeSet<String>) -> Self {
        let mut steps = self.steps.get(steps).unwrap_or_default().to_vec();
        steps.iter_mut().for_each(|step| step.probes.retain(|name, _| inputs.contains(name)));
        let probed = steps.iter().flat_map(|step| step.probes.values()).flat_map(Text::slots);
        let used: BTreeSet<String> =
            steps.iter().flat_map(Step::slots).chain(probed).map(Into::into).collect();
        steps.iter_mut().for_each(|step| step.extract.retain(|name, _| used.contains(name)));
        let mut values = self.values.clone();
        values.retain(|name, _| used.contains(name));
        Self { steps, values, unvaried: self.unvaried.clone() }
    }

    /// Whether any of these steps opens a stream or a long poll, and leaves it.
    pub fn hangs_up(&self, steps: Range<usize>) -> bool {
        self.steps.get(steps).unwrap_or_default().iter().any(Step::hangs_up)
    }

    /// Each typed field that is never varied, and why.
    pub fn unvaried(&self) -> &[(String, String)] {
        &self.unvaried
    }

    /// Whether it holds a password or the like. One from [`Routine::learn`] must then not be stored,
    /// and one from a [`Journal`](crate::Journal) is stored without them.
    pub fn is_secret(&self) -> bool {
        self.steps.iter().any(|step| step.is_secret)
    }
}
