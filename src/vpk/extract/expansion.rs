//! Refuses entries that share their bytes so often that extracting them could fill the disk.

use std::ops::Range;

use super::destination::Destination;
use crate::error::{Error, ErrorKind, Result};
use crate::text::show;
use crate::vpk::overlap::{group_overlapping_entries, sort_by_body};
use crate::vpk::pack::Pack;

const MAX_EXPANSION_RATIO: u64 = 32;
/// Up to this total size, any ratio is accepted.
const MAX_UNCHECKED_SIZE: u64 = 64 << 20;

pub fn validate_expansion(pack: &Pack, destinations: &[Destination]) -> Result<()> {
    let mut entries: Vec<_> = destinations.iter().map(|destination| destination.entry).collect();
    let preload_size: u64 = entries.iter().map(|entry| entry.preload().len() as u64).sum();
    entries.retain(|entry| entry.body().is_some());
    sort_by_body(&mut entries);

    let mut extracted_size = preload_size;
    let mut stored_size = preload_size;
    for entries in entries.chunk_by(|left, right| left.slot().archive == right.slot().archive) {
        // Bytes that the archive lacks do not count, or one false length would hide any ratio.
        let archive_size = pack.get_archive_size(entries[0].slot().archive).unwrap_or(0);
        let get_length = |range: Range<u64>| range.end.min(archive_size).saturating_sub(range.start);
        extracted_size += entries.iter().map(|entry| get_length(entry.slot().body())).sum::<u64>();
        stored_size += group_overlapping_entries(entries).map(|(range, _)| get_length(range)).sum::<u64>();
    }
    if extracted_size <= MAX_UNCHECKED_SIZE.max(stored_size * MAX_EXPANSION_RATIO) {
        return Ok(());
    }
    let message = format!(
        "cannot extract {}: its entries share {stored_size} bytes that would expand to {extracted_size}, \
         more than {MAX_EXPANSION_RATIO} times as many",
        show(pack.path())
    );
    Err(Error::new(ErrorKind::Limit, message)
        .help("select fewer files with a glob, or use --force to extract all"))
}
