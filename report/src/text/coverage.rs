//! What was tested and what that cost, as plain text.

use run::{Cost, CoveredAction, Status};

use super::{first_lines, one_line, titled_list};
use crate::Summary;
use crate::figures::counted;
use crate::status::{is_inconclusive, is_skipped, is_tested, is_untested};

/// The lists first, so that the sum stands beside the run's last line.
pub(super) fn lines(summary: &Summary) -> Vec<String> {
    let listed = |fits| summary.listed_actions(fits).map(action).collect::<Vec<_>>();
    let limited = summary.listed_actions(|own| own == Status::Clean);
    let limited = limited.filter(|own| own.reason.is_some()).map(action).collect();
    let mut lines = titled_list(super::SKIPPED, listed(is_skipped));
    lines.extend(titled_list("Clean, with a limit:", limited));
    lines.extend(titled_list("Without a verdict:", listed(is_inconclusive)));
    lines.extend(titled_list(
        "Routes of the app that nothing reached:",
        summary.coverage.unreached.clone().unwrap_or_default(),
    ));
    let untested = listed(is_untested);
    match (tally(summary), untested.as_slice()) {
        (None, _) => {}
        (Some(tally), []) => lines.push(format!("{tally}.")),
        (Some(tally), [only]) if summary.coverage.with(is_untested).count() == 1 => {
            lines.push(format!("{tally}: {}.", only.trim_end_matches('.')));
        }
        (Some(tally), _) => {
            lines.push(format!("{tally}:"));
            lines.extend(first_lines(untested));
        }
    }
    lines.extend(summary.cost.iter().map(|own| format!("Cost: {}.", cost(own))));
    lines
}

/// Sentences without the last full stop, which end with the actions that were not tested.
pub(crate) fn tally(summary: &Summary) -> Option<String> {
    let coverage = &summary.coverage;
    if coverage.actions().is_empty() {
        let is_blind = coverage.is_kept && summary.scripts.is_empty();
        return is_blind.then(|| "Found no action to test".into());
    }
    let all = counted(coverage.actions().len() as f64, "action", "actions");
    let sentence = |fits, one, many, rest| {
        let count = coverage.with(fits).count();
        (count > 0).then(|| format!("{} {rest}", counted(count as f64, one, many)))
    };
    let sentences = [
        Some(format!("Tested {} of {all}", coverage.with(is_tested).count())),
        sentence(is_skipped, "was", "were", "skipped on purpose"),
        sentence(is_inconclusive, "has", "have", "no verdict"),
        sentence(is_untested, "was", "were", "not tested"),
    ];
    Some(sentences.into_iter().flatten().collect::<Vec<_>>().join(". "))
}

/// Its name and its reason in one line.
pub(crate) fn action(action: &CoveredAction) -> String {
    let name = &action.name;
    one_line(&match &action.reason {
        Some(answer) if answer.starts_with("answers ") => format!("{name} {answer}"),
        Some(reason) => format!("{name}: {reason}"),
        None => name.clone(),
    })
}

pub(crate) fn cost(cost: &Cost) -> String {
    let dumps = counted(cost.dumps as f64, "heap dump", "heap dumps");
    let requests =
        cost.requests.map(|own| format!(", {}", counted(own as f64, "request", "requests")));
    format!("{dumps}, {:.1} s of pauses{}", cost.paused_seconds, requests.unwrap_or_default())
}
