//! Keeps standard output to text or to one JSON document.

use std::io::{self, Write};
use std::process::ExitCode;

use report::Outcome;
use serde_json::{Value, json};

/// Errors in writing are ignored: a reader that has gone, as `head` does, is no fault.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints the document or the text, whichever was asked for.
    pub fn result(self, mut document: Value, text: &str) {
        document["format_version"] = run::FORMAT_VERSION.into();
        let _ = match self.json {
            true => writeln!(io::stdout(), "{document:#}"),
            false => write!(io::stdout(), "{text}"),
        };
    }

    pub fn say(self, kind: &str, message: &str) {
        let _ = writeln!(io::stderr(), "{kind}: {message}");
    }

    pub fn error(self, message: &str) -> ExitCode {
        self.say("error", message);
        self.result(json!({ "error": message, "exit_code": Outcome::Misuse.exit_code() }), "");
        Outcome::Misuse.exit_code().into()
    }
}
