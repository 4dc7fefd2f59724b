//! A scenario as a Selenium IDE project.

use scenario::{Action, Boundary, Input, Query, Scenario, Selector, Step, Widget};
use serde_json::{Value, json};

use super::refusal;
use crate::Error;

const WAIT_MS: &str = "10000";

#[derive(Default)]
struct Commands<'a> {
    all: Vec<Value>,
    frames: &'a [Query],
    /// The numbers of the open tabs, the current one last.
    tabs: Vec<usize>,
    opened: usize,
    last_target: String,
}

pub(super) fn write(scenario: &Scenario) -> Result<String, Error> {
    let mut commands = Commands { tabs: vec![1], opened: 1, ..Commands::default() };
    if let Some((width, height)) = scenario.viewport {
        commands.push("setWindowSize", &format!("{width}x{height}"), "");
    }
    if scenario.steps.iter().any(|step| step.action == Action::SwitchTab) {
        commands.push("storeWindowHandle", "tab1", "");
    }
    for (step, number) in scenario.steps.iter().zip(1..) {
        commands.add(step).map_err(|why| refusal(step, number, why))?;
    }
    let (name, origin) = (&scenario.name, scenario.url.origin().ascii_serialization());
    let project = json!({
        "id": "exported by leakhound", "version": "2.0", "name": name, "url": origin, "urls": [origin], "plugins": [],
        "tests": [{ "id": "test", "name": name, "commands": commands.all }],
        "suites": [{ "id": "suite", "name": name, "persistSession": false, "parallel": false, "timeout": 300, "tests": ["test"] }],
    });
    Ok(format!("{project:#}\n"))
}

fn locator(query: &Query) -> String {
    match (&query.selector, query.index) {
        (Selector::Css(selector), _) => format!("css={selector}"),
        (_, Some(index @ 1..)) => format!("xpath=({})[{}]", query.text(), index + 1),
        _ => format!("xpath={}", query.text()),
    }
}

impl<'a> Commands<'a> {
    fn push(&mut self, command: &str, target: &str, value: &str) {
        let id = format!("step-{}", self.all.len() + 1);
        self.all.push(json!({ "id": id, "comment": "", "command": command, "target": target, "targets": [], "value": value }));
    }

    /// Selects the widget's frame, and gives its locator there.
    fn reach(&mut self, widget: &'a Widget) -> Result<String, &'static str> {
        let (last, frames) = widget.locator.split_last().ok_or("has no locator")?;
        let is_indexed = matches!((&last.selector, last.index), (Selector::Css(_), Some(1..)));
        if is_indexed || frames.iter().any(|query| query.enter != Some(Boundary::Frame)) {
            return Err("has a locator that the IDE cannot spell, such as one into a shadow root");
        }
        if frames != self.frames {
            self.push("selectFrame", "relative=top", "");
            frames.iter().for_each(|frame| self.push("selectFrame", &locator(frame), ""));
            self.frames = frames;
        }
        self.last_target = locator(last);
        Ok(self.last_target.clone())
    }

    fn add(&mut self, step: &'a Step) -> Result<(), &'static str> {
        let target =
            step.widget.as_ref().map(|widget| self.reach(widget)).transpose()?.unwrap_or_default();
        let text = match &step.input {
            Some(Input::Text(text) | Input::Fresh(text) | Input::Template(text)) => text.clone(),
            Some(Input::Env(name)) => format!("${{{name}}}"),
            Some(_) => {
                return Err("has an input that is made up in each replay, which the IDE cannot do");
            }
            None => String::new(),
        };
        let wait = match &step.timeout {
            Some(Input::Text(time) | Input::Template(time)) => time,
            _ => WAIT_MS,
        };
        match (step.action, &step.widget) {
            (Action::Open, _) => {
                self.frames = &[];
                self.push("open", &text, "");
            }
            (Action::Click, _) => self.push("click", &target, ""),
            (Action::DoubleClick, _) => self.push("doubleClick", &target, ""),
            (Action::Hover, _) => self.push("mouseOver", &target, ""),
            (Action::Check, _) => self.push("check", &target, ""),
            (Action::Uncheck, _) => self.push("uncheck", &target, ""),
            (Action::Type | Action::Upload, _) => self.push("type", &target, &text),
            (Action::Append, _) => self.push("sendKeys", &target, &text),
            (Action::Select, _) => self.push("select", &target, &format!("label={text}")),
            (Action::Drag, _) => {
                let to = step
                    .to
                    .as_ref()
                    .and_then(|to| to.locator.last())
                    .map(locator)
                    .unwrap_or_default();
                self.push("dragAndDropToObject", &target, &to);
            }
            (Action::Press, _) => {
                let key = |code| match scenario::key_name(code) {
                    name if name.chars().count() == 1 => name,
                    name => format!(
                        "${{KEY_{}}}",
                        name.replace("Arrow", "").replace("Page", "PAGE_").to_uppercase()
                    ),
                };
                let keys: String =
                    scenario::chord(&text).ok_or("names no key")?.into_iter().map(key).collect();
                let focused = Some(self.last_target.clone()).filter(|last| !last.is_empty());
                self.push("sendKeys", &focused.unwrap_or("css=body".into()), &keys);
            }
            (Action::Scroll, None) => {
                self.push("runScript", "window.scrollTo(0, document.body.scrollHeight)", "")
            }
            (Action::Scroll | Action::Expect, Some(_)) if text.is_empty() => {
                self.push("waitForElementVisible", &target, wait)
            }
            (Action::Expect, _) => {
                let widget = step.widget.as_ref().and_then(|widget| widget.locator.last());
                let place = widget
                    .filter(|query| matches!(query.selector, Selector::XPath(_)))
                    .map_or("//body", Query::text);
                let test = format!(
                    "xpath=({place})[contains(normalize-space(),{})]",
                    scenario::xpath_literal(&text)
                );
                self.push("waitForElementVisible", &test, wait);
            }
            (Action::ExpectText, Some(_)) => self.push("assertText", &target, &text),
            (Action::ExpectGone, _) => self.push("waitForElementNotPresent", &target, wait),
            (Action::Accept, _) if text.is_empty() => {
                self.push("webdriverChooseOkOnVisibleConfirmation", "", "")
            }
            (Action::Accept, _) => self.push("webdriverAnswerOnVisiblePrompt", &text, ""),
            (Action::Dismiss, _) => self.push("webdriverChooseCancelOnVisibleConfirmation", "", ""),
            (Action::Pause, _) => self.push("pause", &text, ""),
            (Action::SwitchTab, _) => self.switch_tab(text.parse().unwrap_or(self.opened + 1)),
            (Action::CloseTab, _) => {
                self.push("close", "", "");
                self.tabs.pop();
                self.switch_tab(self.tabs.last().copied().unwrap_or(1));
            }
            _ => {
                return Err(
                    "cannot be exported; scripts, variables and conditions are only replayed",
                );
            }
        }
        Ok(())
    }

    fn switch_tab(&mut self, number: usize) {
        if let Some(cause) = self.all.last_mut().filter(|_| number > self.opened) {
            (cause["opensWindow"], cause["windowTimeout"]) = (true.into(), 10_000.into());
            cause["windowHandleName"] = format!("tab{number}").into();
            self.opened = number;
        }
        self.tabs.retain(|&own| own != number);
        self.tabs.push(number);
        self.frames = &[];
        self.push("selectWindow", &format!("handle=${{tab{number}}}"), "");
    }
}
