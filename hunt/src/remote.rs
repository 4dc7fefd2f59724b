//! Dumps of a JVM that cannot be attached to.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use jvm_probe::RemoteJvm;
use supervise::{Cancel, Process};
use traffic::Access;
use url::Url;

const TIME_TO_DUMP: Duration = Duration::from_secs(30 * 60);

/// Where the dumps of a JVM on another machine come from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum DumpSource {
    /// An address that answers with one, such as Actuator's `heapdump`.
    Url(Url),
    /// A shell command that prints one.
    Command(String),
}

impl DumpSource {
    pub(crate) fn jvm(&self, heap_bytes: u64, access: Access, cancel: &Cancel) -> RemoteJvm {
        let (source, cancel) = (self.clone(), cancel.clone());
        RemoteJvm::new(heap_bytes, move |file| match &source {
            Self::Url(url) => access
                .download(url, file, TIME_TO_DUMP, &cancel)
                .map_err(|error| with_advice(url, &error.to_string())),
            Self::Command(command) => print_into(command, file, &cancel),
        })
    }
}

/// Actuator answers for an endpoint that is turned off as for one that does not exist.
fn with_advice(url: &Url, failure: &str) -> String {
    let is_actuator = url.path().trim_end_matches('/').ends_with("/heapdump");
    match is_actuator && failure.ends_with("404 Not Found") {
        true => format!(
            "{failure}; Actuator needs management.endpoints.web.exposure.include=heapdump, and from Spring Boot 3.5 on also management.endpoint.heapdump.access=unrestricted"
        ),
        false => failure.into(),
    }
}

fn print_into(command: &str, file: &Path, cancel: &Cancel) -> Result<(), String> {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"exec sh -c "$0" > "$1""#, command]).arg(file);
    let process = Process::spawn(&mut shell).map_err(|error| error.to_string())?;
    match cancel.wait_for(TIME_TO_DUMP, || process.exit()) {
        Some(exit) if exit.code() == Some(0) => Ok(()),
        Some(exit) => {
            Err(format!("the dump command ended with {exit}: {}", process.last_output(3)))
        }
        None => Err("the dump command did not end".into()),
    }
}
