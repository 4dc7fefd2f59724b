use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use run::{Status, Verdict};

use crate::{Error, Report, text};

impl Report {
    /// JUnit XML, with a case for each leak, fault and script that grows no leak.
    pub fn to_junit(&self) -> Result<String, Error> {
        let (whole, mut suite) = (&self.whole, TestSuite::new("leakhound"));
        let mut add =
            |class: &str, name: &str, mut status: TestCaseStatus, message: &str, details: &str| {
                status.set_message(message).set_description(details);
                let mut case = TestCase::new(name, status);
                case.set_classname(format!("leakhound.{class}"));
                suite.add_test_case(case);
            };
        let [failure, error] =
            [NonSuccessKind::Failure, NonSuccessKind::Error].map(TestCaseStatus::non_success);
        for finding in whole.findings.iter().filter(|own| own.verdict <= Verdict::Inconclusive) {
            let (status, message) = match (self.excuse(finding), finding.verdict) {
                (Some(why), _) => (TestCaseStatus::skipped(), format!("accepted: {why}")),
                (None, Verdict::Leak) => {
                    (failure.clone(), format!("{}, {}", text::rate(finding), finding.reason))
                }
                (None, _) => {
                    (TestCaseStatus::skipped(), format!("inconclusive: {}", finding.reason))
                }
            };
            add("findings", &finding.headline, status, &message, &text::finding(finding));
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
        for script in whole.scripts.iter().filter(|own| own.status != Status::Leaks) {
            let status = match script.status {
                Status::Clean | Status::Profiled => TestCaseStatus::success(),
                Status::Failed => error.clone(),
                _ => TestCaseStatus::skipped(),
            };
            let why = script.error.as_deref().unwrap_or_default();
            add("scripts", &script.name, status, text::status(script.status), why);
        }
        let status = if self.flaw().is_some() { error } else { TestCaseStatus::success() };
        add("run", "the run ends as planned", status, self.flaw().unwrap_or_default(), "");
        if let Some(time) =
            whole.finished.as_ref().and_then(|end| Duration::try_from_secs_f64(end.seconds).ok())
        {
            suite.set_time(time);
        }
        let mut report = quick_junit::Report::new("leakhound");
        report
            .add_test_suite(suite)
            .to_string()
            .map_err(|error| Error::Rendering(error.to_string()))
    }
}
