//! Runs one batch, between two readings.

use std::time::{Duration, Instant};

use run::Stage;

use super::Engine;
use crate::evidence::{Activity, Purpose, Repeated, Work};
use crate::judge::Batch;
use crate::{Halt, Length, Part, Sessions, Workload};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
const MOST_SECONDS_TRACED: f64 = 12.0;
const RECOVERIES_IN_A_ROW: u32 = 3;

type Hook<'h> = &'h mut dyn FnMut() -> Result<(), Halt>;

impl Engine<'_> {
    /// Gives the repetitions that were done. `begin` is called once the steps before them have run.
    /// The error is a halt that ends the run.
    pub(super) fn repeat(&mut self, batch: &Batch, begin: Option<Hook>) -> Result<u64, Halt> {
        let is_long = batch.purpose == Purpose::Soak
            && matches!(self.evidence.terms.length, Length::Duration(_));
        let ready = self.get_ready(&batch.work, is_long);
        // A trace slows a request down a hundred times if that makes many objects.
        let most_seconds = if begin.is_some() { MOST_SECONDS_TRACED } else { f64::MAX };
        begin.map(|begin| begin()).transpose()?;
        let (start, mut done) = (Instant::now(), 0);
        self.harness.loans.inspect(|loans| loans.charge(Some(&batch.work)));
        let outcome =
            ready.and_then(|()| self.run_batch(batch, (is_long, most_seconds), &mut done));
        self.harness.loans.inspect(|loans| loans.charge(None));
        let halt = outcome.err().map(|halt| self.explain(halt));
        let (work, purpose) = (batch.work.clone(), batch.purpose);
        let repeated = Repeated { work, purpose, repetitions: done, halt: halt.clone() };
        self.evidence.add_period(Activity::Repeated(repeated), start.elapsed().as_secs_f64());
        if halt.is_some() {
            self.deactivate();
        }
        let reading = self.sensors.read_after(Some(&batch.work), &mut self.evidence);
        halt.filter(Halt::ends_the_run).map_or(reading, Err).map(|()| done)
    }

    pub(super) fn deactivate(&mut self) {
        if self.active.is_some() {
            self.workload().tear_down();
            self.active = None;
        }
    }

    fn workload(&mut self) -> &mut dyn Workload {
        match self.active.unwrap_or_default() {
            (action, true) => self.catalogue.long_workload(action),
            (action, false) => self.catalogue.workload(action),
        }
    }

    fn get_ready(&mut self, work: &Work, is_long: bool) -> Result<(), Halt> {
        let wanted = Some((self.evidence.variants[work.variant].action, is_long));
        let is_another = self.active != wanted;
        if is_another {
            self.deactivate();
            self.active = wanted;
        }
        let before = self.workload().preparations();
        if is_another {
            self.workload().set_up()?;
        }
        self.run_rounds(work, 0)?;
        if self.workload().preparations() != before {
            self.evidence.add_period(Activity::Prepared, 0.0);
            self.sensors.find_owners(&self.evidence)?;
            self.sensors.read(&mut self.evidence)?;
        }
        Ok(())
    }

    fn part_and_sessions(&self, work: &Work) -> (Option<Part>, Sessions) {
        let variant = &self.evidence.variants[work.variant];
        (variant.part_for(work), variant.sessions)
    }

    fn run_rounds(&mut self, work: &Work, rounds: u64) -> Result<(), Halt> {
        match self.part_and_sessions(work) {
            (Some(part), _) => self.workload().run_part(rounds, &part),
            (None, sessions) => self.workload().run_rounds(rounds, sessions),
        }
    }

    fn rounds_at_once(&mut self, work: &Work) -> u64 {
        match self.part_and_sessions(work) {
            (None, Sessions::Fresh) => 1,
            (part, _) => self.workload().rounds_at_once(part.as_ref()),
        }
    }

    fn run_batch(
        &mut self,
        batch: &Batch,
        (is_long, most_seconds): (bool, f64),
        done: &mut u64,
    ) -> Result<(), Halt> {
        let (start, mut shown) = (Instant::now(), None::<Instant>);
        let mut preparations = self.workload().preparations();
        while *done < batch.most
            && (*done < batch.least || start.elapsed().as_secs_f64() < batch.seconds)
            && (*done < 2 || !self.evidence.is_heap_crowded)
            && (*done < 3 || start.elapsed().as_secs_f64() < most_seconds)
        {
            self.harness.may_go_on()?;
            if shown.is_none_or(|shown| shown.elapsed() > PROGRESS_INTERVAL) {
                self.show_progress(batch, *done);
                shown = Some(Instant::now());
            }
            let rounds = self.rounds_at_once(&batch.work).clamp(1, batch.most - *done);
            let outcome = self.run_rounds(&batch.work, rounds);
            if is_long {
                self.recover(&batch.work, outcome)?
            } else {
                outcome?
            }
            *done += rounds;
            self.note_crowding();
            // It has signed in again, and what it fills now may belong to the new session.
            if std::mem::replace(&mut preparations, self.workload().preparations()) != preparations
            {
                self.sensors.find_owners(&self.evidence)?;
            }
        }
        Ok(())
    }

    /// A crashed browser or a stray failure must not end a long loop.
    fn recover(&mut self, work: &Work, mut outcome: Result<(), Halt>) -> Result<(), Halt> {
        for _ in 0..RECOVERIES_IN_A_ROW {
            let Err(Halt::Failed(why)) = &outcome else { break };
            self.recoveries += 1;
            if self.recoveries.is_power_of_two() {
                let (count, name) = (self.recoveries, self.workload().name().to_owned());
                let notice = format!("{name} is started anew after failure {count}: {why}");
                self.harness.run.notice(notice);
            }
            self.workload().tear_down();
            outcome = self.workload().set_up().and_then(|()| self.run_rounds(work, 1));
        }
        outcome
    }

    fn show_progress(&self, batch: &Batch, done: u64) {
        let variant = &self.evidence.variants[batch.work.variant];
        let (stage, several) = match batch.purpose {
            Purpose::Drive | Purpose::Control => (Stage::Decide, "the suspects"),
            _ => (Stage::Soak, "the actions"),
        };
        let subject = if self.actions == 1 { &variant.listing.name } else { several };
        self.harness.show_progress(stage, subject, variant.repetitions + done);
    }
}
