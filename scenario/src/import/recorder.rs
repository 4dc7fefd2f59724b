//! The recordings of Chrome DevTools' Recorder.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{frame, scenario};
use crate::{Action, Boundary, Error, Query, Scenario, Step, Widget};

const MODIFIERS: &[&str] = &["Control", "Shift", "Alt", "Meta"];

#[derive(Deserialize)]
struct Recording {
    title: String,
    steps: Vec<Recorded>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Recorded {
    r#type: String,
    /// `main`, or the address of another tab.
    target: Option<String>,
    frame: Vec<usize>,
    selectors: Vec<Path>,
    url: String,
    value: String,
    key: String,
    button: Option<String>,
    expression: String,
    width: u32,
    height: u32,
    x: f64,
    y: f64,
    count: Option<u32>,
    operator: Option<String>,
    visible: Option<bool>,
    properties: Map<String, Value>,
    attributes: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a selector, or a list of them")]
enum Path {
    One(String),
    /// Each is in the shadow root of the one before it.
    Nested(Vec<String>),
}

pub(crate) fn recorder(text: &str) -> Result<Scenario, Error> {
    let recording: Recording = serde_json::from_str(text)?;
    let (mut steps, mut held, mut viewport) = (Vec::new(), Vec::new(), None);
    let (mut tabs, mut current) = (vec!["main"], "main");
    for (recorded, number) in recording.steps.iter().zip(1..) {
        if let Some(tab) = recorded.target.as_deref().filter(|&tab| tab != current) {
            tabs.extend((!tabs.contains(&tab)).then_some(tab));
            let number = tabs.iter().take_while(|&&own| own != tab).count() + 1;
            steps.push(Step::new(Action::SwitchTab).with(number.to_string()));
            current = tab;
        }
        let key = recorded.key.as_str();
        match recorded.r#type.as_str() {
            "setViewport" => viewport = viewport.or(Some((recorded.width, recorded.height))),
            "keyUp" => held.retain(|&own| own != key),
            "keyDown" if MODIFIERS.contains(&key) => held.push(key),
            "keyDown" => {
                steps.push(Step::new(Action::Press).with([&held[..], &[key]].concat().join("+")))
            }
            "close" => steps.extend((current != "main").then(|| Step::new(Action::CloseTab))),
            _ => steps.push(
                recorded.step().map_err(|why| Error::Malformed(format!("step {number}: {why}")))?,
            ),
        }
    }
    scenario(recording.title, None, viewport, steps)
}

impl Recorded {
    fn step(&self) -> Result<Step, String> {
        let on = |action| self.widget().map(|widget| Step::on(action, widget));
        if let Some(button) = self.button.as_ref().filter(|&button| button != "primary") {
            return Err(format!("a click with the {button} button is not supported"));
        }
        Ok(match self.r#type.as_str() {
            "navigate" => Step::new(Action::Open).with(&self.url),
            "click" => on(Action::Click)?,
            "doubleClick" => on(Action::DoubleClick)?,
            "hover" => on(Action::Hover)?,
            "change" => on(Action::Type)?.with(&self.value),
            "scroll" if self.selectors.is_empty() => {
                Step::new(Action::Script).with(format!("scrollTo({}, {})", self.x, self.y))
            }
            "scroll" => {
                on(Action::Script)?.with(format!("element.scrollTo({}, {})", self.x, self.y))
            }
            "waitForExpression" => Step::new(Action::Assert).with(&self.expression),
            "waitForElement" => match (
                self.operator.as_deref().unwrap_or(">="),
                self.count.unwrap_or(1),
                self.visible,
            ) {
                ("==" | "<=", 0, None | Some(true)) | (">=", 1, Some(false)) => {
                    on(Action::ExpectGone)?
                }
                (">=" | "==", 1, None | Some(true))
                    if self.properties.is_empty() && self.attributes.is_empty() =>
                {
                    on(Action::Expect)?
                }
                (">=" | "==", 1, None | Some(true)) => on(Action::Assert)?.with(self.condition()),
                _ => return Err("waiting for a number of elements is not supported".into()),
            },
            other => return Err(format!("the type `{other}` is not supported")),
        })
    }

    fn condition(&self) -> String {
        let quoted = |key: &String| Value::from(key.as_str());
        let properties = self
            .properties
            .iter()
            .map(|(key, value)| format!("element[{}] === {value}", quoted(key)));
        let attributes = self
            .attributes
            .iter()
            .map(|(key, value)| format!("element.getAttribute({}) === {value}", quoted(key)));
        properties.chain(attributes).collect::<Vec<_>>().join(" && ")
    }

    fn widget(&self) -> Result<Widget, String> {
        let paths = self.selectors.iter().map(|path| match path {
            Path::One(text) => std::slice::from_ref(text),
            Path::Nested(texts) => texts,
        });
        let query = |text: &String| match text.split_once('/') {
            Some(("xpath", expression)) => Some(Query::xpath(expression)),
            Some(("aria" | "text", _)) => None,
            Some(("pierce", selector)) => Some(Query::css(selector)),
            _ => Some(Query::css(text)),
        };
        let locator = |texts: &[String]| {
            let (last, hosts) = texts.split_last()?;
            let hosts = hosts
                .iter()
                .map(|text| Some(Query { enter: Some(Boundary::Shadow), ..query(text)? }));
            // The Recorder takes the first of several matches.
            let last = query(last).map(|query| Query { index: Some(0), ..query });
            self.frame.iter().map(|&index| Some(frame(index))).chain(hosts).chain([last]).collect()
        };
        let named = |kind| {
            paths
                .clone()
                .find_map(|texts| texts.first().filter(|_| texts.len() == 1)?.strip_prefix(kind))
        };
        let name = named("aria/")
            .or(named("text/"))
            .and_then(|name| name.split("[role=").next())
            .filter(|name| !name.is_empty());
        let mut locators = paths.clone().filter_map(locator);
        let description = name.map(|name| format!("the \"{name}\" element")).unwrap_or_default();
        let mut widget = Widget::new(description, locators.next().unwrap_or_default());
        widget.fallbacks = locators.collect();
        widget.properties.extend(name.map(|name| ("name".into(), name.into())));
        match widget.locator.is_empty() && name.is_none() {
            true => Err("it has no selector that can be used".into()),
            false => Ok(widget),
        }
    }
}
