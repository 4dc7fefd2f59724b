//! What plays a round in a browser: a Python test, or a scenario.

use browser::Shot;
use harness::{Halt, Sessions};

use super::Values;

pub(super) trait Actor {
    /// Gets ready for rounds, and gives the constants that it can vary.
    fn start(&mut self) -> Result<Values, Halt>;

    /// Plays one round with these values fixed.
    fn play(&mut self, fixed: &Values, sessions: Sessions, manner: Manner) -> Result<Acted, Halt>;

    /// Whether it can play another round.
    fn is_ready(&self) -> bool;

    fn stop(&mut self);

    /// The text without the passwords that it knows.
    fn redact(&self, text: String) -> String;
}

#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// Whether it does not wait long for elements.
    pub(super) is_impatient: bool,
    pub(super) is_pictured: bool,
}

/// How a round went.
pub(super) struct Acted {
    pub(super) error: Option<String>,
    pub(super) typed: Vec<String>,
    pub(super) shots: Vec<Shot>,
}
