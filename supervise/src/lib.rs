//! Child processes that always end, temporary folders that always go, and a flag that asks long
//! work to stop.
//!
//! ```
//! use std::process::Command;
//! use std::time::Duration;
//! use supervise::{Cancel, Process};
//!
//! let process = Process::spawn(Command::new("echo").arg("ready"))?;
//! let code = Cancel::new().wait_for(Duration::from_secs(30), || process.exit());
//! assert_eq!(code.unwrap().code(), Some(0));
//! # Ok::<(), std::io::Error>(())
//! ```

mod cancel;
mod guard;
mod process;
mod temporary;

pub use cancel::Cancel;
pub use process::{Exit, Process};
pub use temporary::TemporaryFolder;
