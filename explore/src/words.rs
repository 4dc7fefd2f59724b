//! Names, identifiers and addresses as plain words.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxBuildHasher;
pub(crate) use scenario::MADE_UP as MARK;

static DATA: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i){MARK}\w*|\d+")));

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constants")
}

/// The same in every run.
pub(crate) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// In lower case and with single spaces, so that `signOut` and `/sign_out` read alike.
pub(crate) fn words(text: &str) -> String {
    let (mut words, mut last) = (String::with_capacity(text.len()), ' ');
    for character in text.chars().map(|c| if c.is_alphanumeric() { c } else { ' ' }) {
        if character.is_uppercase() && last.is_lowercase() {
            words.push(' ');
        }
        if character != ' ' || last != ' ' {
            words.extend(character.to_lowercase());
        }
        last = character;
    }
    words.trim_end().into()
}

pub(crate) fn is_made_up(text: &str) -> bool {
    text.as_bytes().windows(MARK.len()).any(|part| part.eq_ignore_ascii_case(MARK.as_bytes()))
}

/// Without numbers and made-up words.
pub(crate) fn without_data(text: &str) -> String {
    DATA.replace_all(text, "").into()
}
