//! Attaches to a running HotSpot JVM on Linux for heap dumps, counters, allocation stacks and
//! process figures.
//!
//! The JVM is neither restarted nor changed for good: dumps come over its attach socket, and the
//! counting agent restores the classes when [`Counters`] is dropped.
//!
//! ```no_run
//! use jvm_probe::{Jvm, Pid};
//! use supervise::Cancel;
//!
//! let jvm = Jvm::attach(Pid::listening_on(8080)?, &Cancel::new())?;
//! let dump = jvm.dump_heap()?;
//! println!("Java {} wrote {}", jvm.java_version(), dump.path().display());
//! # Ok::<(), jvm_probe::Error>(())
//! ```

mod agent;
mod app_classes;
mod counters;
mod error;
mod figures;
mod folder;
mod jvm;
mod ledger;
mod local;
mod pid;
mod probe;
mod sampler;
mod source_map;
mod structure;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod system;
mod wire;

pub use app_classes::AppClasses;
pub use counters::{Counters, Counts};
pub use error::Error;
pub use figures::{Figures, Limits};
pub use jvm::{Dump, Jvm};
pub use ledger::{Borrowing, Ledger, MemoryAccount, PoolAccount};
pub use local::{LocalJvm, sample};
pub use pid::Pid;
pub use probe::{Probe, RemoteJvm};
pub use sampler::{NativeCalls, Reading, Sampler, Sampling, Survivors};
pub use structure::{Bound, LineRuns, Structure};
pub use wire::{Passed, Wire};
