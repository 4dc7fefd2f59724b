//! `accept`.

use std::path::{Path, PathBuf};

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
    let report = Report::open(&arguments.run)?;
    let leaks =
        arguments.expires.iter().try_fold(Baseline::of(&report), |own, day| own.until(day))?;
    let old = file.exists().then(|| files::read(&file, str::parse::<String>)).transpose()?;
    let (mut text, mut added, mut removed) = (old.unwrap_or_default(), Vec::new(), Vec::new());
    let in_file = || file.display().to_string();
    if arguments.prune {
        (text, removed) = report.prune(&text).with_context(in_file)?;
    }
    if let Some(reason) = &arguments.reason {
        (text, added) = leaks.add_to(&text, &arguments.leaks, reason).with_context(in_file)?;
    }
    files::replace(&file, &text)?;
    output.say("wrote", &in_file());
    let catalogue = report.folder().join(hunt::CATALOGUE);
    if catalogue.exists() && arguments.reason.is_some() {
        let copy = catalogue_beside(&file);
        files::replace(&copy, &files::read(&catalogue, str::parse::<String>)?)?;
        output.say("wrote", &copy.display().to_string());
    }
    let lines = added.iter().map(|name| format!("accepted  {name}\n"));
    let lines: String =
        lines.chain(removed.iter().map(|name| format!("removed   {name}\n"))).collect();
    output.result(
        json!({ "baseline": file.to_string_lossy(), "accepted": added, "removed": removed }),
        &report::printable(&lines),
    );
    Ok(Outcome::Clean)
}

pub fn catalogue_beside(baseline: &Path) -> PathBuf {
    baseline.with_extension(hunt::CATALOGUE)
}
