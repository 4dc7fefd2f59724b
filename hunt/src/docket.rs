//! Screens workloads, and keeps their suspects until they are decided together.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use harness::{Case, Decision, Halt, Harness, Length, Screening, Suspect, Tracer, Workload};
use run::{Event, Finding, Verdict};

use crate::ledger::Ledger;
use crate::rig::Rig;
use crate::runner::Runner;

pub(crate) const AMPLIFIED_ROUNDS: u64 = 50_000;

pub(crate) struct Docket<'a> {
    rig: &'a Rig<'a>,
    tracer: Option<&'a Tracer<'a>>,
    pub(crate) ledger: Ledger<'a>,
    waiting: Vec<(Runner<'a>, Vec<Suspect>)>,
    /// Suspects that an earlier script has brought already.
    repeated: Vec<(Runner<'a>, Vec<Suspect>)>,
    /// The fingerprints of what is waiting or decided.
    known: HashSet<String>,
    /// Whether what can add no leak is left out, and what rarely does is put off.
    pub(crate) is_hurried: bool,
    pub(crate) timers: HashSet<String>,
    /// The leak or the open question that each suspect is part of, by the suspect's fingerprint.
    against: HashMap<String, Finding>,
}

impl<'a> Docket<'a> {
    pub(crate) fn new(rig: &'a Rig<'a>, tracer: Option<&'a Tracer<'a>>) -> Self {
        let ledger = Ledger::new(rig);
        Self {
            rig,
            tracer,
            ledger,
            waiting: Vec::new(),
            repeated: Vec::new(),
            known: HashSet::new(),
            is_hurried: false,
            timers: HashSet::new(),
            against: HashMap::new(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.repeated.is_empty()
    }

    pub(crate) fn screen(&self, runner: &mut Runner, bytes_per_round: f64) -> Screening {
        let known: Vec<String> = self.known.iter().cloned().collect();
        let has_new_sessions = !self.is_hurried && runner.sees_all_sessions();
        let harness = self.rig.harness().tracing(self.tracer).with_new_sessions(has_new_sessions);
        harness.screen(runner, bytes_per_round, &known)
    }

    pub(crate) fn hurry(&mut self) {
        if !std::mem::replace(&mut self.is_hurried, true) {
            self.rig.run.notice(
                "the budget is short, so growth with new sessions is not measured from here on",
            );
        }
    }

    /// Tells a screening's findings, and keeps its suspects. `earlier` is the growth in the
    /// profile. The error is a halt that ends the run.
    pub(crate) fn file(
        &mut self,
        runner: &Runner<'a>,
        mut screening: Screening,
        earlier: &[Finding],
    ) -> Result<(), Halt> {
        let name = runner.name();
        if screening.halt.is_some()
            && screening.rounds == 0
            && screening.halt != Some(Halt::OutOfTime)
        {
            screening.findings.extend_from_slice(earlier);
        }
        if let Some(halt @ Halt::OutOfMemory(_)) = &screening.halt {
            let suspects = screening.suspects.drain(..).map(|suspect| suspect.to_finding());
            screening.findings.extend(suspects.chain(earlier.iter().cloned()));
            harness::blame_for(halt, &mut screening.findings);
        }
        screening.findings.into_iter().for_each(|finding| self.ledger.tell(name, finding));
        for timer in screening.timers.into_iter().filter(|timer| self.timers.insert(timer.clone()))
        {
            self.rig.run.notice(harness::idle_notice(&timer));
        }
        let (mut new, mut repeated, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for suspect in screening.suspects {
            let mut finding = suspect.to_finding();
            if self.ledger.ignores(&finding) {
                continue;
            }
            self.ledger.record(name).suspects.insert(finding.headline.clone());
            if self.known.contains(&finding.fingerprint) {
                repeated.push(suspect);
                continue;
            }
            new.push(suspect);
            if !names.contains(&finding.fingerprint) {
                names.push(finding.fingerprint.clone());
                finding.script = Some(name.into());
                self.rig.run.emit(Event::Suspected(Box::new(finding)));
            }
        }
        self.known.extend(names);
        self.waiting.extend((!new.is_empty()).then(|| (runner.clone(), new)));
        self.repeated.extend((!repeated.is_empty()).then(|| (runner.clone(), repeated)));
        let record = self.ledger.record(name);
        record.rounds += screening.rounds;
        record.halt = screening.halt.clone().or(record.halt.take());
        screening.halt.filter(Halt::ends_the_run).map_or(Ok(()), Err)
    }

    /// Gives every suspect its verdict, by `deadline`. The error is a halt that ends the run.
    pub(crate) fn decide(&mut self, deadline: Option<Instant>) -> Result<(), Halt> {
        let waiting = std::mem::take(&mut self.waiting);
        let outcome = self.drive(waiting, deadline, false);
        // What is bounded under one script's keys may not be under another's.
        let mut open = std::mem::take(&mut self.repeated);
        for (runner, suspects) in &mut open {
            suspects.retain(|suspect| match self.against.get(&suspect.to_finding().fingerprint) {
                Some(finding) => {
                    self.ledger.tell(runner.name(), finding.clone());
                    false
                }
                None => outcome.is_ok() && self.rig.harness().until(deadline).may_go_on().is_ok(),
            });
        }
        open.retain(|(_, suspects)| !suspects.is_empty());
        outcome.and_then(|()| self.drive(open, deadline, true))
    }

    /// Loops a workload that has shown nothing for the rest of `length`, and concludes it anew.
    pub(crate) fn loop_on(&mut self, runner: &Runner<'a>, length: Length) -> Result<(), Halt> {
        let record = self.ledger.record(runner.name());
        let rest = match (length, self.rig.deadline) {
            _ if record.halt.is_some()
                || record.gravest.is_some_and(|v| v <= Verdict::Inconclusive) =>
            {
                return Ok(());
            }
            (Length::Rounds(rounds), _) if rounds > record.rounds => {
                Length::Rounds(rounds - record.rounds)
            }
            (Length::Duration(_), Some(end)) => Length::Duration(end - Instant::now()),
            _ => return Ok(()),
        };
        let screening = self.rig.harness().until(None).watch(&mut runner.clone(), rest);
        let outcome = self.file(runner, screening, &[]);
        self.ledger.conclude(runner.name());
        outcome
    }

    /// A second opinion that is cut short leaves the first as it is.
    fn drive(
        &mut self,
        all: Vec<(Runner<'a>, Vec<Suspect>)>,
        deadline: Option<Instant>,
        is_second_opinion: bool,
    ) -> Result<(), Halt> {
        let (fast, slow): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(runner, _)| runner.is_amplified());
        let halfway =
            deadline.map(|end| end - (end - Instant::now()) / 2).filter(|_| !slow.is_empty());
        let (harness, rounds) = (self.rig.harness(), self.rig.options.rounds);
        let mut outcome = self.hear(
            harness.until(halfway.or(deadline)),
            fast,
            rounds.unwrap_or(AMPLIFIED_ROUNDS),
            is_second_opinion,
        );
        // There is one browser, so its scripts take turns.
        for case in slow {
            let rounds = rounds.unwrap_or(case.0.rounds_for_a_suspect());
            outcome = outcome.and(self.hear(
                harness.until(deadline),
                vec![case],
                rounds,
                is_second_opinion,
            ));
        }
        outcome
    }

    fn hear(
        &mut self,
        harness: Harness,
        all: Vec<(Runner<'a>, Vec<Suspect>)>,
        rounds: u64,
        is_second_opinion: bool,
    ) -> Result<(), Halt> {
        let (mut runners, suspects): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let shared = runners.clone();
        let mut cases: Vec<Case> =
            runners.iter_mut().zip(suspects).map(|(runner, own)| Case::new(runner, own)).collect();
        let mut decided = |Decision { case, finding, suspects, part, halt, .. }| {
            let runner: &Runner = &shared[case];
            if is_second_opinion && finding.verdict == Verdict::Inconclusive {
                return;
            }
            let record = self.ledger.record(runner.name());
            record.rounds = record.rounds.max(finding.rounds_observed.unwrap_or(0));
            if !runner.is_amplified() || finding.verdict == Verdict::Inconclusive {
                record.halt = record.halt.take().or(halt);
            }
            let mut others = record.suspects.clone();
            for suspect in suspects.into_iter().filter(|_| finding.verdict <= Verdict::Inconclusive)
            {
                others.remove(&suspect.headline);
                self.against.insert(suspect.fingerprint, finding.clone());
            }
            self.ledger.tell_with_test(runner.name(), finding, || {
                (runner.for_a_test(part.as_ref()), others)
            });
        };
        match cases.is_empty() {
            true => Ok(()),
            false => harness
                .decide(&mut cases, rounds, &mut decided)
                .or_else(|halt| if halt == Halt::OutOfTime { Ok(()) } else { Err(halt) }),
        }
    }
}
