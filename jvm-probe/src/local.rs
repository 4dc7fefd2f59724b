//! The JVMs of this machine, seen from outside: nothing is attached to, and nothing pauses.

use crate::{Pid, system};

/// A running HotSpot JVM.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LocalJvm {
    /// Its process.
    pub pid: Pid,
    /// Its main class or jar, without the arguments, which may hold passwords.
    pub name: String,
    /// The TCP ports that it listens on.
    pub ports: Vec<u16>,
}

impl LocalJvm {
    /// Those that this user can see.
    pub fn all() -> Vec<Self> {
        system::local_jvms()
    }
}

/// The figures of a JVM at this moment, unless it has ended. The time is left to the caller.
pub fn sample(pid: Pid) -> Option<run::Sample> {
    let figures = system::figures_of(pid).filter(|figures| figures.resident_bytes > 0)?;
    let mut sample = run::Sample::default();
    (sample.resident_bytes, sample.threads, sample.descriptors) =
        (figures.resident_bytes, figures.threads, figures.descriptors);
    sample.heap_used_bytes = system::heap_used_by(pid);
    Some(sample)
}
