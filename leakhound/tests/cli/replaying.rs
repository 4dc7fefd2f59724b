use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Desk, Server, in_repository, program};

fn side(pages: &Server, tests: &[(&str, &[[&str; 3]])]) -> String {
    let command = |[command, target, value]: &[&str; 3]| json!({ "command": command, "target": target, "value": value });
    let tests = tests.iter().map(|(name, all)| json!({ "name": name, "commands": Value::from_iter(all.iter().map(command)) }));
    json!({ "url": pages.url, "tests": Value::from_iter(tests) }).to_string()
}

#[test]
fn steps_in_words_find_their_elements_and_stay_in_words() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let steps = [
        "open the start page",
        "Type “x” into the Top field",
        r#"click the "Log in" button"#,
        r#"click the Delete button in the row of "Cy""#,
        "click Print this",
    ];
    let url = format!("{}/replayed/after.html", pages.url);
    desk.write(
        "words.json",
        format!("\u{feff}{:#}", json!({ "format_version": 1, "url": url, "steps": steps }))
            .replace('\n', "\r\n"),
    );

    let replay = desk.run(&["replay", "words.json", "--update"]);

    assert_eq!(replay.statuses(), "exact exact healed exact healed");
    assert_eq!(replay.document["final_title"], "top x;login;remove Cy;print;");
    assert!(
        std::fs::read_to_string(desk.path("words.json")).unwrap().contains(r#""click Print this""#)
    );
    desk.write(
        "words.json",
        json!({ "format_version": 1, "url": url, "steps": [steps[0], "click Delete"] }).to_string(),
    );
    assert_eq!(desk.run(&["replay", "words.json", "--timeout", "1s"]).statuses(), "exact failed");
}

#[test]
fn a_page_that_changes_the_built_ins_is_discovered_explored_and_replayed() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let url = format!("{}/changed-built-ins.html", pages.url);

    let discovery = desk.run(&["discover", &url]);
    let names = Value::from_iter(discovery.list("elements").iter().map(|own| own["name"].clone()));
    assert_eq!(names, json!(["Next", "Note", "Size", "Save"]));

    let exploration = desk.run(&["explore", &url, "--seed", "1", "--events", "12"]);
    let actions = exploration.document["transitions"].to_string();
    assert_eq!(exploration.status, 0);
    assert!(
        ["Next", "Note", "Size", "Save"].iter().all(|name| actions.contains(name)),
        "{actions}"
    );

    let steps = [
        "open the start page",
        "click Next",
        r#"type "tea" into the Note field"#,
        r#"select "large" in the Size list"#,
        "click Save",
    ];
    desk.write("all.json", json!({ "format_version": 1, "url": url, "steps": steps }).to_string());
    let replay = desk.run(&["replay", "all.json"]);
    assert_eq!(
        (replay.status, &replay.document["final_title"]),
        (0, &json!("focus;tea;large;saved;"))
    );
}

#[test]
fn the_next_step_waits_for_a_slow_request_that_writes() {
    let desk = Desk::new();
    desk.write(
        "index.html",
        r#"<title>start;</title>
        <button onclick="fetch('/', { method: 'POST' }).then(() => document.title += 'saved;')">Save</button>
        <button onclick="document.title += 'next;'">Next</button>"#,
    );
    let (python, folder) = (in_repository(".tools/venv/bin/python"), desk.path(""));
    let app =
        Server::start(&[&python, &program("write_slowly.py"), "PORT", folder.to_str().unwrap()]);
    let steps = ["open the start page", "click Save", "click Next"];
    desk.write(
        "slow.json",
        json!({ "format_version": 1, "url": app.url, "steps": steps }).to_string(),
    );

    assert_eq!(desk.run(&["replay", "slow.json"]).document["final_title"], "start;saved;next;");
}

#[test]
fn a_selenium_ide_project_has_variables_loops_and_other_tests() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let main: &[_] = &[
        ["open", "gestures.html", ""],
        [
            "runScript",
            "setTimeout(() => document.body.append(Object.assign(new Image(9, 9), { id: 'late' })), 2000)",
            "",
        ],
        ["waitForElementPresent", "id=late", "60000"],
        ["executeScript", "return ['a', 'b\"', 'c']", "names"],
        ["forEach", "names", "name"],
        ["if", "${name} === 'a'", ""],
        ["click", "id=plain", ""],
        ["elseIf", "${name} === 'c'", ""],
        ["//click", "id=nothing", ""],
        ["select", "id=size", "label=large"],
        ["else", "", ""],
        ["run", "greet", ""],
        ["end", "", ""],
        ["end", "", ""],
        ["times", "2", ""],
        ["selectFrame", "index=0", ""],
        ["click", "css=#pay", ""],
        ["selectFrame", "relative=parent", ""],
        ["end", "", ""],
        ["storeText", "id=log", "log"],
        ["assertTitle", "${log}", ""],
        ["assertText", "id=log", "delegated"],
    ];
    let greet: &[_] = &[["type", "id=name", "to "], ["sendKeys", "id=name", "${name}${KEY_ENTER}"]];
    desk.write("all.side", side(&pages, &[("greet", greet), ("main", main)]));

    let base = format!("{}/replayed/", pages.url);
    let replay = desk.run(&["replay", "all.side", "--url", &base, "--timeout", "1s"]);

    assert_eq!(replay.document["final_title"], "delegated;name to b\";large;paid;paid;");
    assert!(replay.statuses().ends_with("exact exact failed"), "an assertion is on the whole text");
    desk.write("odd.side", side(&pages, &[("odd", &[main[0], ["teleport", "id=log", ""]])]));
    desk.run(&["replay", "odd.side"])
        .assert_refused("command 2: the command `teleport` is not supported");
}

#[test]
fn a_devtools_recording_falls_back_by_name_and_never_by_position() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let recording = json!({ "title": "Recording", "steps": [
        { "type": "setViewport", "width": 500, "height": 700 },
        { "type": "navigate", "url": format!("{}/replayed/after.html", pages.url) },
        { "type": "waitForExpression", "expression": "innerWidth === 500" },
        { "type": "change", "value": "x", "selectors": [["aria/Top"], ["#gone"], ["xpath//html/body/main/div[3]/input"]] },
        { "type": "keyDown", "key": "Tab" },
        { "type": "click", "selectors": [["aria/Cancel"], ["#cancel"], ["xpath//html/body/main/div[5]/button"]] },
    ] });
    desk.write("recording.json", recording.to_string());

    let replay = desk.run(&["replay", "recording.json", "--timeout", "2s"]);

    assert_eq!(replay.statuses(), "exact exact healed exact failed");
    assert_eq!(replay.document["final_title"], "top x;");
}

#[test]
fn a_devtools_recording_finds_its_tabs_by_address_and_presses_every_key() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let page = |end: &str| format!("{}/replayed/gestures.html{end}", pages.url);
    let run = |script: &str, target: &str| json!({ "type": "waitForExpression", "expression": format!("({script}, true)"), "target": target });
    let recording = json!({ "title": "Tabs", "steps": [
        { "type": "navigate", "url": page("") },
        run("onkeydown = (event) => did(event.key), open('?a'), open('?b')", "main"),
        run("opener.did(location.search), history.pushState(0, '', '?c')", &page("?a")),
        run("opener.did(location.search)", &page("?c")),
        { "type": "close", "target": page("?c") },
        run("opener.did(location.search)", &page("?b")),
        { "type": "keyDown", "key": "CapsLock" },
        { "type": "keyUp", "key": "CapsLock" },
    ] });
    desk.write("tabs.json", recording.to_string());

    let replay = desk.run(&["replay", "tabs.json"]);

    assert_eq!((replay.status, &replay.document["final_title"]), (0, &json!("?a;?c;?b;CapsLock;")));
}

#[test]
fn a_browser_that_ends_as_it_starts_is_quoted() {
    let desk = Desk::new();
    desk.write("broken", "#!/bin/sh\necho '[1:1:FATAL:zygote.cc(1)] No usable sandbox!' >&2\n");
    std::fs::set_permissions(desk.path("broken"), PermissionsExt::from_mode(0o755)).unwrap();
    let scenario =
        json!({ "format_version": 1, "url": "about:blank", "steps": ["open the start page"] });
    desk.write("open.json", scenario.to_string());

    for command in [&["replay", "open.json"][..], &["doctor"]] {
        let outcome = desk.run(&[command, &["--chromium", "./broken"]].concat());
        let said = outcome.document.to_string();
        assert!(said.contains("it ended as it started; it says: No usable sandbox!"), "{said}");
    }
}

#[test]
fn an_explored_graph_leads_to_an_element_on_another_page() {
    let (desk, pages) = (Desk::new(), Server::pages());
    let url = format!("{}/explored/board.html", pages.url);
    let explored = desk.run(&["explore", &url, "--events", "40", "--seed", "1"]);
    let steps = ["open the start page", "click the Next month link"];
    desk.write(
        "month.json",
        json!({ "format_version": 1, "url": url, "steps": steps }).to_string(),
    );

    let guided = desk.run(&[
        "replay",
        "month.json",
        "--graph",
        explored.document["graph"].as_str().unwrap(),
    ]);

    assert!(guided.document["final_url"].as_str().unwrap().ends_with("calendar.html?month=1"));
    assert_eq!(desk.run(&["replay", "month.json", "--timeout", "1s"]).statuses(), "exact failed");
}

#[test]
fn stored_formats_open_whole_and_bad_files_are_refused_with_the_place() {
    let sample = |name| {
        std::fs::read_to_string(in_repository(&format!("leakhound/tests/formats/{name}"))).unwrap()
    };
    let scenario = scenario::Scenario::from_json(&sample("scenario-1.json")).unwrap();
    assert_eq!(
        scenario.to_json().parse::<Value>().unwrap(),
        sample("scenario-1.json").parse::<Value>().unwrap()
    );
    let graph =
        scenario::Graph::read(in_repository("leakhound/tests/formats/graph-1.json").as_ref())
            .unwrap();
    assert_eq!(json!(graph), sample("graph-1.json").parse::<Value>().unwrap());

    let desk = Desk::new();
    let start = r#"{"format_version": 1, "url": "http://localhost:1", "steps":"#;
    for (text, cause) in [
        (r#"{"format_version": 2}"#.into(), "newer leakhound"),
        (format!("{start}\n[\"jump\"]}}"), "line 2"),
        (format!(r#"{start} [{{"do": "click"}}]}}"#), "step 1 needs a `widget`"),
        (
            format!(r#"{start} [{{"do": "open"}}, {{"do": "end"}}]}}"#),
            "step 2 belongs to no open block",
        ),
        (format!(r#"{start} ["run bad.json"]}}"#), "16 levels"),
    ] {
        desk.write("bad.json", text);
        desk.run(&["replay", "bad.json"]).assert_refused(cause);
    }
}
