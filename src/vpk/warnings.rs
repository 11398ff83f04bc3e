//! The defects of a pack that do not prevent reading it.

use super::format::HeaderForm;
use super::pack::Pack;
use crate::error::{Diagnostic, truncate_notes};
use crate::text::{counted, show};

impl Pack {
    /// Describes an invalid version field, and entries that repeat a path. It reads no file data.
    pub fn find_warnings(&self) -> Vec<Diagnostic> {
        [self.find_version_warning(), self.find_duplicate_warning()].into_iter().flatten().collect()
    }

    fn find_version_warning(&self) -> Option<Diagnostic> {
        let HeaderForm::InvalidVersion(field) = self.header().form else { return None };
        Some(Diagnostic {
            message: format!(
                "{} has the invalid version {field}, and is read as version 1",
                show(self.path())
            ),
            help: Some("other tools may refuse the pack; to repair it, extract it and pack it again".into()),
            ..Diagnostic::default()
        })
    }

    fn find_duplicate_warning(&self) -> Option<Diagnostic> {
        let indexes = self.find_duplicate_indexes();
        if indexes.is_empty() {
            return None;
        }
        Some(Diagnostic {
            message: format!(
                "{} has {} in its tree",
                show(self.path()),
                counted(indexes.len(), "duplicate path")
            ),
            notes: truncate_notes(indexes.iter().map(|&index| self.entry_at(index).to_string())),
            help: Some(
                "vpkbuild uses the first entry in lower case, or else the first; `list -l` shows all".into(),
            ),
            ..Diagnostic::default()
        })
    }
}
