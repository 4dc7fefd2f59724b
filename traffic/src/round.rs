use std::collections::BTreeSet;

use hyper::{Method, StatusCode};

/// One request to the app, and its answer.
#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    pub(crate) method: Method,
    pub(crate) status: StatusCode,
}

/// What the browser sent in one round.
#[derive(Clone, Debug, Default)]
pub struct Round {
    pub(crate) exchanges: Vec<Exchange>,
    /// Whether anything went to the app through a tunnel, as HTTPS and WebSockets do.
    pub(crate) tunnelled: bool,
    pub(crate) refused: BTreeSet<String>,
    pub(crate) unreachable: Option<String>,
}

impl Round {
    /// Whether the app was sent anything.
    pub fn reached_app(&self) -> bool {
        self.tunnelled || !self.exchanges.is_empty()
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
