//! The current outputs, cache, depfile and keys, which are never sources wherever they are.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::formats::internal_files::is_internal_name;
use crate::manifest::PackSpec;
use crate::os::resolve_path;
use crate::vpk::names;

/// All paths have their links resolved.
#[derive(Debug, Default)]
pub struct ReservedPaths {
    /// The files that output lists attribute to this project are reserved too.
    pub project: PathBuf,
    names_by_directory: HashMap<PathBuf, ReservedNames>,
    loose_directories: HashSet<PathBuf>,
}

/// The reserved names in one directory.
#[derive(Debug, Default)]
pub struct ReservedNames {
    exact_names: HashSet<Vec<u8>>,
    pack_stems: HashSet<Vec<u8>>,
}

impl ReservedPaths {
    pub fn new(project: &Path) -> Self {
        Self { project: project.to_owned(), ..Self::default() }
    }

    /// Reserves a file, or a directory with its contents.
    pub fn add_path(&mut self, path: &Path) {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        self.get_sibling_names(path).exact_names.insert(fold_case(name).into_owned());
    }

    /// Reserves every file that is named like a part of the pack.
    pub fn add_pack_files(&mut self, directory_file: &Path) {
        let stem = fold_case(names::get_stem(directory_file)).into_owned();
        self.get_sibling_names(directory_file).pack_stems.insert(stem);
    }

    /// Reserves outputs both where they go and where they would go without `--out-dir`.
    pub fn add_outputs_and_key(&mut self, spec: &PackSpec) {
        self.add_pack_files(&spec.output);
        self.add_pack_files(&spec.declared_output);
        for directory in &spec.loose.values {
            self.loose_directories.extend([directory.path.clone(), directory.declared_path.clone()]);
        }
        if let Some(key) = spec.key_file() {
            self.add_path(key);
            self.add_path(&resolve_path(key));
        }
    }

    fn get_sibling_names(&mut self, path: &Path) -> &mut ReservedNames {
        self.names_by_directory.entry(path.parent().unwrap_or(path).to_owned()).or_default()
    }

    pub fn get_names(&self, directory: &Path) -> Option<&ReservedNames> {
        self.names_by_directory.get(directory)
    }

    pub fn is_loose_directory(&self, path: &Path) -> bool {
        self.loose_directories.contains(path)
    }

    /// Whether `path` itself is reserved or internal.
    pub fn contains(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let names = path.parent().and_then(|directory| self.get_names(directory));
        is_internal_name(name) || names.is_some_and(|names| names.contains(name))
    }

    /// Whether `path`, or a directory between it and `root`, is reserved or receives loose files.
    pub fn covers(&self, path: &Path, root: &Path) -> bool {
        let mut ancestors = path.ancestors().take_while(|&ancestor| ancestor != root);
        ancestors.any(|ancestor| self.contains(ancestor) || self.is_loose_directory(ancestor))
    }
}

impl ReservedNames {
    pub fn contains(&self, name: &[u8]) -> bool {
        let name = fold_case(name);
        self.exact_names.contains(&*name)
            || names::parse_pack_stem(&name).is_some_and(|stem| self.pack_stems.contains(stem))
    }
}

/// Lowers the case on platforms whose file systems usually ignore it.
fn fold_case(name: &[u8]) -> Cow<'_, [u8]> {
    if cfg!(any(windows, target_os = "macos")) { name.to_ascii_lowercase().into() } else { name.into() }
}
