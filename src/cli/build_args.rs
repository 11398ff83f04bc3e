//! The arguments that `build`, `pack`, `watch` and `clean` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use vpkbuild::{BuildOptions, Depfile};

pub const MANIFEST_NAME: &str = "vpkbuild.toml";

#[derive(clap::Args)]
pub struct ManifestArgs {
    /// The packs to select [default: all]
    #[arg(value_name = "NAME")]
    packs: Vec<String>,
    /// The manifest, or the directory that contains it
    #[arg(short = 'f', long, value_name = "FILE", default_value = MANIFEST_NAME)]
    manifest: PathBuf,
    /// Make outputs relative to this directory instead of the manifest
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// The cache directory [default: .vpkbuild beside the manifest]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct EngineArgs {
    /// The number of threads [default: one per core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Explain why each file is written, and which layers override others
    #[arg(long)]
    pub explain: bool,
    /// Fail on any warning
    #[arg(long)]
    strict: bool,
    /// Back up and replace another tool's or project's file at an output's path
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct OneShotArgs {
    /// Print what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Like --dry-run, but exit with 1 if anything would be written
    #[arg(long)]
    pub check: bool,
    /// Ignore timestamps: read every source and compare every output
    #[arg(long)]
    rehash: bool,
    /// Write the build's inputs to this file, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Use this stamp file as the depfile's target instead of the outputs
    #[arg(long, value_name = "FILE", requires = "depfile")]
    depfile_target: Option<PathBuf>,
}

impl ManifestArgs {
    /// Returns the manifest's path, and `options` with these arguments applied.
    pub fn apply(self, options: BuildOptions) -> (PathBuf, BuildOptions) {
        let Self { packs, manifest, out_dir, cache_dir } = self;
        let manifest = if manifest.is_dir() { manifest.join(MANIFEST_NAME) } else { manifest };
        (manifest, BuildOptions { packs, out_dir, cache_dir, ..options })
    }
}

impl EngineArgs {
    pub fn to_options(&self) -> BuildOptions {
        BuildOptions { jobs: self.jobs, strict: self.strict, force: self.force, ..BuildOptions::default() }
    }
}

impl OneShotArgs {
    pub fn is_dry_run(&self) -> bool {
        self.dry_run || self.check
    }

    /// Returns `options` with these arguments applied.
    pub fn apply(&self, options: BuildOptions) -> BuildOptions {
        let depfile = self.depfile.clone().map(|path| Depfile { path, target: self.depfile_target.clone() });
        BuildOptions { dry_run: self.is_dry_run(), rehash: self.rehash, depfile, ..options }
    }
}
