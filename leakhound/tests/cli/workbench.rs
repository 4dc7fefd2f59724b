use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use supervise::{Cancel, Process};
use url::Url;

use crate::support::{Desk, PATIENCE, Screen, Server, fixture, program, python};

struct Workbench {
    url: Url,
    _process: Process,
}

impl Workbench {
    fn start(desk: &Desk) -> Self {
        let process = Process::spawn(&mut desk.command(&["ui"])).unwrap();
        let printed = || {
            process
                .last_output(5)
                .lines()
                .find_map(|line| line.strip_prefix("http").and(line.parse().ok()))
        };
        Self { url: Cancel::new().wait_for(PATIENCE, printed).unwrap(), _process: process }
    }

    fn use_with(&self, desk: &Desk, tester: &str, arguments: &[&str]) {
        let tester = program(&format!("workbench/{tester}"));
        python(desk, &[&["-B", &tester, self.url.as_str()], arguments].concat());
    }

    fn send(&self, target: &str, headers: &str, body: Option<Value>) -> (u16, String) {
        let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
        let mut stream = TcpStream::connect(("127.0.0.1", self.url.port().unwrap())).unwrap();
        let usual = format!("Content-Type: application/json\r\nContent-Length: {}", body.len());
        write!(stream, "{method} {target} HTTP/1.0\r\n{headers}\r\n{usual}\r\n\r\n{body}").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn ask(&self, route: &str, body: Option<Value>) -> (u16, String) {
        self.send(
            &format!("{}{route}", self.url.path()),
            &format!("Host: {}", self.url.authority()),
            body,
        )
    }
}

#[test]
fn the_whole_flow_works_by_keyboard_on_the_shop() {
    let screen = Screen::start();
    let (desk, shop) = (Desk::new().with_variable("DISPLAY", &screen.display), Server::shop(true));
    let source = "shop/src/main/java/com/example/shop/catalog/SearchAudit.java";
    desk.write(source, fs::read(fixture(source)).unwrap());
    let workbench = Workbench::start(&desk);
    let port = shop.url.rsplit(':').next().unwrap();

    workbench.use_with(&desk, "whole_flow.py", &[port, &fixture("shop/scripts")]);

    let features = fs::read_to_string(desk.path("features.csv")).unwrap();
    assert!(features.contains("cpu_ms") && features.lines().nth(1).unwrap().ends_with(",13"));
}

#[test]
fn nothing_that_a_user_made_is_overwritten_unasked_or_hidden() {
    let desk = Desk::new().with_variable("DISPLAY", ":59999").with_variable("WAYLAND_DISPLAY", "");
    let diary = Server::diary(&[]);

    Workbench::start(&desk).use_with(&desk, "keep_work.py", &[&diary.url]);
}

#[test]
fn a_leak_from_a_log_is_retested_from_its_card_and_turns_green_once_it_is_mended() {
    let (desk, diary) = (Desk::new(), Server::diary(&[]));
    let mended = Server::diary(&["-DisMended=true"]);

    Workbench::start(&desk).use_with(
        &desk,
        "mend_a_leak.py",
        &[&diary.url, &mended.url, &mended.pid],
    );
}

#[test]
fn a_request_without_the_token_or_from_elsewhere_is_refused() {
    let desk = Desk::new();
    let workbench = Workbench::start(&desk);
    let (path, own) = (workbench.url.path(), format!("Host: {}", workbench.url.authority()));
    let job =
        || Some(json!({ "command": "train", "files": ["a.csv"], "fields": { "output": "m" } }));
    let with_origin = |origin: &str| format!("{own}\r\nOrigin: {origin}");

    for (start, headers) in [
        ("/", own.clone()),
        ("/0123456789abcdef0123456789abcdef/", own.clone()),
        (path, format!("Host: rebound.example:{}", workbench.url.port().unwrap())),
        (path, with_origin("http://127.0.0.1:8080")),
        (path, with_origin("null")),
    ] {
        for (route, body) in [("", None), ("main.js", None), ("runs", None), ("jobs", job())] {
            assert_eq!(
                workbench.send(&format!("{start}{route}"), &headers, body).0,
                403,
                "{headers}"
            );
        }
    }

    assert!(!workbench.ask("status", None).1.contains("train"));
    let origin = with_origin(&workbench.url.origin().ascii_serialization());
    assert_eq!(workbench.send(&format!("{path}jobs"), &origin, job()).0, 200);
    assert!(workbench.ask("status", None).1.contains("leakhound train a.csv --output m"));
}

#[test]
fn no_path_leads_out_of_the_workspace_and_no_value_becomes_a_flag() {
    let (desk, outside) = (Desk::new(), tempfile::tempdir().unwrap());
    let secret = outside.path().join("secret.csv");
    fs::write(&secret, "script,survived_bytes\nsecret.py,1\n").unwrap();
    symlink(&secret, desk.path("link.csv")).unwrap();
    symlink(outside.path(), desk.path("scripts")).unwrap();
    let workbench = Workbench::start(&desk);
    let way_up = format!("../{}/secret.csv", outside.path().file_name().unwrap().display());

    for file in [secret.to_str().unwrap(), &way_up, "link.csv", "scripts/secret.csv", "new/../../x"]
    {
        let train = |files, output| json!({ "command": "train", "files": [files], "fields": { "output": output } });
        for (route, body) in [
            ("scores", json!({ "file": file })),
            ("labels", json!({ "file": file, "labels": { "secret.py": 1 } })),
            ("generated", json!(file)),
            ("preview", json!({ "command": "recombine", "files": [file] })),
            ("jobs", train(file, "model.json")),
            ("jobs", train("a.csv", file)),
            ("files/a.py", json!(1)),
        ] {
            let (status, text) = workbench.ask(route, Some(body));
            assert!(
                status == 400 && text.contains("outside the workspace"),
                "{route} {file}: {text}"
            );
        }
    }

    assert!(!workbench.ask("files", None).1.contains(".csv"));
    assert_eq!(workbench.ask("files/..%2Fa.py", Some(json!(1))).0, 400);
    assert_eq!(workbench.ask("runs/..%2F..", None).0, 400);
    let fields = json!({ "url": "localhost:1", "user": "--launch=x", "launch": "y" });
    let hunt = json!({ "command": "hunt", "files": ["--launch=z"], "fields": fields });
    assert_eq!(
        workbench.ask("line", Some(hunt)).1,
        r#"{"line":"leakhound hunt localhost:1 './--launch=z' '--user=--launch=x'"}"#
    );
}
