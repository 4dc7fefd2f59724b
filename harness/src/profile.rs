//! Measures what one round of a workload costs.

use std::time::{Duration, Instant};

use heap::{Checkpoint, SessionIds};
use jvm_probe::{Counters, Counts, Figures};
use run::{Finding, Stage, Verdict};

use crate::judge::judge_growth;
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
        self.profile_with(workload, counters, true)
    }

    /// The same with no dump, and so without `free`, `survived_bytes` and `growth`.
    pub fn profile_without_dumps(
        &self,
        workload: &mut dyn Workload,
        counters: Option<&mut Counters>,
    ) -> Profile {
        self.profile_with(workload, counters, false)
    }

    fn profile_with(
        &self,
        workload: &mut dyn Workload,
        counters: Option<&mut Counters>,
        dumps: bool,
    ) -> Profile {
        let (mut profile, mut history) = (Profile::default(), Vec::new());
        let measured =
            self.measure(workload, counters, dumps.then_some(&mut history), &mut profile);
        workload.tear_down();
        profile.halt = measured.err().map(|halt| self.explain(halt, false));
        let rounds = history.last().map_or(0, |last| last.round);
        let growth = heap::growth(&history);
        profile.growth = growth.iter().filter_map(|own| judge_growth(own, rounds, false)).collect();
        let open = profile.growth.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
        profile.survived_bytes =
            open.filter_map(|finding| finding.bytes_per_round).fold(0.0, |a, b| a + b);
        profile
    }

    fn measure(
        &self,
        workload: &mut dyn Workload,
        mut counters: Option<&mut Counters>,
        mut history: Option<&mut Vec<Checkpoint>>,
        profile: &mut Profile,
    ) -> Result<(), Halt> {
        self.may_go_on()?;
        self.show_progress(Stage::Profile, workload.name(), 0);
        workload.set_up()?;
        let mut dump = |workload: &dyn Workload, round: u32| -> Result<(), Halt> {
            let Some(history) = &mut history else { return Ok(()) };
            let ids: SessionIds = workload.session_ids().into_iter().collect();
            let ids = if workload.sees_all_sessions() { ids } else { ids.as_examples() };
            let census = self.census(&self.jvm.dump_heap()?, &ids)?;
            self.tell_checkpoint(workload.name(), round.into(), &census, self.jvm.figures()?);
            history.push(Checkpoint::new(round.into(), census));
            Ok(())
        };
        dump(workload, 0)?;
        let mut read = || counters.as_mut().map(|counters| counters.read()).transpose();
        let before = read()?;
        let mut handles = u64::MAX;
        for round in 1..=ROUNDS {
            self.may_go_on()?;
            let (start, earlier) = (Instant::now(), self.jvm.figures()?);
            workload.run_rounds(1, Sessions::Kept)?;
            profile.elapsed += start.elapsed() / ROUNDS;
            let figures = self.jvm.figures()?;
            profile.cpu_time += figures.cpu_time.saturating_sub(earlier.cpu_time) / ROUNDS;
            let open = |figures: &Figures| figures.descriptors + figures.threads;
            handles = handles.min(open(&figures).saturating_sub(open(&earlier)));
            profile.resident_bytes = figures.resident_bytes;
            (profile.threads, profile.descriptors) = (figures.threads, figures.descriptors);
            dump(workload, round)?;
        }
        profile.handles = handles;
        if let Some((before, after)) = before.zip(read()?) {
            count(history.as_deref().map_or(&[], Vec::as_slice), &before, &after, profile);
        }
        Ok(())
    }
}

fn count(history: &[Checkpoint], before: &Counts, after: &Counts, profile: &mut Profile) {
    let a_round = |total: u64| Some(total as f64 / f64::from(ROUNDS));
    let live = |at: Option<&Checkpoint>, class| at.map_or(0, |at| at.census.instances_of(class));
    let (mut made, mut freed) = (0, 0);
    for (class, count) in &after.objects {
        let new = count.saturating_sub(before.objects.get(class).copied().unwrap_or(0));
        let kept = live(history.last(), class).saturating_sub(live(history.first(), class));
        made += new;
        freed += new.saturating_sub(kept);
    }
    (profile.new, profile.free) = (a_round(made), a_round(freed).filter(|_| !history.is_empty()));
    profile.new_array = a_round(after.arrays.saturating_sub(before.arrays));
    profile.open = a_round(after.opens.saturating_sub(before.opens));
    profile.close = a_round(after.closes.saturating_sub(before.closes));
}
