//! The process's limit on open files.

/// A build keeps each output directory open for its lock, and a manifest can have more of them than the
/// usual soft limit of 256 or 1,024. If this fails, such a build reports the limit as an I/O error.
#[cfg(unix)]
pub fn raise_open_file_limit() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    /// The most that macOS accepts.
    const OPEN_FILE_LIMIT: u64 = 10_240;
    let mut limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < OPEN_FILE_LIMIT) {
        limit.current = Some(limit.maximum.map_or(OPEN_FILE_LIMIT, |maximum| maximum.min(OPEN_FILE_LIMIT)));
        _ = setrlimit(Resource::Nofile, limit);
    }
}

#[cfg(not(unix))]
pub fn raise_open_file_limit() {}
