//! What scripts and scenarios run in: their browsers, and the proxy behind them.

use std::cell::{OnceCell, RefCell, RefMut};

use browser::{Browser, Programs};
use replay::Player;
use supervise::Cancel;
use traffic::Proxy;

use crate::python::Python;
use crate::rig::Rig;
use crate::{Error, Options};

/// The programs, found and not yet started.
pub(crate) struct Tools {
    pub(crate) programs: Programs,
    python: Option<Python>,
}

impl Tools {
    pub(crate) fn find(
        options: &Options,
        needs_python: bool,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        Ok(Self {
            programs: options.programs()?,
            python: needs_python
                .then(|| Python::find(options.python.as_deref(), cancel))
                .transpose()?,
        })
    }
}

/// Python, and the browser that its scripts borrow.
pub(crate) struct Lending {
    pub(crate) python: Python,
    pub(crate) browser: RefCell<Browser>,
}

/// Dropping it stops the browsers, and then the proxy.
pub(crate) struct Booth<'a> {
    pub(crate) rig: &'a Rig<'a>,
    pub(crate) lending: Option<Lending>,
    player: OnceCell<RefCell<Player>>,
    pub(crate) proxy: Proxy,
    programs: Programs,
}

impl<'a> Booth<'a> {
    pub(crate) fn start(
        rig: &'a Rig<'a>,
        Tools { programs, python }: Tools,
    ) -> Result<Self, Error> {
        let proxy = Proxy::start(&rig.url, &rig.options.allowed_origins)?;
        let lend = |python| {
            start_browser(&programs, &proxy, rig).map(|own| Lending { python, browser: own.into() })
        };
        let lending = python.map(lend).transpose()?;
        Ok(Self { rig, lending, player: OnceCell::new(), proxy, programs })
    }

    /// Replaces a lent browser that has crashed or hangs.
    pub(crate) fn restart_browser(&self) -> Result<(), browser::Error> {
        if let Some(lending) = &self.lending {
            lending.browser.replace(start_browser(&self.programs, &self.proxy, self.rig)?);
        }
        Ok(())
    }

    /// It is started when it is first needed.
    pub(crate) fn player(&self) -> Result<RefMut<'_, Player>, replay::Error> {
        if let Some(player) = self.player.get() {
            return Ok(player.borrow_mut());
        }
        let mut options = replay::Options::new(self.programs.clone());
        options.setup.proxy = Some(self.proxy.address());
        let player = Player::start(options, self.rig.cancel)?;
        Ok(self.player.get_or_init(|| player.into()).borrow_mut())
    }
}

fn start_browser(programs: &Programs, proxy: &Proxy, rig: &Rig) -> Result<Browser, browser::Error> {
    Browser::start(programs, proxy.address(), &rig.origins(), rig.cancel)
}
