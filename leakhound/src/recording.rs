//! `leakhound record` and `leakhound export`.

use std::path::Path;

use anyhow::{Context, ensure};
use recombine::Target;
use replay::Recorder;
use report::Outcome;
use scenario::Scenario;
use serde_json::json;

use crate::arguments::{Export, Record, TargetName};
use crate::files;
use crate::output::Output;
use crate::runs::cancel_on_signals;
use crate::settings::Settings;

pub fn has_screen() -> bool {
    let variable = |name| std::env::var(name).ok().filter(|own| !own.is_empty());
    variable("WAYLAND_DISPLAY").is_some() || variable("DISPLAY").is_some_and(|own| may_exist(&own))
}

/// Containers and old sessions often name a display that is not there. Only a local one can be checked.
fn may_exist(display: &str) -> bool {
    let Some(number) = display.strip_prefix(':').and_then(|own| own.split('.').next()) else {
        return true;
    };
    let socket = format!("/tmp/.X11-unix/X{number}");
    let is_abstract = |all: String| all.lines().any(|line| line.ends_with(&socket));
    Path::new(&socket).exists() || std::fs::read_to_string("/proc/net/unix").is_ok_and(is_abstract)
}

/// Whether it is in leakhound's own format, so that a new recording may take its place.
pub fn is_own_scenario(file: &Path) -> bool {
    Scenario::is_in(file) && !Scenario::is_imported(file)
}

pub fn record(arguments: Record, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let file = &arguments.output;
    ensure!(
        is_own_scenario(file) || !files::is_taken(file),
        "{} exists, and is no scenario",
        file.display()
    );
    files::check_output(file, &[] as &[&str])?;
    ensure!(
        arguments.headless || has_screen(),
        "recording needs a screen, and DISPLAY is not set to one"
    );
    let (programs, _proxy) = settings.browser_for(&arguments.url, arguments.programs)?;
    let mut options = replay::Options::new(programs);
    (options.setup.is_visible, options.setup.viewport) = (!arguments.headless, arguments.viewport);
    options.setup.debugging_port = arguments.debugging_port;
    let (discovery, variable) = (settings.discovery(&[], None), settings.password_variable());
    let mut recorder =
        Recorder::start(&arguments.url, &options, discovery, variable, &cancel_on_signals()?)?;
    output.say(
        "recording",
        "Alt+click a text to check for it. Close the browser or press Ctrl-C to end.",
    );
    let mut shown = 1;
    while recorder.wait() {
        let mut scenario = recorder.scenario().clone();
        scenario.name = file.file_stem().unwrap_or_default().to_string_lossy().into();
        scenario.write(file)?;
        // The last step may still change, as a text does while it is typed.
        for step in scenario.steps.iter().take(scenario.steps.len() - 1).skip(shown) {
            output.say("step", &report::printable(&step.to_string()));
        }
        shown = shown.max(scenario.steps.len() - 1);
    }
    let steps: Vec<String> = recorder.scenario().steps.iter().map(ToString::to_string).collect();
    let is_written = steps.len() > 1;
    let outcome = if is_written { Outcome::Clean } else { Outcome::Incomplete };
    let text = match is_written {
        true => format!("{} has {} steps.\n", file.display(), steps.len()),
        false => "Nothing was done, so nothing is written.\n".into(),
    };
    let scenario = is_written.then(|| file.to_string_lossy());
    output.result(
        json!({ "scenario": scenario, "steps": steps, "exit_code": outcome.exit_code() }),
        &text,
    );
    Ok(outcome)
}

pub fn export(arguments: &Export, output: Output) -> anyhow::Result<Outcome> {
    let (scenario, file) = (Scenario::read(&arguments.scenario)?, &arguments.output);
    let target = match arguments.to {
        TargetName::Python => Target::Python,
        TargetName::Java => Target::Java,
        TargetName::Rust => Target::Rust,
        TargetName::Playwright => Target::Playwright,
        TargetName::Side => Target::Side,
    };
    let text = recombine::export(&scenario, target, file)
        .context(arguments.scenario.display().to_string())?;
    // Only an earlier export is replaced, since any other file is somebody's work.
    let is_ours = |text: String| text.contains("exported by leakhound");
    let is_free = !file.exists()
        || (std::fs::read_to_string(file).is_ok_and(is_ours)
            && file.canonicalize()? != arguments.scenario.canonicalize()?);
    ensure!(is_free, "{} exists, and is no other export of leakhound's", file.display());
    std::fs::create_dir_all(file.with_file_name("")).context(file.display().to_string())?;
    files::write(file, text)?;
    output.say("wrote", &file.display().to_string());
    output.result(json!({ "file": file.to_string_lossy(), "exit_code": 0 }), "");
    Ok(Outcome::Clean)
}
