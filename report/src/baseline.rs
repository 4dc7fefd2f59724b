//! The leaks that do not fail a run: an earlier run's, or those that a team has accepted in a file.

use run::{Finding, Verdict};
use serde::{Deserialize, Serialize};

use crate::{Error, Report, Summary};

const FORMAT_VERSION: u64 = 1;

/// Leaks that are known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    #[serde(default, skip_serializing, rename = "format_version")]
    _format_version: u64,
    #[serde(default)]
    pub(crate) accepted: Vec<Known>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known {
    pub(crate) fingerprint: String,
    #[serde(default)]
    pub(crate) headline: String,
    pub(crate) reason: Option<String>,
    /// These tell whether a run has tested it.
    pub(crate) script: Option<String>,
    pub(crate) step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) action: Option<String>,
    #[serde(skip)]
    pub(crate) scenario: Option<String>,
}

impl Known {
    pub(crate) fn of(leak: &Finding, summary: &Summary) -> Self {
        let action = summary.action_of(leak).map(|own| own.name.clone());
        let Finding { fingerprint, headline, script, step, scenario, .. } = leak.clone();
        Self { fingerprint, headline, reason: None, script, step, action, scenario }
    }
}

impl Baseline {
    /// The leaks of a run.
    pub fn of(report: &Report) -> Self {
        let leaks = report.whole.with(Verdict::Leak);
        Self {
            accepted: leaks.map(|own| Known::of(own, &report.whole)).collect(),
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
        if let Some(newer) = version.filter(|&own| own > FORMAT_VERSION as i64) {
            return Err(Error::Baseline(format!(
                "it has format version {newer}, which needs a newer leakhound"
            )));
        }
        let mut baseline: Self = toml::from_str(text).map_err(refuse)?;
        for known in &mut baseline.accepted {
            known.fingerprint = known.fingerprint.trim().to_lowercase();
            let Known { fingerprint, reason, .. } = &*known;
            if fingerprint.len() != 16 || !fingerprint.chars().all(|own| own.is_ascii_hexdigit()) {
                return Err(Error::Baseline(format!(
                    "`{fingerprint}` is no fingerprint, which has 16 hex digits"
                )));
            }
            if reason.as_ref().is_none_or(|own| own.trim().is_empty()) {
                return Err(Error::Baseline(format!("{fingerprint} is accepted without a reason")));
            }
        }
        Ok(baseline)
    }

    /// A baseline file's text with these leaks added, and their headlines. `wanted` has ends of
    /// headlines, or fingerprints; with none, all are added.
    pub fn add_to(
        self,
        text: &str,
        wanted: &[String],
        reason: &str,
    ) -> Result<(String, Vec<String>), Error> {
        let is_named = |leak: &Known, name: &String| {
            leak.fingerprint == *name
                || leak.headline == *name
                || leak.headline.ends_with(&format!(".{name}"))
        };
        if let Some(name) =
            wanted.iter().find(|name| !self.accepted.iter().any(|leak| is_named(leak, name)))
        {
            return Err(Error::Baseline(format!("the run has no leak {name}")));
        }
        let (old, mut new) = (Self::from_toml(text)?, self);
        new.accepted.retain(|leak| {
            (wanted.is_empty() || wanted.iter().any(|name| is_named(leak, name)))
                && old.accepted.iter().all(|known| known.fingerprint != leak.fingerprint)
        });
        new.accepted.iter_mut().for_each(|leak| leak.reason = Some(reason.into()));
        let mut text = match text.trim().is_empty() {
            true => format!("format_version = {FORMAT_VERSION}\n"),
            false => text.to_owned(),
        };
        if !new.accepted.is_empty() {
            text = format!(
                "{text}\n{}",
                toml::to_string(&new).map_err(|error| Error::Baseline(error.to_string()))?
            );
        }
        Self::from_toml(&text)
            .map(|_| (text, new.accepted.into_iter().map(|leak| leak.headline).collect()))
    }
}
