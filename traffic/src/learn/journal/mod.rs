//! Learns each action from the one time that a browser took it, and from all that it saw before.

mod assembly;
mod ladder;
mod provenance;
mod spotting;
#[cfg(test)]
mod tests;
mod visits;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use hyper::StatusCode;
use hyper::header::{LOCATION, REFERER, SET_COOKIE};
use regex::Regex;

use super::alignment::is_file;
use super::fields::{Section, sections};
use super::identity::{Identity, Vocabulary};
use super::renewal;
use crate::expectation::Expectation;
use crate::extractor::Extractor;
use crate::round::{Exchange, Round, is_event_stream, redirect_target};
use crate::sessions::signs_out;
use crate::text::{pattern, whole_matches};
pub use ladder::Recipe;
use provenance::Origin;
pub use visits::Visit;

const MAX_ENTRIES: usize = 4_000;
const MAX_BYTES: usize = 48 * 1024 * 1024;

static DELETES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)delete|remove|destroy|discard|trash|erase|\bdel\b"));
static ICON: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)favicon|apple-touch-icon|\.ico$"));
static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\.(css|m?js|map|png|jpe?g|gif|svg|webp|woff2?|ttf|webmanifest)$")
});
static VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(\w|ts|ver(sion)?|rev|time|.*stamp|nonce)$"));
static SESSION_IN_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i);jsessionid=([^/?;#]*)"));

/// One browser's requests, in order. It keeps 4,000 of them and 48 MB of their bodies, and forgets
/// first what no later request has drawn on. It holds passwords and session ids.
#[derive(Default)]
pub struct Journal {
    entries: BTreeMap<usize, Entry>,
    next: usize,
    session_start: usize,
    /// The entries that it takes to sign in.
    sign_in: Vec<usize>,
    /// What signing in hands out: the entry, the value's name and how to find it.
    handed_out: Vec<(usize, String, Extractor)>,
    /// The names of those values, by what they were in any session.
    session_values: HashMap<String, String>,
    /// By a cookie's name, the entry that set it last.
    cookie_setters: HashMap<String, usize>,
    /// By a file's path, the pairs of its last query.
    file_queries: HashMap<String, Vec<(String, String)>>,
    vocabulary: Vocabulary,
}

/// A request that stands for an action.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeenRequest {
    /// Such as `POST`.
    pub method: String,
    /// Such as `/owners/{id}/pets/new`: no session id, and no data.
    pub route: String,
    /// What else chooses the code: `action=save`, a button, an operation, or `?keys&of&a&query`.
    pub dispatch: Option<String>,
    /// Whether it may change what the app holds.
    pub writes: bool,
    /// Its answer's.
    pub status: u16,
    /// The app's own answer, if it did not do it: `answers 400, "IBAN is invalid"`.
    pub refusal: Option<String>,
    /// Why only a browser can repeat it, if that is so.
    pub needs_browser: Option<&'static str>,
    position: usize,
}

impl SeenRequest {
    /// The action's identity, such as `POST /cart (action=remove)`.
    pub fn name(&self) -> String {
        let dispatch = self.dispatch.as_ref().map(|dispatch| format!(" ({dispatch})"));
        format!("{} {}{}", self.method, self.route, dispatch.unwrap_or_default())
    }

    fn deletes(&self) -> bool {
        DELETES.is_match(&self.name())
    }
}

struct Entry {
    seen: SeenRequest,
    exchange: Exchange,
    sections: Vec<Section>,
    /// What was typed in its round.
    typed: Vec<String>,
    /// The positions at which its round and its session began.
    round: usize,
    session: usize,
    is_of_sign_in: bool,
    expectation: Expectation,
    /// The entry whose answer redirected to this one.
    redirected_from: Option<usize>,
    /// The entry of the page that sent it.
    page: Option<usize>,
    /// By section and field.
    origins: BTreeMap<(usize, usize), Origin>,
}

impl Entry {
    fn carries(&self, text: &str) -> bool {
        let mut fields = provenance::content(&self.sections);
        fields.any(|field| whole_matches(&field.value, text).next().is_some())
    }

    fn has_typed(&self) -> bool {
        self.typed.iter().any(|text| self.carries(text))
    }

    fn is_like(&self, other: &Self) -> bool {
        let (own, other) = (&self.exchange, &other.exchange);
        (&own.method, &own.target, &own.body) == (&other.method, &other.target, &other.body)
    }

    fn is_accepted_write(&self) -> bool {
        self.seen.writes && self.seen.refusal.is_none() && self.exchange.is_whole
    }
}

impl Round {
    /// Its distinct actions, in order.
    pub fn actions(&self) -> Vec<SeenRequest> {
        let mut journal = Journal::default();
        journal.record(self.clone(), false);
        journal.actions_since(0)
    }
}

impl Journal {
    /// Begins with a new visitor, whom the round signs in. It may be empty.
    pub fn begin_session(&mut self, sign_in: Round) {
        self.session_start = self.next;
        self.record(sign_in, true);
        self.trace_since(self.session_start);
        let entries = || self.entries.range(self.session_start..);
        let is_served = |entry: &Entry| entry.seen.status < 400;
        let last_write =
            entries().rfind(|(_, entry)| entry.seen.writes && is_served(entry)).map(|(&at, _)| at);
        let is_needed = |&(&at, entry): &(&usize, &Entry)| {
            let leads_in = Some(self.head_of(at)) <= last_write && is_served(entry);
            entry.exchange.is_whole
                && (leads_in || entry.exchange.answer_headers.contains_key(SET_COOKIE))
        };
        self.sign_in = entries().filter(is_needed).map(|(&at, _)| at).collect();
        self.note_session_values();
    }

    /// Adds one step of the user, and gives its distinct actions in order.
    pub fn add(&mut self, round: Round) -> Vec<SeenRequest> {
        self.forget();
        let start = self.next;
        self.record(round, false);
        self.trace_since(start);
        self.actions_since(start)
    }

    /// Adds a request once more, so that its recipes can draw on what has come after it.
    pub fn add_again(&mut self, request: &SeenRequest) -> Option<SeenRequest> {
        let Entry { exchange, typed, .. } = self.entries.get(&request.position)?;
        self.add(Round {
            exchanges: vec![exchange.clone()],
            typed: typed.clone(),
            ..Round::default()
        })
        .pop()
    }

    fn record(&mut self, round: Round, is_of_sign_in: bool) {
        let start = self.next;
        for mut exchange in round.exchanges {
            drop_session_from_path(&mut exchange);
            self.note_new_values(&mut exchange);
            if !self.is_worth_keeping(&exchange) {
                continue;
            }
            let (position, sections) = (self.next, sections(&exchange));
            let Identity { route, dispatch, writes } =
                self.vocabulary.identify(&exchange, &sections, &round.typed);
            self.vocabulary.read_answer(&exchange);
            let (redirected_from, page) =
                (self.redirect_to(&exchange, start), self.page_of(&exchange));
            let head = redirected_from.map(|from| self.head_of(from));
            let answers_write =
                head.map_or(!exchange.method.is_safe(), |head| self.entries[&head].seen.writes);
            let write = head.map(|head| &self.entries[&head].seen.route).unwrap_or(&route);
            let form = page.filter(|_| answers_write).and_then(|page| self.blank_form(page, write));
            let usual = form.map(|form| form.exchange.reply(true).complaints()).unwrap_or_default();
            let refusal = exchange.reply(answers_write).refusal(&usual);
            // After a redirect, the page tells what became of the write.
            let refused_head = head.filter(|_| answers_write && exchange.status.is_success());
            let own_refusal = match refused_head.and_then(|head| self.entries.get_mut(&head)) {
                Some(head) => {
                    head.seen.refusal = refusal.or(head.seen.refusal.take());
                    None
                }
                None => refusal,
            };
            let seen = SeenRequest {
                method: exchange.method.to_string(),
                route,
                dispatch,
                writes,
                status: exchange.status.as_u16(),
                refusal: own_refusal,
                needs_browser: why_only_a_browser(&exchange),
                position,
            };
            let mut entry = Entry {
                expectation: Expectation::of_one(&exchange, answers_write),
                seen,
                exchange,
                sections,
                typed: round.typed.clone(),
                round: start,
                session: self.session_start,
                is_of_sign_in,
                redirected_from,
                page,
                origins: BTreeMap::new(),
            };
            // Some apps act on a plain link.
            entry.seen.writes |= entry.seen.deletes() && entry.exchange.status.is_redirection();
            self.entries.insert(position, entry);
            self.next += 1;
        }
    }

    fn trace_since(&mut self, start: usize) {
        for position in start..self.next {
            let origins = self.origins(position);
            let Some(entry) = self.entries.get_mut(&position) else { continue };
            entry.origins = origins;
            for cookie in entry.exchange.answer_headers.get_all(SET_COOKIE) {
                let name =
                    cookie.to_str().unwrap_or_default().split('=').next().unwrap_or_default();
                self.cookie_setters.insert(name.into(), position);
            }
        }
    }

    /// A long value in a file's query that was another one the last time is there to get past caches.
    fn note_new_values(&mut self, exchange: &mut Exchange) {
        if !is_asset(exchange)
            || !exchange.target.contains('?')
            || self.file_queries.len() > MAX_ENTRIES
        {
            return;
        }
        let pairs: Vec<(String, String)> =
            exchange.query().map(|(name, value)| (name.into(), value.into())).collect();
        let last =
            self.file_queries.insert(exchange.path().into(), pairs.clone()).unwrap_or_default();
        let changed = pairs
            .into_iter()
            .zip(last)
            .filter(|(now, last)| now.0 == last.0 && now.1 != last.1 && VERSION.is_match(&now.0));
        exchange.new_values = changed.map(|((_, value), _)| value).collect();
    }

    fn is_worth_keeping(&self, exchange: &Exchange) -> bool {
        exchange.status != StatusCode::NOT_MODIFIED
            && !ICON.is_match(exchange.path())
            && !signs_out(&exchange.target)
            && (!is_asset(exchange) || renewal::has_new_address(exchange))
    }

    fn actions_since(&self, start: usize) -> Vec<SeenRequest> {
        let mut actions: Vec<&Entry> = Vec::new();
        let worth = |entry: &Entry| (entry.seen.refusal.is_none(), entry.has_typed());
        for (_, entry) in
            self.entries.range(start..).filter(|(_, own)| !own.exchange.is_from_disk())
        {
            match actions.iter_mut().find(|known| known.seen.name() == entry.seen.name()) {
                Some(known) if worth(entry) > worth(known) => *known = entry,
                Some(_) => {}
                None => actions.push(entry),
            }
        }
        actions.into_iter().map(|entry| entry.seen.clone()).collect()
    }

    fn redirect_to(&self, exchange: &Exchange, round: usize) -> Option<usize> {
        let leads_here = |from: &Exchange| {
            from.status.is_redirection()
                && from.answer_headers.contains_key(LOCATION)
                && redirect_target(&from.target, &from.answer_headers).is_some_and(|to| {
                    SESSION_IN_PATH.replace(&to, "")
                        == SESSION_IN_PATH.replace(&exchange.target, "")
                })
        };
        let open = |at: &usize| self.follower_of(*at).is_none();
        let redirects = self.entries.range(round..).filter(|(_, from)| leads_here(&from.exchange));
        redirects.map(|(&at, _)| at).rfind(open)
    }

    fn page_of(&self, exchange: &Exchange) -> Option<usize> {
        let referer = SESSION_IN_PATH.replace(exchange.header(REFERER), "");
        let target = &referer[referer.match_indices('/').nth(2)?.0..];
        let is_page = |own: &Exchange| own.target == target && own.status.is_success();
        let mut entries = self.entries.range(self.session_start..);
        entries.rfind(|(_, entry)| is_page(&entry.exchange)).map(|(&at, _)| at)
    }

    /// This page as it was before it had refused a write to `route`. A complaint that such a refusal
    /// has brought is not one that the form always shows.
    fn blank_form(&self, page: usize, route: &str) -> Option<&Entry> {
        let write = &self.entries[&self.head_of(page)];
        match write.seen.writes && write.seen.refusal.is_some() && write.seen.route == route {
            true => {
                self.blank_form(write.page.filter(|own| self.entries.contains_key(own))?, route)
            }
            false => self.entries.get(&page),
        }
    }

    /// The request with which the chain of redirects to this one began.
    fn head_of(&self, position: usize) -> usize {
        let before = |at: &usize| {
            self.entries.get(at)?.redirected_from.filter(|from| self.entries.contains_key(from))
        };
        std::iter::successors(Some(position), before).last().unwrap_or(position)
    }

    /// Whether the page sent this request again and again, as it does while it waits for a job.
    fn is_polled(&self, position: usize) -> bool {
        let entry = &self.entries[&position];
        self.entries.range(entry.round..position).any(|(_, own)| own.is_like(entry))
    }

    fn follower_of(&self, position: usize) -> Option<usize> {
        let round = self.entries.get(&position)?.round;
        let mut later = self.entries.range(position..).take_while(|(_, own)| own.round == round);
        later.find(|(_, own)| own.redirected_from == Some(position)).map(|(&at, _)| at)
    }

    /// Drops the oldest reads that nothing draws on, and then the oldest of all.
    fn forget(&mut self) {
        let size = |entry: &Entry| entry.exchange.answer.len() + 3 * entry.exchange.body.len();
        let mut bytes: usize = self.entries.values().map(size).sum();
        if bytes <= MAX_BYTES && self.entries.len() <= MAX_ENTRIES {
            return;
        }
        let origins = self.entries.values().flat_map(|entry| entry.origins.values());
        let drawn_on: HashSet<usize> = origins.filter_map(Origin::provider).collect();
        let is_needed = |at: &usize| {
            drawn_on.contains(at) || self.entries[&self.head_of(*at)].is_accepted_write()
        };
        let mut order: Vec<usize> =
            self.entries.keys().copied().filter(|at| !self.sign_in.contains(at)).collect();
        // The latest pages hold the forms that are about to be sent.
        let recent = self.next.saturating_sub(8);
        order.sort_by_cached_key(|at| *at >= recent || is_needed(at));
        for position in order {
            if bytes <= MAX_BYTES * 3 / 4 && self.entries.len() <= MAX_ENTRIES * 3 / 4 {
                break;
            }
            bytes -= self.entries.remove(&position).as_ref().map_or(0, size);
        }
        self.cookie_setters.retain(|_, at| *at + 25 * MAX_ENTRIES > self.next);
    }
}

fn is_asset(exchange: &Exchange) -> bool {
    is_file(exchange) || (exchange.method.is_safe() && FILE_NAME.is_match(exchange.path()))
}

/// A server puts the session into links until it has seen its cookie, which does as well.
fn drop_session_from_path(exchange: &mut Exchange) {
    let Some(found) = SESSION_IN_PATH.captures(&exchange.target) else { return };
    let cookies = exchange.cookies().map(|(_, value)| value);
    if cookies.chain(exchange.given_ids.ids()).any(|id| *id == found[1]) {
        exchange.target = exchange.target.replace(&found[0], "");
    }
}

fn why_only_a_browser(exchange: &Exchange) -> Option<&'static str> {
    match exchange.is_whole {
        _ if exchange.socket.is_some() => None,
        _ if exchange.status == StatusCode::SWITCHING_PROTOCOLS => Some("it opens a WebSocket"),
        true => None,
        false if is_event_stream(&exchange.answer_headers) => Some("its answer is a stream"),
        false => Some("its answer did not end, or a body is larger than 16 MB"),
    }
}
