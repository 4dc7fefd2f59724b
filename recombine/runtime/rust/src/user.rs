//! What one user has, and the answers to a running script's requests.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::plan::Plan;
use crate::rounds::{Rounds, think};
use crate::session::Session;
use crate::values::Values;
use crate::{Result, http};

pub(crate) struct User {
    pub(crate) plan: Plan,
    pub(crate) values: Values,
    pub(crate) rounds: Rounds,
    pub(crate) session: Session,
    pub(crate) browser: Browser,
}

impl User {
    pub(crate) fn new(plan: Plan) -> Self {
        let values = Values::new(plan.values.clone(), plan.seed.clone().unwrap_or_default());
        let browser = Browser::new(&plan);
        Self { plan, values, rounds: Rounds::new(), session: Session::default(), browser }
    }

    pub(crate) fn next_round(&mut self) -> Result<bool> {
        self.rounds.next(&self.plan, &self.values.current)
    }

    pub(crate) fn choose_values(&mut self, repetition: u64) {
        let heaviest = self.plan.scripts.iter().map(|script| script.weight).max().unwrap_or(1);
        let turn = (self.rounds.number - 1) * heaviest + repetition;
        self.values.choose(turn * self.plan.users + self.plan.user, &self.rounds.given);
    }

    /// The status and the body of the answer.
    pub(crate) fn answer(
        &mut self,
        script: usize,
        method: &str,
        path: &str,
        mut body: Value,
    ) -> Result<(u16, Value)> {
        let value = match (method, &path.splitn(3, '/').collect::<Vec<_>>()[..]) {
            (_, ["leakhound", question]) => self.answer_copy(script, question, &body)?,
            ("POST", ["session"]) => {
                let description = self.browser.lend()?;
                self.session.take(&self.browser).map(|()| description)?
            }
            ("DELETE", ["session", _]) => {
                self.browser.take_back();
                Value::Null
            }
            ("DELETE", ["session", _, "window"]) if self.browser.windows()?.len() == 1 => json!([]),
            ("GET", ["session", _, "url"]) => {
                self.session.current_address(&self.browser, self.plan.base_url.as_deref())?.into()
            }
            (_, ["session", _, command]) => {
                if let (&"url", Some(url)) = (command, body["url"].as_str()) {
                    body["url"] = self.session.opening(url, self.plan.base_url.as_deref()).into();
                }
                return http::send(method, &self.browser.address(command)?, &body);
            }
            _ => json!({ "ready": true, "message": "" }),
        };
        Ok((200, json!({ "value": value })))
    }

    fn answer_copy(&mut self, script: usize, question: &str, body: &Value) -> Result<Value> {
        let script = &mut self.plan.scripts[script];
        let account = script.login.as_deref().filter(|_| !script.needs_new_session);
        let text = body["text"].as_str().unwrap_or_default();
        let names: Vec<&str> =
            body["names"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        Ok(match (question, account) {
            ("vary", _) => self.values.replace(text, &names, str::to_owned).into(),
            ("vary_address", _) => {
                let (origin, rest) = http::split_origin(text);
                let encode = |value: &str| utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
                (origin.to_owned() + &self.values.replace(rest, &names, encode)).into()
            }
            ("signs_in", _) => self.session.needs_login(&self.browser, account)?.into(),
            ("signed_in", Some(account)) => self.session.note_login(&self.browser, account)?.into(),
            ("again", _) if self.plan.checkpoint.is_none() => {
                script.has_passed = true;
                think(&self.plan);
                let goes_on = self.next_round()?;
                self.choose_values(0);
                goes_on.into()
            }
            _ => Value::Null,
        })
    }
}
