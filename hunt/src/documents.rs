//! Reads the JSON files that have a format version.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

const MAX_BYTES: u64 = 64 * 1024 * 1024;

/// `kind` is what the file should be, such as `a catalogue`.
pub(crate) fn read(path: &Path, kind: &str, newest_version: u64) -> Result<Value, String> {
    if path.metadata().map_err(|error| error.to_string())?.len() > MAX_BYTES {
        return Err(format!("the limit for {kind} is 64 MiB"));
    }
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let keys: Map<String, Value> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("not {kind}: {error}"))?;
    match keys.get("format_version").and_then(Value::as_u64) {
        Some(version) if version > newest_version => {
            Err(format!("it has format version {version}, which needs a newer leakhound"))
        }
        _ => Ok(keys.into()),
    }
}

/// The error names the key.
pub(crate) fn parse<T: DeserializeOwned>(document: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(document).map_err(|error| match error.path().to_string() {
        top if top == "." => error.inner().to_string(),
        key => format!("`{key}`: {}", error.inner()),
    })
}
