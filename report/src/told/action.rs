//! Names what a user does to grow a finding.

use run::{CoveredAction, Finding, Provocation};

use super::listed;
use crate::Summary;
use crate::comparison::sends;

/// The verbs that a step's description begins with.
const GERUNDS: [(&str, &str); 19] = [
    ("accept", "accepting"),
    ("check", "checking"),
    ("click", "clicking"),
    ("close", "closing"),
    ("dismiss", "dismissing"),
    ("double-click", "double-clicking"),
    ("drag", "dragging"),
    ("go", "going"),
    ("hover", "hovering"),
    ("open", "opening"),
    ("press", "pressing"),
    ("scroll", "scrolling"),
    ("select", "selecting"),
    ("start", "starting"),
    ("submit", "submitting"),
    ("switch", "switching"),
    ("type", "typing"),
    ("uncheck", "unchecking"),
    ("upload", "uploading"),
];
const LONGEST_DESCRIPTION: usize = 160;

/// Such as `clicking the "Buy" button (POST /order)`. `None` if no action is known.
pub(crate) fn name(
    script: Option<&String>,
    step: &Option<String>,
    summary: &Summary,
) -> Option<String> {
    let action = script.and_then(|own| summary.coverage.written_to(own));
    let own = action.map(request_of);
    let request = match (&own, step) {
        (Some(own), Some(step)) if !stands_for(own, step) => Some(step),
        _ => own.as_ref().or(step.as_ref()),
    };
    let walked = || {
        let steps = &summary.walks.get(script?)?.steps;
        Some(&steps.iter().find(|own| sends(step, &own.requests))?.description)
    };
    let description = action.and_then(|own| own.description.as_ref()).or_else(walked);
    Some(match (description, request) {
        (Some(words), Some(request))
            if words.strip_prefix("open") == Some(request.trim_start_matches("GET")) =>
        {
            doing(words)
        }
        (Some(words), Some(request)) if words != request => format!("{} ({request})", doing(words)),
        (Some(words), None) => doing(words),
        (_, Some(request)) if is_a_request(request) => format!("the request {request}"),
        (_, Some(words)) => doing(words),
        (None, None) => match last_step(script?, summary) {
            Some(words) => format!("the way that ends with {}", doing(words)),
            None => format!("running {}", script?),
        },
    })
}

pub(crate) fn of(finding: &Finding, summary: &Summary) -> Option<String> {
    name(finding.script.as_ref(), &finding.step, summary)
}

/// Of a script that the run has written, since that has no name of its own.
fn last_step<'s>(script: &String, summary: &'s Summary) -> Option<&'s String> {
    let walk = summary.walks.get(script).filter(|_| !is_the_users(script, summary))?;
    Some(&walk.steps.iter().rfind(|own| !own.requests.is_empty())?.description)
}

/// Its name may also list its parameters.
fn request_of(action: &CoveredAction) -> String {
    let request = action.method.as_ref().zip(action.route.as_ref());
    request.map_or_else(|| action.name.clone(), |(method, route)| format!("{method} {route}"))
}

/// A step has an id, or `*`, where its action's route has `{id}`.
fn stands_for(request: &str, step: &String) -> bool {
    sends(&Some(request.replace("{id}", "*")), std::slice::from_ref(step))
}

fn is_a_request(name: &str) -> bool {
    name.split_once(' ')
        .is_some_and(|(method, _)| method.chars().all(|own| own.is_ascii_uppercase()))
}

/// What is no step of the browser's, such as an operation's title in a spec, is quoted.
fn doing(description: &str) -> String {
    let description = format!("{description:.LONGEST_DESCRIPTION$}");
    let (verb, rest) = description.split_once(' ').unwrap_or_default();
    match GERUNDS.iter().find(|(own, _)| *own == verb) {
        Some((_, gerund)) => format!("{gerund} {rest}"),
        None => format!("\"{}\"", description.trim_end_matches('.')),
    }
}

/// The page on which the exploration first took its action.
pub(super) fn page(finding: &Finding, summary: &Summary) -> Option<String> {
    let words = summary.coverage.written_to(finding.script.as_ref()?)?.description.as_ref()?;
    let taken = summary.exploration.transitions.iter().filter(|((_, action, _), taken)| {
        action == words && (finding.step.is_none() || sends(&finding.step, &taken.requests))
    });
    let ((from, ..), _) = taken.min_by_key(|(_, taken)| taken.first)?;
    Some(format!("{:.LONGEST_DESCRIPTION$}", summary.exploration.states.get(*from)?.url))
}

/// The user's own script. The name of a file that the run has written tells a reader nothing.
pub(super) fn script<'f>(finding: &'f Finding, summary: &Summary) -> Option<&'f String> {
    let script = finding.script.as_ref().filter(|_| finding.step.is_some());
    script.filter(|name| is_the_users(name, summary))
}

fn is_the_users(script: &String, summary: &Summary) -> bool {
    summary.coverage.written_to(script).is_none()
        && (summary.started.scripts.contains(script) || !summary.exploration.has_begun())
}

/// What the request must have for it to grow.
pub(super) fn inputs(finding: &Finding) -> Option<String> {
    if finding.provocation == Some(Provocation::BadValues) {
        return listed(&finding.inputs);
    }
    let named = |input: &String| match input.split_once(" value ") {
        Some(("typed", field)) => format!("the field \"{field}\""),
        Some(("query", name)) => format!("the parameter \"{name}\""),
        _ => format!("the {input}"),
    };
    let inputs: Vec<_> = finding.inputs.iter().map(named).collect();
    Some(format!("something new in {} each time", listed(&inputs)?))
}
