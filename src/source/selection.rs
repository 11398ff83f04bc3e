//! The files of one pack: a layer for each source, and the layers merged.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use rayon::prelude::*;

use super::exclusion::Exclusion;
use super::file::SourceFile;
use super::named::NamedFiles;
use super::origin::Origin;
use super::reserved::ReservedPaths;
use super::selector::{Selected, Selector};
use super::snapshot::Snapshot;
use super::tree::{Tree, VisitedDirectory};
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::{GlobId, PackSpec, SourceKind};
use crate::os;
use crate::text::show;
use crate::vpk::names;

#[derive(Debug)]
pub struct Selection {
    layers: Vec<Layer>,
}

#[derive(Debug)]
enum Layer {
    Tree(Tree),
    Named(Arc<NamedFiles>),
}

/// Each list of files is sorted, with unique paths.
pub struct MergedFiles<'a> {
    pub all: Vec<&'a SourceFile>,
    pub packed: Vec<&'a SourceFile>,
    pub loose: Vec<&'a SourceFile>,
    /// Each file that a later layer replaces, followed by its replacement.
    pub overrides: Vec<[&'a SourceFile; 2]>,
    /// The files and directories that were rejected, sorted.
    pub exclusions: Vec<&'a Exclusion>,
}

impl Selection {
    /// Reuses the parts of `previous` that `changed_paths` do not affect.
    pub fn new(
        spec: &PackSpec,
        reserved: &ReservedPaths,
        snapshot: &mut Snapshot,
        previous: Option<&Self>,
        changed_paths: &[PathBuf],
    ) -> Result<Self> {
        let entry_count = &AtomicUsize::new(0);
        let mut layers = Vec::with_capacity(spec.sources.len());
        for (index, source) in spec.sources.iter().enumerate() {
            let selector = Selector { spec, source, layer: index as u32, reserved, entry_count };
            let previous = previous.map(|previous| &previous.layers[index]);
            layers.push(Layer::new(&selector, snapshot, previous, changed_paths)?);
        }
        Ok(Self { layers })
    }

    pub fn has_same_files(&self, other: &Self) -> bool {
        self.layers.iter().zip(&other.layers).all(|layers| match layers {
            (Layer::Tree(left), Layer::Tree(right)) => left.has_same_files(right),
            (Layer::Named(left), Layer::Named(right)) => Arc::ptr_eq(left, right),
            _ => false,
        })
    }

    pub fn merge(&self) -> Result<MergedFiles<'_>> {
        let mut files = Vec::new();
        let mut exclusions = Vec::new();
        for selected in self.layers.iter().flat_map(Layer::get_parts) {
            files.extend(&selected.files);
            exclusions.extend(&selected.exclusions);
        }
        exclusions.par_sort_by_key(|exclusion| (exclusion.path.as_os_str(), &exclusion.entry));
        let is_sorted = files.par_windows(2).with_min_len(4096).all(|pair| pair[0].path < pair[1].path);
        let overrides = if is_sorted { Vec::new() } else { remove_overridden_files(&mut files)? };
        let (loose, packed) = files.iter().partition(|file| file.is_loose());
        Ok(MergedFiles { all: files, packed, loose, overrides, exclusions })
    }

    /// The indexes of the sources that have no files, other than those that the default excludes reject.
    pub fn find_empty_sources(&self) -> impl Iterator<Item = usize> {
        let is_empty = |selected: &&Selected| {
            selected.files.is_empty()
                && selected.exclusions.iter().all(|exclusion| exclusion.cause.is_automatic())
        };
        (0..self.layers.len()).filter(move |&index| {
            // A directory has no parts if its `to` is excluded.
            let parts = self.layers[index].get_parts();
            !parts.is_empty() && parts.iter().all(is_empty)
        })
    }

    /// The files that would be selected, were they not in a loose rule's destination.
    pub fn shadowed_files(&self) -> impl Iterator<Item = &Path> {
        let directories = self.trees().flat_map(Tree::directories);
        get_disk_paths(directories.filter(|directory| directory.scope.is_loose_destination))
    }

    pub fn matched_globs(&self) -> impl Iterator<Item = &GlobId> {
        let in_named_layers = self.named_layers().flat_map(|named| &named.selected.matched_globs);
        self.trees().flat_map(Tree::matched_globs).chain(in_named_layers)
    }

    /// The files on disk that the layers other than directories depend on.
    pub fn named_inputs(&self) -> impl Iterator<Item = &Path> {
        self.named_layers().flat_map(|named| &named.inputs).map(PathBuf::as_path)
    }

    /// Every file and directory in which a change can change the pack.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let directories = self.source_directories().map(|directory| directory.scope.path.as_path());
        directories.chain(get_disk_paths(self.source_directories())).chain(self.named_inputs())
    }

    fn source_directories(&self) -> impl Iterator<Item = &VisitedDirectory> {
        self.trees().flat_map(get_source_directories)
    }

    fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Tree(tree) => Some(tree),
            Layer::Named(_) => None,
        })
    }

    fn named_layers(&self) -> impl Iterator<Item = &NamedFiles> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Tree(_) => None,
            Layer::Named(named) => Some(&**named),
        })
    }
}

impl Layer {
    fn new(
        selector: &Selector,
        snapshot: &mut Snapshot,
        previous: Option<&Self>,
        changed_paths: &[PathBuf],
    ) -> Result<Self> {
        let source = selector.source;
        if let SourceKind::Bytes(bytes) = &source.kind {
            return Ok(Self::Named(Arc::new(NamedFiles::from_bytes(selector, bytes)?)));
        }
        if let SourceKind::ExistingEntries = source.kind {
            return Ok(Self::Named(Arc::new(NamedFiles::from_existing_entries(selector)?)));
        }
        let previous_tree = match previous {
            Some(Self::Tree(tree)) => Some(tree),
            Some(Self::Named(named))
                if !changed_paths
                    .iter()
                    .any(|path| source.path.starts_with(path) || named.depends_on(path)) =>
            {
                return Ok(Self::Named(named.clone()));
            }
            _ => None,
        };
        let path = os::resolve_path(&source.path);
        if matches!(os::ignore_not_found(path.metadata()), Ok(None)) {
            return Err(Error::new(
                ErrorKind::Source,
                format!("the source {} does not exist", show(&source.path)),
            )
            .help(if source.location.is_some() {
                "check its spelling and case; a source is relative to the manifest, and is not a glob"
            } else {
                "check its spelling and case"
            })
            .at(source.location.clone()));
        }
        let is_pack =
            names::has_vpk_extension(&source.path) && names::strip_suffix(&source.to, ".vpk").is_none();
        let named = match &source.kind {
            SourceKind::List { format, base } => NamedFiles::from_list(selector, *format, base),
            _ if path.is_dir() => {
                return Tree::walk(path, selector, snapshot, previous_tree, changed_paths).map(Self::Tree);
            }
            SourceKind::From { verifies_crcs } if is_pack => {
                NamedFiles::from_pack(selector, &path, *verifies_crcs)
            }
            _ => NamedFiles::from_file(selector, &path),
        };
        Ok(Self::Named(Arc::new(named?)))
    }

    fn get_parts(&self) -> Vec<&Selected> {
        match self {
            Self::Tree(tree) => {
                get_source_directories(tree).map(|directory| &directory.contents.selected).collect()
            }
            Self::Named(named) => vec![&named.selected],
        }
    }
}

/// Sorts `files`, and keeps the one with the highest precedence at each path.
fn remove_overridden_files<'a>(files: &mut Vec<&'a SourceFile>) -> Result<Vec<[&'a SourceFile; 2]>> {
    files.par_sort_by(|left, right| left.path.cmp(&right.path).then(right.precedence.cmp(&left.precedence)));
    let mut overrides = Vec::new();
    let mut unique_files = Vec::with_capacity(files.len());
    for candidates in files.chunk_by(|left, right| left.path == right.path) {
        unique_files.push(candidates[0]);
        for &[higher, lower] in candidates.array_windows().filter(|[_, lower]| lower.precedence.is_original) {
            if higher.precedence == lower.precedence {
                return Err(duplicate_path_error(higher, lower));
            }
            overrides.push([lower, candidates[0]]);
        }
    }
    *files = unique_files;
    Ok(overrides)
}

fn get_source_directories(tree: &Tree) -> impl Iterator<Item = &VisitedDirectory> {
    tree.directories().filter(|directory| !directory.scope.is_loose_destination)
}

fn get_disk_paths<'a>(
    directories: impl Iterator<Item = &'a VisitedDirectory>,
) -> impl Iterator<Item = &'a Path> {
    directories.flat_map(VisitedDirectory::files).filter_map(|file| match &file.origin {
        Origin::Disk(file) => Some(&*file.path),
        _ => None,
    })
}

fn duplicate_path_error(left: &SourceFile, right: &SourceFile) -> Error {
    let mut origins = [left.origin.to_string(), right.origin.to_string()];
    origins.sort();
    let [first, second] = origins;
    Error::new(ErrorKind::BadName, format!("two files would both be packed as {}", left.path))
        .note(first)
        .note(second)
        .help("games ignore case, so rename or exclude one")
}
