//! The commands that the page offers, and their fields. A flag that names a program is never one.

use anyhow::Context;

use Kind::{Address, Count, FileOrAddress, Files, List, Password, Path, Switch, Text};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The positional address.
    Address,
    /// The positional files.
    Files,
    Text,
    /// A whole number, with its range in words.
    Count(&'static str),
    /// Texts with commas between them, each of which gets the flag.
    List,
    Path,
    FileOrAddress,
    Switch,
    /// It is no argument, since every user of the machine can read those.
    Password,
}

pub struct Field {
    /// The flag's, and the input's on the page.
    pub name: &'static str,
    /// As the page has it.
    pub label: &'static str,
    pub kind: Kind,
}

pub struct Command {
    pub name: &'static str,
    /// What to call one that is at work.
    pub title: &'static str,
    /// Two that do would each see the other's work as growth.
    pub uses_the_app: bool,
    pub fields: &'static [Field],
}

const fn field(name: &'static str, label: &'static str, kind: Kind) -> Field {
    Field { name, label, kind }
}

const fn on_the_app(name: &'static str, title: &'static str, fields: &'static [Field]) -> Command {
    Command { name, title, uses_the_app: true, fields }
}

const fn on_files(name: &'static str, title: &'static str, fields: &'static [Field]) -> Command {
    Command { name, title, uses_the_app: false, fields }
}

const ANY_COUNT: Kind = Count("above 0");
pub const PASSWORD: Field = field("password", "Password", Password);
const URL: Field = field("url", "The app's address", Address);
const PID: Field = field("pid", "Its JVM", Count("such as the view App lists"));
const SCRIPTS: Field = field("files", "Scripts", Files);
const BUDGET: Field = field("budget", "Time limit", Text);
const USER: Field = field("user", "User", Text);
const LOGIN: Field = field("login", "Sign-in scenario", Path);
const AVOID: Field = field("avoid", "Leave out", List);
const ALLOW: Field = field("allow", "Use although risky", List);
const POOL: Field = field("pool", "Data pool", Path);
const OUTPUT: Field = field("output", "Save as", Path);
const MOST_ROUNDS: Field = field("rounds", "Most repetitions", ANY_COUNT);

static COMMANDS: [Command; 9] = [
    on_the_app(
        "hunt",
        "A hunt",
        &[
            URL,
            SCRIPTS,
            PID,
            BUDGET,
            MOST_ROUNDS,
            USER,
            PASSWORD,
            LOGIN,
            field("explore", "Also explore the pages", Switch),
            field("openapi", "OpenAPI spec", FileOrAddress),
            field("suspects-from", "Only what fills this dump", Path),
            field("rate", "Use in production", Text),
            AVOID,
            ALLOW,
            POOL,
            field("model", "Model", Path),
        ],
    ),
    on_the_app(
        "soak",
        "A re-test",
        &[SCRIPTS, field("url", "Address", Text), PID, PASSWORD, BUDGET, MOST_ROUNDS],
    ),
    on_the_app(
        "explore",
        "An exploration",
        &[URL, BUDGET, USER, PASSWORD, LOGIN, AVOID, ALLOW, POOL],
    ),
    on_the_app("watch", "A watch", &[URL, PID, field("duration", "For how long", Text)]),
    on_the_app("record", "A recording", &[URL, OUTPUT]),
    on_the_app(
        "profile",
        "A profile",
        &[URL, SCRIPTS, PID, PASSWORD, field("label", "Also test each script", Switch), OUTPUT],
    ),
    on_files("heap", "A reading of dumps", &[field("files", "Heap dumps", Files)]),
    on_files("train", "A training", &[field("files", "Features file", Files), OUTPUT]),
    on_files(
        "recombine",
        "A recombination",
        &[
            SCRIPTS,
            field("rounds", "Rounds", ANY_COUNT),
            field("duration", "Duration", Text),
            field("users", "Users at once", Count("from 1 to 100")),
            field("think", "Pause after each script", Text),
            field("base-url", URL.label, Text),
            POOL,
            field("explain", "", Switch),
            OUTPUT,
        ],
    ),
];

impl Command {
    pub fn named(name: &str) -> anyhow::Result<&'static Self> {
        let known = COMMANDS.iter().find(|own| own.name == name);
        known.with_context(|| format!("the workbench has no command {name}"))
    }

    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|own| own.name == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_name_each_field_as_the_page_does() {
        let page = include_str!("../../web/index.html");
        for field in COMMANDS.iter().flat_map(|command| command.fields) {
            assert!(page.contains(&format!(">{}", field.label)), "{}", field.label);
        }
    }
}
