//! Runs a workload against a probed JVM: rounds, checkpoints, verdicts.
//!
//! The harness knows a workload only as [`Workload`]. A verdict rests on measured growth alone.
//!
//! ```no_run
//! use harness::{Halt, Harness, Length, Sessions, Workload};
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
//! let mut print = |finding: run::Finding| println!("{:?} {:?}", finding.verdict, finding.holder);
//! Harness::new(&jvm, &run, &cancel).soak(&mut Curl, Length::UntilDecided, &mut print);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoints;
mod dumps;
mod profile;
mod soak;
mod verdict;
mod watch;
mod workload;

pub use checkpoints::{Checkpoints, Report, RoundStatus};
pub use dumps::judge_dumps;
pub use profile::Profile;
pub use soak::{Length, Soaked};
pub use watch::Harness;
pub use workload::{Halt, Sessions, Workload};
