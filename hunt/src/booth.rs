//! What scripts and scenarios run in: their browsers, and the proxy behind them.

use std::cell::{OnceCell, RefCell, RefMut};

use browser::{Browser, Programs};
use recombine::Script;
use replay::Player;
use supervise::Cancel;
use traffic::Proxy;

use crate::rig::Rig;
use crate::toolchains::Toolchains;
use crate::{Error, Options};

/// The programs, found and not yet started.
pub(crate) struct Tools {
    pub(crate) programs: Programs,
    toolchains: Option<Toolchains>,
}

impl Tools {
    pub(crate) fn find(
        options: &Options,
        scripts: &[Script],
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        Ok(Self {
            programs: options.programs()?,
            toolchains: (!scripts.is_empty())
                .then(|| Toolchains::find(scripts, options, cancel))
                .transpose()?,
        })
    }
}

/// What runs scripts, and the browser that they borrow.
pub(crate) struct Lending {
    pub(crate) toolchains: Toolchains,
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
        Tools { programs, toolchains }: Tools,
    ) -> Result<Self, Error> {
        let proxy = Proxy::start_with(&rig.url, &rig.options.allowed_origins, &rig.options.access)?;
        let lend = |toolchains| {
            start_browser(&programs, &proxy, rig, &toolchains)
                .map(|own| Lending { toolchains, browser: own.into() })
        };
        let lending = toolchains.map(lend).transpose()?;
        Ok(Self { rig, lending, player: OnceCell::new(), proxy, programs })
    }

    /// Replaces a lent browser that has crashed or hangs.
    pub(crate) fn restart_browser(&self) -> Result<(), browser::Error> {
        if let Some(lending) = &self.lending {
            lending.browser.replace(start_browser(
                &self.programs,
                &self.proxy,
                self.rig,
                &lending.toolchains,
            )?);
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

fn start_browser(
    programs: &Programs,
    proxy: &Proxy,
    rig: &Rig,
    toolchains: &Toolchains,
) -> Result<Browser, browser::Error> {
    let start =
        if toolchains.has_playwright { Browser::start_with_devtools } else { Browser::start };
    start(programs, proxy.address(), &rig.origins(), rig.cancel)
}
