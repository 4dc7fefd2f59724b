//! Session ids in addresses, also in those that are encoded within another text.

use std::sync::LazyLock;

use regex::Regex;

const EQUALS: &str = "(?:=|%3D|%253D)";
/// Clusters add a node's name after a dot, a colon or an exclamation mark.
const VALUE: &str = r"(?:[\w.!~:+$-]|%2[1BF]|%3[AD])+";

static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:j|php|asp)?sess(?:ion)?[_-]?(?:id|key|token)|sid|cftoken";
    pattern(&format!(r"(?<start>(?:\b|%(?:25)?(?:3B|3F|26))(?<name>{name}){EQUALS})(?<id>{VALUE})"))
});
static IN_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?:;|%3B|%253B)jsessionid{EQUALS}(?:{VALUE})?")));

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the patterns are constants")
}

/// The name and the value of each parameter in a text that is named as session ids are.
pub fn session_ids_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let all = PARAMETER.captures_iter(text);
    all.filter_map(|found| Some((found.name("name")?.as_str(), found.name("id")?.as_str())))
}

/// The text with `***` for the value of each such parameter.
pub fn mask_session_ids(text: &str) -> String {
    PARAMETER.replace_all(text, "${start}***").into()
}

/// The text without the `;jsessionid=` that servlet containers add to paths, and without its value.
pub fn without_path_session(text: &str) -> String {
    IN_PATH.replace_all(text, "").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_masked_wherever_it_stands() {
        for (text, masked) in [
            ("/a;JSESSIONID=0A1B.node1?q=1", "/a;JSESSIONID=***?q=1"),
            ("/a;jsessionid=x-Y!12/b#top", "/a;jsessionid=***/b#top"),
            ("/in?next=%2Fa%3Bjsessionid%3D0A1B&q=1", "/in?next=%2Fa%3Bjsessionid%3D***&q=1"),
            ("cannot load /#/a?session_id=0A1B now", "cannot load /#/a?session_id=*** now"),
            ("/a?classid=7&inside=1", "/a?classid=7&inside=1"),
        ] {
            assert_eq!(mask_session_ids(text), masked);
        }
    }
}
