//! The order of a hunt: profile, rank, soak the suspects alone, and screen the rest together.

use std::time::Instant;

use harness::{Halt, Length, Workload};
use leakpred::{Model, Row, Table};
use recombine::Script;
use run::{Event, Finding, Status};

use crate::Error;
use crate::features::{row_of, start_counters};
use crate::ledger::Ledger;
use crate::rig::Rig;
use crate::workload::ScriptWorkload;

/// Profiles confirm nothing, so most of the budget is kept for soaking.
const SHARE_FOR_PROFILES: f64 = 0.4;
const MAX_JOINED: usize = 4;

pub(crate) struct Candidate<'a> {
    script: &'a Script,
    pub(crate) workload: ScriptWorkload<'a>,
    /// `None` if there was no time to profile it.
    pub(crate) row: Option<Row>,
    pub(crate) growth: Vec<Finding>,
}

pub(crate) struct Plan<'a> {
    rig: &'a Rig<'a>,
    pub(crate) ledger: Ledger<'a>,
    pub(crate) candidates: Vec<Candidate<'a>>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(rig: &'a Rig<'a>, scripts: &'a [Script]) -> Result<Self, Error> {
        let candidate = |script| {
            let workload = ScriptWorkload::new(rig, vec![script])?;
            Ok(Candidate { script, workload, row: None, growth: Vec::new() })
        };
        let candidates = scripts.iter().map(candidate).collect::<Result<_, Error>>()?;
        Ok(Self { rig, ledger: Ledger::new(rig), candidates })
    }

    pub(crate) fn hunt(&mut self, model: &Model) -> Result<(), Halt> {
        self.profile()?;
        self.rank(model);
        let mut quiet = Vec::new();
        for mut candidate in std::mem::take(&mut self.candidates) {
            let is_suspect = candidate.growth.iter().any(|finding| self.ledger.matters(finding));
            if is_suspect || !candidate.workload.is_joinable() {
                self.soak(&mut candidate)?;
            } else {
                quiet.push(candidate);
            }
        }
        quiet.chunks_mut(MAX_JOINED).try_for_each(|group| self.screen(group))
    }

    /// Profiles as many candidates as there is time for, and drops those that fail.
    pub(crate) fn profile(&mut self) -> Result<(), Halt> {
        let mut counters = start_counters(self.rig);
        let share = |deadline: Instant| (deadline - Instant::now()).mul_f64(SHARE_FOR_PROFILES);
        let (start, limit) = (Instant::now(), self.rig.deadline.map(share));
        for mut candidate in std::mem::take(&mut self.candidates) {
            if limit.is_none_or(|limit| start.elapsed() < limit) {
                let profile =
                    self.rig.harness().profile(&mut candidate.workload, counters.as_mut());
                let name = candidate.workload.name();
                match &profile.halt {
                    None => candidate.row = Some(row_of(name, &profile, self.rig)),
                    Some(Halt::Failed(error)) => {
                        profile
                            .growth
                            .iter()
                            .for_each(|finding| self.ledger.tell(name, finding.clone()));
                        self.ledger.conclude(name, Status::Failed, 0, Some(error.clone()));
                        continue;
                    }
                    Some(halt) => return Err(halt.clone()),
                }
                candidate.growth = profile.growth;
            }
            self.candidates.push(candidate);
        }
        Ok(())
    }

    fn rank(&mut self, model: &Model) {
        let table: Table =
            self.candidates.iter().filter_map(|candidate| candidate.row.clone()).collect();
        let ranking = match model.rank(&table) {
            Ok(ranking) => ranking,
            Err(_) if table.rows.is_empty() => return,
            Err(error) => {
                return self.rig.run.notice(format!("the scripts are not ranked: {error}"));
            }
        };
        let place = |name: &str| ranking.scripts.iter().position(|score| score.name == name);
        self.candidates
            .sort_by_cached_key(|candidate| place(candidate.workload.name()).unwrap_or(usize::MAX));
        let mut ranked = run::Ranked::default();
        for script in ranking.scripts {
            let mut score = run::Score::default();
            (score.name, score.score) = (script.name, script.score);
            ranked.scripts.push(score);
        }
        self.rig.run.emit(Event::Ranked(ranked));
    }

    fn soak(&mut self, candidate: &mut Candidate) -> Result<(), Halt> {
        self.ledger.soak(&mut candidate.workload, Length::UntilDecided, &candidate.growth).map(drop)
    }

    /// Clears the group together. If anything grows or fails, only a soak of each says whose it is.
    fn screen(&mut self, group: &mut [Candidate<'a>]) -> Result<(), Halt> {
        let scripts = group.iter().map(|candidate| candidate.script).collect();
        if let (2.., Ok(mut joined)) = (group.len(), ScriptWorkload::new(self.rig, scripts)) {
            let mut is_quiet = true;
            let mut note = |finding| is_quiet &= !self.ledger.matters(&finding);
            let soaked = self.rig.harness().soak(&mut joined, Length::UntilDecided, &mut note);
            if is_quiet && soaked.is_complete && soaked.halt.is_none() {
                for candidate in group {
                    self.ledger.conclude(
                        candidate.workload.name(),
                        Status::Clean,
                        soaked.rounds,
                        None,
                    );
                }
                return Ok(());
            }
        }
        group.iter_mut().try_for_each(|candidate| self.soak(candidate))
    }
}
