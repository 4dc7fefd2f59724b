//! A user's script as a program.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use serde::Deserialize;
use serde_json::Value;

use crate::{RUNNER, Result};

#[derive(Clone, Deserialize)]
pub(crate) struct Script {
    pub(crate) name: String,
    pub(crate) weight: u64,
    pub(crate) login: Option<String>,
    pub(crate) signs_out: bool,
    style: String,
    target: String,
    /// The module whose tests are the script's.
    filter: String,
    folder: PathBuf,
    #[serde(skip)]
    program: PathBuf,
    #[serde(skip)]
    pub(crate) has_passed: bool,
    #[serde(skip)]
    pub(crate) has_shared_a_session: bool,
    #[serde(skip)]
    pub(crate) needs_new_session: bool,
}

/// Has Cargo build each script.
pub(crate) fn build(scripts: &mut [Script], folder: &Path) -> Result {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(folder).args([
        "test",
        "--no-run",
        "--workspace",
        "--quiet",
        "--message-format=json",
    ]);
    cargo.args(scripts.iter().flat_map(|script| ["--test", &script.target]));
    let output =
        cargo.stderr(Stdio::inherit()).output().map_err(|error| format!("cargo: {error}"))?;
    for message in String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| line.parse::<Value>().ok())
    {
        let problem = &message["message"];
        if let (Some("error"), Some(text)) =
            (problem["level"].as_str(), problem["message"].as_str())
        {
            let (file, line) =
                (problem["spans"][0]["file_name"].as_str(), &problem["spans"][0]["line_start"]);
            return Err(format!(
                "{}, line {line} does not compile: {text}",
                file.unwrap_or("a script")
            ));
        }
        let script = scripts.iter_mut().find(|script| message["target"]["name"] == script.target);
        if let Some((script, program)) = script.zip(message["executable"].as_str()) {
            (script.program, script.folder) = (program.into(), folder.join(&script.folder));
        }
    }
    if output.status.success() { Ok(()) } else { Err("Cargo cannot build the scripts".into()) }
}

/// One run of a script. Dropping it ends the program.
pub(crate) struct Running {
    child: Child,
    output: Option<JoinHandle<String>>,
    name: String,
    has_tests: bool,
}

impl Script {
    pub(crate) fn start(&self, runner: &str) -> Result<Running> {
        let has_tests = self.style == "cargo_test";
        let start = || {
            let (mut pipe, writer) = std::io::pipe()?;
            let mut command = Command::new(&self.program);
            if has_tests {
                command.args(["--test-threads=1", "--nocapture", &self.filter]);
            }
            command.current_dir(&self.folder).env(RUNNER, runner).env("RUST_BACKTRACE", "0");
            let child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
            let output = std::thread::spawn(move || {
                let mut bytes = Vec::new();
                let _ = pipe.read_to_end(&mut bytes);
                String::from_utf8_lossy(&bytes).into()
            });
            std::io::Result::Ok(Running {
                child,
                output: Some(output),
                name: self.name.clone(),
                has_tests,
            })
        };
        start().map_err(|error| format!("{}: {error}", self.name))
    }
}

impl Running {
    /// `None` while it runs.
    pub(crate) fn outcome(&mut self) -> Option<Result> {
        let status = self.child.try_wait().ok()??;
        let output = self.output.take()?.join().unwrap_or_default();
        let cause = ["panicked at ", "Error: "].iter().find_map(|mark| output.split_once(mark));
        let cause = cause.map_or(status.to_string(), |(_, rest)| {
            let lines = rest
                .lines()
                .take_while(|line| !["note:", "FAILED"].iter().any(|end| line.starts_with(end)));
            // The driver appends its native stack.
            let text = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
            text.split("(Session info").next().unwrap_or_default().into()
        });
        Some(match status.success() {
            true if self.has_tests && output.contains("ok. 0 passed") => {
                Err(format!("{}: no test ran", self.name))
            }
            true => Ok(()),
            false => Err(format!("{}: {cause}", self.name)),
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
