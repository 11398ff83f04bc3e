//! Linux and macOS.

use std::fs::{self, DirEntry, File, Metadata, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use bstr::ByteSlice;
use rustix::fs::Access;
use rustix::io::Errno;

use super::stamp::{FileTime, Stamp};

impl Stamp {
    fn from_metadata(metadata: Metadata) -> Self {
        let to_file_time =
            |seconds: i64, nanos| FileTime(seconds.saturating_mul(1_000_000_000).saturating_add(nanos));
        let modified = to_file_time(metadata.mtime(), metadata.mtime_nsec());
        let changed = to_file_time(metadata.ctime(), metadata.ctime_nsec());
        Self::new(metadata.len(), modified, changed, metadata.ino())
    }

    pub fn from_file(file: &File) -> io::Result<Self> {
        file.metadata().map(Self::from_metadata)
    }

    pub fn from_path(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(Self::from_metadata)
    }

    pub fn from_entry(entry: &DirEntry) -> io::Result<Self> {
        entry.metadata().map(Self::from_metadata)
    }
}

#[cfg(not(target_os = "linux"))]
pub fn get_uptime() -> std::time::Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::Monotonic).try_into().unwrap_or_default()
}

/// An exclusive lock on a directory, released on drop or process exit. It creates no lock file.
pub struct DirectoryLock {
    _directory: File,
}

impl DirectoryLock {
    /// Returns `None` if `directory` is already locked.
    pub fn try_acquire(directory: &Path) -> io::Result<Option<Self>> {
        let file = File::open(directory)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => {
                tracing::warn!("the output's file system has no locks: {cause}")
            }
        }
        Ok(Some(Self { _directory: file }))
    }
}

pub fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Avoids block-by-block allocation, which is a third of the cost of a write on ext4. Errors are
/// ignored, because the write reports any that matter.
pub fn preallocate(file: &File, size: u64) {
    _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, size);
}

/// Whether a rename or read of `path` failed because another program has it open, as on a Windows share.
pub fn is_sharing_violation(cause: &io::Error, path: &Path) -> bool {
    let read_kernel_release = || fs::read("/proc/sys/kernel/osrelease").unwrap_or_default();
    matches!(cause.kind(), io::ErrorKind::ResourceBusy | io::ErrorKind::ExecutableFileBusy)
        || is_wsl_sharing_violation(cause, read_kernel_release, || has_full_access(path))
}

/// WSL reports a file that is open in Windows as `EACCES`, although its permissions allow the operation.
fn is_wsl_sharing_violation(
    cause: &io::Error,
    read_kernel_release: impl FnOnce() -> Vec<u8>,
    has_full_access: impl FnOnce() -> bool,
) -> bool {
    Errno::from_io_error(cause) == Some(Errno::ACCESS)
        && read_kernel_release().to_ascii_lowercase().contains_str("microsoft")
        && has_full_access()
}

/// Whether the permissions allow reading, writing and replacing `path`, which need not exist.
fn has_full_access(path: &Path) -> bool {
    matches!(rustix::fs::access(path, Access::READ_OK | Access::WRITE_OK), Ok(()) | Err(Errno::NOENT))
        && path.parent().is_some_and(|parent| rustix::fs::access(parent, Access::WRITE_OK).is_ok())
}

/// Fails if the file exists. Its name must start with a dot, which is what hides it here.
pub fn create_hidden(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

/// An open file never blocks a rename on Unix.
pub fn probe_rename(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Creates a file that only its owner can read. Fails if `path` exists.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eacces_is_a_sharing_violation_only_on_wsl_and_against_the_permissions() {
        for (errno, release, has_access, expected) in [
            (Errno::ACCESS, "4.4.0-19041-Microsoft", true, true),
            (Errno::ACCESS, "5.15.167.4-microsoft-standard-WSL2", true, true),
            (Errno::ACCESS, "5.15.167.4-microsoft-standard-WSL2", false, false),
            (Errno::PERM, "5.15.167.4-microsoft-standard-WSL2", true, false),
            (Errno::ACCESS, "6.1.0-28-amd64", true, false),
        ] {
            let actual = is_wsl_sharing_violation(&errno.into(), || release.into(), || has_access);
            assert_eq!(actual, expected, "{errno} on {release}, has_access = {has_access}");
        }
    }

    #[test]
    fn full_access_needs_the_directory_but_not_the_file() {
        let directory = tempfile::tempdir().unwrap();
        assert!(has_full_access(&directory.path().join("new.vpk")));
        assert!(!has_full_access(&directory.path().join("missing/new.vpk")));
    }
}
