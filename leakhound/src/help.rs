//! The command line with its examples, and completions for it.

use clap::CommandFactory;
use clap_complete::Shell;
use report::Outcome;
use serde_json::json;

use crate::arguments::Arguments;
use crate::output::Output;

const EXAMPLES: &str = include_str!("examples.txt");

fn examples_of(command: &str) -> impl Iterator<Item = &'static str> {
    EXAMPLES.lines().filter(move |line| line.split(' ').nth(1) == Some(command))
}

pub fn command_line() -> clap::Command {
    Arguments::command().mut_subcommands(|command| {
        let lines: String =
            examples_of(command.get_name()).map(|line| format!("\n  {line}")).collect();
        command.after_help(format!("Examples:{lines}"))
    })
}

pub fn completions(shell: Shell, output: Output) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command_line(), "leakhound", &mut script);
    let script = String::from_utf8_lossy(&script);
    output.result(json!({ "script": script }), &script);
    Outcome::Clean
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_has_examples_that_parse() {
        for command in Arguments::command().get_subcommands().map(clap::Command::get_name) {
            assert!(examples_of(command).next().is_some(), "{command}");
            for example in examples_of(command) {
                command_line().try_get_matches_from(shlex::split(example).unwrap()).unwrap();
            }
        }
    }
}
