use std::time::Duration;

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};
use run::{Status, Verdict};

use crate::status::{is_tested, is_untested};
use crate::told::{self, Told};
use crate::{Error, Report, text};

impl Report {
    /// JUnit XML, with a case for each leak, fault, and script or action that grows no leak.
    pub fn to_junit(&self) -> Result<String, Error> {
        let (whole, mut suite) = (&self.whole, TestSuite::new("leakhound"));
        let mut add =
            |class: &str, name: &str, mut status: TestCaseStatus, message: &str, details: &str| {
                status.set_message(message).set_description(details);
                let has_passed = matches!(status, TestCaseStatus::Success { .. });
                let mut case = TestCase::new(name, status);
                // A case that passes has no description.
                if has_passed && !details.is_empty() {
                    case.set_system_out(details);
                }
                case.set_classname(format!("leakhound.{class}"));
                suite.add_test_case(case);
            };
        let [failure, error] =
            [NonSuccessKind::Failure, NonSuccessKind::Error].map(TestCaseStatus::non_success);
        for finding in whole.grave_findings() {
            let sentence = Told::of(finding, whole).sentence;
            let (status, message) = match (self.excuse(finding), finding.verdict) {
                (Some(why), Verdict::Leak) => {
                    (TestCaseStatus::skipped(), format!("accepted: {why}"))
                }
                (None, Verdict::Leak) => {
                    let change = self
                        .failing_place(finding)
                        .map(|own| format!("{}: {}", own.change.title(), own.details()));
                    (
                        failure.clone(),
                        change.map_or(sentence.clone(), |change| format!("{sentence} ({change})")),
                    )
                }
                _ => {
                    (TestCaseStatus::skipped(), format!("{}: {sentence}", whole.title_of(finding)))
                }
            };
            add("findings", &finding.headline, status, &message, &text::finding(finding, whole));
        }
        for fault in whole.exploration.faults.values() {
            let details = crate::exploration::fault(fault);
            add(
                "faults",
                &format!("{}: {}", fault.kind, fault.message),
                failure.clone(),
                &fault.url,
                &details,
            );
        }
        for script in whole.listed_scripts().filter(|own| own.status != Status::Leaks) {
            let status = match script.status {
                Status::Clean | Status::Profiled => TestCaseStatus::success(),
                Status::Failed if !whole.may_stay_untested(&script.name) => error.clone(),
                _ => TestCaseStatus::skipped(),
            };
            let why = script.error.as_deref().unwrap_or_default();
            add("scripts", &script.name, status, told::status(script.status), why);
        }
        for action in whole.listed_actions(|own| own != Status::Leaks) {
            let status = match action.status {
                own if is_tested(own) => TestCaseStatus::success(),
                own if is_untested(own) && !whole.may_stay_untested(&action.name) => error.clone(),
                _ => TestCaseStatus::skipped(),
            };
            let (title, why) = (told::status(action.status), action.reason.as_deref());
            let message = why.map_or(title.into(), |why| format!("{title}: {why}"));
            add("actions", &action.name, status, &message, why.unwrap_or_default());
        }
        for lost in self.gone() {
            add("actions", &lost.action, error.clone(), &format!("gone: {}", lost.details()), "");
        }
        let status = if self.flaw().is_some() { error } else { TestCaseStatus::success() };
        add("run", "the run ends as planned", status, self.flaw().unwrap_or_default(), "");
        if let Some(time) =
            whole.finished.as_ref().and_then(|end| Duration::try_from_secs_f64(end.seconds).ok())
        {
            suite.set_time(time);
        }
        let cost = whole.cost.iter().flat_map(|cost| {
            [
                ("cost.dumps", Some(cost.dumps.to_string())),
                ("cost.paused_seconds", Some(cost.paused_seconds.to_string())),
                ("cost.requests", cost.requests.map(|count| count.to_string())),
            ]
        });
        for (name, value) in [("coverage", text::coverage::tally(whole))].into_iter().chain(cost) {
            suite.add_properties(value.map(|value| Property::new(name, value)));
        }
        let mut report = quick_junit::Report::new("leakhound");
        report
            .add_test_suite(suite)
            .to_string()
            .map_err(|error| Error::Rendering(error.to_string()))
    }
}
