//! The values that a round types in place of the scripts' constants.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;

pub(crate) type Named = BTreeMap<String, String>;

#[derive(Clone, Deserialize)]
pub(crate) struct Variable {
    name: String,
    original: String,
    shape: Option<Vec<Vec<String>>>,
    pool: Option<Vec<Option<String>>>,
}

pub(crate) struct Values {
    variables: Vec<Variable>,
    seed: String,
    pub(crate) current: Named,
}

impl Values {
    pub(crate) fn new(variables: Vec<Variable>, seed: String) -> Self {
        let current =
            variables.iter().map(|own| (own.name.clone(), own.original.clone())).collect();
        Self { variables, seed, current }
    }

    /// The originals of the values that the pool has no column for.
    pub(crate) fn generated(&self) -> Named {
        let generated = self.variables.iter().filter(|own| own.shape.is_some());
        generated.map(|own| (own.name.clone(), own.original.clone())).collect()
    }

    /// Takes the values that are given, and for the others those of this turn.
    pub(crate) fn choose(&mut self, turn: u64, given: &Named) {
        for own in &self.variables {
            let mut hasher = DefaultHasher::new();
            (&self.seed, &own.name).hash(&mut hasher);
            let pooled = own
                .pool
                .as_ref()
                .and_then(|pool| pool.get((turn as usize).checked_rem(pool.len())?)?.clone());
            let generated =
                own.shape.as_ref().map(|shape| fill(shape, (hasher.finish() >> 16) + turn));
            let value = given.get(&own.name).cloned().or(pooled).or(generated);
            self.current.insert(own.name.clone(), value.unwrap_or(own.original.clone()));
        }
    }

    pub(crate) fn replace(&self, text: &str, names: &[&str], spell: fn(&str) -> String) -> String {
        let named = self.variables.iter().filter(|own| names.contains(&&*own.name));
        // A text may have been through here already.
        let pairs = named.flat_map(|own| {
            [&own.original, &self.current[&own.name]].map(|old| (old, &self.current[&own.name]))
        });
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let (mut varied, mut done) = (String::new(), 0);
        for (at, letter) in text.char_indices() {
            let stands_here = |old: &str| {
                !old.is_empty()
                    && text[at..].strip_prefix(old).is_some_and(|rest| !rest.starts_with(is_word))
            };
            let found =
                pairs.clone().filter(|(old, _)| stands_here(old) && !text[..at].ends_with(is_word));
            match found.max_by_key(|(old, _)| old.len()) {
                _ if at < done => {}
                Some((old, new)) => {
                    varied += &spell(new);
                    done = at + old.len();
                }
                None => varied.push(letter),
            }
        }
        varied
    }
}

/// One text of each part, as the digits of the serial say.
fn fill(shape: &[Vec<String>], mut serial: u64) -> String {
    let mut text = String::new();
    for part in shape.iter().rev().filter(|part| !part.is_empty()) {
        text.insert_str(0, &part[(serial % part.len() as u64) as usize]);
        serial /= part.len() as u64;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_replaces_whole_words_and_only_once() {
        let pool = Some(vec![Some("tea é".into()), None]);
        let mut values = Values::new(
            vec![Variable { name: "q".into(), original: "tea".into(), shape: None, pool }],
            "1".into(),
        );
        values.choose(0, &Named::new());
        assert_eq!(
            values.replace("tea, teapot, tea é", &["q"], str::to_owned),
            "tea é, teapot, tea é"
        );
        values.choose(1, &Named::new());
        assert_eq!(values.replace("tea", &["q"], str::to_owned), "tea");
    }
}
