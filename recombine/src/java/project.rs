//! The sources and libraries around a Java script, and the test that is written for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::outline::{Purpose, Unit};
use crate::plan::{Output, Part, embedded};
use crate::script::{Style, real_path};
use crate::{Error, Options};

/// The folder of the file's top package, and Maven's other one.
fn source_roots(unit: &Unit) -> Vec<PathBuf> {
    let (file, package) = (real_path(&unit.path), unit.copy.with_file_name(""));
    let folder = file.with_file_name("");
    let root =
        folder.ancestors().nth(package.iter().count()).filter(|_| folder.ends_with(&package));
    let root = root.unwrap_or(&folder);
    let others = root.ancestors().nth(2).filter(|_| root.ends_with("java"));
    let others = others.into_iter().flat_map(|src| [src.join("test/java"), src.join("main/java")]);
    [root.into()]
        .into_iter()
        .chain(others.filter(|other| other != root && other.is_dir()))
        .collect()
}

/// The sources of the classes that it names, in its package and in those that it imports from.
pub(crate) fn files_used_by(unit: &Unit) -> Vec<PathBuf> {
    let words = unit.source.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let classes: BTreeSet<&str> =
        words.filter(|word| word.starts_with(char::is_uppercase)).collect();
    let package_of = |import: &String| {
        let is_package = |name: &&str| name.starts_with(char::is_lowercase);
        import.split('.').take_while(is_package).collect::<PathBuf>()
    };
    let packages =
        [unit.copy.with_file_name("")].into_iter().chain(unit.imports.iter().map(package_of));
    let (packages, roots): (BTreeSet<PathBuf>, _) = (packages.collect(), source_roots(unit));
    let folders =
        packages.iter().flat_map(|package| roots.iter().map(move |root| root.join(package)));
    let folders = [real_path(&unit.path).with_file_name("")]
        .into_iter()
        .chain(folders.filter(|own| own.is_dir()));
    let files = folders
        .flat_map(|folder| classes.iter().map(move |class| folder.join(format!("{class}.java"))));
    files.filter(|file| file.is_file()).map(nearby).collect()
}

/// As the user would write it.
fn nearby(file: PathBuf) -> PathBuf {
    let here = real_path(Path::new("."));
    file.strip_prefix(here).map_or_else(|_| file.clone(), PathBuf::from)
}

fn maven_project(script: &Path) -> Option<PathBuf> {
    real_path(script)
        .ancestors()
        .skip(1)
        .find(|folder| folder.join("pom.xml").is_file())
        .map(Into::into)
}

pub(crate) fn write(
    parts: &mut [Part],
    options: &Options,
    output: &mut Output,
) -> Result<PathBuf, Error> {
    let (mut poms, mut frameworks, mut home) = (BTreeSet::new(), BTreeSet::new(), None);
    for (part, number) in parts.iter_mut().zip(1..) {
        let units = &part.script.whole().units;
        let mut sources = Vec::new();
        for (unit, text) in units.iter().zip(&part.copies) {
            let copy = Path::new("copies").join(number.to_string()).join(&unit.copy);
            if !sources.contains(&copy) {
                // The compiler refuses a byte order mark.
                output.add_copy(&copy, "//", text.trim_start_matches('\u{feff}'));
                sources.push(copy);
            }
        }
        let (project, roots) = (maven_project(part.script.path()), source_roots(&units[0]));
        let resources =
            roots.iter().map(|root| root.with_file_name("resources")).filter(|own| own.is_dir());
        let ways = |paths: Vec<PathBuf>| {
            paths.iter().map(|path| output.way_to(path)).collect::<Result<Vec<_>, _>>()
        };
        part.particulars = json!({
            "class": class_to_run(&units[0], part.style),
            "sources": sources,
            "resources": ways(resources.collect())?,
            "roots": ways(roots)?,
        });
        frameworks.extend(json!(part.style).as_str().map(String::from));
        if options.class_path.is_empty() {
            poms.insert(project.as_ref().map_or(Ok("leakhound/pom.xml".into()), |own| {
                output.way_to(&own.join("pom.xml"))
            })?);
        }
        home = home.or(project);
    }
    let class_path = options.class_path.iter().map(|entry| match entry.ends_with("*") {
        true => Ok(output.way_to(&entry.with_file_name("."))? + "/*"),
        false => output.way_to(entry),
    });
    let settings = [
        ("poms", poms.into_iter().collect()),
        ("class_path", class_path.collect::<Result<_, _>>()?),
        ("frameworks", frameworks.into_iter().collect()),
        ("working_folder", home.iter().map(|home| output.way_to(home)).collect::<Result<_, _>>()?),
        ("users", vec![options.users.to_string()]),
    ];
    // A properties file has Java's escapes.
    let line = |(key, values): (&str, Vec<String>)| {
        let literal = crate::Language::Java.literal(&values.join("\n"));
        format!("{key}={}\n", &literal[1..literal.len() - 1])
    };
    output.add_marked("leakhound_build.properties", "#", &settings.map(line).concat());
    let runtime = embedded!["java/leakhound":
        "Browser.java", "Checkpoint.java", "Framework.java", "Junit4.java", "Junit5.java", "Loop.java", "Plan.java",
        "Rounds.java", "Run.java", "Script.java", "Session.java", "SharedDriver.java", "Testng.java", "Values.java", "pom.xml"
    ];
    for (name, source) in runtime {
        output.add(Path::new("leakhound").join(name), source);
    }
    let [(name, test)] = embedded!["java": "RecombinedTest.java"];
    Ok(output.add_marked(name, "//", test))
}

/// The file's own class, which runs the ones nested in it.
fn class_to_run(unit: &Unit, style: Style) -> String {
    let wanted = if style == Style::Plain { Purpose::Main } else { Purpose::Test };
    let own = unit.copy.file_stem().unwrap_or_default().to_string_lossy();
    let mut with_entry = unit
        .functions
        .iter()
        .filter(|function| function.purpose == wanted)
        .filter_map(|own| own.class.as_deref());
    let is_top_level = |class: &&str| unit.source.contains(&format!("\nclass {class}"));
    let class = with_entry.find(|class| *class == own || is_top_level(class)).unwrap_or(&own);
    let path = unit.copy.with_file_name(class);
    path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join(".")
}
