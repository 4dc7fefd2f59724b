//! Tells a menu, whose every link is a page of its own, from a list of records.

use std::sync::LazyLock;

use regex::Regex;
use uaes::Node;
use url::Url;

use crate::places::is_shared;
use crate::words::{is_made_up, pattern};

/// Bullets and the like.
const MOST_SIGNS_AROUND_A_LINK: usize = 4;
const SIBLINGS_ASKED: usize = 6;

/// Records have bare numbers, long ones, or codes in capitals.
static NUMBERED_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"/[a-z][a-zA-Z_-]*\d{1,3}(\.[a-z]+|/)?$"));

/// Whether the link stands by itself, with no data around it.
pub(crate) fn is_entry(link: Node) -> bool {
    let Some(holder) = link.row().or(link.ancestors().next()) else { return false };
    let is_bare = holder.text().len() <= link.text().len() + MOST_SIGNS_AROUND_A_LINK;
    let siblings = || holder.children().filter(|own| own.tag() != "br").take(SIBLINGS_ASKED);
    let is_among_links = siblings().filter(|own| own.tag() == "a").count() == SIBLINGS_ASKED;
    !is_made_up(link.text()) && (is_bare || is_among_links || is_shared(link))
}

/// Whether the path ends in a name with a number, such as `/r17` or `/report-17`.
pub(crate) fn has_numbered_name(url: &Url) -> bool {
    NUMBERED_NAME.is_match(url.path())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use uaes::Page;

    use super::*;
    use crate::guard::Guard;
    use crate::moves::{Offers, Outlook};
    use crate::{Options, Purpose};

    /// How many of 200 links are offered, and how many of those are sure to be visited.
    fn visits(row: impl Fn(usize, String) -> String) -> (usize, usize) {
        let word = |at: usize| [at / 26, at % 26].map(|own| char::from(b'a' + own as u8));
        let rows: String = (0..200).map(|at| row(at, String::from_iter(word(at)))).collect();
        let url: Url = "http://localhost/".parse().unwrap();
        let page = Page::from_html(&format!("<ul>{rows}</ul>"), &url, &Default::default()).unwrap();
        let (guard, class) = (&Guard::default(), Default::default());
        let mut options = Options::new(url.clone(), browser::Programs::remote(url));
        options.purpose = Purpose::Looping;
        let moves =
            Offers::of_page(&page, Outlook { options: &options, guard, class, seeks_login: false })
                .moves;
        let keys: HashSet<u64> = moves.iter().map(|own| own.key).collect();
        (keys.len(), moves.iter().filter(|own| own.is_in_menu).count())
    }

    #[test]
    fn every_page_of_a_menu_is_visited_and_few_records_are() {
        assert_eq!(visits(|_, word| format!("<li><a href=/go/{word}>{word}</a>")), (200, 200));
        assert_eq!(visits(|at, _| format!("<a href=/r{at}>Page {at}</a> ")), (200, 200));
        assert_eq!(
            visits(|at, word| format!("<li><a href=/go/report-{at}>{word}</a>")),
            (200, 200)
        );
        // Only their pages can tell whether these differ.
        assert_eq!(visits(|at, _| format!("<li><a href=/go/report-{at}>No. {at}</a>")), (200, 1));
        assert_eq!(visits(|at, word| format!("<li><a href=/owners/{at}>{word}</a>")), (2, 1));
        assert_eq!(
            visits(|at, word| format!("<li><a href=/go/item-{at}>{word}</a> costs 3 euros")).1,
            0
        );
    }
}
