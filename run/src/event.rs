use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Acted, Cost, CoveredAction, Explored, Fault, Finding, LeftOut, Place, Reached, Sample,
    Unreached, Walk,
};

/// One thing that happened in a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The run knows what it is to do.
    Started(Started),
    /// The JVM answers.
    Attached(Attached),
    /// Something that the user should know.
    Notice(Notice),
    /// The run is at work. This event is not stored.
    Progress(Progress),
    /// An exploration is in a new state.
    Reached(Reached),
    /// An exploration has taken an action.
    Acted(Acted),
    /// Something went wrong in the app, or more is known of it.
    Faulted(Fault),
    /// An exploration is over.
    Explored(Explored),
    /// An action was taken out of a round trip.
    Dropped(LeftOut),
    /// A round trip was divided, or an action learned anew, and other files are tested in its place.
    Divided(Divided),
    /// A script has been followed through one round.
    Walked(Walk),
    /// The JVM was looked at from outside.
    Sampled(Sample),
    /// A script's features are measured.
    Profiled(Profiled),
    /// The order of work is set.
    Ranked(Ranked),
    /// The JVM was measured.
    Checkpoint(Checkpoint),
    /// Something grows with the rounds, and is yet to be decided. The verdict is `inconclusive`.
    Suspected(Box<Finding>),
    /// Some growth has its verdict.
    Found(Box<Finding>),
    /// A script has its result.
    Tested(Tested),
    /// The run is over.
    Finished(Finished),
    /// An action was found, or more is known of it.
    Covered(CoveredAction),
    /// The run's cost so far. A later event replaces this one.
    Spent(Cost),
    /// A hunt has compared its actions with the routes in the JVM.
    Unreached(Unreached),
    /// Some growth got no verdict, since the user has asked for that.
    PassedOver(PassedOver),
    /// The places of a leak are known.
    Placed(Placed),
    /// The user has said how often an action happens, so no time rests on an assumed rate.
    RateGiven,
}

/// What a run is to do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Started {
    /// The command's name.
    pub command: String,
    /// The app's address.
    pub url: Option<String>,
    /// The scripts. One that gets no [`Tested`] event is untested.
    pub scripts: Vec<String>,
    /// Which part of a suite they are, from 1, and of how many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<(usize, usize)>,
}

/// The ways in which the app adds to a leak that has been found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Placed {
    /// The leak's.
    pub fingerprint: String,
    /// They come after those of earlier events.
    pub places: Vec<Place>,
}

/// What a run has not looked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PassedOver {
    /// Those of the growth that it has seen and not judged.
    pub headlines: Vec<String>,
    /// The starts of the names of the inputs that it has not varied.
    pub inputs: Vec<String>,
}

/// The JVM under test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Attached {
    /// Its process.
    pub pid: u32,
    /// Its `java.version`.
    pub java_version: String,
}

/// Something that limits the results or changes how they are to be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Notice {
    /// A sentence for the user.
    pub message: String,
}

/// A part of the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// Measuring a script's features.
    #[default]
    Profile,
    /// Looping one script, or several that are joined.
    Soak,
    /// Driving the suspects until they level off or are leaks.
    Decide,
    /// Reading a dump that the user took.
    Read,
    /// Exploring the app.
    Explore,
    /// Watching an app under traffic that is not leakhound's.
    Watch,
}

/// A round trip that is tested in parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Divided {
    /// Its file.
    pub name: String,
    /// Their files.
    pub parts: Vec<String>,
}

/// Where the work stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Progress {
    /// The kind of work.
    pub stage: Stage,
    /// What is worked on.
    pub subject: String,
    /// The rounds done of it.
    pub round: u64,
}

/// What one round of a script costs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Profiled {
    /// The script.
    pub name: String,
    /// The values, by their column in a features file.
    pub features: BTreeMap<String, f64>,
}

/// The order of work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Ranked {
    /// Riskiest first.
    pub scripts: Vec<Score>,
}

/// One script's risk.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Score {
    /// The script.
    pub name: String,
    /// Higher is riskier.
    pub score: f64,
}

/// The process's figures between two rounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Checkpoint {
    /// What is being looped.
    pub subject: String,
    /// The rounds done of it.
    pub round: u64,
    /// Since the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// What is strongly reachable.
    pub heap_bytes: u64,
    /// The processor time used so far.
    pub cpu_ms: u64,
    /// The memory in RAM.
    pub resident_bytes: u64,
    /// The threads, the JVM's own among them.
    pub threads: u64,
    /// The open files, sockets and pipes.
    pub descriptors: u64,
}

/// How a script or an action came out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It ran all its rounds, and nothing leaks.
    Clean,
    /// It grows a leak.
    Leaks,
    /// It grows something that has no verdict yet, or ran too few rounds.
    Inconclusive,
    /// It failed, or sent the app no request.
    Failed,
    /// The run ended before its turn.
    #[default]
    Untested,
    /// It was measured, and no verdict was asked for.
    Profiled,
    /// It was left alone on purpose.
    Skipped,
}

/// A script's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tested {
    /// The script.
    pub name: String,
    /// How it came out.
    pub status: Status,
    /// The rounds that were measured.
    pub rounds: u64,
    /// Why it failed or has no verdict.
    pub error: Option<String>,
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Finished {
    /// How long it took.
    pub seconds: f64,
    /// Whether the user stopped it.
    pub interrupted: bool,
    /// The fault in use or set-up that ended it.
    pub error: Option<String>,
}
