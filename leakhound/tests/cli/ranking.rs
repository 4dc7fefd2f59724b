use serde_json::json;

use crate::support::{Desk, in_repository};

#[test]
fn a_model_uses_the_columns_that_are_there_and_rank_warns_of_a_missing_one() {
    let desk = Desk::new();
    desk.write("known.csv", "script,new,open,label\na,10,1,0\nb,50,3,5\nc,90,2,9\n");
    desk.write("new.csv", "\u{feff}Script;New\r\nsmall;20\r\nlarge;80\r\n");

    let trained = desk.run(&["train", "known.csv", "-o", "model.json"]);
    let ranked = desk.run(&["rank", "new.csv", "--model", "model.json"]);

    assert_eq!(trained.document["weights"].as_object().unwrap().len(), 2);
    assert_eq!(ranked.document["scripts"][0]["name"], "large");
    assert_eq!(ranked.document["scripts"][0]["shares"]["open"], 0.0);
    assert_eq!(trained.document["held_out"]["pairs"], 3);
    assert!(ranked.log.contains("warning: the model uses `open`"));
    desk.run(&["train", "known.csv", "-o", "known.csv"]).assert_refused("would replace an input");
    desk.run(&["train", "known.csv", "-o", "new.csv"]).assert_refused("exists, and is no model");
    assert_eq!(desk.run(&["train", "known.csv", "-o", "model.json"]).status, 0);
}

#[test]
fn train_warns_of_a_misspelt_column_and_of_an_empty_cell() {
    let desk = Desk::new();
    desk.write("known.csv", "script,new,opne,cpu_ms,label\na,10,1,4,0\nb,,3,4,5\nc,90,2,4,9\n");

    let trained = desk.run(&["train", "known.csv", "-o", "model.json"]);

    assert!(trained.log.contains("known.csv: the column `opne` is no feature"));
    assert!(trained.log.contains("`new`, which is missing for `b`; it counts as average"));
    assert_eq!((trained.status, trained.log.contains("cpu_ms")), (0, false));
}

#[test]
fn features_models_and_settings_of_format_1_open() {
    let sample = |name| in_repository(&format!("leakhound/tests/formats/{name}"));

    let ranked = Desk::new().run(&[
        "rank",
        &sample("features-1.csv"),
        "--config",
        &sample("settings-1.toml"),
    ]);

    let first = &ranked.document["scripts"][0];
    assert_eq!((&first["name"], &first["score"]), (&"import.py".into(), &3.0.into()));
}

#[test]
fn a_model_is_trained_on_the_scripts_that_past_hunts_gave_a_verdict() {
    let desk = Desk::new();
    let script = |name, bytes, status| {
        format!(
            "{}\n{}\n",
            json!({ "event": "profiled", "name": name, "features": { "survived_bytes": bytes } }),
            json!({ "event": "tested", "name": name, "status": status })
        )
    };
    let run = |scripts: &[String]| format!("{{\"format_version\":1}}\n{}", scripts.concat());
    desk.write(
        "out/runs/1/events.jsonl",
        run(&[script("a", 900, "leaks"), script("b", 5, "failed")]),
    );
    desk.write("out/runs/2/events.jsonl", run(&[script("c", 0, "clean")]));

    let trained = desk.run(&["train", "out", "-o", "model.json"]);

    assert_eq!(trained.document["scripts"], 2);
    assert!(trained.document["weights"]["survived_bytes"].as_f64().unwrap() > 0.0);
    assert!(trained.log.contains("the model is not evaluated"));
}
