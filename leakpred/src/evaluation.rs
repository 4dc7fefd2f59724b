//! Scores each script with a model that has not seen it, and compares the order with the labels.

use std::collections::BTreeMap;

use crate::{Error, Model, Row, Table};

const FOLDS: usize = 5;
/// So few are held out one by one, since a model needs all the others.
const FEW_SCRIPTS: usize = 12;

/// How well models order the scripts that they were not trained on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// Whether whole apps were held out, and each is ordered by itself. Otherwise scripts were.
    pub by_app: bool,
    /// The parts that were held out in turn.
    pub folds: usize,
    /// The pairs of scripts whose labels differ.
    pub pairs: u64,
    /// The share of those in the right order. A tie counts half.
    pub pairwise_accuracy: f64,
    /// Kendall's tau-b of scores and labels.
    pub kendall_tau: f64,
    /// The paper's A: 1 - (rank of the last leaking script - leaking scripts) / scripts, where a tie
    /// goes against the leak. `None` unless some scripts leak and some do not.
    pub a: Option<f64>,
}

type Scored<'a> = (&'a Row, f64);

impl Evaluation {
    /// Holds out each app if the table has several, and otherwise each fifth of the scripts.
    pub fn of(table: &Table) -> Result<Self, Error> {
        let by_app = table.rows.iter().any(|row| row.app != table.rows[0].app);
        let folds = if by_app { apps(table) } else { parts(table) };
        let mut scored: Vec<Vec<Scored>> = Vec::new();
        for fold in &folds {
            let is_kept = |at: &usize| fold.binary_search(at).is_err();
            let rest = (0..table.rows.len()).filter(is_kept).map(|at| table.rows[at].clone());
            let model = match Model::train(&rest.collect()) {
                Err(Error::EqualLabels | Error::EqualFeatures) => return Err(Error::TooFewScripts),
                other => other?,
            };
            let rows = fold.iter().map(|&at| &table.rows[at]);
            scored.push(rows.map(|row| (row, model.score(row))).collect());
        }
        let lists = if by_app { scored } else { vec![scored.concat()] };
        Self::of_lists(&lists, by_app, folds.len()).ok_or(Error::TooFewScripts)
    }

    fn of_lists(lists: &[Vec<Scored>], by_app: bool, folds: usize) -> Option<Self> {
        let (mut agreement, mut pairs, mut unequal_scores) = (0.0, 0, 0.0_f64);
        for list in lists {
            for (at, (first, first_score)) in list.iter().enumerate() {
                for (second, second_score) in &list[..at] {
                    let by_label = f64::from(first.label.partial_cmp(&second.label)? as i8);
                    let by_score = f64::from(first_score.partial_cmp(second_score)? as i8);
                    agreement += by_label * by_score;
                    pairs += by_label.abs() as u64;
                    unequal_scores += by_score.abs();
                }
            }
        }
        let wasted: usize = lists.iter().map(|list| clean_before_the_last_leak(list)).sum();
        let leaking = lists.iter().flatten().filter(|(row, _)| row.is_leaking()).count();
        let scripts: usize = lists.iter().map(Vec::len).sum();
        (pairs > 0).then(|| Self {
            by_app,
            folds,
            pairs,
            pairwise_accuracy: (1.0 + agreement / pairs as f64) / 2.0,
            kendall_tau: agreement / (pairs as f64 * unequal_scores.max(1.0)).sqrt(),
            a: (1..scripts).contains(&leaking).then(|| 1.0 - wasted as f64 / scripts as f64),
        })
    }
}

fn clean_before_the_last_leak(list: &[Scored]) -> usize {
    let leaking = list.iter().filter(|(row, _)| row.is_leaking());
    let last = leaking.map(|&(_, score)| score).fold(f64::INFINITY, f64::min);
    list.iter().filter(|&&(row, score)| !row.is_leaking() && score >= last).count()
}

fn apps(table: &Table) -> Vec<Vec<usize>> {
    groups(table, |row| row.app.as_deref().unwrap_or_default())
}

/// Each has its share of every label. The measurements of one script stay together.
fn parts(table: &Table) -> Vec<Vec<usize>> {
    let mut scripts = groups(table, |row| &row.script);
    let label = |rows: &Vec<usize>| table.rows[rows[0]].label.unwrap_or_default();
    scripts.sort_by(|a, b| label(a).total_cmp(&label(b)));
    let folds = if scripts.len() <= FEW_SCRIPTS { scripts.len() } else { FOLDS };
    let fold = |start| {
        let mut rows: Vec<usize> =
            scripts.iter().skip(start).step_by(folds).flatten().copied().collect();
        rows.sort_unstable();
        rows
    };
    (0..folds).map(fold).collect()
}

fn groups(table: &Table, key: fn(&Row) -> &str) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, row) in table.rows.iter().enumerate() {
        groups.entry(key(row)).or_default().push(at);
    }
    groups.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_are_those_worked_out_on_paper() {
        let table = Table::from_csv("script,new,label\na,1,9\nb,1,0\nc,1,4\nd,1,0\n").unwrap();
        let list: Vec<Scored> = table.rows.iter().zip([4.0, 3.0, 2.0, 1.0]).collect();

        let figures = Evaluation::of_lists(&[list], false, 1).unwrap();

        // Of five pairs only b and c are the wrong way round, and the last of two leaks is third.
        assert_eq!((figures.pairs, figures.pairwise_accuracy, figures.a), (5, 0.8, Some(0.75)));
        assert!((figures.kendall_tau - 3.0 / 30.0_f64.sqrt()).abs() < 1e-12);
    }
}
