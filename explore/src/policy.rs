//! Chooses the next action. It knows states and actions only by their numbers.

use fastrand::Rng;
use rustc_hash::FxHashMap;

/// Sarsa's rate of learning. What was new once is new no more, so values have to fall quickly.
const ALPHA: f64 = 0.3;
/// Sarsa's discount. News that lie several actions away still count.
const GAMMA: f64 = 0.9;
/// The `c` of the upper confidence bound, on the scale of one reward.
const CONFIDENCE: f64 = 1.0;
/// As much as news, so that an untried action goes before one that has shown nothing.
const UNTRIED_VALUE: f64 = 1.0;
/// Plain Sarsa's chance of a random action, which it has in place of the bound.
const EPSILON: f64 = 0.1;
const REWARD_FOR_NEWS: f64 = 1.0;
/// After so many actions with no news, a walk starts again or jumps.
const PATIENCE_OF_A_WALK: u32 = 50;
const PATIENCE_WITH_JUMPS: u32 = 4;
/// An untried action that is worth less than this does not hold up a hunt.
pub(crate) const LEAST_HOPE_FOR_LOOPING: f64 = 0.07;

/// How actions are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// SA-UCB that shares what it learns between states, and travels to untried actions.
    #[default]
    SaUcb,
    /// SA-UCB as in its paper: a table for each state, and only the actions at hand.
    PaperSaUcb,
    /// Sarsa with an epsilon-greedy choice.
    Sarsa,
    /// The untried action that was seen last, wherever it is.
    Dfs,
    /// Any action at hand.
    Random,
}

/// What is known of an action before it is tried.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prospect {
    /// Equal for actions that are likely to do the same.
    pub(crate) family: u64,
    /// How likely its kind is to show something new, up to 1.
    pub(crate) promise: f64,
    /// What it is worth even if its family shows nothing.
    pub(crate) least_hope: f64,
    /// How much a repetition may differ from the first time, up to 1.
    pub(crate) variety: f64,
    /// The cost of getting to it from elsewhere, in actions.
    pub(crate) detour: f64,
}

#[derive(Clone, Copy)]
struct Value {
    q: f64,
    tries: u32,
}

/// A state, unless values are shared, and an action.
type Pair = (usize, usize);

pub(crate) struct Policy {
    strategy: Strategy,
    rng: Rng,
    /// `None` for an action that is not to be chosen any more.
    prospects: Vec<Option<Prospect>>,
    untried: Vec<usize>,
    /// Actions that are being taken, and so are not chosen meanwhile.
    pub(crate) busy: Vec<usize>,
    /// Untried actions that are worth less are not sought out.
    pub(crate) least_hope: f64,
    /// Each family's tries, and those of them that brought news.
    families: FxHashMap<u64, (u32, u32)>,
    values: FxHashMap<Pair, Value>,
    visits: FxHashMap<usize, u32>,
    /// The last pair and its reward, until the next choice completes Sarsa's update.
    last: Option<(Pair, f64)>,
    without_news: u32,
}

impl Policy {
    pub(crate) fn new(strategy: Strategy, seed: u64) -> Self {
        let (prospects, untried, families, values, visits) = Default::default();
        let rng = Rng::with_seed(seed);
        Self {
            strategy,
            rng,
            prospects,
            untried,
            busy: Vec::new(),
            least_hope: 0.0,
            families,
            values,
            visits,
            last: None,
            without_news: 0,
        }
    }

    /// Actions are numbered from 0 in the order of these calls.
    pub(crate) fn add(&mut self, prospect: Prospect) {
        self.untried.push(self.prospects.len());
        self.prospects.push(Some(prospect));
    }

    pub(crate) fn retire(&mut self, action: usize) {
        self.prospects[action] = None;
        self.untried.retain(|&own| own != action);
    }

    /// For one that was retired untried.
    pub(crate) fn revive(&mut self, action: usize, prospect: Prospect) {
        self.prospects[action] = Some(prospect);
        if let Err(at) = self.untried.binary_search(&action) {
            self.untried.insert(at, action);
        }
    }

    /// Swaps all but the last step, which belongs to one walk.
    pub(crate) fn exchange(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
        std::mem::swap(&mut self.last, &mut other.last);
    }

    fn is_free(&self, action: usize) -> bool {
        self.prospects[action].is_some() && !self.busy.contains(&action)
    }

    /// What the best untried action is worth, from 0 to 1.
    pub(crate) fn best_hope(&self) -> f64 {
        self.untried.iter().map(|&action| self.hope(action)).fold(0.0, f64::max)
    }

    /// An action, which need not be at hand. `None` asks for a new start.
    pub(crate) fn choose(&mut self, state: usize, at_hand: &[usize]) -> Option<usize> {
        let mut at_hand: Vec<usize> =
            at_hand.iter().copied().filter(|&own| self.is_free(own)).collect();
        let first_untried =
            at_hand.iter().copied().find(|own| self.untried.binary_search(own).is_ok());
        // The best is the first of equals.
        self.rng.shuffle(&mut at_hand);
        let is_stuck =
            self.without_news > 0 && self.without_news.is_multiple_of(PATIENCE_OF_A_WALK);
        let action = match self.strategy {
            Strategy::SaUcb => {
                self.most_hopeful(&at_hand).or_else(|| self.with_jumps(state, &at_hand))
            }
            Strategy::Dfs if !self.untried.is_empty() => {
                first_untried.or(self.untried.iter().copied().rfind(|&own| self.is_free(own)))
            }
            _ if is_stuck => None,
            Strategy::PaperSaUcb => best(&at_hand, |action| self.bound(state, action)),
            Strategy::Sarsa if self.rng.f64() >= EPSILON => {
                best(&at_hand, |action| self.value(state, action).q)
            }
            _ => at_hand.first().copied(),
        };
        self.without_news += u32::from(action.is_none());
        if let Some((pair, reward)) = self.last.take() {
            let next = action.map_or(0.0, |action| self.value(state, action).q);
            self.values
                .entry(pair)
                .and_modify(|value| value.q += ALPHA * (reward + GAMMA * next - value.q));
        }
        action
    }

    /// `is_news` says that it led to a new state, or to anything else that is new.
    pub(crate) fn learn(&mut self, state: usize, action: usize, is_news: bool) {
        let pair = self.pair(state, action);
        self.values.entry(pair).or_insert(Value { q: UNTRIED_VALUE, tries: 0 }).tries += 1;
        *self.visits.entry(pair.0).or_default() += 1;
        self.last = Some((pair, if is_news { REWARD_FOR_NEWS } else { 0.0 }));
        self.without_news = if is_news { 0 } else { self.without_news + 1 };
        if let (Ok(at), Some(prospect)) =
            (self.untried.binary_search(&action), self.prospects[action])
        {
            self.untried.remove(at);
            let (tries, gains) = self.families.entry(prospect.family).or_default();
            (*tries, *gains) = (*tries + 1, *gains + u32::from(is_news));
        }
    }

    fn pair(&self, state: usize, action: usize) -> Pair {
        (if self.strategy == Strategy::SaUcb { 0 } else { state }, action)
    }

    fn value(&self, state: usize, action: usize) -> Value {
        self.values
            .get(&self.pair(state, action))
            .copied()
            .unwrap_or(Value { q: UNTRIED_VALUE, tries: 0 })
    }

    fn bound(&self, state: usize, action: usize) -> f64 {
        let Value { q, tries } = self.value(state, action);
        let visits = self.visits.get(&self.pair(state, action).0).copied().unwrap_or(1);
        match tries {
            0 => f64::INFINITY,
            _ => q + (CONFIDENCE * f64::from(visits).ln() / f64::from(tries)).sqrt(),
        }
    }

    fn hope(&self, action: usize) -> f64 {
        let Some(Prospect { family, promise, least_hope, .. }) = self.prospects[action] else {
            return 0.0;
        };
        let (tries, gains) = self.families.get(&family).copied().unwrap_or_default();
        least_hope.max(promise * f64::from(gains + 1) / f64::from(tries + 1))
    }

    /// UCB ranks all untried actions alike, so their order is free to follow their cost.
    fn most_hopeful(&mut self, at_hand: &[usize]) -> Option<usize> {
        let mut untried = self.untried.clone();
        untried.retain(|&own| self.is_free(own) && self.hope(own) >= self.least_hope);
        self.rng.shuffle(&mut untried);
        let near: rustc_hash::FxHashSet<_> = at_hand.iter().collect();
        best(&untried, |action| {
            let detour =
                self.prospects[action].filter(|_| !near.contains(&action)).map(|own| own.detour);
            self.hope(action) / (1.0 + detour.unwrap_or(0.0))
        })
    }

    fn with_jumps(&self, state: usize, at_hand: &[usize]) -> Option<usize> {
        let all: Vec<usize> = (0..self.prospects.len()).filter(|&own| self.is_free(own)).collect();
        let jumps =
            at_hand.is_empty() || (self.without_news + 1).is_multiple_of(PATIENCE_WITH_JUMPS);
        let variety = |action: usize| self.prospects[action].map_or(0.0, |own| own.variety);
        best(if jumps { &all } else { at_hand }, |action| {
            self.bound(state, action) * variety(action)
        })
    }
}

fn best(actions: &[usize], worth: impl Fn(usize) -> f64) -> Option<usize> {
    let rated = actions.iter().map(|&action| (action, worth(action)));
    rated.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(action, _)| action)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(strategy: Strategy, families: &[u64]) -> Policy {
        let mut policy = Policy::new(strategy, 7);
        for &family in families {
            policy.add(Prospect {
                family,
                promise: 1.0,
                least_hope: 0.0,
                variety: 1.0,
                detour: 1.0,
            });
        }
        policy
    }

    #[test]
    fn the_papers_form_updates_by_sarsa_and_chooses_by_the_upper_bound() {
        let mut policy = policy(Strategy::PaperSaUcb, &[0, 1, 2]);
        policy.learn(0, 0, true);
        assert_eq!(policy.choose(0, &[0, 1]), Some(1));
        policy.learn(0, 1, false);
        assert_eq!(policy.choose(0, &[0, 1]), Some(0));

        // 1 + 0.3 (1 + 0.9 - 1), and then 1 + 0.3 (0 + 0.9 * 1.27 - 1).
        let values = [0, 1].map(|action| policy.value(0, action).q);
        assert!((values[0] - 1.27).abs() < 1e-9 && (values[1] - 1.0429).abs() < 1e-9, "{values:?}");
        assert!((policy.bound(0, 0) - 1.27 - 2f64.ln().sqrt()).abs() < 1e-9);
        assert_eq!(policy.choose(1, &[]), None);
    }

    #[test]
    fn it_travels_to_an_untried_action_sooner_than_try_more_of_a_barren_family() {
        let mut policy = policy(Strategy::SaUcb, &[5, 5, 5, 6]);
        policy.learn(0, 0, false);
        policy.learn(0, 1, false);
        assert_eq!(policy.choose(0, &[0, 1, 2]), Some(3));
    }
}
