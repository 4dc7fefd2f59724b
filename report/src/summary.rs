//! What a run's events add up to.

use std::collections::{BTreeMap, BTreeSet};

use run::{
    Attached, Checkpoint, Event, Finding, Finished, Profiled, Sample, Score, Started, Status,
    Tested, Verdict, Walk,
};
use serde_json::{Value, json};

use crate::exploration::Exploration;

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
    pub(crate) finished: Option<Finished>,
    pub(crate) suspects: Vec<Finding>,
    pub(crate) walks: BTreeMap<String, Walk>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) checkpoints: Vec<Checkpoint>,
    /// The fingerprints of the leaks that do not fail it.
    pub(crate) accepted: BTreeSet<String>,
}

impl Summary {
    /// Takes the run's next event into account.
    pub fn add(&mut self, event: &Event) {
        self.exploration.add(event);
        match event {
            Event::Explored(explored) if self.started.command != "explore" => {
                self.scripts.extend(explored.scenarios.iter().map(|name| untested(name)));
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
            Event::Tested(tested) => {
                match self.scripts.iter_mut().find(|s| s.name == tested.name) {
                    Some(script) => *script = tested.clone(),
                    None => self.scripts.push(tested.clone()),
                }
            }
            Event::Finished(finished) => self.finished = Some(finished.clone()),
            Event::Suspected(finding) => self.suspects.push((**finding).clone()),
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
        let mut seen = BTreeSet::new();
        self.findings.retain(|finding| seen.insert(finding.fingerprint.clone()));
        for script in other.scripts {
            match self.scripts.iter_mut().find(|own| own.name == script.name) {
                Some(own) if own.status == Status::Untested || script.status == Status::Leaks => {
                    *own = script
                }
                Some(own) if own.status == Status::Clean && script.status != Status::Untested => {
                    *own = script
                }
                Some(_) => {}
                None => self.scripts.push(script),
            }
        }
        self.notices.extend(other.notices);
        self.profiles.extend(other.profiles);
        self.ranking.extend(other.ranking);
        self.suspects.extend(other.suspects);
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

    /// How the run came out. One that has not finished is never clean.
    pub fn outcome(&self) -> Outcome {
        let has = |verdict| self.with(verdict).any(|own| !self.accepted.contains(&own.fingerprint));
        let is_done = |script: &Tested| !matches!(script.status, Status::Failed | Status::Untested);
        let is_whole = self.finished.as_ref().is_some_and(|finished| !finished.interrupted)
            && self.scripts.iter().all(is_done)
            && (self.exploration.is_whole() || !self.exploration.has_begun())
            && !(self.started.command == "hunt" && self.scripts.is_empty());
        // `profile` is asked for measurements, and its leaks are only their labels.
        let judges = self.started.command != "profile";
        let is_open = has(Verdict::Inconclusive)
            || self.scripts.iter().any(|s| s.status == Status::Inconclusive);
        if self.finished.as_ref().is_some_and(|finished| finished.error.is_some()) {
            Outcome::Misuse
        } else if judges && has(Verdict::Leak) {
            Outcome::Leak
        } else if !self.exploration.faults.is_empty() {
            Outcome::Fault
        } else if !is_whole || (judges && is_open) {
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
        let finished = self.finished.as_ref();
        let mut document = json!({
            "format_version": run::FORMAT_VERSION,
            "command": Some(&self.started.command).filter(|command| !command.is_empty()),
            "exit_code": self.outcome().exit_code(),
            "url": self.started.url,
            "jvm": self.jvm,
            "findings": self.findings,
            "scripts": self.scripts.iter().map(script).collect::<Vec<_>>(),
            "notices": self.notices,
            "seconds": finished.map(|finished| finished.seconds),
            "interrupted": finished.is_none_or(|finished| finished.interrupted),
        });
        match (self.exploration.to_json(), &mut document) {
            (Value::Object(own), Value::Object(all)) if self.started.command == "explore" => {
                all.retain(|key, _| !matches!(key.as_str(), "jvm" | "findings" | "scripts"));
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
