//! Tells what a run has left open.

use run::Verdict;

use super::listed;
use crate::figures::{counted, duration};
use crate::status::{is_open, is_skipped};
use crate::{Report, text};

const NAMED_GAPS: usize = 3;

impl Report {
    /// Why it is neither clean nor failed, as a clause.
    pub(super) fn doubts(&self) -> String {
        let whole = &self.whole;
        let is_needed = |name: &&String| !whole.may_stay_untested(name);
        let unsettled = whole.with(Verdict::Inconclusive).filter(|own| self.excuse(own).is_none());
        let unsettled = unsettled.chain(whole.open_suspects()).count();
        let scripts = self.scripts_without_a_verdict().map(|own| &own.name).filter(is_needed);
        let actions = whole.listed_actions(is_open).map(|own| &own.name).filter(is_needed);
        let doubts = [
            self.early_end(),
            clause(unsettled, "possible leak is", "possible leaks are", "not settled"),
            clause(scripts.count(), "script has", "scripts have", "no result"),
            clause(actions.count(), "action has", "actions have", "no result"),
            self.gone_actions(),
        ];
        let doubts: Vec<_> = doubts.into_iter().flatten().collect();
        listed(&doubts).unwrap_or_else(|| "nothing was tested".into())
    }

    fn early_end(&self) -> Option<String> {
        let (whole, exploration) = (&self.whole, &self.whole.exploration);
        match (&whole.finished, whole.seconds()) {
            (None, Some(seconds)) => Some(format!("the run stopped after {}", duration(seconds))),
            (None, None) => Some("the run stopped before its end".into()),
            (Some(end), _)
                if !end.interrupted && exploration.has_begun() && !exploration.is_whole() =>
            {
                Some("the exploration is incomplete".into())
            }
            (Some(_), _) => self.flaw().map(String::from),
        }
    }

    fn gone_actions(&self) -> Option<String> {
        clause(self.gone().count(), "action", "actions", "of the baseline could not be found")
    }

    pub(super) fn not_tested(&self) -> Option<String> {
        let whole = &self.whole;
        let skipped = match whole.coverage.is_kept {
            true => whole.coverage.with(is_skipped).count(),
            false => whole.exploration.end.as_ref().map_or(0, |end| end.skipped.len()),
        };
        let unused = whole.exploration.left_out().len();
        let unreached = whole.coverage.unreached.as_ref().map_or(0, Vec::len);
        let gaps = [
            self.without_a_result(),
            clause(self.missing_shards(), "shard is", "shards are", "not part of this report"),
            self.gone_actions(),
            clause(skipped, "action was", "actions were", "skipped on purpose"),
            clause(unused, "control was", "controls were", "seen and not used"),
            clause(unreached, "route of the app was", "routes of the app were", "never reached"),
        ];
        gaps.into_iter().flatten().map(|gap| gap + ".").reduce(|all, one| format!("{all} {one}"))
    }

    fn without_a_result(&self) -> Option<String> {
        let scripts = self.scripts_without_a_verdict().map(|own| (&own.name, &own.error));
        let actions = self.whole.listed_actions(is_open).map(|own| (&own.name, &own.reason));
        let open: Vec<_> = scripts.chain(actions).collect();
        let named = open.iter().take(NAMED_GAPS).map(|(name, _)| format!("{name:.80}"));
        let more = open
            .get(NAMED_GAPS..)
            .filter(|rest| !rest.is_empty())
            .map(|rest| format!("{} more", rest.len()));
        let names = listed(&named.chain(more).collect::<Vec<_>>())?;
        let yet = if self.is_running { " yet" } else { "" };
        let why = match open[..] {
            [(_, Some(why))] => format!(" ({})", text::one_line(why)),
            _ => String::new(),
        };
        Some(format!("There is no result{yet} for {names}{why}"))
    }
}

fn clause(count: usize, one: &str, many: &str, rest: &str) -> Option<String> {
    (count > 0).then(|| format!("{} {rest}", counted(count as f64, one, many)))
}
