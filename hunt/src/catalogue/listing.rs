//! Makes an action of each request that is new, whichever source has brought it.

use std::collections::{HashMap, HashSet, VecDeque};

use harness::{Halt, Listing};
use scenario::Scenario;
use traffic::SeenRequest;

use super::fallback::Waiting;
use super::tryout::Step;
use super::{Actions, Repeater};
use crate::code_check::Code;
use crate::coverage::{Coverage, route_of};
use crate::regression::RegressionTest;
use crate::requests::{RequestWorkload, policy_for};
use crate::suite::name_of;

/// An action whose requests cannot be repeated is tried again at so many of its sightings.
const MOST_TRIES: u32 = 2;
/// Past this, nothing new is listed, so that an app which never repeats itself has an end.
const MOST_ACTIONS: usize = 5_000;

/// What is known of the actions that all sources have brought so far.
#[derive(Default)]
pub(super) struct Known {
    /// The names of the actions that can be repeated.
    pub(super) listed: HashSet<String>,
    /// By whether a browser has sent it, and its name. One source's failure costs the explorer no try.
    tries: HashMap<(bool, String), u32>,
    /// Steps with actions that could not be repeated from one sighting.
    pub(super) waiting: VecDeque<Waiting>,
    /// What reading pages runs, and what repeated requests have run. No write is missed for it.
    pub(super) covered_code: Code,
    /// By name, the file of an action that has failed after it was listed.
    failed: HashMap<String, String>,
    files: usize,
}

impl Known {
    /// Another action may yet repeat it as one of its first steps.
    pub(super) fn give_up(&mut self, name: &str) {
        self.listed.remove(name);
        self.tries.insert((true, name.into()), MOST_TRIES);
    }

    pub(super) fn has_given_up(&self, name: &str) -> bool {
        !self.listed.contains(name) && self.tries.get(&(true, name.into())) == Some(&MOST_TRIES)
    }

    /// Its row may have been renamed or deleted, and a later step may bring it with another.
    pub(super) fn let_be_learned_again(&mut self, file: &str, coverage: &Coverage) {
        let name = coverage
            .first_action_of(file)
            .filter(|&name| name != file && !self.failed.contains_key(name));
        if let Some(name) = name {
            self.listed.remove(name);
            self.tries.remove(&(true, name.clone()));
            self.failed.insert(name.clone(), file.into());
        }
    }

    /// Whether it is listed, also with a query or a button.
    pub(super) fn has_route(&self, name: &str) -> bool {
        self.listed.iter().any(|own| own.split(" (").next() == Some(name))
    }
}

impl Actions<'_> {
    pub(super) fn consider_all(
        &mut self,
        mut step: Step,
        mut requests: Vec<SeenRequest>,
    ) -> Result<(), Halt> {
        // What the reads run is then known when a write is checked.
        requests.sort_by_key(|request| request.writes);
        requests.retain(|request| !self.known.listed.contains(&request.name()));
        for (at, request) in requests.iter().enumerate() {
            self.context.harness().may_go_on()?;
            step.is_last_request = at + 1 == requests.len();
            self.consider(&mut step, request);
        }
        Ok(())
    }

    fn consider(&mut self, step: &mut Step, request: &SeenRequest) {
        let (name, key) = (request.name(), (step.sighting.is_some(), request.name()));
        let tries = self.known.tries.get(&key).copied().unwrap_or(0);
        if tries >= MOST_TRIES {
            return;
        } else if self.known.listed.len() >= MOST_ACTIONS {
            let reason = format!("a hunt tests at most {MOST_ACTIONS} actions");
            return self.results.coverage.add_found(
                step.source,
                None,
                "further actions",
                Some(reason),
            );
        }
        let refusal = refusal_of(request, step);
        self.results.coverage.add_found(
            step.source,
            Some(request),
            step.description,
            refusal.clone(),
        );
        if refusal.is_some() {
            if request.refusal.is_some() {
                self.try_with_new_row(step, request);
            }
            return;
        }
        self.known.tries.insert(key, tries + 1);
        let recipes = match request.needs_browser {
            Some(reason) => Err(reason.to_owned()),
            None if !self.may_amplify(step) => Err("--no-amplify asks for it".into()),
            None => Ok(step.journal.recipes(request, &policy_for(self.context.options))),
        };
        match (
            recipes.and_then(|recipes| self.first_that_works(step, request, recipes)),
            step.sighting,
        ) {
            (Ok(workload), _) => self.add_repeatable(step, request, Listing::new(&name), workload),
            (Err(reason), Some(sighting)) => {
                self.leave_to_the_browser(sighting, Some(name), reason)
            }
            (Err(reason), None) => self.results.coverage.explain(&name, &reason),
        }
    }

    fn may_amplify(&self, step: &Step) -> bool {
        self.context.options.amplify || step.sighting.is_none()
    }

    pub(super) fn try_with_new_row(&mut self, step: &mut Step, request: &SeenRequest) {
        if self.may_amplify(step)
            && let Ok(workload) = self.first_that_works(step, request, Vec::new())
        {
            self.add_repeatable(step, request, Listing::new(&request.name()), workload);
        }
    }

    /// For a journal that has just begun a session.
    pub(super) fn consider_signing_in(&mut self, step: &Step) {
        let recipe = step.journal.sign_in_recipe(&policy_for(self.context.options));
        let Some((request, recipe)) = recipe else { return };
        let name = request.name();
        let is_tried =
            self.known.tries.insert((step.sighting.is_some(), name.clone()), MOST_TRIES).is_some();
        if is_tried || self.known.listed.contains(&name) {
            return;
        }
        self.results.coverage.add_found(step.source, Some(&request), step.description, None);
        match (RequestWorkload::signing_in(&name, recipe, self.context), step.sighting) {
            (Ok(workload), _) => {
                let mut listing = Listing::new(&name);
                listing.begins_a_session = true;
                self.add_repeatable(step, &request, listing, workload);
            }
            (Err(reason), Some(sighting)) => {
                self.leave_to_the_browser(sighting, Some(name), reason)
            }
            (Err(reason), None) => self.results.coverage.explain(&name, &reason),
        }
    }

    fn add_repeatable(
        &mut self,
        step: &Step,
        request: &SeenRequest,
        mut listing: Listing,
        mut workload: RequestWorkload,
    ) {
        workload.computed_value.take_if(|_| step.is_made_up);
        listing.takes_back = step.sighting.is_some_and(|own| own.takes_back);
        self.learned.add(step, route_of(request), &listing, &mut workload);
        let scenario = step.sighting.map(|own| &own.scenario);
        self.list(listing, (route_of(request), step.omitted), scenario, workload);
    }

    /// Gives the engine an action with this method and route, which lacks the `omitted` fields.
    pub(super) fn list(
        &mut self,
        mut listing: Listing,
        (route, omitted): (String, &[(String, String)]),
        scenario: Option<&Scenario>,
        mut workload: RequestWorkload,
    ) {
        listing.also_repeats = workload.also_repeats.clone();
        // New visitors show what a session keeps, whichever page they ask for.
        listing.tries_new_sessions = self.known.listed.is_empty() && !listing.begins_a_session;
        workload.own_routes.push(route);
        workload.find_provocations(self.context.options);
        listing.never_deletes = !workload.deletes;
        let names = [listing.name.clone()];
        let script = match scenario {
            Some(scenario) => self.store(&names, scenario),
            None => self.store_requests(&names, &mut workload),
        };
        let mut companions = listing.also_repeats.clone();
        companions.retain(|name| self.known.listed.insert(name.clone()));
        self.results.coverage.add_companions(companions, &script);
        if !listing.begins_a_session {
            self.results.note_unvaried(&script, &[&workload.unvaried(), omitted].concat());
        }
        self.add(&script, listing, Repeater::Requests(workload.into()));
    }

    /// Writes the scenario that takes these actions, and gives its file.
    pub(super) fn store(&mut self, names: &[String], scenario: &Scenario) -> String {
        self.store_with(names, "scenarios", |file| {
            scenario.write(file).map_err(|error| error.to_string())
        })
    }

    /// The same for an action that no browser has taken.
    fn store_requests(&mut self, names: &[String], workload: &mut RequestWorkload) -> String {
        workload.has_no_scenario = true;
        let test = RegressionTest::of_requests(&self.context.url, Some(workload.whole()));
        let file = self.store_with(names, "requests", |file| {
            test.write_to(file).map_err(|error| error.to_string())
        });
        if let Some(value) = &workload.computed_value {
            self.results.doubt(&file, format!("the page computes `{value}`, so the app may drop a repeated request; a script or the explorer can test it"));
        }
        file
    }

    fn store_with(
        &mut self,
        names: &[String],
        folder: &str,
        write: impl FnOnce(&std::path::Path) -> Result<(), String>,
    ) -> String {
        self.known.files += 1;
        let file =
            self.context.run.folder().join(format!("{folder}/action-{:03}.json", self.known.files));
        if let Err(error) = write(&file) {
            self.context.run.notice(format!("cannot write an action's file: {error}"));
        }
        for old in names.iter().filter_map(|name| self.known.failed.get(name)) {
            self.results.replace(old, &name_of(&file));
        }
        self.known.listed.extend(names.iter().cloned());
        self.results.coverage.give_scenario(names, &name_of(&file));
        name_of(&file)
    }
}

/// The app's answer, if it has not carried the request out.
fn refusal_of(request: &SeenRequest, step: &Step) -> Option<String> {
    // A plain link to an error page does all that it can do.
    let is_an_error_page =
        !request.writes && request.dispatch.is_none() && matches!(request.status, 404 | 410 | 500);
    let complaint = step.sighting.and_then(|own| own.refusal.as_ref()).filter(|_| request.writes);
    let complaint = complaint.map(|text| format!("answers {}, \"{text}\"", request.status));
    request.refusal.clone().filter(|_| !is_an_error_page || step.sighting.is_none()).or(complaint)
}
