//! What a reader who will not scroll wants to know of a run.

use run::{Finding, Verdict};
use serde::Serialize;

use super::{action, capitalized, code, growth};
use crate::figures::counted;
use crate::status::is_tested;
use crate::{Outcome, Report, Summary, text};

#[derive(Serialize)]
pub(crate) struct Answers {
    pub(crate) headline: String,
    /// Whether it is safe to release.
    pub(crate) release: Option<String>,
    pub(crate) mend_first: Option<String>,
    pub(crate) not_tested: Option<String>,
}

impl Summary {
    /// The result in a few words, without regard to a baseline.
    pub(crate) fn headline(&self) -> String {
        let suspects = self.open_suspects().count();
        match (self.with(Verdict::Leak).count(), self.outcome()) {
            _ if self.started.command == "explore" => match self.exploration.faults.len() {
                0 => "No fault found".into(),
                count => counted(count as f64, "fault", "faults"),
            },
            (0, _) if suspects > 0 => counted(suspects as f64, "suspect", "suspects"),
            (0, _) if self.finished.is_none() => "No result".into(),
            (0, _) if self.started.command == "profile" => {
                let is_cut_short = self.finished.as_ref().is_some_and(|own| own.interrupted);
                if is_cut_short { "Stopped early" } else { "Done" }.into()
            }
            (0, Outcome::Clean) => "No leak found".into(),
            (0, _) => "No leak confirmed".into(),
            (count, _) => counted(count as f64, "leak", "leaks"),
        }
    }
}

impl Report {
    /// The result in a few words, such as `2 leaks`.
    pub fn headline(&self) -> String {
        let whole = &self.whole;
        let accepted = whole.with(Verdict::Leak).filter(|own| self.excuse(own).is_some());
        let changed = self.comparison.as_ref().and_then(|own| own.headline(accepted.count()));
        let has_news = whole.with(Verdict::Leak).chain(whole.open_suspects()).next().is_some()
            || !whole.exploration.faults.is_empty();
        let result = changed.unwrap_or_else(|| whole.headline());
        match (self.outcome(), has_news) {
            (Outcome::Misuse, _) => "Could not run".into(),
            _ if whole.finished.is_some() => result,
            (_, false) if self.is_running => "Nothing found so far".into(),
            (_, true) if self.is_running => result + " so far",
            (_, false) => "Stopped before any result".into(),
            (_, true) => {
                format!("Stopped early, with {}{}", result[..1].to_lowercase(), &result[1..])
            }
        }
    }

    pub(crate) fn answers(&self) -> Answers {
        Answers {
            headline: self.headline(),
            release: self.release(),
            mend_first: self.mend_first(),
            not_tested: self.not_tested(),
        }
    }

    pub(crate) fn failing_leaks(&self) -> Vec<&Finding> {
        let fails = |own: &&Finding| own.verdict == Verdict::Leak && self.excuse(own).is_none();
        self.whole.by_priority().into_iter().filter(fails).collect()
    }

    fn release(&self) -> Option<String> {
        let whole = &self.whole;
        let unaccepted =
            if self.comparison.is_some() { " that the baseline does not accept" } else { "" };
        Some(match self.outcome() {
            Outcome::Misuse => {
                let error = text::one_line(whole.finished.as_ref()?.error.as_ref()?);
                format!("Cannot say: {}.", error.trim_end_matches('.'))
            }
            _ if whole.started.command == "profile" => return None,
            Outcome::Leak => {
                let leaks = counted(self.failing_leaks().len() as f64, "leak", "leaks");
                format!("Not safe to release: the app has {leaks}{unaccepted}.")
            }
            Outcome::Fault => {
                let faults = counted(whole.exploration.faults.len() as f64, "fault", "faults");
                format!("Not safe to release: the app has shown {faults}.")
            }
            _ if self.is_running => "Too early to say: the run is still going.".into(),
            Outcome::Incomplete if whole.started.command == "watch" && self.flaw().is_none() => {
                "Cannot say: the traffic that was watched does not suffice for a verdict.".into()
            }
            Outcome::Incomplete => format!("Cannot say: {}.", self.doubts()),
            _ => self.all_clear(),
        })
    }

    /// Says no more than the run has looked at.
    fn all_clear(&self) -> String {
        let whole = &self.whole;
        let scripts = whole.listed_scripts().filter(|own| is_tested(own.status)).count();
        let tested = match whole.coverage.with(is_tested).count() {
            0 => counted(scripts as f64, "tested script", "tested scripts"),
            count => counted(count as f64, "tested action", "tested actions"),
        };
        let leak = if whole.with(Verdict::Leak).next().is_some() { "new leak" } else { "leak" };
        let has_unreached = whole.coverage.unreached.as_ref().is_some_and(|own| !own.is_empty());
        let is_partial = has_unreached || self.missing_shards() > 0;
        match whole.started.command.as_str() {
            "explore" => "No fault showed. An exploration does not look for leaks.".into(),
            "heap" => format!("These heap dumps show no {leak}."),
            "soak" => format!(
                "No {leak} showed in what was repeated; the rest of the app was not tested."
            ),
            "watch" => format!("No {leak} showed under the traffic that was watched."),
            _ if is_partial => {
                format!("No {leak} in {tested}, but parts of the app were not reached.")
            }
            _ => format!("Safe to release, as far as this run shows: no {leak} in {tested}."),
        }
    }

    fn mend_first(&self) -> Option<String> {
        let whole = &self.whole;
        let leaks = self.failing_leaks();
        let Some(leak) = leaks.first().filter(|_| whole.started.command != "profile") else {
            let fault = whole
                .exploration
                .faults
                .values()
                .rev()
                .max_by_key(|own| (own.confirmed, own.count))?;
            return Some(text::one_line(&format!(
                "Mend the fault on {}: {}",
                fault.url, fault.message
            )));
        };
        let (stack, action, end) = match self.further_failing_place(leak) {
            Some(own) => {
                (&own.stored_at[..], action::name(own.scripts.first(), &own.step, whole), None)
            }
            None => (code::origin(leak), action::of(leak, whole), growth::exhaustion(leak, whole)),
        };
        let line = stack.first().map(|own| format!(" ({})", code::place(own))).unwrap_or_default();
        let first = if leaks.len() > 1 { " first" } else { "" };
        let action = action.map(|own| format!("{own} causes it"));
        let why = action.into_iter().chain(end).reduce(|all, one| format!("{all}, and {one}"));
        let why = why.map(|own| format!(" {}.", capitalized(&own))).unwrap_or_default();
        Some(format!("Mend {}{line}{first}.{why}", code::short_name(leak)))
    }
}
