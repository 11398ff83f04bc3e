//! File system operations, and everything that differs between operating systems.

mod boot_id;
#[cfg(feature = "fault-injection")]
mod faults;
mod operations;
mod paths;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod stamp;
mod symlinks;
#[cfg(windows)]
mod windows_paths;
mod writers;

pub use self::boot_id::BootId;
pub use self::operations::{check_replaceable, ignore_not_found, with_fault_injection, write_output};
pub use self::paths::{canonicalize_path, get_exact_file_type, has_symlink, resolve_parent, resolve_path};
pub use self::platform::{
    DirectoryLock, create_hidden, create_private, is_sharing_violation, preallocate, write_at,
};
pub use self::stamp::{FileTime, Stamp};
pub use self::symlinks::find_symlinks;
#[cfg(feature = "watch")]
pub use self::writers::may_have_writer;
