//! Finds or starts the app under test, and attaches to its JVM.

use std::fs::File;
use std::net::{IpAddr, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use jvm_probe::{Jvm, Pid, Probe, RemoteJvm};
use supervise::{Cancel, Process};
use url::{Host, Url};

use crate::{DumpSource, Error, Options};

const TIME_TO_LAUNCH: Duration = Duration::from_secs(5 * 60);
const TIME_TO_CONNECT: Duration = Duration::from_secs(5);

/// The app. Dropping it stops one that was launched, and leaves any other running.
pub(crate) struct App {
    jvm: Reach,
    _launched: Option<Process>,
}

enum Reach {
    Attached(Box<Jvm>),
    Remote(RemoteJvm),
}

/// Refuses an address that must not be driven with these options.
pub(crate) fn check_permission(url: &Url, options: &Options) -> Result<(), Error> {
    let origin = url.origin().ascii_serialization();
    if !matches!(url.scheme(), "http" | "https") {
        Err(Error::Use("the app's address must start with http:// or https://".into()))
    } else if !is_loopback(url) && !options.allow_remote {
        Err(Error::Use(format!(
            "{origin} is not on loopback; leakhound repeats requests and writes data, so pass --allow-remote if you may do that there"
        )))
    } else {
        Ok(())
    }
}

/// Also refuses one whose JVM cannot be found.
pub(crate) fn check_address(url: &Url, options: &Options) -> Result<(), Error> {
    check_permission(url, options)?;
    match is_loopback(url)
        || options.pid.is_some()
        || options.launch.is_some()
        || options.remote.is_some()
    {
        true => Ok(()),
        false => Err(Error::Use(format!(
            "{} is not on loopback, so its JVM cannot be found by the port; name it with --pid, or get its dumps with --dump-url or --dump-command",
            url.origin().ascii_serialization()
        ))),
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => IpAddr::from(address).is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl App {
    /// What an app that is launched prints goes to `log`.
    pub(crate) fn reach(
        url: &Url,
        options: &Options,
        log: Option<&Path>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let port = url.port_or_known_default().unwrap_or_default();
        let launched = options
            .launch
            .as_deref()
            .map(|command| launch(command, port, log, cancel))
            .transpose()?;
        let jvm = match (&options.remote, options.pid) {
            (Some((source, heap_bytes)), _) => {
                let mut access = options.access.clone();
                if let DumpSource::Url(own) = source {
                    check_permission(own, options)?;
                    access = access.towards(own, url);
                }
                Reach::Remote(source.jvm(*heap_bytes, access, cancel))
            }
            (None, Some(raw)) => {
                let pid =
                    Pid::new(raw).ok_or_else(|| Error::Use(format!("{raw} is no process id")))?;
                Reach::Attached(Jvm::attach(pid, cancel)?.into())
            }
            (None, None) => Reach::Attached(Jvm::attach(Pid::listening_on(port)?, cancel)?.into()),
        };
        let addresses = url.socket_addrs(|| None).unwrap_or_default();
        let answers = |address| TcpStream::connect_timeout(address, TIME_TO_CONNECT).is_ok();
        if url.has_host() && !addresses.iter().any(answers) {
            let origin = url.origin().ascii_serialization();
            return Err(Error::Use(format!(
                "nothing answers at {origin}; is the JVM still starting, or on another port?"
            )));
        }
        Ok(Self { jvm, _launched: launched })
    }

    pub(crate) fn probe(&self) -> &dyn Probe {
        match &self.jvm {
            Reach::Attached(jvm) => &**jvm,
            Reach::Remote(jvm) => jvm,
        }
    }

    /// `None` for one on another machine, which takes no agent.
    pub(crate) fn attached(&self) -> Option<&Jvm> {
        match &self.jvm {
            Reach::Attached(jvm) => Some(jvm),
            Reach::Remote(_) => None,
        }
    }
}

fn launch(command: &str, port: u16, log: Option<&Path>, cancel: &Cancel) -> Result<Process, Error> {
    let is_listening = || !matches!(Pid::listening_on(port), Err(jvm_probe::Error::NoListener(_)));
    if is_listening() {
        return Err(Error::Launch(format!(
            "port {port} is in use already; stop what listens there, or drop --launch"
        )));
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", command]);
    let process = match log {
        Some(log) => Process::spawn_with_log(&mut shell, File::create(log)?)?,
        None => Process::spawn(&mut shell)?,
    };
    let output = || {
        let rest = log.map(|log| format!("\nAll that it printed is in {}", log.display()));
        process.last_output(10) + &rest.unwrap_or_default()
    };
    // A start script may end well and leave its JVM to come up.
    let failure = || process.exit().filter(|exit| exit.code() != Some(0));
    match cancel
        .wait_for(TIME_TO_LAUNCH, || is_listening().then_some(Ok(())).or(failure().map(Err)))
    {
        Some(Ok(())) => Ok(process),
        Some(Err(exit)) => Err(Error::Launch(format!("the app ended with {exit}:\n{}", output()))),
        None => {
            Err(Error::Launch(format!("the app does not listen on port {port}:\n{}", output())))
        }
    }
}
