//! A stored run, read again.

use std::path::Path;

use report::{Outcome, Report, Summary};
use run::Event;

fn sample() -> Vec<Event> {
    run::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/run-1")).unwrap()
}

#[test]
fn a_run_of_format_1_opens_whole() {
    let stored = include_str!("run-1/events.jsonl").lines().skip(1);
    for (line, event) in stored.zip(sample()) {
        let event = serde_json::to_value(event).unwrap();
        for (key, value) in line.parse::<serde_json::Value>().unwrap().as_object().unwrap() {
            assert_eq!(event.get(key), Some(value));
        }
    }
    let document = sample().iter().collect::<Summary>().to_json();
    assert_eq!(document["findings"][0]["holder"], "com.example.zoo.Tickets.printed");
    assert_eq!(document["exit_code"], 1);
}

#[test]
fn a_run_is_clean_only_if_it_ended_and_each_script_has_a_result() {
    let outcome = |is_kept: fn(&Event) -> bool| {
        sample().iter().filter(|e| is_kept(e)).collect::<Summary>().outcome()
    };
    assert_eq!(outcome(|event| !matches!(event, Event::Found(_))), Outcome::Clean);
    assert_eq!(
        outcome(|event| !matches!(event, Event::Found(_) | Event::Tested(_))),
        Outcome::Incomplete
    );
    assert_eq!(
        outcome(|event| !matches!(event, Event::Found(_) | Event::Finished(_))),
        Outcome::Incomplete
    );
}

#[test]
fn source_lines_of_format_1_are_shown() {
    let report = Report::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/run-1")).unwrap();
    assert!(report.to_html().unwrap().contains("printed.add(ticket);</mark>"));
}
