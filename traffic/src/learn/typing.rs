//! Follows what the script typed into the requests.

use std::sync::LazyLock;

use regex::Regex;

use super::alignment::Sighting;
use super::fields::Place;
use super::{Policy, Use};
use crate::round::Round;
use crate::text::{pattern, whole_matches};

static PASSWORD_INPUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)<input[^>]*type=["']?password[^>]*>"#));

pub(super) struct Typed<'a> {
    pub(super) name: String,
    /// The text in each round.
    pub(super) texts: Vec<&'a str>,
    pub(super) usage: Use,
}

/// A field that the policy keeps as it is, and why.
pub(super) fn unvaried(field: &str, usage: &Use) -> (String, String) {
    let why = match usage {
        Use::Secret => "it is a password or the like",
        _ => "it is a login, an address or a value of a fixed form",
    };
    (if field.is_empty() { "path" } else { field }.into(), why.into())
}

/// The same for the typed text at `index`, whose field is not known.
pub(super) fn unsent(index: usize) -> (String, String) {
    (format!("text {}", index + 1), "no request carries it as it was typed".into())
}

/// What the first round typed and a request carries, the longest first.
pub(super) fn typed<'a>(
    rounds: &'a [Round],
    steps: &[Vec<Sighting>],
    policy: Policy,
    kept: &mut Vec<(String, String)>,
) -> Vec<Typed<'a>> {
    let sections = || steps.iter().flat_map(|step| &step[0].sections);
    let pages: Vec<_> =
        steps.iter().map(|step| String::from_utf8_lossy(&step[0].exchange.answer)).collect();
    let password_inputs: Vec<&str> = pages
        .iter()
        .flat_map(|page| PASSWORD_INPUT.find_iter(page))
        .map(|tag| tag.as_str())
        .collect();
    let mut sent = Vec::new();
    for (index, text) in rounds[0].typed.iter().enumerate() {
        let carrying = sections().filter(|section| !matches!(section.place, Place::Header(_)));
        let fields = carrying.flat_map(|section| &section.fields);
        let carriers = fields.filter(|field| whole_matches(&field.value, text).next().is_some());
        // A field named `q` is the better guess for "find" than the path `/find`.
        if let Some(field) =
            carriers.min_by_key(|field| (field.value != *text, field.name.is_empty()))
        {
            let is_masked = |tag: &&str| tag.contains(&format!("name=\"{}\"", field.name));
            let hint = if password_inputs.iter().any(is_masked) { "password" } else { &field.name };
            sent.push((index, field.name.as_str(), (hint, text.as_str())));
        } else if !text.is_empty() {
            kept.push(unsent(index));
        }
    }
    let usages = policy(&sent.iter().map(|&(_, _, field)| field).collect::<Vec<_>>());
    let aligned: Vec<Vec<&str>> = rounds.iter().map(|round| counterparts(round, rounds)).collect();
    // A login that only sets the rounds up is no part of what is tested.
    let is_repeated = |text: &str| {
        let repeated = steps.iter().skip(rounds[0].set_up_steps());
        let mut fields = repeated.flat_map(|step| &step[0].sections).flat_map(|own| &own.fields);
        fields.any(|field| whole_matches(&field.value, text).next().is_some())
    };
    let mut all: Vec<Typed> = Vec::new();
    for ((index, field, _), usage) in sent.into_iter().zip(usages) {
        if matches!(usage, Use::Fixed | Use::Secret) && is_repeated(&rounds[0].typed[index]) {
            kept.push(unvaried(field, &usage));
        }
        let texts: Vec<&str> = aligned.iter().map(|round| round[index]).collect();
        let mut name = format!("typed value {field}").trim_end().to_owned();
        if all.iter().any(|other| other.name == name) {
            name += &format!(" ({})", index + 1);
        }
        if all.iter().all(|other| other.texts != texts || other.usage != usage) {
            all.push(Typed { name, texts, usage });
        }
    }
    all.sort_by_key(|typed| std::cmp::Reverse(typed.texts[0].len()));
    all
}

/// What `round` typed in the place of each text of the first. One that kept its session may have
/// left out a login, whose texts are the same in the rounds that have it.
fn counterparts<'a>(round: &'a Round, rounds: &'a [Round]) -> Vec<&'a str> {
    let first = &rounds[0].typed;
    let whole = || rounds.iter().filter(|other| other.typed.len() == first.len());
    let mut own = round.typed.iter().peekable();
    let counterpart = |(at, text): (usize, &'a String)| {
        let is_left_out = own.len() < first.len() - at
            && own.peek() != Some(&text)
            && whole().all(|other| other.typed[at] == *text);
        if is_left_out { text } else { own.next().unwrap_or(text) }.as_str()
    };
    first.iter().enumerate().map(counterpart).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_that_skips_the_login_keeps_its_other_texts_in_their_places() {
        let round =
            |texts: &str| Round::default().with_typed(texts.split(' ').map(Into::into).collect());
        let rounds = ["tea ann secret road", "cup ann secret lane", "pot way"].map(round);
        assert_eq!(counterparts(&rounds[2], &rounds), ["pot", "ann", "secret", "way"]);
    }
}
