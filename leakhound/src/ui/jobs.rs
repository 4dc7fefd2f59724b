//! The commands that the page has started. They outlast a reload, and end with the server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::{Value, json};
use supervise::Cancel;

use super::commands::Command;
use super::forms::{Form, command_line};
use super::invocation::{Ending, Invocation};
use super::overwriting;
use super::scores::Measurements;
use super::wording::in_words_of_the_form;
use super::workspace::Workspace;

const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(30);
/// Among so many of the newest runs is that of a job which has just begun.
const RUNS_SEARCHED: usize = 10;

struct Job {
    number: u64,
    command: &'static Command,
    line: String,
    files: Vec<String>,
    /// What it was told to write.
    output: Option<String>,
    invocation: Invocation,
    start: Instant,
    is_cancelled: bool,
    measurements: Option<Measurements>,
    run: Option<PathBuf>,
    ending: Option<Ending>,
}

/// The last of each command.
#[derive(Default)]
pub struct Jobs {
    by_command: BTreeMap<&'static str, Job>,
    started: u64,
}

impl Jobs {
    pub fn start(&mut self, form: &Form, workspace: &Workspace) -> anyhow::Result<()> {
        let (command, mut arguments) = (Command::named(&form.command)?, form.arguments(workspace)?);
        let (line, variable) = (command_line(&arguments)?, workspace.settings.password_variable());
        form.check_password(variable)?;
        self.notice_endings();
        for other in self.at_work().map(|job| job.command) {
            ensure!(
                other.name != command.name && !(other.uses_the_app && command.uses_the_app),
                "{} is still at work; wait for it, or cancel it",
                other.title
            );
        }
        let output = form.value("output").filter(|_| command.field("output").is_some());
        let output = output.map(|own| workspace.inside(own)).transpose()?;
        output.iter().try_for_each(|own| overwriting::check_output(form, own))?;
        let mut measurements = None;
        if let Some(features) = output.as_ref().filter(|_| command.name == "profile") {
            let own = measurements.insert(Measurements::for_file(features, workspace)?);
            arguments = form.with_output(&own.scratch_file()).arguments(workspace)?;
        }
        self.started += 1;
        let job = Job {
            number: self.started,
            command,
            line,
            files: form.files.clone(),
            output: output.map(|own| own.to_string_lossy().into()),
            invocation: Invocation::start(&arguments, form.password().map(|own| (variable, own)))?,
            start: Instant::now(),
            is_cancelled: false,
            measurements,
            run: None,
            ending: None,
        };
        self.by_command.insert(command.name, job);
        Ok(())
    }

    pub fn cancel(&mut self, command: &str) {
        self.notice_endings();
        if let Some(job) = self.by_command.get_mut(command).filter(|job| job.ending.is_none()) {
            job.is_cancelled = true;
            job.invocation.process.terminate();
        }
    }

    /// Gives each the time to restore the JVM and to write its report.
    pub fn end_all(&mut self) {
        self.at_work().for_each(|job| job.invocation.process.terminate());
        Cancel::new().wait_for(TIME_TO_CLEAN_UP, || {
            self.notice_endings();
            self.at_work().next().is_none().then_some(())
        });
        self.by_command.clear();
    }

    pub fn notice_endings(&mut self) {
        for job in self.by_command.values_mut().filter(|job| job.ending.is_none()) {
            let Some(mut ending) = job.invocation.ending() else { continue };
            if let Some(Err(error)) = job.measurements.take().map(Measurements::store) {
                ending.document["error"] = format!("{error:#}").into();
            }
            job.ending = Some(ending);
        }
    }

    fn at_work(&self) -> impl Iterator<Item = &Job> {
        self.by_command.values().filter(|job| job.ending.is_none())
    }

    pub fn describe(&mut self, workspace: &Workspace) -> Value {
        self.notice_endings();
        let runs = workspace.runs();
        let describe = |job: &mut Job| {
            let process = Some(job.invocation.process.id());
            let own = || runs.iter().take(RUNS_SEARCHED).find(|run| run::writer_of(run) == process);
            job.run = job.run.take().or_else(|| own().cloned());
            (job.command.name, job.describe(workspace.settings.password_variable()))
        };
        self.by_command.values_mut().map(describe).collect()
    }
}

impl Job {
    fn describe(&self, password_variable: &str) -> Value {
        let ending = self.ending.as_ref();
        let told = |text: &str| in_words_of_the_form(text, self.command, password_variable);
        let status = status_of(ending, self.is_cancelled);
        json!({
            "number": self.number, "title": self.command.title, "line": self.line, "status": status,
            "files": self.files, "output": self.output,
            "seconds": ending.is_none().then(|| self.start.elapsed().as_secs()),
            "log": ending.map_or_else(|| self.invocation.log(), |own| own.log.clone()),
            "error": ending.filter(|_| status == "failed").and_then(Ending::error).map(|own| told(&own)),
            "warnings": ending.into_iter().flat_map(Ending::warnings).map(told).collect::<Vec<_>>(),
            "run": self.run.as_deref().and_then(Path::file_name).and_then(|name| name.to_str()),
            // A run's is long, and has a route of its own.
            "document": ending.filter(|_| self.run.is_none()).map(|own| &own.document),
        })
    }
}

fn status_of(ending: Option<&Ending>, is_cancelled: bool) -> &'static str {
    match ending {
        None if is_cancelled => "cancelling",
        None => "running",
        Some(own) if own.document["interrupted"] == true => "cancelled",
        // Stopping is how a recording ends, and other work may have ended just before.
        Some(own) if own.error().is_none() => "done",
        Some(own) if is_cancelled && own.code != Some(0) => "cancelled",
        Some(_) => "failed",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_was_cut_short_is_never_done() {
        let status = |code, document, is_cancelled| {
            status_of(Some(&Ending { code, log: String::new(), document }), is_cancelled)
        };

        assert_eq!(status(Some(1), json!({ "interrupted": false }), false), "done");
        assert_eq!(status(Some(0), json!({ "steps": [] }), true), "done");
        assert_eq!(status(Some(3), json!({ "interrupted": true }), false), "cancelled");
        assert_eq!(status(None, Value::Null, true), "cancelled");
        assert_eq!(status(None, Value::Null, false), "failed");
        assert_eq!(status(Some(2), json!({ "error": "no JVM" }), false), "failed");
    }
}
