//! Takes actions from the catalogue of an earlier hunt: all of them if nothing has changed since,
//! and otherwise those that today's search has not found.

use std::collections::HashMap;
use std::ops::Range;

use harness::{Ending, Listing};
use run::{CoveredAction, Status};
use traffic::Recipe;

use super::Actions;
use super::fallback::Waiting;
use super::stored::{ByRequests, Stored, is_untested};
use crate::context::Context;
use crate::regression::fill_in_secrets;
use crate::release::Release;
use crate::requests::{RequestWorkload, SharedSessions};

/// Each is read after every batch of rounds.
const MOST_HOLDERS: usize = 300;

/// A stored catalogue that was made with today's settings.
pub(crate) struct Recalled {
    stored: Stored,
    /// By source.
    sessions: HashMap<String, SharedSessions>,
    /// If it needs no search: a workload for each of its actions by requests, and its other steps.
    ready: Option<(Vec<RequestWorkload>, Vec<Waiting>)>,
}

impl Recalled {
    /// The last of the options' catalogues that needs no search, or else the last. It is tried out if the app is the same.
    pub(crate) fn find(context: &Context, release: &Release) -> Option<Self> {
        let Context { options, run, .. } = context;
        let read = |file: &std::path::PathBuf| {
            let complain = |why: &_| run.notice(format!("{} is not used: {why}", file.display()));
            Stored::read(file).inspect_err(complain).ok()
        };
        let files = options.catalogues.iter().filter(|file| file.exists());
        let all = files.filter_map(read).filter(|own| own.release.has_the_settings_of(release));
        let is_current = |own: &Stored| {
            own.release.is_known_to_be(release)
                && !options.searches_anew
                && own.is_all(&options.accepted_untested)
        };
        let stored = all.max_by_key(is_current)?;
        let mut recalled = Self { stored, sessions: HashMap::new(), ready: None };
        if is_current(&recalled.stored) {
            match recalled.try_out(context) {
                Ok(ready) => {
                    recalled.ready = Some(ready);
                    run.notice("the app has not changed, so its actions are taken from the stored catalogue; --explore looks for them anew");
                }
                Err(why) => run.notice(format!("the actions are looked for anew, since {why}")),
            }
        }
        Some(recalled)
    }

    pub(crate) fn needs_no_search(&self) -> bool {
        self.ready.is_some()
    }

    pub(crate) fn needs_a_browser(&self) -> bool {
        self.ready.as_ref().is_some_and(|(_, steps)| !steps.is_empty())
    }

    fn try_out(
        &mut self,
        context: &Context,
    ) -> Result<(Vec<RequestWorkload>, Vec<Waiting>), String> {
        let actions = self.stored.by_requests.iter();
        let workloads = actions.map(|own| workload_of(own, &mut self.sessions, context));
        Ok((
            workloads.collect::<Result<_, _>>()?,
            self.stored.steps_for(&context.url, context.run)?,
        ))
    }

    fn covered(&self, name: &str) -> Option<CoveredAction> {
        let mut action = self.stored.actions.iter().find(|own| own.name == name)?.clone();
        (action.status, action.reason) = (Status::Untested, None);
        Some(action)
    }
}

fn workload_of(
    action: &ByRequests,
    sessions: &mut HashMap<String, SharedSessions>,
    context: &Context,
) -> Result<RequestWorkload, String> {
    let (name, mut recipes) = (&action.name, action.recipes.clone());
    let made = (|| {
        context.harness().may_go_on().map_err(|halt| halt.to_string())?;
        let mut flaws = Vec::new();
        recipes.retain_mut(|own| complete(own, context).map_err(|why| flaws.push(why)).is_ok());
        if recipes.is_empty() {
            return Err(flaws.into_iter().next().unwrap_or("it has no requests".into()));
        }
        let sessions = sessions.entry(action.source.clone()).or_default();
        match recipes.first().filter(|_| action.begins_a_session) {
            Some(recipe) => RequestWorkload::signing_in(name, recipe.clone(), context),
            None => RequestWorkload::of_stored(name, (&recipes, &action.vary), sessions, context),
        }
    })();
    made.map_err(|why: String| format!("the stored action {name} does not work: {why}"))
}

/// The error says why it cannot be sent.
fn complete(recipe: &mut Recipe, context: &Context) -> Result<(), String> {
    let Range { start, end } = recipe.repeated;
    if !(recipe.sign_in..end).contains(&start) || end > recipe.routine.len() {
        return Err("it repeats steps that it does not have".into());
    }
    let missing = fill_in_secrets(&mut recipe.routine, context.options);
    missing.first().map_or(Ok(()), |own| Err(format!("it needs the environment variable {own}")))
}

impl Actions<'_> {
    /// Starts from a catalogue that needs no search, or keeps any other for the search's end.
    pub(crate) fn recall(&mut self, mut recalled: Recalled) {
        self.learned.holders = std::mem::take(&mut recalled.stored.holders);
        let Some((workloads, steps)) = recalled.ready.take() else {
            self.recalled = Some(recalled);
            return;
        };
        self.is_unchanged = true;
        for action in &recalled.stored.actions {
            let is_left_out = is_untested(action) || action.status == Status::Skipped;
            let own =
                if is_left_out { Some(action.clone()) } else { recalled.covered(&action.name) };
            own.into_iter().for_each(|own| self.results.coverage.add(own));
        }
        for (action, workload) in recalled.stored.by_requests.into_iter().zip(workloads) {
            self.list_stored(action, workload);
        }
        // What is repeated only on the way to one of those steps is listed with that step.
        for action in &recalled.stored.actions {
            let has_a_step = steps.iter().any(|own| own.names.contains(&action.name));
            if !has_a_step && !self.known.listed.contains(&action.name) {
                self.known.give_up(&action.name);
            }
        }
        self.known.waiting.extend(steps);
    }

    /// An explorer does not take the same way twice, and a link to a route may have gone.
    pub(super) fn add_a_missed_action(&mut self) {
        let Some(mut recalled) = self.recalled.take() else { return };
        let all = &mut recalled.stored.by_requests;
        let Some(at) = all.iter().position(|own| !self.known.listed.contains(&own.name)) else {
            return;
        };
        let action = all.remove(at);
        match workload_of(&action, &mut recalled.sessions, self.context) {
            Ok(workload) => {
                let names = workload.also_repeats.iter().chain([&action.name]);
                names
                    .filter_map(|name| recalled.covered(name))
                    .for_each(|own| self.results.coverage.add(own));
                self.list_stored(action, workload);
            }
            Err(why) => self.context.run.notice(why),
        }
        self.recalled = Some(recalled);
    }

    fn list_stored(&mut self, action: ByRequests, workload: RequestWorkload) {
        let mut listing = Listing::new(&action.name);
        (listing.begins_a_session, listing.takes_back) =
            (action.begins_a_session, action.takes_back);
        self.list(listing, (action.route.clone(), &action.omitted), None, workload);
        self.learned.add_requests(action);
    }

    /// For later hunts.
    pub(super) fn store_catalogue(&mut self, ending: &Ending) {
        let Some(release) = self.release.take() else { return };
        let mut learned = std::mem::take(&mut self.learned);
        (learned.release, learned.is_whole) =
            (release, ending.halt.is_none() && self.error.is_none());
        learned.holders.retain(|(key, _)| ending.holders.iter().all(|(own, _)| own != key));
        learned.holders.splice(0..0, ending.holders.iter().cloned());
        learned.holders.truncate(MOST_HOLDERS);
        if let Err(why) = learned.write(&self.results.coverage, self.context.run) {
            self.context.run.notice(format!("cannot store the catalogue: {why}"));
        }
    }
}
