//! A browser that leakhound drives itself, through fantoccini.

use std::process::Command;
use std::time::Duration;

use fantoccini::error::CmdError;
use fantoccini::wd::TimeoutConfiguration;
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use supervise::Cancel;
use tokio::runtime::Runtime;
use url::Url;

use crate::driver::{Driver, unless_cancelled};
use crate::{Error, FirefoxPrograms, Programs, chromium};

/// These keep other origins' frames in the page's process, where DevTools reaches them. The
/// profile is empty, so there is nothing for the isolation to protect.
const ONE_PROCESS: &[&str] = &[
    "--disable-site-isolation-trials",
    "--disable-features=IsolateSandboxedIframes,BackForwardCache,SpareRendererForSitePerProcess",
];
/// For a command that has no limit of its own.
const PATIENCE: Duration = Duration::from_secs(60);

/// A headless browser with an empty profile. Dropping it ends the browser and its driver.
pub struct Window {
    client: Client,
    cancel: Cancel,
    runtime: Runtime,
    _driver: Driver,
}

impl Window {
    /// Starts Chromium.
    pub fn chromium(programs: &Programs, cancel: &Cancel) -> Result<Self, Error> {
        let driver = Driver::start(&programs.chromedriver, cancel)?;
        let flags: Vec<String> = ONE_PROCESS.iter().map(|&flag| flag.into()).collect();
        let capabilities = chromium::capabilities(programs, &flags, driver.folder());
        Self::connect(driver, capabilities, cancel)
    }

    /// Starts Firefox.
    pub fn firefox(programs: &FirefoxPrograms, cancel: &Cancel) -> Result<Self, Error> {
        let mut command = Command::new(&programs.geckodriver);
        command.arg("--websocket-port=0");
        let mut options = json!({ "args": ["--headless", "--width=1366", "--height=900"] });
        if let Some(firefox) = &programs.firefox {
            options["binary"] = firefox.to_string_lossy().into();
        }
        let capabilities = json!({ "browserName": "firefox", "moz:firefoxOptions": options });
        Self::connect(Driver::start_with(command, cancel)?, capabilities, cancel)
    }

    fn connect(driver: Driver, mut capabilities: Value, cancel: &Cancel) -> Result<Self, Error> {
        // An image that never arrives must not hold up a page that can be used.
        capabilities["pageLoadStrategy"] = "eager".into();
        capabilities["unhandledPromptBehavior"] = "dismiss".into();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let mut builder = ClientBuilder::new(connector);
        builder.capabilities(capabilities.as_object().cloned().unwrap_or_default());
        let connecting = async {
            let connected = tokio::time::timeout(PATIENCE, builder.connect(&driver.address)).await;
            let connected = connected.map_err(|_| Error::WebDriver("it does not start".into()))?;
            connected.map_err(|error| Error::WebDriver(error.to_string()))
        };
        let client = runtime.block_on(unless_cancelled(cancel, connecting))?;
        Ok(Self { client, cancel: cancel.clone(), runtime, _driver: driver })
    }

    /// Its commands run only inside [`run`](Self::run).
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Does work with the client, unless it is cancelled or takes longer than `limit`.
    pub fn run<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Result<T, Error> {
        let timed =
            async { tokio::time::timeout(limit, work).await.map_err(|_| Error::Unresponsive) };
        self.runtime.block_on(unless_cancelled(&self.cancel, timed))
    }

    /// Opens a page. Gives false if its markup was still arriving after `limit`.
    pub fn open(&self, url: &Url, limit: Duration) -> Result<bool, Error> {
        let limit = limit.min(Duration::from_secs(24 * 60 * 60));
        let opening = async {
            let timeouts = |load| TimeoutConfiguration::new(Some(PATIENCE), Some(load), None);
            // From the same page, a new fragment would load nothing.
            self.client.goto("about:blank").await?;
            self.client.update_timeouts(timeouts(limit)).await?;
            let opened = self.client.goto(url.as_str()).await;
            // chromedriver holds every command to the limit for loading.
            self.client.update_timeouts(timeouts(PATIENCE)).await?;
            opened
        };
        match self.run(limit + PATIENCE / 4, opening)? {
            Ok(()) => Ok(true),
            Err(CmdError::Standard(error)) if error.error() == "timeout" => Ok(false),
            Err(error) => {
                let mut url = url.clone();
                let _ = (url.set_username(""), url.set_password(None));
                Err(Error::Unreachable { url: url.into(), reason: reason_for(&error) })
            }
        }
    }
}

/// Chromium says `unknown error: net::ERR_...`, and Firefox gives its error page's address.
fn reason_for(error: &CmdError) -> String {
    let text = error.to_string();
    let code = text.split_once("net::").or(text.split_once("?e=")).map_or(&*text, |(_, code)| code);
    code.split(['\n', '&']).next().unwrap_or_default().into()
}
