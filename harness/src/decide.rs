//! Drives all suspects together until each has levelled off or is a leak.

use std::time::{Duration, Instant};

use jvm_probe::Limits;
use run::{Exhaustion, Finding, Kind, Stage, Verdict};

use crate::drive::{Drive, Followed, Stop};
use crate::measure::Measurement;
use crate::room::{self, Amounts, share_out};
use crate::suspect::causes;
use crate::watch::{Interval, Rounds};
use crate::{Halt, Harness, Part, Sessions, Suspect, Workload, verdict};

/// The rest of the time is for dumps, and for rounds that get slower.
const SHARE_OF_TIME: f64 = 0.75;
/// Enough to see whether whole rounds grow what a part has stopped growing.
const CHECK_ROUNDS: u64 = 12;
/// The idle control takes a fifth of the last batch's time, within these.
const IDLE_TIME: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(15));
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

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
    /// What was repeated; `None` for the whole round.
    pub part: Option<Part>,
    /// What cut its rounds short.
    pub halt: Option<Halt>,
}

impl Harness<'_> {
    /// Runs up to `max_rounds` of what each suspect needs, and passes each verdict to `decided` as
    /// soon as it is settled. After an error that ends the run, the rest are judged as they stand.
    pub fn decide(
        &self,
        cases: &mut [Case],
        max_rounds: u64,
        decided: &mut dyn FnMut(Decision),
    ) -> Result<(), Halt> {
        let mut court = Court {
            harness: *self,
            drives: drives_of(cases),
            cases,
            max_rounds,
            decided,
            start: None,
        };
        let outcome = court.sit();
        if let Err(halt) = &outcome {
            court
                .drives
                .iter_mut()
                .for_each(|drive| _ = drive.stop.get_or_insert(Stop::Halted(halt.clone())));
            court.conclude_stopped();
        }
        cases.iter_mut().for_each(|case| case.workload.tear_down());
        outcome
    }
}

fn drives_of(cases: &[Case]) -> Vec<Drive> {
    let mut drives: Vec<Drive> = Vec::new();
    for (case, suspect) in
        cases.iter().enumerate().flat_map(|(i, c)| c.suspects.iter().map(move |s| (i, s)))
    {
        let steps = |part: &Option<Part>| part.as_ref().map(|part| part.steps.clone());
        let shares_part =
            |drive: &&mut Drive| drive.case == case && steps(&drive.part) == steps(&suspect.part);
        let followed = Followed::new(suspect.clone());
        if let Some(drive) = drives.iter_mut().find(shares_part) {
            if let Some((part, own)) = drive.part.as_mut().zip(suspect.part.as_ref()) {
                part.inputs.extend(own.inputs.iter().cloned());
            }
            drive.cost = drive.cost.combine(suspect.cost, f64::max);
            drive.followed.push(followed);
        } else {
            drives.push(Drive {
                case,
                part: suspect.part.clone(),
                followed: vec![followed],
                cost: suspect.cost,
                round_time: Duration::ZERO,
                done: suspect.rounds(),
                batch: 0,
                horizon: 0,
                stop: None,
            });
        }
    }
    drives
}

struct Court<'c, 'w> {
    harness: Harness<'c>,
    cases: &'c mut [Case<'w>],
    drives: Vec<Drive>,
    max_rounds: u64,
    decided: &'c mut dyn FnMut(Decision),
    start: Option<(Limits, Measurement)>,
}

impl Court<'_, '_> {
    fn sit(&mut self) -> Result<(), Halt> {
        self.harness.may_go_on()?;
        for case in 0..self.cases.len() {
            if let Err(halt) = self.cases[case].workload.set_up() {
                let own = self.drives.iter_mut().filter(|drive| drive.case == case);
                own.for_each(|drive| drive.stop = Some(Stop::Halted(halt.clone())));
            }
        }
        let mut last = self.measure()?;
        let limits = self.harness.jvm.limits()?;
        let most =
            Amounts::allowance(&limits, &last).combine(Amounts::used_at(&last), |a, b| a + b);
        self.start = Some((limits, last.clone()));
        // The trace has shown that nothing can close these any more, so there is no bound to find.
        for drive in
            self.drives.iter_mut().filter(|d| d.followed.iter().all(|f| f.suspect.is_abandoned))
        {
            drive.stop = Some(Stop::Finished);
        }
        loop {
            self.plan(most.combine(Amounts::used_at(&last), |most, used| most - used));
            if self.drives.iter().any(|drive| drive.stop.is_some()) {
                last = self.check_while_idle(last)?;
                self.conclude_stopped();
                continue;
            }
            if self.drives.is_empty() {
                return Ok(());
            }
            (0..self.drives.len()).try_for_each(|index| self.run_batch(index, &last))?;
            let now = self.measure()?;
            self.record(&last, &now);
            last = self.settle_levelled(now)?;
        }
    }

    fn measure(&self) -> Result<Measurement, Halt> {
        let rounds = self.drives.iter().map(|drive| drive.done).max().unwrap_or(0);
        self.harness.measure("suspects", rounds, Vec::new())
    }

    /// Shares out the room and the time that are left, and stops the drives that get no more.
    fn plan(&mut self, room: Amounts) {
        let wanted = |drive: &Drive| {
            if drive.stop.is_some() { 0 } else { self.max_rounds.saturating_sub(drive.done) }
        };
        let share = |available, cost: &dyn Fn(&Drive) -> f64| {
            share_out(
                available,
                &self.drives.iter().map(|drive| (cost(drive), wanted(drive))).collect::<Vec<_>>(),
            )
        };
        let mut limits = vec![(share(0.0, &|_| 0.0), Stop::Finished)];
        for (index, name) in room::NAMES.into_iter().enumerate() {
            limits.push((share(room.0[index], &|drive| drive.cost.0[index]), Stop::Room(name)));
        }
        if let Some(deadline) = self.harness.deadline {
            let seconds = (deadline - Instant::now()).as_secs_f64() * SHARE_OF_TIME;
            limits.push((
                share(seconds, &|drive| drive.round_time.as_secs_f64()),
                Stop::Halted(Halt::OutOfTime),
            ));
        }
        for (index, drive) in
            self.drives.iter_mut().enumerate().filter(|(_, drive)| drive.stop.is_none())
        {
            let Some((rounds, reason)) = limits.iter().min_by_key(|(rounds, _)| rounds[index])
            else {
                continue;
            };
            let (more, was_last) =
                (rounds[index], drive.horizon > 0 && drive.done >= drive.horizon);
            // A batch that was planned as the last is followed only by one that is worth it.
            let is_worth_it =
                more >= drive.done / if was_last { 2 } else { 8 } || *reason == Stop::Finished;
            drive.horizon = drive.done + more;
            drive.stop = (more == 0 || !is_worth_it).then(|| reason.clone());
        }
    }

    fn run_batch(&mut self, index: usize, last: &Measurement) -> Result<(), Halt> {
        let (harness, count) = (self.harness, self.drives.len());
        let drive = &mut self.drives[index];
        let workload = &mut *self.cases[drive.case].workload;
        let target = drive.next_target(!workload.outline().steps.is_empty());
        let subject = if count == 1 { workload.name() } else { "the suspects" }.to_owned();
        let rounds = drive.part.as_ref().map_or(Rounds::Whole(Sessions::Kept), Rounds::Of);
        let (start, mut shown, first) = (Instant::now(), Instant::now(), drive.done);
        // Rounds get slower as a page lists ever more rows, and must leave time for the others.
        let time =
            harness.deadline.map(|deadline| (deadline - start).div_f64((count - index) as f64));
        let time =
            time.map(|time| time.max(drive.round_time.mul_f64((target - first) as f64 * 1.2)));
        let mut outcome = Ok(());
        while outcome.is_ok()
            && drive.done < target
            && time.is_none_or(|time| start.elapsed() < time)
        {
            outcome = harness.may_go_on().and_then(|()| rounds.run_one(workload));
            drive.done += u64::from(outcome.is_ok());
            if shown.elapsed() > PROGRESS_INTERVAL {
                harness.show_progress(Stage::Decide, &subject, drive.done);
                shown = Instant::now();
            }
        }
        drive.batch = drive.done - first;
        drive.round_time = start.elapsed().div_f64(drive.batch.max(1) as f64);
        // Another step may be the one that evicts.
        if outcome.is_ok() && drive.part.is_some() {
            outcome = workload.run_rounds(1, Sessions::Kept);
        }
        let Err(halt) = outcome else { return Ok(()) };
        let expected = last.census.live_bytes() as f64 + drive.cost.0[0] * drive.batch as f64;
        let max_heap = self.start.as_ref().map_or(u64::MAX, |(limits, _)| limits.heap_bytes);
        let is_heavy = drive.cost.0[0] * drive.batch as f64 > max_heap as f64 / 50.0;
        match harness.explain(halt, if is_heavy { expected } else { 0.0 }, max_heap) {
            halt if halt.ends_the_run() && halt != Halt::OutOfTime => return Err(halt),
            halt => drive.stop = Some(Stop::Halted(halt)),
        }
        Ok(())
    }

    fn record(&mut self, before: &Measurement, after: &Measurement) {
        let planned: f64 =
            self.drives.iter().map(|drive| drive.cost.0[0] * drive.batch as f64).sum();
        let gained = after.census.live_bytes() as f64 - before.census.live_bytes() as f64;
        for drive in &mut self.drives {
            // Something else may grow too, and whose it is cannot be told.
            if gained > planned.max(16e6) {
                drive.cost.0[0] = drive.cost.0[0].max(1.0) * gained / planned.max(1.0);
            }
            // A few rounds before a halt give no rate.
            if drive.batch > drive.done / 50 {
                let interval = Interval { before, after, rounds: drive.batch };
                drive
                    .followed
                    .iter_mut()
                    .for_each(|followed| followed.record(interval, drive.done));
            }
        }
    }

    /// Calls what has levelled off bounded, unless whole rounds still grow it.
    fn settle_levelled(&mut self, before: Measurement) -> Result<Measurement, Halt> {
        let is_doubtful = |drive: &Drive, followed: &Followed| {
            let is_narrowed = drive.part.is_some() && drive.stop.is_none();
            is_narrowed
                && followed.has_levelled()
                && !followed.has_fallen()
                && followed.suspect.gauge.is_telling()
        };
        let mut after = None;
        for drive in
            self.drives.iter().filter(|drive| drive.followed.iter().any(|f| is_doubtful(drive, f)))
        {
            // If they fail, they grow nothing either.
            let _ = self.cases[drive.case].workload.run_rounds(CHECK_ROUNDS, Sessions::Kept);
            after = Some(());
        }
        let after = after.map_or_else(|| Ok(before.clone()), |()| self.measure())?;
        let check = Interval { before: &before, after: &after, rounds: CHECK_ROUNDS };
        for index in 0..self.drives.len() {
            let drive = &mut self.drives[index];
            let still_grows = |f: &Followed| {
                is_doubtful(drive, f) && f.suspect.gauge.rate(check) >= f.suspect.per_round / 2.0
            };
            if drive.followed.iter().any(still_grows) {
                drive.part = None;
                drive
                    .followed
                    .iter_mut()
                    .filter(|f| f.has_levelled())
                    .for_each(Followed::start_over);
                continue;
            }
            let levelled =
                drive.followed.extract_if(.., |followed| followed.has_levelled()).collect();
            self.call_bounded(index, levelled, |followed| match followed.has_fallen() {
                true => "it grew and then shrank".into(),
                false => "it grew and then stopped".into(),
            });
        }
        self.drives.retain(|drive| !drive.followed.is_empty());
        Ok(after)
    }

    /// Before a leak is called: a backlog shrinks without rounds, and a timer's list grows.
    fn check_while_idle(&mut self, before: Measurement) -> Result<Measurement, Halt> {
        let batch_time = |drive: &Drive| drive.round_time.mul_f64(drive.batch as f64);
        let stopped = self.drives.iter().filter(|drive| drive.stop.is_some());
        let wait =
            (stopped.map(batch_time).max().unwrap_or_default() / 5).clamp(IDLE_TIME.0, IDLE_TIME.1);
        self.harness.cancel.wait_for(wait.saturating_sub(before.time.elapsed()), || None::<()>);
        let after = self.measure()?;
        let idle = Interval { before: &before, after: &after, rounds: 0 };
        for index in 0..self.drives.len() {
            let drive = &mut self.drives[index];
            let (is_stopped, scale) = (
                drive.stop.is_some(),
                batch_time(drive).div_duration_f64(after.time - before.time),
            );
            let change = |f: &Followed| {
                if is_stopped && !f.suspect.is_abandoned { f.suspect.gauge.gain(idle) } else { 0.0 }
            };
            let is_timers =
                |f: &mut Followed| change(f) >= 2.0 && change(f) * scale >= f.last_gain() / 2.0;
            for followed in drive.followed.extract_if(.., is_timers) {
                self.harness.run.notice(verdict::idle_notice(followed.suspect.name()));
            }
            // The process's own pools shrink a little when it is idle.
            let drains = |f: &mut Followed| f.suspect.gauge.growth().is_some() && change(f) <= -2.0;
            let draining = drive.followed.extract_if(.., drains).collect();
            self.call_bounded(index, draining, |_| "it shrinks when the app is idle".into());
        }
        Ok(after)
    }

    fn call_bounded(
        &mut self,
        drive: usize,
        mut all: Vec<Followed>,
        reason: impl Fn(&Followed) -> String,
    ) {
        let own_bytes =
            |f: &Followed| f.suspect.gauge.growth().map_or(0.0, |growth| growth.bytes_per_round);
        let cost = &mut self.drives[drive].cost.0[0];
        *cost = (*cost - all.iter().map(own_bytes).sum::<f64>()).max(0.0);
        all.retain(|followed| !followed.is_noise());
        self.pronounce(drive, &all, |followed, finding| {
            (finding.verdict, finding.limit, finding.reason) =
                (Verdict::Bounded, Some(followed.largest), reason(followed));
        });
    }

    fn conclude_stopped(&mut self) {
        for index in 0..self.drives.len() {
            let drive = &mut self.drives[index];
            let Some(stop) = drive.stop.clone() else { continue };
            let slowed = drive
                .followed
                .extract_if(.., |f| !f.is_undiminished() && !f.suspect.is_abandoned)
                .collect();
            let growing = std::mem::take(&mut drive.followed);
            self.call_bounded(index, slowed, |_| "its growth is slowing down".into());
            let bytes = |f: &Followed| {
                f.suspect.gauge.growth().map_or(0.0, |growth| growth.bytes_per_round)
            };
            let heaviest = growing.iter().map(bytes).fold(0.0, f64::max);
            let all_bytes = self.drives[index].cost.0[0];
            let uses_resources = self.drives[index].cost.0[1..] != [0.0; 3];
            self.pronounce(index, &growing, |followed, finding| {
                let is_forcing = match &stop {
                    Stop::Room("memory") | Stop::Halted(Halt::OutOfMemory(_)) => {
                        bytes(followed) >= all_bytes / 3.0
                    }
                    _ if uses_resources => finding.kind != Kind::Heap,
                    _ => bytes(followed) >= heaviest,
                };
                (finding.verdict, finding.reason) =
                    verdict::at_the_end(&followed.suspect, &stop, is_forcing);
            });
        }
        self.drives.retain(|drive| drive.stop.is_none());
    }

    fn pronounce(
        &mut self,
        drive: usize,
        all: &[Followed],
        judge: impl Fn(&Followed, &mut Finding),
    ) {
        let drive = &self.drives[drive];
        for cause in causes(all.iter().map(|followed| &followed.suspect)) {
            let members: Vec<&Followed> = cause
                .iter()
                .filter_map(|&s| all.iter().find(|f| std::ptr::eq(&f.suspect, s)))
                .collect();
            let mut finding = verdict::describe(&cause);
            finding.retained_bytes =
                members.iter().filter_map(|f| f.retained_bytes).reduce(|a, b| a + b);
            judge(
                members.iter().find(|f| f.suspect.is_abandoned).unwrap_or(&members[0]),
                &mut finding,
            );
            if finding.verdict == Verdict::Leak {
                finding.exhaustion = self.exhaustion(&finding);
            } else {
                finding.hint = None;
            }
            let halt =
                if let Some(Stop::Halted(halt)) = &drive.stop { Some(halt.clone()) } else { None };
            (self.decided)(Decision {
                case: drive.case,
                finding,
                part: cause[0].part.clone(),
                halt,
            });
        }
    }

    fn exhaustion(&self, finding: &Finding) -> Option<Exhaustion> {
        let (limits, start) = self.start.as_ref()?;
        let [bytes, descriptors] = room::free(limits, start);
        let rounds = match finding.kind {
            Kind::File | Kind::Socket => descriptors / finding.objects_per_round?,
            Kind::Heap => bytes / finding.bytes_per_round?,
            // Threads and classes use memory outside the heap, which has no fixed limit.
            _ => return None,
        };
        let mut exhaustion = Exhaustion::default();
        (exhaustion.rounds, exhaustion.rounds_per_second) =
            (rounds as u64, self.harness.rounds_per_second);
        exhaustion.seconds = (rounds / exhaustion.rounds_per_second).round();
        rounds.is_finite().then_some(exhaustion)
    }
}
