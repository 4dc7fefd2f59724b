//! Joins the actions that were taken into round trips.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use scenario::{Action, Scenario, Step};
use url::Url;

use crate::Purpose;
use crate::forms::Filling;
use crate::guard::{removes, takes_back};
use crate::map::{KnownAction, Map, Trial};

/// Longer trips share more heap dumps, and shorter ones lose less when a step fails.
const PAGES_OF_A_TRIP: usize = 20;
/// Actions that land on one page stay together up to this. Each brings its whole way along.
const MOST_PAGES_TOGETHER: usize = 2 * PAGES_OF_A_TRIP;
const MOST_LOOPED_OF_A_KIND: usize = 3;
const LONGEST_PRELUDE: usize = 4;

/// Steps that start from a page that is opened, and end with one action.
#[derive(Clone, Debug)]
struct Leg {
    description: String,
    steps: Vec<Step>,
    /// Earlier actions whose data it may need, until they are made part of it.
    prelude: Vec<Step>,
    /// The route that it ends on.
    landing: u64,
    /// The trip that it may be in.
    class: u8,
    is_removal: bool,
}

/// A scenario that starts as a new visitor, and can be played again and again.
#[derive(Clone, Debug)]
pub struct Trip {
    file: PathBuf,
    name: String,
    url: Url,
    sign_in: Option<Step>,
    legs: Vec<Leg>,
}

impl Trip {
    /// Where its scenario is stored.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Its steps.
    pub fn scenario(&self) -> Scenario {
        let steps = self.sign_in.iter().chain(self.legs.iter().flat_map(|leg| &leg.steps));
        Scenario::new(&self.name, self.url.clone(), steps.cloned().collect())
    }

    /// The actions that it takes, in words.
    pub fn actions(&self) -> impl Iterator<Item = &str> {
        self.legs.iter().map(|leg| leg.description.as_str())
    }

    /// Changes it after its scenario failed at this step: the action gets the data that it may
    /// lack, or else is dropped, and then named. The error says that nothing is left to try.
    pub fn repair(&mut self, step: usize) -> Result<Option<String>, crate::Error> {
        let mut end = usize::from(self.sign_in.is_some());
        let is_in_login = step < end;
        let failed = self.legs.iter().position(|leg| {
            end += leg.steps.len();
            step < end
        });
        let failed = failed.filter(|&at| {
            !is_in_login && (self.legs.len() > 1 || !self.legs[at].prelude.is_empty())
        });
        let at = failed.ok_or(crate::Error::Use("the trip cannot be repeated".into()))?;
        let leg = &mut self.legs[at];
        let dropped = match std::mem::take(&mut leg.prelude) {
            prelude if prelude.is_empty() => Some(self.legs.remove(at).description),
            prelude => {
                leg.steps.splice(..0, prelude);
                None
            }
        };
        self.store().map(|()| dropped)
    }

    /// Two trips with half of its actions each, unless it has only one.
    pub fn halves(&self) -> Result<Option<[Self; 2]>, crate::Error> {
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let half = |legs: &[Leg], letter| {
            let file = self.file.with_file_name(format!("{stem}-{letter}.json"));
            let half = Self { file, legs: legs.to_vec(), ..self.clone() };
            half.store().map(|()| half)
        };
        let Some((first, second)) = halve(&self.legs) else { return Ok(None) };
        Ok(Some([half(first, 'a')?, half(second, 'b')?]))
    }

    fn store(&self) -> Result<(), crate::Error> {
        Ok(self.scenario().write(&self.file)?)
    }
}

/// Writes the trips into `folder`.
pub(crate) fn plan(
    map: &Map,
    purpose: Purpose,
    sign_in: Option<&Step>,
    folder: &Path,
) -> Result<Vec<Trip>, crate::Error> {
    let trip = |(legs, number): (Vec<Leg>, usize)| {
        let name = format!("Trip {number}: {}", legs[0].description);
        let file = folder.join(format!("trip-{number:02}.json"));
        let trip = Trip { file, name, url: map.graph.url.clone(), sign_in: sign_in.cloned(), legs };
        trip.store().map(|()| trip)
    };
    grouped(legs(map, purpose)).into_iter().zip(1..).map(trip).collect()
}

/// The legs of each trip.
fn grouped(mut legs: Vec<Leg>) -> Vec<Vec<Leg>> {
    // What lands on one page stays together, and its removals come last, so that the trip leaves
    // the app as it found it.
    let mut order: FxHashMap<u64, usize> = FxHashMap::default();
    legs.iter().enumerate().for_each(|(at, leg)| _ = order.entry(leg.landing).or_insert(at));
    legs.sort_by_key(|leg| (leg.class, order[&leg.landing], leg.is_removal));
    let mut groups: Vec<Vec<Leg>> = Vec::new();
    let together = legs.chunk_by(|a, b| (a.class, a.landing) == (b.class, b.landing));
    for next in together.flat_map(|all| all.chunks(PAGES_OF_A_TRIP)).flat_map(short_parts) {
        let fits = |group: &&mut Vec<Leg>| {
            pages(group) + pages(next) <= PAGES_OF_A_TRIP
                && group
                    .iter()
                    .all(|leg| leg.landing != next[0].landing || leg.class == next[0].class)
        };
        match groups.iter_mut().rev().take(2).find(fits) {
            Some(group) => group.extend_from_slice(next),
            None => groups.push(next.to_vec()),
        }
    }
    groups
}

fn short_parts(legs: &[Leg]) -> Vec<&[Leg]> {
    match halve(legs).filter(|_| pages(legs) > MOST_PAGES_TOGETHER) {
        Some((first, second)) => [short_parts(first), short_parts(second)].concat(),
        None => vec![legs],
    }
}

/// A removal stays behind what it removes.
fn halve(legs: &[Leg]) -> Option<(&[Leg], &[Leg])> {
    let mut cuts = (1..legs.len()).filter(|&at| !legs[at].is_removal);
    let cut = cuts.clone().find(|&at| at >= legs.len() / 2).or(cuts.next_back())?;
    Some(legs.split_at(cut))
}

fn pages(legs: &[Leg]) -> usize {
    legs.iter().flat_map(|leg| &leg.steps).filter(|step| may_load(step)).count()
}

fn may_load(step: &Step) -> bool {
    matches!(step.action, Action::Open | Action::Click | Action::Press | Action::Accept)
}

fn legs(map: &Map, purpose: Purpose) -> Vec<Leg> {
    let mut kinds: FxHashMap<(u64, usize), usize> = FxHashMap::default();
    let mut is_wanted = |action: &KnownAction, trial: &Trial| {
        let most = if action.link.is_some() { MOST_LOOPED_OF_A_KIND } else { 1 };
        let is_valid =
            action.filling != Some(Filling::Wrong) && trial.flaw.is_none() && trial.reached_app;
        is_valid && {
            let kind = if action.link.is_some() {
                (action.family, trial.to)
            } else {
                (action.identity, 0)
            };
            let count = kinds.entry(kind).or_default();
            *count += 1;
            *count <= most
        }
    };
    let mut taken: Vec<_> =
        map.actions.iter().filter_map(|action| Some((action, action.trial.as_ref()?))).collect();
    taken.retain(|(_, trial)| trial.steps[0].action != Action::CloseTab);
    taken.sort_by_key(|(_, trial)| trial.was_refused);
    taken.retain(|(action, trial)| purpose == Purpose::Testing || is_wanted(action, trial));
    let all: Vec<Vec<Step>> =
        taken.iter().map(|(action, trial)| steps_of(action, trial, purpose)).collect();
    // What another leg does on its way needs none of its own, unless that leg takes it back.
    let covering =
        taken.iter().zip(&all).filter(|((action, _), _)| !takes_back(&action.description));
    let mut covered: FxHashSet<&[Step]> =
        covering.flat_map(|(_, steps)| (1..steps.len()).map(|end| &steps[..end])).collect();
    let mut legs = Vec::new();
    for ((action, trial), steps) in
        taken.iter().zip(&all).filter(|(_, steps)| covered.insert(steps))
    {
        let earlier = map.writes[..action.writes_before].iter().map(|&write| &map.actions[write]);
        let earlier = earlier
            .filter(|write| !removes(&write.description))
            .rev()
            .take(LONGEST_PRELUDE)
            .collect::<Vec<_>>();
        let prelude = earlier.into_iter().rev().filter_map(|write| write.trial.as_ref());
        legs.push(Leg {
            description: action.description.clone(),
            steps: closing_tabs(steps.clone()),
            prelude: prelude
                .flat_map(|write| closing_tabs(write.way.then(&write.steps).whole))
                .collect(),
            landing: trial.route,
            // In one trip with the action that it takes back, it would hide all that this keeps.
            class: if takes_back(&action.description) {
                2
            } else {
                u8::from(action.link.is_some())
            },
            is_removal: removes(&action.description),
        });
    }
    legs
}

/// The way to an action, and its own steps.
pub(crate) fn steps_of(action: &KnownAction, trial: &Trial, purpose: Purpose) -> Vec<Step> {
    match &trial.shortcut {
        Some(open) if purpose == Purpose::Looping && action.link.is_some() => vec![open.clone()],
        _ => trial.way.then(&trial.steps).whole,
    }
}

pub(crate) fn closing_tabs(mut steps: Vec<Step>) -> Vec<Step> {
    let count = |action| steps.iter().filter(|step| step.action == action).count();
    let open = count(Action::SwitchTab).saturating_sub(count(Action::CloseTab));
    steps.extend(std::iter::repeat_n(Step::new(Action::CloseTab), open));
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leg(number: usize, clicks: usize) -> Leg {
        Leg {
            description: number.to_string(),
            steps: vec![Step::new(Action::Click); clicks],
            prelude: Vec::new(),
            landing: 1,
            class: 0,
            is_removal: false,
        }
    }

    #[test]
    fn long_ways_to_one_page_make_short_trips_that_lose_no_action() {
        let trips = grouped((0..30).map(|number| leg(number, 12)).collect());
        assert!(trips.iter().all(|legs| pages(legs) <= MOST_PAGES_TOGETHER));
        let numbers = trips.iter().flatten().map(|leg| leg.description.parse::<usize>().unwrap());
        assert!(numbers.eq(0..30));
    }

    #[test]
    fn a_long_removal_stays_with_what_it_removes() {
        let removal = Leg { is_removal: true, ..leg(2, 30) };
        let trips = grouped(vec![removal, leg(0, 30), leg(1, 30)]);
        let names = |legs: &Vec<Leg>| legs.iter().map(|leg| &*leg.description).collect::<String>();
        assert_eq!(trips.iter().map(names).collect::<Vec<_>>(), ["0", "12"]);
    }
}
