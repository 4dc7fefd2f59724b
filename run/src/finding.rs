use serde::{Deserialize, Serialize};

/// What some growth means, the gravest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It grows with the rounds and showed no bound.
    Leak,
    /// The rounds were too few or too noisy to tell.
    #[default]
    Inconclusive,
    /// It grew and then stopped, or its limit is known.
    Bounded,
    /// It grows with new sessions, and not within one.
    Session,
    /// It is what the script asked the app to store in an in-process database.
    Data,
}

/// What piles up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// Objects.
    #[default]
    Heap,
    /// Open files.
    File,
    /// Open sockets.
    Socket,
    /// Running threads.
    Thread,
    /// Class loaders with their classes.
    Classloader,
    /// Connections, permits or threads that are borrowed from a pool and not given back.
    Pool,
    /// Memory outside the heap.
    Native,
}

/// What is done to an action, which a user who has no trouble never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Provocation {
    /// It is sent with values that the app should refuse.
    BadValues,
    /// Several clients send it at once.
    AtOnce,
    /// The client hangs up before the end.
    HangUp,
}

impl Provocation {
    /// The words that follow "when".
    pub fn condition(self) -> &'static str {
        match self {
            Self::BadValues => "the request has bad values",
            Self::AtOnce => "several clients send it at once",
            Self::HangUp => "the client hangs up",
        }
    }
}

/// One call in a Java stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Frame {
    /// The binary class name.
    pub class: String,
    /// The method's name.
    pub method: String,
    /// The source file's name.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// Whether the class is the app's own, and not a library's or the JDK's.
    pub in_app: bool,
}

/// When a leak uses up the heap, the descriptors or the pool that were free before it was driven.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Exhaustion {
    /// After this many rounds.
    pub rounds: u64,
    /// The rate that the user gave.
    pub rounds_per_second: f64,
    /// After this long, at that rate.
    pub seconds: f64,
}

/// One way in which the app's code adds to a leak.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Place {
    /// The app's calls that add, innermost first; without any, a library's. Empty if not known.
    pub stored_at: Vec<Frame>,
    /// The script that it was measured with, and then the others that run it.
    pub scripts: Vec<String>,
    /// The request that it was measured with.
    pub step: Option<String>,
    /// What has to be done to that request.
    pub provocation: Option<Provocation>,
    /// What has to be new in it.
    pub inputs: Vec<String>,
    /// The entries that it adds in a round.
    pub objects_per_round: Option<f64>,
    /// The bytes that it adds in a round.
    pub bytes_per_round: Option<f64>,
}

/// Something that grew, with its verdict. A figure that is not known is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Finding {
    /// What the growth means.
    pub verdict: Verdict,
    /// What piles up.
    pub kind: Kind,
    /// The binary class name and the field that a developer would fix.
    pub holder: Option<String>,
    /// Other fields that hold the same objects.
    pub also_held_by: Vec<String>,
    /// The references from a root to what grows, root first.
    pub path: Vec<String>,
    /// The rounds that the verdict rests on.
    pub rounds_observed: Option<u64>,
    /// The entries gained in a round; 0 where a text or an array gets longer.
    pub objects_per_round: Option<f64>,
    /// The bytes gained in a round, with all that the new entries own.
    pub bytes_per_round: Option<f64>,
    /// The stack that made the retained objects.
    pub allocated_at: Vec<Frame>,
    /// The file that `leakhound soak` shows it with: its regression test, or else its script.
    pub scenario: Option<String>,
    /// The script that grows it.
    pub script: Option<String>,
    /// The request of that script that grows it.
    pub step: Option<String>,
    /// What has to be new in each round for it to grow.
    pub inputs: Vec<String>,
    /// What to call it: the holder, or the app's allocating frame where the holder is the JDK's.
    pub headline: String,
    /// The bytes that it held at the end.
    pub retained_bytes: Option<u64>,
    /// How long the JVM would last.
    pub exhaustion: Option<Exhaustion>,
    /// How a leak of this shape is usually mended.
    pub hint: Option<String>,
    /// The same for the same cause in every run.
    pub fingerprint: String,
    /// Why it has this verdict, and what would settle an open one.
    pub reason: String,
    /// The size that a bounded holder stops at.
    pub limit: Option<u64>,
    /// The round and the holder's size at each checkpoint.
    pub sizes: Vec<(u64, u64)>,
    /// The command that tests it again.
    pub retest: Option<String>,
    /// The time from the run's start to this verdict.
    pub found_after_seconds: Option<f64>,
    /// The stack that adds to the holder; or, where there is none, that borrows or opens. Where no
    /// stack could be taken, it is the lines that add to the holder.
    pub stored_at: Vec<Frame>,
    /// The places in the code that remove from the holder, which are no stack.
    pub removed_at: Vec<Frame>,
    /// Whether any of those ran while it was followed.
    pub removal_ran: Option<bool>,
    /// What has to be done to the action for it to grow. Its inputs are then the bad values.
    pub provocation: Option<Provocation>,
    /// What a bounded holder will weigh at its limit.
    pub bytes_when_full: Option<u64>,
    /// In a dump: its part of all that is reachable, from 0 to 1.
    pub heap_share: Option<f64>,
    /// In a dump: how many entries it has.
    pub entries: Option<u64>,
    /// In a dump: the class of one of its entries, without the package.
    pub entry_class: Option<String>,
    /// Over several dumps, or while it was watched: the bytes that it gained in a second.
    pub bytes_per_second: Option<f64>,
    /// Of a leak: each way in which the app adds to it, the told one first. They are known only
    /// later, and come in a [`Placed`](crate::Placed) event.
    pub places: Vec<Place>,
}
