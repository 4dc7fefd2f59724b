//! Runs a workload against a probed JVM: rounds, checkpoints, verdicts.
//!
//! The harness knows a workload only as [`Workload`]. [`Harness::screen`] finds what grows with its
//! rounds, and [`Harness::decide`] drives the suspects until each has a verdict.
//!
//! ```no_run
//! use harness::{Case, Halt, Harness, Sessions, Workload};
//! use jvm_probe::{Jvm, Pid};
//! use supervise::Cancel;
//!
//! struct Curl;
//!
//! impl Workload for Curl {
//!     fn name(&self) -> &str {
//!         "curl"
//!     }
//!
//!     fn run_rounds(&mut self, rounds: u64, _: Sessions) -> Result<(), Halt> {
//!         let pages = format!("http://localhost:8080/search?q=[1-{rounds}]");
//!         let status = std::process::Command::new("curl").args(["--fail", &pages]).status();
//!         status.is_ok_and(|s| s.success()).then_some(()).ok_or(Halt::Failed("curl failed".into()))
//!     }
//! }
//!
//! let cancel = Cancel::new();
//! let jvm = Jvm::attach(Pid::listening_on(8080)?, &cancel)?;
//! let run = run::Run::create("leakhound-out".as_ref(), |_| {})?;
//! let harness = Harness::new(&jvm, &run, &cancel);
//! let suspects = harness.screen(&mut Curl, 0.0, &[]).suspects;
//! harness.decide(&mut [Case::new(&mut Curl, suspects)], 5_000, &mut |decision| {
//!     println!("{:?} {}", decision.finding.verdict, decision.finding.headline);
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attempts;
mod checkpoints;
mod decide;
mod dumps;
mod gauge;
mod hint;
mod measure;
mod narrow;
mod profile;
mod room;
mod screen;
mod suspect;
mod trace;
mod verdict;
mod watch;
mod workload;

pub use checkpoints::{Checkpoints, Report, RoundStatus};
pub use decide::{Case, Decision};
pub use dumps::judge_dumps;
pub use measure::Harness;
pub use profile::Profile;
pub use screen::{Length, Screening};
pub use suspect::Suspect;
pub use trace::Tracer;
pub use verdict::{ROUNDS_FOR_A_LEAK, blame_for, idle_notice};
pub use workload::{Halt, Outline, Part, Sessions, Step, Workload};
