//! Findings and the closing summary, as plain text.

pub(crate) mod coverage;

use bytesize::ByteSize;
use run::{Exhaustion, Finding, Frame, Kind, Place, Provocation, Status, Verdict};

use crate::{Outcome, Summary};

const SHOWN_FRAMES: usize = 3;
/// The end of a path says most.
const SHOWN_STEPS: usize = 4;
const SHOWN_HOLDERS: usize = 3;
const SHOWN_LINES: usize = 8;
pub(crate) const SKIPPED: &str = "Skipped; --allow NAME uses one all the same:";
const TIME_UNITS: [(f64, &str, &str); 5] = [
    (31_536_000.0, "year", "years"),
    (86_400.0, "day", "days"),
    (3_600.0, "hour", "hours"),
    (60.0, "minute", "minutes"),
    (1.0, "second", "seconds"),
];

pub(crate) fn finding(finding: &Finding, summary: &Summary) -> String {
    let (title, subject) = (title(finding.verdict).to_uppercase(), &finding.headline);
    let (rate, reason) = (rate(finding), &finding.reason);
    let time = found_after(finding).map(|time| format!("   ({time})")).unwrap_or_default();
    let mut lines = vec![format!("{title}  {subject}   {rate}, {reason}{time}")];
    let made_elsewhere = finding.allocated_at.first() != finding.stored_at.first();
    let pool = finding.holder.clone().filter(|_| finding.kind == Kind::Pool);
    let details = [
        ("when", when(finding, summary)),
        (keeping(finding), stack(&finding.stored_at)),
        ("removed", removal(finding)),
        ("made at", if made_elsewhere { stack(&finding.allocated_at) } else { String::new() }),
        ("pool", pool.unwrap_or_default()),
        ("held by", path(&finding.path)),
        ("also by", first_few(&finding.also_held_by)),
        ("impact", impact(finding)),
        ("hint", finding.hint.clone().unwrap_or_default()),
        ("re-test", finding.retest.clone().unwrap_or_default()),
    ];
    let known = details.iter().filter(|(_, text)| !text.is_empty());
    lines.extend(known.map(|(label, text)| format!("      {label:<10} {text}")));
    let places = further_places(finding, summary).map(|own| format!("\n{own}"));
    lines.join("\n") + "\n" + &places.unwrap_or_default()
}

/// The ways in which the app adds to a leak, beside the one that its finding tells.
pub(crate) fn further_places(finding: &Finding, summary: &Summary) -> Option<String> {
    let places = finding.places.get(1..).filter(|rest| !rest.is_empty())?;
    let lines = places.iter().map(|place| further_place(finding, place, summary)).collect();
    let lines: Vec<String> = first_lines(lines).map(|line| format!("    {line}\n")).collect();
    Some(format!("Other code adds to {} too:\n{}", finding.headline, lines.concat()))
}

pub(crate) fn further_place(finding: &Finding, place: &Place, summary: &Summary) -> String {
    let script = place.scripts.first();
    let action = script.and_then(|own| summary.coverage.written_to(own)).map(|own| &own.name);
    let cause = action.or(place.step.as_ref()).or(script).cloned();
    let stored = Some(stack(&place.stored_at)).filter(|own| !own.is_empty());
    let rate = gains(finding.kind, place.objects_per_round, place.bytes_per_round);
    let parts =
        [cause, rate.map(|own| own + " a round"), stored.map(|own| format!("stored at {own}"))];
    parts.into_iter().flatten().collect::<Vec<_>>().join("   ")
}

pub(crate) fn closing(summary: &Summary) -> String {
    let mut lines = Vec::new();
    lines.extend(summary.with(Verdict::Inconclusive).map(|own| finding(own, summary)));
    let harmless: Vec<_> =
        summary.findings.iter().filter(|f| f.verdict > Verdict::Inconclusive).collect();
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
    let scripts = if !has_scripts { String::new() } else { format!(" Scripts: {tally}.") };
    let finished = summary.finished.clone().unwrap_or_default();
    let interrupted = if finished.interrupted { " Interrupted." } else { "" };
    let (leaks, time) = (headline(summary), duration(finished.seconds));
    lines.push(format!("{leaks} in {time}.{scripts}{interrupted}"));
    lines.join("\n")
}

pub(crate) fn headline(summary: &Summary) -> String {
    match (summary.with(Verdict::Leak).count(), summary.outcome()) {
        _ if summary.started.command == "explore" => match summary.exploration.faults.len() {
            0 => "No fault found".into(),
            count => counted(count as f64, "fault", "faults"),
        },
        (0, _) if summary.started.command == "profile" => "Done".into(),
        (0, Outcome::Clean) => "No leak found".into(),
        (0, _) => "No leak confirmed".into(),
        (count, _) => counted(count as f64, "leak", "leaks"),
    }
}

pub(crate) fn duration(seconds: f64) -> String {
    humantime::format_duration(std::time::Duration::from_secs(seconds.ceil() as u64)).to_string()
}

fn harmless_line(finding: &Finding) -> String {
    let weight = finding.bytes_when_full.map(|bytes| format!(", with {}", size(bytes)));
    let limit = finding.limit.map(|limit| format!(" (at {limit}{})", weight.unwrap_or_default()));
    let limit = limit.unwrap_or_default();
    let has_rate =
        finding.objects_per_round.or(finding.bytes_per_round).or(finding.heap_share).is_some();
    let rate = if has_rate { rate(finding) + "; " } else { String::new() };
    format!(
        "  {:<8} {}   {rate}{}{limit}",
        title(finding.verdict),
        finding.headline,
        finding.reason
    )
}

pub(crate) fn title(verdict: Verdict) -> &'static str {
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

/// The line to mend: where its objects are stored; or, where that is no line of the app's and the
/// other is, where they are made.
pub(crate) fn origin(finding: &Finding) -> &[Frame] {
    let rank = |frames: &[Frame]| frames.first().map(|own| own.in_app);
    let (stored, made) = (&finding.stored_at, &finding.allocated_at);
    if rank(made) > rank(stored) { made } else { stored }
}

/// What the app does at `stored_at`.
pub(crate) fn keeping(finding: &Finding) -> &'static str {
    match finding.kind {
        Kind::Pool => "taken at",
        Kind::Heap => "stored at",
        _ if finding.holder.is_some() => "stored at",
        _ => "taken at",
    }
}

pub(crate) fn removal(finding: &Finding) -> String {
    let places = first_few(&finding.removed_at.iter().map(frame).collect::<Vec<_>>());
    match (places.is_empty(), finding.removal_ran) {
        (true, Some(false)) => "nowhere: no code removes from this field".into(),
        (true, _) => places,
        (false, Some(false)) => format!("only at {places}, which never ran while it grew"),
        (false, Some(true)) if finding.removed_at.len() > 1 => {
            format!("at {places}, of which some ran")
        }
        (false, Some(true)) => format!("at {places}, which ran"),
        (false, None) => format!("at {places}"),
    }
}

/// What has to hold for it to grow, as a clause that begins with "only".
pub(crate) fn condition(finding: &Finding) -> Option<String> {
    let inputs = finding.inputs.join(", ");
    match finding.provocation {
        Some(Provocation::BadValues) if !inputs.is_empty() => Some(format!("only with {inputs}")),
        Some(provocation) => Some(format!("only when {}", provocation.condition())),
        None => (!inputs.is_empty()).then(|| format!("only with a new {inputs}")),
    }
}

/// An explored action in words, since its file's name tells a reader little.
pub(crate) fn action_of<'a>(finding: &Finding, summary: &'a Summary) -> Option<&'a String> {
    summary.action_of(finding).map(|own| own.description.as_ref().unwrap_or(&own.name))
}

pub(crate) fn when(finding: &Finding, summary: &Summary) -> String {
    let script = action_of(finding, summary).or(finding.script.as_ref());
    let mut place: Vec<&str> =
        script.into_iter().chain(&finding.step).map(String::as_str).collect();
    // A step has `*` where its action's name has `{id}`.
    place.dedup_by(|step, action| **step == action.replace("{id}", "*") || step == action);
    place.join(" > ") + &condition(finding).map(|own| format!("   ({own})")).unwrap_or_default()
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

fn first_few(names: &[String]) -> String {
    match names.split_at_checked(SHOWN_HOLDERS) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

pub(crate) fn impact(finding: &Finding) -> String {
    let held = finding.retained_bytes.map(|bytes| format!("holds {} now", size(bytes)));
    let kind =
        finding.entry_class.as_ref().map(|class| format!(" such as {class}")).unwrap_or_default();
    let entries =
        finding.entries.map(|count| format!("has {} entries{kind}", grouped(count as f64)));
    let gain = finding
        .bytes_per_second
        .map(|bytes| format!("gained {} an hour", size((bytes * 3_600.0) as u64)));
    held.into_iter()
        .chain(entries)
        .chain(gain)
        .chain(exhaustion(finding))
        .collect::<Vec<_>>()
        .join("; ")
}

pub(crate) fn exhaustion(finding: &Finding) -> Option<String> {
    let end = finding.exhaustion.as_ref()?;
    let what = match finding.kind {
        Kind::Heap => "the heap is full",
        Kind::Pool => "the pool is dry",
        _ => "no descriptor is left",
    };
    let is_whole = |&&(seconds, ..): &&(f64, _, _)| end.rounds_per_second * seconds > 0.999;
    let &(seconds, unit, _) = TIME_UNITS.iter().rfind(is_whole).unwrap_or(&TIME_UNITS[0]);
    let rate = counted((end.rounds_per_second * seconds * 10.0).round() / 10.0, "round", "rounds");
    Some(format!("{what} after {} at {rate} per {unit}", time_to(end)))
}

pub(crate) fn time_to(end: &Exhaustion) -> String {
    let is_enough = |&&(seconds, ..): &&(f64, _, _)| end.seconds >= seconds;
    let &(seconds, one, many) = TIME_UNITS.iter().find(is_enough).unwrap_or(&TIME_UNITS[4]);
    counted((end.seconds / seconds).round(), one, many)
}

/// A whole number, with commas between its thousands.
pub(crate) fn grouped(number: f64) -> String {
    indicatif::HumanCount(number.round() as u64).to_string()
}

pub(crate) fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

pub(crate) fn suspect(finding: &Finding) -> String {
    format!("suspect: {}   {}", finding.headline, rate(finding))
}

pub(crate) fn units(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Thread => ("thread", "threads"),
        Kind::File | Kind::Socket => ("descriptor", "descriptors"),
        Kind::Classloader => ("class", "classes"),
        Kind::Pool => ("loan", "loans"),
        Kind::Native => ("block", "blocks"),
        _ => ("entry", "entries"),
    }
}

/// Such as `+1 entry, +716 B`.
pub(crate) fn gains(kind: Kind, objects: Option<f64>, bytes: Option<f64>) -> Option<String> {
    let (one, many) = units(kind);
    let objects = objects.filter(|&count| count > 0.0).map(|count| counted(count, one, many));
    let all = objects.into_iter().chain(bytes.map(|bytes| size(bytes as u64)));
    all.map(|gain| format!("+{gain}")).reduce(|all, one| format!("{all}, {one}"))
}

pub(crate) fn rate(finding: &Finding) -> String {
    let gains = gains(finding.kind, finding.objects_per_round, finding.bytes_per_round);
    let period = if finding.verdict == Verdict::Session { "session" } else { "round" };
    match (gains, finding.heap_share) {
        (None, Some(share)) => format!("{:.0}% of the heap", share * 100.0),
        (None, None) => "it grew".into(),
        (Some(gains), _) => format!("{gains} a {period}"),
    }
}

pub(crate) fn counted(count: f64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1.0 { one } else { many })
}

fn path(steps: &[String]) -> String {
    match steps.len().checked_sub(SHOWN_STEPS) {
        Some(start @ 2..) => format!("... > {}", steps[start..].join(" > ")),
        _ => steps.join(" > "),
    }
}

/// The app's frames; or, if there is none, the innermost.
fn stack(frames: &[Frame]) -> String {
    let shown = frames.iter().take_while(|own| own.in_app == frames[0].in_app).take(SHOWN_FRAMES);
    shown.map(frame).collect::<Vec<_>>().join(" < ")
}

pub(crate) fn frame(frame: &Frame) -> String {
    let class = frame.class.rsplit('.').next().unwrap_or_default();
    format!("{class}.{}({})", frame.method, place(frame))
}

pub(crate) fn place(frame: &Frame) -> String {
    let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line}", frame.file.as_deref().unwrap_or("unknown source"))
}

/// Without control characters, since text from a page, a dump or a script must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}
