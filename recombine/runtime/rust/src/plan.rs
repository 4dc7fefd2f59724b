//! leakhound_plan.json, and what the environment adds to it.

use std::env;
use std::path::Path;

use serde::Deserialize;

use crate::Result;
use crate::script::Script;
use crate::values::Variable;

#[derive(Clone, Deserialize)]
pub(crate) struct Plan {
    pub(crate) scripts: Vec<Script>,
    pub(crate) values: Vec<Variable>,
    pub(crate) rounds: Option<u64>,
    pub(crate) seconds: Option<f64>,
    pub(crate) think_seconds: [f64; 2],
    pub(crate) on_failure: String,
    pub(crate) users: u64,
    pub(crate) base_url: Option<String>,
    pub(crate) webdriver: Option<String>,
    pub(crate) seed: Option<String>,
    #[serde(skip)]
    pub(crate) checkpoint: Option<String>,
    #[serde(skip)]
    pub(crate) user: u64,
}

impl Plan {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let file = folder.join("leakhound_plan.json");
        let problem = |error: &dyn std::fmt::Display| format!("{}: {error}", file.display());
        let text = std::fs::read_to_string(&file).map_err(|error| problem(&error))?;
        let mut plan: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| problem(&error))?;
        // A second run against the same app must type new values too, unless it is told not to.
        plan.seed =
            env::var("LEAKHOUND_SEED").ok().or(plan.seed).or(Some(fastrand::u64(..).to_string()));
        plan.checkpoint = env::var("LEAKHOUND_CHECKPOINT").ok();
        Ok(plan)
    }
}
