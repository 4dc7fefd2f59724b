//! The workspace's runs: a row for each, and all that the page shows of one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use report::{Baseline, Report};
use serde_json::{Value, json};

use super::commands::Command;
use super::forms::command_line;
use super::retests;
use super::wording::in_words_of_the_form;
use super::workspace::Workspace;
use crate::files;

const EVENTS: &str = "events.jsonl";
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// All that a row depends on: its log's length, whether it is at work, and the baseline's time.
type Stamp = (u64, bool, Option<SystemTime>);

#[derive(Default)]
pub struct Results {
    rows: HashMap<PathBuf, (Stamp, Value)>,
}

impl Results {
    /// The newest first.
    pub fn rows(&mut self, workspace: &Workspace) -> Vec<Value> {
        let baseline = workspace.settings.baseline.as_deref().and_then(changed);
        let cached = |run: PathBuf| {
            let length = run.join(EVENTS).metadata().map_or(0, |log| log.len());
            let stamp = (length, is_at_work(&run), baseline);
            if self.rows.get(&run).is_none_or(|(known, _)| *known != stamp) {
                let row = row_of(&run, &document_of(&run, workspace));
                self.rows.insert(run.clone(), (stamp, row));
            }
            self.rows[&run].1.clone()
        };
        let mut rows: Vec<Value> = workspace.runs().into_iter().map(cached).collect();
        rows.sort_by(|a, b| b["startedAt"].as_str().cmp(&a["startedAt"].as_str()));
        rows
    }

    /// Its row, and its result document with each finding's re-test.
    pub fn one(&mut self, run: &Path, workspace: &Workspace) -> Value {
        let mut document = document_of(run, workspace);
        let row = row_of(run, &document);
        let is_later = |other: &Value| other["name"] != row["name"];
        let later: Vec<Value> = self.rows(workspace).into_iter().take_while(is_later).collect();
        for finding in
            document.get_mut("findings").and_then(Value::as_array_mut).into_iter().flatten()
        {
            finding["retesting"] = json!(retests::describe(finding, &later, workspace));
        }
        json!({ "row": row, "document": document })
    }
}

/// With the baseline of the settings, unless the run has ended without one.
pub fn report_of(run: &Path, workspace: &Workspace) -> anyhow::Result<Report> {
    let report = Report::open(run)?.running(is_at_work(run));
    let baseline = workspace.settings.baseline.as_ref().and_then(|own| workspace.inside(own).ok());
    let has_one = || match files::read(&run.join("result.json"), str::parse::<Value>) {
        Ok(stored) => stored["baseline"].is_object(),
        Err(_) => !["profile", "explore"].iter().any(|own| report.to_json()["command"] == *own),
    };
    Ok(match baseline.filter(|own| own.exists() && has_one()) {
        Some(file) if file.extension().is_some_and(|own| own.eq_ignore_ascii_case("toml")) => {
            report.compared_with(&files::read(&file, Baseline::from_toml)?)
        }
        Some(other) => report.compared_with(&Baseline::of(&Report::open(&other)?)),
        None => report,
    })
}

/// Whether its process still has its log open, whoever has started it.
/// A system that does not show that leaves only the log's age to go by.
pub fn is_at_work(run: &Path) -> bool {
    if !cfg!(target_os = "linux") {
        let age = changed(&run.join(EVENTS)).and_then(|time| time.elapsed().ok());
        return age.is_some_and(|own| own < LONGEST_SILENCE);
    }
    run::is_being_written(run)
}

fn changed(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// Its advice speaks of the form's fields. Commands to copy stay as they are.
fn document_of(run: &Path, workspace: &Workspace) -> Value {
    let mut document = match report_of(run, workspace) {
        Ok(report) => report.to_json(),
        Err(error) => json!({ "exit_code": 2, "error": format!("{error:#}") }),
    };
    let command = document["command"].as_str().and_then(|own| Command::named(own).ok());
    let Some(command) = command.or(Command::named("hunt").ok()) else { return document };
    let reword =
        |text: &str| in_words_of_the_form(text, command, workspace.settings.password_variable());
    for place in ["/error", "/notices", "/told", "/coverage/actions", "/scripts"] {
        document.pointer_mut(place).into_iter().for_each(|own| rewrite_texts(own, &reword));
    }
    document
}

fn rewrite_texts(value: &mut Value, rewrite: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(all) => all.iter_mut().for_each(|own| rewrite_texts(own, rewrite)),
        Value::Object(all) => all.values_mut().for_each(|own| rewrite_texts(own, rewrite)),
        _ => {}
    }
}

fn row_of(run: &Path, document: &Value) -> Value {
    let (name, path) =
        (run.file_name().unwrap_or_default().to_string_lossy(), run.to_string_lossy());
    let findings = document["findings"].as_array().into_iter().flatten();
    let verdicts =
        findings.filter_map(|own| Some((own["fingerprint"].as_str()?, own["verdict"].clone())));
    let state = state_of(document, is_at_work(run));
    let headline = document["told"]["headline"].as_str().unwrap_or("It cannot be read");
    json!({
        "name": name, "path": path, "line": command_line(&["report".into(), path.to_string()]).ok(),
        "command": document["command"], "url": document["url"], "exitCode": document["exit_code"],
        "headline": headline,
        "startedAt": start_of(&name).or_else(|| last_change_of(run)), "seconds": document["seconds"],
        "state": state,
        "sources": sources_of(document),
        "verdicts": verdicts.collect::<Value>(),
    })
}

fn state_of(document: &Value, is_at_work: bool) -> &'static str {
    match () {
        () if document["error"].is_string() => "failed",
        () if document["seconds"].is_null() && is_at_work => "running",
        () if document["seconds"].is_null() => "killed",
        () if document["interrupted"] == true => "cancelled",
        () => "done",
    }
}

/// A run's folder is named by its start, without the colons.
fn start_of(name: &str) -> Option<String> {
    let time = format!("{}:{}:{}", name.get(..13)?, name.get(13..15)?, name.get(15..18)?);
    humantime::parse_rfc3339(&time).is_ok().then_some(time)
}

/// For a run that the user has renamed.
fn last_change_of(run: &Path) -> Option<String> {
    let time = changed(&run.join(EVENTS))?;
    Some(humantime::format_rfc3339_seconds(time.max(SystemTime::UNIX_EPOCH)).to_string())
}

/// Where its actions came from, without the scenarios that it wrote for itself.
fn sources_of(document: &Value) -> Vec<&str> {
    let texts = |list: &str, key: &'static str| {
        let rows = document.pointer(list).and_then(Value::as_array).into_iter().flatten();
        rows.filter_map(move |own| own[key].as_str())
    };
    let folder = document["run"].as_str().and_then(|own| Path::new(own).file_name());
    let is_its_own = |file: &str| Path::new(file).iter().any(|part| Some(part) == folder);
    let all = texts("/scripts", "name").chain(texts("/coverage/actions", "source"));
    let mut sources: Vec<&str> = all.filter(|own| !is_its_own(own)).collect();
    sources.extend(document["exploration"].is_object().then_some("explorer"));
    sources.sort_unstable();
    sources.dedup();
    sources
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_at_work_until_its_log_is_closed_and_then_counts_as_killed() {
        let out = tempfile::tempdir().unwrap();
        let run = run::Run::create(out.path(), |_| {}).unwrap();
        let folder = run.folder().to_owned();
        let row = || row_of(&folder, &Report::open(&folder).unwrap().to_json());
        assert_eq!(row()["state"], "running");

        drop(run);

        assert_eq!(row()["state"], "killed");
    }

    #[test]
    fn a_row_has_the_date_the_end_and_only_the_users_own_sources() {
        let (run, own) =
            ("out/runs/2026-12-29T064732Z-2", "old/runs/2026-12-29T064732Z-2/trip.json");
        let document = json!({
            "run": run, "seconds": 4, "interrupted": true, "exploration": {},
            "scripts": [{ "name": own }, { "name": "a.py" }],
            "coverage": { "actions": [{ "source": "a.py" }, { "source": "b.har" }] },
        });

        let row = row_of(Path::new(run), &document);

        assert_eq!(row["startedAt"], "2026-12-29T06:47:32Z");
        assert_eq!(row["state"], "cancelled");
        assert_eq!(row["sources"], json!(["a.py", "b.har", "explorer"]));
        assert_eq!(start_of("the-nightly-run-of-today"), None);
    }
}
