//! A browser that leakhound drives itself, through fantoccini.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use fantoccini::error::CmdError;
use fantoccini::wd::TimeoutConfiguration;
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use reqwest::Method;
use serde_json::{Value, json};
use supervise::Cancel;
use tokio::runtime::Runtime;
use url::Url;

use crate::driver::{Driver, unless_cancelled};
use crate::session::Session;
use crate::{Error, FirefoxPrograms, Programs, chromium};

/// These keep other origins' frames in the page's process, where DevTools reaches them. The
/// profile is empty, so there is nothing for the isolation to protect.
const ONE_PROCESS: &[&str] = &[
    "--disable-site-isolation-trials",
    "--disable-features=IsolateSandboxedIframes,BackForwardCache,RenderDocument,SpareRendererForSitePerProcess",
];
/// Chromium's policy `DownloadRestrictions`.
const NO_DOWNLOADS: u8 = 3;
/// For a command that has no limit of its own.
const PATIENCE: Duration = Duration::from_secs(60);

/// For one command to a page that is acted on.
const TIME_TO_ANSWER: Duration = Duration::from_secs(15);

/// How a browser is started that pages are acted on in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// An HTTP proxy for every request.
    pub proxy: Option<SocketAddr>,
    /// The page's width and height in CSS pixels, if not those of a desktop's window.
    pub viewport: Option<(u32, u32)>,
    /// Whether it has a window on the screen.
    pub is_visible: bool,
    /// A loopback port at which other programs may drive it too, through the DevTools protocol.
    pub debugging_port: Option<u16>,
}

/// A browser with an empty profile. Dropping it ends the browser and its driver.
pub struct Window {
    client: Client,
    session: Session,
    pub(crate) endless_requests: RefCell<BTreeSet<String>>,
    cancel: Cancel,
    runtime: Runtime,
    _driver: Driver,
}

impl Window {
    /// Starts Chromium.
    pub fn chromium(programs: &Programs, cancel: &Cancel) -> Result<Self, Error> {
        let driver = Driver::start(programs, cancel)?;
        let flags: Vec<String> = ONE_PROCESS.iter().map(|&flag| flag.into()).collect();
        let capabilities = chromium::capabilities(programs, &flags, driver.folder());
        Self::connect(driver, for_reading(capabilities), cancel)
    }

    /// Starts Chromium for acting on pages. No command waits for a page, which is left to
    /// [`rest`](Self::rest); dialogs stay open; errors are logged; downloads are not saved.
    pub fn chromium_with(
        programs: &Programs,
        setup: &Setup,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let driver = Driver::start(programs, cancel)?;
        let mut flags: Vec<String> = ONE_PROCESS.iter().map(|&flag| flag.into()).collect();
        flags.extend(setup.proxy.into_iter().flat_map(chromium::proxy_flags));
        flags.push("--disable-smooth-scrolling".into());
        let mut capabilities = chromium::capabilities(programs, &flags, driver.folder());
        capabilities["pageLoadStrategy"] = "none".into();
        capabilities["unhandledPromptBehavior"] = "ignore".into();
        capabilities["goog:loggingPrefs"] = json!({ "browser": "SEVERE" });
        let options = &mut capabilities["goog:chromeOptions"];
        if let Some(flags) = options["args"].as_array_mut() {
            flags.retain(|flag| flag != "--headless" || !setup.is_visible);
            flags
                .retain(|flag| flag != "--remote-debugging-pipe" || setup.debugging_port.is_none());
            flags.extend(
                setup.debugging_port.map(|port| format!("--remote-debugging-port={port}").into()),
            );
        }
        options["prefs"]["download_restrictions"] = NO_DOWNLOADS.into();
        if let Some((width, height)) = setup.viewport {
            let metrics =
                json!({ "width": width, "height": height, "touch": false, "mobile": false });
            options["mobileEmulation"] = json!({ "deviceMetrics": metrics });
        }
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
        Self::connect(Driver::start_with(command, cancel)?, for_reading(capabilities), cancel)
    }

    fn connect(mut driver: Driver, capabilities: Value, cancel: &Cancel) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let mut builder = ClientBuilder::new(connector);
        builder.capabilities(capabilities.as_object().cloned().unwrap_or_default());
        // Without the slash, the last part of a Grid's path would be dropped.
        let address = format!("{}/", driver.address);
        let connecting = async {
            let connected = tokio::time::timeout(PATIENCE, builder.connect(&address)).await;
            let connected = connected.map_err(|_| Error::WebDriver("it does not start".into()))?;
            connected.map_err(|error| Error::WebDriver(error.to_string()))
        };
        let client = runtime.block_on(unless_cancelled(cancel, driver.opening(connecting)))?;
        let id = runtime.block_on(client.session_id()).ok().flatten().unwrap_or_default();
        driver.session_id = Some(id.clone());
        let session = Session::join(driver.address.clone(), id)?;
        let (endless_requests, cancel) = (RefCell::default(), cancel.clone());
        Ok(Self { client, session, endless_requests, cancel, runtime, _driver: driver })
    }

    /// Sends a WebDriver command. `path` follows the session's id, as `window/handles` does.
    pub fn get(&self, path: &str) -> Result<Value, Error> {
        self.run(TIME_TO_ANSWER, self.session.command(Method::GET, path, None))?
    }

    /// As [`get`](Self::get), with parameters.
    pub fn post(&self, path: &str, body: Value) -> Result<Value, Error> {
        self.run(TIME_TO_ANSWER, self.session.command(Method::POST, path, Some(body)))?
    }

    /// Runs the body of a function in the current frame, with the built-ins as the browser made
    /// them. It must not call the page's own code, which may need the page's.
    pub fn execute(&self, body: &str, arguments: Value) -> Result<Value, Error> {
        self.post("execute/sync", json!({ "script": page_script::call(body), "args": arguments }))
    }

    /// Closes the current tab.
    pub fn close_tab(&self) -> Result<(), Error> {
        self.run(TIME_TO_ANSWER, self.session.command(Method::DELETE, "window", None))?.map(drop)
    }

    pub(crate) fn devtools(&self, command: &str, parameters: Value) -> Result<Value, Error> {
        self.run(TIME_TO_ANSWER, self.session.devtools(command, parameters))?
    }

    /// What Chromium shows, as a WebP file of this width; `None` while a dialog is open.
    pub fn picture(&self, width: u32) -> Option<Vec<u8>> {
        self.run(TIME_TO_ANSWER, self.session.picture(width)).ok().flatten()
    }

    /// Drops cookies and what these origins have stored, so that they see a new visitor.
    pub fn forget(&self, origins: &[Url]) -> Result<(), Error> {
        self.run(TIME_TO_ANSWER, self.session.forget(origins))?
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

fn for_reading(mut capabilities: Value) -> Value {
    // An image that never arrives must not hold up a page that can be used.
    capabilities["pageLoadStrategy"] = "eager".into();
    capabilities["unhandledPromptBehavior"] = "dismiss".into();
    capabilities
}

/// Chromium says `unknown error: net::ERR_...`, and Firefox gives its error page's address.
fn reason_for(error: &CmdError) -> String {
    let text = error.to_string();
    let code = text.split_once("net::").or(text.split_once("?e=")).map_or(&*text, |(_, code)| code);
    code.split(['\n', '&']).next().unwrap_or_default().into()
}
