//! What fails a run against a baseline, and what `accept` writes.

use report::{Baseline, Outcome, Report};
use serde_json::{Value, json};

const BASELINE: &str = include_str!("baseline-2.toml");
const SEARCH: &[&str] = &["app.Search.count", "app.Search.find"];

/// One night's hunt. At first, it is the one that `BASELINE` was made from.
#[derive(Clone)]
struct Night {
    actions: Vec<(&'static str, &'static str)>,
    /// Each has a holder, a stack, an action and the bytes of a round.
    places: Vec<(&'static str, &'static [&'static str], &'static str, f64)>,
    started: Value,
    events: Vec<Value>,
}

impl Night {
    fn usual() -> Self {
        Self {
            actions: vec![
                ("GET /search", "leaks"),
                ("GET /help", "clean"),
                ("POST /pay", "untested"),
            ],
            places: vec![("lib.Registry.meters", SEARCH, "GET /search", 716.0)],
            started: json!({ "event": "started", "command": "hunt" }),
            events: Vec::new(),
        }
    }

    fn after(change: impl FnOnce(&mut Self)) -> Self {
        let mut night = Self::usual();
        change(&mut night);
        night
    }

    fn report(&self) -> Report {
        let actions = self.actions.iter().map(|(name, status)| {
            let (method, route) = name.split_once(' ').unwrap();
            json!({
                "event": "covered", "name": name, "method": method, "route": route, "status": status,
                "source": "explorer", "scenario": format!("{name}.json"),
            })
        });
        let place = |&(_, stack, action, bytes): &(&str, &[&str], &str, f64)| {
            let frame = |own: &&str| {
                let (class, method) = own.rsplit_once('.').unwrap();
                let file = format!("{}.java", class.rsplit('.').next().unwrap());
                json!({ "class": class, "method": method, "file": file, "line": 7, "in_app": true })
            };
            json!({
                "stored_at": Vec::from_iter(stack.iter().map(frame)), "step": action, "inputs": ["typed value q"],
                "scripts": [format!("{action}.json")], "objects_per_round": 1, "bytes_per_round": bytes,
            })
        };
        let leaks = self.places.iter().map(|(holder, ..)| {
            let places = self.places.iter().filter(|own| own.0 == *holder).map(place);
            let fingerprint = match *holder {
                "lib.Registry.meters" => "0123456789abcdef".into(),
                other => format!("{:016x}", other.bytes().map(u64::from).sum::<u64>()),
            };
            json!({
                "event": "found", "verdict": "leak", "headline": holder, "holder": holder,
                "fingerprint": fingerprint, "places": Vec::from_iter(places),
            })
        });
        let all = [self.started.clone()].into_iter().chain(actions).chain(leaks);
        let all = all.chain(self.events.clone()).chain([json!({ "event": "finished" })]);
        let all: Vec<run::Event> = all.map(|own| serde_json::from_value(own).unwrap()).collect();
        Report::new(all.iter().collect(), "run".as_ref())
    }

    fn against(&self, baseline: &str) -> Report {
        self.report().compared_with(&Baseline::from_toml(baseline).unwrap())
    }

    /// The exit status, and each list of the comparison that has anything, once for each entry.
    fn answer(&self, baseline: &str) -> String {
        let document = self.against(baseline).to_json();
        let lists = ["new", "worse", "expired", "fixed", "unsettled", "lost"];
        let entries = lists.map(|own| {
            format!(" {own}").repeat(document["baseline"][own].as_array().unwrap().len())
        });
        format!("{}{}", document["exit_code"], entries.concat())
    }

    fn accept(&self, baseline: &str, names: &[&str]) -> String {
        let names = Vec::from_iter(names.iter().map(|own| own.to_string()));
        Baseline::of(&self.report()).add_to(baseline, &names, "Later.").unwrap().0
    }
}

fn with_a_second_place() -> Night {
    Night::after(|own| {
        own.places.push(("lib.Registry.meters", &["app.Help.show"], "GET /help", 90.0));
        own.actions[1].1 = "leaks";
    })
}

fn mended() -> Night {
    Night::after(|own| (own.places, own.actions[0].1) = (Vec::new(), "clean"))
}

#[test]
fn a_refactoring_makes_no_new_leak() {
    let stacks: [&[&str]; 4] = [
        &["app.Search.lambda$count$3", "app.Search$2.count", "app.Search.find"],
        &["app.Search.tally", "app.Search.find"],
        &["app.Counting.add", "app.Search.count", "app.Search.find"],
        &["app.Finder.count", "app.Finder.find"],
    ];
    for stack in stacks {
        assert_eq!(Night::after(|own| own.places[0].1 = stack).answer(BASELINE), "0", "{stack:?}");
    }
    for (holder, stack) in [
        ("lib.Registry.counters", SEARCH),
        ("app.Moved.meters", &["app.Moved.count"][..]),
        ("app.Moved.counters", &["app.Moved.count", "app.Search.find"][..]),
    ] {
        let night = Night::after(|own| (own.places[0].0, own.places[0].1) = (holder, stack));
        assert_eq!(night.answer(BASELINE), "0", "{holder}");
    }
}

#[test]
fn other_code_that_fills_an_accepted_holder_is_a_new_leak() {
    assert_eq!(with_a_second_place().answer(BASELINE), "1 new");
    let shared: &[&str] = &["app.Search.count", "app.Help.show"];
    let instead = Night::after(|own| {
        own.places[0] = ("lib.Registry.meters", shared, "GET /help", 716.0);
        (own.actions[0].1, own.actions[1].1) = ("clean", "leaks");
    });
    assert_eq!(instead.answer(BASELINE), "1 new fixed");
    let beside =
        Night::after(|own| own.places.push(("lib.Registry.meters", shared, "GET /search", 9.0)));
    assert_eq!(beside.answer(BASELINE), "1 new");
    let another = Night::after(|own| {
        own.places[0] = ("app.Log.lines", &["app.Log.add", "app.Search.find"], "GET /search", 716.0)
    });
    assert_eq!(another.answer(BASELINE), "1 new fixed");
}

#[test]
fn each_format_points_at_the_place_that_is_new() {
    let report = with_a_second_place().against(BASELINE);
    let result = &report.to_sarif()["runs"][0]["results"][0];

    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "app/Help.java"
    );
    assert_eq!(report.headline(), "1 new leak");
    assert!(report.to_json()["told"]["mend_first"].as_str().unwrap().contains("(Help.java:7)"));
    for text in [
        report.to_text(),
        report.to_markdown(),
        report.to_junit().unwrap(),
        report.to_html().unwrap(),
    ] {
        assert!(text.contains("stored at Help.show(Help.java:7)"), "{text}");
    }
}

#[test]
fn a_leak_may_grow_within_its_tolerance_and_until_its_day() {
    let keeping = |bytes| Night::after(|own| own.places[0].3 = bytes);
    for (bytes, answer) in
        [(100.0, "0"), (1_070.0, "0"), (1_080.0, "1 worse"), (24_000.0, "1 worse")]
    {
        assert_eq!(keeping(bytes).answer(BASELINE), answer, "{bytes}");
    }
    assert_eq!(keeping(2_000.0).answer(&BASELINE.replace("tolerance = 0.5", "tolerance = 2")), "0");
    assert!(
        keeping(24_000.0)
            .against(BASELINE)
            .to_text()
            .contains("24 kB each time, and 1 entry and 716 B each time was accepted")
    );
    for day in ["2020-01-31", "'2020-01-31'"] {
        assert_eq!(Night::usual().answer(&BASELINE.replace("2999-12-31", day)), "1 expired");
    }
    for (old, new, cause) in
        [("2999-12-31", "'31.12.2999'", "is no day"), ("0.5", "-1", "`tolerance`")]
    {
        assert!(
            Baseline::from_toml(&BASELINE.replace(old, new))
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn an_action_that_was_tested_must_be_tested_again() {
    assert_eq!(Night::usual().answer(BASELINE), "0");
    assert_eq!(Night::usual().answer(&BASELINE.replace("POST /pay", "POST /other")), "3");
    assert_eq!(
        Night::usual().answer(&BASELINE.replace("bank.\"", "bank.\"\nexpires = 2020-01-31")),
        "3"
    );
    for (status, answer) in
        [("untested", "3 lost"), ("inconclusive", "3 lost"), ("skipped", "0 lost")]
    {
        assert_eq!(Night::after(|own| own.actions[1].1 = status).answer(BASELINE), answer);
    }
    let gone = Night::after(|own| _ = own.actions.remove(1));
    assert_eq!(gone.answer(BASELINE), "3 lost");
    assert!(
        gone.against(BASELINE)
            .to_junit()
            .unwrap()
            .contains("<error message=\"gone: it was tested before")
    );
    assert_eq!(gone.answer(&gone.accept(BASELINE, &["GET /help"])), "0");
    let refused = Night::after(|own| own.actions[1].1 = "untested");
    assert_eq!(refused.answer(&refused.accept(BASELINE, &[])), "0");
}

#[test]
fn only_all_shards_together_or_the_same_soak_can_lose_an_action() {
    let part = |started: Value| {
        Night::after(|own| (own.started, own.actions) = (started, vec![own.actions[0]]))
    };
    let shard =
        |number| part(json!({ "event": "started", "command": "hunt", "shard": [number, 2] }));
    assert_eq!(shard(1).answer(BASELINE), "0");
    assert_eq!(part(json!({ "event": "started", "command": "soak" })).answer(BASELINE), "0");
    let both = shard(1).report().merged_with(shard(2).report());
    assert_eq!(
        both.compared_with(&Baseline::from_toml(BASELINE).unwrap()).outcome(),
        Outcome::Incomplete
    );
}

#[test]
fn a_leak_that_was_not_looked_for_is_not_fixed() {
    assert_eq!(mended().answer(BASELINE), "0 fixed");
    for passed_over in
        [json!({ "headlines": ["lib.Registry.meters"] }), json!({ "inputs": ["typed "] })]
    {
        let mut night = mended();
        night.events.push(passed_over);
        night.events[0]["event"] = "passed_over".into();
        assert_eq!(night.answer(BASELINE), "0 unsettled");
    }
    let provoked = BASELINE.replace("tolerance = 0.5", "provocation = 'at_once'");
    assert_eq!(mended().answer(&provoked), "0 unsettled");
    let mut night = mended();
    night.events.push(json!({ "event": "covered", "name": "GET /search", "status": "clean", "provocations": ["at_once"] }));
    assert_eq!(night.answer(&provoked), "0 fixed");
}

#[test]
fn an_accepted_finding_keeps_its_verdict_in_the_summary_and_raises_no_alert() {
    let mut night = Night::usual();
    assert_eq!(night.against(BASELINE).headline(), "No new leaks; 1 accepted");
    assert_eq!(night.against(BASELINE).to_sarif()["runs"][0]["results"], json!([]));
    night.events.push(
        json!({ "event": "found", "verdict": "inconclusive", "fingerprint": "0123456789abcdef" }),
    );
    assert!(
        night.against(BASELINE).to_markdown().contains("inconclusive, accepted (`It is restarted")
    );

    let place =
        &night.against("").to_sarif()["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        *place,
        json!({ "artifactLocation": { "uri": "run/result.json" }, "region": { "startLine": 1 } })
    );
}

#[test]
fn accept_upgrades_an_entry_of_format_1_and_keeps_the_users_words() {
    let old = "# Ours.\r\nformat_version = 1\r\n\r\n# See the ticket.\r\n[[accepted]]\r\n\
        fingerprint = '0123456789ABCDEF'\r\nreason = 'Old.' # By Ann.\r\n\r\n\
        [[accepted]]\r\nfingerprint = 'ffffffffffffffff'\r\nreason = 'Elsewhere.'\r\n";
    let mut night = with_a_second_place();
    night.actions.pop();
    assert_eq!(night.answer(old), "0 unsettled");

    let new = night.accept(old, &[]);

    for kept in ["# Ours.", "format_version = 2", "# See the ticket.", "# By Ann.", "Elsewhere."] {
        assert!(new.contains(kept), "{new}");
    }
    assert_eq!((new.matches("Old.").count(), night.answer(&new)), (2, "0 unsettled".into()));
    assert_eq!(night.accept(&new, &[]), new);
    night.places[1].3 = 9_000.0;
    assert_eq!(night.answer(&new), "1 worse unsettled");
}

#[test]
fn accept_raises_a_rate_only_if_it_is_worse_and_prune_lets_no_mended_leak_come_back() {
    let keeping = |bytes| Night::after(|own| own.places[0].3 = bytes);
    assert!(keeping(900.0).accept(BASELINE, &[]).contains("bytes_per_round = 716"));
    let raised = keeping(24_000.0).accept(BASELINE, &["Search.find"]);
    assert_eq!(
        (keeping(24_000.0).answer(&raised), raised.matches("[[accepted]]").count()),
        ("0".into(), 1)
    );

    let mut night = mended();
    night.actions[2].1 = "clean";
    let (pruned, names) = night.report().prune(BASELINE).unwrap();
    assert_eq!(names, ["lib.Registry.meters", "POST /pay"]);
    assert_eq!(Night::usual().answer(&pruned), "1 new");
    let expiring = Baseline::of(&Night::usual().report()).until("2999-01-01").unwrap();
    assert_eq!(expiring.add_to(&pruned, &[], "Soon.").unwrap().0.matches("2999-01-01").count(), 2);
}
