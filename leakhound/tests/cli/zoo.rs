use crate::support::{Desk, Outcome, Server, fixture};

fn hunt(heap: &str, scripts: &[&str], flags: &[&str]) -> Outcome {
    let (desk, zoo) = (Desk::new(), Server::zoo(heap));
    let scripts: Vec<String> =
        scripts.iter().map(|name| fixture(&format!("zoo/{name}.py"))).collect();
    let scripts: Vec<&str> = scripts.iter().map(String::as_str).collect();
    desk.run(&[&["hunt", &zoo.url, "--budget", "1h"], &scripts[..], flags].concat())
}

fn assert_as_marked(hunt: &Outcome, classes: &[&str], except: &[&str]) {
    let path = |class| format!("zoo/src/com/example/zoo/{class}.java");
    let files: Vec<String> = classes.iter().map(path).collect();
    hunt.assert_as_marked(&files.iter().map(String::as_str).collect::<Vec<_>>(), except);
}

#[test]
fn each_shape_gets_its_holder_step_input_and_line() {
    let scripts = ["scripts/shapes", "scripts/resources", "scripts/keyed", "scripts/tickets"];
    let hunt = hunt("-Xmx512m", &scripts, &["--rounds", "600", "--rate", "120/m"]);

    assert_as_marked(&hunt, &["Shapes", "Resources", "Keyed", "Tickets"], &["Tickets.signed"]);
    let kinds = [
        ("readers", "file"),
        ("peek", "file"),
        ("radios", "socket"),
        ("hire", "thread"),
        ("plugins", "classloader"),
    ];
    for (name, kind) in kinds {
        assert_eq!(hunt.finding(name)["kind"], kind);
    }
    let inputs = [
        ("byLanguage", "header Accept-Language"),
        ("byId", "path id"),
        ("byQuery", "query string"),
    ];
    for (name, input) in inputs {
        assert_eq!(hunt.finding(name)["inputs"], serde_json::json!([input]));
    }
    assert_eq!(hunt.finding("Tickets.printed")["step"], "GET /receipt/*");
    let frames = hunt.finding("Shapes.frames");
    assert!(frames["bytes_per_round"].as_f64().unwrap() > 4096.0);
    let rounds = frames["rounds_observed"].as_u64().unwrap();
    assert!(frames["retained_bytes"].as_u64().unwrap() > rounds.max(200) * 4096);
    let end = |key: &str| frames["exhaustion"][key].as_f64().unwrap();
    assert!((end("seconds") * 2.0 - end("rounds")).abs() <= 2.0);
    assert!(hunt.finding("Shapes.hook")["holder"].as_str().unwrap().starts_with("java.io."));
}

#[test]
fn caches_timers_and_backlogs_are_no_leak() {
    let hunt = hunt("-Xmx512m", &["scripts/harmless"], &[]);

    assert_as_marked(&hunt, &["Caches", "Timed"], &[]);
    assert_eq!(hunt.finding("Caches.recent")["limit"], 5_000);
    assert_eq!(hunt.finding("Caches.trimmed")["limit"], 20_000);
    assert_eq!(hunt.status, 0);
}

#[test]
fn the_browsers_own_addresses_and_headers_can_be_asked_for() {
    let hunt = hunt("-Xmx512m", &["scripts/keyed"], &["--no-vary-addresses", "--no-vary-headers"]);
    assert_eq!((hunt.status, hunt.leaks()), (0, vec![]));
}

#[test]
fn signed_requests_are_looped_in_the_browser_and_few_rounds_are_inconclusive() {
    let short = hunt("-Xmx512m", &["scripts/signed"], &["--rounds", "20"]);
    let open = short.finding("Tickets.signed");
    assert_eq!((short.status, &open["verdict"]), (3, &"inconclusive".into()));
    assert!(open["retest"].as_str().unwrap().starts_with("leakhound soak"));
    assert!(short.log.contains("is repeated in the browser"));
}

#[test]
fn a_signature_that_the_hunts_own_requests_outdate_is_not_taken_for_tested() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx512m"));

    let hunt = desk.run(&["hunt", &format!("{}/tickets", zoo.url), "--seed", "1"]);

    assert_as_marked(&hunt, &["Tickets"], &[]);
    let rounds = hunt.finding("Tickets.signed")["rounds_observed"].as_u64().unwrap();
    assert!((200..250).contains(&rounds));
}

#[test]
fn a_holder_that_brings_5xx_answers_is_a_leak_and_the_others_go_on() {
    let hunt = hunt("-Xmx512m", &["accidents/seat", "scripts/tickets"], &["--rounds", "5000"]);

    let seats = hunt.finding("Accidents.seats");
    assert_eq!(seats["verdict"], "leak");
    assert!(seats["reason"].as_str().unwrap().contains("status 500"));
    assert_eq!(hunt.finding("Tickets.printed")["verdict"], "leak");
}

#[test]
fn a_large_leak_is_stopped_before_the_heap_is_full() {
    let hunt = hunt("-Xmx512m", &["accidents/elephant"], &[]);

    let elephants = hunt.finding("Accidents.elephants");
    assert_eq!(elephants["verdict"], "leak");
    assert!(elephants["reason"].as_str().unwrap().contains("to spare the app's memory"));
    assert_eq!(hunt.script("elephant.py")["status"], "leaks");
}

#[test]
fn running_out_of_memory_is_a_finding() {
    let hunt = hunt("-Xmx80m", &["accidents/elephant"], &[]);

    assert_eq!(hunt.leaks(), ["com.example.zoo.Accidents.elephants"]);
    assert!(hunt.findings()[0]["reason"].as_str().unwrap().contains("ran out of memory"));
}

#[test]
fn a_jvm_that_dies_leaves_the_results_so_far() {
    let hunt = hunt("-Xmx512m", &["accidents/straw"], &[]);

    assert_eq!(
        (hunt.status, &hunt.finding("Accidents.straws")["verdict"]),
        (3, &"inconclusive".into())
    );
    assert!(hunt.log.contains("has ended"));
}

#[test]
fn without_agents_the_field_is_found_and_the_rest_is_said_to_be_missing() {
    let hunt = hunt("-XX:-EnableDynamicAgentLoading", &["scripts/tickets"], &["--rounds", "300"]);

    assert_eq!(hunt.leaks(), ["com.example.zoo.Tickets.printed"]);
    assert_eq!(hunt.findings()[0]["allocated_at"], serde_json::json!([]));
    assert!(hunt.log.contains("not the line") && hunt.log.contains("it is not checked that"));
}

#[test]
fn a_regression_test_of_format_1_runs() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx512m"));
    let test = crate::support::in_repository("leakhound/tests/formats/regression-test-1.json");

    let soak = desk.run(&["soak", &test, "--url", &zoo.url, "--rounds", "300"]);

    assert_eq!(soak.leaks(), ["com.example.zoo.Tickets.printed"]);
}

#[test]
fn a_fix_in_a_later_step_turns_the_regression_test_green() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Dmended=false"));
    let hunt = desk.run(&["hunt", &zoo.url, &fixture("zoo/scripts/lockers.py"), "--rounds", "300"]);
    assert_as_marked(&hunt, &["Lockers"], &[]);
    assert_eq!(hunt.finding("Lockers.alarms")["step"], "GET /rent");

    let test = hunt.finding("Lockers.alarms")["scenario"].as_str().unwrap();
    assert_eq!(desk.run(&["soak", test, "--rounds", "300"]).leaks(), hunt.leaks());
    let mended = Server::zoo("-Dmended=true");
    assert_eq!(desk.run(&["soak", test, "--url", &mended.url]).status, 0);
}

#[test]
fn a_clean_script_is_soaked_for_the_length_that_is_asked_for() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    desk.write(
        "clean.py",
        "from selenium import webdriver\nwebdriver.Chrome().get('http://zoo/broom')",
    );
    let soak = |length: [&str; 2]| {
        desk.run(&[&["soak", "clean.py", "--url", &zoo.url], &length[..]].concat())
    };

    let counted = soak(["--rounds", "3000"]);
    // What a timer adds in the last rounds gets a trial of its own.
    let rounds = counted.script("clean.py")["rounds"].as_u64().unwrap();
    assert!(counted.status == 0 && (3000..3200).contains(&rounds), "{rounds}");
    assert_eq!(soak(["--duration", "15s"]).status, 0);
}
