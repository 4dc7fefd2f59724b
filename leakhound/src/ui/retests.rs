//! How a finding is tested again, and what has come of that. Stored runs tell it, so a re-test
//! from a shell counts too.

use std::path::Path;

use clap::Parser;
use serde_json::{Value, json};

use super::workspace::Workspace;
use crate::arguments::{Arguments, Command};

/// `later` has the rows of the runs after the finding's, the newest first.
pub fn describe(finding: &Value, later: &[Value], workspace: &Workspace) -> Option<Value> {
    let words = shlex::split(finding["retest"].as_str()?)?;
    let Command::Soak(soak) = Arguments::try_parse_from(words).ok()?.command else { return None };
    let file = workspace.inside(soak.script?).ok().filter(|own| own.is_file())?;
    let has_run_it = |row: &&Value| {
        let source =
            row["sources"][0].as_str().and_then(|own| workspace.inside(Path::new(own)).ok());
        row["command"] == "soak" && source.as_ref() == Some(&file)
    };
    let fingerprint = finding["fingerprint"].as_str()?;
    let last = later.iter().find(has_run_it);
    Some(json!({
        "file": file.to_str()?,
        "fields": {
            "url": soak.url?.as_str().trim_end_matches('/'),
            "rounds": soak.length.rounds.map(|own| own.to_string()).unwrap_or_default(),
            "budget": soak.hunting.budget.map(|own| format!("{}s", own.as_secs())).unwrap_or_default(),
        },
        "last": last,
        "outcome": last.map(|row| outcome_of(row, fingerprint)),
    }))
}

/// Only a whole and clean run shows a mend. A baseline that accepts the leak does not.
fn outcome_of(row: &Value, fingerprint: &str) -> &'static str {
    match row["verdicts"][fingerprint].as_str() {
        Some("leak") => "leaks",
        Some("inconclusive") => "unsettled",
        _ if row["state"] == "done" && row["exitCode"] == 0 => "passed",
        _ => "unsettled",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retest_passes_only_if_it_is_whole_clean_and_without_the_leak() {
        let outcome = |state, code, verdicts| {
            outcome_of(&json!({ "state": state, "exitCode": code, "verdicts": verdicts }), "own")
        };

        assert_eq!(outcome("done", 0, json!({ "own": "bounded" })), "passed");
        assert_eq!(outcome("done", 0, json!({ "own": "leak" })), "leaks");
        assert_eq!(outcome("done", 1, json!({ "renamed": "leak" })), "unsettled");
        assert_eq!(outcome("done", 3, json!({})), "unsettled");
        assert_eq!(outcome("cancelled", 0, json!({})), "unsettled");
    }
}
