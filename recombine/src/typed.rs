//! Tells what a typed text is to the app, by its field and its looks.

use std::sync::LazyLock;

use regex::Regex;

/// What a typed constant is to the app.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Free text.
    Text,
    /// A password, a key or the like.
    Password,
    /// The name that goes with a password.
    Login,
    /// A host, address, path or command, on which the server might act.
    Instruction,
    /// A date, an amount, a key or the like, of which most variants are invalid.
    Constrained,
}

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constants")
}

static PASSWORD_HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"pass(word|wd|wort|phrase|code)|authorization|api ?key|\b(pass|pwd?|secret|token|pin|otp|senha)\b",
    )
});
static INSTRUCTION_HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(ur[li]|host(name)?|server|endpoint|path|file(name)?|upload|dir(ectory)?|folder|command|cmd|sql|jdbc|domain|website|ip|script|shell|proxy|webhook|jndi)\b",
    )
});
static SEARCH_HINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(search|filter|keywords?)\b"));
static PLAIN_WORDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\pL[\pL\pN ]*$"));
/// The explorer types such a word only where it is safe, and it has seen the field's label.
static EXPLORERS_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^Lhound[a-z]+$"));
static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?isx) :// | ^jdbc: | ^localhost\b | ^[~.]{0,2}[/\\] | ^[a-z]:[/\\]
        | ^[\w-]+([./\\][\w-]+)+(:\d+)?/?$
        | ^\s*(select\s.*\bfrom\b|select\s+\d|insert\s+into|update\s.*\bset\b|delete\s+from|(drop|create|alter|truncate)\s+table)",
    )
});
static CONSTRAINED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^\W*$ | ^\PL$ | [\u{e000}-\u{f8ff}] | ^\d{1,4}([-/.]\d{1,4}){2} | ^\d{1,2}:\d\d | ^[-+$€£]?\d{1,4}([.,]\d+)?%?$",
    )
});
static NAME_IN_LOCATOR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:#|\b(?:id|name)\s*=\s*['"]?)([\w:-]+)"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{Lu}+\p{Ll}*|\p{Ll}+"));
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{L}[\w-]*"));

/// The role of each text, given with its field's name in the order in which they are typed.
pub fn roles(fields: &[(&str, &str)]) -> Vec<Role> {
    let mut roles: Vec<Role> = fields.iter().map(|(hints, text)| role_alone(hints, text)).collect();
    for index in 1..roles.len() {
        // A password that is typed twice is being chosen, and a new account needs a new name.
        let is_confirmed = roles.get(index + 1) == Some(&Role::Password);
        if roles[index] == Role::Password && roles[index - 1] != Role::Password && !is_confirmed {
            roles[index - 1] = Role::Login;
        }
    }
    roles
}

fn role_alone(hints: &str, text: &str) -> Role {
    let words: Vec<&str> = WORD.find_iter(hints).map(|word| word.as_str()).collect();
    let words = words.join(" ").to_lowercase();
    let is_harmless = EXPLORERS_WORD.is_match(text)
        || (SEARCH_HINT.is_match(&words) && PLAIN_WORDS.is_match(text));
    if PASSWORD_HINT.is_match(&words) {
        Role::Password
    } else if CONSTRAINED.is_match(text) {
        Role::Constrained
    } else if (INSTRUCTION_HINT.is_match(&words) && !is_harmless) || INSTRUCTION.is_match(text) {
        Role::Instruction
    } else {
        Role::Text
    }
}

pub(crate) fn field_name(hints: &[String]) -> String {
    let name_in = |hint: &String| {
        let named = NAME_IN_LOCATOR.captures_iter(hint).last().and_then(|found| found.get(1));
        named.or_else(|| IDENTIFIER.find_iter(hint).last()).map(|name| name.as_str().to_owned())
    };
    hints.iter().find_map(name_in).unwrap_or_else(|| "value".into())
}

/// Whether `text` has `value` in it, and not as a part of a longer word.
pub(crate) fn mentions(text: &str, value: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(value).any(|(at, _)| {
        !text[..at].ends_with(is_word) && !text[at + value.len()..].starts_with(is_word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_server_might_act_on_is_never_varied() {
        let instructions = [
            ("q", "http://example.com/a"),
            ("q", "jdbc:h2:mem:test"),
            ("q", "db.example.com:5432"),
            ("q", "10.0.0.1"),
            ("q", "/etc/hosts"),
            ("q", r"C:\data\report.csv"),
            ("q", "report.csv"),
            ("q", "SELECT * FROM users"),
            ("smtpHost", "mail"),
            ("//input[@id='remote_url']", "somewhere"),
            ("cmd", "restart now"),
            ("cmd", "w"),
            ("Search by name or URL", "example.com/a"),
        ];
        for stroke in instructions {
            assert_ne!(roles(&[stroke]), [Role::Text], "{stroke:?}");
        }
    }

    #[test]
    fn free_text_is_varied_and_amounts_are_not() {
        for text in [
            "teapot",
            "12 Mill Lane",
            "a@example.com",
            "6085551023",
            "Select a size",
            "茶壶",
            "q",
            "茶",
        ] {
            assert_eq!(roles(&[("profile_passenger", text)]), [Role::Text], "{text}");
        }
        for text in ["", "3", "19.99", "2024-02-29", "12:30", "\n", "+", "ok\u{e007}"] {
            assert_eq!(roles(&[("field", text)]), [Role::Constrained], "{text:?}");
        }
    }

    #[test]
    fn a_plain_word_in_a_search_is_varied_whatever_else_its_label_mentions() {
        for stroke in
            [("Search by name or URL", "tea"), ("hostFilter", "q"), ("url", "Lhoundabcde")]
        {
            assert_eq!(roles(&[stroke]), [Role::Text], "{stroke:?}");
        }
    }

    #[test]
    fn a_login_stays_and_a_new_account_gets_a_new_name() {
        let login = [("email", "ann@example.com"), ("j_password", "secret")];
        assert_eq!(roles(&login), [Role::Login, Role::Password]);
        let sign_up = [("user", "ann"), ("password", "secret"), ("confirmPassword", "secret")];
        assert_eq!(roles(&sign_up), [Role::Text, Role::Password, Role::Password]);
    }
}
