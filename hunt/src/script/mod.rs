//! Scripts and scenarios as a workload, in a browser.

mod actor;
mod calibration;
mod program_actor;
mod scenario_actor;
mod test_process;
mod walk;

use std::collections::BTreeMap;
use std::time::Duration;

use harness::{Halt, Sessions, Workload};
use recombine::Script;
use scenario::Scenario;
use traffic::Round;

use crate::Error;
use crate::browsers::Browsers;
use crate::suite::name_of;
use actor::{Actor, Manner};
use program_actor::ProgramActor;
use scenario_actor::ScenarioActor;

/// A page's last request may follow the script's last command.
const QUIET_PERIOD: Duration = Duration::from_millis(30);
/// A page that polls or streams is never quiet.
const TIME_TO_SETTLE: Duration = Duration::from_secs(3);
const MAX_RECORDINGS: usize = 4;

type Values = BTreeMap<String, String>;

pub(crate) struct ScriptWorkload<'a> {
    browsers: &'a Browsers<'a>,
    actor: Box<dyn Actor + 'a>,
    name: String,
    /// The values that have to stay as the script has them; `None` until that is found out.
    pinned: Option<Values>,
    needs_new_session: bool,
    /// Whether a round has passed in the session that an earlier round left.
    has_kept_session: bool,
    has_session: bool,
    is_walked: bool,
    is_set_up: bool,
    preparations: u64,
    recordings: Option<Vec<Round>>,
}

impl<'a> ScriptWorkload<'a> {
    pub(crate) fn new(browsers: &'a Browsers<'a>, script: &'a Script) -> Result<Self, Error> {
        let actor = Box::new(ProgramActor::new(browsers, script)?);
        Ok(Self::of_actor(browsers, name_of(script.path()), actor))
    }

    pub(crate) fn of_scenario(
        browsers: &'a Browsers<'a>,
        name: String,
        scenario: Scenario,
        is_explored: bool,
    ) -> Self {
        Self::of_actor(browsers, name, Box::new(ScenarioActor { browsers, scenario, is_explored }))
    }

    fn of_actor(browsers: &'a Browsers<'a>, name: String, actor: Box<dyn Actor + 'a>) -> Self {
        Self {
            browsers,
            actor,
            name,
            pinned: None,
            needs_new_session: false,
            has_kept_session: false,
            has_session: false,
            is_walked: false,
            is_set_up: false,
            preparations: 0,
            recordings: Some(Vec::new()),
        }
    }

    /// Plays an explored action's scenario once, in the session that the last one has left.
    pub(crate) fn play_once(&mut self) -> Result<Round, Halt> {
        self.actor.start()?;
        self.is_walked = true;
        let is_signed_in = self.browsers.is_signed_in.get();
        let kept = if is_signed_in { self.trial(&Values::new(), Sessions::Kept)? } else { None };
        let round = kept.map_or_else(|| self.round(&Values::new(), Sessions::Fresh), Ok);
        self.actor.stop();
        round
    }

    /// The values that the script does not work without.
    pub(crate) fn unvaried(&self) -> impl Iterator<Item = &str> {
        self.pinned.iter().flat_map(Values::keys).map(String::as_str)
    }

    /// Runs one round with these values fixed, and gives its traffic.
    fn round(&mut self, fixed: &Values, sessions: Sessions) -> Result<Round, Halt> {
        self.play(fixed, sessions, false)
    }

    fn play(
        &mut self,
        fixed: &Values,
        sessions: Sessions,
        is_impatient: bool,
    ) -> Result<Round, Halt> {
        let browsers = self.browsers;
        let is_first = !std::mem::replace(&mut self.is_walked, true);
        let acted =
            self.actor.play(fixed, sessions, Manner { is_impatient, is_pictured: is_first })?;
        browsers
            .context
            .cancel
            .wait_for(TIME_TO_SETTLE, || browsers.proxy.is_quiet_for(QUIET_PERIOD).then_some(()));
        let traffic = browsers.proxy.take_round().with_typed(acted.typed);
        self.tell_walk(&acted.shots, &traffic);
        self.has_session = true;
        let problem = match acted.error {
            Some(error) => Some(error),
            _ if !traffic.reached_app() => Some("it sent the app no request".into()),
            _ if traffic.has_only_errors() => {
                Some("the app answered all its requests with an error".into())
            }
            _ => None,
        };
        match problem {
            Some(problem) => Err(self.failure(problem, &traffic)),
            None => Ok(traffic),
        }
    }

    /// Runs one round that counts, and keeps its traffic.
    fn recorded_round(&mut self, fixed: &Values, sessions: Sessions) -> Result<(), Halt> {
        self.round(fixed, sessions).map(|traffic| self.keep(traffic, sessions))
    }

    fn keep(&mut self, traffic: Round, sessions: Sessions) {
        let Some(recordings) = self.recordings.as_mut().filter(|all| all.len() < MAX_RECORDINGS)
        else {
            return;
        };
        recordings.insert(if sessions == Sessions::Fresh { 0 } else { recordings.len() }, traffic);
    }

    /// The traffic of its first rounds, one that began with no session first. No more is kept.
    pub(crate) fn take_recordings(&mut self) -> Vec<Round> {
        self.recordings.take().unwrap_or_default()
    }

    fn failure(&self, mut message: String, traffic: &Round) -> Halt {
        let refused: Vec<&str> = traffic.refused().collect();
        message += browser::advice_on(&message);
        if let Some(reason) = traffic.unreachable() {
            message += &format!(" ({reason})");
        } else if let Some(error) = traffic.server_error() {
            message += &format!(" ({error})");
        } else if !refused.is_empty() {
            message += &format!(
                " (refused: {}; --allow-origin lets the browser go there)",
                refused.join(", ")
            );
        }
        self.redacted(Halt::Failed(message))
    }

    fn redacted(&self, halt: Halt) -> Halt {
        let Halt::Failed(message) = halt else { return halt };
        let session_ids = self.browsers.proxy.secret_ids();
        Halt::Failed(without(session_ids.iter().map(String::as_str), self.actor.redact(message)))
    }

    /// A script that signs in may find no form in a session that is signed in already.
    fn round_in_kept_session(&mut self, fixed: &Values) -> Result<(), Halt> {
        if self.needs_new_session || !self.has_session {
            return self.recorded_round(fixed, Sessions::Fresh);
        }
        if self.has_kept_session {
            return self.recorded_round(fixed, Sessions::Kept);
        }
        if let Some(traffic) = self.trial(fixed, Sessions::Kept)? {
            self.keep(traffic, Sessions::Kept);
            self.has_kept_session = true;
        } else {
            self.round(fixed, Sessions::Fresh)?;
            self.confirm_need_for_new_session(fixed)?;
        }
        Ok(())
    }

    fn confirm_need_for_new_session(&mut self, fixed: &Values) -> Result<(), Halt> {
        if self.trial(fixed, Sessions::Kept)?.is_some() {
            return Err(Halt::Failed("it fails in some rounds and passes in others".into()));
        }
        self.needs_new_session = true;
        if !self.browsers.context.options.amplify {
            let notice = "passes only in a new session, so growth within one session is not tested";
            self.browsers.context.run.notice(format!("{} {notice}", self.name));
        }
        self.round(fixed, Sessions::Fresh).map(drop)
    }

    /// A round that may well fail, and so does not wait long for elements. `None` if it did.
    fn trial(&mut self, fixed: &Values, sessions: Sessions) -> Result<Option<Round>, Halt> {
        match self.play(fixed, sessions, true) {
            Err(Halt::Failed(_)) if self.actor.is_ready() => Ok(None),
            other => other.map(Some),
        }
    }
}

fn without<'s>(secrets: impl Iterator<Item = &'s str>, text: String) -> String {
    secrets
        .filter(|secret| !secret.is_empty())
        .fold(scenario::mask_session_ids(&text), |text, secret| text.replace(secret, "***"))
}

impl Workload for ScriptWorkload<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn set_up(&mut self) -> Result<(), Halt> {
        if self.is_set_up {
            return Ok(());
        }
        self.preparations += 1;
        let originals = self.actor.start().map_err(|halt| self.redacted(halt))?;
        self.has_session = false;
        match &self.pinned {
            None => {
                self.pinned = Some(self.calibrate(&originals).map_err(|halt| self.redacted(halt))?)
            }
            _ => self.run_rounds(1, Sessions::Kept)?,
        }
        self.is_set_up = true;
        Ok(())
    }

    fn run_rounds(&mut self, rounds: u64, sessions: Sessions) -> Result<(), Halt> {
        let fixed = self.pinned.clone().unwrap_or_default();
        let outcome = (0..rounds).try_for_each(|_| match sessions {
            Sessions::Kept => self.round_in_kept_session(&fixed),
            _ => self.round(&fixed, Sessions::Fresh).map(drop),
        });
        outcome.map_err(|halt| self.redacted(halt))
    }

    fn tear_down(&mut self) {
        self.is_set_up = false;
        self.actor.stop();
    }

    fn preparations(&self) -> u64 {
        self.preparations
    }

    fn session_ids(&self) -> Vec<String> {
        self.browsers.proxy.session_ids()
    }
}
