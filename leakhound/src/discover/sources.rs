//! Gets each page, from its file or through a browser that is started when one is needed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use browser::{FirefoxPrograms, Window};
use supervise::Cancel;
use traffic::Proxy;
use uaes::{Element, Options, Page, Scanner};
use url::Url;

use crate::arguments::{BrowserName, Discover};
use crate::files;
use crate::parsers::address;
use crate::runs::cancel_on_signals;
use crate::settings::Settings;

const TIME_TO_SETTLE: Duration = Duration::from_secs(5);
/// For one of a page's answers, however large it is.
const TIME_TO_ANSWER: Duration = Duration::from_secs(15);
const TIME_TO_SCAN: Duration = Duration::from_secs(120);

pub enum Source {
    Saved(PathBuf, Url),
    Live(Url),
}

impl Source {
    pub fn new(given: &Path, is_live: bool) -> anyhow::Result<Self> {
        let text = given.to_string_lossy();
        let file_url = Url::parse(&text).ok().filter(|url| url.scheme() == "file");
        let path = file_url.as_ref().and_then(|url| url.to_file_path().ok());
        let path = path.as_deref().unwrap_or(given);
        if !path.exists() {
            let problem =
                || anyhow!("{text} is no file, and no address such as http://localhost:8080");
            return address(&text).map(Self::Live).map_err(|_| problem());
        }
        if path.is_dir() {
            bail!("{text} is a folder; name the pages in it");
        }
        let url = Url::from_file_path(std::path::absolute(path)?);
        let url = url.map_err(|()| anyhow!("{text} has no address"))?;
        Ok(match file_url {
            Some(url) => Self::Live(url),
            None if is_live => Self::Live(url),
            None => Self::Saved(given.into(), url),
        })
    }
}

/// Whether the next page would fail in the same way.
pub fn ends_the_run(error: &anyhow::Error) -> bool {
    use browser::Error::{Unreachable, Unresponsive};
    matches!(error.downcast_ref(), Some(uaes::Error::NotAClass(_)))
        || error
            .downcast_ref()
            .is_some_and(|error| !matches!(error, Unreachable { .. } | Unresponsive))
}

pub struct Reader<'a> {
    arguments: &'a Discover,
    settings: &'a Settings,
    options: Options,
    cancel: Option<Cancel>,
    browser: Option<(Window, Scanner)>,
    /// It lets the browser into the app of the first page.
    proxy: Option<Proxy>,
    app: Option<Url>,
}

impl<'a> Reader<'a> {
    pub fn new(arguments: &'a Discover, settings: &'a Settings, options: Options) -> Self {
        Self { arguments, settings, options, cancel: None, browser: None, proxy: None, app: None }
    }

    pub fn read(&mut self, source: &Source) -> anyhow::Result<Page> {
        match source {
            Source::Saved(path, url) => {
                files::read(path, |html| Page::from_html(html, url, &self.options))
            }
            Source::Live(url) => {
                // After a failure the browser may still be stuck, so it is not kept.
                let (window, scanner) = self.browser.take().map_or_else(|| self.start(url), Ok)?;
                let page = self.visit(&window, &scanner, url)?;
                self.browser = Some((window, scanner));
                Ok(page)
            }
        }
    }

    pub fn screenshot<'e>(
        &self,
        numbered: impl Iterator<Item = (usize, &'e Element)>,
    ) -> anyhow::Result<Vec<u8>> {
        let (window, scanner) = self.browser.as_ref().context("no page is open")?;
        Ok(window.run(TIME_TO_SCAN, scanner.screenshot(numbered))??)
    }

    fn start(&mut self, url: &Url) -> anyhow::Result<(Window, Scanner)> {
        let (flags, settings) = (self.arguments, self.settings);
        let cancel = self.cancel.take().map_or_else(cancel_on_signals, Ok)?;
        let cancel = self.cancel.insert(cancel);
        let either = |flag: &'a Option<PathBuf>, setting: &'a Option<PathBuf>| {
            flag.as_deref().or(setting.as_deref())
        };
        let window = match flags.browser {
            BrowserName::Chromium => {
                let app = self.app.get_or_insert_with(|| url.clone());
                let programs;
                (programs, self.proxy) = settings.browser_for(app, flags.programs.clone())?;
                Window::chromium(&programs, cancel)?
            }
            BrowserName::Firefox => {
                let connection = settings.connection(&flags.programs.connection);
                let is_direct = connection.access()?.is_plain()
                    && settings.webdriver(connection.webdriver.as_ref())?.is_none();
                ensure!(
                    is_direct,
                    "--ca, --header, --basic-auth, --webdriver and --proxy-address work only with Chromium"
                );
                let driver = either(&flags.geckodriver, &settings.geckodriver);
                let programs =
                    FirefoxPrograms::find(either(&flags.firefox, &settings.firefox), driver)?;
                Window::firefox(&programs, cancel)?
            }
        };
        let scanner = window.run(TIME_TO_SCAN, Scanner::attach(window.client()))??;
        Ok((window, scanner))
    }

    fn visit(&self, window: &Window, scanner: &Scanner, url: &Url) -> anyhow::Result<Page> {
        let limit = self.arguments.load_timeout;
        let has_loaded = window.open(url, limit)?;
        let wait = if has_loaded { TIME_TO_SETTLE.min(limit) } else { Duration::from_millis(1) };
        let is_at_rest = window.run(wait + TIME_TO_ANSWER, scanner.settle(wait))??;
        let mut page = window.run(TIME_TO_SCAN, scanner.scan(&self.options))??;
        match (page.url.scheme(), has_loaded) {
            ("chrome-error", _) => bail!("the browser shows its own error page for {}", url.path()),
            ("about", true) => bail!("{} is no page; it may be a download", url.path()),
            ("about", false) => bail!("{} gave no answer in {limit:?}", url.path()),
            _ if !is_at_rest => page
                .notices
                .push("the page was still loading or changing, and is searched as it was".into()),
            _ => {}
        }
        Ok(page)
    }
}
