//! What is known of one thing whose size is followed: a holder, or one of the process's counts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use heap::{Nature, Unit};
use jvm_probe::Bound;
use run::{Frame, Kind};

use super::{
    Activity, CLEAR_GAIN, Period, Purpose, Repeated, Store, Variant, VariantId, Weights, Work,
};

/// Timers and lazy set-up add less than one entry in so many repetitions.
const REPETITIONS_FOR_AN_ENTRY: i64 = 20;
/// Pools and lazy loading move the process's counts too, but not in step with the repetitions.
const REPETITIONS_FOR_A_COUNT: i64 = 4;

/// Compiling code and loading classes take less in a trial, or not in several in a row.
const LEAST_PROCESS_KILOBYTES: i64 = 2_000;

const EARLY_REPETITIONS: u64 = 100;

pub(crate) type GaugeId = usize;

/// What a dump shows of a gauge.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) unit: Unit,
    pub(crate) depth: u8,
    pub(crate) nature: Nature,
    pub(crate) in_jdk: bool,
    pub(crate) in_app: bool,
    /// The last field of the app's on the way to it.
    pub(crate) app_field: Option<String>,
    /// Whether it is a table of the server's or the framework's.
    pub(crate) in_server: bool,
    /// Whether it is all of the process's memory outside the heap, in kilobytes.
    pub(crate) is_process: bool,
    pub(crate) is_keyed: bool,
    pub(crate) is_static: bool,
    /// Whether it is one text or array among a collection's values.
    pub(crate) is_one_value: bool,
    /// Whether its entries are threads, or the workers of a pool.
    pub(crate) holds_threads: bool,
    /// Whether its size can be read without a dump.
    pub(crate) is_live: bool,
    pub(crate) bytes_per_unit: f64,
    /// The gauges that gain the same objects.
    pub(crate) same_objects: BTreeSet<GaugeId>,
    /// Of gauges with one cause, the lowest gives the finding its name.
    pub(crate) naming_order: usize,
}

/// What the bytecode says of a holder.
#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub(crate) bound: Bound,
    pub(crate) stores: Vec<Frame>,
    pub(crate) removals: Vec<Frame>,
    /// Whether it is known when each of the removals runs.
    pub(crate) follows_removals: bool,
    pub(crate) has_removed: bool,
}

/// Where a gauge's objects are made in one piece of work.
#[derive(Clone, Debug, Default)]
pub(crate) struct Site {
    /// The app's frames first.
    pub(crate) made_at: Vec<Frame>,
    /// The first frame of each stack that made something which it holds.
    pub(crate) first_frames: Vec<Frame>,
    /// Whether it counts descriptors or memory that the app takes and then loses.
    pub(crate) is_abandoned: bool,
    /// Whether more repetitions could not give a better stack.
    pub(crate) is_sure: bool,
    pub(crate) attempts: u32,
}

/// What a gauge gained in some repetitions of one piece of work.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Trial {
    /// The period after it.
    pub(crate) end: usize,
    pub(crate) repetitions: u64,
    pub(crate) gain: i64,
    /// From the reading before it to the one after it.
    pub(crate) seconds: f64,
    /// What its own repetitions took of that.
    pub(crate) own_seconds: f64,
}

/// The trials of one gauge with one piece of work, in their order.
#[derive(Clone, Copy)]
pub(crate) struct Course<'e>(pub(crate) &'e [Trial]);

#[derive(Clone, Debug)]
pub(crate) struct Gauge {
    pub(crate) facts: Facts,
    /// `None` until it has been asked for.
    pub(crate) code: Option<Code>,
    /// One that was only warming up is left alone, until a dump sees it gain again.
    pub(crate) is_watched: bool,
    /// The period after the last reading, and the size.
    pub(crate) reading: Option<(usize, i64)>,
    pub(crate) gain_since_dump: i64,
    /// What each dump saw it gain, where that was much.
    pub(crate) dump_gains: Vec<u64>,
    /// The variants that may have grown it and have had no trial, with the gain that each of their
    /// repetitions would have brought.
    pub(crate) candidates: BTreeMap<VariantId, f64>,
    /// The provocations that have grown it, and whose usual rounds have been made candidates for that.
    pub(crate) compared: BTreeSet<VariantId>,
    /// The last candidates that grew it together.
    pub(crate) growing_group: BTreeSet<VariantId>,
    /// The variants that have ever grown it.
    pub(crate) growers: BTreeSet<VariantId>,
    trials: HashMap<Work, Vec<Trial>>,
    /// The times in which it gained nothing although the app was used.
    pub(crate) rests: Vec<Trial>,
    pub(crate) waits: Vec<Trial>,
    pub(crate) soaks: Vec<Trial>,
    /// The variants that ran when it shrank.
    pub(crate) shrinkers: BTreeSet<VariantId>,
    /// The times in which it shrank, whatever ran.
    pub(crate) falls: Vec<Trial>,
    pub(crate) sites: HashMap<Work, Site>,
    /// For a gauge that counts what one line has taken: that line's, whatever the work.
    pub(crate) own_site: Option<Site>,
    /// The stacks that have added to it in the latest batch of each work, the most frequent first.
    pub(crate) stores: HashMap<Work, Vec<Store>>,
    pub(crate) weights: Weights,
    /// For a leak that an earlier hunt has shown, the most rounds that it gets.
    pub(crate) rounds_to_confirm: Option<u64>,
    /// For a pool's gauge, which is never driven.
    pub(crate) overdue: Option<Overdue>,
}

/// What one line has borrowed from a pool, and has not given back although it had the time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overdue {
    /// Such as `connection`.
    pub(crate) thing: String,
    pub(crate) pool_size: u64,
    /// How many requests have each left a loan.
    pub(crate) requests: u64,
    /// Whether the app has let go of a loan, and so never can give it back.
    pub(crate) is_lost: bool,
    pub(crate) waited_seconds: f64,
    /// The method and the path of the last of those requests.
    pub(crate) request: String,
    /// What sent them, once that is known.
    pub(crate) work: Option<Work>,
}

impl Code {
    /// The stores in the methods that make the objects; or all, if there is none in those.
    pub(crate) fn stores_near(&self, made_at: &[Frame]) -> Vec<Frame> {
        let is_near = |store: &&Frame| {
            made_at.iter().any(|own| (&own.class, &own.method) == (&store.class, &store.method))
        };
        let near: Vec<Frame> = self.stores.iter().filter(is_near).cloned().collect();
        if near.is_empty() { self.stores.clone() } else { near }
    }
}

impl Facts {
    /// Whether its name tells a developer where to look.
    pub(crate) fn is_telling(&self) -> bool {
        self.kind == Kind::Heap && !self.in_jdk
    }

    pub(crate) fn is_harmless(&self) -> bool {
        !matches!(self.nature, Nature::Open | Nature::MaybeCapped)
    }

    /// Whether it may grow in jumps, as an array does that doubles when it is full.
    pub(crate) fn may_jump(&self) -> bool {
        self.unit == Unit::Length
    }

    /// Whether it keeps characters or old objects, so that no allocation shows the line.
    pub(crate) fn holds_nothing_new(&self) -> bool {
        self.kind == Kind::Heap && self.bytes_per_unit < 12.0
    }

    pub(crate) fn is_growth(&self, trial: Trial) -> bool {
        if self.is_process {
            return trial.gain >= LEAST_PROCESS_KILOBYTES.max(16 * trial.repetitions as i64);
        }
        let per_unit = match self.kind {
            Kind::Heap if self.may_jump() => 1,
            Kind::Heap | Kind::Native => REPETITIONS_FOR_AN_ENTRY,
            _ => REPETITIONS_FOR_A_COUNT,
        };
        let least = if self.kind == Kind::Heap { 2 } else { 3 };
        trial.gain >= least && trial.gain * per_unit >= trial.repetitions as i64
    }
}

impl Trial {
    pub(crate) fn rate(self) -> f64 {
        self.gain as f64 / self.repetitions.max(1) as f64
    }

    pub(crate) fn per_second(self) -> f64 {
        self.gain as f64 / self.seconds.max(1e-6)
    }

    fn joined(self, other: Self) -> Self {
        Self {
            end: self.end.max(other.end),
            repetitions: self.repetitions + other.repetitions,
            gain: self.gain + other.gain,
            seconds: self.seconds + other.seconds,
            own_seconds: self.own_seconds + other.own_seconds,
        }
    }
}

impl Course<'_> {
    pub(crate) fn total(self) -> Trial {
        self.0.iter().copied().fold(Trial::default(), Trial::joined)
    }

    pub(crate) fn first(self) -> Trial {
        self.0.first().copied().unwrap_or_default()
    }

    pub(crate) fn last(self) -> Trial {
        self.0.last().copied().unwrap_or_default()
    }

    /// The first trials: enough to even out chance, and few enough to show a later change.
    pub(crate) fn early(self) -> Trial {
        let wanted = (self.total().repetitions / 4).min(EARLY_REPETITIONS);
        let mut early = self.first();
        for &trial in self.0.iter().skip(1) {
            if early.repetitions >= wanted || trial.repetitions > 3 * EARLY_REPETITIONS {
                break;
            }
            early = early.joined(trial);
        }
        early
    }

    /// Whether it has ever lost half of what it had gained.
    pub(crate) fn has_fallen(self) -> bool {
        let mut gain = 0;
        self.0.iter().any(|trial| {
            gain += trial.gain;
            trial.gain < 0 && gain <= -trial.gain
        })
    }

    /// The fewest of the last trials that make up this share of the repetitions.
    pub(crate) fn late(self, share: f64) -> Trial {
        let wanted = self.total().repetitions as f64 * share;
        let mut late = Trial::default();
        for &trial in self.0.iter().rev() {
            late = late.joined(trial);
            if late.repetitions as f64 >= wanted {
                break;
            }
        }
        late
    }

    /// The trials that ended after this period.
    pub(crate) fn after(self, period: usize) -> Self {
        Self(&self.0[self.0.partition_point(|trial| trial.end <= period)..])
    }
}

impl Gauge {
    pub(crate) fn new(facts: Facts) -> Self {
        Self {
            code: (facts.kind != Kind::Heap).then(Code::default),
            facts,
            is_watched: true,
            reading: None,
            gain_since_dump: 0,
            dump_gains: Vec::new(),
            candidates: BTreeMap::new(),
            compared: BTreeSet::new(),
            growing_group: BTreeSet::new(),
            growers: BTreeSet::new(),
            trials: HashMap::new(),
            rests: Vec::new(),
            waits: Vec::new(),
            soaks: Vec::new(),
            shrinkers: BTreeSet::new(),
            falls: Vec::new(),
            sites: HashMap::new(),
            own_site: None,
            stores: HashMap::new(),
            weights: Weights::default(),
            rounds_to_confirm: None,
            overdue: None,
        }
    }

    pub(crate) fn site(&self, work: &Work) -> Option<&Site> {
        self.own_site.as_ref().or_else(|| self.sites.get(work))
    }

    pub(crate) fn course(&self, work: &Work) -> Course<'_> {
        Course(self.trials.get(work).map_or(&[], Vec::as_slice))
    }

    /// The trials in which any work of this variant grew it, in their order.
    pub(crate) fn growth_under(&self, variant: VariantId) -> Vec<Trial> {
        let own = self.trials.iter().filter(|(work, _)| work.variant == variant);
        let mut all: Vec<Trial> = own.flat_map(|(_, trials)| trials).copied().collect();
        all.retain(|&trial| self.facts.is_growth(trial));
        all.sort_by_key(|trial| trial.end);
        all
    }

    /// Whether it has grown in some action with nothing new but this input.
    pub(crate) fn has_grown_with_only(&self, input: &String) -> bool {
        self.trials.iter().any(|(work, trials)| {
            let is_alone = work.part.as_ref().is_some_and(|part| part.inputs.iter().eq([input]));
            is_alone && self.facts.is_growth(Course(trials).first())
        })
    }

    pub(crate) fn has_grown_twice(&self, work: &Work) -> bool {
        let first = self.course(work).0.first_chunk::<2>();
        first.is_some_and(|both| both.iter().all(|&trial| self.facts.is_growth(trial)))
    }

    /// Whether the last trial of this work grew it.
    pub(crate) fn grows_with(&self, work: &Work) -> bool {
        self.growers.contains(&work.variant) && self.facts.is_growth(self.course(work).last())
    }

    pub(crate) fn may_grow_with(&self, work: &Work) -> bool {
        let is_untried = || work.part.is_some() && self.course(work).0.is_empty();
        self.candidates.contains_key(&work.variant)
            || self.grows_with(work)
            || (self.growers.contains(&work.variant) && is_untried())
    }

    /// What a repetition of this work is expected to add.
    pub(crate) fn expected_rate(&self, work: &Work) -> f64 {
        if !self.growers.contains(&work.variant) {
            return self.candidates.get(&work.variant).copied().unwrap_or(0.0);
        }
        let own = Some(self.course(work)).filter(|course| !course.0.is_empty());
        let last = own.unwrap_or_else(|| self.course(&Work::whole(work.variant))).last();
        if self.facts.is_growth(last) { last.rate() } else { 0.0 }
    }

    /// Whether anything may still be learned from its size.
    pub(crate) fn is_of_interest(&self) -> bool {
        // What a soak grows too slowly for a dump to show is still asked whether it grows when idle.
        let grows_in_a_soak = self.soaks.last().is_some_and(|trial| trial.gain > 0);
        self.facts.kind != Kind::Heap
            || !self.candidates.is_empty()
            || !self.growers.is_empty()
            || grows_in_a_soak
    }

    pub(crate) fn bound(&self) -> Bound {
        self.code.as_ref().map(|code| code.bound).unwrap_or_default()
    }

    /// Takes in the `span` between two readings, in which these periods lie.
    pub(super) fn credit(&mut self, span: Trial, periods: &[Period], variants: &mut [Variant]) {
        let gain = span.gain;
        self.gain_since_dump += gain;
        self.falls.extend((gain < 0).then_some(span));
        if periods.iter().all(|period| matches!(period.activity, Activity::Waited)) {
            return self.waits.push(span);
        }
        if gain == 0 {
            self.rests.push(span);
        }
        let has_searched =
            periods.iter().any(|period| matches!(period.activity, Activity::Searched { .. }));
        let mut runs = trials_in(periods, span);
        if gain < 0 && !has_searched {
            // A last step that only takes away the one entry of the flow before it frees no others.
            let frees =
                |variant: &VariantId| gain < -1 || !variants[*variant].listing.never_deletes;
            self.shrinkers.extend(runs.iter().map(|(run, _)| run.work.variant).filter(frees));
        }
        let is_shared = runs.len() > 1 || has_searched;
        if is_shared {
            if gain > 0 {
                runs.retain(|(run, _)| self.may_grow_with(&run.work));
            }
            let has_grown = runs.iter().any(|&(_, trial)| self.facts.is_growth(trial));
            if has_grown && (runs.len() > 1 || has_searched) {
                self.growing_group = runs.iter().map(|(run, _)| run.work.variant).collect();
                return;
            }
        }
        for (run, trial) in runs {
            self.add_trial(run, trial, &mut variants[run.work.variant]);
        }
    }

    fn add_trial(&mut self, run: &Repeated, trial: Trial, variant: &mut Variant) {
        let is_growth = self.facts.is_growth(trial);
        if run.purpose == Purpose::Soak {
            self.soaks.push(trial);
        }
        // A long loop has the JVM compile much, and its first rounds have shown the process's growth.
        if run.purpose == Purpose::Soak && self.facts.is_process {
            return;
        }
        // So few repetitions clear nothing.
        if run.purpose == Purpose::Control || (run.halt.is_some() && !is_growth) {
            return;
        }
        if run.work.part.is_none() {
            let was_candidate = self.candidates.remove(&run.work.variant).is_some();
            variant.awaits_confirmation |= was_candidate && self.facts.is_live && variant.dumps < 2;
            self.growers.extend(is_growth.then_some(run.work.variant));
        }
        if self.growers.contains(&run.work.variant) {
            self.trials.entry(run.work.clone()).or_default().push(trial);
        }
    }

    /// Says whether the live readings have missed this gain, as they do when the holder's owner is
    /// replaced each time. From then on only dumps read it.
    pub(super) fn add_dump(
        &mut self,
        gain: u64,
        facts: Facts,
        has_searched: bool,
        is_field_seen: bool,
    ) -> bool {
        // The browser makes owners of its own, so a search excuses a first miss.
        let is_first_miss = self.dump_gains.last().is_none_or(|&last| last < CLEAR_GAIN);
        // Libraries are full of buffers and pooled objects that hold whatever came last.
        let holds_entries = matches!(facts.unit, Unit::Entries | Unit::Links);
        let is_excused = match facts.in_app {
            true => has_searched && is_first_miss,
            false => has_searched || !holds_entries || gain < 3 * CLEAR_GAIN,
        };
        let is_blind = self.facts.is_live
            && self.reading.is_some()
            && !facts.is_harmless()
            && !is_excused
            && !is_field_seen
            && gain >= CLEAR_GAIN
            && self.gain_since_dump * 4 < gain as i64;
        let known = std::mem::replace(&mut self.facts, facts);
        self.facts.is_live &= known.is_live && !is_blind;
        self.facts.same_objects.extend(known.same_objects);
        if known.nature == Nature::Sessions {
            self.facts.nature = known.nature;
        }
        if gain < CLEAR_GAIN {
            self.facts.bytes_per_unit = known.bytes_per_unit;
        } else {
            self.weights.add_sample(gain, self.facts.bytes_per_unit);
        }
        self.dump_gains.push(gain);
        if is_blind {
            self.compared.clear();
            (self.growers, self.trials, self.rests, self.waits) = Default::default();
            self.reading = None;
        }
        is_blind
    }
}

/// Each piece of work in these periods, as if it alone had brought the gain of `span`.
fn trials_in(periods: &[Period], span: Trial) -> Vec<(&Repeated, Trial)> {
    let mut runs: Vec<(&Repeated, Trial)> = Vec::new();
    for period in periods {
        let Activity::Repeated(run) = &period.activity else { continue };
        match runs.iter_mut().find(|(earlier, _)| earlier.work == run.work) {
            Some((latest, trial)) => {
                trial.repetitions += run.repetitions;
                trial.own_seconds += period.seconds;
                *latest = if run.purpose == Purpose::Control { latest } else { run };
            }
            None => runs.push((
                run,
                Trial { repetitions: run.repetitions, own_seconds: period.seconds, ..span },
            )),
        }
    }
    runs.retain(|(_, trial)| trial.repetitions > 0);
    runs
}
