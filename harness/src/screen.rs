//! Finds what grows with a workload's rounds, and tells the harmless from the suspects.

use std::time::{Duration, Instant};

use heap::{Growth, Trend};
use run::{Finding, Stage, Verdict};

use crate::gauge::{COUNTS, Gauge};
use crate::room::Amounts;
use crate::watch::{History, Interval, Rounds, Watch};
use crate::{Halt, Harness, Part, Sessions, Suspect, Workload, narrow, verdict};

/// A slower round makes the rounds of [`FAST`] take too long.
const SLOW_ROUND: Duration = Duration::from_millis(150);
/// A long round stands for several short ones, and gets their time.
const SLOW_STEP: Duration = Duration::from_millis(20);
/// Timers and lazy set-up grow things more slowly than this, for each round.
const LEAST_RATE: f64 = 1.0 / 16.0;
const IDLE_TIME: Duration = Duration::from_secs(1);
const LONG_INTERVALS: u32 = 8;

/// How many rounds each stage takes.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    warm_up: u64,
    intervals: [u64; 3],
    sessions: u64,
    /// 0 if there is no room for trials.
    pub(crate) trial: u64,
}

/// The warm-up reaches each thread of a usual pool, and the 16th call that makes reflection load a
/// class.
const FAST: Pace = Pace { warm_up: 18, intervals: [8, 16, 32], sessions: 6, trial: 12 };
const SLOW: Pace = Pace { warm_up: 0, intervals: [2, 2, 4], sessions: 2, trial: 4 };
const CRAMPED: Pace = Pace { warm_up: 0, intervals: [1, 1, 1], sessions: 0, trial: 0 };

/// How long to loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// Until everything that grows has its verdict.
    UntilDecided,
    /// This many rounds.
    Rounds(u64),
    /// For this long.
    Duration(Duration),
}

/// What a workload grows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Screening {
    /// What [`Harness::decide`] has to settle.
    pub suspects: Vec<Suspect>,
    /// What needs no more rounds; after a halt, the growth so far.
    pub findings: Vec<Finding>,
    /// What grows while the app is idle too.
    pub timers: Vec<String>,
    /// The holders whose growth is a finding or a suspect.
    pub accounted_for: Vec<String>,
    /// The rounds that were measured.
    pub rounds: u64,
    /// Why it stopped early, if it did.
    pub halt: Option<Halt>,
}

impl Harness<'_> {
    /// Loops the workload within one session and with new ones, and finds each suspect's step,
    /// input and line. `bytes_per_round` is what a round is known to keep, or 0. Suspects whose
    /// fingerprint is `known` are only named.
    pub fn screen(
        &self,
        workload: &mut dyn Workload,
        bytes_per_round: f64,
        known: &[String],
    ) -> Screening {
        self.screening(workload, |screen| screen.briefly(bytes_per_round, known))
    }

    /// Loops a workload that has no suspects, to see whether anything grows slowly.
    pub fn watch(&self, workload: &mut dyn Workload, length: Length) -> Screening {
        self.screening(workload, |screen| screen.at_length(length))
    }

    fn screening(
        &self,
        workload: &mut dyn Workload,
        work: impl FnOnce(&mut Screen) -> Result<(), Halt>,
    ) -> Screening {
        let watch = Watch::new(*self, workload, Stage::Soak);
        let mut screen =
            Screen { watch, result: Screening::default(), growing: Vec::new(), pace: SLOW };
        if let Err(halt) = screen.watch.set_up().and_then(|()| work(&mut screen)) {
            screen.after_halt(&halt);
            screen.result.halt = Some(halt);
        }
        let result = &mut screen.result;
        let findings =
            result.findings.iter().cloned().chain(result.suspects.iter().map(Suspect::to_finding));
        result.accounted_for.extend(
            findings.flat_map(|finding| finding.also_held_by.into_iter().chain(finding.holder)),
        );
        result.accounted_for.extend(result.suspects.iter().map(|suspect| suspect.name().into()));
        screen.result
    }
}

struct Screen<'a> {
    watch: Watch<'a>,
    result: Screening,
    growing: Vec<Growth>,
    pace: Pace,
}

impl Screen<'_> {
    fn briefly(&mut self, bytes_per_round: f64, known: &[String]) -> Result<(), Halt> {
        self.warm_up(bytes_per_round)?;
        self.within_a_session(None)?;
        let outline = self.watch.workload.outline();
        if let Some(steps) = outline.within_session.clone().filter(|_| self.pace.trial > 0) {
            self.within_a_session(Some(&outline.part(steps)))?;
        }
        let is_known = |suspect: &mut Suspect| known.contains(&suspect.to_finding().fingerprint);
        let known: Vec<Suspect> = self.result.suspects.extract_if(.., is_known).collect();
        let examined =
            if self.result.suspects.is_empty() { Ok(()) } else { self.examine_suspects() };
        self.result.suspects.extend(known);
        examined?;
        if !self.watch.harness.tries_new_sessions {
            return Ok(());
        }
        // New sessions can add no leak, so the result stands if there is no time for them.
        self.with_new_sessions()
            .or_else(|halt| if halt == Halt::OutOfTime { Ok(()) } else { Err(halt) })
    }

    fn examine_suspects(&mut self) -> Result<(), Halt> {
        // Rounds add whole numbers, so what may be a timer's fraction is worth a longer wait.
        let has_fraction =
            |suspect: &Suspect| (suspect.per_round - suspect.per_round.round()).abs() > 0.05;
        let least =
            if self.result.suspects.iter().any(has_fraction) { IDLE_TIME } else { Duration::ZERO };
        self.subtract_idle_growth(
            least.max(self.watch.round_time * self.pace.intervals[2] as u32),
        )?;
        let suspects = &mut self.result.suspects;
        self.result.findings.extend(narrow::narrow(
            &mut self.watch,
            suspects,
            &self.growing,
            self.pace,
        )?);
        let Some(tracer) = self.watch.harness.tracer else { return Ok(()) };
        // A count or a cache of the JDK's is everybody's, so it is traced with no other part running.
        let company = |suspect: &Suspect| match suspect.gauge.growth() {
            Some(growth) if !growth.in_jdk => None,
            growth => Some((
                growth.is_none(),
                suspect.part.as_ref().map(|part| (part.steps.start, part.steps.end)),
            )),
        };
        suspects.sort_by_key(company);
        let mut groups = suspects.chunk_by_mut(|one, next| {
            company(one) == company(next) && next.gauge.growth().is_some()
        });
        groups.try_for_each(|group| tracer.trace(&mut self.watch, group, self.pace))
    }

    fn warm_up(&mut self, bytes_per_round: f64) -> Result<(), Halt> {
        self.watch.run(1, Rounds::Whole(Sessions::Kept))?;
        let limits = self.watch.harness.jvm.limits()?;
        // Nothing is measured yet, so the heap is taken to be half full.
        let rounds_that_fit = limits.heap_bytes as f64 / 8.0 / bytes_per_round.max(1.0);
        self.pace = match rounds_that_fit {
            ..40.0 => CRAMPED,
            ..300.0 => SLOW,
            _ => {
                let first = self.watch.round_time;
                self.watch.run(1, Rounds::Whole(Sessions::Kept))?;
                let steps = self.watch.workload.outline().steps.len() as u32;
                let most = if steps == 0 { SLOW_STEP } else { SLOW_ROUND.max(SLOW_STEP * steps) };
                let is_slow = self.watch.round_time.min(first) > most;
                if is_slow { SLOW } else { FAST }
            }
        };
        self.watch.run(self.pace.warm_up, Rounds::Whole(Sessions::Kept))
    }

    fn within_a_session(&mut self, part: Option<&Part>) -> Result<(), Halt> {
        self.watch.restart()?;
        for rounds in self.pace.intervals {
            self.watch.advance(rounds, part.map_or(Rounds::Whole(Sessions::Kept), Rounds::Of))?;
        }
        let history = self.watch.restart()?;
        self.result.rounds += history.rounds();
        let (growth, intervals) = (self.new_growth(&history), history.intervals());
        let mut suspects = Vec::new();
        for growth in growth {
            match verdict::judge(&growth, history.rounds(), false) {
                Some(finding) if finding.verdict > Verdict::Inconclusive => {
                    self.result.findings.push(finding)
                }
                Some(_) => suspects.extend(suspect_of(Gauge::Holder(growth.into()), &history)),
                None => {}
            }
        }
        let is_new =
            |gauge: &Gauge| self.result.suspects.iter().all(|known| known.name() != gauge.name());
        let counts = COUNTS.into_iter().map(Gauge::Count).filter(is_new);
        suspects.extend(counts.filter_map(|gauge| suspect_of(gauge, &history)));
        for mut suspect in suspects {
            (suspect.part, suspect.cost) =
                (part.cloned(), Amounts::cost(intervals[2], &self.growing));
            self.result.suspects.push(suspect);
        }
        Ok(())
    }

    fn new_growth(&mut self, history: &History) -> Vec<Growth> {
        let mut growth = history.growth();
        growth.retain(|growth| self.growing.iter().all(|known| known.holder != growth.holder));
        self.growing.extend(growth.iter().cloned());
        growth
    }

    /// What a timer grows is not the workload's.
    fn subtract_idle_growth(&mut self, wait: Duration) -> Result<(), Halt> {
        let watch = &mut self.watch;
        let idle_so_far =
            watch.history.0.last().map_or(Duration::ZERO, |(_, at)| at.time.elapsed());
        watch.harness.cancel.wait_for(wait.saturating_sub(idle_so_far), || None::<()>);
        watch.measure()?;
        let history = watch.restart()?;
        let idle = history.intervals()[0];
        let seconds = (idle.after.time - idle.before.time).as_secs_f64();
        self.result.suspects.retain(|suspect| {
            let gain = suspect.gauge.gain(idle);
            let is_own = gain < 2.0 || gain / seconds < suspect.per_second / 2.0;
            if !is_own {
                self.result.timers.push(suspect.name().into());
            }
            is_own
        });
        Ok(())
    }

    fn with_new_sessions(&mut self) -> Result<(), Halt> {
        self.watch.restart()?;
        for _ in 0..if self.pace.sessions > 0 { 2 } else { 0 } {
            self.watch.advance(self.pace.sessions, Rounds::Whole(Sessions::Fresh))?;
        }
        let history = self.watch.restart()?;
        for growth in self.new_growth(&history) {
            let gauge = Gauge::Holder(growth.clone().into());
            if !gauge.jumps()
                && history.intervals().into_iter().all(|interval| gauge.rate(interval) >= 0.5)
            {
                self.result.findings.extend(verdict::judge_as_session(&growth, history.rounds()));
            }
        }
        Ok(())
    }

    fn at_length(&mut self, length: Length) -> Result<(), Halt> {
        self.watch.restart()?;
        let (start, limits) = (Instant::now(), self.watch.harness.jvm.limits()?);
        let first = self.watch.history.0[0].1.clone();
        let most =
            Amounts::allowance(&limits, &first).combine(Amounts::used_at(&first), |a, b| a + b);
        for interval in 1..=LONG_INTERVALS {
            let share = f64::from(interval) / f64::from(LONG_INTERVALS);
            while match length {
                Length::Rounds(rounds) => (self.watch.all_rounds as f64) < rounds as f64 * share,
                Length::Duration(duration) => start.elapsed() < duration.mul_f64(share),
                Length::UntilDecided => false,
            } {
                match length {
                    Length::Duration(_) => self.watch.run_or_recover()?,
                    _ => self.watch.run(1, Rounds::Whole(Sessions::Kept))?,
                }
            }
            if self.watch.unmeasured > 0 {
                self.watch.measure()?;
            }
            if self
                .watch
                .history
                .0
                .last()
                .is_some_and(|(_, at)| Amounts::used_at(at).0[0] > most.0[0])
            {
                self.watch.harness.run.notice("the loop ends early, so as not to fill the heap");
                break;
            }
        }
        let history = self.watch.restart()?;
        let growth = self.new_growth(&history);
        let findings = growth.iter().filter(|growth| growth.trend != Trend::Uneven);
        let findings =
            findings.filter_map(|own| Some((own, verdict::judge(own, history.rounds(), false)?)));
        for (growth, finding) in findings {
            let gauge = Gauge::Holder(growth.clone().into());
            let gain: f64 = history.intervals().into_iter().map(|each| gauge.gain(each)).sum();
            let suspect = Suspect::new(gauge, growth.per_round, growth.sizes.clone());
            match finding.verdict {
                Verdict::Inconclusive => self
                    .result
                    .suspects
                    .push(Suspect { per_second: gain / start.elapsed().as_secs_f64(), ..suspect }),
                _ => self.result.findings.push(finding),
            }
        }
        self.result.rounds += history.rounds();
        if !self.result.suspects.is_empty() {
            self.subtract_idle_growth(
                (start.elapsed() / LONG_INTERVALS).clamp(IDLE_TIME, IDLE_TIME * 60),
            )?;
        }
        self.result.findings.extend(self.result.suspects.drain(..).map(|slow| slow.to_finding()));
        Ok(())
    }

    fn after_halt(&mut self, halt: &Halt) {
        if !halt.ends_the_run() && self.watch.unmeasured > 0 && !self.watch.history.0.is_empty() {
            let _ = self.watch.measure();
        }
        if self.result.rounds == 0 {
            self.report_growth_so_far();
        }
    }

    fn report_growth_so_far(&mut self) {
        let history = std::mem::take(&mut self.watch.history);
        self.result.rounds += history.rounds();
        let growth = self.new_growth(&history).into_iter();
        self.result
            .findings
            .extend(growth.filter_map(|g| verdict::judge(&g, history.rounds(), false)));
    }
}

fn suspect_of(gauge: Gauge, history: &History) -> Option<Suspect> {
    let intervals = history.intervals();
    let since_first =
        Interval { after: intervals[2].after, rounds: history.rounds(), ..intervals[0] };
    let per_round = match &gauge {
        Gauge::Holder(growth) if gauge.jumps() => {
            Some(growth.per_round).filter(|_| gauge.rate(since_first) >= 1.0)
        }
        Gauge::Holder(growth) => {
            Some(growth.per_round).filter(|_| gauge.rate(intervals[2]) >= LEAST_RATE)
        }
        // Pools and lazy loading move these counts too, but not in step with the rounds.
        Gauge::Count(_) => {
            let rates: Vec<f64> = intervals.iter().map(|&interval| gauge.rate(interval)).collect();
            Some(rates[2]).filter(|_| rates.iter().all(|&rate| rate >= 0.25))
        }
    };
    let sizes = history.0.iter().map(|(round, at)| (*round, gauge.size(at))).collect();
    let seconds = (since_first.after.time - since_first.before.time).as_secs_f64();
    let per_second = gauge.gain(since_first) / seconds;
    Some(Suspect {
        per_second,
        ..Suspect::new(gauge, per_round.filter(|&rate| rate > 0.0)?, sizes)
    })
}
