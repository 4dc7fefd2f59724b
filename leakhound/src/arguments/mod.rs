//! The command line. Its spellings are a contract with users' scripts.

mod groups;
mod recombine;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use url::Url;

use crate::parsers::{address, duration, heap_size, shard, viewport};
pub use groups::{Access, Exploring, Hunting, Length, Programs, Reporting};
pub use recombine::{Mix, Policy, Recombine};

const EXIT_STATUS: &str = "Exit status, the first that applies: 2 wrong use or set-up; 1 a leak, a fault or a failed replay; \
                           3 something inconclusive, failed or untested; otherwise 0.";

/// Finds the user action and the field that leak memory in a Java web app.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// The folder that runs are written under [default: leakhound-out]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The settings file [default: leakhound.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find the actions that leak, and the fields that hold what they leak
    Hunt(Hunt),
    /// List the elements of pages that a user can act on, with locators
    Discover(Discover),
    /// Use an app as a tester would, with no script, and report its faults
    Explore(Explore),
    /// Write down what you do in a browser, as a scenario
    Record(Record),
    /// Play a scenario, and heal it where the app has changed
    Replay(Replay),
    /// Write a scenario as a test for another tool
    Export(Export),
    /// Measure each script's features
    Profile(Profile),
    /// Learn a ranking model from labelled features
    Train(Train),
    /// Order scripts by their risk of leaking
    Rank(Rank),
    /// Join scripts into one test that loops them with new values
    Recombine(Recombine),
    /// Loop one script and judge what grows
    Soak(Soak),
    /// Judge what grows in a JVM under traffic that others send
    Watch(Watch),
    /// Tell what fills a heap dump, or what grows over several of one JVM
    Heap(Heap),
    /// Render a stored run again, or compare it with another
    Report(Render),
    /// Add a run's leaks and actions to the baseline file, so that only a change for the worse fails later runs
    Accept(Accept),
    /// Serve a workbench for the current folder, to use in a browser
    Ui(Ui),
    /// Check the browser, Python and, if it is named, the JVM
    Doctor(Doctor),
    /// Print the script that completes leakhound's commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Hunt {
    /// The app's address, such as http://localhost:8080
    #[arg(value_parser = address)]
    pub url: Url,
    /// Scripts, scenarios, HAR files, access logs, or folders of them; with none, the app is explored
    #[arg(value_name = "SCRIPT|DIR|FILE.har|FILE.log")]
    pub scripts: Vec<PathBuf>,
    /// Test the operations of this OpenAPI or Swagger spec, with no browser
    #[arg(long, value_name = "FILE|URL")]
    pub openapi: Option<String>,
    /// Run this shell command once, and test the requests that it sends to $LEAKHOUND_URL
    #[arg(long, value_name = "CMD", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub capture: Option<String>,
    /// Look only for what grows the holders that fill this dump, or that this run suspects
    #[arg(long, value_name = "DUMP|RUN")]
    pub suspects_from: Option<PathBuf>,
    /// Explore the app although it is unchanged, or scripts are given; for scripts, --login and --user do so too
    #[arg(long)]
    pub explore: bool,
    /// The most rounds for a suspect [default: 50000, or 200 in the browser]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub rounds: Option<u64>,
    /// Test only this part of the scripts, such as 2/4; `report` merges the runs
    #[arg(long, value_name = "I/N", requires = "scripts", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// Test the scripts in the order given, and not the riskiest first
    #[arg(long, conflicts_with = "model")]
    pub no_rank: bool,
    /// A ranking model from `train`
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    pub hunting: Hunting,
    #[command(flatten)]
    pub exploring: Exploring,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args)]
pub struct Explore {
    /// The start page, such as http://localhost:8080
    #[arg(value_parser = address)]
    pub url: Url,
    /// The most time to spend [default: 60s, or none with --events]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub budget: Option<Duration>,
    /// Take this many actions [default: until nothing new is found]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub events: Option<u64>,
    /// How actions are chosen
    #[arg(long, value_name = "NAME", default_value = "sa-ucb")]
    pub strategy: StrategyName,
    /// Use SA-UCB as its paper has it, to compare
    #[arg(long)]
    pub paper: bool,
    #[command(flatten)]
    pub access: Access,
    #[command(flatten)]
    pub exploring: Exploring,
    /// Also write the report's files into this folder
    #[arg(long, value_name = "DIR", help_heading = "Reporting")]
    pub reports: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StrategyName {
    SaUcb,
    Sarsa,
    Dfs,
    Random,
}

#[derive(Args)]
pub struct Replay {
    /// A scenario, a Selenium IDE project or a Chrome DevTools recording
    pub scenario: PathBuf,
    /// Another start page; with only an origin, the scenario's own page there
    #[arg(long, value_parser = address)]
    pub url: Option<Url>,
    /// The page's size, such as 390x844
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = viewport)]
    pub viewport: Option<(u32, u32)>,
    /// How long a step waits for its element
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    pub timeout: Duration,
    /// Write the repairs back, if the replay passes
    #[arg(long)]
    pub update: bool,
    /// Fail where the app is not as it was recorded
    #[arg(long, conflicts_with_all = ["update", "graph", "no_search"])]
    pub strict: bool,
    /// Heal only with what is on screen: open no menu and do not scroll
    #[arg(long, conflicts_with = "graph")]
    pub no_search: bool,
    /// Also follow the links of this graph from `explore` to find an element
    #[arg(long, value_name = "graph.json")]
    pub graph: Option<PathBuf>,
    /// Show the browser
    #[arg(long)]
    pub visible: bool,
    #[command(flatten)]
    pub programs: Programs,
}

#[derive(Args)]
pub struct Record {
    /// The start page
    #[arg(value_parser = address)]
    pub url: Url,
    /// The scenario to write
    #[arg(short, long, value_name = "SCENARIO")]
    pub output: PathBuf,
    /// The page's size, such as 390x844
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = viewport)]
    pub viewport: Option<(u32, u32)>,
    /// Let another program drive the browser, through DevTools on this loopback port
    #[arg(long, value_name = "PORT", value_parser = value_parser!(u16).range(1..))]
    pub debugging_port: Option<u16>,
    /// Show no window
    #[arg(long, requires = "debugging_port")]
    pub headless: bool,
    #[command(flatten)]
    pub programs: Programs,
}

#[derive(Args)]
pub struct Export {
    /// A scenario, a Selenium IDE project or a Chrome DevTools recording
    pub scenario: PathBuf,
    /// Selenium for Python or Java, fantoccini for Rust, Playwright for Python, or Selenium IDE
    #[arg(long, value_name = "TOOL")]
    pub to: TargetName,
    /// The file to write; for Java, its name is the class's
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TargetName {
    Python,
    Java,
    Rust,
    Playwright,
    Side,
}

#[derive(Args)]
pub struct Discover {
    /// Addresses, or saved HTML files, which are read without a browser
    #[arg(value_name = "URL|FILE", required = true)]
    pub pages: Vec<PathBuf>,
    /// Open files in the browser too, so that their scripts run
    #[arg(long)]
    pub live: bool,
    /// A class that marks the app's own controls; may be repeated
    #[arg(long, value_name = "NAME")]
    pub class: Vec<String>,
    /// An attribute for test ids, beside data-testid and its like
    #[arg(long, value_name = "NAME")]
    pub test_id_attribute: Option<String>,
    /// Whose locators the table shows; --json has all
    #[arg(long, value_name = "TOOL", default_value = "selenium")]
    pub locators: Tool,
    /// List every row of a list, and not only the first
    #[arg(long)]
    pub all_rows: bool,
    /// Write a picture with numbered boxes; later pages get NAME-2.png and so on
    #[arg(long, value_name = "FILE.png")]
    pub screenshot: Option<PathBuf>,
    /// Write a Selenium page object, for one page
    #[arg(long, value_name = "FILE.py|FILE.java")]
    pub page_object: Option<PathBuf>,
    /// Use the UAES paper's search alone, to compare
    #[arg(long)]
    pub paper: bool,
    /// How long a page may take to load, before it is searched as it is
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = duration)]
    pub load_timeout: Duration,
    /// The browser to open pages in
    #[arg(long, value_name = "NAME", default_value = "chromium")]
    pub browser: BrowserName,
    #[command(flatten)]
    pub programs: Programs,
    /// Firefox [default: found on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub firefox: Option<PathBuf>,
    /// Its driver [default: found on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub geckodriver: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Tool {
    Selenium,
    Playwright,
    Cypress,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum BrowserName {
    Chromium,
    Firefox,
}

#[derive(Args)]
pub struct Profile {
    /// The app's address
    #[arg(value_parser = address)]
    pub url: Url,
    /// Python, Java or Rust scripts, scenarios, or folders of them
    #[arg(value_name = "SCRIPT|DIR", required = true)]
    pub scripts: Vec<PathBuf>,
    /// Also loop each script, and label it from 0 to 20 by what it leaks
    #[arg(long)]
    pub label: bool,
    /// The most rounds for a suspect [default: 50000, or 200 in the browser]
    #[arg(long, value_name = "N", requires = "label", value_parser = value_parser!(u64).range(1..))]
    pub rounds: Option<u64>,
    /// The features file to write
    #[arg(short, long, value_name = "FEATURES.csv")]
    pub output: PathBuf,
    #[command(flatten)]
    pub hunting: Hunting,
}

#[derive(Args)]
pub struct Train {
    /// Features files with a `label` column, or folders of past hunts such as leakhound-out
    #[arg(value_name = "FEATURES.csv|DIR", required = true)]
    pub sources: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Rank {
    /// A features file
    #[arg(value_name = "FEATURES.csv")]
    pub features: PathBuf,
    /// A model from `train`, in place of the built-in one
    #[arg(long, value_name = "MODEL")]
    pub model: Option<PathBuf>,
}

#[derive(Args)]
pub struct Soak {
    /// A script, a scenario, a test from `recombine`, or a regression test from `hunt`
    #[arg(group = "driver", required_unless_present_any = ["command", "checkpoint_file"])]
    pub script: Option<PathBuf>,
    /// A shell command that runs one round, or that loops by the checkpoint protocol
    #[arg(long, value_name = "CMD", group = "driver")]
    pub command: Option<String>,
    /// Write the checkpoints' address here, and wait for a test that runs already
    #[arg(long, value_name = "FILE", group = "driver")]
    pub checkpoint_file: Option<PathBuf>,
    /// What to call such a command or test in the results
    #[arg(long, conflicts_with = "script")]
    pub name: Option<String>,
    /// The app's address [default: the first that the script opens]
    #[arg(long, value_parser = address)]
    pub url: Option<Url>,
    #[command(flatten)]
    pub length: Length,
    #[command(flatten)]
    pub hunting: Hunting,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args)]
pub struct Watch {
    /// The app's address, which only serves to find its JVM
    #[arg(value_parser = address, required_unless_present = "pid", conflicts_with = "pid")]
    pub url: Option<Url>,
    /// The app's JVM
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub pid: Option<u32>,
    /// How long to watch; Ctrl-C ends it sooner
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = duration)]
    pub duration: Duration,
    /// The most of the time for which the app may be paused, in percent
    #[arg(long, value_name = "PERCENT", default_value_t = 3, value_parser = value_parser!(u8).range(1..=50))]
    pub pause_share: u8,
    /// Pass over growth in the classes or fields whose full name starts so; may be repeated
    #[arg(long, value_name = "PREFIX", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub ignore: Vec<String>,
    /// A Java package of the app's own code; may be repeated [default: recognised]
    #[arg(long, value_name = "NAME")]
    pub package: Vec<String>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args)]
pub struct Heap {
    /// Dumps, plain or gzipped; one shows what fills the heap, and five can confirm a leak
    #[arg(value_name = "DUMP.hprof", required = true)]
    pub dumps: Vec<PathBuf>,
    /// How often the work was repeated between two dumps
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    pub rounds_between: u64,
    /// The JVM's -Xmx, such as 2g, for the time to a full heap [default: read from the dump]
    #[arg(long, value_name = "SIZE", value_parser = heap_size)]
    pub max_heap: Option<u64>,
    /// Pass over the classes or fields whose full name starts so; may be repeated
    #[arg(long, value_name = "PREFIX", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub ignore: Vec<String>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args)]
pub struct Doctor {
    /// The app's address
    #[arg(value_parser = address)]
    pub url: Option<Url>,
    #[command(flatten)]
    pub hunting: Hunting,
}

#[derive(Args)]
pub struct Render {
    /// Run folders, which are merged; leakhound-out stands for its newest run
    #[arg(value_name = "RUN", required = true)]
    pub runs: Vec<PathBuf>,
    /// The page to write [default: report.html in the run's folder; merged.html for several]
    #[arg(short, long, value_name = "FILE.html")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args)]
pub struct Accept {
    /// A run's folder; leakhound-out stands for its newest run
    pub run: PathBuf,
    /// Leaks, by the end of their headline or by fingerprint; or untested actions [default: all]
    #[arg(value_name = "LEAK|ACTION", requires = "reason")]
    pub leaks: Vec<String>,
    /// Why they may stay
    #[arg(long, value_name = "TEXT", required_unless_present = "prune")]
    pub reason: Option<String>,
    /// The last day on which they may stay
    #[arg(long, value_name = "YYYY-MM-DD", requires = "reason")]
    pub expires: Option<String>,
    /// Remove the leaks that the run shows to be fixed, and the untested actions that it has tested
    #[arg(long)]
    pub prune: bool,
    /// The file to add them to [default: the setting, or leakhound-baseline.toml]
    #[arg(long, value_name = "FILE.toml")]
    pub baseline: Option<PathBuf>,
}

#[derive(Args)]
pub struct Ui {
    /// The loopback port to listen on [default: a free one]
    #[arg(long, value_name = "PORT")]
    pub port: Option<u16>,
}
