//! Counts the rounds, alone or as leakhound says, and keeps to the policy for failed ones.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::plan::Plan;
use crate::values::Named;
use crate::{Result, http};

const MAX_ERROR_LENGTH: usize = 2000;

pub(crate) struct Rounds {
    pub(crate) number: u64,
    pub(crate) given: Named,
    start: Instant,
    error: Option<String>,
    errors: Vec<String>,
    failures_in_a_row: u32,
    is_over: bool,
}

impl Rounds {
    pub(crate) fn new() -> Self {
        let (given, errors, start) = (Named::new(), Vec::new(), Instant::now());
        Self { number: 0, given, start, error: None, errors, failures_in_a_row: 0, is_over: false }
    }

    /// Fails the round that is running, or the last one.
    pub(crate) fn fail(&mut self, error: &str) {
        self.errors.push(format!("round {}: {error}", self.number));
        self.error = Some(error.chars().take(MAX_ERROR_LENGTH).collect());
    }

    /// Ends the round that is running, and begins another if there is one.
    pub(crate) fn next(&mut self, plan: &Plan, values: &Named) -> Result<bool> {
        if !self.is_over {
            self.is_over = !match &plan.checkpoint {
                Some(url) => self.ask(url, values)?,
                None => self.goes_on(plan),
            };
            self.error = None;
            self.number += u64::from(!self.is_over);
        }
        Ok(!self.is_over)
    }

    pub(crate) fn conclude(&self, plan: &Plan) -> Result {
        let is_forgiven =
            plan.on_failure == "retry" && self.failures_in_a_row < 2 && self.error.is_none();
        match self.errors.last().filter(|_| !is_forgiven && plan.checkpoint.is_none()) {
            Some(last) => Err(format!(
                "{} of {} rounds failed, the last in {last}",
                self.errors.len(),
                self.number
            )),
            None => Ok(()),
        }
    }

    /// By version 1 of leakhound's checkpoint protocol.
    fn ask(&mut self, url: &str, values: &Named) -> Result<bool> {
        let status = match (self.number, &self.error) {
            (0, _) => "ready",
            (_, None) => "passed",
            _ => "failed",
        };
        let report = json!({ "protocol": 1, "round": self.number, "status": status, "error": self.error, "values": values });
        let (_, answer) = http::send("POST", url, &report)?;
        self.given = serde_json::from_value(answer["values"].clone()).unwrap_or_default();
        Ok(answer["action"] == "continue")
    }

    fn goes_on(&mut self, plan: &Plan) -> bool {
        if self.number > 0 {
            let who = if plan.users > 1 {
                format!("User {}, round", plan.user + 1)
            } else {
                "Round".into()
            };
            let outcome =
                self.error.as_ref().map_or("passed.".into(), |error| format!("failed: {error}"));
            println!("{who} {} {outcome}", self.number);
            self.failures_in_a_row =
                if self.error.is_some() { self.failures_in_a_row + 1 } else { 0 };
        }
        let has_more = match plan.seconds {
            Some(seconds) => self.start.elapsed().as_secs_f64() < seconds,
            None => Some(self.number) < plan.rounds,
        };
        match (plan.on_failure.as_str(), self.failures_in_a_row) {
            ("retry", 1) => true,
            ("continue", ..10) | (_, 0) => has_more || self.number == 0,
            _ => false,
        }
    }
}

/// Pauses as a user would.
pub(crate) fn think(plan: &Plan) {
    let [least, most] = plan.think_seconds;
    if plan.checkpoint.is_none() {
        std::thread::sleep(
            Duration::try_from_secs_f64(least + fastrand::f64() * (most - least))
                .unwrap_or_default(),
        );
    }
}
