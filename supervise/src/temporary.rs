//! Temporary folders that do not outlast a killed process for long.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::process::geteuid;
use tempfile::{NamedTempFile, TempDir};

const PREFIX: &str = "leakhound-";
/// Marks a folder as one of these. Unlike a process id, a lock holds across containers and is
/// never taken over by a stranger.
const LOCK_NAME: &str = ".leakhound-temporary";

/// A folder that only its user can enter. Dropping it removes it with all that it holds.
///
/// If its process is killed, the next one that is made beside it removes it.
#[derive(Debug)]
pub struct TemporaryFolder {
    // This is closed first, since a network file system keeps a folder that has an open file.
    _lock: Option<File>,
    folder: TempDir,
}

impl TemporaryFolder {
    /// Makes one in the system's temporary folder.
    pub fn new() -> io::Result<Self> {
        Self::new_in(&std::env::temp_dir())
    }

    /// Makes one in `parent`.
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        remove_abandoned_in(parent);
        let private = Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        // Where files cannot be locked, the folder has no mark and others leave it alone.
        Ok(Self { _lock: mark(folder.path()).ok(), folder })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// The file gets its name only when it is locked, or the folder would look abandoned meanwhile.
fn mark(folder: &Path) -> io::Result<File> {
    let file = NamedTempFile::new_in(folder)?;
    file.as_file().lock()?;
    Ok(file.persist(folder.join(LOCK_NAME))?)
}

fn remove_abandoned_in(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let has_prefix = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
        if has_prefix && is_abandoned(&entry.path()).unwrap_or(false) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_abandoned(folder: &Path) -> io::Result<bool> {
    let (metadata, user) = (fs::symlink_metadata(folder)?, geteuid());
    // Root makes folders in the name of other users too.
    if !metadata.is_dir() || !(user.is_root() || metadata.uid() == user.as_raw()) {
        return Ok(false);
    }
    let flags = OFlags::RDWR | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let lock = File::from(rustix::fs::open(folder.join(LOCK_NAME), flags, Mode::empty())?);
    Ok(lock.try_lock().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_folder_removes_those_of_the_dead_and_nothing_else() {
        let parent = tempfile::tempdir().unwrap();
        let path = |name: &str| parent.path().join(name);
        let live = TemporaryFolder::new_in(parent.path()).unwrap();
        for name in ["leakhound-dead", "leakhound-out", "copy"] {
            fs::create_dir(path(name)).unwrap();
            fs::write(path(name).join("heap.hprof"), "").unwrap();
        }
        for name in ["leakhound-dead", "copy"] {
            fs::write(path(name).join(LOCK_NAME), "").unwrap();
        }
        for link in ["leakhound-link", "leakhound-dead/link"] {
            std::os::unix::fs::symlink(path("copy"), path(link)).unwrap();
        }

        drop(TemporaryFolder::new_in(parent.path()).unwrap());

        assert!(!path("leakhound-dead").exists() && live.path().join(LOCK_NAME).exists());
        for name in ["leakhound-out", "copy", "leakhound-link"] {
            assert!(path(name).join("heap.hprof").exists(), "{name}");
        }
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 4);
    }
}
