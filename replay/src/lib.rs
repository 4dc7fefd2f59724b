//! Plays scenarios in a browser, and notices the app's faults on the way.
//!
//! ```no_run
//! use replay::{Options, Player};
//!
//! let scenario = scenario::Scenario::read("search.json".as_ref())?;
//! let options = Options::new(browser::Programs::find(None, None)?);
//! let mut player = Player::start(options, &supervise::Cancel::new())?;
//! for step in player.play(&scenario)?.steps {
//!     println!("{:?} {}", step.status, step.description);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod faults;
mod gestures;
mod inputs;
mod keys;
mod locate;
mod playback;
mod player;

pub use error::Error;
pub use faults::{Fault, FaultKind};
pub use playback::{Playback, Played, Status};
pub use player::{Options, Player};
