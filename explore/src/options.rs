use std::path::PathBuf;
use std::time::Duration;

use browser::Programs;
use url::Url;

use crate::Strategy;

/// What to explore, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The start page.
    pub url: Url,
    /// The browser and its driver.
    pub programs: Programs,
    /// Other origins that pages may load from and lead to.
    pub allowed_origins: Vec<Url>,
    /// The headers and the certificate authorities that the app needs.
    pub access: traffic::Access,
    /// What the round trips are for.
    pub purpose: Purpose,
    /// The most time to spend: a minute by default.
    pub budget: Option<Duration>,
    /// The number of actions to take. Without it, the exploration ends when it finds nothing new.
    pub events: Option<u64>,
    /// How actions are chosen.
    pub strategy: Strategy,
    /// How many browsers work at once: one by default. With more, a seed does not repeat a run.
    pub browsers: u32,
    /// Decides every choice and every value.
    pub seed: u64,
    /// How to sign in.
    pub login: Option<Login>,
    /// Controls whose name or address has one of these are skipped. `*` stands for any text.
    pub avoid: Vec<String>,
    /// Controls that match one of these are used, although they look dangerous.
    pub allow: Vec<String>,
    /// Values to type, by their field's name.
    pub pool: Option<recombine::Pool>,
    /// How elements are found.
    pub discovery: uaes::Options,
}

/// What the round trips are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To take each action again. Faults are confirmed, and the trips are tried if there is time.
    Testing,
    /// To be looped: only actions that reach the server, with valid values, and few of a kind.
    /// Each link of a menu and each form is tried once, and then the exploration ends.
    Looping,
}

/// How to sign in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Login {
    /// Play this scenario.
    Scenario(PathBuf),
    /// Fill in the first login form that is met.
    Password {
        /// What to type before the password.
        user: String,
        /// The environment variable that has the password.
        variable: String,
    },
}

impl Options {
    /// The defaults, with a random seed.
    pub fn new(url: Url, programs: Programs) -> Self {
        Self {
            url,
            programs,
            allowed_origins: Vec::new(),
            access: traffic::Access::default(),
            purpose: Purpose::Testing,
            budget: Some(Duration::from_secs(60)),
            events: None,
            strategy: Strategy::default(),
            browsers: 1,
            seed: fastrand::u32(..).into(),
            login: None,
            avoid: Vec::new(),
            allow: Vec::new(),
            pool: None,
            discovery: uaes::Options::default(),
        }
    }

    pub(crate) fn is_looping(&self) -> bool {
        self.purpose == Purpose::Looping
    }

    pub(crate) fn origins(&self) -> Vec<Url> {
        std::iter::once(&self.url).chain(&self.allowed_origins).cloned().collect()
    }

    pub(crate) fn is_inside(&self, url: &Url) -> bool {
        std::iter::once(&self.url)
            .chain(&self.allowed_origins)
            .any(|own| own.origin() == url.origin())
    }
}
