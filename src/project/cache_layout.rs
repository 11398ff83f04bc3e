//! Where a project's cache files are.

use std::path::{Path, PathBuf};

use super::options::BuildOptions;
use crate::cache::{CacheFile, CacheKind, PackCache};
use crate::formats::output_list::{Owner, encode_path};
use crate::manifest::Manifest;
use crate::os::resolve_path;

const DEFAULT_DIRECTORY_NAME: &str = ".vpkbuild";

#[derive(Debug)]
pub struct CacheLayout {
    /// `None` if there is no manifest.
    manifest_directory: Option<PathBuf>,
    directory: Option<PathBuf>,
}

impl CacheLayout {
    pub fn new(manifest: &Manifest, options: &BuildOptions) -> Self {
        let manifest_directory = manifest.path.as_ref().map(|_| manifest.base.clone());
        let directory = options.cache_dir.as_deref().map(resolve_path);
        Self {
            directory: directory.or(manifest_directory.as_deref().map(get_default_directory)),
            manifest_directory,
        }
    }

    /// The cache's directory, and the default one, which other builds may use.
    pub fn get_directories(&self) -> impl Iterator<Item = PathBuf> {
        self.manifest_directory
            .as_deref()
            .map(get_default_directory)
            .into_iter()
            .chain(self.directory.clone())
    }

    pub fn open_pack_cache(&self, owner: &Owner) -> PackCache {
        PackCache::new(self.get_file(CacheKind::Pack, owner))
    }

    /// The record of the directories that the manifest has output to.
    pub fn get_directories_file(&self, owner: &Owner) -> Option<CacheFile> {
        self.manifest_directory.as_ref()?;
        self.get_file(CacheKind::OutputDirectories, owner)
    }

    fn get_file(&self, kind: CacheKind, owner: &Owner) -> Option<CacheFile> {
        let key = match &self.manifest_directory {
            // Relative paths keep a cache valid in a copy of the project.
            Some(base) => [
                encode_path(&owner.project, base),
                encode_path(&owner.output_base, base),
                owner.pack.clone().into(),
            ]
            .join(&0),
            // Such packs share the user's cache, where only their absolute paths differ.
            None => owner.project.as_os_str().as_encoded_bytes().to_vec(),
        };
        Some(CacheFile::new(self.directory.as_ref()?, kind, &key))
    }
}

fn get_default_directory(manifest_directory: &Path) -> PathBuf {
    resolve_path(&manifest_directory.join(DEFAULT_DIRECTORY_NAME))
}
