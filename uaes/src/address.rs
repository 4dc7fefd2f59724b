//! Addresses as they may be shown and compared.

use scenario::{mask_session_ids, session_ids_in, without_path_session};
use url::Url;

/// Beside the names of session ids.
const SECRET_PARAMETERS: &[&str] = &["token", "access_token", "_csrf", "password"];

/// Drops the login and session ids, so that the address can be opened and compared. One that cannot
/// be dropped, as in a fragment, becomes `***`.
pub fn without_secrets(mut url: Url) -> Url {
    drop_login(&mut url);
    if let Some(query) = url.query().filter(|query| query.split('&').any(is_secret)) {
        let kept = query.split('&').filter(|pair| !is_secret(pair)).collect::<Vec<_>>().join("&");
        url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
    }
    mask_session_ids(&without_path_session(url.as_str())).parse().unwrap_or(url)
}

/// An address to show: without the login, and with `***` for each session id and token.
pub fn with_secrets_masked(mut url: Url) -> String {
    drop_login(&mut url);
    let masked = |pair: &str| match pair.split_once('=') {
        Some((name, _)) if is_secret(pair) => format!("{name}=***"),
        _ => pair.into(),
    };
    let query = url.query().map(|own| own.split('&').map(masked).collect::<Vec<_>>().join("&"));
    url.set_query(query.as_deref());
    mask_session_ids(url.as_str())
}

fn drop_login(url: &mut Url) {
    // These fail only on addresses that cannot have a login.
    let _ = (url.set_username(""), url.set_password(None));
}

fn is_secret(pair: &str) -> bool {
    let name = pair.split('=').next().unwrap_or_default();
    SECRET_PARAMETERS.iter().any(|secret| secret.eq_ignore_ascii_case(name))
        || session_ids_in(pair).next().is_some_and(|(own, _)| own == name)
}

/// Whether a text names a session id, so that a locator must not quote it.
pub(crate) fn has_secret(text: &str) -> bool {
    text.contains(['=', '%'])
        && (text.split(['?', '&', ';']).any(|pair| pair.contains('=') && is_secret(pair))
            || session_ids_in(text).next().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_dropped_for_opening_and_marked_for_showing() {
        let url: Url = "http://ann:pw@app/a;jsessionid=0A/b?token=1&to=%2Fc%3Bjsessionid%3D0A&sid=0A#/d?sid=0A"
            .parse()
            .unwrap();

        assert_eq!(without_secrets(url.clone()).as_str(), "http://app/a/b?to=%2Fc#/d?sid=***");
        assert_eq!(
            with_secrets_masked(url),
            "http://app/a;jsessionid=***/b?token=***&to=%2Fc%3Bjsessionid%3D***&sid=***#/d?sid=***"
        );
    }
}
