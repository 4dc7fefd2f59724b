//! Finds the stack that makes what each suspect holds.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use heap::{Allocation, Census, Keeper, Nearness};
use jvm_probe::{AppClasses, Jvm, Sampler};
use run::{Frame, Kind};

use crate::attempts::{self, Open};
use crate::screen::Pace;
use crate::watch::{Rounds, Watch};
use crate::{Halt, Part, Sessions, Suspect};

const TIME_FOR_AN_ATTEMPT: Duration = Duration::from_secs(8);
/// An attempt has these, however long they take.
const FEWEST_ROUNDS: u64 = 2;
/// From the second attempt on, smaller objects are left out where only a new array can tell.
const ARRAY_BYTES: u64 = 256;
const MAX_FRAMES: usize = 40;
const JDK_PACKAGES: &[&str] = &["java.", "javax.", "jdk.", "sun.", "com.sun."];
/// The source files that Jasper writes.
const GENERATED: &[&str] = &["_jsp.java", "_jspx.java", "_tag.java", "_tagx.java"];
/// A frame that calls one of these only passes the request on.
const PASSING_ON: &[&str] = &["doFilter", "proceed"];

/// The agents that tell where objects are made. Dropping it leaves them idle.
pub struct Tracer<'a> {
    sampler: Sampler<'a>,
    app: AppClasses<'a>,
}

impl<'a> Tracer<'a> {
    /// Loads the agents. `packages` are the app's own; with none, its classes are recognised.
    pub fn new(jvm: &'a Jvm, packages: &[String]) -> Result<Self, jvm_probe::Error> {
        Ok(Self { sampler: jvm.sampler()?, app: jvm.app_classes(packages)? })
    }

    pub(crate) fn trace(
        &self,
        watch: &mut Watch,
        suspects: &mut [Suspect],
        pace: Pace,
    ) -> Result<(), Halt> {
        let (mut is_settled, mut is_too_slow) = (vec![false; suspects.len()], false);
        for attempt in 0.. {
            let open = suspects.iter().enumerate().filter(|(index, _)| !is_settled[*index]);
            let open = open.map(|(index, suspect)| Open {
                index,
                bytes: suspect.cost.0[0],
                takes_handles: suspect.cost.0[1..] != [0.0; 3],
                holds_nothing_new: holds_nothing_new(suspect),
            });
            let Some((open, rounds)) = attempts::plan(attempt, pace.trial, open.collect()) else {
                break;
            };
            let needs_only_arrays = attempt > 0 && open.iter().all(|own| own.holds_nothing_new);
            let min_bytes = if needs_only_arrays { ARRAY_BYTES } else { 0 };
            if is_too_slow && min_bytes == 0 {
                break;
            }
            let parts: HashSet<Option<Part>> =
                open.iter().map(|own| suspects[own.index].part.clone()).collect();
            let sample = match self.sample(watch, &parts, rounds, min_bytes) {
                Err(halt) if !halt.ends_the_run() => {
                    watch
                        .harness
                        .run
                        .notice(format!("{}: no line is known: {halt}", watch.workload.name()));
                    break;
                }
                other => other?,
            };
            // Another attempt would get no more rounds, and they may take minutes.
            is_too_slow = sample.rounds < rounds && sample.rounds <= FEWEST_ROUNDS;
            for Open { index, .. } in open {
                is_settled[index] = sample.locate(&mut suspects[index], attempt == 0);
            }
        }
        let frames = suspects.iter_mut().flat_map(|s| s.made_at.iter_mut().chain(&mut s.sites));
        let is_generated = |frame: &&mut Frame| {
            frame.file.as_ref().is_some_and(|file| GENERATED.iter().any(|end| file.ends_with(end)))
        };
        Ok(frames.filter(is_generated).try_for_each(|frame| self.app.map_to_source(frame))?)
    }

    fn sample(
        &self,
        watch: &mut Watch,
        parts: &HashSet<Option<Part>>,
        rounds: u64,
        min_bytes: u64,
    ) -> Result<Sample, Halt> {
        let explain = |error| match error {
            jvm_probe::Error::Sampler(_) | jvm_probe::Error::Agent(_) => {
                Halt::Failed(error.to_string())
            }
            other => other.into(),
        };
        let (sampling, start) = (self.sampler.start(min_bytes).map_err(explain)?, Instant::now());
        let mut done = 0;
        while done < rounds && (done < FEWEST_ROUNDS || start.elapsed() < TIME_FOR_AN_ATTEMPT) {
            for part in parts {
                watch.run(1, part.as_ref().map_or(Rounds::Whole(Sessions::Kept), Rounds::Of))?;
            }
            done += 1;
        }
        let survivors = sampling.finish().map_err(explain)?;
        let census = watch.harness.census(&survivors.dump, &Default::default())?;
        let app = self.app.loaded().map_err(explain)?;
        Ok(Sample { census, stacks: survivors.stacks, app, rounds: done })
    }
}

struct Sample {
    census: Census,
    stacks: HashMap<u32, Vec<Frame>>,
    app: HashSet<String>,
    rounds: u64,
}

/// The objects whose stacks have one first frame, and are alike to their keeper.
struct Site {
    frames: Vec<Frame>,
    is_the_apps: bool,
    nearness: Nearness,
    objects: u64,
    bytes: u64,
}

impl Sample {
    /// Gives the suspect the best stack, and says whether more rounds could not give a better one.
    fn locate(&self, suspect: &mut Suspect, is_first: bool) -> bool {
        let kind = suspect.gauge.kind();
        let sites_of = |keepers: &[Keeper]| {
            self.sites(keepers.iter().flat_map(|k| self.census.allocations(k)), kind)
        };
        let mut sites = sites_of(&suspect.gauge.keepers());
        // What was made once is lazy set-up, unless it is the collection's own array.
        let expected =
            (self.rounds as f64 * suspect.part_rate.min(1.0) / 4.0).clamp(2.0, 8.0) as u64;
        let is_regular = |site: &Site| site.objects >= expected;
        sites.sort_by_key(|site| {
            let order = (!is_regular(site), !site.is_the_apps, site.nearness, Reverse(site.bytes));
            (order, site.frames[0].class.clone(), site.frames[0].line)
        });
        let Some(best) = sites.first() else { return false };
        let is_sure =
            is_regular(best) || (holds_nothing_new(suspect) && best.nearness != Nearness::Inner);
        if is_sure || best.is_the_apps {
            suspect.made_at = best.frames.iter().take(MAX_FRAMES).cloned().collect();
            let regular = sites.iter().filter(|site| is_regular(site) || !is_regular(best));
            suspect.sites = regular.map(|site| site.frames[0].clone()).collect();
        }
        if matches!(kind, Kind::File | Kind::Socket) {
            let is_lost = |site: &Site| {
                site.objects >= expected.max(self.rounds / 2) && site.frames[0] == best.frames[0]
            };
            suspect.is_abandoned = sites_of(&[Keeper::AbandonedDescriptors]).iter().any(is_lost);
        }
        let is_doubtful = has_missed_elements(best, &sites)
            || (kind == Kind::Heap && is_a_mere_part(best, &sites));
        is_sure && !(is_first && is_doubtful)
    }

    fn sites<'s>(
        &self,
        allocations: impl Iterator<Item = &'s Allocation>,
        kind: Kind,
    ) -> Vec<Site> {
        let mut allocations: Vec<&Allocation> = allocations.collect();
        allocations.sort_by_key(|allocation| Reverse((allocation.bytes, allocation.objects)));
        let mut sites: Vec<Site> = Vec::new();
        for allocation in allocations {
            let Some(stack) = self.stacks.get(&allocation.stack).filter(|stack| !stack.is_empty())
            else {
                continue;
            };
            let is_socket = stack.iter().take(8).any(|frame| frame.class.contains("Socket"));
            if matches!(kind, Kind::File | Kind::Socket) && is_socket != (kind == Kind::Socket) {
                continue;
            }
            let (frames, is_the_apps) = ordered(stack, &self.app);
            let Allocation { nearness, objects, bytes, .. } = *allocation;
            match sites
                .iter_mut()
                .find(|site| site.frames[0] == frames[0] && site.nearness == nearness)
            {
                Some(site) => {
                    (site.objects, site.bytes) = (site.objects + objects, site.bytes + bytes)
                }
                None => sites.push(Site { frames, is_the_apps, nearness, objects, bytes }),
            }
        }
        sites
    }
}

fn holds_nothing_new(suspect: &Suspect) -> bool {
    suspect.gauge.growth().is_some_and(|growth| growth.bytes_per_round < growth.per_round * 12.0)
}

/// Whether `best` only stores objects whose making was missed. A thread's first sample is likely
/// to be a large object, such as an element's array, and the element is made ahead of that.
fn has_missed_elements(best: &Site, sites: &[Site]) -> bool {
    best.nearness == Nearness::Structure
        && sites.iter().filter(|site| site.is_the_apps).any(|site| match site.nearness {
            Nearness::Element(_) => true,
            Nearness::Inner => site.bytes > 4 * best.bytes,
            _ => false,
        })
}

/// Whether `best` may lead only by its number of objects. An element can own several, so they look
/// regular while the samples of the elements themselves are still too few.
fn is_a_mere_part(best: &Site, sites: &[Site]) -> bool {
    let tells_more =
        |site: &Site| site.is_the_apps && (!best.is_the_apps || site.nearness < best.nearness);
    best.nearness == Nearness::Inner || sites.iter().any(tells_more)
}

/// The app's frames and then the others, each innermost first; and whether there is one of the
/// app's. Without one, the JDK's innermost frames are left out.
fn ordered(stack: &[Frame], app: &HashSet<String>) -> (Vec<Frame>, bool) {
    let passes_on =
        |index: usize| index > 0 && PASSING_ON.contains(&stack[index - 1].method.as_str());
    let end = (0..stack.len()).find(|&index| passes_on(index)).unwrap_or(stack.len());
    let (own, others): (Vec<_>, Vec<_>) =
        (0..stack.len()).partition(|&index| index < end && app.contains(&stack[index].class));
    let is_jdk =
        |&index: &usize| JDK_PACKAGES.iter().any(|package| stack[index].class.starts_with(package));
    let frame = |index: &usize| {
        let mut frame = stack[*index].clone();
        frame.in_app = own.contains(index);
        frame
    };
    let skipped = if own.is_empty() {
        others.iter().position(|index| !is_jdk(index)).unwrap_or(0)
    } else {
        0
    };
    (own.iter().chain(&others[skipped..]).map(frame).collect(), !own.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_trace_does_not_settle_for_what_an_element_owns() {
        let site = |is_the_apps, nearness| Site {
            frames: Vec::new(),
            is_the_apps,
            nearness,
            objects: 1,
            bytes: 24,
        };
        let (own, foreign) = (site(true, Nearness::Element(0)), site(false, Nearness::Element(0)));
        let (text, nested) = (site(false, Nearness::Inner), site(true, Nearness::Element(1)));

        assert!(is_a_mere_part(&text, &[]));
        assert!(!is_a_mere_part(&foreign, &[text]));
        assert!(is_a_mere_part(&foreign, &[site(true, Nearness::Inner)]));
        assert!(is_a_mere_part(&nested, std::slice::from_ref(&own)));
        assert!(!is_a_mere_part(&own, &[nested, foreign]));
    }
}
