//! What an observer is told while the exploration goes on.

use std::ops::ControlFlow;

use scenario::Scenario;
use traffic::Round;

pub(crate) type Observer<'a> = &'a (dyn Fn(Sighting) -> ControlFlow<()> + Sync);

/// What one browser has sent since its last sighting, and why.
#[derive(Clone)]
#[non_exhaustive]
pub struct Sighting {
    /// The browser's number, from 0. Each has a session of its own.
    pub browser: u32,
    /// Why the requests were sent.
    pub occasion: Occasion,
    /// The action in words, without passwords.
    pub description: String,
    /// The requests, and the texts that were typed.
    pub traffic: Round,
    /// Plays from a new visitor, again and again: the step that signs in, if there is one, and for
    /// an action the shortest known way to it and its own steps.
    pub scenario: Scenario,
    /// What was said against a form that no values got through: by the app, or by the browser if
    /// nothing was sent.
    pub refusal: Option<String>,
    /// Whether the action is an undo, a redo or the like.
    pub takes_back: bool,
}

/// Why a browser has sent requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Occasion {
    /// It has forgotten its session, and the traffic is the sign-in, or empty. This is also each
    /// browser's first sighting.
    NewSession,
    /// It has opened the start page, travelled to an action, or made a try that it will repeat.
    Way,
    /// It has taken an action.
    Action,
}
