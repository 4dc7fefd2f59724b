//! `leakhound replay`.

use std::fmt::Write;

use replay::{Healing, Playback, Player};
use report::Outcome;
use scenario::{Graph, Scenario};

use crate::arguments::Replay;
use crate::files;
use crate::output::Output;
use crate::runs::cancel_on_signals;
use crate::settings::Settings;

pub fn replay(arguments: Replay, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let stored = Scenario::read(&arguments.scenario)?;
    let scenario = arguments.url.iter().fold(stored.clone(), Scenario::at);
    let healing = match arguments.graph.as_deref().map(Graph::read).transpose()? {
        Some(graph) => Healing::Guided(graph),
        None if arguments.strict => Healing::Off,
        None if arguments.no_search => Healing::OnScreen,
        None => Healing::Nearby,
    };
    let (programs, _proxy) = settings.browser_for(&scenario.url, arguments.programs)?;
    let mut options = replay::Options::new(programs);
    (options.setup.viewport, options.setup.is_visible) =
        (arguments.viewport.or(scenario.viewport), arguments.visible);
    options.patience = arguments.timeout;
    let mut player = Player::start(options, &cancel_on_signals()?)?;
    let playback = player.play(&scenario, &healing)?;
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
    let repaired = player
        .repaired(&stored, &playback, settings.password_variable())
        .filter(|_| arguments.update);
    if let Some(repaired) = repaired {
        // Another tool's file has more than a scenario keeps, so it is left as it is.
        let is_imported = Scenario::is_imported(&arguments.scenario);
        let file = if is_imported {
            arguments.scenario.with_extension("healed.json")
        } else {
            arguments.scenario.canonicalize()?
        };
        repaired.write(&file)?;
        output.say("wrote", &file.display().to_string());
        document["updated"] = file.to_string_lossy().into();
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
        text.extend(step.reason.iter().map(|reason| format!("              {reason}\n")));
        for own in &step.candidates {
            let place = own.locator.last().map_or("", scenario::Query::text);
            let _ = writeln!(
                text,
                "              not taken: {} at {place} ({})",
                own.description, own.confidence
            );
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
