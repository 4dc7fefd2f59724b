//! Makes a routine that was learned from another program's rounds fit to be stored.

use crate::round::Round;
use crate::routine::Routine;
use crate::sessions::{is_password_name, is_token_name, names_a_sign_in};
use crate::text::{Encoding, Text};

impl Routine {
    /// Leaves the passwords, tokens and cookies that `round` has sent to the environment.
    pub fn leave_out_secrets_of(&mut self, round: &Round) {
        let is_secret = |name: &str| is_password_name(name) || is_token_name(name);
        let mut values = round.values();
        values.retain(|(name, text)| is_secret(name) && !text.is_empty());
        for at in 0..self.steps.len() {
            let mut step = self.steps[at].clone();
            for (name, text) in &mut step.headers {
                let whole = text.fill(|_| None).ok();
                if let Some(whole) = whole.filter(|_| is_secret(name) || name == "cookie") {
                    *text = Text::default();
                    text.push_slot(&self.add_secret(name, &whole, true), Encoding::Plain);
                }
            }
            let signs_in = names_a_sign_in(&step.name());
            for (field, secret) in &values {
                let spellings = [("=", Encoding::Form), ("=", Encoding::Plain)]
                    .into_iter()
                    .chain([("\"", Encoding::Json), ("\n", Encoding::Plain)]);
                for (before, encoding) in spellings {
                    let spelled = encoding.encode(secret);
                    let has_it = |text: &&mut Text| {
                        let whole = text.fill(|_| Some("\0")).unwrap_or_default();
                        whole.contains(&format!("{before}{spelled}"))
                    };
                    let texts = [&mut step.target, &mut step.body].into_iter();
                    for text in texts.chain(step.headers.values_mut()).filter(has_it) {
                        let slot = self.add_secret(field, secret, signs_in);
                        text.put_slot(before, &spelled, &slot, encoding);
                    }
                }
            }
            step.probes.clear();
            self.steps[at] = step;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Use;

    #[test]
    fn no_password_token_or_cookie_is_stored() {
        let body = r#"{"user": "ann", "password": "open \"sesame\""}"#;
        let request = format!(
            "POST /login?api_key=k%2B1234 HTTP/1.1\r\nAuthorization: Basic YW5u\r\n\
             Cookie: own=crumbs\r\nContent-Type: application/json\r\n\r\n{body}"
        );
        let mut round = Round::default();
        round.add_bytes(request.as_bytes(), b"HTTP/1.1 200 OK\r\n\r\n");
        let rounds = [round.clone(), round];
        let mut routine = Routine::learn(&rounds, &|all| vec![Use::Fixed; all.len()]).unwrap();

        routine.leave_out_secrets_of(&rounds[0]);

        let stored = serde_json::to_string(&routine).unwrap();
        for secret in ["sesame", "1234", "YW5u", "crumbs"] {
            assert!(!stored.contains(secret), "{stored}");
        }
        let mut variables =
            serde_json::from_str::<Routine>(&stored).unwrap().fill_in_secrets(|_| None);
        variables.sort();
        let expected = ["API_KEY", "AUTHORIZATION", "COOKIE", "PASSWORD"];
        assert_eq!(variables, expected.map(|own| format!("LEAKHOUND_{own}")));
    }
}
