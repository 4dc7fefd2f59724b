//! Findings and the closing summary, as plain text.

pub(crate) mod coverage;

use run::{Finding, Status, Verdict};

use crate::Summary;
use crate::figures::duration;
use crate::told::{self, Row, Told, status};

const SHOWN_LINES: usize = 8;
const LONGEST_LINE: usize = 300;
pub(crate) const SKIPPED: &str = "Skipped; --allow NAME uses one all the same:";

pub(crate) fn finding(finding: &Finding, summary: &Summary) -> String {
    let Told { sentence, rows } = Told::of(finding, summary);
    let title = summary.title_of(finding).to_uppercase();
    let time = told::found_after(finding).map(|time| format!("   ({time})")).unwrap_or_default();
    let rows = rows.iter().map(|Row { label, text }| format!("      {label:<10} {text}\n"));
    format!("{title}  {sentence}{time}\n{}", rows.collect::<String>())
}

/// What is known of a leak only after it has been told.
pub(crate) fn further_places(finding: &Finding, summary: &Summary) -> Option<String> {
    let places = told::further_places(finding, summary);
    let lines: String = places.iter().map(|place| format!("      {place}\n")).collect();
    (!places.is_empty()).then(|| format!("Other code adds to {} too:\n{lines}", finding.headline))
}

pub(crate) fn suspect(finding: &Finding, summary: &Summary) -> String {
    let sentence = Told::of(finding, summary).sentence;
    format!("suspect: {sentence}   ({})", told::code::short_name(finding))
}

/// `headline` is the result in a few words.
pub(crate) fn closing(summary: &Summary, headline: &str) -> String {
    let open = summary.with(Verdict::Inconclusive).chain(summary.open_suspects());
    let mut lines: Vec<_> = open.map(|own| finding(own, summary)).collect();
    let harmless: Vec<_> = summary.harmless_findings().collect();
    if !harmless.is_empty() {
        lines.push("Grows, and is no leak:".into());
        lines.extend(harmless.into_iter().map(harmless_line));
        lines.push(String::new());
    }
    for script in summary
        .listed_scripts()
        .filter(|script| script.error.is_some() || script.status == Status::Untested)
    {
        let reason = script.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        lines.push(format!("{}  {}{reason}", status(script.status).to_uppercase(), script.name));
    }
    if summary.exploration.has_begun() {
        lines.extend(summary.exploration.lines(summary.coverage.is_kept));
    }
    lines.extend(coverage::lines(summary));
    let time = match (&summary.finished, summary.seconds().map(duration)) {
        (_, None) => String::new(),
        (Some(end), Some(time)) if end.error.is_none() => format!(" in {time}"),
        (_, Some(time)) => format!(", after {time}"),
    };
    let is_interrupted = summary.finished.as_ref().is_some_and(|own| own.interrupted);
    let interrupted = if is_interrupted { " Interrupted." } else { "" };
    lines.push(format!("{headline}{time}.{}{interrupted}", tally_of_scripts(summary)));
    lines.join("\n")
}

fn tally_of_scripts(summary: &Summary) -> String {
    let all = [
        Status::Leaks,
        Status::Clean,
        Status::Profiled,
        Status::Inconclusive,
        Status::Failed,
        Status::Untested,
        Status::Skipped,
    ];
    let tally = all.into_iter().filter_map(|wanted| {
        let count = summary.listed_scripts().filter(|script| script.status == wanted).count();
        (count > 0).then(|| format!("{count} {}", status(wanted)))
    });
    let tally = tally.collect::<Vec<_>>().join(", ");
    let has_scripts = !tally.is_empty() && summary.started.command != "watch";
    if has_scripts { format!(" Scripts: {tally}.") } else { String::new() }
}

fn harmless_line(finding: &Finding) -> String {
    let (title, reason) = (told::verdict(finding.verdict), told::reason(finding));
    let limit = told::growth::limit(finding).map(|own| format!("; it stops at {own}"));
    format!("  {title:<8} {}: {reason}{}", finding.headline, limit.unwrap_or_default())
}

/// Nothing, if it has no entries.
pub(crate) fn titled_list(title: &str, entries: Vec<String>) -> Vec<String> {
    if entries.is_empty() {
        return entries;
    }
    std::iter::once(title.into()).chain(first_lines(entries)).chain([String::new()]).collect()
}

fn first_lines(entries: Vec<String>) -> impl Iterator<Item = String> {
    let more = entries.len().checked_sub(SHOWN_LINES).filter(|&more| more > 0);
    let more = more.map(|more| format!("and {more} more, in result.json"));
    entries.into_iter().take(SHOWN_LINES).chain(more).map(|entry| format!("  {entry}"))
}

/// So that an app's answer cannot pass for a line of ours.
pub(crate) fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{} [...]", &line[..end]),
        None => line,
    }
}

/// Without control characters, since text from a page, a dump or a script must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}
