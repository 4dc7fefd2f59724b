//! Everything that a run starts: the app, the proxy and the browser.

use std::cell::RefCell;
use std::time::Instant;

use browser::{Browser, Programs};
use harness::Harness;
use run::{Event, Run};
use supervise::Cancel;
use traffic::Proxy;
use url::Url;

use crate::app::{App, check_address};
use crate::python::Python;
use crate::suite::Suite;
use crate::{Error, Options};

/// Dropping it stops all that it started, in the order of the fields.
pub(crate) struct Rig<'a> {
    pub(crate) options: &'a Options,
    pub(crate) run: &'a Run,
    pub(crate) cancel: &'a Cancel,
    pub(crate) url: Url,
    pub(crate) python: Python,
    pub(crate) deadline: Option<Instant>,
    pub(crate) browser: RefCell<Browser>,
    pub(crate) proxy: Proxy,
    pub(crate) app: App,
    programs: Programs,
}

impl<'a> Rig<'a> {
    pub(crate) fn start(
        command: &str,
        suite: &Suite,
        options: &'a Options,
        run: &'a Run,
        cancel: &'a Cancel,
    ) -> Result<Self, Error> {
        let url = options
            .url
            .as_ref()
            .or_else(|| suite.scripts.iter().find_map(|script| script.first_url()));
        let url = url.ok_or(Error::Use(
            "the script does not show the app's address; give it with --url".into(),
        ))?;
        check_address(url, options)?;
        let mut started = run::Started::default();
        started.command = command.into();
        started.url = Some(url.origin().ascii_serialization());
        started.scripts = suite.names();
        run.emit(Event::Started(started));

        // An app is launched only once all else is known to be there.
        let running =
            options.launch.is_none().then(|| App::reach(url, options, cancel)).transpose()?;
        let programs =
            Programs::find(options.chromium.as_deref(), options.chromedriver.as_deref())?;
        let python = Python::find(options.python.as_deref(), cancel)?;
        let app = running.map_or_else(|| App::reach(url, options, cancel), Ok)?;
        let mut attached = run::Attached::default();
        attached.pid = app.jvm.pid().get();
        attached.java_version = app.jvm.java_version().into();
        run.emit(Event::Attached(attached));

        let proxy = Proxy::start(url, &options.allowed_origins)?;
        let browser = RefCell::new(start_browser(&programs, &proxy, url, options, cancel)?);
        let url = url.clone();
        Ok(Self {
            options,
            run,
            cancel,
            url,
            python,
            deadline: None,
            browser,
            proxy,
            app,
            programs,
        })
    }

    pub(crate) fn harness(&self) -> Harness<'_> {
        let harness = Harness::new(&self.app.jvm, self.run, self.cancel).until(self.deadline);
        harness.keeping_dumps(self.options.keep_dumps)
    }

    /// Replaces a browser that has crashed or hangs.
    pub(crate) fn restart_browser(&self) -> Result<(), browser::Error> {
        self.browser.replace(start_browser(
            &self.programs,
            &self.proxy,
            &self.url,
            self.options,
            self.cancel,
        )?);
        Ok(())
    }
}

fn start_browser(
    programs: &Programs,
    proxy: &Proxy,
    url: &Url,
    options: &Options,
    cancel: &Cancel,
) -> Result<Browser, browser::Error> {
    let origins: Vec<Url> = std::iter::once(url).chain(&options.allowed_origins).cloned().collect();
    Browser::start(programs, proxy.address(), &origins, cancel)
}
