//! Finds the fewest steps and inputs that grow each suspect, by repeating parts of the round.

use std::collections::{BTreeSet, HashMap};

use heap::{Growth, Nature, Unit};
use run::Finding;

use crate::gauge::Gauge;
use crate::room::Amounts;
use crate::screen::Pace;
use crate::watch::{History, Rounds, Watch};
use crate::{Halt, Outline, Part, Suspect, verdict};

/// The steps before a part run once, and must not pass for its growth.
const SHARE_OF_RATE: f64 = 0.45;
const MAX_STEP_TRIALS: usize = 48;
const MAX_INPUT_TRIALS: usize = 8;

/// Sets each suspect's part. Those that turn out to grow only with sessions become findings.
pub(crate) fn narrow(
    watch: &mut Watch,
    suspects: &mut Vec<Suspect>,
    growing: &[Growth],
    pace: Pace,
) -> Result<Vec<Finding>, Halt> {
    let outline = watch.workload.outline();
    if outline.steps.is_empty() || pace.trial == 0 {
        return Ok(Vec::new());
    }
    // A rare gain must still show in a trial.
    let slowest = suspects.iter().map(|suspect| suspect.per_round).fold(1.0, f64::min);
    let rounds = (pace.trial as f64 / slowest.max(0.125)).round() as u64;
    let mut trials = Trials { watch, outline: &outline, rounds, done: HashMap::new() };
    for suspect in std::mem::take(suspects) {
        suspects.extend(trials.split_by_step(suspect)?);
    }
    let (mut findings, mut index) = (Vec::new(), 0);
    while let Some(suspect) = suspects.get_mut(index) {
        let whole = trials.whole_part(suspect)?;
        let part = trials.smallest_part(suspect, &whole)?;
        let Some(trial) = trials.run(&part)?.map(|history| history.intervals()[0]) else {
            index += 1;
            continue;
        };
        let is_store = |growth: &&Growth| growth.nature == Nature::Sessions;
        let mut stores =
            growing.iter().filter(is_store).map(|store| Gauge::Holder(store.clone().into()));
        // Where sessions pile up anyway, signing in again within one is as good as a new one.
        let signs_in = outline.steps[part.steps.end - 1].changes_session;
        if stores.any(|store| signs_in || store.rate(trial) >= 0.5)
            && let Some(growth) = suspect.gauge.growth()
        {
            findings.extend(verdict::judge_as_session(growth, suspect.rounds()));
            suspects.remove(index);
            continue;
        }
        if suspect.gauge.rate(trial) >= suspect.per_round * SHARE_OF_RATE {
            let is_probe = |input| outline.steps.iter().any(|step| step.probes.contains(input));
            if part.inputs.iter().any(is_probe) {
                suspect.slow_down_to(suspect.gauge.rate(trial));
            }
            suspect.part_rate = suspect.gauge.rate(trial).min(suspect.per_round);
            suspect.step = Some(outline.steps[part.steps.end - 1].name.clone());
            suspect.inputs = part.inputs.iter().cloned().collect();
            let cost = Amounts::cost(trial, growing);
            if !trials.leaves_things_behind(&part, growing) {
                (suspect.cost, suspect.part) = (cost, Some(part));
            } else if suspect.part.is_none() {
                suspect.part = Some(whole);
            }
        }
        index += 1;
    }
    Ok(findings)
}

struct Trials<'t, 'a> {
    watch: &'t mut Watch<'a>,
    outline: &'t Outline,
    rounds: u64,
    /// `None` for a part that the app does not take by itself. One trial serves all suspects.
    done: HashMap<Part, Option<History>>,
}

impl Trials<'_, '_> {
    /// Several steps may add to one of the process's counts or the JDK's caches, each for a cause
    /// of its own.
    fn split_by_step(&mut self, suspect: Suspect) -> Result<Vec<Suspect>, Halt> {
        let mut each = Vec::new();
        let is_shared = suspect
            .gauge
            .growth()
            .is_none_or(|growth| growth.in_jdk && self.outline.steps.len() > 1);
        if is_shared && self.outline.steps.len() <= MAX_STEP_TRIALS {
            for step in 0..self.outline.steps.len() {
                let part = self.outline.part(step..step + 1);
                let per_round =
                    self.run(&part)?.map_or(0.0, |h| suspect.gauge.rate(h.intervals()[0]));
                // The steps before it run once, and may add as much to a cache as a whole round does.
                let set_up = if suspect.gauge.growth().is_some() {
                    suspect.per_round / self.rounds as f64
                } else {
                    0.0
                };
                if per_round >= (suspect.per_round.min(1.0) * SHARE_OF_RATE).max(2.0 * set_up) {
                    let per_round = if per_round > 0.8 { per_round.round() } else { per_round };
                    each.push(Suspect { per_round, part: Some(part), ..suspect.clone() });
                }
            }
        }
        Ok(if each.is_empty() { vec![suspect] } else { each })
    }

    /// All its steps, without the probes if it grows without them; its rates are then a user's.
    fn whole_part(&mut self, suspect: &mut Suspect) -> Result<Part, Halt> {
        let steps =
            suspect.part.as_ref().map_or(0..self.outline.steps.len(), |part| part.steps.clone());
        let probed = self.outline.part(steps);
        let mut plain = probed.clone();
        let probes = self.outline.steps.iter().flat_map(|step| &step.probes);
        probes.for_each(|probe| _ = plain.inputs.remove(probe));
        if plain == probed {
            return Ok(plain);
        }
        let rate =
            self.run(&plain)?.map_or(0.0, |history| suspect.gauge.rate(history.intervals()[0]));
        // A step has a few probes at most.
        if rate < suspect.per_round / 8.0 {
            return Ok(probed);
        }
        suspect.slow_down_to(rate);
        Ok(plain)
    }

    fn smallest_part(&mut self, suspect: &Suspect, whole: &Part) -> Result<Part, Halt> {
        let (all, outline) = (whole.steps.clone(), self.outline);
        if suspect.gauge.jumps() && suspect.sizes.windows(2).any(|pair| pair[0].1 == pair[1].1) {
            return Ok(whole.clone());
        }
        let part_of = |steps| {
            let mut part = outline.part(steps);
            part.inputs.retain(|input| whole.inputs.contains(input));
            part
        };
        let end = all.start
            + 1
            + self
                .least(all.len() - 1, suspect, |more| part_of(all.start..all.start + 1 + more))?;
        // Mostly the step needs none before it, and no new input.
        let bare = Part { steps: end - 1..end, inputs: BTreeSet::new() };
        if self.grows(suspect, &bare)? {
            return Ok(bare);
        }
        let start = match self.grows(suspect, &part_of(end - 1..end))? {
            true => end - 1,
            false => {
                end - 1
                    - self
                        .least(end - 1 - all.start, suspect, |more| part_of(end - 1 - more..end))?
            }
        };
        let part = part_of(start..end);
        let mut inputs: Vec<&String> = part.inputs.iter().collect();
        // The later names are the likelier: typed values, then addresses, then headers.
        inputs.reverse();
        let alone =
            inputs.into_iter().take(MAX_INPUT_TRIALS).map(|input| BTreeSet::from([input.clone()]));
        for inputs in std::iter::once(BTreeSet::new()).chain(alone) {
            let fewer = Part { inputs, ..part.clone() };
            if self.grows(suspect, &fewer)? {
                return Ok(fewer);
            }
        }
        Ok(part)
    }

    /// Whether the part piles up what whole rounds clear away, as opening without closing does.
    fn leaves_things_behind(&self, part: &Part, growing: &[Growth]) -> bool {
        let is_new = |own: &Growth| {
            growing.iter().all(|known| {
                known.holder != own.holder && !known.also_held_by.contains(&own.holder)
            })
        };
        let piles_up = |own: &Growth| {
            own.nature == Nature::Open
                && own.unit == Unit::Entries
                && !own.in_jdk
                && own.per_round >= 0.9
        };
        self.done[part].iter().flat_map(History::growth).any(|own| piles_up(&own) && is_new(&own))
    }

    /// The least number up to `most` whose part grows the suspect; that of `most` is known to.
    fn least(
        &mut self,
        most: usize,
        suspect: &Suspect,
        part: impl Fn(usize) -> Part,
    ) -> Result<usize, Halt> {
        let (mut low, mut high) = (0, most);
        while low < high {
            let middle = low.midpoint(high);
            match self.grows(suspect, &part(middle))? {
                true => high = middle,
                false => low = middle + 1,
            }
        }
        Ok(high)
    }

    fn grows(&mut self, suspect: &Suspect, part: &Part) -> Result<bool, Halt> {
        let rate =
            self.run(part)?.map_or(0.0, |history| suspect.gauge.rate(history.intervals()[0]));
        Ok(rate >= suspect.per_round * SHARE_OF_RATE)
    }

    fn run(&mut self, part: &Part) -> Result<Option<&History>, Halt> {
        if !self.done.contains_key(part) {
            self.watch.restart()?;
            let history = match self.watch.advance(self.rounds, Rounds::Of(part)) {
                Ok(()) => Some(self.watch.restart()?),
                Err(halt) if halt.ends_the_run() => return Err(halt),
                Err(_) => None,
            };
            self.done.insert(part.clone(), history);
        }
        Ok(self.done[part].as_ref())
    }
}
