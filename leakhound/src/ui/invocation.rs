//! Runs this program with some arguments, and reads the document that it ends with.

use std::process::Command;

use serde_json::Value;
use supervise::Process;
use tempfile::NamedTempFile;

const LINES_KEPT: usize = 200;

pub struct Invocation {
    pub process: Process,
    /// A process keeps only the end of its output, which may be less than the document.
    output: NamedTempFile,
}

pub struct Ending {
    /// `None` if a signal has ended it.
    pub code: Option<i32>,
    pub log: String,
    /// Null if it has printed none.
    pub document: Value,
}

impl Invocation {
    pub fn start(arguments: &[String], password: Option<(&str, &str)>) -> anyhow::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).arg("--json").envs(password);
        let output = NamedTempFile::new()?;
        Ok(Self { process: Process::spawn_with_log(&mut command, output.reopen()?)?, output })
    }

    pub fn log(&self) -> String {
        self.process.last_output(LINES_KEPT)
    }

    pub fn ending(&self) -> Option<Ending> {
        let code = self.process.exit()?.code();
        // This waits until all of the output has come.
        self.log();
        let output = std::fs::read(self.output.path()).unwrap_or_default();
        let (log, document) = log_and_document(&String::from_utf8_lossy(&output));
        Some(Ending { code, log, document })
    }
}

impl Ending {
    /// Why the command could not do its work.
    pub fn error(&self) -> Option<String> {
        let unexplained = || "it has ended with no result; its log may say why".into();
        let own = self.document["error"].as_str().map(String::from);
        own.or_else(|| self.document.is_null().then(unexplained))
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.log.lines().filter_map(|line| line.strip_prefix("warning: "))
    }
}

/// Both come through one pipe. Only the document's own braces stand alone in a line.
fn log_and_document(output: &str) -> (String, Value) {
    let mut lines: Vec<&str> = output.lines().collect();
    let last = |brace| lines.iter().rposition(|line| *line == brace);
    let document = last("{").zip(last("}")).and_then(|(start, end)| {
        Some((start..=end, lines.get(start..=end)?.join("\n").parse::<Value>().ok()?))
    });
    let (place, document) = document.unzip();
    place.into_iter().for_each(|own| drop(lines.drain(own)));
    (lines[lines.len().saturating_sub(LINES_KEPT)..].join("\n"), document.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_document_is_taken_out_of_the_log_unless_it_is_cut_off() {
        let document = json!({ "a": { "b": "}\n{" } });
        let output = format!("note: the app says\n{{\n{document:#}\nwrote: it\n");

        assert_eq!(
            log_and_document(&output),
            ("note: the app says\n{\nwrote: it".into(), document)
        );
        assert_eq!(log_and_document("}\n{\n  \"a\":"), ("}\n{\n  \"a\":".into(), Value::Null));
    }
}
