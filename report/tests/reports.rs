//! Reports of the stored sample run, changed to show one thing each.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use report::{Baseline, Outcome, Report, Sources};
use serde_json::{Value, json};

const SAMPLE: &str = include_str!("run-1/events.jsonl");
const MARKUP: &str = "=<img src=x onerror=\"alert('1')\"></script>`|";

fn events() -> Vec<Value> {
    SAMPLE.lines().skip(1).map(|line| line.parse().unwrap()).collect()
}

fn report_of(events: impl IntoIterator<Item = Value>, folder: &Path) -> Report {
    let events: Vec<run::Event> =
        events.into_iter().map(|own| serde_json::from_value(own).unwrap()).collect();
    Report::new(events.iter().collect(), folder)
}

fn sample_with(change: impl Fn(&mut Value)) -> Report {
    report_of(
        events().into_iter().map(|mut event| {
            change(&mut event);
            event
        }),
        "nowhere".as_ref(),
    )
}

fn fill_with_markup(value: &mut Value) {
    let is_word = |key: &str| ["event", "verdict", "kind", "status", "command"].contains(&key);
    match value {
        Value::String(text) => *text = MARKUP.into(),
        Value::Array(items) => items.iter_mut().for_each(fill_with_markup),
        Value::Object(all) => all
            .iter_mut()
            .filter(|(key, _)| !is_word(key))
            .for_each(|(_, own)| fill_with_markup(own)),
        _ => {}
    }
}

#[test]
fn markup_and_formulas_stay_text_in_each_format() {
    let mut all = events();
    all.extend([
        json!({ "event": "reached", "title": "", "url": "" }),
        json!({ "event": "acted", "action": "", "requests": [""], "faults": [0] }),
        json!({ "event": "faulted", "kind": MARKUP, "message": "", "url": "", "scenario": "" }),
        json!({ "event": "walked", "name": "", "steps": [{ "description": "", "requests": [""] }] }),
        json!({ "event": "dropped", "action": "", "reason": "", "url": "" }),
        json!({ "event": "tested", "name": "", "status": "failed", "error": "" }),
        json!({ "event": "covered", "name": "", "source": "", "reason": "", "description": "" }),
    ]);
    all.iter_mut().for_each(fill_with_markup);
    let report = report_of(all, "nowhere".as_ref());

    let page = report.to_html().unwrap();

    for text in [&page, &report.to_html_overview("runs/a").unwrap(), &report.to_junit().unwrap()] {
        assert!(
            text.contains("&lt;img src=x")
                && !text.contains("<img src=x")
                && !text.contains("onerror=\"alert")
        );
    }
    let csv = page.split("data:text/csv;base64,").nth(1).unwrap().split('"').next().unwrap();
    let csv = BASE64_STANDARD.decode(csv).unwrap();
    let row = csv::Reader::from_reader(&csv[..]).records().next().unwrap().unwrap();
    assert!(row[1] == format!("'{MARKUP}") && row.iter().all(|cell| !cell.starts_with('=')));
    let summary = report.to_markdown();
    assert!(
        summary.contains("<img")
            && summary.split('`').step_by(2).all(|outside| !outside.contains('<'))
    );
}

#[test]
fn a_leak_is_fixed_only_if_its_script_has_a_verdict() {
    let baseline = Baseline::of(&sample_with(|_| {}));
    let compare = |status: &str, found: Value| {
        let report = sample_with(|event| match event["event"].as_str() {
            Some("tested") => event["status"] = status.into(),
            Some("found") => {
                found.as_object().unwrap().iter().for_each(|(key, own)| event[key] = own.clone())
            }
            _ => {}
        });
        let report = report.compared_with(&baseline);
        let count = |key| report.to_json()["baseline"][key].as_array().unwrap().len();
        (["new", "unchanged", "fixed", "unsettled"].map(count), report.outcome())
    };

    assert_eq!(compare("leaks", json!({})), ([0, 1, 0, 0], Outcome::Clean));
    assert_eq!(compare("leaks", json!({ "fingerprint": "other" })), ([1, 0, 1, 0], Outcome::Leak));
    assert_eq!(compare("clean", json!({ "verdict": "bounded" })), ([0, 0, 1, 0], Outcome::Clean));
    assert_eq!(
        compare("failed", json!({ "verdict": "data" })),
        ([0, 0, 0, 1], Outcome::Incomplete)
    );
    assert_eq!(
        compare("inconclusive", json!({ "verdict": "inconclusive" })),
        ([0, 0, 0, 1], Outcome::Incomplete)
    );
}

#[test]
fn a_baseline_of_format_1_opens_and_a_wrong_one_is_refused() {
    let text = include_str!("baseline-1.toml");
    let report = sample_with(|_| {}).compared_with(&Baseline::from_toml(text).unwrap());
    assert_eq!(report.outcome(), Outcome::Clean);
    assert_eq!(
        report.to_json()["baseline"]["unchanged"][0]["reason"],
        "The zoo closes each night."
    );

    for (old, new, cause) in [
        ("format_version = 1", "format_version = 3\nmore = 1", "newer leakhound"),
        ("reason", "raeson", "unknown field `raeson`"),
        ("The zoo closes each night.", " ", "without a reason"),
        ("fingerprint = \"", "fingerprint = \"x", "is no fingerprint"),
    ] {
        assert!(
            Baseline::from_toml(&text.replace(old, new)).unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn the_source_is_that_of_the_frames_own_package() {
    let folder = tempfile::tempdir().unwrap();
    let write = |package: &str, line: &str| {
        let file = folder.path().join(package).join("Tickets.java");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, format!("{line}\r\n").repeat(99)).unwrap();
    };
    let page = || {
        sample_with(|_| {})
            .with_sources(Sources::under(&[folder.path().into()]).unwrap())
            .to_html()
            .unwrap()
    };

    write("com/example/circus", "another class");
    assert!(!page().contains("another class"));
    write("src/com/example/zoo", "List<byte[]> own");
    assert!(page().contains(">List&lt;byte[]&gt; own</mark>"));
}

#[test]
fn pictures_come_from_the_runs_folder_alone_and_within_a_budget() {
    let folder = tempfile::tempdir().unwrap();
    let run = folder.path().join("run");
    fs::create_dir_all(run.join("pictures")).unwrap();
    fs::write(run.join("pictures/large.png"), vec![0; 300_000]).unwrap();
    fs::write(folder.path().join("private.png"), "private").unwrap();
    std::os::unix::fs::symlink("../../private.png", run.join("pictures/link.png")).unwrap();
    let names = ["../private.png", "pictures/link.png", "pictures/large.png"].into_iter().cycle();
    let faults = names
        .zip(0..300)
        .map(|(name, id)| json!({ "event": "faulted", "id": id, "screenshot": name }));

    let page = report_of(faults, &run).to_html().unwrap();

    assert_eq!(page.matches("data:image/png").count(), 4);
    assert!(page.contains("96 pictures are") && !page.contains(&BASE64_STANDARD.encode("private")));
}
