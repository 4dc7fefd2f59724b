//! What every run against an app has: its JVM, and the run to tell.

use std::time::Instant;

use harness::{Harness, Tracer};
use run::{Event, Run};
use supervise::Cancel;
use url::Url;

use crate::app::{App, check_address};
use crate::tracking::Tracking;
use crate::{Error, Options};

/// Dropping it stops an app that it launched.
pub(crate) struct Rig<'a> {
    pub(crate) options: &'a Options,
    pub(crate) run: &'a Run,
    pub(crate) cancel: &'a Cancel,
    pub(crate) url: Url,
    pub(crate) deadline: Option<Instant>,
    _tracking: Tracking,
    pub(crate) app: App,
}

impl<'a> Rig<'a> {
    /// An app is launched only once `find_tools` has found all else that is needed.
    pub(crate) fn start<T>(
        mut started: run::Started,
        url: Option<&Url>,
        (options, run, cancel): (&'a Options, &'a Run, &'a Cancel),
        find_tools: impl FnOnce() -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        let url = options.url.as_ref().or(url).ok_or(Error::Use(
            "the script does not show the app's address; give it with --url".into(),
        ))?;
        check_address(url, options)?;
        started.url = Some(url.origin().ascii_serialization());
        run.emit(Event::Started(started));

        let reach = || App::reach(url, options, cancel);
        let running = options.launch.is_none().then(reach).transpose()?;
        let tools = find_tools()?;
        let app = running.map_or_else(reach, Ok)?;
        let mut attached = run::Attached::default();
        attached.pid = app.jvm.pid().get();
        attached.java_version = app.jvm.java_version().into();
        run.emit(Event::Attached(attached));
        let _tracking = Tracking::start(app.jvm.pid(), run);
        Ok((Self { options, run, cancel, url: url.clone(), deadline: None, _tracking, app }, tools))
    }

    /// The app's, and then the others that are allowed.
    pub(crate) fn origins(&self) -> Vec<Url> {
        std::iter::once(&self.url).chain(&self.options.allowed_origins).cloned().collect()
    }

    pub(crate) fn harness(&self) -> Harness<'_> {
        let harness = Harness::new(&self.app.jvm, self.run, self.cancel).until(self.deadline);
        harness.keeping_dumps(self.options.keep_dumps).at_rate(self.options.rounds_per_second)
    }

    /// The tracer, or a notice of what is missing without it.
    pub(crate) fn tracer(&self) -> Option<Tracer<'_>> {
        let tracer = Tracer::new(&self.app.jvm, &self.options.packages);
        if let Some(error) = tracer.as_ref().err().filter(|_| !self.cancel.is_requested()) {
            self.run.notice(format!("{error}; findings name the field, but not the line"));
        }
        tracer.ok()
    }
}
