//! Writes entries into a directory, and never outside it.

mod destination;
mod exclusive;
mod expansion;
mod marker;
mod options;
mod report;
mod safe_path;
mod writer;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;

use self::destination::{Destination, assign_destinations};
use self::exclusive::{list_existing_keys, shared_directory_error};
use self::expansion::validate_expansion;
use self::marker::Marker;
pub use self::options::{ExtractOptions, Overwrite};
pub use self::report::{Extraction, Failure, RenamedEntry};
#[cfg(feature = "build")]
pub use self::safe_path::validate_path;
use self::writer::{EntryWriter, Outcome};
use super::entry::Entry;
use super::pack::Pack;
use crate::error::{ErrorKind, IoContext, Result};
use crate::text::printable;

impl Pack {
    /// Extracts the [unique entries](Self::unique_entries) that `select` accepts, on all cores, checking
    /// each CRC. A failed entry does not stop the others, and leaves no file behind. The short files that
    /// an interrupted call left are completed.
    ///
    /// Entries that share their bytes and would expand to more than 32 times those bytes, and to more
    /// than 64 MiB, are an error of kind [`ErrorKind::Limit`].
    pub fn extract(
        &self,
        output_directory: impl AsRef<Path>,
        overwrite: Overwrite,
        select: impl FnMut(&Entry) -> bool,
    ) -> Result<Extraction> {
        self.extract_with_options(
            output_directory,
            &ExtractOptions { overwrite, ..ExtractOptions::default() },
            select,
        )
    }

    /// Like [`extract`](Self::extract), with more options.
    pub fn extract_with_options(
        &self,
        output_directory: impl AsRef<Path>,
        options: &ExtractOptions,
        mut select: impl FnMut(&Entry) -> bool,
    ) -> Result<Extraction> {
        let root = output_directory.as_ref();
        let marker = Marker::read(self, root);
        let partial_ids = find_partial_entry_ids(self, root, &marker);
        let entries =
            self.unique_entries().filter(|entry| select(entry) || partial_ids.contains(&entry.id()));
        let mut destinations = assign_destinations(entries);
        if !options.ignore_expansion_limit {
            validate_expansion(self, &destinations)?;
        }
        fs::create_dir_all(root).with_io_context("create", root)?;
        let mut existing = Vec::new();
        if options.exclusive {
            let keys = list_existing_keys(self, root)?;
            existing.extend(destinations.extract_if(.., |destination| keys.contains(&destination.get_key())));
        }

        marker.create();
        let writer = EntryWriter { root, options, marker: &marker };
        // An existing file that differs is not the pack's either, so these come before any file is added.
        let mut outcomes = writer.extract_all(&existing);
        let result = validate_existing_files(self, root, &outcomes);
        if result.is_ok() {
            outcomes.extend(writer.extract_all(&destinations));
        }
        let is_partial = |(destination, result): &Outcome| {
            result.is_err() && partial_ids.contains(&destination.entry.id())
        };
        if !outcomes.iter().any(is_partial) {
            marker.remove();
        }
        result.map(|()| summarize_outcomes(outcomes))
    }
}

/// These are completed even if they are not selected, because the marker does not outlive this run.
fn find_partial_entry_ids(pack: &Pack, root: &Path, marker: &Marker) -> HashSet<u32> {
    if !marker.is_resuming() {
        return HashSet::new();
    }
    let is_partial = |destination: &Destination| {
        let metadata = fs::symlink_metadata(root.join(destination.path.to_path_lossy()));
        metadata.is_ok_and(|metadata| marker.may_be_partial(&destination.entry, &metadata))
    };
    let destinations = assign_destinations(pack.unique_entries()).into_iter();
    destinations.filter(is_partial).map(|destination| destination.entry.id()).collect()
}

fn validate_existing_files(pack: &Pack, root: &Path, outcomes: &[Outcome]) -> Result<()> {
    let errors = outcomes.iter().filter_map(|(_, result)| result.as_ref().err());
    let conflicts: Vec<_> = errors.filter(|error| error.kind() == ErrorKind::WouldOverwrite).collect();
    if conflicts.is_empty() {
        return Ok(());
    }
    Err(shared_directory_error(pack, root)
        .with_truncated_notes(conflicts.iter().map(|error| error.diagnostic().message.clone()))
        .help("choose a directory with -o, or replace the files with --force"))
}

fn summarize_outcomes(outcomes: Vec<Outcome>) -> Extraction {
    let mut total = Extraction::default();
    for (Destination { entry, path, is_renamed }, result) in outcomes {
        let file = match result {
            Ok(file) => file,
            Err(error) => {
                total.failures.push(Failure { entry: entry.to_string(), error });
                continue;
            }
        };
        if file.is_written {
            total.written += 1;
            total.bytes += entry.size();
        } else {
            total.unchanged += 1;
        }
        if *is_renamed {
            total.renamed.push(RenamedEntry { entry: entry.to_string(), path: printable(path).into() });
        }
        if !file.has_valid_crc {
            total.crc_mismatches.push(entry.to_string());
        }
    }
    total
}
