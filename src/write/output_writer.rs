//! What the engine needs to know of an output in order to reuse, compare or write it.

use super::sink::Sink;
use crate::cache::{ContentHash, OutputRecord};
use crate::error::Result;
use crate::vpk::ArchiveIndex;
use crate::vpk::format::Md5Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Archive(ArchiveIndex),
    DirectoryFile,
    Copy,
}

pub trait OutputWriter: Sync {
    /// How many of these may run at once. `None` allows one for each thread.
    const MAX_CONCURRENCY: Option<usize> = None;

    fn kind(&self) -> OutputKind;

    fn size(&self) -> u64;

    /// Hashes the inputs that determine the bytes. It reads only sources whose content is not known yet.
    fn compute_input_digest(&self) -> Result<ContentHash>;

    /// Whether `record` holds everything that [`Self::write_to`] would return.
    fn can_reuse(&self, _record: &OutputRecord) -> bool {
        true
    }

    /// Writes each byte once, in any order, and returns the output's fractions, if it has any. It may
    /// stop once `sink` differs.
    fn write_to(&self, sink: &Sink) -> Result<Vec<Md5Digest>>;
}
