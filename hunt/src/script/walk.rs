//! Tells the run what a script does, step by step, so that a report can show it.

use browser::Shot;
use run::{Event, Walk, WalkStep};
use traffic::Round;

use super::{ScriptWorkload, without};

const MOST_STEPS: usize = 500;
const MOST_REQUESTS_OF_A_STEP: usize = 20;

impl ScriptWorkload<'_> {
    pub(super) fn tell_walk(&self, shots: &[Shot], traffic: &Round) {
        let (run, session_ids) = (self.browsers.context.run, self.browsers.proxy.secret_ids());
        let redact =
            |text| without(session_ids.iter().map(String::as_str), self.actor.redact(text));
        let mut walk = Walk::default();
        walk.name = self.name.clone();
        for (at, shot) in shots.iter().enumerate().take(MOST_STEPS) {
            let next = shots.get(at + 1);
            let is_own = |sent| shot.began <= sent && next.is_none_or(|next| sent < next.began);
            let requests = traffic.request_names().filter(|(sent, _)| is_own(*sent));
            let mut step = WalkStep::default();
            step.description = redact(shot.description.clone());
            step.requests =
                requests.take(MOST_REQUESTS_OF_A_STEP).map(|(_, name)| redact(name)).collect();
            step.picture = shot.picture.as_ref().and_then(|picture| run.store_picture(picture));
            walk.steps.push(step);
        }
        if !walk.steps.is_empty() {
            run.emit(Event::Walked(walk));
        }
    }
}
