//! The one session that the scripts share, and who is signed in to it.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Result;
use crate::browser::Browser;
use crate::http::split_origin;

const SHOWS_A_PASSWORD_FIELD: &str =
    "return [...document.querySelectorAll('input[type=password]')].some(own => own.offsetParent)";
const TIME_TO_SIGN_IN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Session {
    pub(crate) must_forget: bool,
    pub(crate) login: Option<Login>,
    /// The first origin that the running script opened, which is taken for the app's.
    pub(crate) own_origin: Option<String>,
    last_address: Option<String>,
}

pub(crate) struct Login {
    user: String,
    landing: String,
    secrets: Vec<Value>,
}

impl Session {
    /// Begins a script's use of the browser.
    pub(crate) fn take(&mut self, browser: &Browser) -> Result {
        match self.last_address.clone().filter(|_| self.must_forget) {
            Some(address) => self.forget(browser, &address, "about:blank"),
            None => Ok(()),
        }
        .map(|()| self.must_forget = false)
    }

    /// The address to open in the place of this one.
    pub(crate) fn opening(&mut self, address: &str, base_url: Option<&str>) -> String {
        let (origin, rest) = split_origin(address);
        if origin.is_empty() {
            return address.into();
        }
        let is_own = self.own_origin.get_or_insert(origin.into()) == origin;
        self.last_address
            .insert(format!("{}{rest}", base_url.filter(|_| is_own).unwrap_or(origin)))
            .clone()
    }

    /// A script may compare the current address with the one that it opened.
    pub(crate) fn current_address(
        &self,
        browser: &Browser,
        base_url: Option<&str>,
    ) -> Result<String> {
        let address = address(browser)?;
        let (origin, rest) = split_origin(&address);
        let own = self.own_origin.as_deref().filter(|_| base_url == Some(origin));
        Ok(format!("{}{rest}", own.unwrap_or(origin)))
    }

    /// If not, the tab is then where the login led to.
    pub(crate) fn needs_login(&mut self, browser: &Browser, user: Option<&str>) -> Result<bool> {
        let Some(login) = &self.login else { return Ok(true) };
        let (back, landing) = (address(browser)?, login.landing.clone());
        if user == Some(&login.user) {
            browser.open(&landing)?;
            let now = secrets(browser)?;
            if login.secrets.iter().all(|own| now.contains(own))
                && run(browser, SHOWS_A_PASSWORD_FIELD)? == false
            {
                return Ok(false);
            }
        }
        self.forget(browser, &landing, &back).map(|()| true)
    }

    /// Waits for the form to go, and notes where it led.
    pub(crate) fn note_login(&mut self, browser: &Browser, user: &str) -> Result {
        let start = Instant::now();
        while start.elapsed() < TIME_TO_SIGN_IN {
            // An error means that the page is on its way.
            if run(browser, SHOWS_A_PASSWORD_FIELD) == Ok(false.into()) {
                self.login = Some(Login {
                    user: user.into(),
                    landing: address(browser)?,
                    secrets: secrets(browser)?,
                });
                break;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    /// WebDriver reaches only the cookies of the page that is open.
    fn forget(&mut self, browser: &Browser, address: &str, back: &str) -> Result {
        self.login = None;
        browser.open(address)?;
        run(browser, "localStorage.clear(); sessionStorage.clear()")?;
        browser.send("DELETE", "cookie")?;
        browser.open(if back.starts_with("http") { back } else { "about:blank" })
    }
}

fn run(browser: &Browser, script: &str) -> Result<Value> {
    browser.post("execute/sync", json!({ "script": script, "args": [] }))
}

fn address(browser: &Browser) -> Result<String> {
    Ok(browser.send("GET", "url")?.as_str().unwrap_or_default().into())
}

fn secrets(browser: &Browser) -> Result<Vec<Value>> {
    let cookies = browser.send("GET", "cookie")?;
    let secrets =
        cookies.as_array().into_iter().flatten().filter(|cookie| cookie["httpOnly"] == true);
    Ok(secrets.map(|cookie| json!([cookie["name"], cookie["value"]])).collect())
}
