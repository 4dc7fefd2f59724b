use run::{CoveredAction, Finding, Status};

use crate::status::{is_open, is_skipped};
use crate::told::{self, Told};
use crate::{Report, text};

/// Of each list. A CI system cuts a long summary off.
const MOST_LISTED: usize = 50;
const LONGEST_SENTENCE: usize = 800;

impl Report {
    /// A summary for a CI job's page or a pull request.
    pub fn to_markdown(&self) -> String {
        let whole = &self.whole;
        let app =
            whole.started.url.as_ref().map(|url| format!(" ({})", code(url))).unwrap_or_default();
        let mut page = format!("## leakhound: {}{app}\n", self.headline());
        let answers = self.answers();
        let answers = [answers.release, answers.mend_first, answers.not_tested];
        page.extend(answers.iter().flatten().map(|own| format!("\n{}\n", plain(own))));
        let grave = whole.grave_findings().enumerate();
        page += &list("", grave.map(|(at, own)| self.finding_to_markdown(at + 1, own)));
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
        let scripts = self.scripts_without_a_verdict().map(|own| {
            let why = plain(own.error.as_deref().unwrap_or_default());
            format!("- {} {} {why}", told::status(own.status), code(&own.name))
        });
        let left_out = whole
            .exploration
            .left_out()
            .into_iter()
            .map(|own| format!("- {}: {}", code(&own.action), plain(&own.reason)));
        let flaw = self.flaw().map(|why| format!("- {}", plain(why)));
        let open = whole.listed_actions(is_open).map(action);
        page += &list("Not tested:", flaw.into_iter().chain(scripts).chain(open).chain(left_out));
        let clean = whole.listed_actions(|own| own == Status::Clean);
        page += &list("Clean, with a limit:", clean.filter(|own| own.reason.is_some()).map(action));
        page += &list("Skipped on purpose:", whole.listed_actions(is_skipped).map(action));
        let unreached = whole.coverage.unreached.iter().flatten();
        page +=
            &list("Routes that nothing reached:", unreached.map(|own| format!("- {}", code(own))));
        page.extend(text::coverage::tally(whole).map(|tally| format!("\n{tally}.\n")));
        page.extend(
            whole.cost.iter().map(|own| format!("\nCost: {}.\n", text::coverage::cost(own))),
        );
        page
    }

    /// One that the baseline accepts gets no rows, so that what is new stands out.
    fn finding_to_markdown(&self, priority: usize, finding: &Finding) -> String {
        let (title, told) = (self.whole.title_of(finding), Told::of(finding, &self.whole));
        let sentence = plain(&told.sentence);
        let state = match (self.excuse(finding), self.failing_place(finding)) {
            (Some(why), _) => {
                let (name, why) = (code(&finding.headline), code(why));
                return format!("{priority}. {title}, accepted ({why}): {sentence} {name}");
            }
            (None, Some(found)) => format!("{title}, {}", found.change.title()),
            (None, None) => title.into(),
        };
        let rows = told.rows.iter().map(|row| {
            let text = if row.is_code() { code(&row.text) } else { plain(&row.text) };
            format!("\n    - {}: {text}", row.label)
        });
        format!("{priority}. **{state}**: {sentence}{}", rows.collect::<String>())
    }
}

fn action(action: &CoveredAction) -> String {
    let why = plain(action.reason.as_deref().unwrap_or_default());
    format!("- {} {} {why}", told::status(action.status), code(&action.name))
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

/// A sentence with an app's words in it. Each word that could be markup, a link or a mention is a
/// code span.
fn plain(text: &str) -> String {
    let word = |word: &str| {
        let core =
            word.trim_start_matches(['(', '"']).trim_end_matches([')', '"', ',', '.', ':', ';']);
        // A call keeps its own bracket.
        let call = word.find(core).and_then(|at| word.get(at..=at + core.len()));
        let core = call.filter(|own| own.contains('(') && own.ends_with(')')).unwrap_or(core);
        let is_number = core.chars().all(|own| own.is_ascii_digit() || ",.%".contains(own));
        let is_word = core.chars().all(|own| own.is_alphabetic() || "'-".contains(own));
        if is_number || is_word { word.into() } else { word.replacen(core, &code(core), 1) }
    };
    format!("{text:.LONGEST_SENTENCE$}")
        .split_whitespace()
        .map(word)
        .collect::<Vec<String>>()
        .join(" ")
}

/// In a code span nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = text.replace('`', "'").replace(char::is_control, " ");
    if text.is_empty() { text } else { format!("`{text:.400}`") }
}
