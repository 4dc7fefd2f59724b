//! Chooses the suspects and the rounds of each attempt to trace allocations.

/// A thread may miss its first objects, and a collection that holds nothing new allocates only
/// when it is full. So each attempt has more rounds, in multiples of a trial's.
const MULTIPLES: [u64; 3] = [1, 16, 256];
/// What the suspects may gain in an attempt after the first.
const MAX_BYTES: f64 = 8e6;

/// A suspect whose line is not settled.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    pub(crate) index: usize,
    /// What a round of its steps adds to the whole heap.
    pub(crate) bytes: f64,
    /// Whether they also take descriptors, threads or classes.
    pub(crate) takes_handles: bool,
    pub(crate) holds_nothing_new: bool,
}

/// The suspects to drive in this attempt, and for how many rounds. `None` ends the tracing.
pub(crate) fn plan(attempt: usize, trial: u64, mut open: Vec<Open>) -> Option<(Vec<Open>, u64)> {
    let wanted = trial.max(1) * MULTIPLES.get(attempt)?;
    if attempt == MULTIPLES.len() - 1 {
        // A costly suspect must not take the rounds from one that waits for its array to be full.
        open.retain(|own| {
            let useful =
                if own.holds_nothing_new { trial * MULTIPLES[attempt - 1] } else { wanted };
            !own.takes_handles && own.bytes * useful as f64 <= MAX_BYTES
        });
    }
    let bytes: f64 = open.iter().map(|own| own.bytes).sum();
    let rounds =
        if attempt == 0 { wanted } else { wanted.min((MAX_BYTES / bytes.max(1.0)) as u64) };
    // Its threads miss nothing any more, so even a trial's rounds can tell more.
    let is_useful = attempt == 0 || (trial > 0 && rounds >= trial);
    (is_useful && !open.is_empty()).then_some((open, rounds))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUFFER: Open =
        Open { index: 0, bytes: 6_400.0, takes_handles: false, holds_nothing_new: true };
    const HEAVY: Open = Open { index: 1, bytes: 73_600.0, holds_nothing_new: false, ..BUFFER };

    fn planned(attempt: usize, trial: u64, open: &[Open]) -> Option<(Vec<usize>, u64)> {
        plan(attempt, trial, open.to_vec())
            .map(|(open, rounds)| (open.iter().map(|own| own.index).collect(), rounds))
    }

    #[test]
    fn a_buffer_gets_the_rounds_that_fit_whatever_else_is_open() {
        let handles = Open { index: 2, bytes: 0.0, takes_handles: true, ..HEAVY };
        let open = [BUFFER, HEAVY, handles];
        assert_eq!(planned(0, 12, &open), Some((vec![0, 1, 2], 12)));
        assert_eq!(planned(1, 12, &open), Some((vec![0, 1, 2], 100)));
        assert_eq!(planned(2, 12, &open), Some((vec![0], 1_250)));
        assert_eq!(planned(3, 12, &open), None);
    }

    #[test]
    fn what_has_no_room_is_traced_once() {
        let huge = [Open { bytes: 1e6, ..HEAVY }];
        assert_eq!((planned(0, 12, &huge), planned(1, 12, &huge)), (Some((vec![1], 12)), None));
        assert_eq!(
            (planned(0, 0, &[BUFFER]), planned(1, 0, &[BUFFER])),
            (Some((vec![0], 1)), None)
        );
    }
}
