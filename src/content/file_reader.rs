//! One sequential pass over one file, which hashes and scans the bytes as it reads them.

use std::sync::Arc;

use rayon::prelude::*;

use super::key_scanner::{KeyFindings, KeyScanner};
use super::previous_pack::PackedBytes;
use super::table::{ReadResult, TrackedFile};
use crate::cache::Content;
use crate::error::{Error, ErrorKind, Result};
use crate::os;
use crate::source::OpenSource;
use crate::vpk::ReadAt;

/// A file up to this size is buffered, and hashed in one call.
const MAX_BUFFERED_SIZE: u64 = 16 << 10;
/// A longer read is divided among threads in chunks of this size.
const PARALLEL_CHUNK_SIZE: usize = 1 << 20;
const MAX_LFS_POINTER_SIZE: u64 = 1023;
const LFS_POINTER_PREFIX: &[u8] = b"version https://git-lfs.github.com/spec/";

pub struct FileReader<'a> {
    file: &'a TrackedFile<'a>,
    input: Input<'a>,
    /// The offset of the next byte in `input`.
    position: u64,
    crc: crc32fast::Hasher,
}

enum Input<'a> {
    /// The content is known, so its CRC is a sufficient check.
    PreviousPack(Arc<dyn ReadAt>),
    Source {
        source: OpenSource<'a>,
        /// `None` for a small file, which is hashed at the end from `first_bytes`.
        blake3: Option<Box<blake3::Hasher>>,
        /// The preload bytes, or all of a small file.
        first_bytes: Vec<u8>,
        key_scanner: KeyScanner<'a>,
    },
}

/// Both constructors leave the reader at the start of the file's body.
impl<'a> FileReader<'a> {
    pub(super) fn from_previous_pack(file: &'a TrackedFile<'a>, bytes: PackedBytes) -> Self {
        let mut crc = crc32fast::Hasher::new();
        crc.update(bytes.preload);
        Self { file, input: Input::PreviousPack(bytes.archive), position: bytes.body_offset, crc }
    }

    pub(super) fn from_source(file: &'a TrackedFile<'a>) -> Result<Self> {
        let input = Input::Source {
            source: file.source.origin.open()?,
            blake3: (file.source.size > MAX_BUFFERED_SIZE).then(Box::default),
            first_bytes: Vec::new(),
            key_scanner: KeyScanner::new(file.source.size, file.signing_key),
        };
        let mut reader = Self { file, input, position: 0, crc: crc32fast::Hasher::new() };
        if file.source.rules.preload > 0 {
            reader.read_exact(&mut vec![0; file.source.rules.preload.into()])?;
        }
        Ok(reader)
    }

    pub fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()> {
        let is_parallel = buffer.len() > PARALLEL_CHUNK_SIZE;
        if is_parallel {
            let read_chunk = |(index, chunk): (usize, &mut [u8])| {
                let findings =
                    self.read_and_scan(self.position + (index * PARALLEL_CHUNK_SIZE) as u64, chunk)?;
                let mut crc = crc32fast::Hasher::new();
                crc.update(chunk);
                Ok((crc, findings))
            };
            let chunks = buffer.par_chunks_mut(PARALLEL_CHUNK_SIZE).enumerate();
            let results = chunks.map(read_chunk).collect::<Result<Vec<_>>>()?;
            for (chunk, (crc, findings)) in buffer.chunks(PARALLEL_CHUNK_SIZE).zip(results) {
                self.crc.combine(&crc);
                self.append_findings(chunk, findings);
            }
        } else {
            let findings = self.read_and_scan(self.position, buffer)?;
            self.crc.update(buffer);
            self.append_findings(buffer, findings);
        }
        if let Input::Source { blake3, first_bytes, .. } = &mut self.input {
            match blake3 {
                Some(blake3) if is_parallel => _ = blake3.update_rayon(buffer),
                Some(blake3) => _ = blake3.update(buffer),
                None => {}
            }
            if blake3.is_none() || self.position < self.file.source.rules.preload.into() {
                first_bytes.extend_from_slice(buffer);
            }
        }
        self.position += buffer.len() as u64;
        Ok(())
    }

    fn read_and_scan(&self, offset: u64, chunk: &mut [u8]) -> Result<KeyFindings> {
        match &self.input {
            Input::Source { source, key_scanner, .. } => {
                source.read_at(offset, chunk)?;
                Ok(key_scanner.scan_chunk(offset, chunk))
            }
            Input::PreviousPack(archive) => {
                os::with_fault_injection(|| archive.read_at(offset, chunk))
                    .map_err(|_| damaged_error(self.file))?;
                Ok(KeyFindings::default())
            }
        }
    }

    fn append_findings(&mut self, chunk: &[u8], findings: KeyFindings) {
        if let Input::Source { key_scanner, .. } = &mut self.input {
            key_scanner.append_chunk(chunk, findings);
        }
    }

    /// Validates the bytes that were read, and memoizes the file's content.
    pub fn finish(self) -> Result<()> {
        let file = self.file;
        let crc = self.crc.finalize();
        let Input::Source { source, blake3, first_bytes, key_scanner } = self.input else {
            return if crc == file.content().crc { Ok(()) } else { Err(damaged_error(file)) };
        };
        source.close(crc)?;
        let KeyFindings { private_key, has_signing_key } = key_scanner.findings;
        let content = Content {
            hash: blake3.map_or_else(|| blake3::hash(&first_bytes), |blake3| blake3.finalize()).into(),
            crc,
            is_lfs_pointer: file.source.size <= MAX_LFS_POINTER_SIZE
                && first_bytes.starts_with(LFS_POINTER_PREFIX),
            private_key,
        };
        let preload = first_bytes[..file.source.rules.preload.into()].into();
        file.memoize(ReadResult { content, preload, has_signing_key })
    }
}

/// An error of this kind makes the build retry without the previous pack.
fn damaged_error(file: &TrackedFile) -> Error {
    Error::new(ErrorKind::Damaged, format!("the packed copy of {} is damaged", file.source.path))
}
