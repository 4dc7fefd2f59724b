//! Turns the suspects of a drive into decisions.

use run::{Exhaustion, Finding, Kind, Verdict};

use super::drive::{Followed, Stop};
use super::{Court, Decision};
use crate::room::{self, Amounts};
use crate::suspect::causes;
use crate::verdict::{self, ROUNDS_FOR_A_LEAK, grouped, too_few};
use crate::{Halt, Suspect};

/// A leak that rests on fewer says so, and something built like a cache is not called one.
const MANY_ROUNDS: u64 = 20_000;
/// What is stopped by another's leak needs this many, since mending that one gives it more.
const ROUNDS_BESIDE_A_LEAK: u64 = 10_000;

impl Court<'_, '_> {
    pub(super) fn call_bounded(&mut self, drive: usize, mut all: Vec<Followed>, reason: &str) {
        let cost = &mut self.drives[drive].cost.0[0];
        *cost = (*cost - all.iter().map(|f| f.suspect.bytes_per_round()).sum::<f64>()).max(0.0);
        all.retain(|followed| !followed.is_noise());
        self.pronounce(drive, &all, |members, finding| {
            (finding.verdict, finding.reason) = (Verdict::Bounded, reason.into());
            finding.limit = Some(members[0].largest).filter(|_| finding.holder.is_some());
        });
    }

    pub(super) fn conclude_stopped(&mut self) {
        let allowance = self.start.as_ref().map(|(limits, at)| Amounts::allowance(limits, at).0[0]);
        for index in self.stopped() {
            let drive = &mut self.drives[index];
            let Some(stop) = drive.stop.clone() else { continue };
            let has_slowed = |f: &mut Followed| !f.is_undiminished() && !f.suspect.is_abandoned;
            let slowed = drive.followed.extract_if(.., has_slowed).collect();
            let growing = std::mem::take(&mut drive.followed);
            self.call_bounded(index, slowed, "its growth is slowing down");
            let heaviest = growing.iter().map(|f| f.suspect.bytes_per_round()).fold(0.0, f64::max);
            let has_counts = growing.iter().any(|f| f.suspect.gauge.kind() != Kind::Heap);
            let all_bytes = self.drives[index].cost.0[0];
            self.pronounce(index, &growing, |members, finding| {
                let suspect = &members[0].suspect;
                let bytes = finding.bytes_per_round.unwrap_or(0.0) + 0.5;
                // Sessions or rows may be what fills the heap.
                let is_heaviest = bytes >= heaviest / 2.0
                    && (bytes >= all_bytes / 3.0 || suspect.rounds() >= ROUNDS_FOR_A_LEAK);
                let is_too_large = finding
                    .retained_bytes
                    .zip(allowance)
                    .is_none_or(|(own, all)| own as f64 > all / 3.0);
                let is_forcing = match &stop {
                    Stop::Room("memory") => {
                        is_heaviest && (is_too_large || !suspect.gauge.is_built_like_a_cache())
                    }
                    Stop::Halted(Halt::OutOfMemory(_)) => is_heaviest,
                    Stop::Room(_) => finding.kind != Kind::Heap,
                    _ if has_counts => finding.kind != Kind::Heap,
                    _ => bytes >= heaviest,
                };
                (finding.verdict, finding.reason) =
                    match members.iter().any(|f| f.suspect.is_abandoned) {
                        true => (Verdict::Leak, "opened in each round, and never closed".into()),
                        false => at_the_end(suspect, &stop, is_forcing),
                    };
            });
        }
        self.drives.retain(|drive| drive.stop.is_none());
    }

    fn pronounce(
        &mut self,
        drive: usize,
        all: &[Followed],
        judge: impl Fn(&[&Followed], &mut Finding),
    ) {
        let drive = &self.drives[drive];
        for cause in causes(all.iter().map(|followed| &followed.suspect)) {
            let followed =
                |suspect: &&Suspect| all.iter().find(|f| std::ptr::eq(&f.suspect, *suspect));
            let members: Vec<&Followed> = cause.iter().filter_map(followed).collect();
            let mut finding = verdict::describe(&cause);
            finding.retained_bytes =
                members.iter().filter_map(|f| f.retained_bytes).reduce(|a, b| a + b);
            judge(&members, &mut finding);
            match finding.verdict {
                Verdict::Leak => finding.exhaustion = self.exhaustion(&finding),
                _ => finding.hint = None,
            }
            (self.decided)(Decision {
                case: drive.case,
                finding,
                suspects: cause.iter().map(|suspect| suspect.to_finding()).collect(),
                part: drive.part.clone(),
                halt: if let Some(Stop::Halted(halt)) = &drive.stop {
                    Some(halt.clone())
                } else {
                    None
                },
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
        exhaustion.rounds = rounds as u64;
        exhaustion.rounds_per_second = self.harness.rounds_per_second;
        exhaustion.seconds = (rounds / exhaustion.rounds_per_second).round();
        rounds.is_finite().then_some(exhaustion)
    }
}

/// The verdict on a suspect whose growth is undiminished when its drive stops.
fn at_the_end(suspect: &Suspect, stop: &Stop, is_forcing: bool) -> (Verdict, String) {
    let (rounds, count) = (suspect.rounds(), grouped(suspect.rounds()));
    let (cause, needed) = match stop {
        Stop::Finished => (String::new(), ROUNDS_FOR_A_LEAK),
        Stop::Room(what) => (
            format!(" (then its step was stopped, to spare the app's {what})"),
            ROUNDS_BESIDE_A_LEAK,
        ),
        Stop::Halted(Halt::Cancelled) => (" (interrupted)".into(), u64::MAX),
        Stop::Halted(halt @ (Halt::ServerError(_) | Halt::OutOfMemory(_) | Halt::Broken(_))) => {
            (format!(" (then {halt})"), ROUNDS_BESIDE_A_LEAK)
        }
        Stop::Halted(halt) => (format!(" (then {halt})"), ROUNDS_FOR_A_LEAK),
    };
    let is_forced =
        matches!(stop, Stop::Room(_) | Stop::Halted(Halt::ServerError(_) | Halt::OutOfMemory(_)));
    if is_forced && is_forcing {
        (Verdict::Leak, format!("no bound in {count} rounds{cause}"))
    } else if rounds < needed {
        (Verdict::Inconclusive, too_few(rounds, &cause))
    } else if rounds >= MANY_ROUNDS {
        (Verdict::Leak, format!("no bound in {count} rounds"))
    } else if suspect.gauge.is_built_like_a_cache() {
        (
            Verdict::Inconclusive,
            format!("it is built like a cache, which {count} rounds did not fill{cause}"),
        )
    } else {
        (Verdict::Leak, format!("no bound, but in only {count} rounds{cause}"))
    }
}
