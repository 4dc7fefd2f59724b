//! A browser that does one step at a time.

use std::time::Duration;

use browser::{Programs, Rest, Setup, Shot, Window};
use scenario::{Action, Step, Widget};
use serde_json::{Value, json};
use supervise::Cancel;
use uaes::{Page, Scanner};
use url::Url;

use crate::healing::Outcome;
use crate::inputs::Inputs;
use crate::locate::Purpose;
use crate::{Error, Healing};

const TEXT: &str =
    concat!(include_str!("../page/text.js"), "return shownText(document, ...arguments);");
const TIME_TO_SCAN: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);

/// How to play.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The browser and its driver.
    pub programs: Programs,
    /// Its proxy and its size.
    pub setup: Setup,
    /// How long a step waits for its widget: 10 seconds by default.
    pub patience: Duration,
    /// How long a page may take to arrive before it is stopped: 30 seconds by default.
    pub time_to_load: Duration,
}

impl Options {
    /// The defaults.
    pub fn new(programs: Programs) -> Self {
        let (patience, time_to_load) = (Duration::from_secs(10), Duration::from_secs(30));
        Self { programs, setup: Setup::default(), patience, time_to_load }
    }
}

/// Does steps in a Chromium of its own, which ends when this is dropped.
pub struct Player {
    pub(crate) options: Options,
    pub(crate) window: Window,
    pub(crate) inputs: Inputs,
    pub(crate) is_in_frame: bool,
    pub(crate) typed: Vec<String>,
    scanner: Scanner,
    /// The handles of the tabs that were switched to, the current one last.
    pub(crate) tabs: Vec<Value>,
    /// The same in the order of their first time, closed ones too.
    pub(crate) opened: Vec<Value>,
    /// What the tab showed after the last step, unless it may have changed since.
    pub(crate) rest: Option<Rest>,
    /// How many scenarios are running each other.
    pub(crate) runs: usize,
    pub(crate) has_healed: bool,
    /// The steps that were played, while they are wanted.
    pub(crate) shots: Option<Vec<Shot>>,
    cancel: Cancel,
}

impl Player {
    /// Starts the browser.
    pub fn start(options: Options, cancel: &Cancel) -> Result<Self, Error> {
        let window = Window::chromium_with(&options.programs, &options.setup, cancel)?;
        let (scanner, tabs) = (watch(&window)?, vec![window.get("window")?]);
        Ok(Self {
            options,
            window,
            inputs: Inputs::new()?,
            is_in_frame: false,
            typed: Vec::new(),
            scanner,
            opened: tabs.clone(),
            tabs,
            has_healed: false,
            shots: None,
            rest: None,
            runs: 0,
            cancel: cancel.clone(),
        })
    }

    /// Replaces a browser that has crashed or hangs.
    pub fn restart(&mut self) -> Result<(), Error> {
        let mut new = Self::start(self.options.clone(), &self.cancel)?;
        std::mem::swap(&mut new.inputs, &mut self.inputs);
        *self = new;
        Ok(())
    }

    /// Changes how long a step waits for its widget, and gives the time before.
    pub fn set_patience(&mut self, patience: Duration) -> Duration {
        std::mem::replace(&mut self.options.patience, patience)
    }

    /// Chooses the texts that stand for fresh inputs from now on.
    pub fn renew_inputs(&mut self, serial: u64) {
        self.inputs.renew(serial);
    }

    /// Does a step, and waits until the page has reacted. `start` is the scenario's start page.
    pub fn perform(&mut self, step: &Step, start: &Url) -> Result<(), Error> {
        let text = step.input.as_ref().map(|input| self.inputs.text(input)).transpose()?;
        self.rest = None;
        match step.action {
            Action::Open => self.open(start, text.as_deref())?,
            Action::Run => match self.run(step, start, &Healing::default())? {
                Outcome::Failed(why, _) => return Err(Error::Failed(why)),
                _ => return Ok(()),
            },
            Action::Pause => {
                let time = Duration::from_millis(number(text.as_deref())?.unwrap_or(0) as u64);
                self.cancel.wait_for(time.min(LONGEST_WAIT), || None::<()>);
            }
            Action::Script => {
                if let Some(widget) = &step.widget {
                    self.patiently(|own| own.locate(widget, Purpose::Find, ""))?;
                }
                let result = self.run_script(step, str::to_owned)?;
                self.inputs.variables.extend(step.variable.clone().map(|name| (name, result)));
            }
            Action::Accept => self.patiently(|own| own.answer("accept", text.as_deref()))?,
            Action::Dismiss => self.patiently(|own| own.answer("dismiss", None))?,
            Action::SwitchTab => {
                self.switch_tab(number(text.as_deref())?, step.address.as_deref())?
            }
            Action::CloseTab => self.close_tab()?,
            _ => match self.patiently(|own| own.gesture(step, text.as_deref().unwrap_or_default()))
            {
                Err(Error::Browser(error)) if error.is_one_of(&["unexpected alert open"]) => {
                    let text = self.window.dialog()?.unwrap_or_default();
                    return Err(Error::Failed(format!("the dialog \"{text:.200}\" is in the way")));
                }
                other => other?,
            },
        }
        // The next step waits for its own widget, so a field's timers need not be waited for.
        if !matches!(
            step.action,
            Action::Type
                | Action::Append
                | Action::Expect
                | Action::ExpectText
                | Action::ExpectGone
                | Action::Assert
        ) {
            self.rest()?;
        }
        Ok(())
    }

    /// Waits until the tab is at rest, unless it has been since the last step.
    pub fn rest(&mut self) -> Result<Rest, Error> {
        if let Some(rest) = &self.rest {
            return Ok(rest.clone());
        }
        let rest =
            match self.leave_frames().and_then(|()| self.window.rest(self.options.time_to_load)) {
                Err(error) if error.is_one_of(&["unexpected alert open"]) => {
                    Rest::Dialog(self.window.dialog()?.unwrap_or_default())
                }
                Err(error) if error.is_one_of(&["no such window"]) && self.tabs.len() > 1 => {
                    self.return_to_earlier_tab()?;
                    return self.rest();
                }
                other => other?,
            };
        Ok(self.rest.insert(rest).clone())
    }

    /// What the tab showed after the last step, if that step was waited for.
    pub fn last_rest(&self) -> Option<&Rest> {
        self.rest.as_ref()
    }

    /// Has the next [`rest`](Self::rest) look again, for a page that changes by itself.
    pub fn expect_change(&mut self) {
        (self.rest, self.is_in_frame) = (None, true);
    }

    /// Searches the tab's page, which must have no dialog open.
    pub fn scan(&mut self, options: &uaes::Options) -> Result<Page, Error> {
        self.is_in_frame = false;
        Ok(self.window.run(TIME_TO_SCAN, self.scanner.scan(options))??)
    }

    /// What a widget shows; for a field, its value.
    pub fn text_of(&mut self, widget: &Widget) -> Result<String, Error> {
        self.patiently(|own| own.locate(widget, Purpose::Show, "")).map(|found| found.text)
    }

    /// What the window shows, as a PNG file.
    pub fn screenshot(&mut self) -> Result<Vec<u8>, Error> {
        let picture = self.window.run(TIME_TO_SCAN, self.window.client().screenshot())?;
        Ok(picture.map_err(uaes::Error::from)?)
    }

    /// What the window shows, as a WebP file of this width; `None` while a dialog is open.
    pub fn picture(&self, width: u32) -> Option<Vec<u8>> {
        self.window.picture(width)
    }

    /// Notes the steps of scenarios, with pictures, until [`take_shots`](Self::take_shots).
    pub fn start_shooting(&mut self) {
        self.shots = Some(Vec::new());
    }

    /// The steps since [`start_shooting`](Self::start_shooting). Their words may hold passwords.
    pub fn take_shots(&mut self) -> Vec<Shot> {
        self.shots.take().unwrap_or_default()
    }

    /// The page's title.
    pub fn title(&mut self) -> Result<String, Error> {
        Ok(self.window.get("title")?.as_str().unwrap_or_default().into())
    }

    /// The texts that were typed since the last call, passwords among them.
    pub fn take_typed(&mut self) -> Vec<String> {
        std::mem::take(&mut self.typed)
    }

    /// Has [`redact`](Self::redact) hide this text too.
    pub fn keep_secret(&mut self, text: &str) {
        self.inputs.keep_secret(text);
    }

    /// The text without the passwords that were typed, and without session ids.
    pub fn redact(&self, text: &str) -> String {
        scenario::mask_session_ids(&self.inputs.redact(text))
    }

    /// Makes the browser a stranger to these origins, with one empty tab.
    pub fn forget(&mut self, origins: &[Url]) -> Result<(), Error> {
        self.close_other_tabs()?;
        // A tab's own storage can be cleared only while it shows the origin, and a page may store
        // something as it leaves.
        self.window.forget(origins)?;
        self.leave_page()?;
        Ok(self.window.forget(origins)?)
    }

    /// Shows an empty page, so that the app is sent nothing more.
    pub fn leave_page(&mut self) -> Result<(), Error> {
        Url::parse("about:blank").map_or(Ok(()), |empty| self.load(&empty))
    }

    pub(crate) fn shown_text(&mut self, most: usize) -> Result<String, Error> {
        self.leave_frames()?;
        let text = self.window.execute(TEXT, json!([most.min(u32::MAX as usize)]))?;
        Ok(text.as_str().unwrap_or_default().into())
    }

    pub(crate) fn leave_frames(&mut self) -> Result<(), browser::Error> {
        if self.is_in_frame {
            self.window.post("frame", json!({ "id": null }))?;
        }
        self.is_in_frame = false;
        Ok(())
    }

    pub(crate) fn patience_for(&mut self, step: &Step) -> Result<Duration, Error> {
        let text = step.timeout.as_ref().map(|input| self.inputs.text(input)).transpose()?;
        let own = number(text.as_deref())?.map(|own| Duration::from_millis(own as u64));
        Ok(own.map_or(self.options.patience, |own| own.min(LONGEST_WAIT)))
    }

    /// Does some work with another patience.
    pub fn within<T>(&mut self, patience: Duration, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.set_patience(patience);
        let outcome = work(self);
        self.set_patience(before);
        outcome
    }

    fn open(&mut self, start: &Url, address: Option<&str>) -> Result<(), Error> {
        let url = address.map_or_else(|| Ok(start.clone()), |address| start.join(address));
        let url = url.map_err(|error| Error::Use(format!("the step has no address: {error}")))?;
        // From the same page a fragment loads nothing, which is right only within a scenario.
        if url.fragment().is_some() && address.is_none() {
            self.leave_page()?;
        }
        self.load(&url)
    }
}

fn number(text: Option<&str>) -> Result<Option<usize>, Error> {
    let parse =
        |text: &str| text.trim().parse().map_err(|_| Error::Use(format!("`{text}` is no number")));
    text.map(parse).transpose()
}

/// Each tab has to be told by itself.
pub(crate) fn watch(window: &Window) -> Result<Scanner, Error> {
    window.track_work()?;
    Ok(window.run(TIME_TO_SCAN, Scanner::attach(window.client()))??)
}
