//! The versions of selected files, for finding what changed between two scans.

use foldhash::HashMap;

use super::origin::{Fingerprint, Origin};
use super::selection::Selection;

#[derive(Debug, Default)]
pub struct SourceVersions(HashMap<Fingerprint, Origin>);

impl SourceVersions {
    pub fn add_selection(&mut self, selection: &Selection) {
        for file in selection.merge().into_iter().flat_map(|files| files.all) {
            self.0.insert(file.fingerprint, file.origin.clone());
        }
    }

    /// The first by name of the files that were changed, added or removed.
    pub fn find_difference(&self, other: &Self) -> Option<String> {
        let files = self.0.iter().chain(&other.0);
        let changed =
            files.filter(|(version, _)| self.0.contains_key(version) != other.0.contains_key(version));
        changed.map(|(_, origin)| origin.to_string()).min()
    }
}
