//! The scenario file; `docs/formats.md` describes it.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Action, Error, Input, Step, import, partners};

const FORMAT_VERSION: u64 = 1;
const MAX_BYTES: u64 = 64 * 1024 * 1024;

/// Steps that can be played again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    format_version: u64,
    /// What it is for.
    #[serde(default)]
    pub name: String,
    /// The start page.
    pub url: Url,
    /// The page's width and height, unless a replay is given others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewport: Option<(u32, u32)>,
    /// The fault that it was written to show. A replay fails while that is there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<KnownFault>,
    /// In memory, the files that they name are meant from the current folder.
    pub steps: Vec<Step>,
    /// For a Selenium IDE project, what each `open` says, which is meant from a base URL.
    #[serde(skip)]
    pub(crate) addresses: Vec<Option<Input>>,
}

/// A fault that a scenario shows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KnownFault {
    /// Such as `http` or `exception`.
    pub kind: String,
    /// Numbers in it may differ from replay to replay.
    pub message: String,
}

/// Enough to tell the formats apart.
#[derive(Deserialize)]
#[serde(expecting = "a scenario, which is a JSON object")]
struct Envelope {
    format_version: Option<u64>,
    tests: Option<IgnoredAny>,
    title: Option<IgnoredAny>,
    steps: Option<IgnoredAny>,
}

impl Envelope {
    fn is_known(&self) -> bool {
        self.steps.is_some() && (self.format_version.is_some() || self.title.is_some())
    }
}

impl Scenario {
    /// A scenario that shows no fault.
    pub fn new(name: impl Into<String>, url: Url, steps: Vec<Step>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            name: name.into(),
            url,
            viewport: None,
            fault: None,
            steps,
            addresses: Vec::new(),
        }
    }

    /// Reads leakhound's own format, Selenium IDE's, or that of Chrome DevTools' Recorder.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let scenario: Self = match serde_json::from_str(text)? {
            Envelope { format_version: Some(version), .. } if version > FORMAT_VERSION => {
                return Err(Error::NewerFormat(version));
            }
            Envelope { format_version: None, tests: Some(_), .. } => import::side(text)?,
            Envelope { format_version: None, title: Some(_), .. } => import::recorder(text)?,
            _ => serde_json::from_str(text)?,
        };
        for (step, number) in scenario.steps.iter().zip(1..) {
            step.check().map_err(|why| Error::Malformed(format!("step {number} {why}")))?;
        }
        partners(&scenario.steps)
            .map_err(|(at, why)| Error::Malformed(format!("step {} {why}", at + 1)))?;
        match scenario.steps.is_empty() {
            true => Err(Error::Malformed("it has no steps".into())),
            false => Ok(scenario),
        }
    }

    /// As it is stored.
    pub fn to_json(&self) -> String {
        // A box on one line is easier to read, and is one line of a diff.
        let mut text = String::new();
        for line in serde_json::to_string_pretty(self).unwrap_or_default().lines() {
            let is_number = line.trim().trim_end_matches(',').parse::<i64>().is_ok();
            let closes =
                line.trim().starts_with(']') && text.ends_with(|c: char| c.is_ascii_digit());
            text += if is_number && text.ends_with(',') {
                " "
            } else if is_number || closes || text.is_empty() {
                ""
            } else {
                "\n"
            };
            text += if is_number || closes { line.trim() } else { line };
        }
        text + "\n"
    }

    /// Whether a file is meant as a scenario, be it a damaged one.
    pub fn is_in(path: &Path) -> bool {
        let is = |wanted| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted));
        let has_steps = |text: String| {
            let envelope = serde_json::from_str::<Envelope>(&text);
            envelope.map_or_else(|_| text.contains("\"do\""), |own| own.is_known())
        };
        is("side") || (is("json") && text_of(path).is_ok_and(has_steps))
    }

    /// Whether a file is in another tool's format.
    pub fn is_imported(path: &Path) -> bool {
        let envelope =
            text_of(path).ok().and_then(|text| serde_json::from_str::<Envelope>(&text).ok());
        envelope.is_some_and(|own| own.format_version.is_none())
    }

    /// Reads a file in any format of [`from_json`](Self::from_json).
    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = text_of(path).and_then(|text| Self::from_json(&text));
        let scenario = read.map_err(|error| Error::InFile(path.into(), error.into()))?;
        Ok(scenario.with_files(|file| path.with_file_name("").join(file)))
    }

    /// Replaces the file at once, so that it is never half written.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let folder = std::path::absolute(path)?.with_file_name("");
        fs::create_dir_all(&folder)
            .map_err(|error| Error::InFile(path.into(), Box::new(error.into())))?;
        let from_folder = |file: &Path| {
            pathdiff::diff_paths(file.canonicalize().ok()?, folder.canonicalize().ok()?)
        };
        let stored = self.clone().with_files(|file| from_folder(file).unwrap_or(file.into()));
        replace(path, &stored.to_json())
    }

    fn with_files(mut self, place: impl Fn(&Path) -> PathBuf) -> Self {
        for step in &mut self.steps {
            if let (Action::Run | Action::Upload, Some(Input::Text(file))) =
                (step.action, &mut step.input)
            {
                *file = place(Path::new(file)).to_string_lossy().into();
            }
        }
        self
    }
}

pub(crate) fn text_of(path: &Path) -> Result<String, Error> {
    let mut text = String::new();
    let mut file = File::open(path)?.take(MAX_BYTES);
    file.read_to_string(&mut text)?;
    match file.limit() {
        0 => Err(Error::Malformed("the limit for this file is 64 MiB".into())),
        _ => Ok(text.trim_start_matches('\u{feff}').into()),
    }
}

pub(crate) fn replace(path: &Path, text: &str) -> Result<(), Error> {
    let write = || {
        let mut builder = tempfile::Builder::new();
        builder.permissions(Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(std::path::absolute(path)?.with_file_name(""))?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| Error::InFile(path.into(), Box::new(error.into())))
}
