//! The checks that stand between a course of sizes and its verdict.

use std::time::Duration;

use super::Court;
use super::drive::{Drive, Followed, Stop};
use crate::measure::Measurement;
use crate::watch::Interval;
use crate::{Halt, Sessions, verdict};

/// Enough to see whether whole rounds grow what a part has stopped growing.
const WHOLE_ROUNDS: u64 = 12;
/// The idle control takes a tenth of the last batch's time, within these.
const IDLE_TIME: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(15));
/// Time for the tasks that keep a pool's threads busy to end.
const IDLE_TIME_FOR_THREADS: Duration = Duration::from_secs(5);

impl Court<'_, '_> {
    /// Calls what has levelled off bounded, unless whole rounds still grow it.
    pub(super) fn settle_levelled(&mut self, before: Measurement) -> Result<Measurement, Halt> {
        let is_doubtful = |drive: &Drive, followed: &Followed| {
            let is_narrowed = drive.part.is_some() && drive.stop.is_none();
            is_narrowed
                && followed.has_levelled()
                && !followed.has_fallen()
                && followed.suspect.gauge.is_telling()
        };
        let doubtful = self.drives.iter().filter(|d| d.followed.iter().any(|f| is_doubtful(d, f)));
        let cases: Vec<usize> = doubtful.map(|drive| drive.case).collect();
        for &case in &cases {
            // If they fail, they grow nothing either.
            let _ = self.cases[case].workload.run_rounds(WHOLE_ROUNDS, Sessions::Kept);
        }
        let after = if cases.is_empty() { before.clone() } else { self.measure()? };
        let check = Interval { before: &before, after: &after, rounds: WHOLE_ROUNDS };
        for index in 0..self.drives.len() {
            let drive = &mut self.drives[index];
            let still_grows = |followed: &Followed| {
                let suspect = &followed.suspect;
                is_doubtful(drive, followed) && suspect.gauge.rate(check) >= suspect.per_round / 2.0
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
            let fallen =
                drive.followed.extract_if(.., |f| f.has_levelled() && f.has_fallen()).collect();
            let flat = drive.followed.extract_if(.., |followed| followed.has_levelled()).collect();
            self.call_bounded(index, fallen, "it grew and then shrank");
            self.call_bounded(index, flat, "it grew and then stopped");
        }
        self.drives.retain(|drive| !drive.followed.is_empty());
        Ok(after)
    }

    /// Without rounds, a backlog shrinks and a timer's list grows; a leak does neither.
    pub(super) fn check_while_idle(&mut self, before: &Measurement) -> Result<Measurement, Halt> {
        let wait_of = |drive: &Drive| {
            let least = if drive.makes_threads() { IDLE_TIME_FOR_THREADS } else { IDLE_TIME.0 };
            drive.round_time.mul_f64(drive.batch as f64 / 10.0).clamp(least, IDLE_TIME.1)
        };
        let wait = self.drives.iter().filter(|drive| drive.stop.is_some()).map(wait_of).max();
        let wait = wait.unwrap_or_default().saturating_sub(before.time.elapsed());
        self.harness.cancel.wait_for(wait, || None::<()>);
        let after = self.measure()?;
        let (idle, time) =
            (Interval { before, after: &after, rounds: 0 }, after.time - before.time);
        for index in self.stopped() {
            let followed = &mut self.drives[index].followed;
            // The process's counts are everybody's, and move a little by themselves.
            let change =
                |f: &Followed| f.suspect.gauge.growth().map_or(0.0, |_| f.suspect.gauge.gain(idle));
            let is_timers = |f: &mut Followed| {
                change(f) >= 2.0 && change(f) / time.as_secs_f64() >= f.per_second() / 2.0
            };
            for followed in followed.extract_if(.., is_timers) {
                self.harness.run.notice(verdict::idle_notice(followed.suspect.name()));
            }
            let draining = followed.extract_if(.., |followed| change(followed) <= -2.0).collect();
            self.call_bounded(index, draining, "it shrinks when the app is idle");
        }
        Ok(after)
    }

    /// A few more rounds show a bound that the last batch ran into, and a pool that reuses threads.
    pub(super) fn check_the_tail(&mut self, before: Measurement) -> Result<Measurement, Halt> {
        let mut tails = Vec::new();
        for index in self.stopped() {
            let drive = &mut self.drives[index];
            let can_run = matches!(
                drive.stop,
                Some(Stop::Finished | Stop::Room(_) | Stop::Halted(Halt::OutOfTime))
            );
            if can_run && drive.batch > 0 && !drive.followed.is_empty() {
                let (rounds, workload) =
                    ((drive.done / 50).min(100), &mut *self.cases[drive.case].workload);
                let first = self.harness.jvm.figures()?;
                if (0..rounds).try_for_each(|_| drive.rounds().run_one(workload)).is_ok() {
                    tails.push((index, rounds, [first, self.harness.jvm.figures()?]));
                }
            }
        }
        if tails.is_empty() {
            return Ok(before);
        }
        let after = self.measure()?;
        for (index, rounds, figures) in tails {
            let tail = Interval { before: &before, after: &after, rounds };
            let has_stopped = |Followed { suspect, .. }: &mut Followed| {
                let expected = suspect.part_rate * rounds as f64;
                expected >= 4.0
                    && !suspect.gauge.jumps()
                    && suspect.gauge.own_gain(tail, &figures) < expected / 5.0
            };
            let stopped = self.drives[index].followed.extract_if(.., has_stopped).collect();
            self.call_bounded(index, stopped, "it grew and then stopped");
        }
        Ok(after)
    }
}
