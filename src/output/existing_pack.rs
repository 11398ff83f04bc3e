//! Compares the pack that is at an output's path with the one that would replace it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::output_path::OutputPath;
use super::ownership_rules::Similarity;
use crate::content::TrackedFile;
use crate::vpk::{ArchiveIndex, Entry, Pack, PackPath};

pub struct PackComparison<'a> {
    pub directory_file: &'a OutputPath,
    /// The new pack's files, sorted.
    files: &'a [&'a TrackedFile<'a>],
    /// Read on first use, since the lists decide nearly every case.
    existing: OnceLock<Option<ExistingPack>>,
}

pub struct ExistingPack {
    pub archives: Vec<PathBuf>,
    pub entry_count: usize,
    /// The entries that the new pack lacks.
    pub missing_entries: Vec<String>,
}

impl<'a> PackComparison<'a> {
    pub fn new(directory_file: &'a OutputPath, files: &'a [&'a TrackedFile<'a>]) -> Self {
        Self { directory_file, files, existing: OnceLock::new() }
    }

    /// `None` if no readable pack is at the path.
    pub fn get_existing_pack(&self) -> Option<&ExistingPack> {
        self.existing.get_or_init(|| self.read_existing_pack()).as_ref()
    }

    fn read_existing_pack(&self) -> Option<ExistingPack> {
        let pack = Pack::open(&self.directory_file.path).ok()?;
        let is_in_new_pack = |entry: &Entry| {
            let path = PackPath::new(&entry.normalized_path());
            path.is_ok_and(|path| self.files.binary_search_by(|file| file.source.path.cmp(&path)).is_ok())
        };
        let indexes =
            pack.group_entries_by_archive().into_keys().filter(|&index| index != ArchiveIndex::EMBEDDED);
        Some(ExistingPack {
            archives: indexes.map(|index| pack.archive_path(index)).collect(),
            entry_count: pack.entries().len(),
            missing_entries: pack
                .entries()
                .filter(|entry| !is_in_new_pack(entry))
                .map(|entry| entry.to_string())
                .collect(),
        })
    }

    /// If `is_list_lost`, the pack's loose files cannot be distinguished from other files, so all count as its.
    pub fn get_similarity(&self, file: &OutputPath, is_list_lost: bool) -> Similarity {
        let Some(pack) = self.get_existing_pack() else { return Similarity::Unknown };
        let is_directory_file = file.path == self.directory_file.path;
        if is_directory_file && pack.missing_entries.len() * 2 > pack.entry_count {
            Similarity::UnrelatedPack
        } else if is_directory_file || is_list_lost || pack.archives.contains(&file.path) {
            Similarity::SimilarPack
        } else {
            Similarity::Unknown
        }
    }
}
