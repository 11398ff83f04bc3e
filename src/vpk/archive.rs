//! Reads a numbered archive, or the embedded data, at the offsets that entries use.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::errors::damaged_error;
use super::format::{ArchiveIndex, span};
use super::pack::Pack;
use super::storage::ReadAt;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::text::show;

/// An open archive, or the embedded data.
pub struct ArchiveReader<'a> {
    pack: &'a Pack,
    index: ArchiveIndex,
    file: Arc<dyn ReadAt>,
    /// The range of `file` that belongs to the archive.
    bounds: Range<u64>,
}

impl Pack {
    pub(crate) fn open_archive(&self, index: ArchiveIndex) -> Result<ArchiveReader<'_>> {
        if index == ArchiveIndex::EMBEDDED {
            let bounds = self.header().embedded();
            return Ok(ArchiveReader { pack: self, index, file: self.file.clone(), bounds });
        }
        match self.archives.open(index) {
            Ok(file) => Ok(ArchiveReader { pack: self, index, file, bounds: 0..u64::MAX }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let message = format!("the archive {} is missing", show(&self.archive_path(index)));
                Err(Error::new(ErrorKind::MissingArchive, message)
                    .help("keep a pack's numbered archives beside its directory file"))
            }
            Err(cause) => Err(Error::io("open", &self.archive_path(index), cause)),
        }
    }

    /// `None` if the archive cannot be opened.
    pub(super) fn get_archive_size(&self, index: ArchiveIndex) -> Option<u64> {
        self.open_archive(index).and_then(|archive| archive.size()).ok()
    }
}

impl ArchiveReader<'_> {
    pub fn size(&self) -> Result<u64> {
        let file_size = self.file.size().with_io_context("read", &self.pack.archive_path(self.index))?;
        Ok(file_size.min(self.bounds.end).saturating_sub(self.bounds.start))
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let range = span(self.bounds.start + offset, buffer.len() as u64);
        let result = if range.end <= self.bounds.end {
            self.file.read_at(range.start, buffer)
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        };
        result.map_err(|cause| {
            let path = self.pack.archive_path(self.index);
            match cause.kind() {
                io::ErrorKind::UnexpectedEof => {
                    damaged_error(&path, "data", range.start, "the data is truncated")
                }
                _ => Error::io("read", &path, cause),
            }
        })
    }
}
