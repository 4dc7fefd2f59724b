//! What has changed since the baseline, in words.

use run::Kind;

use super::{Change, Comparison, Found, Lost};
use crate::baseline::Known;
use crate::figures::counted;
use crate::told::{self, code, growth};

/// One thing to say of a leak or an action.
#[derive(serde::Serialize)]
pub(crate) struct Line {
    pub(crate) title: &'static str,
    pub(crate) name: String,
    /// It may be empty.
    pub(crate) details: String,
}

impl Change {
    pub(crate) const ALL: [Self; 4] = [Self::New, Self::Worse, Self::Expired, Self::Unchanged];

    pub(crate) fn title(self) -> &'static str {
        ["new", "worse", "expired", "unchanged"][self as usize]
    }
}

impl Found {
    /// Where it is, and why it fails the run if that is not plain.
    pub(crate) fn details(&self) -> String {
        let line = self.leak.place.as_ref().and_then(|own| own.stored_at.first());
        let place =
            [self.leak.cause().cloned(), line.map(|own| format!("stored at {}", code::frame(own)))];
        let why = self.entry.as_ref().and_then(|entry| match self.change {
            Change::Worse => {
                Some(format!("{}, and {} was accepted", rate(&self.leak), rate(entry)))
            }
            Change::Expired => {
                Some(format!("it was accepted until {}", entry.expires.as_ref()?.day()))
            }
            _ => None,
        });
        let place = place.into_iter().flatten().reduce(|all, one| format!("{all}, {one}"));
        place.into_iter().chain(why).collect::<Vec<_>>().join(": ")
    }
}

fn rate(leak: &Known) -> String {
    growth::gains(Kind::Heap, leak.objects_per_round, leak.bytes_per_round).unwrap_or_default()
        + " each time"
}

impl Lost {
    pub(crate) fn details(&self) -> String {
        match (self.status, &self.reason) {
            (None, _) => "it was tested before, and this run has not found it".into(),
            (Some(status), reason) => {
                let reason = reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
                format!("it was tested before, and is now {}{reason}", told::status(status))
            }
        }
    }
}

impl Comparison {
    /// Such as `1 new leak; 3 accepted`. `None` if no leak was found.
    pub(crate) fn headline(&self, accepted: usize) -> Option<String> {
        let said = [
            (Change::New, "new leak", "new leaks"),
            (Change::Worse, "leak got worse", "leaks got worse"),
            (Change::Expired, "leak is no longer accepted", "leaks are no longer accepted"),
        ];
        let counts =
            said.into_iter().map(|(change, one, many)| (self.leaks_with(change), one, many));
        let mut parts: Vec<String> = counts
            .filter(|own| own.0 > 0)
            .map(|(count, one, many)| counted(count as f64, one, many))
            .collect();
        parts.extend(parts.is_empty().then(|| "No new leaks".into()));
        parts.extend((accepted > 0).then(|| format!("{accepted} accepted")));
        (!self.found.is_empty()).then(|| parts.join("; "))
    }

    /// Such as `0 new, 1 worse, 3 unchanged, 0 fixed`.
    pub(crate) fn tally(&self) -> String {
        let leaks = Change::ALL.map(|change| (self.with(change).count(), change.title()));
        let rest = [(self.fixed.len(), "fixed"), (self.unsettled.len(), "not tested")];
        let is_said = |&(count, title): &(usize, &str)| {
            count > 0 || matches!(title, "new" | "unchanged" | "fixed")
        };
        let parts = leaks.into_iter().chain(rest).filter(is_said);
        let leaks =
            parts.map(|(count, title)| format!("{count} {title}")).collect::<Vec<_>>().join(", ");
        match self.lost.len() {
            0 => leaks,
            lost => format!(
                "{leaks}; {} no longer tested",
                counted(lost as f64, "action is", "actions are")
            ),
        }
    }

    /// All but the unchanged leaks, the gravest first.
    pub(crate) fn changes(&self) -> Vec<Line> {
        let line = |title, name: &String, details| Line { title, name: name.clone(), details };
        let failing = [Change::New, Change::Worse, Change::Expired]
            .into_iter()
            .flat_map(|own| self.with(own));
        let mut lines: Vec<Line> = failing
            .map(|own| line(own.change.title(), &own.leak.headline, own.details()))
            .collect();
        lines.extend(self.lost.iter().map(|own| {
            line(
                if own.status.is_none() { "gone" } else { "not tested" },
                &own.action,
                own.details(),
            )
        }));
        lines.extend(self.unsettled.iter().map(|own| {
            let cause = own.cause().map_or("what grows it", String::as_str);
            line(
                "not tested",
                &own.headline,
                format!("this run does not show whether {cause} still leaks"),
            )
        }));
        lines.extend(self.fixed.iter().map(|(_, own)| {
            line("fixed", &own.headline, own.cause().cloned().unwrap_or_default())
        }));
        lines.extend(
            self.untested.iter().map(|own| {
                line("accepted", &own.action, format!("it is not tested: {}", own.reason))
            }),
        );
        lines.extend(
            self.tested_after_all
                .iter()
                .map(|own| line("tested", &own.action, "it need no longer be accepted".into())),
        );
        lines
    }

    pub(crate) fn to_text(&self) -> String {
        let unchanged = self.with(Change::Unchanged).map(|own| Line {
            title: own.change.title(),
            name: own.leak.headline.clone(),
            details: own.details(),
        });
        let mut text = format!("Against the baseline: {}.\n", self.tally());
        for Line { title, name, details } in self.changes().into_iter().chain(unchanged) {
            text += format!("  {title:<10} {name}   {details}").replace('\n', " ").trim_end();
            text += "\n";
        }
        if self.gone().next().is_some() {
            text +=
                "If an action was removed on purpose, `leakhound accept` takes it off the list.\n";
        }
        if !self.fixed.is_empty() || !self.tested_after_all.is_empty() {
            text += "`leakhound accept RUN --prune` removes the entries that are no longer needed, so that they excuse nothing later.\n";
        }
        text
    }
}
