//! Records what a user does in a browser.

mod transcript;

use std::time::Duration;

use browser::Window;
use scenario::Scenario;
use serde_json::{Value, json};
use supervise::Cancel;
use uaes::Scanner;
use url::Url;

use crate::picture::Picture;
use crate::{Error, Options};
use transcript::{Report, Transcript};

const SCRIPT: &str = include_str!("../../page/record.js");
const POLL_INTERVAL: Duration = Duration::from_millis(30);
const TIME_TO_ATTACH: Duration = Duration::from_secs(30);

/// A browser that writes down what is done in it. Dropping it ends the browser.
pub struct Recorder {
    window: Window,
    /// The handles of the tabs that report, in the order in which they were opened.
    tabs: Vec<Value>,
    /// Starts each report in the log. A page cannot know it beforehand.
    mark: String,
    discovery: uaes::Options,
    transcript: Transcript,
    cancel: Cancel,
}

impl Recorder {
    /// Starts the browser at `url`. The first password that is typed becomes the environment
    /// variable `password_variable`, and those of other fields get a number after it.
    pub fn start(
        url: &Url,
        options: &Options,
        discovery: uaes::Options,
        password_variable: &str,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        // The last reports are fetched after the user has asked to stop.
        let window = Window::chromium_with(&options.programs, &options.setup, &Cancel::new())?;
        let mut scenario = Scenario::new("", uaes::without_secrets(url.clone()), Vec::new());
        scenario.viewport = options.setup.viewport;
        let transcript = Transcript::new(scenario, password_variable);
        let mark = format!("leakhound {:016x} ", fastrand::u64(..));
        let mut recorder =
            Self { window, tabs: Vec::new(), mark, discovery, transcript, cancel: cancel.clone() };
        recorder.watch_new_tabs()?;
        crate::tabs::open(&recorder.window, url, options.time_to_load)?;
        Ok(recorder)
    }

    /// What has been recorded so far. Its name is empty.
    pub fn scenario(&self) -> &Scenario {
        self.transcript.scenario()
    }

    /// Waits until the scenario has changed. False once the browser is closed, or the work is cancelled.
    pub fn wait(&mut self) -> bool {
        loop {
            let is_last = self.cancel.is_requested();
            match self.poll() {
                Ok(true) => return true,
                Err(Error::Browser(error))
                    if error.is_one_of(&["unexpected alert open", "no such window"])
                        && self.has_tabs() => {}
                Err(_) if !self.has_tabs() => return false,
                _ => {}
            }
            if is_last {
                return false;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Also moves the driver off a tab that is closed.
    fn has_tabs(&self) -> bool {
        let Some(last) =
            self.window.get("window/handles").ok().and_then(|all| all.as_array()?.last().cloned())
        else {
            return false;
        };
        if self.window.get("window").is_err() {
            let _ = self.window.post("window", json!({ "handle": last }));
        }
        true
    }

    fn poll(&mut self) -> Result<bool, Error> {
        let log = self.window.post("se/log", json!({ "type": "browser" }))?;
        let messages =
            log.as_array().into_iter().flatten().filter_map(|entry| entry["message"].as_str());
        // chromedriver quotes what was logged, after the script's address.
        let texts = messages.filter_map(|text| {
            serde_json::from_str::<String>(&text[text.find(&format!("\"{}", self.mark))?..]).ok()
        });
        let reports: Vec<Report> =
            texts.filter_map(|text| serde_json::from_str(&text[self.mark.len()..]).ok()).collect();
        // Once something is clicked, the page may look different.
        let icons =
            reports.iter().filter(|report| report.is_peek()).filter_map(|report| report.icon);
        let icons: Vec<[f64; 4]> = icons.filter(|_| reports.iter().all(Report::is_peek)).collect();
        if let Some((picture, _)) =
            icons.first().and_then(|_| Picture::take(&self.window).ok().flatten())
        {
            icons
                .into_iter()
                .for_each(|icon| self.transcript.add_icon(icon, picture.thumbnail(icon)));
        }
        let before = self.scenario().clone();
        reports.into_iter().for_each(|report| self.transcript.add(report, &self.discovery));
        // A tab that cannot be watched yet is tried again, and the steps so far must not wait for it.
        let watched = self.watch_new_tabs();
        if before != *self.scenario() { Ok(true) } else { watched.map(|()| false) }
    }

    fn watch_new_tabs(&mut self) -> Result<(), Error> {
        let handles = self.window.get("window/handles")?;
        let new =
            handles.as_array().into_iter().flatten().filter(|&handle| !self.tabs.contains(handle));
        for handle in new.cloned().collect::<Vec<_>>() {
            self.window.post("window", json!({ "handle": handle }))?;
            self.window.run(TIME_TO_ATTACH, Scanner::attach(self.window.client()))??;
            let (tab, mark, note) =
                (self.tabs.len() + 1, json!(self.mark), uaes::Note::script(&self.discovery));
            let body = |is_early| format!("{SCRIPT}; record({tab}, {mark}, {note}, {is_early});");
            self.window.preload(&page_script::preload(&body(true)))?;
            self.tabs.push(handle);
            self.window.execute(&body(false), json!([]))?;
        }
        Ok(())
    }
}
