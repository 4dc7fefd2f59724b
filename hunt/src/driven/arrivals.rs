//! What the JVM was asked in another program's rounds, and what it answered.

use std::collections::BTreeMap;

use traffic::{Round, SeenRequest};

use crate::coverage::{is_same_route, route_of};

/// A regression test is learned from so many.
pub(super) const FIRST_ROUNDS: usize = 3;
/// A path with a new word in it makes a route of each round's request.
const MOST_ROUTES: usize = 2_000;

#[derive(Default)]
pub(super) struct Arrivals {
    rounds: u64,
    /// The rounds in which the app got nothing.
    empty_rounds: u64,
    /// The rounds in which it refused every request, and one of its answers.
    refused_rounds: (u64, String),
    /// By name.
    routes: BTreeMap<String, Route>,
    first_rounds: Vec<Round>,
}

struct Route {
    /// One that was answered as most were.
    request: SeenRequest,
    rounds: u64,
    refusals: u64,
}

impl Arrivals {
    /// `has_other_bytes` is for what is no HTTP/1, and `value` is the round's new word.
    pub(super) fn add_round(
        &mut self,
        exchanges: &[(Vec<u8>, Vec<u8>)],
        has_other_bytes: bool,
        value: &str,
    ) {
        let (mut round, mut with_ids, mut is_all_read) = (Round::default(), Round::default(), true);
        for (request, answer) in exchanges {
            is_all_read &= with_ids.add_bytes(&with_an_id_for(value, request), answer);
            if self.first_rounds.len() < FIRST_ROUNDS {
                round.add_bytes(request, answer);
            }
        }
        if self.first_rounds.len() < FIRST_ROUNDS {
            self.first_rounds.push(round.with_typed(vec![value.into()]));
        }
        let requests = with_ids.actions();
        self.rounds += 1;
        self.empty_rounds += u64::from(exchanges.is_empty() && !has_other_bytes);
        if let Some(first @ SeenRequest { refusal: Some(why), .. }) = requests.first()
            && is_all_read
            && requests.iter().all(|own| own.refusal.is_some())
        {
            self.refused_rounds = (self.refused_rounds.0 + 1, format!("{} {why}", first.name()));
        }
        requests.into_iter().for_each(|request| self.count(request));
    }

    fn count(&mut self, request: SeenRequest) {
        let name = request.name();
        if self.routes.len() < MOST_ROUTES || self.routes.contains_key(&name) {
            let new = || Route { request: request.clone(), rounds: 0, refusals: 0 };
            let route = self.routes.entry(name).or_insert_with(new);
            route.rounds += 1;
            route.refusals += u64::from(request.refusal.is_some());
            if request.refusal.is_some() == (2 * route.refusals > route.rounds) {
                route.request = request;
            }
        }
    }

    /// Why the rounds do not show that the app keeps nothing.
    pub(super) fn doubt(&self) -> Option<String> {
        let (rounds, (refused, answer)) = (self.rounds, &self.refused_rounds);
        if 2 * (self.empty_rounds + refused) <= rounds {
            None
        } else if *refused > self.empty_rounds {
            Some(format!("the app refused every request in {refused} of {rounds} rounds: {answer}"))
        } else {
            Some(format!("the JVM got no request in {} of {rounds} rounds", self.empty_rounds))
        }
    }

    /// The requests of most rounds. Others may be a login, or somebody else's check of health. One
    /// has a refusal if the app has mostly refused it.
    pub(super) fn regular(&self) -> impl Iterator<Item = &SeenRequest> {
        self.routes.values().filter(|own| 2 * own.rounds >= self.rounds).map(|own| &own.request)
    }

    /// The method and the route of a request such as `GET /pets/7`; or of the only regular one.
    pub(super) fn route_of(&self, request: Option<&str>) -> Option<String> {
        let mut routes: Vec<String> = self.regular().map(route_of).collect();
        routes.dedup();
        match (request, routes.as_slice()) {
            (_, [only]) => Some(only.clone()),
            (Some(request), _) => {
                let fitting = routes.into_iter().filter(|route| is_same_route(request, route));
                fitting.min_by_key(|route| route.matches('{').count()).or(Some(request.into()))
            }
            (None, _) => None,
        }
    }

    pub(super) fn first_rounds(&self) -> &[Round] {
        &self.first_rounds
    }
}

/// The request with digits for this word in its target, so that the word is no part of a route.
fn with_an_id_for(word: &str, request: &[u8]) -> Vec<u8> {
    let end = request.iter().position(|&byte| byte == b'\r').unwrap_or(request.len());
    let line = String::from_utf8_lossy(&request[..end]).replace(word, "1");
    [line.as_bytes(), &request[end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each request is a method, a target in which `NEW` is the round's word, and a status.
    fn after(rounds: impl IntoIterator<Item = &'static [(&'static str, u16)]>) -> Arrivals {
        let mut arrivals = Arrivals::default();
        for (requests, serial) in rounds.into_iter().zip(0..) {
            let word = scenario::shaped_like("leakhoundvalue", serial);
            let exchange = |(request, status): &(&str, u16)| {
                let request = format!("{} HTTP/1.1\r\n\r\n", request.replace("NEW", &word));
                (request.into(), format!("HTTP/1.1 {status} \r\nLocation: /login\r\n\r\n").into())
            };
            arrivals.add_round(&requests.iter().map(exchange).collect::<Vec<_>>(), false, &word);
        }
        arrivals
    }

    #[test]
    fn rounds_prove_nothing_if_the_app_mostly_gets_no_request_or_refuses_all() {
        let (served, none): (&[_], &[_]) = (&[("GET /health", 200)], &[]);
        assert_eq!(after([served, none, served]).doubt(), None);
        assert_eq!(
            after([served, none, none]).doubt().unwrap(),
            "the JVM got no request in 2 of 3 rounds"
        );
        for refused in [&[("GET /a", 404)], &[("POST /a", 500)], &[("GET /a", 302)]] {
            let doubt = after([served, refused, refused]).doubt().unwrap();
            assert!(doubt.contains("2 of 3 rounds") && doubt.contains("/a answers"), "{doubt}");
        }
    }

    #[test]
    fn the_requests_of_most_rounds_are_its_actions_whatever_word_is_in_their_paths() {
        let usual: &[_] = &[("GET /tags/NEW", 200), ("GET /tags/all", 200), ("POST /pay", 400)];
        let arrivals = after([&[("POST /session", 200)], usual, usual]);

        let actions: Vec<_> =
            arrivals.regular().map(|own| (own.name(), own.refusal.is_some())).collect();
        let expected = [("GET /tags/all", false), ("GET /tags/{id}", false), ("POST /pay", true)];
        assert_eq!(actions, expected.map(|(name, is_refused)| (name.into(), is_refused)));
        for (request, route) in
            [("GET /tags/tea", "GET /tags/{id}"), ("GET /tags/all", "GET /tags/all")]
        {
            assert_eq!(arrivals.route_of(Some(request)).unwrap(), route);
        }
        assert_eq!((arrivals.route_of(None), arrivals.doubt()), (None, None));
    }
}
