//! Ends a process group when this process dies without cleaning up.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::Pid;

/// `read` returns when the pipe closes, which the kernel does however its owner ends.
const SCRIPT: &str = r#"trap '' HUP INT TERM; read -r _; kill -TERM 0; sleep "$1"; kill -KILL 0"#;

/// A shell that waits inside the group, so that the group's id cannot pass to a stranger.
#[derive(Debug)]
pub(crate) struct GroupGuard(Child);

impl GroupGuard {
    /// `time_to_end` passes between asking the group to end and killing it.
    pub(crate) fn start(group: Pid, time_to_end: Duration) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "leakhound-guard", &time_to_end.as_secs().to_string()]);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.current_dir("/").process_group(group.as_raw_pid()).spawn().map(Self)
    }
}

impl Drop for GroupGuard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
