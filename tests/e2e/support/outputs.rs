//! Inspects what builds wrote. By convention, a test project's outputs are below `dist`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde_json::Value;
use vpkbuild::{Pack, VerifyOptions};

use super::file_map::{FileMap, is_internal_path};
use super::project::TestProject;

const BACKUP_DIRECTORY: &str = ".vpkbuild-backup/";

impl TestProject {
    /// The files below `dist`, without internal files.
    pub fn read_outputs(&self) -> FileMap {
        let mut files = self.read_files("dist");
        files.retain(|path, _| !is_internal_path(path));
        files
    }

    pub fn list_outputs(&self) -> Vec<String> {
        self.read_outputs().into_keys().collect()
    }

    /// The files below `dist`, with output lists and temporary files but without backups.
    pub fn read_output_state(&self) -> FileMap {
        let mut files = self.read_files("dist");
        files.retain(|path, _| !path.contains(BACKUP_DIRECTORY));
        files
    }

    /// The backups anywhere in the project, by path from its root.
    pub fn read_backups(&self) -> FileMap {
        let mut files = self.read_files(".");
        files.retain(|path, _| path.contains(BACKUP_DIRECTORY));
        files
    }

    #[track_caller]
    pub fn assert_no_backups(&self) {
        assert_eq!(Vec::from_iter(self.read_backups().into_keys()), [""; 0], "unexpected backups");
    }

    pub fn get_output_mtimes(&self) -> BTreeMap<String, SystemTime> {
        let mut mtimes = BTreeMap::new();
        for path in self.list_outputs() {
            let mtime = self.get_mtime(&format!("dist/{path}"));
            mtimes.insert(path, mtime);
        }
        mtimes
    }

    /// Builds, and asserts that no output was written. Returns the first pack's report.
    #[track_caller]
    pub fn assert_builds_nothing(&self) -> Value {
        let mtimes = self.get_output_mtimes();
        let report = self.run_build();
        assert_eq!(self.get_output_mtimes(), mtimes, "{report:#}");
        report
    }

    /// Verifies the pack at `pack_path`, and returns its entries.
    #[track_caller]
    pub fn read_entries(&self, pack_path: &str) -> FileMap {
        let pack = Pack::open(self.resolve_path(pack_path)).unwrap();
        let verification = pack.verify(&VerifyOptions::default());
        assert!(verification.ok, "{verification:#?}");
        pack.entries().map(|entry| (entry.to_string(), entry.read().unwrap())).collect()
    }

    #[track_caller]
    pub fn list_entries(&self, pack_path: &str) -> Vec<String> {
        self.read_entries(pack_path).into_keys().collect()
    }
}

/// Opens `path` as a game does: other processes can read it but not replace it.
#[cfg(windows)]
pub fn open_without_delete_sharing(path: std::path::PathBuf) -> std::fs::File {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;
    std::fs::File::options().read(true).share_mode(FILE_SHARE_READ).open(path).unwrap()
}
