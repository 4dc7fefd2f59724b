use std::path::PathBuf;

/// Why the browser could not be found, started or driven.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No browser is on `PATH`.
    #[error("Chromium is not on PATH; install it (Debian: chromium), or name it with --chromium")]
    NoBrowser,
    /// No driver is on `PATH`.
    #[error(
        "chromedriver is not on PATH; install it (Debian: chromium-driver), \
         or name it with --chromedriver"
    )]
    NoDriver,
    /// Firefox or its driver is not on `PATH`.
    #[error("{0} is not on PATH; install it, or name it with --{0}")]
    NotOnPath(&'static str),
    /// A page could not be loaded.
    #[error("cannot open {url}: {reason}")]
    Unreachable {
        /// Its address, without a login.
        url: String,
        /// What the browser says.
        reason: String,
    },
    /// The browser took longer than it was given.
    #[error("the page does not answer; a script of its own may be in an endless loop")]
    Unresponsive,
    /// A setting names something that cannot be run.
    #[error("{} is set to {}, which is no program", .0, .1.display())]
    NotAProgram(&'static str, PathBuf),
    /// The driver ended, or never said where it listens.
    #[error("the browser's driver did not start: {0}")]
    DriverStart(String),
    /// The driver refused a command, or did not answer.
    #[error("the browser failed: {0}")]
    WebDriver(String),
    /// The driver answered a command with one of WebDriver's errors.
    #[error("the browser failed: {message}")]
    Refused {
        /// Such as `no such element`.
        code: String,
        /// What the driver says.
        message: String,
    },
    /// The work was cancelled.
    #[error("interrupted")]
    Cancelled,
    /// The operating system refused something.
    #[error("cannot run the browser: {0}")]
    Io(#[from] std::io::Error),
}

impl Error {
    /// Whether the driver refused a command with one of these codes.
    pub fn is_one_of(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Refused { code, .. } if codes.contains(&code.as_str()))
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let problem = if error.is_timeout() { "does not answer" } else { "has gone" };
        Self::WebDriver(format!("its driver {problem}"))
    }
}

/// What to do about the network error that `message` names, to be put after it. Mostly nothing.
pub fn advice_on(message: &str) -> &'static str {
    match message.contains("ERR_PROXY_CONNECTION_FAILED") {
        true => " (a browser on another machine or in a container needs --proxy-address)",
        false => "",
    }
}
