use std::path::PathBuf;
use std::time::Duration;

use browser::Programs;
use url::Url;

/// Which app to test, and with what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The app's address. Without one, it is the first that a script opens.
    pub url: Option<Url>,
    /// The app's JVM. Without one, it is the process that listens on the address's port.
    pub pid: Option<u32>,
    /// A shell command that starts the app, which is stopped at the end.
    pub launch: Option<String>,
    /// For a JVM on another machine: where its dumps come from, and the bytes of its largest heap.
    pub remote: Option<(crate::DumpSource, u64)>,
    /// The headers and the certificate authorities that the app needs.
    pub access: traffic::Access,
    /// A Selenium Grid to take the browser from.
    pub webdriver: Option<Url>,
    /// Which part of the scripts is tested, from 1, and of how many.
    pub shard: Option<(usize, usize)>,
    /// Growth is passed over where its headline starts with one of these.
    pub ignore: Vec<String>,
    /// Whether an address that is not on loopback may be tested.
    pub allow_remote: bool,
    /// Other origins that the browser may reach.
    pub allowed_origins: Vec<Url>,
    /// The packages to count in. With none, the app's classes are recognised by their place.
    pub packages: Vec<String>,
    /// The Python that has selenium or playwright. Without one, it is the active environment's.
    pub python: Option<PathBuf>,
    /// The libraries of Java scripts. With none, Maven is asked.
    pub class_path: Vec<PathBuf>,
    /// The browser, if it is not on `PATH`.
    pub chromium: Option<PathBuf>,
    /// The driver, if it is not on `PATH`.
    pub chromedriver: Option<PathBuf>,
    /// Values to type.
    pub pool: Option<recombine::Pool>,
    /// The ranking model, in place of the built-in one.
    pub model: Option<leakpred::Model>,
    /// The time for a run that has no length of its own: 10 minutes by default.
    pub budget: Duration,
    /// The most rounds for a suspect whose code does not settle its verdict. Without it: 50,000, or 200 in the browser.
    pub rounds: Option<u64>,
    /// Whether a hunt takes the riskiest scripts first, as by default, or keeps their order.
    pub rank: bool,
    /// Whether requests are repeated without the browser. They are by default.
    pub amplify: bool,
    /// Whether requests that only read are also sent with new ids and query values, as by default.
    pub vary_addresses: bool,
    /// Whether `Accept-Language` and `User-Agent` get new values, as by default.
    pub vary_headers: bool,
    /// Whether actions are also sent with bad values, several at once, and by a client that hangs
    /// up, as by default.
    pub provoke: bool,
    /// The rate for which a leak's time to exhaustion is given: 1 by default.
    pub rounds_per_second: f64,
    /// The time after which a round counts as hung: 5 minutes by default.
    pub round_timeout: Duration,
    /// Whether the dumps are kept in the run's folder.
    pub keep_dumps: bool,
    /// Whether a hunt explores the app although it has scripts. With none, it always does.
    pub explore: bool,
    /// The file or the address of an OpenAPI spec, whose operations a hunt tests.
    pub openapi: Option<String>,
    /// A shell command that a hunt runs once, to test the requests that it sends.
    pub capture: Option<String>,
    /// The [catalogues](crate::CATALOGUE) of earlier hunts, which need not exist. A hunt with no
    /// script starts from one of them if the app has not changed since.
    pub catalogues: Vec<PathBuf>,
    /// Whether it looks for actions although the app has not changed.
    pub searches_anew: bool,
    /// The actions that may stay untested. For any other, such a hunt searches anew.
    pub accepted_untested: Vec<String>,
    /// The holders of leaks that have been accepted. A hunt confirms them in fewer rounds.
    pub accepted_holders: Vec<String>,
    /// A dump or a stored run. A hunt then passes over all growth but that of its suspects.
    pub suspects_from: Option<PathBuf>,
    /// The bytes of the largest heap of the JVM that some dumps are from.
    pub max_heap: Option<u64>,
    /// The most of the time for which a watched app is paused: 0.03 by default.
    pub share_of_pauses: f64,
    /// How an exploration signs in.
    pub login: Option<explore::Login>,
    /// The environment variable with a regression test's password, if not `LEAKHOUND_PASSWORD`.
    pub password_variable: Option<String>,
    /// Patterns of controls that an exploration skips.
    pub avoid: Vec<String>,
    /// Patterns of controls that it uses although they look dangerous.
    pub allow: Vec<String>,
    /// How it chooses actions.
    pub strategy: explore::Strategy,
    /// How many browsers it uses at once: one by default.
    pub browsers: u32,
    /// Its seed, if not a random one.
    pub seed: Option<u64>,
    /// How it finds elements.
    pub discovery: uaes::Options,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            url: None,
            pid: None,
            launch: None,
            remote: None,
            access: traffic::Access::default(),
            webdriver: None,
            shard: None,
            ignore: Vec::new(),
            allow_remote: false,
            allowed_origins: Vec::new(),
            packages: Vec::new(),
            python: None,
            class_path: Vec::new(),
            chromium: None,
            chromedriver: None,
            pool: None,
            model: None,
            budget: Duration::from_secs(10 * 60),
            rounds: None,
            rank: true,
            amplify: true,
            vary_addresses: true,
            vary_headers: true,
            provoke: true,
            rounds_per_second: 1.0,
            round_timeout: Duration::from_secs(5 * 60),
            keep_dumps: false,
            explore: false,
            openapi: None,
            capture: None,
            catalogues: Vec::new(),
            searches_anew: false,
            accepted_untested: Vec::new(),
            accepted_holders: Vec::new(),
            suspects_from: None,
            max_heap: None,
            share_of_pauses: 0.03,
            login: None,
            password_variable: None,
            avoid: Vec::new(),
            allow: Vec::new(),
            strategy: explore::Strategy::default(),
            browsers: 1,
            seed: None,
            discovery: uaes::Options::default(),
        }
    }
}

impl Options {
    pub(crate) fn programs(&self) -> Result<Programs, browser::Error> {
        let local = || Programs::find(self.chromium.as_deref(), self.chromedriver.as_deref());
        let mut programs = self.webdriver.clone().map(Programs::remote).map_or_else(local, Ok)?;
        programs.proxy_key = traffic::proxy_key();
        Ok(programs)
    }

    pub(crate) fn ignores(&self, headline: &str) -> bool {
        self.ignore.iter().any(|start| headline.starts_with(start))
    }

    pub(crate) fn guard(&self) -> explore::Guard {
        explore::Guard::new(&self.avoid, &self.allow)
    }

    pub(crate) fn exploring(&self, url: &Url, programs: Programs) -> explore::Options {
        let mut own = explore::Options::new(url.clone(), programs);
        (own.allowed_origins, own.pool) = (self.allowed_origins.clone(), self.pool.clone());
        (own.login, own.avoid, own.allow) =
            (self.login.clone(), self.avoid.clone(), self.allow.clone());
        (own.strategy, own.seed) = (self.strategy, self.seed.unwrap_or(own.seed));
        (own.discovery, own.access) = (self.discovery.clone(), self.access.clone());
        own.browsers = self.browsers;
        own
    }
}
