use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use scenario::Scenario;
use serde::Serialize;
use url::Url;

use crate::constants::strokes;
use crate::flow::{self, Deed};
use crate::outline::{Function, Purpose, Unit};
use crate::plan::{self, COPY_MARK, GENERATED_MARK};
use crate::{Error, Role, Target, java, python, rust};

const MAX_BYTES: u64 = 2 * 1024 * 1024;
const MAX_FILES: usize = 500;
/// The parsers recurse once for each token at worst, and limit a statement's tokens to fit this.
const STACK_BYTES: usize = 512 * 1024 * 1024;

/// What a script is written in. A scenario becomes Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Language {
    /// With Selenium or Playwright.
    Python,
    /// With Selenium.
    Java,
    /// With fantoccini or thirtyfour.
    Rust,
}

impl Language {
    /// By the file's extension.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "py" => Some(Self::Python),
            "java" => Some(Self::Java),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    fn parse(self, source: String, path: &Path) -> Result<(Unit, Style), Error> {
        let (unit, style) = match self {
            Self::Python => python::parse(&source, path),
            Self::Java => java::parse(&source, path),
            Self::Rust => rust::parse(&source, path),
        }?;
        Ok((Unit { path: path.into(), source, ..unit }, style))
    }
}

/// How a script wants to be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Style {
    /// It only defines things.
    Helper,
    /// From top to bottom, or by its `main`.
    Plain,
    Unittest,
    Pytest,
    Junit4,
    Junit5,
    Testng,
    CargoTest,
}

/// A browser script, read and understood.
#[derive(Clone, Debug)]
pub struct Script {
    language: Language,
    pub(crate) style: Style,
    own: Unit,
    pub(crate) is_scenario: bool,
    /// Worked out when it is needed, since most files of a big project are only looked at.
    whole: OnceLock<Whole>,
}

/// A script with the files that it uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Whole {
    /// The script is the first.
    pub(crate) units: Vec<Unit>,
    pub(crate) warnings: Vec<String>,
    first_url: Option<Url>,
    passwords: Vec<String>,
}

impl Script {
    /// Reads a UTF-8 file of up to 2 MiB: Python up to 3.13, Java, Rust, or a scenario.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        fs::metadata(path).map_err(|error| Error::Io(path.into(), error))?;
        let (language, source) = match Language::of(path) {
            Some(language) if path.is_file() => (language, source_of(path)?),
            None if Scenario::is_in(path) => (Language::Python, exported(path)?),
            _ => {
                return Err(Error::Unusable(
                    path.into(),
                    "only Python, Java and Rust scripts and scenarios can be run",
                ));
            }
        };
        let parsed = with_room(|| language.parse(source, path));
        let (mut own, style) = parsed.map_err(|error| Error::Io(path.into(), error))??;
        let is_scenario = Language::of(path).is_none();
        if is_scenario {
            // Its steps are plainer than the helpers that they call.
            own.functions.retain(|function| function.name.starts_with("test"));
            own.classes.clear();
            own.imports.clear();
        }
        let style = if is_scenario { Style::Plain } else { style };
        Ok(Self { language, style, own, is_scenario, whole: OnceLock::new() })
    }

    /// The file, as it was given.
    pub fn path(&self) -> &Path {
        &self.own.path
    }

    /// What it is written in.
    pub fn language(&self) -> Language {
        self.language
    }

    /// Whether it has tests or drives a browser, unlike a page object or a `conftest.py`.
    pub fn is_test(&self) -> bool {
        let is_copy = self.own.source.trim_end().ends_with(COPY_MARK);
        let is_conftest = self.path().file_stem().is_some_and(|stem| stem == "conftest");
        match (self.language, self.style) {
            _ if self.is_recombined() => true,
            (_, style) if is_copy || is_conftest || style == Style::Helper => false,
            (Language::Python, Style::Plain) => ["selenium", "playwright", "driver", "browser"]
                .iter()
                .any(|word| self.own.source.contains(word)),
            (Language::Python, _) => true,
            (Language::Java, _) => self.mentions("org.openqa.selenium"),
            (Language::Rust, _) => self.mentions("fantoccini") || self.mentions("thirtyfour"),
        }
    }

    /// Whether Playwright drives its browser, which then goes through no WebDriver endpoint.
    pub fn uses_playwright(&self) -> bool {
        let has_it = |script: &serde_json::Value| script["uses_playwright"] == true;
        if self.is_recombined() {
            return plan::beside(self.path())["scripts"]
                .as_array()
                .is_some_and(|all| all.iter().any(has_it));
        }
        // pytest-playwright's fixture needs no import.
        let asks_for_page = |own: &Function| {
            own.purpose == Purpose::Test && own.parameters.iter().any(|(name, _)| name == "page")
        };
        self.language == Language::Python
            && (self.mentions("playwright")
                || !self.mentions("selenium") && self.own.functions.iter().any(asks_for_page))
    }

    /// Whether it has at most comments.
    pub(crate) fn is_empty(&self) -> bool {
        let Unit { top, classes, functions, .. } = &self.own;
        self.style == Style::Helper && top.is_empty() && classes.is_empty() && functions.is_empty()
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.own.source.contains(word)
            || self.whole().units.iter().any(|unit| unit.source.contains(word))
    }

    /// Whether [`recombine`](crate::recombine) wrote it, so that it loops already.
    pub fn is_recombined(&self) -> bool {
        self.own.source.trim_start_matches(['\u{feff}', '#', '/', ' ']).starts_with(GENERATED_MARK)
    }

    /// The first address that it opens, where that is a constant.
    pub fn first_url(&self) -> Option<&Url> {
        self.whole().first_url.as_ref()
    }

    /// What it types into password fields, which must stay out of messages.
    pub fn passwords(&self) -> impl Iterator<Item = &str> {
        self.whole().passwords.iter().map(String::as_str)
    }

    pub(crate) fn whole(&self) -> &Whole {
        let alone = || Whole { units: vec![self.own.clone()], ..Whole::default() };
        self.whole.get_or_init(|| with_room(|| self.gather(alone())).unwrap_or_else(|_| alone()))
    }

    fn gather(&self, mut whole: Whole) -> Whole {
        if self.is_recombined() {
            whole.first_url = plan::beside(self.path())["url"]
                .as_str()
                .and_then(web_address)
                .or_else(|| any_url(&whole.units));
            return whole;
        }
        let mut seen = vec![real_path(self.path())];
        let mut next = 0;
        while let Some(unit) = whole.units.get(next).filter(|_| !self.is_scenario) {
            let files = match self.language {
                Language::Python => python::files_used_by(unit, self.path()),
                Language::Java => java::files_used_by(unit),
                Language::Rust => rust::files_used_by(unit, next == 0),
            };
            for file in files {
                if seen.len() < MAX_FILES && !seen.contains(&real_path(&file)) {
                    seen.push(real_path(&file));
                    match source_of(&file).and_then(|source| self.language.parse(source, &file)) {
                        Ok((unit, _)) => whole.units.push(unit),
                        Err(error) => whole.warnings.push(format!("{error}; it is used unchanged")),
                    }
                }
            }
            next += 1;
        }
        let uses = flow::uses(&whole.units, None);
        let opened = uses.iter().find_map(|own| match &own.deed {
            Deed::Opened { value, .. } => {
                web_address(&value.text()).or_else(|| web_address(&value.pieces.first()?.text))
            }
            _ => None,
        });
        let passwords = strokes(&uses).into_iter().filter(|stroke| stroke.role == Role::Password);
        whole.passwords = passwords.filter_map(|stroke| Some(stroke.piece?.text.clone())).collect();
        whole.first_url = opened
            .or_else(|| any_url(&whole.units[..1]).filter(|_| self.language == Language::Python));
        whole
    }
}

pub(crate) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn any_url(units: &[Unit]) -> Option<Url> {
    units.iter().flat_map(|unit| unit.source.split(['"', '\''])).find_map(web_address)
}

fn source_of(path: &Path) -> Result<String, Error> {
    let io = |error| Error::Io(path.into(), error);
    if fs::metadata(path).map_err(io)?.len() > MAX_BYTES {
        return Err(Error::Unusable(path.into(), "the limit for a script is 2 MiB"));
    }
    String::from_utf8(fs::read(path).map_err(io)?)
        .map_err(|_| Error::Unusable(path.into(), "it is not UTF-8 text; save it as UTF-8"))
}

fn exported(path: &Path) -> Result<String, Error> {
    let scenario = Scenario::read(path).map_err(|error| Error::Export(error.to_string()))?;
    crate::export(&scenario, Target::Python, path).map_err(|error| {
        Error::Export(format!("{}: {error}; `soak` loops it as it is", path.display()))
    })
}

/// Runs what recurses through a syntax tree.
pub(crate) fn with_room<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().map_err(|_| std::io::Error::other("the parser failed on it"))
    })
}
