//! What to type in a field.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;
use scenario::{Input, shaped_like};
use uaes::Constraints;

use crate::patterns;
use crate::words::{MARK, pattern};

/// So many letters or digits change in a fresh input, so a shorter text cannot be one.
const SHORTEST_FRESH: usize = 6;
const LONGEST_TYPED: usize = 300;

/// The type that a plain text field's words call for.
static TYPES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let types = [
        (r"\be ?mail\b", "email"),
        (r"\b((tele)?phone|tel|mobile|fax)\b", "tel"),
        (r"\b(zip|post(al)? ?code|postal)\b", "postcode"),
        (r"\b(card ?number|cc number|credit card)\b", "card"),
        (r"\b(date|birth(day)?|dob|deadline|yyyy)\b", "written date"),
        (r"\byear\b", "year"),
        (r"\btime\b", "time"),
        (r"\b(age|amount|count|guess|number|price|qty|quantity|size|total|weight|id)\b", "number"),
    ];
    types.into_iter().map(|(source, kind)| (pattern(source), kind)).collect()
});
static DATE_FORMAT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(yyyy|mm|dd)[-/.](mm|dd)[-/.](yyyy|dd)\b"));

/// What a field says about the value that it wants.
pub(crate) struct Wish<'a> {
    pub(crate) constraints: &'a Constraints,
    /// The words of its label and its names.
    pub(crate) words: &'a str,
    pub(crate) placeholder: &'a str,
}

impl Wish<'_> {
    fn kind(&self) -> &str {
        match self.constraints.r#type.as_deref() {
            Some("text") => TYPES
                .iter()
                .find(|(words, _)| words.is_match(self.words))
                .map_or("text", |(_, kind)| kind),
            other => other.unwrap_or("text"),
        }
    }

    /// A value that passes the field's constraints.
    pub(crate) fn valid(&self, rng: &mut Rng) -> Input {
        let Constraints { minlength, maxlength, pattern, .. } = self.constraints;
        let lengths =
            minlength.unwrap_or(1) as usize..=maxlength.map_or(usize::MAX, |most| most as usize);
        let usual = self.usual(rng, *lengths.start(), *lengths.end());
        let Some((pattern, checker)) =
            pattern.as_ref().and_then(|own| Some((own, patterns::checker(own)?)))
        else {
            return usual;
        };
        if matches!(&usual, Input::Text(text) | Input::Fresh(text) if checker.is_match(text)) {
            return usual;
        }
        let Some(text) = patterns::example(pattern, lengths, rng) else { return usual };
        let stays_valid = |_| {
            let other = shaped_like(&text, rng.u64(..1 << 24));
            other.len() == text.len() && checker.is_match(&other)
        };
        if (0..50).all(stays_valid) { Input::Fresh(text) } else { Input::Text(text) }
    }

    fn usual(&self, rng: &mut Rng, shortest: usize, longest: usize) -> Input {
        let Constraints { min, max, .. } = self.constraints;
        let bound = min.clone().or(max.clone());
        let year = if self.words.contains("birth") { 1990 } else { [2021, 2035][rng.usize(..2)] };
        let date =
            [year.to_string(), format!("{:02}", rng.u8(1..=12)), format!("{:02}", rng.u8(1..=12))];
        let letters =
            |rng: &mut Rng, count| -> String { (0..count).map(|_| rng.lowercase()).collect() };
        let text = match self.kind() {
            "number" | "range" => self.number(rng),
            "date" => bound.unwrap_or(date.join("-")),
            "datetime-local" => bound.unwrap_or(date.join("-") + "T10:30"),
            "month" => bound.unwrap_or(date[..2].join("-")),
            "week" => bound.unwrap_or(format!("{year}-W{}", date[1])),
            "time" => bound.unwrap_or("10:30".into()),
            "year" => year.to_string(),
            "color" => format!("#{:06x}", rng.u32(..1 << 24)),
            "postcode" => rng.u32(10_000..100_000).to_string(),
            // Payment providers know this one as a test card.
            "card" => "4111111111111111".into(),
            // Numbers from 555-0100 to 555-0199 are kept for fiction.
            "tel" => format!("20255501{:02}", rng.u8(..100)),
            "written date" => {
                let format =
                    DATE_FORMAT.find(self.placeholder).map_or("yyyy-mm-dd", |found| found.as_str());
                format
                    .to_lowercase()
                    .replace("yyyy", &date[0])
                    .replace("mm", &date[1])
                    .replace("dd", &date[2])
            }
            "email" => {
                let mailbox = if longest < 23 {
                    letters(rng, 6)
                } else {
                    MARK.to_lowercase() + &letters(rng, 5)
                };
                return Input::Fresh(mailbox + "@example.com");
            }
            _ => {
                let start = if longest >= MARK.len() + 5 { MARK } else { "" };
                let length = (MARK.len() + 5).max(shortest.min(LONGEST_TYPED * 10)).min(longest);
                let word = format!("{start}{}", letters(rng, length - start.len()));
                return if length >= SHORTEST_FRESH {
                    Input::Fresh(word)
                } else {
                    Input::Text(word)
                };
            }
        };
        Input::Text(text)
    }

    /// A small one, since the app may make that many of something.
    fn number(&self, rng: &mut Rng) -> String {
        let read = |text: &Option<String>| {
            text.as_ref()?.trim().parse::<f64>().ok().filter(|n| n.is_finite())
        };
        let (min, max) = (read(&self.constraints.min), read(&self.constraints.max));
        let step = read(&self.constraints.step).filter(|&step| step > 0.0).unwrap_or(1.0);
        let wanted = if self.words.split(' ').any(|word| word == "age") {
            30.0
        } else {
            f64::from(rng.u8(1..6))
        };
        let base = min.unwrap_or(0.0);
        let most_steps = max.map_or(f64::MAX, |max| ((max - base) / step).floor());
        let value = base + ((wanted - base) / step).ceil().max(1.0).min(most_steps) * step;
        format!("{value:.6}").trim_end_matches('0').trim_end_matches('.').into()
    }

    /// A value that a careless user might type, and that can do no harm. `variant` 0 is a blank.
    pub(crate) fn wrong(&self, variant: usize) -> Input {
        let longest = self
            .constraints
            .maxlength
            .map_or(LONGEST_TYPED, |most| LONGEST_TYPED.min(most as usize));
        match (self.constraints.r#type.as_deref(), variant % 4) {
            (Some("number" | "range"), 1) => "-1".into(),
            (Some("number" | "range"), 2) => "0".into(),
            (Some("number" | "range"), 3) => "0.5".into(),
            (Some("email"), 1..) => "x@invalid".into(),
            (Some("text" | "search" | "tel") | None, 0) if self.constraints.required => " ".into(),
            (Some("text" | "search" | "tel") | None, 1) => "O'Neil & <Söhne> \"茶\"".into(),
            (Some("text" | "search" | "tel") | None, 2) => "-1".into(),
            (Some("text" | "search" | "tel") | None, 3) => "x".repeat(longest).into(),
            _ => "".into(),
        }
    }
}

/// A file name that the field accepts.
pub(crate) fn sample_file(constraints: &Constraints) -> Input {
    let accepted = constraints.accept.as_deref().unwrap_or_default().to_lowercase();
    let first = accepted.split(',').next().unwrap_or_default().trim();
    let extension = match first.rsplit(['.', '/']).next().unwrap_or_default() {
        _ if accepted.contains("png") || accepted.contains("image/*") => "png",
        own if !own.is_empty() && own != "plain" && own.chars().all(char::is_alphanumeric) => own,
        _ => "txt",
    };
    Input::Sample(format!("sample.{extension}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_to_their_range_and_step() {
        let cases = [
            ("18", "20", "1", 19.0..=20.0),
            ("-9", "-3", "2", -9.0..=-3.0),
            ("0.1", "0.35", "0.1", 0.1..=0.3),
        ];
        for (seed, (min, max, step, range)) in (0..30).zip(cases.iter().cycle()) {
            let mut constraints = Constraints::default();
            [constraints.min, constraints.max, constraints.step] =
                [min, max, step].map(|text| Some(text.to_string()));
            let wish = Wish { constraints: &constraints, words: "", placeholder: "" };
            let value: f64 = wish.number(&mut Rng::with_seed(seed)).parse().unwrap();
            let steps = (value - min.parse::<f64>().unwrap()) / step.parse::<f64>().unwrap();
            assert!(range.contains(&value) && (steps - steps.round()).abs() < 1e-9, "{value}");
        }
    }
}
