//! What scripts run in: Python, the browser and the proxy behind it.

use std::cell::RefCell;

use browser::{Browser, Programs};
use supervise::Cancel;
use traffic::Proxy;
use url::Url;

use crate::python::Python;
use crate::rig::Rig;
use crate::{Error, Options};

/// The programs, found and not yet started.
pub(crate) struct Tools {
    programs: Programs,
    python: Python,
}

impl Tools {
    pub(crate) fn find(options: &Options, cancel: &Cancel) -> Result<Self, Error> {
        Ok(Self {
            programs: Programs::find(options.chromium.as_deref(), options.chromedriver.as_deref())?,
            python: Python::find(options.python.as_deref(), cancel)?,
        })
    }
}

/// Dropping it stops the browser, and then the proxy.
pub(crate) struct Booth<'a> {
    pub(crate) rig: &'a Rig<'a>,
    pub(crate) python: Python,
    pub(crate) browser: RefCell<Browser>,
    pub(crate) proxy: Proxy,
    programs: Programs,
}

impl<'a> Booth<'a> {
    pub(crate) fn start(
        rig: &'a Rig<'a>,
        Tools { programs, python }: Tools,
    ) -> Result<Self, Error> {
        let proxy = Proxy::start(&rig.url, &rig.options.allowed_origins)?;
        let browser = RefCell::new(start_browser(&programs, &proxy, rig)?);
        Ok(Self { rig, python, browser, proxy, programs })
    }

    /// Replaces a browser that has crashed or hangs.
    pub(crate) fn restart_browser(&self) -> Result<(), browser::Error> {
        self.browser.replace(start_browser(&self.programs, &self.proxy, self.rig)?);
        Ok(())
    }
}

fn start_browser(programs: &Programs, proxy: &Proxy, rig: &Rig) -> Result<Browser, browser::Error> {
    let origins = std::iter::once(&rig.url).chain(&rig.options.allowed_origins);
    Browser::start(programs, proxy.address(), &origins.cloned().collect::<Vec<Url>>(), rig.cancel)
}
