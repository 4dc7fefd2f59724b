//! Tells whether repeated requests run the code that the browser's did. An app may give the same
//! answer and drop the request, for example when the page computes a token that works once.

use std::collections::HashSet;

use jvm_probe::Counters;

use crate::context::Context;

/// Places in the app's own classes.
pub(crate) type Code = HashSet<u32>;

/// Without the counting agent it sees no code, and so misses none.
pub(crate) struct CodeCheck<'a> {
    pub(crate) counters: Option<Counters<'a>>,
}

impl<'a> CodeCheck<'a> {
    pub(crate) fn start(context: &'a Context) -> Self {
        Self { counters: start_counters(context) }
    }

    /// What has run since the last call.
    pub(crate) fn take(&mut self) -> Code {
        self.counters.as_mut().and_then(|own| own.take_code_run().ok()).unwrap_or_default()
    }

    /// The error names some of what is `wanted` and has not `run`.
    pub(crate) fn compare(&mut self, wanted: &Code, run: &Code) -> Result<(), String> {
        let Some(&missing) = wanted.difference(run).min() else { return Ok(()) };
        let frame = self.counters.as_mut().and_then(|own| own.describe_code(missing).ok()?);
        let place = frame.and_then(|frame| Some(format!("{}:{}", frame.file?, frame.line?)));
        let place = place.unwrap_or("some of the code that it runs for the browser".into());
        Err(format!("the app answers alike, but does not run {place}"))
    }
}

/// The counters, or a notice of what is missing without them.
fn start_counters<'a>(context: &'a Context) -> Option<Counters<'a>> {
    let started = context.app.attached()?.start_counters(&context.options.packages);
    let missing = "it is not checked that repeated requests run the same code as the browser's, and the ranking lacks the features new, newarray, free, open and close";
    match started.and_then(|mut counters| Ok((counters.read()?, counters))) {
        Ok((counts, counters)) => {
            if counts.counting_classes == 0 {
                context.run.notice("no loaded class was recognised as the app's own, so it is not checked that repeated requests run the same code as the browser's; name its packages with --package");
            }
            if counts.failed_classes > 0 {
                context.run.notice(format!(
                    "{} of the app's classes cannot be counted in",
                    counts.failed_classes
                ));
            }
            Some(counters)
        }
        Err(jvm_probe::Error::Cancelled) => None,
        Err(error) => {
            context.run.notice(format!("{error}; {missing}"));
            None
        }
    }
}
