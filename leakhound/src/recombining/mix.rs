//! Which scripts a round has, in which order, and how often.

use std::path::Path;

use anyhow::{Context, bail};
use recombine::Script;
use serde::Deserialize;

use crate::arguments::Mix;
use crate::output::Output;
use crate::settings::Settings;
use crate::{files, ranking};

/// The scripts, each with its weight.
pub fn choose(
    scripts: Vec<Script>,
    mix: &Mix,
    settings: &Settings,
    output: Output,
) -> anyhow::Result<Vec<(Script, u32)>> {
    let mut weights = vec![1; scripts.len()];
    for (name, weight) in &mix.weight {
        match positions_of(name, &scripts)[..] {
            [at] => weights[at] = *weight,
            [] => bail!("--weight names `{name}`, which is none of the scripts"),
            _ => bail!("--weight names `{name}`, which fits several scripts; give its path"),
        }
    }
    let mut order: Vec<usize> = Vec::new();
    if let Some(file) = &mix.ranking {
        let names = ranked_names(file, mix, settings, output)?;
        order.extend(names.iter().flat_map(|name| positions_of(name, &scripts)));
        if order.is_empty() {
            bail!("{} ranks none of the scripts", file.display());
        }
        for script in
            scripts.iter().enumerate().filter(|(at, _)| !order.contains(at)).map(|(_, own)| own)
        {
            output.say(
                "warning",
                &format!("{} is not in the ranking, and comes last", script.path().display()),
            );
        }
    }
    let mut chosen: Vec<_> = scripts.into_iter().zip(weights).enumerate().collect();
    chosen
        .sort_by_key(|(at, _)| order.iter().position(|ranked| ranked == at).unwrap_or(usize::MAX));
    Ok(chosen
        .into_iter()
        .take(mix.top.map_or(usize::MAX, |top| top as usize))
        .map(|(_, own)| own)
        .collect())
}

/// A script may be named by its path, by the end of that, or without its extension.
fn positions_of(name: &str, scripts: &[Script]) -> Vec<usize> {
    let name = Path::new(name);
    let real = name.canonicalize().ok();
    let fitting = |fits: &dyn Fn(&Path) -> bool| {
        (0..scripts.len()).filter(|&at| fits(scripts[at].path())).collect::<Vec<_>>()
    };
    let same = fitting(&|path| real.is_some() && path.canonicalize().ok() == real);
    let ends_so = |path: &Path| {
        path.ends_with(name) || name.ends_with(path) || path.with_extension("").ends_with(name)
    };
    if same.is_empty() { fitting(&ends_so) } else { same }
}

/// The riskiest first.
fn ranked_names(
    file: &Path,
    mix: &Mix,
    settings: &Settings,
    output: Output,
) -> anyhow::Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Document {
        scripts: Vec<Scored>,
    }
    #[derive(Deserialize)]
    struct Scored {
        name: String,
        score: Option<f64>,
    }
    if !file.extension().is_some_and(|own| own.eq_ignore_ascii_case("json")) {
        let ranking = ranking::ranking_of(file, mix.model.as_deref(), settings, output)?;
        return Ok(ranking.scripts.into_iter().map(|script| script.name).collect());
    }
    let document: Document =
        files::read(file, |text| serde_json::from_str(text)).context("not a ranking")?;
    let mut scored: Vec<_> =
        document.scripts.into_iter().filter_map(|own| Some((own.score?, own.name))).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(scored.into_iter().map(|(_, name)| name).collect())
}
