//! Keeps each fault once, and finds the fewest steps that show it again.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use replay::Fault;
use run::Event;
use scenario::{Action, Scenario, Step};

use super::Explorer;
use crate::map::Way;
use crate::{Error, Options, Purpose};

const MOST_FAULTS: usize = 500;
/// A fault may need what was done this many steps before.
const REMEMBERED_STEPS: usize = 60;
const TIME_FOR_A_FAULT: Duration = Duration::from_millis(1500);
/// Of the budget.
const MOST_FOR_CONFIRMING: f64 = 0.25;
const MOST_REPLAYS_TO_SHORTEN: usize = 30;

#[derive(Default)]
pub(super) struct Faults {
    known: Vec<Known>,
    /// The session's last steps.
    history: VecDeque<Step>,
}

struct Known {
    fault: Fault,
    key: String,
    /// Steps that may show it, the likeliest first. The stored ones are the first.
    candidates: Vec<Vec<Step>>,
    is_signed_in: bool,
    file: PathBuf,
    told: run::Fault,
}

impl Faults {
    pub(super) fn remember(&mut self, step: &Step) {
        if self.history.len() == REMEMBERED_STEPS {
            self.history.pop_front();
        }
        self.history.push_back(step.clone());
    }

    /// Swaps the faults, and keeps each session's own steps.
    pub(super) fn exchange(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.known, &mut other.known);
    }

    pub(super) fn last_step(&self) -> String {
        self.history.back().map(Step::to_string).unwrap_or_default()
    }

    pub(super) fn forget_steps(&mut self) {
        self.history.clear();
    }

    pub(super) fn time_to_confirm(&self, options: &Options) -> Duration {
        let most =
            options.budget.filter(|_| options.purpose == Purpose::Testing).unwrap_or_default();
        (TIME_FOR_A_FAULT * self.known.len() as u32).min(most.mul_f64(MOST_FOR_CONFIRMING))
    }
}

impl Explorer<'_> {
    /// Notes what has gone wrong at the end of `trail`. Gives whether the server has failed, and
    /// the faults' ids.
    pub(super) fn notice_faults(
        &mut self,
        trail: &Way,
        had_wrong_values: bool,
    ) -> Result<(bool, Vec<usize>), Error> {
        let mut faults = self.player.faults(&self.options.url)?;
        // These are the right answers to wrong values.
        faults.retain(|fault| !(had_wrong_values && matches!(fault.status, Some(400 | 422))));
        let has_failed = faults.iter().any(|fault| fault.status >= Some(500));
        let mut ids = Vec::new();
        for fault in faults.into_iter().filter(|_| self.options.purpose == Purpose::Testing) {
            let (key, count) = (fault.key(), self.faults.known.len());
            match self.faults.known.iter_mut().find(|known| known.key == key) {
                Some(known) => {
                    ids.push(known.told.id);
                    known.told.count += 1;
                    if trail.quick.len() < known.candidates[0].len() {
                        known.candidates.insert(0, trail.quick.clone());
                    }
                }
                None if count < MOST_FAULTS => {
                    ids.push(count);
                    self.add_fault(fault, trail)?;
                }
                None => {}
            }
        }
        Ok((has_failed, ids))
    }

    fn add_fault(&mut self, fault: Fault, trail: &Way) -> Result<(), Error> {
        let history = self.faults.history.iter().skip_while(|step| step.action != Action::Open);
        let mut candidates =
            vec![trail.quick.clone(), trail.whole.clone(), history.cloned().collect()];
        candidates.dedup();
        candidates.retain(|steps| !steps.is_empty());
        let mut told = run::Fault::default();
        told.id = self.faults.known.len();
        let file = self.run.folder().join(format!(
            "faults/{:02}-{}.json",
            told.id + 1,
            fault.kind.as_str()
        ));
        (told.kind, told.message, told.url) =
            (fault.kind.as_str().into(), fault.message.clone(), fault.url.clone());
        (told.count, told.scenario) = (1, file.display().to_string());
        let is_signed_in = self.session.sign_in.is_some();
        let mut known = Known { key: fault.key(), fault, candidates, is_signed_in, file, told };
        self.write_steps(&mut known)?;
        let picture = known.file.with_extension("png");
        if let Ok(screenshot) = self.player.screenshot() {
            std::fs::write(&picture, screenshot)?;
            known.told.screenshot = Some(picture.display().to_string());
        }
        self.run.emit(Event::Faulted(known.told.clone()));
        self.faults.known.push(known);
        Ok(())
    }

    fn write_steps(&self, known: &mut Known) -> Result<(), Error> {
        let scenario = self.scenario_of(known, &known.candidates[0]);
        known.told.steps = scenario.steps.iter().map(Step::to_string).collect();
        Ok(scenario.write(&known.file)?)
    }

    fn scenario_of(&self, known: &Known, steps: &[Step]) -> Scenario {
        let sign_in =
            self.session.sign_in.iter().filter(|step| known.is_signed_in && **step != steps[0]);
        let steps = sign_in.chain(steps).cloned().collect();
        let mut scenario = Scenario::new(&known.fault.message, self.map.graph.url.clone(), steps);
        scenario.fault = Some(known.fault.known());
        scenario
    }

    /// Replays each fault, then shortens its steps, for as long as there is time.
    pub(super) fn confirm_faults(&mut self) -> Result<(), Error> {
        let mut all = std::mem::take(&mut self.faults.known);
        let outcome = all.iter_mut().try_for_each(|known| self.confirm(known));
        let confirmed = all.iter_mut().filter(|known| known.told.confirmed);
        let outcome =
            outcome.and_then(|()| confirmed.into_iter().try_for_each(|known| self.shorten(known)));
        for mut known in all {
            self.write_steps(&mut known)?;
            self.run.emit(Event::Faulted(known.told));
        }
        outcome
    }

    fn confirm(&mut self, known: &mut Known) -> Result<(), Error> {
        for at in 0..known.candidates.len() {
            // The first replay is worth a moment past the budget.
            let grace = if at == 0 {
                self.options.budget.unwrap_or_default().mul_f64(MOST_FOR_CONFIRMING)
            } else {
                Duration::ZERO
            };
            if self.has_time(grace) && self.shows(known, &known.candidates[at])? {
                known.candidates.swap(0, at);
                known.told.confirmed = true;
                break;
            }
        }
        Ok(())
    }

    /// Drops runs of steps, long ones first. The last step is what shows the fault.
    fn shorten(&mut self, known: &mut Known) -> Result<(), Error> {
        let (mut size, mut replays) = (known.candidates[0].len() / 2, 0);
        while size > 0 {
            let mut start = 0;
            while start + size < known.candidates[0].len()
                && replays < MOST_REPLAYS_TO_SHORTEN
                && self.has_time(Duration::ZERO)
            {
                let mut fewer = known.candidates[0].clone();
                fewer.drain(start..start + size);
                // A check keeps a replay from sending what it must not.
                let has_checks = known.candidates[0][start..start + size]
                    .iter()
                    .any(|step| step.action == Action::Expect);
                let is_whole = matches!(fewer[0].action, Action::Open | Action::Run) && !has_checks;
                replays += usize::from(is_whole);
                match is_whole && self.shows(known, &fewer)? {
                    true => known.candidates[0] = fewer,
                    false => start += size,
                }
            }
            size /= 2;
        }
        Ok(())
    }

    pub(super) fn has_time(&self, grace: Duration) -> bool {
        !self.cancel.is_requested()
            && self.deadline.is_none_or(|deadline| Instant::now() < deadline + grace)
    }

    fn shows(&mut self, known: &Known, steps: &[Step]) -> Result<bool, Error> {
        let playback = self.play_anew(&self.scenario_of(known, steps))?;
        Ok(playback
            .is_some_and(|playback| playback.shows_its_fault && playback.failure().is_none()))
    }

    /// Plays as a new visitor. `None` if the browser failed, which is then replaced.
    pub(super) fn play_anew(
        &mut self,
        scenario: &Scenario,
    ) -> Result<Option<replay::Playback>, Error> {
        let player = &mut self.player;
        let mut play = || {
            player.forget(&self.options.origins())?;
            player.faults(&self.options.url)?;
            player.play(&scenario.clone().at(&self.options.url), &replay::Healing::InRunsOnly)
        };
        let playback = match play() {
            Err(error) if !error.is_final() => self.player.restart().map(|()| None),
            other => other.map(Some),
        };
        self.take_traffic();
        Ok(playback?)
    }
}
