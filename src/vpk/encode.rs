//! Encodes the sections of a directory file.
//!
//! The tree's shape needs only paths, so its size is known before any file is read.

use std::mem;

use foldhash::HashMap;
use md5::{Digest, Md5};
use rayon::prelude::*;

use super::directory_file_hasher::DirectoryFileHasher;
use super::format::*;
use super::path::PackPath;
use super::private_key::PrivateKey;
use crate::error::Result;

/// The order, size and offsets of a tree.
pub struct TreeShape<'a> {
    /// Sorted by extension.
    pub groups: Vec<ExtensionGroup<'a>>,
    pub size: u64,
}

/// The part of a tree that lists one extension.
pub struct ExtensionGroup<'a> {
    pub extension: &'a [u8],
    /// Indexes into the pack's files.
    pub files: Vec<u32>,
    /// For each of `files`, the offset of its preload bytes from the start of the group.
    preload_offsets: Vec<u32>,
    last_directory: Option<&'a [u8]>,
    /// The size without [`GROUP_TERMINATORS`].
    content_size: usize,
}

/// End the last directory's list of names, and the group's list of directories.
const GROUP_TERMINATORS: [u8; 2] = [0, 0];

/// What the tree stores about one file.
pub struct TreeEntry<'a> {
    pub path: &'a PackPath,
    pub crc: u32,
    pub slot: Slot,
    pub preload: &'a [u8],
}

impl<'a> TreeShape<'a> {
    /// `files` yields the paths in sorted order, each with its preload size.
    pub fn new(files: impl Iterator<Item = (&'a PackPath, u16)>) -> Self {
        let mut groups: HashMap<&[u8], ExtensionGroup> = HashMap::default();
        for (index, (path, preload_size)) in files.enumerate() {
            let extension = path.extension();
            let group = groups.entry(extension).or_insert_with(|| ExtensionGroup::new(extension));
            group.add_file(index as u32, path, preload_size);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_unstable_by_key(|group| group.extension);
        // One more byte terminates the list of extensions.
        Self { size: groups.iter().map(|group| group.size() as u64).sum::<u64>() + 1, groups }
    }

    /// For each file, the offset of its preload bytes in the directory file.
    pub fn get_preload_offsets(&self, header: &Header) -> Vec<u32> {
        let mut offsets = vec![0; self.groups.iter().map(|group| group.files.len()).sum()];
        let mut group_start = header.tree().start as u32;
        for group in &self.groups {
            for (&file, &offset) in group.files.iter().zip(&group.preload_offsets) {
                offsets[file as usize] = group_start + offset;
            }
            group_start += group.size() as u32;
        }
        offsets
    }

    /// Encodes the header and the tree. `get_entry` takes the index of a file.
    pub fn encode<'e>(&self, header: &Header, get_entry: impl Fn(usize) -> TreeEntry<'e> + Sync) -> Vec<u8> {
        let mut bytes = vec![0; header.tree().end as usize];
        let mut cursor = Cursor(&mut bytes);
        cursor.write(&encode_header(header));
        let jobs: Vec<_> =
            self.groups.iter().map(|group| (group, Cursor(cursor.take(group.size())))).collect();
        cursor.write(&[0]);
        jobs.into_par_iter().for_each(|(group, cursor)| group.encode(cursor, &get_entry));
        bytes
    }
}

impl<'a> ExtensionGroup<'a> {
    fn new(extension: &'a [u8]) -> Self {
        Self {
            extension,
            files: Vec::new(),
            preload_offsets: Vec::new(),
            last_directory: None,
            content_size: extension.len() + 1,
        }
    }

    /// Counts the bytes that [`encode`](Self::encode) writes for the file.
    fn add_file(&mut self, index: u32, path: &'a PackPath, preload_size: u16) {
        if self.last_directory != Some(path.directory()) {
            if self.last_directory.is_some() {
                self.content_size += 1;
            }
            self.content_size += path.directory().len() + 1;
            self.last_directory = Some(path.directory());
        }
        self.content_size += path.name().len() + 1 + ENTRY_SIZE;
        self.files.push(index);
        self.preload_offsets.push(self.content_size as u32);
        self.content_size += usize::from(preload_size);
    }

    fn size(&self) -> usize {
        self.content_size + GROUP_TERMINATORS.len()
    }

    fn encode<'e>(&self, mut cursor: Cursor, get_entry: impl Fn(usize) -> TreeEntry<'e>) {
        cursor.write_string(self.extension);
        let mut last_directory = None;
        for &file in &self.files {
            let TreeEntry { path, crc, slot, preload } = get_entry(file as usize);
            if last_directory != Some(path.directory()) {
                if last_directory.is_some() {
                    cursor.write(&[0]);
                }
                cursor.write_string(path.directory());
                last_directory = Some(path.directory());
            }
            cursor.write_string(path.name());
            cursor.write(&crc.to_le_bytes());
            cursor.write([slot.preload, slot.archive.0].map(u16::to_le_bytes).as_flattened());
            cursor.write([slot.offset, slot.length].map(u32::to_le_bytes).as_flattened());
            cursor.write(&ENTRY_TERMINATOR.to_le_bytes());
            cursor.write(preload);
        }
        cursor.write(&GROUP_TERMINATORS);
    }
}

/// The unwritten remainder of a buffer.
struct Cursor<'a>(&'a mut [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, size: usize) -> &'a mut [u8] {
        let (front, rest) = mem::take(&mut self.0).split_at_mut(size);
        self.0 = rest;
        front
    }

    fn write(&mut self, bytes: &[u8]) {
        self.take(bytes.len()).copy_from_slice(bytes);
    }

    fn write_string(&mut self, string: &[u8]) {
        self.write(string);
        self.write(&[0]);
    }
}

pub fn encode_header(header: &Header) -> Vec<u8> {
    let mut out = Vec::new();
    append_u32s(&mut out, &[MAGIC, header.version.into(), header.tree_size]);
    if header.version == Version::V2 {
        append_u32s(&mut out, &[header.embedded_size as u32, header.fraction_table_size]);
        append_u32s(&mut out, &[header.self_hashes_size, header.signature_size]);
    }
    out
}

fn append_u32s(out: &mut Vec<u8>, numbers: &[u32]) {
    for number in numbers {
        out.extend(number.to_le_bytes());
    }
}

/// An archive of a whole number of MiB gets an empty last fraction, as it does from ValvePak.
pub fn count_fractions(archive_size: u32) -> usize {
    archive_size as usize / FRACTION_SIZE + 1
}

/// `archives` yields, for each archive in order, its size and the MD5 of each of its fractions.
pub fn encode_fraction_table<'a>(archives: impl Iterator<Item = (u32, &'a [Md5Digest])>) -> Vec<u8> {
    let mut table = Vec::new();
    for (index, (size, digests)) in archives.enumerate() {
        for (offset, digest) in (0..).step_by(FRACTION_SIZE).zip(digests) {
            append_u32s(&mut table, &[index as u32, offset, (size - offset).min(FRACTION_SIZE as u32)]);
            table.extend(digest);
        }
    }
    table
}

pub fn get_signature_size(key: &PrivateKey) -> u32 {
    (4 + key.public_key().der().len() + 4 + key.signature_length()) as u32
}

/// Encodes the self-hashes and signature. `hasher` has consumed every byte through the fraction table.
pub fn encode_trailer(
    mut hasher: DirectoryFileHasher,
    tree_md5: Md5Digest,
    table: &[u8],
    key: Option<&PrivateKey>,
) -> Result<Vec<u8>> {
    let mut out = [tree_md5, Md5::digest(table).into()].concat();
    hasher.update(&out);
    let file_md5 = hasher.md5();
    hasher.update(&file_md5);
    out.extend(file_md5);
    if let (Some(key), Some(sha256)) = (key, hasher.into_sha256()) {
        for field in [key.public_key().der(), &key.sign(&sha256)?] {
            append_u32s(&mut out, &[field.len() as u32]);
            out.extend(field);
        }
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vpk::tree::parse_tree;

    #[test]
    fn preload_offsets_match_the_encoded_tree() {
        let mut paths = ["a.txt", "readme", "x/a.vmt", "x/b.txt", "x/c.txt", "x/y/d.txt", "z/e.vmt"]
            .map(|path| PackPath::new(path.as_bytes()).unwrap());
        paths.sort();
        let preloads: Vec<_> = (0..paths.len()).map(|index| vec![index as u8; index]).collect();
        let get_entry = |index: usize| TreeEntry {
            path: &paths[index],
            crc: index as u32,
            slot: Slot { archive: ArchiveIndex(0), offset: 0, length: 0, preload: index as u16 },
            preload: &preloads[index],
        };
        let shape = TreeShape::new(paths.iter().zip(0..));

        for version in [Version::V1, Version::V2] {
            let header = Header { version, tree_size: shape.size as u32, ..Header::default() };
            let bytes = shape.encode(&header, get_entry);
            let offsets = shape.get_preload_offsets(&header);
            let nodes = parse_tree(&bytes[version.header_size() as usize..]).unwrap();
            assert_eq!((nodes.len(), offsets.len()), (paths.len(), paths.len()));
            for node in nodes {
                let index = node.crc as usize;
                assert_eq!(offsets[index], version.header_size() + node.preload().start);
                assert!(bytes[offsets[index] as usize..].starts_with(&preloads[index]));
            }
        }
    }

    #[test]
    fn empty_tree_is_one_terminator() {
        let shape = TreeShape::new(std::iter::empty());
        let header = Header { tree_size: shape.size as u32, ..Header::default() };
        assert_eq!(shape.encode(&header, |_| unreachable!()), [encode_header(&header), vec![0]].concat());
    }
}
