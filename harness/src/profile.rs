//! Measures what one round of a workload costs.

use std::time::{Duration, Instant};

use jvm_probe::{Counters, Counts, Figures};
use run::{Finding, Stage, Verdict};

use crate::measure::Measurement;
use crate::verdict::judge;
use crate::watch::{Rounds, Watch};
use crate::{Halt, Harness, Sessions, Workload};

/// Two, so that what grows in both can be told from what is made once.
const ROUNDS: u32 = 2;

/// The averages of a round. The counts are `None` without the counting agent.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// Objects that the app's code made.
    pub new: Option<f64>,
    /// Those objects, less the growth in live objects of their classes.
    pub free: Option<f64>,
    /// Arrays that the app's code made.
    pub new_array: Option<f64>,
    /// Calls of methods named `open*`.
    pub open: Option<f64>,
    /// Calls of methods named `close*`.
    pub close: Option<f64>,
    /// The time that a round takes.
    pub elapsed: Duration,
    /// The bytes gained by holders that grew in each round and have no known limit.
    pub survived_bytes: f64,
    /// The descriptors and threads that each round left open, at least.
    pub handles: u64,
    /// The JVM's processor time.
    pub cpu_time: Duration,
    /// The JVM's memory in RAM afterwards.
    pub resident_bytes: u64,
    /// The JVM's threads afterwards.
    pub threads: u64,
    /// The JVM's descriptors afterwards.
    pub descriptors: u64,
    /// What grew. So few rounds call nothing a leak.
    pub growth: Vec<Finding>,
    /// Why the rounds stopped early; then only `growth` means anything.
    pub halt: Option<Halt>,
}

impl Harness<'_> {
    /// Measures two rounds of the workload, with a dump before and after each.
    pub fn profile(&self, workload: &mut dyn Workload, counters: Option<&mut Counters>) -> Profile {
        let mut watch = Watch::new(*self, workload, Stage::Profile);
        let mut profile = Profile::default();
        profile.halt = measure(&mut watch, counters, &mut profile).err();
        let rounds = watch.history.rounds();
        profile.growth = watch
            .history
            .growth()
            .iter()
            .filter_map(|growth| judge(growth, rounds, false))
            .collect();
        let open = profile.growth.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
        profile.survived_bytes =
            open.filter_map(|finding| finding.bytes_per_round).fold(0.0, |a, b| a + b);
        profile
    }
}

fn measure(
    watch: &mut Watch,
    mut counters: Option<&mut Counters>,
    profile: &mut Profile,
) -> Result<(), Halt> {
    watch.set_up()?;
    watch.measure()?;
    let mut read = || counters.as_mut().map(|counters| counters.read()).transpose();
    let before = read()?;
    let mut handles = u64::MAX;
    for _ in 0..ROUNDS {
        let (start, earlier) = (Instant::now(), watch.harness.jvm.figures()?);
        watch.run(1, Rounds::Whole(Sessions::Kept))?;
        profile.elapsed += start.elapsed() / ROUNDS;
        let figures = watch.harness.jvm.figures()?;
        profile.cpu_time += figures.cpu_time.saturating_sub(earlier.cpu_time) / ROUNDS;
        let open = |figures: &Figures| figures.descriptors + figures.threads;
        handles = handles.min(open(&figures).saturating_sub(open(&earlier)));
        profile.resident_bytes = figures.resident_bytes;
        (profile.threads, profile.descriptors) = (figures.threads, figures.descriptors);
        watch.measure()?;
    }
    profile.handles = handles;
    if let Some((before, after)) = before.zip(read()?) {
        count(watch, &before, &after, profile);
    }
    Ok(())
}

fn count(watch: &Watch, before: &Counts, after: &Counts, profile: &mut Profile) {
    let a_round = |total: u64| Some(total as f64 / f64::from(ROUNDS));
    let live = |at: Option<&(u64, Measurement)>, class| {
        at.map_or(0, |(_, at)| at.census.instances_of(class))
    };
    let (mut made, mut freed) = (0, 0);
    for (class, count) in &after.objects {
        let new = count.saturating_sub(before.objects.get(class).copied().unwrap_or(0));
        let kept = live(watch.history.0.last(), class)
            .saturating_sub(live(watch.history.0.first(), class));
        made += new;
        freed += new.saturating_sub(kept);
    }
    (profile.new, profile.free) = (a_round(made), a_round(freed));
    profile.new_array = a_round(after.arrays.saturating_sub(before.arrays));
    profile.open = a_round(after.opens.saturating_sub(before.opens));
    profile.close = a_round(after.closes.saturating_sub(before.closes));
}
