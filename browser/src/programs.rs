use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use url::Url;

use crate::Error;

const BROWSERS: &[&str] =
    &["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const DRIVERS: &[&str] = &["chromedriver", "chromium.chromedriver"];

/// Where the browser and its driver are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Programs {
    /// Chromium or Chrome.
    pub chromium: PathBuf,
    /// A chromedriver of the same major version.
    pub chromedriver: PathBuf,
    /// A Selenium Grid, which is used in the place of those two.
    pub webdriver: Option<Url>,
    /// A proxy for a browser that is given no other.
    pub proxy: Option<SocketAddr>,
    /// The key of a proxy that reads HTTPS, as the Base64 of its SHA-256.
    pub proxy_key: Option<String>,
}

impl Programs {
    /// Checks the programs that are given, and looks for the others on `PATH`.
    pub fn find(chromium: Option<&Path>, chromedriver: Option<&Path>) -> Result<Self, Error> {
        Ok(Self {
            chromedriver: locate("chromedriver", chromedriver, DRIVERS)?.ok_or(Error::NoDriver)?,
            chromium: locate("chromium", chromium, BROWSERS)?.ok_or(Error::NoBrowser)?,
            webdriver: None,
            proxy: None,
            proxy_key: None,
        })
    }

    /// The Chrome of a Selenium Grid.
    pub fn remote(webdriver: Url) -> Self {
        let (chromium, chromedriver) = Default::default();
        Self { chromium, chromedriver, webdriver: Some(webdriver), proxy: None, proxy_key: None }
    }
}

/// Where Firefox and its driver are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FirefoxPrograms {
    /// `None` leaves the search to the driver, which knows a snap's launcher from the program.
    pub firefox: Option<PathBuf>,
    /// The driver.
    pub geckodriver: PathBuf,
}

impl FirefoxPrograms {
    /// Checks the programs that are given, and looks for the others on `PATH`.
    pub fn find(firefox: Option<&Path>, geckodriver: Option<&Path>) -> Result<Self, Error> {
        let geckodriver = locate("geckodriver", geckodriver, &["geckodriver"])?;
        let geckodriver = geckodriver.ok_or(Error::NotOnPath("geckodriver"))?;
        let found = locate("firefox", firefox, &["firefox", "firefox-esr"])?;
        let found = found.ok_or(Error::NotOnPath("firefox"))?;
        let is_left_to_driver = firefox.is_none() && found.ends_with("firefox");
        Ok(Self { firefox: Some(found).filter(|_| !is_left_to_driver), geckodriver })
    }
}

fn locate(
    setting: &'static str,
    given: Option<&Path>,
    names: &[&str],
) -> Result<Option<PathBuf>, Error> {
    match given {
        Some(path) => {
            which::which(path).map(Some).map_err(|_| Error::NotAProgram(setting, path.into()))
        }
        None => Ok(names.iter().find_map(|name| which::which(name).ok())),
    }
}
