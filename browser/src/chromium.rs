//! Starts chromedriver and Chromium, and ends them.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use supervise::{Cancel, Process};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Url;

use crate::lending::Lender;
use crate::session::Session;
use crate::{Error, Programs};

const TIME_TO_START: Duration = Duration::from_secs(30);
const PORT_ANNOUNCEMENT: &str = "started successfully on port ";
const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--window-size=1366,900",
    // With a pipe, the browser ends when its driver does, and opens no port.
    "--remote-debugging-pipe",
    // Loopback would bypass the proxy.
    "--proxy-bypass-list=<-loopback>",
    // These start a process for each page, or keep pages and their sockets alive.
    "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess",
];

/// A headless Chromium with an empty profile. Dropping it ends the browser and its driver.
pub struct Browser {
    lender: Arc<Lender>,
    endpoint: String,
    cancel: Cancel,
    runtime: Runtime,
    // Fields are dropped in this order, and the processes must go before their folder.
    _driver: Process,
    _folder: TempDir,
}

impl Browser {
    /// Starts a browser that sends everything through `proxy`. The first of `origins` is the app's,
    /// and the others are ones that scripts may open as they are.
    pub fn start(
        programs: &Programs,
        proxy: SocketAddr,
        origins: &[Url],
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        if origins.is_empty() {
            return Err(Error::WebDriver("the app's origin is not given".into()));
        }
        let folder = tempfile::Builder::new().prefix("leakhound-").tempdir()?;
        let mut command = Command::new(&programs.chromedriver);
        let driver = Process::spawn(command.arg("--port=0").env("TMPDIR", folder.path()))?;
        let address = format!("http://127.0.0.1:{}", driver_port(&driver, cancel)?);
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let opening = Session::open(address, capabilities(programs, proxy, folder.path()));
        let session = runtime.block_on(unless_cancelled(cancel, opening))?;
        let lender = Arc::new(Lender::new(session, origins.to_vec()));
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let prefix = format!("/{:016x}", RandomState::new().hash_one(()));
        let endpoint = format!("http://{}{prefix}", listener.local_addr()?);
        runtime.spawn(axum::serve(listener, Arc::clone(&lender).router(&prefix)).into_future());
        let cancel = cancel.clone();
        Ok(Self { lender, endpoint, cancel, runtime, _driver: driver, _folder: folder })
    }

    /// The WebDriver address at which a script borrows this browser.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Closes what a script left open, so that no page goes on sending requests.
    pub fn leave_pages(&self) -> Result<(), Error> {
        self.runtime.block_on(unless_cancelled(&self.cancel, self.lender.session.leave_pages()))?;
        let mut loan = self.lender.loan();
        (loan.borrowers, loan.is_used) = (0, false);
        Ok(())
    }

    /// Drops cookies and stored data, so that the app sees a new visitor.
    pub fn forget_session(&self) -> Result<(), Error> {
        let forgetting = self.lender.session.forget(&self.lender.origins);
        self.runtime.block_on(unless_cancelled(&self.cancel, forgetting))
    }

    /// The texts that scripts have typed since the last call.
    pub fn take_typed(&self) -> Vec<String> {
        std::mem::take(&mut self.lender.loan().typed)
    }

    /// While set, a script's implicit waits are cut to two seconds.
    pub fn set_impatient(&self, is_impatient: bool) {
        self.lender.loan().is_impatient = is_impatient;
    }
}

fn driver_port(driver: &Process, cancel: &Cancel) -> Result<u16, Error> {
    let announced = || {
        let output = driver.last_output(20);
        output.split_once(PORT_ANNOUNCEMENT)?.1.split_once('.')?.0.parse().ok()
    };
    let outcome = cancel.wait_for(TIME_TO_START, || announced().map(Ok).or(driver.exit().map(Err)));
    match outcome {
        Some(Ok(port)) => Ok(port),
        Some(Err(exit)) => {
            Err(Error::DriverStart(format!("it ended with {exit}. {}", driver.last_output(3))))
        }
        None if cancel.is_requested() => Err(Error::Cancelled),
        None => Err(Error::DriverStart("it names no port".into())),
    }
}

fn capabilities(programs: &Programs, proxy: SocketAddr, folder: &Path) -> Value {
    let mut flags: Vec<String> = FLAGS.iter().map(|&flag| flag.into()).collect();
    flags.push(format!("--proxy-server=http://{proxy}"));
    // Chromium's sandbox refuses to run as root.
    flags.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
    let preferences = json!({
        "download.default_directory": folder.join("downloads").to_string_lossy(),
        // The password manager's dialogs take the focus from the page.
        "credentials_enable_service": false,
        "profile.password_manager_leak_detection": false,
        "autofill.profile_enabled": false,
    });
    let mut options = json!({ "args": flags, "prefs": preferences });
    // A snap's driver knows its own browser, and cannot start the launcher that is on `PATH`.
    if !Path::new("/snap/bin/chromium.chromedriver").exists() || !is_ubuntu_launcher(programs) {
        options["binary"] = programs.chromium.to_string_lossy().into();
    }
    json!({ "browserName": "chrome", "goog:chromeOptions": options })
}

fn is_ubuntu_launcher(programs: &Programs) -> bool {
    programs.chromium.starts_with("/snap")
        || programs.chromium == Path::new("/usr/bin/chromium-browser")
}

async fn unless_cancelled<T>(
    cancel: &Cancel,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let cancelled = async {
        while !cancel.is_requested() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        result = work => result,
        () = cancelled => Err(Error::Cancelled),
    }
}
