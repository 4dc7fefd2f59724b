use serde::Deserialize;

/// Networks with one hidden layer, whose scores are averaged. `bench/healing --train` writes it.
#[derive(Clone, Debug, Deserialize)]
pub struct Model {
    /// The least confidence at which a guess is taken.
    pub threshold: f64,
    /// The score of "it is gone".
    gone: f64,
    linear: Vec<f64>,
    units: Vec<Unit>,
}

#[derive(Clone, Debug, Deserialize)]
struct Unit {
    weights: Vec<f64>,
    bias: f64,
    output: f64,
}

impl Model {
    /// The one that was trained on public sites.
    pub fn built_in() -> Self {
        serde_json::from_str(include_str!("model.json")).expect("the model is a constant")
    }

    /// What is missing from their sum is the chance that the widget is gone.
    pub(super) fn chances<'a>(&self, candidates: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
        let odds: Vec<f64> =
            candidates.map(|features| (self.score(features) - self.gone).exp()).collect();
        let all = 1.0 + odds.iter().sum::<f64>();
        odds.into_iter().map(|own| own / all).collect()
    }

    fn score(&self, features: &[f64]) -> f64 {
        let dot = |weights: &[f64]| weights.iter().zip(features).map(|(a, b)| a * b).sum::<f64>();
        let hidden =
            self.units.iter().map(|unit| unit.output * (dot(&unit.weights) + unit.bias).tanh());
        dot(&self.linear) + hidden.sum::<f64>()
    }
}
