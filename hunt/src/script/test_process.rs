//! A recombined test in its process, held at its checkpoints.

use std::process::Command;
use std::time::Duration;

use harness::{Checkpoints, Halt, Report};
use supervise::{Cancel, Process};

use super::Values;
use crate::browsers::Lending;
use crate::capture::bypass_proxy_for_loopback;
use crate::context::Context;

const TIME_TO_END: Duration = Duration::from_secs(2);
const TIME_TO_BUILD: Duration = Duration::from_secs(30 * 60);

pub(super) struct TestProcess {
    process: Process,
    checkpoints: Checkpoints,
    is_waiting: bool,
}

impl TestProcess {
    /// Starts the test, and gives the constants that it can vary.
    pub(super) fn start(
        mut command: Command,
        lending: &Lending,
        context: &Context,
    ) -> Result<(Self, Values), Halt> {
        let program = command.get_program().to_string_lossy().into_owned();
        let broken = |error| Halt::Broken(format!("cannot run {program}: {error}"));
        let checkpoints = Checkpoints::start().map_err(broken)?;
        command.envs(
            lending.browser.borrow().devtools_endpoint().map(|own| ("LEAKHOUND_DEVTOOLS", own)),
        );
        command.envs(context.addresses_at(&context.url.origin().ascii_serialization()));
        command.env("LEAKHOUND_CHECKPOINT", checkpoints.url());
        command.env("LEAKHOUND_WEBDRIVER", lending.browser.borrow().endpoint());
        bypass_proxy_for_loopback(&mut command);
        let process = Process::spawn(&mut command).map_err(broken)?;
        let mut started = Self { process, checkpoints, is_waiting: false };
        let ready = started.arrival(context, context.options.round_timeout.max(TIME_TO_BUILD))?;
        Ok((started, ready.values))
    }

    /// Whether the test is between two rounds, and so can run another.
    pub(super) fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    pub(super) fn run_round(&mut self, values: Values, context: &Context) -> Result<Report, Halt> {
        self.is_waiting = false;
        self.checkpoints.go_on(values);
        self.arrival(context, context.options.round_timeout)
    }

    fn arrival(&mut self, context: &Context, limit: Duration) -> Result<Report, Halt> {
        let ended = |exit| {
            Halt::Failed(format!(
                "the test ended with {exit}: {}",
                self.process.last_output(2).replace('\n', " ")
            ))
        };
        let report = context.wait_for_round(limit, || {
            self.checkpoints.arrival().map(Ok).or_else(|| self.process.exit().map(ended).map(Err))
        })?;
        self.is_waiting = true;
        Ok(report)
    }
}

impl Drop for TestProcess {
    fn drop(&mut self) {
        if self.checkpoints.stop() {
            Cancel::new().wait_for(TIME_TO_END, || self.process.exit());
        }
    }
}
