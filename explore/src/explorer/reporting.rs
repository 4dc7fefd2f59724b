//! Hands the browser's traffic to the observer, each request once.

use std::sync::atomic::Ordering;
use std::time::Duration;

use scenario::{Action, Scenario, Step};
use traffic::Round;

use super::Explorer;
use crate::guard::takes_back;
use crate::{Error, Occasion, Sighting};

/// For a slow page or request, where somebody wants to hear of it.
pub(super) const TIME_TO_ANSWER: Duration = Duration::from_secs(15);
const MOST_REFUSED_ORIGINS: usize = 20;

impl Explorer<'_> {
    /// Empties the proxy's record, and gives it, and whether it has a new kind of request.
    pub(super) fn take_traffic(&mut self) -> (Round, bool) {
        let round = self.proxy.take_round().with_typed(self.player.take_typed());
        if self.refused_origins.len() < MOST_REFUSED_ORIGINS {
            self.refused_origins.extend(round.refused().map(String::from));
        }
        let new =
            round.requests().filter(|(method, target)| self.map.is_new_request(method, target));
        let has_new_request = new.count() > 0;
        (round, has_new_request)
    }

    /// Waits for requests that the page has stopped waiting for, since only those that are answered
    /// are recorded. After one that never ends, it waits no more.
    pub(super) fn await_answers(&mut self) -> Result<(), Error> {
        if self.observer.is_none() || self.has_endless_request {
            return Ok(());
        }
        self.meanwhile(|player| player.rest())?;
        let is_quiet = || self.proxy.is_quiet_for(Duration::ZERO).then_some(());
        if is_quiet().is_none() {
            self.has_endless_request = self.cancel.wait_for(TIME_TO_ANSWER, is_quiet).is_none();
            self.player.expect_change();
        }
        Ok(())
    }

    /// Reports what was sent since the last sighting. Gives why the app did not answer, if so.
    pub(super) fn report_way(&mut self) -> Option<String> {
        let (traffic, _) = self.take_traffic();
        let unreachable = traffic.unreachable().map(String::from);
        let mut steps = std::mem::take(&mut self.unreported_steps);
        if steps.first().is_none_or(|first| first.action != Action::Open) {
            steps.splice(..0, self.here.way.whole.clone());
        }
        if steps.is_empty() {
            steps.push(Step::new(Action::Open));
        }
        self.report(self.sighting(Occasion::Way, "go to a page", traffic, steps));
        unreachable
    }

    pub(super) fn report_new_session(&mut self, traffic: Round) {
        self.report(self.sighting(Occasion::NewSession, "start a session", traffic, Vec::new()));
    }

    pub(super) fn sighting(
        &self,
        occasion: Occasion,
        description: &str,
        traffic: Round,
        mut steps: Vec<Step>,
    ) -> Sighting {
        let description = self.player.redact(description);
        // The way to a page that the sign-in leads to begins with that step.
        let sign_in = self.session.sign_in.clone().filter(|step| steps.first() != Some(step));
        steps.splice(..0, sign_in);
        Sighting {
            browser: self.number,
            occasion,
            traffic,
            scenario: Scenario::new(&description, self.map.graph.url.clone(), steps),
            refusal: None,
            takes_back: takes_back(&description),
            description,
        }
    }

    pub(super) fn has_hope(&self) -> bool {
        let best = self.policy.best_hope();
        best > 0.0 && best >= self.policy.least_hope
    }

    pub(super) fn report(&mut self, sighting: Sighting) {
        self.unreported_steps.clear();
        let Some(observer) = self.observer.filter(|_| !self.is_stopped()) else { return };
        if sighting.occasion == Occasion::Way && !sighting.traffic.reached_app() {
            return;
        }
        let _held = self.proxy.hold();
        if self.meanwhile(|_| observer(sighting)).is_break() {
            self.table.is_stopped.store(true, Ordering::Relaxed);
        }
    }

    /// Whether the observer has ended the exploration.
    pub(super) fn is_stopped(&self) -> bool {
        self.table.is_stopped.load(Ordering::Relaxed)
    }

    /// Leaves the page, so that it sends nothing after the last sighting.
    pub(super) fn report_the_rest(&mut self) {
        if self.observer.is_some() && !self.cancel.is_requested() {
            // A browser that has failed sends nothing either.
            let _ = self.player.close_other_tabs().and_then(|()| self.player.leave_page());
            self.report_way();
        }
    }
}
