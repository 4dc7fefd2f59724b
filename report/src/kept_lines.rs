//! The source lines that a report has shown, kept in the run's folder for when it is rendered again.

use std::path::{Path, PathBuf};
use std::{fs, io};

use run::Frame;
use serde::{Deserialize, Serialize};

use crate::Report;
use crate::sources::{FRAMES_WITH_SOURCE, Line};

const FILE: &str = "source-lines.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct Excerpt {
    frame: Frame,
    file: PathBuf,
    lines: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format_version: u64,
    excerpts: Vec<Excerpt>,
}

/// A report does without them, so a file that cannot be used is no error.
pub(crate) fn read(folder: &Path) -> Vec<Excerpt> {
    let bytes = fs::read(folder.join(FILE)).unwrap_or_default();
    let stored = serde_json::from_slice::<Stored>(&bytes).ok();
    stored
        .filter(|own| own.format_version <= run::FORMAT_VERSION)
        .map_or(vec![], |own| own.excerpts)
}

impl Report {
    /// Stores the source lines of its findings in the first run's folder. [`Report::open`] then
    /// shows them without any sources.
    pub fn keep_source_lines(&self) -> io::Result<()> {
        let findings = self.whole.findings.iter().chain(self.whole.open_suspects());
        let stacks = findings.flat_map(|own| {
            let places = own.places.iter().map(|place| &place.stored_at);
            [&own.stored_at, &own.allocated_at, &own.removed_at].into_iter().chain(places)
        });
        let mut excerpts: Vec<Excerpt> = Vec::new();
        for frame in stacks.flat_map(|stack| stack.iter().take(FRAMES_WITH_SOURCE)) {
            if excerpts.iter().all(|own| own.frame != *frame)
                && let Some((file, lines)) = self.file_of(frame).zip(self.lines_around(frame))
            {
                excerpts.push(Excerpt { frame: frame.clone(), file: file.into(), lines });
            }
        }
        if excerpts.is_empty() {
            return Ok(());
        }
        let stored = Stored { format_version: run::FORMAT_VERSION, excerpts };
        fs::write(self.folder().join(FILE), serde_json::to_string(&stored)? + "\n")
    }

    pub(crate) fn file_of(&self, frame: &Frame) -> Option<&Path> {
        self.sources.file_of(frame).or_else(|| Some(&self.kept_for(frame)?.file))
    }

    pub(crate) fn lines_around(&self, frame: &Frame) -> Option<Vec<Line>> {
        self.sources.lines_around(frame).or_else(|| Some(self.kept_for(frame)?.lines.clone()))
    }

    fn kept_for(&self, frame: &Frame) -> Option<&Excerpt> {
        self.kept_lines.iter().find(|own| own.frame == *frame)
    }
}
