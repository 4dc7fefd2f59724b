//! Shows a run while it goes.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use run::{Event, Progress, Stage, Verdict};

use crate::Summary;
use crate::figures::counted;
use crate::text::{self, printable};

/// Pieces of work take turns many times a second, and a log names each only this often.
const LOG_INTERVAL: Duration = Duration::from_secs(60);

/// Prints progress on standard error, and leaks as they are confirmed.
pub struct Terminal {
    summary: Summary,
    results_go_to_stdout: bool,
    spinner: ProgressBar,
    /// When each piece of work was last named in a log.
    logged: HashMap<String, Instant>,
}

impl Terminal {
    /// Without `results_go_to_stdout`, standard output is left free for a result document.
    pub fn new(results_go_to_stdout: bool) -> Self {
        let spinner = ProgressBar::new_spinner();
        Self { summary: Summary::default(), results_go_to_stdout, spinner, logged: HashMap::new() }
    }

    /// What the events so far add up to.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Shows the run's next event. An error that ends the run is left to the caller.
    pub fn show(&mut self, event: &Event) {
        let faults = self.summary.exploration.faults.len();
        self.summary.add(event);
        let is_new_fault = self.summary.exploration.faults.len() > faults;
        match event {
            Event::Attached(jvm) if self.summary.started.command == "watch" => {
                self.say(&format!(
                    "Attached to JVM {} (Java {}), which gets no request from leakhound.",
                    jvm.pid, jvm.java_version
                ));
            }
            Event::Attached(jvm) => {
                let started = &self.summary.started;
                let work = match started.scripts.len() {
                    0 => "Using".into(),
                    count => {
                        format!("Looping {} against", counted(count as f64, "script", "scripts"))
                    }
                };
                self.say(&format!(
                    "Attached to JVM {} (Java {}). {work} {}, which writes data there.",
                    jvm.pid,
                    jvm.java_version,
                    started.url.as_deref().unwrap_or("the app"),
                ));
            }
            Event::Notice(notice) => self.say(&format!("note: {}", notice.message)),
            Event::Started(started) if started.command == "explore" => {
                let url = started.url.as_deref().unwrap_or("the app");
                self.say(&format!("Exploring {url}, which writes data there."));
            }
            Event::Faulted(fault) if is_new_fault => self.say(&format!("fault: {}", fault.message)),
            Event::Explored(_) if self.summary.started.command != "explore" => {
                self.say(&self.summary.exploration.reach());
            }
            Event::Suspected(finding) => self.say(&text::suspect(finding, &self.summary)),
            Event::Progress(progress) => self.show_progress(progress),
            Event::Found(finding) if finding.verdict == Verdict::Leak => {
                self.result(&text::finding(finding, &self.summary))
            }
            Event::Placed(own) => {
                let leak =
                    self.summary.findings.iter().find(|it| it.fingerprint == own.fingerprint);
                let places = leak.and_then(|leak| text::further_places(leak, &self.summary));
                places.iter().for_each(|text| self.result(text));
            }
            Event::Finished(finished) => {
                self.spinner.finish_and_clear();
                if finished.error.is_none() {
                    self.result(&text::closing(&self.summary, &self.summary.headline()));
                }
            }
            _ => {}
        }
    }

    fn show_progress(&mut self, progress: &Progress) {
        let verb = match progress.stage {
            Stage::Profile => "profiling",
            Stage::Read => "reading",
            Stage::Explore => "exploring",
            Stage::Decide => "deciding on",
            Stage::Watch => "watching",
            _ => "testing",
        };
        let activity = printable(&format!("{verb} {}", progress.subject));
        if !self.spinner.is_hidden() {
            let round = match (progress.round, progress.stage) {
                (0, _) => String::new(),
                (event, Stage::Explore) => format!(", event {event}"),
                (round, _) => format!(", repetition {round}"),
            };
            self.spinner.set_message(format!("{activity}{round}"));
            self.spinner.enable_steady_tick(Duration::from_millis(200));
        } else if self.logged.get(&activity).is_none_or(|at| at.elapsed() > LOG_INTERVAL) {
            self.say(&activity);
            self.logged.insert(activity, Instant::now());
        }
    }

    fn result(&self, text: &str) {
        match self.results_go_to_stdout {
            true => self.write(io::stdout(), text),
            false => self.say(text),
        }
    }

    fn say(&self, text: &str) {
        self.write(io::stderr(), text);
    }

    fn write(&self, mut stream: impl Write, text: &str) {
        // A reader that has gone, as `head` does, is no reason to stop or to skip the clean-up.
        let _ = self.spinner.suspend(|| writeln!(stream, "{}", printable(text)));
    }
}
