//! Collects the scripts from files and folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use recombine::Script;
use walkdir::{DirEntry, WalkDir};

use crate::Error;

const MAX_SCRIPTS: usize = 10_000;
const NEVER_TESTS: &[&str] =
    &["__pycache__", "node_modules", "site-packages", "leakhound_runtime", "leakhound-out"];

pub(crate) struct Suite {
    pub(crate) scripts: Vec<Script>,
    /// Files in a folder that cannot be read, with the reason.
    pub(crate) broken: Vec<(String, String)>,
    /// Python files that test nothing by themselves.
    pub(crate) helpers: Vec<String>,
}

impl Suite {
    /// One bad file in a folder does not keep the others from being tested, but one that is named
    /// is an error.
    pub(crate) fn collect(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut suite = Self { scripts: Vec::new(), broken: Vec::new(), helpers: Vec::new() };
        let mut seen = HashSet::new();
        for path in paths {
            let files = if path.is_dir() { python_files(path)? } else { vec![path.clone()] };
            for file in files
                .iter()
                .filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.into())))
            {
                match Script::read(file) {
                    Ok(script) if script.is_test() || (paths.len() == 1 && file == path) => {
                        suite.scripts.push(script)
                    }
                    Ok(_) => suite.helpers.push(name_of(file)),
                    Err(error) if file == path => return Err(error.into()),
                    Err(error) => suite.broken.push((name_of(file), error.to_string())),
                }
            }
        }
        match (suite.scripts.is_empty(), suite.broken.first()) {
            (false, _) => Ok(suite),
            (true, Some((_, error))) => Err(Error::Use(error.clone())),
            (true, None) => Err(Error::Use(
                "no Python Selenium script was found; name a script or a folder of them".into(),
            )),
        }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let broken = self.broken.iter().map(|(name, _)| name.clone());
        self.scripts.iter().map(|script| name_of(script.path())).chain(broken).collect()
    }
}

/// The scripts in these files and folders, without page objects and other helpers.
pub fn scripts_in(paths: &[PathBuf]) -> Result<Vec<Script>, Error> {
    let suite = Suite::collect(paths)?;
    suite.broken.into_iter().next().map_or(Ok(suite.scripts), |(_, error)| Err(Error::Use(error)))
}

pub(crate) fn name_of(path: &Path) -> String {
    path.display().to_string()
}

fn python_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let may_hold_tests = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_environment = entry.path().join("pyvenv.cfg").exists();
        entry.depth() == 0
            || !(name.starts_with('.') || NEVER_TESTS.contains(&&*name) || is_environment)
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(may_hold_tests) {
        let path = entry.map_err(|error| Error::Use(error.to_string()))?.into_path();
        if path.extension().is_some_and(|extension| extension == "py") && !path.is_dir() {
            files.push(path);
        }
        if files.len() > MAX_SCRIPTS {
            return Err(Error::Use(format!(
                "{} has more than {MAX_SCRIPTS} Python files",
                folder.display()
            )));
        }
    }
    Ok(files)
}
