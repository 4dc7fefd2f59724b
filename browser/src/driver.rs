//! Starts chromedriver or geckodriver, or uses a Grid, and ends the browser in either case.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use supervise::{Cancel, Process, TemporaryFolder};

use crate::early_end::{has_only_ended_children, with_complaint};
use crate::{Error, Programs};

const TIME_TO_START: Duration = Duration::from_secs(30);
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(250);
/// A stack trace may follow the complaint.
const LINES_SEARCHED: usize = 100;
/// What each driver prints before its port.
pub(crate) const PORT_ANNOUNCEMENTS: &[&str] =
    &["started successfully on port ", "Listening on 127.0.0.1:"];

pub(crate) struct Driver {
    /// With no slash at the end.
    pub(crate) address: String,
    // Fields are dropped in this order, and the processes must go before their folder.
    process: Option<Process>,
    folder: TemporaryFolder,
    pub(crate) session_id: Option<String>,
}

impl Driver {
    pub(crate) fn start(programs: &Programs, cancel: &Cancel) -> Result<Self, Error> {
        let Some(grid) = &programs.webdriver else {
            let mut command = Command::new(&programs.chromedriver);
            // Without it, a browser that cannot start gives its reason to nobody.
            command.arg("--enable-chrome-logs");
            return Self::start_with(command, cancel);
        };
        let address = grid.as_str().trim_end_matches('/').into();
        Ok(Self { address, process: None, folder: TemporaryFolder::new()?, session_id: None })
    }

    pub(crate) fn start_with(mut command: Command, cancel: &Cancel) -> Result<Self, Error> {
        let folder = TemporaryFolder::new()?;
        // Left to itself, chromedriver takes a port that is free for IPv6, and ends if it is not for IPv4.
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let process =
            Process::spawn(command.arg(format!("--port={port}")).env("TMPDIR", folder.path()))?;
        let address = format!("http://127.0.0.1:{}", driver_port(&process, cancel)?);
        Ok(Self { address, process: Some(process), folder, session_id: None })
    }

    /// Waits for the work that opens a session, unless the browser ends first. With a pipe to the
    /// browser, chromedriver takes a minute to notice that.
    pub(crate) async fn opening<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let Some(process) = &self.process else { return work.await };
        let ended = async {
            // A child that the driver has only asked for a version is gone at the second look.
            let mut looks = 0;
            while looks < 2 {
                tokio::time::sleep(TIME_BETWEEN_LOOKS).await;
                looks = if has_only_ended_children(process.id()) { looks + 1 } else { 0 };
            }
        };
        let error = tokio::select! {
            result = work => match result {
                Ok(opened) => return Ok(opened),
                Err(error) => error,
            },
            () = ended => Error::WebDriver("it ended as it started".into()),
        };
        Err(with_complaint(error, &process.last_output(LINES_SEARCHED)))
    }

    /// Where the browser keeps its profile and downloads.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }
}

/// A Grid would keep the browser for minutes.
impl Drop for Driver {
    fn drop(&mut self) {
        let Some(id) = self.session_id.as_ref().filter(|_| self.process.is_none()) else { return };
        let ending = async {
            let client = reqwest::Client::builder().no_proxy().timeout(TIME_TO_START).build()?;
            client.delete(format!("{}/session/{id}", self.address)).send().await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let _ = runtime.map(|runtime| runtime.block_on(ending));
    }
}

fn driver_port(driver: &Process, cancel: &Cancel) -> Result<u16, Error> {
    let announced = || {
        let output = driver.last_output(20);
        let (_, rest) = PORT_ANNOUNCEMENTS.iter().find_map(|text| output.split_once(text))?;
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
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

pub(crate) async fn unless_cancelled<T>(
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
