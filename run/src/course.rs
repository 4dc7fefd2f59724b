use serde::{Deserialize, Serialize};

/// The JVM's figures at one moment, read without pausing it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sample {
    /// Since the start.
    pub seconds: f64,
    /// The heap in use, with its garbage. A JVM may not publish it.
    pub heap_used_bytes: Option<u64>,
    /// The memory in RAM.
    pub resident_bytes: u64,
    /// The threads, the JVM's own among them.
    pub threads: u64,
    /// The open files, sockets and pipes.
    pub descriptors: u64,
}

/// What a script did in the browser, in its first round.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Walk {
    /// The script.
    pub name: String,
    /// In their order.
    pub steps: Vec<WalkStep>,
}

/// One thing that a script did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WalkStep {
    /// In words.
    pub description: String,
    /// The method and the path of each request that followed.
    pub requests: Vec<String>,
    /// The page after it, as a file in the run's folder.
    pub picture: Option<String>,
}
