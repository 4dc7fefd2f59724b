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
    assert!(ranked.log.contains("warning: the model uses `open`"));
    desk.run(&["train", "known.csv", "-o", "known.csv"]).assert_refused("would replace an input");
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
