//! The recordings of Chrome DevTools' Recorder.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{frame, scenario};
use crate::{
    Action, Boundary, Error, Query, Scenario, Step, Widget, chord, silent_key, without_path_session,
};

const MODIFIERS: &[&str] = &["Control", "Shift", "Alt", "Meta"];

#[derive(Deserialize)]
struct Recording {
    title: String,
    timeout: Option<u64>,
    steps: Vec<Recorded>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Recorded {
    r#type: String,
    /// The address that another tab shows at this step; `main` or nothing for the first tab.
    target: Option<String>,
    timeout: Option<u64>,
    #[serde(rename = "assertedEvents")]
    navigations: Vec<Navigation>,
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
struct Navigation {
    url: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a selector, or a list of them")]
enum Path {
    One(String),
    /// Each is in the shadow root of the one before it.
    Nested(Vec<String>),
}

/// Follows the tabs, which a recording knows only by the addresses that they show.
struct Tabs<'a> {
    /// The addresses of each tab so far, in the order of first use. A closed one has none.
    addresses: Vec<Vec<&'a str>>,
    /// `None` once it is closed.
    current: Option<usize>,
}

impl<'a> Tabs<'a> {
    /// The step that leads to the tab of `recorded`, if that is another one.
    fn follow(&mut self, recorded: &'a Recorded) -> Option<Step> {
        let target = recorded.target.as_deref().filter(|own| !["", "main"].contains(own));
        let known = |target| self.addresses.iter().rposition(|own| own.contains(&target));
        let tab = target.map_or(Some(0), known).unwrap_or(self.addresses.len());
        if tab == self.addresses.len() {
            self.addresses.push(Vec::from_iter(target));
        }
        if tab > 0 {
            let reached = recorded.navigations.iter().filter_map(|own| own.url.as_deref());
            let opened = (recorded.r#type == "navigate").then_some(&*recorded.url);
            self.addresses[tab].extend(reached.chain(opened));
        }
        (self.current.replace(tab) != Some(tab)).then(|| Step {
            address: target.map(without_path_session),
            ..Step::new(Action::SwitchTab).with((tab + 1).to_string())
        })
    }

    /// The first tab stays, since the browser would end with it.
    fn close(&mut self) -> Option<Step> {
        let tab = self.current.take_if(|tab| *tab > 0)?;
        self.addresses[tab].clear();
        Some(Step::new(Action::CloseTab))
    }
}

pub(crate) fn recorder(text: &str) -> Result<Scenario, Error> {
    let recording: Recording = serde_json::from_str(text)?;
    let (mut steps, mut held, mut viewport) = (Vec::new(), Vec::new(), None);
    let mut tabs = Tabs { addresses: vec![Vec::new()], current: Some(0) };
    for (recorded, number) in recording.steps.iter().zip(1..) {
        let (key, first) = (recorded.key.as_str(), steps.len());
        let modifier = MODIFIERS.iter().find(|name| {
            key.strip_prefix(**name).is_some_and(|side| ["", "Left", "Right"].contains(&side))
        });
        match (recorded.r#type.as_str(), modifier) {
            // These need no tab, and a key may have closed its own.
            ("setViewport", _) => viewport = viewport.or(Some((recorded.width, recorded.height))),
            ("keyUp", _) => held.retain(|own| Some(own) != modifier),
            ("keyDown", Some(name)) => held.extend((!held.contains(name)).then_some(*name)),
            (kind, _) => {
                steps.extend(tabs.follow(recorded));
                let step = match kind {
                    "close" => Ok(tabs.close()),
                    "keyDown" => press(&held, key).map(Some),
                    _ => recorded.step().map(Some),
                };
                steps
                    .extend(step.map_err(|why| Error::Malformed(format!("step {number}: {why}")))?);
            }
        }
        let timeout = recorded.timeout.or(recording.timeout).filter(|&own| own > 0);
        for step in &mut steps[first..] {
            step.timeout = timeout.map(|own| own.to_string().into());
        }
    }
    scenario(recording.title, None, viewport, steps)
}

fn press(held: &[&str], key: &str) -> Result<Step, String> {
    let keys = match (silent_key(key), chord(key)) {
        (Some(_), _) => key.into(),
        (_, Some(_)) => [held, &[key]].concat().join("+"),
        _ => return Err(format!("`{key}` is no key")),
    };
    Ok(Step::new(Action::Press).with(keys))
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
