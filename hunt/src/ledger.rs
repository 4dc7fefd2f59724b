//! Tells the run each finding once, and each script's result.

use std::collections::HashMap;

use harness::{Halt, Length, Soaked, Workload};
use run::{Event, Finding, Status, Tested, Verdict};

use crate::rig::Rig;

pub(crate) struct Ledger<'a> {
    rig: &'a Rig<'a>,
    /// The gravest verdict told for each fingerprint.
    told: HashMap<String, Verdict>,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(rig: &'a Rig<'a>) -> Self {
        Self { rig, told: HashMap::new() }
    }

    /// Whether the finding adds something, or bears on its script's result.
    pub(crate) fn matters(&self, finding: &Finding) -> bool {
        finding.verdict <= Verdict::Inconclusive || !self.told.contains_key(&finding.fingerprint)
    }

    /// Soaks one script. `earlier` is its growth in the profile, which is all that is known if it
    /// fails before the soak has measured anything. Gives its leaks, unless the run must end.
    pub(crate) fn soak(
        &mut self,
        workload: &mut dyn Workload,
        length: Length,
        earlier: &[Finding],
    ) -> Result<Option<Vec<Finding>>, Halt> {
        let (name, mut findings) = (workload.name().to_owned(), Vec::new());
        let soaked = self.rig.harness().soak(workload, length, &mut |finding| {
            findings.push(finding.clone());
            self.tell(&name, finding);
        });
        if matches!(soaked.halt, Some(Halt::Failed(_))) && soaked.rounds == 0 {
            earlier.iter().for_each(|finding| self.tell(&name, finding.clone()));
        }
        let (status, error) =
            status_of(&soaked, findings.iter().map(|finding| finding.verdict).min());
        self.conclude(&name, status, soaked.rounds, error);
        findings.retain(|finding| finding.verdict == Verdict::Leak);
        match soaked.halt {
            None => Ok(Some(findings)),
            Some(Halt::Failed(_)) => Ok(None),
            Some(halt) => Err(halt),
        }
    }

    pub(crate) fn tell(&mut self, script: &str, mut finding: Finding) {
        if self.told.get(&finding.fingerprint).is_some_and(|&told| told <= finding.verdict) {
            return;
        }
        self.told.insert(finding.fingerprint.clone(), finding.verdict);
        let origin = self.rig.url.origin().ascii_serialization();
        finding.retest = shlex::try_join(["leakhound", "soak", script, "--url", &origin]).ok();
        finding.scenario = Some(script.into());
        self.rig.run.emit(Event::Found(Box::new(finding)));
    }

    pub(crate) fn conclude(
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

fn status_of(soaked: &Soaked, gravest: Option<Verdict>) -> (Status, Option<String>) {
    let error = soaked.halt.as_ref().map(Halt::to_string);
    let status = match (&soaked.halt, gravest) {
        (Some(Halt::Failed(_) | Halt::Broken(_)), _) => Status::Failed,
        (_, Some(Verdict::Leak)) => Status::Leaks,
        (Some(_), _) if soaked.rounds == 0 => Status::Untested,
        (_, Some(Verdict::Inconclusive)) => Status::Inconclusive,
        _ if soaked.is_complete => Status::Clean,
        (Some(_), _) => Status::Inconclusive,
        (None, _) => {
            return (Status::Inconclusive, Some("it takes 3 rounds to clear a script".into()));
        }
    };
    (status, error)
}
