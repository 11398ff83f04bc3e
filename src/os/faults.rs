//! Fault injection for tests, compiled only with the `fault-injection` feature.
//!
//! | Variable | Effect |
//! |---|---|
//! | `VPKBUILD_FAULT=fail:N` | I/O operation N, counted from 0, returns an error. |
//! | `VPKBUILD_FAULT=crash:N` | The process exits at I/O operation N. |
//! | `VPKBUILD_BOOT_ID=N` | Overrides the boot id. |
//! | `VPKBUILD_RACY_WINDOW_NS=N` | Overrides the racy window, so that tests need not wait 3 s. |
//! | `VPKBUILD_LOSE_WRITES` | The second half of each write is zeros, as after a power loss. |
//! | `VPKBUILD_SHARING_VIOLATION=FILE` | No output can be replaced while `FILE` exists. |
//! | `VPKBUILD_NO_CANONICALIZE` | The operating system cannot canonicalize a path, as on a RAM disk. |
//! | `VPKBUILD_FAT_STAMPS` | The change time is the modification time, in units of 2 s, as on FAT. |

use std::borrow::Cow;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, io, process};

const CRASH_EXIT_CODE: i32 = 99;

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    fault: parse_variable("VPKBUILD_FAULT"),
    boot_id: parse_variable("VPKBUILD_BOOT_ID"),
    racy_window_ns: parse_variable("VPKBUILD_RACY_WINDOW_NS"),
    loses_writes: env::var_os("VPKBUILD_LOSE_WRITES").is_some(),
    sharing_violation_file: env::var_os("VPKBUILD_SHARING_VIOLATION").map(PathBuf::from),
    fails_canonicalize: env::var_os("VPKBUILD_NO_CANONICALIZE").is_some(),
    has_fat_stamps: env::var_os("VPKBUILD_FAT_STAMPS").is_some(),
});

struct Settings {
    fault: Option<Fault>,
    boot_id: Option<u64>,
    racy_window_ns: Option<i64>,
    loses_writes: bool,
    sharing_violation_file: Option<PathBuf>,
    fails_canonicalize: bool,
    has_fat_stamps: bool,
}

struct Fault {
    is_crash: bool,
    operation_index: u64,
}

impl FromStr for Fault {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, index) = text.split_once(':').ok_or(())?;
        Ok(Self { is_crash: kind == "crash", operation_index: index.parse().map_err(drop)? })
    }
}

fn parse_variable<T: FromStr>(name: &str) -> Option<T> {
    env::var(name).ok()?.parse().ok()
}

pub fn inject_fault() -> io::Result<()> {
    static OPERATION_COUNT: AtomicU64 = AtomicU64::new(0);
    let Some(fault) = &SETTINGS.fault else { return Ok(()) };
    if OPERATION_COUNT.fetch_add(1, Ordering::Relaxed) != fault.operation_index {
        return Ok(());
    }
    eprintln!("fault injected");
    if fault.is_crash {
        process::exit(CRASH_EXIT_CODE);
    }
    Err(io::Error::other("simulated disk error"))
}

pub fn inject_data_loss(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut bytes = Cow::from(bytes);
    if SETTINGS.loses_writes {
        let middle = bytes.len() / 2;
        bytes.to_mut()[middle..].fill(0);
    }
    bytes
}

pub fn inject_sharing_violation() -> io::Result<()> {
    match &SETTINGS.sharing_violation_file {
        Some(path) if path.exists() => Err(io::ErrorKind::ResourceBusy.into()),
        _ => Ok(()),
    }
}

pub fn inject_canonicalize_error() -> io::Result<()> {
    if SETTINGS.fails_canonicalize { Err(io::ErrorKind::Unsupported.into()) } else { Ok(()) }
}

pub fn has_fat_stamps() -> bool {
    SETTINGS.has_fat_stamps
}

pub fn get_boot_id() -> Option<u64> {
    SETTINGS.boot_id
}

pub fn get_racy_window_ns() -> Option<i64> {
    SETTINGS.racy_window_ns
}
