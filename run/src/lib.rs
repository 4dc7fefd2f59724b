//! What a run says as it goes, and the folder that keeps it.
//!
//! Every reader, from the terminal to the result document, sees a run only as its [`Event`]s.
//!
//! ```
//! use run::{Event, Run};
//!
//! let out = tempfile::tempdir()?;
//! let run = Run::create(out.path(), |event| eprintln!("{event:?}"))?;
//! run.notice("nothing to do");
//! let stored = run::read(run.folder())?;
//! assert!(matches!(stored.as_slice(), [Event::Notice(_)]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod course;
mod coverage;
mod event;
mod exploration;
mod finding;
mod folder;

pub use course::{Sample, Walk, WalkStep};
pub use coverage::{Cost, CoveredAction, Unreached};
pub use event::{
    Attached, Checkpoint, Divided, Event, Finished, Notice, PassedOver, Placed, Profiled, Progress,
    Ranked, Score, Stage, Started, Status, Tested,
};
pub use exploration::{Acted, Explored, Fault, LeftOut, Reached};
pub use finding::{Exhaustion, Finding, Frame, Kind, Place, Provocation, Verdict};
pub use folder::{Error, FORMAT_VERSION, Run, is_being_written, read, runs_in, writer_of};
