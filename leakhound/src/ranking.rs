//! `train` and `rank`.

use std::path::Path;

use anyhow::{Context, ensure};
use leakpred::{Evaluation, Feature, Model, Ranking, Table};
use report::Outcome;
use serde_json::{Value, json};

use crate::arguments::{Rank, Train};
use crate::files;
use crate::output::Output;
use crate::settings::Settings;

pub fn train(arguments: &Train, output: Output) -> anyhow::Result<Outcome> {
    let mut table = Table::default();
    for source in &arguments.sources {
        table.rows.extend(table_in(source, output)?.rows);
    }
    files::check_output(&arguments.output, &arguments.sources)?;
    let is_free =
        !files::is_taken(&arguments.output) || files::read_model(Some(&arguments.output)).is_ok();
    ensure!(is_free, "{} exists, and is no model", arguments.output.display());
    let names: Vec<_> = arguments.sources.iter().map(|path| path.to_string_lossy()).collect();
    let model = Model::train(&table).with_context(|| names.join(", "))?;
    warn_of_missing(&model.rank(&table)?, &table, output);
    files::write(&arguments.output, model.to_json())?;
    let lines = model.weights().map(|(of, weight)| format!("{:<16}{weight:>8.4}\n", of.column()));
    let mut text: String = lines.collect();
    let held_out = Evaluation::of(&table);
    match &held_out {
        Ok(figures) => text += &describe(figures),
        Err(error) => output.say("warning", &format!("the model is not evaluated: {error}")),
    }
    let held_out = held_out.ok().map(|figures| {
        json!({
            "by": if figures.by_app { "app" } else { "script" },
            "folds": figures.folds,
            "pairs": figures.pairs,
            "pairwise_accuracy": figures.pairwise_accuracy,
            "kendall_tau": figures.kendall_tau,
            "a": figures.a,
        })
    });
    let document = json!({
        "model": arguments.output.to_string_lossy(),
        "scripts": table.rows.len(),
        "weights": by_column(model.weights()),
        "held_out": held_out,
    });
    output.result(document, &text);
    output.say("wrote", &arguments.output.display().to_string());
    Ok(Outcome::Clean)
}

fn table_in(source: &Path, output: Output) -> anyhow::Result<Table> {
    match source.is_dir() {
        true => Ok(hunt::features_of_runs(source)?),
        false => read_table(source, output),
    }
}

fn read_table(file: &Path, output: Output) -> anyhow::Result<Table> {
    let table = files::read(file, Table::from_csv)?;
    for column in &table.unknown_columns {
        let warning =
            format!("{}: the column `{column}` is no feature, and is passed over", file.display());
        output.say("warning", &warning);
    }
    Ok(table)
}

fn warn_of_missing(ranking: &Ranking, table: &Table, output: Output) {
    for feature in &ranking.missing {
        let lacking: Vec<_> =
            table.rows.iter().filter(|row| !row.features.contains_key(feature)).collect();
        let place = match lacking[..] {
            _ if lacking.len() == table.rows.len() => String::new(),
            [only] => format!(" for `{}`", only.script),
            _ => format!(" for {} scripts", lacking.len()),
        };
        let column = feature.column();
        let warning =
            format!("the model uses `{column}`, which is missing{place}; it counts as average");
        output.say("warning", &warning);
    }
}

fn describe(figures: &Evaluation) -> String {
    format!(
        "\nOn {} that the model had not seen ({} folds, {} pairs):\n\
         pairwise accuracy {:>6.2}\nKendall's tau     {:>6.2}\nA                 {:>6}\n",
        if figures.by_app { "apps" } else { "scripts" },
        figures.folds,
        figures.pairs,
        figures.pairwise_accuracy,
        figures.kendall_tau,
        figures.a.map_or("-".into(), |a| format!("{a:.2}")),
    )
}

fn by_column(values: impl Iterator<Item = (Feature, f64)>) -> Value {
    values.map(|(feature, value)| (feature.column(), value)).collect()
}

/// Ranks a features file, and warns of the columns that it lacks.
pub fn ranking_of(
    features: &Path,
    model: Option<&Path>,
    settings: &Settings,
    output: Output,
) -> anyhow::Result<Ranking> {
    let model = files::read_model(model.or(settings.model.as_deref()))?;
    let table = read_table(features, output)?;
    let ranking = model.rank(&table).with_context(|| features.display().to_string())?;
    warn_of_missing(&ranking, &table, output);
    Ok(ranking)
}

pub fn rank(arguments: &Rank, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let ranking = ranking_of(&arguments.features, arguments.model.as_deref(), settings, output)?;
    let width = |feature: &Feature| feature.column().len().max(7) + 2;
    let columns = ranking.scripts.iter().take(1).flat_map(|script| &script.shares);
    let header = columns.map(|(of, _)| format!("{:>1$}", of.column(), width(of)));
    let mut text = format!("    score{}  script\n", header.collect::<String>());
    let mut rows = Vec::new();
    for script in &ranking.scripts {
        let shares = script.shares.iter().map(|(of, share)| format!("{share:>+0$.3}", width(of)));
        let name = script.name.replace(char::is_control, " ");
        text += &format!("{:>9.3}{}  {name}\n", script.score, shares.collect::<String>());
        let shares = by_column(script.shares.iter().copied());
        rows.push(json!({ "name": script.name, "score": script.score, "shares": shares }));
    }
    let missing: Vec<&str> = ranking.missing.iter().map(|feature| feature.column()).collect();
    output.result(json!({ "scripts": rows, "missing_features": missing }), &text);
    Ok(Outcome::Clean)
}
