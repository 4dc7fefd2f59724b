//! Evidence and open questions in, the next command out. It has no clock and does no I/O.
//!
//! Cheap work that tells much comes first: new actions are screened, a dump names the holders that
//! have gained, and live readings tell which action grows which. What is left competes by the time
//! that it has had.

use std::collections::BTreeSet;

use run::{Provocation, Verdict};

use crate::evidence::{Activity, Evidence, GaugeId, Purpose, Variant, VariantId, Work};
use crate::judge::{Batch, Judgement, Need};
use crate::{Length, Sessions};

/// A first verdict should not wait for a long search.
const FIRST_SEARCH_SECONDS: f64 = 6.0;
/// Each search is followed by two dumps, so it lasts at least as long as this many.
const DUMPS_FOR_A_SEARCH: f64 = 6.0;
/// A suspect that is this close to its verdict goes before any search.
const SHORT_SECONDS: f64 = 5.0;
/// A verdict that lacks only its line or its last wait still gets these.
const SECONDS_AFTER_THE_BUDGET: f64 = 5.0;
const REPETITIONS_WITH_NEW_SESSIONS: u64 = 8;
/// What is left open may take up one of the server's threads each time.
const REPETITIONS_OF_A_PROVOCATION: u64 = 12;
const SECONDS_FOR_A_PROVOCATION: f64 = 0.2;
/// So that a wait for the app to notice something ends soon after it has.
const SECONDS_BETWEEN_LOOKS: f64 = 1.0;
const SOAK_INTERVALS: u64 = 8;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Command {
    /// Look for more actions, for about so many seconds.
    Search(f64),
    /// Read the live gauges after each batch, and dump the heap at the end if this is set.
    Repeat(Vec<Batch>, bool),
    /// The same with the allocations of at least so many bytes noted, for these gauges.
    Trace(Vec<(GaugeId, Batch, u64)>),
    /// Do nothing for so many seconds, and dump the heap then if this is set.
    Wait(f64, bool),
    Dump,
    /// Run it alone between two dumps.
    Weigh(Batch),
    ReadCode(Vec<GaugeId>),
    /// There is no time to find and test more actions.
    EndSearch,
    End,
}

pub(crate) fn next(evidence: &Evidence, judgement: &Judgement) -> Command {
    let scheduler = Scheduler { evidence, judgement };
    if evidence.ending.is_some() || evidence.seconds_left() < -SECONDS_AFTER_THE_BUDGET {
        return Command::End;
    } else if evidence.seconds_left() <= 0.0 {
        return scheduler.traces().or_else(|| scheduler.last_wait()).unwrap_or(Command::End);
    }
    let choices = [
        Scheduler::urgent_dump,
        Scheduler::screening,
        Scheduler::live_attribution,
        Scheduler::short_questions,
        Scheduler::attribution_by_dumps,
        Scheduler::traces,
        Scheduler::verdicts_and_search,
        Scheduler::patience,
        Scheduler::weighing,
        Scheduler::confirmation,
        Scheduler::soak,
    ];
    choices.iter().find_map(|choose| choose(&scheduler)).unwrap_or(Command::End)
}

struct Scheduler<'e> {
    evidence: &'e Evidence,
    judgement: &'e Judgement,
}

impl Scheduler<'_> {
    fn urgent_dump(&self) -> Option<Command> {
        let evidence = self.evidence;
        (evidence.first_dump.is_none() || evidence.is_heap_crowded).then_some(Command::Dump)
    }

    fn screening(&self) -> Option<Command> {
        let evidence = self.evidence;
        let variants = || evidence.variants.iter().enumerate();
        let has_provoked =
            variants().any(|(_, own)| own.provocation.is_some() && own.repetitions > 0);
        let new = self.unscreened().filter(|(_, own)| has_provoked || own.provocation.is_none());
        // What is screened and not dumped shows nothing, and its trials take as long again.
        let screened: f64 = evidence.periods[evidence.dumped_at..]
            .iter()
            .filter(|own| matches!(&own.activity, Activity::Repeated(run) if run.purpose == Purpose::Screen))
            .map(|own| own.seconds)
            .sum();
        // An "undo" that came later would empty a holder before any dump has shown it.
        let undo = new.clone().find(|(_, own)| own.listing.takes_back).map(|(id, _)| id);
        let next = undo.or_else(|| self.riskiest(new.map(|(id, _)| id)));
        if let Some(id) = next.filter(|_| evidence.seconds_to_spare() > screened) {
            return Some(Command::Repeat(vec![self.trial(id, Purpose::Screen)], false));
        }
        let awaits_dump =
            variants().any(|(_, own)| own.is_screened && own.dumps == 0 && own.since_dump > 0);
        awaits_dump.then_some(Command::Dump)
    }

    fn unscreened(&self) -> impl Iterator<Item = (VariantId, &Variant)> + Clone {
        let evidence = self.evidence;
        let is_due = |&(id, own): &(_, &Variant)| {
            !own.is_screened && !evidence.has_failed(id) && !evidence.is_left_out(id)
        };
        evidence.variants.iter().enumerate().filter(is_due)
    }

    /// Bad values and races may spoil the app's data, so they wait until all actions have been
    /// found and tested. Once one has run, the others are screened like any variant.
    fn first_provocation(&self) -> Option<Command> {
        let is_due = self.evidence.is_catalogue_complete && self.evidence.seconds_to_spare() > 0.0;
        let (id, _) = self.unscreened().find(|(_, own)| own.provocation.is_some() && is_due)?;
        Some(Command::Repeat(vec![self.trial(id, Purpose::Screen)], false))
    }

    fn live_attribution(&self) -> Option<Command> {
        let live = self.evidence.gauges.iter().filter(|gauge| gauge.facts.is_live);
        let all: BTreeSet<_> = live.flat_map(|gauge| gauge.candidates.keys().copied()).collect();
        let id = self.riskiest(all.into_iter().filter(|&id| !self.evidence.has_failed(id)))?;
        Some(Command::Repeat(vec![self.trial(id, Purpose::Trial)], false))
    }

    /// Halves the candidates that have grown a gauge together, until each is alone or cleared.
    fn attribution_by_dumps(&self) -> Option<Command> {
        let evidence = self.evidence;
        let mut unread = evidence.gauges.iter().filter(|gauge| !gauge.facts.is_live);
        let gauge = unread.find(|gauge| evidence.candidates(gauge).next().is_some())?;
        let mut group: Vec<VariantId> =
            evidence.candidates(gauge).filter(|id| gauge.growing_group.contains(id)).collect();
        group.truncate(group.len().div_ceil(2));
        if group.is_empty() {
            group = evidence.candidates(gauge).collect();
        }
        // Those that have just run for the live gauges need not run again.
        let is_first = gauge.growing_group.is_empty();
        group.retain(|&id| !is_first || evidence.variants[id].since_dump < 8);
        let batches = group.into_iter().map(|id| self.trial(id, Purpose::Trial));
        Some(Command::Repeat(batches.collect(), true))
    }

    fn short_questions(&self) -> Option<Command> {
        let unread = self.needs(|need| (*need == Need::Code).then_some(())).map(|(id, ())| id);
        let unread: BTreeSet<GaugeId> = unread.collect();
        if !unread.is_empty() {
            return Some(Command::ReadCode(unread.into_iter().collect()));
        }
        let trials =
            self.needs(|need| if let Need::Trial(batch) = need { Some(batch) } else { None });
        self.repeat(trials.collect()).or_else(|| {
            self.wait(
                |need| if let Need::FirstWait(seconds) = need { Some(*seconds) } else { None },
            )
        })
    }

    fn traces(&self) -> Option<Command> {
        let traces = self.needs(|need| match need {
            Need::Trace(batch, bytes) => Some((batch.clone().fitted(self.evidence), *bytes)),
            _ => None,
        });
        let traces: Vec<_> = traces.map(|(id, (batch, bytes))| (id, batch, bytes)).collect();
        (!traces.is_empty()).then_some(Command::Trace(traces))
    }

    fn verdicts_and_search(&self) -> Option<Command> {
        let evidence = self.evidence;
        let drives = self.needs(|need| match need {
            Need::Drive { batch, spent, rest } => {
                Some((if *rest <= SHORT_SECONDS { *rest } else { SHORT_SECONDS + spent }, batch))
            }
            _ => None,
        });
        let mut drives: Vec<_> = drives.collect();
        drives.sort_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b));
        let first_turn = drives.first().map_or(f64::MAX, |(_, (turn, _))| *turn);
        let drive = || self.repeat(drives.iter().map(|&(id, (_, batch))| (id, batch)).collect());
        if first_turn <= SHORT_SECONDS {
            return drive();
        }
        let mut controls =
            self.needs(|need| if let Need::Controls(all) = need { Some(all) } else { None });
        if let Some((id, batches)) = controls.next() {
            return Some(Command::Repeat(batches.clone(), !evidence.gauges[id].facts.is_live));
        }

        let searches = !evidence.is_catalogue_complete
            && SHORT_SECONDS + evidence.search_seconds / 8.0 < first_turn;
        let search = || searches.then(|| self.search());
        self.last_wait().or_else(search).or_else(|| self.first_provocation()).or_else(drive)
    }

    fn patience(&self) -> Option<Command> {
        let dump_seconds = self.evidence.last_dump.seconds;
        let (id, seconds) = self
            .needs(|need| if let Need::Patience(seconds) = need { Some(*seconds) } else { None })
            .min_by_key(|&(id, _)| !self.evidence.gauges[id].facts.is_live)?;
        let is_live = self.evidence.gauges[id].facts.is_live;
        let look = if is_live { SECONDS_BETWEEN_LOOKS } else { (20.0 * dump_seconds).max(10.0) };
        Some(Command::Wait(seconds.clamp(0.1, look), !is_live))
    }

    fn weighing(&self) -> Option<Command> {
        let mut commands = self.needs(|need| match need {
            Need::Weighing(batch) => Some(Command::Weigh(batch.clone().fitted(self.evidence))),
            Need::Dump => Some(Command::Dump),
            _ => None,
        });
        commands.next().map(|(_, command)| command)
    }

    fn last_wait(&self) -> Option<Command> {
        self.wait(|need| if let Need::LastWait(seconds) = need { Some(*seconds) } else { None })
    }

    fn search(&self) -> Command {
        let evidence = self.evidence;
        let wanted = FIRST_SEARCH_SECONDS
            .max(DUMPS_FOR_A_SEARCH * evidence.last_dump.seconds)
            .max(2.0 * evidence.search_seconds);
        // What a search finds has to be tested too, which takes about as long as it did before.
        let share = match evidence.search_seconds {
            0.0 => 0.4,
            seconds => (seconds / evidence.seconds).clamp(0.2, 0.5),
        };
        let provoking = (self.unscreened().count() as f64 * 2.0 * SECONDS_FOR_A_PROVOCATION)
            .min(evidence.terms.budget_seconds / 8.0);
        let possible =
            (evidence.seconds_to_spare() - evidence.last_dump.seconds - provoking) * share;
        let least = if evidence.periods.is_empty() { 0.0 } else { FIRST_SEARCH_SECONDS };
        if possible > least { Command::Search(wanted.min(possible)) } else { Command::EndSearch }
    }

    fn confirmation(&self) -> Option<Command> {
        let awaits = self.evidence.variants.iter().any(|variant| variant.awaits_confirmation);
        awaits.then_some(Command::Dump)
    }

    /// Goes on with the first action for the length that was asked for, if it has shown nothing.
    fn soak(&self) -> Option<Command> {
        let evidence = self.evidence;
        let has_shown = |verdict: &Verdict| *verdict == Verdict::Leak;
        let variant = evidence.variants.first().filter(|_| !evidence.has_failed(0))?;
        let is_soak = |activity: &Activity| matches!(activity, Activity::Repeated(run) if run.purpose == Purpose::Soak);
        let done = evidence.periods.iter().filter(|own| is_soak(&own.activity)).count() as u64;
        let intervals = SOAK_INTERVALS.saturating_sub(done).max(1);
        let (most, seconds) = match evidence.terms.length {
            Length::Rounds(rounds) => {
                let rest = rounds.saturating_sub(evidence.repetitions()[&variant.action]);
                (rest.div_ceil(intervals).max(rest.min(100)), f64::MAX)
            }
            Length::Duration(_) => (u64::MAX, evidence.seconds_to_spare() / intervals as f64),
            Length::UntilDecided => return None,
        };
        let has_room = evidence.last_dump.used.0[0]
            < evidence.first_dump.as_ref()?.used.0[0]
                + evidence.allowance(crate::evidence::Resource::Memory);
        let is_due = most > 0 && seconds > 0.0 && has_room;
        let batch = Batch { work: Work::whole(0), purpose: Purpose::Soak, least: 1, most, seconds };
        (is_due && !self.judgement.blame.values().any(has_shown))
            .then_some(Command::Repeat(vec![batch], true))
    }

    fn needs<'s, T>(
        &'s self,
        pick: impl Fn(&'s Need) -> Option<T>,
    ) -> impl Iterator<Item = (GaugeId, T)> {
        self.judgement.needs.iter().filter_map(move |(id, need)| Some((*id, pick(need)?)))
    }

    fn riskiest(&self, variants: impl Iterator<Item = VariantId>) -> Option<VariantId> {
        let risk = |id: &VariantId| self.evidence.variants[*id].listing.risk;
        variants.min_by(|a, b| risk(b).total_cmp(&risk(a)))
    }

    fn trial(&self, id: VariantId, purpose: Purpose) -> Batch {
        let batch = Batch::trial(Work::whole(id), purpose);
        let (variant, most) = (&self.evidence.variants[id], REPETITIONS_OF_A_PROVOCATION);
        match variant.sessions {
            // A race is not won every time.
            _ if variant.provocation == Some(Provocation::AtOnce) => {
                Batch { least: 6, seconds: SECONDS_FOR_A_PROVOCATION, ..batch }
            }
            _ if variant.provocation.is_some() || variant.outline.hangs_up => {
                Batch { least: 6, most, seconds: SECONDS_FOR_A_PROVOCATION, ..batch }
            }
            Sessions::Kept => batch,
            _ => Batch { most: REPETITIONS_WITH_NEW_SESSIONS, ..batch },
        }
        .fitted(self.evidence)
    }

    /// The first batch that live readings answer; or else all that can share one dump.
    fn repeat(&self, wanted: Vec<(GaugeId, &Batch)>) -> Option<Command> {
        let gauge = |id: GaugeId| &self.evidence.gauges[id];
        let fitted = |batch: &Batch| batch.clone().fitted(self.evidence);
        if let Some((_, batch)) = wanted.iter().find(|(id, _)| gauge(*id).facts.is_live) {
            return Some(Command::Repeat(vec![fitted(batch)], false));
        }
        let mut chosen: Vec<(GaugeId, &Batch)> = Vec::new();
        for (id, batch) in wanted {
            let stays_apart = |&(other, its): &(GaugeId, &Batch)| {
                its.work != batch.work
                    && !gauge(id).may_grow_with(&its.work)
                    && !gauge(other).may_grow_with(&batch.work)
            };
            if chosen.iter().all(stays_apart) {
                chosen.push((id, batch));
            }
        }
        let batches: Vec<Batch> = chosen.into_iter().map(|(_, batch)| fitted(batch)).collect();
        (!batches.is_empty()).then_some(Command::Repeat(batches, true))
    }

    fn wait(&self, pick: impl Fn(&Need) -> Option<f64>) -> Option<Command> {
        let (id, seconds) = self.needs(pick).min_by(|(_, a), (_, b)| a.total_cmp(b))?;
        Some(Command::Wait(seconds, !self.evidence.gauges[id].facts.is_live))
    }
}
