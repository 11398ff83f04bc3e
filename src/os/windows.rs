//! Windows.

#![allow(unsafe_code, reason = "the standard library has no change time, file id, uptime or access list")]

use std::fs::{DirEntry, File};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::time::Duration;
use std::{io, mem, ptr};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Security::Authorization::ConvertStringSecurityDescriptorToSecurityDescriptorW;
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::Win32::System::Ioctl::{FSCTL_READ_FILE_USN_DATA, USN_RECORD_V2, USN_RECORD_V3};
use windows_sys::Win32::System::SystemInformation::GetTickCount64;
use windows_sys::Win32::System::Threading::CreateMutexW;

use super::stamp::{FileTime, Stamp};
use super::windows_paths::{encode_verbatim_path, encode_wide_string};

/// The Unix epoch, in Windows' units of 100 ns since 1601.
const UNIX_EPOCH: i64 = 116_444_736_000_000_000;

impl Stamp {
    pub fn from_file(file: &File) -> io::Result<Self> {
        let mut times = FILE_BASIC_INFO::default();
        let mut info = BY_HANDLE_FILE_INFORMATION::default();
        let handle = file.as_raw_handle();
        let size = mem::size_of_val(&times) as u32;
        // SAFETY: the handle is open, and each pointer is to the structure that its call fills.
        check_success(unsafe {
            GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size)
        })?;
        check_success(unsafe { GetFileInformationByHandle(handle, &mut info) })?;
        let to_file_time = |ticks: i64| FileTime(ticks.saturating_sub(UNIX_EPOCH).saturating_mul(100));
        let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let stamp = Self::new(
            join(info.nFileSizeHigh, info.nFileSizeLow),
            to_file_time(times.LastWriteTime),
            to_file_time(times.ChangeTime),
            join(info.nFileIndexHigh, info.nFileIndexLow),
        );
        Ok(Self { sequence_number: read_sequence_number(file).unwrap_or_default(), ..stamp })
    }

    pub fn from_path(path: &Path) -> io::Result<Self> {
        // Opening for attributes alone never causes a sharing violation.
        let mut options = File::options();
        Self::from_file(
            &options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?,
        )
    }

    /// Opens the file, because an NTFS directory entry can be stale for an open or hard-linked file.
    pub fn from_entry(entry: &DirEntry) -> io::Result<Self> {
        Self::from_path(&entry.path())
    }
}

/// `None` if the file system has no change journal.
fn read_sequence_number(file: &File) -> Option<u64> {
    /// Holds a record with a name of 255 UTF-16 units.
    #[repr(align(8))]
    struct Buffer([u8; 1024]);

    let mut buffer = Buffer([0; _]);
    let mut length = 0;
    // SAFETY: the handle is open and synchronous, and the size is that of `buffer`.
    let succeeded = unsafe {
        DeviceIoControl(
            file.as_raw_handle(),
            FSCTL_READ_FILE_USN_DATA,
            ptr::null(),
            0,
            buffer.0.as_mut_ptr().cast(),
            buffer.0.len() as u32,
            &mut length,
            ptr::null_mut(),
        )
    };
    check_success(succeeded).ok()?;
    parse_sequence_number(buffer.0.get(..length as usize)?)
}

fn parse_sequence_number(record: &[u8]) -> Option<u64> {
    let version = record.get(mem::offset_of!(USN_RECORD_V2, MajorVersion)..)?.first_chunk()?;
    let offset = match u16::from_le_bytes(*version) {
        2 => mem::offset_of!(USN_RECORD_V2, Usn),
        3 => mem::offset_of!(USN_RECORD_V3, Usn),
        _ => return None,
    };
    Some(u64::from_le_bytes(*record.get(offset..)?.first_chunk()?))
}

pub fn get_uptime() -> Duration {
    // SAFETY: the function has no preconditions.
    Duration::from_millis(unsafe { GetTickCount64() })
}

/// An exclusive lock on a directory, released on drop or process exit. It creates no lock file: the
/// owner is the process that created the kernel object named after the directory.
pub struct DirectoryLock {
    _object: OwnedHandle,
}

impl DirectoryLock {
    /// Returns `None` if `directory`, which must be a resolved path, is already locked.
    pub fn try_acquire(directory: &Path) -> io::Result<Option<Self>> {
        directory.metadata()?;
        // A RAM disk has no canonical paths.
        let directory = std::fs::canonicalize(directory)
            .unwrap_or_else(|_| directory.as_os_str().to_ascii_uppercase().into());
        let name = format!(r"Global\vpkbuild-{}", blake3::hash(directory.as_os_str().as_encoded_bytes()));
        let name = encode_wide_string(name.as_ref());
        // SAFETY: the name ends in NUL, and a non-null handle has no other owner.
        let handle = unsafe { CreateMutexW(ptr::null(), FALSE, name.as_ptr()) };
        let error_code = unsafe { GetLastError() };
        let object = (!handle.is_null()).then(|| unsafe { OwnedHandle::from_raw_handle(handle) });
        match (object, error_code) {
            (_, ERROR_ALREADY_EXISTS | ERROR_ACCESS_DENIED) => Ok(None),
            (Some(object), _) => Ok(Some(Self { _object: object })),
            (None, code) => Err(io::Error::from_raw_os_error(code as i32)),
        }
    }
}

pub fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    let mut written = 0;
    while written < bytes.len() {
        match file.seek_write(&bytes[written..], offset + written as u64)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            count => written += count,
        }
    }
    Ok(())
}

/// Avoids incremental allocation. Errors are ignored, because the write reports any that matter.
pub fn preallocate(file: &File, size: u64) {
    _ = file.set_len(size);
}

/// Whether a rename or read of `path` failed because another program has it open.
pub fn is_sharing_violation(cause: &io::Error, path: &Path) -> bool {
    // A rename onto an open file is reported as denied access.
    has_sharing_error_code(cause)
        || cause.raw_os_error() == Some(ERROR_ACCESS_DENIED as i32) && probe_rename(path).is_err()
}

fn has_sharing_error_code(cause: &io::Error) -> bool {
    let code = cause.raw_os_error().unwrap_or_default() as u32;
    matches!(code, ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION)
        || cause.kind() == io::ErrorKind::ResourceBusy
}

/// Fails if the file exists.
pub fn create_hidden(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).attributes(FILE_ATTRIBUTE_HIDDEN).open(path)
}

pub fn probe_rename(path: &Path) -> io::Result<()> {
    match File::options().access_mode(DELETE).open(path) {
        Err(cause) if has_sharing_error_code(&cause) => Err(cause),
        _ => Ok(()),
    }
}

/// Creates a file that only its owner can read. Fails if `path` exists.
pub fn create_private(path: &Path) -> io::Result<File> {
    // Inherit nothing, and give all access to the well-known group "owner rights".
    let rights = encode_wide_string("D:P(A;;FA;;;S-1-3-4)".as_ref());
    let name = encode_verbatim_path(path)?;
    let mut security =
        SECURITY_ATTRIBUTES { nLength: mem::size_of::<SECURITY_ATTRIBUTES>() as u32, ..Default::default() };
    // SAFETY: both strings end in NUL, the descriptor is freed after its last use, and a valid
    // handle has no other owner.
    unsafe {
        let descriptor = &mut security.lpSecurityDescriptor;
        check_success(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights.as_ptr(),
            1,
            descriptor,
            ptr::null_mut(),
        ))?;
        let handle = CreateFileW(name.as_ptr(), GENERIC_WRITE, 0, &security, CREATE_NEW, 0, ptr::null_mut());
        let created = check_success((handle != INVALID_HANDLE_VALUE).into());
        LocalFree(security.lpSecurityDescriptor);
        created.map(|()| File::from_raw_handle(handle))
    }
}

fn check_success(succeeded: i32) -> io::Result<()> {
    if succeeded == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn parses_the_sequence_number_of_both_record_versions() {
        // The two file references before it have 8 bytes each in version 2, and 16 in version 3.
        for (version, offset, expected) in [(2, 24, Some(7)), (3, 40, Some(7)), (4, 40, None)] {
            let mut record = [0; 80];
            record[4] = version;
            record[offset] = 7;
            assert_eq!(parse_sequence_number(&record), expected);
            assert_eq!(parse_sequence_number(&record[..offset + 7]), None);
        }
    }

    #[test]
    fn denied_access_is_a_sharing_violation_only_while_the_file_is_open() {
        let directory = tempfile::tempdir().unwrap();
        let [path, replacement] = ["old", "new"].map(|name| directory.path().join(name));
        fs::write(&replacement, "").unwrap();
        let file =
            File::options().write(true).create_new(true).share_mode(FILE_SHARE_READ).open(&path).unwrap();
        assert!(is_sharing_violation(&fs::rename(&replacement, &path).unwrap_err(), &path));
        drop(file);
        assert!(!is_sharing_violation(&io::Error::from_raw_os_error(ERROR_ACCESS_DENIED as i32), &path));
    }
}
