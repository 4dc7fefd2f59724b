//! Shares out the room and the time between the drives.

use std::time::{Duration, Instant};

use super::Court;
use super::drive::{Drive, Stop};
use crate::Halt;
use crate::measure::Measurement;
use crate::room::{self, Amounts, share_out};

/// The rest is for rounds that get slower.
const SHARE_OF_TIME: f64 = 0.85;
const MEASUREMENTS_AT_THE_END: u32 = 4;

impl Court<'_, '_> {
    /// Gives each drive its horizon, and stops those that get no more rounds. `most` is what the
    /// JVM may come to use.
    pub(super) fn plan(&mut self, most: Amounts, last: &Measurement) {
        let room = most.combine(Amounts::used_at(last), |most, used| most - used);
        let mut limits = vec![(self.share(0.0, |_| 0.0), Stop::Finished)];
        for (index, name) in room::NAMES.into_iter().enumerate() {
            limits.push((self.share(room.0[index], |drive| drive.cost.0[index]), Stop::Room(name)));
        }
        if let Some(deadline) = self.harness.deadline {
            let reserve = last.duration * MEASUREMENTS_AT_THE_END + Duration::from_secs(1);
            let seconds = (deadline - Instant::now()).saturating_sub(reserve).as_secs_f64();
            let rounds =
                self.share(seconds * SHARE_OF_TIME, |drive| drive.round_time.as_secs_f64());
            limits.push((rounds, Stop::Halted(Halt::OutOfTime)));
        }
        for (index, drive) in self.drives.iter_mut().enumerate() {
            if drive.stop.is_none()
                && let Some((rounds, reason)) = limits.iter().min_by_key(|(all, _)| all[index])
            {
                drive.allow(rounds[index], reason);
            }
        }
    }

    fn share(&self, available: f64, cost: impl Fn(&Drive) -> f64) -> Vec<u64> {
        let claim = |drive: &Drive| match drive.stop {
            Some(_) => (0.0, 0),
            None => (cost(drive), self.max_rounds.saturating_sub(drive.done)),
        };
        share_out(available, &self.drives.iter().map(claim).collect::<Vec<_>>())
    }
}
