//! Acts in the name of a JVM's user, as jattach does.
//!
//! Java 8 serves no other user or group, and no JVM in a user namespace knows the host's root. A
//! file system that was mounted in such a namespace takes no file of root's either.

use std::io;

use procfs::process::Process;
use rustix::process::{Gid, Uid, getegid, geteuid};
use rustix::thread::{
    CapabilitySet, capabilities, set_capabilities, set_thread_res_gid, set_thread_res_uid,
};

use crate::{Error, Pid};

/// The effective user and group of a process.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub(crate) uid: u32,
    gid: u32,
}

impl Owner {
    pub(crate) fn own() -> Self {
        Self { uid: geteuid().as_raw(), gid: getegid().as_raw() }
    }

    /// Fails unless this process is root's or the same user's.
    pub(crate) fn of(pid: Pid) -> Result<Self, Error> {
        let status = Process::new(pid.raw()).and_then(|process| process.status());
        let status = status.map_err(|error| pid.explain(error))?;
        match geteuid().is_root() || geteuid().as_raw() == status.euid {
            true => Ok(Self { uid: status.euid, gid: status.egid }),
            false => Err(Error::OtherUser(pid)),
        }
    }

    /// Linux keeps a user for each thread, so the rest of this process stays root.
    pub(crate) fn act<T: Send, E: From<io::Error> + Send>(
        self,
        work: impl FnOnce() -> Result<T, E> + Send,
    ) -> Result<T, E> {
        if !geteuid().is_root() || (self.uid, self.gid) == (0, getegid().as_raw()) {
            return work();
        }
        let refused = |error: io::Error| {
            let Self { uid, gid } = self;
            io::Error::other(format!(
                "root may not act as its user {uid} and group {gid} here ({error}); \
                 run leakhound as that user"
            ))
        };
        let as_owner = || {
            self.take_over_thread().map_err(refused)?;
            work()
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, as_owner)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn take_over_thread(self) -> io::Result<()> {
        set_thread_res_gid(None, Gid::from_raw(self.gid), None)?;
        set_thread_res_uid(None, Uid::from_raw(self.uid), None)?;
        // Without this, `/proc` hides a JVM that has capabilities or has changed its user.
        let mut sets = capabilities(None)?;
        sets.effective |= sets.permitted & CapabilitySet::SYS_PTRACE;
        Ok(set_capabilities(None, sets)?)
    }
}
