//! The last day on which an entry of a baseline holds.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Such as `2027-03-01`, in UTC.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Expiry(String);

impl Expiry {
    pub(crate) fn is_past(expiry: &Option<Self>) -> bool {
        expiry.as_ref().and_then(Self::end).is_some_and(|end| end <= SystemTime::now())
    }

    pub(crate) fn day(&self) -> &str {
        &self.0
    }

    fn end(&self) -> Option<SystemTime> {
        let start = humantime::parse_rfc3339(&format!("{}T00:00:00Z", self.0)).ok()?;
        Some(start + Duration::from_secs(86_400))
    }
}

impl TryFrom<toml::Value> for Expiry {
    type Error = String;

    /// TOML has dates with quotes and without.
    fn try_from(value: toml::Value) -> Result<Self, String> {
        let own = Self(match value {
            toml::Value::String(day) => day.trim().into(),
            toml::Value::Datetime(day) => day.to_string(),
            other => other.to_string(),
        });
        own.end().ok_or(format!("`{}` is no day such as 2027-03-01", own.0)).map(|_| own)
    }
}
