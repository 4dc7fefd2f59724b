//! What a nightly job sees of an app that changes.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Desk, Outcome, Server, fixture, free_port, in_repository};

const COUNTERS: &str = "org.tallies.Registry.counters";
const BASELINE: &str = "leakhound-baseline.toml";
const SEARCH_AND_NOTE: &str = r#"curl -sS "$LEAKHOUND_URL/search?words=$LEAKHOUND_VALUE" \
    --next -sS -d "title=$LEAKHOUND_VALUE" -H "X-Api-Key: $KEY" "$LEAKHOUND_URL/notes""#;

/// One key of each entry in a list of the comparison.
fn told(run: &Outcome, list: &str, key: &str) -> Value {
    run.document["baseline"][list].as_array().unwrap().iter().map(|own| own[key].clone()).collect()
}

#[test]
fn a_night_is_green_until_a_place_is_new_a_leak_is_worse_or_an_action_is_gone() {
    let desk = Desk::new();
    let night = |changes: &[&str]| {
        let diary = Server::diary(changes);
        desk.run(&["hunt", &diary.url, "--baseline", BASELINE])
    };
    desk.write(BASELINE, "# Ours.\n");
    let first = night(&[]);
    assert_eq!((first.status, first.leaks()), (1, vec![COUNTERS]));
    desk.run(&["accept", "leakhound-out", "--reason", "restarted daily"]);
    fs::remove_dir_all(desk.path("leakhound-out")).unwrap();

    let unchanged = night(&[]);
    assert_eq!((unchanged.status, &unchanged.document["exploration"]), (0, &Value::Null));
    assert_eq!(
        (unchanged.names("clean"), unchanged.leaks()),
        (first.names("clean"), vec![COUNTERS])
    );

    let changed = night(&["-DcountsNotes=true", "-Dfigures=3000", "-DlacksHelp=true"]);
    assert_eq!(changed.status, 1);
    assert_eq!(told(&changed, "new", "action"), json!(["POST /diary/notes"]));
    assert_eq!(told(&changed, "new", "stored_at")[0][0]["method"], "addNote");
    assert_eq!(told(&changed, "worse", "step"), json!(["GET /diary/search"]));
    assert_eq!(told(&changed, "lost", "action"), json!(["GET /diary/help"]));
    for (list, bytes) in [("new", 2_400.0), ("worse", 24_000.0)] {
        let measured = told(&changed, list, "bytes_per_round")[0].as_f64().unwrap();
        assert!((bytes..bytes + 400.0).contains(&measured), "{list}: {measured}");
    }
}

#[test]
fn a_catalogue_of_format_1_gives_a_hunt_the_actions_that_its_search_misses() {
    let (desk, diary) = (Desk::new(), Server::diary(&["-DisMended=true"]));
    let catalogue = fs::read(in_repository("leakhound/tests/formats/catalogue-1.json")).unwrap();
    desk.write("leakhound-baseline.catalogue.json", catalogue);
    desk.write(BASELINE, "");
    desk.write("spec.json", r#"{"openapi": "3.1.0", "paths": {"/help": {"get": {}}}}"#);

    let hunt = desk.run(&["hunt", &diary.url, "--baseline", BASELINE, "--openapi", "spec.json"]);

    assert_eq!(hunt.status, 0);
    assert!(hunt.names("clean").contains(&"POST /diary/notes"));
}

#[test]
fn a_commands_leak_has_its_request_and_a_test_and_is_fixed_only_by_that_request() {
    let (desk, diary) = (Desk::new().with_variable("KEY", "open-sesame"), Server::diary(&[]));
    let soak = |app: &Server, command: &str| {
        let flags = ["--name", "nightly", "--baseline", BASELINE, "--budget", "170s"];
        desk.run(&[&["soak", "--url", &app.url, "--command", command], &flags[..]].concat())
    };
    desk.write(BASELINE, "");

    let first = soak(&diary, SEARCH_AND_NOTE);
    let leak = first.finding(COUNTERS);
    assert_eq!((first.status, &leak["step"]), (1, &json!("GET /diary/search")));
    assert_eq!(first.names("clean"), ["POST /diary/notes"]);
    assert!(!desk.all_output().contains("open-sesame"));
    desk.run(&["accept", "leakhound-out", "--reason", "restarted daily"]);
    let test = leak["scenario"].as_str().unwrap();
    assert_eq!(desk.run(&["soak", test]).leaks(), [COUNTERS]);

    for (command, why) in [
        ("true", "the JVM got no request"),
        (r#"curl -sS "$LEAKHOUND_APP/search""#, "GET /search answers 404"),
    ] {
        let blind = soak(&diary, command);
        assert!(blind.script("nightly")["error"].as_str().unwrap().contains(why));
        assert_eq!((blind.status, told(&blind, "fixed", "headline")), (3, json!([])));
    }
    let elsewhere = soak(&diary, r#"curl -sS "$LEAKHOUND_URL/help""#);
    assert_eq!(
        (elsewhere.status, told(&elsewhere, "unsettled", "headline")),
        (3, json!([COUNTERS]))
    );

    let twice = soak(&Server::diary(&["-DcountsNotes=true"]), SEARCH_AND_NOTE);
    assert_eq!((twice.status, told(&twice, "new", "step")), (1, json!(["POST /diary/notes"])));

    let mended_diary = Server::diary(&["-DisMended=true"]);
    let mended = soak(&mended_diary, SEARCH_AND_NOTE);
    assert_eq!((mended.status, told(&mended, "fixed", "headline")), (0, json!([COUNTERS])));
    assert_eq!(mended.finding("Diary.searches")["verdict"], "bounded");
    assert_eq!(desk.run(&["soak", test, "--url", &mended_diary.url]).status, 0);
}

#[test]
fn the_jvm_shows_a_commands_requests_on_nettys_native_transport_too() {
    let (desk, kiosk) = (Desk::new(), Server::kiosk("reactive"));

    let soak =
        desk.run(&["soak", "--url", &kiosk.url, "--command", "curl -sS $LEAKHOUND_URL/none"]);

    assert!(soak.script("curl")["error"].as_str().unwrap().contains("GET /none answers 404"));
}

#[test]
fn the_manuals_regression_test_runs_and_a_launched_apps_log_is_kept() {
    let (desk, port) = (Desk::new(), free_port());
    let manual = fs::read_to_string(in_repository("docs/regression-tests.md")).unwrap();
    let example = manual.split("```json").nth(1).unwrap().split("```").next().unwrap();
    desk.write("by-hand.json", example.replace("8080", &port.to_string()));
    let soak =
        |launch: &str| desk.run(&["soak", "by-hand.json", "--launch", launch, "--reports", "ci"]);
    let log = || fs::read_to_string(desk.path("ci/app.log")).unwrap();

    let leaking = soak(&format!("java -jar {} {port}", fixture("diary/target/diary.jar")));
    assert_eq!(
        (leaking.leaks(), log().lines().next()),
        (vec![COUNTERS], Some("The diary is open."))
    );

    soak("seq 100; exit 7").assert_refused("app.log");
    assert_eq!(log().lines().count(), 100);
}
