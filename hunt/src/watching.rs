//! Watches a JVM, and ties each finding to the route that makes its objects.

use std::cell::OnceCell;
use std::time::Duration;

use harness::Tracer;
use run::{Event, Finding, Frame, Status, Tested, Verdict};
use sources::Spec;

use crate::context::Context;
use crate::retest::hunt_for;
use crate::{Error, ways_in};

/// The longest wait for the requests that run a leak's line.
const TIME_FOR_REQUESTS: Duration = Duration::from_secs(10);
const MOST_FRAMES: usize = 8;

pub(crate) fn watch(context: &Context) -> Result<(), Error> {
    let Context { options, run, .. } = context;
    let jvm = context
        .app
        .attached()
        .ok_or(Error::Use("`watch` has to run on the JVM's machine".into()))?;
    run.notice(format!(
        "the app is now paused for a heap dump, about a second for each 150 MB that it holds; later pauses wait until all of them are within {:.0}% of the time",
        options.share_of_pauses * 100.0
    ));
    let tracer = Tracer::new(jvm, &options.packages)?;
    let routes = Routes { context, declared: OnceCell::new() };
    let watched =
        context.harness().observe(&tracer, options.share_of_pauses, &mut |mut finding| {
            if !options.ignores(&finding.headline) {
                finding.step = routes.of(&finding);
                finding.retest = hunt_for(&finding, Some(&context.url), run);
                finding.found_after_seconds = Some(run.seconds());
                run.emit(Event::Found(Box::new(finding)));
            }
        });
    if let Some(doubt) = watched.doubt {
        let mut tested = Tested::default();
        (tested.name, tested.status, tested.error) =
            ("the traffic".into(), Status::Inconclusive, Some(doubt));
        run.emit(Event::Tested(tested));
    }
    let mut cost = run::Cost::default();
    (cost.dumps, cost.requests) = (watched.dumps, Some(0));
    cost.paused_seconds = (watched.paused_seconds * 1000.0).round() / 1000.0;
    run.emit(Event::Spent(cost));
    Ok(())
}

struct Routes<'a> {
    context: &'a Context<'a>,
    declared: OnceCell<Option<Spec>>,
}

impl Routes<'_> {
    fn of(&self, finding: &Finding) -> Option<String> {
        let stack = Some(&finding.allocated_at).filter(|stack| !stack.is_empty())?;
        let declared = self.declared.get_or_init(|| ways_in::routes(self.context)).as_ref();
        let handled = declared.and_then(|spec| ways_in::route_that_runs(stack, spec));
        // Changing a class has the JVM compile the app anew, so this is the last resort.
        handled.or_else(|| {
            let is_worth_it =
                finding.verdict == Verdict::Leak && !self.context.cancel.is_requested();
            sources::common_route(&is_worth_it.then(|| self.requests_that_run(stack))??, declared)
        })
    }

    fn requests_that_run(&self, stack: &[Frame]) -> Option<Vec<String>> {
        let Context { app, options, run, .. } = self.context;
        let own = stack.iter().take_while(|frame| frame.in_app == stack[0].in_app);
        let frames: Vec<Frame> = own.take(MOST_FRAMES).cloned().collect();
        run.notice(format!(
            "to see which requests run {}, its class and the server's are changed for a moment; the app is slower until the JVM has compiled it again",
            frames[0].class
        ));
        let classes = app.attached()?.app_classes(&options.packages).ok()?;
        classes.requests_that_run(&frames, TIME_FOR_REQUESTS).ok()
    }
}
