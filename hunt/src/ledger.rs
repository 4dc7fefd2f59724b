//! Tells the run each finding once, and each script's result.

use std::collections::{BTreeSet, HashMap};

use harness::Halt;
use run::{Event, Finding, Status, Tested, Verdict};

use crate::regression::{RegressionTest, Requests};
use crate::rig::Rig;

/// The fewest requests that show a leak, if they can be stored, and its script's other suspects.
type TestContent = (Option<Requests>, BTreeSet<String>);

/// What is known of one script.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(crate) rounds: u64,
    pub(crate) gravest: Option<Verdict>,
    pub(crate) leaked_bytes: f64,
    /// What failed, or cut its test short.
    pub(crate) halt: Option<Halt>,
    /// The headlines of its suspects.
    pub(crate) suspects: BTreeSet<String>,
}

pub(crate) struct Ledger<'a> {
    rig: &'a Rig<'a>,
    /// The gravest finding told for each fingerprint.
    told: HashMap<String, Finding>,
    records: HashMap<String, Record>,
    /// The regression test that is being run, which is every finding's test.
    pub(crate) running_test: Option<(String, BTreeSet<String>)>,
    /// Whether the rounds are another program's, and so cannot be stored as a test.
    pub(crate) is_driven: bool,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(rig: &'a Rig<'a>) -> Self {
        Self {
            rig,
            told: HashMap::new(),
            records: HashMap::new(),
            running_test: None,
            is_driven: false,
        }
    }

    pub(crate) fn record(&mut self, script: &str) -> &mut Record {
        self.records.entry(script.into()).or_default()
    }

    /// Whether the user passes over it, or the running regression test leaves it to another.
    pub(crate) fn ignores(&self, finding: &Finding) -> bool {
        self.running_test.as_ref().is_some_and(|(_, ignore)| ignore.contains(&finding.headline))
            || self.rig.options.ignore.iter().any(|start| finding.headline.starts_with(start))
    }

    pub(crate) fn tell(&mut self, script: &str, finding: Finding) {
        self.tell_with_test(script, finding, Default::default);
    }

    pub(crate) fn tell_with_test(
        &mut self,
        script: &str,
        mut finding: Finding,
        test: impl FnOnce() -> TestContent,
    ) {
        if self.ignores(&finding) {
            return;
        }
        let record = self.record(script);
        record.gravest = record.gravest.into_iter().chain([finding.verdict]).min();
        if finding.verdict == Verdict::Leak {
            record.leaked_bytes += finding.bytes_per_round.unwrap_or(0.0);
        }
        if self.told.get(&finding.fingerprint).is_some_and(|told| told.verdict <= finding.verdict) {
            return;
        }
        finding.script = Some(script.into());
        if !self.is_driven {
            self.add_retest(script, &mut finding, test);
        }
        self.told.insert(finding.fingerprint.clone(), finding.clone());
        self.rig.run.emit(Event::Found(Box::new(finding)));
    }

    fn add_retest(&self, script: &str, finding: &mut Finding, test: impl FnOnce() -> TestContent) {
        let scenario = match &self.running_test {
            Some((test, _)) => Some(test.clone()),
            None if finding.verdict == Verdict::Leak => self.write_test(script, finding, test()),
            None => None,
        };
        let (scenario, origin) = (
            scenario.unwrap_or_else(|| script.into()),
            self.rig.url.origin().ascii_serialization(),
        );
        let mut retest = vec!["leakhound", "soak", &scenario, "--url", &origin];
        if finding.verdict == Verdict::Inconclusive {
            retest.extend(["--budget", "1h"]);
        }
        finding.retest = shlex::try_join(retest).ok();
        finding.scenario = Some(scenario);
    }

    fn write_test(
        &self,
        script: &str,
        finding: &Finding,
        (requests, ignore): TestContent,
    ) -> Option<String> {
        let test = RegressionTest::new(finding, &self.rig.url, script, ignore, requests);
        let written = test
            .and_then(|test| test.write(&self.rig.run.out().join("tests"), &finding.fingerprint));
        let complain =
            |error: &_| self.rig.run.notice(format!("cannot write a regression test: {error}"));
        written.inspect_err(complain).ok().map(|path| path.display().to_string())
    }

    /// Tells the script's result, from its record.
    pub(crate) fn conclude(&mut self, script: &str) {
        let record = self.record(script).clone();
        let status = match (&record.halt, record.gravest) {
            (Some(Halt::Failed(_) | Halt::ServerError(_) | Halt::Broken(_)), _) => Status::Failed,
            (_, Some(Verdict::Leak)) => Status::Leaks,
            (Some(_), None) if record.rounds == 0 => Status::Untested,
            (Some(_), _) | (_, Some(Verdict::Inconclusive)) => Status::Inconclusive,
            _ => Status::Clean,
        };
        self.conclude_as(script, status, record.rounds, record.halt.map(|halt| halt.to_string()));
    }

    pub(crate) fn conclude_as(
        &self,
        script: &str,
        status: Status,
        rounds: u64,
        error: Option<String>,
    ) {
        let mut tested = Tested::default();
        (tested.name, tested.status, tested.rounds, tested.error) =
            (script.into(), status, rounds, error);
        self.rig.run.emit(Event::Tested(tested));
    }
}
