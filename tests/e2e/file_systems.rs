//! File systems that lack a feature, simulated by the fault hooks, and paths past Windows' `MAX_PATH`.

use std::time::{Duration, SystemTime};

use crate::support::*;

const FAT: &str = "VPKBUILD_FAT_STAMPS";
const RAM_DISK: &str = "VPKBUILD_NO_CANONICALIZE";

fn run_on(file_system: &str, project: &TestProject, args: &str) -> CommandOutput {
    run_process(project.create_command(args).env(file_system, "1"))
}

/// Gives `path` a fixed time in the past, as extracting a reproducible archive does.
fn set_archive_mtime(project: &TestProject, path: &str) {
    project.set_mtime(path, SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000));
}

#[test]
fn on_fat_a_source_with_the_same_size_and_mtime_is_read_again() {
    let project = TestProject::new(SINGLE_MANIFEST, &[]);
    for content in ["old", "new"] {
        project.write_file("content/a.txt", content);
        set_archive_mtime(&project, "content/a.txt");
        run_on(FAT, &project, "build").assert_exit_code(0);
        assert_eq!(project.read_entries("dist/mod.vpk")["a.txt"], content.as_bytes());
    }
    run_on(FAT, &project, "build --check").assert_exit_code(0);
}

#[test]
fn on_fat_an_output_with_the_same_size_and_mtime_is_compared_again() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.expect_success("build");
    for path in ["content/a.txt", "dist/mod.vpk"] {
        set_archive_mtime(&project, path);
    }
    run_on(FAT, &project, "build").assert_exit_code(0);
    let expected = project.read_file("dist/mod.vpk");

    project.flip_byte("dist/mod.vpk", expected.len() - 1);
    set_archive_mtime(&project, "dist/mod.vpk");
    run_on(FAT, &project, "build").assert_exit_code(0);
    assert_eq!(project.read_file("dist/mod.vpk"), expected);
}

#[test]
fn on_a_ram_disk_each_command_that_resolves_paths_works() {
    let project = TestProject::with_files(&["content/cfg/a.cfg"]);
    #[cfg(unix)]
    project.create_symlink("content/cfg/b.cfg", "a.cfg");
    run_on(RAM_DISK, &project, "init").assert_exit_code(0);
    project.write_manifest(SINGLE_MANIFEST);
    run_on(RAM_DISK, &project, "build").assert_exit_code(0);
    project.assert_equals_clean_build();

    run_on(RAM_DISK, &project, "pack content/cfg/..").assert_exit_code(0);
    assert_eq!(project.read_file("content.vpk"), project.read_file("dist/mod.vpk"));
    run_on(RAM_DISK, &project, "clean").assert_exit_code(0);
    assert!(!project.has_path("dist/mod.vpk"));
}

#[cfg(windows)]
#[test]
fn on_a_ram_disk_another_case_of_a_source_is_still_an_input() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    run_on(RAM_DISK, &project, "build --depfile CONTENT/A.TXT --json").assert_error_kind("source");
    assert_eq!(project.read_file("content/a.txt"), b"content/a.txt");
}

#[test]
fn keys_and_sources_can_have_paths_past_260_characters() {
    let directory = "long-directory-name/".repeat(14);
    let key_path = format!("keys/{directory}mod.privatekey.vdf");
    let source_path = format!("content/{directory}a.txt");
    let manifest = format!(
        "[[pack]]\noutput = 'dist/mod.vpk'\nsources = 'content/{}'\nsign_key = '{key_path}'",
        "long-directory-name/".repeat(5)
    );
    let project = TestProject::new(&manifest, &[&source_path, &format!("keys/{directory}readme.txt")]);
    project.expect_success(&format!("keygen keys/{directory}mod"));
    project.expect_success("build");
    project.expect_success(&format!("verify dist/mod.vpk --key keys/{directory}mod.publickey.vdf"));
    project.expect_error(&format!("build --depfile {source_path}"), "source");
}
