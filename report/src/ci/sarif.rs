use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use run::{Finding, Frame, Verdict};
use serde_json::{Value, json};

use crate::sources::package_of;
use crate::status::is_open;
use crate::told::{self, code};
use crate::{Report, text};

const RULES: [(&str, &str, &str); 3] = [
    ("leak", "error", "Grows with a user's action, and shows no limit"),
    ("inconclusive", "warning", "Grows with a user's action, and may be a leak"),
    ("fault", "error", "An error that showed while the app was explored"),
];
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

impl Report {
    /// SARIF 2.1.0. With sources, its paths are theirs from the current folder.
    pub fn to_sarif(&self) -> Value {
        // GitHub raises an alert for a result even if that is marked as suppressed.
        let (accepted, findings): (Vec<_>, Vec<_>) =
            self.whole.grave_findings().partition(|own| self.excuse(own).is_some());
        let accepted = accepted.into_iter().map(|own| {
            json!({ "fingerprint": own.fingerprint, "headline": own.headline, "verdict": own.verdict, "reason": self.excuse(own) })
        });
        let faults = self.whole.exploration.faults.values().map(|fault| {
            json!({
                "ruleId": "fault", "level": "error",
                "message": message(&format!("{}: {} on {}", fault.kind, fault.message, fault.url)),
                "locations": [self.location_of_a_file(Some(&fault.scenario))],
            })
        });
        let results: Vec<_> =
            findings.into_iter().map(|own| self.result(own)).chain(faults).collect();
        let rules = RULES.map(|(id, level, text)| {
            json!({ "id": id, "shortDescription": { "text": text }, "defaultConfiguration": { "level": level } })
        });
        let open = self
            .scripts_without_a_verdict()
            .map(|own| format!("{}: {}", told::status(own.status), own.name));
        let actions = self
            .whole
            .listed_actions(is_open)
            .map(|own| format!("{}: {}", told::status(own.status), text::coverage::action(own)));
        let notes = self.flaw().map(String::from).into_iter().chain(open).chain(actions);
        let notes =
            notes.chain(self.gone().map(|own| format!("gone: {}: {}", own.action, own.details())));
        let notes: Vec<_> =
            notes.map(|text| json!({ "level": "warning", "message": message(&text) })).collect();
        json!({
            "version": "2.1.0",
            "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
            "runs": [{
                "tool": { "driver": { "name": "leakhound", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
                "invocations": [{ "executionSuccessful": self.flaw().is_none(), "toolExecutionNotifications": notes }],
                "results": results,
                "properties": { "coverage": self.whole.coverage.to_json(), "cost": self.whole.cost, "accepted": Vec::from_iter(accepted) },
            }],
        })
    }

    fn result(&self, finding: &Finding) -> Value {
        let (rule, level, _) = RULES[usize::from(finding.verdict != Verdict::Leak)];
        let at_frame = |frame: &Frame| {
            let guessed = package_of(frame).join(frame.file.as_ref()?.trim_start_matches('/'));
            Some(location(self.file_of(frame).unwrap_or(&guessed), frame.line))
        };
        let failing = self.failing_place(finding);
        let further = self.further_failing_place(finding);
        let stack = further.map_or(code::origin(finding), |own| &own.stored_at);
        let frames: Vec<_> = stack.iter().filter(|own| own.in_app).filter_map(at_frame).collect();
        let in_holder = || {
            let file = self.sources.file_of(&frame_in_holder(finding)?)?;
            Some(location(file, None))
        };
        let place = frames.first().cloned().or_else(in_holder);
        let change = failing.map(|own| format!("{}: {}\n", own.change.title(), own.details()));
        let mut result = json!({
            "ruleId": rule, "level": level,
            "message": message((change.unwrap_or_default() + &text::finding(finding, &self.whole)).trim_end()),
            "locations": [place.unwrap_or_else(|| self.location_of_a_file(finding.scenario.as_ref().or(finding.script.as_ref())))],
            "partialFingerprints": { "leakhound/v1": finding.fingerprint },
        });
        if !frames.is_empty() {
            let frames: Vec<_> = frames.iter().map(|own| json!({ "location": own })).collect();
            result["stacks"] = json!([{ "frames": frames }]);
        }
        if self.comparison.is_some() {
            let is_known = failing.is_some_and(|own| own.entry.is_some());
            result["baselineState"] = if is_known { "updated" } else { "new" }.into();
        }
        result
    }

    /// GitHub refuses the whole file for one result that has no location.
    fn location_of_a_file(&self, file: Option<&String>) -> Value {
        let file = file.filter(|own| !own.is_empty()).map(PathBuf::from);
        location(&file.unwrap_or_else(|| self.folder().join("result.json")), None)
    }
}

/// Stands for the source file that declares the holder.
fn frame_in_holder(finding: &Finding) -> Option<Frame> {
    let (class, _) = finding.holder.as_ref()?.rsplit_once('.')?;
    let (mut frame, outermost) = (Frame::default(), class.split('$').next()?);
    frame.file = Some(format!("{}.java", outermost.rsplit('.').next()?));
    (frame.class, frame.in_app) = (class.into(), true);
    Some(frame)
}

/// Braces would be placeholders, and brackets links.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn location(file: &Path, line: Option<u32>) -> Value {
    let here = std::env::current_dir().unwrap_or_else(|_| PathBuf::from("."));
    let file = file.strip_prefix(here).unwrap_or(file);
    let scheme = if file.is_absolute() { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&file.to_string_lossy(), IN_A_PATH));
    let region = json!({ "startLine": line.unwrap_or(1).max(1) });
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } })
}
