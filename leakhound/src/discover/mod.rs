//! `leakhound discover`.

mod sources;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use report::Outcome;
use serde_json::{Value, json};
use uaes::{Catalog, Language, Method, Options, Page};

use crate::arguments::Discover;
use crate::files;
use crate::output::Output;
use crate::settings::Settings;
use sources::{Reader, Source};

pub fn discover(
    arguments: Discover,
    settings: &Settings,
    output: Output,
) -> anyhow::Result<Outcome> {
    let is_live = arguments.live || arguments.screenshot.is_some();
    let sources = arguments.pages.iter().map(|page| Source::new(page, is_live));
    let sources = sources.collect::<anyhow::Result<Vec<_>>>()?;
    let page_object = arguments.page_object.as_deref();
    let page_object =
        page_object.map(|path| PageObject::new(path, &arguments.pages)).transpose()?;
    let pictures = picture_files(arguments.screenshot.as_deref(), &arguments.pages)?;
    let mut reader = Reader::new(&arguments, settings, options(&arguments, settings));
    let (mut catalog, mut pages, mut text) = (Catalog::default(), Vec::new(), String::new());
    let mut failures = Vec::new();
    for (at, source) in sources.iter().enumerate() {
        let page = match reader.read(source) {
            Ok(page) => page,
            Err(error) if sources.len() == 1 || sources::ends_the_run(&error) => return Err(error),
            Err(error) => {
                output.say("error", &format!("{error:#}"));
                failures.push(format!("{error:#}"));
                continue;
            }
        };
        let known = catalog.entries().len();
        let positions = catalog.add(&page);
        page.notices.iter().for_each(|notice| output.say("note", notice));
        if !output.json {
            text += &table::of(&page, &positions, known, &arguments);
        }
        if let Some(file) = pictures.get(at) {
            let picture =
                reader.screenshot(positions.iter().map(|at| at + 1).zip(&page.elements))?;
            files::write(file, picture)?;
            output.say("wrote", &file.display().to_string());
        }
        if let Some(page_object) = &page_object {
            page_object.write(&page, output)?;
        }
        pages.push(json!({
            "url": page.url, "title": page.title, "elements": page.elements.len(),
            "new": catalog.entries().len() - known, "notices": page.notices,
        }));
    }
    ensure!(!pages.is_empty(), "no page could be searched: {}", failures.join("; "));
    let outcome = if failures.is_empty() { Outcome::Clean } else { Outcome::Incomplete };
    let elements = if output.json { numbered(&catalog)? } else { Vec::new() };
    let document = json!({
        "elements": elements, "pages": pages, "failures": failures, "exit_code": outcome.exit_code(),
    });
    output.result(document, &text);
    Ok(outcome)
}

fn options(arguments: &Discover, settings: &Settings) -> Options {
    let mut options = settings.discovery(&arguments.class, arguments.test_id_attribute.as_ref());
    options.method = if arguments.paper { Method::Paper } else { Method::Full };
    options
}

fn numbered(catalog: &Catalog) -> serde_json::Result<Vec<Value>> {
    let with_number = |(entry, number): (_, usize)| {
        let mut element = serde_json::to_value(entry)?;
        element["number"] = number.into();
        Ok(element)
    };
    catalog.entries().iter().zip(1..).map(with_number).collect()
}

/// One for each page, or none.
fn picture_files(first: Option<&Path>, pages: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let Some(first) = first else { return Ok(Vec::new()) };
    let is_png = first.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(is_png, "{}: a screenshot's name ends in .png", first.display());
    let stem = first.file_stem().unwrap_or_default().to_string_lossy();
    let later =
        (2..=pages.len()).map(|number| first.with_file_name(format!("{stem}-{number}.png")));
    let all: Vec<PathBuf> = std::iter::once(first.into()).chain(later).collect();
    all.iter().try_for_each(|file| files::check_output(file, pages))?;
    Ok(all)
}

struct PageObject<'a> {
    path: &'a Path,
    language: Language,
    class: String,
}

impl<'a> PageObject<'a> {
    fn new(path: &'a Path, pages: &[PathBuf]) -> anyhow::Result<Self> {
        ensure!(pages.len() == 1, "--page-object takes one page, and {} are given", pages.len());
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let capitalized = |word: &str| {
            let (first, rest) = word.split_at(word.ceil_char_boundary(1));
            first.to_uppercase() + rest
        };
        let (language, class) = match path.extension().and_then(|extension| extension.to_str()) {
            Some("py") => {
                (Language::Python, stem.split(['_', '-', ' ']).map(capitalized).collect())
            }
            Some("java") => (Language::Java, stem.into_owned()),
            _ => bail!("{}: a page object's name ends in .py or .java", path.display()),
        };
        // Only an earlier page object is replaced, since any other source is somebody's work.
        let is_ours = |text: String| text.contains("A page object written by leakhound");
        ensure!(
            !path.exists() || std::fs::read_to_string(path).is_ok_and(is_ours),
            "{} exists, and is no page object that leakhound wrote",
            path.display()
        );
        std::fs::create_dir_all(path.with_file_name("")).context(path.display().to_string())?;
        Ok(Self { path, language, class })
    }

    fn write(&self, page: &Page, output: Output) -> anyhow::Result<()> {
        let source = page.page_object(self.language, &self.class);
        files::write(self.path, source.context(self.path.display().to_string())?)?;
        output.say("wrote", &self.path.display().to_string());
        Ok(())
    }
}
