use std::fmt::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Error, Step, file};

const FORMAT_VERSION: u64 = 1;
const LONGEST_LABEL: usize = 60;

/// An app's states, and the steps that lead from one to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Graph {
    format_version: u64,
    /// The start page.
    pub url: Url,
    /// Each is at the position of its id.
    pub states: Vec<State>,
    /// In the order in which they were first taken.
    pub transitions: Vec<Transition>,
}

/// Pages that differ only in data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct State {
    /// From 0, in the order in which they were reached.
    pub id: usize,
    /// The first page's address.
    pub url: String,
    /// That page's title.
    pub title: String,
    /// The text of the browser's dialog, if this state is one.
    pub dialog: Option<String>,
}

/// One action, with the state that it led to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Transition {
    /// A state's id.
    pub from: usize,
    /// A state's id.
    pub to: usize,
    /// In words.
    pub action: String,
    /// How often it was taken.
    pub count: u64,
    /// What was done the first time.
    pub steps: Vec<Step>,
}

impl Graph {
    /// A graph with no state.
    pub fn new(url: Url) -> Self {
        Self { format_version: FORMAT_VERSION, url, states: Vec::new(), transitions: Vec::new() }
    }

    /// Reads a `graph.json`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = || match serde_json::from_str::<Self>(&file::text_of(path)?)? {
            graph if graph.format_version > FORMAT_VERSION => {
                Err(Error::NewerFormat(graph.format_version))
            }
            graph => Ok(graph),
        };
        read().map_err(|error| Error::InFile(path.into(), error.into()))
    }

    /// In Graphviz's language.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph app {\n  node [shape=box];\n");
        for State { id, url, title, dialog } in &self.states {
            let place = self.url.make_relative(&url.parse().unwrap_or_else(|_| self.url.clone()));
            let (name, place) = (dialog.as_ref().unwrap_or(title), place.unwrap_or_default());
            let _ = writeln!(dot, "  {id} [label=\"{}\\n{}\"];", label(name), label(&place));
        }
        for Transition { from, to, action, .. } in &self.transitions {
            let _ = writeln!(dot, "  {from} -> {to} [label=\"{}\"];", label(action));
        }
        dot + "}\n"
    }

    /// Replaces `graph.json` and `graph.dot` in a folder.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        file::replace(&folder.join("graph.json"), &(serde_json::to_string_pretty(self)? + "\n"))?;
        file::replace(&folder.join("graph.dot"), &self.to_dot())
    }
}

/// Graphviz reads backslashes and entities in a quoted label.
fn label(text: &str) -> String {
    let text: String = text.chars().filter(|c| !c.is_control()).take(LONGEST_LABEL).collect();
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
