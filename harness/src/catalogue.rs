//! What the engine asks of whoever finds the actions and repeats them.

use std::time::Duration;

use run::{Finding, Place, Provocation, Status};

use crate::{Halt, Part, Workload};

/// The most repetitions for a suspect, unless the action or the user says otherwise.
pub const MOST_ROUNDS: u64 = 50_000;

/// The holders that have gained in a hunt: each one's key, and whether no action still grew it at the end.
pub type Holders = Vec<(String, bool)>;

/// The actions of one hunt. They are numbered from 0, in the order in which they are listed.
pub trait Catalogue {
    /// Looks for more actions for about this long, and gives those that can be repeated.
    fn search(&mut self, time: Duration) -> Result<Vec<Listing>, Halt>;

    /// Whether no search would find any more.
    fn is_complete(&self) -> bool;

    /// Gives up what has not been found, since there is no time to test it.
    fn end_search(&mut self) {}

    /// What repeats this action. At most one is set up at a time, and none during a search.
    fn workload(&mut self, action: usize) -> &mut dyn Workload;

    /// What loops it for a duration that the user has asked for.
    fn long_workload(&mut self, action: usize) -> &mut dyn Workload {
        self.workload(action)
    }

    /// Whether the user passes over growth with this headline.
    fn ignores(&self, headline: &str) -> bool {
        let _ = headline;
        false
    }

    /// The [holders](crate::Ending::holders) that have gained in an earlier hunt.
    fn expected_holders(&self) -> Holders {
        Vec::new()
    }

    /// Whether that hunt was of the same build of the app.
    fn is_same_build(&self) -> bool {
        false
    }

    /// If an earlier hunt has shown this holder to leak: the rounds that show that it still does.
    fn rounds_to_confirm(&self, holder: &str) -> Option<u64> {
        let _ = holder;
        None
    }

    /// Takes a result as soon as it is due.
    fn tell(&mut self, news: News);
}

/// An action that is ready to be repeated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// What the user calls it.
    pub name: String,
    /// Riskier actions are tested first.
    pub risk: f64,
    /// The most repetitions for one of its suspects, unless the user says how many.
    pub most_rounds: u64,
    /// Whether each repetition is a new visitor's, as signing in is.
    pub begins_a_session: bool,
    /// Whether it is also repeated by ever new visitors, to show what their sessions keep.
    pub tries_new_sessions: bool,
    /// Whether it undoes other actions. What it takes away has been kept all the same.
    pub takes_back: bool,
    /// Whether it is known to delete nothing, so that what it takes away is a flow's that it ends.
    pub never_deletes: bool,
    /// The names of the other actions that each repetition has to do first.
    pub also_repeats: Vec<String>,
}

impl Listing {
    /// An action of which nothing special is known.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            risk: 0.0,
            most_rounds: MOST_ROUNDS,
            begins_a_session: false,
            tries_new_sessions: false,
            takes_back: false,
            never_deletes: false,
            also_repeats: Vec::new(),
        }
    }
}

/// A result of the engine's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum News {
    /// Something grows with an action, and has no verdict yet.
    Suspected(Cause),
    /// It has its verdict. A graver one may follow.
    Decided(Cause),
    /// The hunt is over, and the leak with this fingerprint has these places, each with its actions.
    Placed(String, Vec<(Place, Vec<usize>)>),
    /// An action has its result. Another may follow.
    Concluded(Conclusion),
    /// What has this name grows while the app is idle too.
    GrowsWhenIdle(String),
}

/// Something that grows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cause {
    /// What grows it, where that is known.
    pub action: Option<usize>,
    /// The steps and inputs that were repeated; `None` for the whole action.
    pub part: Option<Part>,
    /// What to tell the user.
    pub finding: Finding,
    /// What each of the holders and counts with this cause would be called alone.
    pub members: Vec<Finding>,
    /// What cut its repetitions short.
    pub halt: Option<Halt>,
}

/// What became of an action.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conclusion {
    /// Its number.
    pub action: usize,
    /// How it came out.
    pub status: Status,
    /// How often it was repeated while the JVM was measured.
    pub repetitions: u64,
    /// What failed, or cut its test short.
    pub halt: Option<Halt>,
    /// The holders with no known limit that it grew, with the objects and the bytes that each
    /// repetition added.
    pub kept: Vec<(String, f64, f64)>,
    /// What could be done to it, and was not.
    pub untried: Vec<Provocation>,
    /// What was done to it.
    pub tried: Vec<Provocation>,
}

/// How long to loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// Until everything that grows has its verdict.
    UntilDecided,
    /// This many rounds, and then the trials of whatever has gained in the last of them.
    Rounds(u64),
    /// For this long.
    Duration(Duration),
}
