//! One timeline of what ran and of what the sensors saw. It holds nothing live.
//!
//! Periods of work alternate with readings. What a gauge gained between two of its readings is
//! credited to the work in between, if only one piece of work can have caused it.

mod gauge;
mod room;
mod stores;
mod variant;

use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) use gauge::{Code, Course, Facts, Gauge, GaugeId, Overdue, Site, Trial};
pub(crate) use room::{Amounts, Resource};
pub(crate) use stores::{Store, Weights, own_frames};
pub(crate) use variant::{Variant, VariantId, Work};

use crate::judge::Ruling;
use crate::{Halt, Length};

/// A dump that shows a smaller gain than this brings no holder to be watched.
pub(crate) const LEAST_GAIN_IN_A_DUMP: u64 = 3;
/// After an action's first dump, warming up no longer explains this much.
pub(crate) const CLEAR_GAIN: u64 = 8;
/// The last traces and controls take this long, beside their dumps.
const SECONDS_TO_CLOSE: f64 = 3.0;

/// In rounds of the usual kind.
const ROOM_TO_PROVOKE: u64 = 100;

/// Why some work is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// So that the next dump shows what it keeps.
    Screen,
    /// To see whether it grows a gauge.
    Trial,
    /// To see whether it takes away what another action has added.
    Control,
    /// To see whether a gauge has a bound.
    Drive,
    /// Because the user asked for a length.
    Soak,
}

/// Repetitions that took place.
#[derive(Clone, Debug)]
pub(crate) struct Repeated {
    pub(crate) work: Work,
    pub(crate) purpose: Purpose,
    pub(crate) repetitions: u64,
    /// What ended them early.
    pub(crate) halt: Option<Halt>,
}

#[derive(Clone, Debug)]
pub(crate) enum Activity {
    Repeated(Repeated),
    Waited,
    /// Actions were looked for and tried out, which may have changed anything.
    Searched {
        is_complete: bool,
    },
    /// The steps before a piece of work ran once.
    Prepared,
}

#[derive(Clone, Debug)]
pub(crate) struct Period {
    pub(crate) activity: Activity,
    pub(crate) seconds: f64,
}

/// What a dump tells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dumped {
    pub(crate) seconds: f64,
    pub(crate) used: Amounts,
    pub(crate) free: Amounts,
    /// The heap's long-lived part after it, with what only soft references hold.
    pub(crate) long_lived_bytes: f64,
    /// What the machine can spare for a larger heap and its dump.
    pub(crate) machine_bytes: f64,
    /// The holders that have gained since the dump before, with their gains. One that is new has
    /// the next free id.
    pub(crate) gains: Vec<(GaugeId, u64, Facts)>,
}

/// What the user has asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    pub(crate) budget_seconds: f64,
    /// The most repetitions for a suspect, in place of each action's own limit.
    pub(crate) rounds: Option<u64>,
    pub(crate) length: Length,
    pub(crate) can_trace: bool,
}

pub(crate) struct Evidence {
    pub(crate) terms: Terms,
    /// The time since the hunt began.
    pub(crate) seconds: f64,
    pub(crate) periods: Vec<Period>,
    pub(crate) variants: Vec<Variant>,
    pub(crate) gauges: Vec<Gauge>,
    pub(crate) failures: HashMap<Work, Halt>,
    pub(crate) first_dump: Option<Dumped>,
    pub(crate) last_dump: Dumped,
    /// The periods from this one on came after the last dump.
    pub(crate) dumped_at: usize,
    pub(crate) search_seconds: f64,
    pub(crate) is_catalogue_complete: bool,
    /// Whether the heap has filled by more than the gauges explain.
    pub(crate) is_heap_crowded: bool,
    /// A leak that has been told is not taken back.
    pub(crate) leaks: Vec<Ruling>,
    /// Why nothing more can run.
    pub(crate) ending: Option<Halt>,
}

impl Evidence {
    pub(crate) fn new(terms: Terms, counts: impl IntoIterator<Item = Facts>) -> Self {
        Self {
            terms,
            seconds: 0.0,
            periods: Vec::new(),
            variants: Vec::new(),
            gauges: counts.into_iter().map(Gauge::new).collect(),
            failures: HashMap::new(),
            first_dump: None,
            last_dump: Dumped::default(),
            dumped_at: 0,
            search_seconds: 0.0,
            is_catalogue_complete: false,
            is_heap_crowded: false,
            leaks: Vec::new(),
            ending: None,
        }
    }

    pub(crate) fn add_period(&mut self, activity: Activity, seconds: f64) {
        match &activity {
            Activity::Repeated(repeated) => {
                self.variants[repeated.work.variant].count(repeated, self.periods.len());
                if let Some(halt) = repeated.halt.as_ref().filter(|halt| !halt.ends_the_run()) {
                    self.failures.insert(repeated.work.clone(), halt.clone());
                }
            }
            Activity::Searched { is_complete } => {
                self.search_seconds += seconds;
                self.is_catalogue_complete = *is_complete;
            }
            Activity::Waited | Activity::Prepared => {}
        }
        self.periods.push(Period { activity, seconds });
    }

    /// `size` moves only by what the holder's own instances gain and lose.
    pub(crate) fn add_reading(&mut self, id: GaugeId, size: i64) {
        let (gauge, now) = (&mut self.gauges[id], self.periods.len());
        if gauge.is_watched
            && let Some((since, before)) = gauge.reading.replace((now, size))
            && since < now
        {
            // A timer goes on while a dump is fetched and read.
            let pause = if gauge.facts.is_live { 0.0 } else { self.last_dump.seconds };
            let periods = &self.periods[since..];
            let seconds = pause + periods.iter().map(|period| period.seconds).sum::<f64>();
            let span = Trial { end: now, gain: size - before, seconds, ..Trial::default() };
            gauge.credit(span, periods, &mut self.variants);
            // Each of its provoked rounds has a usual request too, so they would tell nothing new.
            let (variants, growers) = (&self.variants, &gauge.growers);
            let usual = |id: VariantId| usual_variant(variants, id);
            gauge.candidates.retain(|&id, _| usual(id) == id || !growers.contains(&usual(id)));
            // Nor is a provocation blamed before the usual rounds have had a trial.
            for &id in growers.iter().filter(|&&id| !growers.contains(&usual(id))) {
                if gauge.compared.insert(id) && !self.failures.contains_key(&Work::whole(usual(id)))
                {
                    gauge.candidates.insert(usual(id), 0.0);
                }
            }
        }
    }

    /// The readings of the gauges that only a dump can read come before this.
    pub(crate) fn add_dump(&mut self, mut dump: Dumped) {
        let interval = &self.periods[self.dumped_at..];
        let has_searched =
            interval.iter().any(|period| matches!(period.activity, Activity::Searched { .. }));
        let gained: HashSet<GaugeId> = dump.gains.iter().map(|&(id, ..)| id).collect();
        for (id, gain, facts) in std::mem::take(&mut dump.gains) {
            if id == self.gauges.len() {
                self.gauges.push(Gauge::new(facts.clone()));
            }
            // What else the same field holds may well be out of the live readings' sight.
            let is_field_seen = self.gauges.iter().enumerate().any(|(other, own)| {
                let is_seen = own.facts.is_harmless() || !own.growers.is_empty();
                other != id && own.facts.name == facts.name && is_seen
            });
            let gauge = &mut self.gauges[id];
            let was_read = gauge.reading.is_some();
            let is_blind = gauge.add_dump(gain, facts, has_searched, is_field_seen);
            if (was_read && gauge.facts.is_live) || gauge.facts.is_harmless() {
                continue;
            }
            for (index, variant) in self.variants.iter().enumerate() {
                let is_explained = match (variant.since_dump, variant.dumps) {
                    (0, _) => false,
                    (repetitions, 0) => gain * 16 >= repetitions,
                    (repetitions, _) => {
                        let is_news = is_blind || !(was_read || has_searched);
                        is_news && gain >= CLEAR_GAIN.max(repetitions / 2)
                    }
                };
                if is_explained && !self.failures.contains_key(&Work::whole(index)) {
                    gauge.candidates.insert(index, gain as f64 / variant.since_dump as f64);
                }
            }
        }
        for (id, gauge) in self.gauges.iter_mut().enumerate() {
            gauge.gain_since_dump = 0;
            gauge.is_watched = gained.contains(&id) || gauge.is_of_interest();
            gauge.reading = gauge.reading.filter(|_| gauge.is_watched);
        }
        self.variants.iter_mut().for_each(Variant::count_dump);
        self.first_dump.get_or_insert_with(|| dump.clone());
        (self.last_dump, self.dumped_at, self.is_heap_crowded) = (dump, self.periods.len(), false);
    }

    /// The repetitions of the latest period.
    pub(crate) fn last_repetitions(&self) -> u64 {
        match self.periods.last() {
            Some(Period { activity: Activity::Repeated(run), .. }) => run.repetitions,
            _ => 0,
        }
    }

    /// Notes what each holder has gained by the last dump, before which only this work has run.
    /// `dumps_before` are the lengths of their `dump_gains` before that dump.
    pub(crate) fn add_weights(&mut self, work: &Work, repetitions: u64, dumps_before: &[usize]) {
        for (gauge, &before) in self.gauges.iter_mut().zip(dumps_before) {
            let gain = gauge.dump_gains.get(before).copied().unwrap_or(0);
            let bytes = gauge.weight(gain as f64) / repetitions.max(1) as f64;
            gauge.weights.of_rounds.insert(work.clone(), bytes);
        }
    }

    pub(crate) fn seconds_left(&self) -> f64 {
        self.terms.budget_seconds - self.seconds
    }

    /// The time for further work, after what the last traces and controls need.
    pub(crate) fn seconds_to_spare(&self) -> f64 {
        self.seconds_left() - SECONDS_TO_CLOSE - 2.0 * self.last_dump.seconds
    }

    /// The variant that repeats the same action with nothing done to it.
    pub(crate) fn usual(&self, variant: VariantId) -> VariantId {
        usual_variant(&self.variants, variant)
    }

    /// Whether it is a provocation of an action that has failed, or that has used up the room.
    pub(crate) fn is_left_out(&self, variant: VariantId) -> bool {
        let usual = self.usual(variant);
        usual != variant
            && !self.variants[variant].is_screened
            && (self.has_failed(usual)
                || self.repetitions_that_fit(&Work::whole(usual), 0).0 < ROOM_TO_PROVOKE)
    }

    pub(crate) fn seconds_since(&self, period: usize) -> f64 {
        self.periods[period..].iter().map(|period| period.seconds).sum()
    }

    pub(crate) fn has_failed(&self, variant: VariantId) -> bool {
        self.failures.contains_key(&Work::whole(variant))
    }

    /// The variants that may be what a dump saw growing a gauge, and that can be asked.
    pub(crate) fn candidates<'e>(
        &'e self,
        gauge: &'e Gauge,
    ) -> impl Iterator<Item = VariantId> + 'e {
        gauge.candidates.keys().copied().filter(|&variant| !self.has_failed(variant))
    }

    /// By action, all repetitions that count as its own.
    pub(crate) fn repetitions(&self) -> BTreeMap<usize, u64> {
        let mut sums = BTreeMap::new();
        for variant in &self.variants {
            *sums.entry(variant.action).or_default() += variant.repetitions;
        }
        sums
    }
}

/// An action's variants are listed together, the usual one first.
fn usual_variant(variants: &[Variant], id: VariantId) -> VariantId {
    let own = &variants[id];
    let is_its_action = |other: &VariantId| variants[*other].action == own.action;
    own.provocation.and_then(|_| (0..id).rev().take_while(is_its_action).last()).unwrap_or(id)
}
