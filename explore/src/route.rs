//! An address without the data in it.

use url::Url;

use crate::words::is_made_up;

const ANY: &str = "*";
/// Query keys whose value picks a page, and not what is on it.
#[rustfmt::skip]
const ROUTING_KEYS: &[&str] = &[
    "action", "cmd", "controller", "do", "method", "mode", "module", "op", "option", "p", "page", "r",
    "route", "screen", "section", "tab", "task", "view",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    path: Vec<String>,
    /// What the query and the fragment add, where they pick a page.
    query: Vec<String>,
    fragment: Vec<String>,
}

impl Route {
    pub(crate) fn of(url: &Url) -> Self {
        let routing =
            url.query_pairs().filter(|(key, _)| ROUTING_KEYS.contains(&&*key.to_lowercase()));
        let mut query: Vec<_> = routing
            .filter(|(_, value)| is_word(value))
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        query.sort();
        let fragment = segments(fragment_route(url).unwrap_or_default()).collect();
        Self { path: segments(url.path()).collect(), query, fragment }
    }

    /// The route that this one is one of the pages of.
    pub(crate) fn parent(&self) -> &[String] {
        let parts = if self.fragment.is_empty() { &self.path } else { &self.fragment };
        &parts[..parts.len().saturating_sub(1)]
    }

    /// Whether they differ only in one part that may be a record's name.
    pub(crate) fn differs_in_a_name(&self, other: &Self) -> bool {
        let may_be_name = |part: &str| !part.contains('.') || part.contains('-');
        let in_path = self.path.iter().zip(&other.path).enumerate();
        let in_fragment = self.fragment.iter().zip(&other.fragment).enumerate();
        let mut differences = in_path.chain(in_fragment).filter(|(_, (a, b))| a != b);
        (self.path.len(), self.fragment.len(), &self.query)
            == (other.path.len(), other.fragment.len(), &other.query)
            && differences
                .next()
                .is_some_and(|(at, (a, b))| at > 0 && may_be_name(a) && may_be_name(b))
            && differences.next().is_none()
    }
}

/// The fragment, if it is spelled as a script's route and not as a place on the page.
pub(crate) fn fragment_route(url: &Url) -> Option<&str> {
    let fragment = url.fragment()?.split('?').next()?;
    fragment.strip_prefix('!').or(fragment.contains('/').then_some(fragment))
}

pub(crate) fn without_fragment(url: &Url) -> &str {
    &url[..url::Position::AfterQuery]
}

/// The query's keys, each with its value if that is a word.
pub(crate) fn query_shape(url: &Url) -> Vec<(String, String)> {
    let shape = url.query_pairs().map(|(key, value)| {
        (key.into_owned(), if is_word(&value) { value.into_owned() } else { ANY.into() })
    });
    let mut shape: Vec<_> = shape.collect();
    shape.sort();
    shape.dedup();
    shape
}

fn is_word(value: &str) -> bool {
    !value.is_empty() && !value.contains(char::is_numeric) && !is_made_up(value)
}

fn segments(path: &str) -> impl Iterator<Item = String> {
    let parts = path.split('/').filter_map(|part| part.split(';').next());
    let parts = parts.filter(|part| !part.is_empty() && !part.starts_with("index."));
    parts.map(|part| if is_id(part) { ANY } else { part }.into())
}

/// A word with a digit or two, such as `oauth2` or `step1`, is a name.
fn is_id(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or(part);
    let digits = stem.bytes().filter(u8::is_ascii_digit).count();
    let is_hex =
        stem.len() >= 7 && stem.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let has_number = stem.split(['-', '_']).any(|word| word.parse::<u64>().is_ok());
    let is_page = stem != part && stem.parse::<u64>().is_err() && digits < 3;
    is_made_up(part)
        || (!part.contains('%')
            && !is_page
            && (has_number || digits >= 3 || (is_hex && digits > 0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(path: &str) -> Route {
        Route::of(&Url::parse("http://localhost/").unwrap().join(path).unwrap())
    }

    #[test]
    fn data_makes_no_route_and_pages_do() {
        let same = [
            ("/owners/1", "/owners/22.html;jsessionid=A"),
            ("/orders/0b9c1d52-7f3e-4a10-9d2e-5c6b7a8f9e01", "/orders/A-17"),
            ("/", "/index.html?month=3&page=2#top"),
            ("/#/users/1", "/#!/users/2?sort=name"),
        ];
        let different = [
            ("/step1", "/step2"),
            ("/page-1.html", "/page-2.html"),
            ("/#/a", "/#/b"),
            ("/?action=edit", "/?action=list"),
        ];
        same.iter().for_each(|(a, b)| assert_eq!(route(a), route(b)));
        different.iter().for_each(|(a, b)| assert_ne!(route(a), route(b)));
    }

    #[test]
    fn a_records_name_may_stand_in_the_path_or_in_the_fragment() {
        let differ = |a, b| route(a).differs_in_a_name(&route(b));
        assert!(differ("/posts/tea", "/posts/chess") && differ("/#/posts/tea", "/#/posts/chess"));
        assert!(!differ("/#/posts", "/#/users") && !differ("/a/b#/posts/tea", "/a/c#/posts/chess"));
    }
}
