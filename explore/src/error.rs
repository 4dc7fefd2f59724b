/// Why an exploration cannot begin or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The app or the login is not as the options say.
    #[error("{0}")]
    Use(String),
    /// The browser cannot be used.
    #[error(transparent)]
    Replay(#[from] replay::Error),
    /// A scenario cannot be read or written.
    #[error(transparent)]
    Scenario(#[from] scenario::Error),
    /// The operating system refused something.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
