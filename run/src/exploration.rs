use serde::{Deserialize, Serialize};

/// A state of the app that an exploration has not seen before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reached {
    /// From 0.
    pub id: usize,
    /// Its first page's address.
    pub url: String,
    /// That page's title.
    pub title: String,
    /// The text of the browser's dialog, if the state is one.
    pub dialog: Option<String>,
    /// A small picture, as a file in the run's folder.
    pub thumbnail: Option<String>,
}

/// An action that an exploration has taken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Acted {
    /// From 1.
    pub number: u64,
    /// The state that has the action.
    pub from: usize,
    /// The state that it led to.
    pub to: usize,
    /// In words.
    pub action: String,
    /// The method and the path of each request that followed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<String>,
    /// The ids of the faults that showed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<usize>,
}

/// Something that went wrong in the app.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Fault {
    /// From 0. A later event with the same id replaces this one.
    pub id: usize,
    /// `http`, `console`, `exception`, `rejection` or `error_page`.
    pub kind: String,
    /// One line.
    pub message: String,
    /// The page that it first showed on.
    pub url: String,
    /// How often it showed.
    pub count: u64,
    /// The file with the steps that show it.
    pub scenario: String,
    /// Whether those were played as a new visitor, and showed it again.
    pub confirmed: bool,
    /// The file with a picture of the page.
    pub screenshot: Option<String>,
    /// The steps that show it, in words. Runs of earlier releases have none.
    pub steps: Vec<String>,
}

/// An action that was seen and is not covered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LeftOut {
    /// In words.
    pub action: String,
    /// Why.
    pub reason: String,
    /// A page that has it. It may be empty.
    pub url: String,
}

/// How far an exploration got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Explored {
    /// With this, the same app gives the same run.
    pub seed: u64,
    /// The different actions that were seen, apart from the skipped ones.
    pub actions: usize,
    /// Those of them that were taken.
    pub taken: usize,
    /// What was left alone for safety, or at the user's wish.
    pub skipped: Vec<LeftOut>,
    /// What else the scenarios do not cover.
    pub left_out: Vec<LeftOut>,
    /// The transition graph's file.
    pub graph: String,
    /// The files of the round trips.
    pub scenarios: Vec<String>,
    /// So many of the first of them were played to the end.
    pub replayed: usize,
    /// What cut it short.
    pub error: Option<String>,
}
