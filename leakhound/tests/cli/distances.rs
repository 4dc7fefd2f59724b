//! Apps, JVMs and browsers that are further away than a port on loopback.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;
use supervise::Cancel;

use crate::support::{
    Desk, PATIENCE, Server, fixture, free_port, in_repository, output_of, program, python,
};

const TICKETS: &str = "com.example.zoo.Tickets.printed";

fn make_certificates(desk: &Desk) {
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for own in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=localhost -keyout gate.key -out gate.crt -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
    ] {
        output_of(
            desk,
            "openssl",
            &format!("{request} {own}").split_whitespace().collect::<Vec<_>>(),
        );
    }
    desk.write(
        "gate.pem",
        ["gate.key", "gate.crt"].map(|name| fs::read(desk.path(name)).unwrap()).concat(),
    );
}

#[test]
fn https_a_login_a_header_and_a_context_path_work_at_every_stage() {
    let desk = Desk::new()
        .with_variable("LEAKHOUND_BASIC_PASSWORD", "open-sesame")
        .with_variable("KEY", "key-of-the-stage");
    make_certificates(&desk);
    let flags =
        ["--server.servlet.context-path=/store", "--server.forward-headers-strategy=native"];
    let shop = Server::start(
        &[
            &["java", "-Xmx512m", "-jar", &fixture("shop/target/shop.jar"), "--server.port=PORT"],
            &flags[..],
        ]
        .concat(),
    );
    let (interpreter, certificate) =
        (in_repository(".tools/venv/bin/python"), desk.path("gate.pem"));
    let shop_port = shop.url.rsplit(':').next().unwrap();
    let gate = Server::start(&[
        &interpreter,
        &program("gate.py"),
        "PORT",
        shop_port,
        certificate.to_str().unwrap(),
    ]);
    let url = format!("{}/store/", gate.url.replace("http", "https"));
    let script = fs::read_to_string(fixture("shop/scripts/test_search.py")).unwrap();
    desk.write("search.py", script.replace("8080/", "8080/store/"));
    let hunt = || desk.run(&["hunt", &url, "search.py", "--pid", &shop.pid, "--rounds", "300"]);
    assert!(hunt().script("search.py")["error"].as_str().unwrap().contains("--ca"));
    desk.write(
        "leakhound.toml",
        "ca = 'ca.pem'\nbasic_auth = 'tester'\nheader = ['X-Stage-Key: $KEY']",
    );

    let (hunt, explored) = (hunt(), desk.run(&["explore", &url, "--events", "6", "--seed", "1"]));

    let leak = hunt.finding("SearchAudit.recent");
    assert_eq!((&leak["verdict"], &leak["step"]), (&json!("leak"), &json!("GET /store/search")));
    let test = leak["scenario"].as_str().unwrap();
    assert_eq!(
        desk.run(&["soak", test, "--pid", &shop.pid, "--rounds", "300"]).leaks(),
        hunt.leaks()
    );
    assert!(explored.list("states").len() > 2 && explored.status == 0);
    assert_eq!(desk.run(&["replay", explored.list("scenarios")[0].as_str().unwrap()]).status, 0);
    assert!(desk.run(&["discover", &url]).list("elements").iter().any(|own| own["name"] == "Find"));
    assert!(
        ["open-sesame", "key-of-the-stage", "dGVzdGVy"]
            .iter()
            .all(|secret| !desk.all_output().contains(secret))
    );
}

#[test]
fn a_jvm_in_a_container_is_attached_to_and_a_remote_one_is_judged_by_its_dumps() {
    let desk = Desk::new();
    let start =
        "mount -t tmpfs own /tmp && cat <&3 > /tmp/zoo.jar && java -Xmx256m -jar /tmp/zoo.jar PORT";
    let jar = fixture("zoo/target/zoo.jar");
    let isolation = "--user --map-root-user --pid --fork --kill-child --mount-proc";
    let zoo = Server::start(&[
        "sh",
        "-c",
        &format!("exec unshare {isolation} sh -c '{start}' 3< \"$0\""),
        &jar,
    ]);
    let script = fixture("zoo/scripts/tickets.py");
    let hunt = |zoo: &Server, flags: &[&str]| {
        desk.run(&[&["hunt", &zoo.url, &script, "--rounds", "300"], flags].concat())
    };

    let (attached, doctor) = (hunt(&zoo, &[]), desk.run(&["doctor", &zoo.url]));

    let jvm = doctor.list("checks")[2]["detail"].as_str().unwrap();
    assert!(jvm.ends_with("classes can be counted in; allocations can be traced"), "{jvm}");
    assert_eq!(attached.leaks(), [TICKETS]);
    assert_eq!(attached.finding(TICKETS)["allocated_at"][0]["file"], "Tickets.java");

    let zoo = Server::zoo("-Xmx256m");
    let dump = format!(
        "jcmd {} GC.heap_dump $PWD/d.hprof >&2 && gzip -1 < d.hprof && rm d.hprof",
        zoo.pid
    );
    hunt(&zoo, &["--dump-command", &dump]).assert_refused("--max-heap");
    let remote = hunt(&zoo, &["--dump-command", &dump, "--max-heap", "256m"]);
    assert_eq!((remote.leaks(), &remote.document["jvm"]), (vec![TICKETS], &json!(null)));
    assert_eq!(remote.finding(TICKETS)["fingerprint"], attached.finding(TICKETS)["fingerprint"]);
    let absent =
        hunt(&zoo, &["--dump-url", &format!("{}/heapdump", zoo.url), "--max-heap", "256m"]);
    assert!(absent.status == 3 && absent.log.contains("/heapdump is answered with 404"));
    assert!(absent.log.contains("management.endpoint.heapdump.access=unrestricted"));
}

#[test]
fn a_command_that_needs_no_proxy_otherwise_gives_a_distant_browser_one() {
    let (desk, nowhere) = (Desk::new(), format!("http://localhost:{}", free_port()));
    let steps = json!({ "format_version": 1, "url": nowhere, "steps": ["open the start page"] });
    desk.write("a.json", steps.to_string());

    assert!(
        desk.run(&["replay", "a.json"]).document.to_string().contains("ERR_CONNECTION_REFUSED")
    );
    // No machine has this address, which is kept for examples.
    for command in [["discover", &nowhere], ["replay", "a.json"]] {
        desk.run(&[&command[..], &["--proxy-address", "192.0.2.1"]].concat())
            .assert_refused("cannot listen at 192.0.2.1");
    }
}

fn status_of(grid: &Server) -> String {
    let mut stream = TcpStream::connect(grid.url.trim_start_matches("http://")).unwrap();
    stream
        .write_all(b"GET /status HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        .unwrap();
    let mut status = String::new();
    let _ = stream.read_to_string(&mut status);
    status
}

#[test]
fn a_grid_serves_shards_explorations_and_several_users_and_gets_its_browsers_back() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    let class_path = fs::read_to_string(program("grid/target/class-path")).unwrap();
    let flags = format!(
        "org.openqa.selenium.grid.Main standalone --host 127.0.0.1 --bind-host true --port PORT \
         --selenium-manager false --detect-drivers false --override-max-sessions true --max-sessions 4 \
         --driver-configuration display-name=Chrome max-sessions=4 \
         stereotype={{\"browserName\":\"chrome\"}} webdriver-executable={}",
        which::which("chromedriver").unwrap().display()
    );
    let grid = Server::start(
        &["java", "-cp", &class_path]
            .into_iter()
            .chain(flags.split_whitespace())
            .collect::<Vec<_>>(),
    );
    Cancel::new()
        .wait_for(PATIENCE, || status_of(&grid).contains("\"ready\": true").then_some(()))
        .unwrap();
    desk.write("leakhound.toml", format!("webdriver = '{}'\nchromedriver = 'none'", grid.url));
    desk.write("suite/a.py", fs::read(fixture("zoo/scripts/tickets.py")).unwrap());
    desk.write(
        "suite/b.py",
        "from selenium import webdriver\nwebdriver.Chrome().get('http://zoo/broom')",
    );

    let shards = ["1/2", "2/2"]
        .map(|own| desk.run(&["hunt", &zoo.url, "suite", "--shard", own, "--rounds", "300"]));

    assert_eq!(
        shards.each_ref().map(|own| (own.status, own.list("scripts").len())),
        [(1, 1), (0, 1)]
    );
    let [first, second] = shards.each_ref().map(|own| own.document["run"].as_str().unwrap());
    let merged = desk.run(&["report", second, first]);
    assert_eq!(
        (merged.status, merged.leaks(), merged.list("scripts").len()),
        (1, vec![TICKETS], 2)
    );
    let pages = Server::pages();
    let explored =
        desk.run(&["explore", &format!("{}/explored/faults.html", pages.url), "--browsers", "2"]);
    assert_eq!((explored.list("faults").len(), explored.list("notices").len()), (6, 0));
    assert_eq!(explored.document["actions_taken"], explored.document["actions"]);
    desk.run(&[
        "recombine",
        "suite/b.py",
        "-o",
        "joined",
        "--rounds",
        "2",
        "--users",
        "2",
        "--base-url",
        &zoo.url,
    ]);
    let sessions = || grid.process.last_output(200).matches("Stopping session").count();
    let before = grid.process.last_output(1);
    python(&desk, &["joined/test_recombined.py"]);
    assert!(sessions() >= 2 && grid.process.last_output(1) != before);
    assert!(!status_of(&grid).contains("sessionId"));
}
