//! The commands that the page has started. They outlast a reload, and end with the server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::ensure;
use serde_json::{Value, json};
use supervise::{Cancel, Process};

use super::actions::{Form, command_line};

const LINES_SHOWN: usize = 200;
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(30);
/// Each would see the others' work as growth.
const USE_THE_APP: [&str; 4] = ["hunt", "explore", "profile", "record"];

struct Job {
    number: u64,
    line: String,
    process: Process,
    is_cancelled: bool,
    /// What it was told to write.
    output: Option<String>,
    run: Option<PathBuf>,
}

/// The last of each command.
#[derive(Default)]
pub struct Jobs {
    by_command: BTreeMap<String, Job>,
    started: u64,
}

impl Jobs {
    pub fn start(
        &mut self,
        form: &Form,
        arguments: &[String],
        password_variable: &str,
    ) -> anyhow::Result<()> {
        for (other, _) in self.by_command.iter().filter(|(_, job)| job.process.exit().is_none()) {
            let share_the_app =
                [other, &form.command].iter().all(|own| USE_THE_APP.contains(&own.as_str()));
            ensure!(
                *other != form.command && !share_the_app,
                "{other} is still at work; wait, or cancel it"
            );
        }
        let mut command = Command::new(std::env::current_exe()?);
        let password = form.password.as_ref().filter(|own| !own.is_empty());
        command.args(arguments).envs(password.map(|own| (password_variable, own)));
        self.started += 1;
        let job = Job {
            number: self.started,
            line: command_line(arguments)?,
            process: Process::spawn(&mut command)?,
            is_cancelled: false,
            output: form.fields.get("output").map(|own| own.trim().into()),
            run: None,
        };
        self.by_command.insert(form.command.clone(), job);
        Ok(())
    }

    pub fn cancel(&mut self, command: &str) {
        if let Some(job) =
            self.by_command.get_mut(command).filter(|job| job.process.exit().is_none())
        {
            job.is_cancelled = true;
            job.process.terminate();
        }
    }

    /// Gives each the time to restore the JVM and to write its report.
    pub fn end_all(&mut self) {
        self.by_command.values().for_each(|job| job.process.terminate());
        for job in std::mem::take(&mut self.by_command).into_values() {
            Cancel::new().wait_for(TIME_TO_CLEAN_UP, || job.process.exit());
        }
    }

    pub fn is_writing(&self, run: &Path) -> bool {
        let writer = run::writer_of(run);
        self.by_command
            .values()
            .any(|job| Some(job.process.id()) == writer && job.process.exit().is_none())
    }

    /// `newest_runs` has the folders that a job may have made.
    pub fn describe(&mut self, newest_runs: &[PathBuf]) -> Value {
        let describe = |(command, job): (&String, &mut Job)| {
            let is_its = |run: &&PathBuf| run::writer_of(run) == Some(job.process.id());
            job.run = job.run.take().or_else(|| newest_runs.iter().find(is_its).cloned());
            let status = match (job.process.exit().map(|exit| exit.code()), job.is_cancelled) {
                (None, false) => "running",
                (None, true) => "cancelling",
                // Stopping is how a recording ends.
                (Some(Some(0)), _) => "done",
                (Some(_), true) => "cancelled",
                (Some(Some(1 | 3)), _) => "done",
                (Some(_), _) => "failed",
            };
            let described = json!({
                "number": job.number, "line": job.line, "status": status, "output": job.output,
                "log": job.process.last_output(LINES_SHOWN),
                "run": job.run.as_ref().and_then(|run| run.file_name()?.to_str()),
            });
            (command.clone(), described)
        };
        self.by_command.iter_mut().map(describe).collect()
    }
}
