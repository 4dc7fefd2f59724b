use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::sync::Mutex;

use explore::{Occasion, Sighting};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use supervise::{Cancel, Process};

use crate::support::{Desk, Outcome, PATIENCE, Server, free_port, program, python};

fn explore(desk: &Desk, pages: &Server, page: &str, flags: &[&str]) -> Outcome {
    let url = format!("{}/explored/{page}.html", pages.url);
    desk.run(&[&["explore", &url, "--seed", "1"], flags].concat())
}

/// The sightings of a hunt's exploration, up to the one that `is_last` picks.
fn sightings(page: &str, is_last: fn(&Sighting) -> bool) -> Vec<Sighting> {
    let (desk, pages) = (Desk::new(), Server::pages());
    let url = format!("{}/explored/{page}.html", pages.url).parse().unwrap();
    let mut options = explore::Options::new(url, browser::Programs::find(None, None).unwrap());
    (options.purpose, options.seed, options.budget) = (explore::Purpose::Looping, 1, None);
    let (run, all) = (run::Run::create(&desk.path("out"), |_| {}).unwrap(), Mutex::new(Vec::new()));
    let observer = |sighting| {
        let flow =
            if is_last(&sighting) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        all.lock().unwrap().push(sighting);
        flow
    };
    explore::explore_with(&options, &run, &Cancel::new(), &observer).unwrap();
    all.into_inner().unwrap()
}

fn targets(sighting: &Sighting) -> Vec<&str> {
    sighting.traffic.requests().filter_map(|(_, target)| target.rsplit('/').next()).collect()
}

fn texts(outcome: &Outcome, list: &str, key: &str) -> BTreeSet<String> {
    outcome.list(list).iter().map(|item| item[key].as_str().unwrap().into()).collect()
}

#[test]
fn dialogs_tabs_and_routes_are_states_and_data_is_none() {
    let (desk, pages) = (Desk::new(), Server::pages());

    let run = explore(&desk, &pages, "board", &["--events", "90"]);

    assert_eq!((run.status, &run.document["events"]), (0, &json!(90)));
    let states_at = |end: &str| {
        let is_there = |state: &&Value| {
            state["url"].as_str().unwrap().contains(end) && state["dialog"].is_null()
        };
        run.list("states").iter().filter(is_there).count()
    };
    assert_eq!(["calendar.html", "help.html", "#top"].map(states_at), [1, 1, 0]);
    // Each route has two tabs, with and without the modal dialog over them.
    assert!(["#/notes", "#/about"].map(states_at).iter().all(|count| (1..=4).contains(count)));
    assert!(states_at("board.html") - states_at("#/") >= 3);
    let actions = texts(&run, "transitions", "action");
    let wanted = [
        "accept the dialog",
        "dismiss the dialog",
        "close the tab",
        "This helped",
        "Remove",
        "Download",
    ];
    wanted
        .iter()
        .for_each(|own| assert!(actions.iter().any(|action| action.contains(own)), "{own}"));

    let graph = desk.path(run.document["graph"].as_str().unwrap());
    let stored: Value = fs::read_to_string(&graph).unwrap().parse().unwrap();
    assert_eq!(stored["states"], run.document["states"]);
    assert!(
        fs::read_to_string(graph.with_extension("dot")).unwrap().contains(r#"the \"Help\" link"#)
    );
    let replay = desk.run(&["replay", run.list("scenarios")[0].as_str().unwrap()]);
    assert_eq!((replay.status, texts(&replay, "steps", "status")), (0, ["exact".into()].into()));
}

#[test]
fn a_seed_repeats_a_run_with_each_strategy() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let transitions = |strategy: &[&str]| {
        let flags = [&["--events", "12", "--strategy"], strategy].concat();
        explore(&desk, &pages, "board", &flags).document["transitions"].to_string()
    };
    let strategies: [&[&str]; 5] =
        [&["sa-ucb"], &["random"], &["sa-ucb", "--paper"], &["sarsa"], &["dfs"]];

    let runs = strategies.map(transitions);

    assert!(runs.iter().collect::<BTreeSet<_>>().len() >= 4);
    assert_eq!(runs[..2], [strategies[0], strategies[1]].map(transitions));
}

#[test]
fn each_fault_is_told_once_with_the_fewest_steps_that_show_it() {
    let (desk, pages) = (Desk::new(), Server::pages());

    let run = explore(&desk, &pages, "faults", &[]);

    assert_eq!(run.status, 1);
    let mut kinds: Vec<_> =
        run.list("faults").iter().map(|fault| fault["kind"].as_str().unwrap()).collect();
    kinds.sort_unstable();
    assert_eq!(kinds, ["console", "console", "error_page", "exception", "http", "rejection"]);
    for fault in run.list("faults") {
        let scenario: Value = fs::read_to_string(desk.path(fault["scenario"].as_str().unwrap()))
            .unwrap()
            .parse()
            .unwrap();
        let steps = if fault["message"] == "fired" { 3 } else { 2 };
        assert_eq!(
            (&fault["confirmed"], scenario["steps"].as_array().unwrap().len()),
            (&json!(true), steps),
            "{fault}"
        );
        assert!(
            fs::read(desk.path(fault["screenshot"].as_str().unwrap()))
                .unwrap()
                .starts_with(b"\x89PNG")
        );
    }
    let page = format!("{}/report.html", run.document["run"].as_str().unwrap());
    let shown: Value = python(&desk, &[&program("read_report.py"), &page]).parse().unwrap();
    assert_eq!((&shown["problems"], &shown["screenshots"]), (&json!([]), &json!(6)));
    assert_eq!(shown["steps"], 5 * 2 + 3);
    assert!(shown["ticket"].as_str().unwrap().contains("step 2  click"));
    assert_eq!(shown["thumbnails"], json!(vec![280; run.list("states").len()]));
    assert!(
        shown["headline"].as_str().unwrap().starts_with("6 faults")
            && shown["faulty"][3].is_string()
    );
    let replay = desk.run(&["replay", run.list("faults")[0]["scenario"].as_str().unwrap()]);
    assert_eq!((replay.status, &replay.document["shows_its_fault"]), (1, &json!(true)));
}

#[test]
fn forms_get_values_that_pass_and_a_feed_is_scrolled() {
    let (desk, pages) = (Desk::new(), Server::pages());
    desk.write("pool.csv", "Colour\r\nteal\r\n");

    let run = explore(&desk, &pages, "forms", &["--events", "10", "--pool", "pool.csv"]);

    assert_eq!(texts(&run, "faults", "message"), ["booked".into(), "liked".into()].into());
    assert!(
        texts(&run, "transitions", "action").iter().any(|action| action.ends_with("wrong values"))
    );
}

#[test]
fn an_observer_hears_of_the_way_apart_from_the_action_and_can_end_the_exploration() {
    let all = sightings("calendar", |sighting| sighting.occasion == Occasion::Action);

    let told: Vec<_> = all.iter().map(|own| (own.occasion, targets(own))).collect();
    let wanted = [
        (Occasion::NewSession, vec![]),
        (Occasion::Way, vec!["calendar.html"]),
        (Occasion::Action, vec!["calendar.html?month=1"]),
    ];
    assert_eq!(told, wanted);
    assert_eq!(all[2].scenario.steps.len(), 1);
}

#[test]
fn a_refused_form_is_corrected_until_it_passes_or_else_told_with_its_message() {
    let all = sightings("refusing", |_| false);

    let action = |button: &str| {
        let is_it =
            |own: &&Sighting| own.occasion == Occasion::Action && own.description.contains(button);
        all.iter().find(is_it).unwrap()
    };
    let paid = action("Pay");
    assert_eq!((&paid.refusal, targets(paid)), (&None, vec!["help.html?paid"]));
    // It opens the page, types four values and sends them, with none of the earlier tries.
    assert_eq!(paid.scenario.steps.len(), 6);
    assert_eq!(action("Redeem").refusal.as_deref(), Some("This offer is over"));
}

#[test]
fn dangerous_controls_are_listed_and_left_alone() {
    let (desk, pages) = (Desk::new(), Server::pages());

    let run = explore(&desk, &pages, "guarded", &["--avoid", "send*voices", "--allow", "music"]);

    assert_eq!(texts(&run, "faults", "message"), ["allowed".into()].into());
    assert_eq!(run.list("skipped").len(), 8, "{:?}", run.list("skipped"));
}

#[test]
fn a_lost_login_is_renewed_and_its_password_is_stored_nowhere() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let buttons = |run: &Outcome| texts(run, "transitions", "action").len();
    let side = json!({ "url": pages.url, "tests": [{ "commands": [
        { "command": "open", "target": "/src/explored/members.html" },
        { "command": "type", "target": "name=user", "value": "ann" },
        { "command": "type", "target": "name=secret", "value": "open sesame" },
        { "command": "click", "target": "css=form button" },
    ] }] });
    desk.write("login.side", side.to_string());
    assert_eq!(
        buttons(&explore(&desk, &pages, "members", &["--events", "8", "--login", "login.side"])),
        5
    );

    desk.write("leakhound.toml", "user = 'ann'\npassword_env = 'OF_ANN'");
    explore(&desk, &pages, "members", &[]).assert_refused("OF_ANN");
    let desk = desk.with_variable("OF_ANN", "wrong");
    explore(&desk, &pages, "members", &[]).assert_refused("cannot sign in");
    let desk = desk.with_variable("OF_ANN", "open sesame");
    let run = explore(&desk, &pages, "members", &["--events", "8"]);

    assert_eq!((run.status, buttons(&run)), (0, 5));
    assert!(!(desk.all_output() + &run.log).contains("sesame"));
}

#[test]
fn a_killed_browser_is_replaced_and_an_interrupted_run_keeps_its_results() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let url = format!("{}/explored/board.html", pages.url);
    let run = Process::spawn(&mut desk.command(&["explore", &url, "--events", "100000"])).unwrap();
    let events = || desk.all_output().matches(r#""acted""#).count();
    let wait_for = |count| {
        assert!(Cancel::new().wait_for(PATIENCE, || (events() >= count).then_some(())).is_some())
    };
    let signal =
        |pid: u32, signal| kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
    let children = |pid: u32| -> Vec<u32> {
        let tasks = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        let lists: String = tasks
            .filter_map(|task| fs::read_to_string(task.path().join("children")).ok())
            .collect();
        lists.split_whitespace().map(|child| child.parse().unwrap()).collect()
    };

    wait_for(5);
    children(run.id())
        .into_iter()
        .flat_map(children)
        .for_each(|browser| signal(browser, Signal::KILL));
    wait_for(events() + 10);
    signal(run.id(), Signal::INT);

    assert_eq!(Cancel::new().wait_for(PATIENCE, || run.exit()).unwrap().code(), Some(3));
    assert!(run.last_output(100).contains("the browser is started anew"));
    let stored = desk.all_output();
    assert!(
        stored.contains("digraph")
            && stored.contains("Trip 1")
            && stored.contains(r#""interrupted": true"#)
    );
}

#[test]
fn wrong_use_is_refused_with_its_cause() {
    let (desk, nowhere) = (Desk::new(), format!("http://localhost:{}", free_port()));
    desk.run(&["explore", "http://shop.invalid"]).assert_refused("--allow-remote");
    desk.run(&["explore", &nowhere]).assert_refused("does not answer");
    desk.run(&["explore", &nowhere, "--login", "gone.json"]).assert_refused("gone.json");
    desk.write("leakhound.toml", "password = 'open sesame'");
    let run = desk.run(&["explore", &nowhere]);
    run.assert_refused("LEAKHOUND_PASSWORD");
    assert!(!run.log.contains("sesame"));
}
