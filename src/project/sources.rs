//! The sources of all of a project's packs, selected from one shared snapshot.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};

use super::graph::{PackGraph, PackNode};
use crate::error::Result;
use crate::manifest::{Glob, GlobId, SourceKind};
use crate::output::get_loose_list_path;
use crate::parallel::lock_cooperatively;
use crate::source::{InputSet, ReservedPaths, Scanner, Selection, SourceVersions, find_possible_paths};

#[derive(Debug)]
pub struct ProjectSources {
    pub graph: PackGraph,
    pub reserved: ReservedPaths,
    /// One pack selects at a time, on all threads, so that no directory is read twice.
    scanner: Mutex<Scanner>,
    /// By glob, the indexes of the packs that have it, in order. Several inherit it from `[defaults]`.
    packs_by_glob: HashMap<GlobId, Vec<usize>>,
}

impl ProjectSources {
    /// `other_outputs` are the paths that a build writes besides its packs, such as the cache.
    pub fn new(graph: PackGraph, other_outputs: impl Iterator<Item = PathBuf>) -> Self {
        let mut reserved = ReservedPaths::new(&graph.owner.project);
        for path in other_outputs {
            reserved.add_path(&path);
        }
        let mut packs_by_glob: HashMap<_, Vec<_>> = HashMap::default();
        for pack in &graph.packs {
            reserved.add_outputs_and_key(&pack.spec);
            reserved.add_path(&get_loose_list_path(&pack.spec));
            // A list is shared whole, so its first glob stands for it.
            for glob in pack.spec.glob_lists().filter_map(|globs| globs.iter().next()) {
                packs_by_glob.entry(glob.id).or_default().push(pack.index);
            }
        }
        Self { graph, reserved, scanner: Mutex::default(), packs_by_glob }
    }

    pub fn select(&self, pack: &PackNode) -> Result<Arc<Selection>> {
        lock_cooperatively(&self.scanner).select(&pack.spec, &self.reserved)
    }

    /// The result of the last successful [`Self::select`], with any later changes applied.
    pub fn get_selection(&self, pack: &PackNode) -> Option<Arc<Selection>> {
        lock_cooperatively(&self.scanner).get_selection(&pack.spec)
    }

    pub fn invalidate(&self, pack: &PackNode) {
        lock_cooperatively(&self.scanner).invalidate(&pack.spec);
    }

    pub fn invalidate_all(&mut self) {
        self.scanner = Mutex::default();
    }

    /// Returns, for each pack, whether `changed_paths` changed its selection or the matches of its globs.
    pub fn apply_changes(&self, changed_paths: &[PathBuf]) -> Vec<bool> {
        let specs = self.graph.packs.iter().map(|pack| &pack.spec);
        let mut scanner = lock_cooperatively(&self.scanner);
        let matched_globs = scanner.collect_matched_globs();
        let changed_selections = scanner.apply_changes(changed_paths, specs, &self.reserved);
        // One pack reports the unmatched globs that several inherit.
        let has_other_matches = scanner.collect_matched_globs() != matched_globs;
        changed_selections.into_iter().map(|has_changed| has_changed || has_other_matches).collect()
    }

    /// Selects the files of `packs` from a separate snapshot.
    pub fn scan_versions<'a>(&self, packs: impl Iterator<Item = &'a PackNode>) -> SourceVersions {
        let mut scanner = Scanner::default();
        let mut versions = SourceVersions::default();
        for pack in packs {
            if let Ok(selection) = scanner.select(&pack.spec, &self.reserved) {
                versions.add_selection(&selection);
            }
        }
        versions
    }

    /// An inherited glob need match in only one pack. The last pack that has it reports it, and only
    /// if all those packs are being built.
    pub fn find_unmatched_globs<'a>(&self, pack: &'a PackNode, selection: &Selection) -> Vec<&'a Glob> {
        let matched: HashSet<_> = selection.matched_globs().collect();
        let mut unmatched = Vec::new();
        for globs in pack.spec.glob_lists() {
            let Some(pack_indexes) = globs.iter().next().map(|glob| &self.packs_by_glob[&glob.id]) else {
                continue;
            };
            let packs = pack_indexes.iter().map(|&index| &self.graph.packs[index]);
            if pack_indexes.last() != Some(&pack.index) || !packs.clone().all(|pack| pack.is_selected) {
                continue;
            }
            let mut candidates: Vec<_> = globs.iter().filter(|glob| !matched.contains(&glob.id)).collect();
            for other_pack in packs.filter(|other_pack| other_pack.index != pack.index) {
                if !candidates.is_empty()
                    && let Ok(selection) = self.select(other_pack)
                {
                    let matched: HashSet<_> = selection.matched_globs().collect();
                    candidates.retain(|glob| !matched.contains(&glob.id));
                }
            }
            unmatched.append(&mut candidates);
        }
        unmatched
    }

    /// The inputs of every pack, selected or not, other than the outputs that packs read from each other.
    pub fn collect_inputs(&self) -> InputSet {
        let outputs: HashSet<_> = self.graph.packs.iter().map(|pack| &*pack.spec.output).collect();
        let mut paths = HashSet::from_iter(self.graph.manifest_path.as_deref());
        let mut inputs = InputSet::default();
        for pack in &self.graph.packs {
            paths.extend(pack.spec.key_file());
            let sources = pack.spec.sources.iter().filter(|source| source.has_path());
            paths.extend(sources.map(|source| &*source.path).filter(|path| !outputs.contains(path)));
            for path in self.find_listed_inputs(pack).iter().filter(|path| !self.reserved.contains(path)) {
                inputs.add_resolved_file(path);
            }
        }
        for path in paths {
            inputs.add_source(path);
        }
        inputs
    }

    /// The files that the pack's list and control files name.
    fn find_listed_inputs(&self, pack: &PackNode) -> Vec<PathBuf> {
        let sources = pack.spec.sources.iter();
        let lists: Vec<_> = sources.filter(|source| matches!(source.kind, SourceKind::List { .. })).collect();
        if lists.is_empty() {
            return Vec::new();
        }
        match self.select(pack) {
            Ok(selection) => selection.named_inputs().map(PathBuf::from).collect(),
            Err(_) => {
                lists.iter().flat_map(|list| find_possible_paths(&list.path, list.get_root())).collect()
            }
        }
    }
}
