//! Whether a run that has not found a known leak would have found it.

use run::CoveredAction;

use crate::Report;
use crate::baseline::{Known, route_of};
use crate::status::{has_verdict, is_open};

/// Whether the actions that could grow it have a verdict, or else a script that did.
pub(super) fn is_retested(leak: &Known, now: &Report) -> bool {
    let passed_over = &now.whole.passed_over;
    let is_left_out = |input: &String| passed_over.inputs.iter().any(|own| input.starts_with(own));
    let could_grow = |own: &&CoveredAction| could_grow(own, leak);
    let actions: Vec<_> = now.whole.coverage.actions().iter().filter(could_grow).collect();
    let are_judged = !actions.is_empty() && actions.iter().all(|own| has_verdict(own.status));
    let is_open = actions.iter().any(|own| is_open(own.status));
    let is_its_test = |own: &&CoveredAction| is_same_file(&own.name, &leak.scenario);
    let mut tests = now.whole.coverage.with(has_verdict).filter(is_its_test).chain(actions);
    !passed_over.headlines.contains(&leak.headline)
        && !leak.inputs.iter().any(is_left_out)
        && leak.provocation.is_none_or(|wanted| tests.any(|own| own.provocations.contains(&wanted)))
        && (are_judged || (!is_open && is_retested_by_a_script(leak, now)))
}

/// A leak that names no action is known by its request, which several actions may share.
fn could_grow(action: &CoveredAction, leak: &Known) -> bool {
    match (&leak.action, &leak.step) {
        (Some(name), _) => *name == action.name,
        (None, Some(step)) => *step == action.name || request_of(action) == Some(route_of(step)),
        (None, None) => false,
    }
}

fn request_of(action: &CoveredAction) -> Option<String> {
    Some(route_of(&format!("{} {}", action.method.as_ref()?, action.route.as_ref()?)))
}

fn is_same_file(name: &str, other: &Option<String>) -> bool {
    other
        .as_deref()
        .is_some_and(|own| own.trim_start_matches("./") == name.trim_start_matches("./"))
}

/// Whether its script or its regression test has a verdict, or another script with its request,
/// as the trips of a new exploration are. An action's file does not count, since it also has the
/// requests that were sent only once.
fn is_retested_by_a_script(leak: &Known, now: &Report) -> bool {
    let sends_its_request = |name: &str| {
        let walks = now.parts.iter().filter_map(|part| part.summary.walks.get(name));
        let mut steps = walks.flat_map(|walk| &walk.steps);
        now.whole.exploration.has_begun() && steps.any(|step| sends(&leak.step, &step.requests))
    };
    // A script of the same name may no longer send that request.
    let may_send_it = leak.step.as_ref().is_none_or(|step| {
        let mut routes = now.whole.coverage.with(has_verdict).filter_map(request_of).peekable();
        routes.peek().is_none() || routes.any(|own| sends(&Some(own), std::slice::from_ref(step)))
    });
    let judged = now.whole.listed_scripts().filter(|own| has_verdict(own.status));
    judged.map(|script| script.name.as_str()).any(|name| {
        (is_same_file(name, &leak.script) && may_send_it)
            || is_same_file(name, &leak.scenario)
            || sends_its_request(name)
    })
}

/// Whether one of the requests is a finding's step, in which `*` stands for a value that changes.
pub(crate) fn sends(step: &Option<String>, requests: &[String]) -> bool {
    let fits = |pattern: &str, request: &str| {
        let (wanted, given) = (pattern.split('/'), request.split('/'));
        wanted.clone().count() == given.clone().count()
            && wanted.zip(given).all(|(wanted, given)| match wanted.split_once('*') {
                Some((start, end)) => {
                    given.starts_with(start)
                        && given.ends_with(end.rsplit('*').next().unwrap_or(end))
                }
                None => wanted == given,
            })
    };
    step.as_ref().is_some_and(|step| requests.iter().any(|request| fits(step, request)))
}
