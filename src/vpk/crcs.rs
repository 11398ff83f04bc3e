//! Computes the actual CRCs of entries. Bytes that several entries share are read once.

use std::collections::BTreeMap;

use crc32fast::Hasher;
use rayon::prelude::*;

use super::entry::{CHUNK_SIZE, Entry};
use super::overlap::group_overlapping_entries;
use crate::error::Result;

/// Calls `on_crc` for each of `entries` on all cores, and collects what it returns, in order. `entries`
/// belong to one pack, and are in the order of [`sort_by_body`](super::overlap::sort_by_body).
pub fn compute_crcs<T: Send>(
    entries: &[Entry],
    on_read: &(dyn Fn(u64) + Sync),
    on_crc: impl Fn(&Entry, Result<u32>) -> Option<T> + Sync,
) -> Vec<T> {
    let groups: Vec<_> = group_overlapping_entries(entries).map(|(_, group)| group).collect();
    let process_group = |buffer: &mut Vec<u8>, group: &&[Entry]| {
        if let [entry] = group {
            return Vec::from_iter(on_crc(entry, compute_crc(entry, buffer, on_read)));
        }
        let mut prefix_crcs = BTreeMap::new();
        let read_result = compute_prefix_crcs(group, buffer, &mut prefix_crcs);
        on_read(group.iter().map(Entry::size).sum());
        let get_crc = |entry: &Entry| {
            let body = entry.slot().body();
            if !prefix_crcs.contains_key(&body.end) {
                read_result.clone()?;
            }
            let length = body.end - body.start;
            Ok(derive_crc(entry.preload(), prefix_crcs[&body.start], prefix_crcs[&body.end], length))
        };
        group.iter().filter_map(|entry| on_crc(entry, get_crc(entry))).collect()
    };
    groups.par_iter().map_init(Vec::new, process_group).flatten_iter().collect()
}

fn compute_crc(entry: &Entry, buffer: &mut Vec<u8>, on_read: &dyn Fn(u64)) -> Result<u32> {
    let mut reader = entry.open_unverified()?;
    reader.stream(buffer, |chunk| {
        on_read(chunk.len() as u64);
        Ok(())
    })?;
    Ok(reader.get_crc().unwrap_or_default())
}

/// Maps each offset at which a body starts or ends to the CRC of the group's bytes before it. After an
/// error, `prefix_crcs` has the offsets that were reached.
fn compute_prefix_crcs(
    group: &[Entry],
    buffer: &mut Vec<u8>,
    prefix_crcs: &mut BTreeMap<u64, u32>,
) -> Result<()> {
    let bodies = group.iter().map(|entry| entry.slot().body());
    let mut boundaries: Vec<_> = bodies.flat_map(|body| [body.start, body.end]).collect();
    boundaries.sort_unstable();
    boundaries.dedup();
    let archive = group[0].pack.open_archive(group[0].slot().archive)?;
    buffer.resize(CHUNK_SIZE as usize, 0);
    let mut hasher = Hasher::new();
    let mut offset = boundaries[0];
    for boundary in boundaries {
        while offset < boundary {
            let chunk = &mut buffer[..(boundary - offset).min(CHUNK_SIZE) as usize];
            archive.read_at(offset, chunk)?;
            hasher.update(chunk);
            offset += chunk.len() as u64;
        }
        prefix_crcs.insert(boundary, hasher.clone().finalize());
    }
    Ok(())
}

/// The CRC of `preload` followed by the `length` bytes between the prefixes that have `start_crc` and
/// `end_crc`. CRC-32 is linear, so the XOR replaces the first prefix with `preload`.
fn derive_crc(preload: &[u8], start_crc: u32, end_crc: u32, length: u64) -> u32 {
    let mut hasher = Hasher::new_with_initial(crc32fast::hash(preload) ^ start_crc);
    hasher.combine(&Hasher::new_with_initial_len(end_crc, length));
    hasher.finalize()
}

#[cfg(test)]
mod tests {
    use crc32fast::hash;

    use super::*;

    #[test]
    fn derived_crc_equals_the_crc_of_preload_and_body() {
        let archive = b"bytes that several entries share";
        for preload in [&b""[..], b"preload"] {
            for (start, end) in [(0, 1), (0, 32), (6, 10), (31, 32)] {
                let actual =
                    derive_crc(preload, hash(&archive[..start]), hash(&archive[..end]), (end - start) as u64);
                assert_eq!(actual, hash(&[preload, &archive[start..end]].concat()), "{start}..{end}");
            }
        }
    }
}
