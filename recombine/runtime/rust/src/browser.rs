//! The one real browser, which outlives the scripts' sessions.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::plan::Plan;
use crate::{Result, http};

pub(crate) struct Browser {
    endpoint: Option<String>,
    /// leakhound's endpoint keeps and tidies the browser itself.
    is_lent: bool,
    chromedriver: Option<Child>,
    /// The driver's answer to New Session.
    session: Option<Value>,
    is_borrowed: bool,
}

impl Browser {
    pub(crate) fn new(plan: &Plan) -> Self {
        let endpoint = env::var("LEAKHOUND_WEBDRIVER").ok().or(plan.webdriver.clone());
        let is_lent = endpoint.is_some() && plan.checkpoint.is_some();
        Self { endpoint, is_lent, chromedriver: None, session: None, is_borrowed: false }
    }

    /// The answer to a script's New Session.
    pub(crate) fn lend(&mut self) -> Result<Value> {
        if self.session.is_none() {
            let endpoint = self.endpoint.clone().map_or_else(|| self.start_chromedriver(), Ok)?;
            let mut flags = vec!["--disable-background-networking", "--disable-component-update"];
            let has_screen =
                ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some());
            flags.extend((cfg!(target_os = "linux") && !has_screen).then_some("--headless"));
            flags.extend(is_root().then_some("--no-sandbox"));
            let wanted =
                json!({ "browserName": "chrome", "goog:chromeOptions": { "args": flags } });
            let url = format!("{}/session", endpoint.trim_end_matches('/'));
            self.endpoint = Some(endpoint);
            self.session = Some(http::value_of(
                "POST",
                &url,
                &json!({ "capabilities": { "alwaysMatch": wanted } }),
            )?);
        }
        self.is_borrowed = true;
        Ok(self.session.clone().into())
    }

    fn start_chromedriver(&mut self) -> Result<String> {
        let started = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let child =
            self.chromedriver.insert(started.map_err(|error| format!("chromedriver: {error}"))?);
        let mut log = child
            .stdout
            .iter_mut()
            .flat_map(|log| BufReader::new(log).lines().map_while(|line| line.ok()));
        let port = log.find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        });
        Ok(format!("http://127.0.0.1:{}", port.ok_or("chromedriver did not start")?))
    }

    /// Where a command of the session goes.
    pub(crate) fn address(&self, command: &str) -> Result<String> {
        let (endpoint, session) = self
            .endpoint
            .as_ref()
            .zip(self.session.as_ref())
            .ok_or("the client is used after it was closed")?;
        let id = session["sessionId"].as_str().unwrap_or_default();
        Ok(format!("{}/session/{id}/{command}", endpoint.trim_end_matches('/'))
            .trim_end_matches('/')
            .into())
    }

    pub(crate) fn send(&self, method: &str, command: &str) -> Result<Value> {
        http::value_of(method, &self.address(command)?, &Value::Null)
    }

    pub(crate) fn post(&self, command: &str, body: Value) -> Result<Value> {
        http::value_of("POST", &self.address(command)?, &body)
    }

    pub(crate) fn open(&self, url: &str) -> Result {
        self.post("url", json!({ "url": url })).map(drop)
    }

    pub(crate) fn windows(&self) -> Result<Vec<Value>> {
        Ok(self.send("GET", "window/handles")?.as_array().cloned().unwrap_or_default())
    }

    /// Ends what a script has left open.
    pub(crate) fn take_back(&mut self) {
        if std::mem::take(&mut self.is_borrowed) && (self.is_lent || self.tidy().is_err()) {
            self.quit();
        }
    }

    fn tidy(&self) -> Result {
        for (index, handle) in self.windows()?.iter().enumerate().rev() {
            self.post("window", json!({ "handle": handle }))?;
            // Most of the time there is no dialog.
            let _ = self.post("alert/accept", json!({}));
            if index > 0 {
                self.send("DELETE", "window")?;
            }
        }
        self.post("timeouts", json!({ "implicit": 0 }))?;
        self.open("about:blank")
    }

    fn quit(&mut self) {
        // It may have gone already.
        let _ = self.send("DELETE", "");
        self.session = None;
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.quit();
        if let Some(child) = &mut self.chromedriver {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Chromium's sandbox refuses to run as root.
fn is_root() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().any(|line| line.starts_with("Uid:\t0\t"))
}
