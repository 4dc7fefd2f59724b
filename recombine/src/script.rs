use std::fs;
use std::path::{Path, PathBuf};

use url::Url;

use crate::Error;
use crate::python::{self, Analysis, Style};
use crate::typed::Role;

const MAX_BYTES: u64 = 2 * 1024 * 1024;
/// The first line of a generated test.
pub(crate) const GENERATED_MARK: &str = "# Made by leakhound recombine, format 1.";
/// The last line of a script's copy.
pub(crate) const COPY_MARK: &str =
    "# A copy made by leakhound recombine. The test that runs it provides `leakhound.vary`.";

/// A Python Selenium script, read and understood.
#[derive(Clone, Debug)]
pub struct Script {
    path: PathBuf,
    pub(crate) source: String,
    pub(crate) analysis: Analysis,
}

impl Script {
    /// Reads a UTF-8 file of up to 2 MiB, with syntax up to Python 3.13.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let io = |error| Error::Io(path.into(), error);
        let unusable = |why| Err(Error::Unusable(path.into(), why));
        let metadata = fs::metadata(path).map_err(io)?;
        if !metadata.is_file() || !path.extension().is_some_and(|e| e.eq_ignore_ascii_case("py")) {
            return unusable("only Python scripts (.py) can be run");
        }
        if metadata.len() > MAX_BYTES {
            return unusable("the limit for a script is 2 MiB");
        }
        let Ok(source) = String::from_utf8(fs::read(path).map_err(io)?) else {
            return unusable("it is not UTF-8 text; save it as UTF-8");
        };
        let analysis = python::analyse(&source, path)?;
        Ok(Self { path: path.into(), source, analysis })
    }

    /// The file, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it has tests or drives a browser, unlike a page object or a `conftest.py`.
    pub fn is_test(&self) -> bool {
        let is_copy = self.source.trim_end().ends_with(COPY_MARK);
        let is_conftest = self.path.file_stem().is_some_and(|stem| stem == "conftest");
        let drives =
            ["selenium", "driver", "browser"].iter().any(|word| self.source.contains(word));
        match self.analysis.style {
            _ if is_copy || is_conftest => false,
            Style::Pytest | Style::Unittest => true,
            Style::Plain => drives && self.analysis.acts_at_top_level,
        }
    }

    /// Whether [`recombine`](crate::recombine) wrote it, so that it loops already.
    pub fn is_recombined(&self) -> bool {
        self.source.trim_start_matches('\u{feff}').starts_with(GENERATED_MARK)
    }

    /// The first address that it opens, where that is a constant.
    pub fn first_url(&self) -> Option<&Url> {
        self.analysis.first_url.as_ref()
    }

    /// What it types into password fields, which must stay out of messages.
    pub fn passwords(&self) -> impl Iterator<Item = &str> {
        let passwords = self.analysis.typed.iter().filter(|typed| typed.role == Role::Password);
        passwords.map(|typed| typed.text.as_str())
    }
}
