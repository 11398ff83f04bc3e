//! The size of every output of a pack, and the location of every entry.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::layout::{ArchiveLayout, KeptArchives, PendingBody, assign_indexes, partition_bodies};
use super::limits::{archive_count_error, validate_pack_size, validate_tree_size};
use crate::content::DuplicateMap;
use crate::error::Result;
use crate::manifest::PackSpec;
use crate::source::SourceFile;
use crate::vpk::encode::{self, TreeShape};
use crate::vpk::format::{FRACTION_RECORD_SIZE, SELF_HASHES_SIZE, Slot};
use crate::vpk::{ArchiveIndex, Header, PrivateKey, Version};

pub struct PackPlan<'a> {
    pub header: Header,
    pub tree: TreeShape<'a>,
    /// One for each packed file.
    pub slots: Vec<Slot>,
    /// In the order of their indexes.
    pub archives: Vec<ArchiveLayout>,
    pub embedded: ArchiveLayout,
}

impl<'a> PackPlan<'a> {
    /// `files` are sorted, and have passed `validate_files`. `kept` applies to a split pack.
    pub fn new(
        spec: &PackSpec,
        files: &[&SourceFile],
        tree: TreeShape<'a>,
        duplicates: &DuplicateMap,
        kept: &KeptArchives,
        key: Option<&PrivateKey>,
    ) -> Result<Self> {
        let bodies = find_pending_bodies(files, duplicates, kept);
        let (archives, embedded) = match spec.split_size {
            Some(split_size) => {
                (assign_archives(spec, split_size, files, bodies, kept)?, ArchiveLayout::default())
            }
            None => (Vec::new(), ArchiveLayout::new(&bodies, spec.align)),
        };
        validate_tree_size(spec, tree.size)?;
        let mut header = Header {
            version: spec.version,
            tree_size: tree.size as u32,
            embedded_size: embedded.size,
            ..Header::default()
        };
        if spec.version == Version::V2 {
            let fraction_counts = archives.iter().map(|archive| encode::count_fractions(archive.size as u32));
            header.fraction_table_size = (fraction_counts.sum::<usize>() * FRACTION_RECORD_SIZE) as u32;
            header.self_hashes_size = SELF_HASHES_SIZE;
            header.signature_size = key.map_or(0, encode::get_signature_size);
        }
        let slots = compute_slots(files, duplicates, &archives, &embedded);
        let plan = Self { header, tree, slots, archives, embedded };
        validate_pack_size(spec, plan.directory_file_size(), plan.total_size())?;
        Ok(plan)
    }

    pub fn directory_file_size(&self) -> u64 {
        self.header.signature().end
    }

    pub fn total_size(&self) -> u64 {
        self.directory_file_size() + self.archives.iter().map(|archive| archive.size).sum::<u64>()
    }
}

fn find_pending_bodies<'a>(
    files: &[&'a SourceFile],
    duplicates: &DuplicateMap,
    kept: &KeptArchives,
) -> Vec<PendingBody<'a>> {
    let kept_files: BTreeSet<_> =
        kept.values().flat_map(|archive| &archive.bodies).map(|body| body.file_index).collect();
    let mut bodies = Vec::with_capacity(files.len());
    for (file_index, file) in files.iter().enumerate() {
        if file.body_size() > 0 && !duplicates.contains_key(&file_index) && !kept_files.contains(&file_index)
        {
            bodies.push(PendingBody { file_index, path: &file.path, size: file.body_size() });
        }
    }
    bodies
}

fn assign_archives(
    spec: &PackSpec,
    split_size: u32,
    files: &[&SourceFile],
    bodies: Vec<PendingBody>,
    kept: &KeptArchives,
) -> Result<Vec<ArchiveLayout>> {
    let mut bodies_by_rule: BTreeMap<Option<u16>, Vec<PendingBody>> = BTreeMap::new();
    for body in bodies {
        bodies_by_rule.entry(files[body.file_index].rules.split_rule).or_default().push(body);
    }
    let partition = |min_split_size: u64| {
        let mut archives = Vec::new();
        for (rule, bodies) in &bodies_by_rule {
            let max_size = rule.map_or(split_size, |rule| spec.split.values[usize::from(rule)]);
            archives.extend(partition_bodies(bodies, min_split_size.max(max_size.into()), spec.align));
        }
        archives
    };
    let archives = partition(0);
    if archives.len() + kept.len() > spec.game.archive_slots {
        return Err(archive_count_error(spec, |min_split_size| partition(min_split_size).len() + kept.len()));
    }
    Ok(assign_indexes(archives, kept))
}

fn compute_slots(
    files: &[&SourceFile],
    duplicates: &DuplicateMap,
    archives: &[ArchiveLayout],
    embedded: &ArchiveLayout,
) -> Vec<Slot> {
    let create_empty_slot = |file: &&SourceFile| Slot {
        archive: ArchiveIndex::EMBEDDED,
        offset: 0,
        length: 0,
        preload: file.rules.preload,
    };
    let mut slots: Vec<_> = files.par_iter().map(create_empty_slot).collect();
    for (archive, layout) in (0..).map(ArchiveIndex).zip(archives).chain([(ArchiveIndex::EMBEDDED, embedded)])
    {
        for body in &layout.bodies {
            let slot = &mut slots[body.file_index];
            slot.archive = archive;
            slot.offset = body.range.start as u32;
            slot.length = (body.range.end - body.range.start) as u32;
        }
    }
    for (&duplicate_index, &first_index) in duplicates {
        slots[duplicate_index] = slots[first_index];
    }
    slots
}
