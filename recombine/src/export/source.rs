//! A scenario as a program, with one call for each step.

use std::path::Path;

use minijinja::{Environment, context};
use scenario::{Action, Boundary, Input, Scenario, Selector, Step, Widget};
use serde::Serialize;

use super::python_body::PythonBody;
use super::{Target, refusal};
use crate::{Error, Language};

/// A helper of the templates, by the words of its name.
#[derive(Serialize)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) arguments: Vec<String>,
}

pub(super) fn write(scenario: &Scenario, target: Target, file: &Path) -> Result<String, Error> {
    let class = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_class = class.starts_with(|c: char| c.is_ascii_uppercase())
        && class.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if target == Target::Java && !is_class {
        return Err(Error::Export(format!(
            "`{class}` cannot name a class; use a name such as Checkout.java"
        )));
    }
    let mut calls: Vec<Call> = Vec::new();
    let (mut cause, mut python) = (0, PythonBody::default());
    for (step, number) in scenario.steps.iter().zip(1..) {
        let refuse = |why| refusal(step, number, why);
        if target == Target::Python {
            python.add(step, |step| call(step, target)).map_err(refuse)?;
            continue;
        }
        let call = call(step, target).map_err(refuse)?;
        // Playwright is told the answer before the dialog opens.
        let is_early =
            target == Target::Playwright && matches!(step.action, Action::Accept | Action::Dismiss);
        calls.insert(if is_early { cause } else { calls.len() }, call);
        cause = if is_early { cause + 1 } else { calls.len() - 1 };
    }
    let template = match target {
        Target::Java => include_str!("../../templates/export/Selenium.java.jinja"),
        Target::Rust => include_str!("../../templates/export/fantoccini.rs.jinja"),
        Target::Playwright => include_str!("../../templates/export/playwright.py.jinja"),
        _ => include_str!("../../templates/export/selenium.py.jinja"),
    };
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_keep_trailing_newline(true);
    let origin = literal(&scenario.url.origin().ascii_serialization(), target);
    let (width, height) = scenario.viewport.unwrap_or((1366, 900));
    let rendered = environment.render_str(
        template,
        context! { calls, lines => python.lines, class, origin, width, height },
    );
    rendered.map_err(|error| Error::Export(error.to_string()))
}

fn call(step: &Step, target: Target) -> Result<Call, &'static str> {
    use Action::*;
    let name = match (step.action, &step.widget) {
        (Open, _) => "open",
        (Click, _) => "click",
        (DoubleClick, _) => "double_click",
        (Hover, _) => "hover",
        (Drag, _) => "drag",
        (Type, _) => "fill",
        (Append, _) => "append",
        (Select, _) => "select",
        (Check | Uncheck, _) => "set_checked",
        (Upload, _) => "upload",
        (Press, _) => "press",
        (Scroll, _) => "scroll",
        (Expect, _) => "expect_text",
        (ExpectText, Some(_)) => "expect_exactly",
        (ExpectText, None) if target == Target::Python => "expect_dialog",
        (Script, _) if target == Target::Python => "script",
        (Assert, _) if target == Target::Python => "expect_true",
        (Pause, _) if target == Target::Python => "pause",
        (ExpectGone, _) => "expect_gone",
        (Accept, _) => "accept",
        (Dismiss, _) => "dismiss",
        (SwitchTab, _) => "switch_tab",
        (CloseTab, _) => "close_tab",
        _ => {
            return Err(
                "has a script, a variable or a condition, which only `--to python` can write",
            );
        }
    };
    let mut arguments = Vec::new();
    if step.widget.is_some() || matches!(step.action, Press | Scroll | Expect | Script | Assert) {
        arguments.push(path(step.widget.as_ref(), target)?);
    }
    arguments.extend(step.to.as_ref().map(|to| path(Some(to), target)).transpose()?);
    let is_python = matches!(target, Target::Python | Target::Playwright);
    arguments.extend(match (step.action, &step.input) {
        (Check, _) => Some(if is_python { "True" } else { "true" }.into()),
        (Uncheck, _) => Some(if is_python { "False" } else { "false" }.into()),
        (SwitchTab, Some(Input::Text(number))) => {
            Some(number.trim().parse::<u16>().map_err(|_| "names no tab")?.to_string())
        }
        (SwitchTab, _) => Some("0".into()),
        (Press, Some(Input::Text(keys))) => Some(literal(&chord(keys, target)?, target)),
        (Accept | Expect, None) => Some(literal("", target)),
        (_, input) => input.as_ref().map(|input| text(input, target)).transpose()?,
    });
    let camel = |(at, word): (usize, &str)| {
        if at == 0 { word.into() } else { word[..1].to_uppercase() + &word[1..] }
    };
    let name = if target == Target::Java {
        name.split('_').enumerate().map(camel).collect()
    } else {
        name.into()
    };
    Ok(Call { name, arguments })
}

/// Playwright has names for keys, and WebDriver has codes.
fn chord(keys: &str, target: Target) -> Result<String, &'static str> {
    let codes = scenario::chord(keys).ok_or("names no key")?;
    let names: Vec<String> = codes.iter().map(|&code| scenario::key_name(code)).collect();
    Ok(if target == Target::Playwright { names.join("+") } else { codes.into_iter().collect() })
}

fn text(input: &Input, target: Target) -> Result<String, &'static str> {
    let (helper, argument) = match input {
        Input::Text(text) => return Ok(literal(text, target)),
        Input::Env(name) => ("secret", name.as_str()),
        Input::Fresh(example) => ("fresh", example.as_str()),
        Input::NewPassword(_) => ("fresh", "Aa1-throw-awayaaaaa"),
        Input::Sample(name) => ("sample", name.as_str()),
        Input::Template(text) if target == Target::Python => ("user.substitute", text.as_str()),
        _ => return Err("uses a variable, which only `--to python` can write"),
    };
    let argument = literal(argument, target);
    Ok(if target == Target::Rust {
        format!("&{helper}({argument})?")
    } else {
        format!("{helper}({argument})")
    })
}

/// A list of queries. An empty one stands for the page, or for the element that has the focus.
fn path(widget: Option<&Widget>, target: Target) -> Result<String, &'static str> {
    let queries = widget.map_or(&[][..], |widget| &widget.locator);
    if target == Target::Playwright && queries.iter().any(|query| query.text().starts_with(":host"))
    {
        return Err("is found by its text in a shadow root, where Playwright has no XPath");
    }
    let query = |query: &scenario::Query| {
        let using = if matches!(query.selector, Selector::Css(_)) { "css" } else { "xpath" };
        let enter = match query.enter {
            Some(Boundary::Frame) => "frame",
            Some(_) => "shadow",
            None => "",
        };
        let start = if target == Target::Java { "by" } else { "" };
        format!(
            "{start}(\"{using}\", {}, {}, \"{enter}\")",
            literal(query.text(), target),
            query.index.unwrap_or(0)
        )
    };
    let list = queries.iter().map(query).collect::<Vec<_>>().join(", ");
    Ok(match target {
        Target::Java => format!("List.of({list})"),
        Target::Rust => format!("&[{list}]"),
        _ => format!("[{list}]"),
    })
}

fn literal(text: &str, target: Target) -> String {
    match target {
        Target::Java => Language::Java.literal(text),
        Target::Rust => Language::Rust.literal(text),
        _ => Language::Python.literal(text),
    }
}
