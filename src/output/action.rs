//! What a build does to each file. The commit, the report, the depfile and the cache derive from these.

use std::path::{Path, PathBuf};

use super::output_path::OutputPath;
use crate::cache::OutputRecord;
use crate::formats::output_list::OutputHash;
use crate::os::Stamp;
use crate::write::OutputKind;

#[derive(Debug)]
pub enum OutputAction {
    /// The file at the output's path has the expected bytes.
    Reuse { output: Output, stamp: Stamp },
    /// The file at `from` has the expected bytes.
    Rename { output: Output, stamp: Stamp, from: OutputPath },
    /// The bytes are in `staged_path`, which is empty in a dry run.
    Write { output: Output, stamp: Stamp, staged_path: PathBuf, replaces_file: bool },
    /// The file has bytes that this project may not destroy, and is at an output's path.
    BackUp { file: OutputPath, backup_path: PathBuf },
    /// The file is replaced, or is no longer produced. `other_project` lists a replaced one too.
    Delete { file: OutputPath, other_project: Option<PathBuf> },
    /// The file is no longer produced, and may not be deleted.
    Leave { file: OutputPath, reason: LeaveReason },
}

/// A file that the current manifest produces.
#[derive(Debug)]
pub struct Output {
    pub file: OutputPath,
    pub kind: OutputKind,
    pub size: u64,
    /// Its `verified_stamp` is that of the previous build, if the file is unmodified since then.
    pub record: OutputRecord,
}

#[derive(Debug)]
pub enum LeaveReason {
    /// It does not have the listed hash.
    Modified(OutputHash),
    /// The pack with this name, in the same project, lists it too.
    OtherPack(String),
    /// The project with this path lists it too.
    OtherProject(PathBuf),
    Input,
    /// A link has replaced it, or one of its directories.
    Link,
    /// It has an output's name, and no list has it.
    Unlisted,
}

impl OutputAction {
    pub fn output(&self) -> Option<&Output> {
        match self {
            Self::Reuse { output, .. } | Self::Rename { output, .. } | Self::Write { output, .. } => {
                Some(output)
            }
            Self::BackUp { .. } | Self::Delete { .. } | Self::Leave { .. } => None,
        }
    }

    pub fn file(&self) -> &OutputPath {
        match self {
            Self::Reuse { output, .. } | Self::Rename { output, .. } | Self::Write { output, .. } => {
                &output.file
            }
            Self::BackUp { file, .. } | Self::Delete { file, .. } | Self::Leave { file, .. } => file,
        }
    }

    pub fn path(&self) -> &Path {
        &self.file().path
    }

    /// Whether it puts a file at its path.
    pub fn is_installation(&self) -> bool {
        matches!(self, Self::Rename { .. } | Self::Write { .. })
    }

    /// Whether it takes the file at its path away.
    pub fn is_removal(&self) -> bool {
        matches!(self, Self::BackUp { .. } | Self::Delete { .. })
    }
}
