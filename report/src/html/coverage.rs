//! What the page shows of the actions that were not tested.

use minijinja::{Value, context};

use crate::status::{is_open, is_skipped, is_tested};
use crate::{Summary, text};

pub(super) fn view(summary: &Summary) -> Option<Value> {
    let coverage = &summary.coverage;
    Some(context! {
        tally => text::coverage::tally(summary)?,
        found => coverage.actions().len(),
        tested => coverage.with(is_tested).count(),
        open => summary.listed_actions(is_open).collect::<Vec<_>>(),
        unreached => coverage.unreached,
        skipped => summary.listed_actions(is_skipped).collect::<Vec<_>>(),
    })
}
