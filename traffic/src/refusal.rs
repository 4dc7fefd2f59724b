//! Reads from an answer why the app did not do what it was asked.

use std::collections::HashSet;
use std::sync::LazyLock;

use hyper::header::LOCATION;
use hyper::{HeaderMap, StatusCode};
use regex::Regex;
use scraper::{ElementRef, Html, Selector};
use serde_json::Value;

use crate::sessions::{has_password, is_opaque, is_sign_in_address};
use crate::text::{Encoding, pattern};

const MAX_MESSAGE_LENGTH: usize = 160;
const MAX_MESSAGES: usize = 3;
/// So many of the first keys below hold lists.
const LIST_KEYS: usize = 3;
/// The most telling first.
const MESSAGE_KEYS: &[&str] = &[
    "errors",
    "fieldErrors",
    "violations",
    "defaultMessage",
    "detail",
    "message",
    "msg",
    "errorMessage",
    "error_description",
    "reason",
    "error",
    "title",
];

/// Saves parsing most pages.
static MAY_COMPLAIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u)(?:class|id)=["'][a-z0-9 _:-]*(?:error|invalid|danger)|<(?:title|h1)>[a-z ]*error"#,
    )
});
/// Bootstrap's `invalid-feedback` is always in the page, and shows only after an invalid field.
static COMPLAINT: LazyLock<Selector> = LazyLock::new(|| {
    selector(
        "[class*=error i], [id*=error i], .alert-danger, .is-invalid ~ .invalid-feedback, \
         .has-error .help-inline, .has-error .help-block",
    )
});
static NO_MESSAGE: LazyLock<Selector> =
    LazyLock::new(|| selector("input, select, textarea, form, a, td, script, style"));
static HIDDEN: LazyLock<Selector> = LazyLock::new(|| {
    selector(
        "[hidden], template, noscript, script, style, a, .hidden, .hide, .d-none, .modal, \
         [style*='display:none'], [style*='display: none'], [ng-show], [ng-if], [v-if], [v-show]",
    )
});
static HEADING: LazyLock<Selector> = LazyLock::new(|| selector("title, h1"));
static EXPLANATION: LazyLock<Selector> = LazyLock::new(|| selector("h1, h2, p, body > div"));
static ERROR_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(an? |internal |server |application |unexpected )*error( page| occurred)?\W*$")
});
static SECRET_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)(?:pass|pwd|secret|token|pin)\w*"?(?:\s*[=:]\s*"?|\r\n\r\n)([^&"\r\n]+)"#)
});
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.+/-]{12,}"));

/// An answer, with what matters of its request.
#[derive(Clone, Copy)]
pub(crate) struct Reply<'a> {
    pub(crate) writes: bool,
    pub(crate) sent: &'a [u8],
    pub(crate) status: StatusCode,
    pub(crate) headers: &'a HeaderMap,
    pub(crate) body: &'a [u8],
}

impl Reply<'_> {
    /// Such as `answers 400, "IBAN is invalid"`. The `usual` complaints were in the page before.
    pub(crate) fn refusal(&self, usual: &[String]) -> Option<String> {
        let status = self.status.as_u16();
        match self.message(usual) {
            Some(message) => Some(format!("answers {status}, \"{message}\"")),
            None => (status >= 400).then(|| format!("answers {status}")),
        }
    }

    /// The app's own words, short and without secrets.
    pub(crate) fn message(&self, usual: &[String]) -> Option<String> {
        let mut messages = self.complaints();
        messages.retain(|message| !usual.contains(message));

        messages.truncate(MAX_MESSAGES);
        let mut text = messages.join("; ");
        for found in SECRET_FIELD.captures_iter(&String::from_utf8_lossy(self.sent)) {
            for secret in [found[1].to_owned(), Encoding::Form.decode(&found[1])] {
                text = text.replace(&secret, "…");
            }
        }
        let text = LONG_WORD.replace_all(&text, |word: &regex::Captures| {
            if is_opaque(&word[0]) { "…".into() } else { word[0].to_owned() }
        });
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = text.chars().filter(|c| !c.is_control()).take(MAX_MESSAGE_LENGTH);
        Some(text.collect::<String>()).filter(|text| !text.is_empty())
    }

    /// Everything in the answer that reads as an error, each once.
    pub(crate) fn complaints(&self) -> Vec<String> {
        let (mut all, mut known) = (self.all_complaints(), HashSet::new());
        all.retain(|complaint| known.insert(complaint.clone()));
        all
    }

    fn all_complaints(&self) -> Vec<String> {
        let has_failed = self.status.as_u16() >= 400;
        if self.status.is_redirection() {
            let to = self.headers.get(LOCATION).and_then(|to| to.to_str().ok()).unwrap_or_default();
            let has_error = self.writes && (to.contains("?error") || to.ends_with("/error"));
            // Who has chosen a password is asked to sign in with it.
            let has_password = has_password(&String::from_utf8_lossy(self.sent));
            let is_locked =
                (is_sign_in_address(to) && !has_password).then_some("leads to the sign-in page");
            let complaint = is_locked.or(has_error.then_some("leads to an error page"));
            return complaint.map(Into::into).into_iter().collect();
        }
        let text = String::from_utf8_lossy(self.body);
        match text.trim_start().chars().next() {
            Some('<') if has_failed || MAY_COMPLAIN.is_match(&text) => {
                in_page(&Html::parse_document(&text), has_failed, self.writes)
            }
            Some('{' | '[' | '"') => match serde_json::from_str(&text) {
                Ok(document) if has_failed => in_json(&document),
                Ok(document) if reports_failure(&document, self.writes) => {
                    let messages = in_json(&document);
                    if messages.is_empty() { vec!["no success".into()] } else { messages }
                }
                _ => Vec::new(),
            },
            Some(_) if has_failed => text.trim().lines().take(1).map(Into::into).collect(),
            _ => Vec::new(),
        }
    }
}

fn reports_failure(document: &Value, writes: bool) -> bool {
    let is_filled = |key: &str| match &document[key] {
        Value::Array(all) => !all.is_empty(),
        Value::Object(all) => !all.is_empty(),
        Value::String(text) => !text.is_empty(),
        other => other == true,
    };
    let says_error = |key: &str| {
        let word = document[key].as_str().unwrap_or_default().to_lowercase();
        ["error", "fail", "failed", "failure"].contains(&word.as_str())
    };
    // What is read may be a record of a failure, or a list of them.
    let is_record = !writes && document.get("id").is_some() && document.get("jsonrpc").is_none();
    !is_record
        && (is_filled("error")
            || (writes && ["errors", "fieldErrors", "violations"].into_iter().any(is_filled))
            || ["success", "ok"].into_iter().any(|key| document[key] == false)
            || ["status", "code", "result"].into_iter().any(says_error))
}

fn in_json(value: &Value) -> Vec<String> {
    let about = |field: &str, messages: Vec<String>| -> Vec<String> {
        messages.iter().map(|message| format!("{field} {message}").trim().into()).collect()
    };
    match value {
        Value::String(text) if !text.is_empty() => vec![text.clone()],
        Value::Array(all) => all.iter().flat_map(in_json).collect(),
        Value::Object(members) => {
            // A field with a list of messages may itself be called `title`.
            let is_by_field = members.values().all(Value::is_array);
            let keys = MESSAGE_KEYS.iter().take(if is_by_field { LIST_KEYS } else { usize::MAX });
            let mut known = keys.map(|&key| in_json(&value[key]));
            match known.find(|messages| !messages.is_empty()) {
                Some(messages) => about(value["field"].as_str().unwrap_or_default(), messages),
                None => members.iter().flat_map(|(key, own)| about(key, in_json(own))).collect(),
            }
        }
        _ => Vec::new(),
    }
}

fn in_page(page: &Html, has_failed: bool, writes: bool) -> Vec<String> {
    let text = |element: ElementRef| {
        element.text().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    };
    let is_shown = |element: &ElementRef| {
        let mut outer = element.ancestors().filter_map(ElementRef::wrap).chain([*element]);
        !outer.any(|outer| HIDDEN.matches(&outer))
    };
    let is_message = |element: &ElementRef| {
        element.select(&COMPLAINT).chain(element.select(&NO_MESSAGE)).next().is_none()
    };
    let has_words = |text: &String| text.contains(char::is_alphabetic);
    let marked = page.select(&COMPLAINT).filter(|_| writes || has_failed);
    let mut messages: Vec<String> =
        marked.filter(is_shown).filter(is_message).map(text).filter(has_words).collect();
    if messages.is_empty() && has_failed {
        let parts = page.select(&EXPLANATION).filter(is_shown).filter(is_message);
        messages.extend(parts.map(text).filter(has_words));
    }
    if messages.is_empty() {
        let mut headings = page.select(&HEADING).map(text);
        messages.extend(headings.find(|heading| has_failed || ERROR_HEADING.is_match(heading)));
    }
    messages
}

pub(crate) fn selector(source: &str) -> Selector {
    Selector::parse(source).expect("the selectors are constants")
}
