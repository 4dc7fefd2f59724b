//! Passwords and tokens, which a stored routine takes from the environment.

use serde::Serializer;

use crate::round::Round;
use crate::routine::{Routine, Source};
use crate::sessions::{is_opaque, is_password_name, is_token_name};

/// Where a stored routine finds the password with which it signs in.
pub const PASSWORD_VARIABLE: &str = "LEAKHOUND_PASSWORD";
const GREETING_VARIABLE: &str = "LEAKHOUND_GREETING";

/// A password for a new account, which meets the usual rules. Each serial gives another.
pub fn made_up_password(serial: u64) -> String {
    scenario::shaped_like("Lh7!qwErty2x", serial)
}

impl Routine {
    /// Keeps a secret out of all that is stored, and gives the name of its slot.
    pub(crate) fn add_secret(&mut self, field: &str, text: &str, signs_in: bool) -> String {
        let words = field.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let variable = match (is_password_name(field), words.trim_matches('_')) {
            (true, _) => signs_in.then(|| PASSWORD_VARIABLE.into()),
            (false, "") => Some("LEAKHOUND_SECRET".into()),
            (false, words) => Some(format!("LEAKHOUND_{words}")),
        };
        let source = Source::Secret { variable, text: text.into() };
        let is_known = |(_, own): &(&String, &Source)| **own == source;
        let known = self.values.iter().find(is_known).map(|(name, _)| name.clone());
        let mut names = (1..).map(|number| format!("secret {number}"));
        let name = known
            .or_else(|| names.find(|name| !self.values.contains_key(name)))
            .unwrap_or_default();
        self.values.insert(name.clone(), source);
        name
    }

    /// Fills in what was left out when it was stored, by the names of environment variables. Gives
    /// the names for which `text_of` has nothing.
    pub fn fill_in_secrets(&mut self, text_of: impl Fn(&str) -> Option<String>) -> Vec<String> {
        let (mut missing, serial) = (Vec::new(), fastrand::u64(..));
        for source in self.values.values_mut() {
            match source {
                Source::Secret { variable: Some(variable), text } => match text_of(variable) {
                    Some(own) => *text = own,
                    None => missing.push(variable.clone()),
                },
                // It is the password of an account that the routine makes.
                Source::Secret { variable: None, text } => *text = made_up_password(serial),
                _ => {}
            }
        }
        let sockets = self.steps.iter_mut().filter_map(|step| step.socket.as_mut());
        for message in sockets.flat_map(|own| &mut own.greeting) {
            let variable =
                message.strip_prefix('$').filter(|own| own.starts_with(GREETING_VARIABLE));
            match variable.map(|own| text_of(own).ok_or(own.to_owned())) {
                Some(Ok(text)) => *message = text,
                Some(Err(variable)) => missing.push(variable),
                None => {}
            }
        }
        missing
    }
}

/// Leaves each message that proves who sends it to an environment variable.
pub(crate) fn store_greeting<S: Serializer>(greeting: &[String], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(greeting.iter().zip(1..).map(|(message, number)| {
        let words = || message.split(|c: char| c.is_whitespace() || "\"':,=&;".contains(c));
        let has_a_token = words().any(is_token_name) && words().any(is_opaque);
        match has_a_token || words().any(is_password_name) {
            true => format!("${GREETING_VARIABLE}_{number}"),
            false => message.clone(),
        }
    }))
}

impl Round {
    /// The text without the passwords, cookies and tokens that this round has sent.
    pub fn without_secrets(&self, text: &str) -> String {
        let values = self.values().into_iter();
        let named = values.filter(|(name, _)| is_password_name(name) || is_token_name(name));
        let mut text = named.fold(text.to_owned(), |text, (_, secret)| text.replace(&secret, "…"));
        let is_in_a_word = |c: char| c.is_ascii_alphanumeric() || "-_.+/".contains(c);
        let long: Vec<String> = text
            .split(|c| !is_in_a_word(c))
            .filter(|word| is_opaque(word))
            .map(Into::into)
            .collect();
        long.iter().for_each(|word| text = text.replace(word, "…"));
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_greeting_with_a_session_id_is_left_to_the_environment() {
        let greeting = ["join room 7", r#"{"sessionId": "7F3A9C1E5B2D48E6A0C4"}"#];
        let step = json!({
            "method": "GET", "target": ["/chat"], "expect": { "status": 101 }, "socket": { "greeting": greeting },
        });
        let stored = json!(serde_json::from_value::<Routine>(json!({ "steps": [step] })).unwrap());
        assert_eq!(
            stored["steps"][0]["socket"]["greeting"],
            json!([greeting[0], "$LEAKHOUND_GREETING_2"])
        );

        let mut read: Routine = serde_json::from_value(stored).unwrap();
        assert_eq!(read.fill_in_secrets(|_| None), ["LEAKHOUND_GREETING_2"]);
        read.fill_in_secrets(|_| Some("hello".into()));
        assert_eq!(read.steps[0].socket.as_ref().unwrap().greeting, [greeting[0], "hello"]);
    }
}
