//! What stands in for `/proc` on other systems, where only a remote JVM can be measured.

use std::convert::Infallible;
use std::time::Duration;

use supervise::Cancel;

use crate::{Error, Figures, Limits, LocalJvm, Pid};

pub(crate) struct AttachSocket {
    pub(crate) pid: Pid,
    pub(crate) owner: Owner,
    pub(crate) cancel: Cancel,
    never: Infallible,
}

#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub(crate) uid: u32,
}

impl Owner {
    pub(crate) fn own() -> Self {
        Self { uid: rustix::process::geteuid().as_raw() }
    }

    pub(crate) fn act<T, E>(self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        work()
    }
}

pub(crate) struct Reply {
    pub(crate) succeeded: bool,
    pub(crate) text: String,
}

impl AttachSocket {
    pub(crate) fn open(_: Pid, _: &Cancel) -> Result<Self, Error> {
        Err(Error::NotLinux)
    }

    pub(crate) fn is_alive(&self) -> bool {
        match self.never {}
    }

    pub(crate) fn send(&self, _: &str, _: [&str; 3], _: Duration) -> Result<Reply, Error> {
        match self.never {}
    }

    pub(crate) fn load(&self, _: [&str; 3], _: Duration) -> Result<Result<(), String>, Error> {
        match self.never {}
    }

    pub(crate) fn unless_ended(&self, _: Error) -> Error {
        match self.never {}
    }
}

pub(crate) enum HeapCounters {}

impl HeapCounters {
    pub(crate) fn of(_: Pid) -> Option<Self> {
        None
    }

    pub(crate) fn long_lived_bytes(&self) -> Option<u64> {
        match *self {}
    }

    pub(crate) fn bytes_outside_heap(&self) -> Option<i64> {
        match *self {}
    }
}

pub(crate) fn listener_on(_: u16) -> Result<Pid, Error> {
    Err(Error::NotLinux)
}

pub(crate) fn figures_of(_: Pid) -> Option<Figures> {
    None
}

pub(crate) fn limits_of(_: Pid, _: u64, _: u64) -> Option<Limits> {
    None
}

pub(crate) fn local_jvms() -> Vec<LocalJvm> {
    Vec::new()
}

pub(crate) fn heap_used_by(_: Pid) -> Option<u64> {
    None
}
