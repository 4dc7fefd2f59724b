//! `report`, and the reports that each run ends with.

use std::path::{Path, PathBuf};

use report::{Baseline, Outcome, Report, Sources};

use crate::arguments::{Render, Reporting};
use crate::files;
use crate::output::Output;
use crate::settings::Settings;

const PAGE: &str = "report.html";
const RESULT: &str = "result.json";

/// What a report needs beside its run. It is read first, so that a mistake costs no run.
pub struct Reporter {
    sources: Sources,
    baseline: Option<Baseline>,
    folder: Option<PathBuf>,
    output: Output,
}

impl Reporter {
    pub fn new(flags: Reporting, settings: &Settings, output: Output) -> anyhow::Result<Self> {
        let folders = if flags.source.is_empty() { &settings.source } else { &flags.source };
        let baseline =
            flags.baseline.as_ref().or(settings.baseline.as_ref()).map(|path| {
                match path
                    .extension()
                    .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
                {
                    true => files::read(path, Baseline::from_toml),
                    false => Ok(Baseline::of(&Report::open(path)?)),
                }
            });
        let folder = flags.reports.or(settings.reports.clone());
        folder.iter().try_for_each(|own| files::check_output(&own.join(PAGE), &[] as &[&str]))?;
        Ok(Self {
            sources: Sources::under(folders)?,
            baseline: baseline.transpose()?,
            folder,
            output,
        })
    }

    fn complete(&mut self, report: Report) -> Report {
        let report = report.with_sources(std::mem::take(&mut self.sources));
        self.baseline.iter().fold(report, Report::compared_with)
    }

    fn write_for_ci(&self, report: &Report, page: &str) -> anyhow::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let all = [
            (RESULT, format!("{:#}\n", report.to_json())),
            ("junit.xml", report.to_junit()?),
            ("findings.sarif", format!("{:#}\n", report.to_sarif())),
            ("summary.md", report.to_markdown()),
            (PAGE, page.into()),
        ];
        all.iter().try_for_each(|(name, text)| write(&folder.join(name), text, self.output))
    }

    /// Ends a run, whose results the terminal has shown. They stand even if nothing can be written.
    pub fn conclude(mut self, report: Report) -> Outcome {
        let (output, report) = (self.output, self.complete(report));
        let (document, folder) = (report.to_json(), report.folder());
        let mut written = vec![write(&folder.join(RESULT), &format!("{document:#}\n"), output)];
        match report.to_html() {
            Ok(page) => written.extend([
                write(&folder.join(PAGE), &page, output),
                self.write_for_ci(&report, &page),
            ]),
            Err(error) => written.push(Err(error.into())),
        }
        for error in written.into_iter().filter_map(Result::err) {
            output.say("warning", &format!("{error:#}"));
        }
        output.result(document, &report.comparison_to_text());
        report.outcome()
    }
}

pub fn render(arguments: Render, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut reporter = Reporter::new(arguments.reporting, settings, output)?;
    let mut report = Report::open(&arguments.runs[0])?;
    for other in &arguments.runs[1..] {
        report = report.merged_with(Report::open(other)?);
    }
    let report = reporter.complete(report);
    let name = if arguments.runs.len() == 1 { PAGE } else { "merged.html" };
    let page = arguments.output.unwrap_or_else(|| report.folder().join(name));
    files::check_output(&page, &[report.folder().join("events.jsonl")])?;
    let html = report.to_html()?;
    write(&page, &html, output)?;
    reporter.write_for_ci(&report, &html)?;
    let mut document = report.to_json();
    document["report"] = page.to_string_lossy().into();
    output.result(document, &report.to_text());
    Ok(report.outcome())
}

fn write(file: &Path, text: &str, output: Output) -> anyhow::Result<()> {
    files::write(file, text).map(|()| output.say("wrote", &file.display().to_string()))
}
