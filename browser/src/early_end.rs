//! Notices a browser that has ended as it started, and finds its reason.

use crate::Error;
use crate::driver::PORT_ANNOUNCEMENTS;

const LONGEST_COMPLAINT: usize = 600;
const SANDBOX_ADVICE: &str = " (on Ubuntu, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` \
                              allows the sandbox, and Google Chrome's package needs no such setting)";

/// Whether a process has children, and all of them wait to be reaped. Never where there is no `/proc`.
pub(crate) fn has_only_ended_children(parent: u32) -> bool {
    let has_ended = |entry: std::fs::DirEntry| {
        let status = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        // The state and the parent follow the program's name, which is in brackets.
        let mut fields = status.rsplit_once(')')?.1.split_whitespace();
        let state = fields.next()?;
        (fields.next()?.parse() == Ok(parent)).then_some(state == "Z")
    };
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(has_ended).reduce(|all, own| all && own).unwrap_or(false)
}

/// Adds what the browser has complained of in its driver's `output`.
pub(crate) fn with_complaint(error: Error, output: &str) -> Error {
    let (Error::WebDriver(reason) | Error::Refused { message: reason, .. }) = &error else {
        return error;
    };
    let Some(complaint) = complaint(output) else { return error };
    let advice = if complaint.contains("No usable sandbox") { SANDBOX_ADVICE } else { "" };
    Error::WebDriver(format!("{reason}; it says: {complaint:.LONGEST_COMPLAINT$}{advice}"))
}

fn complaint(output: &str) -> Option<String> {
    let is_the_browsers = |line: &&str| !PORT_ANNOUNCEMENTS.iter().any(|own| line.contains(own));
    let mut lines: Vec<&str> = output.lines().rev().take_while(is_the_browsers).collect();
    lines.reverse();
    let fatal = lines.iter().position(|line| line.contains(":FATAL:"));
    // A last line such as "Exiting" says less than the one before it.
    let chosen = fatal.map_or(&lines[lines.len().saturating_sub(2)..], |at| &lines[at..=at]);
    let words = |line: &&str| match line.split_once("] ") {
        Some((_, words)) if line.starts_with('[') => words.to_owned(),
        _ => line.to_string(),
    };
    chosen.iter().map(words).reduce(|all, line| all + " " + &line)
}

#[cfg(test)]
mod tests {
    use super::complaint;

    #[test]
    fn the_complaint_is_the_browsers_and_has_no_stack_trace() {
        let driver =
            "Starting ChromeDriver on port 1\nChromeDriver was started successfully on port 1.";
        let after = |own: &str| complaint(&format!("{driver}\n{own}"));

        assert_eq!(complaint(driver), None);
        assert_eq!(
            after("chrome: libnss3.so is missing").unwrap(),
            "chrome: libnss3.so is missing"
        );
        assert_eq!(
            after("noise\n[1:1:FATAL:zygote.cc(1)] No sandbox!\n#0 0x55\n#1 0x56").unwrap(),
            "No sandbox!"
        );
    }
}
