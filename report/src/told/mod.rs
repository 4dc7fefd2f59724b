//! The one wording of findings and results, which every view shows.

pub(crate) mod action;
pub(crate) mod code;
mod gaps;
pub(crate) mod growth;
mod run;
mod sentence;

use ::run::{Finding, Kind, Status, Verdict};
use serde::Serialize;

use crate::Summary;
use crate::figures::grouped;

const SHOWN_PLACES: usize = 8;

/// A finding, for someone who has never seen a heap dump.
#[derive(Serialize)]
pub(crate) struct Told {
    /// Which action keeps what.
    pub(crate) sentence: String,
    pub(crate) rows: Vec<Row>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    pub(crate) label: &'static str,
    pub(crate) text: String,
}

impl Row {
    /// Whether its text is only names from the code, or a command.
    pub(crate) fn is_code(&self) -> bool {
        [
            "script",
            "on page",
            "also by",
            "path",
            "stored at",
            "taken at",
            "made at",
            "known as",
            "re-test",
        ]
        .contains(&self.label)
    }
}

impl Told {
    pub(crate) fn of(finding: &Finding, summary: &Summary) -> Self {
        let is_grave = finding.verdict <= Verdict::Inconclusive;
        let has_a_line = code::origin(finding).first().is_some_and(|own| own.in_app);
        let is_made_elsewhere = finding.allocated_at.first() != finding.stored_at.first();
        let has_own_name = finding.holder.as_ref() != Some(&finding.headline);
        let mut rows = vec![
            ("script", action::script(finding, summary).cloned()),
            ("on page", action::page(finding, summary).filter(|_| is_grave)),
            ("only with", action::inputs(finding)),
            (if finding.kind == Kind::Pool { "pool" } else { "held by" }, growth::holder(finding)),
        ];
        if is_grave {
            rows.extend([
                ("also by", code::first_few(&finding.also_held_by)),
                ("path", code::path(&finding.path).filter(|_| !has_a_line)),
                (code::keeping(finding), code::stack(&finding.stored_at)),
                ("made at", code::stack(&finding.allocated_at).filter(|_| is_made_elsewhere)),
                ("removed", code::removal(finding)),
            ]);
            let places = further_places(finding, summary).into_iter();
            rows.extend(places.map(|place| ("also from", Some(place))));
        }
        rows.extend([
            ("known as", has_own_name.then(|| finding.headline.clone())),
            certainty(finding, summary),
            ("how soon", growth::exhaustion(finding, summary)),
            ("to mend", finding.hint.clone()),
            ("re-test", finding.retest.clone().filter(|_| is_grave)),
        ]);
        let row = |(label, text): (_, Option<String>)| {
            Some(Row { label, text: text.filter(|own| !own.is_empty())? })
        };
        let rows = rows.into_iter().filter_map(row).collect();
        Self { sentence: sentence::of(finding, summary), rows }
    }
}

/// The ways in which the app adds to a leak, beside the one that its sentence tells.
pub(crate) fn further_places(finding: &Finding, summary: &Summary) -> Vec<String> {
    let further = finding.places.get(1..).unwrap_or_default();
    let (shown, rest) = further.split_at(further.len().min(SHOWN_PLACES));
    let told = shown.iter().map(|place| sentence::of_place(finding, place, summary));
    told.chain((!rest.is_empty()).then(|| format!("{} more, in result.json", rest.len()))).collect()
}

fn certainty(finding: &Finding, summary: &Summary) -> (&'static str, Option<String>) {
    let reason = reason(finding);
    match finding.verdict {
        Verdict::Leak => ("how sure", Some(format!("confirmed: {reason}"))),
        Verdict::Inconclusive if summary.is_suspect(finding) => {
            ("how sure", Some(format!("no verdict yet: {reason}")))
        }
        Verdict::Inconclusive => ("how sure", Some(format!("not confirmed: {reason}"))),
        _ => ("no leak", Some(reason)),
    }
}

/// Stored runs of earlier releases speak of rounds and bounds.
pub(crate) fn reason(finding: &Finding) -> String {
    let older = [
        ("no bound, but in only", "no limit showed in"),
        ("no bound in", "no limit showed in"),
        (" rounds", " repetitions"),
        (" each round", " each repetition"),
    ];
    older.into_iter().fold(finding.reason.clone(), |text, (old, new)| text.replace(old, new))
}

pub(crate) fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Leak => "leak",
        Verdict::Bounded => "bounded",
        Verdict::Session => "session",
        Verdict::Data => "data",
        _ => "inconclusive",
    }
}

pub(crate) fn status(status: Status) -> &'static str {
    match status {
        Status::Clean => "clean",
        Status::Leaks => "leaking",
        Status::Inconclusive => "inconclusive",
        Status::Failed => "failed",
        Status::Profiled => "profiled",
        Status::Skipped => "skipped",
        _ => "untested",
    }
}

pub(crate) fn found_after(finding: &Finding) -> Option<String> {
    finding.found_after_seconds.map(|seconds| format!("after {} s", grouped(seconds)))
}

/// Such as `a, b and c`.
fn listed(parts: &[String]) -> Option<String> {
    Some(match parts.split_last()? {
        (only, []) => only.clone(),
        (last, others) => format!("{} and {last}", others.join(", ")),
    })
}

pub(crate) fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
