//! What went wrong in the app, from the browser's log and from the screen.

use std::sync::LazyLock;

use browser::Rest;
use regex::Regex;
use scenario::KnownFault;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::{Error, Player};

const LONGEST_MESSAGE: usize = 300;
/// As `browser/page/rest.js` logs it.
const REJECTION_FOLLOWS: &str = "leakhound: a rejection follows";
const CHARACTERS_SEARCHED: usize = 20_000;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constants")
}

/// chromedriver puts the source's address, and a line and a column or a dash, before the text.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^(\S*) (?:-|\d+(?::\d+)?) (.*)"));
static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"a status of (\d{3})"));
static ERROR_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx)
        ^.*\b(?:[a-z]\w*\.){2,}[A-Z]\w*(?:Exception|Error)\b.*$(?:\s+(?:at\s)?[\w$./]+\.[\w$<>]+\(.*\))
        | ^.*(?:Exception|Error)\b.*$(?:\s+at\s.*(?::\d+|\.cs:line\ \d+|\))\)?$){2}
        | Traceback\ \(most\ recent\ call\ last\)
        | ^\s*(?:Fatal|Parse)\ error:.*\ on\ line\ \d+
        | ^\s*(?:Whitelabel\ Error\ Page | HTTP\ (?:Status|ERROR)\ 5\d\d.* | Server\ Error\ (?:\(500\)|in\ '.*)
            | (?i:(?:error\ )?(?:500\W*)?internal\ server\ error))\s*$
        | ^.*\b(?:javax?|jakarta)\.[a-z.]+[A-Z]\w*(?:Exception|Error):.*",
    )
});
static DATA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\blhound\w*|\b[0-9a-f-]*\d[0-9a-f-]*\b|\d+"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(token|_csrf)=[\w.%-]+"));
/// The marks for what a request's address is told without.
static CUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i);jsessionid=\*\*\*|\?…$"));

/// How a fault shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// The app answered a request with 4xx or 5xx.
    Http,
    /// A script logged an error.
    Console,
    /// A script threw, and nothing caught it.
    Exception,
    /// A promise was rejected, and nothing handled it.
    Rejection,
    /// The page shows a stack trace, or a server's error page.
    ErrorPage,
}

impl FaultKind {
    /// As it is spelled in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Console => "console",
            Self::Exception => "exception",
            Self::Rejection => "rejection",
            Self::ErrorPage => "error_page",
        }
    }
}

/// Something that went wrong in the app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// How it shows.
    pub kind: FaultKind,
    /// One line, with no password or session id.
    pub message: String,
    /// The page that it showed on.
    pub url: String,
    /// For a request, the answer's status.
    pub status: Option<u16>,
}

impl Fault {
    /// Equal for faults that differ only in ids, numbers and generated values.
    pub fn key(&self) -> String {
        key(self.kind.as_str(), &self.message)
    }

    /// As a scenario keeps it.
    pub fn known(&self) -> KnownFault {
        let mut known = KnownFault::default();
        (known.kind, known.message) = (self.kind.as_str().into(), self.message.clone());
        known
    }

    /// Whether it is the one that a scenario was written for.
    pub fn is(&self, known: &KnownFault) -> bool {
        self.key() == key(&known.kind, &known.message)
    }
}

fn key(kind: &str, message: &str) -> String {
    // A request's message starts with its status, which is no data.
    let (status, rest) =
        message.split_at_checked(if kind == "http" { 3 } else { 0 }).unwrap_or_default();
    format!("{kind} {status}{}", DATA.replace_all(&CUT.replace_all(rest, ""), "#"))
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    source: String,
    message: String,
}

impl Player {
    /// The faults since the last call. Requests to other origins than the app's are none of its.
    pub fn faults(&mut self, app: &Url) -> Result<Vec<Fault>, Error> {
        // The log keeps until the dialog is answered.
        let Rest::Page(page) = self.rest()? else { return Ok(Vec::new()) };
        let text =
            if page.status < 400 { self.shown_text(CHARACTERS_SEARCHED)? } else { String::new() };
        let log = self.window.post("se/log", json!({ "type": "browser" }))?;
        let entries: Vec<Entry> = serde_json::from_value(log).unwrap_or_default();
        let announces = |entry: &Entry| entry.message.contains(REJECTION_FOLLOWS);
        let announced = std::iter::once(false).chain(entries.iter().map(announces));
        let own = entries.iter().zip(announced).filter(|(entry, _)| !announces(entry));
        let mut found: Vec<_> =
            own.filter_map(|(entry, is_rejection)| read(entry, is_rejection, app)).collect();
        // A page that shows what a failed request said has no fault of its own.
        if found.iter().all(|(_, _, status)| status.is_none_or(|status| status < 500)) {
            found.extend(
                ERROR_PAGE
                    .find(&text)
                    .map(|shown| (FaultKind::ErrorPage, shown.as_str().into(), None)),
            );
        }
        let url = page.url.parse().map_or(page.url, uaes::with_secrets_masked);
        let fault = |(kind, message, status): (_, String, _)| {
            let line = message.trim().lines().next().unwrap_or_default().trim();
            let line = self.redact(&TOKEN.replace_all(line, "$1=***"));
            Fault {
                kind,
                message: line.chars().take(LONGEST_MESSAGE).collect(),
                url: self.redact(&url),
                status,
            }
        };
        Ok(found.into_iter().map(fault).collect())
    }
}

fn read(entry: &Entry, is_rejection: bool, app: &Url) -> Option<(FaultKind, String, Option<u16>)> {
    let parts = ENTRY.captures(&entry.message);
    let (source, text) = parts.as_ref().map_or(("", &*entry.message), |all| (&all[1], &all[2]));
    match entry.source.as_str() {
        "network" => {
            let url: Url = source.parse().ok()?;
            let status: u16 = STATUS.captures(text)?[1].parse().ok()?;
            // The browser asks for an icon by itself.
            let is_the_apps = url.origin() == app.origin() && url.path() != "/favicon.ico";
            let (path, query) =
                (scenario::mask_session_ids(url.path()), url.query().map_or("", |_| "?…"));
            is_the_apps.then(|| (FaultKind::Http, format!("{status} {path}{query}"), Some(status)))
        }
        "javascript" => {
            let kind = if is_rejection { FaultKind::Rejection } else { FaultKind::Exception };
            Some((kind, text.strip_prefix("Uncaught")?.into(), None))
        }
        "console-api" => {
            let text = serde_json::from_str(text).unwrap_or_else(|_| text.to_owned());
            Some((FaultKind::Console, text, None))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traces_and_error_pages_are_told_from_prose() {
        let errors = [
            "Oops\ncom.shop.OutOfStockException: 3 left\n\tat com.shop.Cart.add(Cart.java:12)",
            "TypeError: x is null\n    at show (app.js:3:9)\n    at main (app.js:9:1)",
            "Traceback (most recent call last):",
            "Fatal error: Uncaught Error in /srv/index.php on line 3",
            "Shop\n500 Internal Server Error\nSorry",
            "Failed: java.lang.NullPointerException: name",
        ];
        let prose = [
            "Catch java.lang.NullPointerException early.",
            "An Internal Server Error is status 500.",
            "Error handling\n at a glance",
        ];
        errors.iter().for_each(|text| assert!(ERROR_PAGE.is_match(text), "{text}"));
        prose.iter().for_each(|text| assert!(!ERROR_PAGE.is_match(text), "{text}"));
    }

    #[test]
    fn what_is_cut_from_a_failed_requests_address_is_marked() {
        let message = "http://app/a;jsessionid=0A1B?q=tea - Failed with a status of 404".into();
        let entry = Entry { source: "network".into(), message };

        let (_, message, _) = read(&entry, false, &"http://app".parse().unwrap()).unwrap();

        assert_eq!(message, "404 /a;jsessionid=***?…");
        // A container adds the id only until it has seen its cookie.
        assert_eq!(key("http", &message), key("http", "404 /a"));
    }

    #[test]
    fn faults_that_differ_in_data_are_one_and_statuses_stay_apart() {
        assert_eq!(key("http", "500 /pets/7/Lhoundabcde"), key("http", "500 /pets/12/lhoundzzzzz"));
        assert_ne!(key("http", "500 /pets"), key("http", "404 /pets"));
    }
}
