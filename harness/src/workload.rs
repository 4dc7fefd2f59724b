/// Anything that uses the app in rounds that are alike.
pub trait Workload {
    /// What the user calls it.
    fn name(&self) -> &str;

    /// Gets ready, which may take some rounds that are not counted.
    fn set_up(&mut self) -> Result<(), Halt> {
        Ok(())
    }

    /// Returns once the app has answered all requests of these rounds.
    fn run_rounds(&mut self, rounds: u64, sessions: Sessions) -> Result<(), Halt>;

    /// Ends what `set_up` started. It is called even if that failed.
    fn tear_down(&mut self) {}

    /// The session ids that the app was seen to hand out.
    fn session_ids(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Who the app takes a round's visitor for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sessions {
    /// The one of the round before, if the workload can run that way.
    Kept,
    /// A stranger.
    Fresh,
}

/// Why the rounds stopped early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Halt {
    /// This workload failed; others may still run.
    #[error("{0}")]
    Failed(String),
    /// The JVM or the browser cannot be used any more.
    #[error("{0}")]
    Broken(String),
    /// The time is spent.
    #[error("the budget ran out")]
    OutOfTime,
    /// The user stopped the run.
    #[error("interrupted")]
    Cancelled,
}

impl From<jvm_probe::Error> for Halt {
    fn from(error: jvm_probe::Error) -> Self {
        match error {
            jvm_probe::Error::Cancelled => Self::Cancelled,
            other => Self::Broken(other.to_string()),
        }
    }
}
