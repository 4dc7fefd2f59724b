//! The player's tabs, and the dialogs in them.

use std::time::{Duration, Instant};

use browser::{Rest, Window};
use serde_json::{Value, json};
use url::{Position, Url};

use crate::player::watch;
use crate::{Error, Player};

/// A page may answer each dismissed dialog with another.
const MOST_DIALOGS: usize = 10;
const TIME_FOR_A_TABS_PAGE: Duration = Duration::from_secs(1);
const ERROR_CODE: &str = "return document.querySelector('.error-code')?.textContent";

/// Loads a page in the current tab, and says why if there is none.
pub(crate) fn open(window: &Window, url: &Url, time_to_load: Duration) -> Result<Rest, Error> {
    let unanswered = |reason: &str| {
        let (shown, advice) = (uaes::with_secrets_masked(url.clone()), browser::advice_on(reason));
        Err(Error::Failed(format!("{shown} does not answer: {reason}{advice}")))
    };
    match window.post("url", json!({ "url": url })).and_then(|_| window.rest(time_to_load)) {
        Ok(Rest::Page(page)) if page.url.starts_with("chrome-error:") && page.status == 0 => {
            let code = window.post("execute/sync", json!({ "script": ERROR_CODE, "args": [] }))?;
            unanswered(code.as_str().unwrap_or("the browser gives no reason"))
        }
        Err(browser::Error::Refused { message, .. }) if let Some(at) = message.find("net::") => {
            unanswered(message[at..].split(' ').next().unwrap_or_default())
        }
        other => Ok(other?),
    }
}

impl Player {
    /// The number of tabs that were switched to and are not closed, the first among them.
    pub fn tabs(&self) -> usize {
        self.tabs.len()
    }

    /// Whether a tab is open that has not been switched to.
    pub fn has_new_tab(&self) -> Result<bool, Error> {
        self.new_tab().map(|tab| tab.is_some())
    }

    /// Leaves one tab, with no dialog.
    pub fn close_other_tabs(&mut self) -> Result<(), Error> {
        while let Some(tab) = self.new_tab()? {
            self.enter_tab(tab)?;
        }
        while self.tabs.len() > 1 {
            self.close_tab()?;
        }
        self.opened = self.tabs.clone();
        Ok(self.dismiss_dialogs()?)
    }

    pub(crate) fn load(&mut self, url: &Url) -> Result<(), Error> {
        (self.rest, self.is_in_frame) = (None, false);
        let rest = match open(&self.window, url, self.options.time_to_load) {
            Err(Error::Browser(error)) if error.is_one_of(&["unexpected alert open"]) => {
                self.dismiss_dialogs()?;
                open(&self.window, url, self.options.time_to_load)
            }
            other => other,
        };
        rest.map(|rest| self.rest = Some(rest))
    }

    pub(crate) fn answer(&mut self, answer: &str, text: Option<&str>) -> Result<(), Error> {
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

    fn enter_tab(&mut self, tab: Value) -> Result<(), Error> {
        self.window.post("window", json!({ "handle": tab }))?;
        self.tabs.retain(|own| *own != tab);
        self.tabs.push(tab);
        (self.rest, self.is_in_frame) = (None, false);
        Ok(())
    }

    /// `number` counts from 1, in the order in which the tabs were first switched to. It stands in
    /// for an address that no tab comes to show, as one with the id of a new record.
    pub(crate) fn switch_tab(
        &mut self,
        number: Option<usize>,
        address: Option<&str>,
    ) -> Result<(), Error> {
        let start = Instant::now();
        let time_to_show = TIME_FOR_A_TABS_PAGE.min(self.options.patience);
        self.patiently(|own| {
            let missing = |address| Error::Failed(format!("no tab shows {address}"));
            let numbered = number.and_then(|number| own.opened.get(number.checked_sub(1)?));
            let tab = match (address.and_then(|address| own.tab_showing(address)), address) {
                (Some(tab), _) => tab,
                (_, Some(address)) if start.elapsed() < time_to_show => {
                    return Err(missing(address));
                }
                _ if let Some(tab) = numbered => tab.clone(),
                _ => own
                    .new_tab()?
                    .ok_or(address.map_or(Error::Failed("no new tab is open".into()), missing))?,
            };
            if own.opened.contains(&tab) { own.enter_tab(tab) } else { own.enter_new_tab(tab) }
        })
    }

    /// Any but the first, and on any origin, since a replay may be for another instance.
    fn tab_showing(&self, address: &str) -> Option<Value> {
        let page = |address: &str| {
            let url = uaes::without_secrets(address.parse().ok()?);
            Some(url[Position::BeforePath..].to_owned())
        };
        let (wanted, targets) =
            (page(address)?, self.devtools("Target.getTargets", json!({})).ok()?);
        // chromedriver's handles are the ids of DevTools.
        let mut tabs = targets["targetInfos"]
            .as_array()?
            .iter()
            .filter(|own| own["type"] == "page" && Some(&own["targetId"]) != self.opened.first());
        let tab = tabs.find(|own| own["url"].as_str().and_then(page).as_ref() == Some(&wanted))?;
        Some(tab["targetId"].clone())
    }

    pub(crate) fn devtools(&self, command: &str, parameters: Value) -> Result<Value, Error> {
        Ok(self.window.post("goog/cdp/execute", json!({ "cmd": command, "params": parameters }))?)
    }

    fn enter_new_tab(&mut self, tab: Value) -> Result<(), Error> {
        self.opened.push(tab.clone());
        self.enter_tab(tab)?;
        // The tab is empty until its page arrives, and listeners are learned from that page.
        let has_arrived = |own: &mut Self| match own.window.rest(own.options.time_to_load)? {
            Rest::Page(page) if page.url == "about:blank" => Err(Error::Failed(String::new())),
            rest => Ok(matches!(rest, Rest::Page(_))),
        };
        let is_page =
            self.within(TIME_FOR_A_TABS_PAGE, |own| own.patiently(has_arrived)).unwrap_or(true);
        match watch(&self.window) {
            // A download closes its tab, and a dialog stops the watching until it is answered.
            Err(_) if !is_page || self.window.get("window").is_err() => Ok(()),
            other => other.map(drop),
        }
    }

    pub(crate) fn close_tab(&mut self) -> Result<(), Error> {
        if self.tabs.len() == 1 {
            return Err(Error::Failed("there is no other tab to go back to".into()));
        }
        match self.dismiss_dialogs().and_then(|()| self.window.close_tab()) {
            Err(error) if !error.is_one_of(&["no such window"]) => Err(error.into()),
            _ => self.return_to_earlier_tab(),
        }
    }

    pub(crate) fn return_to_earlier_tab(&mut self) -> Result<(), Error> {
        self.tabs.pop();
        self.enter_tab(self.tabs.last().cloned().unwrap_or_default())
    }
}
