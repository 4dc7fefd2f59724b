//! Writes a scenario as a test for another tool.

mod python_body;
mod side;
mod source;

use std::path::Path;

use scenario::{Action, Input, Scenario, Step};

use crate::Error;

const DEEPEST_RUN: usize = 16;

/// The tool that a scenario is exported to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Selenium 4 for Python.
    Python,
    /// Selenium 4 for Java.
    Java,
    /// fantoccini.
    Rust,
    /// Playwright for Python.
    Playwright,
    /// A Selenium IDE project.
    Side,
}

/// The text of a test that is to be stored as `file`. The error names a step that the tool lacks.
pub fn export(scenario: &Scenario, target: Target, file: &Path) -> Result<String, Error> {
    let mut whole = scenario.clone();
    whole.steps = flat_steps(scenario, 0)?;
    for (step, number) in whole.steps.iter().zip(1..) {
        if step.widget.iter().chain(&step.to).any(|widget| widget.locator.is_empty()) {
            return Err(refusal(step, number, "is in words, and has no locator"));
        }
    }
    if target == Target::Side { side::write(&whole) } else { source::write(&whole, target, file) }
}

fn refusal(step: &Step, number: usize, why: &str) -> Error {
    // Its input may be a password.
    let mut shown = step.clone();
    shown.input = shown.input.filter(|_| !matches!(step.action, Action::Type | Action::Append));
    Error::Export(format!("step {number}, `{shown}`, {why}"))
}

/// With the steps of the scenarios that it runs, each address from the origin, and whole paths.
fn flat_steps(scenario: &Scenario, depth: usize) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    for step in &scenario.steps {
        match (step.action, &step.input) {
            (Action::Run, Some(Input::Text(file))) if depth == DEEPEST_RUN => {
                return Err(Error::Export(format!(
                    "{file} is run more than {DEEPEST_RUN} levels deep"
                )));
            }
            (Action::Run, Some(Input::Text(file))) => {
                let other = Scenario::read(file.as_ref())
                    .map_err(|error| Error::Export(error.to_string()))?;
                steps.extend(flat_steps(&other, depth + 1)?);
            }
            (Action::Open, None | Some(Input::Text(_))) => {
                let given = if let Some(Input::Text(text)) = &step.input {
                    scenario.url.join(text).ok()
                } else {
                    None
                };
                let url = given.unwrap_or(scenario.url.clone());
                let is_the_apps = url.origin() == scenario.url.origin();
                steps.push(step.clone().with(if is_the_apps {
                    &url[url::Position::BeforePath..]
                } else {
                    url.as_str()
                }));
            }
            (Action::Upload, Some(Input::Text(file))) => {
                let whole =
                    std::path::absolute(file).map_err(|error| Error::Io(file.into(), error))?;
                steps.push(step.clone().with(whole.to_string_lossy()));
            }
            // WebDriver cannot press it, and what is typed does not depend on it.
            (Action::Press, Some(Input::Text(key))) if scenario::silent_key(key).is_some() => {}
            _ => steps.push(step.clone()),
        }
    }
    Ok(steps)
}
