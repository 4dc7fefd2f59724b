//! How alike two widgets are, in each respect from 0 to 1.

use std::collections::HashMap;

use super::look::{Bag, Look};
use crate::wording::resemblance;

/// How telling each word is on a page: one that every element has says nothing.
pub(super) struct Rarity<'a> {
    counts: [HashMap<&'a str, usize>; 5],
    elements: usize,
}

const ALL_WORDS: usize = 0;
const CLASSES: usize = 1;
const CLASS_WORDS: usize = 2;
const PATH_WORDS: usize = 3;
const NEIGHBOURS: usize = 4;

impl<'a> Rarity<'a> {
    pub(super) fn among(looks: &'a [Look]) -> Self {
        let mut counts: [HashMap<&str, usize>; 5] = Default::default();
        for look in looks {
            let bags = [
                &look.all_words,
                &look.classes,
                &look.class_words,
                &look.path_words,
                &look.neighbours,
            ];
            for (counts, bag) in counts.iter_mut().zip(bags) {
                bag.iter().for_each(|word| *counts.entry(word).or_default() += 1);
            }
        }
        Self { counts, elements: looks.len() }
    }

    /// The shares of each bag that the other has too.
    fn shares(&self, kind: usize, a: &Bag, b: &Bag) -> (f64, f64) {
        let weight = |word: &String| {
            let count = self.counts[kind].get(word.as_str()).copied().unwrap_or(0).max(1);
            (1.0 + self.elements as f64 / count as f64).ln()
        };
        let both: f64 = a.intersection(b).map(weight).sum();
        let share =
            |bag: &Bag| if both > 0.0 { both / bag.iter().map(weight).sum::<f64>() } else { 0.0 };
        (share(a), share(b))
    }

    fn likeness(&self, kind: usize, a: &Bag, b: &Bag) -> f64 {
        let (of_a, of_b) = self.shares(kind, a, b);
        (of_a * of_b).sqrt()
    }
}

pub(super) struct Likeness {
    text: f64,
    words: f64,
    names: f64,
    target: f64,
    classes: f64,
    neighbours: f64,
    path: f64,
    place: f64,
    size: f64,
    details: Vec<f64>,
}

fn flag(is: bool) -> f64 {
    f64::from(u8::from(is))
}

fn same(a: &str, b: &str) -> f64 {
    flag(!a.is_empty() && a == b)
}

fn family(look: &Look) -> &str {
    match look.tag.as_str() {
        _ if look.is_in_control() => "a",
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "h",
        "input" | "textarea" | "select" => "input",
        "img" | "svg" => "img",
        _ => "",
    }
}

impl Likeness {
    pub(super) fn of(old: &Look, new: &Look, rarity: &Rarity) -> Self {
        let (kept, explained) = rarity.shares(ALL_WORDS, &old.text_words, &new.text_words);
        let spelling = resemblance(&old.text, &new.text);
        let text = (kept * explained).sqrt().max(spelling * spelling);
        let words = rarity.likeness(ALL_WORDS, &old.all_words, &new.all_words);
        let names = same(&old.id, &new.id).max(same(&old.name, &new.name));
        let target = same(&old.href, &new.href).max(same(&old.path, &new.path));
        let classes = rarity.likeness(CLASS_WORDS, &old.class_words, &new.class_words);
        let neighbours = rarity.likeness(NEIGHBOURS, &old.neighbours, &new.neighbours);
        let longest = old.steps.len().max(new.steps.len()).max(1) as f64;
        let path = 1.0 - strsim::generic_levenshtein(&old.steps, &new.steps) as f64 / longest;
        let (tags, other_tags): (Vec<_>, Vec<_>) = (old.tags().collect(), new.tags().collect());
        let ending = old.tags().rev().zip(new.tags().rev()).take_while(|(a, b)| a == b).count();
        let region = |tags: &[&str]| {
            ["header", "footer", "nav", "form", "li"].map(|tag| tags.contains(&tag))
        };
        let regions = region(&tags).into_iter().zip(region(&other_tags));
        let [across, down, width, height] = match old.rectangle.zip(new.rectangle) {
            Some((a, b)) => {
                let middle = |start: i32, size: i32| f64::from(start) + f64::from(size) / 2.0;
                let ratio =
                    |a: i32, b: i32| f64::from(a.min(b).max(1)) / f64::from(a.max(b).max(1));
                let across = (middle(a.x, a.width) - middle(b.x, b.width)).abs();
                let down = (middle(a.y, a.height) - middle(b.y, b.height)).abs();
                [
                    across.min((f64::from(a.x) - f64::from(b.x)).abs()),
                    down,
                    ratio(a.width, b.width),
                    ratio(a.height, b.height),
                ]
            }
            None => [300.0, 300.0, 0.5, 0.5],
        };
        let (place, size) = ((-across.hypot(down) / 150.0).exp(), width * height);
        let has_text = !old.text.is_empty();
        let details = vec![
            same(&old.text, &new.text),
            kept,
            explained,
            flag(has_text && !new.text.is_empty() && text < 0.15),
            flag(has_text == new.text.is_empty()),
            flag(!has_text) * place,
            flag(!has_text) * size,
            rarity
                .shares(ALL_WORDS, &old.text_words, &new.all_words)
                .0
                .max(rarity.shares(ALL_WORDS, &new.text_words, &old.all_words).0),
            rarity.likeness(ALL_WORDS, &old.name_words, &new.name_words),
            rarity.likeness(PATH_WORDS, &old.path_words, &new.path_words),
            flag(!old.href.is_empty() && !new.href.is_empty()) * (1.0 - target),
            rarity.likeness(CLASSES, &old.classes, &new.classes),
            same(&old.tag, &new.tag),
            same(family(old), family(new)),
            flag((family(old) == "input") != (family(new) == "input")),
            same(&old.anchor, &new.anchor),
            flag(!old.steps.is_empty() && old.steps == new.steps),
            1.0 - strsim::generic_levenshtein(&tags, &other_tags) as f64 / longest,
            (ending as f64 / 5.0).min(1.0),
            regions.filter(|(a, b)| a != b).count() as f64 / 3.0,
            (-across / 200.0).exp(),
            (-down / 60.0).exp(),
            (-down / 600.0).exp(),
            old.overlap(new),
            width,
            height,
        ];
        Self { text, words, names, target, classes, neighbours, path, place, size, details }
    }

    /// Good enough to tell which candidates need a closer look.
    pub(super) fn rough(&self) -> f64 {
        2.0 * self.text
            + self.words
            + 1.5 * self.names
            + self.target
            + self.place
            + (self.classes + self.neighbours + self.path + self.size) / 2.0
    }

    /// A likeness that a rival has too says less, so its lead over the best of them counts.
    pub(super) fn features(&self, rivals: &[&Self]) -> Vec<f64> {
        let main = |own: &Self| {
            [
                own.text,
                own.words,
                own.names,
                own.target,
                own.classes,
                own.neighbours,
                own.path,
                own.place,
                own.size,
                own.rough() / 4.0,
            ]
        };
        let lead = |(at, own): (usize, f64)| {
            own - rivals.iter().map(|rival| main(rival)[at]).fold(0.0, f64::max)
        };
        let leads = main(self).into_iter().enumerate().map(lead);
        main(self).into_iter().chain(leads).chain(self.details.iter().copied()).collect()
    }
}
