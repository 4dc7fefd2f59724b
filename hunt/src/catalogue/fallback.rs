//! Gives the browser the explored actions whose requests cannot be repeated without it.

use explore::Sighting;
use harness::{Halt, Listing};
use scenario::Scenario;
use serde::{Deserialize, Serialize};
use traffic::SeenRequest;

use super::Actions;
use crate::coverage::{EXPLORER, route_of};
use crate::script::ScriptWorkload;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiting {
    /// The step's description, where it talks to the app only through a WebSocket.
    pub(super) names: Vec<String>,
    pub(super) description: String,
    pub(super) scenario: Scenario,
    pub(super) takes_back: bool,
    /// Why its requests could not be repeated.
    pub(super) reason: String,
}

impl Actions<'_> {
    pub(super) fn leave_to_the_browser(
        &mut self,
        sighting: &Sighting,
        name: Option<String>,
        reason: String,
    ) {
        let name = name.unwrap_or_else(|| {
            self.results.coverage.add_found(EXPLORER, None, &sighting.description, None);
            sighting.description.clone()
        });
        self.results.coverage.explain(&name, &reason);
        let (listed, waiting) = (&self.known.listed, &mut self.known.waiting);
        if listed.contains(&name) || waiting.iter().any(|own| own.names.contains(&name)) {
            return;
        }
        match waiting.back_mut().filter(|own| own.scenario == sighting.scenario) {
            Some(same_step) => same_step.names.push(name),
            None => waiting.push_back(Waiting {
                names: vec![name],
                description: sighting.description.clone(),
                scenario: sighting.scenario.clone(),
                takes_back: sighting.takes_back,
                reason,
            }),
        }
    }

    /// Treats the next waiting step as a script, whose rounds show what changes in its requests.
    pub(super) fn add_through_the_browser(&mut self) -> Result<(), Halt> {
        let Some((mut waiting, browsers)) = self.known.waiting.pop_front().zip(self.browsers)
        else {
            return Ok(());
        };
        waiting.names.retain(|name| !self.known.listed.contains(name));
        if waiting.names.is_empty() {
            return Ok(());
        }
        let file = self.store(&waiting.names, &waiting.scenario);
        self.learned.add_step(waiting.clone());
        let mut script =
            ScriptWorkload::of_scenario(browsers, file.clone(), waiting.scenario, true);
        let mut rehearsed = match self.rehearse(&mut script) {
            Ok(rehearsed) => rehearsed,
            Err(halt) => {
                waiting.names.iter().for_each(|name| self.known.give_up(name));
                let reason = format!("{}; in the browser, {halt}", waiting.reason);
                waiting
                    .names
                    .iter()
                    .for_each(|name| self.results.coverage.take_from_script(name, &reason));
                return if halt.ends_the_run() { Err(halt) } else { Ok(()) };
            }
        };
        let count = waiting.names.len();
        for name in waiting.names.iter().filter(|&name| *name != waiting.description) {
            let seen = rehearsed.requests.iter().find(|request| request.name() == *name);
            let failure = match seen {
                Some(request) => request.refusal.clone().filter(|_| request.writes),
                None => Some(format!("{}; the browser sends it only once", waiting.reason)),
            };
            if let Some(reason) = failure {
                self.known.give_up(name);
                self.results.coverage.take_from_script(name, &reason);
            }
        }
        if self.results.coverage.has_actions_of(&file) {
            let mut listing =
                Listing::new(if count == 1 { &waiting.names[0] } else { &waiting.description });
            listing.takes_back = waiting.takes_back;
            let (own, others): (Vec<_>, Vec<_>) = rehearsed
                .requests
                .iter()
                .partition(|request| waiting.names.contains(&request.name()));
            if let Ok(workload) = &mut rehearsed.amplified {
                workload.own_routes = own.into_iter().map(route_of).collect();
            }
            let writes = others.into_iter().filter(|own| own.writes && own.refusal.is_none());
            let mut companions: Vec<String> = writes.map(SeenRequest::name).collect();
            companions.retain(|name| self.known.has_given_up(name));
            self.known.listed.extend(companions.iter().cloned());
            self.results.coverage.add_companions(companions, &file);
            self.add_rehearsed(script, listing, rehearsed);
        }
        Ok(())
    }
}
