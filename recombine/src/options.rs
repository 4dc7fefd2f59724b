use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use crate::Pool;

/// How long a test loops when it runs alone. Under leakhound, leakhound decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// This many rounds.
    Rounds(u64),
    /// Until this time has passed.
    Duration(Duration),
}

/// What a test that runs alone does after a failed round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnFailure {
    /// It ends, and fails.
    #[default]
    Stop,
    /// It goes on in a new session, and fails only if two rounds in a row do.
    Retry,
    /// It goes on unless ten in a row fail, and fails at its end.
    Continue,
}

/// What to make of the scripts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// 100 rounds by default.
    pub length: Length,
    /// Values to type. Free text that has no column gets generated values.
    pub pool: Option<Pool>,
    /// Whether a pool that names no field feeds the free texts in order. It does by default.
    pub pool_by_position: bool,
    /// How often each script runs in a round, in their order. The default is once.
    pub weights: Vec<u32>,
    /// The only script's steps to loop, from 1. Those before and after them run once.
    pub steps: Option<RangeInclusive<usize>>,
    /// The pause after each script is drawn from this.
    pub think_time: RangeInclusive<Duration>,
    /// What follows a failed round.
    pub on_failure: OnFailure,
    /// How many run at once, each with a browser and values of its own.
    pub users: u32,
    /// Whether a login is skipped in a session that has had it, as by default.
    pub signs_in_once: bool,
    /// The address that takes the place of the first one in each script.
    pub base_url: Option<Url>,
    /// A Selenium Grid, at which the test gets its browsers when it runs alone.
    pub webdriver: Option<Url>,
    /// Makes the generated values the same in each run.
    pub seed: Option<u64>,
    /// Folders and jars for Java scripts, in place of what Maven finds.
    pub class_path: Vec<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            length: Length::Rounds(100),
            pool: None,
            pool_by_position: true,
            weights: Vec::new(),
            steps: None,
            think_time: Duration::ZERO..=Duration::ZERO,
            on_failure: OnFailure::Stop,
            users: 1,
            signs_in_once: true,
            base_url: None,
            webdriver: None,
            seed: None,
            class_path: Vec::new(),
        }
    }
}
