//! Repeats a part of a test, and fails it if that leaks memory in a Java app on this machine.
//!
//! ```no_run
//! use std::process::Command;
//!
//! leakcheck::check("http://localhost:8080", "search", |round| {
//!     let address = format!("http://localhost:8080/search?q=word{round}");
//!     assert!(Command::new("curl").args(["--fail", &address]).status().unwrap().success());
//! })?;
//! # Ok::<(), leakcheck::Failure>(())
//! ```

use std::fmt;
use std::path::Path;

pub use hunt::Options;
use hunt::{Driver, Length};
use report::{Outcome, Report};
use run::Run;
use supervise::Cancel;

/// Why a check did not pass. It prints as the terminal would show it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The rounds leak.
    #[error("{0}")]
    Leak(String),
    /// Something grew, and has no verdict.
    #[error("{0}")]
    Inconclusive(String),
    /// The app or its JVM could not be used.
    #[error("{0}")]
    SetUp(String),
}

/// A test that returns an error shows this form of it.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

/// Calls `round` with 1, 2 and so on, until all that grows in the app at `url` has its verdict. The
/// run is stored under `leakhound-out`. It blocks, so an async test calls it in `spawn_blocking`.
pub fn check(url: &str, name: &str, round: impl FnMut(u64)) -> Result<(), Failure> {
    let mut options = Options::default();
    options.url = Some(url.parse().map_err(set_up)?);
    check_with(&options, "leakhound-out".as_ref(), name, round)
}

/// The same with other options, and another folder for the run.
pub fn check_with(
    options: &Options,
    out: &Path,
    name: &str,
    mut round: impl FnMut(u64),
) -> Result<(), Failure> {
    let run = Run::create(out, |_| {}).map_err(set_up)?;
    let driver = Driver::function(name, |number| {
        round(number);
        Ok(())
    });
    hunt::soak_with(options, driver, Length::UntilDecided, &run, &Cancel::new()).map_err(set_up)?;
    let report = Report::open(run.folder()).map_err(set_up)?;
    match report.outcome() {
        Outcome::Clean => Ok(()),
        Outcome::Leak => Err(Failure::Leak(report.to_text())),
        _ => Err(Failure::Inconclusive(report.to_text())),
    }
}

fn set_up(error: impl fmt::Display) -> Failure {
    Failure::SetUp(error.to_string())
}
