//! What counts as a refusal, and how it is told.

use super::*;

fn refusal(line: &str, status: u16, body: &str) -> Option<String> {
    let sent = request(line, &[FORM], "password=open+sesame");
    round(vec![answered(sent, (status, Vec::new(), body.into()))], &[]).actions().remove(0).refusal
}

#[test]
fn the_apps_own_words_are_told_without_secrets() {
    let cases = [
        (400, r#"{"error":"Bad Request","message":"IBAN is invalid"}"#, "IBAN is invalid"),
        (422, r#"{"errors":{"title":["can't be blank"]}}"#, "title can't be blank"),
        (400, r#"{"errors":[{"field":"age","defaultMessage":"too low"}]}"#, "age too low"),
        (200, r#"{"code":"error","message":"No such project"}"#, "No such project"),
        (200, r#"{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"No"}}"#, "No"),
        (
            200,
            r#"<input class="is-invalid"><p class="invalid-feedback">Too short</p>"#,
            "Too short",
        ),
        (200, "<title>Error</title>", "Error"),
        (500, "<h1>Oops</h1><p>No stock</p>", "Oops; No stock"),
        (401, "open sesame is wrong for 0123456789ABCDEF0123\nat Login.java", "… is wrong for …"),
    ];
    for (status, body, message) in cases {
        assert_eq!(
            refusal("POST /a", status, body),
            Some(format!("answers {status}, \"{message}\""))
        );
    }
    assert_eq!(refusal("GET /a", 404, "").as_deref(), Some("answers 404"));
}

#[test]
fn a_mention_of_errors_is_none() {
    let bodies = [
        r#"{"errors":[],"error":null,"success":true}"#,
        r#"<a class="error-log" href="/errors">Error log</a><p>No error so far</p>"#,
        r#"<input><p class="invalid-feedback">Too short</p><p class="error"></p>"#,
        r#"<div style="display: none"><p class="error">Offline</p></div>"#,
    ];
    assert_eq!(bodies.map(|body| refusal("POST /a", 200, body)), [None, None, None, None]);
    assert_eq!(refusal("GET /a", 200, r#"<p class="error">Disk is full</p>"#), None);
}

#[test]
fn only_a_message_that_the_form_did_not_have_counts_also_after_a_redirect() {
    let always = r#"<p class="error">Fields with a star are needed</p>"#;
    let after_post = |page: String| {
        let from_form = [("referer", "http://app/form")];
        let exchanges = vec![
            answered(request("GET /form", &[], ""), ok(always)),
            answered(request("POST /save", &from_form, ""), redirect("/form")),
            answered(request("GET /form", &from_form, ""), ok(page)),
        ];
        round(exchanges, &[]).actions().remove(1).refusal
    };
    assert_eq!(after_post(always.into()), None);
    let refused = after_post(format!(r#"{always}<p class="alert-danger">Too late</p>"#));
    assert_eq!(refused.as_deref(), Some("answers 200, \"Too late\""));
}

#[test]
fn a_form_that_is_sent_again_from_its_refusal_is_refused_again() {
    let always = r#"<p class="error">Fields with a star are needed</p>"#;
    let refusing = format!(r#"{always}<p class="error">City is not served</p>"#);
    let from_form = [("referer", "http://app/form")];
    for is_redirected in [false, true] {
        let mut journal = Journal::default();
        journal.add(round(vec![answered(request("GET /form", &[], ""), ok(always))], &[]));
        let refusals = [&refusing, &refusing, &refusing, always].map(|page| {
            let post = request("POST /form", &from_form, "");
            let exchanges = match is_redirected {
                true => vec![
                    answered(post, redirect("/form")),
                    answered(request("GET /form", &from_form, ""), ok(page)),
                ],
                false => vec![answered(post, ok(page))],
            };
            journal.add(round(exchanges, &[])).remove(0).refusal
        });
        let refused = Some("answers 200, \"City is not served\"");
        assert_eq!(refusals.each_ref().map(Option::as_deref), [refused, refused, refused, None]);
    }
}
