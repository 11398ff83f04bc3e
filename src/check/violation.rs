//! The result of a failed check.

use crate::error::{Diagnostic, truncate_notes};
use crate::manifest::PackSpec;
use crate::source::SourceFile;
use crate::text::counted;

#[derive(Clone, Debug)]
pub struct Violation {
    /// Whether it is an error without `--strict`.
    pub is_fatal: bool,
    pub diagnostic: Diagnostic,
}

impl Violation {
    /// Creates a non-fatal violation.
    pub(super) fn new(message: String, help: impl Into<String>) -> Self {
        let diagnostic = Diagnostic { message, help: Some(help.into()), ..Diagnostic::default() };
        Self { is_fatal: false, diagnostic }
    }

    /// Creates a non-fatal violation that lists `files`, or `None` if there are none. Its message is
    /// "N files in PACK" followed by `problem`.
    pub(super) fn for_files(
        spec: &PackSpec,
        files: &[&SourceFile],
        problem: &str,
        help: &str,
    ) -> Option<Self> {
        if files.is_empty() {
            return None;
        }
        let message = format!("{} in {} {problem}", counted(files.len(), "file"), spec.name);
        let mut violation = Self::new(message, help);
        violation.diagnostic.notes = truncate_notes(files.iter().map(|file| file.origin.to_string()));
        Some(violation)
    }

    pub(super) fn into_fatal(self) -> Self {
        Self { is_fatal: true, ..self }
    }
}
