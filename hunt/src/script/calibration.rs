//! Finds out which typed values the app lets vary.

use harness::{Halt, Sessions};

use super::{ScriptWorkload, Values};

/// With more values than this, trying each alone takes too long.
const MAX_SINGLE_TRIALS: usize = 12;

impl ScriptWorkload<'_> {
    /// The values that have to stay as they are. A new value must leave the script passing and
    /// the app's answers alike, since a rejected form never reaches the code that leaks.
    pub(super) fn calibrate(&mut self, originals: &Values) -> Result<Values, Halt> {
        let baseline = match self.round(originals, Sessions::Fresh) {
            // The script's own value may be taken by now, as a user's name is after one run.
            Err(Halt::Failed(error)) if !originals.is_empty() => {
                let varied = self.trial(&Values::new(), Sessions::Fresh).ok().flatten();
                let varied = varied.ok_or(Halt::Failed(error))?;
                self.keep(varied, Sessions::Fresh);
                return self
                    .recorded_round(&Values::new(), Sessions::Fresh)
                    .map(|()| Values::new());
            }
            other => other?,
        };
        // What the server hands out shows only where two sessions differ.
        self.keep(baseline.clone(), Sessions::Fresh);
        if originals.is_empty() {
            return self.recorded_round(originals, Sessions::Fresh).map(|()| Values::new());
        }
        let mut accepted_with = |pinned: &Values| {
            let round = self.trial(pinned, Sessions::Fresh);
            round.map(|round| round.filter(|round| round.is_accepted_like(&baseline)))
        };
        if let Some(round) = accepted_with(&Values::new())? {
            self.keep(round, Sessions::Fresh);
            return Ok(Values::new());
        }
        let mut pinned = originals.clone();
        for name in originals.keys().take(MAX_SINGLE_TRIALS).filter(|_| originals.len() > 1) {
            let mut others = pinned.clone();
            others.remove(name);
            if accepted_with(&others)?.is_some() {
                pinned = others;
            }
        }
        self.recorded_round(&pinned, Sessions::Fresh)?;
        Ok(pinned)
    }
}
