//! The shape of a typed text, from which every runtime makes the same kind of values.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;

use crate::typed::pattern;

/// A value takes one text of each part.
pub(crate) type Shape = Vec<Vec<String>>;

/// More of a text's end is varied where that keeps its length, so that two runs differ too.
const AMPLE: u64 = 10_000_000;
const ALPHABETS: [RangeInclusive<char>; 6] =
    ['a'..='z', 'A'..='Z', '0'..='9', 'а'..='я', 'А'..='Я', '\u{4e00}'..='\u{9fff}'];
const LARGEST_ALPHABET: usize = 128;
const YEARS: u64 = 10;
const SECONDS_IN_A_YEAR: u64 = 31_556_952;

static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([^@\s]+)(@[\w.-]+)$"));
/// Mail to these reaches nobody (RFC 2606).
static RESERVED_DOMAIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[@.](example(\.(com|net|org))?|test|invalid|localhost)$"));
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^(?:((?:19|20)\d\d)([-/.])(\d\d)([-/.])(\d\d)|(\d\d)([-/.])(\d\d)([-/.])((?:19|20)\d\d))$",
    )
});

pub(crate) fn is_date(text: &str) -> bool {
    DATE.is_match(text)
}

/// A shape with at least `needed` values. A text gets longer only if it has too few; a date never.
pub(crate) fn shape_of(text: &str, needed: u64) -> Shape {
    if let Some(date) = DATE.captures(text) {
        return date_shape(date.extract().1);
    }
    let Some((_, [mailbox, domain])) = EMAIL.captures(text).map(|found| found.extract()) else {
        let body = text.trim_end();
        return [word_shape(body, needed), fixed(&text[body.len()..])].concat();
    };
    match RESERVED_DOMAIN.is_match(domain) {
        true => [word_shape(mailbox, needed), fixed(domain)].concat(),
        // A new mailbox at a real domain might be a stranger's.
        false => [fixed(&format!("{mailbox}+")), word_shape("", needed.max(AMPLE)), fixed(domain)]
            .concat(),
    }
}

fn fixed(text: &str) -> Shape {
    if text.is_empty() { Vec::new() } else { vec![vec![text.into()]] }
}

fn alphabet_of(character: char) -> Option<Vec<String>> {
    let alphabet = ALPHABETS.iter().find(|alphabet| alphabet.contains(&character))?;
    Some(alphabet.clone().take(LARGEST_ALPHABET).map(String::from).collect())
}

fn word_shape(text: &str, needed: u64) -> Shape {
    let (mut shape, mut values, mut kept) = (Shape::new(), 1_u64, text.len());
    for (at, character) in text.char_indices().rev() {
        // The first character may mean something, as a phone number's does.
        let is_enough = values >= needed.max(AMPLE) || at == 0 && values >= needed;
        if is_enough {
            break;
        }
        let part = alphabet_of(character).unwrap_or_else(|| vec![character.into()]);
        (values, kept) = (values.saturating_mul(part.len() as u64), at);
        shape.insert(0, part);
    }
    let filler = match text.chars().last() {
        Some(last) if last.is_ascii_digit() || last.is_ascii_uppercase() => last,
        _ => 'a',
    };
    while values < needed {
        let part = alphabet_of(filler).unwrap_or_default();
        values = values.saturating_mul(part.len() as u64);
        shape.push(part);
    }
    [fixed(&text[..kept]), shape].concat()
}

/// A past date stays past and a future one future. Where day and month could be either way round,
/// both stay below 13.
fn date_shape(fields: [&str; 5]) -> Shape {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let this_year = 1970 + seconds / SECONDS_IN_A_YEAR;
    let part = |(at, field): (usize, &str)| {
        let numbers = match field.parse::<u64>() {
            Err(_) => return vec![field.into()],
            Ok(year) if field.len() == 4 && year < this_year => year - YEARS + 1..=year,
            Ok(year) if field.len() == 4 && year > this_year => year..=year + YEARS - 1,
            Ok(year) if field.len() == 4 => year..=year,
            Ok(number) if number > 12 || at == 4 => 1..=28,
            Ok(_) => 1..=12,
        };
        numbers.map(|number| format!("{number:02}")).collect()
    };
    fields.into_iter().enumerate().map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_keeps_the_kind_and_the_length_and_has_enough_values() {
        let cases = [
            ("teapot", 1000, "taaaaa", "tzzzzz"),
            ("Ann", 500, "Aaa", "Azz"),
            ("Bo", 1000, "Aaa", "Zzz"),
            ("12 Mill Lane ", 1000, "12 Mila Aaaa ", "12 Milz Zzzz "),
            ("+44 20 7946-0958", 1000, "+44 20 7000-0000", "+44 20 7999-9999"),
            ("reader@example.com", 1000, "raaaaa@example.com", "rzzzzz@example.com"),
            ("ann@corp.net", 1000, "ann+aaaaa@corp.net", "ann+zzzzz@corp.net"),
            ("1990-02-28", 1000, "1981-01-01", "1990-12-28"),
            ("03/04/2090", 1000, "01/01/2090", "12/12/2099"),
        ];
        for (text, needed, first, last) in cases {
            let shape = shape_of(text, needed);
            let ends = |pick: fn(&[String]) -> Option<&String>| {
                shape.iter().filter_map(|part| pick(part).cloned()).collect::<String>()
            };
            assert_eq!((ends(<[_]>::first), ends(<[_]>::last)), (first.into(), last.into()));
            assert!(shape.iter().map(|part| part.len() as u64).product::<u64>() >= needed);
        }
    }
}
