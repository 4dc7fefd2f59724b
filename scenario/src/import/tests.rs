use serde_json::{Value, json};

use crate::{Error, Input, Scenario};

fn side(commands: &[[&str; 3]]) -> Result<Scenario, Error> {
    let command = |[name, target, value]: &[&str; 3]| json!({ "command": name, "target": target, "value": value });
    let tests = json!([{ "commands": Value::from_iter(commands.iter().map(command)) }]);
    Scenario::from_json(&json!({ "url": "http://old/v1/", "tests": tests }).to_string())
}

fn opening(addresses: &str) -> Scenario {
    side(&Vec::from_iter(addresses.split(' ').map(|own| ["open", own, ""]))).unwrap()
}

/// The addresses that it opens, with `~` for the new host.
fn pages(scenario: &Scenario) -> String {
    let page = |input: &Option<Input>| match input {
        Some(Input::Text(text)) => scenario.url.join(text).unwrap().into(),
        Some(Input::Template(text)) => text.clone(),
        _ => scenario.url.to_string(),
    };
    let pages: Vec<String> = scenario.steps.iter().map(|step| page(&step.input)).collect();
    pages.join(" ").replace("http://new", "~")
}

#[test]
fn a_folder_is_a_projects_base_url_and_a_page_is_its_start_page() {
    for (opened, url, expected) in [
        ("order.html cart.html /help", "/v2/", "~/v2/order.html ~/v2/cart.html ~/help"),
        ("order.html cart.html", "/v2/order.html", "~/v2/order.html ~/v2/cart.html"),
        ("a/b.html items/${id}", "/v2/", "~/v2/a/b.html /v2/items/${id}"),
        ("../in http://other/", "/a/v2/", "~/a/in http://other/"),
        ("/v1/order.html", "/v1/", "~/v1/order.html"),
        ("order.html;jsessionid=0A1B cart.html", "/", "~/v1/order.html ~/v1/cart.html"),
        ("order.html cart.html", "/new.html", "~/new.html ~/v1/cart.html"),
        ("/ cart.html", "/v2/", "~/v2/ ~/v2/cart.html"),
        ("orders/", "/v1/orders/", "~/v1/orders/"),
    ] {
        let url = format!("http://new{url}").parse().unwrap();
        assert_eq!(pages(&opening(opened).at(&url)), expected, "{opened} at {url}");
    }
}

#[test]
fn an_apps_address_never_replaces_the_start_page() {
    let moved = |scenario: Scenario, url: &str| pages(&scenario.for_app(&url.parse().unwrap()));
    let own = Scenario::from_json(&opening("order.html").to_json()).unwrap();

    assert_eq!(moved(opening("order.html"), "http://new/v2/"), "~/v2/order.html");
    assert_eq!(moved(opening("order.html"), "http://new/home.html"), "~/v1/order.html");
    assert_eq!(moved(opening("/login"), "http://new/v2/"), "~/login");
    assert_eq!(moved(own, "http://new/v2/"), "~/v1/order.html");
}

#[test]
fn a_wait_has_its_own_timeout() {
    let timeout =
        |name, value| side(&[[name, "id=a", value]]).map(|own| own.steps[0].timeout.clone());
    for state in ["Present", "NotPresent", "Visible", "NotVisible", "Editable", "NotEditable"] {
        let name = format!("waitForElement{state}");
        let scenario = side(&[[&name, "id=a", "30000"]]).unwrap();
        assert_eq!(scenario.steps[0].timeout, Some("30000".into()), "{name}");
    }
    let name = "waitForElementVisible";
    assert_eq!(timeout(name, "${long}").unwrap(), Some(Input::Template("${long}".into())));
    assert_eq!((timeout(name, "").unwrap(), timeout("waitForText", "5").unwrap()), (None, None));
    assert!(
        timeout(name, "soon").unwrap_err().to_string().contains("command 1: the timeout `soon`")
    );
}

/// The steps after the first page is opened.
fn recorded(steps: Value) -> Result<Vec<String>, Error> {
    let mut all = vec![json!({ "type": "navigate", "url": "http://app/" })];
    all.extend(steps.as_array().unwrap().clone());
    let scenario = Scenario::from_json(&json!({ "title": "", "steps": all }).to_string())?;
    let words =
        |step: &crate::Step| format!("{step} {}", step.address.as_deref().unwrap_or_default());
    Ok(scenario.steps[1..].iter().map(|step| words(step).trim().replace('"', "")).collect())
}

#[test]
fn a_tab_is_followed_through_its_pages_and_no_target_is_the_first_tab() {
    let steps = recorded(json!([
        { "type": "keyDown", "key": "a", "target": "http://app/1", "assertedEvents": [{ "url": "http://app/2" }] },
        { "type": "keyDown", "key": "b", "target": "http://app/2" },
        { "type": "keyDown", "key": "c" },
        { "type": "close", "target": "http://app/2" },
        { "type": "keyDown", "key": "d", "target": "http://app/1" },
    ]));
    assert_eq!(
        steps.unwrap().join(", "),
        "switch to tab 2 http://app/1, press a, press b, switch to tab 1, press c, \
         switch to tab 2 http://app/2, close the tab, switch to tab 3 http://app/1, press d"
    );
}

#[test]
fn every_key_of_a_recording_is_pressed_or_refused_before_the_replay() {
    let down = |key: &str| json!({ "type": "keyDown", "key": key });
    let up = json!({ "type": "keyUp", "key": "Shift" });
    let keys =
        json!([down("ShiftLeft"), down("CapsLock"), down("Tab"), up, down("F13"), down("x")]);

    assert_eq!(
        recorded(keys).unwrap(),
        ["press CapsLock", "press Shift+Tab", "press F13", "press x"]
    );
    assert!(recorded(json!([down("Entr")])).unwrap_err().to_string().contains("step 2: `Entr`"));
}
