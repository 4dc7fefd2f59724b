//! Turns a form into a command line, or says which of its fields is wrong.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;

use anyhow::anyhow;
use clap::Parser;
use clap::error::{ContextKind, ErrorKind};
use serde::Deserialize;

use super::commands::{Command, Field, Kind, PASSWORD};
use super::workspace::Workspace;
use crate::arguments::Arguments;

/// A form as the page sends it.
#[derive(Clone, Deserialize)]
pub struct Form {
    pub command: String,
    #[serde(default)]
    pub fields: BTreeMap<String, String>,
    #[serde(default)]
    pub files: Vec<String>,
    /// It goes into the command's environment, and nowhere else.
    pub password: Option<String>,
    /// Whether the user has agreed to lose what the output holds.
    #[serde(default)]
    pub replaces: bool,
}

/// What is wrong with one field.
#[derive(Debug)]
pub struct Mistake {
    pub field: &'static str,
    message: String,
}

impl Error for Mistake {}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

fn mistake(field: &Field, why: impl fmt::Display) -> anyhow::Error {
    Mistake { field: field.name, message: format!("“{}”: {why}", field.label) }.into()
}

impl Form {
    pub fn value(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|own| own.trim()).filter(|own| !own.is_empty())
    }

    pub fn password(&self) -> Option<&str> {
        self.password.as_deref().filter(|own| !own.is_empty())
    }

    pub fn with_output(&self, output: &std::path::Path) -> Self {
        let mut changed = self.clone();
        changed.fields.insert("output".into(), output.to_string_lossy().into());
        changed
    }

    pub fn arguments(&self, workspace: &Workspace) -> anyhow::Result<Vec<String>> {
        let command = Command::named(&self.command)?;
        let mut arguments = vec![self.command.clone()];
        for field in command.fields {
            let own = self.arguments_of(field, workspace);
            arguments.extend(own.map_err(|why| mistake(field, why))?);
        }
        let whole = std::iter::once("leakhound").chain(arguments.iter().map(String::as_str));
        Arguments::try_parse_from(whole).map_err(|error| explain(&error, command))?;
        Ok(arguments.into_iter().chain(workspace.global_flags.iter().cloned()).collect())
    }

    /// Otherwise the run would begin, and only then fail.
    pub fn check_password(&self, variable: &str) -> anyhow::Result<()> {
        let has_one = self.password().is_some() || std::env::var_os(variable).is_some();
        match self.value("user").filter(|_| !has_one) {
            Some(user) => Err(mistake(&PASSWORD, format!("type that of {user}"))),
            None => Ok(()),
        }
    }

    fn arguments_of(&self, field: &Field, workspace: &Workspace) -> anyhow::Result<Vec<String>> {
        let name = field.name;
        // With `=`, no value can pass for a flag.
        let flag = |value: &str| match value.starts_with('-') {
            true => vec![format!("--{name}={value}")],
            false => vec![format!("--{name}"), value.into()],
        };
        Ok(match (field.kind, self.value(name)) {
            (Kind::Files, _) => {
                self.files.iter().map(|file| workspace.argument(file)).collect::<Result<_, _>>()?
            }
            // A watch takes the address only to find the JVM.
            (Kind::Address, _) if self.command == "watch" && self.value("pid").is_some() => vec![],
            (Kind::Address, None) => {
                return Err(anyhow!("type it, or pick the app in the view App"));
            }
            (Kind::Password, _) | (_, None) => vec![],
            (Kind::Address, Some(url)) => {
                crate::parsers::address(url).map_err(|why| anyhow!(why))?;
                vec![url.trim_start_matches('-').into()]
            }
            (Kind::Switch, Some(_)) => vec![format!("--{name}")],
            (Kind::List, Some(list)) => list
                .split(',')
                .map(str::trim)
                .filter(|own| !own.is_empty())
                .flat_map(flag)
                .collect(),
            (Kind::FileOrAddress, Some(url)) if is_an_address(url) => flag(url),
            (Kind::Path | Kind::FileOrAddress, Some(path)) => {
                let path = workspace.argument(path)?;
                let is_there = name == "output" || std::path::Path::new(&path).exists();
                anyhow::ensure!(is_there, "the workspace has no {path}");
                flag(&path)
            }
            (Kind::Text | Kind::Count(_), Some(text)) => flag(text),
        })
    }
}

fn is_an_address(text: &str) -> bool {
    text.contains("://") && crate::parsers::address(text).is_ok()
}

fn explain(error: &clap::Error, command: &Command) -> anyhow::Error {
    // The parser writes `--rounds <N>` for a flag, and `<SCRIPT>` for the files.
    let field_in = |kind| {
        let shown = error.get(kind)?.to_string();
        let flag = shown.strip_prefix("--").and_then(|own| own.split(' ').next());
        command.field(flag.unwrap_or("files"))
    };
    let Some(field) = field_in(ContextKind::InvalidArg) else { return anyhow!("{}", error.kind()) };
    let why = match (error.kind(), field.kind, field_in(ContextKind::PriorArg)) {
        (ErrorKind::ArgumentConflict, _, Some(other)) => {
            format!("give this or “{}”, and not both", other.label)
        }
        (ErrorKind::MissingRequiredArgument, Kind::Files, _) => "choose at least one".into(),
        (ErrorKind::MissingRequiredArgument, ..) => "it is empty".into(),
        (_, Kind::Count(range), _) => format!("expected a whole number {range}"),
        (kind, ..) => error.source().map_or(kind.to_string(), ToString::to_string),
    };
    mistake(field, why)
}

pub fn command_line(arguments: &[String]) -> anyhow::Result<String> {
    Ok(format!("leakhound {}", shlex::try_join(arguments.iter().map(String::as_str))?))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::settings::Settings;

    fn line_of(command: &str, files: &[&str], mut fields: Value) -> String {
        fields["url"] = fields.get("url").cloned().unwrap_or("localhost:1".into());
        let form = json!({ "command": command, "files": files, "fields": fields });
        let workspace = Workspace::here(Settings::default(), Vec::new()).unwrap();
        match serde_json::from_value::<Form>(form).unwrap().arguments(&workspace) {
            Ok(arguments) => command_line(&arguments).unwrap(),
            Err(error) => format!("{} {error}", error.downcast_ref::<Mistake>().unwrap().field),
        }
    }

    #[test]
    fn a_mistake_is_told_with_its_field_and_with_no_flag() {
        let both = json!({ "rounds": "5", "duration": "1m", "output": "o" });
        for (command, fields, told) in [
            ("hunt", json!({ "url": "" }), "url “The app's address”: type it"),
            (
                "hunt",
                json!({ "budget": "5" }),
                "budget “Time limit”: expected a time with its unit",
            ),
            (
                "hunt",
                json!({ "rounds": "-1" }),
                "rounds “Most repetitions”: expected a whole number",
            ),
            ("hunt", json!({ "pool": "no.csv" }), "pool “Data pool”: the workspace has no no.csv"),
            ("hunt", json!({ "openapi": "/etc" }), "openapi “OpenAPI spec”: /etc is outside"),
            ("record", json!({}), "output “Save as”: it is empty"),
            ("recombine", both, "rounds “Rounds”: give this or “Duration”, and not both"),
        ] {
            let line = line_of(command, &["a.py"], fields);
            assert!(line.starts_with(told) && !line.contains("--"), "{line}");
        }
        let no_scripts = line_of("profile", &[], json!({ "output": "f.csv" }));
        assert_eq!(no_scripts, "files “Scripts”: choose at least one");
    }

    #[test]
    fn lists_addresses_and_a_watched_jvm_become_their_flags() {
        let fields = json!({ "avoid": "pay, ,-x", "openapi": "http://localhost:1/spec" });
        assert_eq!(
            line_of("hunt", &[], fields),
            "leakhound hunt localhost:1 --openapi http://localhost:1/spec --avoid pay '--avoid=-x'"
        );
        assert_eq!(line_of("watch", &[], json!({ "pid": "7" })), "leakhound watch --pid 7");
    }
}
