//! Features files: their scores with the reasons, their labels, and new measurements.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use bytesize::ByteSize;
use leakpred::{Feature, Model, Row, Score, Table};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::forms::command_line;
use super::workspace::Workspace;
use crate::files;

const MOST_REASONS: usize = 2;
/// A feature with less of the largest one's share does not explain a rank.
const SMALLEST_PART: f64 = 0.2;

/// A features file as the page names it.
#[derive(Deserialize)]
pub struct Features {
    file: String,
    model: Option<String>,
    #[serde(default)]
    labels: BTreeMap<String, Option<f64>>,
}

impl Features {
    /// Its rows, riskiest first.
    pub fn scores(&self, workspace: &Workspace) -> anyhow::Result<Value> {
        let table = files::read(&workspace.inside(&self.file)?, Table::from_csv)?;
        let chosen = self.model.as_deref().filter(|name| !name.is_empty());
        let mut arguments = vec!["rank".into(), workspace.argument(&self.file)?];
        if let Some(model) = chosen {
            arguments.extend(["--model".into(), workspace.argument(model)?]);
        }
        let model = chosen.map(Path::new).or(workspace.settings.model.as_deref());
        let model =
            files::read_model(model.map(|own| workspace.inside(own)).transpose()?.as_deref())?;
        let ranking = model.rank(&table)?;
        let rows: BTreeMap<_, _> = table.rows.iter().map(|row| (&row.script, row)).collect();
        let describe = |score: &Score| {
            let row = rows.get(&score.name)?;
            Some(json!({
                "name": score.name, "score": score.score, "label": row.label,
                "features": row.features, "reason": reason(score, row, &model),
            }))
        };
        Ok(json!({
            "rows": ranking.scripts.iter().filter_map(describe).collect::<Value>(),
            "missing": ranking.missing,
            "line": command_line(&arguments)?,
        }))
    }

    pub fn relabel(&self, workspace: &Workspace) -> anyhow::Result<()> {
        let file = workspace.inside(&self.file)?;
        let text = files::read(&file, |text| leakpred::relabel(text, &self.labels))?;
        files::replace(&file, text)
    }
}

/// What raises a score above that of an average script.
fn reason(score: &Score, row: &Row, model: &Model) -> String {
    let mut raising: Vec<_> = score.shares.iter().filter(|(_, share)| *share > 0.0).collect();
    // Of equal shares, those of the later features say more: they are of what stays in memory.
    raising.sort_by_key(|(feature, share)| Reverse(((share * 100.0).round() as u64, *feature)));
    let Some((_, largest)) = raising.first() else {
        return "Nothing that it does looks risky.".into();
    };
    let tell = |(feature, _): &&(Feature, f64)| {
        let is_risky_if_low = model.weights().any(|(own, weight)| own == *feature && weight < 0.0);
        Some(deed(*feature, *row.features.get(feature)?, is_risky_if_low))
    };
    let chief = raising.iter().filter(|(_, share)| *share >= largest * SMALLEST_PART);
    format!(
        "Each time, it {}.",
        chief.take(MOST_REASONS).filter_map(tell).collect::<Vec<_>>().join(", and ")
    )
}

fn deed(feature: Feature, value: f64, is_low: bool) -> String {
    let only = if is_low { "only " } else { "" };
    let bytes = format!("{only}{}", ByteSize(value.round() as u64).display().si());
    let count = |noun| {
        let rounded = (value * 10.0).round() / 10.0;
        format!("{only}{rounded} {noun}{}", if rounded == 1.0 { "" } else { "s" })
    };
    match feature {
        Feature::SurvivedInApp => format!("leaves {bytes} in the app's own fields"),
        Feature::SurvivedBytes => format!("leaves {bytes} in memory in all"),
        Feature::Handles => format!("leaves {} open", count("file, socket or thread")),
        Feature::New => format!("makes {}", count("object")),
        Feature::NewArray => format!("makes {}", count("array")),
        Feature::Free => format!("frees {}", count("object")),
        Feature::Open => format!("opens something {}", count("time")),
        Feature::Close => format!("closes something {}", count("time")),
        Feature::ElapsedMs => format!("takes {}", count("millisecond")),
        other => format!("has {only}{value} in `{}`", other.column()),
    }
}

/// A profile writes into a scratch file, which is added to the user's at the end. So labels stay,
/// also those that are typed while it runs.
pub struct Measurements {
    scratch: TempDir,
    file: PathBuf,
}

impl Measurements {
    pub fn for_file(file: &Path, workspace: &Workspace) -> anyhow::Result<Self> {
        files::check_output(file, &[] as &[&str])?;
        Ok(Self { scratch: workspace.scratch_folder()?, file: file.into() })
    }

    pub fn scratch_file(&self) -> PathBuf {
        self.scratch.path().join("features.csv")
    }

    pub fn store(mut self) -> anyhow::Result<()> {
        let new = self.scratch_file();
        let store = || match files::read(&new, Table::from_csv)? {
            table if files::is_taken(&self.file) => {
                let text = files::read(&self.file, |old| leakpred::remeasure(old, &table))?;
                files::replace(&self.file, text)
            }
            _ => files::write(&self.file, std::fs::read(&new)?),
        };
        let stored = if new.exists() { store() } else { Ok(()) };
        self.scratch.disable_cleanup(stored.is_err());
        stored.with_context(|| format!("the new measurements are only in {}", new.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reasons(model: &Model, table: &Table) -> Vec<String> {
        let of = |score: &Score| {
            reason(score, table.rows.iter().find(|row| row.script == score.name).unwrap(), model)
        };
        model.rank(table).unwrap().scripts.iter().map(of).collect()
    }

    #[test]
    fn a_rank_is_explained_by_the_features_that_raise_it() {
        let kept = "script,survived_bytes,survived_in_app\na,0,0\nb,9000,0\nc,12000,10000\n";
        assert_eq!(
            reasons(&Model::built_in().unwrap(), &Table::from_csv(kept).unwrap()),
            [
                "Each time, it leaves 10.0 kB in the app's own fields, and leaves 12.0 kB in memory in all.",
                "Each time, it leaves 9.0 kB in memory in all.",
                "Nothing that it does looks risky."
            ]
        );
        let closed = Table::from_csv("script,close,label\na,9,0\nb,1,5\n").unwrap();
        let first = &reasons(&Model::train(&closed).unwrap(), &closed)[0];
        assert_eq!(first, "Each time, it closes something only 1 time.");
    }
}
