use std::path::PathBuf;

/// Why a scenario cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is no scenario. The message has the place.
    #[error("{0}")]
    Malformed(String),
    /// A later release wrote it.
    #[error("it has format version {0}, which needs a newer leakhound")]
    NewerFormat(u64),
    /// The file system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// One of the others, in this file.
    #[error("{}: {}", .0.display(), .1)]
    InFile(PathBuf, Box<Error>),
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
