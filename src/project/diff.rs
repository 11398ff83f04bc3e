//! Compares two packs, or a pack and a directory, by each file's path, size and the CRC of its bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::new_pack::NewPack;
use crate::error::{Diagnostic, Result};
use crate::manifest::Manifest;
use crate::os::resolve_path;
use crate::source::{ReservedPaths, Scanner, Selection, SourceFile};
use crate::text::{printable, serialize_path};
use crate::vpk::actual_crcs::ActualCrcs;
use crate::vpk::{ArchiveIndex, Entry, Pack};

const CHUNK_SIZE: u64 = 256 << 10;

/// The result of [`diff`]. Paths are in lower case, sorted and [`printable`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The files that only the new side has.
    pub added: Vec<String>,
    /// The files that only the old side has.
    pub removed: Vec<String>,
    /// The files whose contents differ.
    pub changed: Vec<String>,
    /// How many files are the same.
    pub unchanged: usize,
    /// The archives, and the directory file, that a player with the old side has to download.
    pub update: Vec<Carried>,
    /// Their total size.
    pub update_size: u64,
    /// Whether one side is a directory. The update is then estimated from the other side's layout.
    pub is_estimate: bool,
    /// The [warnings](Pack::find_warnings) of both sides, and the files that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Diagnostic>,
}

/// One file of an update.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Carried {
    /// Its path.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// Its size, according to the directory file.
    pub size: u64,
}

impl Diff {
    /// Whether both sides hold the same files.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }
}

/// Compares two packs, or directories, which are read as `vpkbuild pack` would pack them. A file that has
/// the same size on both sides is read; if its archive is missing, its stored CRC is used.
pub fn diff(old: impl AsRef<Path>, new: impl AsRef<Path>) -> Result<Diff> {
    let [old, new] = [old.as_ref(), new.as_ref()];
    let (old, new) = rayon::join(|| Side::open(old, new), || Side::open(new, old));
    let [old, new] = [old?, new?];
    let (old_files, new_files) = rayon::join(|| old.list_files(), || new.list_files());
    let [old_files, new_files] = [old_files?, new_files?];

    let common: Vec<_> =
        new_files.iter().filter_map(|(path, new)| Some((path, old_files.get(path)?, new))).collect();
    let same_size: Vec<_> = common.iter().filter(|(_, old, new)| old.size() == new.size()).collect();
    let (old_crcs, new_crcs) = rayon::join(
        || ActualCrcs::compute(same_size.iter().filter_map(|(_, old, _)| old.as_entry())),
        || ActualCrcs::compute(same_size.iter().filter_map(|(_, _, new)| new.as_entry())),
    );
    let compare = |&(path, old, new): &(_, &File, &File)| {
        let is_changed = old.size() != new.size() || {
            let old_crc = old.compute_crc(&old_crcs)?;
            old_crc.is_none() || old_crc != new.compute_crc(&new_crcs)?
        };
        Ok(is_changed.then_some(path))
    };
    let changed: Vec<_> =
        common.par_iter().map(compare).filter_map(Result::transpose).collect::<Result<_>>()?;
    let added: Vec<_> = new_files.keys().filter(|path| !old_files.contains_key(*path)).collect();
    let removed: Vec<_> = old_files.keys().filter(|path| !new_files.contains_key(*path)).collect();

    let (update, unpacked_size) = match (&old, &new) {
        (Side::Pack(old), Side::Pack(new)) => {
            (find_differing_archives((old, &old_crcs), (new, &new_crcs)), 0)
        }
        _ if added.is_empty() && removed.is_empty() && changed.is_empty() => (Vec::new(), 0),
        (_, Side::Pack(new)) => {
            (find_containing_archives(new, added.iter().chain(&changed).map(|&path| &new_files[path])), 0)
        }
        (Side::Pack(old), _) => {
            let old_versions = removed.iter().chain(&changed).map(|&path| &old_files[path]);
            (
                find_containing_archives(old, old_versions),
                added.iter().map(|&path| new_files[path].size()).sum(),
            )
        }
        _ => (Vec::new(), added.iter().chain(&changed).map(|&path| new_files[path].size()).sum()),
    };
    let format_paths = |paths: &[&Vec<u8>]| paths.iter().map(|path| printable(path).into_owned()).collect();
    Ok(Diff {
        unchanged: common.len() - changed.len(),
        added: format_paths(&added),
        removed: format_paths(&removed),
        changed: format_paths(&changed),
        update_size: update.iter().map(|file| file.size).sum::<u64>() + unpacked_size,
        update,
        is_estimate: !matches!((&old, &new), (Side::Pack(_), Side::Pack(_))),
        warnings: [old.find_warnings(&old_crcs), new.find_warnings(&new_crcs)].concat(),
    })
}

enum Side {
    Pack(Box<Pack>),
    Directory(Arc<Selection>),
}

enum File<'a> {
    Packed(Entry<'a>),
    Source(&'a SourceFile),
}

impl Side {
    /// If `other_path` is a pack in this directory, it is left out, as the directory's own output would be.
    fn open(path: &Path, other_path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self::Pack(Box::new(Pack::open(Pack::find_directory_file(path))?)));
        }
        let manifest = Manifest::from_pack(NewPack::new("diff.vpk").source(path).table, None)?;
        let mut reserved = ReservedPaths::default();
        reserved.add_pack_files(&resolve_path(other_path));
        Scanner::default().select(&manifest.packs[0], &reserved).map(Self::Directory)
    }

    fn find_warnings(&self, crcs: &ActualCrcs) -> Vec<Diagnostic> {
        let Self::Pack(pack) = self else { return Vec::new() };
        pack.find_warnings().into_iter().chain(crcs.create_warning(pack)).collect()
    }

    fn list_files(&self) -> Result<BTreeMap<Vec<u8>, File<'_>>> {
        Ok(match self {
            Self::Pack(pack) => {
                pack.unique_entries().map(|entry| (entry.normalized_path(), File::Packed(entry))).collect()
            }
            Self::Directory(selection) => {
                let files = selection.merge()?.all.into_iter();
                files.map(|file| (file.path.as_bytes().to_vec(), File::Source(file))).collect()
            }
        })
    }
}

impl<'a> File<'a> {
    fn as_entry(&self) -> Option<Entry<'a>> {
        match self {
            Self::Packed(entry) => Some(*entry),
            Self::Source(_) => None,
        }
    }

    fn size(&self) -> u64 {
        match self {
            Self::Packed(entry) => entry.size(),
            Self::Source(file) => file.size,
        }
    }

    /// `None` for an entry whose data is damaged.
    fn compute_crc(&self, crcs: &ActualCrcs) -> Result<Option<u32>> {
        let file = match self {
            Self::Packed(entry) => return Ok(crcs.get(entry)),
            Self::Source(file) => file,
        };
        let source = file.origin.open()?;
        let mut hasher = crc32fast::Hasher::new();
        let mut chunk = Vec::new();
        for offset in (0..file.size).step_by(CHUNK_SIZE as usize) {
            chunk.resize((file.size - offset).min(CHUNK_SIZE) as usize, 0);
            source.read_at(offset, &mut chunk)?;
            hasher.update(&chunk);
        }
        let crc = hasher.finalize();
        source.close(crc)?;
        Ok(Some(crc))
    }
}

/// The files of `new` whose bytes differ from those of the file of `old` with the same index.
fn find_differing_archives(
    (old, old_crcs): (&Pack, &ActualCrcs),
    (new, new_crcs): (&Pack, &ActualCrcs),
) -> Vec<Carried> {
    let get_layouts = |(pack, crcs): (&Pack, &ActualCrcs)| -> BTreeMap<_, BTreeSet<_>> {
        let get_layout =
            |entries: Vec<Entry>| entries.iter().map(|entry| (entry.slot(), crcs.get(entry))).collect();
        pack.group_entries_by_archive()
            .into_iter()
            .map(|(index, entries)| (index, get_layout(entries)))
            .collect()
    };
    let [old_layouts, mut new_layouts] = [(old, old_crcs), (new, new_crcs)].map(get_layouts);
    new_layouts.retain(|index, layout| old_layouts.get(index) != Some(layout));
    let mut indexes: BTreeSet<_> = new_layouts.into_keys().collect();
    if (old.header(), &old.tree, old.self_hashes(), old.signature())
        != (new.header(), &new.tree, new.self_hashes(), new.signature())
    {
        indexes.insert(ArchiveIndex::EMBEDDED);
    }
    describe_archives(new, indexes)
}

/// The directory file, and the archives that hold any of `files`.
fn find_containing_archives<'a>(pack: &Pack, files: impl Iterator<Item = &'a File<'a>>) -> Vec<Carried> {
    let indexes = files.filter_map(|file| file.as_entry()?.body()).map(|(index, _)| index);
    describe_archives(pack, indexes.chain([ArchiveIndex::EMBEDDED]).collect())
}

fn describe_archives(pack: &Pack, indexes: BTreeSet<ArchiveIndex>) -> Vec<Carried> {
    let mut sizes = BTreeMap::from([(ArchiveIndex::EMBEDDED, pack.file_size)]);
    for (index, body) in pack.entries().filter_map(|entry| entry.body()) {
        let size = sizes.entry(index).or_default();
        *size = body.end.max(*size);
    }
    let describe = |index| Some(Carried { path: pack.archive_path(index), size: *sizes.get(&index)? });
    indexes.into_iter().filter_map(describe).collect()
}
