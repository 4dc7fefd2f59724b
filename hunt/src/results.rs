//! Tells the run each finding once, with its regression test, and each script's result.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use harness::{Cause, Halt};
use run::{Event, Finding, Place, Provocation, Status, Tested, Verdict};
use traffic::SeenRequest;

use crate::context::Context;
use crate::coverage::{Coverage, Outcome};
use crate::regression::{RegressionTest, Requests};
use crate::retest::{hunt_for, retest};

/// What is known of one script or scenario.
#[derive(Default)]
struct Record {
    status: Status,
    rounds: u64,
    provocations: Vec<Provocation>,
    leaked_bytes: f64,
    leaking_steps: Vec<Option<String>>,
    /// Which typed values stay as they are, and why.
    unvaried: Option<String>,
    /// Which provocations it has not had.
    untried: Option<String>,
    /// Why it cannot be called clean, such as a write that the app has refused in every round.
    doubt: Option<String>,
    is_replaced: bool,
}

pub(crate) struct Results<'a> {
    context: &'a Context<'a>,
    pub(crate) coverage: Coverage,
    /// The gravest finding told for each fingerprint.
    told: HashMap<String, Finding>,
    /// The headlines of the growth that was not judged.
    passed_over: RefCell<BTreeSet<String>>,
    records: HashMap<String, Record>,
    /// By fingerprint: what each holder of a leak or an open suspect would be called alone.
    headlines: HashMap<String, BTreeSet<String>>,
    /// With their leaks' fingerprints.
    tests: Vec<(RegressionTest, String)>,
    /// The regression test that is being run, which is every finding's test.
    pub(crate) running_test: Option<(String, BTreeSet<String>)>,
    /// Whether the rounds are another program's, and so have no file.
    pub(crate) is_driven: bool,
    /// By an action's name, its rounds in a second in production.
    rates: HashMap<String, f64>,
    /// The only growth that is looked for.
    suspects: Option<Vec<Finding>>,
}

impl<'a> Results<'a> {
    pub(crate) fn new(context: &'a Context<'a>) -> Self {
        let (told, records, headlines, tests) = Default::default();
        let coverage = Coverage::new(context.run);
        Self {
            context,
            coverage,
            told,
            passed_over: RefCell::default(),
            records,
            headlines,
            tests,
            running_test: None,
            is_driven: false,
            rates: HashMap::new(),
            suspects: None,
        }
    }

    fn record(&mut self, script: &str) -> &mut Record {
        self.records.entry(script.into()).or_default()
    }

    /// Its status, and the bytes that a round of it leaks.
    pub(crate) fn of_script(&self, script: &str) -> (Status, f64) {
        self.records.get(script).map(|own| (own.status, own.leaked_bytes)).unwrap_or_default()
    }

    /// Whether the user passes over it, or the running regression test leaves it to another.
    pub(crate) fn ignores(&self, headline: &str) -> bool {
        let is_ignored =
            self.running_test.as_ref().is_some_and(|(_, ignore)| ignore.contains(headline))
                || self
                    .suspects
                    .as_ref()
                    .is_some_and(|all| !all.iter().any(|own| may_be_called(own, headline)))
                || self.context.options.ignores(headline);
        self.passed_over.borrow_mut().extend(is_ignored.then(|| headline.into()));
        is_ignored
    }

    pub(crate) fn list_script(&mut self, script: &str) {
        self.record(script);
        self.coverage.add_script(script);
    }

    pub(crate) fn refuse_in_script(&mut self, script: &str, request: &SeenRequest, refusal: &str) {
        self.coverage.add_refused(script, request, refusal);
        self.doubt(script, format!("{} {refusal}", request.name()));
    }

    pub(crate) fn doubt(&mut self, script: &str, reason: String) {
        self.record(script).doubt.get_or_insert(reason);
    }

    /// Replaces any earlier doubt.
    pub(crate) fn set_doubt(&mut self, script: &str, reason: Option<String>) {
        self.record(script).doubt = reason;
    }

    /// The action that was written to `old` is tested anew, and its failure no longer counts.
    pub(crate) fn replace(&mut self, old: &str, new: &str) {
        self.record(old).is_replaced = true;
        let mut divided = run::Divided::default();
        (divided.name, divided.parts) = (old.into(), vec![new.into()]);
        self.context.run.emit(Event::Divided(divided));
    }

    /// How often real users take an action in a second.
    pub(crate) fn note_rate(&mut self, action: String, rate: f64) {
        self.rates.entry(action).and_modify(|known| *known = known.max(rate)).or_insert(rate);
    }

    pub(crate) fn look_only_for(&mut self, suspects: Option<Vec<Finding>>) {
        if let Some(suspects) = &suspects {
            let names: Vec<&str> = suspects.iter().map(|own| own.headline.as_str()).collect();
            self.context
                .run
                .notice(format!("all growth is passed over but that of {}", names.join(", ")));
        }
        self.suspects = suspects;
    }

    /// Each entry is a typed value's name, and why it is not varied.
    pub(crate) fn note_unvaried(&mut self, script: &str, values: &[(String, String)]) {
        let is_the_users = self.records.contains_key(script);
        let each = values.iter().map(|(name, why)| format!("{name} ({why})"));
        let list = each.collect::<Vec<_>>().join(", ");
        if !list.is_empty() {
            if is_the_users {
                self.context.run.notice(format!(
                    "{script} is repeated with the same {list}, so a leak that needs a new value there is missed; --pool can give values"
                ));
            }
            self.record(script).unvaried = Some(format!("not varied: {list}"));
        }
    }

    pub(crate) fn note_provocations(
        &mut self,
        script: &str,
        tried: &[Provocation],
        untried: &[Provocation],
    ) {
        self.record(script).provocations = tried.to_vec();
        let conditions: Vec<&str> = untried.iter().map(|own| own.condition()).collect();
        self.record(script).untried = (!conditions.is_empty())
            .then(|| format!("not tested when {}", conditions.join(", or ")));
    }

    pub(crate) fn tell_suspect(&mut self, script: Option<&str>, mut cause: Cause) {
        if !self.headlines.contains_key(&cause.finding.fingerprint) {
            self.note_headlines(&cause);
            cause.finding.script = script.map(Into::into);
            self.context.run.emit(Event::Suspected(Box::new(cause.finding)));
        }
    }

    fn note_headlines(&mut self, cause: &Cause) {
        // What was suspected by itself has turned out to be a part of this.
        cause.members.iter().for_each(|own| _ = self.headlines.remove(&own.fingerprint));
        let all = cause.members.iter().chain([&cause.finding]).map(|own| own.headline.clone());
        self.headlines.insert(cause.finding.fingerprint.clone(), all.collect());
    }

    /// `requests` gives the fewest that show a leak, if they can be stored.
    pub(crate) fn tell_verdict(
        &mut self,
        script: Option<&str>,
        cause: Cause,
        is_in_browser: bool,
        requests: impl FnOnce() -> Option<Requests>,
    ) {
        let verdict = cause.finding.verdict;
        if let Some(script) = script.filter(|_| verdict == Verdict::Leak) {
            let record = self.record(script);
            record.leaked_bytes += cause.finding.bytes_per_round.unwrap_or(0.0);
            record.leaking_steps.push(cause.finding.step.clone());
        }
        let is_news =
            self.told.get(&cause.finding.fingerprint).is_none_or(|told| verdict < told.verdict);
        if !is_news || self.ignores(&cause.finding.headline) {
            return;
        } else if verdict <= Verdict::Inconclusive {
            self.note_headlines(&cause);
        } else {
            self.headlines.remove(&cause.finding.fingerprint);
        }
        let mut finding = cause.finding;
        finding.script = script.map(Into::into);
        let rate = script.and_then(|script| self.rates.get(self.coverage.first_action_of(script)?));
        if let Some((end, &rate)) = finding.exhaustion.as_mut().zip(rate) {
            (end.rounds_per_second, end.seconds) = (rate, (end.rounds as f64 / rate).round());
        }
        if let Some(suspects) = &mut self.suspects {
            let holders = finding.holder.iter().chain(&finding.also_held_by);
            let is_settled = |own: &&mut Finding| holders.clone().any(|name| *name == own.headline);
            suspects
                .iter_mut()
                .filter(is_settled)
                .for_each(|own| own.fingerprint.clone_from(&finding.fingerprint));
        }
        if let Some(script) = script {
            finding.scenario = self.scenario_for(script, &finding, requests);
            finding.retest = retest(self.context, &finding, is_in_browser);
        } else {
            finding.retest = hunt_for(&finding, Some(&self.context.url), self.context.run);
        }
        self.told.insert(finding.fingerprint.clone(), finding.clone());
        self.context.run.emit(Event::Found(Box::new(finding)));
    }

    pub(crate) fn tell_places(&mut self, fingerprint: &str, mut places: Vec<Place>) {
        let Some(finding) = self.told.get_mut(fingerprint) else { return };
        // Several holders may be one finding, as the JDK's are that one method fills.
        places.retain(|place| finding.places.iter().all(|own| own.stored_at != place.stored_at));
        if places.is_empty() || finding.verdict != Verdict::Leak {
            return;
        }
        finding.places.extend(places.iter().cloned());
        let mut placed = run::Placed::default();
        (placed.fingerprint, placed.places) = (fingerprint.into(), places.clone());
        self.context.run.emit(Event::Placed(placed));
        for Place { scripts, step, .. } in places {
            let Some(script) = scripts.first() else { continue };
            let record = self.record(script);
            if !record.leaking_steps.contains(&step) {
                record.leaking_steps.push(step);
                let (status, rounds) = (record.status, record.rounds);
                if status == Status::Leaks {
                    self.conclude_script(script, status, rounds, None);
                }
            }
        }
    }

    /// The file that shows a finding again. Another program's rounds have none of their own.
    fn scenario_for(
        &mut self,
        script: &str,
        finding: &Finding,
        requests: impl FnOnce() -> Option<Requests>,
    ) -> Option<String> {
        match (&self.running_test, finding.verdict) {
            (Some((test, _)), _) => Some(test.clone()),
            (None, Verdict::Leak | Verdict::Inconclusive) if self.is_driven => {
                self.add_test(None, finding, Some(requests()?))
            }
            (None, _) if self.is_driven => None,
            (None, Verdict::Leak) => {
                self.add_test(Some(script), finding, requests()).or(Some(script.into()))
            }
            (None, _) => Some(script.into()),
        }
    }

    fn add_test(
        &mut self,
        script: Option<&str>,
        finding: &Finding,
        requests: Option<Requests>,
    ) -> Option<String> {
        let test = RegressionTest::new(finding, &self.context.url, script, requests);
        let written = test.and_then(|test| {
            let path = self.write_test(&test, &finding.fingerprint)?;
            self.tests.push((test, finding.fingerprint.clone()));
            Ok(path)
        });
        let complain =
            |error: &_| self.context.run.notice(format!("cannot write a regression test: {error}"));
        written.inspect_err(complain).ok()
    }

    /// The other leaks that are known by now do not fail it.
    fn write_test(&self, test: &RegressionTest, fingerprint: &str) -> std::io::Result<String> {
        let (mut test, others) =
            (test.clone(), self.headlines.iter().filter(|(own, _)| *own != fingerprint));
        test.ignore = others.flat_map(|(_, headlines)| headlines.clone()).collect();
        test.ignore
            .retain(|other| self.headlines.get(fingerprint).is_none_or(|own| !own.contains(other)));
        let path = test.write(&self.context.run.out().join("tests"), fingerprint)?;
        Ok(path.display().to_string())
    }

    pub(crate) fn conclude_script(
        &mut self,
        script: &str,
        status: Status,
        rounds: u64,
        error: Option<String>,
    ) {
        let record = self.records.entry(script.into()).or_default();
        if record.is_replaced {
            return;
        }
        // A regression test has only the provocation that it was written for.
        let untried = record.untried.as_ref().filter(|_| self.running_test.is_some());
        let (own_status, error) = match (status, record.doubt.as_ref().or(untried)) {
            (Status::Clean, Some(doubt)) => (Status::Inconclusive, Some(doubt.clone())),
            _ => (status, error),
        };
        (record.status, record.rounds) = (own_status, rounds);
        let untried = record.untried.iter().filter(|_| own_status == Status::Clean);
        let limits =
            record.unvaried.iter().chain(untried).cloned().reduce(|all, one| all + "; " + &one);
        let (reason, leaking_steps) = (error.clone().or(limits), &record.leaking_steps);
        let provocations = &record.provocations;
        let outcome = Outcome {
            status: own_status,
            repetitions: rounds,
            reason,
            leaking_steps,
            provocations,
        };
        self.coverage.conclude(script, &outcome);
        let mut tested = Tested::default();
        (tested.name, tested.status, tested.rounds, tested.error) =
            (script.into(), own_status, rounds, error);
        self.context.run.emit(Event::Tested(tested));
    }

    /// `halt` is what has ended the run early.
    pub(crate) fn finish(&mut self, halt: Option<&Halt>) {
        halt.inspect(|halt| self.coverage.explain_the_rest(&halt.to_string()));
        for suspect in
            self.suspects.iter().flatten().filter(|own| !self.told.contains_key(&own.fingerprint))
        {
            let mut open = suspect.clone();
            open.retest = None;
            (open.verdict, open.reason) =
                (Verdict::Inconclusive, "none of the actions that were tested grows it".into());
            self.context.run.emit(Event::Found(Box::new(open)));
        }
        self.tell_passed_over();
        for (test, fingerprint) in &self.tests {
            // It was written when its leak was told, and stays so if the disk is full by now.
            let _ = self.write_test(test, fingerprint);
        }
    }

    fn tell_passed_over(&self) {
        let (mut own, options) = (run::PassedOver::default(), self.context.options);
        own.headlines = self.passed_over.take().into_iter().collect();
        let inputs = [
            ("header ", options.vary_headers),
            ("path id", options.vary_addresses),
            ("query ", options.vary_addresses),
        ];
        own.inputs =
            inputs.iter().filter(|(_, is_varied)| !is_varied).map(|own| own.0.into()).collect();
        if own != run::PassedOver::default() {
            self.context.run.emit(Event::PassedOver(own));
        }
    }
}

/// A holder of the JDK's is called after the method that fills it, which a dump does not show.
fn may_be_called(suspect: &Finding, headline: &str) -> bool {
    let mut names = suspect.also_held_by.iter().chain([&suspect.headline]);
    names.any(|own| own == headline)
        || ["java.", "jdk.", "sun."].iter().any(|start| suspect.headline.starts_with(start))
}
