//! The results of extraction.

use serde::Serialize;

use crate::error::{Diagnostic, Error, truncate_notes};
use crate::text::counted;

/// The outcome of [`Pack::extract`](crate::Pack::extract).
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Extraction {
    /// How many files were written.
    pub written: usize,
    /// Their total size.
    pub bytes: u64,
    /// How many files already existed with the same content.
    pub unchanged: usize,
    /// The entries that were not extracted.
    pub failures: Vec<Failure>,
    /// The entries that were extracted under another path.
    pub renamed: Vec<RenamedEntry>,
    /// The entries that were extracted although they do not match their CRCs.
    pub crc_mismatches: Vec<String>,
}

/// An entry that was not extracted.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The entry's path.
    pub entry: String,
    /// The cause.
    pub error: Error,
}

/// An entry whose own path is outside the output directory, or cannot name a file there.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RenamedEntry {
    /// The entry's path.
    pub entry: String,
    /// The file's path from the output directory, with forward slashes.
    pub path: String,
}

impl Extraction {
    /// Summarizes `renamed` and `crc_mismatches`.
    pub fn create_warnings(&self) -> Vec<Diagnostic> {
        let renames = self.renamed.iter().map(|renamed| format!("{} -> {}", renamed.entry, renamed.path));
        let warnings = [
            create_warning(renames, "under a safe name"),
            create_warning(self.crc_mismatches.iter().cloned(), "with a CRC mismatch"),
        ];
        warnings.into_iter().flatten().collect()
    }
}

fn create_warning(notes: impl ExactSizeIterator<Item = String>, qualifier: &str) -> Option<Diagnostic> {
    let file_count = notes.len();
    (file_count > 0).then(|| Diagnostic {
        message: format!("extracted {} {qualifier}", counted(file_count, "file")),
        notes: truncate_notes(notes),
        ..Diagnostic::default()
    })
}
