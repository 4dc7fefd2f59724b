//! Finds a widget by its recorded locators, and waits until it can be acted on.

use std::time::{Duration, Instant};

use scenario::{Boundary, Query, Widget};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Error, Player};

const SCRIPT: &str = concat!(include_str!("../page/prepare.js"), "return prepare(...arguments);");
const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// What a driver says of a page that is changing.
pub(crate) const PASSING: &[&str] = &[
    "stale element reference",
    "detached shadow root",
    "no such element",
    "no such frame",
    "no such shadow root",
    "no such execution context",
    "aborted by navigation",
    "move target out of bounds",
    "element not interactable",
    "javascript error",
    "script timeout",
];

/// What the page is to do with the element, as `prepare.js` spells it.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    Find,
    Show,
    Point,
    Focus,
    Type,
    Append,
    Select,
}

/// What `prepare.js` answers.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Found {
    problem: Option<String>,
    pub(crate) element: Value,
    pub(crate) text: String,
    /// What a user would call it.
    pub(crate) label: String,
    pub(crate) is_password: bool,
    pub(crate) is_file: bool,
    pub(crate) is_checked: bool,
    pub(crate) is_single_line: bool,
    /// Whether the value is set, so that nothing is left to type.
    pub(crate) is_done: bool,
    pub(crate) origin: Value,
    pub(crate) x: i32,
    pub(crate) y: i32,
}

impl Found {
    pub(crate) fn id(&self) -> &str {
        self.element[ELEMENT_KEY].as_str().unwrap_or_default()
    }
}

impl Player {
    /// Tries until `attempt` works, or the patience is spent.
    pub(crate) fn patiently<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let start = Instant::now();
        loop {
            let problem = match attempt(self) {
                Err(Error::Failed(problem)) => problem,
                Err(Error::Browser(error)) if error.is_one_of(PASSING) => error.to_string(),
                other => return other,
            };
            if start.elapsed() >= self.options.patience {
                return Err(Error::Failed(problem));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// One attempt. The driver is left in the element's frame.
    pub(crate) fn locate(
        &mut self,
        widget: &Widget,
        purpose: Purpose,
        text: &str,
    ) -> Result<Found, Error> {
        self.leave_frames()?;
        let Some((last, way)) = widget.locator.split_last() else {
            return Err(Error::Failed(format!("{widget} has no locator")));
        };
        let mut root = Value::Null;
        for query in way {
            let found = self.query(&root, query, Purpose::Find, "", &Value::Null)?;
            root = match query.enter {
                Some(Boundary::Frame) => {
                    self.is_in_frame = true;
                    self.window
                        .post("frame", json!({ "id": found.element }))
                        .map(|_| Value::Null)?
                }
                Some(_) => self.window.get(&format!("element/{}/shadow", found.id()))?,
                None => found.element,
            };
        }
        let recorded =
            ["text", "field_name", "context", "label"].map(|key| widget.properties.get(key));
        self.query(&root, last, purpose, text, &json!(recorded))
    }

    fn query(
        &self,
        root: &Value,
        query: &Query,
        purpose: Purpose,
        text: &str,
        recorded: &Value,
    ) -> Result<Found, Error> {
        let answer = self.window.execute(SCRIPT, json!([root, query, purpose, text, recorded]))?;
        // A dialog that the page opens meanwhile, as it may for a new value, makes the answer null.
        let done = || Found { is_done: true, ..Found::default() };
        let found = serde_json::from_value(answer).unwrap_or_else(|_| done());
        match &found.problem {
            Some(problem) => Err(Error::Failed(format!("{} {problem}", query.text()))),
            None => Ok(found),
        }
    }
}
