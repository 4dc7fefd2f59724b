//! JSON over HTTP, to programs on loopback or to a Grid.

use std::sync::LazyLock;

use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;

use crate::Result;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
});

/// The answer's status and body. A null is no body.
pub(crate) fn send(method: &str, url: &str, body: &Value) -> Result<(u16, Value)> {
    let attempt = || -> std::result::Result<_, Box<dyn std::error::Error>> {
        let request = Request::builder()
            .method(method)
            .uri(url)
            .header("Content-Type", "application/json; charset=utf-8");
        let mut response = match body {
            Value::Null => AGENT.run(request.body(())?),
            body => AGENT.run(request.body(body.to_string())?),
        }?;
        let text = response.body_mut().with_config().read_to_string()?;
        Ok((response.status().as_u16(), text.parse()?))
    };
    attempt().map_err(|error| error.to_string())
}

/// The `value` of an answer in WebDriver's form.
pub(crate) fn value_of(method: &str, url: &str, body: &Value) -> Result<Value> {
    match send(method, url, body)? {
        (200, answer) => Ok(answer["value"].clone()),
        (_, answer) => Err(answer["value"]["message"].as_str().unwrap_or("no reason given").into()),
    }
}

/// An address as its origin, if it has one, and the rest.
pub(crate) fn split_origin(address: &str) -> (&str, &str) {
    let host = ["http://", "https://"].into_iter().find_map(|scheme| address.strip_prefix(scheme));
    let rest = host.map_or(address, |host| host.trim_start_matches(|own| !"/?#".contains(own)));
    address.split_at(address.len() - rest.len())
}
