//! Finds processes by their ports, and tells those that are JVMs.

use std::collections::{BTreeSet, HashSet};
use std::io;

use procfs::ProcError;
use procfs::net::TcpState;
use procfs::process::{FDTarget, MMapPath, Process};

use crate::{Error, Pid};

pub(crate) fn listener_on(port: u16) -> Result<Pid, Error> {
    let inodes: Vec<u64> =
        listening_sockets().filter(|&(_, own)| own == port).map(|(inode, _)| inode).collect();
    if inodes.is_empty() {
        return Err(Error::NoListener(port));
    }
    let listens = |process: &Process| sockets_of(process).any(|inode| inodes.contains(&inode));
    let processes = procfs::process::all_processes().map_err(io::Error::other)?;
    let listeners = processes.flatten().filter(listens);
    let best = listeners.max_by_key(|process| runs_hotspot(process).unwrap_or(false));
    best.and_then(|process| Pid::new(process.pid.try_into().ok()?))
        .ok_or(Error::HiddenListener(port))
}

impl Pid {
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
