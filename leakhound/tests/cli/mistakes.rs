//! Wrong use, broken scripts and interruptions.

use std::fs;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use supervise::{Cancel, Process};

use crate::support::{Desk, PATIENCE, Server, fixture, free_port};

const OPENS_THE_ZOO: &str = "from selenium import webdriver\ndriver = webdriver.Chrome()\n\
                             driver.get('http://localhost:8080/footprint')\n";

#[test]
fn what_is_no_jvm_is_named_and_survives() {
    let (desk, script) = (Desk::new(), fixture("zoo/scripts/tickets.py"));
    let nowhere = format!("http://localhost:{}", free_port());
    desk.run(&["hunt", &nowhere, &script]).assert_refused("nothing listens on port");

    let folder = desk.path("tmp").display().to_string();
    let other =
        Server::start(&["python3", "-m", "http.server", "PORT", "-b", "127.0.0.1", "-d", &folder]);
    desk.run(&["hunt", &other.url, &script]).assert_refused("is not a HotSpot JVM");
    desk.run(&["hunt", &nowhere, &script, "--pid", &other.pid])
        .assert_refused("is not a HotSpot JVM");
    assert!(other.process.exit().is_none());
    desk.run(&["hunt", "http://shop.invalid", &script]).assert_refused("--allow-remote");
}

#[test]
fn a_jvm_that_is_still_starting_survives() {
    let desk = Desk::new();
    let mut java = Command::new("java");
    java.args([
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+PauseAtStartup",
        "-XX:PauseAtStartupFile=pause",
    ]);
    let paused = Process::spawn(java.arg("-version").current_dir(desk.path(""))).unwrap();
    Cancel::new().wait_for(PATIENCE, || desk.path("pause").exists().then_some(())).unwrap();

    desk.run(&["doctor", "--pid", &paused.id().to_string()]).assert_refused("still starting");

    fs::remove_file(desk.path("pause")).unwrap();
    assert_eq!(Cancel::new().wait_for(PATIENCE, || paused.exit()).unwrap().code(), Some(0));
}

#[test]
fn what_is_missing_or_malformed_is_named() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    desk.write("good.py", OPENS_THE_ZOO);
    desk.write("bad.py", "from selenium import webdriver\nif True\n");
    desk.write("newer.json", r#"{"format_version": 99}"#);
    desk.write("wrong.toml", "bugdet = '1m'");
    let hunt = |more: &[&str]| desk.run(&[&["hunt", &zoo.url], more].concat());

    hunt(&["bad.py"]).assert_refused("bad.py, line 2: syntax error");
    hunt(&["good.py", "--chromedriver", "no-driver"])
        .assert_refused("no-driver, which is no program");
    hunt(&["good.py", "--config", "wrong.toml"]).assert_refused("bugdet");
    hunt(&["good.py", "--rate", "fast"]).assert_refused("expected a rate");
    desk.run(&["soak", "newer.json"]).assert_refused("needs a newer leakhound");
    let bare = Command::new("python3")
        .args(["-m", "venv", "--without-pip"])
        .arg(desk.path("bare"))
        .status();
    assert!(bare.unwrap().success());
    hunt(&["good.py", "--python", "bare/bin/python"]).assert_refused("has no selenium");
}

#[test]
fn a_script_that_fails_or_sends_nothing_is_never_clean() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    let in_fourth_round = "import os\nos.environ['N'] = os.environ.get('N', '') + '.'\n\
                          assert len(os.environ['N']) < 4, 'worn out'\n";
    desk.write("suite/at_once.py", format!("{OPENS_THE_ZOO}driver.find_element('id', 'gone')\n"));
    desk.write("suite/later.py", format!("{OPENS_THE_ZOO}{in_fourth_round}"));
    desk.write("suite/idle.py", "from selenium import webdriver\nwebdriver.Chrome().quit()\n");
    desk.write("suite/broken.py", "driver.get(");

    let hunt = desk.run(&["hunt", &zoo.url, "suite"]);

    let causes = [
        ("at_once.py", "line 4"),
        ("later.py", "worn out"),
        ("idle.py", "no request"),
        ("broken.py", "syntax error"),
    ];
    for (name, cause) in causes {
        assert_eq!(hunt.script(name)["status"], "failed");
        assert!(hunt.script(name)["error"].as_str().unwrap().contains(cause), "{name}");
    }
    let actions = hunt.document["coverage"]["actions"].as_array().unwrap();
    assert!(actions.len() >= 4 && actions.iter().all(|action| action["status"] == "failed"));
    assert_eq!(hunt.status, 3);
}

#[test]
fn what_the_budget_leaves_out_is_untested() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));

    let hunt = desk.run(&["hunt", &zoo.url, &fixture("zoo/scripts"), "--budget", "1ms"]);

    assert_eq!((hunt.status, &hunt.script("shapes.py")["status"]), (3, &"untested".into()));
}

#[test]
fn ctrl_c_leaves_no_browser_driver_or_dump() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    let soak = Process::spawn(&mut desk.command(&[
        "soak",
        &fixture("zoo/scripts/signed.py"),
        "--url",
        &zoo.url,
    ]))
    .unwrap();
    let mark = desk.path("tmp").display().to_string();
    let marked_processes = || {
        let has = |folder: &fs::DirEntry, name| {
            String::from_utf8_lossy(&fs::read(folder.path().join(name)).unwrap_or_default())
                .contains(&mark)
        };
        fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter(|p| has(p, "environ") || has(p, "cmdline"))
            .count()
    };
    Cancel::new()
        .wait_for(PATIENCE, || soak.last_output(5).contains("deciding on").then_some(()))
        .unwrap();
    assert!(marked_processes() > 3);

    kill_process(Pid::from_raw(soak.id() as i32).unwrap(), Signal::INT).unwrap();

    assert_eq!(Cancel::new().wait_for(PATIENCE, || soak.exit()).unwrap().code(), Some(3));
    assert!(soak.last_output(30).contains("Tickets.signed"));
    assert!(Cancel::new().wait_for(PATIENCE, || (marked_processes() == 0).then_some(())).is_some());
    assert_eq!(fs::read_dir(desk.path("tmp")).unwrap().count(), 0);
    assert!(zoo.process.exit().is_none());
}
