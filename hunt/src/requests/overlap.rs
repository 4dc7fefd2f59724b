//! Lets the rounds of a slow action overlap, as long as the app carries out each of them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;

use traffic::Miss;

use super::RequestWorkload;
use crate::code_check::{Code, CodeCheck};

/// Which requests may be sent several times at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    Never,
    /// A guard against double clicks may drop a write, and answer as usual.
    Reads,
    All,
}

impl RequestWorkload {
    pub(super) fn at_once(&self, steps: &Range<usize>) -> u64 {
        let rounds = self.player.rounds_at_once(steps);
        let is_allowed = rounds > 1
            && !(self.needs_new_session && steps.start == 0)
            && match self.overlap {
                Overlap::Never => false,
                Overlap::Reads => self.routine().step_names()[steps.start].starts_with("GET "),
                Overlap::All => true,
            };
        if is_allowed { rounds } else { 1 }
    }

    /// Gives how many of the rounds are done. The others are to be sent one by one.
    pub(super) fn run_at_once(
        &mut self,
        rounds: u64,
        steps: &Range<usize>,
        inputs: &BTreeSet<String>,
    ) -> Result<u64, Miss> {
        let (wanted, done) = (self.at_once(steps).min(rounds), Cell::new(0));
        let may_drain_a_pool = || {
            let request = &self.routine().step_names()[steps.start];
            self.loans.upgrade().is_some_and(|loans| loans.has_lent_to(request))
        };
        if wanted > 1 && !may_drain_a_pool() {
            self.with_visitor(steps.clone(), |player, visitor| {
                done.set(player.play_at_once(wanted, visitor, steps.clone(), inputs));
                Ok(())
            })?;
            if done.get() < wanted {
                self.overlap = Overlap::Never;
            }
        }
        Ok(done.get())
    }

    /// An app that drops one of several requests runs code for that, which is not in `known`.
    pub(crate) fn try_overlap(&mut self, check: &mut CodeCheck, known: &Code) {
        if check.counters.is_none() || self.player.rounds_at_once(&self.all()) == 1 {
            return;
        }
        self.overlap = Overlap::All;
        check.take();
        let outcome = self.run_at_once(u64::MAX, &self.all(), &self.inputs.clone());
        let run = check.take();
        if outcome.is_err() || !check.is_complete(&run, known) {
            self.overlap = Overlap::Never;
        } else if run.is_empty() && self.overlap == Overlap::All {
            self.overlap = Overlap::Reads;
        }
    }
}
