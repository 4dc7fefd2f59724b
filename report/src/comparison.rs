//! A run's leaks beside those of a baseline.

use std::collections::BTreeMap;

use run::{CoveredAction, Finding, Verdict};
use serde_json::{Value, json};

use crate::baseline::Known;
use crate::status::{has_verdict, is_open};
use crate::{Baseline, Report, Summary};

#[derive(Default)]
pub(crate) struct Comparison {
    pub(crate) known: BTreeMap<String, Known>,
    pub(crate) fixed: Vec<Known>,
    /// Not found, but not tested to the end either.
    pub(crate) unsettled: Vec<Known>,
}

impl Comparison {
    pub(crate) fn of(now: &Report, baseline: &Baseline) -> Self {
        let mut comparison = Self::default();
        for leak in baseline.accepted.iter().cloned() {
            comparison.known.insert(leak.fingerprint.clone(), leak.clone());
            let same = now.whole.findings.iter().find(|own| own.fingerprint == leak.fingerprint);
            match same.map(|finding| finding.verdict) {
                Some(Verdict::Leak) => {}
                Some(Verdict::Inconclusive) => comparison.unsettled.push(leak),
                _ if is_retested(&leak, now) => comparison.fixed.push(leak),
                _ => comparison.unsettled.push(leak),
            }
        }
        comparison
    }

    /// The new leaks, and the unchanged ones.
    pub(crate) fn leaks_of(&self, summary: &Summary) -> (Vec<Known>, Vec<Known>) {
        let known = |leak: &Finding| self.known.get(&leak.fingerprint).cloned();
        let leaks = || summary.with(Verdict::Leak);
        let new = leaks().filter(|leak| known(leak).is_none()).map(|leak| Known::of(leak, summary));
        (new.collect(), leaks().filter_map(known).collect())
    }

    pub(crate) fn to_json(&self, summary: &Summary) -> Value {
        let (new, unchanged) = self.leaks_of(summary);
        json!({ "new": new, "unchanged": unchanged, "fixed": self.fixed, "unsettled": self.unsettled })
    }

    pub(crate) fn to_text(&self, summary: &Summary) -> String {
        let (new, unchanged) = self.leaks_of(summary);
        let groups = [
            ("new", &new),
            ("unchanged", &unchanged),
            ("fixed", &self.fixed),
            ("unsettled", &self.unsettled),
        ];
        let tally = groups.map(|(title, all)| format!("{} {title}", all.len())).join(", ");
        let lines = groups.iter().flat_map(|(title, all)| {
            all.iter().map(move |leak| format!("  {title:<10} {}\n", leak.headline))
        });
        format!("Against the baseline: {tally}.\n{}", lines.collect::<String>())
    }
}

/// Whether the actions that could grow it have a verdict, or else a script that did.
fn is_retested(leak: &Known, now: &Report) -> bool {
    let actions = now.whole.coverage.actions().iter().filter(|own| could_grow(own, leak));
    let statuses: Vec<_> = actions.map(|action| action.status).collect();
    let are_judged = !statuses.is_empty() && statuses.iter().copied().all(has_verdict);
    are_judged || (!statuses.into_iter().any(is_open) && is_retested_by_a_script(leak, now))
}

/// A leak that names no action is known by its request, which several actions may share.
fn could_grow(action: &CoveredAction, leak: &Known) -> bool {
    if let Some(name) = &leak.action {
        return *name == action.name;
    }
    let request = action.method.as_ref().zip(action.route.as_ref()).map(|(method, route)| {
        let segments = route.split('/').map(|own| if own.starts_with('{') { "*" } else { own });
        format!("{method} {}", segments.collect::<Vec<_>>().join("/"))
    });
    leak.step.as_ref().is_some_and(|step| *step == action.name || Some(step) == request.as_ref())
}

/// Whether its script or its regression test has a verdict, or another script with its request,
/// as the trips of a new exploration are. An action's file does not count, since it also has the
/// requests that were sent only once.
fn is_retested_by_a_script(leak: &Known, now: &Report) -> bool {
    let is_same = |name: &str, other: &Option<String>| {
        other
            .as_deref()
            .is_some_and(|own| own.trim_start_matches("./") == name.trim_start_matches("./"))
    };
    let sends_its_request = |name: &str| {
        let walks = now.parts.iter().filter_map(|part| part.summary.walks.get(name));
        let mut steps = walks.flat_map(|walk| &walk.steps);
        now.whole.exploration.has_begun() && steps.any(|step| sends(&leak.step, &step.requests))
    };
    let judged = now.whole.listed_scripts().filter(|own| has_verdict(own.status));
    judged.map(|script| script.name.as_str()).any(|name| {
        is_same(name, &leak.script) || is_same(name, &leak.scenario) || sends_its_request(name)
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
