//! Finds an app's actions, in scripts or by exploring, and repeats them for the engine in
//! `harness`. Results are the events of a [`run::Run`].
//!
//! ```no_run
//! use hunt::{Options, hunt};
//! use run::{Event, Run};
//! use supervise::Cancel;
//!
//! let run = Run::create("leakhound-out".as_ref(), |event| {
//!     if let Event::Found(finding) = event {
//!         println!("{:?}: {:?}", finding.verdict, finding.holder);
//!     }
//! })?;
//! let mut options = Options::default();
//! options.url = Some("http://localhost:8080".parse()?);
//! hunt(&options, &["tests".into()], &run, &Cancel::new())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod app;
mod browsers;
mod capture;
mod catalogue;
mod code_check;
mod commands;
mod context;
mod coverage;
mod doctor;
mod documents;
mod driven;
mod dumps;
mod error;
mod features;
mod history;
mod options;
mod python;
mod regression;
mod release;
mod remote;
mod requests;
mod results;
mod retest;
mod script;
mod suite;
mod toolchains;
mod tracking;
mod watching;
mod ways_in;

pub use catalogue::CATALOGUE;
pub use commands::{explore, heap, hunt, profile, read_dumps, soak, soak_with, watch};
pub use context::APP_LOG;
pub use doctor::{Check, doctor};
pub use driven::Driver;
pub use error::Error;
pub use harness::Length;
pub use history::features_of_runs;
pub use options::Options;
pub use remote::DumpSource;
pub use suite::scripts_in;
