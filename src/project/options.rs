//! How to build. No option changes a pack's bytes.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::cancel::Cancel;

/// The options of a [`Project`](crate::Project). Start from `BuildOptions::default()`.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// The names of the packs to build, with any that they read. An empty list selects all.
    pub packs: Vec<String>,
    /// Makes outputs relative to this directory, and not to the manifest.
    pub out_dir: Option<PathBuf>,
    /// The default is `.vpkbuild` beside the manifest, and no cache for a [`NewPack`](crate::NewPack).
    pub cache_dir: Option<PathBuf>,
    /// How many threads to use. The default is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Report what would be written, and write nothing.
    pub dry_run: bool,
    /// Trust no stamp: read every source, and compare every output.
    pub rehash: bool,
    /// Move another project's or tool's file to a backup directory, where the build would refuse it.
    pub force: bool,
    /// Fail on any warning from a check.
    pub strict: bool,
    /// List the build's inputs for Make or Ninja.
    pub depfile: Option<Depfile>,
    /// Stops the build from another thread.
    pub cancel: Cancel,
}

/// A file of dependencies in Make's syntax.
#[derive(Clone, Debug)]
pub struct Depfile {
    /// Where to write it.
    pub path: PathBuf,
    /// The stamp file that the rule is for. Without one, the rule is for the outputs.
    pub target: Option<PathBuf>,
}

impl Depfile {
    /// Its own path, then its target's.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        [&*self.path].into_iter().chain(self.target.as_deref())
    }
}
