//! Finds unchanged content in the previous build's pack, which is faster to read than many sources.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::table::TrackedFile;
use crate::cache::{ContentHash, PackRecord, PackedLocation, StampPolicy};
use crate::os::{self, Stamp};
use crate::vpk::storage::{ArchiveFiles, read_range};
use crate::vpk::{ArchiveIndex, Archives, ReadAt, names};

pub struct PreviousPack<'a> {
    record: &'a PackRecord,
    files: ArchiveFiles,
    /// The archives, and the directory file, that are as `record` describes them.
    intact_archives: HashSet<ArchiveIndex>,
    /// Indexes into the record's files.
    indexes_by_content: OnceLock<HashMap<ContentHash, usize>>,
    /// The header and tree of the directory file.
    head: OnceLock<Option<Vec<u8>>>,
}

/// A file's bytes in the previous pack.
pub struct PackedBytes<'a> {
    pub preload: &'a [u8],
    pub archive: Arc<dyn ReadAt>,
    pub body_offset: u64,
}

impl<'a> PreviousPack<'a> {
    pub fn new(directory_file: &Path, record: &'a PackRecord, policy: StampPolicy) -> Self {
        let mut intact_archives = HashSet::default();
        for index in
            [ArchiveIndex::EMBEDDED].into_iter().chain((0..ArchiveIndex::EMBEDDED.0).map(ArchiveIndex))
        {
            let path = names::get_archive_path(directory_file, index);
            let Some(output) = record.outputs.get(&path) else { break };
            if let (Some(verified), Ok(stamp)) = (&output.verified_stamp, Stamp::from_path(&path))
                && policy.is_intact(verified, &stamp)
            {
                intact_archives.insert(index);
            }
        }
        Self {
            record,
            files: ArchiveFiles::new(directory_file.to_owned()),
            intact_archives,
            indexes_by_content: OnceLock::new(),
            head: OnceLock::new(),
        }
    }

    pub fn find_bytes(&self, file: &TrackedFile) -> Option<PackedBytes<'_>> {
        let location = self.find_location(file)?;
        let archive = location.slot.archive;
        let data_start = if archive == ArchiveIndex::EMBEDDED { self.record.head_size } else { 0 };
        Some(PackedBytes {
            preload: self.get_preload(location)?,
            archive: self.open_archive(archive)?,
            body_offset: u64::from(data_start) + u64::from(location.slot.offset),
        })
    }

    pub fn find_preload(&self, file: &TrackedFile) -> Option<&[u8]> {
        self.get_preload(self.find_location(file)?)
    }

    /// Looks for the content of `file` under any path, with the same preload length.
    fn find_location(&self, file: &TrackedFile) -> Option<PackedLocation> {
        let content = file.known_content()?;
        let build_index = || self.record.files.iter().map(|record| record.content.hash).zip(0..).collect();
        let record = match file.previous {
            Some(record) if record.content == *content => record,
            _ => &self.record.files[*self.indexes_by_content.get_or_init(build_index).get(&content.hash)?],
        };
        record.location.filter(|location| location.slot.preload == file.source.rules.preload)
    }

    fn get_preload(&self, location: PackedLocation) -> Option<&[u8]> {
        if location.slot.preload == 0 {
            return Some(&[]);
        }
        let read_head = || {
            let file = self.open_archive(ArchiveIndex::EMBEDDED)?;
            let head_size = u64::from(self.record.head_size).min(file.size().ok()?);
            os::with_fault_injection(|| read_range(&*file, 0..head_size)).ok()
        };
        let head = self.head.get_or_init(read_head).as_deref()?;
        head.get(location.preload_offset as usize..)?.get(..location.slot.preload.into())
    }

    fn open_archive(&self, index: ArchiveIndex) -> Option<Arc<dyn ReadAt>> {
        self.files.open(*self.intact_archives.get(&index)?).ok()
    }
}
