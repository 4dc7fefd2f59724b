use std::collections::HashMap;

use cookie::Cookie;
use cookie::time::OffsetDateTime;
use hyper::HeaderMap;
use hyper::header::SET_COOKIE;

const MAX_COOKIES: usize = 180;

/// What one visitor of the app has been handed: cookies, tokens and ids.
#[derive(Clone, Debug, Default)]
pub struct Visitor {
    pub(super) values: HashMap<String, String>,
    /// Whether it has been through the last step, and so has whatever session it gets.
    pub(super) is_returning: bool,
    cookies: Vec<Kept>,
}

#[derive(Clone, Debug)]
struct Kept {
    name: String,
    value: String,
    path: String,
}

impl Visitor {
    /// Replaces its cookies with those of `other`, and keeps its values.
    pub fn adopt_cookies(&mut self, other: &Self) {
        self.cookies.clone_from(&other.cookies);
    }

    pub(super) fn cookie(&self, name: &str) -> Option<&str> {
        self.cookies.iter().find(|cookie| cookie.name == name).map(|cookie| cookie.value.as_str())
    }

    /// The `Cookie` header for a request, after the cookies that are in `header` already.
    pub(super) fn cookies_for(&self, path: &str, mut header: String) -> String {
        for cookie in self.cookies.iter().filter(|cookie| is_below(path, &cookie.path)) {
            let separator = if header.is_empty() { "" } else { "; " };
            header.extend([separator, &cookie.name, "=", &cookie.value]);
        }
        header
    }

    /// Stores an answer's cookies, and gives the names of those that got a new value.
    pub(super) fn take_cookies(&mut self, request_path: &str, answer: &HeaderMap) -> Vec<String> {
        let mut changed = Vec::new();
        let headers = answer.get_all(SET_COOKIE).iter().filter_map(|header| header.to_str().ok());
        for cookie in headers.filter_map(|header| Cookie::parse(header).ok()) {
            let folder = request_path.rsplit_once('/').map_or("", |(folder, _)| folder);
            let path = cookie.path().unwrap_or(folder);
            if self.cookie(cookie.name()) != Some(cookie.value()) {
                changed.push(cookie.name().to_owned());
            }
            self.cookies
                .retain(|kept| (kept.name.as_str(), kept.path.as_str()) != (cookie.name(), path));
            let has_expired = match cookie.max_age() {
                Some(age) => !age.is_positive(),
                None => {
                    cookie.expires_datetime().is_some_and(|end| end < OffsetDateTime::now_utc())
                }
            };
            if !has_expired {
                let (name, value) = (cookie.name().into(), cookie.value().into());
                self.cookies.push(Kept { name, value, path: path.into() });
            }
        }
        // A browser drops the oldest too.
        self.cookies.drain(..self.cookies.len().saturating_sub(MAX_COOKIES));
        changed
    }
}

fn is_below(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
