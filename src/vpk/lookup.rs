//! Enumerates a pack's entries and looks them up by path.

use std::collections::{BTreeMap, HashSet};

use twox_hash::XxHash3_64;

use super::entry::Entry;
use super::entry_path::normalize_in_place;
use super::format::ArchiveIndex;
use super::pack::Pack;
use crate::error::{Error, ErrorKind, Result};
use crate::text::{printable, show};

pub type EntriesByArchive<'a> = BTreeMap<ArchiveIndex, Vec<Entry<'a>>>;

impl Pack {
    /// Every entry, in tree order. Several can have one path.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        self.nodes.iter().map(|node| Entry { pack: self, node })
    }

    pub(crate) fn entry_at(&self, index: usize) -> Entry<'_> {
        Entry { pack: self, node: &self.nodes[index] }
    }

    /// One entry for each path, in tree order. Paths are compared as in [`get`](Self::get). Of several
    /// entries with one path, this is the first that is stored in lower case, or else the first.
    pub fn unique_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.unique_indexes().map(|index| self.entry_at(index))
    }

    pub(crate) fn unique_indexes(&self) -> impl Iterator<Item = usize> {
        let duplicates = self.find_duplicate_indexes();
        (0..self.nodes.len()).filter(move |index| duplicates.binary_search(index).is_err())
    }

    /// The sorted indexes of the entries that [`unique_entries`](Self::unique_entries) omits.
    pub(super) fn find_duplicate_indexes(&self) -> Vec<usize> {
        let mut duplicates = Vec::new();
        let hash_groups = self.get_path_index().chunk_by(|left, right| left.0 == right.0);
        for group in hash_groups.filter(|group| group.len() > 1) {
            let mut indexes: Vec<_> = group.iter().map(|&(_, index)| index as usize).collect();
            indexes.sort_by_key(|&index| !is_stored_normalized(&self.entry_at(index)));
            let mut paths = HashSet::new();
            indexes.retain(|&index| !paths.insert(self.entry_at(index).normalized_path()));
            duplicates.append(&mut indexes);
        }
        duplicates.sort_unstable();
        duplicates
    }

    /// Finds an entry, ignoring ASCII case and the direction of slashes. An exact match is preferred,
    /// and then the one in [`unique_entries`](Self::unique_entries). The first call builds an index.
    pub fn get(&self, path: impl AsRef<[u8]>) -> Option<Entry<'_>> {
        let path_index = self.get_path_index();
        let mut normalized_path = path.as_ref().to_vec();
        normalize_in_place(&mut normalized_path);
        let hash = XxHash3_64::oneshot(&normalized_path);
        path_index[path_index.partition_point(|&(other, _)| other < hash)..]
            .iter()
            .take_while(|&&(other, _)| other == hash)
            .map(|&(_, index)| self.entry_at(index as usize))
            .filter(|entry| entry.normalized_path() == normalized_path)
            .min_by_key(|entry| {
                let stored_path = entry.path();
                (stored_path != path.as_ref(), stored_path != normalized_path)
            })
    }

    /// Finds an entry by the text that it displays as, in which unprintable bytes are escapes such as
    /// `\xe9`. Text with an escape is compared with every entry; an exact match is preferred to one
    /// that ignores ASCII case.
    pub fn get_by_printable_path(&self, text: &str) -> Option<Entry<'_>> {
        if ![r"\x", r"\u{"].iter().any(|escape| text.contains(escape)) {
            return self.get(text);
        }
        let matches = self.entries().filter(|entry| printable(&entry.path()).eq_ignore_ascii_case(text));
        let escaped_match = matches.min_by_key(|entry| printable(&entry.path()) != text);
        // The backslash can also be a separator, as in `models\xeno.mdl`.
        escaped_match.or_else(|| self.get(text))
    }

    /// Like [`get`](Self::get), but a missing path is an error of kind [`ErrorKind::NotFound`].
    pub fn entry(&self, path: impl AsRef<[u8]>) -> Result<Entry<'_>> {
        self.get(&path).ok_or_else(|| {
            let message = format!("{} has no entry {}", show(self.path()), printable(path.as_ref()));
            Error::new(ErrorKind::NotFound, message).help("`vpkbuild list` shows the paths in a pack")
        })
    }

    /// Maps each archive that an entry or fraction references to its entries, sorted by offset.
    pub(crate) fn group_entries_by_archive(&self) -> EntriesByArchive<'_> {
        let mut archives: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for fraction in self.fractions().filter(|fraction| fraction.length > 0) {
            archives.entry(fraction.archive).or_default();
        }
        for entry in self.entries().filter(|entry| entry.body().is_some()) {
            archives.entry(entry.slot().archive).or_default().push(entry);
        }
        for entries in archives.values_mut() {
            entries.sort_by_key(Entry::slot);
        }
        archives
    }

    fn get_path_index(&self) -> &[(u64, u32)] {
        self.path_index.get_or_init(|| {
            let mut path = Vec::new();
            let hashes = self.entries().map(|entry| {
                entry.write_normalized_path(&mut path);
                XxHash3_64::oneshot(&path)
            });
            let mut path_index: Vec<_> = hashes.zip(0..).collect();
            path_index.sort_unstable();
            path_index
        })
    }
}

fn is_stored_normalized(entry: &Entry) -> bool {
    entry.path() == entry.normalized_path()
}
