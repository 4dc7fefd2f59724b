/// Why a step was not done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The app is not as the step needs it.
    #[error("{0}")]
    Failed(String),
    /// The step cannot be played against any app.
    #[error("{0}")]
    Use(String),
    /// A scenario that it runs cannot be read.
    #[error(transparent)]
    Scenario(#[from] scenario::Error),
    /// The browser cannot be started or used.
    #[error(transparent)]
    Browser(#[from] browser::Error),
    /// The page cannot be searched.
    #[error(transparent)]
    Page(#[from] uaes::Error),
    /// A file cannot be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// Whether the user stopped the work.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Browser(browser::Error::Cancelled))
    }

    /// Whether no browser could do better.
    pub fn is_final(&self) -> bool {
        self.is_cancelled() || matches!(self, Self::Use(_) | Self::Scenario(_) | Self::Io(_))
    }
}
