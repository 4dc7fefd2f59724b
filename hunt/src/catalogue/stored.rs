//! The catalogue as a file, from which a later hunt starts; `docs/formats.md` describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use harness::{Holders, Listing};
use run::{CoveredAction, Event, Run, Status};
use scenario::{Action, Input, Scenario};
use serde::{Deserialize, Serialize};
use traffic::Recipe;

use super::fallback::Waiting;
use super::tryout::Step;
use crate::coverage::{Coverage, EXPLORER};
use crate::documents;
use crate::release::Release;
use crate::requests::RequestWorkload;

/// The file in a hunt's folder, and in the folder of all runs, that has its actions.
pub const CATALOGUE: &str = "catalogue.json";
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stored {
    format_version: u64,
    pub(super) release: Release,
    /// Whether the search for actions had come to its end.
    pub(super) is_whole: bool,
    /// All that were found, and what became of them.
    pub(super) actions: Vec<CoveredAction>,
    /// In the order in which they were found.
    pub(super) by_requests: Vec<ByRequests>,
    pub(super) in_browser: Vec<Waiting>,
    /// Those that have gained, the latest hunt's first.
    #[serde(default)]
    pub(super) holders: Holders,
    /// What those steps run first, by the file that they name.
    logins: BTreeMap<PathBuf, Scenario>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ByRequests {
    pub(super) name: String,
    pub(super) source: String,
    pub(super) route: String,
    pub(super) begins_a_session: bool,
    pub(super) takes_back: bool,
    pub(super) vary: BTreeSet<String>,
    pub(super) omitted: Vec<(String, String)>,
    pub(super) recipes: Vec<Recipe>,
}

impl Stored {
    pub(super) fn read(file: &Path) -> Result<Self, String> {
        documents::parse(documents::read(file, "a catalogue", FORMAT_VERSION)?)
    }

    pub(super) fn add(
        &mut self,
        step: &Step,
        route: String,
        listing: &Listing,
        workload: &mut RequestWorkload,
    ) {
        let (name, mut recipes) = (listing.name.clone(), std::mem::take(&mut workload.recipes));
        recipes.iter_mut().for_each(|own| own.computed_value.clone_from(&workload.computed_value));
        // The longer ones make the rows that a fresh instance lacks.
        if !route.contains('{') {
            recipes.truncate(1);
        }
        // What a page computes may hold only for a while, after which the app drops the request.
        if let Some(sighting) = step.sighting.filter(|_| workload.computed_value.is_some()) {
            return self.add_step(Waiting {
                names: vec![name],
                description: sighting.description.clone(),
                scenario: sighting.scenario.clone(),
                takes_back: sighting.takes_back,
                reason: "its page computes a value".into(),
            });
        }
        self.add_requests(ByRequests {
            name,
            source: step.source.into(),
            route,
            begins_a_session: listing.begins_a_session,
            takes_back: listing.takes_back,
            vary: workload.varied_inputs().clone(),
            omitted: step.omitted.to_vec(),
            recipes,
        });
    }

    pub(super) fn add_requests(&mut self, action: ByRequests) {
        self.by_requests.retain(|earlier| earlier.name != action.name);
        self.by_requests.push(action);
    }

    pub(super) fn add_step(&mut self, step: Waiting) {
        self.by_requests.retain(|earlier| !step.names.contains(&earlier.name));
        let mut scenario = step.scenario.clone();
        for file in logins_of(&mut scenario) {
            let login = Scenario::read(file.as_ref()).map(|own| (PathBuf::from(&*file), own));
            self.logins.extend(login);
        }
        self.in_browser.push(step);
    }

    /// Its steps for the browser, with their logins written into this run's folder.
    pub(super) fn steps_for(&self, url: &url::Url, run: &Run) -> Result<Vec<Waiting>, String> {
        let (origin, mut steps) = (url.join("/").unwrap_or(url.clone()), self.in_browser.clone());
        for step in &mut steps {
            step.scenario = step.scenario.clone().at(&origin);
            for file in logins_of(&mut step.scenario) {
                let known = self.logins.iter().enumerate().find(|(_, own)| own.0 == file);
                let (number, (_, login)) = known.ok_or(format!("it lacks the login {file}"))?;
                let own = run.folder().join(format!("scenarios/stored-login-{number}.json"));
                login.clone().at(&origin).write(&own).map_err(|error| error.to_string())?;
                *file = own.to_string_lossy().into();
            }
        }
        Ok(steps)
    }

    /// Whether a hunt that tests only these would leave out nothing but what is `accepted`.
    pub(super) fn is_all(&self, accepted: &[String]) -> bool {
        let mut untested = self.actions.iter().filter(|own| is_untested(own));
        self.is_whole && untested.all(|own| accepted.contains(&own.name))
    }

    /// Writes what this hunt has learned into its folder; and, if it is whole, beside all runs.
    pub(super) fn write(mut self, coverage: &Coverage, run: &Run) -> Result<(), String> {
        self.format_version = FORMAT_VERSION;
        self.actions = coverage.actions().cloned().collect();
        for event in run::read(run.folder()).map_err(|error| error.to_string())? {
            let Event::Explored(explored) = event else { continue };
            self.is_whole &= explored.error.is_none();
            self.actions.extend(explored.skipped.into_iter().map(|skipped| {
                let mut action = CoveredAction::default();
                (action.name, action.source) = (skipped.action, EXPLORER.into());
                (action.status, action.reason) = (Status::Skipped, Some(skipped.reason));
                action
            }));
        }
        for action in &mut self.actions {
            (action.scenario, action.repetitions, action.provocations) = Default::default();
        }
        let has_worked =
            |name: &String| self.actions.iter().any(|own| own.name == *name && !is_untested(own));
        self.by_requests.retain(|own| has_worked(&own.name));
        self.in_browser.retain(|own| own.names.iter().any(has_worked));
        let text = serde_json::to_string(&self).map_err(|error| error.to_string())? + "\n";
        let mut folders = [run.folder()].into_iter().chain(self.is_whole.then(|| run.out()));
        folders
            .try_for_each(|own| fs::write(own.join(CATALOGUE), &text))
            .map_err(|error| error.to_string())
    }
}

pub(super) fn is_untested(action: &CoveredAction) -> bool {
    matches!(action.status, Status::Untested | Status::Failed)
}

/// The files that a scenario runs.
fn logins_of(scenario: &mut Scenario) -> impl Iterator<Item = &mut String> {
    scenario.steps.iter_mut().filter_map(|step| match (step.action, &mut step.input) {
        (Action::Run, Some(Input::Text(file))) => Some(file),
        _ => None,
    })
}
