//! Writes the looping test, the scripts' copies, their values and the runtime.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use crate::python::Style;
use crate::script::{COPY_MARK, GENERATED_MARK};
use crate::typed::{Role, Typed};
use crate::{Error, Pool, Script};

const TEST: &str = "test_recombined.py";
const TEMPLATE: &str = include_str!("../templates/test_recombined.py.jinja");

macro_rules! runtime {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../runtime/leakhound_runtime/", $name)))),*]
    };
}
const RUNTIME: &[(&str, &str)] = runtime![
    "__init__.py",
    "checkpoint.py",
    "drivers.py",
    "legacy.py",
    "looping.py",
    "running.py",
    "substitution.py",
    "values.py"
];

/// How long a test loops when it runs alone. Under leakhound, leakhound decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// This many rounds.
    Rounds(u64),
    /// Until this time has passed.
    Duration(Duration),
}

/// What to make of the scripts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// 100 rounds by default.
    pub length: Length,
    /// Values to type. Free text that has no column gets generated values.
    pub pool: Option<Pool>,
    /// Whether a pool that names no field feeds the free texts in order. It does by default.
    pub pool_by_position: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { length: Length::Rounds(100), pool: None, pool_by_position: true }
    }
}

/// What [`recombine`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// The file to run with `python` or `pytest`.
    pub test: PathBuf,
    /// The names of the values that change from round to round.
    pub values: Vec<String>,
    /// What the user may not expect.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct Part {
    original: String,
    copy: String,
    style: Style,
}

/// A typed constant that changes.
#[derive(Serialize)]
struct Variable<'a> {
    name: String,
    original: &'a str,
    #[serde(skip)]
    typed: &'a Typed,
    #[serde(skip)]
    script: usize,
    #[serde(skip)]
    column: Option<usize>,
}

/// Joins the scripts into one test in `folder`, which loops them in this order. The scripts
/// themselves are not changed, and are still needed for what they import.
pub fn recombine(scripts: &[Script], options: &Options, folder: &Path) -> Result<Written, Error> {
    let test = folder.join(TEST);
    if let Some(script) = scripts.iter().find(|script| script.is_recombined()) {
        return Err(Error::Unusable(script.path().into(), "it is recombined already"));
    }
    if fs::read(&test).is_ok_and(|old| !old.starts_with(GENERATED_MARK.as_bytes())) {
        return Err(Error::Unusable(test, "leakhound did not write it and will not replace it"));
    }
    let (variables, warnings) = choose_variables(scripts, options);
    for (name, source) in RUNTIME {
        write(&folder.join("leakhound_runtime").join(name), source)?;
    }
    let mut parts = Vec::new();
    for (index, script) in scripts.iter().enumerate() {
        let stem = script.path().file_stem().unwrap_or_default().to_string_lossy();
        // With neither `test` at its start nor at its end, pytest does not collect it.
        let copy = format!("copies/copy_of_{stem}_{}.py", index + 1);
        let own: Vec<&Variable> =
            variables.iter().filter(|variable| variable.script == index).collect();
        write(&folder.join(&copy), &edited(&script.source, &own))?;
        parts.push(Part {
            original: relative(script.path(), folder)?,
            copy,
            style: script.analysis.style,
        });
    }
    let cells = |variable: &Variable| Some(&options.pool.as_ref()?.columns[variable.column?].1);
    let pool: BTreeMap<_, _> =
        variables.iter().filter_map(|v| Some((&v.name, cells(v)?))).collect();
    if !pool.is_empty() {
        write(
            &folder.join("leakhound_pool.json"),
            &format!("{:#}\n", json!({ "format_version": 1, "values": pool })),
        )?;
    }
    let (rounds, seconds) = match options.length {
        Length::Rounds(rounds) => (Some(rounds), None),
        Length::Duration(duration) => (None, Some(duration.as_secs_f64())),
    };
    let url =
        scripts.iter().find_map(Script::first_url).map(|url| url.origin().ascii_serialization());
    let has_pool = !pool.is_empty();
    let context = minijinja::context! { mark => GENERATED_MARK, url, parts, variables, has_pool, rounds, seconds };
    write(
        &test,
        &render(context).map_err(|error| Error::Io(test.clone(), std::io::Error::other(error)))?,
    )?;
    Ok(Written {
        test,
        values: variables.into_iter().map(|variable| variable.name).collect(),
        warnings,
    })
}

fn choose_variables<'a>(
    scripts: &'a [Script],
    options: &Options,
) -> (Vec<Variable<'a>>, Vec<String>) {
    let pool = options.pool.as_ref();
    let mut variables: Vec<Variable> = Vec::new();
    for (script, analysis) in scripts.iter().map(|script| &script.analysis).enumerate() {
        for typed in analysis.typed.iter().filter(|typed| !typed.text.is_empty()) {
            let column = pool.and_then(|pool| pool.column_for(&typed.field, &typed.text));
            if column.is_some() || typed.role == Role::Text {
                let namesakes =
                    variables.iter().filter(|other| other.typed.field == typed.field).count();
                let name = match namesakes {
                    0 => typed.field.clone(),
                    _ => format!("{} ({})", typed.field, namesakes + 1),
                };
                variables.push(Variable { name, original: &typed.text, typed, script, column });
            }
        }
    }
    let Some(pool) = pool else { return (variables, Vec::new()) };
    let mut warnings = Vec::new();
    if options.pool_by_position && variables.iter().all(|variable| variable.column.is_none()) {
        for (variable, (column, (name, _))) in
            variables.iter_mut().zip(pool.columns.iter().enumerate())
        {
            variable.column = Some(column);
            warnings.push(format!(
                "no column of the pool is named after a field, so `{name}` feeds `{}` by its position",
                variable.name
            ));
        }
    }
    let is_unused = |column| variables.iter().all(|variable| variable.column != Some(column));
    let unused = pool.columns.iter().enumerate().filter(|&(column, _)| is_unused(column));
    warnings.extend(
        unused.map(|(_, (name, _))| format!("nothing is typed from the pool's column `{name}`")),
    );
    (variables, warnings)
}

/// The source with each place of a variable wrapped in a call. No line is added above the end.
fn edited(source: &str, variables: &[&Variable]) -> String {
    let mut places: BTreeMap<(usize, usize), Vec<String>> = BTreeMap::new();
    for variable in variables {
        for place in &variable.typed.places {
            places.entry((place.start, place.end)).or_default().push(python_string(&variable.name));
        }
    }
    let (mut copy, mut done) = (String::new(), 0);
    for ((start, end), names) in places {
        copy += &source[done..start];
        copy += &format!("leakhound.vary({}, {})", &source[start..end], names.join(", "));
        done = end;
    }
    let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
    [&copy, &source[done..], newline, COPY_MARK, newline].concat()
}

fn render(context: minijinja::Value) -> Result<String, minijinja::Error> {
    let mut templates = minijinja::Environment::new();
    templates.set_trim_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.add_filter("python", python_string);
    templates.render_str(TEMPLATE, context)
}

/// JSON's escapes are a subset of Python's.
fn python_string(text: &str) -> String {
    json!(text).to_string()
}

/// A relative path lets the output be committed beside the scripts.
fn relative(script: &Path, folder: &Path) -> Result<String, Error> {
    let real = |path: &Path| path.canonicalize().map_err(|error| Error::Io(path.into(), error));
    let (script, folder) = (real(script)?, real(folder)?);
    let path = pathdiff::diff_paths(&script, folder).unwrap_or_else(|| script.clone());
    path.to_str().map(String::from).ok_or(Error::Unusable(script, "its path is not UTF-8"))
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.map_err(|error| Error::Io(path.into(), error))
}
