//! Python scripts as a workload, in the rig's browser.

mod calibration;
mod test_process;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use harness::{Halt, RoundStatus, Sessions, Workload};
use recombine::Script;
use tempfile::TempDir;
use traffic::Round;

use crate::Error;
use crate::rig::Rig;
use crate::suite::name_of;
use test_process::TestProcess;

/// A page's last request may follow the script's last command.
const QUIET_PERIOD: Duration = Duration::from_millis(30);
/// A page that polls or streams is never quiet.
const TIME_TO_SETTLE: Duration = Duration::from_secs(3);

type Values = BTreeMap<String, String>;

pub(crate) struct ScriptWorkload<'a> {
    rig: &'a Rig<'a>,
    scripts: Vec<&'a Script>,
    name: String,
    test: PathBuf,
    process: Option<TestProcess>,
    /// The values that have to stay as the script has them; `None` until that is found out.
    pinned: Option<Values>,
    needs_new_session: bool,
    /// Whether a round has passed in the session that an earlier round left.
    has_kept_session: bool,
    has_session: bool,
    /// The copies hold the script's passwords, so they are private and short-lived.
    _folder: TempDir,
}

impl<'a> ScriptWorkload<'a> {
    pub(crate) fn new(rig: &'a Rig<'a>, scripts: Vec<&'a Script>) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("leakhound-").tempdir()?;
        let test = match scripts.as_slice() {
            [script] if script.is_recombined() => script.path().into(),
            _ => {
                let mut options = recombine::Options::default();
                options.pool = rig.options.pool.clone();
                // A pool for a whole suite has columns that most of its scripts do not use.
                options.pool_by_position = false;
                let owned: Vec<Script> = scripts.iter().map(|&script| script.clone()).collect();
                recombine::recombine(&owned, &options, folder.path())?.test
            }
        };
        let names: Vec<String> = scripts.iter().map(|script| name_of(script.path())).collect();
        Ok(Self {
            rig,
            scripts,
            name: names.join(" + "),
            test,
            process: None,
            pinned: None,
            needs_new_session: false,
            has_kept_session: false,
            has_session: false,
            _folder: folder,
        })
    }

    /// Whether it can be joined with others, whose rounds all type new values in one session.
    pub(crate) fn is_joinable(&self) -> bool {
        self.pinned.as_ref().is_some_and(Values::is_empty)
            && !self.needs_new_session
            && !self.scripts.iter().any(|script| script.is_recombined())
    }

    /// Runs one round with these values fixed, and gives its traffic.
    fn round(&mut self, fixed: &Values, sessions: Sessions) -> Result<Round, Halt> {
        let rig = self.rig;
        if sessions == Sessions::Fresh {
            self.with_browser(|browser| browser.forget_session())?;
        }
        self.with_browser(|browser| browser.leave_pages())?;
        rig.proxy.take_round();
        let process =
            self.process.as_mut().ok_or(Halt::Failed("the script is not running".into()))?;
        let report = process.run_round(fixed.clone(), rig)?;
        rig.cancel.wait_for(TIME_TO_SETTLE, || rig.proxy.is_quiet_for(QUIET_PERIOD).then_some(()));
        let traffic = rig.proxy.take_round();
        self.has_session = true;
        let problem = match report.status {
            RoundStatus::Failed => Some(report.error.unwrap_or_else(|| "the round failed".into())),
            _ if !traffic.reached_app() => Some("it sent the app no request".into()),
            _ if traffic.has_only_errors() => {
                Some("the app answered all its requests with an error".into())
            }
            _ => None,
        };
        problem.map_or(Ok(traffic.clone()), |problem| Err(self.failure(problem, &traffic)))
    }

    fn failure(&self, mut message: String, traffic: &Round) -> Halt {
        let refused: Vec<&str> = traffic.refused().collect();
        if let Some(reason) = traffic.unreachable() {
            message += &format!(" ({reason})");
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
        let session_ids = self.session_ids();
        let passwords = self.scripts.iter().flat_map(|script| script.passwords());
        let secrets =
            passwords.chain(session_ids.iter().map(String::as_str)).filter(|s| !s.is_empty());
        Halt::Failed(secrets.fold(message, |message, secret| message.replace(secret, "***")))
    }

    fn with_browser(
        &self,
        action: impl Fn(&browser::Browser) -> Result<(), browser::Error>,
    ) -> Result<(), Halt> {
        action(&self.rig.browser.borrow()).map_err(|error| match error {
            browser::Error::Cancelled => Halt::Cancelled,
            other => Halt::Failed(other.to_string()),
        })
    }

    /// A script that signs in may find no form in a session that is signed in already.
    fn round_in_kept_session(&mut self, fixed: &Values) -> Result<(), Halt> {
        if self.needs_new_session || !self.has_session {
            return self.round(fixed, Sessions::Fresh).map(drop);
        }
        if self.has_kept_session {
            return self.round(fixed, Sessions::Kept).map(drop);
        }
        if self.trial(fixed, Sessions::Kept)?.is_some() {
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
        self.rig.run.notice(format!(
            "{} passes only in a new session, so growth within one session is not tested",
            self.name
        ));
        self.round(fixed, Sessions::Fresh).map(drop)
    }

    /// A round that may well fail, and so does not wait long for elements. `None` if it did.
    fn trial(&mut self, fixed: &Values, sessions: Sessions) -> Result<Option<Round>, Halt> {
        self.rig.browser.borrow().set_impatient(true);
        let outcome = self.round(fixed, sessions);
        self.rig.browser.borrow().set_impatient(false);
        match outcome {
            Err(Halt::Failed(_)) if self.process.as_ref().is_some_and(TestProcess::is_waiting) => {
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl Workload for ScriptWorkload<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn set_up(&mut self) -> Result<(), Halt> {
        if let Err(Halt::Failed(_)) = self.with_browser(|browser| browser.leave_pages()) {
            self.rig.restart_browser().map_err(|error| Halt::Broken(error.to_string()))?;
        }
        let (process, originals) =
            TestProcess::start(&self.test, self.rig).map_err(|halt| self.redacted(halt))?;
        (self.process, self.has_session) = (Some(process), false);
        match (&self.pinned, self.scripts.len()) {
            (None, 1) => self.pinned = Some(self.calibrate(&originals)?),
            _ => self.run_rounds(1, Sessions::Kept)?,
        }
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
        let is_hung = self.process.take().is_some_and(|process| !process.is_waiting());
        // The driver may still be busy with the command that the script hung in.
        if is_hung && self.rig.harness().may_go_on().is_ok() {
            let _ = self.rig.restart_browser();
        }
    }

    fn session_ids(&self) -> Vec<String> {
        self.rig.proxy.session_ids()
    }
}
