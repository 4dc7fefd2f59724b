//! Selenium IDE's projects.

use serde::Deserialize;

use super::{frame, scenario};
use crate::xpath_literal as literal;
use crate::{Action, Boundary, Error, Input, Query, Scenario, Step, Widget};

const DEEPEST_RUN: usize = 16;
const MOST_STEPS: usize = 100_000;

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
    id: String,
    #[serde(default)]
    name: String,
    commands: Vec<Command>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Command {
    command: String,
    target: String,
    /// Each is a locator and the name of its kind.
    targets: Vec<Vec<String>>,
    value: String,
    opens_window: bool,
    window_handle_name: String,
    #[serde(alias = "disabled")]
    skip: bool,
}

#[derive(Default)]
struct Translation<'a> {
    steps: Vec<Step>,
    viewport: Option<(u32, u32)>,
    /// The way into the frame that was selected.
    frames: Vec<Query>,
    /// The variables that name tabs, each with the tab's number from 1.
    handles: Vec<(&'a str, usize)>,
    /// The numbers of the tabs that were selected and are open, apart from the first.
    selected: Vec<usize>,
    tabs_opened: usize,
}

pub(crate) fn side(text: &str) -> Result<Scenario, Error> {
    let project: Project = serde_json::from_str(text)?;
    let commands = project.tests.iter().flat_map(|test| &test.commands);
    let runs: Vec<&Command> = commands.filter(|own| own.command == "run").collect();
    let is_a_part = |test: &&Test| runs.iter().any(|run| test.is_named(&run.target));
    let mut translation = Translation::default();
    for test in project.tests.iter().filter(|test| !is_a_part(test)) {
        translation.add_test(test, &project, 0).map_err(Error::Malformed)?;
    }
    // The IDE has no secrets, so a variable in capitals that nothing sets is the environment's.
    let stored: Vec<String> =
        translation.steps.iter().filter_map(|step| step.variable.clone()).collect();
    for input in translation.steps.iter_mut().flat_map(|step| &mut step.input) {
        if let Input::Template(text) = input
            && let Some(name) = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'))
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
            && !stored.iter().any(|own| own == name)
        {
            *input = Input::Env(name.into());
        }
    }
    let Translation { steps, viewport, .. } = translation;
    let openings = steps.iter().filter(|step| step.action == Action::Open);
    let addresses = openings.map(|step| step.input.clone()).collect();
    let base = project.url.trim().parse().ok();
    scenario(project.name.clone(), base, viewport, steps).map(|mut scenario| {
        scenario.addresses = addresses;
        scenario
    })
}

impl Test {
    fn is_named(&self, name: &str) -> bool {
        self.name == name || self.id == name
    }
}

/// A text in which `${name}` stands for a variable, if it has that.
fn input(text: &str) -> Input {
    if text.contains("${") { Input::Template(text.into()) } else { text.into() }
}

/// Without a number the IDE waits for ever, and a replay as long as for any step.
fn timeout(text: &str) -> Result<Option<Input>, String> {
    match (text.trim(), text.trim().parse::<u64>()) {
        ("", _) | (_, Ok(0)) => Ok(None),
        (text, Err(_)) if !text.contains("${") => {
            Err(format!("the timeout `{text}` is no number of milliseconds"))
        }
        (text, _) => Ok(Some(input(text))),
    }
}

/// A JavaScript expression whose value is the text, with its variables.
fn expression(text: &str) -> String {
    let mut parts = text.split("${");
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let first = quoted(parts.next().unwrap_or_default());
    parts.fold(first, |sum, part| match part.split_once('}') {
        Some((name, rest)) => format!("{sum} + ${{{name}}} + {}", quoted(rest)),
        None => format!("{sum} + \"$\" + {}", quoted(&format!("{{{part}"))),
    })
}

impl<'a> Translation<'a> {
    fn add_test(
        &mut self,
        test: &'a Test,
        project: &'a Project,
        depth: usize,
    ) -> Result<(), String> {
        let enabled = test.commands.iter().zip(1..);
        for (command, number) in
            enabled.filter(|(own, _)| !own.skip && !own.command.starts_with("//"))
        {
            let place = |why: String| format!("test \"{}\", command {number}: {why}", test.name);
            if command.command != "run" {
                self.add(command).map_err(place)?;
                continue;
            }
            if depth == DEEPEST_RUN || self.steps.len() > MOST_STEPS {
                return Err(place(format!(
                    "the limits are {DEEPEST_RUN} levels of `run` and {MOST_STEPS} steps"
                )));
            }
            let other = project.tests.iter().find(|other| other.is_named(&command.target));
            let other =
                other.ok_or_else(|| place(format!("there is no test \"{}\"", command.target)))?;
            self.add_test(other, project, depth + 1)?;
        }
        Ok(())
    }

    fn add(&mut self, command: &'a Command) -> Result<(), String> {
        let Command { target, value, .. } = command;
        let on =
            |action| self.widget(target, &command.targets).map(|widget| Step::on(action, widget));
        let plain = Step::new;
        let into = |step: Step| Step { variable: Some(value.clone()), ..step };
        // A `verify` lets the IDE go on, and fails the test all the same.
        let name = command.command.replacen("verify", "assert", 1);
        let mut steps = match name.as_str() {
            // These change nothing in the app, and check nothing.
            ""
            | "echo"
            | "setSpeed"
            | "debugger"
            | "mouseOut"
            | "chooseOkOnNextConfirmation"
            | "chooseCancelOnNextConfirmation"
            | "chooseCancelOnNextPrompt"
            | "answerOnNextPrompt" => vec![],
            "open" => {
                self.frames.clear();
                vec![plain(Action::Open).with(input(target))]
            }
            "click" | "clickAt" => vec![on(Action::Click)?],
            "doubleClick" | "doubleClickAt" => vec![on(Action::DoubleClick)?],
            "mouseOver" => vec![on(Action::Hover)?],
            "dragAndDropToObject" => {
                vec![Step { to: Some(self.widget(value, &[])?), ..on(Action::Drag)? }]
            }
            "check" => vec![on(Action::Check)?],
            "uncheck" => vec![on(Action::Uncheck)?],
            "type" | "editContent" => vec![on(Action::Type)?.with(input(value))],
            "sendKeys" => keystrokes(value, &on(Action::Append)?),
            "submit" => vec![on(Action::Script)?.with("element.requestSubmit()")],
            "select" | "addSelection" => match value.split_once('=') {
                Some(("index", index)) => {
                    let script = format!(
                        "element.selectedIndex = {}; element.dispatchEvent(new Event('change', {{bubbles: true}}))",
                        expression(index)
                    );
                    vec![on(Action::Script)?.with(script)]
                }
                Some(("label" | "value", option)) => vec![on(Action::Select)?.with(input(option))],
                _ => vec![on(Action::Select)?.with(input(value))],
            },
            "pause" => vec![plain(Action::Pause).with(input(if target.is_empty() {
                value
            } else {
                target
            }))],
            "assertText" | "assertValue" | "assertSelectedLabel" | "waitForText" => {
                vec![on(Action::ExpectText)?.with(input(value))]
            }
            "assertNotText" => vec![
                on(Action::Assert)?
                    .with(format!("element.innerText.trim() !== {}", expression(value))),
            ],
            "assertSelectedValue" => {
                vec![on(Action::Assert)?.with(format!("element.value === {}", expression(value)))]
            }
            "assertChecked" => vec![on(Action::Assert)?.with("element.checked")],
            "assertNotChecked" => vec![on(Action::Assert)?.with("!element.checked")],
            "assertEditable" | "waitForElementEditable" => {
                vec![on(Action::Assert)?.with("!element.disabled && !element.readOnly")]
            }
            "assertNotEditable" | "waitForElementNotEditable" => {
                vec![on(Action::Assert)?.with("element.disabled || element.readOnly")]
            }
            "assertElementPresent" | "waitForElementPresent" => {
                vec![on(Action::Assert)?.with("element.isConnected")]
            }
            "waitForElementVisible" => vec![on(Action::Expect)?],
            "assertElementNotPresent" | "waitForElementNotPresent" | "waitForElementNotVisible" => {
                vec![on(Action::ExpectGone)?]
            }
            "assertTitle" => vec![
                plain(Action::Assert).with(format!("document.title === {}", expression(target))),
            ],
            "assert" => vec![
                plain(Action::Assert)
                    .with(format!("String(${{{target}}}) === {}", expression(value))),
            ],
            "store" => {
                vec![into(plain(Action::Script).with(format!("return {}", expression(target))))]
            }
            "storeJson" => vec![into(
                plain(Action::Script).with(format!("return JSON.parse({})", expression(target))),
            )],
            "storeTitle" => vec![into(plain(Action::Script).with("return document.title"))],
            "storeText" => vec![into(on(Action::Script)?.with("return element.innerText.trim()"))],
            "storeValue" => vec![into(on(Action::Script)?.with("return element.value"))],
            "storeAttribute" => {
                let (locator, attribute) =
                    target.rsplit_once('@').ok_or("the target names no attribute")?;
                let step = Step::on(Action::Script, self.widget(locator, &[])?);
                vec![into(
                    step.with(format!("return element.getAttribute({})", expression(attribute))),
                )]
            }
            "storeXpathCount" => {
                let count = expression(&format!("count({})", target.trim_start_matches("xpath=")));
                vec![into(
                    plain(Action::Script)
                        .with(format!("return document.evaluate({count}, document).numberValue")),
                )]
            }
            "runScript" | "executeScript" | "executeAsyncScript" => {
                vec![Step {
                    variable: Some(value.clone()).filter(|name| !name.is_empty()),
                    ..plain(Action::Script).with(target)
                }]
            }
            "assertAlert" => {
                vec![plain(Action::ExpectText).with(input(target)), plain(Action::Accept)]
            }
            "acceptAlert"
                if self.steps.last().is_some_and(|last| last.action == Action::Accept) =>
            {
                vec![]
            }
            "assertConfirmation" | "assertPrompt" => {
                vec![plain(Action::ExpectText).with(input(target))]
            }
            "acceptAlert" | "acceptConfirmation" | "webdriverChooseOkOnVisibleConfirmation" => {
                vec![plain(Action::Accept)]
            }
            "answerPrompt" | "webdriverAnswerOnVisiblePrompt" => {
                vec![plain(Action::Accept).with(input(target))]
            }
            "dismissConfirmation"
            | "dismissPrompt"
            | "webdriverChooseCancelOnVisibleConfirmation"
            | "webdriverChooseCancelOnVisiblePrompt" => vec![plain(Action::Dismiss)],
            "if" => vec![plain(Action::If).with(target)],
            "elseIf" => vec![plain(Action::ElseIf).with(target)],
            "else" => vec![plain(Action::Else)],
            "end" => vec![plain(Action::End)],
            "while" => vec![plain(Action::While).with(target)],
            "times" => vec![plain(Action::Times).with(target)],
            "forEach" => vec![into(plain(Action::ForEach).with(format!("${{{target}}}")))],
            "do" => vec![plain(Action::Do)],
            "repeatIf" => vec![plain(Action::RepeatIf).with(target)],
            _ => self.add_to_windows(command)?,
        };
        // The value of `waitForText` is its text.
        if name.starts_with("waitForElement") {
            let timeout = timeout(value)?;
            steps.iter_mut().for_each(|step| step.timeout.clone_from(&timeout));
        }
        self.steps.extend(steps);
        if command.opens_window {
            self.tabs_opened += 1;
            self.handles.push((&command.window_handle_name, self.tabs_opened + 1));
        }
        Ok(())
    }

    fn add_to_windows(&mut self, command: &'a Command) -> Result<Vec<Step>, String> {
        let target = command.target.as_str();
        match command.command.as_str() {
            "setWindowSize" => {
                let size = target
                    .split_once('x')
                    .and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
                self.viewport = self.viewport.or(size);
            }
            "selectFrame" => match target.split_once('=') {
                Some(("relative", "parent")) => drop(self.frames.pop()),
                Some(("relative", _)) => self.frames.clear(),
                Some(("index", index)) => self
                    .frames
                    .push(frame(index.parse().map_err(|_| format!("`{index}` is no index"))?)),
                _ => self.frames.push(Query { enter: Some(Boundary::Frame), ..locator(target)? }),
            },
            "storeWindowHandle" => {
                self.handles.push((target, self.selected.last().copied().unwrap_or(1)))
            }
            "selectWindow" => {
                let name = target.trim_start_matches("handle=${").trim_end_matches('}');
                let known = self.handles.iter().rfind(|(own, _)| *own == name);
                let &(_, number) = known.ok_or_else(|| {
                    format!("`{target}` names no window that was stored or opened")
                })?;
                self.frames.clear();
                self.selected.retain(|&own| own != number);
                self.selected.extend((number > 1).then_some(number));
                return Ok(vec![Step::new(Action::SwitchTab).with(number.to_string())]);
            }
            // Closing the only tab ends the IDE's browser, which a replay does by itself.
            "close" => {
                return Ok(self
                    .selected
                    .pop()
                    .map(|_| Step::new(Action::CloseTab))
                    .into_iter()
                    .collect());
            }
            other => return Err(format!("the command `{other}` is not supported")),
        }
        Ok(Vec::new())
    }

    fn widget(&self, target: &str, targets: &[Vec<String>]) -> Result<Widget, String> {
        let in_frame = |query| self.frames.iter().cloned().chain([query]).collect::<Vec<_>>();
        let mut widget = Widget::new(target, in_frame(locator(target)?));
        let others = targets.iter().filter_map(|pair| pair.first()).filter(|&own| own != target);
        widget.fallbacks =
            others.clone().filter_map(|own| locator(own).ok()).map(in_frame).collect();
        for own in std::iter::once(target).chain(others.map(String::as_str)) {
            let inner_text =
                own.split_once("[contains(.,'").and_then(|(_, rest)| rest.strip_suffix("')]"));
            let (key, value) = match own.split_once('=') {
                Some(("id", id)) => ("id", id),
                Some(("name", name)) => ("field_name", name),
                Some(("link" | "linkText", text)) => ("name", text),
                _ if let Some(text) = inner_text => ("name", text),
                _ => continue,
            };
            widget.properties.entry(key.into()).or_insert(value.into());
        }
        Ok(widget)
    }
}

/// The IDE spells a key as `${KEY_ENTER}`.
fn keystrokes(text: &str, append: &Step) -> Vec<Step> {
    let mut parts = text.split("${KEY_");
    let typing = |text: &str| (!text.is_empty()).then(|| append.clone().with(input(text)));
    let mut steps = Vec::from_iter(parts.next().and_then(typing));
    let mut held = String::new();
    for (key, rest) in parts.map(|part| part.split_once('}').unwrap_or((part, ""))) {
        let is_modifier = matches!(key, "CTRL" | "CONTROL" | "SHIFT" | "ALT" | "META" | "COMMAND");
        held += key;
        if is_modifier {
            held += "+";
            held += rest;
        }
        if !is_modifier || !rest.is_empty() {
            steps.push(
                Step { action: Action::Press, ..append.clone() }.with(std::mem::take(&mut held)),
            );
        }
        steps.extend(typing(rest).filter(|_| !is_modifier));
    }
    steps
}

/// The IDE takes the first of several matches.
fn locator(target: &str) -> Result<Query, String> {
    let query = match target.split_once('=') {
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
        _ => return Err(format!("`{target}` is no locator")),
    };
    Ok(Query { index: Some(0), ..query })
}
