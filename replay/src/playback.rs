//! Plays a whole scenario, and says how each step went.

use browser::Rest;
use scenario::Scenario;
use serde::Serialize;

use crate::{Error, Fault, Player};

/// How a step went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It was done as it was recorded.
    Exact,
    /// It was not tried, since one before it failed.
    Skipped,
    /// It could not be done.
    Failed,
}

/// One step of a replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Played {
    /// The step in words.
    pub description: String,
    /// How it went.
    pub status: Status,
    /// Why it was not exact.
    pub reason: Option<String>,
}

/// How a replay went.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Playback {
    /// One for each of the scenario's.
    pub steps: Vec<Played>,
    /// What went wrong in the app meanwhile, each once.
    pub faults: Vec<Fault>,
    /// Whether the fault that the scenario was written for is among them.
    pub shows_its_fault: bool,
    /// Without a session id.
    pub final_url: Option<String>,
    /// Not known while a dialog is open.
    pub final_title: Option<String>,
}

impl Playback {
    /// The position of the step that failed.
    pub fn failure(&self) -> Option<usize> {
        self.steps.iter().position(|step| step.status == Status::Failed)
    }
}

impl Player {
    /// Plays the steps with new fresh inputs, until one fails. The error is one of use, or an
    /// interruption.
    pub fn play(&mut self, scenario: &Scenario) -> Result<Playback, Error> {
        self.renew_inputs(fastrand::u64(..));
        let mut playback = Playback::default();
        for step in &scenario.steps {
            let (status, reason) = match playback.failure() {
                Some(_) => (Status::Skipped, Some("an earlier step failed".into())),
                None => match self.perform(step, &scenario.url) {
                    Ok(()) => (Status::Exact, None),
                    Err(error) if error.is_final() => return Err(error),
                    Err(error) => (Status::Failed, Some(self.redact(&error.to_string()))),
                },
            };
            playback.steps.push(Played {
                description: self.redact(&step.to_string()),
                status,
                reason,
            });
        }
        match self.conclude(scenario, &mut playback) {
            Err(error) if error.is_final() || playback.failure().is_none() => Err(error),
            _ => Ok(playback),
        }
    }

    fn conclude(&mut self, scenario: &Scenario, playback: &mut Playback) -> Result<(), Error> {
        for fault in self.faults(&scenario.url)? {
            playback.shows_its_fault |=
                scenario.fault.as_ref().is_some_and(|known| fault.is(known));
            if playback.faults.iter().all(|earlier| earlier.key() != fault.key()) {
                playback.faults.push(fault);
            }
        }
        if let Rest::Page(page) = self.rest()? {
            let url = page.url.parse().map(uaes::without_secrets);
            playback.final_url = url.ok().map(|url| self.redact(url.as_str()));
            playback.final_title = Some(self.title()?);
        }
        Ok(())
    }
}
