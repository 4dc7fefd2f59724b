//! Loads the counting agent and talks to it; `Agent.java` describes the lines.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use run::Frame;
use rustix::fs::{CWD, Mode, OFlags};
use supervise::Cancel;

use crate::Error;
use crate::folder::PrivateFolder;
use crate::system::AttachSocket;

const JAR: &[u8] = include_bytes!(env!("AGENT_JAR"));
const JAR_NAME: &str = concat!("leakhound-agent-", env!("AGENT_HASH"), ".jar");
const TIME_TO_ANSWER: Duration = Duration::from_secs(120);
/// The agent restores the classes whether or not anybody waits for it.
const TIME_TO_RESTORE: Duration = Duration::from_secs(10);

/// Counters in the app's bytecode. Dropping this restores the classes.
pub struct Counters<'a> {
    socket: &'a AttachSocket,
    requests: File,
    answers: File,
    running: bool,
    _folder: PrivateFolder,
}

/// Totals since the agent was first loaded; subtract two to get a period's.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Counts {
    /// `new` instructions run, by the binary name of the class that they make.
    pub objects: HashMap<String, u64>,
    /// Instructions run that make an array.
    pub arrays: u64,
    /// Calls of methods whose name starts with `open`.
    pub opens: u64,
    /// Calls of methods whose name starts with `close`.
    pub closes: u64,
    /// The classes that count.
    pub counting_classes: u64,
    /// The app's classes that could not be made to count.
    pub failed_classes: u64,
}

impl<'a> Counters<'a> {
    pub(crate) fn start(
        socket: &'a AttachSocket,
        folder: PrivateFolder,
        packages: &[String],
    ) -> Result<Self, Error> {
        let mut counters = Self::connect(socket, folder)?;
        counters.counts(&request("start", packages))?;
        counters.running = true;
        Ok(counters)
    }

    pub(crate) fn connect(socket: &'a AttachSocket, folder: PrivateFolder) -> Result<Self, Error> {
        File::create_new(folder.here(JAR_NAME))?.write_all(JAR)?;
        folder.hand_over(JAR_NAME)?;
        // Named pipes reach a JVM in another network namespace, and nobody else.
        let (requests, answers) = (open_pipe(&folder, "requests")?, open_pipe(&folder, "answers")?);
        let jar_and_options = format!("{}={}", folder.there(JAR_NAME), folder.there(""));
        let loaded = socket.load(["instrument", "false", &jar_and_options], TIME_TO_ANSWER)?;
        loaded.map_err(Error::Agent)?;
        Ok(Self { socket, requests, answers, running: false, _folder: folder })
    }

    /// The counts so far.
    pub fn read(&mut self) -> Result<Counts, Error> {
        self.counts("read")
    }

    /// The places in the app's classes that any thread has run since the last call, or since the
    /// start. A place is a method's start or one way on from a branch, outside static initialisers.
    pub fn take_code_run(&mut self) -> Result<HashSet<u32>, Error> {
        let answer = self.answer_to("ran")?;
        Ok(answer.split_whitespace().filter_map(|id| id.parse().ok()).collect())
    }

    /// Where a place of [`Self::take_code_run`] is, if there is one with this id.
    pub fn describe_code(&mut self, id: u32) -> Result<Option<Frame>, Error> {
        let answer = self.answer_to(&format!("place {id}"))?;
        Ok(answer.lines().find_map(|line| read_frame(line.strip_prefix("place\t")?)))
    }

    fn counts(&mut self, request: &str) -> Result<Counts, Error> {
        let answer = self.answer_to(request)?;
        let mut counts = Counts::default();
        for (key, value) in answer.lines().filter_map(|line| line.rsplit_once('\t')) {
            // Only an error has text for its value.
            let count = value.parse().map_err(|_| Error::Agent(value.into()))?;
            match key {
                "newarray" => counts.arrays = count,
                "open" => counts.opens = count,
                "close" => counts.closes = count,
                "classes" => counts.counting_classes = count,
                "failed" => counts.failed_classes = count,
                _ => counts.objects.extend(key.strip_prefix("new ").map(|c| (c.into(), count))),
            }
        }
        Ok(counts)
    }

    pub(crate) fn answer_to(&self, request: &str) -> Result<String, Error> {
        self.ask(request, &self.socket.cancel, TIME_TO_ANSWER)
    }

    fn ask(&self, request: &str, cancel: &Cancel, limit: Duration) -> Result<String, Error> {
        writeln!(&self.requests, "{request}")?;
        let mut answer = Vec::new();
        let outcome = cancel.wait_for(limit, || match (&self.answers).read_to_end(&mut answer) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Some(Err(error.into())),
            _ if answer == b"\n" || answer.ends_with(b"\n\n") => Some(Ok(())),
            _ if !self.socket.is_alive() => Some(Err(Error::Ended(self.socket.pid))),
            _ => None,
        });
        match outcome {
            Some(outcome) => outcome.map(|()| String::from_utf8_lossy(&answer).into()),
            None if cancel.is_requested() => Err(Error::Cancelled),
            None => Err(Error::Agent("it does not answer".into())),
        }
    }
}

impl Drop for Counters<'_> {
    fn drop(&mut self) {
        if self.running {
            let _ = self.ask("stop", &Cancel::new(), TIME_TO_RESTORE);
        }
    }
}

pub(crate) fn request(verb: &str, packages: &[String]) -> String {
    let words = packages.iter().flat_map(|package| package.split_whitespace());
    std::iter::once(verb).chain(words).collect::<Vec<_>>().join(" ")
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
    rustix::fs::mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR)?;
    folder.hand_over(name)?;
    // Linux opens a pipe for both directions without waiting for its other end.
    let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOFOLLOW;
    Ok(rustix::fs::open(&path, flags, Mode::empty())?.into())
}
