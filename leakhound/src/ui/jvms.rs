//! The machine's JVMs: which of them serves an address, and the live trace of one.

use std::collections::VecDeque;
use std::time::Instant;

use jvm_probe::{LocalJvm, Pid};
use run::Sample;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Host;

/// An hour, at one a second.
const MOST_SAMPLES: usize = 3_600;

pub struct Watch {
    pid: Pid,
    name: String,
    start: Instant,
    samples: VecDeque<Sample>,
    has_ended: bool,
}

impl Watch {
    pub fn of(pid: u32) -> Option<Self> {
        let LocalJvm { pid, name, .. } =
            LocalJvm::all().into_iter().find(|jvm| jvm.pid.get() == pid)?;
        Some(Self { pid, name, start: Instant::now(), samples: VecDeque::new(), has_ended: false })
    }

    pub fn sample_if_due(&mut self) {
        let seconds = self.start.elapsed().as_secs_f64().floor();
        if self.has_ended || self.samples.back().is_some_and(|last| last.seconds == seconds) {
            return;
        }
        let Some(mut sample) = jvm_probe::sample(self.pid) else { return self.has_ended = true };
        sample.seconds = seconds;
        if self.samples.len() == MOST_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(sample);
    }

    pub fn describe(&mut self) -> Value {
        let charts = report::trace(self.samples.make_contiguous());
        json!({ "pid": self.pid.get(), "name": self.name, "hasEnded": self.has_ended, "charts": charts })
    }
}

pub fn local_jvms() -> Value {
    let describe =
        |jvm: LocalJvm| json!({ "pid": jvm.pid.get(), "name": jvm.name, "ports": jvm.ports });
    LocalJvm::all().into_iter().map(describe).collect()
}

/// The two fields that name the app.
#[derive(Deserialize)]
pub struct Target {
    url: String,
    pid: String,
}

/// A JVM's process, program and ports.
type Listener<'a> = (u32, &'a str, &'a [u16]);

impl Target {
    /// Says whether the two fit together. It sends the app nothing.
    pub fn check(&self) -> Value {
        let jvms = LocalJvm::all();
        let jvms: Vec<_> =
            jvms.iter().map(|own| (own.pid.get(), &*own.name, &*own.ports)).collect();
        match compare(self.local_port(), self.pid.trim().parse().ok(), &jvms) {
            Ok(fit) => json!({ "fit": fit }),
            Err(warning) => json!({ "warning": warning }),
        }
    }

    fn local_port(&self) -> Option<u16> {
        let url = crate::parsers::address(&self.url).ok()?;
        let is_local = match url.host()? {
            Host::Domain(name) => name.rsplit('.').next() == Some("localhost"),
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        };
        url.port_or_known_default().filter(|_| is_local)
    }
}

/// Only a warning, since a proxy in front of the app also listens on another port than its JVM.
fn compare(
    port: Option<u16>,
    chosen: Option<u32>,
    jvms: &[Listener],
) -> Result<Option<String>, String> {
    let name = |(pid, program, _): &Listener| {
        format!("JVM {pid} ({})", program.rsplit('/').next().unwrap_or(program))
    };
    let find = |pid| jvms.iter().find(|own| own.0 == pid).ok_or(pid);
    let chosen = chosen.map(find).transpose();
    let chosen = chosen.map_err(|pid| {
        format!("Process {pid} is no running JVM of yours. Empty “Its JVM”, or pick the app again.")
    })?;
    let Some(port) = port else { return Ok(None) };
    let serves = |jvm: &&Listener| jvm.2.contains(&port);
    match (chosen.filter(|own| !serves(own)), chosen.into_iter().chain(jvms).find(serves)) {
        (None, Some(server)) => Ok(Some(format!("{} serves this address.", name(server)))),
        (None, None) => Err(format!(
            "No JVM of yours listens on port {port}. Start the app, unless leakhound.toml does. If a proxy is in front of it, fill in “Its JVM”."
        )),
        (Some(chosen), server) => Err(format!(
            "{} does not serve this address{}. Unless the requests are passed on to it, the wrong memory is measured.",
            name(chosen),
            server.map(|own| format!("; {} does", name(own))).unwrap_or_default()
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jvm_that_does_not_serve_the_address_gets_a_warning() {
        let jvms: [Listener; 2] = [(1, "/opt/shop.jar", &[80, 81]), (2, "Editor", &[])];
        let warning = |port, pid| compare(port, pid, &jvms).unwrap_err();

        for pid in [None, Some(1)] {
            let fit = compare(Some(81), pid, &jvms).unwrap().unwrap();
            assert_eq!(fit, "JVM 1 (shop.jar) serves this address.");
        }
        let wrong = "JVM 2 (Editor) does not serve this address; JVM 1 (shop.jar) does.";
        assert!(warning(Some(80), Some(2)).starts_with(wrong));
        assert!(
            warning(Some(90), Some(1)).starts_with("JVM 1 (shop.jar) does not serve this address.")
        );
        assert!(warning(Some(90), None).starts_with("No JVM of yours listens on port 90."));
        assert!(warning(None, Some(3)).starts_with("Process 3 is no running JVM"));
        assert_eq!(compare(None, Some(2), &jvms), Ok(None));
    }
}
