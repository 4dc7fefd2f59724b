use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{
    Desk, Outcome, Server, fixture, free_port, in_repository, output_of, program, python,
};

fn elements(outcome: &Outcome) -> &[Value] {
    outcome.document["elements"].as_array().unwrap()
}

fn names(outcome: &Outcome) -> Vec<&str> {
    elements(outcome).iter().map(|element| element["name"].as_str().unwrap()).collect()
}

fn named<'a>(outcome: &'a Outcome, name: &str) -> &'a Value {
    elements(outcome).iter().find(|element| element["name"] == name).expect(name)
}

/// Discovers a page, and has other browsers run each locator on a fresh load of it.
#[track_caller]
fn discover_and_resolve(page: &str, marked: usize) -> Outcome {
    let (desk, server) = (Desk::new(), Server::pages());
    let url = format!("{}/{page}", server.url);
    let outcome = desk.run(&["discover", &url]);
    assert_eq!((outcome.status, elements(&outcome).len()), (0, marked), "{:?}", names(&outcome));
    desk.write("result.json", outcome.document.to_string());
    python(&desk, &[&program("resolve.py"), &url, "result.json"]);
    for element in elements(&outcome) {
        desk.write("cypress.js", element["locator"]["cypress"].as_str().unwrap_or_default());
        output_of(&desk, "node", &["--check", "cypress.js"]);
    }
    outcome
}

fn marks_in(page: &str) -> usize {
    fs::read_to_string(fixture(&format!("pages/src/{page}"))).unwrap().matches(" data-is=").count()
}

#[test]
fn finds_each_control_once_and_nothing_that_cannot_be_used() {
    let outcome = discover_and_resolve("controls.html", marks_in("controls.html"));

    let limits = &named(&outcome, "E-mail")["constraints"];
    assert_eq!(
        [&limits["type"], &limits["required"], &limits["maxlength"]],
        [&json!("email"), &json!(true), &json!(60)]
    );
    let sizes = json!([{ "label": "Small", "value": "s" }, { "label": "Large", "value": "Large" }]);
    assert_eq!(named(&outcome, "Size")["options"], sizes);
    assert_eq!(named(&outcome, "Gift wrap")["checked"], true);
    assert_eq!(named(&outcome, "Help")["locator"]["basis"], "test_id");
    let menu = named(&outcome, "More");
    assert_eq!(
        (&menu["other_actions"], &menu["reveals"][0]["name"]),
        (&json!(["hover"]), &json!("History"))
    );
    assert!(!outcome.document.to_string().contains("hunter2"));

    discover_and_resolve("modal.html", 2);
}

#[test]
fn finds_what_scripts_make_with_locators_that_outlast_a_reload() {
    // Three cards have three controls each, and another origin's frame has one.
    let outcome = discover_and_resolve("scripted.html", marks_in("scripted.html") + 9 + 1);

    assert_eq!(named(&outcome, "Declared")["locator"]["playwright"], Value::Null);
    assert_eq!(named(&outcome, "Accept the offer")["locator"]["cypress"], Value::Null);
}

#[test]
fn finds_the_handlers_of_react_vue_and_jquery() {
    discover_and_resolve("frameworks.html", 4);
}

#[test]
fn locators_hold_in_a_page_that_is_served_as_xml() {
    discover_and_resolve("strict.xhtml", marks_in("strict.xhtml"));
}

#[test]
fn keeps_any_text_as_text() {
    let outcome = discover_and_resolve("texts.html", marks_in("texts.html"));

    assert!(
        ["Say \"it's\" done", "C:\\new\\u000a", "保存する 🐕"]
            .iter()
            .all(|n| names(&outcome).contains(n))
    );
    let table =
        Desk::new().command(&["discover", &fixture("pages/src/texts.html")]).output().unwrap();
    let table = String::from_utf8(table.stdout).unwrap();
    assert!(table.contains("保存する") && !table.contains(['\u{1b}', '\u{202e}']), "{table}");
}

#[test]
fn page_objects_compile_and_find_their_elements() {
    let (desk, server) = (Desk::new(), Server::pages());
    let libraries = fs::read_to_string(program("target/class-path")).unwrap();
    let (libraries, driver) = (format!(".:{libraries}"), which::which("chromedriver").unwrap());
    for (page, found) in [("texts.html", 13), ("scripted.html", 23), ("shop.html", 13)] {
        let url = format!("{}/{page}", server.url);
        for file in ["the_page.py", "ThePage.java"] {
            assert_eq!(desk.run(&["discover", &url, "--page-object", file]).status, 0);
        }
        let sources = ["ThePage.java", &program("UsePageObject.java")];
        output_of(&desk, "javac", &[&["-cp", &libraries, "-d", "."], &sources[..]].concat());

        let by_java = output_of(
            &desk,
            "java",
            &["-cp", &libraries, "UsePageObject", driver.to_str().unwrap()],
        );
        let by_python = python(&desk, &["-B", &program("use_page_object.py")]);

        for lines in [&by_java, &by_python] {
            assert!(lines.lines().count() >= found, "{lines}");
            assert!(!lines.contains(" None") && !lines.contains(" null"), "{lines}");
        }
        let rows = if page == "shop.html" { 4 } else { 0 };
        assert_eq!(by_python.matches("delete_buttons click").count(), rows);
    }
}

#[test]
fn a_later_page_reports_what_is_new_and_gets_its_own_picture() {
    let (desk, server) = (Desk::new(), Server::pages());
    let urls = ["shop.html", "shop.html?step=two"].map(|page| format!("{}/{page}", server.url));

    let outcome = desk.run(&["discover", &urls[0], &urls[1], "--screenshot", "out/page.png"]);

    assert_eq!(named(&outcome, "Search")["urls"], json!(urls));
    assert_eq!(names(&outcome).iter().filter(|name| **name == "Next").count(), 2);
    assert_eq!(outcome.document["pages"][1]["new"], 5);
    assert!(!outcome.document.to_string().contains("0A1B2C3D4E5F"));
    for picture in ["out/page.png", "out/page-2.png"] {
        assert!(fs::read(desk.path(picture)).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn firefox_finds_what_webdriver_shows_and_says_what_it_does_not() {
    let (desk, server) = (Desk::new(), Server::pages());
    let driver = which::which("geckodriver").map(|path| path.display().to_string());
    let driver = driver.unwrap_or_else(|_| in_repository(".tools/bin/geckodriver"));
    let discover = |page| {
        let url = format!("{}/{page}", server.url);
        desk.run(&["discover", &url, "--browser", "firefox", "--geckodriver", &driver])
    };

    let controls = discover("controls.html");
    assert_eq!(elements(&controls).len(), marks_in("controls.html"), "{:?}", names(&controls));
    let scripted = discover("scripted.html");
    assert!(["Slotted", "Less", "Pay", "One"].iter().all(|name| names(&scripted).contains(name)));
    assert_eq!(
        names(&discover("frameworks.html")),
        ["By React", "Over React", "By Vue", "By jQuery"]
    );
    assert_eq!(names(&discover("changed-built-ins.html")), ["Next", "Note", "Size"]);
    assert!(scripted.log.contains("listeners and closed shadow roots are not seen"));
}

#[test]
fn awkward_pages_end_in_a_result_or_a_message() {
    let (desk, server) = (Desk::new(), Server::pages());
    let overriding = desk.run(&["discover", &format!("{}/overriding.html", server.url)]);
    assert_eq!(names(&overriding), ["Save", "Top"]);
    // chromedriver itself needs this one, before any script of ours runs.
    desk.write("driver.html", "<button>Save</button><script>Object.hasOwn = null</script>");
    desk.run(&["discover", "driver.html", "--live"])
        .assert_refused("replaces JavaScript's built-ins");

    let endless = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", endless.local_addr().unwrap());
    std::thread::spawn(move || {
        let start = "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n<button>Early</button>";
        let answer =
            |mut stream: std::net::TcpStream| stream.write_all(start.as_bytes()).map(|()| stream);
        endless.incoming().flatten().map(answer).collect::<Vec<_>>()
    });
    let loading = desk.run(&["discover", &url, "--load-timeout", "2s"]);
    assert_eq!(names(&loading), ["Early"]);
    assert!(loading.log.contains("still loading"));

    desk.write("loop.html", "<button>Stuck</button><script>for (;;) {}</script>");
    desk.run(&["discover", "loop.html", "--live", "--load-timeout", "1s"])
        .assert_refused("does not answer");
    desk.write("deep.html", format!("{}<button>Deep</button>", "<div>".repeat(100_000)));
    desk.run(&["discover", "deep.html"]).assert_refused("2000 levels");
    let closed = format!("http://localhost:{}", free_port());
    desk.run(&["discover", &closed]).assert_refused("CONNECTION_REFUSED");
    desk.run(&["discover", "nothing.html"]).assert_refused("nothing.html is no file");
    desk.write("mine.py", "print()");
    desk.run(&["discover", "loop.html", "--page-object", "mine.py"]).assert_refused("exists");
    assert_eq!(fs::read_dir(desk.path("tmp")).unwrap().count(), 0);
}

#[test]
fn the_library_joins_a_page_that_is_open_and_finds_each_element_again() {
    let (server, limit) = (Server::pages(), Duration::from_secs(120));
    let programs = browser::Programs::find(None, None).unwrap();
    let window = browser::Window::chromium(&programs, &supervise::Cancel::new()).unwrap();
    let url = format!("{}/scripted.html", server.url).parse().unwrap();
    assert!(window.open(&url, limit).unwrap());
    // `open` does not wait for frames.
    let has_loaded =
        || window.execute("return document.readyState", json!([])).unwrap() == "complete";
    assert!(supervise::Cancel::new().wait_for(limit, || has_loaded().then_some(())).is_some());

    let work = async {
        let scanner = uaes::Scanner::attach(window.client()).await.unwrap();
        assert!(scanner.settle(limit).await.unwrap());
        let page = scanner.scan(&uaes::Options::default()).await.unwrap();
        let names: Vec<_> = page.elements.iter().map(|element| &element.name).collect();
        // The listener in the partner's frame was added before anything watched.
        assert_eq!(names.len(), marks_in("scripted.html") + 9, "{names:?}");
        assert!(page.notices[0].contains("loaded unwatched"));
        for element in &page.elements {
            let found = scanner.find(&element.locator).await.unwrap();
            let mark = found.attr("data-is").await.unwrap();
            assert_eq!(mark.as_deref(), Some(element.action.as_str()), "{}", element.name);
        }
        window.client().goto("about:blank").await.unwrap();
        let gone = scanner.find(&page.elements[0].locator).await;
        assert!(matches!(gone, Err(uaes::Error::NotUnique { matches: 0, .. })));
    };
    window.run(limit, work).unwrap();
}
