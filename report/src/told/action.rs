//! Names what a user does to grow a finding.

use run::{Finding, Provocation};

use super::listed;
use crate::Summary;
use crate::comparison::sends;

/// The verbs that a step's description begins with.
const GERUNDS: [(&str, &str); 17] = [
    ("accept", "accepting"),
    ("check", "checking"),
    ("click", "clicking"),
    ("close", "closing"),
    ("dismiss", "dismissing"),
    ("double-click", "double-clicking"),
    ("drag", "dragging"),
    ("hover", "hovering"),
    ("open", "opening"),
    ("press", "pressing"),
    ("scroll", "scrolling"),
    ("select", "selecting"),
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
    let request = match (action, step) {
        // A step has `*` where its action's name has `{id}`.
        (Some(own), Some(step)) if *step != own.name.replace("{id}", "*") => Some(step),
        (Some(own), _) => Some(&own.name),
        (None, step) => step.as_ref(),
    };
    let walked = || {
        let steps = &summary.walks.get(script?)?.steps;
        Some(&steps.iter().find(|own| sends(step, &own.requests))?.description)
    };
    let description = action.and_then(|own| own.description.as_ref()).or_else(walked);
    Some(match (description, request) {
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
    let inputs = listed(&finding.inputs)?;
    Some(match finding.provocation {
        Some(Provocation::BadValues) => inputs,
        _ => format!("a new value each time for {inputs}"),
    })
}
