//! Turns a form into a command line. Flags that name a program are not offered.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow};
use clap::Parser;
use serde::Deserialize;

use super::workspace::Workspace;
use crate::arguments::Arguments;
use Field::{Files, Path, Switch, Text, Url};

#[derive(Clone, Copy)]
enum Field {
    /// The positional address.
    Url,
    /// The positional files.
    Files,
    Text(&'static str),
    Path(&'static str),
    Switch(&'static str),
}

const COMMANDS: [(&str, &[Field]); 6] = [
    (
        "hunt",
        &[
            Url,
            Files,
            Text("pid"),
            Text("budget"),
            Text("rounds"),
            Text("user"),
            Switch("explore"),
            Path("pool"),
            Path("model"),
        ],
    ),
    ("explore", &[Url, Text("budget"), Text("user"), Path("pool")]),
    ("record", &[Url, Path("output")]),
    ("profile", &[Url, Files, Text("pid"), Switch("label"), Path("output")]),
    ("train", &[Files, Path("output")]),
    (
        "recombine",
        &[
            Files,
            Text("rounds"),
            Text("duration"),
            Text("users"),
            Text("think"),
            Text("base-url"),
            Path("pool"),
            Switch("explain"),
            Path("output"),
        ],
    ),
];

/// A form as the page sends it.
#[derive(Deserialize)]
pub struct Form {
    pub command: String,
    #[serde(default)]
    pub fields: BTreeMap<String, String>,
    #[serde(default)]
    files: Vec<String>,
    /// It goes into the command's environment, and nowhere else.
    pub password: Option<String>,
}

impl Form {
    pub fn arguments(&self, workspace: &Workspace) -> anyhow::Result<Vec<String>> {
        let known = COMMANDS.iter().find(|(name, _)| *name == self.command);
        let (_, fields) =
            known.with_context(|| format!("the workbench has no command {}", self.command))?;
        let value =
            |name| self.fields.get(name).map(|own| own.trim()).filter(|own| !own.is_empty());
        // With `=`, no value can pass for a flag.
        let flag = |name, value: String| match value.starts_with('-') {
            true => vec![format!("--{name}={value}")],
            false => vec![format!("--{name}"), value],
        };
        let mut arguments = vec![self.command.clone()];
        for &field in *fields {
            match field {
                Url => {
                    let url = value("url").context("the app's address is not given")?;
                    crate::parsers::address(url).map_err(|why| anyhow!(why))?;
                    arguments.push(url.trim_start_matches('-').into());
                }
                Files => {
                    for file in &self.files {
                        arguments.push(workspace.argument(file)?);
                    }
                }
                Text(name) => {
                    arguments.extend(value(name).into_iter().flat_map(|own| flag(name, own.into())))
                }
                Path(name) => {
                    let path = value(name).map(|own| workspace.argument(own)).transpose()?;
                    arguments.extend(path.into_iter().flat_map(|own| flag(name, own)));
                }
                Switch(name) => arguments.extend(value(name).map(|_| format!("--{name}"))),
            }
        }
        let whole = std::iter::once("leakhound").chain(arguments.iter().map(String::as_str));
        let first_paragraph = |error: clap::Error| {
            let text = error.render().to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            anyhow!(cause.split_whitespace().collect::<Vec<_>>().join(" "))
        };
        Arguments::try_parse_from(whole).map_err(first_paragraph)?;
        Ok(arguments)
    }
}

pub fn command_line(arguments: &[String]) -> anyhow::Result<String> {
    Ok(format!("leakhound {}", shlex::try_join(arguments.iter().map(String::as_str))?))
}
