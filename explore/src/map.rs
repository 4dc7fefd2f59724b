//! What is known of the app: its states, its actions, and the way to each.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use scenario::{Graph, Step, Transition};
use url::Url;

use crate::forms::Filling;
use crate::moves::{Deed, Move};
use crate::policy::{Policy, Prospect};
use crate::refusals::Values;
use crate::route::{Route, query_shape};
use crate::words::hash;

/// Past these, nothing new is noted, so that an app which never repeats itself fills no memory.
const MOST_ACTIONS: usize = 50_000;
const MOST_TRANSITIONS: usize = 100_000;
const MOST_SKIPPED: usize = 1_000;

/// How to get to a page. Each list begins with a step that loads one.
#[derive(Clone, Default)]
pub(crate) struct Way {
    /// Makes the data that the page shows, so it works in a new session too.
    pub(crate) whole: Vec<Step>,
    /// Works for as long as that data is there.
    pub(crate) quick: Vec<Step>,
}

impl Way {
    pub(crate) fn by(step: Step) -> Self {
        Self { whole: vec![step.clone()], quick: vec![step] }
    }

    pub(crate) fn then(&self, steps: &[Step]) -> Self {
        Self { whole: [&self.whole, steps].concat(), quick: [&self.quick, steps].concat() }
    }
}

pub(crate) struct KnownAction {
    pub(crate) key: u64,
    pub(crate) identity: u64,
    pub(crate) family: u64,
    pub(crate) description: String,
    /// Where it was first seen.
    pub(crate) state: usize,
    pub(crate) way: Arc<Way>,
    /// How many actions had written something by then.
    pub(crate) writes_before: usize,
    pub(crate) link: Option<(Step, Url)>,
    pub(crate) filling: Option<Filling>,
    pub(crate) tries: usize,
    pub(crate) misses: usize,
    /// Its first try that went well, or else its first.
    pub(crate) trial: Option<Trial>,
}

/// One time that an action was taken.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) way: Arc<Way>,
    pub(crate) steps: Vec<Step>,
    pub(crate) to: usize,
    /// The route that it led to.
    pub(crate) route: u64,
    /// The step that loads the page which it led to, if nothing more is needed to see that.
    pub(crate) shortcut: Option<Step>,
    pub(crate) reached_app: bool,
    pub(crate) was_refused: bool,
    /// Why it cannot be looped.
    pub(crate) flaw: Option<&'static str>,
}

pub(crate) struct Map {
    pub(crate) graph: Graph,
    pub(crate) actions: Vec<KnownAction>,
    /// The actions that have sent the app a form, in the order of their first tries.
    pub(crate) writes: Vec<usize>,
    /// By description: the reason, and the page.
    pub(crate) skipped: BTreeMap<String, (String, String)>,
    pub(crate) identities: FxHashSet<u64>,
    /// What the app has accepted in fields that refused their first value.
    pub(crate) accepted: Values,
    numbers: FxHashMap<u64, usize>,
    requests: FxHashSet<u64>,
    transitions: FxHashMap<(usize, usize, usize), usize>,
}

impl Map {
    pub(crate) fn new(url: Url) -> Self {
        let (actions, writes, skipped, numbers, identities, requests, transitions) =
            Default::default();
        Self {
            graph: Graph::new(url),
            actions,
            writes,
            skipped,
            accepted: Values::default(),
            numbers,
            identities,
            requests,
            transitions,
        }
    }

    /// The action's number. The policy is told of a new one.
    pub(crate) fn note(
        &mut self,
        offer: &Move,
        state: usize,
        way: &Arc<Way>,
        policy: &mut Policy,
    ) -> Option<usize> {
        if let Some(&number) = self.numbers.get(&offer.key) {
            return Some(number);
        }
        let number = Some(self.actions.len()).filter(|&count| count < MOST_ACTIONS)?;
        let (link, filling, variety) = match &offer.deed {
            Deed::Link(step, url) => (Some((step.clone(), url.clone())), None, 0.5),
            Deed::Submit(_, filling, _) => (None, Some(*filling), 1.0),
            Deed::Set(..) => (None, None, 0.8),
            Deed::Steps(_) => (None, None, 0.7),
        };
        // A link is followed from anywhere, but it leaves a page that is at hand.
        let detour = if link.is_some() { 0.05 } else { 0.7 + way.quick.len() as f64 * 0.3 };
        let promise = if link.is_some() { offer.promise * 0.9 } else { offer.promise };
        // What it does in one state, it is likely to do in another.
        let is_known = !self.identities.insert(offer.identity) && link.is_none();
        let promise = if is_known { promise / 4.0 } else { promise };
        policy.add(Prospect { family: offer.family, promise, variety, detour });
        self.numbers.insert(offer.key, number);
        self.actions.push(KnownAction {
            key: offer.key,
            identity: offer.identity,
            family: offer.family,
            description: offer.description.clone(),
            state,
            way: Arc::clone(way),
            writes_before: self.writes.len(),
            link,
            filling,
            tries: 0,
            misses: 0,
            trial: None,
        });
        Some(number)
    }

    /// Whether the app has not been sent a request like this before.
    pub(crate) fn is_new_request(&mut self, method: &str, target: &str) -> bool {
        let Ok(url) = self.graph.url.join(target) else { return false };
        let keys: Vec<String> = query_shape(&url).into_iter().map(|(key, _)| key).collect();
        self.requests.len() < MOST_ACTIONS
            && self.requests.insert(hash((method, Route::of(&url), keys)))
    }

    pub(crate) fn skip(&mut self, description: &str, reason: &str, page: &Url) {
        if self.skipped.len() < MOST_SKIPPED && !self.skipped.contains_key(description) {
            self.skipped.insert(description.into(), (reason.into(), page.to_string()));
        }
    }

    pub(crate) fn record(&mut self, from: usize, action: usize, trial: Trial) {
        let (next, known) = (self.transitions.len(), &mut self.actions[action]);
        if next < MOST_TRANSITIONS
            && *self.transitions.entry((from, action, trial.to)).or_insert(next) == next
        {
            let mut transition = Transition::default();
            (transition.from, transition.to) = (from, trial.to);
            (transition.action, transition.steps) =
                (known.description.clone(), trial.steps.clone());
            self.graph.transitions.push(transition);
        }
        if let Some(&at) = self.transitions.get(&(from, action, trial.to)) {
            self.graph.transitions[at].count += 1;
        }
        let is_bad = |trial: &Trial| trial.was_refused || trial.flaw.is_some();
        let writes = known.link.is_none()
            && trial.reached_app
            && trial.shortcut.is_none()
            && !is_bad(&trial);
        if known.trial.as_ref().is_none_or(|first| is_bad(first) && !is_bad(&trial)) {
            known.trial = Some(trial);
            self.writes.extend((writes && known.filling != Some(Filling::Wrong)).then_some(action));
        }
    }
}
