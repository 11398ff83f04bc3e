//! A small project on disk, for the parsers that only a build reaches.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use vpkbuild::{BuildOptions, Project, Result};

/// Produces several archives, preload bytes and a loose file.
pub const SPLIT_PACK_KEYS: &str = "sources = 'content'\nsplit_size = 3000
    preload = [{ match = '*.vmt', bytes = 9 }]\nloose = [{ match = 'sound' }]";

pub struct Fixture(tempfile::TempDir);

impl Fixture {
    /// `keys` holds the manifest keys of the only pack, except `output`.
    pub fn new(keys: &str) -> Self {
        let fixture = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(fixture.get_path("content/sound")).unwrap();
        for name in ["a.txt", "b.vmt", "c", "sound/d.wav"] {
            fs::write(fixture.get_path("content").join(name), name.repeat(300)).unwrap();
        }
        fs::write(fixture.get_path("vpkbuild.toml"), format!("[[pack]]\noutput = 'dist/x_dir.vpk'\n{keys}"))
            .unwrap();
        fixture
    }

    pub fn get_path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn build(&self, dry_run: bool) -> Result<()> {
        let options = BuildOptions { dry_run, jobs: Some(NonZeroUsize::MIN), ..BuildOptions::default() };
        Project::open(self.get_path("vpkbuild.toml"), options)?.build(|_| {})?;
        Ok(())
    }

    /// Any error is acceptable, but neither the build nor formatting the error may panic.
    pub fn dry_run_with_file(&self, path: &str, bytes: &[u8]) {
        fs::write(self.get_path(path), bytes).unwrap();
        if let Err(error) = self.build(true) {
            _ = error.to_string();
        }
    }
}
