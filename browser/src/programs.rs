use std::path::{Path, PathBuf};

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
}

impl Programs {
    /// Checks the programs that are given, and looks for the others on `PATH`.
    pub fn find(chromium: Option<&Path>, chromedriver: Option<&Path>) -> Result<Self, Error> {
        Ok(Self {
            chromedriver: locate("chromedriver", chromedriver, DRIVERS)?.ok_or(Error::NoDriver)?,
            chromium: locate("chromium", chromium, BROWSERS)?.ok_or(Error::NoBrowser)?,
        })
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
