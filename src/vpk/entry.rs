//! One file in a pack, and the ways to read it.

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use serde::Serialize;
use serde::ser::SerializeStruct;

use super::archive::ArchiveReader;
use super::entry_path::normalize_in_place;
use super::errors::DAMAGED_HELP;
use super::format::{ArchiveIndex, EMPTY_COMPONENT, Slot};
use super::pack::Pack;
use super::tree::Node;
use crate::error::{Error, ErrorKind, Result};
use crate::text::{printable, show};

/// Small enough to stay in a core's cache between being read, hashed and written.
pub const CHUNK_SIZE: u64 = 256 << 10;

/// One file in a [`Pack`]. It displays as its path, made [`printable`].
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(super) pack: &'a Pack,
    pub(super) node: &'a Node,
}

impl<'a> Entry<'a> {
    fn get_tree_bytes(&self, range: &Range<u32>) -> &'a [u8] {
        &self.pack.tree[range.start as usize..range.end as usize]
    }

    fn get_component(&self, range: &Range<u32>) -> Option<&'a [u8]> {
        Some(self.get_tree_bytes(range)).filter(|&component| component != EMPTY_COMPONENT)
    }

    /// The directory, unless the file is at the root.
    pub fn folder(&self) -> Option<&'a [u8]> {
        self.get_component(&self.node.directory)
    }

    /// The file name without its extension.
    pub fn name(&self) -> &'a [u8] {
        self.get_tree_bytes(&self.node.name)
    }

    /// The extension, without the dot.
    pub fn extension(&self) -> Option<&'a [u8]> {
        self.get_component(&self.node.extension)
    }

    /// The path as it is stored. It need not be UTF-8, nor safe to join to a directory.
    pub fn path(&self) -> Vec<u8> {
        self.get_path_parts().concat()
    }

    fn get_path_parts(&self) -> [&'a [u8]; 5] {
        let [directory, slash]: [&[u8]; 2] = self.folder().map_or([b"", b""], |directory| [directory, b"/"]);
        let [dot, extension]: [&[u8]; 2] = self.extension().map_or([b"", b""], |extension| [b".", extension]);
        [directory, slash, self.name(), dot, extension]
    }

    pub(crate) fn normalized_path(&self) -> Vec<u8> {
        let mut path = Vec::new();
        self.write_normalized_path(&mut path);
        path
    }

    /// Replaces the contents of `buffer`.
    pub(super) fn write_normalized_path(&self, buffer: &mut Vec<u8>) {
        let parts = self.get_path_parts();
        buffer.clear();
        buffer.reserve(parts.iter().map(|part| part.len()).sum());
        for part in parts {
            buffer.extend_from_slice(part);
        }
        normalize_in_place(buffer);
    }

    /// The size of the file: preload and body together.
    pub fn size(&self) -> u64 {
        u64::from(self.node.slot.preload) + u64::from(self.node.slot.length)
    }

    /// The stored CRC-32 of the whole file.
    pub fn crc(&self) -> u32 {
        self.node.crc
    }

    /// The first bytes of the file, which are stored in the tree.
    pub fn preload(&self) -> &'a [u8] {
        self.get_tree_bytes(&self.node.preload())
    }

    /// The archive and range that contain the rest of the file, unless it is all preload.
    pub fn body(&self) -> Option<(ArchiveIndex, Range<u64>)> {
        // Retail packs have arbitrary values in the archive and offset of an entry that has no body.
        let slot = self.slot();
        (slot.length > 0).then(|| (slot.archive, slot.body()))
    }

    /// Distinguishes the entries of one pack.
    pub(crate) fn id(&self) -> u32 {
        self.node.name.start
    }

    pub(crate) fn slot(&self) -> Slot {
        self.node.slot
    }

    /// Opens the file as a stream.
    pub fn open(&self) -> Result<EntryReader<'a>> {
        let archive = self.body().map(|(archive, _)| self.pack.open_archive(archive)).transpose()?;
        let crc = Some(crc32fast::Hasher::new());
        Ok(EntryReader { entry: *self, archive, position: 0, crc, ignores_crc: false })
    }

    /// Opens the file as a stream that yields every byte even if the stored CRC is wrong.
    /// [`EntryReader::check_crc`] reports a mismatch afterwards.
    pub fn open_unverified(&self) -> Result<EntryReader<'a>> {
        Ok(EntryReader { ignores_crc: true, ..self.open()? })
    }

    /// Reads the whole file into memory, checking its CRC.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(&mut Vec::new(), |chunk| {
            bytes.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(bytes)
    }

    /// Passes the file to `on_chunk` in chunks, through a reusable `buffer`. On a CRC mismatch, an
    /// error is returned instead of passing the last chunk.
    pub fn stream(&self, buffer: &mut Vec<u8>, on_chunk: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.open()?.stream(buffer, on_chunk)
    }

    pub(crate) fn check_crc(&self, actual: u32) -> Result<()> {
        if actual == self.crc() {
            return Ok(());
        }
        let archive_path =
            self.pack.archive_path(self.body().map_or(ArchiveIndex::EMBEDDED, |(archive, _)| archive));
        let message =
            format!("{self} in {} has CRC {actual:08x}, not {:08x}", show(&archive_path), self.crc());
        Err(Error::new(ErrorKind::Damaged, message).help(DAMAGED_HELP))
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.path()))
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entry({self})")
    }
}

impl Serialize for Entry<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let slot = self.slot();
        let mut fields = serializer.serialize_struct("Entry", 8)?;
        fields.serialize_field("path", &printable(&self.path()))?;
        fields.serialize_field("size", &self.size())?;
        fields.serialize_field("crc", &hex::encode(self.crc().to_be_bytes()))?;
        fields.serialize_field("archive", &slot.archive)?;
        fields.serialize_field("offset", &slot.offset)?;
        fields.serialize_field("length", &slot.length)?;
        fields.serialize_field("preload_size", &slot.preload)?;
        fields.serialize_field("preload", &hex::encode(self.preload()))?;
        fields.end()
    }
}

/// A stream over one entry. Reading it from the start to the end checks its CRC.
pub struct EntryReader<'a> {
    entry: Entry<'a>,
    archive: Option<ArchiveReader<'a>>,
    position: u64,
    /// The CRC of all bytes before `position`; `None` once a seek has skipped some.
    crc: Option<crc32fast::Hasher>,
    ignores_crc: bool,
}

impl EntryReader<'_> {
    /// Fails if the entry has been read from its start to its end, and does not match its stored CRC.
    pub fn check_crc(&self) -> Result<()> {
        self.get_crc().map_or(Ok(()), |actual| self.entry.check_crc(actual))
    }

    /// The actual CRC, once the entry has been read from its start to its end.
    pub(super) fn get_crc(&self) -> Option<u32> {
        self.crc.as_ref().filter(|_| self.position == self.entry.size()).map(|crc| crc.clone().finalize())
    }

    pub(super) fn stream(
        &mut self,
        buffer: &mut Vec<u8>,
        mut on_chunk: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        buffer.resize(buffer.len().max(self.entry.size().min(CHUNK_SIZE) as usize), 0);
        loop {
            match self.read_chunk(buffer)? {
                0 => return Ok(()),
                count => on_chunk(&buffer[..count])?,
            }
        }
    }

    /// Fills `buffer` from `position`, which the caller keeps inside the entry.
    pub(crate) fn read_at(&self, position: u64, buffer: &mut [u8]) -> Result<()> {
        let preload = self.entry.preload();
        let from_preload = &preload[position.min(preload.len() as u64) as usize..];
        let (head, rest) = buffer.split_at_mut(from_preload.len().min(buffer.len()));
        head.copy_from_slice(&from_preload[..head.len()]);
        let offset = u64::from(self.entry.slot().offset) + position.saturating_sub(preload.len() as u64);
        match &self.archive {
            Some(archive) => archive.read_at(offset, rest),
            None => Ok(()),
        }
    }

    fn read_chunk(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let count = self.entry.size().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if count > 0 {
            self.read_at(self.position, &mut buffer[..count])?;
            self.position += count as u64;
        }
        if let Some(crc) = &mut self.crc {
            crc.update(&buffer[..count]);
        }
        if !self.ignores_crc {
            self.check_crc()?;
        }
        Ok(count)
    }
}

impl fmt::Debug for EntryReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntryReader")
            .field("entry", &self.entry)
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}

impl Read for EntryReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.read_chunk(buffer)?)
    }
}

impl Seek for EntryReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(delta) => self.entry.size().checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        let position = position.ok_or(io::ErrorKind::InvalidInput)?;
        if position != self.position {
            self.position = position;
            self.crc = (position == 0).then(crc32fast::Hasher::new);
        }
        Ok(position)
    }
}
