//! Locates the pack whose entries a build keeps, when that pack is the build's own output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::formats::internal_files::INTERNAL_PREFIX;
use crate::os::resolve_path;

/// `output`, or the copy that a killed build left of it.
pub fn find_existing_pack(output: &Path) -> Option<PathBuf> {
    let output = resolve_path(output);
    [output.clone(), get_preserved_path(&output)].into_iter().find(|path| path.exists())
}

/// Where a copy of the resolved `directory_file` stays, with its archives, while a commit replaces it.
pub fn get_preserved_path(directory_file: &Path) -> PathBuf {
    let name = directory_file.file_name().unwrap_or_default();
    let directory_name = OsString::from_iter([INTERNAL_PREFIX.as_ref(), "previous-".as_ref(), name]);
    directory_file.with_file_name(directory_name).join(name)
}
