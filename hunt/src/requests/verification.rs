//! Tries a learned routine, and finds out what the app lets vary in it.

use std::collections::BTreeSet;
use std::ops::Range;

use harness::Workload;
use recombine::{Pool, Role};
use traffic::{InputKind, Miss, Recipe, Round, Routine, Unrepeatable, Use};

use super::{RequestWorkload, SharedSessions};
use crate::Options;
use crate::browsers::Browsers;
use crate::code_check::{Code, CodeCheck};
use crate::context::Context;
use crate::regression::Requests;

const MAX_SINGLE_TRIALS: usize = 24;
const MAX_TRIMS: usize = 8;
const MOST_CONFIRMATIONS: u32 = 3;

type Inputs = BTreeSet<String>;

impl RequestWorkload {
    fn untried(name: &str, routine: Routine, context: &Context) -> std::io::Result<Self> {
        let requests = Requests {
            set_up_steps: 0,
            new_session: true,
            vary: Inputs::new(),
            provocation: None,
            routine,
        };
        Ok(Self { has_worked: false, ..Self::stored(name, requests, context)? })
    }

    pub(crate) fn of_recipe(
        name: &str,
        recipe: &Recipe,
        sessions: &SharedSessions,
        context: &Context,
    ) -> std::io::Result<Self> {
        Ok(Self {
            sign_in: recipe.sign_in,
            repeated: recipe.repeated.clone(),
            also_repeats: recipe.also_repeats.clone(),
            deletes: recipe.deletes,
            computed_value: recipe.computed_value.clone(),
            needs_new_session: false,
            shared: Some(sessions.of(recipe.sign_in > 0)),
            ..Self::untried(name, recipe.routine.clone(), context)?
        })
    }

    /// Each of its rounds is a new visitor's. The error says why it needs the browser.
    pub(crate) fn signing_in(
        name: &str,
        recipe: Recipe,
        context: &Context,
    ) -> Result<Self, String> {
        let made = Self::untried(name, recipe.routine.clone(), context);
        let mut workload =
            Self { recipes: vec![recipe], ..made.map_err(|error| error.to_string())? };
        let outcome = workload.works(workload.all(), &Inputs::new());
        workload.tear_down();
        outcome.map(|()| workload).map_err(|miss| miss.to_string())
    }

    /// The error says why these rounds of a script need the browser.
    pub(crate) fn learned(
        name: &str,
        rounds: &[Round],
        browsers: &Browsers,
    ) -> Result<Self, String> {
        let options = browsers.context.options;
        if rounds.iter().any(Round::needs_a_browser) {
            return Err("it sends binary messages through a WebSocket".into());
        }
        let routine =
            Routine::learn(rounds, &policy_for(options)).map_err(|error| error.to_string())?;
        let mut workload =
            Self::untried(name, routine, browsers.context).map_err(|error| error.to_string())?;
        let (typed, others) = workload.possible_inputs(options);
        workload.earlier_session_ids = browsers.proxy.session_ids();
        workload.repeated.start = rounds[0].set_up_steps().min(workload.routine().len() - 1);
        let verified = workload.verify(typed.clone(), &others).or_else(|miss| {
            // What cannot be repeated after one login may be with a login each.
            (workload.needs_new_session, workload.visitors) = (true, Default::default());
            if std::mem::take(&mut workload.repeated.start) > 0 {
                workload.verify(typed, &others)
            } else {
                Err(miss)
            }
        });
        verified.map_err(|miss| format!("without the browser, {miss}"))?;
        Ok(workload)
    }

    /// The requests of another program's rounds, fit to be stored. The error says why there are none.
    pub(crate) fn of_driver(
        name: &str,
        rounds: &[Round],
        context: &Context,
    ) -> Result<Self, String> {
        let learned = Routine::learn(rounds, &policy_for(context.options));
        let mut routine = learned.map_err(|error| match error {
            Unrepeatable::NoRequests => "none of its requests could be read".into(),
            other => other.to_string(),
        })?;
        routine.leave_out_secrets_of(&rounds[0]);
        let mut workload =
            Self::untried(name, routine, context).map_err(|error| error.to_string())?;
        workload.needs_new_session = rounds[1].begins_as_a_stranger();
        workload.inputs = workload.possible_inputs(context.options).0;
        let outcome = workload.works(workload.all(), &workload.inputs.clone());
        workload.tear_down();
        outcome.map(|()| workload).map_err(|miss| format!("when leakhound sends it, {miss}"))
    }

    /// An action of a stored catalogue, by the first of its recipes that the app takes.
    pub(crate) fn of_stored(
        name: &str,
        (recipes, inputs): (&[Recipe], &Inputs),
        sessions: &SharedSessions,
        context: &Context,
    ) -> Result<Self, String> {
        let mut first_reason = None;
        for own_sessions in [sessions.clone(), SharedSessions::default()] {
            for recipe in recipes {
                let made = Self::of_recipe(name, recipe, &own_sessions, context);
                let mut workload = made.map_err(|error| error.to_string())?;
                let (typed, _) = workload.possible_inputs(context.options);
                // The steps that only a longer recipe has must make new rows.
                let first = recipes[0].routine.inputs(recipes[0].repeated.clone());
                let added = typed.into_iter().filter(|name| !first.contains_key(name));
                workload.inputs = added.chain(inputs.iter().cloned()).collect();
                let outcome = (0..2).try_for_each(|_| workload.try_once(false));
                workload.tear_down();
                if outcome.is_ok() || workload.is_held_back {
                    workload.join(sessions);
                    return Ok(Self { has_worked: true, ..workload });
                }
                first_reason = first_reason.or(outcome.err());
            }
        }
        Err(first_reason.unwrap_or("it has no requests".into()))
    }

    pub(crate) fn varied_inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// The same workload, if its rounds run the code that each of the script's does in the browser.
    /// `play_again` runs one more of those, and gives its code.
    pub(crate) fn checked_against(
        mut self,
        (mut wanted, files): (Code, &Round),
        check: &mut CodeCheck,
        mut play_again: impl FnMut(&mut CodeCheck) -> Option<Code>,
    ) -> Result<Self, String> {
        check.take();
        self.tear_down();
        self.player.ask_for_files(files);
        self.try_once(false)?;
        let mut run = check.take();
        if !check.is_complete(&wanted, &run) && self.works(self.all(), &Inputs::new()).is_ok() {
            // A word that the script searches for has results, and a new one has none.
            let own = check.take();
            self.also_sends_originals = wanted.difference(&run).any(|place| own.contains(place));
            run.extend(own);
        }
        check.add_occasional(&wanted, &mut run, || self.try_once(false));
        // What is rarer still may have run in the browser by chance, but hardly in every round.
        for _ in 0..MOST_CONFIRMATIONS {
            if check.is_complete(&wanted, &run) {
                break;
            }
            let Some(code) = play_again(check) else { break };
            wanted.retain(|place| code.contains(place));
        }
        check.compare(&wanted, &run).map_err(|why| format!("without the browser, {why}"))?;
        self.tear_down();
        Ok(Self { has_worked: true, ..self })
    }

    /// Sends one round, and with `followers` also what the page sent after it.
    pub(crate) fn try_once(&mut self, followers: bool) -> Result<(), String> {
        let (all, inputs) = (self.all(), self.inputs.clone());
        let outcome = self.repeat(all.clone(), &inputs);
        self.is_held_back = matches!(outcome, Err(Miss::HeldBack(_)));
        outcome.map_err(|miss| miss.to_string())?;
        for step in (all.end..self.routine().len()).filter(|_| followers) {
            // They only show what code they run, so any answer will do.
            let _ = self.with_visitor(all.clone(), |player, visitor| {
                let _ = player.play(visitor, step..step + 1, &Inputs::new());
                Ok(())
            });
        }
        Ok(())
    }

    /// Varies as much as passes `trial`. Unless it `is_lenient`, that must be every typed value.
    pub(crate) fn find_inputs(
        &mut self,
        options: &Options,
        is_lenient: bool,
        trial: &mut dyn FnMut(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let (typed, others) = self.possible_inputs(options);
        let mut choices = match is_lenient {
            false => vec![&typed | &others, typed.clone()],
            true if typed.is_empty() => Vec::new(),
            true => all_but_one(&typed).chain([Inputs::new()]).collect(),
        };
        choices.dedup();
        let mut outcome = Err("no value can be left as it is".into());
        for inputs in choices {
            self.inputs = inputs;
            outcome = trial(self);
            if outcome.is_ok() {
                break;
            }
        }
        outcome?;
        let rest: Vec<String> = (&(&typed | &others) - &self.inputs).into_iter().collect();
        for name in rest.into_iter().take(MAX_SINGLE_TRIALS) {
            self.inputs.insert(name.clone());
            if trial(self).is_err() {
                self.inputs.remove(&name);
            }
        }
        self.has_worked = true;
        Ok(())
    }

    /// The typed values that stay as they are, each with the reason.
    pub(crate) fn unvaried(&self) -> Vec<(String, String)> {
        let inputs = self.routine().inputs(self.all()).into_iter();
        let refused =
            inputs.filter(|(name, kind)| *kind == InputKind::Typed && !self.inputs.contains(name));
        let refused = refused.map(|(name, _)| (name, "the app takes no other of its shape".into()));
        self.routine().unvaried().iter().cloned().chain(refused).collect()
    }

    /// The typed ones, and those of the others that the user allows.
    fn possible_inputs(&self, options: &Options) -> (Inputs, Inputs) {
        let inputs = self.routine().inputs(self.all());
        let of_kind = |wanted: &dyn Fn(InputKind) -> bool| -> Inputs {
            inputs.iter().filter(|&(_, &kind)| wanted(kind)).map(|(name, _)| name.clone()).collect()
        };
        let others = of_kind(&|kind| match kind {
            InputKind::Address => options.vary_addresses,
            InputKind::Header => options.vary_headers,
            _ => false,
        });
        (of_kind(&|kind| kind == InputKind::Typed), others)
    }

    fn verify(&mut self, typed: BTreeSet<String>, others: &BTreeSet<String>) -> Result<(), Miss> {
        let mut choices = std::iter::once(typed.clone()).chain(all_but_one(&typed));
        self.inputs = match choices.find(|inputs| self.works(self.all(), inputs).is_ok()) {
            Some(inputs) => inputs,
            None => self.works(self.all(), &Inputs::new()).map(|()| Inputs::new())?,
        };
        self.needs_new_session = false;
        self.needs_new_session = self.works(self.all(), &self.inputs.clone()).is_err();
        if !self.admit(others.union(&typed).cloned()) {
            for name in others.iter().chain(&typed).take(MAX_SINGLE_TRIALS) {
                self.admit([name.clone()]);
            }
        }
        self.within_session =
            if self.repeated.start == 0 { self.steps_within_a_session() } else { None };
        Ok(())
    }

    fn admit(&mut self, more: impl IntoIterator<Item = String>) -> bool {
        let inputs = self.inputs.iter().cloned().chain(more).collect();
        let is_taken = inputs == self.inputs || self.works(self.all(), &inputs).is_ok();
        if is_taken {
            self.inputs = inputs;
        }
        is_taken
    }

    /// The longest run of steps after the session is made that can be repeated in it.
    fn steps_within_a_session(&mut self) -> Option<Range<usize>> {
        let mut boundaries = self.player.session_boundaries();
        if boundaries.is_empty() && self.needs_new_session {
            boundaries.insert(0);
        }
        let ends = boundaries.iter().skip(1).copied().chain([self.all().end]);
        let runs = boundaries.iter().zip(ends).map(|(start, end)| start + 1..end);
        let longest = runs.max_by_key(ExactSizeIterator::len)?;
        let trims = (0..MAX_TRIMS).flat_map(|all| (0..=all).map(move |front| (front, all - front)));
        let trimmed =
            trims.map(|(front, back)| longest.start + front..longest.end.saturating_sub(back));
        trimmed
            .filter(|steps| !steps.is_empty())
            .find(|steps| self.works(steps.clone(), &self.inputs.clone()).is_ok())
    }
}

/// A name may have to be new, while the value next to it has to stay.
fn all_but_one(typed: &Inputs) -> impl Iterator<Item = Inputs> {
    let all_but = |name: &String| typed.iter().filter(|other| *other != name).cloned().collect();
    typed.iter().take(MAX_SINGLE_TRIALS).map(all_but)
}

/// What may be done with each typed value.
pub(crate) fn policy_for(options: &Options) -> impl Fn(&[(&str, &str)]) -> Vec<Use> {
    |fields| uses(fields, options.pool.as_ref())
}

fn uses(fields: &[(&str, &str)], pool: Option<&Pool>) -> Vec<Use> {
    let roles = recombine::roles(fields).into_iter().zip(fields);
    let usage = |(role, (_, text)): (Role, &(&str, &str))| match (
        role,
        pool.and_then(|pool| pool.column_with(text)),
    ) {
        (Role::Password, _) => Use::Secret,
        (Role::Login, _) => Use::Fixed,
        (_, Some(column)) => Use::Pooled(column),
        (Role::Text, None) => Use::Free,
        _ => Use::Fixed,
    };
    roles.map(usage).collect()
}
