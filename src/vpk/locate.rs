//! Finds a pack's directory file from any of its files.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::names::parse_archive_name;
use super::pack::Pack;

impl Pack {
    /// If `path` is a numbered archive, returns the directory file beside it. Otherwise returns `path`.
    pub fn find_directory_file(path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        find_owner_of_archive(path).unwrap_or_else(|| path.to_owned())
    }
}

fn find_owner_of_archive(path: &Path) -> Option<PathBuf> {
    let (stem, index) = parse_archive_name(path.file_name()?.as_encoded_bytes())?;
    if !path.is_file() {
        return None;
    }
    let get_sibling =
        |suffix: &str| path.with_file_name([stem, suffix.as_bytes()].concat().to_os_str_lossy());
    let uses_archive = |directory_file: &Path| {
        Pack::open(directory_file).is_ok_and(|pack| pack.group_entries_by_archive().contains_key(&index))
    };
    // A pack can have a name like an archive's, and an archive can start with a nested pack.
    let is_ambiguous = Pack::open(path).is_ok();
    let with_suffix = get_sibling("_dir.vpk");
    if with_suffix.is_file() && (!is_ambiguous || uses_archive(&with_suffix)) {
        return Some(with_suffix);
    }
    Some(get_sibling(".vpk")).filter(|without_suffix| uses_archive(without_suffix))
}
