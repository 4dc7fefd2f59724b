//! RankingSVM: a linear classifier that learns which of two scripts is the riskier.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_svm::Svm;
use ndarray::{Array1, Array2};

use crate::model::{Term, Transform};
use crate::{Error, Feature, Table};

/// The solver's kernel matrix grows with the square of this.
const MAX_PAIRS: usize = 1_000;
/// With more, the solver takes minutes for decimals that change no order.
const FEW_PAIRS: usize = 60;
const FINE_TOLERANCE: f64 = 1e-7;
const COARSE_TOLERANCE: f64 = 1e-1;
const PAIR_SEED: u64 = 1;
const MAX_SCRIPTS: usize = 20_000;
/// The price of a pair in the wrong order.
const C: f64 = 1.0;

pub(crate) fn fit(table: &Table) -> Result<Vec<Term>, Error> {
    if table.rows.len() > MAX_SCRIPTS {
        return Err(Error::Training(format!("the limit is {MAX_SCRIPTS} scripts")));
    }
    if table.rows.iter().all(|row| row.features.is_empty()) {
        return Err(Error::NoFeatures(Feature::list(Feature::ALL.iter().copied())));
    }
    if table.rows.iter().all(|row| row.label.is_none()) {
        return Err(Error::NoLabels);
    }
    let pairs = ordered_pairs(table)?;
    let mut terms: Vec<Term> = Feature::ALL.iter().filter_map(|&f| scaling(table, f)).collect();
    if terms.is_empty() {
        return Err(Error::EqualFeatures);
    }
    // Each pair is shown in both orders, which puts the boundary through the origin.
    let differences = Array2::from_shape_fn((2 * pairs.len(), terms.len()), |(sample, column)| {
        let (riskier, safer) = pairs[sample / 2];
        let term = &terms[column];
        let difference = term.scaled(&table.rows[riskier]) - term.scaled(&table.rows[safer]);
        if sample % 2 == 0 { difference } else { -difference }
    });
    let first_is_riskier = Array1::from_shape_fn(2 * pairs.len(), |sample| sample % 2 == 0);
    // linfa-svm 0.8 gives wrong weights with shrinking.
    let svm = Svm::<f64, bool>::params()
        .pos_neg_weights(C, C)
        .shrinking(false)
        .eps(if pairs.len() <= FEW_PAIRS { FINE_TOLERANCE } else { COARSE_TOLERANCE })
        .linear_kernel()
        .fit(&Dataset::new(differences, first_is_riskier))
        .map_err(|error| Error::Training(error.to_string()))?;
    let unit_vectors = Array2::<f64>::eye(terms.len());
    for (term, unit_vector) in terms.iter_mut().zip(unit_vectors.rows()) {
        term.weight = svm.weighted_sum(&unit_vector);
    }
    Ok(terms)
}

/// The z-scaling of a feature, unless it is the same for all scripts.
fn scaling(table: &Table, name: Feature) -> Option<Term> {
    // Leaks run from bytes to megabytes a round; on a linear scale all but the largest look alike.
    let is_growth =
        matches!(name, Feature::SurvivedBytes | Feature::SurvivedInApp | Feature::Handles);
    let transform = if is_growth { Transform::Log } else { Transform::Identity };
    let values: Array1<f64> = table.column(name).map(|value| transform.apply(value)).collect();
    let mean = values.mean().filter(|_| values.iter().any(|&value| value != values[0]))?;
    Some(Term { name, transform, mean, deviation: values.std(0.0), weight: 0.0 })
}

/// Row numbers of (riskier, safer) scripts; a seeded sample, if there are many.
fn ordered_pairs(table: &Table) -> Result<Vec<(usize, usize)>, Error> {
    let labels = table.rows.iter().map(|row| row.label.ok_or(Error::NoLabel(row.script.clone())));
    let labels = labels.collect::<Result<Vec<f64>, _>>()?;
    let all = (0..labels.len()).flat_map(|a| (0..labels.len()).map(move |b| (a, b)));
    let ordered = all.filter(|&(a, b)| labels[a] > labels[b]);
    let pairs = fastrand::Rng::with_seed(PAIR_SEED).choose_multiple(ordered, MAX_PAIRS);
    if pairs.is_empty() { Err(Error::EqualLabels) } else { Ok(pairs) }
}
