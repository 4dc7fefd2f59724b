//! Finds the user's own modules that a file imports.

use std::path::{Path, PathBuf};

use crate::outline::Unit;

const MAX_LEVELS_UP: usize = 4;
const PROJECT_MARKS: &[&str] =
    &[".git", "pytest.ini", "pyproject.toml", "setup.py", "setup.cfg", "tox.ini"];

/// The script's folder, and those above it within its project.
fn roots(script: &Path) -> Vec<PathBuf> {
    let folder = script.with_file_name("");
    let mut roots = vec![if folder.as_os_str().is_empty() { ".".into() } else { folder }];
    while let Some(last) = roots.last().filter(|_| roots.len() <= MAX_LEVELS_UP) {
        if PROJECT_MARKS.iter().any(|mark| last.join(mark).exists()) {
            break;
        }
        roots.push(last.file_name().map_or_else(|| last.join(".."), |_| last.with_file_name("")));
    }
    roots
        .into_iter()
        .map(|root| if root.as_os_str().is_empty() { ".".into() } else { root })
        .collect()
}

fn module_in(root: &Path, dotted: &str) -> Option<PathBuf> {
    let path: PathBuf = [root].into_iter().chain(dotted.split('.').map(Path::new)).collect();
    [path.with_extension("py"), path.join("__init__.py")].into_iter().find(|file| file.is_file())
}

pub(crate) fn files_used_by(unit: &Unit, script: &Path) -> Vec<PathBuf> {
    let roots = roots(script);
    let resolve = |import: &String| {
        let dotted = import.trim_start_matches('.');
        match import.len() - dotted.len() {
            0 => roots.iter().find_map(|root| module_in(root, dotted)),
            dots => module_in(
                &(1..dots).fold(unit.path.with_file_name(""), |up, _| up.join("..")),
                dotted,
            ),
        }
    };
    let conftests = roots.iter().filter_map(|root| module_in(root, "conftest"));
    conftests.chain(unit.imports.iter().filter_map(resolve)).collect()
}

/// The folders that the script's imports are meant from.
pub(super) fn roots_in_use(units: &[Unit]) -> Vec<PathBuf> {
    let roots = roots(&units[0].path);
    let imports =
        units.iter().flat_map(|unit| &unit.imports).filter(|import| !import.starts_with('.'));
    let used: Vec<_> = imports
        .filter_map(|own| roots.iter().find(|root| module_in(root, own).is_some()))
        .collect();
    roots.iter().filter(|root| used.contains(root)).cloned().collect()
}
