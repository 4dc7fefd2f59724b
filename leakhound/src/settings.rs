//! `leakhound.toml`, and the flags that win over it.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use explore::Login;
use hunt::DumpSource;
use serde::Deserialize;
use traffic::{PASSWORD_VARIABLE, Proxy};
use url::Url;

use crate::arguments::{Access, Exploring, Hunting, Programs};
use crate::connection::Connection;
use crate::files;
use crate::parsers::{address, duration, heap_size, rate};

const DEFAULT_FILE: &str = "leakhound.toml";
const FORMAT_VERSION: u64 = 1;

/// The keys are the flags' names, with hyphens or underscores.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(alias = "format-version")]
    format_version: u64,
    out: Option<PathBuf>,
    budget: Option<String>,
    #[serde(alias = "round-timeout")]
    round_timeout: Option<String>,
    launch: Option<String>,
    pub rate: Option<String>,
    #[serde(alias = "no-amplify")]
    no_amplify: bool,
    #[serde(alias = "no-vary-addresses")]
    no_vary_addresses: bool,
    #[serde(alias = "no-vary-headers")]
    no_vary_headers: bool,
    #[serde(alias = "no-provoke")]
    no_provoke: bool,
    #[serde(alias = "allow-remote")]
    allow_remote: bool,
    #[serde(alias = "allow-origin")]
    allow_origin: Vec<String>,
    pub package: Vec<String>,
    #[serde(alias = "keep-dumps")]
    keep_dumps: bool,
    python: Option<PathBuf>,
    #[serde(alias = "class-path")]
    class_path: Vec<PathBuf>,
    chromium: Option<PathBuf>,
    chromedriver: Option<PathBuf>,
    pub firefox: Option<PathBuf>,
    pub geckodriver: Option<PathBuf>,
    class: Vec<String>,
    #[serde(alias = "test-id-attribute")]
    test_id_attribute: Option<String>,
    pub pool: Option<PathBuf>,
    pub model: Option<PathBuf>,
    pub source: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub reports: Option<PathBuf>,
    pub ignore: Vec<String>,
    pub openapi: Option<String>,
    ca: Option<PathBuf>,
    header: Vec<String>,
    #[serde(alias = "basic-auth")]
    basic_auth: Option<String>,
    webdriver: Option<String>,
    #[serde(alias = "proxy-address")]
    proxy_address: Option<IpAddr>,
    #[serde(alias = "dump-url")]
    dump_url: Option<String>,
    #[serde(alias = "dump-command")]
    dump_command: Option<String>,
    #[serde(alias = "max-heap")]
    max_heap: Option<String>,
    login: Option<PathBuf>,
    user: Option<String>,
    #[serde(alias = "password-env")]
    password_env: Option<String>,
    /// Known only so that it can be refused without being shown.
    password: Option<toml::Value>,
    avoid: Vec<String>,
    allow: Vec<String>,
}

impl Settings {
    pub fn load(file: Option<&Path>, out: Option<PathBuf>) -> anyhow::Result<Self> {
        let file = file.or(Some(Path::new(DEFAULT_FILE)).filter(|default| default.exists()));
        let mut settings = file.map(Self::read).transpose()?.unwrap_or_default();
        settings.out = out.or(settings.out);
        Ok(settings)
    }

    fn read(file: &Path) -> anyhow::Result<Self> {
        let mut settings: Self = files::read(file, |text| toml::from_str(text))?;
        if settings.format_version > FORMAT_VERSION {
            bail!(
                "{} has format version {}, which needs a newer leakhound",
                file.display(),
                settings.format_version
            );
        }
        if settings.password.is_some() {
            bail!(
                "{} has a password; put it into the environment variable {PASSWORD_VARIABLE}, or into one that `password_env` names",
                file.display()
            );
        }
        // A path is meant from the file's folder, and a program's bare name from `PATH`.
        let programs = [
            &mut settings.python,
            &mut settings.chromium,
            &mut settings.chromedriver,
            &mut settings.firefox,
            &mut settings.geckodriver,
        ];
        let programs =
            programs.into_iter().flatten().filter(|program| program.components().count() > 1);
        let files = [
            &mut settings.out,
            &mut settings.pool,
            &mut settings.model,
            &mut settings.login,
            &mut settings.baseline,
            &mut settings.reports,
            &mut settings.ca,
        ];
        let lists = settings.class_path.iter_mut().chain(&mut settings.source);
        for path in programs.chain(files.into_iter().flatten()).chain(lists) {
            *path = file.with_file_name("").join(&path);
        }
        for name in settings.openapi.iter_mut().filter(|name| !name.contains("://")) {
            *name = file.with_file_name("").join(&name).display().to_string();
        }
        Ok(settings)
    }

    pub fn out(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new("leakhound-out"))
    }

    /// The browser and its driver.
    fn programs(&self, flags: Programs) -> (Option<PathBuf>, Option<PathBuf>) {
        (flags.chromium.or(self.chromium.clone()), flags.chromedriver.or(self.chromedriver.clone()))
    }

    pub fn discovery(
        &self,
        classes: &[String],
        test_id_attribute: Option<&String>,
    ) -> uaes::Options {
        let mut options = uaes::Options::default();
        let classes = if classes.is_empty() { &self.class } else { classes };
        // People write a class as a selector, and several as a list.
        let classes = classes.iter().flat_map(|classes| classes.split(','));
        options.classes =
            classes.map(|class| class.trim().trim_start_matches('.').into()).collect();
        let attribute = test_id_attribute.or(self.test_id_attribute.as_ref());
        options.test_id_attribute = attribute.map(|name| name.trim().to_ascii_lowercase());
        options
    }

    pub fn class_path(&self, flag: Option<&str>) -> Vec<PathBuf> {
        let entries = flag.map(|own| std::env::split_paths(own.trim()));
        let given = entries.map(|all| all.filter(|entry| !entry.as_os_str().is_empty()).collect());
        given.unwrap_or_else(|| self.class_path.clone())
    }

    pub fn password_variable(&self) -> &str {
        self.password_env.as_deref().unwrap_or(PASSWORD_VARIABLE)
    }

    pub fn webdriver(&self, flag: Option<&Url>) -> anyhow::Result<Option<Url>> {
        let own = || self.webdriver.as_ref().map(|text| setting("webdriver", text, address));
        flag.cloned().map(Ok).or_else(own).transpose()
    }

    pub fn connection(&self, flags: &Connection) -> Connection {
        let mut all = flags.clone();
        all.ca = all.ca.or(self.ca.clone());
        all.header = [&self.header[..], &flags.header].concat();
        all.basic_auth = all.basic_auth.or(self.basic_auth.clone());
        all.proxy_address = all.proxy_address.or(self.proxy_address);
        all
    }

    /// Chromium for one app, with the proxy that lets it in if it needs one.
    pub fn browser_for(
        &self,
        app: &Url,
        flags: Programs,
    ) -> anyhow::Result<(browser::Programs, Option<Proxy>)> {
        let connection = self.connection(&flags.connection);
        let (chromium, chromedriver) = self.programs(flags);
        let local = || browser::Programs::find(chromium.as_deref(), chromedriver.as_deref());
        let grid = self.webdriver(connection.webdriver.as_ref())?;
        let mut programs = grid.map(browser::Programs::remote).map_or_else(local, Ok)?;
        let proxy = connection.let_in(app, &mut programs)?;
        Ok((programs, proxy))
    }

    pub fn add_exploring(&self, flags: Exploring, options: &mut hunt::Options) {
        let with_password =
            |user| Login::Password { user, variable: self.password_variable().into() };
        let login = |file: Option<PathBuf>, user: Option<String>| {
            file.map(Login::Scenario).or(user.map(with_password))
        };
        let given = login(flags.login, flags.user);
        options.explore |= given.is_some();
        options.login = given.or(login(self.login.clone(), self.user.clone()));
        options.avoid = [&flags.avoid[..], &self.avoid].concat();
        options.allow = [&flags.allow[..], &self.allow].concat();
        options.browsers = flags.browsers;
        (options.seed, options.discovery) = (flags.seed, self.discovery(&[], None));
    }

    pub fn access(&self, flags: Access) -> anyhow::Result<hunt::Options> {
        let mut options = hunt::Options::default();
        options.allow_remote = flags.allow_remote || self.allow_remote;
        options.allowed_origins = flags.allow_origin;
        for origin in &self.allow_origin {
            options.allowed_origins.push(setting("allow_origin", origin, address)?);
        }
        let connection = self.connection(&flags.programs.connection);
        (options.access, options.webdriver) =
            (connection.access()?, self.webdriver(connection.webdriver.as_ref())?);
        (options.chromium, options.chromedriver) = self.programs(flags.programs);
        let pool = flags.pool.as_ref().or(self.pool.as_ref());
        options.pool = pool.map(|pool| files::read_pool(pool)).transpose()?;
        Ok(options)
    }

    fn remote(&self, flags: &Hunting) -> anyhow::Result<Option<(DumpSource, u64)>> {
        let source = |url: Option<Url>, command: &Option<String>| {
            url.map(DumpSource::Url).or(command.clone().map(DumpSource::Command))
        };
        let url =
            self.dump_url.as_ref().map(|text| setting("dump_url", text, address)).transpose()?;
        let own = source(url, &self.dump_command).filter(|_| flags.pid.is_none());
        let Some(source) = source(flags.dump_url.clone(), &flags.dump_command).or(own) else {
            return Ok(None);
        };
        let size =
            self.max_heap.as_ref().map(|text| setting("max_heap", text, heap_size)).transpose()?;
        let size = flags.max_heap.or(size).context(
            "give the remote JVM's -Xmx with --max-heap, so that the rounds do not fill it",
        )?;
        Ok(Some((source, size)))
    }

    pub fn options(&self, flags: Hunting) -> anyhow::Result<hunt::Options> {
        let remote = self.remote(&flags)?;
        let mut options = self.access(flags.access)?;
        (options.remote, options.ignore) = (remote, [&flags.ignore[..], &self.ignore].concat());
        (options.pid, options.password_variable) = (flags.pid, self.password_env.clone());
        options.launch = flags.launch.or(self.launch.clone().filter(|_| flags.pid.is_none()));
        options.packages =
            if flags.package.is_empty() { self.package.clone() } else { flags.package };
        options.python = flags.python.or(self.python.clone());
        options.class_path = self.class_path(flags.class_path.as_deref());
        options.keep_dumps = flags.keep_dumps || self.keep_dumps;
        let time = |key, text: &Option<String>| {
            text.as_ref().map(|text| setting(key, text, duration)).transpose()
        };
        options.budget = flags.budget.or(time("budget", &self.budget)?).unwrap_or(options.budget);
        options.amplify = !(flags.no_amplify || self.no_amplify);
        options.vary_addresses = !(flags.no_vary_addresses || self.no_vary_addresses);
        options.vary_headers = !(flags.no_vary_headers || self.no_vary_headers);
        options.provoke = !(flags.no_provoke || self.no_provoke);
        let own_rate = self.rate.as_ref().map(|text| setting("rate", text, rate)).transpose()?;
        options.rounds_per_second = flags.rate.or(own_rate).unwrap_or(options.rounds_per_second);
        let round_timeout = flags.round_timeout.or(time("round_timeout", &self.round_timeout)?);
        options.round_timeout = round_timeout.unwrap_or(options.round_timeout);
        Ok(options)
    }
}

fn setting<T>(key: &str, text: &str, parse: fn(&str) -> Result<T, String>) -> anyhow::Result<T> {
    parse(text)
        .map_err(|why| anyhow!(why))
        .with_context(|| format!("the setting {key} is `{text}`"))
}
