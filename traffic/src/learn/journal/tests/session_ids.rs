//! Wherever a request has a session id, a stored routine has none.

use hyper::header::COOKIE;

use super::*;
use crate::Routine;
use crate::session_ids::SessionIds;

const ID: &str = "7F3A9C1E5B2D48E6A0C4F81B3D597E26";
/// A request's line, a header and the body, with `ID` for the id.
const PLACES: &[(&str, (&str, &str), &str)] = &[
    ("GET /a;jsessionid=ID?q=tea", FORM, ""),
    ("GET /a;jsessionid=ID.node1/7", FORM, ""),
    ("GET /s/ID/a", FORM, ""),
    ("GET /a?userid=ID", FORM, ""),
    ("GET /a?next=%2Fb%3Bjsessionid%3DID", FORM, ""),
    ("GET /a", ("referer", "http://app/b;jsessionid=ID"), ""),
    ("GET /a", ("x-page", "from /b;jsessionid=ID"), ""),
    ("POST /a", FORM, "back=%2Fb%3Bjsessionid%3DID&s=ID"),
    ("POST /a", ("content-type", "application/json"), r#"{"ID":"see /b;jsessionid=ID"}"#),
];

fn with_given_cookie(line: &str, header: (&str, &str), body: &str, answer: &str) -> Exchange {
    let fill = |text: &str| text.replace("ID", ID);
    let given = [(COOKIE, format!("theme=dark; JSESSIONID={ID}").parse().unwrap())];
    let asked = request(&fill(line), &[(header.0, &fill(header.1))], &fill(body));
    let given_ids = SessionIds::given_in(&given.into_iter().collect());
    answered(Exchange { given_ids, ..asked }, ok(fill(answer)))
}

#[track_caller]
fn assert_has_no_part_of_the_id(text: &str) {
    assert!(!text.contains(&ID[..8]) && !text.contains(&ID[24..]), "{text}");
}

#[test]
fn the_session_of_the_users_cookie_is_stored_nowhere() {
    for &(line, header, body) in PLACES {
        let sent = || round(vec![with_given_cookie(line, header, body, "done")], &[]);
        let mut journal = Journal::default();
        let action = journal.add(sent()).remove(0);
        let mut routines =
            Vec::from_iter(journal.recipes(&action, &policy).into_iter().map(|own| own.routine));
        assert!(!routines.is_empty(), "{line}");
        routines.push(Routine::learn(&[sent(), sent()], &policy).unwrap());

        assert_has_no_part_of_the_id(&serde_json::to_string(&routines).unwrap());
        assert_has_no_part_of_the_id(&format!("{} {:?}", action.name(), routines[0].step_names()));
    }
}

#[test]
fn an_id_that_is_hidden_is_still_sent_and_has_a_variable() {
    let sent =
        || round(vec![answered(request(&format!("GET /a;jsessionid={ID}"), &[], ""), ok(""))], &[]);

    let mut routine = Routine::learn(&[sent(), sent()], &policy).unwrap();

    let secret = |name: &str| match &routine.values[name] {
        Source::Secret { text, .. } => Some(text.as_str()),
        _ => None,
    };
    assert_eq!(routine.steps[0].target.fill(secret), Ok(format!("/a;jsessionid={ID}")));
    assert!(routine.is_secret());
    assert_eq!(routine.fill_in_secrets(|_| None), ["LEAKHOUND_JSESSIONID"]);
}

#[test]
fn a_value_is_not_found_by_the_session_id_before_it() {
    let sent = |row: u32| {
        let list = with_given_cookie(
            "GET /list",
            FORM,
            "",
            &format!("<a href='/a;jsessionid=ID?row={row}'>"),
        );
        round(vec![list, with_given_cookie(&format!("GET /a?row={row}"), FORM, "", "done")], &[])
    };

    let routine = Routine::learn(&[sent(17), sent(18)], &policy).unwrap();

    assert_eq!(routine.steps[0].extract.len(), 1);
    assert_has_no_part_of_the_id(&serde_json::to_string(&routine).unwrap());
}
