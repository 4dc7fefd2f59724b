//! Finds out which typed values the app lets vary.

use harness::{Halt, Sessions, Workload};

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
                let varied = self.trial(&Values::new(), Sessions::Fresh);
                let error = self.redacted(Halt::Failed(error));
                return varied.ok().flatten().map(|_| Values::new()).ok_or(error);
            }
            other => other.map_err(|halt| self.redacted(halt))?,
        };
        if originals.is_empty() {
            self.run_rounds(1, Sessions::Kept)?;
            return Ok(Values::new());
        }
        let mut works_with = |pinned: &Values| -> Result<bool, Halt> {
            Ok(self
                .trial(pinned, Sessions::Fresh)?
                .is_some_and(|round| round.is_accepted_like(&baseline)))
        };
        if works_with(&Values::new())? {
            return Ok(Values::new());
        }
        let mut pinned = originals.clone();
        for name in originals.keys().take(MAX_SINGLE_TRIALS).filter(|_| originals.len() > 1) {
            let mut others = pinned.clone();
            others.remove(name);
            if works_with(&others)? {
                pinned = others;
            }
        }
        self.round(&pinned, Sessions::Fresh)?;
        if !pinned.is_empty() {
            let names: Vec<&str> = pinned.keys().map(String::as_str).collect();
            self.rig.run.notice(format!(
                "{} does not work with other values for {}, so a leak that needs new input there is missed; --pool can give valid ones",
                self.name,
                names.join(", ")
            ));
        }
        Ok(pinned)
    }
}
