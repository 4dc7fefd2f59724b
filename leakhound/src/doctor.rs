//! `doctor`.

use report::Outcome;
use serde_json::json;

use crate::arguments::Doctor;
use crate::output::Output;
use crate::runs::cancel_on_signals;
use crate::settings::Settings;

pub fn doctor(arguments: Doctor, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut options = settings.options(arguments.hunting)?;
    options.url = arguments.url;
    let (mut rows, mut text, mut problems) = (Vec::new(), String::new(), Vec::new());
    for check in hunt::doctor(&options, &cancel_on_signals()?) {
        let (Ok(detail) | Err(detail)) = &check.outcome;
        text += &format!(
            "{:<8}{:<9}{detail}\n",
            if check.outcome.is_ok() { "ok" } else { "PROBLEM" },
            check.name
        );
        rows.push(json!({ "name": check.name, "ok": check.outcome.is_ok(), "detail": detail }));
        problems.extend(check.outcome.err());
    }
    let mut document = json!({ "checks": rows });
    if !problems.is_empty() {
        document["error"] = problems.join("\n").into();
    }
    output.result(document, &text);
    Ok(if problems.is_empty() { Outcome::Clean } else { Outcome::Misuse })
}
