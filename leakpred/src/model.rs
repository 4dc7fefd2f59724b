use serde::{Deserialize, Serialize};

use crate::{Error, Feature, Row, Table, training};

const FORMAT_VERSION: u64 = 1;

/// A weight for each feature, with the scaling that the weight was learned under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    format_version: u64,
    features: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub(crate) name: Feature,
    pub(crate) transform: Transform,
    pub(crate) mean: f64,
    pub(crate) deviation: f64,
    pub(crate) weight: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Transform {
    Identity,
    /// The natural logarithm of one more than the value.
    Log,
}

impl Transform {
    pub(crate) fn apply(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log => value.ln_1p(),
        }
    }
}

impl Term {
    /// The row's z-score; a missing value counts as the average.
    pub(crate) fn scaled(&self, row: &Row) -> f64 {
        let z_score = |&value| (self.transform.apply(value) - self.mean) / self.deviation;
        row.features.get(&self.name).map_or(0.0, z_score)
    }
}

/// Scripts in the order in which they should be tested.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranking {
    /// Riskiest first.
    pub scripts: Vec<Score>,
    /// The model's features that some script has no value for.
    pub missing: Vec<Feature>,
}

/// One script's risk, comparable only with other scores of the same model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Score {
    /// The script's name.
    pub name: String,
    /// Higher is riskier.
    pub score: f64,
    /// What each feature adds to the score, against an average script.
    pub shares: Vec<(Feature, f64)>,
}

impl Model {
    /// The model that ships with the library.
    pub fn built_in() -> Result<Self, Error> {
        Self::from_json(include_str!("../default-model.json"))
    }

    /// Learns from the labels, with those features that the table has and that vary.
    pub fn train(table: &Table) -> Result<Self, Error> {
        Ok(Self { format_version: FORMAT_VERSION, features: training::fit(table)? })
    }

    /// Reads a model file.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        let text = text.trim_start_matches('\u{feff}');
        let bad = |error: serde_json::Error| Error::BadModel(error.to_string());
        let Versioned { format_version } = serde_json::from_str(text).map_err(bad)?;
        if format_version > FORMAT_VERSION {
            return Err(Error::NewerFormat(format_version));
        }
        let model: Self = serde_json::from_str(text).map_err(bad)?;
        if model.features.is_empty() || model.features.iter().any(|term| term.deviation <= 0.0) {
            return Err(Error::BadModel(
                "it needs features, each with a positive deviation".into(),
            ));
        }
        Ok(model)
    }

    /// The model as a model file.
    pub fn to_json(&self) -> String {
        // Numbers and fixed names always serialize.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Each feature's weight, which applies to its z-score.
    pub fn weights(&self) -> impl Iterator<Item = (Feature, f64)> {
        self.features.iter().map(|term| (term.name, term.weight))
    }

    /// Scores the table's scripts. Equal scores keep the table's order.
    pub fn rank(&self, table: &Table) -> Result<Ranking, Error> {
        let names = || self.features.iter().map(|term| term.name);
        if names().all(|feature| table.column(feature).next().is_none()) {
            return Err(Error::NoFeatures(Feature::list(names())));
        }
        let score = |row: &Row| Score {
            name: row.script.clone(),
            score: self.score(row),
            shares: self.shares(row).collect(),
        };
        let mut scripts: Vec<Score> = table.rows.iter().map(score).collect();
        scripts.sort_by(|a, b| b.score.total_cmp(&a.score));
        let missing = names().filter(|&name| table.column(name).count() < table.rows.len());
        Ok(Ranking { scripts, missing: missing.collect() })
    }

    pub(crate) fn score(&self, row: &Row) -> f64 {
        self.shares(row).map(|(_, share)| share).sum()
    }

    fn shares(&self, row: &Row) -> impl Iterator<Item = (Feature, f64)> {
        self.features.iter().map(|term| (term.name, term.weight * term.scaled(row)))
    }
}
