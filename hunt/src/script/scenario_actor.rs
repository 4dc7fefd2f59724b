//! A scenario, in our player.

use std::time::Duration;

use harness::{Halt, Sessions};
use replay::{Healing, Player};
use scenario::{Action, Scenario};

use super::Values;
use super::actor::{Acted, Actor, Manner};
use crate::browsers::Browsers;

const PATIENCE: Duration = Duration::from_secs(10);
const SHORT_PATIENCE: Duration = Duration::from_secs(1);
/// For an explored action, whose steps were taken on this very app.
const PATIENCE_WITH_OWN_STEPS: Duration = Duration::from_secs(3);

pub(super) struct ScenarioActor<'a> {
    pub(super) browsers: &'a Browsers<'a>,
    pub(super) scenario: Scenario,
    pub(super) is_explored: bool,
}

fn halt_of(error: replay::Error) -> Halt {
    if error.is_cancelled() { Halt::Cancelled } else { Halt::Failed(error.to_string()) }
}

impl ScenarioActor<'_> {
    /// Says which step failed, and why.
    fn play_once(
        &self,
        player: &mut Player,
        sessions: Sessions,
    ) -> Result<Option<String>, replay::Error> {
        let (context, proxy, steps) =
            (self.browsers.context, &self.browsers.proxy, &self.scenario.steps);
        match sessions {
            Sessions::Kept => player.close_other_tabs()?,
            _ => player.forget(&context.origins())?,
        }
        proxy.take_round();
        player.take_typed();
        // An address that was taken from a script is a page, and nobody's base URL.
        let origin = context.url.join("/").unwrap_or(context.url.clone());
        let mut scenario =
            self.scenario.clone().for_app(context.options.url.as_ref().unwrap_or(&origin));
        // A scenario that begins by running another one signs in with it.
        let signs_in = steps.len() > 1 && steps[0].action == Action::Run;
        if let Some(login) =
            signs_in.then(|| scenario.steps.remove(0)).filter(|_| sessions != Sessions::Kept)
        {
            match player.perform(&login, &scenario.url) {
                Err(replay::Error::Failed(why)) => return Ok(Some(why)),
                other => other.map(|()| proxy.end_set_up())?,
            }
        }
        if sessions != Sessions::Kept {
            self.browsers.is_signed_in.set(signs_in && self.is_explored);
        }
        // Only the very controls that the exploration has judged are known to be safe.
        let healing = if self.is_explored { Healing::InRunsOnly } else { Healing::default() };
        let playback = player.play(&scenario, &healing)?;
        Ok(playback.failure().map(|at| {
            let (played, at) = (&playback.steps[at], at + usize::from(signs_in));
            let reason = played.reason.as_deref().unwrap_or_default();
            format!("step {}, {}: {reason}", at + 1, played.description)
        }))
    }
}

impl Actor for ScenarioActor<'_> {
    fn start(&mut self) -> Result<Values, Halt> {
        let mut player = self.browsers.player().map_err(halt_of)?;
        if player.close_other_tabs().is_err() {
            player.restart().map_err(halt_of)?;
        }
        Ok(Values::new())
    }

    fn play(&mut self, _: &Values, sessions: Sessions, manner: Manner) -> Result<Acted, Halt> {
        let (browsers, is_impatient) = (self.browsers, manner.is_impatient);
        let mut player = browsers.player().map_err(halt_of)?;
        player.set_patience(match (is_impatient, self.is_explored) {
            (true, _) => SHORT_PATIENCE,
            (false, true) => PATIENCE_WITH_OWN_STEPS,
            (false, false) => PATIENCE,
        });
        if manner.is_pictured {
            player.start_shooting();
        }
        let error = self.play_once(&mut player, sessions).map_err(halt_of)?;
        Ok(Acted { error, typed: player.take_typed(), shots: player.take_shots() })
    }

    fn is_ready(&self) -> bool {
        true
    }

    fn stop(&mut self) {
        // A page that polls would add to what the next workload is measured with.
        let _ = self.browsers.player().and_then(|mut player| player.leave_page());
    }

    fn redact(&self, text: String) -> String {
        self.browsers.player().map(|player| player.redact(&text)).unwrap_or(text)
    }
}
