//! The names of the files that vpkbuild keeps for itself. No such file is ever a source.

use std::path::Path;

use bstr::ByteSlice;

pub const INTERNAL_PREFIX: &str = ".vpkbuild-";
pub const OUTPUT_LIST_NAME: &str = ".vpkbuild-outputs";
pub const JOURNAL_NAME: &str = ".vpkbuild-journal";
pub const BACKUP_DIRECTORY_NAME: &str = ".vpkbuild-backup";
pub const TEMPORARY_SUFFIX: &str = ".tmp";
/// The content of `.gitignore` in a cache directory that vpkbuild created.
pub const CACHE_GITIGNORE: &str = "# vpkbuild's cache. It is safe to delete.\n*\n";

pub fn is_internal_name(name: &[u8]) -> bool {
    name.starts_with(INTERNAL_PREFIX.as_bytes())
}

/// Whether any component of the slash-separated `path` is an internal name.
pub fn has_internal_component(path: &[u8]) -> bool {
    path.split_str("/").any(is_internal_name)
}

pub fn is_temporary_path(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    is_internal_name(name) && name.ends_with(TEMPORARY_SUFFIX.as_bytes())
}
