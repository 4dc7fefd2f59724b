use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use supervise::Cancel;

use crate::agent::Agent;
use crate::folder::PrivateFolder;
use crate::system::{self, AttachSocket, HeapCounters};
use crate::{AppClasses, Counters, Error, Figures, Ledger, Limits, Pid, Sampler};

const TIME_TO_ANSWER: Duration = Duration::from_secs(30);
const TIME_TO_DUMP: Duration = Duration::from_secs(30 * 60);
const DUMP_NAME: &str = "heap.hprof";

/// A JVM that has been attached to.
pub struct Jvm {
    socket: Arc<AttachSocket>,
    java_version: String,
    heap_counters: OnceLock<Option<HeapCounters>>,
}

/// A heap dump in a private folder. Dumps hold secrets, so dropping this deletes it.
pub struct Dump {
    path: PathBuf,
    _folder: PrivateFolder,
}

impl Dump {
    pub(crate) fn to_be_in(folder: PrivateFolder) -> Self {
        Self { path: folder.here(DUMP_NAME), _folder: folder }
    }

    /// The HPROF file.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Jvm {
    /// Attaches to the process, which is not harmed if it turns out to be no JVM. `cancel` ends
    /// this wait and later ones.
    pub fn attach(pid: Pid, cancel: &Cancel) -> Result<Self, Error> {
        let socket = AttachSocket::open(pid, cancel)?;
        let properties = socket.send("properties", [""; 3], TIME_TO_ANSWER)?.text;
        let version = properties.lines().find_map(|line| line.strip_prefix("java.version="));
        let java_version = version.unwrap_or("unknown").into();
        Ok(Self { socket: socket.into(), java_version, heap_counters: OnceLock::new() })
    }

    /// The JVM's process.
    pub fn pid(&self) -> Pid {
        self.socket.pid
    }

    /// The `java.version` property, such as `17.0.15` or `1.8.0_472`.
    pub fn java_version(&self) -> &str {
        &self.java_version
    }

    /// Whether the process still runs.
    pub fn is_alive(&self) -> bool {
        self.socket.is_alive()
    }

    /// Collects garbage and dumps the live objects. The app pauses meanwhile.
    pub fn dump_heap(&self) -> Result<Dump, Error> {
        self.dump("-live")
    }

    /// For use right after a collection, when another would find next to nothing.
    pub(crate) fn dump_without_collecting(&self) -> Result<Dump, Error> {
        self.dump("-all")
    }

    fn dump(&self, objects: &str) -> Result<Dump, Error> {
        let folder = self.private_folder()?;
        let arguments = [&folder.there(DUMP_NAME), objects, ""];
        let reply = self.socket.send("dumpheap", arguments, TIME_TO_DUMP)?;
        if reply.succeeded && reply.text.contains("Heap dump file created") {
            Ok(Dump::to_be_in(folder))
        } else {
            Err(Error::Dump(reply.text.lines().last().unwrap_or_default().into()))
        }
    }

    /// Starts counting in the classes of `packages`. With none, the app's classes are those from
    /// a folder, `BOOT-INF/classes` or `WEB-INF/classes`, and the main class's relatives.
    pub fn start_counters(&self, packages: &[String]) -> Result<Counters<'_>, Error> {
        self.agent("start", packages).map(Counters::new)
    }

    /// Loads the agent that knows which classes [`Self::start_counters`] would count in.
    pub fn app_classes(&self, packages: &[String]) -> Result<AppClasses<'_>, Error> {
        self.agent("list", packages).map(|agent| AppClasses::new(self, agent))
    }

    /// Starts noting what the app borrows from pools, and what memory Java code takes outside
    /// the heap.
    pub fn start_ledger(&self, packages: &[String]) -> Result<Ledger, Error> {
        self.agent("loans", packages).map(Ledger::new)
    }

    /// Loads the library that traces allocations and reads live sizes.
    pub fn sampler(&self) -> Result<Sampler<'_>, Error> {
        Sampler::new(self, self.private_folder()?)
    }

    /// What the process may use.
    pub fn limits(&self) -> Result<Limits, Error> {
        let flag = self.socket.send("printflag", ["MaxHeapSize", "", ""], TIME_TO_ANSWER)?.text;
        let heap_bytes = flag.rsplit('=').next().and_then(|bytes| bytes.parse().ok());
        let disk_bytes = self.private_folder()?.free_bytes()?;
        let pid = self.pid();
        self.look(|| system::limits_of(pid, heap_bytes.unwrap_or(u64::MAX), disk_bytes))
    }

    /// The process's figures at this moment.
    pub fn figures(&self) -> Result<Figures, Error> {
        self.look(|| system::figures_of(self.pid()).filter(|_| self.is_alive()))
    }

    /// The bytes in use in the old generation, garbage included, at the cost of one small read.
    /// There are none with a collector of one generation, or if the JVM publishes no counters.
    pub fn long_lived_bytes(&self) -> Option<u64> {
        self.heap_counters()?.long_lived_bytes()
    }

    /// The memory that the process has taken beside its heap. Only its changes mean anything.
    pub fn bytes_outside_heap(&self) -> Option<i64> {
        self.heap_counters()?.bytes_outside_heap()
    }

    fn heap_counters(&self) -> Option<&HeapCounters> {
        self.heap_counters.get_or_init(|| self.look(|| HeapCounters::of(self.pid())).ok()).as_ref()
    }

    /// In a container, root may not read what `/proc` has on another user's process.
    fn look<T: Send>(&self, read: impl FnOnce() -> Option<T> + Send) -> Result<T, Error> {
        self.socket.owner.act(|| read().ok_or(Error::Ended(self.pid())))
    }

    pub(crate) fn agent(&self, verb: &str, packages: &[String]) -> Result<Agent, Error> {
        Agent::start(&self.socket, self.private_folder()?, verb, packages)
    }

    pub(crate) fn socket(&self) -> &AttachSocket {
        &self.socket
    }

    fn private_folder(&self) -> Result<PrivateFolder, Error> {
        let folder = PrivateFolder::new(self.socket.pid, self.socket.owner);
        folder.map_err(|error| self.socket.unless_ended(error.into()))
    }
}
