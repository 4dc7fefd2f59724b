use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, mkfifoat};
use supervise::TemporaryFolder;

use crate::Pid;
use crate::system::Owner;

/// A folder that only the JVM's user can enter. Dropping it removes it with all that it holds.
pub(crate) struct PrivateFolder {
    here: TemporaryFolder,
    /// The same folder in the JVM's view of the file system.
    there: PathBuf,
    owner: Owner,
}

impl PrivateFolder {
    pub(crate) fn new(pid: Pid, owner: Owner) -> io::Result<Self> {
        let is_own = Owner::own().uid == owner.uid;
        owner.act(|| Self::make(pid, owner, is_own))
    }

    fn make(pid: Pid, owner: Owner, is_own: bool) -> io::Result<Self> {
        let through_jvm =
            |path: &Path| PathBuf::from(format!("/proc/{pid}/root{}", path.display()));
        let identity = |path: &Path| fs::metadata(path).map(|m| (m.dev(), m.ino())).ok();
        let is_shared = |path: &Path| identity(path) == identity(&through_jvm(path));
        let chosen = std::path::absolute(std::env::temp_dir())?;
        let is_usable = is_own && is_shared(&chosen);
        let parent = if is_usable { chosen } else { PathBuf::from("/tmp") };
        // The way through /proc closes when the JVM dies, so it is the last resort.
        let reachable = if is_shared(&parent) { parent.clone() } else { through_jvm(&parent) };
        let here = TemporaryFolder::new_in(&reachable)?;
        let there = parent.join(here.path().file_name().unwrap_or_default());
        Ok(Self { here, there, owner })
    }

    /// One that no JVM has to reach.
    pub(crate) fn own() -> io::Result<Self> {
        let here = TemporaryFolder::new()?;
        Ok(Self { there: here.path().into(), here, owner: Owner::own() })
    }

    pub(crate) fn free_bytes(&self) -> io::Result<u64> {
        let disk = rustix::fs::statvfs(self.here.path())?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    pub(crate) fn here(&self, name: &str) -> PathBuf {
        self.here.path().join(name)
    }

    pub(crate) fn there(&self, name: &str) -> String {
        self.there.join(name).to_string_lossy().into()
    }

    /// Makes a new file of the JVM's user's.
    pub(crate) fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        self.owner.act(|| File::create_new(self.here(name))?.write_all(content))
    }

    /// Makes a named pipe of the JVM's user's.
    pub(crate) fn make_pipe(&self, name: &str) -> io::Result<()> {
        self.owner.act(|| Ok(mkfifoat(CWD, self.here(name), Mode::RUSR | Mode::WUSR)?))
    }
}
