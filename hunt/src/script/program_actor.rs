//! A script, recombined into a looping test that borrows our browser.

use std::path::PathBuf;

use browser::Browser;
use harness::{Halt, RoundStatus, Sessions};
use recombine::Script;
use supervise::TemporaryFolder;

use super::Values;
use super::actor::{Acted, Actor, Manner};
use super::test_process::TestProcess;
use crate::Error;
use crate::browsers::{Browsers, Lending};

/// So many that an earlier run against the same app has hardly typed any of them.
const NEW_VALUES: u64 = 10_000_000;

pub(super) struct ProgramActor<'a> {
    browsers: &'a Browsers<'a>,
    lending: &'a Lending,
    script: &'a Script,
    test: PathBuf,
    process: Option<TestProcess>,
    /// The copies hold the script's passwords, so they are private and short-lived.
    _folder: TemporaryFolder,
}

impl<'a> ProgramActor<'a> {
    pub(super) fn new(browsers: &'a Browsers<'a>, script: &'a Script) -> Result<Self, Error> {
        let lending = browsers
            .lending
            .as_ref()
            .ok_or(Error::Use("no browser was started for scripts".into()))?;
        let folder = TemporaryFolder::new()?;
        let test = match script.is_recombined() {
            true => script.path().into(),
            false => {
                let mut options = recombine::Options::default();
                options.pool = browsers.context.options.pool.clone();
                // A pool for a whole suite has columns that most of its scripts do not use.
                options.pool_by_position = false;
                // A hunt tells a login from the rest by its requests.
                options.signs_in_once = false;
                options.length = recombine::Length::Rounds(NEW_VALUES);
                options.class_path = browsers.context.options.class_path.clone();
                let origin = browsers.context.url.join("/").ok();
                options.base_url = origin.filter(|_| script.uses_playwright());
                recombine::recombine(std::slice::from_ref(script), &options, folder.path())?.test
            }
        };
        Ok(Self { browsers, lending, script, test, process: None, _folder: folder })
    }

    fn with_browser(&self, action: fn(&Browser) -> Result<(), browser::Error>) -> Result<(), Halt> {
        action(&self.lending.browser.borrow()).map_err(|error| match error {
            browser::Error::Cancelled => Halt::Cancelled,
            other => Halt::Failed(other.to_string()),
        })
    }
}

impl Actor for ProgramActor<'_> {
    fn start(&mut self) -> Result<Values, Halt> {
        if let Err(Halt::Failed(_)) = self.with_browser(Browser::leave_pages) {
            self.browsers.restart_browser().map_err(|error| Halt::Broken(error.to_string()))?;
        }
        let command = self.lending.toolchains.command(self.script.language(), &self.test)?;
        let (process, originals) =
            TestProcess::start(command, self.lending, self.browsers.context)?;
        self.process = Some(process);
        Ok(originals)
    }

    fn play(&mut self, fixed: &Values, sessions: Sessions, manner: Manner) -> Result<Acted, Halt> {
        if sessions == Sessions::Fresh {
            self.with_browser(Browser::forget_session)?;
        }
        self.with_browser(Browser::leave_pages)?;
        self.browsers.proxy.take_round();
        let process =
            self.process.as_mut().ok_or(Halt::Failed("the script is not running".into()))?;
        let browser = self.lending.browser.borrow();
        browser.set_impatient(manner.is_impatient);
        if manner.is_pictured {
            browser.start_shooting();
        }
        let report = process.run_round(fixed.clone(), self.browsers.context)?;
        let error = matches!(report.status, RoundStatus::Failed)
            .then(|| report.error.unwrap_or_else(|| "the round failed".into()));
        Ok(Acted {
            error,
            typed: [browser.take_typed(), report.typed].concat(),
            shots: browser.take_shots(),
        })
    }

    fn is_ready(&self) -> bool {
        self.process.as_ref().is_some_and(TestProcess::is_waiting)
    }

    fn stop(&mut self) {
        let is_hung = self.process.take().is_some_and(|process| !process.is_waiting());
        // The driver may still be busy with the command that the script hung in.
        if is_hung && self.browsers.context.harness().may_go_on().is_ok() {
            let _ = self.browsers.restart_browser();
        }
    }

    fn redact(&self, text: String) -> String {
        super::without(self.script.passwords(), text)
    }
}
