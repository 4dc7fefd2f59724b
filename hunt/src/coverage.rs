//! Tells the run each action that was found, and what became of it.

use std::collections::{BTreeMap, HashMap};

use run::{CoveredAction, Event, Provocation, Run, Status};
use traffic::SeenRequest;

pub(crate) const EXPLORER: &str = "explorer";

pub(crate) struct Coverage {
    run: Run,
    /// By name.
    actions: BTreeMap<String, CoveredAction>,
    /// By script or scenario, the names of the actions that its repetitions test.
    members: HashMap<String, Vec<String>>,
    /// By scenario, the actions that are repeated only as its first steps.
    companions: HashMap<String, Vec<String>>,
}

/// What became of a script or a scenario.
pub(crate) struct Outcome<'o> {
    pub(crate) status: Status,
    pub(crate) repetitions: u64,
    pub(crate) reason: Option<String>,
    /// The steps that leak, as findings name them.
    pub(crate) leaking_steps: &'o [Option<String>],
    pub(crate) provocations: &'o [Provocation],
}

impl Coverage {
    pub(crate) fn new(run: &Run) -> Self {
        Self {
            run: run.clone(),
            actions: BTreeMap::new(),
            members: HashMap::new(),
            companions: HashMap::new(),
        }
    }

    /// A script is an action as a whole.
    pub(crate) fn add_script(&mut self, script: &str) {
        self.members.entry(script.into()).or_default().push(script.into());
        self.tell(action_of(None, script, script));
    }

    pub(crate) fn add_to_script(&mut self, script: &str, request: &SeenRequest) {
        let members = self.members.entry(script.into()).or_default();
        members.extend((!members.contains(&request.name())).then(|| request.name()));
        if !self.actions.contains_key(&request.name()) {
            self.tell(action_of(Some(request), "", script));
        }
    }

    pub(crate) fn add_refused(&mut self, script: &str, request: &SeenRequest, refusal: &str) {
        if !self.actions.contains_key(&request.name()) {
            let mut action = action_of(Some(request), "", script);
            action.reason = Some(refusal.into());
            self.tell(action);
        }
    }

    /// Without a request, the action is known by its description. `reason` says why it cannot be
    /// tested as it was seen.
    pub(crate) fn add_found(
        &mut self,
        source: &str,
        request: Option<&SeenRequest>,
        description: &str,
        reason: Option<String>,
    ) {
        let mut action = action_of(request, description, source);
        action.description = Some(description.to_owned()).filter(|own| !own.is_empty());
        action.reason = reason;
        self.add(action);
    }

    /// Replaces what is known of the action only while that is untested.
    pub(crate) fn add(&mut self, action: CoveredAction) {
        if self.actions.get(&action.name).is_none_or(|known| known.status == Status::Untested) {
            self.tell(action);
        }
    }

    pub(crate) fn actions(&self) -> impl Iterator<Item = &CoveredAction> {
        self.actions.values()
    }

    /// Says why an action is not tested so far.
    pub(crate) fn explain(&mut self, name: &str, reason: &str) {
        self.change(name, |action| action.reason = Some(reason.into()));
    }

    pub(crate) fn skip(&mut self, name: &str) {
        self.change(name, |action| action.status = Status::Skipped);
    }

    /// For an action such as `DELETE /users/{id}` that is never sent.
    pub(crate) fn add_unsent(&mut self, source: &str, name: &str, status: Status, reason: String) {
        let mut action = action_of(None, name, source);
        let request = name.split(" (").next().and_then(|own| own.split_once(" /"));
        (action.method, action.route) =
            request.map(|(method, route)| (method.into(), format!("/{route}"))).unzip();
        (action.status, action.reason) = (status, Some(reason));
        if self
            .actions
            .get(name)
            .is_none_or(|known| known.status == Status::Untested && known.reason.is_none())
        {
            self.tell(action);
        }
    }

    /// `declared` are such as `GET /pets/{id}`, without the path that the app is deployed at.
    pub(crate) fn tell_unreached(&self, mut declared: Vec<String>) {
        declared.retain(|route| !self.has_reached(route));
        let mut unreached = run::Unreached::default();
        unreached.routes = declared;
        self.run.emit(Event::Unreached(unreached));
    }

    pub(crate) fn has_reached(&self, declared: &str) -> bool {
        self.actions.values().any(|action| is_declared_as(action, declared))
    }

    pub(crate) fn give_scenario(&mut self, names: &[String], file: &str) {
        for name in names {
            self.change(name, |action| {
                (action.scenario, action.reason) = (Some(file.into()), None)
            });
        }
        self.members.insert(file.into(), names.to_vec());
    }

    /// For actions that cannot be repeated alone, as "like" cannot without "unlike".
    pub(crate) fn add_companions(&mut self, names: Vec<String>, file: &str) {
        self.companions.insert(file.into(), names);
    }

    /// For an action that its scenario turns out not to do.
    pub(crate) fn take_from_script(&mut self, name: &str, reason: &str) {
        self.members.values_mut().for_each(|names| names.retain(|own| own != name));
        self.explain(name, reason);
    }

    pub(crate) fn first_action_of(&self, script: &str) -> Option<&String> {
        self.members.get(script)?.first()
    }

    pub(crate) fn has_actions_of(&self, script: &str) -> bool {
        self.members.get(script).is_some_and(|names| !names.is_empty())
    }

    pub(crate) fn conclude(&mut self, script: &str, outcome: &Outcome) {
        let names = self.members.get(script).cloned().unwrap_or_default();
        for name in &names {
            let Some(mut action) = self.actions.get(name).cloned() else { continue };
            let is_whole = name == script || names.len() == 1;
            let status = if is_whole { outcome.status } else { status_of_part(&action, outcome) };
            // Several scripts may send one request, and the best knowledge of it holds.
            let is_own = action.source == script || action.scenario.as_deref() == Some(script);
            if knowledge(status) > knowledge(action.status)
                || (is_own && action.status != Status::Leaks)
                || is_whole
            {
                if action.scenario.is_none() {
                    action.source = script.into();
                }
                let is_told = is_whole
                    || action.scenario.is_some()
                    || knowledge(status) < knowledge(Status::Clean);
                (action.status, action.repetitions) = (status, outcome.repetitions);
                action.reason = outcome.reason.clone().filter(|_| is_told);
                action.provocations = outcome.provocations.to_vec();
                self.tell(action);
            }
        }
        for name in self.companions.get(script).cloned().unwrap_or_default() {
            self.change(&name, |action| {
                (action.status, action.repetitions) =
                    (status_of_part(action, outcome), outcome.repetitions);
                let together = format!("it is repeated only together with {}", names.join(", "));
                (action.reason, action.scenario) =
                    (outcome.reason.clone().or(Some(together)), Some(script.into()));
            });
        }
    }

    /// Gives each action that has no result and no reason this one.
    pub(crate) fn explain_the_rest(&mut self, reason: &str) {
        let is_open = |own: &&CoveredAction| own.status == Status::Untested && own.reason.is_none();
        let names: Vec<_> =
            self.actions.values().filter(is_open).map(|own| own.name.clone()).collect();
        names.iter().for_each(|name| self.explain(name, reason));
    }

    fn change(&mut self, name: &str, change: impl FnOnce(&mut CoveredAction)) {
        if let Some(mut action) = self.actions.get(name).cloned() {
            change(&mut action);
            self.tell(action);
        }
    }

    fn tell(&mut self, action: CoveredAction) {
        if self.actions.insert(action.name.clone(), action.clone()).as_ref() != Some(&action) {
            self.run.emit(Event::Covered(action));
        }
    }
}

fn action_of(request: Option<&SeenRequest>, name: &str, source: &str) -> CoveredAction {
    let mut action = CoveredAction::default();
    action.name = request.map_or(name.into(), SeenRequest::name);
    (action.method, action.route) =
        request.map(|own| (own.method.clone(), own.route.clone())).unzip();
    action.source = source.into();
    action
}

fn is_declared_as(action: &CoveredAction, declared: &str) -> bool {
    let (method, route) = declared.split_once(' ').unwrap_or_default();
    let Some(own) = action.route.as_ref().filter(|_| action.method.as_deref() == Some(method))
    else {
        return false;
    };
    let mut own = own.trim_end_matches('/').rsplit('/');
    let is_next =
        |segment: &str| own.next().is_some_and(|own| own == segment || segment.contains('{'));
    route.trim_end_matches('/').rsplit('/').filter(|segment| !segment.is_empty()).all(is_next)
}

fn knowledge(status: Status) -> u8 {
    match status {
        Status::Leaks => 4,
        Status::Clean | Status::Profiled => 3,
        Status::Inconclusive => 2,
        Status::Failed => 1,
        _ => 0,
    }
}

/// One request of a leaking script is clean if each leak has another for its step.
fn status_of_part(action: &CoveredAction, outcome: &Outcome) -> Status {
    let own = action.method.as_ref().zip(action.route.as_ref());
    let own = own.map(|(method, route)| format!("{method} {route}")).unwrap_or_default();
    let may_be_own =
        |step: &Option<String>| step.as_ref().is_none_or(|step| is_same_route(step, &own));
    let is_another_step =
        !outcome.leaking_steps.is_empty() && !outcome.leaking_steps.iter().any(may_be_own);
    if outcome.status == Status::Leaks && is_another_step { Status::Clean } else { outcome.status }
}

pub(crate) fn route_of(request: &SeenRequest) -> String {
    format!("{} {}", request.method, request.route)
}

/// A step has its ids as they were sent, or `*`; a route has `{id}`.
pub(crate) fn is_same_route(step: &str, route: &str) -> bool {
    let is_same =
        |(step, route): (&str, &str)| step == route || step.contains('*') || route.contains('{');
    step.split('/').count() == route.split('/').count()
        && step.split('/').zip(route.split('/')).all(is_same)
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use super::*;

    fn request(coverage: &mut Coverage, script: &str, route: &str) {
        let mut action = action_of(None, &format!("GET {route}"), script);
        (action.method, action.route) = (Some("GET".into()), Some(route.into()));
        coverage.members.entry(script.into()).or_default().push(action.name.clone());
        coverage.actions.entry(action.name.clone()).or_insert(action);
    }

    #[test]
    fn a_request_leaks_only_as_a_leaks_step_and_keeps_the_best_result_of_its_scripts() {
        let (out, told) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(BTreeMap::new())));
        let sink = Arc::clone(&told);
        let run = Run::create(out.path(), move |event| {
            if let Event::Covered(action) = event {
                sink.lock().unwrap().insert(action.name.clone(), action.status);
            }
        });
        let mut coverage = Coverage::new(&run.unwrap());
        for (script, routes) in [("a.py", ["/", "/items/{id}"]), ("b.py", ["/", "/help"])] {
            coverage.add_script(script);
            routes.iter().for_each(|route| request(&mut coverage, script, route));
        }
        let steps = [Some("GET /items/7".into())];
        let outcome = |status| Outcome {
            status,
            repetitions: 9,
            reason: None,
            leaking_steps: &steps,
            provocations: &[],
        };

        coverage.conclude("a.py", &outcome(Status::Leaks));
        coverage.conclude("b.py", &outcome(Status::Failed));

        let statuses: Vec<Status> = told.lock().unwrap().values().copied().collect();
        let (clean, failed, leaks) = (Status::Clean, Status::Failed, Status::Leaks);
        assert_eq!(statuses, [clean, failed, leaks, leaks, failed]);
    }
}
