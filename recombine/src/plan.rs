//! The file that tells a runtime what to loop, and the folder that it is written into.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use crate::script::Style;
use crate::variables::Variable;
use crate::{Error, Length, Options, Script};

const FILE: &str = "leakhound_plan.json";
/// The first line of a generated test, after the comment's sign.
pub(crate) const GENERATED_MARK: &str = "Made by leakhound recombine, format 1.";
/// The last line of a copy.
pub(crate) const COPY_MARK: &str =
    "A copy made by leakhound recombine. The test that runs it provides `leakhound.vary`.";

/// One script, as it is to be looped.
#[derive(Serialize)]
pub(crate) struct Part<'a> {
    pub(crate) name: String,
    pub(crate) style: Style,
    pub(crate) weight: u32,
    /// The account, if its login may be skipped.
    pub(crate) login: Option<String>,
    pub(crate) signs_out: bool,
    /// The first and the last line of the steps that are looped, if not all are.
    pub(crate) lines: Option<[usize; 2]>,
    /// What its language's runtime needs.
    #[serde(flatten)]
    pub(crate) particulars: Value,
    #[serde(skip)]
    pub(crate) script: &'a Script,
    /// The new text of each of its files.
    #[serde(skip)]
    pub(crate) copies: Vec<String>,
}

pub(crate) fn text(parts: &[Part], variables: &[Variable], options: &Options) -> String {
    let first_url = parts.iter().find_map(|part| part.script.first_url());
    let origin = |url: &Url| url.origin().ascii_serialization();
    let (rounds, seconds) = match options.length {
        Length::Rounds(rounds) => (Some(rounds), None),
        Length::Duration(duration) => (None, Some(duration.as_secs_f64())),
    };
    let think =
        [options.think_time.start(), options.think_time.end()].map(|time| time.as_secs_f64());
    let settings = [
        ("format_version", json!(1)),
        ("url", json!(options.base_url.as_ref().or(first_url).map(origin))),
        ("base_url", json!(options.base_url.as_ref().map(origin))),
        (
            "webdriver",
            json!(options.webdriver.as_ref().map(|url| url.as_str().trim_end_matches('/'))),
        ),
        ("rounds", json!(rounds)),
        ("seconds", json!(seconds)),
        ("think_seconds", json!(think)),
        ("on_failure", json!(options.on_failure)),
        ("users", json!(options.users)),
        ("seed", json!(options.seed.map(|seed| seed.to_string()))),
    ];
    let mut lines = settings.map(|(key, value)| format!("  \"{key}\": {value}")).to_vec();
    for (key, list) in [("scripts", json!(parts)), ("values", json!(variables))] {
        let items = list.as_array().into_iter().flatten().map(|item| format!("\n    {item}"));
        lines.push(format!("  \"{key}\": [{}\n  ]", items.collect::<Vec<_>>().join(",")));
    }
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

/// The plan of a generated test, or null.
pub(crate) fn beside(test: &Path) -> Value {
    let text = fs::read_to_string(test.with_file_name(FILE)).unwrap_or_default();
    text.trim_start_matches('\u{feff}').parse().unwrap_or_default()
}

/// The files of one test. None is written until all are known not to replace a user's.
pub(crate) struct Output {
    folder: PathBuf,
    files: Vec<(PathBuf, String)>,
}

impl Output {
    pub(crate) fn new(folder: &Path) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(|error| Error::Io(folder.into(), error))?;
        Ok(Self { folder: folder.into(), files: Vec::new() })
    }

    pub(crate) fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<String>) {
        self.files.push((path.into(), text.into()));
    }

    /// Adds a file that starts with the mark, and gives its path.
    pub(crate) fn add_marked(&mut self, name: &str, comment: &str, text: &str) -> PathBuf {
        self.add(name, format!("{comment} {GENERATED_MARK}\n{text}"));
        self.folder.join(name)
    }

    pub(crate) fn add_copy(&mut self, path: impl Into<PathBuf>, comment: &str, text: &str) {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        self.add(path, format!("{text}{newline}{comment} {COPY_MARK}{newline}"));
    }

    /// A relative path lets the output be committed beside the scripts.
    pub(crate) fn way_to(&self, path: &Path) -> Result<String, Error> {
        let real = |path: &Path| path.canonicalize().map_err(|error| Error::Io(path.into(), error));
        let (path, folder) = (real(path)?, real(&self.folder)?);
        let way = pathdiff::diff_paths(&path, folder).unwrap_or_else(|| path.clone());
        let way = way.to_str().ok_or(Error::Unusable(path, "its path is not UTF-8"))?;
        Ok(if way.is_empty() { ".".into() } else { way.into() })
    }

    pub(crate) fn write(mut self, plan: String) -> Result<(), Error> {
        let has_plan = self.folder.join(FILE).exists();
        for (name, text) in &self.files {
            let path = self.folder.join(name);
            let Ok(old) = fs::read(&path) else { continue };
            let is_marked = |text: &str| text.contains(GENERATED_MARK) || text.contains(COPY_MARK);
            let is_runtime = name.starts_with("leakhound_runtime");
            if !(is_marked(&String::from_utf8_lossy(&old))
                || is_runtime
                || has_plan && !is_marked(text))
            {
                return Err(Error::Unusable(
                    path,
                    "leakhound did not write it and will not replace it",
                ));
            }
        }
        self.add(FILE, plan);
        for (name, text) in &self.files {
            let path = self.folder.join(name);
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, text));
            written.map_err(|error| Error::Io(path, error))?;
        }
        Ok(())
    }
}

/// The files of a runtime, with their names.
macro_rules! embedded {
    ($folder:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/runtime/", $folder, "/", $name)))),*]
    };
}
pub(crate) use embedded;
