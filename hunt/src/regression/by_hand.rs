//! Completes a regression test that a person has written: its short forms, and what it leaves out.

use serde_json::{Map, Value, json};

use super::{FORMAT_VERSION, RegressionTest};
use crate::documents;

/// The value that needs no entry in `values`.
const NEW: &str = "new";
const STEPS: &str = "requests.routine.steps";

/// A test that leakhound has written comes through unchanged. The error names the key.
pub(super) fn read(mut test: Value) -> Result<RegressionTest, String> {
    if test.get("format_version").is_none() {
        test["format_version"] = FORMAT_VERSION.into();
    }
    let is_a_list = test.get("requests").is_some_and(Value::is_array);
    if is_a_list {
        test["requests"] = json!({ "routine": { "steps": test["requests"].take() } });
    }
    let completed = test.get_mut("requests").and_then(Value::as_object_mut).map(complete);
    let read = completed.transpose().and_then(|_| documents::parse(test));
    read.map_err(|error| if is_a_list { error.replace(STEPS, "requests") } else { error })
}

fn complete(requests: &mut Map<String, Value>) -> Result<(), String> {
    let Some(routine) = requests.get_mut("routine").and_then(Value::as_object_mut) else {
        return Ok(());
    };
    let mut values = routine.get("values").and_then(Value::as_object).cloned().unwrap_or_default();
    let mut known: Vec<String> = values.keys().cloned().chain(["origin".into()]).collect();
    let steps = routine.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten();
    for (at, step) in steps.enumerate() {
        let mut texts = Texts { known: &known, values: &mut values };
        texts.complete_step(step).map_err(|(key, why)| format!("`{STEPS}[{at}].{key}`: {why}"))?;
        known.extend(
            step.get("extract").and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned(),
        );
    }
    let typed =
        values.iter().filter(|(_, own)| own["from"] == "typed").map(|(name, _)| name.as_str());
    let typed = Value::from_iter(typed);
    if routine.get("values").is_none_or(Value::is_object) {
        routine.insert("values".into(), values.into());
    }
    requests.entry("vary").or_insert(typed);
    Ok(())
}

/// Turns strings with `{{name}}` in them into lists of pieces.
struct Texts<'t> {
    /// The values that the steps so far provide.
    known: &'t [String],
    values: &'t mut Map<String, Value>,
}

impl Texts<'_> {
    /// The error has the key, and what is wrong with it.
    fn complete_step(&mut self, step: &mut Value) -> Result<(), (String, String)> {
        if let Some((method, target)) =
            step.as_str().map(|own| own.split_once(' ').unwrap_or(("GET", own)))
        {
            *step = json!({ "method": method, "target": target });
        }
        let Some(step) = step.as_object_mut() else { return Ok(()) };
        let has_body = step.contains_key("body");
        let method = step.entry("method").or_insert(json!(if has_body { "POST" } else { "GET" }));
        *method = method.as_str().map_or(method.clone(), |own| own.trim().to_uppercase().into());
        let expect = step.entry("expect").or_insert(json!({}));
        if let Some(status) = expect.as_u64() {
            *expect = json!({ "status": status });
        } else if let Some(keys) = expect.as_object_mut().filter(|own| !own.contains_key("status"))
        {
            keys.extend([("status".into(), json!(200)), ("any_success".into(), json!(true))]);
        }
        let extractors = step.get_mut("extract").and_then(Value::as_object_mut);
        for keys in
            extractors.into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
        {
            keys.entry("index").or_insert(json!(0));
        }
        let body_encoding = complete_body(step);
        let in_key = |key: &str| {
            let key = key.to_owned();
            move |why| (key, why)
        };
        if let Some(target) = step.get_mut("target") {
            if target.as_str().is_some_and(|own| !own.starts_with('/') || own.contains(' ')) {
                return Err(in_key("target")(
                    "it must be a path that starts with / and has no spaces".into(),
                ));
            }
            self.split(target, "path").map_err(in_key("target"))?;
        }
        if let Some(body) = step.get_mut("body") {
            self.split(body, body_encoding).map_err(in_key("body"))?;
        }
        for (name, text) in
            step.get_mut("headers").and_then(Value::as_object_mut).into_iter().flatten()
        {
            self.split(text, "plain").map_err(in_key(&format!("headers.{name}")))?;
        }
        Ok(())
    }

    fn split(&mut self, text: &mut Value, encoding: &str) -> Result<(), String> {
        let Some(mut rest) = text.as_str() else { return Ok(()) };
        let mut pieces = Vec::new();
        while let Some((before, (name, after))) = next_slot(rest) {
            if let Some(variable) = name.strip_prefix('$') {
                self.values.insert(name.into(), json!({ "from": "secret", "variable": variable }));
            } else if name == NEW {
                self.values
                    .entry(NEW)
                    .or_insert(json!({ "from": "typed", "example": "leakhoundvalue" }));
            } else if !self.known.iter().any(|own| own == name) {
                return Err(format!(
                    "no earlier step extracts `{name}`; a new word is `{{{{{NEW}}}}}`"
                ));
            }
            pieces.extend([before.into(), json!({ "value": name, "as": encoding })]);
            rest = after;
        }
        pieces.push(rest.into());
        *text = pieces.into();
        Ok(())
    }
}

/// The text before the first `{{name}}`, the name, and the text after it.
fn next_slot(text: &str) -> Option<(&str, (&str, &str))> {
    let (before, rest) = text.split_once("{{")?;
    rest.split_once("}}").map(|(name, after)| (before, (name.trim(), after)))
}

/// Gives a body that is no list its content type, and says how values are spelled in it.
fn complete_body(step: &mut Map<String, Value>) -> &'static str {
    let kind = match step.get("body") {
        Some(document @ Value::Object(_)) => {
            step["body"] = document.to_string().into();
            Some("application/json")
        }
        Some(Value::String(own))
            if own.trim_start().starts_with(['{', '[']) && !own.starts_with("{{") =>
        {
            Some("application/json")
        }
        Some(Value::String(_)) => Some("application/x-www-form-urlencoded"),
        _ => None,
    };
    let Some(headers) = step.entry("headers").or_insert(json!({})).as_object_mut() else {
        return "plain";
    };
    *headers = std::mem::take(headers)
        .into_iter()
        .map(|(name, text)| (name.to_lowercase(), text))
        .collect();
    match kind.map(|kind| headers.entry("content-type").or_insert(kind.into()).to_string()) {
        Some(kind) if kind.contains("json") => "json",
        Some(kind) if kind.contains("urlencoded") => "form",
        _ => "plain",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(test: Value) -> Value {
        json!(read(test).unwrap())
    }

    #[test]
    fn a_list_of_requests_is_a_whole_test() {
        let test = completed(json!({ "requests": [
            { "target": "/search?q={{new}}", "extract": { "id": { "json": ["id"] } } },
            { "target": "/notes", "body": { "title": "a {{ new }}" }, "headers": { "X-Key": "{{$KEY}}" } },
            "delete /notes/{{id}}",
        ] }));

        let (requests, steps) = (&test["requests"], &test["requests"]["routine"]["steps"]);
        assert_eq!((&steps[0]["method"], &steps[1]["method"]), (&json!("GET"), &json!("POST")));
        assert_eq!(steps[0]["target"], json!(["/search?q=", { "value": "new", "as": "path" }, ""]));
        assert_eq!(
            steps[1]["body"],
            json!(["{\"title\":\"a ", { "value": "new", "as": "json" }, "\"}"])
        );
        assert_eq!(steps[1]["headers"]["content-type"], json!(["application/json"]));
        assert_eq!(steps[1]["expect"]["any_success"], true);
        assert_eq!(
            requests["routine"]["values"]["$KEY"],
            json!({ "from": "secret", "variable": "KEY" })
        );
        assert_eq!(
            (&steps[2]["method"], &steps[2]["target"][1]["value"]),
            (&json!("DELETE"), &json!("id"))
        );
        assert_eq!(requests["vary"], json!(["new"]));
        assert_eq!(completed(test.clone()), test);
    }

    #[test]
    fn an_error_names_the_key() {
        for (test, words) in [
            (json!({ "requests": ["/", { "taget": "/" }] }), "`requests[1].taget`: unknown field"),
            (json!({ "requests": [{ "method": "GET" }] }), "`requests[0]`: missing field `target`"),
            (
                json!({ "requests": ["/a/{{id}}"] }),
                "`requests[0].target`: no earlier step extracts `id`",
            ),
            (
                json!({ "requests": ["http://localhost/"] }),
                "`requests[0].target`: it must be a path",
            ),
            (
                json!({ "requests": [{ "target": "/", "expect": "ok" }] }),
                "`requests[0].expect`: invalid type",
            ),
            (json!({ "requests": { "steps": [] } }), "`requests.steps`: unknown field"),
            (json!({ "requests": [7] }), "`requests[0]`: invalid type"),
            (json!({ "url": "8080" }), "`url`: relative URL"),
        ] {
            let error = read(test).err().unwrap();
            assert!(error.starts_with(words), "{error}");
        }
    }
}
