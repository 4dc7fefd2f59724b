//! Collects the scripts from files and folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use recombine::{Language, Script};
use scenario::Scenario;
use sources::Recording;
use url::Url;
use walkdir::{DirEntry, WalkDir};

use crate::Error;

const MAX_SCRIPTS: usize = 10_000;
const NEVER_TESTS: &[&str] = &[
    "__pycache__",
    "node_modules",
    "site-packages",
    "leakhound_runtime",
    "leakhound-out",
    "target",
];

#[derive(Default)]
pub(crate) struct Suite {
    pub(crate) scripts: Vec<Script>,
    /// With their names.
    pub(crate) scenarios: Vec<(String, Scenario)>,
    /// Files in a folder that cannot be read, with the reason.
    pub(crate) broken: Vec<(String, String)>,
    /// Source files that test nothing by themselves.
    pub(crate) helpers: Vec<String>,
    /// Recombined tests that lie among other scripts, and are not run.
    pub(crate) recombined: Vec<String>,
    /// The scripts and the scenarios, in their order.
    files: Vec<PathBuf>,
}

impl Suite {
    /// One bad file in a folder does not keep the others from being tested, but one that is named
    /// is an error.
    pub(crate) fn collect(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut suite = Self::default();
        let mut seen = HashSet::new();
        for path in paths {
            let files = if path.is_dir() { files_to_run(path)? } else { vec![path.clone()] };
            for file in files
                .iter()
                .filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.into())))
            {
                match suite.add(file, paths.len() == 1 && file == path) {
                    Ok(()) => {}
                    Err(error) if file == path => return Err(error),
                    Err(error) => suite.broken.push((name_of(file), error.to_string())),
                }
            }
        }
        suite.drop_recombined_among_scripts(paths);
        match (suite.scripts.is_empty() && suite.scenarios.is_empty(), suite.broken.first()) {
            (false, _) => Ok(suite),
            (true, Some((_, error))) => Err(Error::Use(error.clone())),
            (true, None) => Err(Error::Use(
                "no browser script was found, and no scenario; name one or a folder of them".into(),
            )),
        }
    }

    fn add(&mut self, file: &Path, is_the_only_one: bool) -> Result<(), Error> {
        if is_data(file) {
            self.scenarios.push((name_of(file), Scenario::read(file)?));
            self.files.push(file.into());
            return Ok(());
        }
        match Script::read(file)? {
            script if script.is_test() || is_the_only_one => {
                self.scripts.push(script);
                self.files.push(file.into());
            }
            _ => self.helpers.push(name_of(file)),
        }
        Ok(())
    }

    /// A recombined test that was written among the scripts would run them all a second time.
    fn drop_recombined_among_scripts(&mut self, named: &[PathBuf]) {
        let is_neighbour = |file: &PathBuf, test: &Path| {
            file != test && test.parent().is_some_and(|folder| file.starts_with(folder))
        };
        let repeats = |script: &Script| {
            script.is_recombined()
                && !named.iter().any(|own| own == script.path())
                && self.files.iter().any(|file| is_neighbour(file, script.path()))
        };
        let dropped: Vec<Script>;
        (dropped, self.scripts) = std::mem::take(&mut self.scripts).into_iter().partition(repeats);
        self.files.retain(|file| dropped.iter().all(|script| script.path() != file));
        self.recombined = dropped.iter().map(|script| name_of(script.path())).collect();
    }

    /// Keeps every `count`th script by name, so that jobs agree whatever their machines' order.
    pub(crate) fn keep_shard(&mut self, (index, count): (usize, usize)) -> Result<(), Error> {
        let mut names = self.names();
        names.sort();
        if !(1..=count).contains(&index) || names.len() < count {
            let all = names.len();
            return Err(Error::Use(format!(
                "there is no shard {index} of {count} for {all} scripts"
            )));
        }
        let kept: HashSet<String> = names.into_iter().skip(index - 1).step_by(count).collect();
        self.scripts.retain(|script| kept.contains(&name_of(script.path())));
        self.scenarios.retain(|(name, _)| kept.contains(name));
        self.broken.retain(|(name, _)| kept.contains(name));
        Ok(())
    }

    pub(crate) fn first_url(&self) -> Option<&Url> {
        let of_scenarios = self.scenarios.iter().map(|(_, scenario)| &scenario.url);
        self.scripts.iter().filter_map(Script::first_url).chain(of_scenarios).next()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let scenarios = self.scenarios.iter().map(|(name, _)| name.clone());
        let others = scenarios.chain(self.broken.iter().map(|(name, _)| name.clone()));
        self.scripts.iter().map(|script| name_of(script.path())).chain(others).collect()
    }
}

/// The scripts and scenarios in these files and folders, without page objects and other helpers.
pub fn scripts_in(paths: &[PathBuf]) -> Result<Vec<Script>, Error> {
    let suite = Suite::collect(paths)?;
    match suite.broken.into_iter().next() {
        Some((_, error)) => Err(Error::Use(error)),
        None => suite.files.iter().map(|file| Ok(Script::read(file)?)).collect(),
    }
}

/// The HAR files and access logs among these paths, and the others. A folder that has no
/// script stands for those in it.
pub(crate) fn apart_from_recordings(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut recordings, mut others) = (Vec::new(), Vec::new());
    for path in paths {
        let inside = WalkDir::new(path).min_depth(1).max_depth(1).sort_by_file_name();
        let inside = inside
            .into_iter()
            .flatten()
            .map(DirEntry::into_path)
            .filter(|file| Recording::is_in(file));
        let inside: Vec<PathBuf> = inside.collect();
        match () {
            () if !path.is_dir() && Recording::is_in(path) => recordings.push(path.clone()),
            () if !inside.is_empty() && files_to_run(path).is_ok_and(|own| own.is_empty()) => {
                recordings.extend(inside)
            }
            () => others.push(path.clone()),
        }
    }
    (recordings, others)
}

pub(crate) fn name_of(path: &Path) -> String {
    path.display().to_string()
}

fn is_data(file: &Path) -> bool {
    file.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case("json") || own.eq_ignore_ascii_case("side"))
}

fn files_to_run(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let may_hold_tests = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_environment = entry.path().join("pyvenv.cfg").exists();
        // Beside a recombined test are its copies and its runtime.
        let is_generated = entry.path().is_dir()
            && entry.path().with_file_name("leakhound_plan.json").exists()
            && ["copies", "leakhound"].contains(&&*name);
        entry.depth() == 0
            || !(name.starts_with('.')
                || NEVER_TESTS.contains(&&*name)
                || is_environment
                || is_generated)
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(may_hold_tests) {
        let path = entry.map_err(|error| Error::Use(error.to_string()))?.into_path();
        if !path.is_dir() && (Language::of(&path).is_some() || Scenario::is_in(&path)) {
            files.push(path);
        }
        if files.len() > MAX_SCRIPTS {
            return Err(Error::Use(format!(
                "{} has more than {MAX_SCRIPTS} scripts",
                folder.display()
            )));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recombined_test_among_its_scripts_counts_only_if_it_is_named() {
        let home = tempfile::tempdir().unwrap();
        let (script, apart) = (home.path().join("own/search.py"), home.path().join("apart"));
        let own = script.with_file_name("");
        std::fs::create_dir(&own).unwrap();
        std::fs::write(&script, "driver.get('http://localhost:8080')").unwrap();
        let scripts = [Script::read(&script).unwrap()];
        let [among, alone] = [&own, &apart].map(|folder| {
            recombine::recombine(&scripts, &recombine::Options::default(), folder).unwrap().test
        });
        let found = |paths: &[&PathBuf]| {
            let paths: Vec<PathBuf> = paths.iter().copied().cloned().collect();
            Suite::collect(&paths).unwrap().files
        };

        assert_eq!(found(&[&own, &apart]), [script.clone(), alone]);
        assert_eq!(
            Suite::collect(std::slice::from_ref(&own)).unwrap().recombined,
            [name_of(&among)]
        );
        assert_eq!(found(&[&among, &own]), [among.clone(), script]);
    }
}
