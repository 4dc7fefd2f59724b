//! Names the app's fields and lines.

use run::{Finding, Frame, Kind};

const SHOWN_FRAMES: usize = 3;
/// The end of a path says most.
const SHOWN_STEPS: usize = 4;
const SHOWN_NAMES: usize = 3;

/// The line to mend: where its objects are stored; or, where that is no line of the app's and the
/// other is, where they are made.
pub(crate) fn origin(finding: &Finding) -> &[Frame] {
    let rank = |frames: &[Frame]| frames.first().map(|own| own.in_app);
    let (stored, made) = (&finding.stored_at, &finding.allocated_at);
    if rank(made) > rank(stored) { made } else { stored }
}

/// Such as `Audit.java:22`.
pub(crate) fn line(finding: &Finding) -> Option<String> {
    origin(finding).first().map(place)
}

/// The headline without its package.
pub(crate) fn short_name(finding: &Finding) -> &str {
    let name = &finding.headline;
    let dot = name.rmatch_indices('.').nth(1).filter(|_| !name.contains(' '));
    &name[dot.map_or(0, |(at, _)| at + 1)..]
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

pub(super) fn removal(finding: &Finding) -> Option<String> {
    let places = first_few(&finding.removed_at.iter().map(frame).collect::<Vec<_>>());
    Some(match (places, finding.removal_ran) {
        (None, Some(false)) => "nowhere: no code removes from this field".into(),
        (None, _) => return None,
        (Some(places), Some(false)) => format!("only at {places}, which never ran while it grew"),
        (Some(places), Some(true)) if finding.removed_at.len() > 1 => {
            format!("at {places}, of which some ran")
        }
        (Some(places), Some(true)) => format!("at {places}, which ran"),
        (Some(places), None) => format!("at {places}"),
    })
}

/// The last step that is its field. The field of a `ThreadLocal` is not on the path to its values.
pub(crate) fn holder_in_path(finding: &Finding) -> Option<usize> {
    step_of_field(finding)
        .or(last_step_named(finding, "[each thread]"))
        .or(last_step_named(finding, "[each class]"))
}

/// The class of what the field refers to, such as `HashMap`. An inner class's name tells little.
pub(super) fn class_of_holder(finding: &Finding) -> Option<&str> {
    Some(finding.path[step_of_field(finding)?].split_once(": ")?.1).filter(|own| !own.contains('$'))
}

fn step_of_field(finding: &Finding) -> Option<usize> {
    last_step_named(finding, finding.holder.as_ref()?.rsplit('.').next()?)
}

fn last_step_named(finding: &Finding, wanted: &str) -> Option<usize> {
    let is_named = |name: &str| name.rsplit('.').next() == Some(wanted);
    finding.path.iter().rposition(|step| step.split(": ").next().is_some_and(is_named))
}

pub(super) fn first_few(names: &[String]) -> Option<String> {
    match names.split_at_checked(SHOWN_NAMES) {
        Some((shown, rest @ [_, ..])) => {
            Some(format!("{} and {} more", shown.join(", "), rest.len()))
        }
        _ => (!names.is_empty()).then(|| names.join(", ")),
    }
}

pub(super) fn path(steps: &[String]) -> Option<String> {
    match steps.len().checked_sub(SHOWN_STEPS) {
        Some(start @ 2..) => Some(format!("... > {}", steps[start..].join(" > "))),
        _ => (!steps.is_empty()).then(|| steps.join(" > ")),
    }
}

/// The app's frames; or, if there is none, the innermost.
pub(super) fn stack(frames: &[Frame]) -> Option<String> {
    let in_app = frames.first()?.in_app;
    let shown = frames.iter().take_while(|own| own.in_app == in_app).take(SHOWN_FRAMES);
    Some(shown.map(frame).collect::<Vec<_>>().join(" < "))
}

pub(crate) fn frame(frame: &Frame) -> String {
    let class = frame.class.rsplit('.').next().unwrap_or_default();
    format!("{class}.{}({})", frame.method, place(frame))
}

pub(super) fn place(frame: &Frame) -> String {
    let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line}", frame.file.as_deref().unwrap_or("unknown source"))
}
