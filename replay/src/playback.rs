//! Plays a whole scenario, and says how each step went.

use browser::{Rest, Shot};
use scenario::{Action, Input, Query, Scenario, Step};
use serde::Serialize;
use url::Url;

use crate::flow::Flow;
use crate::healing::Outcome;
use crate::{Error, Fault, Healing, Player};

const DEEPEST_RUN: usize = 16;

/// How a step went. Of the turns of a loop, the latest in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It was not needed, or not reached.
    Skipped,
    /// It was done as it was recorded.
    Exact,
    /// It was done on an equivalent element, or after looking for its own.
    Healed,
    /// It could not be done.
    Failed,
}

/// An element that is somewhat like a widget that was not found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// In words.
    pub description: String,
    /// As a scenario would keep it.
    pub locator: Vec<Query>,
    /// From 0 to 1.
    pub confidence: f64,
}

/// One step of a replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Played {
    /// The step in words.
    pub description: String,
    /// How it went.
    pub status: Status,
    /// Why it was not exact; for a healed one, from what to what.
    pub reason: Option<String>,
    /// For one that failed, the likeliest first.
    pub candidates: Vec<Candidate>,
    /// The steps that would do the same on the app as it is now.
    #[serde(skip)]
    repair: Option<Vec<Step>>,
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
    /// With `***` for a session id.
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
    pub fn play(&mut self, scenario: &Scenario, healing: &Healing) -> Result<Playback, Error> {
        self.renew_inputs(fastrand::u64(..));
        self.has_healed = false;
        let mut playback =
            Playback { steps: self.play_steps(scenario, healing)?, ..Playback::default() };
        match self.conclude(scenario, &mut playback) {
            Err(error) if error.is_final() || playback.failure().is_none() => Err(error),
            _ => Ok(playback),
        }
    }

    /// The scenario with the repairs of a replay of it that passed, if there were any. A password
    /// that it spells out becomes the environment variable of this name.
    pub fn repaired(
        &self,
        scenario: &Scenario,
        playback: &Playback,
        variable: &str,
    ) -> Option<Scenario> {
        if playback.failure().is_some() || playback.steps.iter().all(|step| step.repair.is_none()) {
            return None;
        }
        let mut repaired = scenario.clone();
        let pairs = scenario.steps.iter().zip(&playback.steps);
        repaired.steps = pairs
            .flat_map(|(step, played)| played.repair.clone().unwrap_or(vec![step.clone()]))
            .collect();
        for input in repaired
            .steps
            .iter_mut()
            .filter(|step| step.action == Action::Type)
            .flat_map(|step| &mut step.input)
        {
            if matches!(input, Input::Text(text) if self.inputs.is_secret(text)) {
                *input = Input::Env(variable.into());
            }
        }
        Some(repaired)
    }

    fn play_steps(&mut self, scenario: &Scenario, healing: &Healing) -> Result<Vec<Played>, Error> {
        let steps = &scenario.steps;
        let not_reached = |step: &Step| Played {
            description: step.to_string(),
            status: Status::Skipped,
            reason: Some("it was not reached".into()),
            candidates: Vec::new(),
            repair: None,
        };
        let (mut all, mut flow, mut at) =
            (steps.iter().map(not_reached).collect::<Vec<_>>(), Flow::new(steps)?, 0);
        while let Some(step) = steps.get(at) {
            let (mut next, shot) = (at + 1, Shot::begin(step.to_string()));
            let outcome = flow.steer(at, self).and_then(|target| match target {
                Some(target) => Ok(Outcome::Exact).inspect(|_| next = target),
                None if step.action == Action::Run => self.run(step, &scenario.url, healing),
                None => {
                    let (patience, step) =
                        (self.patience_for(step)?, self.inputs.with_variables(step));
                    self.within(patience, |own| {
                        own.heal(&step, &steps[at + 1..], &scenario.url, healing)
                    })
                }
            });
            let outcome = match outcome {
                Err(error) if error.is_final() => return Err(error),
                other => {
                    other.unwrap_or_else(|error| Outcome::Failed(error.to_string(), Vec::new()))
                }
            };
            self.keep_shot(step, shot);
            // A locator with a variable in it stands for many elements, and a repair for one.
            let is_fixed = self.inputs.with_variables(step) == *step && step.action != Action::Run;
            let (status, reason, repair, candidates) = match outcome {
                Outcome::Exact => (Status::Exact, None, None, Vec::new()),
                Outcome::Healed(steps, change) => {
                    (Status::Healed, Some(change), Some(steps), Vec::new())
                }
                Outcome::Skipped(reason) => {
                    (Status::Skipped, Some(reason), Some(Vec::new()), Vec::new())
                }
                Outcome::Failed(reason, candidates) => {
                    (Status::Failed, Some(reason), None, candidates)
                }
            };
            if status >= all[at].status {
                all[at] = Played {
                    status,
                    reason,
                    candidates,
                    repair: repair.filter(|_| is_fixed),
                    ..not_reached(step)
                };
            }
            at = if status == Status::Failed { steps.len() } else { next };
        }
        for (played, step) in all.iter_mut().zip(steps) {
            // A password field that was never reached has not shown its text to be a secret.
            if played.status < Status::Exact || played.status == Status::Failed {
                self.inputs.keep_secret_if_meant(step);
            }
        }
        for played in &mut all {
            played.description = self.redact(&played.description);
            played.reason = played.reason.as_ref().map(|reason| self.redact(reason));
        }
        Ok(all)
    }

    fn keep_shot(&mut self, step: &Step, mut shot: Shot) {
        let Some(shots) = self.shots.as_mut().filter(|_| step.action != Action::Run) else {
            return;
        };
        // Only a step that was waited for has its page.
        if shots.len() < Shot::MOST_PICTURED && matches!(self.rest, Some(Rest::Page(_))) {
            shot.picture = self.window.picture(Shot::WIDTH);
        }
        shots.push(shot);
    }

    /// The scenario that is run is for the same instance of the app.
    pub(crate) fn run(
        &mut self,
        step: &Step,
        start: &Url,
        healing: &Healing,
    ) -> Result<Outcome, Error> {
        let file = step
            .input
            .as_ref()
            .map(|input| self.inputs.text(input))
            .transpose()?
            .unwrap_or_default();
        if self.runs == DEEPEST_RUN {
            return Err(Error::Use(format!("{file} is run more than {DEEPEST_RUN} levels deep")));
        }
        let scenario =
            Scenario::read(file.as_ref())?.at(&start.join("/").unwrap_or_else(|_| start.clone()));
        self.runs += 1;
        let played = self.play_steps(
            &scenario,
            if matches!(healing, Healing::InRunsOnly) { &Healing::Nearby } else { healing },
        );
        self.runs -= 1;
        let worst = played?.into_iter().zip(1..).max_by_key(|(played, _)| played.status);
        let Some((Played { status, reason: Some(reason), candidates, .. }, number)) = worst else {
            return Ok(Outcome::Exact);
        };
        Ok(match status {
            Status::Failed => {
                Outcome::Failed(format!("step {number} of {file} failed: {reason}"), candidates)
            }
            _ => Outcome::Healed(Vec::new(), format!("step {number} of {file}: {reason}")),
        })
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
            let url = page.url.parse().map(uaes::with_secrets_masked);
            playback.final_url = url.ok().map(|url| self.redact(&url));
            playback.final_title = Some(self.title()?);
        }
        Ok(())
    }
}
