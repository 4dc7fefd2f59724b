//! The order in which findings deserve attention.

use run::{Finding, Verdict};

use crate::Summary;
use crate::told::growth::has_a_known_rate;

impl Summary {
    /// The gravest first; of leaks, those that fail the run, and then those that hurt soonest.
    pub(crate) fn by_priority(&self) -> Vec<&Finding> {
        let mut ends = self.findings.iter().filter_map(|own| own.exhaustion.as_ref());
        // A time at an assumed rate cannot be compared with one at a real rate.
        let has_times = ends.all(|end| has_a_known_rate(end, self));
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|own| {
            let end = own.exhaustion.as_ref();
            let lasts = end.map(|end| if has_times { end.seconds as u64 } else { end.rounds });
            let weight = own.bytes_per_round.map(|bytes| bytes as u64).or(own.retained_bytes);
            let is_accepted = self.accepted.contains(&own.fingerprint);
            (own.verdict, is_accepted, lasts.unwrap_or(u64::MAX), std::cmp::Reverse(weight))
        });
        findings
    }

    /// The leaks and what may be one, by priority.
    pub(crate) fn grave_findings(&self) -> impl Iterator<Item = &Finding> {
        let grave =
            self.by_priority().into_iter().filter(|own| own.verdict <= Verdict::Inconclusive);
        grave.chain(self.open_suspects())
    }

    pub(crate) fn harmless_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|own| own.verdict > Verdict::Inconclusive)
    }
}
