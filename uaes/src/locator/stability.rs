//! Guesses which texts and values will be the same after a reload or a new build.

use std::borrow::Cow;

/// How libraries start the ids and classes that they generate.
#[rustfmt::skip]
const GENERATED: &[&str] = &[
    "css-", "sc-", "jss", "jsx-", "svelte-", "emotion-", "makeStyles-", "ng-", "_", "radix-",
    "headlessui-", "react-aria", "mui-", "ext-gen", "yui_", "gwt-uid", "j_id",
];
/// Words of classes and data attributes that follow an element's state or place.
#[rustfmt::skip]
const STATES: &[&str] = &[
    "active", "selected", "current", "checked", "open", "opened", "closed", "show", "shown", "hide",
    "hidden", "visible", "hover", "hovered", "focus", "focused", "disabled", "expanded", "collapsed",
    "loading", "loaded", "valid", "invalid", "error", "dirty", "touched", "odd", "even", "first",
    "last", "on", "off", "in", "is", "has", "state", "status", "count", "index", "completed", "done",
    "value", "time", "token", "nonce", "reactid", "v",
];

pub(super) enum Trust {
    Lasting,
    Numbered,
    None,
}

pub(crate) fn without_digits(text: &str) -> Cow<'_, str> {
    if !text.contains(|letter: char| letter.is_ascii_digit()) {
        return text.into();
    }
    let rest = text.replace(|letter: char| letter.is_ascii_digit(), "");
    rest.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
}

pub(super) fn of_text(text: &str) -> Trust {
    if text.trim().is_empty() || !is_lasting_value(text) {
        return Trust::None;
    }
    if !text.contains(char::is_numeric) {
        return Trust::Lasting;
    }
    // A digit within a word, as in "H2" or "2FA", is no number.
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !letter.is_numeric());
    let is_number = |word: &str| {
        let letters = word.trim_matches(char::is_numeric);
        letters.len() < word.len() && !(letters.contains(char::is_uppercase) && letters.len() <= 3)
    };
    let is_bracketed = |part: &str| {
        let inside = part.split([')', ']', '）']).next().unwrap_or_default().trim();
        !inside.is_empty()
            && inside.chars().all(|letter| letter.is_numeric() || ",.+".contains(letter))
    };
    match words.into_iter().any(is_number) {
        _ if text.split(['(', '[', '（']).skip(1).any(is_bracketed) => Trust::None,
        true => Trust::Numbered,
        false => Trust::Lasting,
    }
}

/// Whether a value has no hash, time stamp or control character. Small numbers are records' ids.
pub(super) fn is_lasting_value(value: &str) -> bool {
    let is_random = |part: &str| {
        let changes = part.as_bytes().windows(2);
        let changes = changes.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        digits >= 9 || (part.len() >= 6 && changes.count() >= 3)
    };
    let parts = value.split(|letter: char| !letter.is_ascii_alphanumeric());
    !value.contains(|letter: char| letter.is_control() || letter == char::REPLACEMENT_CHARACTER)
        && !parts.into_iter().any(is_random)
}

/// Whether an id or a class is made of words. One with any digit may come from a counter.
pub(crate) fn is_lasting_word(name: &str) -> bool {
    !name.is_empty()
        && name.len() <= 80
        && !name.contains(|letter: char| letter.is_numeric() || letter.is_control())
        && !name.starts_with([':', '«'])
        && !GENERATED.iter().any(|start| name.starts_with(start))
        && name.split(|letter: char| !letter.is_alphabetic()).all(is_pronounceable)
}

fn is_pronounceable(part: &str) -> bool {
    if part.len() < 5 || !part.is_ascii() {
        return true;
    }
    let humps = part.as_bytes().windows(2);
    let humps = humps.filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let consonants = |run: &str| run.split(char::is_uppercase).map(str::len).max().unwrap_or(0);
    let is_shouted = !part.contains(char::is_lowercase);
    let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
    let is_scrambled = !is_shouted && part.len() <= 8 && capitals * 3 > part.len();
    !is_scrambled
        && (humps.count() + 1) * 5 <= part.len() * 2
        && part.split(['a', 'e', 'i', 'o', 'u', 'y']).all(|run| consonants(run) < 5)
}

fn is_state(name: &str) -> bool {
    name.split(['-', '_', ':'])
        .any(|word| STATES.iter().any(|state| state.eq_ignore_ascii_case(word)))
}

/// CSS modules end a class with two or three underscores and a hash, and BEM with a word.
pub(super) fn is_lasting_class(class: &str) -> bool {
    let is_hashed =
        class.rsplit_once("__").is_some_and(|(_, end)| end.contains(char::is_uppercase));
    is_lasting_word(class) && !is_state(class) && !is_hashed
}

/// A number in a `data-` attribute is mostly a record's id or a date.
pub(super) fn of_data(name: &str, value: &str) -> Trust {
    let is_number = value.chars().all(|letter| letter.is_ascii_digit() || letter == '-');
    match is_lasting_word(value) {
        _ if is_state(name) || matches!(value, "" | "true" | "false") => Trust::None,
        true => Trust::Lasting,
        false if is_number && value.len() <= 10 && is_lasting_value(value) => Trust::Numbered,
        false => Trust::None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_generated_names_from_written_ones() {
        let written = "cart id_username searchBox btnSave main-nav card__title LOGIN strength 保存";
        let generated =
            "btn-7 ember412 :r1: «rb» sc-bdVaJa kZxQpL css-abcdef _button_x xkqzpv gHjKlm";
        written.split(' ').for_each(|name| assert!(is_lasting_word(name), "{name}"));
        generated.split(' ').for_each(|name| assert!(!is_lasting_word(name), "{name}"));
        for class in ["is-open", "tab--active", "Button_root__aBxyz"] {
            assert!(!is_lasting_class(class), "{class}");
        }
    }

    #[test]
    fn tells_counts_from_numbers_and_words() {
        let trust = |text| of_text(text) as u8;
        assert_eq!(["H2 console", "Enable 2FA"].map(trust), [Trust::Lasting as u8; 2]);
        assert_eq!(["Page 2", "Inbox12", "3件", "صفحة ٢"].map(trust), [Trust::Numbered as u8; 4]);
        assert_eq!(
            ["Cart (3)", "Mail [1,204]", "at 1766700000"].map(trust),
            [Trust::None as u8; 3]
        );
    }
}
