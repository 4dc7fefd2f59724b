//! HotSpot's attach socket, as `attachListener_posix.cpp` serves it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use procfs::process::Process;
use rustix::process::{Signal, kill_process};
use supervise::Cancel;

use super::Owner;
use super::processes::runs_hotspot;
use crate::{Error, Pid};

const TIME_TO_START: Duration = Duration::from_secs(3);
const SIGNAL_ATTEMPTS: u32 = 5;
const TIME_FOR_A_SIGNAL: Duration = Duration::from_secs(2);
/// A cancelled dump gets this long to finish, so that its folder can be removed whole.
const TIME_AFTER_CANCEL: Duration = Duration::from_secs(5);
const SIGQUIT_BIT: u64 = 1 << (Signal::QUIT.as_raw() - 1);

pub(crate) struct AttachSocket {
    pub(crate) pid: Pid,
    pub(crate) owner: Owner,
    pub(crate) cancel: Cancel,
    process: Process,
    path: PathBuf,
}

/// What a command printed. Some commands report failure only in the text.
pub(crate) struct Reply {
    pub(crate) succeeded: bool,
    pub(crate) text: String,
}

impl AttachSocket {
    pub(crate) fn open(pid: Pid, cancel: &Cancel) -> Result<Self, Error> {
        let owner = Owner::of(pid)?;
        owner.act(|| Self::open_as(owner, pid, cancel))
    }

    fn open_as(owner: Owner, pid: Pid, cancel: &Cancel) -> Result<Self, Error> {
        let explain = |error| pid.explain(error);
        let process = Process::new(pid.raw()).map_err(explain)?;
        let status = process.status().map_err(explain)?;
        let is_launcher = status.name == "java" && status.threads == 1;
        let unreadable = |error| match explain(error) {
            Error::OtherUser(pid) => Error::Protected(pid),
            other => other,
        };
        if status.tgid != pid.raw()
            || !(is_launcher || runs_hotspot(&process).map_err(unreadable)?)
        {
            return Err(Error::NotJvm { pid, name: status.name });
        }
        // In a container the JVM knows itself by another id.
        let own_id = status.nspid.and_then(|ids| ids.last().copied()).unwrap_or(pid.raw());
        let tmp = PathBuf::from(format!("/proc/{pid}/root/tmp"));
        let path = tmp.join(format!(".java_pid{own_id}"));
        let socket = Self { pid, owner, cancel: cancel.clone(), process, path };
        if !socket.is_listening() {
            socket.start_listener(&tmp.join(format!(".attach_pid{own_id}")))?;
        }
        Ok(socket)
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.process.stat().is_ok_and(|stat| !matches!(stat.state, 'Z' | 'X'))
    }

    pub(crate) fn send(
        &self,
        command: &str,
        arguments: [&str; 3],
        limit: Duration,
    ) -> Result<Reply, Error> {
        let answer = self.exchange(&format!("1\0{command}\0{}\0", arguments.join("\0")), limit);
        let answer = answer.map_err(|error| self.unless_ended(error))?;
        let answer = String::from_utf8_lossy(&answer);
        let (status, text) = answer.split_once('\n').ok_or(Error::Ended(self.pid))?;
        Ok(Reply { succeeded: status == "0", text: text.trim().into() })
    }

    /// Loads an agent. The inner error is the JVM's refusal, which has the status of a success.
    pub(crate) fn load(
        &self,
        arguments: [&str; 3],
        limit: Duration,
    ) -> Result<Result<(), String>, Error> {
        let Reply { succeeded, text } = self.send("load", arguments, limit)?;
        let is_loaded = succeeded && matches!(text.as_str(), "0" | "return code: 0");
        Ok(is_loaded.then_some(()).ok_or(format!("the JVM refused the agent ({text})")))
    }

    /// Whatever failed, the JVM's end is the better explanation.
    pub(crate) fn unless_ended(&self, error: Error) -> Error {
        if self.is_alive() { error } else { Error::Ended(self.pid) }
    }

    fn exchange(&self, request: &str, limit: Duration) -> Result<Vec<u8>, Error> {
        let mut stream = self.owner.act(|| UnixStream::connect(&self.path))?;
        stream.write_all(request.as_bytes())?;
        stream.set_read_timeout(Some(Duration::from_millis(100)))?;
        let (start, mut answer) = (Instant::now(), Vec::new());
        loop {
            match stream.read_to_end(&mut answer) {
                Ok(_) => return Ok(answer),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
                _ if self.cancel.is_requested() && start.elapsed() > TIME_AFTER_CANCEL => {
                    return Err(Error::Cancelled);
                }
                _ if start.elapsed() > limit => return Err(Error::NoAnswer(self.pid)),
                _ => {}
            }
        }
    }

    /// Anybody can make a socket of that name, and a dead JVM leaves its own behind.
    fn is_listening(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok_and(|socket| socket.uid() == self.owner.uid)
            && UnixStream::connect(&self.path).is_ok()
    }

    fn start_listener(&self, trigger: &Path) -> Result<(), Error> {
        let fail = |error| match self.cancel.is_requested() {
            true => Error::Cancelled,
            false => self.unless_ended(error),
        };
        // SIGQUIT kills a process that has no handler for it yet.
        let has_handler = || self.process.status().is_ok_and(|s| s.sigcgt & SIGQUIT_BIT != 0);
        let is_ready = || has_handler() && runs_hotspot(&self.process).unwrap_or(false);
        let ready = self.cancel.wait_for(TIME_TO_START, || is_ready().then_some(()));
        ready.ok_or_else(|| fail(Error::StillStarting(self.pid)))?;
        let arguments = self.process.cmdline().unwrap_or_default();
        if arguments.iter().any(|argument| argument == "-XX:+DisableAttachMechanism") {
            return Err(Error::NoAnswer(self.pid));
        }
        match File::create_new(trigger) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                let reason = format!("attaching needs a file in its /tmp: {error}");
                return Err(fail(io::Error::new(error.kind(), reason).into()));
            }
            _ => {}
        }
        let target = rustix::process::Pid::from_raw(self.pid.raw());
        // A JVM drops the signal until it is initialized.
        let listening = (0..SIGNAL_ATTEMPTS).find_map(|_| {
            kill_process(target.filter(|_| is_ready())?, Signal::QUIT).ok()?;
            self.cancel.wait_for(TIME_FOR_A_SIGNAL, || self.is_listening().then_some(()))
        });
        let _ = fs::remove_file(trigger);
        listening.ok_or_else(|| fail(Error::NoAnswer(self.pid)))
    }
}
