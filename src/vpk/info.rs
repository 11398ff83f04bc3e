//! Every property of a pack, in one value that can be serialized.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::entry::Entry;
use super::format::{ArchiveIndex, Fraction, Header, MAGIC};
use super::overlap::group_overlapping_entries;
use super::pack::Pack;
use super::trailer::{SelfHashes, Signature};
use crate::error::Diagnostic;
use crate::text::{printable, serialize_path};

/// The result of [`Pack::info`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Info<'a> {
    /// The directory file.
    #[serde(serialize_with = "serialize_path")]
    pub path: &'a Path,
    /// The size of the directory file.
    pub directory_size: u64,
    /// The first four bytes of the header, or 0 for a headerless pack.
    pub magic: u32,
    /// The rest of the header.
    pub header: &'a Header,
    /// The total size of all entries.
    pub content_size: u64,
    /// How much of `content_size` is stored in the tree.
    pub preload_size: u64,
    /// Entries by extension, in descending order of size.
    pub types: Vec<TypeInfo>,
    /// Every archive that an entry or fraction references, in order, with any embedded data last.
    pub archives: Vec<ArchiveInfo>,
    /// The self-hashes.
    pub self_hashes: Option<&'a SelfHashes>,
    /// The key and signature.
    pub signature: Option<SignatureInfo<'a>>,
    /// Every entry.
    pub entries: Vec<Entry<'a>>,
    /// Every fraction.
    pub fractions: Vec<Fraction>,
    /// The result of [`Pack::find_warnings`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Diagnostic>,
}

/// The entries that share an extension.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TypeInfo {
    /// In lower case; empty for files that have none.
    pub extension: String,
    /// The number of entries.
    pub entries: usize,
    /// Their total size.
    pub size: u64,
}

/// One archive, or the embedded data.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ArchiveInfo {
    /// The archive's index.
    pub index: ArchiveIndex,
    /// The file that contains the archive.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// How many entries have their body in the archive.
    pub entries: usize,
    /// How many of its bytes belong to an entry.
    pub used: u64,
    /// The archive's size, or `None` if the archive is missing.
    pub size: Option<u64>,
}

/// A signature with its sizes.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SignatureInfo<'a> {
    /// The form, key and signature.
    #[serde(flatten)]
    pub signature: &'a Signature,
    /// The size of the key.
    pub key_size: usize,
    /// The size of the signature.
    pub signature_size: usize,
    /// The key's [fingerprint](super::PublicKey::fingerprint), unless it is malformed.
    pub fingerprint: Option<String>,
}

impl Pack {
    /// Describes the pack without reading any file data.
    pub fn info(&self) -> Info<'_> {
        Info {
            path: self.path(),
            directory_size: self.file_size,
            magic: if self.header().is_absent() { 0 } else { MAGIC },
            header: self.header(),
            content_size: self.entries().map(|entry| entry.size()).sum(),
            preload_size: self.entries().map(|entry| entry.preload().len() as u64).sum(),
            types: self.summarize_types(),
            archives: self
                .group_entries_by_archive()
                .into_iter()
                .map(|(index, entries)| self.summarize_archive(index, &entries))
                .collect(),
            self_hashes: self.self_hashes(),
            signature: self.signature().map(|signature| SignatureInfo {
                signature,
                key_size: signature.key.len(),
                signature_size: signature.bytes.len(),
                fingerprint: signature.public_key().map(|key| key.fingerprint()),
            }),
            entries: self.entries().collect(),
            fractions: self.fractions().collect(),
            warnings: self.find_warnings(),
        }
    }

    fn summarize_types(&self) -> Vec<TypeInfo> {
        let mut totals: BTreeMap<Vec<u8>, (usize, u64)> = BTreeMap::new();
        for entry in self.entries() {
            let (count, size) =
                totals.entry(entry.extension().unwrap_or_default().to_ascii_lowercase()).or_default();
            *count += 1;
            *size += entry.size();
        }
        let mut types: Vec<_> = (totals.into_iter())
            .map(|(name, (entries, size))| TypeInfo { extension: printable(&name).into(), entries, size })
            .collect();
        types.sort_by_key(|type_info| std::cmp::Reverse(type_info.size));
        types
    }

    fn summarize_archive(&self, index: ArchiveIndex, entries: &[Entry]) -> ArchiveInfo {
        // Entries may share bytes, which count once.
        let used = group_overlapping_entries(entries).map(|(range, _)| range.end - range.start).sum();
        let size = self.get_archive_size(index);
        ArchiveInfo { index, path: self.archive_path(index), entries: entries.len(), used, size }
    }
}
