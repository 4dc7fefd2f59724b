//! The formats that CI systems show.

mod junit;
mod markdown;
mod sarif;

use run::{Finding, Place, Tested};

use crate::Report;
use crate::comparison::{Change, Comparison, Found, Lost};
use crate::status::is_open;

impl Report {
    /// Why a leak does not fail the run, if it does not.
    pub(crate) fn excuse<'r>(&'r self, leak: &'r Finding) -> Option<&'r str> {
        self.comparison.as_ref()?.excuse(leak)
    }

    /// The place for which a leak fails against the baseline.
    pub(crate) fn failing_place<'r>(&'r self, leak: &'r Finding) -> Option<&'r Found> {
        self.comparison.as_ref()?.gravest_of(leak).filter(|own| own.change != Change::Unchanged)
    }

    /// The same, if that is not the place which the finding itself tells.
    pub(crate) fn further_failing_place<'r>(&'r self, leak: &'r Finding) -> Option<&'r Place> {
        let place = self.failing_place(leak)?.leak.place.as_ref();
        place.filter(|&own| Some(own) != leak.places.first())
    }

    /// The actions that the baseline has as tested, and that this run has not found.
    pub(crate) fn gone(&self) -> impl Iterator<Item = &Lost> {
        self.comparison.iter().flat_map(Comparison::gone)
    }

    /// Why the run as a whole is not to be relied on.
    pub(crate) fn flaw(&self) -> Option<&str> {
        match &self.whole.finished {
            None => Some("the run has not ended"),
            Some(end) if end.interrupted => Some("the run was interrupted"),
            Some(end) => {
                let explored = self.whole.exploration.end.as_ref();
                let is_blind = self.whole.coverage.is_kept && self.whole.is_blind();
                let error = end.error.as_deref().or_else(|| explored?.error.as_deref());
                error.or(is_blind.then_some("no action was tested to a verdict"))
            }
        }
    }

    pub(crate) fn scripts_without_a_verdict(&self) -> impl Iterator<Item = &Tested> {
        self.whole.listed_scripts().filter(|own| is_open(own.status))
    }
}
