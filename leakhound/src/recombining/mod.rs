//! `recombine`.

mod explanation;
mod mix;

use std::collections::BTreeMap;
use std::path::Path;

use recombine::{Language, Length, OnFailure, Options, Script};
use report::Outcome;
use serde_json::json;

use crate::arguments::{Policy, Recombine};
use crate::files;
use crate::output::Output;
use crate::settings::Settings;

pub fn recombine(
    arguments: &Recombine,
    settings: &Settings,
    output: Output,
) -> anyhow::Result<Outcome> {
    let mut options = options(arguments, settings)?;
    let mut by_language: BTreeMap<Language, (Vec<Script>, Vec<u32>)> = BTreeMap::new();
    for (script, weight) in
        mix::choose(hunt::scripts_in(&arguments.scripts)?, &arguments.mix, settings, output)?
    {
        by_language.entry(script.language()).or_default().extend([(script, weight)]);
    }
    let scratch = supervise::TemporaryFolder::new()?;
    let has_several = by_language.len() > 1;
    let (mut text, mut tests, mut values) = (String::new(), Vec::new(), Vec::new());
    let (mut warnings, mut constants, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for (language, (scripts, weights)) in by_language {
        options.weights = weights;
        let folder = arguments.output.as_deref().unwrap_or(scratch.path());
        let folder = if has_several {
            folder.join(format!("{language:?}").to_lowercase())
        } else {
            folder.into()
        };
        let written = recombine::recombine(&scripts, &options, &folder)?;
        if arguments.explain {
            text += &explanation::text(&scripts, &written);
        }
        if arguments.output.is_some() {
            let varied = if written.values.is_empty() {
                "nothing".into()
            } else {
                written.values.join(", ")
            };
            let (test, command) =
                (written.test.to_string_lossy(), command(language, &written.test));
            text += &format!(
                "{test} runs with `{command}`, or under `leakhound soak`. It varies {varied}.\n"
            );
            tests.push(test.into_owned());
        }
        constants.extend(explanation::constants(&written));
        steps.extend(explanation::steps(&scripts, &written));
        values.extend(written.values);
        warnings.extend(written.warnings);
    }
    warnings.iter().for_each(|warning| output.say("warning", warning));
    let document = json!({
        "test": tests.first(), "tests": tests, "values": values, "warnings": warnings,
        "constants": constants, "scripts": steps,
    });
    output.result(document, &text);
    Ok(Outcome::Clean)
}

fn options(arguments: &Recombine, settings: &Settings) -> anyhow::Result<Options> {
    let mut options = Options::default();
    let length = arguments
        .length
        .rounds
        .map(Length::Rounds)
        .or(arguments.length.duration.map(Length::Duration));
    options.length = length.unwrap_or(options.length);
    let pool = arguments.pool.as_ref().or(settings.pool.as_ref());
    options.pool = pool.map(|pool| files::read_pool(pool)).transpose()?;
    (options.steps, options.users) = (arguments.steps.clone(), arguments.users);
    options.think_time = arguments.think.clone().unwrap_or(options.think_time);
    options.on_failure = match arguments.on_failure {
        Policy::Stop => OnFailure::Stop,
        Policy::Retry => OnFailure::Retry,
        Policy::Continue => OnFailure::Continue,
    };
    (options.base_url, options.seed) = (arguments.base_url.clone(), arguments.seed);
    options.webdriver = settings.webdriver(arguments.webdriver.as_ref())?;
    options.signs_in_once = !arguments.login_each_round;
    options.class_path = settings.class_path(arguments.class_path.as_deref());
    Ok(options)
}

fn command(language: Language, test: &Path) -> String {
    let manifest = test.with_file_name("Cargo.toml");
    let (start, file) = match language {
        Language::Java => ("java", test),
        Language::Rust => ("cargo run --manifest-path", &*manifest),
        _ => ("python", test),
    };
    format!("{start} {}", shlex::try_quote(&file.to_string_lossy()).unwrap_or_default())
}
