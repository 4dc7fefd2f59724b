//! `report`, and the reports that each run ends with.

use std::path::{Path, PathBuf};

use clap::Args;
use report::{Outcome, Report, Sources};

use crate::files;
use crate::output::Output;
use crate::settings::Settings;

const PAGE: &str = "report.html";

#[derive(Args)]
pub struct Render {
    /// Run folders, which are merged; leakhound-out stands for its newest run
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The page to write [default: report.html in the run's folder; merged.html for several]
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// The app's sources, for the lines in the report; may be repeated
    #[arg(long, value_name = "DIR")]
    source: Vec<PathBuf>,
    /// An earlier run; only leaks that it did not have fail this one
    #[arg(long, value_name = "RUN")]
    baseline: Option<PathBuf>,
}

/// What a report needs beside its run. It is read first, so that a mistake costs no run.
pub struct Reporter {
    sources: Sources,
    baseline: Option<Report>,
    output: Output,
}

impl Reporter {
    pub fn new(flags: Reporting, settings: &Settings, output: Output) -> anyhow::Result<Self> {
        let folders = if flags.source.is_empty() { &settings.source } else { &flags.source };
        let baseline = flags.baseline.as_deref().map(Report::open).transpose()?;
        Ok(Self { sources: Sources::under(folders)?, baseline, output })
    }

    fn complete(self, report: Report) -> Report {
        let report = report.with_sources(self.sources);
        self.baseline.iter().fold(report, Report::compared_with)
    }

    /// Ends a run, whose results the terminal has shown. They stand even if nothing can be written.
    pub fn conclude(self, report: Report) -> Outcome {
        let (output, report) = (self.output, self.complete(report));
        let (document, folder) = (report.to_json(), report.folder());
        let page = report.to_html().map_err(anyhow::Error::from);
        let written = [
            write(&folder.join("result.json"), &format!("{document:#}\n"), output),
            page.and_then(|page| write(&folder.join(PAGE), &page, output)),
        ];
        for error in written.into_iter().filter_map(Result::err) {
            output.say("warning", &format!("{error:#}"));
        }
        output.result(document, &report.comparison_to_text());
        report.outcome()
    }
}

pub fn render(arguments: Render, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let reporter = Reporter::new(arguments.reporting, settings, output)?;
    let mut report = Report::open(&arguments.runs[0])?;
    for other in &arguments.runs[1..] {
        report = report.merged_with(Report::open(other)?);
    }
    let report = reporter.complete(report);
    let name = if arguments.runs.len() == 1 { PAGE } else { "merged.html" };
    let page = arguments.output.unwrap_or_else(|| report.folder().join(name));
    files::check_output(&page, &[report.folder().join("events.jsonl")])?;
    write(&page, &report.to_html()?, output)?;
    let mut document = report.to_json();
    document["report"] = page.to_string_lossy().into();
    output.result(document, &report.to_text());
    Ok(report.outcome())
}

fn write(file: &Path, text: &str, output: Output) -> anyhow::Result<()> {
    files::write(file, text).map(|()| output.say("wrote", &file.display().to_string()))
}
