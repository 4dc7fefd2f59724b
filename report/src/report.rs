//! One or more runs, with all that a reader is shown beside them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use run::Verdict;
use serde_json::{Value, json};

use crate::comparison::Comparison;
use crate::kept_lines::{self, Excerpt};
use crate::sources::Sources;
use crate::{Baseline, Outcome, Summary, text};

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A stored run cannot be read.
    #[error(transparent)]
    Run(#[from] run::Error),
    /// The path is neither a run nor a folder of runs.
    #[error("{} is no run; runs are the folders in leakhound-out/runs", .0.display())]
    NoRun(PathBuf),
    /// The folder of sources cannot be used.
    #[error("the sources in {}: {}", .0.display(), .1)]
    Sources(PathBuf, String),
    /// A baseline file is not as it should be.
    #[error("{0}")]
    Baseline(String),
    /// The page could not be filled in.
    #[error("cannot render the report: {0}")]
    Rendering(String),
}

pub(crate) struct Part {
    pub(crate) folder: PathBuf,
    pub(crate) summary: Summary,
}

/// The results of a run, or of several as if they were one.
pub struct Report {
    pub(crate) whole: Summary,
    pub(crate) parts: Vec<Part>,
    pub(crate) comparison: Option<Comparison>,
    pub(crate) sources: Sources,
    pub(crate) kept_lines: Vec<Excerpt>,
    pub(crate) is_running: bool,
}

impl Report {
    /// Of a run whose files are in `folder`.
    pub fn new(summary: Summary, folder: &Path) -> Self {
        let parts = vec![Part { folder: folder.into(), summary: summary.clone() }];
        Self {
            whole: summary,
            parts,
            comparison: None,
            sources: Sources::default(),
            kept_lines: Vec::new(),
            is_running: false,
        }
    }

    /// Of a stored run. A file in its folder stands for it, and a folder of runs for the newest.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let folder = if path.is_file() { path.with_file_name(".") } else { path.into() };
        let folder = run::runs_in(&folder)?.pop().ok_or_else(|| Error::NoRun(path.into()))?;
        let report = Self::new(run::read(&folder)?.iter().collect(), folder.components().as_path());
        let report = Self { kept_lines: kept_lines::read(&folder), ..report };
        Ok(report.running(run::is_being_written(&folder)))
    }

    /// The first run's folder.
    pub fn folder(&self) -> &Path {
        &self.parts[0].folder
    }

    /// Adds another run, such as one with other scripts of the same suite.
    #[must_use]
    pub fn merged_with(mut self, other: Self) -> Self {
        self.whole.merge(other.whole);
        self.parts.extend(other.parts);
        self.is_running |= other.is_running;
        self.kept_lines.extend(other.kept_lines);
        self
    }

    /// Has only what is new or worse since `baseline` fail the run, and what is no longer tested.
    #[must_use]
    pub fn compared_with(mut self, baseline: &Baseline) -> Self {
        let comparison = Comparison::of(&self, baseline);
        comparison.apply_to(&mut self.whole);
        Self { comparison: Some(comparison), ..self }
    }

    /// Shows the app's lines beside its stacks.
    #[must_use]
    pub fn with_sources(self, sources: Sources) -> Self {
        Self { sources, ..self }
    }

    /// Says that a run with no end is still at work, and was not killed.
    #[must_use]
    pub fn running(self, is_running: bool) -> Self {
        Self { is_running: is_running && self.whole.finished.is_none(), ..self }
    }

    /// How it came out.
    pub fn outcome(&self) -> Outcome {
        self.whole.outcome()
    }

    /// Whether it has all scripts of its suite, and not only those of some jobs.
    pub(crate) fn has_all_shards(&self) -> bool {
        let shards: Vec<_> = self.parts.iter().map(|part| part.summary.started.shard).collect();
        let has_all = |(_, count)| (1..=count).all(|own| shards.contains(&Some((own, count))));
        shards.iter().any(|own| own.is_none_or(has_all))
    }

    /// How many parts of a suite no run stands for, where it was tested in shards.
    pub(crate) fn missing_shards(&self) -> usize {
        let shards: BTreeSet<_> =
            self.parts.iter().filter_map(|own| own.summary.started.shard).collect();
        let lacking = |&(_, count): &(_, usize)| {
            count.saturating_sub(shards.iter().filter(|own| own.1 == count).count())
        };
        shards.iter().map(lacking).min().filter(|_| !self.has_all_shards()).unwrap_or(0)
    }

    /// The result document.
    pub fn to_json(&self) -> Value {
        let mut document = self.whole.to_json();
        document["run"] = self.folder().to_string_lossy().into();
        document["baseline"] = json!(self.comparison.as_ref().map(|own| own.to_json()));
        document["told"] = json!(self.answers());
        document
    }

    /// What the terminal showed of the results.
    pub fn to_text(&self) -> String {
        let leaks = self.whole.grave_findings().filter(|own| own.verdict == Verdict::Leak);
        let leaks: String = leaks.map(|leak| text::finding(leak, &self.whole) + "\n").collect();
        let closing = text::closing(&self.whole, &self.headline());
        text::printable(&format!("{leaks}{closing}\n")) + &self.conclusion_to_text()
    }

    /// What a [`Terminal`](crate::Terminal) cannot know: what has changed since the baseline,
    /// whether it is safe to release, and what to mend first.
    pub fn conclusion_to_text(&self) -> String {
        let answers = self.answers();
        // A single leak has just been told.
        let mend_first = answers.mend_first.filter(|_| self.failing_leaks().len() > 1);
        let lines = answers.release.into_iter().chain(mend_first).map(|line| line + "\n");
        self.comparison_to_text() + &text::printable(&lines.collect::<String>())
    }

    /// What has changed since the baseline; empty without one.
    pub fn comparison_to_text(&self) -> String {
        let text = self.comparison.as_ref().map(|own| own.to_text());
        text::printable(&text.unwrap_or_default())
    }
}
