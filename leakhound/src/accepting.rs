//! `accept`.

use anyhow::Context;
use report::{Baseline, Outcome, Report};
use serde_json::json;

use crate::arguments::Accept;
use crate::files;
use crate::output::Output;
use crate::settings::Settings;

pub fn accept(arguments: Accept, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let file = arguments
        .baseline
        .or(settings.baseline.clone())
        .unwrap_or("leakhound-baseline.toml".into());
    let leaks = Baseline::of(&Report::open(&arguments.run)?);
    let old = file.exists().then(|| files::read(&file, str::parse::<String>)).transpose()?;
    let added = leaks.add_to(&old.unwrap_or_default(), &arguments.leaks, &arguments.reason);
    let (text, added) = added.with_context(|| file.display().to_string())?;
    files::replace(&file, &text)?;
    output.say("wrote", &file.display().to_string());
    let lines: String = added.iter().map(|leak| format!("accepted  {leak}\n")).collect();
    output.result(
        json!({ "baseline": file.to_string_lossy(), "accepted": added }),
        &report::printable(&lines),
    );
    Ok(Outcome::Clean)
}
