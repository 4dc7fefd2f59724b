//! Carries out the scheduler's commands, and tells the judge's verdicts.

mod repeating;
mod telling;
mod tracing;

use std::time::{Duration, Instant};

use heap::SessionIds;
use jvm_probe::Error as ProbeError;

use crate::evidence::{Activity, Code, Evidence, GaugeId, Resource, Terms, Variant};
use crate::judge::{Batch, Judgement, judge};
use crate::scheduler::{self, Command};
use crate::sensors::Sensors;
use crate::{Catalogue, Halt, Harness, Holders, Length, finding};
use telling::Told;

/// The last traces and controls may end after the budget.
const TIME_AFTER_THE_BUDGET: Duration = Duration::from_secs(15);

/// How far [`Harness::hunt`] goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Goal {
    /// The most repetitions for a suspect, in place of each action's own limit.
    pub rounds: Option<u64>,
    /// How long the first action is looped if it shows nothing.
    pub length: Length,
}

impl Default for Goal {
    fn default() -> Self {
        Self { rounds: None, length: Length::UntilDecided }
    }
}

/// What a hunt has cost the app, and why it ended early if it did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ending {
    /// The heap dumps.
    pub dumps: u64,
    /// How long the app stood still for them, and for finding the holders.
    pub paused_seconds: f64,
    /// What left something open.
    pub halt: Option<Halt>,
    /// For the [`expected_holders`](Catalogue::expected_holders) of a later hunt.
    pub holders: Holders,
}

impl Harness<'_> {
    /// Tests the catalogue's actions until nothing is open or the time is over. The catalogue is
    /// told each result as soon as it is due.
    pub fn hunt(&self, catalogue: &mut dyn Catalogue, goal: Goal) -> Ending {
        let sensors =
            match Sensors::new(*self, catalogue.expected_holders(), catalogue.is_same_build()) {
                Ok(sensors) => sensors,
                Err(halt) => return Ending { halt: Some(halt), ..Ending::default() },
            };
        self.loans.inspect(|loans| loans.end_waits_at(self.deadline));
        let start = Instant::now();
        let terms = Terms {
            budget_seconds: self.deadline.map_or(f64::INFINITY, |end| (end - start).as_secs_f64()),
            rounds: goal.rounds,
            length: goal.length,
            can_trace: self.tracer.is_some(),
        };
        let last_moment = self.deadline.and_then(|end| end.checked_add(TIME_AFTER_THE_BUDGET));
        let engine = Engine {
            harness: self.until(last_moment),
            evidence: Evidence::new(terms, sensors.counts()),
            catalogue,
            sensors,
            start,
            actions: 0,
            active: None,
            recoveries: 0,
            was_search_cut_short: false,
            told: Told::default(),
        };
        engine.run()
    }
}

struct Engine<'a> {
    harness: Harness<'a>,
    catalogue: &'a mut dyn Catalogue,
    sensors: Sensors<'a>,
    evidence: Evidence,
    start: Instant,
    actions: usize,
    /// The action whose workload is set up, and whether it is the one for a long loop.
    active: Option<(usize, bool)>,
    recoveries: u64,
    was_search_cut_short: bool,
    told: Told,
}

impl Engine<'_> {
    fn run(mut self) -> Ending {
        while self.evidence.ending.is_none() {
            let judgement = self.judge();
            let command = scheduler::next(&self.evidence, &judgement);
            let outcome =
                self.tell(&judgement, command == Command::End).and_then(
                    |is_all_told| match command {
                        Command::End if is_all_told && !self.was_search_cut_short => Ok(false),
                        Command::End => Err(Halt::OutOfTime),
                        _ => self
                            .harness
                            .may_go_on()
                            .and_then(|()| self.carry_out(command))
                            .map(|()| true),
                    },
                );
            match outcome {
                Ok(true) => {}
                Ok(false) => break,
                Err(halt) => self.end_with(halt),
            }
        }
        self.deactivate();
        let holders = self.sensors.holders_to_expect(&self.evidence);
        let Sensors { dumps, paused_seconds, .. } = self.sensors;
        Ending { dumps, paused_seconds, halt: self.evidence.ending, holders }
    }

    fn judge(&mut self) -> Judgement {
        self.evidence.seconds = self.start.elapsed().as_secs_f64();
        let (evidence, catalogue) = (&self.evidence, &*self.catalogue);
        judge(evidence, &|suspect| catalogue.ignores(&finding::headline(evidence, suspect)))
    }

    fn end_with(&mut self, halt: Halt) {
        let halt = self.explain(halt);
        // Only a dump shows what has filled the heap, and the JVM may well be able to write one.
        if matches!(halt, Halt::OutOfMemory(_)) {
            let _ = self.dump();
        }
        self.evidence.ending = Some(halt);
        let judgement = self.judge();
        let _ = self.tell(&judgement, true);
    }

    fn explain(&self, halt: Halt) -> Halt {
        let (most, memory) = (self.sensors.limits.heap_bytes as f64, Resource::Memory);
        let first = self.evidence.first_dump.as_ref().map_or(most, |dump| dump.used[memory]);
        let now = self.sensors.long_lived_bytes().unwrap_or(self.evidence.last_dump.used[memory]);
        // A heap that was nearly full all along explains no failure.
        let has_filled = now > most * 0.9 && now - first > most / 10.0;
        let is_the_apps = matches!(halt, Halt::ServerError(_) | Halt::Broken(_));
        self.harness.explain(halt, has_filled && is_the_apps)
    }

    fn carry_out(&mut self, command: Command) -> Result<(), Halt> {
        match command {
            Command::Search(seconds) => self.search(Duration::from_secs_f64(seconds)),
            Command::Repeat(batches, dumps) => {
                batches.iter().try_for_each(|batch| self.repeat(batch, None).map(drop))?;
                if dumps { self.dump() } else { Ok(()) }
            }
            Command::Trace(traces) => self.trace(traces),
            Command::Wait(seconds, dumps) => {
                self.harness.cancel.wait_for(Duration::from_secs_f64(seconds), || None::<()>);
                self.harness.may_go_on()?;
                self.evidence.add_period(Activity::Waited, seconds);
                self.sensors.read(&mut self.evidence)?;
                if dumps { self.dump() } else { Ok(()) }
            }
            Command::Dump => self.dump(),
            Command::Weigh(batch) => self.weigh(&batch),
            Command::ReadCode(gauges) => self.read_code(gauges),
            Command::EndSearch => {
                self.deactivate();
                self.catalogue.end_search();
                self.was_search_cut_short = true;
                self.evidence.add_period(Activity::Searched { is_complete: true }, 0.0);
                self.sensors.read(&mut self.evidence)
            }
            Command::End => Ok(()),
        }
    }

    fn search(&mut self, time: Duration) -> Result<(), Halt> {
        self.deactivate();
        let start = Instant::now();
        for listing in self.catalogue.search(time)? {
            let outline = self.catalogue.workload(self.actions).outline();
            self.evidence.variants.extend(Variant::all_of(self.actions, &listing, &outline));
            self.actions += 1;
        }
        let activity = Activity::Searched { is_complete: self.catalogue.is_complete() };
        self.evidence.add_period(activity, start.elapsed().as_secs_f64());
        self.sensors.find_owners(&self.evidence)?;
        self.note_crowding();
        self.sensors.read(&mut self.evidence)
    }

    fn note_crowding(&mut self) {
        let most = self.evidence.crowded_heap_bytes();
        self.evidence.is_heap_crowded |=
            self.sensors.long_lived_bytes().is_some_and(|now| now > most);
    }

    fn session_ids(&mut self) -> SessionIds {
        let (mut ids, mut are_all) = (Vec::new(), true);
        for action in 0..self.actions {
            let workload = self.catalogue.workload(action);
            ids.extend(workload.session_ids());
            are_all &= workload.sees_all_sessions();
        }
        let ids: SessionIds = ids.into_iter().collect();
        if are_all { ids } else { ids.as_examples() }
    }

    fn dump(&mut self) -> Result<(), Halt> {
        let (ids, jvm) = (self.session_ids(), self.harness.jvm);
        self.sensors.dump(&mut self.evidence, &ids, || Ok(jvm.dump_heap()?)).map(drop)
    }

    fn weigh(&mut self, batch: &Batch) -> Result<(), Halt> {
        if self.evidence.dumped_at < self.evidence.periods.len() {
            self.dump()?;
        }
        let before: Vec<_> = self.evidence.gauges.iter().map(|own| own.dump_gains.len()).collect();
        let repetitions = self.repeat(batch, None)?;
        self.dump().map(|()| self.evidence.add_weights(&batch.work, repetitions, &before))
    }

    fn read_code(&mut self, gauges: Vec<GaugeId>) -> Result<(), Halt> {
        for id in gauges {
            let gauge = &mut self.evidence.gauges[id];
            gauge.rounds_to_confirm = self.catalogue.rounds_to_confirm(&gauge.facts.name);
            gauge.code =
                Some(match self.harness.tracer.map(|own| own.code_of(&gauge.facts, true)) {
                    // What cannot be read is measured.
                    None | Some(Err(ProbeError::Agent(_))) => Code::default(),
                    Some(code) => code?,
                });
        }
        // The agent's own work is no action's.
        self.sensors.read(&mut self.evidence)
    }
}
