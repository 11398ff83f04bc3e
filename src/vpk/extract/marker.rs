//! A file that exists in the output directory while a pack is being extracted.
//!
//! Entries are written directly to their paths, since renaming each is slow. A marker that outlives its
//! process distinguishes the short files that it left from files that a user shortened.

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use twox_hash::XxHash3_64;

use crate::formats::internal_files::INTERNAL_PREFIX;
use crate::vpk::entry::Entry;
use crate::vpk::pack::Pack;

pub struct Marker {
    path: PathBuf,
    /// When an unfinished extraction of the same pack started.
    unfinished_since: Option<SystemTime>,
}

impl Marker {
    pub fn read(pack: &Pack, root: &Path) -> Self {
        let path = root.join(format!("{INTERNAL_PREFIX}extracting-{:016x}", XxHash3_64::oneshot(&pack.tree)));
        let unfinished_since = fs::symlink_metadata(&path).and_then(|metadata| metadata.modified()).ok();
        Self { path, unfinished_since }
    }

    pub fn is_resuming(&self) -> bool {
        self.unfinished_since.is_some()
    }

    /// Whether the unfinished extraction may have left the file with `metadata` as a part of `entry`.
    pub fn may_be_partial(&self, entry: &Entry, metadata: &Metadata) -> bool {
        let is_newer = |start| metadata.modified().is_ok_and(|modified| modified >= start);
        metadata.is_file() && metadata.len() < entry.size() && self.unfinished_since.is_some_and(is_newer)
    }

    /// An existing marker keeps its time. Failure is ignored, since a read-only directory can still be compared.
    pub fn create(&self) {
        _ = File::create_new(&self.path);
    }

    pub fn remove(self) {
        _ = fs::remove_file(self.path);
    }
}
