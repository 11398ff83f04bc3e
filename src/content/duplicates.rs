//! Finds the files whose bodies `dedup` shares.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::reader::ContentReader;
use super::table::TrackedFile;
use crate::error::Result;

/// Maps the index of a file to the index of the first file with the same body.
pub type DuplicateMap = BTreeMap<usize, usize>;

/// Files share a body only under the same rules, so that a split rule's archives hold only its files.
pub fn find_duplicates(files: &[&TrackedFile], reader: &ContentReader) -> Result<DuplicateMap> {
    let get_group = |file: &TrackedFile| (file.source.rules, file.source.size);
    let mut group_sizes: HashMap<_, usize> = HashMap::default();
    for file in files {
        *group_sizes.entry(get_group(file)).or_default() += 1;
    }
    let is_candidate = |file: &TrackedFile| file.source.body_size() > 0 && group_sizes[&get_group(file)] > 1;
    reader.hash_files(files.iter().copied().filter(|file| is_candidate(file)))?;

    let mut first_indexes = HashMap::default();
    let mut duplicates = DuplicateMap::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| is_candidate(file)) {
        let first_index = *first_indexes.entry((get_group(file), file.content().hash)).or_insert(index);
        if first_index != index {
            duplicates.insert(index, first_index);
        }
    }
    Ok(duplicates)
}
