//! `leakhound replay`.

use std::fmt::Write;

use browser::Programs;
use replay::{Playback, Player, Status};
use report::Outcome;
use scenario::Scenario;

use crate::arguments::Replay;
use crate::files;
use crate::output::Output;
use crate::runs::cancel_on_signals;
use crate::settings::Settings;

pub fn replay(arguments: Replay, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let scenario = Scenario::read(&arguments.scenario)?;
    let scenario = arguments.url.iter().fold(scenario, Scenario::at);
    let (chromium, chromedriver) = settings.programs(arguments.programs);
    let mut options =
        replay::Options::new(Programs::find(chromium.as_deref(), chromedriver.as_deref())?);
    (options.setup.viewport, options.patience) = (arguments.viewport, arguments.timeout);
    let mut player = Player::start(options, &cancel_on_signals()?)?;
    let playback = player.play(&scenario)?;
    let mut document = serde_json::to_value(&playback)?;
    if let Some((at, picture)) =
        playback.failure().and_then(|at| Some((at, player.screenshot().ok()?)))
    {
        let name = arguments.scenario.file_stem().unwrap_or_default().to_string_lossy();
        let file = settings.out().join(format!("replays/{name}-step-{}.png", at + 1));
        files::check_output(&file, &[&arguments.scenario])?;
        files::write(&file, picture)?;
        output.say("wrote", &file.display().to_string());
        document["steps"][at]["screenshot"] = file.to_string_lossy().into();
    }
    let has_failed = playback.failure().is_some() || playback.shows_its_fault;
    let outcome = if has_failed { Outcome::Fault } else { Outcome::Clean };
    document["exit_code"] = outcome.exit_code().into();
    output.result(document, &report::printable(&text(&playback)));
    Ok(outcome)
}

fn text(playback: &Playback) -> String {
    let mut text = String::new();
    for (step, number) in playback.steps.iter().zip(1..) {
        let status = serde_json::to_value(step.status).unwrap_or_default();
        let _ = writeln!(
            text,
            "{number:>3}  {:<7}  {}",
            status.as_str().unwrap_or_default(),
            step.description
        );
        if let Some(reason) = step.reason.as_ref().filter(|_| step.status != Status::Skipped) {
            let _ = writeln!(text, "              {reason}");
        }
    }
    for fault in &playback.faults {
        let _ = writeln!(text, "fault  {}: {}", fault.kind.as_str(), fault.message);
    }
    text + match playback.failure() {
        Some(_) => "The replay failed.\n",
        None if playback.shows_its_fault => {
            "The fault that this scenario was written for is still there.\n"
        }
        None => "The replay passed.\n",
    }
}
