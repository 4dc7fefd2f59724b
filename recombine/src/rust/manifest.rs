//! A script's Cargo package, and the manifest of its copy.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value, toml};

use crate::Error;
use crate::outline::Unit;
use crate::script::real_path;
use crate::typed::mentions;

/// What a file outside any package gets, for each crate that it names.
const USUAL_CRATES: &str = r#"
anyhow = "1"
color-eyre = "0.6"
fantoccini = "0.22"
futures = "0.3"
hyper-util = { version = "0.1", features = ["client-legacy", "http1", "tokio"] }
serde = { version = "1", features = ["derive"] }
serde_json = "1"
thirtyfour = "0.38"
tokio = { version = "1", features = ["full"] }
url = "2"
"#;

pub(super) struct Package {
    pub(super) folder: PathBuf,
    manifest: Table,
}

fn read(folder: &Path) -> Result<Table, Error> {
    let file = folder.join("Cargo.toml");
    let text = fs::read_to_string(&file).map_err(|error| Error::Io(file.clone(), error))?;
    text.trim_start_matches('\u{feff}').parse().map_err(|error: toml::de::Error| {
        let line = crate::outline::line_of(&text, error.span().map_or(0, |span| span.start));
        Error::Syntax { path: file, line, problem: error.message().into() }
    })
}

fn table<'t>(owner: &'t Table, key: &str) -> Option<&'t Table> {
    owner.get(key)?.as_table()
}

impl Package {
    /// The one that the file is in, if any.
    pub(super) fn of(file: &Path) -> Result<Option<Self>, Error> {
        let file = real_path(file);
        let Some(folder) = file.ancestors().skip(1).find(|own| own.join("Cargo.toml").is_file())
        else {
            return Ok(None);
        };
        let package = Self { folder: folder.into(), manifest: read(folder)? };
        Ok(package.manifest.contains_key("package").then_some(package))
    }

    /// Stands in for the package of files that have none.
    pub(super) fn around(units: &[Unit]) -> Self {
        let mut crates: Table = USUAL_CRATES.parse().unwrap_or_default();
        crates.retain(|name, _| {
            units.iter().any(|unit| mentions(&unit.source, &name.replace('-', "_")))
        });
        let mut manifest = toml! { [package] edition = "2021" };
        manifest.insert("dependencies".into(), crates.into());
        Self { folder: real_path(&units[0].path).with_file_name(""), manifest }
    }

    /// The name and the file of its library.
    pub(super) fn library(&self) -> Option<(String, PathBuf)> {
        let text = |section, key| table(&self.manifest, section)?.get(key)?.as_str();
        let name = text("lib", "name").or(text("package", "name"))?.replace('-', "_");
        Some((name, self.folder.join(text("lib", "path").unwrap_or("src/lib.rs"))))
            .filter(|(_, file)| file.is_file())
    }

    pub(super) fn lock_file(&self) -> Option<String> {
        self.folder
            .ancestors()
            .find_map(|folder| fs::read_to_string(folder.join("Cargo.lock")).ok())
    }

    /// Its edition, features and dependencies, with nothing left to a workspace. `way_to` gives a
    /// folder's path from the copy.
    pub(super) fn settings(
        &self,
        way_to: impl Fn(&Path) -> Result<String, Error>,
    ) -> Result<Table, Error> {
        let with_workspace = |folder: &Path| {
            Some((folder.to_owned(), read(folder).ok()?.remove("workspace")?.as_table()?.clone()))
        };
        let (root, workspace) =
            self.folder.ancestors().find_map(with_workspace).unwrap_or_default();
        let edition =
            |owner| table(owner, "package")?.get("edition").filter(|own| own.is_str()).cloned();
        let inherits =
            table(&self.manifest, "package").is_some_and(|own| own.contains_key("edition"));
        let edition = edition(&self.manifest)
            .or(edition(&workspace).filter(|_| inherits))
            .unwrap_or("2015".into());
        let mut settings = Table::from_iter([(
            "package".into(),
            Table::from_iter([("edition".into(), edition)]).into(),
        )]);
        settings.extend(self.manifest.get("features").map(|own| ("features".into(), own.clone())));
        for section in ["dependencies", "dev-dependencies"] {
            let mut crates = Table::new();
            for (name, own) in table(&self.manifest, section).into_iter().flatten() {
                let mut own = detailed(own);
                let mut folder = &self.folder;
                if own.remove("workspace").is_some() {
                    let shared = table(&workspace, "dependencies").and_then(|all| all.get(name));
                    own = inherited(shared.map(detailed).unwrap_or_default(), own);
                    folder = &root;
                }
                if let Some(Value::String(path)) = own.get_mut("path") {
                    *path = way_to(&folder.join(&path))?;
                }
                crates.insert(name.clone(), own.into());
            }
            settings.insert(section.into(), crates.into());
        }
        Ok(settings)
    }
}

fn detailed(dependency: &Value) -> Table {
    dependency
        .as_table()
        .cloned()
        .unwrap_or_else(|| Table::from_iter([("version".into(), dependency.clone())]))
}

/// A member's features add to the workspace's.
fn inherited(mut shared: Table, own: Table) -> Table {
    for (key, value) in own {
        match (shared.get_mut(&key), value) {
            (Some(Value::Array(all)), Value::Array(more)) => all.extend(more),
            (_, value) => _ = shared.insert(key, value),
        }
    }
    shared
}
