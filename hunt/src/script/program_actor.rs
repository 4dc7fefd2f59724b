//! Scripts, recombined into one test that borrows the booth's browser.

use std::path::PathBuf;

use browser::Browser;
use harness::{Halt, RoundStatus, Sessions};
use recombine::Script;
use tempfile::TempDir;

use super::Values;
use super::actor::{Acted, Actor, Manner};
use super::test_process::TestProcess;
use crate::Error;
use crate::booth::{Booth, Lending};

/// So many that an earlier run against the same app has hardly typed any of them.
const NEW_VALUES: u64 = 10_000_000;

pub(super) struct ProgramActor<'a> {
    booth: &'a Booth<'a>,
    lending: &'a Lending,
    scripts: Vec<&'a Script>,
    test: PathBuf,
    process: Option<TestProcess>,
    /// The copies hold the script's passwords, so they are private and short-lived.
    _folder: TempDir,
}

impl<'a> ProgramActor<'a> {
    pub(super) fn new(booth: &'a Booth<'a>, scripts: Vec<&'a Script>) -> Result<Self, Error> {
        let lending = booth
            .lending
            .as_ref()
            .ok_or(Error::Use("no browser was started for scripts".into()))?;
        let folder = tempfile::Builder::new().prefix("leakhound-").tempdir()?;
        let test = match scripts.as_slice() {
            [script] if script.is_recombined() => script.path().into(),
            _ => {
                let mut options = recombine::Options::default();
                options.pool = booth.rig.options.pool.clone();
                // A pool for a whole suite has columns that most of its scripts do not use.
                options.pool_by_position = false;
                // A hunt tells a login from the rest by its requests.
                options.signs_in_once = false;
                options.length = recombine::Length::Rounds(NEW_VALUES);
                options.class_path = booth.rig.options.class_path.clone();
                let origin = booth.rig.url.join("/").ok();
                options.base_url =
                    origin.filter(|_| scripts.iter().any(|own| own.uses_playwright()));
                let owned: Vec<Script> = scripts.iter().map(|&script| script.clone()).collect();
                recombine::recombine(&owned, &options, folder.path())?.test
            }
        };
        Ok(Self { booth, lending, scripts, test, process: None, _folder: folder })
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
            self.booth.restart_browser().map_err(|error| Halt::Broken(error.to_string()))?;
        }
        let command = self.lending.toolchains.command(self.scripts[0].language(), &self.test)?;
        let (process, originals) = TestProcess::start(command, self.lending, self.booth.rig)?;
        self.process = Some(process);
        Ok(originals)
    }

    fn play(&mut self, fixed: &Values, sessions: Sessions, manner: Manner) -> Result<Acted, Halt> {
        if sessions == Sessions::Fresh {
            self.with_browser(Browser::forget_session)?;
        }
        self.with_browser(Browser::leave_pages)?;
        self.booth.proxy.take_round();
        let process =
            self.process.as_mut().ok_or(Halt::Failed("the script is not running".into()))?;
        let browser = self.lending.browser.borrow();
        browser.set_impatient(manner.is_impatient);
        if manner.is_pictured {
            browser.start_shooting();
        }
        let report = process.run_round(fixed.clone(), self.booth.rig)?;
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
        if is_hung && self.booth.rig.harness().may_go_on().is_ok() {
            let _ = self.booth.restart_browser();
        }
    }

    fn redact(&self, text: String) -> String {
        super::without(self.scripts.iter().flat_map(|script| script.passwords()), text)
    }
}
