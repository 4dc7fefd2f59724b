//! Reads and writes the files that users name.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use encoding_rs::{Encoding, UTF_8};
use leakpred::Model;
use recombine::Pool;

const MAX_BYTES: u64 = 64 * 1024 * 1024;

/// Parses a text file. Any error names the file.
pub fn read<T, E: Display>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> anyhow::Result<T> {
    let parsed = text_of(path).and_then(|text| parse(&text).map_err(|error| anyhow!("{error}")));
    parsed.with_context(|| path.display().to_string())
}

fn text_of(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "the limit for this file is 64 MiB");
    let (text, _, is_malformed) = Encoding::decode(UTF_8, &bytes);
    ensure!(!is_malformed, "it is not UTF-8 text; save it as UTF-8");
    Ok(text.into())
}

pub fn read_pool(path: &Path) -> anyhow::Result<Pool> {
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    read(path, if is_json { Pool::from_json } else { Pool::from_csv })
}

pub fn read_model(path: Option<&Path>) -> anyhow::Result<Model> {
    path.map_or_else(|| Ok(Model::built_in()?), |path| read(path, Model::from_json))
}

/// Refuses an output that cannot be written or would replace an input, before any work is done.
pub fn check_output(path: &Path, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
    let check = || {
        let real = path.canonicalize().ok();
        let is_input =
            real.is_some() && inputs.iter().any(|input| input.as_ref().canonicalize().ok() == real);
        ensure!(
            !is_input && path.extension().is_none_or(|e| e != "py"),
            "writing there would replace an input"
        );
        ensure!(!path.is_dir(), "it is a folder");
        Ok(fs::create_dir_all(path.with_file_name(""))?)
    };
    check().with_context(|| path.display().to_string())
}

/// Whether writing there would replace something. An empty file, as `mktemp` makes, is nothing.
pub fn is_taken(path: &Path) -> bool {
    path.metadata().is_ok_and(|own| own.is_dir() || own.len() > 0)
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
    fs::write(path, content).with_context(|| path.display().to_string())
}

/// Nobody ever finds the file half written.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let replace = || {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut new = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        new.write_all(content.as_ref())?;
        path.metadata().map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
        anyhow::Ok(new.persist(path).map(drop)?)
    };
    replace().with_context(|| path.display().to_string())
}
