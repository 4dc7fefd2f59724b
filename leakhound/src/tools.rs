//! The commands that make no run folder.

use anyhow::Context;
use leakpred::{Model, Table};
use recombine::Length;
use report::Outcome;
use serde_json::{Map, Value, json};

use crate::arguments::{Doctor, Rank, Recombine, Train};
use crate::files;
use crate::output::Output;
use crate::runs::cancel_on_signals;
use crate::settings::Settings;

pub fn train(arguments: &Train, output: Output) -> anyhow::Result<Outcome> {
    let table = files::read(&arguments.features, Table::from_csv)?;
    files::check_output(&arguments.output, &[&arguments.features])?;
    let model = Model::train(&table).with_context(|| arguments.features.display().to_string())?;
    files::write(&arguments.output, model.to_json())?;
    let weights = || model.weights().map(|(feature, weight)| (feature.column(), weight));
    let lines = weights().map(|(column, weight)| format!("{column:<16}{weight:>8.4}\n"));
    let by_name: Map<String, Value> =
        weights().map(|(column, weight)| (column.into(), weight.into())).collect();
    let document = json!({ "model": arguments.output.to_string_lossy(), "scripts": table.rows.len(), "weights": by_name });
    output.result(document, &lines.collect::<String>());
    output.say("wrote", &arguments.output.display().to_string());
    Ok(Outcome::Clean)
}

pub fn rank(arguments: Rank, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let model = files::read_model(arguments.model.as_deref().or(settings.model.as_deref()))?;
    let table = files::read(&arguments.features, Table::from_csv)?;
    let ranking = model.rank(&table).with_context(|| arguments.features.display().to_string())?;
    let missing: Vec<&str> = ranking.missing.iter().map(|feature| feature.column()).collect();
    for column in &missing {
        output.say(
            "warning",
            &format!("the model uses `{column}`, which is missing; it counts as average"),
        );
    }
    let scripts = ranking.scripts.iter();
    let lines = scripts.clone().map(|script| {
        format!("{:>9.3}  {}\n", script.score, script.name.replace(char::is_control, " "))
    });
    let rows: Vec<Value> =
        scripts.map(|script| json!({ "name": script.name, "score": script.score })).collect();
    output.result(
        json!({ "scripts": rows, "missing_features": missing }),
        &lines.collect::<String>(),
    );
    Ok(Outcome::Clean)
}

pub fn recombine(
    arguments: Recombine,
    settings: &Settings,
    output: Output,
) -> anyhow::Result<Outcome> {
    let mut options = recombine::Options::default();
    let length = arguments
        .length
        .rounds
        .map(Length::Rounds)
        .or(arguments.length.duration.map(Length::Duration));
    options.length = length.unwrap_or(options.length);
    options.pool = arguments
        .pool
        .as_ref()
        .or(settings.pool.as_ref())
        .map(|pool| files::read_pool(pool))
        .transpose()?;
    let written =
        recombine::recombine(&hunt::scripts_in(&arguments.scripts)?, &options, &arguments.output)?;
    written.warnings.iter().for_each(|warning| output.say("warning", warning));
    let test = written.test.to_string_lossy();
    let values =
        if written.values.is_empty() { "nothing".into() } else { written.values.join(", ") };
    let text =
        format!("{test} runs with python, pytest or `leakhound soak`. It varies {values}.\n");
    output.result(
        json!({ "test": test, "values": written.values, "warnings": written.warnings }),
        &text,
    );
    Ok(Outcome::Clean)
}

pub fn doctor(arguments: Doctor, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut options = settings.options(arguments.rig)?;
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
