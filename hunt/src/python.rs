//! The user's Python.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use supervise::{Cancel, Process};

use crate::Error;

const TIME_TO_IMPORT: Duration = Duration::from_secs(60);
const PROBE: &str = include_str!("probe.py");

pub(crate) struct Python {
    pub(crate) program: PathBuf,
    pub(crate) library_version: String,
}

impl Python {
    /// The given program, or the active environment's, provided that it has the library.
    pub(crate) fn find(
        given: Option<&Path>,
        library: &str,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let program = match given {
            Some(given) => which::which(given)
                .or_else(|_| which::which(given.join("bin/python")))
                .map_err(|_| {
                    Error::Python(format!(
                        "python is set to {}, which is no program",
                        given.display()
                    ))
                })?,
            None => active().ok_or(Error::Python(
                "Python is not on PATH; install it, or name it with --python".into(),
            ))?,
        };
        let probe = Process::spawn(Command::new(&program).args(["-c", PROBE, library]))?;
        let exit = cancel.wait_for(TIME_TO_IMPORT, || probe.exit());
        let (name, output) = (program.display(), probe.last_output(1));
        match exit.and_then(|exit| exit.code()) {
            Some(0) => Ok(Self { program, library_version: output }),
            _ if output.contains(&format!("No module named '{library}'")) => {
                Err(Error::Python(format!(
                    "{name} has no {library}; run `{name} -m pip install {library}`, or name another Python with --python"
                )))
            }
            _ => Err(Error::Python(format!("{name} cannot import {library}: {output}"))),
        }
    }
}

fn active() -> Option<PathBuf> {
    let environment =
        std::env::var_os("VIRTUAL_ENV").map(|root| Path::new(&root).join("bin/python"));
    let mut candidates = environment.into_iter().chain(["python3".into(), "python".into()]);
    candidates.find_map(|candidate| which::which(candidate).ok())
}
