//! Rewrites what a command says of its flags for somebody who has a form in their place.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::commands::{Command, PASSWORD};
use crate::settings::Settings;

/// A command to copy is matched too, so that its flags stay.
static FLAG: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"`[^`]*`|(^|[ (])--([a-z][a-z-]*)").ok());

pub fn in_words_of_the_form(text: &str, command: &Command, password_variable: &str) -> String {
    let mut text = text.replace(
        "`leakhound profile --label` measures labels",
        "type labels into the table, or profile with “Also test each script”",
    );
    let variable = format!("the environment variable {password_variable}");
    for (name, words, rest) in
        [(PASSWORD.name, &*variable, ""), ("budget", "the budget ran out", " was reached")]
    {
        if let Some(field) = command.field(name) {
            text = text.replace(words, &format!("“{}”{rest}", field.label));
        }
    }
    let rename = |found: &Captures| {
        let name = found.get(2).map_or("", |own| own.as_str());
        match command.field(name) {
            Some(field) => format!("{}“{}”", &found[1], field.label),
            None if is_a_setting(name) => {
                format!("{}`{}` in leakhound.toml", &found[1], name.replace('-', "_"))
            }
            None => found[0].into(),
        }
    };
    FLAG.as_ref().map_or(text.clone(), |flag| flag.replace_all(&text, rename).into())
}

/// Asks the settings themselves, so that no second list of their keys is needed.
fn is_a_setting(name: &str) -> bool {
    let takes = |value| toml::from_str::<Settings>(&format!("{name} = {value}")).is_ok();
    ["true", "[]", "'127.0.0.1'"].into_iter().any(takes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_becomes_its_field_or_its_setting_and_all_else_stays() {
        let told =
            |command, text| in_words_of_the_form(text, Command::named(command).unwrap(), "PW");

        assert_eq!(
            told("hunt", "use --launch or --pid"),
            "use `launch` in leakhound.toml or “Its JVM”"
        );
        assert_eq!(told("hunt", "(--allow-remote)"), "(`allow_remote` in leakhound.toml)");
        assert_eq!(told("hunt", "--pool can give it"), "“Data pool” can give it");
        assert_eq!(told("profile", "--pool can give it"), "`pool` in leakhound.toml can give it");
        assert_eq!(
            told("soak", "put it into the environment variable PW"),
            "put it into “Password”"
        );
        assert_eq!(told("hunt", "the budget ran out"), "“Time limit” was reached");
        for text in ["run `leakhound soak a --budget 1h`", "GET /a--pid", "an --unknown flag"] {
            assert_eq!(told("hunt", text), text);
        }
    }
}
