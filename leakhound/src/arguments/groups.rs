//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use url::Url;

use crate::connection::Connection;
use crate::parsers::{address, duration, heap_size, rate};

#[derive(Args)]
#[group(multiple = false)]
pub struct Length {
    /// Loop this many rounds
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub rounds: Option<u64>,
    /// Loop for this long, such as 30m or 8h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub duration: Option<Duration>,
}

/// How to reach the JVM, and what to drive the app with.
#[derive(Args)]
pub struct Hunting {
    /// The app's JVM [default: the process that listens on the address's port]
    #[arg(long, conflicts_with = "launch", value_parser = value_parser!(u32).range(1..))]
    pub pid: Option<u32>,
    /// Start the app with this shell command, and stop it at the end
    #[arg(long, value_name = "CMD")]
    pub launch: Option<String>,
    /// For a JVM elsewhere: an address that answers with a dump, such as Actuator's heapdump
    #[arg(long, value_name = "URL", value_parser = address, conflicts_with_all = ["pid", "dump_command"])]
    pub dump_url: Option<Url>,
    /// Or a shell command that prints a dump
    #[arg(long, value_name = "CMD", conflicts_with = "pid")]
    pub dump_command: Option<String>,
    /// That JVM's -Xmx, such as 2g, so that the rounds do not fill it
    #[arg(long, value_name = "SIZE", value_parser = heap_size)]
    pub max_heap: Option<u64>,
    /// Pass over growth in the classes or fields whose full name starts so; may be repeated
    #[arg(long, value_name = "PREFIX", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub ignore: Vec<String>,
    /// The time to spend, such as 90s or 1h [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub budget: Option<Duration>,
    /// Run every round in the browser; do not repeat its requests without it
    #[arg(long)]
    pub no_amplify: bool,
    /// Send only the ids and query values that the browser sent
    #[arg(long)]
    pub no_vary_addresses: bool,
    /// Send only the browser's own headers
    #[arg(long)]
    pub no_vary_headers: bool,
    /// Send no bad values and no races, and hang up on no download or upload
    #[arg(long)]
    pub no_provoke: bool,
    /// The rounds in production, for the time to exhaustion: 5/s, 20/m, 300/h or 1000/d [default: 1/s]
    #[arg(long, value_parser = rate)]
    pub rate: Option<f64>,
    #[command(flatten)]
    pub access: Access,
    /// A Java package of the app's own code; may be repeated [default: recognised]
    #[arg(long, value_name = "NAME")]
    pub package: Vec<String>,
    /// The Python that has selenium or playwright [default: the active environment's]
    #[arg(long, value_name = "PROGRAM")]
    pub python: Option<PathBuf>,
    /// The libraries of Java scripts, as `java` takes them [default: what Maven finds]
    #[arg(long, value_name = "PATH")]
    pub class_path: Option<String>,
    /// The time after which a round counts as hung [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub round_timeout: Option<Duration>,
    /// Keep the heap dumps in the run's folder; they hold the app's secrets
    #[arg(long)]
    pub keep_dumps: bool,
}

/// Where the browser may go, and what it types.
#[derive(Args)]
pub struct Access {
    /// Test an address that is not on loopback
    #[arg(long)]
    pub allow_remote: bool,
    /// Let the browser reach this origin too; may be repeated
    #[arg(long, value_name = "URL", value_parser = address)]
    pub allow_origin: Vec<Url>,
    /// Values to type: CSV or JSON, with columns named after the fields
    #[arg(long, value_name = "FILE")]
    pub pool: Option<PathBuf>,
    #[command(flatten)]
    pub programs: Programs,
}

#[derive(Args, Clone)]
pub struct Programs {
    /// The browser [default: found on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub chromium: Option<PathBuf>,
    /// Its driver [default: found on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub chromedriver: Option<PathBuf>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
#[command(next_help_heading = "Exploring")]
pub struct Exploring {
    /// Sign in by playing this scenario
    #[arg(long, value_name = "SCENARIO", conflicts_with = "user")]
    pub login: Option<PathBuf>,
    /// Sign in as this user, with the password in LEAKHOUND_PASSWORD
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
    /// Skip controls whose name or address has this, where * is any text; may be repeated
    #[arg(long, value_name = "PATTERN")]
    pub avoid: Vec<String>,
    /// Use controls that match this, although they look dangerous; may be repeated
    #[arg(long, value_name = "PATTERN")]
    pub allow: Vec<String>,
    /// Explore with this many browsers at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=32))]
    pub browsers: u32,
    /// The same seed on the same app gives the same actions [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// The app's sources, for the lines in the report; may be repeated
    #[arg(long, value_name = "DIR")]
    pub source: Vec<PathBuf>,
    /// An earlier run, or a file from `accept`; only what is new, worse or no longer tested fails this run
    #[arg(long, value_name = "RUN|FILE.toml")]
    pub baseline: Option<PathBuf>,
    /// Also write the page, the result, JUnit XML, SARIF and Markdown into this folder
    #[arg(long, value_name = "DIR")]
    pub reports: Option<PathBuf>,
}

impl Reporting {
    pub fn into_folder(reports: Option<PathBuf>) -> Self {
        Self { reports, ..Self::default() }
    }
}
