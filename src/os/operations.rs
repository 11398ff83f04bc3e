//! Wrappers for a build's I/O operations.

use std::fs::File;
use std::io;
use std::path::Path;

#[cfg(feature = "fault-injection")]
use super::faults;
use super::platform;

/// Runs one read, write or rename. The fault tests inject an error or a crash at each call in turn.
pub fn with_fault_injection<T>(operation: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    #[cfg(feature = "fault-injection")]
    faults::inject_fault()?;
    operation()
}

/// Writes `bytes` at `offset` of an output file, subject to fault injection.
pub fn write_output(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    #[cfg(feature = "fault-injection")]
    let bytes = &faults::inject_data_loss(bytes);
    with_fault_injection(|| platform::write_at(file, offset, bytes))
}

/// Fails with a sharing violation if a rename of `path` would.
pub fn check_replaceable(path: &Path) -> io::Result<()> {
    #[cfg(feature = "fault-injection")]
    faults::inject_sharing_violation()?;
    platform::probe_rename(path)
}

/// Converts an error for a nonexistent path to `None`.
pub fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}
