//! The modules around a Rust script, and the workspace that is written for it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde_json::json;
use toml::{Table, toml};

use super::manifest::Package;
use crate::Error;
use crate::outline::Unit;
use crate::plan::{Output, Part, embedded};
use crate::script::{Style, real_path};
use crate::typed::mentions;

pub(crate) fn files_used_by(unit: &Unit, is_script: bool) -> Vec<PathBuf> {
    // A crate's root and a `mod.rs` have their modules beside them, and other files in a folder.
    let folders = [unit.path.with_extension(""), unit.path.with_file_name("")];
    let module = |name: &String| {
        let files = folders
            .iter()
            .flat_map(|own| [own.join(name).with_extension("rs"), own.join(name).join("mod.rs")]);
        files.into_iter().find(|file| file.is_file())
    };
    let mut files: Vec<PathBuf> = unit.imports.iter().filter_map(module).collect();
    if let Ok(Some(package)) = Package::of(&unit.path) {
        files.extend(
            package
                .library()
                .filter(|(name, _)| mentions(&unit.source, name))
                .map(|(_, file)| file),
        );
        files.extend(crate_root(unit, &package).filter(|_| is_script).map(|(root, _)| root));
    }
    files
}

/// For a module under `src`: the root that it is compiled from, and its path there.
fn crate_root(unit: &Unit, package: &Package) -> Option<(PathBuf, String)> {
    let (file, src) = (real_path(&unit.path), package.folder.join("src"));
    let module = file.strip_prefix(&src).ok()?.with_extension("");
    let names: Vec<_> =
        module.iter().map(|name| name.to_string_lossy()).filter(|name| name != "mod").collect();
    let is_root = names.first().is_none_or(|first| ["main", "lib", "bin"].contains(&&**first));
    let root = [src.join("lib.rs"), src.join("main.rs")]
        .into_iter()
        .find(|root| root.is_file() && !is_root)?;
    Some((root, names.join("::") + "::"))
}

pub(crate) fn write(parts: &mut [Part], output: &mut Output) -> Result<PathBuf, Error> {
    let (mut members, mut lock_file) = (Vec::new(), None);
    for (part, number) in parts.iter_mut().zip(1..) {
        let units = &part.script.whole().units;
        let package = Package::of(part.script.path())?.unwrap_or_else(|| Package::around(units));
        let files: Vec<PathBuf> = units.iter().map(|unit| real_path(&unit.path)).collect();
        let top =
            package.folder.ancestors().find(|top| files.iter().all(|file| file.starts_with(top)));
        let inside = |file: &Path| {
            file.strip_prefix(top.unwrap_or(Path::new("/")))
                .unwrap_or(file)
                .to_string_lossy()
                .into_owned()
        };
        let (folder, name) = (format!("copies/{number}"), format!("script_{number}"));
        for (file, text) in files.iter().zip(&part.copies) {
            output.add_copy(Path::new(&folder).join(inside(file)), "//", text);
        }
        let (root, filter) =
            crate_root(&units[0], &package).unwrap_or((files[0].clone(), String::new()));
        let mut manifest =
            package.settings(|path| Ok(format!("../../{}", output.way_to(path)?)))?;
        let (path, harness, version) =
            (inside(&root), part.style == Style::CargoTest, version_of(&part.copies));
        let (target, library) = (
            name.clone(),
            package.library().filter(|(_, file)| files.contains(file) && *file != root),
        );
        let own = toml! {
            [package]
            name = name
            version = version
            build = false
            autolib = false
            autobins = false
            autoexamples = false
            autotests = false
            autobenches = false
            [dependencies.leakhound-runtime]
            path = "../../leakhound_runtime"
            [[test]]
            name = target
            path = path
            harness = harness
        };
        merge(&mut manifest, own);
        if let Some((name, path)) = library.map(|(name, file)| (name, inside(&file))) {
            merge(
                &mut manifest,
                toml! { [lib] name = name path = path test = false doctest = false },
            );
        }
        output.add_marked(&format!("{folder}/Cargo.toml"), "#", &manifest.to_string());
        part.particulars = json!({ "target": format!("script_{number}"), "filter": filter, "folder": output.way_to(&package.folder)? });
        lock_file = lock_file.or_else(|| package.lock_file());
        members.push(folder);
    }
    let runtime = embedded!["rust":
        "src/lib.rs", "src/browser.rs", "src/http.rs", "src/looping.rs", "src/plan.rs", "src/rounds.rs", "src/script.rs",
        "src/session.rs", "src/user.rs", "src/values.rs"
    ];
    for (name, source) in runtime.into_iter().chain([("Cargo.toml", &*runtime_manifest())]) {
        output.add(Path::new("leakhound_runtime").join(name), source);
    }
    let workspace = toml! {
        [workspace]
        members = members
        default-members = ["."]
        [package]
        name = "recombined"
        edition = "2024"
        [[bin]]
        name = "recombined"
        path = "recombined.rs"
        [dependencies.leakhound-runtime]
        path = "leakhound_runtime"
        [profile.dev]
        debug = false
    };
    output.add_marked("Cargo.toml", "#", &workspace.to_string());
    // It keeps the versions that the scripts were written with.
    lock_file.into_iter().for_each(|text| output.add("Cargo.lock", text));
    let [(_, test)] = embedded!["rust": "examples/recombined.rs"];
    Ok(output.add_marked("recombined.rs", "//", test))
}

/// Cargo goes by names and times, so tests that share a target folder must differ in their versions.
fn version_of(sources: &[String]) -> String {
    let mut hasher = DefaultHasher::new();
    sources.hash(&mut hasher);
    format!("0.0.0-h{:x}", hasher.finish())
}

fn merge(manifest: &mut Table, more: Table) {
    for (key, value) in more {
        match (manifest.get_mut(&key), value) {
            (Some(toml::Value::Table(own)), toml::Value::Table(more)) => own.extend(more),
            (_, value) => _ = manifest.insert(key, value),
        }
    }
}

/// The runtime's own dependencies, without this workspace.
fn runtime_manifest() -> String {
    let [(_, text)] = embedded!["rust": "Cargo.toml"];
    let mut manifest = toml! { [package] name = "leakhound-runtime" edition = "2024" };
    manifest.extend(text.parse::<Table>().unwrap_or_default().remove_entry("dependencies"));
    manifest.to_string()
}
