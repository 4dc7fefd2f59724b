use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Desk, Server, fixture, in_repository, program, python};

const SEARCHES: &str = "com.example.shop.catalog.SearchAudit.recent";
const SEARCH: &str = r#"curl -fsS "$LEAKHOUND_URL/search?q=$LEAKHOUND_VALUE""#;

/// What a test runner prints, with leakhound on its path.
fn printed_by(desk: &Desk, command: &mut Command) -> String {
    let own = std::path::Path::new(env!("CARGO_BIN_EXE_leakhound")).parent().unwrap().display();
    command.env("PATH", format!("{own}:{}", std::env::var("PATH").unwrap()));
    let output = command.current_dir(desk.path("")).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    eprintln!("{printed}");
    printed
}

#[test]
fn pytest_fails_the_test_that_leaks_with_the_finding() {
    let (desk, shop) = (Desk::new(), Server::shop(true));
    desk.write("test_shop.py", fs::read(program("checked_by_pytest.py")).unwrap());
    desk.write("pytest.ini", format!("[pytest]\nleakhound_url = {}\n", shop.url));
    let mut pytest = Command::new(in_repository(".tools/venv/bin/pytest"));
    pytest.args(["-p", "pytest_leakhound", "-v"]).env("SHOP", &shop.url);

    let printed = printed_by(&desk, pytest.env("PYTHONPATH", in_repository("plugins/pytest")));

    for wanted in [
        "test_search FAILED",
        "test_about PASSED",
        "third_round FAILED",
        "the_mark PASSED",
        "AssertionError: worn out",
        "LEAK  The request GET /search keeps",
        &format!("held by    {SEARCHES}"),
        "SearchAudit.java:21",
    ] {
        assert!(printed.contains(wanted), "{wanted}");
    }
    assert_eq!(fs::read_to_string(desk.path("visitors")).unwrap().lines().count(), 1);
}

#[test]
fn junit_finds_a_leak_in_its_own_jvm_and_passes_over_the_test_frameworks() {
    let desk = Desk::new();
    let copy = Command::new("cp")
        .args(["-r", &fixture("shop/src"), &fixture("shop/pom.xml")])
        .arg(desk.path(""))
        .status();
    assert!(copy.unwrap().success());

    let printed =
        printed_by(&desk, Command::new("mvn").args(["--batch-mode", "-P", "leakcheck", "test"]));

    assert!(printed.contains("Tests run: 2, Failures: 1, Errors: 0, Skipped: 0"));
    assert!(
        printed.contains(&format!("held by    {SEARCHES}"))
            && printed.contains("SearchAudit.java:21")
    );
    assert!(printed.contains("1 leak in"));
}

#[test]
fn a_rust_test_gets_the_finding_as_its_error() {
    let (desk, shop) = (Desk::new(), Server::shop(true));
    let mut options = leakcheck::Options::default();
    (options.url, options.rounds) = (shop.url.parse().ok(), Some(300));
    let check = |page: &str| {
        leakcheck::check_with(&options, &desk.path("out"), page, |round| {
            let address = format!("{}/{page}?q=word{round}", shop.url);
            assert!(
                Command::new("curl").args(["-fsS", &address]).output().unwrap().status.success()
            );
        })
    };

    assert!(
        matches!(check("search"), Err(leakcheck::Failure::Leak(text)) if text.contains(SEARCHES))
    );
    check("about").unwrap();
}

#[test]
fn a_command_is_soaked_and_its_leak_is_reported_for_ci_accepted_and_seen_fixed() {
    let (desk, shop) = (Desk::new(), Server::shop(true));
    let source = "src/main/java/com/example/shop/catalog/SearchAudit.java";
    desk.write(source, fs::read(fixture(&format!("shop/{source}"))).unwrap());
    let soak = |shop: &Server, flags: &[&str]| {
        desk.run(
            &[&["soak", "--url", &shop.url, "--command", SEARCH, "--rounds", "300"], flags]
                .concat(),
        )
    };
    let cases = || python(&desk, &[&program("check_formats.py"), "ci"]).parse::<Value>().unwrap();
    let sarif = || {
        fs::read_to_string(desk.path("ci/findings.sarif")).unwrap().parse::<Value>().unwrap()["runs"][0]["results"][0].clone()
    };

    let first = soak(&shop, &["--source", ".", "--reports", "ci"]);

    assert_eq!((first.status, first.leaks()), (1, vec![SEARCHES]));
    assert_eq!(first.finding("Visits.lastSeen")["verdict"], "session");
    assert_eq!(cases()[SEARCHES], json!(["failure"]));
    assert_eq!(
        sarif()["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": source }, "region": { "startLine": 21 } })
    );
    assert!(
        fs::read_to_string(desk.path("ci/summary.md")).unwrap().contains("`SearchAudit.java:21`")
    );

    desk.write("leakhound-baseline.toml", "# Ours.\r\nformat_version = 1");
    desk.run(&["accept", "leakhound-out", "Audit.recent", "--reason", "x"])
        .assert_refused("no leak Audit.recent");
    desk.run(&["accept", "leakhound-out", "SearchAudit.recent", "--reason", "restarted \"daily\""]);
    assert!(
        fs::read_to_string(desk.path("leakhound-baseline.toml")).unwrap().starts_with("# Ours.")
    );
    let baseline = ["--baseline", "leakhound-baseline.toml"];
    let again =
        desk.run(&[&["report", "leakhound-out", "--reports", "ci"], &baseline[..]].concat());
    assert_eq!((again.status, &cases()[SEARCHES]), (0, &json!(["skipped"])));
    assert_eq!(sarif(), Value::Null);
    assert_eq!(again.document["baseline"]["unchanged"][0]["reason"], "restarted \"daily\"");
    let mended = soak(&Server::shop(false), &baseline);
    assert_eq!(
        (mended.status, &mended.document["baseline"]["fixed"][0]["headline"]),
        (0, &json!(SEARCHES))
    );
}

#[test]
fn a_command_that_fails_or_hangs_is_never_clean() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    for (command, cause) in
        [("echo broken; exit 7", "exit status 7: broken"), ("sleep 600", "took more than")]
    {
        let soak = desk.run(&[
            "soak",
            "--url",
            &zoo.url,
            "--command",
            command,
            "--name",
            "own",
            "--round-timeout",
            "2s",
        ]);
        assert!(soak.status == 3 && soak.script("own")["error"].as_str().unwrap().contains(cause));
    }
    desk.run(&["soak", "--command", "true"]).assert_refused("--url");
}

#[test]
fn a_command_may_loop_by_itself_between_checkpoints() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    let looping = r#"echo once >> starts; status=ready
        while curl -s -H 'Content-Type: application/json' -d "{\"protocol\": 1, \"status\": \"$status\"}" \
            "$LEAKHOUND_CHECKPOINT" | grep -q continue
        do curl -fsS "$LEAKHOUND_APP/footprint" && status=passed; done"#;

    let soak = desk.run(&["soak", "--url", &zoo.url, "--command", looping, "--rounds", "300"]);

    assert_eq!(soak.leaks(), ["com.example.zoo.Shapes.footprints"]);
    assert_eq!(fs::read_to_string(desk.path("starts")).unwrap(), "once\n");
}
