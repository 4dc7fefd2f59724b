//! What a verdict needs of a JVM, and a JVM of which there is no more than dumps.

use std::path::Path;
use std::time::Duration;

use crate::folder::PrivateFolder;
use crate::{Dump, Error, Figures, Jvm, Limits};

/// A JVM that can be measured.
pub trait Probe {
    /// Collects garbage and dumps the live objects.
    fn dump_heap(&self) -> Result<Dump, Error>;

    /// What the process may use.
    fn limits(&self) -> Result<Limits, Error>;

    /// The process's figures at this moment.
    fn figures(&self) -> Result<Figures, Error>;
}

impl Probe for Jvm {
    fn dump_heap(&self) -> Result<Dump, Error> {
        self.dump_heap()
    }

    fn limits(&self) -> Result<Limits, Error> {
        self.limits()
    }

    fn figures(&self) -> Result<Figures, Error> {
        self.figures()
    }
}

type Fetch = Box<dyn Fn(&Path) -> Result<(), String>>;

/// A JVM on another machine. Its figures are all 0.
pub struct RemoteJvm {
    fetch: Fetch,
    heap_bytes: u64,
}

impl RemoteJvm {
    /// `fetch` writes a dump to the path that it is given. `heap_bytes` is the JVM's largest heap.
    pub fn new(heap_bytes: u64, fetch: impl Fn(&Path) -> Result<(), String> + 'static) -> Self {
        Self { fetch: Box::new(fetch), heap_bytes }
    }
}

impl Probe for RemoteJvm {
    fn dump_heap(&self) -> Result<Dump, Error> {
        let dump = Dump::to_be_in(PrivateFolder::own()?);
        (self.fetch)(dump.path()).map_err(Error::Dump).map(|()| dump)
    }

    fn limits(&self) -> Result<Limits, Error> {
        let machine_bytes = PrivateFolder::own()?.free_bytes()?;
        Ok(Limits { heap_bytes: self.heap_bytes, descriptors: u64::MAX, machine_bytes })
    }

    fn figures(&self) -> Result<Figures, Error> {
        Ok(Figures {
            cpu_time: Duration::ZERO,
            resident_bytes: 0,
            threads: 0,
            descriptors: 0,
            sockets: 0,
        })
    }
}
