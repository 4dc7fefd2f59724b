//! Asks the user before anything in the workspace is replaced.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use leakpred::Table;
use recombine::Language;
use serde::Serialize;

use super::forms::Form;
use super::listing::{PLAN, may_be_added};
use super::workspace::Workspace;
use crate::{files, recording};

/// Why nothing was written, and the user's choices.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    question: String,
    may_replace: bool,
    free_name: Option<String>,
}

impl std::error::Error for Question {}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.question)
    }
}

/// A file of the command's own kind may be replaced once the user agrees. Any other never is.
pub fn check_output(form: &Form, output: &Path) -> Result<(), Question> {
    let (kind, is_one) = match form.command.as_str() {
        _ if !files::is_taken(output) => return Ok(()),
        "record" => ("a scenario", recording::is_own_scenario(output)),
        "train" => ("a model", files::read_model(Some(output)).is_ok()),
        // New measurements are added to it.
        "profile" if files::read(output, Table::from_csv).is_ok() => return Ok(()),
        "profile" => ("a features file that can be read", false),
        // The command itself replaces no file of the user's in a folder.
        "recombine" if output.is_dir() && !has_a_test(output) => return Ok(()),
        _ => ("a recombined test", output.is_dir()),
    };
    let name = output.display();
    let question = match is_one {
        true if form.replaces => return Ok(()),
        true => format!("{name} holds {kind} already."),
        false => format!("{name} exists and is not {kind}, so it stays as it is."),
    };
    let free_name = free_name(output).map(|own| own.to_string_lossy().into());
    Err(Question { question, may_replace: is_one, free_name })
}

/// Scripts of several languages give a test in a subfolder each.
fn has_a_test(folder: &Path) -> bool {
    ["", "python", "java", "rust"].iter().any(|own| folder.join(own).join(PLAN).exists())
}

/// Stores an uploaded file under `scripts`. The same content again is no conflict.
pub fn add(
    workspace: &Workspace,
    name: &Path,
    content: &[u8],
    replaces: bool,
) -> anyhow::Result<PathBuf> {
    ensure!(name.file_name() == Some(name.as_os_str()), "a file's name must have no folder in it");
    may_be_added(name, content.len())?;
    let file = workspace.inside(Path::new("scripts").join(name))?;
    if !file.exists() {
        fs::create_dir_all(file.with_file_name("")).context("the folder scripts")?;
        files::write(&file, content)?;
    } else if replaces {
        files::replace(&file, content)?;
    } else if fs::read(&file).ok().as_deref() != Some(content) {
        // A Java file has the name of its class.
        let free = free_name(&file).filter(|own| Language::of(own) != Some(Language::Java));
        let free_name = free.and_then(|own| Some(own.file_name()?.to_str()?.into()));
        let question = format!("{} exists already, with other content.", file.display());
        return Err(Question { question, may_replace: true, free_name }.into());
    }
    Ok(file)
}

/// The number comes before all endings, since they tell what a file such as `a.log.gz` is.
fn free_name(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let (start, endings) = name.split_at(name.find('.').unwrap_or(name.len()));
    let mut names =
        (2..1_000).map(|number| path.with_file_name(format!("{start}_{number}{endings}")));
    names.find(|own| own.symlink_metadata().is_err())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_file_of_the_commands_own_kind_is_replaced_and_only_if_the_user_agrees() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir_all(home.path().join("joined/java")).unwrap();
        for (name, text) in [
            ("notes.v1.json", "{}"),
            ("notes_2.v1.json", ""),
            ("features.csv", "script,new\na,1\n"),
            ("model.json", include_str!("../../tests/formats/model-1.json")),
            ("walk.json", include_str!("../../tests/formats/scenario-1.json")),
            ("joined/java/leakhound_plan.json", "{}"),
        ] {
            fs::write(home.path().join(name), text).unwrap();
        }
        let check = |command, name, replaces| {
            let form = json!({ "command": command, "replaces": replaces });
            check_output(&serde_json::from_value(form).unwrap(), &home.path().join(name))
        };

        for command in ["record", "train", "profile", "recombine"] {
            let question = check(command, "notes.v1.json", true).unwrap_err();
            assert!(
                !question.may_replace && question.free_name.unwrap().ends_with("notes_3.v1.json")
            );
            assert!(check(command, "new", false).is_ok());
        }
        for (command, name) in
            [("record", "walk.json"), ("train", "model.json"), ("recombine", "joined")]
        {
            assert!(check(command, name, false).unwrap_err().may_replace);
            assert!(check(command, name, true).is_ok());
        }
        assert!(check("profile", "features.csv", false).is_ok());
        assert!(check("recombine", "", false).is_ok());
    }
}
