//! What a run is measured against: the leaks and the untested actions that a team has accepted, and
//! the actions that were tested before. It comes from a file, or from an earlier run.

mod editing;
mod expiry;
mod known;
mod matching;

use std::collections::{BTreeMap, BTreeSet};

use run::{Status, Verdict};
use serde::{Deserialize, Serialize};

use crate::status::{has_verdict, is_open};
use crate::{Error, Report};
pub(crate) use expiry::Expiry;
pub(crate) use known::{Known, route_of};
pub(crate) use matching::{is_worse, pair};

const FORMAT_VERSION: i64 = 2;

/// Leaks that are known, and actions that were tested.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    #[serde(default, skip_serializing, rename = "format_version")]
    _format_version: u64,
    #[serde(default)]
    pub(crate) accepted: Vec<Known>,
    #[serde(default)]
    pub(crate) untested: Vec<Untested>,
    /// By `hunt`, or by the name of a soak's script.
    #[serde(default)]
    pub(crate) tested: BTreeMap<String, BTreeSet<String>>,
    /// Of a run: all its actions and scripts.
    #[serde(skip)]
    statuses: BTreeMap<String, Status>,
    /// Of a run: its key in `tested`, unless it was cut off or has only a part of the suite.
    #[serde(skip)]
    pub(crate) whole_suite: Option<String>,
    /// For what is added to a file.
    #[serde(skip)]
    expiry: Option<Expiry>,
}

/// An action or a script that may go without a verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Untested {
    pub(crate) action: String,
    pub(crate) reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expires: Option<Expiry>,
}

impl Baseline {
    /// The leaks of a run, and the actions that it has tested.
    pub fn of(report: &Report) -> Self {
        let whole = &report.whole;
        let leaks = whole.with(Verdict::Leak).flat_map(|leak| Known::all_of(leak, whole));
        let actions = whole.coverage.actions().iter().map(|own| (own.name.clone(), own.status));
        let scripts =
            whole.listed_scripts().filter(|own| whole.coverage.written_to(&own.name).is_none());
        let statuses = scripts.map(|own| (own.name.clone(), own.status)).chain(actions).collect();
        // A script may be renamed or split, so only its requests are kept.
        let requests = whole.coverage.with(has_verdict).filter(|own| own.method.is_some());
        let suite = match whole.started.command.as_str() {
            "hunt" => Some("hunt".to_owned()),
            "soak" if report.parts.len() == 1 => whole.started.scripts.first().cloned(),
            _ => None,
        };
        let has_ended =
            whole.finished.as_ref().is_some_and(|own| !own.interrupted && own.error.is_none());
        let names: BTreeSet<String> = requests.map(|own| own.name.clone()).collect();
        Self {
            accepted: leaks.collect(),
            tested: suite
                .iter()
                .filter(|_| !names.is_empty())
                .map(|own| (own.clone(), names.clone()))
                .collect(),
            statuses,
            whole_suite: suite.filter(|_| has_ended && report.has_all_shards()),
            ..Self::default()
        }
    }

    /// Reads a baseline file.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        let refuse = |error: toml::de::Error| Error::Baseline(error.to_string());
        let version = text
            .parse::<toml::Table>()
            .map_err(refuse)?
            .get("format_version")
            .and_then(|own| own.as_integer());
        if let Some(newer) = version.filter(|&own| own > FORMAT_VERSION) {
            return Err(Error::Baseline(format!(
                "it has format version {newer}, which needs a newer leakhound"
            )));
        }
        let mut baseline: Self = toml::from_str(text).map_err(refuse)?;
        for known in &mut baseline.accepted {
            known.fingerprint = known.fingerprint.trim().to_lowercase();
            known.check().map_err(Error::Baseline)?;
        }
        for Untested { action, reason, .. } in &mut baseline.untested {
            *action = action.trim().into();
            if reason.trim().is_empty() {
                return Err(Error::Baseline(format!("{action} is accepted without a reason")));
            }
        }
        Ok(baseline)
    }

    /// The names of the actions and scripts that may go without a verdict today.
    pub fn accepted_untested(&self) -> Vec<String> {
        let valid = self.untested.iter().filter(|own| !Expiry::is_past(&own.expires));
        valid.map(|own| own.action.clone()).collect()
    }

    /// The holders of its leaks.
    pub fn accepted_holders(&self) -> Vec<String> {
        self.accepted
            .iter()
            .map(|own| own.holder.as_ref().unwrap_or(&own.headline).clone())
            .collect()
    }

    /// What `before` has as tested in this run's suite, and this run has no verdict on. An action
    /// that it has not found at all has no status.
    pub(crate) fn lost_since(&self, before: &Self) -> Vec<(String, Option<Status>)> {
        let tested = self.whole_suite.as_ref().and_then(|suite| before.tested.get(suite));
        // Which values a link has in its query depends on the app's data.
        let has_twin = |name: &String| {
            let route = name.split_once(" (?").map(|(route, _)| route);
            let mut tested = self.tested.values().flatten();
            route.is_some() && tested.any(|own| own.split(" (").next() == route)
        };
        let all = tested
            .into_iter()
            .flatten()
            .map(|name| (name.clone(), self.statuses.get(name).copied()));
        all.filter(|(name, status)| status.map_or(!has_twin(name), |own| !has_verdict(own)))
            .collect()
    }

    /// Of a run: what became of an action or a script.
    pub(crate) fn status_of(&self, name: &str) -> Option<Status> {
        self.statuses.get(name).copied()
    }

    /// Of a run: the names of what has no verdict, each with its status.
    fn open(&self) -> impl Iterator<Item = (&String, Status)> {
        self.statuses.iter().map(|(name, &status)| (name, status)).filter(|own| is_open(own.1))
    }
}
