//! Walks a source directory on all threads, reusing the unchanged parts of the previous walk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::file::SourceFile;
use super::selector::Selector;
use super::snapshot::{Listing, Snapshot};
use super::visit::{DirectoryContents, Scope, visit_directory};
use crate::error::Result;
use crate::manifest::GlobId;

#[derive(Debug)]
pub struct Tree {
    /// The globs that matched the source's `to`.
    prefix_globs: Vec<GlobId>,
    /// Sorted by their first files, which makes the sort of all files cheap.
    directories: Vec<Arc<VisitedDirectory>>,
}

#[derive(Debug)]
pub struct VisitedDirectory {
    pub scope: Arc<Scope>,
    listing: Listing,
    pub contents: DirectoryContents,
}

impl VisitedDirectory {
    pub fn files(&self) -> &[SourceFile] {
        &self.contents.selected.files
    }

    fn is_current(&self, scope: &Arc<Scope>, listing: &Listing, changed_paths: &[PathBuf]) -> bool {
        let is_changed = |target: &PathBuf| changed_paths.iter().any(|path| target.starts_with(path));
        Arc::ptr_eq(&self.listing, listing)
            && self.scope == *scope
            && !self.contents.link_targets.iter().any(is_changed)
    }
}

impl Tree {
    /// `changed_paths` are those that changed since the walk that gave `previous`.
    pub fn walk(
        root: PathBuf,
        selector: &Selector,
        snapshot: &mut Snapshot,
        previous: Option<&Self>,
        changed_paths: &[PathBuf],
    ) -> Result<Self> {
        let previous_directories = previous.iter().flat_map(|tree| &tree.directories);
        let previous: HashMap<_, _> =
            previous_directories.map(|directory| (get_key(&directory.scope), directory)).collect();
        let mut tree = Self { prefix_globs: Vec::new(), directories: Vec::new() };
        let prefix = selector.get_prefix();
        let Some(matches) = selector.enter_ancestors(&prefix, &mut tree.prefix_globs) else {
            return Ok(tree);
        };

        // One level at a time, so that no depth of directories can overflow the stack.
        let mut level =
            vec![Arc::new(Scope { path: root, prefix, matches, is_source_root: true, ..Scope::default() })];
        while !level.is_empty() {
            let visit = |scope: Arc<Scope>| {
                let listing = snapshot.get_or_read(&scope.path)?;
                selector.count_entries(listing.len())?;
                if let Some(&directory) = previous.get(&get_key(&scope))
                    && directory.is_current(&scope, &listing, changed_paths)
                {
                    return Ok(directory.clone());
                }
                let contents = visit_directory(&scope, &listing, selector)?;
                Ok(Arc::new(VisitedDirectory { scope, listing, contents }))
            };
            let visited: Vec<_> = level.par_drain(..).map(visit).collect::<Result<_>>()?;
            for directory in visited {
                snapshot.insert(&directory.scope.path, &directory.listing);
                level.extend_from_slice(&directory.contents.subdirectories);
                tree.directories.push(directory);
            }
        }
        tree.directories.sort_by(|left, right| {
            let [left, right] =
                [left, right].map(|directory| directory.files().first().map(|file| &file.path));
            left.cmp(&right)
        });
        Ok(tree)
    }

    pub fn directories(&self) -> impl Iterator<Item = &VisitedDirectory> {
        self.directories.iter().map(Arc::as_ref)
    }

    pub fn matched_globs(&self) -> impl Iterator<Item = &GlobId> {
        let in_directories =
            self.directories().flat_map(|directory| &directory.contents.selected.matched_globs);
        self.prefix_globs.iter().chain(in_directories)
    }

    /// Whether both trees have the same versions of the same files.
    pub fn has_same_files(&self, other: &Self) -> bool {
        let [own_files, other_files] = [self, other].map(|tree| {
            tree.directories()
                .map(VisitedDirectory::files)
                .filter(|files| !files.is_empty())
                .collect::<Vec<_>>()
        });
        let is_same = |(left, right): (&&[SourceFile], &&[SourceFile])| {
            std::ptr::eq(*left, *right)
                || left.len() == right.len()
                    && left.iter().zip(*right).all(|(left, right)| left.is_same_version(right))
        };
        own_files.len() == other_files.len()
            && own_files.iter().zip(&other_files).all(is_same)
            && self.find_overriding_exclusions() == other.find_overriding_exclusions()
    }

    /// The paths that a build warns of, although they are not among the files.
    fn find_overriding_exclusions(&self) -> HashSet<&Path> {
        let exclusions = self.directories().flat_map(|directory| &directory.contents.selected.exclusions);
        exclusions
            .filter(|exclusion| exclusion.cause.get_overridden_glob().is_some())
            .map(|exclusion| &*exclusion.path)
            .collect()
    }
}

/// Links can lead to one directory under several prefixes.
fn get_key(scope: &Scope) -> (&[u8], &[u8]) {
    (scope.path.as_os_str().as_encoded_bytes(), &scope.prefix)
}
