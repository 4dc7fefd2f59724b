//! The commands that make a run. Each ends it with a `Finished` event, also after an error.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harness::{Halt, Length, Workload};
use heap::{Census, SessionIds};
use leakpred::{Model, Table};
use run::{Event, Run, Stage, Status, Verdict};
use supervise::Cancel;
use url::Url;

use crate::app::check_permission;
use crate::booth::{Booth, Tools};
use crate::docket::Docket;
use crate::driven::{DrivenWorkload, Driver};
use crate::features::label_of;
use crate::plan::Plan;
use crate::regression::RegressionTest;
use crate::requests::RequestWorkload;
use crate::rig::Rig;
use crate::runner::Runner;
use crate::suite::{Suite, name_of};
use crate::{Error, Options};

type Context<'a> = (&'a Options, &'a Run, &'a Cancel);

/// Exploring confirms nothing, so most of the budget is kept for the rest.
const SHARE_FOR_EXPLORING: f64 = 0.25;
const MOST_HELPERS_NAMED: usize = 10;

/// Profiles and ranks the scripts and scenarios in `paths`, and tests them, riskiest first, within
/// the budget. With no path, it explores the app and tests the round trips that this gives.
pub fn hunt(options: &Options, paths: &[PathBuf], run: &Run, cancel: &Cancel) -> Result<(), Error> {
    finishing(run, cancel, || {
        let model = options.model.clone().map_or_else(Model::built_in, Ok)?;
        let mut suite = if paths.is_empty() { Suite::default() } else { Suite::collect(paths)? };
        options.shard.map(|shard| suite.keep_shard(shard)).transpose()?;
        with_plan("hunt", &suite, Some(options.budget), (options, run, cancel), |plan| {
            if options.rank {
                let mut table = Table::default();
                plan.profile(&mut table.rows, true)?;
                plan.rank(&model, &table);
            }
            plan.test()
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
        with_plan(
            "profile",
            &suite,
            label.then_some(options.budget),
            (options, run, cancel),
            |plan| {
                let outcome = plan
                    .profile(&mut table.rows, false)
                    .and_then(|()| if label { plan.test() } else { Ok(()) });
                table.rows.retain_mut(|row| {
                    if !label {
                        plan.docket.ledger.conclude_as(&row.script, Status::Profiled, 0, None);
                        return true;
                    }
                    let record = plan.docket.ledger.record(&row.script);
                    row.label =
                        Some(label_of(record.gravest == Some(Verdict::Leak), record.leaked_bytes));
                    record.rounds > 0
                        && record.halt.is_none()
                        && record.gravest != Some(Verdict::Inconclusive)
                });
                outcome
            },
        )
    })?;
    Ok(table)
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
            return with_plan("soak", &suite, budget, (&options, run, cancel), |plan| {
                plan.docket.ledger.running_test = running_test;
                plan.test().and_then(|()| plan.loop_on(length))
            });
        };
        let (rig, ()) =
            start("soak", vec![name_of(file)], None, budget, (&options, run, cancel), || Ok(()))?;
        let tracer = rig.tracer();
        let mut docket = Docket::new(&rig, tracer.as_ref());
        docket.ledger.running_test = running_test;
        let workload = RequestWorkload::stored(&name_of(file), requests, &rig)?;
        soak_alone(Runner::of_requests(workload), docket, length, &rig);
        Ok(())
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
        let (names, context) = (vec![driver.name.clone()], (&options, run, cancel));
        let (rig, ()) = start("soak", names, nowhere.as_ref(), budget, context, || Ok(()))?;
        let tracer = rig.tracer();
        let mut docket = Docket::new(&rig, tracer.as_ref());
        docket.ledger.is_driven = true;
        soak_alone(Runner::of_driver(DrivenWorkload::new(driver, &rig)?), docket, length, &rig);
        Ok(())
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

fn soak_alone<'a>(mut runner: Runner<'a>, mut docket: Docket<'a>, length: Length, rig: &Rig) {
    let screening = docket.screen(&mut runner, 0.0);
    let outcome = docket.file(&runner, screening, &[]).and(docket.decide(rig.deadline));
    docket.ledger.conclude(runner.name());
    explain_end(outcome.and_then(|()| docket.loop_on(&runner, length)), rig.run);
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
    context: Context<'a>,
    find_tools: impl FnOnce() -> Result<T, Error>,
) -> Result<(Rig<'a>, T), Error> {
    let mut started = run::Started::default();
    (started.command, started.scripts) = (command.into(), scripts);
    let (mut rig, tools) = Rig::start(started, url, context, find_tools)?;
    rig.deadline = budget.and_then(|budget| Instant::now().checked_add(budget));
    Ok((rig, tools))
}

fn with_plan(
    command: &str,
    suite: &Suite,
    budget: Option<Duration>,
    context @ (options, run, cancel): Context,
    work: impl FnOnce(&mut Plan) -> Result<(), Halt>,
) -> Result<(), Error> {
    let find_tools = || Tools::find(options, &suite.scripts, cancel);
    let (rig, tools) =
        start(command, suite.names(), suite.first_url(), budget, context, find_tools)?;
    let mut trips = Vec::new();
    if command == "hunt" && (options.explore || suite.names().is_empty()) {
        let mut exploring = options.exploring(&rig.url, tools.programs.clone());
        exploring.purpose = explore::Purpose::Looping;
        exploring.budget = budget.map(|budget| budget.mul_f64(SHARE_FOR_EXPLORING));
        trips = explore::explore(&exploring, run, cancel)?;
    }
    let booth = Booth::start(&rig, tools)?;
    if !suite.helpers.is_empty() {
        let (named, rest) = suite.helpers.split_at(suite.helpers.len().min(MOST_HELPERS_NAMED));
        let rest =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        run.notice(format!(
            "not run, since they test nothing by themselves: {}{rest}",
            named.join(", ")
        ));
    }
    let tracer = rig.tracer();
    let mut plan = Plan::new(&booth, Docket::new(&rig, tracer.as_ref()), suite, trips)?;
    for (name, error) in &suite.broken {
        plan.docket.ledger.conclude_as(name, Status::Failed, 0, Some(error.clone()));
    }
    explain_end(work(&mut plan), run);
    Ok(())
}

fn explain_end(outcome: Result<(), Halt>, run: &Run) {
    match outcome {
        Ok(()) | Err(Halt::Cancelled) => {}
        Err(Halt::OutOfTime) => run.notice("the budget ran out; a larger --budget tests the rest"),
        Err(halt) => run.notice(format!("the run ended early: {halt}")),
    }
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
