//! The report of one pack's build.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::text::{serialize_path, serialize_paths};
use crate::vpk::PackPath;

/// What a build did to one pack, or in a dry run would do.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PackReport {
    /// The pack's name.
    pub name: String,
    /// Its directory file.
    #[serde(serialize_with = "serialize_path")]
    pub output: PathBuf,
    /// How many files it holds.
    pub files: usize,
    /// How many more are copied beside it.
    pub loose_files: usize,
    /// How many files and directories the default excludes rejected.
    pub excluded: usize,
    /// Each file and directory in the sources that a setting rejected.
    pub excluded_files: Vec<ExcludedFile>,
    /// The `x.vtx` files that were added as copies of `x.dx90.vtx`.
    pub vtx_copies: Vec<PackPath>,
    /// The total size of its directory file and archives.
    pub size: u64,
    /// How many numbered archives it has.
    pub archives: usize,
    /// How its files differ from the previous build's, if the cache describes one.
    pub changes: Option<Changes>,
    /// The archives and the directory file that were written.
    pub written: Vec<Written>,
    /// The loose files that were written.
    #[serde(serialize_with = "serialize_paths")]
    pub copied: Vec<PathBuf>,
    /// The archives that changed only their indexes.
    pub renamed: Vec<Renamed>,
    /// The stale outputs that were deleted.
    #[serde(serialize_with = "serialize_paths")]
    pub removed: Vec<PathBuf>,
    /// The files that were moved to a backup directory, because this project did not write their bytes.
    pub backups: Vec<Renamed>,
    /// The stale outputs that were not deleted: they were modified, or have another owner.
    #[serde(serialize_with = "serialize_paths")]
    pub left: Vec<PathBuf>,
    /// How many archives kept their bytes.
    pub kept: usize,
    /// The files that later layers replace.
    pub overrides: Vec<Override>,
    /// How many files were read from their sources.
    pub files_read: usize,
    /// How many bytes were read from the previous pack instead.
    pub bytes_reused: u64,
    /// The duration of the build.
    pub seconds: f64,
}

impl PackReport {
    /// Whether every output was already correct.
    pub fn was_up_to_date(&self) -> bool {
        self.changed_outputs().next().is_none() && self.removed.is_empty()
    }

    /// The outputs that have new bytes.
    pub fn changed_outputs(&self) -> impl Iterator<Item = &Path> {
        let written = self.written.iter().map(|file| &file.path);
        written.chain(self.renamed.iter().map(|file| &file.to)).chain(&self.copied).map(PathBuf::as_path)
    }
}

/// How one set of files differs from an earlier one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The new paths.
    pub added: Vec<PackPath>,
    /// The paths with other contents.
    pub changed: Vec<PackPath>,
    /// The paths that no longer exist.
    pub removed: Vec<PackPath>,
}

impl Changes {
    /// Whether both sets hold the same files.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.changed.is_empty() && self.removed.is_empty()
    }
}

/// An archive or directory file that was written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// Its path.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// Its size.
    pub size: u64,
    /// Why it was written.
    #[serde(flatten)]
    pub reason: Reason,
}

/// Why a file was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// It did not exist.
    Missing,
    /// The existing file had other bytes: it was damaged, or the cache does not describe it.
    Differs,
    /// Some of its files changed.
    Files(Changes),
    /// Its files are the same, but a setting or an adjacent archive changed their layout.
    Layout,
    /// In a dry run: a pack among its sources would be rebuilt first, so it was not examined.
    SourcePack,
}

/// A file that is in a source, but not in the pack. A directory stands for everything below it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExcludedFile {
    /// Its path or, if there is an `entry`, the path of the source that names it.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// The path that it would have in the pack, if its source is not a directory.
    pub entry: Option<String>,
    /// The manifest key that rejected it: `include`, `exclude` or `default_excludes`. `None` for a
    /// `*.privatekey.vdf`, which every scan rejects.
    pub setting: Option<&'static str>,
}

/// A file that was moved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Renamed {
    /// Its old path.
    #[serde(serialize_with = "serialize_path")]
    pub from: PathBuf,
    /// Its new path.
    #[serde(serialize_with = "serialize_path")]
    pub to: PathBuf,
}

/// A file that a later layer replaces.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Override {
    /// The path in the pack.
    pub path: PackPath,
    /// The source that is packed.
    pub winner: String,
    /// The source that is not.
    pub loser: String,
}
