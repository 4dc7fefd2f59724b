use run::{CoveredAction, Status, Verdict};

use crate::status::{is_open, is_skipped};
use crate::{Report, text};

/// Of each list. A CI system cuts a long summary off.
const MOST_LISTED: usize = 50;

impl Report {
    /// A summary for a CI job's page or a pull request.
    pub fn to_markdown(&self) -> String {
        let whole = &self.whole;
        let app =
            whole.started.url.as_ref().map(|url| format!(" in {}", code(url))).unwrap_or_default();
        let mut page = format!("## leakhound: {}{app}\n", self.headline());
        page.extend(text::coverage::tally(whole).map(|tally| format!("\n{tally}.\n")));
        page.extend(
            whole.cost.iter().map(|own| format!("\nCost: {}.\n", text::coverage::cost(own))),
        );
        let row = |leak: &run::Finding| {
            let line = text::origin(leak).first().map(text::place).unwrap_or_default();
            let verdict = text::title(leak.verdict);
            let state = match (self.excuse(leak), self.failing_place(leak)) {
                (Some(why), _) => format!("{verdict}, accepted: {}", code(why)),
                (None, Some(found)) => format!("**{verdict}, {}**", found.change.title()),
                (None, None) => format!("**{verdict}**"),
            };
            let [held_by, line, when] = [&leak.headline, &line, &text::when(leak, whole)]
                .map(|own| code(own).replace('|', "\\|"));
            format!(
                "| {} | {held_by} | {line} | {when} | {} |",
                state.replace('|', "\\|"),
                text::rate(leak)
            )
        };
        let grave = whole.findings.iter().filter(|own| own.verdict <= Verdict::Inconclusive);
        page += &list(
            "| Verdict | Held by | Line | When | Growth |\n|---|---|---|---|---|",
            grave.map(row),
        );
        if let Some(comparison) = &self.comparison {
            let changes = comparison.changes().into_iter();
            let lines = changes
                .map(|own| format!("- {} {} {}", own.title, code(&own.name), code(&own.details)));
            page += &list(&format!("Against the baseline: {}.", comparison.tally()), lines);
        }
        let faults = whole.exploration.faults.values();
        page += &list(
            "Faults:",
            faults.map(|own| format!("- {} on {}", code(&own.message), code(&own.url))),
        );
        let settling = whole.with(Verdict::Inconclusive).filter_map(|own| {
            Some(format!("- {}: {}", code(&own.headline), code(own.retest.as_ref()?)))
        });
        page += &list("These commands settle what is inconclusive:", settling);
        let scripts = self.scripts_without_a_verdict().map(|own| {
            let why = code(own.error.as_deref().unwrap_or_default());
            format!("- {} {} {why}", text::status(own.status), code(&own.name))
        });
        let left_out = whole
            .exploration
            .left_out()
            .into_iter()
            .map(|own| format!("- {}: {}", code(&own.action), code(&own.reason)));
        let flaw = self.flaw().map(|why| format!("- {}", code(why)));
        let open = whole.listed_actions(is_open).map(action);
        page += &list("Not covered:", flaw.into_iter().chain(scripts).chain(open).chain(left_out));
        let clean = whole.listed_actions(|own| own == Status::Clean);
        page += &list("Clean, with a limit:", clean.filter(|own| own.reason.is_some()).map(action));
        page + &list("Skipped on purpose:", whole.listed_actions(is_skipped).map(action))
    }
}

fn action(action: &CoveredAction) -> String {
    let why = code(action.reason.as_deref().unwrap_or_default());
    format!("- {} {} {why}", text::status(action.status), code(&action.name))
}

fn list(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: Vec<String> = lines.collect();
    let (shown, rest) = lines.split_at(lines.len().min(MOST_LISTED));
    match (shown.join("\n"), rest.len()) {
        (shown, _) if shown.is_empty() => shown,
        (shown, 0) => format!("\n{title}\n{shown}\n"),
        (shown, more) => format!("\n{title}\n{shown}\n\nAnd {more} more.\n"),
    }
}

/// In a code span nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = text.replace('`', "'").replace(char::is_control, " ");
    if text.is_empty() { text } else { format!("`{text:.400}`") }
}
