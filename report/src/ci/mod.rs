//! The formats that CI systems show.

mod junit;
mod markdown;
mod sarif;

use run::{Finding, Status, Tested};

use crate::Report;

impl Report {
    /// Why a leak does not fail the run, if it does not.
    pub(crate) fn excuse(&self, leak: &Finding) -> Option<&str> {
        let known = self.comparison.as_ref()?.known.get(&leak.fingerprint)?;
        Some(known.reason.as_deref().unwrap_or("the baseline had it too"))
    }

    /// Why the run as a whole is not to be relied on.
    fn flaw(&self) -> Option<&str> {
        match &self.whole.finished {
            None => Some("the run has not ended"),
            Some(end) if end.interrupted => Some("the run was interrupted"),
            Some(end) => {
                end.error.as_deref().or(self.whole.exploration.end.as_ref()?.error.as_deref())
            }
        }
    }

    pub(crate) fn scripts_without_a_verdict(&self) -> impl Iterator<Item = &Tested> {
        let is_open = |own: &&Tested| {
            matches!(own.status, Status::Failed | Status::Inconclusive | Status::Untested)
        };
        self.whole.scripts.iter().filter(is_open)
    }
}
