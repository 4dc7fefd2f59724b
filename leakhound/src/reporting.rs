//! `report`, and the reports that each run ends with.

use std::path::{Path, PathBuf};

use anyhow::Context;
use report::{Baseline, Outcome, Report, Sources};

use crate::accepting::catalogue_beside;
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
    /// The baseline's, which need not exist.
    catalogue: Option<PathBuf>,
    folder: Option<PathBuf>,
    output: Output,
}

impl Reporter {
    pub fn new(flags: Reporting, settings: &Settings, output: Output) -> anyhow::Result<Self> {
        let folders = if flags.source.is_empty() { &settings.source } else { &flags.source };
        let named = flags.baseline.as_ref().or(settings.baseline.as_ref());
        let (baseline, catalogue) = named.map(|path| read_baseline(path)).transpose()?.unzip();
        let folder = flags.reports.or(settings.reports.clone());
        folder.iter().try_for_each(|own| files::check_output(&own.join(PAGE), &[] as &[&str]))?;
        Ok(Self { sources: Sources::under(folders)?, baseline, catalogue, folder, output })
    }

    /// With a baseline, a hunt starts from its catalogue or from that of the latest hunt.
    pub fn add_catalogues(&self, options: &mut hunt::Options, out: &Path) {
        if let Some((baseline, catalogue)) = self.baseline.as_ref().zip(self.catalogue.clone()) {
            options.catalogues = vec![catalogue, out.join(hunt::CATALOGUE)];
            options.accepted_untested = baseline.accepted_untested();
            options.accepted_holders = baseline.accepted_holders();
        }
    }

    /// A CI job keeps only the folder of reports. The log matters most when the run has failed.
    pub fn copy_app_log(&self, run: &Path) {
        let log = run.join(hunt::APP_LOG);
        let Some(folder) = self.folder.as_ref().filter(|_| log.exists()) else { return };
        let copy = folder.join(hunt::APP_LOG);
        match std::fs::copy(log, &copy) {
            Ok(_) => self.output.say("wrote", &copy.display().to_string()),
            Err(error) => self.output.say("warning", &format!("{}: {error}", copy.display())),
        }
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
        written.push(keep_source_lines(&report));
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
        output.result(document, &report.conclusion_to_text());
        report.outcome()
    }
}

fn read_baseline(path: &Path) -> anyhow::Result<(Baseline, PathBuf)> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Ok((files::read(path, Baseline::from_toml)?, catalogue_beside(path)));
    }
    let run = Report::open(path)?;
    Ok((Baseline::of(&run), run.folder().join(hunt::CATALOGUE)))
}

pub fn render(arguments: Render, settings: &Settings, output: Output) -> anyhow::Result<Outcome> {
    let mut reporter = Reporter::new(arguments.reporting, settings, output)?;
    let mut report = Report::open(&arguments.runs[0])?;
    for other in &arguments.runs[1..] {
        report = report.merged_with(Report::open(other)?);
    }
    let report = reporter.complete(report);
    let name = if arguments.runs.len() == 1 { PAGE } else { "merged.html" };
    let replaces_its_page = arguments.runs.len() == 1 && arguments.output.is_none();
    let page = arguments.output.unwrap_or_else(|| report.folder().join(name));
    files::check_output(&page, &[report.folder().join("events.jsonl")])?;
    let html = report.to_html()?;
    write(&page, &html, output)?;
    if replaces_its_page {
        keep_source_lines(&report)?;
    }
    reporter.write_for_ci(&report, &html)?;
    let mut document = report.to_json();
    document["report"] = page.to_string_lossy().into();
    output.result(document, &report.to_text());
    Ok(report.outcome())
}

fn keep_source_lines(report: &Report) -> anyhow::Result<()> {
    let folder = report.folder().display();
    report.keep_source_lines().with_context(|| format!("cannot keep the source lines in {folder}"))
}

fn write(file: &Path, text: &str, output: Output) -> anyhow::Result<()> {
    files::write(file, text).map(|()| output.say("wrote", &file.display().to_string()))
}
