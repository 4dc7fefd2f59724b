//! Records with real input, in a browser that has a window.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use supervise::{Cancel, Process};

use crate::support::{
    Desk, PATIENCE, Screen, Server, free_port, in_repository, output_of, program, python,
};

/// Writes `NAME.json`, and gives the page's title at the end.
fn record(desk: &Desk, pages: &Server, name: &str) -> String {
    let screen = Screen::start();
    let (url, port) = (format!("{}/replayed/{name}.html", pages.url), free_port().to_string());
    let mut command =
        desk.command(&["record", &url, "-o", &format!("{name}.json"), "--debugging-port", &port]);
    let recorder = Process::spawn(command.env("DISPLAY", &screen.display)).unwrap();
    let is_ready = || {
        (recorder.last_output(5).contains("recording:") || recorder.exit().is_some()).then_some(())
    };
    Cancel::new().wait_for(PATIENCE, is_ready);
    assert!(recorder.exit().is_none(), "{}", recorder.last_output(5));

    let title = python(desk, &[&program("act.py"), &port, name]);

    kill_process(Pid::from_raw(recorder.id() as i32).unwrap(), Signal::INT).unwrap();
    let exit = Cancel::new().wait_for(PATIENCE, || recorder.exit()).unwrap();
    eprintln!("{}", recorder.last_output(50));
    assert_eq!(exit.code(), Some(0));
    title.trim().into()
}

#[test]
fn each_gesture_is_recorded_and_plays_here_and_in_each_export() {
    let (desk, pages) =
        (Desk::new().with_variable("LEAKHOUND_PASSWORD", "open sesame"), Server::pages());
    desk.write("photo.txt", "a photo");

    let title = record(&desk, &pages, "gestures");

    let done = "name Zoë \"Z\";password of 11;large;gift true;photo.txt;delegated;twice;archive;dropped;blue false;escape;shadow;paid;";
    assert_eq!(title, done);
    let stored = fs::read_to_string(desk.path("gestures.json")).unwrap();
    assert!(!stored.contains("sesame") && stored.contains(r#""do": "expect""#));
    let replay = desk.run(&["replay", "gestures.json", "--strict"]);
    assert_eq!((replay.status, &replay.document["final_title"]), (0, &done.into()));

    // The last step expects the whole log, so a program that passes has done each gesture.
    let export = |target, file| {
        assert_eq!(desk.run(&["export", "gestures.json", "--to", target, "-o", file]).status, 0)
    };
    export("python", "test_selenium.py");
    python(&desk, &["test_selenium.py"]);
    let driver = which::which("chromedriver").unwrap().display().to_string();
    let webdriver = Server::start(&[&driver, "--port=PORT"]);
    let desk =
        desk.with_variable("CHROMEDRIVER", &driver).with_variable("WEBDRIVER_URL", &webdriver.url);
    let export = |target, file| desk.run(&["export", "gestures.json", "--to", target, "-o", file]);
    export("java", "Gestures.java");
    output_of(
        &desk,
        "java",
        &["-cp", &fs::read_to_string(program("target/class-path")).unwrap(), "Gestures.java"],
    );
    export("rust", "rust/src/main.rs");
    run_as_a_crate(&desk);

    export("side", "gestures.side").assert_refused("shadow root");
    let mut scenario: Value = stored.replace("shadow;", "").parse().unwrap();
    scenario["steps"]
        .as_array_mut()
        .unwrap()
        .retain(|step| !step["widget"]["locator"].to_string().contains(r#""enter":"shadow""#));
    desk.write("gestures.json", scenario.to_string());
    export("playwright", "test_playwright.py");
    python(&desk, &["test_playwright.py"]);
    export("side", "gestures.side");
    assert_eq!(
        desk.run(&["replay", "gestures.side", "--strict"]).document["final_title"],
        done.replace("shadow;", "")
    );
}

/// With the dependencies that its comment asks for.
fn run_as_a_crate(desk: &Desk) {
    let source = fs::read_to_string(desk.path("rust/src/main.rs")).unwrap();
    let dependencies =
        source.split("```").nth(1).unwrap().trim_start_matches("toml").replace("//! ", "");
    desk.write(
        "rust/Cargo.toml",
        format!("[package]\nname = \"exported\"\nedition = \"2024\"\n{dependencies}"),
    );
    fs::copy(in_repository("Cargo.lock"), desk.path("rust/Cargo.lock")).unwrap();
    let target = format!("--target-dir={}/exported", env!("CARGO_TARGET_TMPDIR"));
    output_of(
        desk,
        env!("CARGO"),
        &["run", "--offline", "--manifest-path=rust/Cargo.toml", &target],
    );
}

#[test]
fn a_redesign_is_healed_and_a_control_that_is_gone_fails() {
    let (desk, pages) = (Desk::new(), Server::pages());
    assert_eq!(record(&desk, &pages, "before"), "top x;login;star;remove Bob;print;reset;");
    let after = format!("{}/replayed/after.html", pages.url);
    let replay = |flags: &[&str]| {
        desk.run(&[&["replay", "before.json", "--url", &after, "--timeout", "2s"], flags].concat())
    };
    let recorded = fs::read_to_string(desk.path("before.json")).unwrap();

    let healed = replay(&["--update"]);

    assert_eq!(healed.statuses(), "exact skipped healed healed healed healed healed failed");
    assert_eq!(
        (healed.status, &healed.document["final_title"]),
        (1, &"top x;login;star;remove Bob;print;".into())
    );
    assert!(healed.list("steps")[4]["reason"].as_str().unwrap().ends_with("it looks the same"));
    let failed = &healed.list("steps")[7];
    assert!(
        desk.path(failed["screenshot"].as_str().unwrap()).exists()
            && failed["candidates"][0].is_object()
    );
    assert_eq!(fs::read_to_string(desk.path("before.json")).unwrap(), recorded);
    assert_eq!(replay(&["--strict"]).list("steps")[1]["status"], "failed");
    assert_eq!(replay(&["--no-search"]).list("steps")[6]["status"], "failed");

    let mut scenario: Value = recorded.parse().unwrap();
    scenario["steps"].as_array_mut().unwrap().pop();
    desk.write("before.json", scenario.to_string());
    assert_eq!(replay(&["--update"]).status, 0);
    assert_eq!(replay(&["--strict"]).statuses(), ["exact"; 7].join(" "));
}
