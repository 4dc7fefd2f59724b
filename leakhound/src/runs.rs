//! The commands that make a run folder.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, ensure};
use explore::{Login, Strategy};
use hunt::{Driver, Length};
use report::{Outcome, Report, Terminal};
use run::Run;
use supervise::Cancel;

use crate::arguments::{Explore, Heap, Hunt, Profile, Reporting, Soak, StrategyName, Watch};
use crate::files;
use crate::output::Output;
use crate::reporting::Reporter;
use crate::settings::Settings;

const TIME_TO_EXPLORE: Duration = Duration::from_secs(60);

pub fn hunt(arguments: Hunt, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let rate = arguments.hunting.rate;
    let mut options = settings.options(arguments.hunting)?;
    (options.url, options.explore) = (Some(arguments.url), arguments.explore);
    settings.add_exploring(arguments.exploring, &mut options);
    options.openapi = arguments.openapi.or(settings.openapi.clone());
    (options.capture, options.suspects_from) = (arguments.capture, arguments.suspects_from);
    // A spec has a login of its own, so --user alone starts no browser.
    if options.openapi.is_some() && matches!(options.login, Some(Login::Password { .. })) {
        options.explore = arguments.explore;
    }
    options.shard = arguments.shard;
    (options.rounds, options.rank) = (arguments.rounds, !arguments.no_rank);
    options.model =
        Some(files::read_model(arguments.model.as_deref().or(settings.model.as_deref()))?);
    let reporter = Reporter::new(arguments.reporting, settings, output)?;
    reporter.add_catalogues(&mut options, settings.out());
    options.searches_anew = arguments.explore;
    run_with(reporter, settings, output, |run, cancel| {
        tell_if_rate_is_given(rate, settings, run);
        Ok(hunt::hunt(&options, &arguments.scripts, run, cancel)?)
    })
}

pub fn explore(arguments: Explore, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut options = settings.access(arguments.access)?;
    options.url = Some(arguments.url);
    settings.add_exploring(arguments.exploring, &mut options);
    ensure!(
        !arguments.paper || arguments.strategy == StrategyName::SaUcb,
        "--paper is a form of sa-ucb"
    );
    options.strategy = match arguments.strategy {
        StrategyName::SaUcb if arguments.paper => Strategy::PaperSaUcb,
        StrategyName::SaUcb => Strategy::SaUcb,
        StrategyName::Sarsa => Strategy::Sarsa,
        StrategyName::Dfs => Strategy::Dfs,
        StrategyName::Random => Strategy::Random,
    };
    let budget = arguments.budget.or(arguments.events.is_none().then_some(TIME_TO_EXPLORE));
    in_a_run(Reporting::into_folder(arguments.reports), settings, output, |run, cancel| {
        Ok(hunt::explore(&options, budget, arguments.events, run, cancel)?)
    })
}

pub fn profile(arguments: Profile, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut options = settings.options(arguments.hunting)?;
    options.url = Some(arguments.url);
    options.rounds = arguments.rounds;
    files::check_output(&arguments.output, &arguments.scripts)?;
    in_a_run(Reporting::default(), settings, output, |run, cancel| {
        let table = hunt::profile(&options, &arguments.scripts, arguments.label, run, cancel)?;
        if !table.rows.is_empty() {
            files::write(&arguments.output, &table.to_csv()?)?;
            output.say("wrote", &arguments.output.display().to_string());
        }
        Ok(())
    })
}

pub fn soak(arguments: Soak, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let rate = arguments.hunting.rate;
    let mut options = settings.options(arguments.hunting)?;
    options.url = arguments.url;
    let length = arguments
        .length
        .rounds
        .map(Length::Rounds)
        .or(arguments.length.duration.map(Length::Duration));
    let length = length.unwrap_or(Length::UntilDecided);
    in_a_run(arguments.reporting, settings, output, |run, cancel| {
        tell_if_rate_is_given(rate, settings, run);
        let name = arguments.name.as_deref();
        let driver = match (&arguments.script, &arguments.command, &arguments.checkpoint_file) {
            (Some(script), ..) => return Ok(hunt::soak(&options, script, length, run, cancel)?),
            // The rest of a command may hold a password.
            (_, Some(command), _) => {
                let program = command.split_whitespace().find(|word| !word.contains('='));
                Driver::command(name.or(program).context("the command is empty")?, command)
            }
            (.., file) => {
                let file = file.as_ref().context("no script is given")?;
                ensure!(
                    !file.exists(),
                    "{} exists, and its address would be taken for this run's",
                    file.display()
                );
                Driver::waiting(name.unwrap_or("the test"), |url| {
                    files::replace(file, url).map_err(std::io::Error::other)
                })
            }
        };
        Ok(hunt::soak_with(&options, driver, length, run, cancel)?)
    })
}

pub fn watch(arguments: Watch, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut options = hunt::Options::default();
    (options.url, options.pid) = (arguments.url, arguments.pid);
    options.share_of_pauses = f64::from(arguments.pause_share) / 100.0;
    options.ignore = [&arguments.ignore[..], &settings.ignore].concat();
    options.packages =
        if arguments.package.is_empty() { settings.package.clone() } else { arguments.package };
    in_a_run(arguments.reporting, settings, output, |run, cancel| {
        Ok(hunt::watch(&options, arguments.duration, run, cancel)?)
    })
}

pub fn heap(arguments: Heap, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut options = hunt::Options::default();
    options.ignore = [&arguments.ignore[..], &settings.ignore].concat();
    options.max_heap = arguments.max_heap;
    in_a_run(arguments.reporting, settings, output, |run, cancel| {
        Ok(hunt::heap(&options, &arguments.dumps, arguments.rounds_between, run, cancel)?)
    })
}

/// The options always have a rate, and do not show whether the user has chosen it.
fn tell_if_rate_is_given(flag: Option<f64>, settings: &Settings, run: &Run) {
    if flag.is_some() || settings.rate.is_some() {
        run.emit(run::Event::RateGiven);
    }
}

/// A flag that Ctrl-C, SIGTERM and SIGHUP set, so that the work cleans up before it ends.
pub fn cancel_on_signals() -> anyhow::Result<Cancel> {
    let cancel = Cancel::new();
    let flag = cancel.clone();
    ctrlc::set_handler(move || flag.request()).context("cannot watch for Ctrl-C")?;
    Ok(cancel)
}

fn in_a_run(
    reporting: Reporting,
    settings: &Settings,
    output: Output,
    work: impl FnOnce(&Run, &Cancel) -> anyhow::Result<()>,
) -> anyhow::Result<Outcome> {
    run_with(Reporter::new(reporting, settings, output)?, settings, output, work)
}

fn run_with(
    reporter: Reporter,
    settings: &Settings,
    output: Output,
    work: impl FnOnce(&Run, &Cancel) -> anyhow::Result<()>,
) -> anyhow::Result<Outcome> {
    let cancel = cancel_on_signals()?;
    let terminal = Arc::new(Mutex::new(Terminal::new(!output.json)));
    let shared = Arc::clone(&terminal);
    let show =
        move |event: &run::Event| shared.lock().unwrap_or_else(PoisonError::into_inner).show(event);
    let run = Run::create(settings.out(), show)?;
    let outcome = work(&run, &cancel);
    reporter.copy_app_log(run.folder());
    outcome?;
    let terminal = terminal.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(reporter.conclude(Report::new(terminal.summary().clone(), run.folder())))
}
