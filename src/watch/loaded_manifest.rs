//! Everything that was fixed when the manifest was loaded: its bytes, and the targets of its paths.

use std::fs;
use std::path::{Path, PathBuf};

use super::batch::Batch;
use crate::os::{find_symlinks, resolve_parent, resolve_path};

pub struct LoadedManifest {
    /// Its parent is resolved.
    pub path: PathBuf,
    bytes: Option<Vec<u8>>,
    /// Each path as it was declared, and its target.
    targets: Vec<(PathBuf, PathBuf)>,
    /// The symlinks that lead to those targets.
    pub symlinks: Vec<PathBuf>,
}

impl LoadedManifest {
    pub fn read(path: &Path) -> Self {
        let bytes = fs::read(path).ok();
        let mut manifest =
            Self { path: resolve_parent(path), bytes, targets: Vec::new(), symlinks: Vec::new() };
        manifest.add_declared_path(path);
        manifest
    }

    pub fn add_declared_path(&mut self, path: &Path) {
        self.targets.push((path.to_owned(), resolve_path(path)));
        self.symlinks.extend(find_symlinks(path));
    }

    pub fn needs_reload(&self, batch: &Batch) -> bool {
        let own_target = &self.targets[0].1;
        let is_relevant = |path: &PathBuf| {
            [&self.path, own_target].into_iter().chain(&self.symlinks).any(|file| file.starts_with(path))
        };
        if !batch.needs_full_scan && !batch.paths.iter().any(is_relevant) {
            return false;
        }
        fs::read(&self.path).ok() != self.bytes
            || self.targets.iter().any(|(path, target)| resolve_path(path) != *target)
    }
}
