//! The commands that make a run. Each ends it with a `Finished` event, also after an error.

use std::path::{Path, PathBuf};
use std::time::Instant;

use harness::{Halt, Length, Workload};
use heap::{Census, SessionIds};
use leakpred::{Model, Table};
use run::{Event, Run, Stage, Status};
use supervise::Cancel;

use crate::features::label_of;
use crate::plan::Plan;
use crate::rig::Rig;
use crate::suite::{Suite, name_of};
use crate::{Error, Options};

/// Profiles and ranks the scripts in `paths`, and soaks them, riskiest first, within the budget.
pub fn hunt(options: &Options, paths: &[PathBuf], run: &Run, cancel: &Cancel) -> Result<(), Error> {
    finishing(run, cancel, || {
        let model = options.model.clone().map_or_else(Model::built_in, Ok)?;
        let suite = Suite::collect(paths)?;
        let mut rig = Rig::start("hunt", &suite, options, run, cancel)?;
        rig.deadline = Instant::now().checked_add(options.budget);
        with_plan(&rig, &suite, |plan| plan.hunt(&model))
    })
}

/// Measures the features of the scripts in `paths`, and with `label` soaks each to label it. A
/// script that fails has no row.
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
        let rig = Rig::start("profile", &suite, options, run, cancel)?;
        with_plan(&rig, &suite, |plan| {
            let profiled = plan.profile();
            for candidate in &mut plan.candidates {
                let Some(mut row) = candidate.row.clone() else { continue };
                if label {
                    let leaks =
                        plan.ledger.soak(&mut candidate.workload, Length::UntilDecided, &[])?;
                    let Some(leaks) = leaks else { continue };
                    row.label = Some(label_of(&leaks));
                } else {
                    plan.ledger.conclude(candidate.workload.name(), Status::Profiled, 0, None);
                }
                table.rows.push(row);
            }
            profiled
        })
    })?;
    Ok(table)
}

/// Loops one script, or a test that `recombine` wrote, and judges what grows.
pub fn soak(
    options: &Options,
    script: &Path,
    length: Length,
    run: &Run,
    cancel: &Cancel,
) -> Result<(), Error> {
    finishing(run, cancel, || {
        let suite = Suite::collect(&[script.into()])?;
        let rig = Rig::start("soak", &suite, options, run, cancel)?;
        with_plan(&rig, &suite, |plan| {
            let mut workloads = plan.candidates.iter_mut().map(|candidate| &mut candidate.workload);
            workloads.try_for_each(|workload| plan.ledger.soak(workload, length, &[]).map(drop))
        })
    })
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

fn with_plan<'a>(
    rig: &'a Rig<'a>,
    suite: &'a Suite,
    work: impl FnOnce(&mut Plan<'a>) -> Result<(), Halt>,
) -> Result<(), Error> {
    if !suite.helpers.is_empty() {
        rig.run.notice(format!(
            "not run, since they test nothing by themselves: {}",
            suite.helpers.join(", ")
        ));
    }
    let mut plan = Plan::new(rig, &suite.scripts)?;
    for (name, error) in &suite.broken {
        plan.ledger.conclude(name, Status::Failed, 0, Some(error.clone()));
    }
    match work(&mut plan) {
        Ok(()) | Err(Halt::Cancelled) => {}
        Err(Halt::OutOfTime) => {
            rig.run.notice("the budget ran out; a larger --budget tests the rest")
        }
        Err(halt) => rig.run.notice(format!("the run ended early: {halt}")),
    }
    Ok(())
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
