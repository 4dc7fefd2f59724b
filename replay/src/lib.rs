//! Records scenarios and plays them in a browser, heals them when the app has changed, and notices the app's faults on the way.
//!
//! ```no_run
//! use replay::{Healing, Options, Player};
//!
//! let scenario = scenario::Scenario::read("search.json".as_ref())?;
//! let options = Options::new(browser::Programs::find(None, None)?);
//! let mut player = Player::start(options, &supervise::Cancel::new())?;
//! for step in player.play(&scenario, &Healing::default())?.steps {
//!     println!("{:?} {}", step.status, step.description);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod describe;
mod error;
mod faults;
mod flow;
mod gestures;
mod healing;
mod inputs;
mod locate;
#[doc(hidden)]
pub mod matching;
mod picture;
mod playback;
mod player;
mod recording;
mod scripts;
mod tabs;
mod wording;

pub use error::Error;
pub use faults::{Fault, FaultKind};
pub use healing::Healing;
pub use playback::{Candidate, Playback, Played, Status};
pub use player::{Options, Player};
pub use recording::Recorder;
