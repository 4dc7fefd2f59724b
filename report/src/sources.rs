//! Finds the app's source file for a frame.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use run::Frame;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::Error;

const MOST_FILES: usize = 500_000;
const MOST_BYTES: u64 = 4 * 1024 * 1024;
/// Of each stack.
pub(crate) const FRAMES_WITH_SOURCE: usize = 3;
const LINES_AROUND: usize = 3;
const LONGEST_LINE: usize = 240;

/// The files under some folders. Links are not followed.
#[derive(Clone, Default)]
pub struct Sources(HashMap<OsString, Vec<PathBuf>>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Line {
    number: usize,
    text: String,
    is_marked: bool,
}

impl Sources {
    /// Lists the files.
    pub fn under(folders: &[PathBuf]) -> Result<Self, Error> {
        let mut sources = Self::default();
        for folder in folders {
            let refuse = |why: String| Error::Sources(folder.clone(), why);
            fs::read_dir(folder).map_err(|error| refuse(error.to_string()))?;
            let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
            for (count, entry) in entries.filter_entry(may_hold_sources).flatten().enumerate() {
                if count == MOST_FILES {
                    return Err(refuse(format!("the limit is {MOST_FILES} files")));
                }
                if entry.file_type().is_file() {
                    let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
                    sources.0.entry(entry.file_name().into()).or_default().push(path.into());
                }
            }
        }
        Ok(sources)
    }

    /// The one file in the class's package; else the one of that name, since Kotlin and JSP files
    /// need not lie in their package's folder.
    pub(crate) fn file_of(&self, frame: &Frame) -> Option<&Path> {
        let file = Path::new(frame.file.as_ref().filter(|_| frame.in_app)?.trim_start_matches('/'));
        let named = self.0.get(file.file_name()?)?;
        let is_java = file.extension().is_some_and(|extension| extension == "java");
        let only_with = |end: &Path| {
            let mut fitting = named.iter().filter(|path| path.ends_with(end));
            fitting.next().filter(|_| fitting.next().is_none()).map(PathBuf::as_path)
        };
        only_with(&package_of(frame).join(file)).or(only_with(file).filter(|_| !is_java))
    }

    pub(crate) fn lines_around(&self, frame: &Frame) -> Option<Vec<Line>> {
        let (file, marked) = (self.file_of(frame)?, frame.line? as usize);
        let bytes = fs::read(
            Some(file).filter(|own| own.metadata().is_ok_and(|own| own.len() <= MOST_BYTES))?,
        )
        .ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let numbered = text.trim_start_matches('\u{feff}').lines().zip(1_usize..);
        let near = numbered.filter(|(_, number)| number.abs_diff(marked) <= LINES_AROUND);
        let line = |(text, number)| Line {
            number,
            text: format!("{text:.LONGEST_LINE$}"),
            is_marked: number == marked,
        };
        Some(near.map(line).collect::<Vec<_>>()).filter(|all| all.iter().any(|own| own.is_marked))
    }
}

pub(crate) fn package_of(frame: &Frame) -> PathBuf {
    frame.class.rsplit_once('.').map_or("", |(package, _)| package).split('.').collect()
}

/// What a build has copied is beside the file that describes the build.
fn may_hold_sources(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_beside = |file| entry.path().with_file_name(file).exists();
    let is_built = matches!(&*name, "target" | "build")
        && ["pom.xml", "build.gradle", "build.gradle.kts", "Cargo.toml"].into_iter().any(is_beside);
    entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || is_built)
}
