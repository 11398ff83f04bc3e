//! Keeps one snapshot for all packs, and each pack's selection from it.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::reserved::ReservedPaths;
use super::selection::Selection;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::manifest::{GlobId, PackSpec};
use crate::os::resolve_path;

#[derive(Debug, Default)]
pub struct Scanner {
    snapshot: Snapshot,
    /// By the packs' outputs, which are unique.
    selections: HashMap<PathBuf, Arc<Selection>>,
}

impl Scanner {
    pub fn select(&mut self, spec: &PackSpec, reserved: &ReservedPaths) -> Result<Arc<Selection>> {
        if let Some(selection) = self.get_selection(spec) {
            return Ok(selection);
        }
        let selection = Arc::new(Selection::new(spec, reserved, &mut self.snapshot, None, &[])?);
        self.selections.insert(spec.output.clone(), selection.clone());
        Ok(selection)
    }

    pub fn get_selection(&self, spec: &PackSpec) -> Option<Arc<Selection>> {
        self.selections.get(&spec.output).cloned()
    }

    pub fn collect_matched_globs(&self) -> HashSet<GlobId> {
        self.selections.values().flat_map(|selection| selection.matched_globs()).copied().collect()
    }

    /// Makes the next selection for `spec` read its sources from disk.
    pub fn invalidate(&mut self, spec: &PackSpec) {
        self.selections.remove(&spec.output);
        for source in &spec.sources {
            self.snapshot.invalidate(&resolve_path(&source.path));
        }
    }

    /// Reads `changed_paths` again. Returns, for each of `specs`, whether its selection changed.
    pub fn apply_changes<'a>(
        &mut self,
        changed_paths: &[PathBuf],
        specs: impl Iterator<Item = &'a PackSpec>,
        reserved: &ReservedPaths,
    ) -> Vec<bool> {
        self.snapshot.apply_changes(changed_paths);
        let update_selection = |spec: &PackSpec| {
            let Some(previous) = self.selections.remove(&spec.output) else { return false };
            // The build selects again, and reports any error.
            let Ok(selection) =
                Selection::new(spec, reserved, &mut self.snapshot, Some(&previous), changed_paths)
            else {
                return true;
            };
            let has_changed = !selection.has_same_files(&previous);
            self.selections.insert(spec.output.clone(), Arc::new(selection));
            has_changed
        };
        specs.map(update_selection).collect()
    }
}
