//! Paths for the Win32 functions that the standard library does not wrap.

#![allow(unsafe_code, reason = "the standard library cannot look up one directory entry")]

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::path::{self, Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::{FindClose, FindFirstFileW, WIN32_FIND_DATAW};

pub fn encode_wide_string(text: &OsStr) -> Vec<u16> {
    text.encode_wide().chain([0]).collect()
}

/// Adds the `\\?\` prefix, without which Win32 rejects a path of `MAX_PATH` characters or more.
pub fn encode_verbatim_path(path: &Path) -> io::Result<Vec<u16>> {
    let path = path::absolute(path)?;
    let (prefix, skipped_length) = match get_prefix(&path) {
        Some(Prefix::Disk(_)) => (r"\\?\", 0),
        Some(Prefix::UNC(..)) => (r"\\?\UNC\", r"\\".len()),
        _ => ("", 0),
    };
    Ok(prefix.encode_utf16().chain(encode_wide_string(path.as_os_str()).split_off(skipped_length)).collect())
}

/// Removes the `\\?\` that `dunce` leaves on a long path, so that the path starts with its short ancestors.
/// The standard library adds it back for each call.
pub fn strip_verbatim_prefix(path: PathBuf) -> PathBuf {
    if let Some(Prefix::VerbatimDisk(_)) = get_prefix(&path) {
        let wide_path: Vec<_> = path.as_os_str().encode_wide().skip(r"\\?\".len()).collect();
        let stripped = OsString::from_wide(&wide_path);
        // A device name or a trailing dot needs the prefix.
        if path::absolute(&stripped).is_ok_and(|absolute| absolute.as_os_str() == stripped) {
            return stripped.into();
        }
    }
    path
}

/// `path` with its last component spelled as on the disk: the long name, in its own case.
pub fn get_stored_spelling(path: &Path) -> Option<PathBuf> {
    let Some(name) = path.file_name() else {
        let Prefix::Disk(letter) = get_prefix(path)? else { return None };
        return Some(format!(r"{}:\", letter.to_ascii_uppercase() as char).into());
    };
    if name.as_encoded_bytes().iter().any(|byte| b"*?<>\"".contains(byte)) {
        // `FindFirstFileW` would take it for a pattern.
        return None;
    }
    let wide_path = encode_verbatim_path(path).ok()?;
    let mut entry = WIN32_FIND_DATAW::default();
    // SAFETY: the path ends in NUL, `entry` is the structure that the call fills, and a valid handle is closed once.
    unsafe {
        let handle = FindFirstFileW(wide_path.as_ptr(), &mut entry);
        if handle == INVALID_HANDLE_VALUE {
            return None;
        }
        FindClose(handle);
    }
    let stored_name = entry.cFileName.split(|&unit| unit == 0).next()?;
    Some(path.with_file_name(OsString::from_wide(stored_name)))
}

fn get_prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verbatim_paths_are_absolute_and_normalized() {
        for (path, expected) in [
            (r"C:/keys/old/../a.vdf", r"\\?\C:\keys\a.vdf"),
            (r"\\server\share\a.vdf", r"\\?\UNC\server\share\a.vdf"),
            (r"\\?\C:\a.vdf", r"\\?\C:\a.vdf"),
        ] {
            assert_eq!(encode_verbatim_path(path.as_ref()).unwrap(), encode_wide_string(expected.as_ref()));
        }
    }

    #[test]
    fn the_verbatim_prefix_stays_only_where_it_changes_the_meaning() {
        let long_path = format!(r"C:\{}a", r"directory\".repeat(30));
        assert_eq!(strip_verbatim_prefix(format!(r"\\?\{long_path}").into()), Path::new(&long_path));
        assert_eq!(strip_verbatim_prefix(r"\\?\C:\a.".into()), Path::new(r"\\?\C:\a."));
    }

    #[test]
    fn the_stored_spelling_has_the_case_on_the_disk() {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("Name.txt"), "").unwrap();
        let get_name =
            |name| Some(get_stored_spelling(&directory.path().join(name))?.file_name()?.to_owned());
        assert_eq!(get_name("NAME.TXT").unwrap(), "Name.txt");
        assert_eq!(get_name("*.txt"), None);
        assert_eq!(get_stored_spelling(r"r:\".as_ref()).unwrap().as_os_str(), r"R:\");
    }
}
