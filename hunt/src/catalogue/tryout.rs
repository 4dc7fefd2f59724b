//! Finds a way to repeat an explored action's requests in which the app really does it.

use explore::Sighting;
use harness::Workload;
use traffic::{Journal, Recipe, SeenRequest};

use super::Actions;
use crate::code_check::Code;
use crate::requests::{RequestWorkload, SharedSessions, policy_for};
use crate::script::ScriptWorkload;

/// Some code runs once for each session, and the first confirmation may be in a new one.
const MOST_CONFIRMATIONS: u32 = 2;
const MOST_LONGER_TRIALS: u32 = 2;

/// One step of the explorer's or of another source, while its requests are tried out.
pub(super) struct Step<'s> {
    pub(super) source: &'s str,
    pub(super) description: &'s str,
    pub(super) journal: &'s Journal,
    pub(super) sessions: SharedSessions,
    /// Only a step of the browser has one.
    pub(super) sighting: Option<&'s Sighting>,
    /// The fields that it could have had and lacks, each with the reason.
    pub(super) omitted: &'s [(String, String)],
    /// Whether leakhound has chosen its values, so that no page can have computed one.
    pub(super) is_made_up: bool,
    /// What the app ran for it.
    pub(super) code: Code,
    /// How often the browser has taken it again, to see what it runs every time.
    pub(super) confirmations: u32,
    /// How many of its trials have gone on for more rounds, to meet code that runs by chance.
    pub(super) longer_trials: u32,
    /// Only with its last request has all of its code had the chance to run.
    pub(super) is_last_request: bool,
}

impl<'s> Step<'s> {
    pub(super) fn new(
        source: &'s str,
        description: &'s str,
        journal: &'s Journal,
        sessions: SharedSessions,
    ) -> Self {
        Self {
            source,
            description,
            journal,
            sessions,
            sighting: None,
            omitted: &[],
            is_made_up: false,
            code: Code::new(),
            confirmations: 0,
            longer_trials: 0,
            is_last_request: false,
        }
    }
}

impl Actions<'_> {
    /// The cheapest way that the app takes with all typed values new; or else with some.
    pub(super) fn first_that_works(
        &mut self,
        step: &mut Step,
        request: &SeenRequest,
        mut recipes: Vec<Recipe>,
    ) -> Result<RequestWorkload, String> {
        let (mut first_reason, mut may_add_a_row) = (None, true);
        for (is_lenient, signs_in_anew) in [(false, false), (false, true), (true, false)] {
            let sessions = match signs_in_anew {
                true => SharedSessions::default(),
                false => step.sessions.clone(),
            };
            for at in 0.. {
                // Looking for such a row reads the whole journal.
                if at == recipes.len() && std::mem::take(&mut may_add_a_row) {
                    let last = step
                        .journal
                        .recipe_with_new_row(request, &policy_for(self.context.options));
                    recipes.extend(last.filter(|own| !recipes.contains(own)));
                }
                let Some(recipe) =
                    recipes.get(at).filter(|_| self.context.harness().may_go_on().is_ok())
                else {
                    break;
                };
                let made =
                    RequestWorkload::of_recipe(&request.name(), recipe, &sessions, self.context);
                let mut workload = made.map_err(|error| error.to_string())?;
                let outcome =
                    workload.find_inputs(self.context.options, is_lenient, &mut |workload| {
                        // What has begun to drain a pool is listed as it is, and gets its test.
                        let outcome = self.try_out(step, workload, request, recipe);
                        if workload.is_held_back { Ok(()) } else { outcome }
                    });
                if outcome.is_ok() {
                    workload.try_overlap(&mut self.code, &self.known.covered_code);
                }
                workload.tear_down();
                match outcome {
                    Ok(()) => {
                        workload.join(&step.sessions);
                        workload.recipes = recipes.split_off(at);
                        return Ok(workload);
                    }
                    Err(reason) => _ = first_reason.get_or_insert(reason),
                }
                self.other_requests += workload.requests_sent();
            }
        }
        Err(first_reason.unwrap_or("its requests cannot be learned".into()))
    }

    /// The first repetition may pass with a token that the later ones have used up.
    fn try_out(
        &mut self,
        step: &mut Step,
        workload: &mut RequestWorkload,
        request: &SeenRequest,
        recipe: &Recipe,
    ) -> Result<(), String> {
        let may_be_dropped = request.writes || recipe.has_page_values;
        // What the browser ran for a refused request is no measure.
        let is_checked = step.is_last_request && may_be_dropped && request.refusal.is_none();
        self.code.take();
        workload.try_once(false)?;
        let first_run = self.code.take();
        // Some code runs once in a session, for whichever request comes first.
        if !may_be_dropped && recipe.repeated == (recipe.sign_in..recipe.sign_in + 1) {
            self.known.covered_code.extend(first_run);
        }
        // A value that the page has computed may hold only until the page is loaded again.
        if is_checked && recipe.has_page_values && step.confirmations == 0 {
            self.confirm_code(step, true);
        }
        workload.try_once(is_checked)?;
        let mut run = self.code.take();
        if is_checked {
            run.extend(&self.known.covered_code);
            while step.confirmations < MOST_CONFIRMATIONS
                && !self.code.is_complete(&step.code, &run)
            {
                self.confirm_code(step, recipe.has_page_values);
            }
            if step.longer_trials < MOST_LONGER_TRIALS && !self.code.is_complete(&step.code, &run) {
                step.longer_trials += 1;
                self.code.add_occasional(&step.code, &mut run, || workload.try_once(true));
            }
            self.code.compare(&step.code, &run)?;
        }
        self.known.covered_code.extend(run);
        Ok(())
    }

    /// Much code runs only the first time, so the browser shows what the step runs every time.
    fn confirm_code(&mut self, step: &mut Step, has_page_values: bool) {
        let Some((browsers, sighting)) = self.browsers.zip(step.sighting) else {
            step.confirmations = MOST_CONFIRMATIONS;
            return;
        };
        let (name, scenario) = (sighting.description.clone(), sighting.scenario.clone());
        let again = ScriptWorkload::of_scenario(browsers, name, scenario, true).play_once();
        let (code, is_first) = (self.code.take(), step.confirmations == 0);
        step.confirmations =
            if again.is_ok() { step.confirmations + 1 } else { MOST_CONFIRMATIONS };
        match again {
            // Our own requests may have outdated the explorer's page, and the app dropped its too.
            Ok(_) if is_first && has_page_values => step.code = code,
            Ok(_) => step.code.retain(|place| code.contains(place)),
            // With every value of the request explained, its answer is the best that is known.
            Err(_) if is_first && !has_page_values => step.code.clear(),
            Err(_) => {}
        }
    }
}
