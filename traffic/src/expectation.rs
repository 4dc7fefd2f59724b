//! Tells whether a request is answered as it was for the browser. A status is not enough: some
//! apps answer a stale session or a rejected form with 200 and another page.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use hyper::header::LOCATION;
use hyper::{HeaderMap, StatusCode};
use memchr::memmem;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::round::Exchange;
use crate::text::pattern;

const MAX_MARKS: usize = 12;
/// Pages change with their data, so some marks may go.
const SHARE_OF_MARKS: f64 = 0.6;
const TROUBLE: &[&str] = &["error", "Error", "nvalid", "xception", "denied", "expired"];

/// A page's structure and a document's keys outlast the data in them.
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\b(?:id|name|class)=["'][A-Za-z _-]{1,40}["']|<(?:title|h1)>[^<]{1,40}|"\w{1,40}":"#)
});
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b[A-Za-z]{3,20}\b"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expectation {
    status: u16,
    #[serde(default)]
    most_of: Vec<String>,
    #[serde(default)]
    none_of: Vec<String>,
}

impl Expectation {
    /// What all `answers` to one request have, preferring what sets them apart from `others`.
    pub(crate) fn learn(answers: &[&Exchange], others: &[&Exchange]) -> Self {
        let status = answers[0].status;
        let alike = answers.iter().filter(|answer| answer.status == status);
        let contents: Vec<&[u8]> = alike.map(|answer| content_of(answer)).collect();
        let first = String::from_utf8_lossy(contents[0]);
        let stable = |marks: &Regex| -> Vec<String> {
            let marks: BTreeSet<&str> = marks.find_iter(&first).map(|mark| mark.as_str()).collect();
            let in_all = |mark: &&str| contents.iter().all(|content| has(content, mark));
            marks.into_iter().filter(in_all).map(Into::into).collect()
        };
        let structure = stable(&STRUCTURE);
        let mut marks = if structure.is_empty() { stable(&WORD) } else { structure };
        let spread =
            |mark: &String| others.iter().filter(|other| has(content_of(other), mark)).count();
        marks.truncate(MAX_MARKS * 50);
        marks.sort_by_cached_key(spread);
        let rarest =
            marks.iter().take_while(|mark| spread(mark) < others.len()).take(MAX_MARKS).count();
        marks.truncate(if rarest >= 3 { rarest } else { MAX_MARKS });
        let absent =
            TROUBLE.iter().filter(|word| contents.iter().all(|content| !has(content, word)));
        Self {
            status: status.as_u16(),
            most_of: marks,
            none_of: absent.map(|&word| word.into()).collect(),
        }
    }

    /// The error says how the answer differs.
    pub(crate) fn check(
        &self,
        status: StatusCode,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<(), String> {
        if status != self.status {
            return Err(format!("with status {} in place of {}", status.as_u16(), self.status));
        }
        let content = content(status, headers, body);
        let found = self.most_of.iter().filter(|mark| has(content, mark)).count();
        let is_alike = found as f64 >= self.most_of.len() as f64 * SHARE_OF_MARKS
            && !self.none_of.iter().any(|word| has(content, word));
        if is_alike { Ok(()) } else { Err("with other content".into()) }
    }
}

fn content_of(exchange: &Exchange) -> &[u8] {
    content(exchange.status, &exchange.answer_headers, &exchange.answer)
}

/// A redirect's content is where it leads, on whichever host.
fn content<'a>(status: StatusCode, headers: &'a HeaderMap, body: &'a [u8]) -> &'a [u8] {
    match headers.get(LOCATION).filter(|_| status.is_redirection()).map(|to| to.as_bytes()) {
        Some(to) if to.starts_with(b"http") => {
            to.splitn(4, |&byte| byte == b'/').nth(3).unwrap_or_default()
        }
        Some(to) => to,
        None => body,
    }
}

fn has(content: &[u8], mark: &str) -> bool {
    memmem::find(content, mark.as_bytes()).is_some()
}
