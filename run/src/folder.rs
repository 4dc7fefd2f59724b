//! The run folder. `events.jsonl` has a line with the format's version, then one for each event.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Event, Notice};

/// The version of the event log and of the result documents.
pub const FORMAT_VERSION: u64 = 1;
const EVENTS: &str = "events.jsonl";

/// Why a run folder could not be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file system refused.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// A line of the log is no event.
    #[error("{}, line {}: {}", .0.display(), .1, .2)]
    Damaged(PathBuf, usize, String),
    /// A later release wrote the log.
    #[error("the run has format version {0}, which needs a newer leakhound")]
    NewerFormat(u64),
}

#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u64,
    process: Option<u32>,
}

type Listener = Box<dyn FnMut(&Event) + Send>;

/// A run in progress: it stores each event and passes it on. Its clones are the same run.
#[derive(Clone)]
pub struct Run {
    folder: PathBuf,
    start: Instant,
    pictures: Arc<AtomicUsize>,
    /// The log, until it cannot be written any more.
    sinks: Arc<Mutex<(Option<File>, Listener)>>,
}

impl Run {
    /// Makes a new folder under `out/runs`, named by the time.
    pub fn create(
        out: &Path,
        listener: impl FnMut(&Event) + Send + 'static,
    ) -> Result<Self, Error> {
        let runs = out.join("runs");
        let create = || {
            fs::create_dir_all(&runs)?;
            let folder = new_folder(&runs)?;
            let mut log = File::create_new(folder.join(EVENTS))?;
            let process = Some(std::process::id());
            append(&mut log, &Header { format_version: FORMAT_VERSION, process })?;
            let sinks = Arc::new(Mutex::new((Some(log), Box::new(listener) as Listener)));
            Ok(Self { folder, start: Instant::now(), pictures: Arc::default(), sinks })
        };
        create().map_err(|error| Error::Io(runs, error))
    }

    /// Where the run's files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder that was given, for what outlasts one run.
    pub fn out(&self) -> &Path {
        self.folder.ancestors().nth(2).unwrap_or(&self.folder)
    }

    /// Stores the event and tells the listener. A full disk ends the log and not the run.
    pub fn emit(&self, event: Event) {
        let (log, listener) = &mut *self.sinks.lock().unwrap_or_else(PoisonError::into_inner);
        let is_stored = !matches!(event, Event::Progress(_));
        if let Some(Err(error)) = log.as_mut().filter(|_| is_stored).map(|log| append(log, &event))
        {
            *log = None;
            let message = format!("{} is incomplete: {error}", self.folder.join(EVENTS).display());
            listener(&Event::Notice(Notice { message }));
        }
        listener(&event);
    }

    /// The time since it was created.
    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_millis() as f64 / 1000.0
    }

    /// Stores a WebP file, and gives its name in the folder. A run does well without pictures, so
    /// there is no error.
    pub fn store_picture(&self, picture: &[u8]) -> Option<String> {
        let name = format!("pictures/{:04}.webp", self.pictures.fetch_add(1, Ordering::Relaxed));
        fs::create_dir_all(self.folder.join("pictures")).ok()?;
        fs::write(self.folder.join(&name), picture).ok().map(|()| name)
    }

    /// Emits a [`Notice`].
    pub fn notice(&self, message: impl Into<String>) {
        self.emit(Event::Notice(Notice { message: message.into() }));
    }
}

fn new_folder(runs: &Path) -> io::Result<PathBuf> {
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
    let mut folder = runs.join(&time);
    for attempt in 2.. {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                folder = runs.join(format!("{time}-{attempt}"));
            }
            result => return result.map(|()| folder),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

fn append(log: &mut File, line: &impl Serialize) -> io::Result<()> {
    log.write_all((serde_json::to_string(line)? + "\n").as_bytes())
}

/// The stored events of a run. Of a run that was killed, the unfinished last line is left out.
pub fn read(folder: &Path) -> Result<Vec<Event>, Error> {
    let path = folder.join(EVENTS);
    let bytes = fs::read(&path).map_err(|error| Error::Io(path.clone(), error))?;
    let damaged =
        |line, error: serde_json::Error| Error::Damaged(path.clone(), line, error.to_string());
    let mut lines =
        bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let header = serde_json::from_slice(lines.next().unwrap_or_default());
    let Header { format_version, .. } = header.map_err(|error| damaged(1, error))?;
    if format_version > FORMAT_VERSION {
        return Err(Error::NewerFormat(format_version));
    }
    let parse =
        |(line, number)| serde_json::from_slice(line).map_err(|error| damaged(number, error));
    lines.zip(2..).map(parse).collect()
}

/// The id of the process that made a run.
pub fn writer_of(folder: &Path) -> Option<u32> {
    let header = BufReader::new(File::open(folder.join(EVENTS)).ok()?).lines().next()?.ok()?;
    serde_json::from_str::<Header>(&header).ok()?.process
}

/// Whether a process on this machine still has the run's log open for its events.
pub fn is_being_written(folder: &Path) -> bool {
    let log = folder.join(EVENTS).canonicalize().ok();
    let descriptors = writer_of(folder).and_then(|id| fs::read_dir(format!("/proc/{id}/fd")).ok());
    let mut files = descriptors.into_iter().flatten().flatten();
    files.any(|own| fs::read_link(own.path()).is_ok_and(|file| Some(file) == log))
}

/// The folder itself if it is a run's, and otherwise the runs under it, the oldest first.
pub fn runs_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    if folder.join(EVENTS).is_file() {
        return Ok(vec![folder.into()]);
    }
    let parent = Some(folder.join("runs")).filter(|runs| runs.is_dir()).unwrap_or(folder.into());
    let entries = fs::read_dir(&parent).map_err(|error| Error::Io(parent, error))?;
    let mut runs: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    runs.retain(|run| run.join(EVENTS).is_file());
    runs.sort();
    Ok(runs)
}
