//! The test harness: a temporary project, and ways to change it, run the binary in it and check the result.

mod clean_build;
mod command;
mod file_map;
mod fixtures;
mod foreign_files;
mod outputs;
mod project;
mod transcript;
mod watch_process;

pub use command::{CommandOutput, count_items, parse_path, parse_paths, run_process, run_with_timeout};
pub use file_map::{FileMap, assert_same_files, is_internal_path};
pub use fixtures::*;
pub use foreign_files::ForeignFiles;
#[cfg(windows)]
pub use outputs::open_without_delete_sharing;
pub use project::TestProject;
pub use transcript::Transcript;
pub use watch_process::WatchProcess;

/// `VPKBUILD_LONG_TESTS=1` selects `long_count`.
pub fn get_iteration_count(quick_count: u32, long_count: u32) -> u32 {
    if std::env::var_os("VPKBUILD_LONG_TESTS").is_some() { long_count } else { quick_count }
}
