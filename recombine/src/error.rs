use std::path::PathBuf;

/// Why scripts could not be read or recombined.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, std::io::Error),
    /// A script does not parse.
    #[error("{}, line {line}: syntax error: {problem}", path.display())]
    Syntax {
        /// The script.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        problem: String,
    },
    /// A script cannot be rewritten as it was asked.
    #[error("{}, line {line}: {problem}", path.display())]
    Refused {
        /// The script.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// Why not.
        problem: String,
    },
    /// The options do not fit the scripts.
    #[error("{0}")]
    Options(String),
    /// A script cannot be used, for the reason given.
    #[error("{}: {}", .0.display(), .1)]
    Unusable(PathBuf, &'static str),
    /// A scenario cannot be written for that tool.
    #[error("{0}")]
    Export(String),
    /// The data pool cannot be read.
    #[error("not a data pool: {0}")]
    Pool(String),
}
