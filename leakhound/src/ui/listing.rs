//! The workspace's files, by what the forms can use them for.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{bail, ensure};
use leakpred::{Model, Table};
use recombine::{Language, Pool};
use regex::bytes::{RegexSet, RegexSetBuilder};
use scenario::Scenario;
use serde_json::{Value, json};
use sources::Recording;
use walkdir::{DirEntry, WalkDir};

use super::workspace::Workspace;
use crate::{files, recording};

const MOST_FILES: usize = 20_000;
const MOST_BYTES_OF_A_SCRIPT: usize = 2 * 1024 * 1024;
pub const MOST_BYTES_OF_AN_UPLOAD: usize = 64 * 1024 * 1024;
const NEVER_OWN: [&str; 6] = [
    "__pycache__",
    "node_modules",
    "site-packages",
    "target",
    "leakhound_runtime",
    "leakhound-out",
];
pub const PLAN: &str = "leakhound_plan.json";
const KINDS: [&str; 8] =
    ["scripts", "scenarios", "recordings", "specs", "dumps", "features", "pools", "models"];

/// Parsing a script would follow its imports out of the workspace, so files are known by these
/// signs. A hunt tells helpers from tests for sure.
#[derive(Clone, Copy)]
enum Sign {
    Test,
    Recombined,
    Spec,
    LoggedRequest,
}

/// In the order of [`Sign`]. `\xBF` ends a byte order mark.
static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSetBuilder::new([
        r"def test|webdriver\.\w+\(|\b(Chrome|Firefox|Edge)\(|_playwright\(|@(\w+\.)*\w*Test\b|static void main|#\[tokio::",
        r"(?i)made by leakhound recombine",
        r#"(?m)(^|"|\xBF)(openapi|swagger)"?\s*:\s*["']?\d"#,
        r#"\] "[A-Z]+ /"#,
    ])
    .unicode(false)
    .build()
    .unwrap_or_default()
});

pub fn list(workspace: &Workspace) -> Value {
    let out = workspace.inside(workspace.settings.out()).ok();
    let is_own = |entry: &DirEntry| {
        let is_environment = entry.depth() > 0 && entry.path().join("pyvenv.cfg").exists();
        !is_environment && entry.path().strip_prefix(".").ok() != out.as_deref()
    };
    let mut lists = BTreeMap::from(KINDS.map(|kind| (kind, Vec::new())));
    for file in files_under(Path::new("."), is_own) {
        for kind in kinds_of(&file) {
            lists.entry(kind).or_default().push(file.to_string_lossy().into_owned());
        }
    }
    let mut listing = json!(lists);
    listing["root"] = workspace.root().to_string_lossy().into();
    listing["hasScreen"] = recording::has_screen().into();
    listing["usualModel"] = json!(workspace.settings.model.as_deref().map(Path::to_string_lossy));
    listing
}

/// Links are not followed, and not listed.
pub fn files_under(
    folder: &Path,
    is_wanted: impl Fn(&DirEntry) -> bool,
) -> impl Iterator<Item = PathBuf> {
    let is_own = move |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_runtime = name == "leakhound" && entry.path().with_file_name(PLAN).exists();
        let is_foreign = name.starts_with('.') || NEVER_OWN.contains(&&*name) || is_runtime;
        entry.depth() == 0 || (!is_foreign && is_wanted(entry))
    };
    let entries =
        WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let files = entries.take(MOST_FILES).filter(|entry| entry.file_type().is_file());
    files.map(|entry| entry.path().strip_prefix(".").unwrap_or(entry.path()).into())
}

pub fn may_be_added(name: &Path, bytes: usize) -> anyhow::Result<()> {
    let shown = name.display();
    if Language::of(name).is_some() {
        ensure!(bytes <= MOST_BYTES_OF_A_SCRIPT, "{shown}: the limit for a script is 2 MiB");
    } else if !(Recording::is_in(name)
        || ends_with(name, &[".json", ".side", ".csv", ".yaml", ".yml"]))
    {
        bail!("{shown} is no script, scenario, HAR file, access log, spec or data pool");
    }
    Ok(())
}

fn ends_with(file: &Path, endings: &[&str]) -> bool {
    let name = file.to_string_lossy().to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Reads no more than a script may have.
fn start_of(file: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    let limited = File::open(file).map(|own| own.take(MOST_BYTES_OF_A_SCRIPT as u64));
    limited.and_then(|mut own| own.read_to_end(&mut bytes)).map(|_| bytes).unwrap_or_default()
}

fn names_scripts(csv: &str) -> Result<bool, Infallible> {
    Ok(!matches!(Table::from_csv(csv), Err(leakpred::Error::NoHeader)))
}

fn kinds_of(file: &Path) -> &'static [&'static str] {
    let start = std::cell::LazyCell::new(|| start_of(file));
    let signs = std::cell::LazyCell::new(|| SIGNS.matches(&start));
    let has = |sign: Sign| signs.iter().any(|own| own == sign as usize);
    let mentions = |word: &str| String::from_utf8_lossy(&start).contains(word);
    let class = file.file_stem().unwrap_or_default().display();
    match Language::of(file) {
        Some(_) if has(Sign::Recombined) || !has(Sign::Test) => &[],
        Some(Language::Python) if file.ends_with("conftest.py") => &[],
        Some(Language::Java) if mentions(&format!("abstract class {class} ")) => &[],
        // An app's own sources are often in the workspace too.
        Some(Language::Java) if mentions("void main") && !mentions("selenium") => &[],
        Some(_) => &["scripts"],
        None if ends_with(file, &[".hprof", ".hprof.gz"]) => &["dumps"],
        None if Recording::is_in(file) => {
            let is_one = ends_with(file, &[".har", ".json", ".gz"]) || has(Sign::LoggedRequest);
            if is_one { &["recordings"] } else { &[] }
        }
        None if ends_with(file, &[".csv"]) && start.len() == MOST_BYTES_OF_A_SCRIPT => &["pools"],
        None if ends_with(file, &[".json", ".yaml", ".yml"]) && has(Sign::Spec) => &["specs"],
        // A features file with a mistake stays in its list, where the mistake is shown.
        None if ends_with(file, &[".csv"]) => match files::read(file, names_scripts) {
            Ok(true) => &["features"],
            _ => &["pools"],
        },
        None if !ends_with(file, &[".json", ".side"]) || start.len() == MOST_BYTES_OF_A_SCRIPT => {
            &[]
        }
        None if Scenario::is_in(file) => &["scripts", "scenarios"],
        None if files::read(file, Model::from_json).is_ok() => &["models"],
        None if !file.ends_with(PLAN) && files::read(file, Pool::from_json).is_ok() => &["pools"],
        None => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(folder: &Path, kind: &str) -> Vec<String> {
        let files = files_under(folder, |_| true).filter(|file| kinds_of(file).contains(&kind));
        files.map(|file| file.file_name().unwrap().to_string_lossy().into()).collect()
    }

    #[test]
    fn java_and_rust_tests_are_scripts_and_their_helpers_and_the_app_are_not() {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
        let scripts = |folder| listed(&fixtures.join(folder), "scripts");

        assert_eq!(
            scripts("suites/java"),
            ["NewsletterTest.java", "OrderTest.java", "SearchTest.java"]
        );
        assert_eq!(scripts("suites/rust"), ["main.rs"]);
        assert_eq!(scripts("diary"), [""; 0]);
    }

    #[test]
    fn data_files_are_known_by_their_name_and_content() {
        let home = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("access.log", r#"::1 - - [01/Jan/2026:00:00:00 +0000] "GET / HTTP/1.1" 200 5"#),
            ("build.log", "compiling"),
            ("visit.har", "{}"),
            ("api.yaml", "\u{feff}openapi: 3.0.1"),
            ("old.json", r#"{"swagger":"2.0"}"#),
            ("compose.yaml", "services:\n  openapi: 3"),
            ("crash.hprof", ""),
            ("mistyped.csv", "script,new\na,many"),
            ("queries.csv", "q\ntea"),
            ("values.json", r#"[{"q":"tea"}]"#),
        ] {
            std::fs::write(home.path().join(name), text).unwrap();
        }

        assert_eq!(listed(home.path(), "recordings"), ["access.log", "visit.har"]);
        assert_eq!(listed(home.path(), "specs"), ["api.yaml", "old.json"]);
        assert_eq!(listed(home.path(), "dumps"), ["crash.hprof"]);
        assert_eq!(listed(home.path(), "pools"), ["queries.csv", "values.json"]);
        assert_eq!(listed(home.path(), "features"), ["mistyped.csv"]);
    }
}
