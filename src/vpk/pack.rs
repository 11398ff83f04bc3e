//! Opens a pack and exposes the sections of its directory file.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::errors::{damaged_error, unsupported_error};
use super::format::*;
use super::header::parse_header;
use super::headerless::{HeaderAndTree, read_headerless_tree};
use super::names;
use super::storage::{ArchiveFiles, Archives, ReadAt, read_range};
use super::trailer::{MalformedSignature, SelfHashes, Signature};
use super::tree::{Node, parse_tree};
use crate::error::{IoContext, Result};

const MAX_SIGNATURE_SIZE: u64 = 64 << 10;

/// A v1, v2 or headerless pack, open for reading from any number of threads.
///
/// Opening reads only the directory file's metadata. An archive is opened when an entry needs it.
pub struct Pack {
    path: PathBuf,
    pub(super) file: Arc<dyn ReadAt>,
    pub(crate) file_size: u64,
    pub(super) archives: Box<dyn Archives>,
    header: Header,
    pub(crate) tree: Vec<u8>,
    pub(super) nodes: Vec<Node>,
    pub(super) fraction_table: Vec<u8>,
    self_hashes: Option<SelfHashes>,
    pub(super) signature: Result<Option<Signature>, MalformedSignature>,
    /// The hash of each entry's normalized path with the entry's index, sorted.
    pub(super) path_index: OnceLock<Vec<(u64, u32)>>,
}

impl Pack {
    /// Opens `NAME_dir.vpk` or `NAME.vpk`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            return Err(
                unsupported_error(path, "is a directory, not a pack").help("specify the path of a .vpk file")
            );
        }
        let file = File::open(path).with_io_context("open", path)?;
        Self::from_parts(path, Arc::new(file), ArchiveFiles::new(path.to_owned()))
    }

    /// Opens a directory file that is in memory, with no numbered archives.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::from_parts("memory.vpk", Arc::new(bytes.into()), BTreeMap::new())
    }

    /// Opens a pack from custom storage. `name` is the directory file's name in messages.
    pub fn from_parts(
        name: impl Into<PathBuf>,
        file: Arc<dyn ReadAt>,
        archives: impl Archives + 'static,
    ) -> Result<Self> {
        let path = name.into();
        let read = |range: Range<u64>| read_range(&*file, range).with_io_context("read", &path);
        let file_size = file.size().with_io_context("read", &path)?;
        let (header, tree, nodes) = read_header_and_tree(&path, &*file, file_size)?;
        let signature_start = header.signature().start;
        let signature = read(signature_start..file_size.min(signature_start + MAX_SIGNATURE_SIZE))?;
        Ok(Self {
            fraction_table: read(header.fraction_table())?,
            self_hashes: SelfHashes::decode(&read(header.self_hashes())?),
            signature: Signature::decode(&signature, header.signature_size),
            archives: Box::new(archives),
            path_index: OnceLock::new(),
            path,
            file,
            file_size,
            header,
            tree,
            nodes,
        })
    }

    /// The path of the directory file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `NAME`, from `NAME_dir.vpk` or `NAME.vpk`.
    pub fn name(&self) -> String {
        String::from_utf8_lossy(names::get_stem(&self.path)).into_owned()
    }

    /// The version, and the size of each section.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Every record of the fraction table.
    pub fn fractions(&self) -> impl Iterator<Item = Fraction> {
        self.fraction_table.chunks(FRACTION_RECORD_SIZE).filter_map(Fraction::decode)
    }

    /// The self-hashes of a v2 pack.
    pub fn self_hashes(&self) -> Option<&SelfHashes> {
        self.self_hashes.as_ref()
    }

    /// The signature, if the pack has one that is well-formed. [`verify`](Self::verify) checks it.
    pub fn signature(&self) -> Option<&Signature> {
        self.signature.as_ref().ok()?.as_ref()
    }

    /// The path of the file that contains archive `index`.
    pub fn archive_path(&self, index: ArchiveIndex) -> PathBuf {
        names::get_archive_path(&self.path, index)
    }
}

fn read_header_and_tree(path: &Path, file: &dyn ReadAt, file_size: u64) -> Result<HeaderAndTree> {
    let read = |range: Range<u64>| read_range(file, range).with_io_context("read", path);
    let prefix = read(0..file_size.min(Version::V2.header_size().into()))?;
    if !prefix.starts_with(&MAGIC.to_le_bytes())
        && let Some(parts) = read_headerless_tree(file, file_size).with_io_context("read", path)?
    {
        return Ok(parts);
    }
    let header = parse_header(path, &prefix, file_size)?;
    let tree = read(header.tree())?;
    let nodes = parse_tree(&tree).map_err(|error| {
        damaged_error(path, "tree", header.tree().start + error.offset as u64, error.cause)
    })?;
    Ok((header, tree, nodes))
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pack").field("path", &self.path).field("header", &self.header).finish_non_exhaustive()
    }
}
