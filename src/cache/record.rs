//! The state of one pack at the end of a build.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::freshness::VerifiedStamp;
use crate::formats::output_list::OutputHash;
use crate::formats::private_key::KeyFormat;
use crate::source::Fingerprint;
use crate::vpk::PackPath;
use crate::vpk::format::{Md5Digest, Slot};

#[derive(Debug, Serialize, Deserialize)]
pub struct PackRecord {
    /// Sorted.
    pub files: Vec<FileRecord>,
    pub outputs: OutputRecords,
    /// The size of the directory file's header and tree.
    pub head_size: u32,
    /// Identifies the signing key that none of `files` contains.
    pub signing_key_id: Option<ContentHash>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FileRecord {
    pub path: PackPath,
    /// `None` if the source was within the racy window when it was hashed.
    pub fingerprint: Option<Fingerprint>,
    pub content: Content,
    /// `None` for a loose file.
    pub location: Option<PackedLocation>,
}

/// BLAKE3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ContentHash(pub [u8; 32]);

impl From<blake3::Hash> for ContentHash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

/// Everything that a build derives from a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub hash: ContentHash,
    pub crc: u32,
    pub is_lfs_pointer: bool,
    pub private_key: Option<KeyFormat>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PackedLocation {
    pub slot: Slot,
    /// The offset of the preload bytes in the directory file.
    pub preload_offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputRecord {
    /// A hash of the inputs that determine the output's bytes.
    pub input_digest: ContentHash,
    pub hash: OutputHash,
    /// Empty for every output but a v2 archive.
    pub fractions: Vec<Md5Digest>,
    pub verified_stamp: Option<VerifiedStamp>,
}

/// Keyed by a hash of each output's path, so that the cache holds no absolute path.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct OutputRecords(BTreeMap<u64, OutputRecord>);

impl OutputRecords {
    pub fn get(&self, path: &Path) -> Option<&OutputRecord> {
        self.0.get(&hash_path(path))
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &OutputRecord> {
        self.0.values()
    }
}

impl<'a> FromIterator<(&'a Path, OutputRecord)> for OutputRecords {
    fn from_iter<I: IntoIterator<Item = (&'a Path, OutputRecord)>>(records: I) -> Self {
        Self(records.into_iter().map(|(path, record)| (hash_path(path), record)).collect())
    }
}

fn hash_path(path: &Path) -> u64 {
    XxHash3_64::oneshot(path.as_os_str().as_encoded_bytes())
}
