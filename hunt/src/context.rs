//! What every run against an app has: its JVM, and the run to tell.

use std::sync::Arc;
use std::time::{Duration, Instant};

use harness::{Halt, Harness, Loans, Tracer};
use run::{Event, Run};
use supervise::Cancel;
use url::{Position, Url};

use crate::app::{App, check_address};
use crate::tracking::Tracking;
use crate::{Error, Options};

/// The file in a run's folder that has all that a launched app has printed.
pub const APP_LOG: &str = "app.log";
/// A round that began in time may end after it.
const TIME_AFTER_THE_BUDGET: Duration = Duration::from_secs(30);

/// Dropping it stops an app that it launched.
pub(crate) struct Context<'a> {
    pub(crate) options: &'a Options,
    pub(crate) run: &'a Run,
    pub(crate) cancel: &'a Cancel,
    /// It has no host where a test names only its JVM.
    pub(crate) url: Url,
    pub(crate) deadline: Option<Instant>,
    /// The user's, which also asks the loans before each request.
    pub(crate) access: traffic::Access,
    pub(crate) loans: Option<Arc<Loans>>,
    _tracking: Option<Tracking>,
    pub(crate) app: App,
}

impl<'a> Context<'a> {
    /// An app is launched only once `find_tools` has found what the scripts need. Whether an
    /// app with no script needs a browser shows only once it answers.
    pub(crate) fn start<T>(
        mut started: run::Started,
        url: Option<&Url>,
        (options, run, cancel): (&'a Options, &'a Run, &'a Cancel),
        find_tools: impl FnOnce() -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        let url = options.url.as_ref().or(url).ok_or(Error::Use(
            "the script does not show the app's address; give it with --url".into(),
        ))?;
        if url.has_host() || options.pid.is_none() {
            check_address(url, options)?;
            started.url = Some(url.origin().ascii_serialization());
        }
        run.emit(Event::Started(started));

        let log = run.folder().join(APP_LOG);
        let reach = || App::reach(url, options, Some(&log), cancel);
        let running = options.launch.is_none().then(reach).transpose()?;
        let tools = find_tools()?;
        let app = running.map_or_else(reach, Ok)?;
        if let Some(jvm) = app.attached() {
            let mut attached = run::Attached::default();
            (attached.pid, attached.java_version) = (jvm.pid().get(), jvm.java_version().into());
            run.emit(Event::Attached(attached));
        } else {
            run.notice("the run writes data in the app. Its JVM is remote, so findings name no line, and open files and sockets are not counted");
        }
        let _tracking = app.attached().map(|jvm| Tracking::start(jvm.pid(), run));
        let (url, access) = (url.clone(), options.access.clone());
        Ok((
            Self { options, run, cancel, url, deadline: None, access, loans: None, _tracking, app },
            tools,
        ))
    }

    /// From now on, no request is sent that would drain one of the app's pools.
    pub(crate) fn follow_loans(&mut self) {
        let Some(jvm) = self.app.attached() else { return };
        match Loans::start(jvm, &self.options.packages, self.cancel) {
            Ok(loans) => {
                let loans = Arc::downgrade(self.loans.insert(loans.into()));
                self.access.admit_by(move |request| {
                    loans.upgrade().map_or(Ok(()), |own| own.admit(request))
                });
            }
            Err(jvm_probe::Error::Cancelled) => {}
            Err(error) => self.run.notice(format!(
                "{error}; what is borrowed from pools is not followed, so the run may drain one"
            )),
        }
    }

    /// The app's origin and its whole address, for a program that reaches it at `origin`.
    pub(crate) fn addresses_at(&self, origin: &str) -> [(&'static str, String); 2] {
        let rest = self.url[Position::BeforePath..].trim_end_matches('/');
        [("LEAKHOUND_APP", origin.into()), ("LEAKHOUND_URL", format!("{origin}{rest}"))]
    }

    /// The app's, and then the others that are allowed.
    pub(crate) fn origins(&self) -> Vec<Url> {
        std::iter::once(&self.url).chain(&self.options.allowed_origins).cloned().collect()
    }

    pub(crate) fn harness(&self) -> Harness<'_> {
        let harness = Harness::of(self.app.probe(), self.run, self.cancel).until(self.deadline);
        harness
            .with_loans(self.loans.as_deref())
            .keeping_dumps(self.options.keep_dumps)
            .at_rate(self.options.rounds_per_second)
    }

    /// Waits until `ended` says how a round of another process went.
    pub(crate) fn wait_for_round<T>(
        &self,
        limit: Duration,
        mut ended: impl FnMut() -> Option<Result<T, Halt>>,
    ) -> Result<T, Halt> {
        let cut_off = self.deadline.and_then(|end| end.checked_add(TIME_AFTER_THE_BUDGET));
        let harness = self.harness().until(cut_off);
        let outcome =
            self.cancel.wait_for(limit, || harness.may_go_on().err().map(Err).or_else(&mut ended));
        let seconds = limit.as_secs_f64();
        let hung = || {
            Halt::Failed(format!("a round took more than {seconds} s; --round-timeout allows more"))
        };
        outcome.unwrap_or_else(|| Err(hung()))
    }

    /// The tracer, or a notice of what is missing without it.
    pub(crate) fn tracer(&self) -> Option<Tracer<'_>> {
        let tracer = Tracer::new(self.app.attached()?, &self.options.packages);
        if let Some(error) = tracer.as_ref().err().filter(|_| !self.cancel.is_requested()) {
            self.run.notice(format!(
                "{error}; findings name the field, but not the line, and take more dumps"
            ));
        }
        tracer.ok()
    }
}
