//! Records, correlates and repeats HTTP.
//!
//! The [`Proxy`] between the browser and the app records each [`Round`], and refuses every origin
//! that the user did not name. A [`Routine`] is learned from a few rounds, and a [`Player`] repeats
//! it without the browser. A [`Journal`] learns each action from the one time that it was taken, and
//! offers [`Recipe`]s for it.
//!
//! ```
//! use traffic::{Proxy, Routine, Use};
//!
//! let proxy = Proxy::start(&"http://localhost:8080".parse()?, &[])?;
//! println!("chromium --proxy-server={}", proxy.address());
//! let rounds = [proxy.take_round(), proxy.take_round()];
//! let routine = Routine::learn(&rounds, &|fields| vec![Use::Fixed; fields.len()]);
//! assert!(routine.is_err(), "no browser has sent anything");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod call;
mod credentials;
mod disguise;
mod expectation;
mod extractor;
mod front;
mod learn;
mod play;
mod proxy;
mod rate_limit;
mod recording;
mod refusal;
mod round;
mod routine;
mod secrets;
mod session_ids;
mod sessions;
mod socket_recording;
mod text;
mod tunnel;
mod unpacking;
mod validators;
mod wire;

pub use access::Access;
pub use call::{Answer, Call};
pub use disguise::proxy_key;
pub use learn::{Journal, Policy, Recipe, SeenRequest, Unrepeatable, Use, Visit};
pub use play::{Caller, Miss, Player, Provoking, Visitor};
pub use proxy::Proxy;
pub use round::Round;
pub use routine::{InputKind, Routine};
pub use secrets::{PASSWORD_VARIABLE, made_up_password};
pub use sessions::{is_opaque, is_password_name, names_a_sign_in};
pub use validators::names_a_file;
