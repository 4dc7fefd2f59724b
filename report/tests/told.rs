//! How findings and results are worded, and that each view has that wording.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use report::{Baseline, Report, Sources};
use run::{Event, Run};
use serde_json::{Value, json};

const SEARCH: &str = "Clicking the \"Find\" button (GET /search)";

fn with(mut base: Value, changes: Value) -> Value {
    changes.as_object().unwrap().iter().for_each(|(key, own)| base[key] = own.clone());
    base
}

fn action(name: &str, status: &str) -> Value {
    json!({ "event": "covered", "name": name, "source": "explorer", "status": status })
}

fn leak(changes: Value) -> Value {
    let found = json!({
        "event": "found", "verdict": "leak", "fingerprint": "0123456789abcdef",
        "headline": "com.shop.Audit.recent", "holder": "com.shop.Audit.recent",
        "path": ["recent: HashMap"], "script": "search.json", "step": "GET /search",
        "objects_per_round": 1, "bytes_per_round": 10_000, "removal_ran": false,
        "reason": "it grew throughout 300 repetitions", "sizes": [[0, 0], [100, 100], [300, 300]],
        "stored_at": [{ "class": "com.shop.Audit", "method": "note", "file": "Audit.java", "line": 2, "in_app": true }],
        "exhaustion": { "rounds": 48_312, "rounds_per_second": 1, "seconds": 48_312 },
    });
    with(found, changes)
}

fn events(further: &[Value]) -> Vec<Event> {
    let search = json!({
        "method": "GET", "route": "/search", "scenario": "search.json",
        "description": "click the \"Find\" button",
    });
    let start = [
        json!({ "event": "started", "command": "hunt" }),
        with(action("GET /search (?q)", "clean"), search),
        json!({ "event": "sampled", "seconds": 41.5 }),
    ];
    start.iter().chain(further).map(|own| serde_json::from_value(own.clone()).unwrap()).collect()
}

fn killed(further: &[Value]) -> Report {
    Report::new(events(further).iter().collect(), "nowhere".as_ref())
}

fn hunt(further: &[Value]) -> Report {
    killed(&[further, &[json!({ "event": "finished", "seconds": 50 })]].concat())
}

fn row(report: &Report, label: &str) -> Value {
    let rows = report.to_json()["findings"][0]["told"]["rows"].clone();
    let row = rows.as_array().unwrap().iter().find(|own| own["label"] == label);
    row.map_or(Value::Null, |own| own["text"].clone())
}

fn answer(report: &Report, key: &str) -> String {
    report.to_json()["told"][key].as_str().unwrap_or_default().into()
}

/// Each without its own escapes.
fn views(report: &Report) -> [String; 5] {
    let sarif = report.to_sarif()["runs"][0]["results"].to_string().replace("\\\"", "\"");
    let marked_up = [report.to_html().unwrap(), report.to_junit().unwrap()];
    let [page, junit] = marked_up.map(|own| own.replace("&quot;", "\"").replace("&#x2f;", "/"));
    [report.to_text(), page, junit, report.to_markdown().replace('`', ""), sarif]
}

#[test]
fn each_view_has_the_same_sentence_and_rows() {
    let report = hunt(&[leak(json!({ "inputs": ["typed value q"] }))]);

    let sentence = format!("{SEARCH} keeps 10 kB each time, and nothing ever removes it.");
    assert_eq!(report.to_json()["findings"][0]["told"]["sentence"], sentence);
    for view in views(&report) {
        for wanted in [
            &sentence,
            "something new in the field \"q\" each time",
            "com.shop.Audit.recent, a HashMap, which gains 1 entry each time",
            "Audit.note(Audit.java:2)",
            "confirmed: it grew throughout 300 repetitions",
            "the heap is full once this has happened about 48,000 times",
        ] {
            assert!(view.contains(wanted), "{wanted} is not in {view}");
        }
    }
}

#[test]
fn a_sentence_says_what_each_kind_keeps_and_when() {
    for (changes, wanted) in [
        (json!({ "kind": "thread" }), "leaves 1 thread running each time"),
        (json!({ "kind": "file", "objects_per_round": 2 }), "leaves 2 files open each time"),
        (json!({ "kind": "native" }), "keeps 10 kB outside the heap each time"),
        (json!({ "kind": "pool" }), "borrows from a pool each time, and does not give it back."),
        (json!({ "provocation": "hang_up" }), "keeps 10 kB whenever the client hangs up"),
        (json!({ "verdict": "inconclusive" }), "keeps 10 kB each time, which may be a leak."),
        (
            json!({ "verdict": "bounded", "limit": 5000 }),
            "adds to Audit.recent, but that stops at 5,000",
        ),
        (json!({ "bytes_per_second": 1000 }), "adds 3.6 MB an hour to Audit.recent"),
    ] {
        let told = hunt(&[leak(changes)]).to_json()["findings"][0]["told"].clone();
        let sentence = told["sentence"].as_str().unwrap();
        assert!(sentence.starts_with(&format!("{SEARCH} {wanted}")), "{sentence}");
    }
}

#[test]
fn a_time_is_given_only_at_a_rate_that_somebody_chose_or_measured() {
    let how_soon = |events: &[Value]| row(&hunt(events), "how soon").to_string();
    let logged = json!({ "rounds": 48_312, "rounds_per_second": 0.1, "seconds": 483_120 });

    assert!(how_soon(&[leak(json!({}))]).ends_with("48,000 times\""));
    let given = how_soon(&[json!({ "event": "rate_given" }), leak(json!({}))]);
    assert!(given.contains("takes 13 hours if it happens once per second"), "{given}");
    assert!(
        how_soon(&[leak(json!({ "exhaustion": logged }))])
            .contains("6 days if it happens 6 times per minute")
    );
}

#[test]
fn a_stored_run_of_the_first_release_names_no_trip_and_no_round() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../leakhound/tests/formats/hunt-1");
    let report = Report::open(folder.as_ref()).unwrap();

    for finding in report.to_json()["findings"].as_array().unwrap() {
        let sentence = finding["told"]["sentence"].as_str().unwrap();
        assert!(sentence.contains("\" button") && !sentence.contains("trip-"), "{sentence}");
    }
    assert_eq!(row(&report, "how sure"), "confirmed: no limit showed in 300 repetitions");
}

#[test]
fn the_leak_that_fills_the_heap_soonest_comes_first_unless_it_is_accepted() {
    let worse = leak(json!({
        "fingerprint": "ffffffffffffffff", "headline": "com.shop.Carts.open", "stored_at": [],
        "exhaustion": { "rounds": 900, "rounds_per_second": 1, "seconds": 900 },
    }));
    let report = || hunt(&[leak(json!({})), worse.clone()]);

    assert_eq!(answer(&report(), "release"), "Not safe to release: the app has 2 leaks.");
    assert!(answer(&report(), "mend_first").starts_with("Mend Carts.open first."));
    assert_eq!(report().to_json()["findings"][1]["priority"], 1);
    let page = report().to_html().unwrap();
    let csv = page.split("data:text/csv;base64,").nth(1).unwrap().split('"').next().unwrap();
    let csv = BASE64_STANDARD.decode(csv).unwrap();
    let mut table = csv::Reader::from_reader(&csv[..]);
    let column = table.headers().unwrap().iter().position(|own| own == "priority").unwrap();
    let first = table.records().next().unwrap().unwrap();
    assert_eq!([&first[1], &first[column]], ["com.shop.Carts.open", "1"]);

    let gated = report().compared_with(&Baseline::of(&hunt(std::slice::from_ref(&worse))));
    assert!(answer(&gated, "mend_first").starts_with("Mend Audit.recent (Audit.java:2)."));
}

#[test]
fn accepted_leaks_are_no_new_ones_and_no_good_news() {
    let report = || hunt(&[leak(json!({}))]);

    let gated = report().compared_with(&Baseline::of(&report()));

    assert_eq!(answer(&gated, "headline"), "No new leaks; 1 accepted");
    assert!(answer(&gated, "release").contains("no new leak in 1 tested action"));
    assert_eq!(gated.to_json()["told"]["mend_first"], Value::Null);
    let is_green = |own: &Report| own.to_html().unwrap().contains("\"overview good\"");
    assert!(!is_green(&gated) && is_green(&hunt(&[])));
}

#[test]
fn only_a_run_that_tested_all_calls_a_release_safe() {
    let refused = with(action("POST /pay", "untested"), json!({ "reason": "answers 400" }));
    let (clean, half) = (hunt(&[]), hunt(&[refused, action("POST /stop", "skipped")]));

    assert!(answer(&clean, "release").starts_with("Safe to release"));
    let unreached = hunt(&[json!({ "event": "unreached", "routes": ["GET /admin"] })]);
    assert!(answer(&unreached, "release").ends_with("parts of the app were not reached."));
    assert_eq!(clean.to_json()["told"]["not_tested"], Value::Null);
    assert_eq!(answer(&half, "release"), "Cannot say: 1 action has no result.");
    assert_eq!(
        answer(&half, "not_tested"),
        "There is no result for POST /pay (answers 400). 1 action was skipped on purpose."
    );
    assert_eq!(answer(&killed(&[]), "release"), "Cannot say: the run stopped after 42s.");
}

#[test]
fn a_run_without_an_end_tells_its_suspects() {
    let suspect = |fingerprint| {
        leak(json!({ "event": "suspected", "verdict": "inconclusive", "fingerprint": fingerprint }))
    };
    let events = [suspect("a"), suspect("a"), suspect("b")];

    let (report, running) = (killed(&events), killed(&events).running(true));

    assert_eq!(answer(&report, "headline"), "Stopped early, with 2 suspects");
    assert!(report.to_text().contains("2 suspects, after 42s."));
    assert!(views(&report).iter().all(|view| view.contains("each time, which may be a leak")));
    let exploring = killed(&[json!({ "event": "reached" })]).to_html().unwrap();
    assert!(exploring.contains("the exploration has not ended") && !exploring.contains("0 of 0"));
    assert_eq!(answer(&running, "headline"), "2 suspects so far");
    assert!(answer(&running, "release").starts_with("Too early to say"));
    assert_eq!(hunt(&events).to_json()["suspects"], json!([]));
}

#[test]
fn a_run_is_running_for_as_long_as_its_log_is_open() {
    let out = tempfile::tempdir().unwrap();
    let run = Run::create(out.path(), |_| {}).unwrap();
    let headline = || Report::open(out.path()).unwrap().headline();

    assert_eq!(headline(), "Nothing found so far");
    drop(run);
    assert_eq!(headline(), "Stopped before any result");
}

#[test]
fn merged_shards_keep_all_that_was_not_tested() {
    let shard = |number: usize| {
        let own =
            |what| json!([{ "action": format!("{what} {number}"), "reason": "it is hidden" }]);
        hunt(&[
            json!({ "event": "started", "command": "hunt", "shard": [number, 3] }),
            json!({ "event": "explored", "left_out": own("missed"), "skipped": own("spared") }),
            with(own("dropped")[0].clone(), json!({ "event": "dropped" })),
            action(&format!("POST /{number}"), "untested"),
        ])
    };

    let merged = shard(1).merged_with(shard(2));

    for view in [merged.to_text(), merged.to_html().unwrap(), merged.to_markdown()] {
        assert!(
            ["missed 2", "spared 2", "dropped 2", "missed 1"].iter().all(|own| view.contains(own))
        );
    }
    let gaps = answer(&merged, "not_tested");
    assert!(gaps.contains("POST /1 and POST /2. 1 shard is not part of this report."), "{gaps}");
}

#[test]
fn a_finding_that_is_no_leak_has_a_chart_only_if_that_shows_why() {
    let has_chart = |changes| hunt(&[leak(changes)]).to_html().unwrap().contains("<figure>");

    assert!(has_chart(json!({})));
    assert!(has_chart(json!({ "verdict": "bounded", "limit": 500 })));
    assert!(has_chart(json!({ "verdict": "bounded", "sizes": [[0, 0], [50, 50], [300, 50]] })));
    for verdict in ["bounded", "session", "data"] {
        assert!(!has_chart(json!({ "verdict": verdict })), "{verdict}");
    }
}

#[test]
fn source_lines_outlast_the_sources() {
    let (out, code) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let run = Run::create(out.path(), |_| {}).unwrap();
    events(&[leak(json!({}))]).into_iter().for_each(|event| run.emit(event));
    fs::create_dir_all(code.path().join("com/shop")).unwrap();
    fs::write(code.path().join("com/shop/Audit.java"), "class Audit {\nrecent.put(q);\n}").unwrap();
    let open = || Report::open(out.path()).unwrap();
    let has_line = || open().to_html().unwrap().contains("recent.put(q);</mark>");
    assert!(!has_line());

    let sources = Sources::under(&[code.path().into()]).unwrap();
    open().with_sources(sources).keep_source_lines().unwrap();
    drop(code);

    assert!(has_line());
    fs::write(run.folder().join("source-lines.json"), "{").unwrap();
    assert!(!has_line());
}

#[test]
fn an_action_keeps_what_its_own_place_weighs_and_not_the_average_of_all() {
    let places = json!([{ "bytes_per_round": 2_044 }, { "bytes_per_round": 724 }]);
    let report = hunt(&[leak(json!({ "bytes_per_round": 1_772, "places": places }))]);

    assert!(report.to_text().contains(&format!("{SEARCH} keeps 2 kB each time")));
}

#[test]
fn a_profile_that_was_cancelled_is_not_done() {
    let headline = |interrupted| {
        let started = json!({ "event": "started", "command": "profile" });
        killed(&[started, json!({ "event": "finished", "interrupted": interrupted })]).headline()
    };
    assert_eq!([headline(false), headline(true)], ["Done", "Stopped early"]);
}
