//! Verdicts on dumps that somebody else took, with unknown work between them.

use heap::{Census, Checkpoint, Growth};
use run::{Finding, Verdict};

use crate::verdict::judge;

const INTERVALS_TO_CONFIRM: usize = 4;
/// Lazy set-up does not add this much to one of the app's holders twice in a row.
const CLEAR_GAIN: f64 = 10.0;

/// What grows over these censuses of one JVM, taken `rounds_between` rounds apart. They are put in
/// the order of their time. Two give suspects, and no leak.
pub fn judge_dumps(mut censuses: Vec<Census>, rounds_between: u64) -> Vec<Finding> {
    censuses.sort_by_key(Census::written_at);
    let intervals = censuses.len().saturating_sub(1);
    let at = |(index, census): (u64, Census)| {
        Checkpoint::new(index.saturating_mul(rounds_between), census)
    };
    let history: Vec<Checkpoint> = (0..).zip(censuses).map(at).collect();
    let rounds = history.last().map_or(0, |last| last.round);
    let is_enough = |growth: &Growth| {
        let is_clear = !growth.in_jdk && growth.per_round * rounds_between as f64 >= CLEAR_GAIN;
        intervals >= INTERVALS_TO_CONFIRM || (intervals >= 2 && is_clear)
    };
    let growth = heap::growth(&history);
    let mut findings: Vec<Finding> =
        growth.iter().filter_map(|g| judge(g, rounds, is_enough(g))).collect();
    for finding in &mut findings {
        match finding.verdict {
            Verdict::Leak => {
                finding.reason = format!("it grew between all {} dumps", intervals + 1)
            }
            Verdict::Inconclusive => {
                finding.reason =
                    "a suspect; five dumps, with the same work between them, would settle it"
                        .into();
            }
            _ => {}
        }
    }
    findings.sort_by_key(|finding| finding.verdict);
    findings
}
