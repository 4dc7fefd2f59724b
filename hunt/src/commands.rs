//! The commands that make a run. Each ends it with a `Finished` event, also after an error.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harness::{Halt, Length, Workload};
use heap::{Census, SessionIds};
use leakpred::{Model, Table};
use run::{Event, Run, Stage, Status};
use supervise::Cancel;
use url::Url;

use crate::app::check_permission;
use crate::browsers::{Browsers, Tools};
use crate::catalogue::{Actions, Exploration, Repeater, explain_end};
use crate::context::Context;
use crate::driven::{DrivenWorkload, Driver};
use crate::features::{kept_in, label_of, row_of, tell_features};
use crate::regression::RegressionTest;
use crate::requests::RequestWorkload;
use crate::script::ScriptWorkload;
use crate::suite::{Suite, name_of};
use crate::{Error, Options};

type Call<'a> = (&'a Options, &'a Run, &'a Cancel);

const MOST_HELPERS_NAMED: usize = 10;

/// Tests the scripts and scenarios in `paths`, within the budget. With no path, it explores the app
/// and tests the actions that it finds.
pub fn hunt(options: &Options, paths: &[PathBuf], run: &Run, cancel: &Cancel) -> Result<(), Error> {
    finishing(run, cancel, || {
        let model = options.model.clone().map_or_else(Model::built_in, Ok)?;
        let mut suite = if paths.is_empty() { Suite::default() } else { Suite::collect(paths)? };
        options.shard.map(|shard| suite.keep_shard(shard)).transpose()?;
        with_suite("hunt", &suite, Some(options.budget), (options, run, cancel), |actions| {
            actions.model = options.rank.then_some(model);
            actions.test(Length::UntilDecided)
        })
    })
}

/// Explores the app for this long, or for this many actions, whichever ends first. It needs no JVM.
pub fn explore(
    options: &Options,
    budget: Option<Duration>,
    events: Option<u64>,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    finishing(run, cancel, || {
        let url =
            options.url.as_ref().ok_or(Error::Use("the app's address is not given".into()))?;
        check_permission(url, options)?;
        let mut exploring = options.exploring(url, options.programs()?);
        (exploring.budget, exploring.events) = (budget, events);
        let mut started = run::Started::default();
        (started.command, started.url) =
            ("explore".into(), Some(url.origin().ascii_serialization()));
        run.emit(Event::Started(started));
        Ok(explore::explore(&exploring, run, cancel).map(drop)?)
    })
}

/// Measures the features of the scripts in `paths`, and with `label` tests each to label it. A
/// script that fails, or that has no verdict within the budget, has no row.
pub fn profile(
    options: &Options,
    paths: &[PathBuf],
    label: bool,
    run: &Run,
    cancel: &Cancel,
) -> Result<Table, Error> {
    let mut table = Table::default();
    finishing(run, cancel, || {
        let suite = Suite::collect(paths)?;
        let budget = label.then_some(options.budget);
        with_suite("profile", &suite, budget, (options, run, cancel), |actions| {
            let profiled = profile_scripts(actions, &mut table);
            if profiled.is_err() || !label {
                for row in table.rows.iter().filter(|_| !label) {
                    actions.results.conclude_script(&row.script, Status::Profiled, 0, None);
                }
                table.rows.retain(|_| !label);
                explain_end(profiled.err(), run);
                return Ok(());
            }
            actions.test(Length::UntilDecided)?;
            table.rows.retain_mut(|row| {
                let (status, bytes) = actions.results.of_script(&row.script);
                row.label = Some(label_of(status == Status::Leaks, bytes));
                matches!(status, Status::Leaks | Status::Clean)
            });
            Ok(())
        })
    })?;
    Ok(table)
}

/// Measures each script between dumps of its own, and drops those that fail.
fn profile_scripts(actions: &mut Actions, table: &mut Table) -> Result<(), Halt> {
    let context = actions.context;
    let app =
        context.app.attached().and_then(|jvm| jvm.app_classes(&context.options.packages).ok());
    for mut script in std::mem::take(&mut actions.scripts) {
        let profile = context.harness().profile(&mut script, actions.code.counters.as_mut());
        if let Some(halt) = profile.halt {
            actions.fail_script(script.name(), halt)?;
            continue;
        }
        let row = row_of(script.name(), &profile, Some(&kept_in(&profile)), app.as_ref());
        tell_features(&row, context.run);
        table.rows.push(row);
        actions.scripts.push_back(script);
    }
    Ok(())
}

/// Loops one script, a test that `recombine` wrote, or a regression test, and judges what grows.
pub fn soak(
    options: &Options,
    file: &Path,
    length: Length,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    finishing(run, cancel, || {
        let (mut options, budget) = for_length(options, length);
        let mut test =
            RegressionTest::is_one(file).then(|| RegressionTest::read(file)).transpose()?;
        options.url = options.url.or(test.as_ref().map(|test| test.url.clone()));
        let running_test = test.as_ref().map(|test| (name_of(file), test.ignore.clone()));
        let Some(requests) = test.as_mut().and_then(|test| test.requests.take()) else {
            let suite = Suite::collect(&[test.map_or_else(|| file.into(), |test| test.script)])?;
            return with_suite("soak", &suite, budget, (&options, run, cancel), |actions| {
                actions.results.running_test = running_test;
                actions.test(length)
            });
        };
        let (context, ()) =
            start("soak", vec![name_of(file)], None, budget, (&options, run, cancel), || Ok(()))?;
        let mut actions = Actions::new(&context, None);
        actions.results.running_test = running_test;
        let workload = RequestWorkload::stored(&name_of(file), requests, &context)?;
        actions.add_ready(Repeater::Requests(workload.into()));
        actions.test(length)
    })
}

/// Judges what grows with the rounds that a driver runs. It needs the app's address or its JVM.
pub fn soak_with(
    options: &Options,
    driver: Driver,
    length: Length,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    finishing(run, cancel, || {
        if options.url.is_none() && options.pid.is_none() {
            return Err(Error::Use(
                "give the app's address with --url, or its JVM with --pid".into(),
            ));
        }
        let ((options, budget), nowhere) =
            (for_length(options, length), Url::parse("about:blank").ok());
        let (names, call) = (vec![driver.name.clone()], (&options, run, cancel));
        let (context, ()) = start("soak", names, nowhere.as_ref(), budget, call, || Ok(()))?;
        let mut actions = Actions::new(&context, None);
        actions.results.is_driven = true;
        actions.add_ready(Repeater::Driven(DrivenWorkload::new(driver, &context)?));
        actions.test(length)
    })
}

/// The options, and the budget.
fn for_length(options: &Options, length: Length) -> (Options, Option<Duration>) {
    match length {
        Length::Rounds(rounds) => (Options { rounds: Some(rounds), ..options.clone() }, None),
        Length::Duration(duration) => (options.clone(), Some(duration)),
        _ => (options.clone(), Some(options.budget)),
    }
}

/// Judges what grows over dumps of one JVM that were taken `rounds_between` rounds apart.
pub fn read_dumps(
    dumps: &[PathBuf],
    rounds_between: u64,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    finishing(run, cancel, || {
        let mut started = run::Started::default();
        started.command = "heap".into();
        run.emit(Event::Started(started));
        let mut censuses = Vec::new();
        for dump in dumps.iter().take_while(|_| !cancel.is_requested()) {
            let mut progress = run::Progress::default();
            (progress.stage, progress.subject) = (Stage::Read, name_of(dump));
            run.emit(Event::Progress(progress));
            let census = Census::of_file(dump, &SessionIds::default());
            censuses.push(census.map_err(|error| Error::Dump(dump.clone(), error))?);
        }
        if censuses.len() < 2 {
            return Err(Error::Use("growth shows between dumps, so give at least two".into()));
        }
        for finding in harness::judge_dumps(censuses, rounds_between) {
            run.emit(Event::Found(Box::new(finding)));
        }
        Ok(())
    })
}

fn start<'a, T>(
    command: &str,
    scripts: Vec<String>,
    url: Option<&Url>,
    budget: Option<Duration>,
    call: Call<'a>,
    find_tools: impl FnOnce() -> Result<T, Error>,
) -> Result<(Context<'a>, T), Error> {
    let mut started = run::Started::default();
    (started.command, started.scripts) = (command.into(), scripts);
    let (mut context, tools) = Context::start(started, url, call, find_tools)?;
    context.deadline = budget.and_then(|budget| Instant::now().checked_add(budget));
    Ok((context, tools))
}

fn with_suite(
    command: &str,
    suite: &Suite,
    budget: Option<Duration>,
    call @ (options, run, cancel): Call,
    work: impl FnOnce(&mut Actions) -> Result<(), Error>,
) -> Result<(), Error> {
    let find_tools = || Tools::find(options, &suite.scripts, cancel);
    let (context, tools) =
        start(command, suite.names(), suite.first_url(), budget, call, find_tools)?;
    let explores = command == "hunt" && (options.explore || suite.names().is_empty());
    let exploration = explores.then(|| Exploration::start(&context, tools.programs.clone()));
    let browsers = Browsers::start(&context, tools)?;
    if !suite.helpers.is_empty() {
        let (named, rest) = suite.helpers.split_at(suite.helpers.len().min(MOST_HELPERS_NAMED));
        let rest =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        run.notice(format!(
            "not run, since they test nothing by themselves: {}{rest}",
            named.join(", ")
        ));
    }
    let mut actions = Actions::new(&context, Some(&browsers));
    actions.exploration = exploration;
    for script in &suite.scripts {
        actions.scripts.push_back(ScriptWorkload::new(&browsers, script)?);
    }
    for (name, scenario) in suite.scenarios.iter().cloned() {
        actions.scripts.push_back(ScriptWorkload::of_scenario(&browsers, name, scenario, false));
    }
    for name in suite.names() {
        actions.results.list_script(&name);
    }
    for (name, error) in &suite.broken {
        actions.results.conclude_script(name, Status::Failed, 0, Some(error.clone()));
    }
    work(&mut actions)
}

fn finishing(
    run: &Run,
    cancel: &Cancel,
    work: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let start = Instant::now();
    // What fails after an interruption fails because of it.
    let outcome = work().or_else(|error| if cancel.is_requested() { Ok(()) } else { Err(error) });
    let mut finished = run::Finished::default();
    finished.seconds = start.elapsed().as_millis() as f64 / 1000.0;
    finished.interrupted = cancel.is_requested();
    finished.error = outcome.as_ref().err().map(Error::to_string);
    run.emit(Event::Finished(finished));
    outcome
}
