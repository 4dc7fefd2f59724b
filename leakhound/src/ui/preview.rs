//! What `recombine` would write for a form as it is now.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use recombine::Language;
use serde_json::{Value, json};

use super::commands::Command;
use super::forms::Form;
use super::invocation::Invocation;
use super::listing::{PLAN, files_under};
use super::wording::in_words_of_the_form;
use super::workspace::Workspace;
use crate::files;

const MOST_FILES_SHOWN: usize = 40;
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// The command's document, with the `files` that it wrote into a scratch folder.
pub async fn preview(form: &Form, workspace: &Workspace) -> anyhow::Result<Value> {
    let (command, scratch) = (Command::named("recombine")?, workspace.scratch_folder()?);
    let form = Form { command: command.name.into(), ..form.with_output(scratch.path()) };
    let invocation = Invocation::start(&form.arguments(workspace)?, None)?;
    let mut ending = loop {
        match invocation.ending() {
            Some(ending) => break ending,
            None => tokio::time::sleep(TIME_BETWEEN_LOOKS).await,
        }
    };
    let told =
        |text: &str| in_words_of_the_form(text, command, workspace.settings.password_variable());
    if let Some(error) = ending.error() {
        bail!(told(&error));
    }
    ending.document["warnings"] = ending.warnings().map(told).collect();
    ending.document["files"] = generated(scratch.path(), scratch.path())?;
    Ok(ending.document)
}

/// The test that `recombine` has written into `folder`, with its plan and its copies. Their names
/// start at `base`.
pub fn generated(folder: &Path, base: &Path) -> anyhow::Result<Value> {
    let is_shown = |file: &PathBuf| {
        file.ancestors().any(|own| own.join(PLAN).is_file())
            && (Language::of(file).is_some() || file.ends_with(PLAN))
    };
    let describe = |file: PathBuf| {
        let name = file.strip_prefix(base).unwrap_or(&file).to_string_lossy();
        Ok(json!({ "name": name, "text": files::read(&file, str::parse::<String>)? }))
    };
    files_under(folder, |_| true).filter(is_shown).take(MOST_FILES_SHOWN).map(describe).collect()
}
