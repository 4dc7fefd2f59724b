//! Observes the JVM, and writes what it sees into the evidence. It knows no action and no verdict.

mod expected;
mod facts;
mod native;
mod pools;
mod trace;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

use heap::{Census, Growth, Keeper, Nature, SessionIds};
use jvm_probe::{Dump, Figures, Limits};
use run::Kind;

use expected::Expected;
pub(crate) use facts::{is_worth_watching, of_holder as holder_facts};
use native::NativeMemory;
pub use trace::Tracer;
pub(crate) use trace::{Trace, telling_classes};

use crate::evidence::{Amounts, Dumped, Evidence, Facts, GaugeId, LEAST_GAIN_IN_A_DUMP, Work};
use crate::{Halt, Harness, Holders};

const COUNTS: [Kind; 5] = [Kind::File, Kind::Socket, Kind::Thread, Kind::Classloader, Kind::Native];

pub(crate) struct Sensors<'a> {
    harness: Harness<'a>,
    pub(crate) limits: Limits,
    /// A JVM on another machine has none.
    has_figures: bool,
    last_census: Option<Census>,
    holders: BTreeMap<GaugeId, Holder>,
    native: NativeMemory,
    /// The gauge of each pool's account whose loans are overdue.
    pools: HashMap<u32, GaugeId>,
    ids: HashMap<String, GaugeId>,
    watched: Vec<GaugeId>,
    /// The sampler reads these after the watched ones.
    expected: Expected,
    pub(crate) dumps: u64,
    pub(crate) paused_seconds: f64,
}

struct Holder {
    growth: Growth,
    /// Its first size with all its own gains since. New owners do not make it jump.
    size: i64,
    /// The last live reading, while the owners are the same.
    sum_of_owners: Option<u64>,
}

impl<'a> Sensors<'a> {
    /// `earlier` are those of an earlier hunt.
    pub(crate) fn new(
        harness: Harness<'a>,
        earlier: Holders,
        is_same_build: bool,
    ) -> Result<Self, Halt> {
        // If another profiler samples, the first trace says so.
        let _ = harness.tracer.map(|tracer| tracer.sampler.prepare());
        Ok(Self {
            harness,
            limits: harness.jvm.limits()?,
            has_figures: harness.jvm.figures()?.threads > 0,
            last_census: None,
            holders: BTreeMap::new(),
            native: NativeMemory::default(),
            pools: HashMap::new(),
            ids: HashMap::new(),
            watched: Vec::new(),
            expected: Expected::of(earlier, is_same_build),
            dumps: 0,
            paused_seconds: 0.0,
        })
    }

    /// The gauges that are there from the start.
    pub(crate) fn counts(&self) -> [Facts; 5] {
        COUNTS.map(|kind| facts::of_count(kind, self.is_live(kind)))
    }

    fn is_live(&self, count: Kind) -> bool {
        match count {
            Kind::Classloader | Kind::Native => self.harness.tracer.is_some(),
            _ => self.has_figures,
        }
    }

    pub(crate) fn growth(&self, id: GaugeId) -> Option<&Growth> {
        self.holders.get(&id).map(|holder| &holder.growth)
    }

    /// The bytes that a holder had in the last dump.
    pub(crate) fn dumped_bytes(&self, id: GaugeId) -> Option<u64> {
        Some(self.growth(id)?.bytes_in(self.last_census.as_ref()?))
    }

    /// What a trace knows the gauge's objects by.
    pub(crate) fn keepers(&self, evidence: &Evidence, id: GaugeId) -> Vec<Keeper> {
        let facts = &evidence.gauges[id].facts;
        let names = std::iter::once(&id).chain(&facts.same_objects);
        match facts.kind {
            Kind::Heap => {
                let names: std::collections::BTreeSet<&str> =
                    names.map(|&own| evidence.gauges[own].facts.name.as_str()).collect();
                names.into_iter().map(|name| Keeper::Holder(name.into())).collect()
            }
            Kind::Thread => vec![Keeper::Threads],
            Kind::Classloader => vec![Keeper::Classes],
            _ => vec![Keeper::Descriptors, Keeper::AbandonedDescriptors],
        }
    }

    /// The use of the heap's long-lived part, garbage included. It costs next to nothing.
    pub(crate) fn long_lived_bytes(&self) -> Option<f64> {
        self.harness.tracer?.jvm.long_lived_bytes().map(|bytes| bytes as f64)
    }

    /// Reads all that needs no dump.
    pub(crate) fn read(&mut self, evidence: &mut Evidence) -> Result<(), Halt> {
        self.read_after(None, evidence)
    }

    /// The same, when nothing but this work has run since the last reading.
    pub(crate) fn read_after(
        &mut self,
        work: Option<&Work>,
        evidence: &mut Evidence,
    ) -> Result<(), Halt> {
        let Harness { tracer, loans, .. } = self.harness;
        self.native.read(evidence, tracer, loans)?;
        self.read_pools(evidence)?;
        let (classes, figures) = (self.read_holders(work)?, self.harness.jvm.figures()?);
        // This makes garbage, whose collection would close the descriptors that the app has dropped.
        tracer.map(|tracer| tracer.note_line_runs(evidence, work)).transpose()?;
        for (id, kind) in COUNTS.into_iter().enumerate().filter(|&(_, kind)| self.is_live(kind)) {
            let size = match kind {
                Kind::Native => {
                    tracer.and_then(|own| own.jvm.bytes_outside_heap()).map(|all| all / 1_000)
                }
                _ => Some(count(kind, &figures, figures.threads, classes)),
            };
            size.into_iter().for_each(|size| evidence.add_reading(id, size));
        }
        for &id in &self.watched {
            let holder = &self.holders[&id];
            evidence.gauges[id].facts.is_live &= holder.sum_of_owners.is_some();
            evidence.add_reading(id, holder.size);
        }
        Ok(())
    }

    /// Finds the holders' owners again, after work that may have made new ones.
    pub(crate) fn find_owners(&mut self, evidence: &Evidence) -> Result<(), Halt> {
        let Some(tracer) = self.harness.tracer else { return Ok(()) };
        if !self.watched.is_empty() || self.expected.is_read() {
            self.read_holders(None)?;
        }
        let ids = self.holders.keys().copied();
        self.watched = ids
            .filter(|&id| evidence.gauges[id].facts.is_live && evidence.gauges[id].is_watched)
            .collect();
        self.holders.values_mut().for_each(|holder| holder.sum_of_owners = None);
        let mut keys: Vec<String> =
            self.watched.iter().filter_map(|&id| self.growth(id)).map(Growth::key).collect();
        keys.extend(self.expected.start_anew());
        let start = Instant::now();
        tracer.sampler.watch_keys(&keys)?;
        self.paused_seconds += start.elapsed().as_secs_f64();
        self.read_holders(None).map(drop)
    }

    /// Gives the number of loaded classes.
    fn read_holders(&mut self, work: Option<&Work>) -> Result<u64, Halt> {
        let Some(tracer) = self.harness.tracer else { return Ok(0) };
        let reading = tracer.sampler.read()?;
        let expected = reading.sizes.get(self.watched.len()..).unwrap_or_default();
        self.expected.add(expected, work.map(|own| own.variant));
        for (id, sum) in self.watched.iter().zip(reading.sizes) {
            let Some(holder) = self.holders.get_mut(id) else { continue };
            if let Some((before, now)) = holder.sum_of_owners.zip(sum) {
                holder.size += now as i64 - before as i64;
            }
            holder.sum_of_owners = sum;
        }
        Ok(reading.classes)
    }

    /// Takes in the dump that `take` makes, and from then on watches the holders that have gained.
    pub(crate) fn dump(
        &mut self,
        evidence: &mut Evidence,
        session_ids: &SessionIds,
        take: impl FnOnce() -> Result<Dump, Halt>,
    ) -> Result<Census, Halt> {
        let start = Instant::now();
        let dump = take()?;
        (self.dumps, self.paused_seconds) =
            (self.dumps + 1, self.paused_seconds + start.elapsed().as_secs_f64());
        let census = self.harness.census(&dump, session_ids)?;
        drop(dump);
        let figures = self.harness.jvm.figures()?;
        let rounds = evidence.variants.iter().map(|variant| variant.repetitions).sum();
        self.harness.tell_checkpoint("the actions", rounds, &census, figures);

        let mut gains = self.read_counts_in(&census, &figures, evidence);
        if let Some(before) = self.last_census.replace(census.clone()) {
            self.read_holders_in(&before, &census, evidence);
            let app = self.harness.tracer.map(|tracer| tracer.app.loaded()).transpose()?;
            gains.extend(self.gains(&before, &census, app.as_ref(), evidence.gauges.len()));
        }
        let used = [
            census.live_bytes(),
            figures.descriptors,
            census.threads(),
            census.classes(),
            self.native.bytes as u64,
        ];
        // Direct memory has the heap's limit, unless it is given another.
        let Limits { heap_bytes, descriptors, .. } = self.limits;
        let most = [heap_bytes, descriptors, u64::MAX, u64::MAX, heap_bytes];
        let is_read =
            |id: GaugeId| evidence.gauges.get(id).is_some_and(|own| own.reading.is_some());
        let shown: Vec<_> = gains.iter().map(|&(id, gain, _)| (id, gain, is_read(id))).collect();
        evidence.add_dump(Dumped {
            seconds: start.elapsed().as_secs_f64(),
            used: Amounts(used.map(|amount| amount as f64)),
            free: Amounts(std::array::from_fn(|at| most[at].saturating_sub(used[at]) as f64)),
            long_lived_bytes: self.long_lived_bytes().unwrap_or(0.0),
            machine_bytes: self.limits.machine_bytes as f64,
            gains,
        });
        self.clear_candidates(&shown, evidence);
        let mut order = Vec::from_iter(&self.holders);
        order.sort_by_key(|(_, holder)| holder.growth.naming_order());
        for (place, (&id, holder)) in order.into_iter().enumerate() {
            evidence.gauges[id].facts.naming_order = place;
            evidence.add_reading(id, holder.size);
        }
        self.find_owners(evidence)?;
        self.read(evidence).map(|()| census)
    }

    /// Spares the trials of the variants that cannot have grown a holder which the dump has shown.
    fn clear_candidates(&mut self, gains: &[(GaugeId, u64, bool)], evidence: &mut Evidence) {
        for &(id, gain, was_read) in gains {
            let gauge = &mut evidence.gauges[id];
            let growth = self.growth(id).filter(|_| !was_read || !gauge.facts.is_live);
            let growers =
                growth.and_then(|own| self.expected.growers_of(&own.key(), gain, &gauge.facts));
            gauge.candidates.retain(|own, _| growers.as_ref().is_none_or(|all| all.contains(own)));
        }
        self.expected.forget_gains();
    }

    /// Those that have gained, and that no dump explains by itself.
    pub(crate) fn holders_to_expect(&self, evidence: &Evidence) -> Holders {
        let describe = |(&id, holder): (&GaugeId, &Holder)| {
            let gauge = &evidence.gauges[id];
            let grows = gauge.growers.iter().any(|&own| gauge.grows_with(&Work::whole(own)));
            (!gauge.facts.is_harmless()).then(|| (holder.growth.key(), !grows))
        };
        self.holders.iter().filter_map(describe).collect()
    }

    fn read_counts_in(
        &self,
        census: &Census,
        figures: &Figures,
        evidence: &mut Evidence,
    ) -> Vec<(GaugeId, u64, Facts)> {
        let mut gains = Vec::new();
        let is_in_dumps = |&(_, kind): &(_, Kind)| !self.is_live(kind) && kind != Kind::Native;
        for (id, kind) in COUNTS.into_iter().enumerate().filter(is_in_dumps) {
            let size = count(kind, figures, census.threads(), census.classes());
            let gain = evidence.gauges[id].reading.map_or(0, |(_, before)| size - before);
            evidence.add_reading(id, size);
            if gain >= LEAST_GAIN_IN_A_DUMP as i64 {
                gains.push((id, gain as u64, evidence.gauges[id].facts.clone()));
            }
        }
        gains
    }

    fn read_holders_in(&mut self, before: &Census, after: &Census, evidence: &mut Evidence) {
        let rounds = evidence.variants.iter().map(|variant| variant.since_dump).max().unwrap_or(0);
        for (&id, holder) in &mut self.holders {
            if !evidence.gauges[id].facts.is_live {
                holder.size += holder.growth.gain(before, after, rounds);
                evidence.add_reading(id, holder.size);
            }
        }
    }

    /// Without the names of the `app`'s classes, any but the JDK's may be its own.
    fn gains(
        &mut self,
        before: &Census,
        after: &Census,
        app: Option<&HashSet<String>>,
        mut next: GaugeId,
    ) -> Vec<(GaugeId, u64, Facts)> {
        let is_the_apps = |field: &&str| {
            app.zip(field.rsplit_once('.')).is_some_and(|(app, (class, _))| app.contains(class))
        };
        let in_app = |growth: &Growth| {
            is_the_apps(&growth.holder.as_str()) || (app.is_none() && !growth.in_jdk)
        };
        let mut ids = Vec::new();
        let mut all = heap::gains(before, after, LEAST_GAIN_IN_A_DUMP);
        all.retain(|growth| facts::is_worth_watching(growth, in_app(growth)));
        for growth in all {
            let (id, size) =
                (*self.ids.entry(growth.key()).or_insert(next), growth.size_in(after) as i64);
            if let Some(holder) = self.holders.get_mut(&id) {
                (holder.size, holder.growth) = (holder.size.max(size), growth);
            } else {
                self.holders.insert(id, Holder { growth, size, sum_of_owners: None });
                next += 1;
            }
            ids.push(id);
        }
        let growth = |id: GaugeId| &self.holders[&id].growth;
        let gain = |&id: &GaugeId| {
            // A database replaces its pages with each change, and needs no closer look.
            let is_live = self.harness.tracer.is_some()
                && growth(id).nature != Nature::Database
                && !growth(id).is_per_class();
            let mut facts = facts::of_holder(growth(id), is_live);
            facts.in_app = in_app(growth(id));
            facts.app_field = growth(id).fields().rfind(is_the_apps).map(Into::into);
            facts.in_server &= !facts.in_app || app.is_none();
            let shares =
                |other: &&GaugeId| **other != id && growth(id).shares_cause_with(growth(**other));
            facts.same_objects = ids.iter().filter(shares).copied().collect();
            (id, growth(id).per_round as u64, facts)
        };
        ids.iter().map(gain).collect()
    }
}

fn count(kind: Kind, figures: &Figures, threads: u64, classes: u64) -> i64 {
    let size = match kind {
        Kind::File => figures.descriptors.saturating_sub(figures.sockets),
        Kind::Socket => figures.sockets,
        Kind::Thread => threads,
        _ => classes,
    };
    size as i64
}
