//! Builds the two agents that the library embeds.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use sha2::{Digest, Sha256};

const JAVA_SOURCES: [&str; 2] = ["agent/pom.xml", "agent/src"];
const SAMPLER_EXPORTS: &str = "sampler/exports.map";
const SAMPLER_SOURCES: [&str; 4] =
    ["sampler/src", SAMPLER_EXPORTS, "../heap/src/graph/names.rs", "../heap/src/platform/rules.rs"];

fn main() -> ExitCode {
    let output = PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    match build_counting_agent(&output).and_then(|()| build_sampler(&output)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot build leakhound's agents: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build_counting_agent(output: &Path) -> Result<(), Box<dyn Error>> {
    let mut digest = Sha256::new();
    for source in JAVA_SOURCES {
        println!("cargo::rerun-if-changed={source}");
        for entry in walkdir::WalkDir::new(source).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                digest.update(std::fs::read(entry.path())?);
            }
        }
    }
    let hash = &format!("{:x}", digest.finalize())[..12];
    let output = output.join("agent");
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "--file", JAVA_SOURCES[0], "package"]);
    maven.arg(format!("-Dagent.hash={hash}")).arg(format!("-Dagent.output={}", output.display()));
    run(&mut maven, "Maven and a JDK, 11 or later")?;
    println!("cargo::rustc-env=AGENT_HASH={hash}");
    println!("cargo::rustc-env=AGENT_JAR={}", output.join("agent.jar").display());
    Ok(())
}

fn build_sampler(output: &Path) -> Result<(), Box<dyn Error>> {
    for source in SAMPLER_SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    let library = output.join("sampler.so");
    println!("cargo::rustc-env=SAMPLER_LIBRARY={}", library.display());
    if std::env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(std::fs::write(library, "")?);
    }
    let archive = output.join("sampler.a");
    let mut rustc = Command::new(std::env::var("RUSTC")?);
    rustc.args(["sampler/src/lib.rs", "--crate-name=sampler", "--crate-type=staticlib"]);
    rustc.args(["--edition=2024", "-O", "-Clto", "--target", &std::env::var("TARGET")?]);
    run(rustc.arg("-o").arg(&archive), "Rust's standard library for the target")?;
    link_without_libc(&archive, &library)
}

/// The library names no other library and no symbol's version, so it takes its functions from
/// whichever libc the JVM runs on. It has its own unwinder, since many images have no libgcc.
fn link_without_libc(archive: &Path, library: &Path) -> Result<(), Box<dyn Error>> {
    let mut linker = Command::new(std::env::var("RUSTC_LINKER").unwrap_or("cc".into()));
    linker.args(["-shared", "-nodefaultlibs", "-s", "-Wl,--undefined=Agent_OnAttach"]);
    linker.arg(format!("-Wl,--version-script={SAMPLER_EXPORTS},--gc-sections,--eh-frame-hdr"));
    // A function that is missing then fails the loading. At its first call it would end the JVM.
    linker.arg("-Wl,-z,now,-z,relro,-z,noexecstack");
    run(linker.arg(archive).args(["-lgcc_eh", "-lgcc", "-o"]).arg(library), "a C linker")
}

fn run(command: &mut Command, needs: &str) -> Result<(), Box<dyn Error>> {
    let log = match command.output() {
        Ok(done) if done.status.success() => return Ok(()),
        Ok(done) => String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!("{} failed; it needs {needs}\n{log}", command.get_program().display()).into())
}
