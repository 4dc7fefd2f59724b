//! What the code does with a field that grows.

use run::Frame;

use crate::agent::read_frame;

/// What the bytecode says about a holder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Structure {
    /// What keeps it from growing for ever.
    pub bound: Bound,
    /// The lines that add to it.
    pub stores: Vec<Frame>,
    /// The lines that remove from it or replace it, without those that nothing calls.
    pub removals: Vec<Frame>,
}

/// What keeps a holder from growing for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// The code does not tell, so only measuring can.
    #[default]
    Unknown,
    /// No code removes from it or replaces it, and its size steers no store.
    NeverRemoved,
    /// Code removes from it, but not because of a size, a count, the clock or a timer.
    RemovedOnDemand,
    /// A check of its size keeps it at or below this many elements.
    Limit(u64),
    /// Elements are removed by their age, or by a timer or a consumer.
    Expires,
}

/// How often one stack has run a line that adds to a holder, or removes from it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LineRuns {
    /// As in [`Structure`].
    pub line: Frame,
    /// About how often it ran.
    pub times: u64,
    /// Innermost call first.
    pub stack: Vec<Frame>,
    /// The method and the path of a request that it ran for, while a [`Wire`](crate::Wire) is open.
    pub request: Option<String>,
}

impl LineRuns {
    pub(crate) fn read(answer: &str) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (key, value) in answer.lines().filter_map(|line| line.split_once('\t')) {
            match (key, all.last_mut()) {
                ("ran", _) => {
                    all.extend(read_frame(value).map(|line| Self { line, ..Self::default() }))
                }
                ("times", Some(last)) => last.times = value.parse().unwrap_or(1),
                ("request", Some(last)) if !value.is_empty() => last.request = Some(value.into()),
                ("frame", Some(last)) => last.stack.extend(read_frame(value)),
                _ => {}
            }
        }
        all
    }
}

impl Structure {
    /// Reads the agent's answer. A bound that it does not name is unknown.
    pub(crate) fn read(answer: &str) -> Self {
        let mut structure = Self::default();
        for (key, value) in answer.lines().filter_map(|line| line.split_once('\t')) {
            match (key, value) {
                ("bound", "NEVER_REMOVED") => structure.bound = Bound::NeverRemoved,
                ("bound", "REMOVED_ON_DEMAND") => structure.bound = Bound::RemovedOnDemand,
                ("bound", "EXPIRES") => structure.bound = Bound::Expires,
                ("limit", _) => {
                    structure.bound = value.parse().map_or(Bound::Unknown, Bound::Limit)
                }
                ("store", _) => structure.stores.extend(read_frame(value)),
                ("removal", _) => structure.removals.extend(read_frame(value)),
                _ => {}
            }
        }
        structure
    }
}
