//! The fixed-size records of a pack. Integers are little-endian and nothing is padded.
//!
//! ```text
//! header | tree | embedded data | fraction table | self-hashes | signature
//!                               `------------------ v2 only -------------'
//! ```

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub const MAGIC: u32 = 0x55AA_1234;
pub const ENTRY_SIZE: usize = 18;
pub const ENTRY_TERMINATOR: u16 = 0xFFFF;
pub const FRACTION_RECORD_SIZE: usize = 28;
pub const FRACTION_SIZE: usize = 1 << 20;
pub const SELF_HASHES_SIZE: u32 = 48;
/// Represents an absent directory or extension in the tree, where an empty string terminates a list.
pub const EMPTY_COMPONENT: &[u8] = b" ";
/// Games and this crate load the whole tree into memory. Retail trees are at most tens of MiB.
pub const MAX_TREE_SIZE: u32 = 1 << 30;

pub type Md5Digest = [u8; 16];

/// The version of the format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub enum Version {
    /// A tree and data.
    V1 = 1,
    /// Adds MD5 sections and an optional signature.
    #[default]
    V2 = 2,
}

impl From<Version> for u32 {
    fn from(version: Version) -> u32 {
        version as u32
    }
}

impl TryFrom<u32> for Version {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Self, Self::Error> {
        match number {
            1 => Ok(Self::V1),
            2 => Ok(Self::V2),
            _ => Err("the version must be 1 or 2"),
        }
    }
}

impl Version {
    pub(crate) fn header_size(self) -> u32 {
        match self {
            Self::V1 => 12,
            Self::V2 => 28,
        }
    }
}

/// The index of an archive: 7 is `NAME_007.vpk`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ArchiveIndex(pub u16);

impl ArchiveIndex {
    /// The data that follows the tree in the directory file itself.
    pub const EMBEDDED: Self = Self(0x7FFF);
}

impl fmt::Display for ArchiveIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::EMBEDDED { f.pad("dir") } else { f.pad(&format!("{:03}", self.0)) }
    }
}

/// The sizes of a directory file's sections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Header {
    /// The version of the format.
    pub version: Version,
    /// The tree, preload bytes included.
    pub tree_size: u32,
    /// The embedded data. A v1 header does not store this: its data runs to the end of the file.
    pub embedded_size: u64,
    /// The fraction table, also called the archive MD5 section.
    pub fraction_table_size: u32,
    /// The self-hashes, also called the other MD5 section.
    pub self_hashes_size: u32,
    /// The signature section, as declared.
    pub signature_size: u32,
    #[serde(skip)]
    pub(crate) form: HeaderForm,
}

/// How a directory file stores its [`Header`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HeaderForm {
    #[default]
    Standard,
    /// A v1 header with this version field, of which only the low byte is 1.
    InvalidVersion(u32),
    /// The file starts with a v1 tree.
    Absent,
}

impl Header {
    /// Whether the directory file starts with its tree. Such a pack is read as version 1.
    pub fn is_absent(&self) -> bool {
        self.form == HeaderForm::Absent
    }

    pub(crate) fn tree(&self) -> Range<u64> {
        let start = if self.is_absent() { 0 } else { self.version.header_size() };
        span(start.into(), self.tree_size)
    }

    pub(crate) fn embedded(&self) -> Range<u64> {
        span(self.tree().end, self.embedded_size)
    }

    pub(crate) fn fraction_table(&self) -> Range<u64> {
        span(self.embedded().end, self.fraction_table_size)
    }

    pub(crate) fn self_hashes(&self) -> Range<u64> {
        span(self.fraction_table().end, self.self_hashes_size)
    }

    pub(crate) fn signature(&self) -> Range<u64> {
        span(self.self_hashes().end, self.signature_size)
    }
}

pub fn span(start: u64, length: impl Into<u64>) -> Range<u64> {
    start..start + length.into()
}

/// The location of an entry: the first `preload` bytes are in the tree, and the rest (the body) in `archive`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot {
    pub archive: ArchiveIndex,
    pub offset: u32,
    pub length: u32,
    pub preload: u16,
}

impl Slot {
    pub fn body(&self) -> Range<u64> {
        span(self.offset.into(), self.length)
    }
}

/// The algorithm of a [`Fraction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FractionHash {
    /// MD5.
    Md5,
    /// BLAKE3 truncated to 16 bytes, in newer Source 2 packs.
    Blake3,
    /// An unrecognized algorithm.
    Unknown,
}

/// The hash of one range of an archive, usually 1 MiB long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fraction {
    /// The archive that contains the range.
    pub archive: ArchiveIndex,
    /// The start of the range.
    pub offset: u32,
    /// The length of the range in bytes.
    pub length: u32,
    /// The hash algorithm.
    pub hash: FractionHash,
    /// The hash of the range.
    #[serde(with = "hex")]
    pub digest: [u8; 16],
}

impl Fraction {
    pub(crate) fn decode(record: &[u8]) -> Option<Self> {
        let mut fields = FieldReader(record);
        let (archive, hash) = match (ArchiveIndex(fields.read_u16()?), fields.read_u16()?) {
            (archive, 0) => (archive, FractionHash::Md5),
            (archive, 1) => (archive, FractionHash::Blake3),
            (ArchiveIndex(0), 0x8000) => (ArchiveIndex::EMBEDDED, FractionHash::Md5),
            (archive, _) => (archive, FractionHash::Unknown),
        };
        Some(Self {
            archive,
            offset: fields.read_u32()?,
            length: fields.read_u32()?,
            hash,
            digest: fields.read_array()?,
        })
    }

    pub(crate) fn range(&self) -> Range<u64> {
        span(self.offset.into(), self.length)
    }
}

/// Reads fields from the front of a slice. Each method returns `None` if too few bytes remain.
pub struct FieldReader<'a>(pub &'a [u8]);

impl<'a> FieldReader<'a> {
    pub fn read_bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn read_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.read_bytes(N)?.try_into().ok()
    }

    pub fn read_u16(&mut self) -> Option<u16> {
        self.read_array().map(u16::from_le_bytes)
    }

    pub fn read_u32(&mut self) -> Option<u32> {
        self.read_array().map(u32::from_le_bytes)
    }
}
