//! Makes up a text that a field's `pattern` accepts.

use fastrand::Rng;
use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

const ATTEMPTS: usize = 30;
const LONGEST: usize = 2_000;

/// `None` if the pattern uses what only JavaScript has, such as a lookahead.
pub(crate) fn checker(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("^(?:{pattern})$")).ok()
}

/// A match whose length is in `lengths`, if one is found.
pub(crate) fn example(
    pattern: &str,
    lengths: std::ops::RangeInclusive<usize>,
    rng: &mut Rng,
) -> Option<String> {
    let (tree, checker) = (regex_syntax::parse(pattern).ok()?, checker(pattern)?);
    let attempt = |spare: usize| {
        let mut text = String::new();
        write(&tree, (lengths.start() + spare % 8).min(LONGEST) as u32, rng, &mut text);
        text
    };
    (2..ATTEMPTS)
        .map(attempt)
        .find(|text| lengths.contains(&text.chars().count()) && checker.is_match(text))
}

fn write(tree: &Hir, spare: u32, rng: &mut Rng, text: &mut String) {
    match tree.kind() {
        _ if text.len() > LONGEST => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |own: &char| class.iter().any(|range| (range.start()..=range.end()).contains(own));
            let plain: Vec<char> =
                ('1'..='9').chain('a'..='z').chain('A'..='Z').filter(has).collect();
            let any = || (' '..='~').rfind(has).or(class.iter().next().map(|range| range.start()));
            text.extend(rng.choice(plain).or_else(any));
        }
        HirKind::Repetition(repeated) => {
            let most = repeated.max.unwrap_or(u32::MAX).min(repeated.min.saturating_add(spare));
            for _ in 0..rng.u32(repeated.min..=most).min(LONGEST as u32) {
                write(&repeated.sub, spare / 2, rng, text);
            }
        }
        HirKind::Capture(group) => write(&group.sub, spare, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, spare, rng, text)),
        HirKind::Alternation(choices) => {
            write(&choices[rng.usize(..choices.len())], spare, rng, text)
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_match_their_pattern_and_length() {
        let patterns = [
            r"[A-Z]{3}-\d{4}",
            r"(\+|00)\d+( \d+)?",
            r"\w+\.(png|gif)",
            r"[^a-z\s]*",
            "[一-龥]{8}",
        ];
        for (seed, pattern) in (0..100).zip(patterns.iter().cycle()) {
            let text = example(pattern, 6..=12, &mut Rng::with_seed(seed)).expect(pattern);
            assert!(checker(pattern).unwrap().is_match(&text), "{text}");
            assert!((6..=12).contains(&text.chars().count()), "{text}");
        }
        assert_eq!(example(r"(?=.*\d).{8,}", 1..=20, &mut Rng::with_seed(1)), None);
    }
}
