//! The commands that make a run. Each ends it with a `Finished` event, also after an error.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harness::{Halt, Length, Workload};
use leakpred::{Model, Table};
use run::{Event, Run, Status};
use supervise::Cancel;
use url::Url;

use crate::app::check_permission;
use crate::browsers::{Browsers, Tools};
use crate::catalogue::{Actions, Exploration, Recalled, Repeater, explain_end};
use crate::context::Context;
use crate::driven::{DrivenWorkload, Driver};
use crate::features::{kept_in, label_of, row_of, tell_features};
use crate::regression::RegressionTest;
use crate::release::Release;
use crate::requests::RequestWorkload;
use crate::script::ScriptWorkload;
use crate::suite::{Suite, apart_from_recordings, name_of};
use crate::ways_in::WaysIn;
use crate::{Error, Options, dumps, watching};

type Call<'a> = (&'a Options, &'a Run, &'a Cancel);

const MOST_HELPERS_NAMED: usize = 10;

/// Tests the scripts, scenarios, HAR files and access logs in `paths`, within the budget. With no
/// path, it finds the app's actions by exploring it, or in its spec or its routes.
pub fn hunt(options: &Options, paths: &[PathBuf], run: &Run, cancel: &Cancel) -> Result<(), Error> {
    finishing(run, cancel, || {
        let model = options.model.clone().map_or_else(Model::built_in, Ok)?;
        let (recordings, paths) = apart_from_recordings(paths);
        let ways_in = WaysIn::read(options, &recordings, (run, cancel))?;
        let suspects = options.suspects_from.as_deref().map(dumps::suspects_in).transpose()?;
        let mut suite = if paths.is_empty() { Suite::default() } else { Suite::collect(&paths)? };
        options.shard.map(|shard| suite.keep_shard(shard)).transpose()?;
        with_suite(
            "hunt",
            &suite,
            Some(ways_in),
            Some(options.budget),
            (options, run, cancel),
            |actions| {
                actions.model = options.rank.then_some(model);
                actions.results.look_only_for(suspects);
                actions.test(Length::UntilDecided)?;
                actions.tell_unreached();
                Ok(())
            },
        )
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
        with_suite("profile", &suite, None, budget, (options, run, cancel), |actions| {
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
        options.url = options.url.or(test.as_ref().and_then(|test| test.url.clone()));
        let running_test = test.as_ref().map(|test| (name_of(file), test.ignore.clone()));
        let Some(mut requests) = test.as_mut().and_then(|test| test.requests.take()) else {
            let suite = Suite::collect(&[test
                .and_then(|test| test.script)
                .unwrap_or_else(|| file.into())])?;
            return with_suite("soak", &suite, None, budget, (&options, run, cancel), |actions| {
                actions.results.running_test = running_test;
                actions.test(length)
            });
        };
        if options.url.is_none() {
            let file = file.display();
            return Err(Error::Use(format!(
                "{file} has no `url`; add the app's address, or give it with --url"
            )));
        }
        requests.fill_in_secrets(&options, run)?;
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
        actions.add_ready(Repeater::Driven(DrivenWorkload::new(driver, &context)?.into()));
        actions.test(length)
    })
}

/// Observes a JVM for this long, and judges what grows under traffic that others send. It needs the
/// app's address or its JVM, and sends no request.
pub fn watch(
    options: &Options,
    duration: Duration,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    finishing(run, cancel, || {
        if options.url.is_none() && options.pid.is_none() {
            return Err(Error::Use("give the app's address, or its JVM with --pid".into()));
        }
        let (nowhere, call) = (Url::parse("about:blank").ok(), (options, run, cancel));
        let (context, ()) =
            start("watch", Vec::new(), nowhere.as_ref(), Some(duration), call, || Ok(()))?;
        watching::watch(&context)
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

/// Tells what fills one dump, or what grows over dumps of one JVM that were taken `rounds_between`
/// rounds apart. Of the options, it uses `ignore` and `max_heap`.
pub fn heap(
    options: &Options,
    dumps: &[PathBuf],
    rounds_between: u64,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    finishing(run, cancel, || dumps::judge(options, dumps, rounds_between, (run, cancel)))
}

/// The same as [`heap()`] with the default options.
pub fn read_dumps(
    dumps: &[PathBuf],
    rounds_between: u64,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    heap(&Options::default(), dumps, rounds_between, run, cancel)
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
    started.shard = call.0.shard;
    let (mut context, tools) = Context::start(started, url, call, find_tools)?;
    if command != "watch" {
        context.follow_loans();
    }
    context.deadline = budget.and_then(|budget| Instant::now().checked_add(budget));
    Ok((context, tools))
}

fn with_suite(
    command: &str,
    suite: &Suite,
    mut ways_in: Option<WaysIn>,
    budget: Option<Duration>,
    call @ (options, run, cancel): Call,
    work: impl FnOnce(&mut Actions) -> Result<(), Error>,
) -> Result<(), Error> {
    let has_scripts = !suite.names().is_empty();
    let find_tools =
        || has_scripts.then(|| Tools::find(options, &suite.scripts, cancel)).transpose();
    let (context, tools) =
        start(command, suite.names(), suite.first_url(), budget, call, find_tools)?;
    let is_stored =
        ways_in.as_ref().is_some_and(|own| !has_scripts && !own.has_users_traffic(options));
    let release = is_stored.then(|| Release::of(&context));
    let recalled = release.as_ref().and_then(|own| Recalled::find(&context, own));
    ways_in.take_if(|_| recalled.as_ref().is_some_and(Recalled::needs_no_search));
    let explores = ways_in.as_mut().map_or(Ok(false), |own| own.complete(&context, has_scripts))?;
    let needs_a_browser = explores || recalled.as_ref().is_some_and(Recalled::needs_a_browser);
    let tools = tools
        .map(Ok)
        .or_else(|| needs_a_browser.then(|| Tools::find(options, &[], cancel)))
        .transpose()?;
    let exploration = tools
        .as_ref()
        .filter(|_| explores)
        .map(|tools| Exploration::start(&context, tools.programs.clone()));
    let browsers = tools.map(|tools| Browsers::start(&context, tools)).transpose()?;
    if !suite.helpers.is_empty() {
        let (named, rest) = suite.helpers.split_at(suite.helpers.len().min(MOST_HELPERS_NAMED));
        let rest =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        run.notice(format!(
            "not run, since they test nothing by themselves: {}{rest}",
            named.join(", ")
        ));
    }
    for test in &suite.recombined {
        run.notice(format!(
            "{test} is not run, since it may repeat the scripts beside it; name the file to run it"
        ));
    }
    let mut actions = Actions::new(&context, browsers.as_ref());
    (actions.exploration, actions.release) = (exploration, release);
    recalled.into_iter().for_each(|own| actions.recall(own));
    ways_in.map(|own| own.add_to(&mut actions)).transpose()?;
    if let Some(browsers) = &browsers {
        for script in &suite.scripts {
            actions.scripts.push_back(ScriptWorkload::new(browsers, script)?);
        }
        for (name, scenario) in suite.scenarios.iter().cloned() {
            actions.scripts.push_back(ScriptWorkload::of_scenario(browsers, name, scenario, false));
        }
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
