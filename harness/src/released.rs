//! The items of the first release, as adapters over [`Harness::hunt`].

#![allow(deprecated)]

use std::time::{Duration, Instant};

use run::{Finding, Verdict};

use crate::{Catalogue, Goal, Halt, Harness, Length, Listing, News, Part, Workload};

/// Too few for a leak, so that a screening leaves suspects.
const ROUNDS_OF_A_SCREENING: u64 = 50;

/// Something that grows with a workload's rounds, and has no verdict yet.
#[derive(Clone, Debug)]
pub struct Suspect {
    name: String,
    finding: Finding,
}

impl Suspect {
    /// The holder, or what the process has ever more of.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What is known of it so far, as an `inconclusive` finding.
    pub fn to_finding(&self) -> Finding {
        self.finding.clone()
    }
}

/// What a workload grows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Screening {
    /// What [`Harness::decide`] has to settle.
    pub suspects: Vec<Suspect>,
    /// What needs no more rounds; after a halt, the growth so far.
    pub findings: Vec<Finding>,
    /// What grows while the app is idle too.
    pub timers: Vec<String>,
    /// The holders whose growth is a finding or a suspect.
    pub accounted_for: Vec<String>,
    /// The rounds that were measured.
    pub rounds: u64,
    /// Why it stopped early, if it did.
    pub halt: Option<Halt>,
}

/// A workload and its suspects.
#[non_exhaustive]
pub struct Case<'w> {
    /// What grows the suspects. It is set up for the time of the decision.
    pub workload: &'w mut dyn Workload,
    /// From [`Harness::screen`].
    pub suspects: Vec<Suspect>,
}

impl<'w> Case<'w> {
    /// The suspects that a screening of this workload has left.
    pub fn new(workload: &'w mut dyn Workload, suspects: Vec<Suspect>) -> Self {
        Self { workload, suspects }
    }
}

/// A suspect's verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// The position of its case.
    pub case: usize,
    /// The verdict, on one cause.
    pub finding: Finding,
    /// The suspects that have this cause, as [`Suspect::to_finding`] gives them.
    pub suspects: Vec<Finding>,
    /// What was repeated; `None` for the whole round.
    pub part: Option<Part>,
    /// What cut its rounds short.
    pub halt: Option<Halt>,
}

impl Harness<'_> {
    /// Loops the workload within one session and with new ones, and finds each suspect's step,
    /// input and line.
    #[deprecated = "`Harness::hunt` takes a workload to its verdicts"]
    pub fn screen(
        &self,
        workload: &mut dyn Workload,
        bytes_per_round: f64,
        known: &[String],
    ) -> Screening {
        let _ = (bytes_per_round, known);
        self.screening(workload, Goal { rounds: Some(ROUNDS_OF_A_SCREENING), ..Goal::default() })
    }

    /// Loops a workload that has no suspects, to see whether anything grows slowly.
    #[deprecated = "`Harness::hunt` takes a length in its goal"]
    pub fn watch(&self, workload: &mut dyn Workload, length: Length) -> Screening {
        let end = match length {
            Length::Duration(duration) => Instant::now().checked_add(duration),
            _ => self.deadline,
        };
        let mut screening = self.until(end).screening(workload, Goal { rounds: None, length });
        screening.findings.extend(screening.suspects.drain(..).map(|own| own.finding));
        screening
    }

    /// Runs up to `max_rounds` of what each suspect needs, and passes each verdict to `decided` as
    /// soon as it is settled. After an error that ends the run, the rest are judged as they stand.
    #[deprecated = "`Harness::hunt` takes a workload to its verdicts"]
    pub fn decide(
        &self,
        cases: &mut [Case],
        max_rounds: u64,
        decided: &mut dyn FnMut(Decision),
    ) -> Result<(), Halt> {
        let asked = |case: &Case| -> Vec<String> {
            let names = case.suspects.iter().flat_map(|own| [&own.name, &own.finding.headline]);
            names.cloned().collect()
        };
        let names: Vec<Vec<String>> = cases.iter().map(asked).collect();
        let mut tell = |news| {
            let News::Decided(cause) = news else { return };
            let is_asked = |own: &Finding| {
                names
                    .iter()
                    .flatten()
                    .any(|name| own.headline == *name || own.holder.as_ref() == Some(name))
            };
            if let Some(case) = cause.action.filter(|_| cause.members.iter().any(is_asked)) {
                let (finding, suspects, part, halt) =
                    (cause.finding, cause.members, cause.part, cause.halt);
                decided(Decision { case, finding, suspects, part, halt });
            }
        };
        let workloads = cases.iter_mut().map(|case| &mut *case.workload as _).collect();
        let mut given =
            Given { workloads, tries_new_sessions: false, is_listed: false, tell: &mut tell };
        let goal = Goal { rounds: Some(max_rounds), ..Goal::default() };
        self.hunt(&mut given, goal).halt.map_or(Ok(()), Err)
    }

    fn screening(&self, workload: &mut dyn Workload, goal: Goal) -> Screening {
        let mut result = Screening::default();
        let mut tell = |news| match news {
            News::Decided(cause) => {
                let finding = cause.finding;
                result
                    .accounted_for
                    .extend(finding.holder.iter().chain(&finding.also_held_by).cloned());
                match finding.verdict {
                    Verdict::Leak | Verdict::Inconclusive if goal.rounds.is_some() => {
                        let name = finding.holder.clone().unwrap_or(finding.headline.clone());
                        let mut finding = finding;
                        finding.verdict = Verdict::Inconclusive;
                        result.suspects.push(Suspect { name, finding });
                    }
                    _ => result.findings.push(finding),
                }
            }
            News::Concluded(own) => (result.rounds, result.halt) = (own.repetitions, own.halt),
            News::GrowsWhenIdle(name) => result.timers.push(name),
            _ => {}
        };
        let (workloads, tries_new_sessions) = (vec![workload as _], self.tries_new_sessions);
        let mut given = Given { workloads, tries_new_sessions, is_listed: false, tell: &mut tell };
        let halt = self.hunt(&mut given, goal).halt;
        Screening { halt: result.halt.take().or(halt), ..result }
    }
}

/// What to say of something that grows without rounds.
pub fn idle_notice(name: &str) -> String {
    format!("{name} grows while the app is idle too, so no action is blamed for it")
}

/// A catalogue whose workloads are all known at the start.
struct Given<'w> {
    workloads: Vec<&'w mut dyn Workload>,
    tries_new_sessions: bool,
    is_listed: bool,
    tell: &'w mut dyn FnMut(News),
}

impl Catalogue for Given<'_> {
    fn search(&mut self, _: Duration) -> Result<Vec<Listing>, Halt> {
        self.is_listed = true;
        let tries_new_sessions = self.tries_new_sessions;
        let listing = |name| Listing { tries_new_sessions, ..Listing::new(name) };
        Ok(self.workloads.iter().map(|workload| listing(workload.name())).collect())
    }

    fn is_complete(&self) -> bool {
        self.is_listed
    }

    fn workload(&mut self, action: usize) -> &mut dyn Workload {
        self.workloads[action]
    }

    fn tell(&mut self, news: News) {
        (self.tell)(news);
    }
}
