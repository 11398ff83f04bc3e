//! What watch mode asks about a project between builds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::api::{Project, run_outside_rayon};
use super::pack_state::Status;
use crate::source::SourceVersions;

impl Project {
    /// The paths in the manifest, absolute but with no symlink resolved.
    pub(crate) fn declared_paths(&self) -> &[PathBuf] {
        &self.sources.graph.declared_paths
    }

    pub(crate) fn is_output(&self, path: &Path) -> bool {
        self.states.iter().any(|state| state.get_output_record(path).is_some())
    }

    /// Excludes from the next build each stale pack that has one of `unfinished_paths` as an input. Returns
    /// each such pack's name, with that path.
    pub(crate) fn defer_packs<'a>(
        &mut self,
        unfinished_paths: &BTreeSet<&'a Path>,
    ) -> Vec<(String, &'a Path)> {
        let Self { sources, states, pool, .. } = self;
        let mut deferred = Vec::new();
        for pack in sources.graph.selected_packs() {
            let status = &mut states[pack.index].status;
            if *status == Status::Deferred {
                *status = Status::Stale;
            }
            if *status == Status::Stale
                && !unfinished_paths.is_empty()
                && let Ok(selection) = run_outside_rayon(|| pool.install(|| sources.select(pack)))
                && let Some(&path) = selection.inputs().find_map(|path| unfinished_paths.get(path))
            {
                *status = Status::Deferred;
                deferred.push((pack.spec.name.clone(), path));
            }
        }
        deferred
    }

    pub(crate) fn get_built_source_versions(&self) -> SourceVersions {
        let mut versions = SourceVersions::default();
        for selection in self.selections() {
            versions.add_selection(selection);
        }
        versions
    }

    /// Reads the stamps of the same packs' sources from disk, and changes no pack's state.
    pub(crate) fn scan_source_versions(&self) -> SourceVersions {
        let packs =
            self.sources.graph.selected_packs().filter(|pack| self.states[pack.index].selection.is_some());
        run_outside_rayon(|| self.pool.install(|| self.sources.scan_versions(packs)))
    }
}
