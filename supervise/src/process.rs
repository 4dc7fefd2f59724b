use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};

use crate::Cancel;
use crate::guard::GroupGuard;

const KEPT_OUTPUT_BYTES: usize = 16 * 1024;
const TIME_TO_END: Duration = Duration::from_secs(5);
const TIME_TO_DRAIN: Duration = Duration::from_millis(500);

/// A child in a process group of its own. Dropping it ends the whole group, and so does the
/// death of this process.
///
/// The separate group keeps a terminal's Ctrl-C away from the child, so that its owner decides
/// the order of the clean-up.
#[derive(Debug)]
pub struct Process {
    child: Child,
    output: Arc<Mutex<VecDeque<u8>>>,
    reader: JoinHandle<()>,
    guard: Option<GroupGuard>,
}

/// How a process ended.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    code: Option<i32>,
}

impl Exit {
    /// The exit status, unless a signal ended the process.
    pub fn code(self) -> Option<i32> {
        self.code
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => write!(f, "exit status {code}"),
            None => f.write_str("a signal"),
        }
    }
}

impl Process {
    /// Starts `command` with no input. On Linux the child also ends if the calling thread does.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::start(command, io::sink())
    }

    /// As [`Self::spawn`], and writes all that the process prints to `log` as it comes.
    pub fn spawn_with_log(command: &mut Command, log: File) -> io::Result<Self> {
        Self::start(command, log)
    }

    fn start(command: &mut Command, log: impl Write + Send + 'static) -> io::Result<Self> {
        let (pipe, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        #[cfg(target_os = "linux")]
        end_with_parent(command);
        let child = command.spawn();
        // The command's copies of the pipe would keep the reader from seeing the end.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let child = child?;
        let output = Arc::default();
        let shared = Arc::clone(&output);
        let reader = std::thread::spawn(move || keep_output(pipe, log, &shared));
        let mut process = Self { child, output, reader, guard: None };
        match GroupGuard::start(Pid::from_child(&process.child), TIME_TO_END) {
            Ok(guard) => process.guard = Some(guard),
            // Some systems let nobody join a group whose only member has ended.
            Err(_) if process.exit().is_some() => {}
            Err(error) => return Err(error),
        }
        Ok(process)
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Asks it to end, and leaves the order of the clean-up to it.
    pub fn terminate(&self) {
        let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
    }

    /// How the process ended, if it has.
    pub fn exit(&self) -> Option<Exit> {
        // Not reaping the leader keeps its group's id from being given to a stranger.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(Pid::from_child(&self.child)), options).ok()??;
        Some(Exit { code: status.exit_status() })
    }

    /// The last `lines` lines of what the process has printed, on either stream.
    pub fn last_output(&self, lines: usize) -> String {
        if self.exit().is_some() {
            self.drain();
        }
        let bytes: Vec<u8> = lock(&self.output).iter().copied().collect();
        let text = String::from_utf8_lossy(&bytes);
        let all: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        all[all.len().saturating_sub(lines)..].join("\n")
    }

    fn drain(&self) {
        Cancel::new().wait_for(TIME_TO_DRAIN, || self.reader.is_finished().then_some(()));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.child);
        let _ = kill_process_group(group, Signal::TERM);
        // The pipe closes when the last descendant that inherited it has gone.
        let all_gone = || (self.exit().is_some() && self.reader.is_finished()).then_some(());
        Cancel::new().wait_for(TIME_TO_END, all_gone);
        let _ = kill_process_group(group, Signal::KILL);
        self.drain();
        let _ = self.child.wait();
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn end_with_parent(command: &mut Command) {
    let request = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?);
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { command.pre_exec(request) };
}

fn keep_output(mut pipe: PipeReader, mut log: impl Write, output: &Mutex<VecDeque<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        // A full disk must not stop the reading, or the process would block.
        let _ = log.write_all(&buffer[..length]);
        let mut kept = lock(output);
        kept.extend(&buffer[..length]);
        let excess = kept.len().saturating_sub(KEPT_OUTPUT_BYTES);
        kept.drain(..excess);
    }
}

fn lock(output: &Mutex<VecDeque<u8>>) -> MutexGuard<'_, VecDeque<u8>> {
    output.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_ends_the_grandchildren_too() {
        let script = "sleep 600 & echo $!; wait";
        let process = Process::spawn(Command::new("sh").args(["-c", script])).unwrap();
        let printed = || process.last_output(1).parse::<u32>().ok();
        let grandchild = Cancel::new().wait_for(Duration::from_secs(30), printed).unwrap();
        let command_line = || std::fs::read(format!("/proc/{grandchild}/cmdline"));
        assert!(command_line().is_ok());

        drop(process);

        assert_eq!(command_line().unwrap_or_default(), b"");
    }

    #[test]
    fn keeps_the_end_of_the_output_and_the_status() {
        let script = "seq 100000; echo failed >&2; exit 7";
        let process = Process::spawn(Command::new("sh").args(["-c", script])).unwrap();
        let exit = Cancel::new().wait_for(Duration::from_secs(30), || process.exit()).unwrap();
        assert_eq!(exit.code(), Some(7));
        assert_eq!(process.last_output(2), "100000\nfailed");
    }

    #[test]
    fn a_log_has_all_of_both_streams_while_the_process_runs() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "seq 100000; echo ready >&2; exec sleep 600"]);
        let process = Process::spawn_with_log(&mut command, log.reopen().unwrap()).unwrap();
        let is_ready = || (process.last_output(1) == "ready").then_some(());
        Cancel::new().wait_for(Duration::from_secs(30), is_ready).unwrap();
        let text = std::fs::read_to_string(log.path()).unwrap();
        assert!(text.starts_with("1\n2\n") && text.ends_with("100000\nready\n"));
    }
}
