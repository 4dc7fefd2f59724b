use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::Pid;

/// A folder that only the JVM's user can enter. Dropping it removes it with all that it holds.
pub(crate) struct PrivateFolder {
    here: TempDir,
    /// The same folder in the JVM's view of the file system.
    there: PathBuf,
    uid: u32,
}

impl PrivateFolder {
    pub(crate) fn new(pid: Pid, uid: u32) -> io::Result<Self> {
        let through_jvm =
            |path: &Path| PathBuf::from(format!("/proc/{pid}/root{}", path.display()));
        let identity = |path: &Path| fs::metadata(path).map(|m| (m.dev(), m.ino())).ok();
        let is_shared = |path: &Path| identity(path) == identity(&through_jvm(path));
        let chosen = std::path::absolute(std::env::temp_dir())?;
        let is_usable = geteuid().as_raw() == uid && is_shared(&chosen);
        let parent = if is_usable { chosen } else { PathBuf::from("/tmp") };
        // The way through /proc closes when the JVM dies, so it is the last resort.
        let reachable = if is_shared(&parent) { parent.clone() } else { through_jvm(&parent) };
        let here = private_in(&reachable)?;
        let there = parent.join(here.path().file_name().unwrap_or_default());
        let folder = Self { here, there, uid };
        folder.hand_over("")?;
        Ok(folder)
    }

    /// One that no JVM has to reach.
    pub(crate) fn own() -> io::Result<Self> {
        let here = private_in(&std::env::temp_dir())?;
        Ok(Self { there: here.path().into(), here, uid: geteuid().as_raw() })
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

    /// Gives an entry to the JVM's user.
    pub(crate) fn hand_over(&self, name: &str) -> io::Result<()> {
        lchown(self.here(name), Some(self.uid), None)
    }
}

fn private_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("leakhound-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)
}
