//! The hunt's engine: repeats actions against a probed JVM, and judges what grows.
//!
//! A [`Catalogue`] finds the actions, and gives a [`Workload`] for each. [`Harness::hunt`] then
//! goes round in a circle: sensors write what they see into the evidence, the judge reads it and
//! gives verdicts and open questions, and the scheduler chooses what runs next.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use harness::{Catalogue, Goal, Halt, Harness, Listing, News, Sessions, Workload};
//! use jvm_probe::{Jvm, Pid};
//!
//! struct Curl;
//!
//! impl Workload for Curl {
//!     fn name(&self) -> &str {
//!         "curl"
//!     }
//!
//!     fn run_rounds(&mut self, rounds: u64, _: Sessions) -> Result<(), Halt> {
//!         let curl = || std::process::Command::new("curl").args(["-f", "localhost:8080"]).status();
//!         let have_passed = (0..rounds).all(|_| curl().is_ok_and(|status| status.success()));
//!         have_passed.then_some(()).ok_or(Halt::Failed("curl failed".into()))
//!     }
//! }
//!
//! impl Catalogue for Curl {
//!     fn search(&mut self, _: Duration) -> Result<Vec<Listing>, Halt> {
//!         Ok(vec![Listing::new("the start page")])
//!     }
//!
//!     fn is_complete(&self) -> bool {
//!         true
//!     }
//!
//!     fn workload(&mut self, _: usize) -> &mut dyn Workload {
//!         self
//!     }
//!
//!     fn tell(&mut self, news: News) {
//!         if let News::Decided(cause) = news {
//!             println!("{:?} {}", cause.finding.verdict, cause.finding.headline);
//!         }
//!     }
//! }
//!
//! let cancel = supervise::Cancel::new();
//! let jvm = Jvm::attach(Pid::listening_on(8080)?, &cancel)?;
//! let run = run::Run::create("leakhound-out".as_ref(), |_| {})?;
//! Harness::new(&jvm, &run, &cancel).hunt(&mut Curl, Goal::default());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalogue;
mod checkpoints;
mod engine;
mod evidence;
mod finding;
mod harness;
mod hint;
mod judge;
mod loans;
mod profile;
mod released;
mod scheduler;
mod sensors;
#[cfg(test)]
mod simulation;
mod watching;
mod workload;

pub use catalogue::{Catalogue, Cause, Conclusion, Holders, Length, Listing, MOST_ROUNDS, News};
pub use checkpoints::{Checkpoints, Report, RoundStatus};
pub use engine::{Ending, Goal};
pub use harness::Harness;
pub use judge::{ROUNDS_FOR_A_LEAK, blame_for, judge_dumps, judge_dumps_of_heap, judge_one_dump};
pub use loans::Loans;
pub use profile::Profile;
pub use released::{Case, Decision, Screening, Suspect, idle_notice};
pub use sensors::Tracer;
pub use watching::Watched;
pub use workload::{Halt, Outline, Part, Sessions, Step, Workload};
