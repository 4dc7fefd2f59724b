//! Steps that are written in words, such as `click the "Add owner" button`.

use crate::{Action, Input, Step, Widget};

/// Each with whether an input comes before the widget. A longer one is ahead of its start.
const VERBS: &[(&str, Action, bool)] = &[
    ("open the start page", Action::Open, false),
    ("open", Action::Open, true),
    ("go to", Action::Open, true),
    ("double-click", Action::DoubleClick, false),
    ("double click", Action::DoubleClick, false),
    ("click", Action::Click, false),
    ("hover", Action::Hover, false),
    ("type", Action::Type, true),
    ("enter", Action::Type, true),
    ("press", Action::Press, true),
    ("select", Action::Select, true),
    ("choose", Action::Select, true),
    ("check", Action::Check, false),
    ("uncheck", Action::Uncheck, false),
    ("upload", Action::Upload, true),
    ("scroll to the end", Action::Scroll, false),
    ("scroll", Action::Scroll, false),
    ("accept the dialog", Action::Accept, false),
    ("dismiss the dialog", Action::Dismiss, false),
    ("switch to the new tab", Action::SwitchTab, false),
    ("close the tab", Action::CloseTab, false),
    ("expect the", Action::Expect, false),
    ("expect", Action::Expect, true),
    ("run", Action::Run, true),
];
const JOINTS: &[&str] = &["in", "into", "on", "over", "to", "from"];
/// What people call a widget, and its role.
const KINDS: &[(&str, &str)] = &[
    ("button", "button"),
    ("link", "link"),
    ("field", "textbox"),
    ("textbox", "textbox"),
    ("box", "textbox"),
    ("checkbox", "checkbox"),
    ("radio", "radio"),
    ("list", "combobox"),
    ("dropdown", "combobox"),
    ("combobox", "combobox"),
    ("tab", "tab"),
];

pub(crate) fn step(text: &str) -> Result<Step, String> {
    let plain = text.trim().replace(['“', '”', '„'], "\"").replace('\u{a0}', " ");
    let known = VERBS
        .iter()
        .find_map(|&(verb, action, has_input)| Some((action, has_input, after(&plain, verb)?)));
    let (action, has_input, mut rest) = known.ok_or_else(|| {
        format!(
            "`{text}` does not start with a verb such as open, click, type, select, press or expect"
        )
    })?;
    let mut step = Step::new(action);
    if has_input {
        let (input, after) = match quoted(rest) {
            Some((text, after)) => (Input::Text(text), after),
            None => match rest.split_once(' ').unwrap_or((rest, "")) {
                (word, after) if let Some(name) = word.strip_prefix('$') => {
                    (Input::Env(name.into()), after)
                }
                (word, after) if matches!(action, Action::Open | Action::Press | Action::Run) => {
                    (word.into(), after)
                }
                _ => return Err(format!("`{text}` needs its text in quotes")),
            },
        };
        (step.input, rest) = (Some(input), after.trim_start());
    }
    let rest =
        JOINTS.iter().find_map(|joint| after(rest, joint)).unwrap_or(rest).trim_end_matches('.');
    step.widget = (!rest.is_empty()).then(|| widget(rest));
    Ok(step)
}

/// What follows these whole words, in any letter case.
fn after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(words.len())?;
    (start.eq_ignore_ascii_case(words) && !rest.starts_with(char::is_alphanumeric))
        .then(|| rest.trim_start())
}

/// The text in quotes at the start, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    if let Some(rest) = text.strip_prefix('\'') {
        return rest.split_once('\'').map(|(inside, rest)| (inside.into(), rest));
    }
    let mut texts = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let inside = texts.next()?.ok()?;
    Some((inside, &text[texts.byte_offset()..]))
}

fn widget(description: &str) -> Widget {
    let text = after(description, "the").unwrap_or(description);
    let role_of = |word: &str| {
        KINDS.iter().find(|(kind, _)| kind.eq_ignore_ascii_case(word)).map(|(_, role)| *role)
    };
    // A second text in quotes, as in `in the row of "Ann"`, is what stands next to it.
    let (name, role, rest) = match quoted(text) {
        Some((name, rest)) => (name, rest.split_whitespace().next().and_then(role_of), rest),
        None => {
            let (own, rest) = text.split_at(text.find('"').unwrap_or(text.len()));
            let words: Vec<&str> = own.split_whitespace().collect();
            let kind = words.iter().position(|word| role_of(word).is_some());
            (
                words[..kind.unwrap_or(words.len())].join(" "),
                kind.and_then(|at| role_of(words[at])),
                rest,
            )
        }
    };
    let context = rest.find('"').and_then(|at| quoted(&rest[at..])).map(|(context, _)| context);
    let mut widget = Widget::new(description, Vec::new());
    let properties = [("name", Some(name)), ("role", role.map(String::from)), ("context", context)];
    let known = properties.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    widget.properties = known.filter(|(_, value)| !value.is_empty()).collect();
    widget
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_action_the_input_and_the_widget() {
        let read = |text| {
            let Step { action, input, widget, .. } = step(text).unwrap();
            let properties =
                widget.map(|own| own.properties.into_values().collect::<Vec<_>>().join("|"));
            (action, input, properties.unwrap_or_default())
        };
        assert_eq!(
            read("Click on the “Add owner” button."),
            (Action::Click, None, "Add owner|button".into())
        );
        assert_eq!(
            read(r#"type "a \"b\"" into the Last name field"#),
            (Action::Type, Some(r#"a "b""#.into()), "Last name|textbox".into())
        );
        assert_eq!(
            read(r#"check the checkbox in the row of "Ann""#),
            (Action::Check, None, "Ann|checkbox".into())
        );
        assert_eq!(
            read("type $PIN in 'Code'"),
            (Action::Type, Some(Input::Env("PIN".into())), "Code".into())
        );
        assert_eq!(read("press Enter"), (Action::Press, Some("Enter".into()), String::new()));
        assert!(step("clicks Save").is_err() && step("type hello in Name").is_err());
    }
}
