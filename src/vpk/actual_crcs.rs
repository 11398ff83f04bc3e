//! The CRCs of entries' bytes, which differ from the stored ones in a pack that was edited in place.

use std::collections::{BTreeSet, HashMap};

use super::crcs::compute_crcs;
use super::entry::Entry;
use super::overlap::sort_by_body;
use super::pack::Pack;
use crate::error::{Diagnostic, ErrorKind, Result, truncate_notes};
use crate::text::{counted, show};

/// By entry id, each CRC that is not the stored one, or the error that prevented computing it.
pub struct ActualCrcs(HashMap<u32, Result<u32>>);

impl ActualCrcs {
    /// Reads `entries`, which belong to one pack.
    pub fn compute<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Self {
        let mut entries: Vec<_> = entries.collect();
        sort_by_body(&mut entries);
        let exceptions = compute_crcs(&entries, &|_| {}, |entry, crc| match crc {
            Ok(crc) if crc == entry.crc() => None,
            _ => Some((entry.id(), crc)),
        });
        Self(exceptions.into_iter().collect())
    }

    /// The stored CRC if the archive is missing, and `None` if it is too short or unreadable.
    pub fn get(&self, entry: &Entry) -> Option<u32> {
        match self.0.get(&entry.id()) {
            Some(&Ok(crc)) => Some(crc),
            Some(Err(error)) if error.kind() != ErrorKind::MissingArchive => None,
            _ => Some(entry.crc()),
        }
    }

    /// Describes the entries of `pack` that could not be read.
    pub fn create_warning(&self, pack: &Pack) -> Option<Diagnostic> {
        let errors: Vec<_> = self.0.values().filter_map(|crc| crc.as_ref().err()).collect();
        let causes: BTreeSet<_> = errors.iter().map(|error| &error.diagnostic().message).collect();
        Some(Diagnostic {
            help: errors.iter().min_by_key(|error| &error.diagnostic().message)?.diagnostic().help.clone(),
            message: format!(
                "cannot read {} of {}; those in a missing archive are compared by stored CRC only",
                counted(errors.len(), "file"),
                show(pack.path())
            ),
            notes: truncate_notes(causes.into_iter().cloned()),
            ..Diagnostic::default()
        })
    }
}
