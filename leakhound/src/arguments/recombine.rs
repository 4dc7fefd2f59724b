use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use url::Url;

use super::groups::Length;
use crate::parsers::{address, duration};

#[derive(Args)]
pub struct Recombine {
    /// Python, Java or Rust scripts, scenarios, or folders of them, in the order of a round
    #[arg(value_name = "SCRIPT|DIR", required = true)]
    pub scripts: Vec<PathBuf>,
    /// The folder to write the test into
    #[arg(short, long, value_name = "DIR", required_unless_present = "explain")]
    pub output: Option<PathBuf>,
    /// Print what happens to each constant and why, and each script's steps
    #[arg(long)]
    pub explain: bool,
    /// Values to type: CSV or JSON, with columns named after the fields
    #[arg(long, value_name = "FILE")]
    pub pool: Option<PathBuf>,
    /// The same seed gives the same generated values [default: new ones in each run]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Test this instance of the app, and not the one that the scripts name
    #[arg(long, value_name = "URL", value_parser = address)]
    pub base_url: Option<Url>,
    /// The libraries of Java scripts, as `java` takes them [default: what Maven finds]
    #[arg(long, value_name = "PATH")]
    pub class_path: Option<String>,
    #[command(flatten)]
    pub mix: Mix,
    #[command(flatten, next_help_heading = "Looping")]
    pub length: Length,
    /// Loop only these steps of a single script, such as 3-5; --explain numbers them
    #[arg(long, value_name = "FIRST-LAST", value_parser = steps)]
    pub steps: Option<RangeInclusive<usize>>,
    /// Pause after each script, such as 2s or 1s-5s
    #[arg(long, value_name = "TIME[-TIME]", value_parser = think_time)]
    pub think: Option<RangeInclusive<Duration>>,
    /// What follows a failed round
    #[arg(long, value_name = "POLICY", default_value = "stop")]
    pub on_failure: Policy,
    /// Run this many browsers at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
    pub users: u32,
    /// Take the browsers from this Selenium Grid
    #[arg(long, value_name = "URL", value_parser = address)]
    pub webdriver: Option<Url>,
    /// Do each script's login each time, and not once for all
    #[arg(long)]
    pub login_each_round: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing scripts")]
pub struct Mix {
    /// Order the scripts by risk: a features file, or what `rank --json` or `hunt --json` printed
    #[arg(long, value_name = "FILE")]
    pub ranking: Option<PathBuf>,
    /// A model from `train`, for a features file
    #[arg(long, value_name = "FILE", requires = "ranking")]
    pub model: Option<PathBuf>,
    /// Take only the riskiest
    #[arg(long, value_name = "N", requires = "ranking", value_parser = value_parser!(u32).range(1..))]
    pub top: Option<u32>,
    /// Run a script this often in each round, such as test_search.py=3; may be repeated
    #[arg(long, value_name = "SCRIPT=N", value_parser = weight)]
    pub weight: Vec<(String, u32)>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Policy {
    /// End, and fail
    Stop,
    /// Go on, and fail only if two rounds in a row do
    Retry,
    /// Go on unless ten in a row fail, and fail at the end
    Continue,
}

/// `A-B`, `A..B`, or one value for both ends.
fn range<T: PartialOrd>(
    text: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Option<RangeInclusive<T>> {
    let (first, last) =
        text.split_once("..").or(text.split_once(['-', '–', ':'])).unwrap_or((text, text));
    Some(parse(first.trim())?..=parse(last.trim())?).filter(|range| !range.is_empty())
}

fn steps(text: &str) -> Result<RangeInclusive<usize>, String> {
    range(text, |number| number.parse().ok().filter(|&number| number > 0))
        .ok_or("expected steps such as 3-5, counted from 1".into())
}

fn think_time(text: &str) -> Result<RangeInclusive<Duration>, String> {
    let time = |own: &str| {
        if matches!(own, "0" | "0s") { Some(Duration::ZERO) } else { duration(own).ok() }
    };
    range(text, time).ok_or("expected a time such as 2s, or a range such as 1s-5s".into())
}

fn weight(text: &str) -> Result<(String, u32), String> {
    let pair = text
        .rsplit_once(['=', ':'])
        .and_then(|(name, weight)| Some((name.trim().into(), weight.trim().parse().ok()?)));
    pair.filter(|(_, weight)| (1..=100).contains(weight))
        .ok_or("expected a script and a weight from 1 to 100, such as test_search.py=3".into())
}
