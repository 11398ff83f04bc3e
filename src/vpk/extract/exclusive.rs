//! Checks that an output directory holds only a pack's files.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::destination::{Destination, assign_destinations};
use super::safe_path::Platform;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::internal_files::is_internal_name;
use crate::text::show;
use crate::vpk::pack::Pack;

/// Finder and Explorer create these in a directory that they show.
const FILE_MANAGER_NAMES: [&[u8]; 3] = [b".ds_store", b"thumbs.db", b"desktop.ini"];

/// Returns the [keys](Destination::get_key) of the files below `root`, or fails if no entry has one of them.
pub fn list_existing_keys(pack: &Pack, root: &Path) -> Result<HashSet<Vec<u8>>> {
    let expected_keys = LazyLock::new(|| -> HashSet<_> {
        assign_destinations(pack.unique_entries()).iter().map(Destination::get_key).collect()
    });
    let mut existing_keys = HashSet::new();
    let mut pending_directories = vec![(root.to_owned(), Vec::new())];
    while let Some((directory, prefix)) = pending_directories.pop() {
        for (path, is_directory) in list_directory(&directory).with_io_context("read", &directory)? {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            let key = [&prefix[..], &Platform::HOST.get_path_key(name)].concat();
            if is_directory {
                pending_directories.push((path, [&key[..], b"/"].concat()));
            } else if expected_keys.contains(&key) {
                existing_keys.insert(key);
            } else if !is_internal_name(name)
                && !FILE_MANAGER_NAMES.iter().any(|ignored| name.eq_ignore_ascii_case(ignored))
            {
                return Err(shared_directory_error(pack, root)
                    .note(format!("{} is not in the pack", show(&path)))
                    .help(format!(
                        "choose a directory with -o; `-o {}` extracts into this one",
                        show(root)
                    )));
            }
        }
    }
    Ok(existing_keys)
}

pub fn shared_directory_error(pack: &Pack, root: &Path) -> Error {
    let message = format!("cannot extract {} to {}, which holds other files", show(pack.path()), show(root));
    Error::new(ErrorKind::WouldOverwrite, message)
}

/// Each path with whether it is a directory, sorted so that errors are deterministic.
fn list_directory(directory: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
    let mut children = Vec::new();
    for child in fs::read_dir(directory)? {
        let child = child?;
        children.push((child.path(), child.file_type()?.is_dir()));
    }
    children.sort_unstable_by(|left, right| left.0.as_os_str().cmp(right.0.as_os_str()));
    Ok(children)
}
