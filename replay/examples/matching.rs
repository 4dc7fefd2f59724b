//! For `bench/healing`. Reads lines of JSON with a widget as `old` and a list of `candidates`, and
//! answers each with the guesses of its `model` or the built-in one; with `features` as the
//! argument, with what a model is shown.

use std::error::Error;

use replay::matching::{Model, choose, shortlist};
use scenario::Widget;
use serde_json::json;

#[derive(serde::Deserialize)]
struct Question {
    old: Widget,
    candidates: Vec<Widget>,
    model: Option<Model>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let wants_features = std::env::args().any(|argument| argument == "features");
    for line in std::io::stdin().lines() {
        let Question { old, candidates, model } = serde_json::from_str(&line?)?;
        if wants_features {
            println!("{}", json!(shortlist(&old, &candidates)));
            continue;
        }
        let model = model.unwrap_or_else(Model::built_in);
        let choice = choose(&model, &old, &candidates);
        let (likeliest, confidence) = choice.nearest.first().copied().unzip();
        let (is_taken, candidate) =
            (choice.taken.is_some(), choice.taken.map(|(at, _)| at).or(likeliest));
        println!(
            "{}",
            json!({ "candidate": candidate, "confidence": confidence, "is_taken": is_taken })
        );
    }
    Ok(())
}
