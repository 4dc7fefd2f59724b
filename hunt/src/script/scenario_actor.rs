//! A scenario or a round trip, in the booth's player.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use explore::Trip;
use harness::{Halt, Sessions};
use replay::{Healing, Player};
use run::Event;
use scenario::{Action, Scenario};

use super::Values;
use super::actor::{Acted, Actor, Manner};
use crate::booth::Booth;

const PATIENCE: Duration = Duration::from_secs(10);
/// Also for a trip, which was made on this very app.
const SHORT_PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct ScenarioActor<'a> {
    pub(super) booth: &'a Booth<'a>,
    pub(super) scenario: Scenario,
    /// What the scenario was made of, if it may be mended.
    pub(super) trip: Option<Rc<RefCell<Trip>>>,
}

fn halt_of(error: replay::Error) -> Halt {
    if error.is_cancelled() { Halt::Cancelled } else { Halt::Failed(error.to_string()) }
}

impl ScenarioActor<'_> {
    /// Gives the step that failed, and why.
    fn play_once(
        &self,
        player: &mut Player,
        sessions: Sessions,
    ) -> Result<Option<(usize, String)>, replay::Error> {
        let (rig, proxy, steps) = (self.booth.rig, &self.booth.proxy, &self.scenario.steps);
        let start = self.scenario.clone().at(&rig.url.join("/").unwrap_or(rig.url.clone())).url;
        match sessions {
            Sessions::Kept => player.close_other_tabs()?,
            _ => player.forget(&rig.origins())?,
        }
        proxy.take_round();
        player.take_typed();
        let mut scenario = self.scenario.clone();
        scenario.url = start;
        // A scenario that begins by running another one signs in with it.
        let signs_in = steps.len() > 1 && steps[0].action == Action::Run;
        if let Some(login) =
            signs_in.then(|| scenario.steps.remove(0)).filter(|_| sessions != Sessions::Kept)
        {
            match player.perform(&login, &scenario.url) {
                Err(replay::Error::Failed(why)) => return Ok(Some((0, why))),
                other => other.map(|()| proxy.end_set_up())?,
            }
        }
        // Only the very controls that the exploration has judged are known to be safe.
        let healing = if self.trip.is_some() { Healing::InRunsOnly } else { Healing::default() };
        let playback = player.play(&scenario, &healing)?;
        Ok(playback.failure().map(|at| {
            let (played, at) = (&playback.steps[at], at + usize::from(signs_in));
            (
                at,
                format!(
                    "step {}, {}: {}",
                    at + 1,
                    played.description,
                    played.reason.as_deref().unwrap_or_default()
                ),
            )
        }))
    }

    /// Whether the trip is worth another try.
    fn repair(&mut self, step: usize) -> bool {
        let Some(trip) = &self.trip else { return false };
        let Ok(dropped) = trip.borrow_mut().repair(step) else { return false };
        if let Some(action) = dropped {
            let mut left_out = run::LeftOut::default();
            (left_out.action, left_out.reason) = (action, "it cannot be repeated".into());
            self.booth.rig.run.emit(Event::Dropped(left_out));
        }
        self.scenario = trip.borrow().scenario();
        true
    }
}

impl Actor for ScenarioActor<'_> {
    fn start(&mut self) -> Result<Values, Halt> {
        let mut player = self.booth.player().map_err(halt_of)?;
        if player.close_other_tabs().is_err() {
            player.restart().map_err(halt_of)?;
        }
        Ok(Values::new())
    }

    fn play(&mut self, _: &Values, sessions: Sessions, manner: Manner) -> Result<Acted, Halt> {
        let (booth, is_impatient) = (self.booth, manner.is_impatient);
        let mut player = booth.player().map_err(halt_of)?;
        player.set_patience(if is_impatient || self.trip.is_some() {
            SHORT_PATIENCE
        } else {
            PATIENCE
        });
        loop {
            if manner.is_pictured {
                player.start_shooting();
            }
            match self.play_once(&mut player, sessions).map_err(halt_of)? {
                // A trial may fail for its session, and the app may have gone.
                Some((at, _))
                    if !is_impatient
                        && booth.rig.app.probe().figures().is_ok()
                        && self.repair(at) =>
                {
                    booth.rig.harness().may_go_on()?;
                }
                failure => {
                    return Ok(Acted {
                        error: failure.map(|(_, why)| why),
                        typed: player.take_typed(),
                        shots: player.take_shots(),
                    });
                }
            }
        }
    }

    fn is_ready(&self) -> bool {
        true
    }

    fn stop(&mut self) {
        // A page that polls would add to what the next workload is measured with.
        let _ = self.booth.player().and_then(|mut player| player.leave_page());
    }

    fn redact(&self, text: String) -> String {
        self.booth.player().map(|player| player.redact(&text)).unwrap_or(text)
    }
}
