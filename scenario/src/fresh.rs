//! New values that pass the checks which the recorded ones passed.

use crate::check_digits::checked_like;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const ALPHABETS: [&str; 3] = [LOWER, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"];
/// Five give 100,000 numbers, and eleven million words.
const LEAST_VARIED: usize = 5;
/// Mail to these reaches nobody (RFC 2606).
const RESERVED_DOMAINS: &[&str] =
    &["example.com", "example.net", "example.org", "example", "test", "invalid", "localhost"];

/// Each word that the explorer makes up starts with this, so that it knows its own data again.
pub const MADE_UP: &str = "Lhound";
/// A made-up word keeps its start if so many places follow.
const VARIED_AFTER_THE_START: usize = 5;

/// A text with the letters and digits in the places where `example` has them. Each `serial` gives
/// another, and a small one changes only the end. A valid IBAN, card number, ISBN or EAN gives a
/// valid one.
pub fn shaped_like(example: &str, serial: u64) -> String {
    if let Some(number) = checked_like(example, serial) {
        return number;
    }
    if let Some((mailbox, domain)) = example.split_once('@') {
        let is_reserved = |end: &&str| domain == *end || domain.ends_with(&format!(".{end}"));
        // A new mailbox at a real domain might be a stranger's.
        return match RESERVED_DOMAINS.iter().any(is_reserved) {
            true => format!("{}@{domain}", shaped_like(mailbox, serial)),
            false => format!(
                "{}+{}@{domain}",
                mailbox.split('+').next().unwrap_or(mailbox),
                shaped_like("qaaaaa", serial)
            ),
        };
    }
    let is_hex = example.len() >= 16 && example.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let alphabet_of = |character: char| match character {
        'a'..='f' if is_hex => Some(&LOWER[..6]),
        'A'..='F' if is_hex => Some(&ALPHABETS[1][..6]),
        _ => ALPHABETS.into_iter().find(|alphabet| alphabet.contains(character)),
    };
    let mut characters: Vec<char> = example.chars().collect();
    let missing = (LEAST_VARIED + 1)
        .saturating_sub(characters.iter().filter_map(|&c| alphabet_of(c)).count());
    let filler = characters.last().copied().filter(char::is_ascii_alphanumeric).unwrap_or('a');
    characters.extend(std::iter::repeat_n(filler, missing));
    let is_made_up =
        example.get(..MADE_UP.len()).is_some_and(|start| start.eq_ignore_ascii_case(MADE_UP))
            && characters.iter().filter_map(|&c| alphabet_of(c)).count()
                >= MADE_UP.len() + VARIED_AFTER_THE_START;
    let kept = if is_made_up { MADE_UP.len() } else { 1 };
    let places = characters.iter_mut().filter_map(|c| Some((alphabet_of(*c)?, c))).skip(kept);
    let mut rest = serial;
    for (alphabet, character) in places.collect::<Vec<_>>().into_iter().rev() {
        if rest > 0 {
            let base = alphabet.len() as u64;
            (*character, rest) = (alphabet.as_bytes()[(rest % base) as usize].into(), rest / base);
        }
    }
    characters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::shaped_like;

    #[test]
    fn a_made_up_word_stays_one() {
        let words: HashSet<_> =
            (0..9_000).map(|n| shaped_like("Lhoundqkgdr", (1 << 40) + n)).collect();
        assert!(words.len() == 9_000 && words.iter().all(|word| word.starts_with("Lhound")));
    }

    #[test]
    fn values_keep_their_shape_and_do_not_repeat() {
        let shapes = [
            ("12 Mill Lane", r"^1\d [A-Z][a-z]{3} [A-Z][a-z]{3}$"),
            ("tea", r"^t[a-z]{5}$"),
            ("1000000000", r"^1\d{9}$"),
            ("ann@example.com", r"^a[a-z]{5}@example\.com$"),
            ("ann+x@corp.net", r"^ann\+[a-z]{6}@corp\.net$"),
            (
                "0b9c1d52-7f3e-4a10-9d2e-5c6b7a8f9e01",
                r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$",
            ),
        ];
        for (example, shape) in shapes {
            let values: HashSet<_> =
                (0..60_000).map(|n| shaped_like(example, (1 << 40) + n)).collect();
            assert_eq!(values.len(), 60_000, "{example}");
            let shape = regex::Regex::new(shape).unwrap();
            assert!(values.iter().take(100).all(|value| shape.is_match(value)), "{example}");
        }
    }
}
