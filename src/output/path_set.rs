//! Equality of paths on file systems that may ignore case.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use twox_hash::XxHash3_64;

use crate::os::Stamp;

/// Whether two paths differ at most in case, and name one file.
pub fn is_same_path(left: &Path, right: &Path) -> bool {
    left.as_os_str() == right.as_os_str()
        || left.as_os_str().eq_ignore_ascii_case(right) && is_same_file(left, right)
}

pub fn is_same_file(left: &Path, right: &Path) -> bool {
    matches!([left, right].map(Stamp::from_path), [Ok(left), Ok(right)] if left == right)
}

/// Equal for all paths that [`is_same_path`] can consider the same.
pub fn get_path_key(path: &Path) -> u64 {
    XxHash3_64::oneshot(&path.as_os_str().as_encoded_bytes().to_ascii_lowercase())
}

/// A set of paths under [`is_same_path`].
#[derive(Default)]
pub struct PathSet {
    paths_by_key: HashMap<u64, Vec<PathBuf>>,
}

impl PathSet {
    pub fn contains(&self, path: &Path) -> bool {
        self.paths_by_key
            .get(&get_path_key(path))
            .into_iter()
            .flatten()
            .any(|other| is_same_path(other, path))
    }

    /// Returns whether `path` is new.
    pub fn insert(&mut self, path: &Path) -> bool {
        let paths = self.paths_by_key.entry(get_path_key(path)).or_default();
        let is_new = !paths.iter().any(|other| is_same_path(other, path));
        if is_new {
            paths.push(path.to_owned());
        }
        is_new
    }
}
