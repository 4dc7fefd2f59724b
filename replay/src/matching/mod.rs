//! Finds a recorded widget among a changed page's elements, or declines to.
//!
//! A small network scores each candidate from how alike it is in each respect. The scores compete
//! with one for "it is gone", so a match must be both strong and clearly ahead.

mod choice;
mod features;
mod look;
mod model;

pub(crate) use choice::is_ruled_out;
pub use choice::{Choice, choose};
pub use model::Model;

use scenario::Widget;

use features::{Likeness, Rarity};
use look::Look;

/// The others are too unlike to matter.
const SHORTLIST: usize = 30;

/// A candidate, and the chance that it or a part of it is the widget.
#[derive(Clone, Copy, Debug)]
struct Guess {
    /// Its position among the candidates.
    candidate: usize,
    /// From 0 to 1.
    confidence: f64,
}

/// The likeliest candidates, each with what the model is shown of it.
pub fn shortlist(old: &Widget, candidates: &[Widget]) -> Vec<(usize, Vec<f64>)> {
    let (old, looks) = (Look::of(old), candidates.iter().map(Look::of).collect::<Vec<_>>());
    let rarity = Rarity::among(&looks);
    let mut all: Vec<_> =
        looks.iter().map(|look| Likeness::of(&old, look, &rarity)).enumerate().collect();
    all.sort_by(|a, b| b.1.rough().total_cmp(&a.1.rough()));
    all.truncate(SHORTLIST);
    let rivals = |at: usize| -> Vec<&Likeness> {
        all.iter()
            .filter(|(other, _)| !looks[*other].is_one_with(&looks[at]))
            .map(|(_, own)| own)
            .collect()
    };
    all.iter().map(|(at, likeness)| (*at, likeness.features(&rivals(*at)))).collect()
}

/// The best first. Elements that are one thing to a user, as a link and its label are, count once.
fn guesses(model: &Model, old: &Widget, candidates: &[Widget]) -> Vec<Guess> {
    let listed = shortlist(old, candidates);
    let chances = model.chances(listed.iter().map(|(_, features)| features.as_slice()));
    let mut left: Vec<_> = listed
        .iter()
        .zip(chances)
        .map(|((at, _), chance)| (*at, Look::of(&candidates[*at]), chance))
        .collect();
    left.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut guesses = Vec::new();
    while !left.is_empty() {
        let (candidate, look, chance) = left.remove(0);
        let parts: f64 = left
            .extract_if(.., |(_, other, _)| other.is_one_with(&look))
            .map(|(.., chance)| chance)
            .sum();
        guesses.push(Guess { candidate, confidence: chance + parts });
    }
    guesses.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    guesses
}
