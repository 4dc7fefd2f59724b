//! Selenium IDE's projects.

use serde::Deserialize;

use super::{literal, scenario};
use crate::{Action, Error, Query, Scenario, Step, Widget};

#[derive(Deserialize)]
struct Project {
    #[serde(default)]
    name: String,
    #[serde(default)]
    url: String,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    #[serde(default)]
    name: String,
    commands: Vec<Command>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Command {
    command: String,
    target: String,
    /// Each is a locator and the name of its kind.
    targets: Vec<Vec<String>>,
    value: String,
}

pub(crate) fn side(text: &str) -> Result<Scenario, Error> {
    let project: Project = serde_json::from_str(text)?;
    let mut steps = Vec::new();
    for test in &project.tests {
        for (command, number) in test.commands.iter().zip(1..) {
            let place = |why| format!("test \"{}\", command {number}: {why}", test.name);
            steps.extend(command.step().map_err(|why| Error::Malformed(place(why)))?);
        }
    }
    scenario(project.name, project.url.parse().ok(), steps)
}

impl Command {
    fn step(&self) -> Result<Option<Step>, String> {
        let on = |action| self.widget().map(|widget| Step::on(action, widget));
        let key = self.value.strip_prefix("${KEY_").and_then(|key| key.strip_suffix('}'));
        Ok(Some(match self.command.as_str() {
            disabled if disabled.starts_with("//") => return Ok(None),
            "" | "setWindowSize" | "echo" | "mouseOut" => return Ok(None),
            "open" => Step::new(Action::Open).with(&self.target),
            "click" | "clickAt" => on(Action::Click)?,
            "doubleClick" => on(Action::DoubleClick)?,
            "mouseOver" => on(Action::Hover)?,
            "check" => on(Action::Check)?,
            "uncheck" => on(Action::Uncheck)?,
            "sendKeys" if let Some(key) = key => on(Action::Press)?.with(key),
            "type" | "sendKeys" => on(Action::Type)?.with(&self.value),
            "select" => on(Action::Select)?.with(self.value.trim_start_matches("label=")),
            "assertText" | "verifyText" => on(Action::Expect)?.with(&self.value),
            "waitForElementVisible"
            | "waitForElementPresent"
            | "assertElementPresent"
            | "verifyElementPresent" => on(Action::Expect)?,
            other => return Err(format!("`{other}` is not supported")),
        }))
    }

    fn widget(&self) -> Result<Widget, String> {
        let unknown = || format!("`{}` is no locator", self.target);
        let mut widget = Widget::new(&self.target, locator(&self.target).ok_or_else(unknown)?);
        let others = self.targets.iter().filter_map(|pair| pair.first());
        widget.fallbacks =
            others.filter(|&own| *own != self.target).filter_map(|own| locator(own)).collect();
        Ok(widget)
    }
}

/// The IDE takes the first of several matches.
fn locator(target: &str) -> Option<Vec<Query>> {
    let mut query = match target.split_once('=') {
        _ if target.starts_with(['/', '(']) => Query::xpath(target),
        Some(("css", selector)) => Query::css(selector),
        Some(("xpath", expression)) => Query::xpath(expression),
        Some((key @ ("id" | "name"), value)) => {
            Query::xpath(format!("//*[@{key}={}]", literal(value)))
        }
        Some(("link" | "linkText", text)) => {
            Query::xpath(format!("//a[normalize-space()={}]", literal(text)))
        }
        Some(("partialLinkText", text)) => {
            Query::xpath(format!("//a[contains(.,{})]", literal(text)))
        }
        _ => return None,
    };
    query.index = Some(0);
    Some(vec![query])
}
