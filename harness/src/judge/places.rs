//! Finds each way in which the app's code adds to a leak, so that a new one shows beside those that
//! a team has accepted.

use super::narrowing::{self, Steps};
use super::{Batch, Need, Ruling, causes};
use crate::Sessions;
use crate::evidence::{Evidence, Gauge, GaugeId, Purpose, Store, VariantId, Work};

/// Each costs a dump.
const MOST_WEIGHED: usize = 8;
const SECONDS_FOR_WEIGHING: f64 = 2.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    pub(crate) work: Work,
    /// `None` where no stack could be taken.
    pub(crate) store: Option<Store>,
    /// Its part of what that work adds, from 0 to 1.
    pub(crate) share: f64,
    pub(crate) other_variants: Vec<VariantId>,
}

/// The places of a leak as far as they are known, the ruling's own first, and what would bring
/// them on.
pub(crate) fn places_of(evidence: &Evidence, leak: &Ruling) -> (Vec<Place>, Option<Need>) {
    let (id, gauge) = (leak.suspect.gauge, &evidence.gauges[leak.suspect.gauge]);
    let Some(own) = &leak.suspect.work else { return (Vec::new(), None) };
    let mut search =
        Search { evidence, id, gauge, places: Vec::new(), seen: Vec::new(), need: None };
    search.add_work(own);
    // What all code shares has a finding for each method that fills it.
    if gauge.facts.is_telling() {
        let is_another_cause = |&variant: &VariantId| {
            variant != own.variant
                && gauge.grows_with(&Work::whole(variant))
                && (search.has_stacks() || !causes::only_passes_by(evidence, id, variant, own))
        };
        let mut others = narrowing::quickest_first(evidence, id);
        others.retain(is_another_cause);
        others.sort_by_key(|&variant| evidence.variants[variant].steps().len());
        std::iter::once(own.variant).chain(others).for_each(|own| search.add_variant(own));
    }
    let need = search.need.take().or_else(|| search.weighing());
    let has_time = evidence.ending.is_none() && evidence.seconds_to_spare() > 0.0;
    (search.places, need.filter(|_| has_time))
}

struct Search<'e> {
    evidence: &'e Evidence,
    id: GaugeId,
    gauge: &'e Gauge,
    places: Vec<Place>,
    /// The stores of all places' work, with those that may add nothing.
    seen: Vec<&'e Store>,
    need: Option<Need>,
}

impl<'e> Search<'e> {
    fn has_stacks(&self) -> bool {
        self.gauge.facts.is_live && self.gauge.stores.values().any(|all| !all.is_empty())
    }

    fn can_run(&self, work: &Work) -> bool {
        !self.evidence.failures.contains_key(work)
            && self.evidence.repetitions_that_fit(work, 0).0 >= 2
    }

    /// Empty until the work has run with its stores followed.
    fn stores_of(&mut self, work: &Work) -> &'e [Store] {
        let known = self.gauge.stores.get(work);
        if known.is_none() && self.has_stacks() && self.can_run(work) {
            let batch = Batch::at_rate(work.clone(), self.gauge.course(work).first().rate());
            self.need.get_or_insert(Need::Trial(Batch { purpose: Purpose::Control, ..batch }));
        }
        known.map_or(&[], Vec::as_slice)
    }

    fn is_seen(&self, store: &Store) -> bool {
        self.seen.iter().any(|seen| seen.is_like(store))
    }

    fn add_variant(&mut self, variant: VariantId) {
        let whole = Work::whole(variant);
        let action = |variant: VariantId| self.evidence.variants[variant].action;
        let is_placed = self.places.iter().any(|own| action(own.work.variant) == action(variant));
        let stores = self.stores_of(&whole);
        if stores.iter().all(|store| self.is_seen(store)) {
            if !self.join(variant, stores) && !is_placed {
                self.add_work(&whole);
            }
            return;
        }
        let is_narrowed = self.evidence.variants[variant].sessions == Sessions::Kept;
        let narrowed = is_narrowed
            .then(|| narrowing::smallest_works(self.evidence, self.id, variant, Steps::All));
        let works = match narrowed {
            Some(Ok(works)) => works,
            Some(Err(need)) if self.can_run(&whole) => {
                self.need.get_or_insert(need);
                vec![whole]
            }
            _ => vec![whole],
        };
        works.iter().for_each(|work| self.add_work(work));
    }

    /// Says whether any place has one of these stores.
    fn join(&mut self, variant: VariantId, stores: &[Store]) -> bool {
        let mut has_joined = false;
        for place in &mut self.places {
            if place.store.as_ref().is_some_and(|own| stores.iter().any(|one| one.is_like(own))) {
                has_joined = true;
                if place.work.variant != variant && !place.other_variants.contains(&variant) {
                    place.other_variants.push(variant);
                }
            }
        }
        has_joined
    }

    fn add_work(&mut self, work: &Work) {
        if self.places.iter().any(|place| place.work == *work) {
            return;
        }
        let stores = self.stores_of(work);
        let (adding, do_all_add) = self.gauge.adding_stores(work);
        let times: f64 = adding.iter().map(|store| store.times_in_a_round).sum();
        let is_known = self.join(work.variant, stores);
        let place = |store: Option<&Store>, share| Place {
            work: work.clone(),
            store: store.cloned(),
            share,
            other_variants: Vec::new(),
        };
        let mut new = adding.iter().copied().filter(|store| !self.is_seen(store));
        let mut places: Vec<Place> = match do_all_add {
            true => new.map(|own| place(Some(own), own.times_in_a_round / times)).collect(),
            false => Vec::from_iter(new.next().map(|own| place(Some(own), 1.0))),
        };
        // What is stored once in a while, as at a first visit, is no part of the leak.
        let is_regular = |own: &Place| own.share * times >= 0.25 || own.share >= 0.25;
        places.retain(is_regular);
        if places.is_empty() && !is_known {
            places.push(place(adding.first().copied(), 1.0));
        }
        self.places.extend(places);
        self.seen.extend(stores);
    }

    /// A dump shows only what all entries weigh together, so each place has to run alone.
    fn weighing(&self) -> Option<Need> {
        let first = &self.places.first()?.work;
        if !self.has_stacks() || self.places.iter().all(|place| place.work == *first) {
            return self.gauge.is_weighed_too_roughly().then_some(Need::Dump);
        }
        let works = self.places.iter().take(MOST_WEIGHED).map(|place| &place.work);
        let mut open = works.filter(|work| !self.gauge.weights.of_rounds.contains_key(work));
        let work = open.find(|work| self.can_run(work))?;
        let rate = self.gauge.course(work).total().rate().max(0.05);
        // With an eighth more entries, a table that doubles meanwhile adds little to each.
        let size = self.gauge.reading.map_or(0, |(_, size)| size) as f64;
        let [least, most] = [12.0, (size / 8.0).max(48.0)].map(|gain| (gain / rate).ceil() as u64);
        let (purpose, seconds) = (Purpose::Control, SECONDS_FOR_WEIGHING);
        Some(Need::Weighing(Batch { work: work.clone(), purpose, least, most, seconds }))
    }
}
