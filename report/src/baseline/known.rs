//! One place of a leak, as a baseline keeps it.

use run::{Finding, Frame, Place, Provocation};
use serde::{Deserialize, Serialize};

use super::Expiry;
use crate::Summary;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known {
    pub(crate) fingerprint: String,
    #[serde(default)]
    pub(crate) headline: String,
    /// Where the headline is a method: the holder, or else the kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) holder: Option<String>,
    pub(crate) reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expires: Option<Expiry>,
    /// The methods that store, innermost first. Without it, it stands for all places of its leak.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stored_by: Option<Vec<String>>,
    /// These tell whether a run has tested it.
    pub(crate) script: Option<String>,
    pub(crate) step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) provocation: Option<Provocation>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) inputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) objects_per_round: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bytes_per_round: Option<f64>,
    /// By how much of themselves those may rise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tolerance: Option<f64>,
    /// The rest is known only of a run's.
    #[serde(skip)]
    pub(crate) scenario: Option<String>,
    #[serde(skip)]
    pub(crate) other_actions: Vec<String>,
    #[serde(skip)]
    pub(crate) place: Option<Place>,
}

impl Known {
    /// One for each of its places; or, if it has none, one for all.
    pub(crate) fn all_of(leak: &Finding, summary: &Summary) -> Vec<Self> {
        let action_of =
            |script: &String| summary.coverage.written_to(script).map(|own| own.name.clone());
        let Finding { fingerprint, headline, script, step, scenario, provocation, inputs, .. } =
            leak.clone();
        let action = script.as_ref().and_then(action_of);
        let whole = Self {
            fingerprint,
            headline,
            script,
            step,
            action,
            scenario,
            provocation,
            inputs,
            ..Self::default()
        };
        let holder =
            leak.holder.clone().unwrap_or_else(|| format!("{:?}", leak.kind).to_lowercase());
        let of_place = |(at, place): (usize, &Place)| {
            let (script, mut stored_by) = (place.scripts.first(), Vec::new());
            for method in place.stored_at.iter().map(method_of) {
                stored_by.extend((!stored_by.contains(&method)).then_some(method));
            }
            let action = script.and_then(action_of);
            Self {
                holder: Some(holder.clone()).filter(|own| *own != leak.headline),
                stored_by: Some(stored_by),
                // An action's file is another one in each run.
                script: script.filter(|_| action.is_none()).cloned(),
                step: place.step.clone(),
                action,
                provocation: place.provocation,
                inputs: place.inputs.clone(),
                objects_per_round: place.objects_per_round,
                bytes_per_round: place.bytes_per_round,
                scenario: whole.scenario.clone().filter(|_| at == 0),
                other_actions: place.scripts.iter().skip(1).filter_map(action_of).collect(),
                place: Some(place.clone()),
                ..whole.clone()
            }
        };
        let places: Vec<Self> = leak.places.iter().enumerate().map(of_place).collect();
        if places.is_empty() { vec![whole] } else { places }
    }

    /// The error says what is wrong with an entry of a file.
    pub(super) fn check(&self) -> Result<(), String> {
        let Self { fingerprint, reason, .. } = self;
        let figures = [
            ("tolerance", self.tolerance),
            ("objects_per_round", self.objects_per_round),
            ("bytes_per_round", self.bytes_per_round),
        ];
        let is_wrong =
            |(_, figure): &&(_, Option<f64>)| figure.is_some_and(|own| own.is_nan() || own < 0.0);
        if fingerprint.len() != 16 || !fingerprint.chars().all(|own| own.is_ascii_hexdigit()) {
            Err(format!("`{fingerprint}` is no fingerprint, which has 16 hex digits"))
        } else if reason.as_ref().is_none_or(|own| own.trim().is_empty()) {
            Err(format!("{fingerprint} is accepted without a reason"))
        } else if let Some((key, _)) = figures.iter().find(is_wrong) {
            Err(format!("the `{key}` of {fingerprint} must be a number of 0 or more"))
        } else {
            Ok(())
        }
    }

    /// Whether a user's word stands for it.
    pub(super) fn is_named(&self, name: &str) -> bool {
        let mut names = self.stored_by.iter().flatten().chain([&self.headline]);
        self.fingerprint == name
            || names.any(|own| own == name || own.ends_with(&format!(".{name}")))
    }

    /// The action that grows it, as far as that is known.
    pub(crate) fn cause(&self) -> Option<&String> {
        self.action.as_ref().or(self.step.as_ref()).or(self.script.as_ref())
    }
}

/// Without the numbers that the compiler gives to lambdas and classes, since edits change them.
fn method_of(frame: &Frame) -> String {
    let named = frame.class.split('$').filter(|part| !part.bytes().all(|own| own.is_ascii_digit()));
    let method = frame.method.strip_prefix("lambda$").and_then(|rest| rest.split('$').next());
    format!("{}.{}", named.collect::<Vec<_>>().join("$"), method.unwrap_or(&frame.method))
}

/// A step or a route with `*` for each of its ids.
pub(crate) fn route_of(request: &str) -> String {
    let is_an_id = |own: &str| {
        let digits = own.bytes().filter(u8::is_ascii_digit).count();
        own.contains(['*', '{']) || (digits > 0 && (digits == own.len() || own.len() >= 16))
    };
    request
        .split('/')
        .map(|own| if is_an_id(own) { "*" } else { own })
        .collect::<Vec<_>>()
        .join("/")
}
