//! The browser that scripts borrow.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use supervise::Cancel;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Url;

use crate::driver::{Driver, unless_cancelled};
use crate::lending::Lender;
use crate::session::Session;
use crate::{Error, Programs, Shot, chromium};

/// A headless Chromium with an empty profile. Dropping it ends the browser and its driver.
pub struct Browser {
    lender: Arc<Lender>,
    endpoint: String,
    cancel: Cancel,
    runtime: Runtime,
    _driver: Driver,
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
        Self::launch(programs, proxy, origins, cancel, false)
    }

    /// The same with a [`devtools_endpoint`](Self::devtools_endpoint), through which every user of
    /// the machine can drive it.
    pub fn start_with_devtools(
        programs: &Programs,
        proxy: SocketAddr,
        origins: &[Url],
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        Self::launch(programs, proxy, origins, cancel, true)
    }

    fn launch(
        programs: &Programs,
        proxy: SocketAddr,
        origins: &[Url],
        cancel: &Cancel,
        opens_devtools: bool,
    ) -> Result<Self, Error> {
        if origins.is_empty() {
            return Err(Error::WebDriver("the app's origin is not given".into()));
        }
        let mut driver = Driver::start(programs, cancel)?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let flags = chromium::proxy_flags(proxy);
        let mut capabilities = chromium::capabilities(programs, &flags, driver.folder());
        if let Some(flags) = capabilities["goog:chromeOptions"]["args"].as_array_mut() {
            flags.retain(|flag| flag != "--remote-debugging-pipe" || !opens_devtools);
        }
        let opening = Session::open(driver.address.clone(), capabilities);
        let session = runtime.block_on(unless_cancelled(cancel, driver.opening(opening)))?;
        driver.session_id = Some(session.id.clone());
        let lender = Arc::new(Lender::new(session, origins.to_vec()));
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let prefix = format!("/{:016x}", RandomState::new().hash_one(()));
        let endpoint = format!("http://{}{prefix}", listener.local_addr()?);
        runtime.spawn(axum::serve(listener, Arc::clone(&lender).router(&prefix)).into_future());
        let cancel = cancel.clone();
        Ok(Self { lender, endpoint, cancel, runtime, _driver: driver })
    }

    /// The WebDriver address at which a script borrows this browser.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Where a script that does not speak WebDriver finds this browser's DevTools.
    pub fn devtools_endpoint(&self) -> Option<String> {
        let options = &self.lender.session.description["capabilities"]["goog:chromeOptions"];
        options["debuggerAddress"].as_str().map(|address| format!("http://{address}"))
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

    /// Notes the steps of scripts, with pictures, until [`take_shots`](Self::take_shots).
    pub fn start_shooting(&self) {
        self.lender.loan().shots = Some(Vec::new());
    }

    /// The steps since [`start_shooting`](Self::start_shooting).
    pub fn take_shots(&self) -> Vec<Shot> {
        let last = async {
            self.lender.picture_last_step().await;
            Ok(())
        };
        let _ = self.runtime.block_on(unless_cancelled(&self.cancel, last));
        self.lender.loan().shots.take().unwrap_or_default()
    }

    /// While set, a script's implicit waits are cut to two seconds.
    pub fn set_impatient(&self, is_impatient: bool) {
        self.lender.loan().is_impatient = is_impatient;
    }
}
