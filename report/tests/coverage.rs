//! What the reports say of the actions that were and were not tested.

use report::{Baseline, Outcome, Report};
use serde_json::{Value, json};

const REFUSAL: &str = "answers 400, \"IBAN is invalid\"";
const FINGERPRINT: &str = "0123456789abcdef";

fn hunt(events: impl IntoIterator<Item = Vec<Value>>) -> Report {
    let start = [
        json!({ "event": "started", "command": "hunt" }),
        json!({ "event": "acted", "number": 1 }),
        json!({ "event": "explored", "skipped": [{ "action": "Sign out", "reason": "it signs out" }] }),
        json!({ "event": "spent", "dumps": 1 }),
    ];
    let end = [
        json!({ "event": "spent", "dumps": 3, "paused_seconds": 1.5, "requests": 5400 }),
        json!({ "event": "finished", "seconds": 30 }),
    ];
    let all = start.into_iter().chain(events.into_iter().flatten()).chain(end);
    let all: Vec<run::Event> = all.map(|own| serde_json::from_value(own).unwrap()).collect();
    Report::new(all.iter().collect(), "nowhere".as_ref())
}

fn action_in(file: &str, name: &str, status: &str, reason: Option<&str>) -> Vec<Value> {
    let mut words = name.split(' ');
    let covered = json!({
        "event": "covered", "name": name, "method": words.next(), "route": words.next(),
        "source": "explorer", "status": status, "repetitions": 300, "reason": reason,
        "scenario": file, "description": "click the button \"Go\"",
    });
    let tested = json!({ "event": "tested", "name": file, "status": status, "error": reason });
    vec![json!({ "event": "covered", "name": name }), covered, tested]
}

fn action(name: &str, status: &str) -> Vec<Value> {
    action_in(&format!("{name}.json"), name, status, None)
}

fn leak(name: &str) -> Vec<Value> {
    let frame = |method, line| json!([{ "class": "a.Audit", "method": method, "file": "Audit.java", "line": line, "in_app": true }]);
    let found = json!({
        "event": "found", "verdict": "leak", "headline": "a.Audit.recent", "fingerprint": FINGERPRINT,
        "script": format!("{name}.json"), "step": name, "found_after_seconds": 19.2,
        "stored_at": frame("note", 22), "removed_at": frame("forget", 40),
    });
    [action(name, "leaks"), vec![found]].concat()
}

fn texts_of(report: &Report) -> [String; 5] {
    let sarif = report.to_sarif();
    let [notes, results] = ["invocations", "results"].map(|key| &sarif["runs"][0][key]);
    [
        report.to_text(),
        report.to_html().unwrap(),
        report.to_junit().unwrap(),
        report.to_markdown(),
        format!("{notes}{results}"),
    ]
}

#[test]
fn only_a_hunt_that_tested_all_but_the_skipped_actions_is_clean() {
    for (status, outcome) in [
        ("clean", Outcome::Clean),
        ("skipped", Outcome::Clean),
        ("untested", Outcome::Incomplete),
        ("failed", Outcome::Incomplete),
        ("inconclusive", Outcome::Incomplete),
    ] {
        let other = vec![json!({ "event": "covered", "name": "POST /pay", "status": status })];
        let report = hunt([action("GET /", "clean"), other]);
        assert_eq!(report.outcome(), outcome, "{status}");
        assert_eq!(report.headline() == "No leak found", outcome == Outcome::Clean, "{status}");
    }
    for blind in [hunt([]), hunt([action("POST /stop", "skipped")])] {
        assert_eq!(blind.outcome(), Outcome::Incomplete);
        assert!(blind.to_junit().unwrap().contains("no action was tested"));
    }
}

#[test]
fn each_format_has_the_apps_answer_and_the_cost_and_names_no_actions_file() {
    let report = hunt([
        action_in("search.json", "GET /search", "clean", Some("q was not varied")),
        action_in("pay.json", "POST /pay", "untested", Some(REFUSAL)),
    ]);

    let [text, page, junit, summary, _] = texts_of(&report).map(|text| {
        assert!(text.contains("IBAN is invalid") && !text.contains("pay.json"), "{text}");
        text
    });
    let tally = "Tested 1 of 3 actions. 1 was skipped on purpose. 1 was not tested";
    assert!(text.contains(&format!("{tally}: POST /pay {REFUSAL}.\n")), "{text}");
    for text in [&text, &page, &junit, &summary] {
        assert!(text.contains(tally) && text.contains("q was not varied"), "{text}");
        assert!(text.contains("it signs out") && !text.contains("search.json"), "{text}");
    }
    for text in [&text, &page, &summary] {
        assert!(text.contains("3 heap dumps") && text.contains("1.5 s of pauses, 5,400 requests"));
    }
    assert_eq!(text.matches("Sign out").count(), 1);
    assert!(junit.contains(r#"name="cost.dumps" value="3""#) && junit.contains(r#"errors="1""#));
    let document = report.to_json();
    assert_eq!(document["cost"], json!({ "dumps": 3, "paused_seconds": 1.5, "requests": 5400 }));
    assert_eq!(document["coverage"]["actions"][2]["reason"], REFUSAL);
    assert_eq!(document["scripts"][1]["name"], "pay.json");
    for key in ["coverage", "cost"] {
        assert_eq!(report.to_sarif()["runs"][0]["properties"][key], document[key]);
    }
}

#[test]
fn a_users_script_is_listed_once_with_its_error() {
    let report = hunt([vec![
        json!({ "event": "covered", "name": "buy.py", "source": "buy.py", "status": "failed" }),
        json!({ "event": "tested", "name": "buy.py", "status": "failed", "error": "no button" }),
    ]]);

    let lists = report.to_markdown().split_once("Not tested:").unwrap().1.into();
    for text in [report.to_text(), report.to_junit().unwrap(), lists] {
        assert!(text.matches("buy.py").count() == 1 && text.contains("no button"), "{text}");
    }
}

#[test]
fn the_terminal_cuts_a_long_list_and_keeps_an_answer_to_one_line() {
    let answer = format!("answers 400,\nNo leak found\u{1b}[2J {}", "é".repeat(9_000));
    let refused = |at| action_in("pay.json", &format!("POST /{at}"), "untested", Some(&answer));

    let text = hunt((0..20).map(refused)).to_text();

    assert!(text.contains("20 were not tested:\n  POST /0 answers 400, No leak"), "{text}");
    assert!(text.contains("and 12 more") && !text.contains('\u{1b}') && text.len() < 6_000);
}

#[test]
fn a_leak_is_told_by_its_action_and_its_places() {
    let texts = texts_of(&hunt([leak("GET /search")]));

    for text in &texts {
        assert!(text.contains("Clicking the button") && text.contains("Audit.java:22"), "{text}");
    }
    for line in [
        "(after 19 s)\n",
        "stored at  Audit.note(Audit.java:22)",
        "removed    at Audit.forget(Audit.java:40)",
    ] {
        assert!(texts[0].contains(line), "{}", texts[0]);
    }
    assert!(texts[1].contains("Found after 19 s") && texts[1].contains("Audit.java:40"));
}

#[test]
fn merged_runs_keep_a_result_before_none_and_add_their_costs() {
    let shard =
        |file, status| hunt([action("GET /", "clean"), action_in(file, "POST /pay", status, None)]);
    for (better, worse, outcome) in [
        ("clean", "untested", Outcome::Clean),
        ("clean", "skipped", Outcome::Clean),
        ("untested", "skipped", Outcome::Incomplete),
        ("failed", "clean", Outcome::Incomplete),
    ] {
        for (first, second) in [(better, worse), (worse, better)] {
            let report = shard("1.json", first).merged_with(shard("2.json", second));
            let document = report.to_json();
            assert_eq!(document["coverage"]["actions"].as_array().unwrap().len(), 3);
            assert_eq!(document["coverage"]["actions"][2]["status"], better);
            assert_eq!(report.outcome(), outcome, "{first}, {second}");
            assert_eq!(document["cost"]["requests"], 10_800);
            assert!(!report.to_markdown().contains(".json"));
        }
    }
}

#[test]
fn a_leak_is_fixed_only_if_its_own_action_has_a_verdict() {
    let is_fixed = |baseline: &Baseline, events: Vec<Vec<Value>>| {
        hunt(events).compared_with(baseline).to_json()["baseline"]["fixed"] != json!([])
    };
    let name = "POST /pets/{id}";
    let (stored, _) = Baseline::of(&hunt([leak(name)])).add_to("", &[], "It is known.").unwrap();
    let by_request = format!(
        "[[accepted]]\nfingerprint = '{FINGERPRINT}'\nreason = 'Old.'\nstep = 'POST /pets/*'"
    );
    let [by_action, by_request] =
        [stored, by_request].map(|own| Baseline::from_toml(&own).unwrap());

    for baseline in [&by_action, &by_request] {
        assert!(is_fixed(baseline, vec![action(name, "clean")]));
        for status in ["untested", "failed", "inconclusive", "skipped"] {
            assert!(!is_fixed(baseline, vec![action(name, status)]), "{status}");
        }
        let on_the_way = json!({
            "event": "walked", "name": "POST /pets/new.json", "steps": [{ "requests": ["POST /pets/1"] }],
        });
        assert!(!is_fixed(baseline, vec![action("POST /pets/new", "clean"), vec![on_the_way]]));
    }
    let buttons = || vec![action(name, "clean"), action("POST /pets/{id} delete", "untested")];
    assert!(is_fixed(&by_action, buttons()) && !is_fixed(&by_request, buttons()));
}
