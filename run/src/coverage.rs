use serde::{Deserialize, Serialize};

use crate::{Provocation, Status};

/// An action that a hunt has found, and what became of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CoveredAction {
    /// Such as `POST /pay`. A later event with the same name replaces this one.
    pub name: String,
    /// The HTTP method of the request that identifies it.
    pub method: Option<String>,
    /// That request's path, with placeholders for its ids.
    pub route: Option<String>,
    /// `explorer`, or the name of the script, the recording or the spec that it came from.
    pub source: String,
    /// How it came out.
    pub status: Status,
    /// How often the app carried it out.
    pub repetitions: u64,
    /// Why it has no verdict, in the app's own words where it gave any, or why it was skipped.
    /// For a clean action, what limits that claim.
    pub reason: Option<String>,
    /// The file that it was written to, whose [`Tested`](crate::Tested) event tells of
    /// this same action.
    pub scenario: Option<String>,
    /// The user's step in words, such as `click the button "Add visit"`.
    pub description: Option<String>,
    /// What was done to it beside repeating it.
    pub provocations: Vec<Provocation>,
}

/// The routes that the app's classes declare, and that no source of a hunt has brought.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Unreached {
    /// Such as `GET /pets/{id}`.
    pub routes: Vec<String>,
}

/// What a run has asked of the app.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cost {
    /// The heap dumps taken.
    pub dumps: u64,
    /// How long the JVM stood still for the measurements.
    pub paused_seconds: f64,
    /// The requests sent, where they were counted.
    pub requests: Option<u64>,
}
