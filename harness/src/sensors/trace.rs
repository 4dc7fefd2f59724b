//! Finds the stack that makes what each suspect holds.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use heap::{Allocation, Census, Growth, Keeper, Nearness};
use jvm_probe::{AppClasses, Bound, Jvm, Sampler};
use run::{Frame, Kind};

use crate::evidence::{Code, Evidence, Facts, Site, Store, Work};

const MAX_FRAMES: usize = 40;
const JDK_PACKAGES: &[&str] = &["java.", "javax.", "jdk.", "sun.", "com.sun."];
/// The source files that Jasper writes.
const GENERATED: &[&str] = &["_jsp.java", "_jspx.java", "_tag.java", "_tagx.java"];
/// A frame that calls one of these only passes the request on.
const PASSING_ON: &[&str] = &["doFilter", "proceed"];

/// The agents that read holders live, and tell where objects are made and what the code does with
/// them. Dropping it leaves them idle.
pub struct Tracer<'a> {
    pub(crate) sampler: Sampler<'a>,
    pub(crate) app: AppClasses<'a>,
    pub(crate) jvm: &'a Jvm,
}

impl<'a> Tracer<'a> {
    /// Loads the agents. `packages` are the app's own; with none, its classes are recognised.
    pub fn new(jvm: &'a Jvm, packages: &[String]) -> Result<Self, jvm_probe::Error> {
        Ok(Self { sampler: jvm.sampler()?, app: jvm.app_classes(packages)?, jvm })
    }

    /// If it `follows`, [`Self::note_line_runs`] tells from then on which of those lines run.
    pub(crate) fn code_of(&self, facts: &Facts, follows: bool) -> Result<Code, jvm_probe::Error> {
        let structure = self.app.structure(&facts.name, facts.depth)?;
        let (bound, stores, removals) = (structure.bound, structure.stores, structure.removals);
        let mut code = Code { bound, stores, removals, ..Code::default() };
        if follows && facts.is_telling() && !matches!(bound, Bound::Limit(_) | Bound::Expires) {
            let followed = self.app.follow_last_structure()?;
            code.follows_removals = code.removals.iter().all(|own| followed.contains(own));
        }
        code.stores.dedup();
        code.removals.dedup();
        self.map_to_sources(code.stores.iter_mut().chain(&mut code.removals))?;
        Ok(code)
    }

    /// Notes which stores and removals have run since the last call, and in which work.
    pub(crate) fn note_line_runs(
        &self,
        evidence: &mut Evidence,
        work: Option<&Work>,
    ) -> Result<(), jvm_probe::Error> {
        let mut codes = evidence.gauges.iter().filter_map(|gauge| gauge.code.as_ref());
        if codes.all(|code| code.stores.is_empty() && code.removals.is_empty()) {
            return Ok(());
        }
        let (rounds, mut stores) = (evidence.last_repetitions(), HashMap::<_, Vec<_>>::new());
        for mut runs in self.app.take_line_runs()? {
            let stack = site_of(&runs.stack, &marked_in(&runs.stack), Some(self))?.made_at;
            self.map_to_sources([&mut runs.line].into_iter())?;
            let times_in_a_round = runs.times as f64 / rounds.max(1) as f64;
            let store = Store { stack, times_in_a_round, request: runs.request };
            for (id, gauge) in evidence.gauges.iter_mut().enumerate() {
                let Some(code) = &mut gauge.code else { continue };
                code.has_removed |= code.removals.contains(&runs.line);
                if code.stores.contains(&runs.line) {
                    stores.entry(id).or_default().push(store.clone());
                }
            }
        }
        let Some(work) = work.filter(|_| rounds > 0) else { return Ok(()) };
        for (id, gauge) in evidence.gauges.iter_mut().enumerate() {
            if let Some(all) = stores.remove(&id) {
                gauge.stores.insert(work.clone(), Store::merged(all));
            } else if gauge.code.as_ref().is_some_and(|code| !code.stores.is_empty()) {
                gauge.stores.entry(work.clone()).or_default();
            }
        }
        Ok(())
    }

    pub(crate) fn map_to_sources<'f>(
        &self,
        frames: impl Iterator<Item = &'f mut Frame>,
    ) -> Result<(), jvm_probe::Error> {
        let is_generated = |frame: &&mut Frame| {
            frame.file.as_ref().is_some_and(|file| GENERATED.iter().any(|end| file.ends_with(end)))
        };
        frames.filter(is_generated).try_for_each(|frame| self.app.map_to_source(frame))
    }
}

/// Parts of the signatures of the objects whose stacks can show where a gauge is grown.
pub(crate) fn telling_classes(kind: Kind, growth: Option<&Growth>) -> Vec<String> {
    let last = growth.and_then(|growth| growth.path.last()?.rsplit(": ").next());
    let classes: &[&str] = match (kind, last) {
        (Kind::Thread, _) => &["Thread"],
        (Kind::Classloader, _) => &["/Class;", "Loader"],
        (Kind::File | Kind::Socket, _) => &["/FileDescriptor;", "DirectoryStream"],
        (_, Some(name)) if name != "array" && !name.ends_with("[]") => {
            // A lambda's name goes on with a number.
            let end = if name.ends_with("$$Lambda") { "" } else { ";" };
            &[&format!("{name}{end}"), "Node;", "Entry;"]
        }
        _ => &["[", "Node;", "Entry;"],
    };
    classes.iter().map(|&class| class.into()).collect()
}

/// What is left of the objects that were made while a trace ran.
pub(crate) struct Trace {
    pub(crate) census: Census,
    pub(crate) stacks: HashMap<u32, Vec<Frame>>,
    /// For each stack, the number of the batch that was running.
    pub(crate) tags: HashMap<u32, u32>,
    pub(crate) app: HashSet<String>,
}

/// The objects whose stacks have one first frame, and are alike to their keeper.
struct Origin {
    frames: Vec<Frame>,
    is_the_apps: bool,
    nearness: Nearness,
    objects: u64,
    bytes: u64,
}

impl Trace {
    /// The best stack for what `keepers` gained in the batch with this tag, which added about
    /// `gain` entries. `before` is what earlier traces gave.
    pub(crate) fn site(
        &self,
        facts: &Facts,
        keepers: &[Keeper],
        (tag, gain): (u32, u64),
        before: Site,
    ) -> Site {
        let is_of_the_batch = |own: &&Allocation| self.tags.get(&own.stack) == Some(&tag);
        let kept = keepers.iter().flat_map(|keeper| self.census.allocations(keeper));
        let mut site = Site { attempts: before.attempts + 1, ..before };
        let mut sites = self.sites(kept.filter(is_of_the_batch), facts.kind);
        // What was made once is lazy set-up, unless it is the collection's own array.
        let expected = (gain / 4).clamp(2, 8);
        let is_regular = |site: &Origin| site.objects >= expected;
        sites.sort_by_key(|site| {
            let order = (!is_regular(site), !site.is_the_apps, site.nearness, Reverse(site.bytes));
            (order, site.frames[0].class.clone(), site.frames[0].line)
        });
        let Some(best) = sites.first() else { return site };
        let is_sure =
            is_regular(best) || (facts.holds_nothing_new() && best.nearness != Nearness::Inner);
        if is_sure || best.is_the_apps {
            site.made_at = best.frames.iter().take(MAX_FRAMES).cloned().collect();
            let regular = sites.iter().filter(|site| is_regular(site) || !is_regular(best));
            site.first_frames = regular.map(|site| site.frames[0].clone()).collect();
        }
        if matches!(facts.kind, Kind::File | Kind::Socket) {
            let is_lost = |site: &Origin| {
                site.objects >= expected.max(gain / 2) && site.frames[0] == best.frames[0]
            };
            let is_opened = |own: &&Allocation| {
                self.stacks.get(&own.stack).is_some_and(|stack| !is_accepted(stack))
            };
            let dropped = self.census.allocations(&Keeper::AbandonedDescriptors).iter();
            let dropped = dropped.filter(is_of_the_batch).filter(is_opened);
            site.is_abandoned = self.sites(dropped, facts.kind).iter().any(is_lost);
        }
        site.is_sure = is_sure;
        site
    }

    fn sites<'s>(
        &self,
        allocations: impl Iterator<Item = &'s Allocation>,
        kind: Kind,
    ) -> Vec<Origin> {
        let mut allocations: Vec<&Allocation> = allocations.collect();
        allocations.sort_by_key(|allocation| Reverse((allocation.bytes, allocation.objects)));
        let mut sites: Vec<Origin> = Vec::new();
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
                None => sites.push(Origin { frames, is_the_apps, nearness, objects, bytes }),
            }
        }
        sites
    }
}

/// Whether it makes the socket of a client's connection. Clients close several of those at once, and
/// a dump does not show that a socket is closed, so only more rounds tell whether they leak.
fn is_accepted(stack: &[Frame]) -> bool {
    let accepts = |frame: &Frame| frame.class.contains("ServerSocket") && frame.method == "accept";
    stack.iter().take(8).any(accepts)
}

/// The app's classes in a stack whose frames the Java agent has marked.
pub(super) fn marked_in(stack: &[Frame]) -> HashSet<String> {
    stack.iter().filter(|frame| frame.in_app).map(|frame| frame.class.clone()).collect()
}

/// The site of what one stack takes.
pub(super) fn site_of(
    stack: &[Frame],
    app: &HashSet<String>,
    tracer: Option<&Tracer>,
) -> Result<Site, jvm_probe::Error> {
    let (mut made_at, _) = ordered(stack, app);
    made_at.truncate(MAX_FRAMES);
    tracer.map(|tracer| tracer.map_to_sources(made_at.iter_mut())).transpose()?;
    let first_frames = made_at.iter().take(1).cloned().collect();
    Ok(Site { made_at, first_frames, is_sure: true, ..Site::default() })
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
    fn a_clients_connection_is_told_from_a_socket_that_the_app_opens() {
        let stack = |calls: &[(&str, &str)]| {
            let frame = |&(class, method): &(&str, &str)| {
                let mut frame = Frame::default();
                (frame.class, frame.method) = (class.into(), method.into());
                frame
            };
            calls.iter().map(frame).collect::<Vec<_>>()
        };
        let channel = "sun.nio.ch.ServerSocketChannelImpl";
        assert!(is_accepted(&stack(&[(channel, "implAccept"), (channel, "accept")])));
        assert!(!is_accepted(&stack(&[("java.net.Socket", "<init>"), ("shop.Mailer", "accept")])));
    }
}
