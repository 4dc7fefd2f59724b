//! The ways to have one round run.

use std::io;
use std::process::Command;
use std::time::Duration;

use harness::{Checkpoints, Halt, Report, RoundStatus};
use supervise::{Cancel, Process};

use crate::context::Context;

/// For a driver to write its own report.
const TIME_TO_END: Duration = Duration::from_secs(10);

pub(super) type Function<'a> = Box<dyn FnMut(u64) -> Result<(), String> + 'a>;

pub(super) trait Engine {
    /// `value` is a new word for it. Gives the session ids that the driver has seen in it.
    fn run_round(&mut self, round: u64, value: &str) -> Result<Vec<String>, Halt>;
}

impl Engine for Function<'_> {
    fn run_round(&mut self, round: u64, _: &str) -> Result<Vec<String>, Halt> {
        self(round).map(|()| Vec::new()).map_err(Halt::Failed)
    }
}

/// A test that posts checkpoints; or a command, which is started again whenever it has ended well.
pub(super) struct Checkpointed<'a> {
    context: &'a Context<'a>,
    checkpoints: Checkpoints,
    command: Option<String>,
    process: Option<Process>,
}

impl<'a> Checkpointed<'a> {
    pub(super) fn new(command: Option<String>, context: &'a Context<'a>) -> io::Result<Self> {
        Ok(Self { context, checkpoints: Checkpoints::start()?, command, process: None })
    }

    pub(super) fn url(&self) -> &str {
        self.checkpoints.url()
    }

    fn start(&self, command: &str, round: u64, value: &str) -> Result<Process, Halt> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).env("LEAKHOUND_CHECKPOINT", self.url());
        shell.env("LEAKHOUND_ROUND", round.to_string()).env("LEAKHOUND_VALUE", value);
        if self.context.url.has_host() {
            shell.envs(self.context.addresses_at(&self.context.url.origin().ascii_serialization()));
        }
        Process::spawn(&mut shell)
            .map_err(|error| Halt::Broken(format!("cannot run the command: {error}")))
    }

    /// `None` if the command has ended well.
    fn next_report(&mut self) -> Result<Option<Report>, Halt> {
        let ended = |process: &Process| match process.exit()? {
            exit if exit.code() == Some(0) => Some(Ok(None)),
            exit => {
                let output = process.last_output(2).replace('\n', " ");
                Some(Err(Halt::Failed(format!("the command ended with {exit}: {output}"))))
            }
        };
        self.context.wait_for_round(self.context.options.round_timeout, || {
            let arrived = self.checkpoints.arrival().map(|report| Ok(Some(report)));
            arrived.or_else(|| ended(self.process.as_ref()?))
        })
    }
}

impl Engine for Checkpointed<'_> {
    fn run_round(&mut self, round: u64, value: &str) -> Result<Vec<String>, Halt> {
        if let Some(command) = self.command.as_ref().filter(|_| self.process.is_none()) {
            self.process = Some(self.start(command, round, value)?);
        }
        loop {
            self.checkpoints.go_on([("value".into(), value.into())].into());
            let report = self.next_report();
            if !matches!(report, Ok(Some(_))) {
                self.process = None;
            }
            return match report? {
                Some(report) if report.status == RoundStatus::Ready => continue,
                Some(report) if report.status == RoundStatus::Passed => Ok(report.session_ids),
                Some(report) => {
                    Err(Halt::Failed(report.error.unwrap_or("the round failed".into())))
                }
                None => Ok(Vec::new()),
            };
        }
    }
}

impl Drop for Checkpointed<'_> {
    fn drop(&mut self) {
        if let (true, Some(process)) = (self.checkpoints.stop(), &self.process) {
            Cancel::new().wait_for(TIME_TO_END, || process.exit());
        }
    }
}
