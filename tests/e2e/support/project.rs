//! A temporary project directory and its file operations. Paths are relative to the project root.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::file_map::{FileMap, read_tree};
use super::fixtures::{generate_bytes, get_asset_path};

/// The age at which a stamp is trusted. Only the fault hooks can shorten it.
pub const RACY_WINDOW: Duration =
    Duration::from_millis(if cfg!(feature = "fault-injection") { 40 } else { 3000 });

pub struct TestProject {
    /// A subdirectory of the temporary directory, so that tests can also use `..`.
    pub(super) root: PathBuf,
    _temporary_directory: TempDir,
}

impl TestProject {
    pub fn empty() -> Self {
        let temporary_directory = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(temporary_directory.path()).unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { root, _temporary_directory: temporary_directory }
    }

    /// The content of each file is its own path.
    pub fn with_files(paths: &[&str]) -> Self {
        let project = Self::empty();
        for path in paths {
            project.write_file(path, path);
        }
        project
    }

    /// [`Self::with_files`], and a manifest.
    pub fn new(manifest: &str, paths: &[&str]) -> Self {
        let project = Self::with_files(paths);
        project.write_manifest(manifest);
        project
    }

    /// Creates `file_count` files of up to 2 KiB, whose stamps are outside the racy window.
    pub fn with_assets(manifest: &str, file_count: usize) -> Self {
        let project = Self::new(manifest, &[]);
        for index in 0..file_count {
            let path = get_asset_path(index);
            project.write_file(&path, generate_bytes(&path, 100 + index * 977 % 1900));
        }
        project.wait_for_racy_window();
        project
    }

    pub fn resolve_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// Returns the resolved `path`.
    fn create_parent_directory(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.resolve_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write_manifest(&self, text: &str) {
        self.write_file("vpkbuild.toml", text);
    }

    pub fn write_file(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::write(self.create_parent_directory(path), bytes).unwrap();
    }

    pub fn write_files(&self, directory: &str, files: &FileMap) {
        for (path, bytes) in files {
            self.write_file(format!("{directory}/{path}"), bytes);
        }
    }

    pub fn write_sparse_file(&self, path: &str, size: u64) {
        File::create(self.create_parent_directory(path)).unwrap().set_len(size).unwrap();
    }

    #[track_caller]
    pub fn read_file(&self, path: &str) -> Vec<u8> {
        match fs::read(self.resolve_path(path)) {
            Ok(bytes) => bytes,
            Err(error) => panic!("cannot read {path}: {error}"),
        }
    }

    /// Every regular file below `directory`, hidden ones included.
    pub fn read_files(&self, directory: &str) -> FileMap {
        read_tree(&self.resolve_path(directory))
    }

    pub fn list_files(&self, directory: &str) -> Vec<String> {
        self.read_files(directory).into_keys().collect()
    }

    pub fn has_path(&self, path: &str) -> bool {
        self.resolve_path(path).exists()
    }

    #[track_caller]
    pub fn remove_path(&self, path: &str) {
        let path = self.resolve_path(path);
        let result = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        result.unwrap();
    }

    pub fn remove_if_present(&self, path: &str) {
        if self.has_path(path) {
            self.remove_path(path);
        }
    }

    /// Retries on `PermissionDenied`: Wine does not replace a file while a build is reading it.
    pub fn rename_path(&self, from: &str, to: &str) {
        let from = self.resolve_path(from);
        let to = self.create_parent_directory(to);
        for _ in 0..1000 {
            match fs::rename(&from, &to) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    thread::sleep(Duration::from_millis(10))
                }
                result => return result.unwrap(),
            }
        }
        panic!("timed out waiting for {to:?} to be closed");
    }

    /// `target` is relative to the parent of `link`. Wine 8 cannot create symlinks.
    #[cfg(unix)]
    pub fn create_symlink(&self, link: impl AsRef<Path>, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.create_parent_directory(link)).unwrap();
    }

    #[cfg(unix)]
    pub fn create_fifo(&self, path: &str) {
        let status = std::process::Command::new("mkfifo").arg(self.create_parent_directory(path)).status();
        assert!(status.unwrap().success());
    }

    /// Flipping the same byte again restores it.
    pub fn flip_byte(&self, path: &str, offset: usize) {
        let mut bytes = self.read_file(path);
        bytes[offset] ^= 0x55;
        self.write_file(path, bytes);
    }

    pub fn get_mtime(&self, path: &str) -> SystemTime {
        self.resolve_path(path).metadata().unwrap().modified().unwrap()
    }

    pub fn set_mtime(&self, path: &str, time: SystemTime) {
        File::options().write(true).open(self.resolve_path(path)).unwrap().set_modified(time).unwrap();
    }

    /// Sleeps until the stamps of all existing files are outside the racy window.
    pub fn wait_for_racy_window(&self) {
        thread::sleep(RACY_WINDOW + Duration::from_millis(20));
    }
}
