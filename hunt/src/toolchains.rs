//! The programs that build and run a recombined test, for each language.

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use harness::Halt;
use recombine::{Language, Script};
use supervise::Cancel;

use crate::python::Python;
use crate::{Error, Options};

pub(crate) struct Toolchains {
    programs: Vec<(Language, PathBuf)>,
    pub(crate) has_playwright: bool,
    /// Maven's answers, for as long as the run lasts.
    cache: supervise::TemporaryFolder,
}

impl Toolchains {
    /// Those that the scripts need.
    pub(crate) fn find(
        scripts: &[Script],
        options: &Options,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let mut programs: Vec<(Language, PathBuf)> = Vec::new();
        for script in scripts {
            if programs.iter().any(|(language, _)| *language == script.language()) {
                continue;
            }
            let on_path = |name, whose| {
                let missing = || {
                    Error::Use(format!(
                        "{} needs {whose}, and `{name}` is not on PATH",
                        script.path().display()
                    ))
                };
                which::which(name).map_err(|_| missing())
            };
            let program = match script.language() {
                Language::Java => on_path("javac", "a JDK")?.with_file_name("java"),
                Language::Rust => on_path("cargo", "Rust")?,
                _ => {
                    let library = if script.uses_playwright() { "playwright" } else { "selenium" };
                    Python::find(options.python.as_deref(), library, cancel)?.program
                }
            };
            programs.push((script.language(), program));
        }
        let has_playwright = scripts.iter().any(Script::uses_playwright);
        Ok(Self { programs, has_playwright, cache: supervise::TemporaryFolder::new()? })
    }

    pub(crate) fn command(&self, language: Language, test: &Path) -> Result<Command, Halt> {
        let program =
            self.programs.iter().find(|(own, _)| *own == language).map(|(_, program)| program);
        let mut command =
            Command::new(program.ok_or(Halt::Broken(format!("{language:?} was not looked for")))?);
        match language {
            Language::Java => command
                .arg("-XX:TieredStopAtLevel=1")
                .arg(Path::new(".").join(test))
                .env("LEAKHOUND_CACHE", self.cache.path()),
            Language::Rust => {
                let target =
                    env::var_os("CARGO_TARGET_DIR").map(PathBuf::from).or_else(cargo_cache);
                command.envs(target.map(|target| ("CARGO_TARGET_DIR", target)));
                command
                    .args(["run", "--quiet", "--manifest-path"])
                    .arg(test.with_file_name("Cargo.toml"))
            }
            _ => command.args(["-B", "--"]).arg(test),
        };
        Ok(command)
    }
}

/// Spares each run the minutes that a script's dependencies take. It is private, since a script's
/// program has its passwords.
fn cargo_cache() -> Option<PathBuf> {
    let caches = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))?;
    let folder = caches.join("leakhound/cargo");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok().map(|()| folder)
}
