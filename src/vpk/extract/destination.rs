//! Gives each entry a distinct path in the output directory.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::safe_path::Platform;
use crate::vpk::encoding::convert_separators;
use crate::vpk::entry::Entry;
use crate::vpk::entry_path::remove_redundant_components;

pub struct Destination<'a> {
    pub entry: Entry<'a>,
    /// From the output directory, with forward slashes.
    pub path: Vec<u8>,
    pub is_renamed: bool,
}

impl Destination<'_> {
    /// The directory, which is empty at the root, and the file name.
    pub fn split_path(&self) -> (&[u8], &[u8]) {
        self.path.rsplit_once_str("/").unwrap_or((b"", &self.path))
    }

    pub fn get_key(&self) -> Vec<u8> {
        Platform::HOST.get_path_key(&self.path)
    }
}

/// A path that another entry has, as its own or as a directory, gets a numbered suffix.
pub fn assign_destinations<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Vec<Destination<'a>> {
    let mut destinations: Vec<_> = entries.map(create_destination).collect();
    // An entry that keeps its path has priority.
    destinations.sort_by_key(|destination| destination.is_renamed);
    let keys: Vec<_> = destinations.iter().map(Destination::get_key).collect();
    let mut used_keys = HashSet::with_capacity(keys.len());
    for key in &keys {
        for end in memchr::memrchr_iter(b'/', key) {
            if !used_keys.insert(&key[..end]) {
                break;
            }
        }
    }
    let conflicts: Vec<_> = (0..keys.len()).filter(|&index| !used_keys.insert(&keys[index])).collect();
    // No number is used twice, so paths with a suffix differ from one another.
    let mut number = 0;
    for index in conflicts {
        let destination = &mut destinations[index];
        destination.is_renamed = true;
        destination.path = loop {
            number += 1;
            let path = add_suffix(destination, number);
            if !used_keys.contains(&Platform::HOST.get_path_key(&path)[..]) {
                break path;
            }
        };
    }
    destinations
}

fn create_destination(entry: Entry<'_>) -> Destination<'_> {
    let mut stored_path = entry.path();
    convert_separators(&mut stored_path);
    let stored_path = remove_redundant_components(&stored_path);
    let path = Platform::HOST.create_safe_path(&stored_path);
    Destination { entry, is_renamed: path != stored_path, path }
}

/// Inserts `~number` before the extension.
fn add_suffix(destination: &Destination, number: usize) -> Vec<u8> {
    let (_, name) = destination.split_path();
    let extension_length = name.rfind_byte(b'.').map_or(0, |dot| name.len() - dot);
    let (stem, extension) = destination.path.split_at(destination.path.len() - extension_length);
    [stem, format!("~{number}").as_bytes(), extension].concat()
}
