//! Samples that a release has written. Each is still read whole, and still written with all its keys.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use harness::Checkpoints;
use serde_json::{Value, json};
use supervise::Cancel;

const STORED_RUNS: [&str; 2] = ["hunt-1", "exploration-1"];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
}

fn document_in(file: &Path) -> Value {
    fs::read_to_string(file).unwrap().parse().unwrap()
}

fn lines_in(file: &Path) -> Vec<Value> {
    fs::read_to_string(file).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

/// Runs among the samples. `OUT` in an argument stands for `out`.
fn leakhound(arguments: &str, out: &Path) -> Value {
    let arguments = arguments.split(' ').map(|own| own.replace("OUT", out.to_str().unwrap()));
    let mut command = Command::new(env!("CARGO_BIN_EXE_leakhound"));
    let output = command.args(arguments).arg("--json").current_dir(sample("")).output().unwrap();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(document["error"], Value::Null);
    document
}

#[derive(Clone, Copy, PartialEq)]
enum Same {
    Values,
    Types,
}

/// The first place in `old` that `new` lacks or has changed. Further keys are no change.
fn first_change(old: &Value, new: &Value, same: Same) -> Option<String> {
    let is_kept = match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            return old.iter().find_map(|(key, old)| match new.get(key) {
                Some(new) => Some(format!(".{key}{}", first_change(old, new, same)?)),
                None => Some(format!(".{key} is missing")),
            });
        }
        (Value::Array(old), Value::Array(new)) if same == Same::Types && !new.is_empty() => {
            let is_lost =
                |old: &&Value| new.iter().all(|new| first_change(old, new, same).is_some());
            return Some(format!("[]{}", first_change(old.iter().find(is_lost)?, &new[0], same)?));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            let change = old.iter().zip(new).find_map(|(old, new)| first_change(old, new, same));
            return Some(format!("[]{}", change?));
        }
        _ if same == Same::Values => old == new,
        (Value::Number(old), Value::Number(new)) => old.is_f64() || !new.is_f64(),
        (Value::Null, _)
        | (Value::String(_), Value::String(_))
        | (Value::Bool(_), Value::Bool(_)) => true,
        _ => false,
    };
    (!is_kept).then(|| format!(" was {old}, and is {new}"))
}

#[track_caller]
fn assert_kept(name: &str, new: &Value, same: Same) {
    assert_eq!(first_change(&document_in(&sample(name)), new, same), None, "{name}");
}

#[test]
fn the_comparison_finds_a_lost_key_and_another_type_or_value() {
    let old = json!({ "all": [{ "count": 1 }], "unknown": null });
    let change = |all, same| first_change(&old, &json!({ "all": all, "unknown": null }), same);

    assert_eq!(change(json!([{ "count": 2, "more": 1 }]), Same::Types), None);
    assert_eq!(change(json!([{ "sum": 1 }]), Same::Types).unwrap(), ".all[].count is missing");
    for other in [json!([]), json!([{ "count": "1" }]), json!([{ "count": 1.5 }]), json!(null)] {
        assert!(change(other, Same::Types).is_some());
    }
    assert!(change(json!([{ "count": 2 }]), Same::Values).is_some());
}

#[test]
fn stored_events_are_read_whole() {
    for run in STORED_RUNS {
        let stored = &lines_in(&sample(run).join("events.jsonl"))[1..];
        let read = run::read(&sample(run)).unwrap();
        assert_eq!(first_change(&json!(stored), &json!(read), Same::Values), None, "{run}");
    }
}

#[test]
fn stored_runs_give_the_same_documents_with_no_coverage_or_cost() {
    let out = tempfile::tempdir().unwrap();
    for run in STORED_RUNS {
        let arguments = format!("report {run} --baseline hunt-1 --output OUT/page.html");
        let document = leakhound(&arguments, out.path());

        assert_kept(&format!("{run}/result.json"), &document, Same::Values);
        assert_eq!([document.get("coverage"), document.get("cost")], [Some(&Value::Null); 2]);
    }
}

#[test]
fn an_explorations_graph_trip_and_fault_are_read_whole() {
    let graph = "exploration-1/graph.json";
    assert_kept(graph, &json!(scenario::Graph::read(&sample(graph)).unwrap()), Same::Values);
    for name in ["hunt-1/trip.json", "exploration-1/fault.json"] {
        let text = fs::read_to_string(sample(name)).unwrap();
        let written = scenario::Scenario::from_json(&text).unwrap().to_json();
        assert_kept(name, &written.parse().unwrap(), Same::Values);
    }
}

#[test]
fn the_documents_of_discover_rank_and_train_keep_their_keys() {
    let out = tempfile::tempdir().unwrap();
    for (name, arguments) in [
        ("discovery-1.json", "discover discovered.html"),
        ("ranking-1.json", "rank features-1.csv --config settings-1.toml"),
        ("training-1.json", "train features-1.csv --output OUT/model.json"),
    ] {
        assert_kept(name, &leakhound(arguments, out.path()), Same::Types);
    }
}

#[test]
fn a_recombined_plan_is_read_and_keeps_its_keys() {
    let stored = recombine::Script::read(sample("recombined-1/test_recombined.py")).unwrap();
    assert!(stored.is_recombined());
    assert_eq!(stored.first_url().unwrap().as_str(), "http://localhost:8080/");

    let out = tempfile::tempdir().unwrap();
    let arguments = "recombine ../../../fixtures/zoo/scripts/tickets.py --seed 1 --output OUT";
    assert_kept("recombined-1/result.json", &leakhound(arguments, out.path()), Same::Types);
    let plan = document_in(&out.path().join("leakhound_plan.json"));
    assert_kept("recombined-1/leakhound_plan.json", &plan, Same::Types);
}

#[test]
fn checkpoint_messages_are_understood_and_answered_as_before() {
    let mut checkpoints = Checkpoints::start().unwrap();
    for exchange in lines_in(&sample("checkpoints-1.jsonl")) {
        let (sent, answer) = (&exchange["report"], &exchange["answer"]);
        let request = ureq::post(checkpoints.url()).config().proxy(None).build();
        let (request, body) = (request.content_type("application/json"), sent.to_string());
        let test = std::thread::spawn(|| request.send(body)?.body_mut().read_to_string());

        let arrival = Cancel::new().wait_for(Duration::from_secs(60), || checkpoints.arrival());
        let report = arrival.expect("the message was refused");
        let read = json!({
            "protocol": 1, "round": sent["round"], "error": report.error, "values": report.values,
            "status": format!("{:?}", report.status).to_lowercase(), "typed": report.typed,
            "session_ids": report.session_ids,
        });
        assert_eq!(first_change(sent, &read, Same::Values), None);
        match serde_json::from_value(answer["values"].clone()) {
            Ok(values) => checkpoints.go_on(values),
            Err(_) => assert!(checkpoints.stop()),
        }
        let given = test.join().unwrap().unwrap().parse().unwrap();
        assert_eq!(first_change(answer, &given, Same::Values), None);
    }
}
