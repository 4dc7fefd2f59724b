//! Addresses as they may be shown and compared.

use url::Url;

#[rustfmt::skip]
const SECRET_PARAMETERS: &[&str] = &[
    "jsessionid", "phpsessid", "sessionid", "session_id", "sid", "token", "access_token", "_csrf",
    "password",
];

/// Drops the login, and session ids in the path and the query.
pub fn without_secrets(mut url: Url) -> Url {
    // These fail only on addresses that cannot have a login.
    let _ = (url.set_username(""), url.set_password(None));
    if let Some(start) = url.path().to_ascii_lowercase().find(";jsessionid=") {
        let (path, rest) = url.path().split_at(start);
        let path = format!("{path}{}", &rest[rest.find('/').unwrap_or(rest.len())..]);
        url.set_path(&path);
    }
    let is_secret = |pair: &&str| {
        let name = pair.split('=').next().unwrap_or_default();
        SECRET_PARAMETERS.iter().any(|secret| secret.eq_ignore_ascii_case(name))
    };
    if let Some(query) = url.query().filter(|query| query.split('&').any(|pair| is_secret(&pair))) {
        let kept = query.split('&').filter(|pair| !is_secret(pair)).collect::<Vec<_>>().join("&");
        url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
    }
    url
}

/// Whether a text names a session id, so that a locator must not quote it.
pub(crate) fn has_secret(text: &str) -> bool {
    let mut names = text.split(['?', '&', ';']).filter_map(|pair| Some(pair.split_once('=')?.0));
    names.any(|name| SECRET_PARAMETERS.iter().any(|secret| secret.eq_ignore_ascii_case(name)))
}
