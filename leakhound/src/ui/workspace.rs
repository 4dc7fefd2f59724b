//! The current folder, which is all that the workbench reads and writes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, ensure};
use leakpred::{Model, Table};
use recombine::Language;
use regex::bytes::Regex;
use report::{Report, Sources};
use scenario::Scenario;
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use crate::files;
use crate::settings::Settings;

const MOST_FILES: usize = 20_000;
const MOST_RUNS: usize = 200;
const MOST_PREVIEWED: usize = 40;
pub const MOST_BYTES_OF_A_FILE: usize = 2 * 1024 * 1024;
const NEVER_OWN: [&str; 6] = [
    "__pycache__",
    "node_modules",
    "site-packages",
    "target",
    "leakhound_runtime",
    "leakhound-out",
];
const PLAN: &str = "leakhound_plan.json";

/// Parsing would follow imports out of the workspace. A hunt tells helpers from tests for sure.
static STARTS_A_TEST: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"def test|webdriver\.\w+\(|_playwright\(|@Test\b|new \w+Driver\(|#\[tokio::").ok()
});

pub struct Workspace {
    root: PathBuf,
    pub settings: Settings,
}

impl Workspace {
    pub fn here(settings: Settings) -> anyhow::Result<Self> {
        let workspace = Self { root: std::env::current_dir()?.canonicalize()?, settings };
        workspace.inside(workspace.settings.out()).context("the folder of runs")?;
        Ok(workspace)
    }

    /// The path from the workspace, with its links resolved. Its end need not exist.
    pub fn inside(&self, path: impl AsRef<Path>) -> anyhow::Result<PathBuf> {
        let (path, whole) = (path.as_ref(), self.root.join(path.as_ref()));
        let existing = whole.ancestors().find(|own| own.symlink_metadata().is_ok());
        let resolved = existing.and_then(|existing| {
            let rest = whole.strip_prefix(existing).ok()?.components();
            let start = existing.canonicalize().ok()?.strip_prefix(&self.root).ok()?.to_owned();
            let is_plain = rest.clone().all(|part| matches!(part, Component::Normal(_)));
            is_plain.then(|| start.components().chain(rest).collect::<PathBuf>())
        });
        let resolved =
            resolved.with_context(|| format!("{} is outside the workspace", path.display()))?;
        Ok(if resolved.as_os_str().is_empty() { ".".into() } else { resolved })
    }

    /// The same as an argument that cannot pass for a flag.
    pub fn argument(&self, path: &str) -> anyhow::Result<String> {
        let path = self.inside(path)?.to_string_lossy().into_owned();
        Ok(if path.starts_with('-') { format!("./{path}") } else { path })
    }

    /// Its scripts, features files, pools and models.
    pub fn list(&self) -> Value {
        let out = self.inside(self.settings.out()).ok();
        let is_own = |entry: &DirEntry| {
            let is_made = [PLAN, "pyvenv.cfg"].iter().any(|mark| entry.path().join(mark).exists());
            entry.depth() == 0
                || !(is_made || entry.path().strip_prefix(".").ok() == out.as_deref())
        };
        let mut lists = BTreeMap::from(
            ["scripts", "features", "pools", "models"].map(|kind| (kind, Vec::new())),
        );
        for file in files_under(Path::new("."), is_own) {
            let kind = kind_of(&file).and_then(|kind| lists.get_mut(kind));
            kind.into_iter().for_each(|list| list.push(file.to_string_lossy().into_owned()));
        }
        let mut listing = json!(lists);
        listing["root"] = self.root.to_string_lossy().into();
        listing
    }

    /// Stores a script or a pool under `scripts`, and replaces nothing.
    pub fn add(&self, name: &str, content: &[u8]) -> anyhow::Result<PathBuf> {
        let name = Path::new(name);
        let is_data = ["json", "side", "csv"].iter().any(|own| has_extension(name, own));
        ensure!(
            name.file_name() == Some(name.as_os_str()),
            "a file's name must have no folder in it"
        );
        ensure!(
            is_data || Language::of(name).is_some(),
            "{} is no script, scenario or pool",
            name.display()
        );
        let file = self.inside(Path::new("scripts").join(name))?;
        let written = fs::create_dir_all(file.with_file_name(""))
            .and_then(|()| File::create_new(&file)?.write_all(content));
        written.with_context(|| file.display().to_string()).map(|()| file)
    }

    /// The test in a folder that `recombine` has written, with its plan and its copies.
    pub fn generated(&self, folder: &str) -> anyhow::Result<Value> {
        let folder = self.inside(folder)?;
        let is_generated = |file: &PathBuf| file.ancestors().any(|own| own.join(PLAN).is_file());
        let shown =
            files_under(&folder, |entry| entry.depth() == 0 || entry.file_name() != "leakhound")
                .filter(|file| {
                    is_generated(file) && (Language::of(file).is_some() || file.ends_with(PLAN))
                });
        let describe = |file: PathBuf| {
            Ok(
                json!({ "name": file.to_string_lossy(), "text": files::read(&file, str::parse::<String>)? }),
            )
        };
        shown.take(MOST_PREVIEWED).map(describe).collect()
    }

    /// The rows of a features file, riskiest first.
    pub fn scores(&self, features: &str, model: Option<&str>) -> anyhow::Result<Value> {
        let table = files::read(&self.inside(features)?, Table::from_csv)?;
        let model = model.map(Path::new).or(self.settings.model.as_deref());
        let model = files::read_model(model.map(|own| self.inside(own)).transpose()?.as_deref())?;
        let rows: BTreeMap<_, _> = table.rows.iter().map(|row| (&row.script, row)).collect();
        let describe = |script: &leakpred::Score| {
            let row = rows.get(&script.name);
            json!({
                "name": script.name, "score": script.score,
                "label": row.and_then(|row| row.label), "features": row.map(|row| &row.features),
            })
        };
        Ok(model.rank(&table)?.scripts.iter().map(describe).collect())
    }

    pub fn relabel(
        &self,
        features: &str,
        labels: &BTreeMap<String, Option<f64>>,
    ) -> anyhow::Result<()> {
        let file = self.inside(features)?;
        let text = files::read(&file, |text| leakpred::relabel(text, labels))?;
        files::replace(&file, &text)
    }

    /// The newest first.
    pub fn runs(&self) -> Vec<PathBuf> {
        let runs =
            run::runs_in(&self.settings.out().join("runs")).unwrap_or_default().into_iter().rev();
        runs.filter(|run| self.inside(run.join("events.jsonl")).is_ok()).take(MOST_RUNS).collect()
    }

    pub fn report(&self, name: &str) -> anyhow::Result<Report> {
        let run = self.runs().into_iter().find(|run| run.file_name() == Some(name.as_ref()));
        Ok(Report::open(&run.with_context(|| format!("there is no run {name}"))?)?)
    }

    /// Those of the settings that are inside it; with none, the workspace itself.
    pub fn sources(&self) -> anyhow::Result<Sources> {
        let folders: Vec<_> =
            self.settings.source.iter().filter_map(|own| self.inside(own).ok()).collect();
        Ok(Sources::under(&if folders.is_empty() { vec![".".into()] } else { folders })?)
    }
}

/// Links are not followed, and not listed.
fn files_under(
    folder: &Path,
    is_wanted: impl Fn(&DirEntry) -> bool,
) -> impl Iterator<Item = PathBuf> {
    let is_own = move |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        (entry.depth() == 0 || !(name.starts_with('.') || NEVER_OWN.contains(&&*name)))
            && is_wanted(entry)
    };
    let entries =
        WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let files = entries.take(MOST_FILES).filter(|entry| entry.file_type().is_file());
    files.map(|entry| entry.path().strip_prefix(".").unwrap_or(entry.path()).into())
}

fn has_extension(file: &Path, wanted: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted))
}

fn kind_of(file: &Path) -> Option<&'static str> {
    if file.metadata().ok()?.len() > MOST_BYTES_OF_A_FILE as u64 {
        None
    } else if has_extension(file, "csv") {
        Some(if files::read(file, Table::from_csv).is_ok() { "features" } else { "pools" })
    } else if Scenario::is_in(file) {
        Some("scripts")
    } else if has_extension(file, "json") {
        files::read(file, Model::from_json).map(|_| "models").ok()
    } else {
        Language::of(file)?;
        STARTS_A_TEST.as_ref()?.is_match(&fs::read(file).ok()?).then_some("scripts")
    }
}
