//! A browser, with its tabs and dialogs.

use std::time::Duration;

use browser::{Programs, Rest, Setup, Window};
use scenario::{Action, Scenario, Step, Widget};
use serde_json::{Value, json};
use supervise::Cancel;
use uaes::{Page, Scanner};
use url::Url;

use crate::Error;
use crate::inputs::Inputs;
use crate::locate::Purpose;

const TEXT: &str =
    concat!(include_str!("../page/text.js"), "return shownText(document, ...arguments);");
const TIME_TO_SCAN: Duration = Duration::from_secs(30);
const DEEPEST_RUN: usize = 16;
/// A page may answer each dismissed dialog with another.
const MOST_DIALOGS: usize = 10;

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
    tabs: Vec<Value>,
    /// What the tab showed after the last step, unless it may have changed since.
    rest: Option<Rest>,
    runs: usize,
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
            tabs,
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
            Action::Run => self.run(&text.unwrap_or_default(), start)?,
            Action::Accept => self.patiently(|own| own.answer("accept", text.as_deref()))?,
            Action::Dismiss => self.patiently(|own| own.answer("dismiss", None))?,
            Action::SwitchTab => self.patiently(Self::switch_tab)?,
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
        if !matches!(step.action, Action::Type | Action::Expect) {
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

    /// The page's title.
    pub fn title(&mut self) -> Result<String, Error> {
        Ok(self.window.get("title")?.as_str().unwrap_or_default().into())
    }

    /// The number of tabs that were switched to and are not closed, the first among them.
    pub fn tabs(&self) -> usize {
        self.tabs.len()
    }

    /// Whether a tab is open that has not been switched to.
    pub fn has_new_tab(&self) -> Result<bool, Error> {
        self.new_tab().map(|tab| tab.is_some())
    }

    /// The texts that were typed since the last call, passwords among them.
    pub fn take_typed(&mut self) -> Vec<String> {
        std::mem::take(&mut self.typed)
    }

    /// The text without the passwords that were typed.
    pub fn redact(&self, text: &str) -> String {
        self.inputs.redact(text)
    }

    /// Leaves the first tab alone, with no dialog.
    pub fn close_other_tabs(&mut self) -> Result<(), Error> {
        while let Some(tab) = self.new_tab()? {
            self.window.post("window", json!({ "handle": tab }))?;
            self.tabs.push(tab);
        }
        while self.tabs.len() > 1 {
            self.close_tab()?;
        }
        Ok(self.dismiss_dialogs()?)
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
        self.load("about:blank")?;
        self.rest().map(drop)
    }

    pub(crate) fn shown_text(&mut self, most: usize) -> Result<String, Error> {
        self.leave_frames()?;
        let text = self.execute(TEXT, json!([most.min(u32::MAX as usize)]))?;
        Ok(text.as_str().unwrap_or_default().into())
    }

    pub(crate) fn execute(&self, script: &str, arguments: Value) -> Result<Value, browser::Error> {
        self.window.post("execute/sync", json!({ "script": script, "args": arguments }))
    }

    pub(crate) fn leave_frames(&mut self) -> Result<(), browser::Error> {
        if self.is_in_frame {
            self.window.post("frame", json!({ "id": null }))?;
        }
        self.is_in_frame = false;
        Ok(())
    }

    fn open(&mut self, start: &Url, address: Option<&str>) -> Result<(), Error> {
        let url = address.map_or_else(|| Ok(start.clone()), |address| start.join(address));
        let url = url.map_err(|error| Error::Use(format!("the step has no address: {error}")))?;
        // From the same page a fragment loads nothing, which is right only within a scenario.
        if url.fragment().is_some() && address.is_none() {
            self.leave_page()?;
        }
        let shown = uaes::without_secrets(url.clone());
        match self.load(url.as_str()).map_err(Error::from).and_then(|()| self.rest()) {
            Ok(Rest::Page(page)) if page.url.starts_with("chrome-error:") && page.status == 0 => {
                Err(Error::Failed(format!("{shown} does not answer")))
            }
            Err(Error::Browser(browser::Error::Refused { message, .. }))
                if message.contains("net::") =>
            {
                let reason = message.split_whitespace().find(|word| word.starts_with("net::"));
                Err(Error::Failed(format!(
                    "{shown} does not answer: {}",
                    reason.unwrap_or_default()
                )))
            }
            other => other.map(drop),
        }
    }

    fn load(&mut self, url: &str) -> Result<(), browser::Error> {
        (self.rest, self.is_in_frame) = (None, false);
        match self.window.post("url", json!({ "url": url })) {
            Err(error) if error.is_one_of(&["unexpected alert open"]) => {
                self.dismiss_dialogs()?;
                self.window.post("url", json!({ "url": url })).map(drop)
            }
            other => other.map(drop),
        }
    }

    /// The scenario that is run is for the same instance of the app.
    fn run(&mut self, file: &str, start: &Url) -> Result<(), Error> {
        if self.runs == DEEPEST_RUN {
            return Err(Error::Use(format!("{file} is run more than {DEEPEST_RUN} levels deep")));
        }
        let origin = start.join("/").unwrap_or_else(|_| start.clone());
        let scenario = Scenario::read(file.as_ref())?.at(&origin);
        self.runs += 1;
        let outcome = scenario.steps.iter().zip(1..).try_for_each(|(step, number)| {
            self.perform(step, &scenario.url).map_err(|error| match error {
                Error::Failed(why) => {
                    Error::Failed(format!("step {number} of {file} failed: {why}"))
                }
                other => other,
            })
        });
        self.runs -= 1;
        outcome
    }

    fn answer(&mut self, answer: &str, text: Option<&str>) -> Result<(), Error> {
        self.window.dialog()?.ok_or(Error::Failed("no dialog is open".into()))?;
        match text.map(|text| self.window.post("alert/text", json!({ "text": text }))) {
            // Only a prompt takes a text, and WebDriver does not tell which kind a dialog is.
            Some(Err(error))
                if error.is_one_of(&["element not interactable", "unsupported operation"]) => {}
            Some(typed) => self.typed.extend(typed.map(|_| text.map(String::from))?),
            None => {}
        }
        Ok(self.window.post(&format!("alert/{answer}"), json!({})).map(drop)?)
    }

    fn dismiss_dialogs(&mut self) -> Result<(), browser::Error> {
        for _ in 0..MOST_DIALOGS {
            match self.window.post("alert/dismiss", json!({})) {
                Err(error) if error.is_one_of(&["no such alert"]) => return Ok(()),
                other => self.rest = other.map(|_| None)?,
            }
        }
        Err(browser::Error::Unresponsive)
    }

    fn new_tab(&self) -> Result<Option<Value>, Error> {
        let handles = self.window.get("window/handles")?;
        let mut all = handles.as_array().into_iter().flatten();
        Ok(all.rfind(|handle| !self.tabs.contains(handle)).cloned())
    }

    fn switch_tab(&mut self) -> Result<(), Error> {
        let tab = self.new_tab()?.ok_or(Error::Failed("no new tab is open".into()))?;
        self.window.post("window", json!({ "handle": tab }))?;
        self.tabs.push(tab);
        self.is_in_frame = false;
        // The tab is empty until its page arrives, and listeners are learned from that page.
        let has_arrived = |own: &mut Self| match own.window.rest(own.options.time_to_load)? {
            Rest::Page(page) if page.url == "about:blank" => Err(Error::Failed(String::new())),
            rest => Ok(matches!(rest, Rest::Page(_))),
        };
        let patience = self.set_patience(self.options.patience.min(Duration::from_secs(1)));
        let is_page = self.patiently(has_arrived).unwrap_or(true);
        self.set_patience(patience);
        match watch(&self.window) {
            // A download closes its tab, and a dialog stops the watching until it is answered.
            Err(_) if !is_page || self.window.get("window").is_err() => Ok(()),
            other => other.map(drop),
        }
    }

    fn close_tab(&mut self) -> Result<(), Error> {
        if self.tabs.len() == 1 {
            return Err(Error::Failed("there is no other tab to go back to".into()));
        }
        match self.dismiss_dialogs().and_then(|()| self.window.close_tab()) {
            Err(error) if !error.is_one_of(&["no such window"]) => Err(error.into()),
            _ => self.return_to_earlier_tab(),
        }
    }

    fn return_to_earlier_tab(&mut self) -> Result<(), Error> {
        self.tabs.pop();
        (self.rest, self.is_in_frame) = (None, false);
        Ok(self.window.post("window", json!({ "handle": self.tabs.last() })).map(drop)?)
    }
}

/// Each tab has to be told by itself.
fn watch(window: &Window) -> Result<Scanner, Error> {
    window.track_work()?;
    Ok(window.run(TIME_TO_SCAN, Scanner::attach(window.client()))??)
}
