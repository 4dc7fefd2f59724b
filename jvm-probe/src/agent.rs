//! Loads the Java agent and talks to it; `Agent.java` describes the lines.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use run::Frame;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use supervise::Cancel;

use crate::Error;
use crate::folder::PrivateFolder;
use crate::system::AttachSocket;

const JAR: &[u8] = include_bytes!(env!("AGENT_JAR"));
const JAR_NAME: &str = concat!("leakhound-agent-", env!("AGENT_HASH"), ".jar");
const TIME_TO_ANSWER: Duration = Duration::from_secs(120);
/// The agent restores the classes whether or not anybody waits for it.
const TIME_TO_RESTORE: Duration = Duration::from_secs(10);
const CANCEL_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// One thread of the agent. Dropping this restores the classes that it has changed.
pub(crate) struct Agent {
    socket: Arc<AttachSocket>,
    requests: File,
    answers: File,
    is_running: bool,
    /// Its thread may have run out of memory, and a late answer would be taken for the next.
    is_silent: AtomicBool,
    _folder: PrivateFolder,
}

impl Agent {
    /// `verb` tells the agent what it is for.
    pub(crate) fn start(
        socket: &Arc<AttachSocket>,
        folder: PrivateFolder,
        verb: &str,
        packages: &[String],
    ) -> Result<Self, Error> {
        folder.write(JAR_NAME, JAR)?;
        // Named pipes reach a JVM in another network namespace, and nobody else.
        let (requests, answers) = (open_pipe(&folder, "requests")?, open_pipe(&folder, "answers")?);
        let jar_and_options = format!("{}={}", folder.there(JAR_NAME), folder.there(""));
        let loaded = socket.load(["instrument", "false", &jar_and_options], TIME_TO_ANSWER)?;
        loaded.map_err(Error::Agent)?;
        let socket = Arc::clone(socket);
        let mut agent = Self {
            socket,
            requests,
            answers,
            is_running: false,
            is_silent: false.into(),
            _folder: folder,
        };
        let words = packages.iter().flat_map(|package| package.split_whitespace());
        let request = std::iter::once(verb).chain(words).collect::<Vec<_>>().join(" ");
        if let Some(error) = agent.answer_to(&request)?.strip_prefix("error\t") {
            return Err(Error::Agent(error.trim_end().into()));
        }
        agent.is_running = true;
        Ok(agent)
    }

    pub(crate) fn answer_to(&self, request: &str) -> Result<String, Error> {
        self.ask(request, &self.socket.cancel, TIME_TO_ANSWER)
    }

    fn ask(&self, request: &str, cancel: &Cancel, limit: Duration) -> Result<String, Error> {
        let silence = || Error::Agent("it does not answer".into());
        if self.is_silent.load(Ordering::Relaxed) {
            return Err(silence());
        }
        (&self.requests).write_all(format!("{request}\n").as_bytes())?;
        let (start, mut answer) = (Instant::now(), Vec::new());
        loop {
            // Whatever ends this wait, the reading below tells.
            let _ = poll(&mut [PollFd::new(&self.answers, PollFlags::IN)], Some(&CANCEL_CHECK));
            match (&self.answers).read_to_end(&mut answer) {
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
                _ if answer == b"\n" || answer.ends_with(b"\n\n") => {
                    return Ok(String::from_utf8_lossy(&answer).into());
                }
                _ if !self.socket.is_alive() => return Err(Error::Ended(self.socket.pid)),
                _ if cancel.is_requested() => return Err(Error::Cancelled),
                _ if start.elapsed() > limit => {
                    self.is_silent.store(true, Ordering::Relaxed);
                    return Err(silence());
                }
                _ => {}
            }
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        if self.is_running {
            let _ = self.ask("stop", &Cancel::new(), TIME_TO_RESTORE);
        }
    }
}

/// The values of the answer's lines that have this key.
pub(crate) fn values<'a>(answer: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    answer.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix('\t'))
}

/// Reads the class, method, file, line and `app` or `library`, with tabs between them.
pub(crate) fn read_frame(text: &str) -> Option<Frame> {
    let [class, method, file, line, owner] = text.split('\t').collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut frame = Frame::default();
    (frame.class, frame.method, frame.in_app) = (class.into(), method.into(), owner == "app");
    frame.file = (!file.is_empty()).then(|| file.into());
    frame.line = line.parse().ok().filter(|&line| line > 0);
    Some(frame)
}

fn open_pipe(folder: &PrivateFolder, name: &str) -> io::Result<File> {
    let path = folder.here(name);
    folder.make_pipe(name)?;
    // Linux opens a pipe for both directions without waiting for its other end.
    let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOFOLLOW;
    Ok(rustix::fs::open(&path, flags, Mode::empty())?.into())
}
