//! Finds a value in an answer.

use hyper::HeaderMap;
use memchr::memmem;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{Encoding, Text};

/// In a JSON path, each element of an array.
pub(crate) const EACH: &str = "*";

/// The value is at a path in `json`, in the group of a `pattern`, or between `after` and `until`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Extractor {
    /// The body is meant if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) header: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) json: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) pattern: Option<Pattern>,
    #[serde(default)]
    pub(crate) after: String,
    pub(crate) until: Option<char>,
    /// Which match: from 0, or from -1 for the last.
    pub(crate) index: i64,
    /// Only rows of JSON with this text count. In a page, `index` counts from its last mention.
    #[serde(default, skip_serializing_if = "Text::is_empty")]
    pub(crate) near: Text,
    /// Whether the highest number is meant, wherever it is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) highest: bool,
    /// Whether the request is sent again until its answer has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) awaited: bool,
    /// Whether an answer may lack it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) optional: bool,
    #[serde(default, rename = "as")]
    pub(crate) encoding: Encoding,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, regex::Error> {
        Regex::new(&source).map(Self)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().into()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Extractor {
    /// `near` is the text of that field with its slots filled.
    pub(crate) fn find(&self, headers: &HeaderMap, body: &[u8], near: &str) -> Option<String> {
        let mut all = self.matches(headers, body, near).into_iter();
        match usize::try_from(self.index) {
            _ if self.highest => all.max_by_key(|value| value.parse::<u64>().ok()),
            Ok(index) => all.nth(index),
            Err(_) => all.nth_back(!self.index as usize),
        }
    }

    /// All among which `index` chooses.
    pub(crate) fn matches(&self, headers: &HeaderMap, body: &[u8], near: &str) -> Vec<String> {
        let text = match &self.header {
            Some(name) => headers.get(name).map_or(&[][..], |value| value.as_bytes()),
            None => body,
        };
        let decode = |value: &[u8]| self.encoding.decode(&String::from_utf8_lossy(value));
        if let Some(path) = &self.json {
            let document = serde_json::from_slice(text).unwrap_or(Value::Null);
            return at_path(&document, path, near);
        }
        if let Some(Pattern(pattern)) = &self.pattern {
            let Some(anchor) = memmem::rfind(text, Encoding::Html.encode(near).as_bytes()) else {
                return Vec::new();
            };
            let found = pattern.captures_iter(text).filter_map(|found| found.get(1));
            let is_on_its_side = |at: usize| near.is_empty() || (at >= anchor) == (self.index >= 0);
            let found = found.filter(|value| is_on_its_side(value.start()));
            return found.map(|value| decode(value.as_bytes())).collect();
        }
        let until = self.until.map(String::from);
        let value = |start: usize| {
            let rest = &text[start + self.after.len()..];
            let end = until.as_ref().and_then(|end| memmem::find(rest, end.as_bytes()));
            decode(&rest[..end.unwrap_or(rest.len())])
        };
        let needed = self.index.unsigned_abs() as usize + 1;
        if self.index >= 0 {
            return memmem::find_iter(text, &self.after).take(needed).map(value).collect();
        }
        let last: Vec<usize> = memmem::rfind_iter(text, &self.after).take(needed).collect();
        last.into_iter().rev().map(value).collect()
    }
}

fn at_path(value: &Value, path: &[String], near: &str) -> Vec<String> {
    match (path.split_first(), value) {
        (None, _) => scalar(value).into_iter().collect(),
        (Some((key, rest)), Value::Array(rows)) if key == EACH => {
            let spelled = Encoding::Json.encode(near);
            let rows =
                rows.iter().filter(|row| near.is_empty() || row.to_string().contains(&*spelled));
            rows.flat_map(|row| at_path(row, rest, near)).collect()
        }
        (Some((key, rest)), _) => {
            value.get(key).map(|inner| at_path(inner, rest, near)).unwrap_or_default()
        }
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Calls `visit` with each text and number of a JSON document, and its path.
pub(crate) fn visit_json(body: &[u8], visit: &mut dyn FnMut(&[&str], String)) {
    fn walk<'a>(value: &'a Value, path: &mut Vec<&'a str>, visit: &mut dyn FnMut(&[&str], String)) {
        let inner: Vec<(&str, &Value)> = match value {
            Value::Array(rows) => rows.iter().map(|row| (EACH, row)).collect(),
            Value::Object(members) => members.iter().map(|(key, own)| (&**key, own)).collect(),
            _ => return scalar(value).into_iter().for_each(|text| visit(path, text)),
        };
        for (key, value) in inner {
            path.push(key);
            walk(value, path, visit);
            path.pop();
        }
    }
    if let Ok(document) = serde_json::from_slice(body) {
        walk(&document, &mut Vec::new(), visit);
    }
}
