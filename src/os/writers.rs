//! Whether another process is writing a file.

use std::path::Path;

/// For a file that had a write event and no close event. Only Linux has close events.
#[cfg(unix)]
pub fn may_have_writer(_path: &Path) -> bool {
    cfg!(target_os = "linux")
}

/// An open that does not share write access fails if any handle has that access.
#[cfg(windows)]
pub fn may_have_writer(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

    let file = std::fs::File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path);
    file.is_err_and(|cause| super::platform::is_sharing_violation(&cause, path))
}
