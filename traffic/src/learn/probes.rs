//! Chooses the ids and query values that a request which only reads may be sent with.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::fields::{Field, Section};
use super::{Policy, Use};
use crate::session_ids::SessionIds;
use crate::text::{Encoding, pattern};

const MAX_PROBES: usize = 4;
/// Fits a Java `int`, and is far from the ids of real records.
pub(crate) const UNUSED_NUMBER: &str = "1000000000";

/// Some apps act on a plain link.
static ACTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)delete|remove|drop|shutdown|stop|restore|reset|cancel|revoke|grant|admin|(log|sign).?(out|off)",
    )
});
static ID: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})$")
});
static CHOOSES_ACTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(action|op|operation|method|do|task|class|view|page|template)$")
});

/// Whether a request of this name may destroy more when one of its values is missing.
pub(crate) fn may_destroy(name: &str) -> bool {
    let name = name.to_lowercase();
    ACTS.is_match(&name)
        || ["purge", "clear", "clean", "truncate"].iter().any(|own| name.contains(own))
}

pub(crate) fn is_id(value: &str) -> bool {
    ID.is_match(value)
}

/// A change to a target: the field at `field` gets a new value like `example`. Without a field, a
/// parameter is added.
pub(super) struct Probe {
    pub(super) field: Option<usize>,
    pub(super) example: String,
}

/// What is known of a field of a target.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// It is not the user's to choose.
    HandedOut,
    /// It names a record, whatever it looks like.
    Record,
    Unknown,
}

/// By the input's name.
pub(super) fn of(
    target: &Section,
    standing: impl Fn(usize) -> Standing,
    policy: Policy,
    session_ids: &SessionIds,
) -> BTreeMap<String, Probe> {
    let mut probes = BTreeMap::new();
    if ACTS.is_match(&target.text) {
        return probes;
    }
    for (index, field) in target
        .fields
        .iter()
        .enumerate()
        .filter(|&(index, _)| standing(index) != Standing::HandedOut)
        .filter(|(_, field)| session_ids.end_of_last(&field.value).is_none())
    {
        let name = input_name(field, standing(index) == Standing::Record, policy);
        if let Some(name) = name.filter(|_| probes.len() < MAX_PROBES) {
            let is_number = field.value.bytes().all(|byte| byte.is_ascii_digit());
            let example = if is_number { UNUSED_NUMBER } else { &field.value };
            probes.insert(name, Probe { field: Some(index), example: example.into() });
        }
    }
    if target.text.contains('?') {
        probes.insert("query string".into(), Probe { field: None, example: UNUSED_NUMBER.into() });
    }
    probes
}

/// Whether a target with so many texts gets a probe for each, beside one for its id.
pub(super) fn would_vary_all(target: &str, texts: usize) -> bool {
    !ACTS.is_match(target) && texts < MAX_PROBES
}

fn input_name(field: &Field, is_a_record: bool, policy: Policy) -> Option<String> {
    if field.encoding == Encoding::Path {
        return (field.name.is_empty() && (is_a_record || ID.is_match(&field.value)))
            .then(|| "path id".into());
    }
    // Any other number may be a size, for which the app would allocate that much.
    let may_vary = match ID.is_match(&field.value) {
        true => field.name.to_lowercase().ends_with("id"),
        false => {
            !CHOOSES_ACTION.is_match(&field.name)
                && policy(&[(&field.name, &field.value)]) == [Use::Free]
        }
    };
    (may_vary && !field.name.is_empty()).then(|| format!("query value {}", field.name))
}
