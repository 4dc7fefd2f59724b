//! Which requests are the same action.

use super::*;

/// The names of the actions of requests that come after an answer.
fn names(earlier: &str, requests: &[(&str, &str)], typed: &[&str]) -> Vec<String> {
    let exchange = |&(line, body): &(&str, &str)| {
        let headers: Headers = if body.starts_with(['{', '[']) { &[] } else { &[FORM] };
        request(line, headers, body)
    };
    let start = answered(request("GET /", &[], ""), ok(earlier));
    let exchanges = [start].into_iter().chain(requests.iter().map(exchange)).collect();
    round(exchanges, typed).actions().iter().skip(1).map(SeenRequest::name).collect()
}

#[test]
fn data_makes_no_new_action() {
    let lines = [
        "GET /items/1;jsessionid=0123456789ABCDEF0123",
        "GET /items/3f2b8c1e-9d4a-4b7e-8c21-5a6f0e9d1b34",
        "GET /items/blue-pen",
        "GET /items/Red%20cup",
        "GET /items/teapot",
        "GET /items/17.json",
        "GET /items/new",
    ];
    let found = names(r#"[{"slug":"blue-pen"}]"#, &lines.map(|line| (line, "")), &["teapot"]);
    assert_eq!(found, ["GET /items/{id}", "GET /items/{id}.json", "GET /items/new"]);
}

#[test]
fn a_dispatcher_makes_one() {
    let page = r#"<input type="submit" name="newOrder"><button name="drop_7"></button>"#;
    let cases = [
        ("POST /cart", "action=remove&item=3", "POST /cart (action=remove)"),
        ("POST /a/3", "_method=delete", "POST /a/{id} (_method=delete)"),
        ("POST /Order.action", "newOrder=Continue&zip=1", "POST /Order.action (newOrder=Continue)"),
        ("POST /rows", "drop_7=", "POST /rows (drop_*)"),
        ("GET /Shop.action?viewItem=&itemId=EST-1", "", "GET /Shop.action (?itemId&viewItem)"),
        ("GET /list?page=2", "", "GET /list (?page)"),
        ("POST /f", "javax.faces.source=t:4:edit", "POST /f (javax.faces.source=t:*:edit)"),
        ("POST /gql", r#"{"query":"mutation Add($a: ID) { add }"}"#, "POST /gql (Add)"),
        ("POST /gql", r#"{"query":"{ books { id } }"}"#, "POST /gql (books)"),
        ("POST /rpc", r#"[{"jsonrpc":"2.0","method":"a.b","id":4}]"#, "POST /rpc (a.b)"),
    ];
    for (line, body, name) in cases {
        assert_eq!(names(page, &[(line, body)], &[]), [name]);
    }
}

#[test]
fn the_entries_of_a_menu_stay_apart_up_to_a_limit() {
    let count = |prefix: &str, routes: usize| {
        let lines: Vec<String> = (0..routes).map(|route| format!("GET /{prefix}{route}")).collect();
        names("", &Vec::from_iter(lines.iter().map(|line| (line.as_str(), ""))), &[]).len()
    };
    assert_eq!([count("r", 200), count("report-", 200), count("a/r", 900)], [200, 200, 257]);
}

#[test]
fn files_icons_and_signing_out_are_no_actions() {
    let lines =
        ["GET /app.js?v=1700000000", "GET /favicon.ico", "POST /logout", "GET /catalog-offers"];
    assert_eq!(names("", &lines.map(|line| (line, "")), &[]), ["GET /catalog-offers"]);
}

#[test]
fn words_and_dates_are_not_opaque() {
    let words = [
        "get-all-project-metadata",
        "viewCategoryList",
        "2024-02-29T12:30",
        "XMLHttpRequest",
        "report-2024-summary",
    ];
    assert_eq!(words.iter().find(|word| crate::sessions::is_opaque(word)), None);
    let mut random = fastrand::Rng::with_seed(1);
    let tokens = (0..1000).map(|_| String::from_iter((0..32).map(|_| random.alphanumeric())));
    assert!(tokens.filter(|token| crate::sessions::is_opaque(token)).count() >= 998);
}
