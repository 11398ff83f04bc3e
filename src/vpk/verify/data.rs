//! Verifies the file data: that the archives exist, then the CRCs and the fractions.

use std::collections::BTreeMap;

use super::fractions::check_fractions;
use super::options::{OnRead, VerifyOptions};
use super::report::{Fault, Finding, Subject};
use crate::vpk::crcs::compute_crcs;
use crate::vpk::entry::Entry;
use crate::vpk::format::ArchiveIndex;
use crate::vpk::lookup::EntriesByArchive;
use crate::vpk::pack::Pack;

pub fn verify_data(pack: &Pack, options: &VerifyOptions, on_read: OnRead) -> [Finding; 3] {
    let (archives, present) = check_archives(pack);
    if options.quick {
        return [archives, Finding::skipped(Subject::Crcs), Finding::skipped(Subject::Fractions)];
    }
    let (fractions, crcs) =
        rayon::join(|| check_fractions(pack, &present, on_read), || check_crcs(pack, &present, on_read));
    [archives, crcs, fractions]
}

/// Also returns the archives that can be opened.
fn check_archives(pack: &Pack) -> (Finding, EntriesByArchive<'_>) {
    let archives = pack.group_entries_by_archive();
    let numbered_count = archives.keys().filter(|&&index| index != ArchiveIndex::EMBEDDED).count();
    let mut present = BTreeMap::new();
    let mut faults = Vec::new();
    for (index, entries) in archives {
        match pack.open_archive(index) {
            Ok(_) => _ = present.insert(index, entries),
            Err(error) => faults.push(Fault::from_error(&error, &entries)),
        }
    }
    (Finding::from_faults(Subject::Archives, "archive", numbered_count, numbered_count, faults), present)
}

fn check_crcs(pack: &Pack, present: &EntriesByArchive, on_read: OnRead) -> Finding {
    let preload_only = pack.entries().filter(|entry| entry.body().is_none());
    let readable: Vec<Entry> = present.values().flatten().copied().chain(preload_only).collect();
    let faults = compute_crcs(&readable, on_read, |entry, crc| {
        let error = crc.and_then(|crc| entry.check_crc(crc)).err()?;
        Some(Fault::from_error(&error, &[*entry]))
    });
    Finding::from_faults(Subject::Crcs, "file", pack.entries().len(), readable.len(), faults)
}
