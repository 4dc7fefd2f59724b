//! What a run's events add up to.

use std::collections::{BTreeMap, BTreeSet};

use run::{
    Attached, Checkpoint, Cost, CoveredAction, Event, Finding, Finished, PassedOver, Place,
    Profiled, Sample, Score, Started, Status, Tested, Verdict, Walk,
};
use serde_json::{Value, json};

use crate::coverage::Coverage;
use crate::exploration::Exploration;
use crate::status::{is_inconclusive, is_open, is_skipped, is_untested, prevails};
use crate::told::{self, Told};

/// How a command came out. The first that applies holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Wrong use or set-up.
    Misuse,
    /// Something leaks.
    Leak,
    /// The app has a fault, or a replay failed.
    Fault,
    /// Something is inconclusive, failed or was not tested.
    Incomplete,
    /// Nothing was found.
    Clean,
}

impl Outcome {
    /// The process's exit status.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Misuse => 2,
            Self::Leak | Self::Fault => 1,
            Self::Incomplete => 3,
            Self::Clean => 0,
        }
    }
}

/// The results of a run so far.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(crate) started: Started,
    pub(crate) jvm: Option<Attached>,
    pub(crate) notices: Vec<String>,
    pub(crate) profiles: Vec<Profiled>,
    pub(crate) ranking: Vec<Score>,
    /// The gravest first, and one for each fingerprint.
    pub(crate) findings: Vec<Finding>,
    pub(crate) scripts: Vec<Tested>,
    pub(crate) exploration: Exploration,
    pub(crate) coverage: Coverage,
    pub(crate) cost: Option<Cost>,
    pub(crate) finished: Option<Finished>,
    pub(crate) suspects: Vec<Finding>,
    pub(crate) walks: BTreeMap<String, Walk>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) checkpoints: Vec<Checkpoint>,
    /// The fingerprints of the leaks that do not fail it.
    pub(crate) accepted: BTreeSet<String>,
    /// The names of the actions and scripts that need no verdict.
    pub(crate) accepted_untested: BTreeSet<String>,
    /// Whether it has not found an action that the baseline has as tested.
    pub(crate) lacks_actions: bool,
    pub(crate) passed_over: PassedOver,
    /// Whether the user has said how often an action happens.
    pub(crate) is_rate_given: bool,
}

impl Summary {
    /// Takes the run's next event into account.
    pub fn add(&mut self, event: &Event) {
        self.exploration.add(event);
        match event {
            Event::Explored(explored) if self.started.command != "explore" => {
                self.scripts.extend(explored.scenarios.iter().map(|name| untested(name)));
                explored.skipped.iter().for_each(|own| self.coverage.add_skipped(own));
            }
            Event::Covered(action) => self.coverage.add(action),
            Event::Unreached(own) => self.coverage.unreached = Some(own.routes.clone()),
            Event::PassedOver(own) => self.passed_over = own.clone(),
            Event::Spent(cost) => {
                self.cost = Some(cost.clone());
                // A hunt that counts its cost counts its actions too, even if it finds none.
                self.coverage.is_kept |= self.started.command == "hunt";
            }
            Event::Divided(divided) => {
                self.scripts.retain(|script| script.name != divided.name);
                self.scripts.extend(divided.parts.iter().map(|name| untested(name)));
            }
            Event::Started(started) => {
                self.started = started.clone();
                self.scripts = started.scripts.iter().map(|name| untested(name)).collect();
            }
            Event::Attached(jvm) => self.jvm = Some(jvm.clone()),
            Event::Notice(notice) => self.notices.push(notice.message.clone()),
            Event::Profiled(profile) => self.profiles.push(profile.clone()),
            Event::Ranked(ranked) => self.ranking = ranked.scripts.clone(),
            Event::Found(finding) => {
                self.findings.retain(|earlier| earlier.fingerprint != finding.fingerprint);
                self.findings.push((**finding).clone());
                self.findings.sort_by_key(|finding| finding.verdict);
            }
            Event::Placed(own) => {
                let leak = self.findings.iter_mut().find(|it| it.fingerprint == own.fingerprint);
                leak.into_iter().for_each(|leak| leak.places.extend(own.places.iter().cloned()));
            }
            Event::Tested(tested) => {
                match self.scripts.iter_mut().find(|s| s.name == tested.name) {
                    Some(script) => *script = tested.clone(),
                    None => self.scripts.push(tested.clone()),
                }
            }
            Event::Finished(finished) => self.finished = Some(finished.clone()),
            Event::Suspected(finding) => {
                self.suspects.retain(|earlier| earlier.fingerprint != finding.fingerprint);
                self.suspects.push((**finding).clone());
            }
            Event::RateGiven => self.is_rate_given = true,
            Event::Walked(walk) => drop(self.walks.insert(walk.name.clone(), walk.clone())),
            Event::Sampled(sample) => self.samples.push(sample.clone()),
            Event::Checkpoint(checkpoint) => self.checkpoints.push(checkpoint.clone()),
            _ => {}
        }
    }

    /// Adds the results of another run. The graver verdict holds, and a result before none.
    pub(crate) fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.findings.sort_by_key(|finding| finding.verdict);
        for finding in std::mem::take(&mut self.findings) {
            match self.findings.iter_mut().find(|own| own.fingerprint == finding.fingerprint) {
                // Each shard may have met another place of one leak.
                Some(own) => {
                    let is_new = |place: &&Place| {
                        place.stored_at.is_empty()
                            || own.places.iter().all(|known| known.stored_at != place.stored_at)
                    };
                    own.places
                        .extend(finding.places.iter().filter(is_new).cloned().collect::<Vec<_>>());
                }
                None => self.findings.push(finding),
            }
        }
        for script in other.scripts {
            match self.scripts.iter_mut().find(|own| own.name == script.name) {
                Some(own) if prevails(script.status, own.status) => *own = script,
                Some(_) => {}
                None => self.scripts.push(script),
            }
        }
        self.coverage.merge(other.coverage);
        // Each run has its own file for an action, and one of them has settled it.
        self.scripts.retain(|script| {
            let action = self.coverage.written_to(&script.name);
            let is_replaced = |own: &CoveredAction| {
                !is_open(own.status) && own.scenario.as_ref() != Some(&script.name)
            };
            !(is_open(script.status) && action.is_some_and(is_replaced))
        });
        self.cost = self.cost.take().into_iter().chain(other.cost).reduce(sum);
        let notices: Vec<_> =
            other.notices.into_iter().filter(|own| !self.notices.contains(own)).collect();
        self.notices.extend(notices);
        self.passed_over.headlines.extend(other.passed_over.headlines);
        self.passed_over.inputs.extend(other.passed_over.inputs);
        self.profiles.extend(other.profiles);
        self.ranking.extend(other.ranking);
        self.suspects.extend(other.suspects);
        self.walks.extend(other.walks);
        self.started.scripts.extend(other.started.scripts);
        self.is_rate_given |= other.is_rate_given;
        self.exploration.merge(other.exploration);
        if self.started.command != other.started.command && other.started.command != "profile" {
            self.started.command = "hunt".into();
        }
        self.finished = self.finished.take().zip(other.finished).map(|(mut own, other)| {
            own.seconds += other.seconds;
            own.interrupted |= other.interrupted;
            own.error = own.error.or(other.error);
            own
        });
    }

    pub(crate) fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.verdict == verdict)
    }

    /// What grows and has no verdict, since the run has not come to its end.
    pub(crate) fn open_suspects(&self) -> impl Iterator<Item = &Finding> {
        let is_settled_by = |own: &Finding, found: &Finding| {
            found.fingerprint == own.fingerprint || found.also_held_by.contains(&own.headline)
        };
        self.suspects.iter().filter(move |own| {
            self.finished.is_none() && !self.findings.iter().any(|found| is_settled_by(own, found))
        })
    }

    pub(crate) fn is_suspect(&self, finding: &Finding) -> bool {
        finding.verdict == Verdict::Inconclusive
            && self.findings.iter().all(|own| own.fingerprint != finding.fingerprint)
    }

    /// Its verdict, or that it has none yet.
    pub(crate) fn title_of(&self, finding: &Finding) -> &'static str {
        if self.is_suspect(finding) { "suspect" } else { told::verdict(finding.verdict) }
    }

    /// How long it took; without an end, the time of its last measurement.
    pub(crate) fn seconds(&self) -> Option<f64> {
        let sampled = self.samples.last().map(|own| own.seconds);
        let measured = sampled.into_iter().chain(self.checkpoints.last().and_then(|at| at.seconds));
        self.finished.as_ref().map(|own| own.seconds).or(measured.reduce(f64::max))
    }

    /// The scripts, without the files that an action already stands for.
    pub(crate) fn listed_scripts(&self) -> impl Iterator<Item = &Tested> {
        self.scripts.iter().filter(|script| {
            let action = self.coverage.written_to(&script.name);
            action.is_none_or(|own| is_open(script.status) && !is_open(own.status))
        })
    }

    /// Some of the actions, without those that are a whole script and are listed as that.
    pub(crate) fn listed_actions(
        &self,
        fits: fn(Status) -> bool,
    ) -> impl Iterator<Item = &CoveredAction> {
        let scripts: BTreeSet<_> = self
            .listed_scripts()
            .map(|script| (&script.name, is_open(script.status), script.error.is_some()))
            .collect();
        self.coverage.with(fits).filter(move |action| {
            let is_told =
                |has_reason| scripts.contains(&(&action.name, is_open(action.status), has_reason));
            !(is_told(true) || action.reason.is_none() && is_told(false))
        })
    }

    /// Whether a baseline accepts this action or script, or the action that this file stands for.
    pub(crate) fn may_stay_untested(&self, name: &str) -> bool {
        let action = self.coverage.written_to(name).map(|own| own.name.as_str());
        action.into_iter().chain([name]).any(|own| self.accepted_untested.contains(own))
    }

    /// Whether it is a hunt that had nothing to test.
    pub(crate) fn is_blind(&self) -> bool {
        self.started.command == "hunt"
            && !self.coverage.has_a_verdict()
            && self.listed_scripts().all(|script| is_skipped(script.status))
    }

    /// How the run came out. One that has not finished is never clean.
    pub fn outcome(&self) -> Outcome {
        let has = |verdict| self.with(verdict).any(|own| !self.accepted.contains(&own.fingerprint));
        let has_status = |fits: fn(Status) -> bool| {
            let scripts = self.scripts.iter().filter(|own| fits(own.status)).map(|own| &own.name);
            let mut names = scripts.chain(self.coverage.with(fits).map(|own| &own.name));
            names.any(|name| !self.may_stay_untested(name))
        };
        let is_whole = self.finished.as_ref().is_some_and(|finished| !finished.interrupted)
            && !has_status(is_untested)
            && (self.exploration.is_whole() || !self.exploration.has_begun())
            && !self.is_blind()
            && !self.lacks_actions;
        // `profile` is asked for measurements, and its leaks are only their labels.
        let judges = self.started.command != "profile";
        let is_undecided = has(Verdict::Inconclusive) || has_status(is_inconclusive);
        if self.finished.as_ref().is_some_and(|finished| finished.error.is_some()) {
            Outcome::Misuse
        } else if judges && has(Verdict::Leak) {
            Outcome::Leak
        } else if !self.exploration.faults.is_empty() {
            Outcome::Fault
        } else if !is_whole || (judges && is_undecided) {
            Outcome::Incomplete
        } else {
            Outcome::Clean
        }
    }

    /// The result document.
    pub fn to_json(&self) -> Value {
        let script = |script: &Tested| {
            let mut row = json!(script);
            row["score"] =
                json!(self.ranking.iter().find(|s| s.name == script.name).map(|s| s.score));
            row["features"] =
                json!(self.profiles.iter().find(|p| p.name == script.name).map(|p| &p.features));
            row
        };
        let priorities: BTreeMap<_, _> =
            self.grave_findings().map(|own| &own.fingerprint).zip(1..).collect();
        let finding = |finding: &Finding| {
            let mut row = json!(finding);
            row["told"] = json!(Told::of(finding, self));
            row["priority"] = json!(priorities.get(&finding.fingerprint));
            row
        };
        let finished = self.finished.as_ref();
        let mut document = json!({
            "format_version": run::FORMAT_VERSION,
            "command": Some(&self.started.command).filter(|command| !command.is_empty()),
            "exit_code": self.outcome().exit_code(),
            "url": self.started.url,
            "jvm": self.jvm,
            "findings": self.findings.iter().map(finding).collect::<Vec<_>>(),
            "suspects": self.open_suspects().map(finding).collect::<Vec<_>>(),
            "scripts": self.scripts.iter().map(script).collect::<Vec<_>>(),
            "coverage": self.coverage.to_json(),
            "cost": self.cost,
            "notices": self.notices,
            "seconds": finished.map(|finished| finished.seconds),
            "interrupted": finished.is_none_or(|finished| finished.interrupted),
        });
        match (self.exploration.to_json(), &mut document) {
            (Value::Object(own), Value::Object(all)) if self.started.command == "explore" => {
                all.retain(|key, _| {
                    !matches!(key.as_str(), "jvm" | "findings" | "suspects" | "scripts")
                });
                all.extend(own);
            }
            (own, all) => all["exploration"] = self.exploration.has_begun().then_some(own).into(),
        }
        if let Some(error) = finished.and_then(|finished| finished.error.as_ref()) {
            document["error"] = json!(error);
        }
        document
    }
}

fn sum(mut own: Cost, other: Cost) -> Cost {
    own.dumps = own.dumps.saturating_add(other.dumps);
    own.paused_seconds += other.paused_seconds;
    own.requests = own.requests.zip(other.requests).map(|(own, other)| own.saturating_add(other));
    own
}

fn untested(name: &str) -> Tested {
    let mut script = Tested::default();
    script.name = name.into();
    script
}

impl<'a> FromIterator<&'a Event> for Summary {
    fn from_iter<I: IntoIterator<Item = &'a Event>>(events: I) -> Self {
        let mut summary = Self::default();
        events.into_iter().for_each(|event| summary.add(event));
        summary
    }
}
