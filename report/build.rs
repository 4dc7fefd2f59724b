//! Fetches the libraries that a report embeds. They come as WebJars, since the build needs Maven
//! anyway and so can do without Node.js.

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=web/pom.xml");
    let output = format!("-Doutput={}", std::env::var("OUT_DIR").unwrap_or_default());
    let arguments = ["--batch-mode", "--quiet", "--file=web/pom.xml", &output, "dependency:unpack"];
    let log = match Command::new("mvn").args(arguments).output() {
        Ok(done) if done.status.success() => return ExitCode::SUCCESS,
        Ok(done) => String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned(),
        Err(error) => error.to_string(),
    };
    eprintln!(
        "cannot fetch the report's libraries; that needs Maven and a JDK, 11 or later\n{log}"
    );
    ExitCode::FAILURE
}
