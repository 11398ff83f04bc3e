//! The reference for incremental builds: a build of a separate copy, with no outputs and no cache.

use std::path::Path;

use super::file_map::{FileMap, assert_same_files, read_tree_except};
use super::project::TestProject;

const GENERATED_DIRECTORIES: [&str; 2] = ["dist", ".vpkbuild"];

impl TestProject {
    /// Every file outside `dist` and the cache.
    pub fn read_inputs(&self) -> FileMap {
        read_tree_except(&self.root, &GENERATED_DIRECTORIES)
    }

    /// Builds a copy of the inputs and symlinks, and returns its `dist`, output lists included.
    #[track_caller]
    pub fn build_clean_copy(&self) -> FileMap {
        let copy = Self::empty();
        copy.write_files(".", &self.read_inputs());
        self.copy_directories_and_symlinks(Path::new(""), &copy);
        copy.expect_success("build");
        copy.read_files("dist")
    }

    /// Also compares the output lists, and fails on any temporary file. Ignores backups.
    #[track_caller]
    pub fn assert_equals_clean_build(&self) {
        assert_same_files(&self.read_output_state(), &self.build_clean_copy());
    }

    /// A source directory may be empty, and a symlink at an output's path is part of the setup.
    fn copy_directories_and_symlinks(&self, directory: &Path, copy: &Self) {
        for entry in self.resolve_path(directory).read_dir().unwrap().map(Result::unwrap) {
            let path = directory.join(entry.file_name());
            let file_type = entry.file_type().unwrap();
            if file_type.is_dir() {
                if !GENERATED_DIRECTORIES.iter().any(|generated| path.starts_with(generated)) {
                    std::fs::create_dir_all(copy.resolve_path(&path)).unwrap();
                }
                self.copy_directories_and_symlinks(&path, copy);
            }
            #[cfg(unix)]
            if file_type.is_symlink() {
                copy.create_symlink(&path, entry.path().read_link().unwrap());
            }
        }
    }
}
