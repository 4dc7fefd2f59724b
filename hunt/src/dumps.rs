//! Dumps that the user took.

use std::path::{Path, PathBuf};

use heap::{Census, SessionIds};
use run::{Event, Finding, Run, Stage, Verdict};
use supervise::Cancel;

use crate::retest::hunt_for;
use crate::suite::name_of;
use crate::{Error, Options};

/// Tells what fills one dump, or what grows over several.
pub(crate) fn judge(
    options: &Options,
    dumps: &[PathBuf],
    rounds_between: u64,
    (run, cancel): (&Run, &Cancel),
) -> Result<(), Error> {
    let mut started = run::Started::default();
    started.command = "heap".into();
    run.emit(Event::Started(started));
    let mut censuses = Vec::new();
    for dump in dumps.iter().take_while(|_| !cancel.is_requested()) {
        let mut progress = run::Progress::default();
        (progress.stage, progress.subject) = (Stage::Read, name_of(dump));
        run.emit(Event::Progress(progress));
        censuses.push(census_of(dump)?);
    }
    let mut findings = match &censuses[..] {
        _ if censuses.len() < dumps.len() => return Ok(()),
        [] => return Err(Error::Use("no dump is given".into())),
        [only] => {
            run.notice("one dump shows what fills the heap, and cannot prove that anything grows; `leakhound hunt URL --suspects-from DUMP` looks for the action that fills it");
            harness::judge_one_dump(only)
        }
        _ => harness::judge_dumps_of_heap(censuses, rounds_between, options.max_heap),
    };
    findings.retain(|finding| !options.ignores(&finding.headline));
    for mut finding in findings {
        finding.retest = hunt_for(&finding, None, run);
        run.emit(Event::Found(Box::new(finding)));
    }
    Ok(())
}

/// The open suspects and the leaks in a dump, or in a stored run.
pub(crate) fn suspects_in(file: &Path) -> Result<Vec<Finding>, Error> {
    let is_a_run =
        file.is_dir() || file.extension().is_some_and(|own| own == "json" || own == "jsonl");
    let mut findings = match is_a_run {
        true => {
            let folder = if file.is_dir() { file.into() } else { file.with_file_name(".") };
            let events = run::runs_in(&folder)?.pop().map(|run| run::read(&run)).transpose()?;
            let found =
                |event| if let Event::Found(finding) = event { Some(*finding) } else { None };
            events.into_iter().flatten().filter_map(found).collect()
        }
        false => harness::judge_one_dump(&census_of(file)?),
    };
    findings.retain(|finding| finding.verdict <= Verdict::Inconclusive);
    match findings.is_empty() {
        true => Err(Error::Use(format!(
            "{} has no suspect; without --suspects-from, a hunt looks for any leak",
            file.display()
        ))),
        false => Ok(findings),
    }
}

fn census_of(dump: &Path) -> Result<Census, Error> {
    Census::of_file(dump, &SessionIds::default()).map_err(|error| Error::Dump(dump.into(), error))
}
