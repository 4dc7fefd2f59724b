//! The session ids that the app hands out.

use std::sync::LazyLock;

use hyper::header::SET_COOKIE;
use hyper::{HeaderMap, Uri};
use regex::Regex;

use crate::routine::Step;
use crate::text::pattern;

pub(crate) const MAX_SESSION_IDS: usize = 500_000;
/// Shorter cookies are settings, such as a language.
pub(crate) const MIN_ID_LENGTH: usize = 12;
const ID_PARAMETERS: &[&str] = &["jsessionid", "sessionid", "session_id", "sid"];

static SESSION_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)sess|\bsid\b|authoriz|jwt"));
static PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)(pass(word|wd)?|pwd)(=|":)"#));
static PASSWORD_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)pass(word|wd|wort|phrase)|(\b|_)(pass|pwd?)\b"));
static ISSUES_A_SESSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(sessions?|tokens?|jwt)\b"));
static MAKES_AN_ACCOUNT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)regist|sign.?up|reset|change"));
static SIGNS_IN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(log|sign).?(in|on)|auth|security"));
static SIGNS_OUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(log|sign).?(out|off)"));
static SIGN_OUT_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(\b|_)(log|sign)[_-]?(out|off)\b"));
static SIGN_IN_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[^?]*\b(log|sign)[_-]?(in|on)(form)?(\.\w+)?/?($|[?;])"));
static TOKEN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)[cx]srf|token|nonce|viewstate|signature|verification|api.?key|^(state|execution)$",
    )
});
static RANDOM_RUN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[0-9]{9}|[0-9a-fA-F]{16}|([0-9]+[A-Za-z]+[-_]?){3}|([a-z]{1,2}[A-Z0-9]+){4}|[0-9a-f]{8}-[0-9a-f]{4}-",
    )
});

/// Whether a value looks made by a machine, as tokens and long ids do.
pub fn is_opaque(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:+/=|~%!*$".contains(c);
    let is_mixed = || {
        let mut words = value.split(|c: char| !c.is_ascii_alphanumeric());
        words.any(|word| word.len() >= 20 && word.contains(|c: char| c.is_ascii_digit()))
    };
    value.len() >= MIN_ID_LENGTH
        && value.chars().all(is_plain)
        && (RANDOM_RUN.is_match(value) || is_mixed())
}

/// Whether a field of this name proves who asks, or from which page.
pub(crate) fn is_token_name(name: &str) -> bool {
    TOKEN_NAME.is_match(name) || is_session_name(name)
}

/// Whether a field of this name holds a password.
pub fn is_password_name(name: &str) -> bool {
    PASSWORD_NAME.is_match(name)
}

/// Whether a request that sends a password to this path signs in.
pub fn names_a_sign_in(path: &str) -> bool {
    (SIGNS_IN.is_match(&path.replace("author", "")) || ISSUES_A_SESSION.is_match(path))
        && !MAKES_AN_ACCOUNT.is_match(path)
}

pub(crate) fn has_password(body: &str) -> bool {
    PASSWORD.is_match(body)
}

pub(crate) fn signs_out(target: &str) -> bool {
    SIGN_OUT_ADDRESS.is_match(target)
}

pub(crate) fn is_sign_in_address(address: &str) -> bool {
    SIGN_IN_ADDRESS.is_match(address)
}

/// Whether a cookie, a parameter or a header of this name identifies a session.
pub(crate) fn is_session_name(name: &str) -> bool {
    SESSION_NAME.is_match(name)
}

pub(crate) fn signs_in_or_out(step: &Step) -> bool {
    let has_password = step.body.fill(|_| Some("")).is_ok_and(|body| has_password(&body));
    (has_password && SIGNS_IN.is_match(&step.name())) || SIGNS_OUT.is_match(&step.name())
}

pub(crate) fn ids_in<'a>(uri: &'a Uri, answer: &'a HeaderMap) -> impl Iterator<Item = &'a str> {
    let cookies = answer.get_all(SET_COOKIE).iter().filter_map(|header| {
        let (_, value) = header.to_str().ok()?.split(';').next()?.split_once('=')?;
        Some(value.trim().trim_matches('"'))
    });
    let target = uri.path_and_query().map_or("", |target| target.as_str());
    let parameters = target.split(['?', '&', ';']).filter_map(|pair| {
        let (name, value) = pair.split_once('=')?;
        ID_PARAMETERS.iter().any(|known| name.eq_ignore_ascii_case(known)).then_some(value)
    });
    // A server in a cluster adds its own name after a dot, and keys its store without it.
    let with_bare_id = |id: &'a str| [Some(id), id.split_once('.').map(|(bare, _)| bare)];
    let ids = cookies.chain(parameters).flat_map(with_bare_id).flatten();
    ids.filter(|id| id.len() >= MIN_ID_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_ids_in_cookies_and_addresses() {
        let mut answer = HeaderMap::new();
        answer.append(SET_COOKIE, "JSESSIONID=0123456789ABCDEF.node1; Path=/".parse().unwrap());
        answer.append(SET_COOKIE, "language=en".parse().unwrap());
        let uri = "http://app/a;jsessionid=aaaabbbbccccdddd?q=a-long-search-text".parse().unwrap();

        let ids: Vec<&str> = ids_in(&uri, &answer).collect();

        assert_eq!(ids, ["0123456789ABCDEF.node1", "0123456789ABCDEF", "aaaabbbbccccdddd"]);
    }
}
