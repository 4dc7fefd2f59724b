use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::io;
use std::num::NonZeroI32;
use std::str::FromStr;

use procfs::ProcError;
use procfs::net::TcpState;
use procfs::process::{FDTarget, MMapPath, Process};

use crate::Error;

/// A process id. It is always positive, so a signal sent to it never reaches a whole group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pid(NonZeroI32);

impl Pid {
    /// The id, if `raw` can be one.
    pub fn new(raw: u32) -> Option<Self> {
        NonZeroI32::new(raw.try_into().ok()?).map(Self)
    }

    /// The id as a number.
    pub fn get(self) -> u32 {
        self.0.get().unsigned_abs()
    }

    /// The process that listens on a TCP port of this machine; a JVM, if several do.
    pub fn listening_on(port: u16) -> Result<Self, Error> {
        let inodes: Vec<u64> =
            listening_sockets().filter(|&(_, own)| own == port).map(|(inode, _)| inode).collect();
        if inodes.is_empty() {
            return Err(Error::NoListener(port));
        }
        let listens = |process: &Process| sockets_of(process).any(|inode| inodes.contains(&inode));
        let processes = procfs::process::all_processes().map_err(io::Error::other)?;
        let listeners = processes.flatten().filter(listens);
        let best = listeners.max_by_key(|process| runs_hotspot(process).unwrap_or(false));
        best.and_then(|process| NonZeroI32::new(process.pid))
            .map(Self)
            .ok_or(Error::HiddenListener(port))
    }

    pub(crate) fn raw(self) -> i32 {
        self.0.get()
    }

    pub(crate) fn explain(self, error: ProcError) -> Error {
        match error {
            ProcError::NotFound(_) => Error::NoProcess(self),
            ProcError::PermissionDenied(_) => Error::OtherUser(self),
            other => Error::Io(io::Error::other(other)),
        }
    }
}

/// Each one's inode and port.
fn listening_sockets() -> impl Iterator<Item = (u64, u16)> {
    let sockets = [procfs::net::tcp(), procfs::net::tcp6()].into_iter().flatten().flatten();
    let listening = sockets.filter(|socket| socket.state == TcpState::Listen);
    listening.map(|socket| (socket.inode, socket.local_address.port()))
}

fn sockets_of(process: &Process) -> impl Iterator<Item = u64> {
    process.fd().into_iter().flatten().flatten().filter_map(|fd| match fd.target {
        FDTarget::Socket(inode) => Some(inode),
        _ => None,
    })
}

pub(crate) fn listening_ports(process: &Process) -> Vec<u16> {
    let own: HashSet<u64> = sockets_of(process).collect();
    let ports = listening_sockets().filter(|(inode, _)| own.contains(inode));
    ports.map(|(_, port)| port).collect::<BTreeSet<_>>().into_iter().collect()
}

pub(crate) fn runs_hotspot(process: &Process) -> Result<bool, ProcError> {
    let maps = process.maps()?;
    let has = |library: &str| {
        maps.iter().any(|map| match &map.pathname {
            MMapPath::Path(path) => path.to_string_lossy().contains(library),
            _ => false,
        })
    };
    // OpenJ9 has a `libjvm.so` too, but another way to attach.
    Ok(has("/libjvm.so") && !has("/libj9vm"))
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Pid {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().ok().and_then(Self::new).ok_or("a process id is a positive whole number")
    }
}
