//! What happens to a run that is harmed.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use supervise::{Cancel, Process};

use crate::support::{Desk, PATIENCE, Server, fixture, free_port};

/// The processes below `parent` whose program's name starts so.
fn descendants(parent: u32, name: &str) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|own| fs::read_to_string(own.path().join("children")).ok()).collect();
    let is_named = |pid: &u32| {
        fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|own| own.starts_with(name))
    };
    let children = children.split_whitespace().filter_map(|pid| pid.parse().ok());
    children
        .flat_map(|child| Some(child).filter(is_named).into_iter().chain(descendants(child, name)))
        .collect()
}

fn kill(pid: u32) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL);
}

#[test]
fn a_long_soak_outlasts_its_browser_and_its_driver_and_still_renders_when_it_is_killed() {
    let (desk, port) = (Desk::new(), free_port());
    let script = "from selenium import webdriver\nwebdriver.Chrome().get('http://zoo/broom')\nopen('rounds', 'a').write('.')";
    desk.write("clean.py", script);
    let soak = Process::spawn(&mut desk.command(&[
        "soak",
        "clean.py",
        "--url",
        &format!("localhost:{port}"),
        "--launch",
        // The shell ends at once, and leaves the JVM and a child that must be killed.
        &format!(
            "java -Xmx256m -jar '{}' {port} & echo $! > app; (trap '' TERM; exec sleep 600) & echo $! >> app",
            fixture("zoo/target/zoo.jar")
        ),
        "--duration",
        "8h",
    ]))
    .unwrap();
    let rounds = || fs::read(desk.path("rounds")).map_or(0, |marks| marks.len());
    let wait_for_rounds = |more: usize| {
        let target = rounds() + more;
        let has_run = Cancel::new().wait_for(PATIENCE, || (rounds() >= target).then_some(()));
        assert!(has_run.is_some(), "{}", soak.last_output(10));
    };

    wait_for_rounds(30);
    for program in ["chromium", "chromedriver"] {
        kill(descendants(soak.id(), program)[0]);
        wait_for_rounds(5);
    }
    let launched = fs::read_to_string(desk.path("app")).unwrap();
    let mut started = descendants(soak.id(), "");
    started.extend(launched.lines().map(|pid| pid.parse::<u32>().unwrap()));
    kill(soak.id());

    let has_gone =
        |pid: &u32| fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty();
    assert!(
        Cancel::new().wait_for(PATIENCE, || started.iter().all(has_gone).then_some(())).is_some()
    );
    let left_behind = || fs::read_dir(desk.path("tmp")).unwrap().count();
    assert!(left_behind() > 0);
    assert_eq!((desk.run(&["doctor"]).status, left_behind()), (0, 0));
    let report = desk.run(&["report", "leakhound-out"]);
    let recoveries = report.document["notices"].to_string().matches("is started anew").count();
    assert_eq!((report.status, recoveries), (3, 2));
    let page = fs::read_to_string(desk.path(report.document["report"].as_str().unwrap())).unwrap();
    assert!(page.contains("The run has not ended") && page.contains("memory during the run"));
}

#[test]
fn two_hunts_at_once_keep_their_own_results() {
    let (desk, zoos) = (Desk::new(), [Server::zoo("-Xmx256m"), Server::zoo("-Xmx256m")]);
    let scripts = ["tickets", "lockers"].map(|name| fixture(&format!("zoo/scripts/{name}.py")));
    let commands =
        [0, 1].map(|at| desk.command(&["hunt", &zoos[at].url, &scripts[at], "--rounds", "300"]));

    let running =
        commands.map(|mut command| std::thread::spawn(move || command.output().unwrap().stdout));

    let [tickets, lockers] = running.map(|own| String::from_utf8(own.join().unwrap()).unwrap());
    assert!(tickets.contains("held by    com.example.zoo.Tickets") && !tickets.contains("Lockers"));
    assert!(lockers.contains("held by    com.example.zoo.Lockers") && !lockers.contains("Tickets"));
    assert_eq!(fs::read_dir(desk.path("leakhound-out/runs")).unwrap().count(), 2);
}

#[test]
fn a_full_disk_loses_no_verdict_and_passes_for_no_clean_run() {
    let desk = Desk::new();
    let soak_with_a_small = |folder: &str| {
        let (port, jar) = (free_port(), fixture("zoo/target/zoo.jar"));
        let start =
            format!("mkdir -p {folder} && mount -t tmpfs -o size=4k small {folder} && exec \"$@\"");
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount", "sh", "-c", &start, "sh"]);
        command.args([env!("CARGO_BIN_EXE_leakhound"), "soak", "--rounds", "300"]);
        command.args([
            "--url",
            &format!("localhost:{port}"),
            "--launch",
            &format!("java -jar '{jar}' {port}"),
        ]);
        command.args(["--command", "curl -fsS $LEAKHOUND_APP/footprint"]);
        let output =
            command.env("TMPDIR", desk.path("tmp")).current_dir(desk.path("")).output().unwrap();
        assert!(TcpStream::connect(("127.0.0.1", port)).is_err(), "the app is left running");
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };

    let (status, text) = soak_with_a_small("leakhound-out");
    assert!(
        status == Some(1) && text.contains("Shapes.footprints") && text.contains("No space left"),
        "{text}"
    );
    let (status, text) = soak_with_a_small("tmp");
    assert!(status == Some(3) && text.contains("No space left"), "{text}");
}
