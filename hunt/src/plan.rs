//! The order of a hunt: profile, rank, screen the riskiest first, and decide the suspects together.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use explore::Trip;
use harness::{Halt, Length};
use leakpred::{Model, Row, Table};
use run::{Event, Verdict};

use crate::Error;
use crate::booth::Booth;
use crate::candidate::Candidate;
use crate::docket::Docket;
use crate::features::{row_of, start_counters};
use crate::runner::Runner;
use crate::script::ScriptWorkload;
use crate::suite::Suite;

/// Profiles confirm nothing, so most of the budget is kept for the rest.
const SHARE_FOR_PROFILES: f64 = 0.3;
/// Of the time that is left: how long suspects wait for more scripts to be screened, and how much
/// their verdicts get while scripts are waiting.
const SHARE_FOR_SCREENING: f64 = 0.55;
const SHARE_FOR_VERDICTS: f64 = 0.7;
/// A script that is not screened shows nothing, so screening goes on if it can end within this.
const SHARE_FOR_ALL_SCREENING: f64 = 0.85;
const MAX_JOINED: usize = 4;

pub(crate) struct Plan<'a> {
    booth: &'a Booth<'a>,
    pub(crate) docket: Docket<'a>,
    pub(crate) candidates: Vec<Candidate<'a>>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(
        booth: &'a Booth<'a>,
        docket: Docket<'a>,
        suite: &'a Suite,
        trips: Vec<Trip>,
    ) -> Result<Self, Error> {
        let scripts = suite.scripts.iter().map(|script| Candidate::of_script(booth, script));
        let mut candidates = scripts.collect::<Result<Vec<_>, _>>()?;
        let scenarios = suite.scenarios.iter().cloned();
        candidates.extend(
            scenarios.map(|(name, scenario)| Candidate::of_scenario(booth, name, scenario)),
        );
        candidates.extend(trips.into_iter().map(|trip| Candidate::of_trip(booth, trip)));
        Ok(Self { booth, docket, candidates })
    }

    /// The time at which this share of what is left of the budget is spent.
    fn after(&self, share: f64) -> Option<Instant> {
        let now = Instant::now();
        self.booth.rig.deadline.map(|deadline| now + (deadline - now).mul_f64(share))
    }

    /// Profiles as many candidates as there is time for, into `rows`, and drops those that fail.
    pub(crate) fn profile(&mut self, rows: &mut Vec<Row>, is_limited: bool) -> Result<(), Halt> {
        let (rig, limit) = (self.booth.rig, self.after(SHARE_FOR_PROFILES).filter(|_| is_limited));
        let mut counters = start_counters(rig);
        let app = rig.app.attached().and_then(|jvm| jvm.app_classes(&rig.options.packages).ok());
        for mut candidate in std::mem::take(&mut self.candidates) {
            if limit.is_none_or(|limit| Instant::now() < limit) {
                let passed = candidate.measure(&mut self.docket, counters.as_mut());
                if passed != Ok(true) {
                    self.docket.ledger.conclude(candidate.name());
                    passed?;
                    continue;
                }
                rows.extend(
                    candidate
                        .profile
                        .iter()
                        .map(|profile| row_of(candidate.name(), profile, app.as_ref(), rig)),
                );
            }
            self.candidates.push(candidate);
        }
        Ok(())
    }

    pub(crate) fn rank(&mut self, model: &Model, table: &Table) {
        let run = self.booth.rig.run;
        let ranking = match model.rank(table) {
            Ok(ranking) => ranking,
            Err(_) if table.rows.is_empty() => return,
            Err(error) => return run.notice(format!("the scripts are not ranked: {error}")),
        };
        let place = |name: &str| ranking.scripts.iter().position(|score| score.name == name);
        self.candidates
            .sort_by_cached_key(|candidate| place(candidate.name()).unwrap_or(usize::MAX));
        let mut ranked = run::Ranked::default();
        for script in ranking.scripts {
            let mut score = run::Score::default();
            (score.name, score.score) = (script.name, script.score);
            ranked.scripts.push(score);
        }
        run.emit(Event::Ranked(ranked));
    }

    /// Gives each candidate its result, in their order.
    pub(crate) fn test(&mut self) -> Result<(), Halt> {
        let mut done = 0;
        while done < self.candidates.len() {
            let (start, limit) = (done, self.after(SHARE_FOR_SCREENING));
            let screened = self.screen(&mut done, limit);
            let has_rests = self.candidates.iter().any(Candidate::has_a_rest);
            let is_last = done == self.candidates.len() && !has_rests;
            let decided =
                self.docket.decide(self.after(if is_last { 1.0 } else { SHARE_FOR_VERDICTS }));
            let outcome = screened.and(decided);
            // A script that is not screened at all is likelier to show something than a rest is.
            let ends = done == self.candidates.len() || outcome.is_err();
            let (start, outcome) =
                if has_rests && ends { (0, self.screen_rests(outcome)) } else { (start, outcome) };
            self.candidates[start..done].iter().for_each(|c| self.docket.ledger.conclude(c.name()));
            outcome?;
        }
        Ok(())
    }

    /// Does what a hurried screening has put off, first for the scripts that would pass for clean.
    fn screen_rests(&mut self, mut outcome: Result<(), Halt>) -> Result<(), Halt> {
        let mut waiting: Vec<_> = self.candidates.iter_mut().filter(|c| c.has_a_rest()).collect();
        let leaks = |docket: &mut Docket, name: &str| {
            docket.ledger.record(name).gravest == Some(Verdict::Leak)
        };
        waiting.sort_by_cached_key(|candidate| leaks(&mut self.docket, candidate.name()));
        for candidate in waiting {
            outcome = outcome.and_then(|()| candidate.screen_the_rest(&mut self.docket));
            let record = self.docket.ledger.record(candidate.name());
            record.halt = record.halt.take().or(outcome.clone().err());
        }
        outcome.and(self.docket.decide(self.after(SHARE_FOR_VERDICTS)))
    }

    /// Screens from `done` on, until `limit` if suspects are waiting and the rest would not fit.
    fn screen(&mut self, done: &mut usize, limit: Option<Instant>) -> Result<(), Halt> {
        let (mut quiet, mut outcome) = (Vec::new(), Ok(()));
        let (first, start) = (*done, Instant::now());
        let last_moment = self.after(SHARE_FOR_ALL_SCREENING);
        while *done < self.candidates.len() && outcome.is_ok() {
            let all = self.candidates.len();
            let each = start.elapsed().div_f64((*done - first).max(1) as f64);
            let end = Instant::now() + each.mul_f64((all - *done) as f64);
            let is_late = limit.is_some_and(|limit| Instant::now() > limit)
                && last_moment.is_some_and(|last| end > last);
            if is_late && !self.docket.is_empty() {
                break;
            }
            if *done > first && limit.is_some_and(|limit| end > limit) {
                self.docket.hurry();
            }
            outcome = self.booth.rig.harness().may_go_on().and_then(|()| {
                *done += 1;
                self.screen_one(done, &mut quiet)
            });
        }
        for group in quiet.chunks(MAX_JOINED) {
            outcome = outcome.and_then(|()| self.screen_joined(group));
        }
        // A script that was cut off before its turn must not pass for clean.
        for candidate in self.candidates[..*done].iter().filter(|_| outcome.is_err()) {
            let record = self.docket.ledger.record(candidate.name());
            if record.rounds == 0 && record.halt.is_none() {
                record.halt = outcome.clone().err();
            }
        }
        outcome
    }

    /// Screens the candidate before `done`, or leaves it to be joined with the `quiet` ones.
    fn screen_one(&mut self, done: &mut usize, quiet: &mut Vec<usize>) -> Result<(), Halt> {
        let candidate = &mut self.candidates[*done - 1];
        if candidate.measure(&mut self.docket, None)?
            && let Err(reason) = candidate.screen_amplified(&mut self.docket)?
        {
            // One action that needs the browser must not keep a whole trip there.
            if let Some(halves) = reason.as_ref().and_then(|_| candidate.divide()) {
                *done -= 1;
                self.candidates.remove(*done);
                self.candidates.extend(halves);
                return Ok(());
            }
            if let Some(reason) = reason {
                let name = candidate.name();
                self.booth
                    .rig
                    .run
                    .notice(format!("{name} is looped in the browser, which is slow: {reason}"));
            }
            match candidate.is_quiet() {
                true => quiet.push(*done - 1),
                false => candidate.screen_in_browser(&mut self.docket)?,
            }
        }
        // A trip is long, and its rounds in the browser would hold up all that come after it.
        match self.docket.is_hurried || candidate.is_trip() {
            true => Ok(()),
            false => candidate.screen_the_rest(&mut self.docket),
        }
    }

    /// Clears the group together. If anything grows or fails, only each alone says whose it is.
    fn screen_joined(&mut self, group: &[usize]) -> Result<(), Halt> {
        let scripts = group.iter().filter_map(|&index| self.candidates[index].script).collect();
        if let (2.., Ok(joined)) = (group.len(), ScriptWorkload::new(self.booth, scripts)) {
            let screening =
                self.docket.screen(&mut Runner::of_script(&Rc::new(RefCell::new(joined))), 0.0);
            if screening.suspects.is_empty() && screening.halt.is_none() {
                let mut runners = group.iter().map(|&index| &self.candidates[index].in_browser);
                return runners
                    .try_for_each(|runner| self.docket.file(runner, screening.clone(), &[]));
            }
        }
        group
            .iter()
            .try_for_each(|&index| self.candidates[index].screen_in_browser(&mut self.docket))
    }

    /// Loops each candidate that has shown nothing for the rest of `length`.
    pub(crate) fn loop_on(&mut self, length: Length) -> Result<(), Halt> {
        for candidate in &self.candidates {
            // Hours of amplified rounds would be millions of requests.
            let amplified =
                candidate.amplified.as_ref().filter(|_| matches!(length, Length::Rounds(_)));
            self.docket.loop_on(amplified.unwrap_or(&candidate.in_browser), length)?;
        }
        Ok(())
    }
}
