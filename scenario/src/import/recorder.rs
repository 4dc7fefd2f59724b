//! The recordings of Chrome DevTools' Recorder.

use serde::Deserialize;

use super::scenario;
use crate::{Action, Error, Query, Scenario, Step, Widget};

#[derive(Deserialize)]
struct Recording {
    title: String,
    steps: Vec<Recorded>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Recorded {
    r#type: String,
    url: String,
    value: String,
    key: String,
    selectors: Vec<Path>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a selector, or a list of them")]
enum Path {
    One(String),
    Nested(Vec<String>),
}

pub(crate) fn recorder(text: &str) -> Result<Scenario, Error> {
    let recording: Recording = serde_json::from_str(text)?;
    let mut steps = Vec::new();
    for (recorded, number) in recording.steps.iter().zip(1..) {
        let step = recorded.step().map_err(|why| Error::Malformed(format!("step {number}: {why}")));
        steps.extend(step?);
    }
    scenario(recording.title, None, steps)
}

impl Recorded {
    fn step(&self) -> Result<Option<Step>, String> {
        let on = |action| self.widget().map(|widget| Step::on(action, widget));
        Ok(Some(match self.r#type.as_str() {
            "setViewport" | "keyUp" => return Ok(None),
            "navigate" => Step::new(Action::Open).with(&self.url),
            "click" => on(Action::Click)?,
            "doubleClick" => on(Action::DoubleClick)?,
            "hover" => on(Action::Hover)?,
            "change" => on(Action::Type)?.with(&self.value),
            "keyDown" => Step::new(Action::Press).with(&self.key),
            "waitForElement" => on(Action::Expect)?,
            other => return Err(format!("`{other}` is not supported")),
        }))
    }

    fn widget(&self) -> Result<Widget, String> {
        let query = |text: &String| match text.split_once('/') {
            Some(("xpath", expression)) => Some(Query::xpath(expression)),
            Some(("aria" | "text" | "pierce", _)) => None,
            _ => Some(Query::css(text)),
        };
        let mut locators = self.selectors.iter().filter_map(|path| match path {
            Path::One(text) => query(text).map(|query| vec![query]),
            Path::Nested(texts) => texts.iter().map(query).collect(),
        });
        let mut widget = Widget::new("", locators.next().ok_or("it has no CSS or XPath selector")?);
        widget.fallbacks = locators.collect();
        Ok(widget)
    }
}
