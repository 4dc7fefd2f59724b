use fantoccini::error::CmdError;

use crate::tree::{MAX_DEPTH, MAX_NODES};

/// Why a page could not be searched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Saved markup is nested past the limit.
    #[error("the markup is nested more than {MAX_DEPTH} levels deep, which is the limit")]
    TooDeep,
    /// A document is past the limit of size.
    #[error("the page has more than {MAX_NODES} nodes, which is the limit")]
    TooLarge,
    /// An entry of [`Options::classes`](crate::Options::classes) is not one class.
    #[error("`{0}` is not the name of one class")]
    NotAClass(String),
    /// The script that reads the page failed, or its answer was damaged.
    #[error("the page cannot be read, perhaps because it replaces JavaScript's built-ins: {0}")]
    Script(String),
    /// A locator matches no element, or several.
    #[error("{selector} matches {matches} elements, and not one")]
    NotUnique {
        /// The part of the locator that failed.
        selector: String,
        /// How many elements it matches.
        matches: usize,
    },
    /// A name cannot be given to a page object's class.
    #[error("`{0}` cannot name a class; use a name such as LoginPage")]
    NotAClassName(String),
    /// A page object could not be written.
    #[error("cannot write the page object: {0}")]
    PageObject(String),
    /// The browser gave up waiting for the page.
    #[error("the page does not answer; a script of its own may be in an endless loop")]
    Unresponsive,
    /// The browser refused a command.
    #[error("the browser failed: {0}")]
    WebDriver(String),
}

impl From<CmdError> for Error {
    fn from(error: CmdError) -> Self {
        let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
        match error {
            // chromedriver's own wrapper around a script fails with the second.
            CmdError::Standard(error)
                if error.error() == "javascript error"
                    || error.message.contains("call function result") =>
            {
                Self::Script(first_line(&error.message))
            }
            CmdError::Standard(error) if error.error().ends_with("timeout") => Self::Unresponsive,
            CmdError::Standard(error) => Self::WebDriver(first_line(&error.message)),
            other => Self::WebDriver(first_line(&other.to_string())),
        }
    }
}
