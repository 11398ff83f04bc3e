//! Applies a pack's filters and rules to the paths of one layer.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::default_excludes::DefaultExclude;
use super::exclusion::{Exclusion, ExclusionCause};
use super::file::{FileRules, Precedence, SourceFile};
use super::origin::Origin;
use super::reserved::ReservedPaths;
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::{GlobId, GlobList, InheritedMatches, PackSpec, SourceSpec};
use crate::vpk::PackPath;

/// Files and directories in one pack's sources. The largest retail games have a few hundred thousand.
const MAX_ENTRY_COUNT: usize = 4_000_000;

pub struct Selector<'a> {
    pub spec: &'a PackSpec,
    pub source: &'a SourceSpec,
    pub layer: u32,
    pub reserved: &'a ReservedPaths,
    /// Shared by the pack's layers.
    pub entry_count: &'a AtomicUsize,
}

/// The globs that matched a path's ancestors, for each list of [`Selector::get_inherited_lists`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AncestorMatches([InheritedMatches; 5]);

/// Selected files, the rejected ones, and the globs that matched during the selection.
#[derive(Debug, Default)]
pub struct Selected {
    pub files: Vec<SourceFile>,
    pub exclusions: Vec<Exclusion>,
    pub matched_globs: Vec<GlobId>,
}

impl Selected {
    pub fn append(&mut self, mut other: Self) {
        self.files.append(&mut other.files);
        self.exclusions.append(&mut other.exclusions);
        self.matched_globs.append(&mut other.matched_globs);
    }
}

impl Selector<'_> {
    fn get_inherited_lists(&self) -> [&GlobList; 5] {
        let Self { spec, source, .. } = self;
        [
            &spec.filter.include,
            &source.filter.include,
            &spec.preload.globs,
            &spec.split.globs,
            &spec.loose.globs,
        ]
    }

    /// The source's `to` as a directory: empty, or ending in a slash.
    pub fn get_prefix(&self) -> Vec<u8> {
        let mut prefix = self.source.to.clone();
        if !prefix.is_empty() && !prefix.ends_with(b"/") {
            prefix.push(b'/');
        }
        prefix
    }

    fn is_excluded(&self, path: &[u8], is_directory: bool, matched: &mut Vec<GlobId>) -> bool {
        // No short circuit, so that both lists record their matches.
        self.spec.filter.exclude.selects(path, is_directory, matched)
            | self.source.filter.exclude.selects(path, is_directory, matched)
    }

    /// Returns why the default excludes reject `path`, if they do. `rules` is `None` for a directory.
    pub fn find_default_exclusion(
        &self,
        path: &[u8],
        name: &[u8],
        rules: Option<FileRules>,
    ) -> Option<ExclusionCause> {
        if name.ends_with(b".privatekey.vdf") {
            return Some(ExclusionCause::PrivateKey);
        }
        let pattern = DefaultExclude::find(name, rules).filter(|_| self.spec.default_excludes)?;
        let selecting_lists = self.get_inherited_lists().map(|globs| (globs, false));
        let excluding_lists = [&self.spec.filter, &self.source.filter].map(|filter| (&*filter.exclude, true));
        let mut lists = selecting_lists.into_iter().chain(excluding_lists);
        let overridden_glob = lists.find_map(|(globs, is_exclude_list)| {
            pattern.find_explicit_glob(globs, is_exclude_list, path, rules.is_none())
        });
        Some(ExclusionCause::Default { overridden_glob })
    }

    pub fn enter_directory(
        &self,
        parent: &AncestorMatches,
        directory: &[u8],
        matched: &mut Vec<GlobId>,
    ) -> Result<AncestorMatches, ExclusionCause> {
        if self.is_excluded(directory, true, matched) {
            return Err(ExclusionCause::Exclude);
        }
        let lists = self.get_inherited_lists();
        let enter = |index: usize| lists[index].enter_directory(&parent.0[index], directory, matched);
        Ok(AncestorMatches(std::array::from_fn(enter)))
    }

    /// Enters each directory that `path` names before a slash. `None` if one is excluded.
    pub fn enter_ancestors(&self, path: &[u8], matched: &mut Vec<GlobId>) -> Option<AncestorMatches> {
        let mut matches = AncestorMatches::default();
        for end in memchr::memchr_iter(b'/', path) {
            matches = self.enter_directory(&matches, &path[..end], matched).ok()?;
        }
        Some(matches)
    }

    pub fn find_rules(
        &self,
        parent: &AncestorMatches,
        path: &[u8],
        matched: &mut Vec<GlobId>,
    ) -> Result<FileRules, ExclusionCause> {
        if self.is_excluded(path, false, matched) {
            return Err(ExclusionCause::Exclude);
        }
        let lists = self.get_inherited_lists();
        let mut find_rule = |index: usize| lists[index].find_rule(&parent.0[index], path, matched);
        let mut is_included = |index: usize| lists[index].is_empty() || find_rule(index).is_some();
        if !(is_included(0) & is_included(1)) {
            return Err(ExclusionCause::Include);
        }
        Ok(FileRules {
            preload: find_rule(2).map_or(0, |rule| self.spec.preload.values[rule]),
            split_rule: find_rule(3).map(|rule| rule as u16),
            loose_rule: find_rule(4).map(|rule| rule as u16),
        })
    }

    /// Like [`Self::find_rules`], for a path whose ancestors have not been entered.
    fn find_rules_from_root(
        &self,
        path: &[u8],
        matched: &mut Vec<GlobId>,
    ) -> Result<FileRules, ExclusionCause> {
        let parent = self.enter_ancestors(path, matched).ok_or(ExclusionCause::Exclude)?;
        self.find_rules(&parent, path, matched)
    }

    /// For a source that names its files. `None` if the filters reject `path`, which `selected` records.
    pub fn filter_named_file(&self, path: &[u8], selected: &mut Selected) -> Option<FileRules> {
        let result = self.find_rules_from_root(path, &mut selected.matched_globs);
        if let Err(cause) = result {
            let exclusion =
                Exclusion { path: self.source.path.as_path().into(), entry: Some(path.into()), cause };
            selected.exclusions.push(exclusion);
        }
        result.ok()
    }

    /// Adds a file to `selected`, with the `.vtx` copy that some games need of it.
    pub fn add_file(
        &self,
        path: &[u8],
        rules: FileRules,
        origin: Origin,
        selected: &mut Selected,
    ) -> Result<()> {
        if self.spec.game.needs_vtx_copies
            && let Some(stem) = path.strip_suffix(b".dx90.vtx")
        {
            let copy_path = [stem, b".vtx"].concat();
            if let Ok(rules) = self.find_rules_from_root(&copy_path, &mut selected.matched_globs)
                && let Ok(copy) = self.create_file(&copy_path, rules, origin.clone(), false)
            {
                selected.files.push(copy);
            }
        }
        selected.files.push(self.create_file(path, rules, origin, true)?);
        Ok(())
    }

    fn create_file(
        &self,
        path: &[u8],
        rules: FileRules,
        origin: Origin,
        is_original: bool,
    ) -> Result<SourceFile> {
        let size = origin.size();
        let preload = if rules.loose_rule.is_some() { 0 } else { size.min(rules.preload.into()) as u16 };
        Ok(SourceFile {
            path: PackPath::new(path).map_err(|cause| bad_name_error(&origin, cause))?,
            size,
            fingerprint: origin.compute_fingerprint(),
            origin,
            rules: FileRules { preload, ..rules },
            precedence: Precedence { layer: self.layer, is_original },
        })
    }

    pub fn count_entries(&self, count: usize) -> Result<()> {
        if self.entry_count.fetch_add(count, Ordering::Relaxed) + count <= MAX_ENTRY_COUNT {
            return Ok(());
        }
        let message = format!("the sources hold over {MAX_ENTRY_COUNT} files and directories");
        Err(Error::new(ErrorKind::Limit, message)
            .help("check that this is the source you meant, or exclude some of it")
            .at(self.source.location.clone()))
    }
}

pub fn bad_name_error(file: &dyn std::fmt::Display, cause: &str) -> Error {
    Error::new(ErrorKind::BadName, format!("cannot pack {file}: {cause}")).help("rename or exclude it")
}
