//! Tries a learned routine, and finds out what the app lets vary in it.

use std::collections::BTreeSet;
use std::ops::Range;

use recombine::{Pool, Role};
use traffic::{InputKind, Miss, Round, Routine, Use};

use super::RequestWorkload;
use crate::booth::Booth;
use crate::regression::Requests;

const MAX_SINGLE_TRIALS: usize = 24;
const MAX_TRIMS: usize = 8;

impl RequestWorkload {
    /// The error says why these rounds of a script need the browser.
    pub(crate) fn learned(name: &str, rounds: &[Round], booth: &Booth) -> Result<Self, String> {
        let options = booth.rig.options;
        let policy = |fields: &[(&str, &str)]| uses(fields, options.pool.as_ref());
        let routine = Routine::learn(rounds, &policy).map_err(|error| error.to_string())?;
        let inputs = routine.inputs(0..routine.len());
        let of_kind = |wanted: &dyn Fn(InputKind) -> bool| -> BTreeSet<String> {
            inputs.iter().filter(|&(_, &kind)| wanted(kind)).map(|(name, _)| name.clone()).collect()
        };
        let typed = of_kind(&|kind| kind == InputKind::Typed);
        let others = of_kind(&|kind| match kind {
            InputKind::Address => options.vary_addresses,
            InputKind::Header => options.vary_headers,
            _ => false,
        });
        let requests =
            Requests { set_up_steps: 0, new_session: true, vary: BTreeSet::new(), routine };
        let mut workload =
            Self::stored(name, requests, booth.rig).map_err(|error| error.to_string())?;
        workload.earlier_session_ids = booth.proxy.session_ids();
        workload.first = rounds[0].set_up_steps().min(workload.routine().len() - 1);
        let verified = workload.verify(typed.clone(), &others).or_else(|miss| {
            // What cannot be repeated after one login may be with a login each.
            (workload.needs_new_session, workload.visitors) = (true, Default::default());
            if std::mem::take(&mut workload.first) > 0 {
                workload.verify(typed, &others)
            } else {
                Err(miss)
            }
        });
        verified.map_err(|miss| format!("without the browser, {miss}"))?;
        Ok(workload)
    }

    fn verify(&mut self, typed: BTreeSet<String>, others: &BTreeSet<String>) -> Result<(), Miss> {
        // A name may have to be new, while the value next to it has to stay.
        let all_but =
            |name: &String| typed.iter().filter(|other| *other != name).cloned().collect();
        let mut choices =
            std::iter::once(typed.clone()).chain(typed.iter().take(MAX_SINGLE_TRIALS).map(all_but));
        self.inputs =
            choices.find(|inputs| self.works(self.all(), inputs).is_ok()).unwrap_or_default();
        self.works(self.all(), &self.inputs.clone())?;
        self.needs_new_session = false;
        self.needs_new_session = self.works(self.all(), &self.inputs.clone()).is_err();
        if !self.admit(others.union(&typed).cloned()) {
            for name in others.iter().chain(&typed).take(MAX_SINGLE_TRIALS) {
                self.admit([name.clone()]);
            }
        }
        self.within_session = if self.first == 0 { self.steps_within_a_session() } else { None };
        Ok(())
    }

    fn admit(&mut self, more: impl IntoIterator<Item = String>) -> bool {
        let inputs = self.inputs.iter().cloned().chain(more).collect();
        let is_taken = inputs == self.inputs || self.works(self.all(), &inputs).is_ok();
        if is_taken {
            self.inputs = inputs;
        }
        is_taken
    }

    /// The longest run of steps after the session is made that can be repeated in it.
    fn steps_within_a_session(&mut self) -> Option<Range<usize>> {
        let mut boundaries = self.player.session_boundaries();
        if boundaries.is_empty() && self.needs_new_session {
            boundaries.insert(0);
        }
        let ends = boundaries.iter().skip(1).copied().chain([self.all().end]);
        let runs = boundaries.iter().zip(ends).map(|(start, end)| start + 1..end);
        let longest = runs.max_by_key(ExactSizeIterator::len)?;
        let trims = (0..MAX_TRIMS).flat_map(|all| (0..=all).map(move |front| (front, all - front)));
        let trimmed =
            trims.map(|(front, back)| longest.start + front..longest.end.saturating_sub(back));
        trimmed
            .filter(|steps| !steps.is_empty())
            .find(|steps| self.works(steps.clone(), &self.inputs.clone()).is_ok())
    }
}

fn uses(fields: &[(&str, &str)], pool: Option<&Pool>) -> Vec<Use> {
    let roles = recombine::roles(fields).into_iter().zip(fields);
    let usage = |(role, (_, text)): (Role, &(&str, &str))| match (
        role,
        pool.and_then(|pool| pool.column_with(text)),
    ) {
        (Role::Password, _) => Use::Secret,
        (Role::Login, _) => Use::Fixed,
        (_, Some(column)) => Use::Pooled(column),
        (Role::Text, None) => Use::Free,
        _ => Use::Fixed,
    };
    roles.map(usage).collect()
}
