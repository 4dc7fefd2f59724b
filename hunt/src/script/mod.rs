//! Python scripts as a workload, in the booth's browser.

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
use crate::booth::Booth;
use crate::suite::name_of;
use test_process::TestProcess;

/// A page's last request may follow the script's last command.
const QUIET_PERIOD: Duration = Duration::from_millis(30);
/// A page that polls or streams is never quiet.
const TIME_TO_SETTLE: Duration = Duration::from_secs(3);
const MAX_RECORDINGS: usize = 4;

type Values = BTreeMap<String, String>;

pub(crate) struct ScriptWorkload<'a> {
    booth: &'a Booth<'a>,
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
    recordings: Option<Vec<Round>>,
    /// The copies hold the script's passwords, so they are private and short-lived.
    _folder: TempDir,
}

impl<'a> ScriptWorkload<'a> {
    pub(crate) fn new(booth: &'a Booth<'a>, scripts: Vec<&'a Script>) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("leakhound-").tempdir()?;
        let test = match scripts.as_slice() {
            [script] if script.is_recombined() => script.path().into(),
            _ => {
                let mut options = recombine::Options::default();
                options.pool = booth.rig.options.pool.clone();
                // A pool for a whole suite has columns that most of its scripts do not use.
                options.pool_by_position = false;
                let owned: Vec<Script> = scripts.iter().map(|&script| script.clone()).collect();
                recombine::recombine(&owned, &options, folder.path())?.test
            }
        };
        let names: Vec<String> = scripts.iter().map(|script| name_of(script.path())).collect();
        Ok(Self {
            booth,
            scripts,
            name: names.join(" + "),
            test,
            process: None,
            pinned: None,
            needs_new_session: false,
            has_kept_session: false,
            has_session: false,
            recordings: Some(Vec::new()),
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
        let booth = self.booth;
        if sessions == Sessions::Fresh {
            self.with_browser(|browser| browser.forget_session())?;
        }
        self.with_browser(|browser| browser.leave_pages())?;
        booth.proxy.take_round();
        let process =
            self.process.as_mut().ok_or(Halt::Failed("the script is not running".into()))?;
        let report = process.run_round(fixed.clone(), booth.rig)?;
        booth
            .rig
            .cancel
            .wait_for(TIME_TO_SETTLE, || booth.proxy.is_quiet_for(QUIET_PERIOD).then_some(()));
        let traffic = booth.proxy.take_round().with_typed(booth.browser.borrow().take_typed());
        self.has_session = true;
        let problem = match report.status {
            RoundStatus::Failed => Some(report.error.unwrap_or_else(|| "the round failed".into())),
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
        action(&self.booth.browser.borrow()).map_err(|error| match error {
            browser::Error::Cancelled => Halt::Cancelled,
            other => Halt::Failed(other.to_string()),
        })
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
        if !self.booth.rig.options.amplify {
            let notice = "passes only in a new session, so growth within one session is not tested";
            self.booth.rig.run.notice(format!("{} {notice}", self.name));
        }
        self.round(fixed, Sessions::Fresh).map(drop)
    }

    /// A round that may well fail, and so does not wait long for elements. `None` if it did.
    fn trial(&mut self, fixed: &Values, sessions: Sessions) -> Result<Option<Round>, Halt> {
        self.booth.browser.borrow().set_impatient(true);
        let outcome = self.round(fixed, sessions);
        self.booth.browser.borrow().set_impatient(false);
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
            self.booth.restart_browser().map_err(|error| Halt::Broken(error.to_string()))?;
        }
        let (process, originals) =
            TestProcess::start(&self.test, self.booth).map_err(|halt| self.redacted(halt))?;
        (self.process, self.has_session) = (Some(process), false);
        match (&self.pinned, self.scripts.len()) {
            (None, 1) => {
                self.pinned = Some(self.calibrate(&originals).map_err(|halt| self.redacted(halt))?)
            }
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
        if is_hung && self.booth.rig.harness().may_go_on().is_ok() {
            let _ = self.booth.restart_browser();
        }
    }

    fn session_ids(&self) -> Vec<String> {
        self.booth.proxy.session_ids()
    }
}
