//! A run beside a baseline: which leaks are new or worse, and which actions are no longer tested.

mod retested;
mod wording;

use std::collections::BTreeSet;

use run::{Finding, Status, Verdict};
use serde_json::{Value, json};

use crate::baseline::{Expiry, Known, Untested, is_worse, pair};
use crate::status::{has_verdict, is_open};
use crate::{Baseline, Report, Summary};
use retested::is_retested;
pub(crate) use retested::sends;

/// How a place of a leak stands to the baseline, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    New,
    Worse,
    Expired,
    Unchanged,
}

/// A place of one of the run's leaks.
pub(crate) struct Found {
    pub(crate) leak: Known,
    pub(crate) change: Change,
    /// The baseline's entry for it.
    pub(crate) entry: Option<Known>,
}

/// An action that the baseline has as tested, and that has no verdict in this run.
pub(crate) struct Lost {
    pub(crate) action: String,
    /// `None` if it was not found at all.
    pub(crate) status: Option<Status>,
    pub(crate) reason: Option<String>,
}

#[derive(Default)]
pub(crate) struct Comparison {
    pub(crate) found: Vec<Found>,
    /// With their positions in the baseline.
    pub(crate) fixed: Vec<(usize, Known)>,
    /// Not found, but not tested to the end either.
    pub(crate) unsettled: Vec<Known>,
    pub(crate) lost: Vec<Lost>,
    /// The entries that keep an action without a verdict from failing the run.
    pub(crate) untested: Vec<Untested>,
    /// The entries for actions that have a verdict by now.
    pub(crate) tested_after_all: Vec<Untested>,
}

impl Comparison {
    pub(crate) fn of(report: &Report, baseline: &Baseline) -> Self {
        let (mut comparison, now, whole) = (Self::default(), Baseline::of(report), &report.whole);
        let pairs = pair(&now.accepted, &baseline.accepted);
        for (leak, entries) in now.accepted.iter().zip(&pairs) {
            let entries = entries.iter().map(|&at| &baseline.accepted[at]);
            let best = entries.map(|entry| (change_of(leak, entry), entry)).max_by_key(|own| own.0);
            let (change, entry) =
                best.map_or((Change::New, None), |(own, entry)| (own, Some(entry.clone())));
            comparison.found.push(Found { leak: leak.clone(), change, entry });
        }
        let entries = baseline.accepted.iter().cloned().enumerate();
        for (at, entry) in entries.filter(|(at, _)| pairs.iter().all(|own| !own.contains(at))) {
            // A place whose stack could not be taken may well be this one.
            let is_open =
                whole.with(Verdict::Inconclusive).any(|own| own.fingerprint == entry.fingerprint)
                    || now.accepted.iter().any(|own| {
                        own.fingerprint == entry.fingerprint
                            && own.stored_by.as_ref().is_some_and(Vec::is_empty)
                    });
            match !is_open && is_retested(&entry, report) {
                true => comparison.fixed.push((at, entry)),
                false => comparison.unsettled.push(entry),
            }
        }
        let valid = baseline.accepted_untested();
        for entry in &baseline.untested {
            match now.status_of(&entry.action) {
                Some(own) if has_verdict(own) => comparison.tested_after_all.push(entry.clone()),
                Some(own) if is_open(own) && valid.contains(&entry.action) => {
                    comparison.untested.push(entry.clone())
                }
                _ => {}
            }
        }
        let lost = now.lost_since(baseline).into_iter().filter(|(name, _)| !valid.contains(name));
        comparison.lost.extend(lost.map(|(action, status)| {
            let covered = whole.coverage.actions().iter().find(|own| own.name == action);
            Lost { reason: covered.and_then(|own| own.reason.clone()), action, status }
        }));
        comparison
    }

    /// Tells the summary what does not fail the run, and what does beside its own results.
    pub(crate) fn apply_to(&self, summary: &mut Summary) {
        let accepted = summary.findings.iter().filter(|own| self.excuse(own).is_some());
        summary.accepted = accepted.map(|own| own.fingerprint.clone()).collect();
        summary.accepted_untested = self.untested.iter().map(|own| own.action.clone()).collect();
        summary.lacks_actions = self.gone().next().is_some();
    }

    pub(crate) fn places_of<'c>(&'c self, finding: &'c Finding) -> impl Iterator<Item = &'c Found> {
        self.found.iter().filter(|own| own.leak.fingerprint == finding.fingerprint)
    }

    /// The place that says most of how a leak stands.
    pub(crate) fn gravest_of<'c>(&'c self, finding: &'c Finding) -> Option<&'c Found> {
        self.places_of(finding).min_by_key(|own| own.change)
    }

    /// Why a finding does not fail the run, if it does not.
    pub(crate) fn excuse<'c>(&'c self, finding: &'c Finding) -> Option<&'c str> {
        let entry = match self.gravest_of(finding) {
            Some(found) => found.entry.as_ref().filter(|_| found.change == Change::Unchanged),
            None => self.unsettled.iter().find(|own| {
                own.fingerprint == finding.fingerprint && !Expiry::is_past(&own.expires)
            }),
        };
        entry.map(|own| own.reason.as_deref().unwrap_or("the baseline had it too"))
    }

    pub(crate) fn with(&self, change: Change) -> impl Iterator<Item = &Found> {
        self.found.iter().filter(move |own| own.change == change)
    }

    pub(crate) fn gone(&self) -> impl Iterator<Item = &Lost> {
        self.lost.iter().filter(|own| own.status.is_none())
    }

    /// How many of the run's leaks have a place with this change.
    pub(crate) fn leaks_with(&self, change: Change) -> usize {
        self.with(change).map(|own| &own.leak.fingerprint).collect::<BTreeSet<_>>().len()
    }

    pub(crate) fn to_json(&self) -> Value {
        let row = |Found { leak, entry, .. }: &Found| {
            let mut row = json!(leak);
            row["stored_at"] = json!(leak.place.as_ref().map(|own| &own.stored_at));
            row["script"] = json!(
                leak.script.as_ref().or(leak.place.as_ref().and_then(|own| own.scripts.first()))
            );
            row["reason"] = json!(entry.as_ref().and_then(|own| own.reason.as_ref()));
            row["accepted"] = json!(entry);
            row
        };
        let lost = |own: &Lost| {
            let status = own.status.map_or(json!("gone"), |status| json!(status));
            json!({ "action": own.action, "status": status, "reason": own.reason })
        };
        let mut document = json!({
            "fixed": Vec::from_iter(self.fixed.iter().map(|(_, entry)| entry)),
            "unsettled": self.unsettled,
            "lost": Vec::from_iter(self.lost.iter().map(lost)),
            "untested": self.untested,
        });
        for change in Change::ALL {
            document[change.title()] = self.with(change).map(row).collect();
        }
        document
    }
}

fn change_of(leak: &Known, entry: &Known) -> Change {
    match (is_worse(leak, entry), Expiry::is_past(&entry.expires)) {
        (true, _) => Change::Worse,
        (_, true) => Change::Expired,
        _ => Change::Unchanged,
    }
}
