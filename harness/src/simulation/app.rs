//! An app that exists only as numbers, hunted in simulated time.

use std::collections::{BTreeMap, HashSet, VecDeque};

use fastrand::Rng;
use jvm_probe::Bound;
use run::{Frame, Kind, Status, Verdict};

use crate::evidence::{
    Activity, Amounts, Code, Dumped, Evidence, Facts, LEAST_GAIN_IN_A_DUMP, Repeated, Site, Terms,
    Variant,
};
use crate::judge::{Batch, judge, outcomes};
use crate::scheduler::{self, Command};
use crate::{Halt, Length, Listing, Outline};

const HEAP_BYTES: f64 = 512e6;
const MOST_COMMANDS: usize = 20_000;

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    /// One entry in so many repetitions.
    Leak(u64),
    /// Keeps at most so many.
    Cache(i64),
    /// Is emptied when it has so many.
    Emptied(i64),
    /// Gains one of so many keys, at random.
    Keys(u32),
    /// Gains so many entries in a second, whatever runs.
    Timer(f64),
    /// Its entries last so many seconds.
    Expiring(f64),
    /// This action takes an entry out.
    GivenBackBy(usize),
    /// Gains an entry with its own action and with each in `App::after_the_first`, but this one.
    DeletedBy(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Holder {
    pub(super) action: usize,
    pub(super) shape: Shape,
    /// What its code is read as.
    pub(super) bound: Bound,
    pub(super) bytes: f64,
    /// Whether live readings miss its growth.
    pub(super) is_hidden: bool,
}

#[derive(Default)]
struct State {
    size: i64,
    calls: u64,
    keys: HashSet<u32>,
    births: VecDeque<f64>,
    dumped: i64,
}

pub(super) struct App {
    pub(super) holders: Vec<Holder>,
    /// The seconds that a repetition of each action takes.
    pub(super) actions: Vec<f64>,
    pub(super) has_agents: bool,
    pub(super) dump_seconds: f64,
    pub(super) budget_seconds: f64,
    pub(super) rounds: Option<u64>,
    pub(super) length: Length,
    /// An action, and the repetitions after which the app refuses it.
    pub(super) refuses: Option<(usize, u64)>,
    /// The action that is an "undo".
    pub(super) undo: Option<usize>,
    /// The actions that do the first one in each of their repetitions.
    pub(super) after_the_first: Vec<usize>,
    /// The actions that are known to delete nothing.
    pub(super) never_deleting: Vec<usize>,
    pub(super) seed: u64,
}

#[derive(Debug, Default)]
pub(super) struct Hunted {
    /// By holder: the gravest verdict, and when it was given.
    pub(super) verdicts: BTreeMap<usize, (Verdict, f64)>,
    pub(super) statuses: BTreeMap<usize, Status>,
    pub(super) repetitions: BTreeMap<usize, u64>,
    pub(super) dumps: u32,
    pub(super) seconds: f64,
    pub(super) most_bytes: f64,
}

impl Holder {
    pub(super) fn new(action: usize, shape: Shape, bound: Bound) -> Self {
        Self { action, shape, bound, bytes: 100.0, is_hidden: false }
    }
}

impl Hunted {
    pub(super) fn with(&self, verdict: Verdict) -> Vec<usize> {
        self.verdicts.iter().filter(|(_, own)| own.0 == verdict).map(|(&id, _)| id).collect()
    }
}

impl App {
    pub(super) fn new(actions: usize, holders: Vec<Holder>) -> Self {
        let actions = vec![0.002; actions];
        Self {
            holders,
            actions,
            has_agents: true,
            dump_seconds: 0.5,
            budget_seconds: 600.0,
            rounds: None,
            length: Length::UntilDecided,
            refuses: None,
            undo: None,
            after_the_first: Vec::new(),
            never_deleting: Vec::new(),
            seed: 0,
        }
    }

    pub(super) fn hunt(&self) -> Hunted {
        let (budget_seconds, can_trace) = (self.budget_seconds, self.has_agents);
        let terms = Terms { budget_seconds, rounds: self.rounds, length: self.length, can_trace };
        let mut hunt = Hunt {
            app: self,
            states: self.holders.iter().map(|_| State::default()).collect(),
            gauges: Vec::new(),
            evidence: Evidence::new(terms, []),
            rng: Rng::with_seed(self.seed),
            result: Hunted::default(),
        };
        for _ in 0..MOST_COMMANDS {
            if !hunt.step() {
                return hunt.result;
            }
        }
        panic!("the hunt does not end");
    }
}

struct Hunt<'a> {
    app: &'a App,
    states: Vec<State>,
    /// Each gauge's holder.
    gauges: Vec<usize>,
    evidence: Evidence,
    rng: Rng,
    result: Hunted,
}

impl Hunt<'_> {
    fn step(&mut self) -> bool {
        let judgement = judge(&self.evidence, &|_| false);
        let command = scheduler::next(&self.evidence, &judgement);
        let (now, is_last) = (self.evidence.seconds, command == Command::End);
        for ruling in &judgement.rulings {
            if ruling.verdict != Verdict::Inconclusive || is_last {
                let told = self.result.verdicts.entry(self.gauges[ruling.suspect.gauge]);
                let told = told.or_insert((Verdict::Data, now));
                if ruling.verdict < told.0 {
                    *told = (ruling.verdict, now);
                    self.evidence
                        .leaks
                        .extend((ruling.verdict == Verdict::Leak).then(|| ruling.clone()));
                }
            }
        }
        match command {
            Command::Search(seconds) => self.search(seconds),
            Command::Repeat(batches, dumps) => {
                batches.iter().for_each(|batch| self.repeat(batch));
                dumps.then(|| self.dump());
            }
            Command::Trace(traces) => self.trace(traces),
            Command::Wait(seconds, dumps) => {
                self.pass(seconds);
                self.note(Activity::Waited, seconds);
                dumps.then(|| self.dump());
            }
            Command::Dump => self.dump(),
            Command::Weigh(_) => unreachable!("no simulated app has stacks"),
            Command::ReadCode(gauges) => gauges.into_iter().for_each(|id| self.read_code(id)),
            Command::EndSearch => self.note(Activity::Searched { is_complete: true }, 0.0),
            Command::End => {
                let mut all = outcomes(&self.evidence, &judgement);
                if all.len() < self.evidence.variants.len() {
                    self.evidence.ending = Some(Halt::OutOfTime);
                    all = outcomes(&self.evidence, &judge(&self.evidence, &|_| false));
                }
                self.result.statuses =
                    all.iter().map(|(&action, own)| (action, own.status)).collect();
                (self.result.repetitions, self.result.seconds) = (self.evidence.repetitions(), now);
            }
        }
        !is_last
    }

    /// Finding an action takes half a second, and three of its repetitions.
    fn search(&mut self, seconds: f64) {
        let start = self.evidence.seconds;
        while self.evidence.seconds - start < seconds
            && self.evidence.variants.len() < self.app.actions.len()
        {
            let action = self.evidence.variants.len();
            self.pass(0.5);
            (0..3).for_each(|_| self.act(action));
            let mut listing = Listing::new(&format!("action {action}"));
            listing
                .also_repeats
                .extend(self.app.after_the_first.contains(&action).then(|| "action 0".into()));
            listing.never_deletes = self.app.never_deleting.contains(&action);
            listing.takes_back = self.app.undo == Some(action);
            self.evidence.variants.extend(Variant::all_of(action, &listing, &Outline::default()));
        }
        let is_complete = self.evidence.variants.len() == self.app.actions.len();
        self.note(Activity::Searched { is_complete }, self.evidence.seconds - start);
    }

    fn repeat(&mut self, batch: &Batch) {
        let (start, action, mut done) = (self.evidence.seconds, batch.work.variant, 0);
        let earlier = self.evidence.variants[action].repetitions;
        let is_refused =
            |done| self.app.refuses.is_some_and(|own| own.0 == action && earlier + done >= own.1);
        let mut halt = None;
        while done < batch.most
            && (done < batch.least || self.evidence.seconds - start < batch.seconds)
        {
            if is_refused(done) {
                halt = Some(Halt::Failed("it is refused".into()));
                break;
            }
            self.act(action);
            done += 1;
        }
        let repeated =
            Repeated { work: batch.work.clone(), purpose: batch.purpose, repetitions: done, halt };
        self.note(Activity::Repeated(repeated), self.evidence.seconds - start);
    }

    fn act(&mut self, action: usize) {
        self.pass(self.app.actions[action]);
        for (holder, state) in self.app.holders.iter().zip(&mut self.states) {
            if matches!(holder.shape, Shape::GivenBackBy(other) if other == action) {
                state.size = (state.size - 1).max(0);
            } else if matches!(holder.shape, Shape::DeletedBy(other) if other != action)
                && self.app.after_the_first.contains(&action)
            {
                state.size += 1;
            } else if holder.action == action {
                state.calls += 1;
                state.size = match holder.shape {
                    Shape::Leak(every) => (state.calls / every) as i64,
                    Shape::Cache(limit) => limit.min(state.size + 1),
                    Shape::Emptied(limit) => (state.size + 1) % limit,
                    Shape::Keys(count) => {
                        state.size + i64::from(state.keys.insert(self.rng.u32(..count)))
                    }
                    Shape::Timer(_) => state.size,
                    Shape::Expiring(_) => {
                        state.births.push_back(self.evidence.seconds);
                        state.size + 1
                    }
                    Shape::GivenBackBy(_) | Shape::DeletedBy(_) => state.size + 1,
                };
            }
        }
    }

    fn pass(&mut self, seconds: f64) {
        self.evidence.seconds += seconds;
        let now = self.evidence.seconds;
        for (holder, state) in self.app.holders.iter().zip(&mut self.states) {
            match holder.shape {
                Shape::Timer(rate) => state.size = (now * rate) as i64,
                Shape::Expiring(life) => {
                    while state.births.pop_front_if(|birth| now - *birth > life).is_some() {
                        state.size -= 1;
                    }
                }
                _ => {}
            }
        }
    }

    fn note(&mut self, activity: Activity, seconds: f64) {
        self.evidence.add_period(activity, seconds);
        self.read(true);
        self.result.most_bytes = self.result.most_bytes.max(self.used_bytes());
    }

    fn read(&mut self, is_live: bool) {
        for (id, &holder) in self.gauges.iter().enumerate() {
            if self.evidence.gauges[id].facts.is_live == is_live {
                let is_seen = !(is_live && self.app.holders[holder].is_hidden);
                self.evidence.add_reading(id, if is_seen { self.states[holder].size } else { 0 });
            }
        }
    }

    fn used_bytes(&self) -> f64 {
        self.app
            .holders
            .iter()
            .zip(&self.states)
            .map(|(own, state)| own.bytes * state.size as f64)
            .sum()
    }

    fn dump(&mut self) {
        self.read(false);
        let mut gains = Vec::new();
        for (index, holder) in self.app.holders.iter().enumerate() {
            let state = &mut self.states[index];
            let gain = state.size - std::mem::replace(&mut state.dumped, state.size);
            if gain >= LEAST_GAIN_IN_A_DUMP as i64 && self.result.dumps > 0 {
                let known = self.gauges.iter().position(|&own| own == index);
                self.gauges.extend(known.is_none().then_some(index));
                let mut facts =
                    Facts::new(&format!("App.field{index}"), Kind::Heap, self.app.has_agents);
                (facts.bytes_per_unit, facts.is_keyed) =
                    (holder.bytes, matches!(holder.shape, Shape::Keys(_)));
                (facts.is_static, facts.in_app) = (true, true);
                gains.push((known.unwrap_or(self.gauges.len() - 1), gain as u64, facts));
            }
        }
        let bytes = self.used_bytes();
        self.evidence.add_dump(Dumped {
            seconds: self.app.dump_seconds,
            used: Amounts([bytes, 0.0, 0.0, 0.0, 0.0]),
            free: Amounts([HEAP_BYTES - bytes, 1e6, 1e6, 1e6, 1e9]),
            long_lived_bytes: bytes,
            machine_bytes: 1e12,
            gains,
        });
        self.result.dumps += 1;
        self.read(false);
        self.pass(self.app.dump_seconds);
        self.read(true);
    }

    fn frame(&self, id: usize, method: &str) -> Frame {
        let mut frame = Frame::default();
        (frame.class, frame.method, frame.in_app) = ("App".into(), method.into(), true);
        frame.line = Some(self.gauges[id] as u32);
        frame
    }

    fn read_code(&mut self, id: usize) {
        let holder = &self.app.holders[self.gauges[id]];
        let is_given_back = matches!(holder.shape, Shape::GivenBackBy(_) | Shape::DeletedBy(_));
        let removals = is_given_back.then(|| self.frame(id, "remove")).into_iter().collect();
        let code = Code {
            bound: holder.bound,
            stores: vec![self.frame(id, "add")],
            removals,
            ..Code::default()
        };
        self.evidence.gauges[id].code =
            Some(if self.app.has_agents { code } else { Code::default() });
    }

    fn trace(&mut self, traces: Vec<(usize, Batch, u64)>) {
        traces.iter().for_each(|(_, batch, _)| self.repeat(batch));
        self.dump();
        for (id, batch, _) in traces {
            let made_at = vec![self.frame(id, "add")];
            let site = Site {
                first_frames: made_at.clone(),
                made_at,
                is_sure: true,
                attempts: 1,
                ..Site::default()
            };
            self.evidence.gauges[id].sites.insert(batch.work, site);
        }
    }
}
