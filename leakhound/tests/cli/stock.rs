//! Software that this project did not write.

use crate::support::{Desk, Outcome, Server, fixture};

fn hunt(desk: &Desk, app: &str, scripts: &[&str], flags: &[&str]) -> Outcome {
    let (start, scratch) = (fixture(&format!("stock/{app}/start")), desk.path("scratch"));
    let server = Server::start(&[&start, "PORT", scratch.to_str().unwrap()]);
    let path = |name| fixture(&format!("stock/{app}/scripts/{name}.py"));
    let scripts: Vec<String> = scripts.iter().map(path).collect();
    let scripts: Vec<&str> = scripts.iter().map(String::as_str).collect();
    desk.run(&[&["hunt", &server.url, "--budget", "1h"], &scripts[..], flags].concat())
}

#[test]
fn tomcats_examples_are_clean_with_the_browsers_own_headers_and_new_ids() {
    let hunt = hunt(&Desk::new(), "tomcat", &["hello", "forms", "room"], &["--no-vary-headers"]);
    assert_eq!((hunt.status, hunt.leaks()), (0, vec![]));
}

#[test]
fn new_languages_make_one_leak_at_the_servlets_line_and_a_jsp_has_its_own_lines() {
    let hunt = hunt(&Desk::new(), "tomcat", &["hello", "guestbook", "room"], &["--rounds", "1000"]);

    assert_eq!(hunt.leaks().len(), 2);
    let hello = hunt.finding("HelloWorldExample.doGet");
    assert_eq!(hello["inputs"][0], "header Accept-Language");
    assert!(hello["allocated_at"].to_string().contains("getBundle"));
    let made_at = &hunt.finding("guestbook_jsp.visits")["allocated_at"][0];
    assert_eq!((&made_at["file"], &made_at["line"]), (&"guestbook.jsp".into(), &5.into()));
}

#[test]
fn the_h2_console_has_a_leak_a_bound_and_sessions() {
    let desk = Desk::new();
    let commands: String = (0..2_000).map(|number| format!("call {number}\n")).collect();
    desk.write("pool.csv", format!("sql\n{commands}"));

    let hunt = hunt(&desk, "h2", &["save", "query"], &["--rounds", "1000", "--pool", "pool.csv"]);

    assert_eq!(hunt.leaks(), ["org.h2.server.web.WebServer.connInfoMap"]);
    assert_eq!(hunt.finding("WebSession.commandHistory")["verdict"], "bounded");
    assert_eq!(hunt.finding("WebServer.sessions")["verdict"], "session");
    assert!(!hunt.log.contains("is repeated in the browser"));
}

#[test]
fn the_h2_consoles_leak_is_found_from_its_address_alone() {
    let hunt =
        hunt(&Desk::new(), "h2", &[], &["--rounds", "1000", "--seed", "1", "--avoid", "connect"]);

    assert_eq!(hunt.leaks(), ["org.h2.server.web.WebServer.connInfoMap"]);
}
