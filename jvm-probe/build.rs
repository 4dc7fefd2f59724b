//! Builds the Java agent that the library embeds.

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use sha2::{Digest, Sha256};

const SOURCES: [&str; 2] = ["agent/pom.xml", "agent/src"];

fn main() -> ExitCode {
    match build_agent() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot build leakhound's Java agent: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build_agent() -> Result<(), Box<dyn Error>> {
    let mut digest = Sha256::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        for entry in walkdir::WalkDir::new(source).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                digest.update(std::fs::read(entry.path())?);
            }
        }
    }
    let hash = &format!("{:x}", digest.finalize())[..12];
    let output = PathBuf::from(std::env::var("OUT_DIR")?).join("agent");
    let maven = Command::new("mvn")
        .args(["--batch-mode", "--quiet", "--file", SOURCES[0], "package"])
        .arg(format!("-Dagent.hash={hash}"))
        .arg(format!("-Dagent.output={}", output.display()))
        .output()
        .map_err(|error| format!("install Maven and a JDK, 11 or later (mvn: {error})"))?;
    if !maven.status.success() {
        let log = String::from_utf8_lossy(&[maven.stdout, maven.stderr].concat()).into_owned();
        return Err(format!("Maven failed; it needs a JDK, 11 or later\n{log}").into());
    }
    println!("cargo::rustc-env=AGENT_HASH={hash}");
    println!("cargo::rustc-env=AGENT_JAR={}", output.join("agent.jar").display());
    Ok(())
}
