//! Gives each body its archive and offset, from paths and sizes alone.
//!
//! Nothing here may depend on an earlier build, and any change to it costs every player a full
//! download. The golden digests in the tests pin it.

use std::collections::BTreeMap;
use std::ops::Range;

use twox_hash::XxHash3_64;

use crate::vpk::{ArchiveIndex, PackPath};

/// The bodies of one archive, or of the embedded data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArchiveLayout {
    /// In order of offset.
    pub bodies: Vec<Body>,
    pub size: u64,
    /// The hash of the first body's path, which decides the archive's index.
    pub key: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    /// An index into the pack's files.
    pub file_index: usize,
    pub range: Range<u64>,
}

/// Archives that must keep their indexes and their layouts.
pub type KeptArchives = BTreeMap<ArchiveIndex, ArchiveLayout>;

/// A body that has no archive yet.
#[derive(Clone, Copy)]
pub struct PendingBody<'a> {
    pub file_index: usize,
    pub path: &'a PackPath,
    pub size: u64,
}

impl PendingBody<'_> {
    fn get_range_after(self, end: u64, align: u32) -> Range<u64> {
        // The test saves a division for each body.
        let start = if align == 1 { end } else { end.next_multiple_of(align.into()) };
        start..start + self.size
    }

    fn hash_path(self) -> u64 {
        XxHash3_64::oneshot(self.path.as_bytes())
    }
}

impl ArchiveLayout {
    pub fn new(bodies: &[PendingBody], align: u32) -> Self {
        let key = bodies.first().map_or(0, |body| body.hash_path());
        let mut layout = Self { bodies: Vec::with_capacity(bodies.len()), size: 0, key };
        for body in bodies {
            let range = body.get_range_after(layout.size, align);
            layout.size = range.end;
            layout.bodies.push(Body { file_index: body.file_index, range });
        }
        layout
    }
}

/// Divides sorted bodies into archives of at most `max_size` bytes. A larger body gets its own.
pub fn partition_bodies(bodies: &[PendingBody], max_size: u64, align: u32) -> Vec<ArchiveLayout> {
    let (oversized, regular): (Vec<PendingBody>, Vec<_>) =
        bodies.iter().partition(|body| body.size > max_size);
    let mut archives: Vec<_> = oversized.iter().map(|&body| ArchiveLayout::new(&[body], align)).collect();
    let mut remaining = &regular[..];
    while !remaining.is_empty() {
        let body_count = find_boundary(remaining, max_size, align);
        archives.push(ArchiveLayout::new(&remaining[..body_count], align));
        remaining = &remaining[body_count..];
    }
    archives
}

/// Returns how many bodies the next archive takes.
///
/// If archives were filled completely, a file that grows would shift every later boundary. So an
/// archive ends at the path with the lowest hash, among those at which it is at least half full.
fn find_boundary(bodies: &[PendingBody], max_size: u64, align: u32) -> usize {
    let mut end = 0;
    let mut best: Option<(u64, usize)> = None;
    for (index, body) in bodies.iter().enumerate() {
        end = body.get_range_after(end, align).end;
        if end > max_size {
            return best.map_or(index, |(_, body_count)| body_count);
        }
        if end >= max_size / 2 {
            let candidate = (body.hash_path(), index + 1);
            best = Some(best.map_or(candidate, |best| candidate.min(best)));
        }
    }
    bodies.len()
}

/// Returns `archives` and `kept` together, in the order of their indexes, which are dense.
///
/// In the order of their keys, each archive takes the free index that has the lowest hash with its
/// key, so one more archive moves only a few others. A kept archive moves only to close a gap.
pub fn assign_indexes(mut archives: Vec<ArchiveLayout>, kept: &KeptArchives) -> Vec<ArchiveLayout> {
    let mut indexed = vec![None; archives.len() + kept.len()];
    for (index, layout) in kept {
        match indexed.get_mut(usize::from(index.0)) {
            Some(slot) => *slot = Some(layout.clone()),
            None => archives.push(layout.clone()),
        }
    }
    archives.sort_by_key(|archive| archive.key);
    for archive in archives {
        let free_slots = (0u64..).zip(&mut indexed).filter(|(_, slot)| slot.is_none());
        let hash_index = |index: u64| XxHash3_64::oneshot_with_seed(archive.key, &index.to_le_bytes());
        if let Some((_, slot)) = free_slots.min_by_key(|&(index, _)| hash_index(index)) {
            *slot = Some(archive);
        }
    }
    indexed.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partition(sizes: &[u64], max_size: u64, align: u32) -> Vec<ArchiveLayout> {
        let paths: Vec<_> = (0..sizes.len())
            .map(|index| PackPath::new(format!("{index:04}.vtf").as_bytes()).unwrap())
            .collect();
        let bodies: Vec<_> = (0..sizes.len())
            .map(|file_index| PendingBody { file_index, path: &paths[file_index], size: sizes[file_index] })
            .collect();
        partition_bodies(&bodies, max_size, align)
    }

    fn generate_sizes(seed: u64) -> Vec<u64> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..500).map(|_| random.u64(1..100)).collect()
    }

    #[test]
    fn archives_hold_each_body_once_aligned_and_between_half_full_and_full() {
        for seed in 0..20 {
            let archives = partition(&generate_sizes(seed), 1000, 16);
            let bodies: Vec<_> = archives.iter().flat_map(|archive| &archive.bodies).collect();
            assert!(bodies.iter().map(|body| body.file_index).eq(0..500));
            assert!(bodies.iter().all(|body| body.range.start % 16 == 0));
            assert!(archives.iter().all(|archive| archive.size <= 1000));
            assert!(archives[..archives.len() - 1].iter().all(|archive| archive.size >= 500));
        }
    }

    #[test]
    fn an_oversized_body_gets_its_own_archive() {
        let sizes: Vec<_> = partition(&[10, 5000, 20], 1000, 1).iter().map(|archive| archive.size).collect();
        assert_eq!(sizes, [5000, 30]);
    }

    #[test]
    fn a_body_that_grows_changes_few_archives() {
        let mut changed_count = 0;
        for seed in 0..50 {
            let mut sizes = generate_sizes(seed);
            let before = partition(&sizes, 1000, 1);
            sizes[10] += 30;
            changed_count +=
                partition(&sizes, 1000, 1).iter().filter(|archive| !before.contains(archive)).count();
        }
        assert!((50..75).contains(&changed_count), "{changed_count} archives in 50 changes");
    }

    #[test]
    fn indexes_do_not_depend_on_the_order_of_the_archives() {
        let archives = partition(&generate_sizes(1), 1000, 1);
        let reversed = archives.iter().rev().cloned().collect();
        assert_eq!(
            assign_indexes(archives, &KeptArchives::new()),
            assign_indexes(reversed, &KeptArchives::new())
        );
    }

    #[test]
    fn kept_archives_keep_their_indexes_unless_that_leaves_a_gap() {
        let create_layout = |size| ArchiveLayout { size, ..ArchiveLayout::default() };
        let kept = [(0, 7), (2, 8), (9, 9)].map(|(index, size)| (ArchiveIndex(index), create_layout(size)));
        let archives = assign_indexes(partition(&[2000], 1000, 1), &kept.into());
        let sizes: Vec<_> = archives.iter().map(|archive| archive.size).collect();
        assert!(sizes == [7, 9, 8, 2000] || sizes == [7, 2000, 8, 9], "{sizes:?}");
    }
}
