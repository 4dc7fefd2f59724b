//! The current folder, which is all that the workbench reads and writes.

use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use report::Sources;
use tempfile::TempDir;

use crate::settings::Settings;

const MOST_RUNS: usize = 200;

pub struct Workspace {
    root: PathBuf,
    pub settings: Settings,
    /// Each command gets them.
    pub global_flags: Vec<String>,
}

impl Workspace {
    pub fn here(settings: Settings, global_flags: Vec<(&str, PathBuf)>) -> anyhow::Result<Self> {
        let flag = |(name, path): (&str, PathBuf)| format!("--{name}={}", path.display());
        let global_flags = global_flags.into_iter().map(flag).collect();
        let workspace =
            Self { root: std::env::current_dir()?.canonicalize()?, settings, global_flags };
        workspace.inside(workspace.settings.out()).context("the folder of runs")?;
        Ok(workspace)
    }

    pub fn root(&self) -> &Path {
        &self.root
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

    /// It is beside the runs, where no list looks for the user's files.
    pub fn scratch_folder(&self) -> anyhow::Result<TempDir> {
        let out = self.inside(self.settings.out())?;
        let made =
            std::fs::create_dir_all(&out).and_then(|()| TempDir::with_prefix_in("scratch-", &out));
        made.with_context(|| out.display().to_string())
    }

    /// The newest first.
    pub fn runs(&self) -> Vec<PathBuf> {
        let runs =
            run::runs_in(&self.settings.out().join("runs")).unwrap_or_default().into_iter().rev();
        runs.filter(|run| self.inside(run.join("events.jsonl")).is_ok()).take(MOST_RUNS).collect()
    }

    pub fn run(&self, name: &str) -> anyhow::Result<PathBuf> {
        let run = self.runs().into_iter().find(|run| run.file_name() == Some(name.as_ref()));
        run.with_context(|| format!("there is no run {name}"))
    }

    /// Those of the settings that are inside it; with none, the workspace itself.
    pub fn sources(&self) -> anyhow::Result<Sources> {
        let folders: Vec<_> =
            self.settings.source.iter().filter_map(|own| self.inside(own).ok()).collect();
        Ok(Sources::under(&if folders.is_empty() { vec![".".into()] } else { folders })?)
    }
}
