//! Inputs over a limit are refused before anything is read or written.

use crate::support::*;

#[test]
fn packs_and_files_of_2_gib_are_refused() {
    let project = TestProject::new(SINGLE_MANIFEST, &[]);
    for index in 0..3 {
        project.write_sparse_file(&format!("content/{index}.bik"), 700 << 20);
    }
    project.expect_error("", "limit").assert_output_contains("mod_dir.vpk");
    project.write_sparse_file("content/0.bik", 2 << 30);
    project.write_manifest(SPLIT_MANIFEST);
    project.expect_error("", "limit").assert_output_contains("content/0.bik");
    assert_eq!(project.list_files("dist"), [""; 0]);
}

#[test]
fn too_many_archives_are_refused_with_a_split_size_that_works() {
    let manifest = format!("{SPLIT_MANIFEST}game = 'portal2'");
    let project = TestProject::new(&manifest, &[]);
    for index in 0..129 {
        project.write_sparse_file(&format!("content/{index}.bik"), 9000);
    }
    project.expect_error("", "limit").assert_output_contains("1MiB");
    project.write_manifest(&manifest.replace("8KiB", "1MiB"));
    project.expect_success("");
}

#[test]
fn max_size_counts_the_directory_file_and_archives() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 30);
    let outputs = project.build_clean_copy();
    let size: usize =
        outputs.iter().filter(|(path, _)| !is_internal_path(path)).map(|(_, bytes)| bytes.len()).sum();
    project.write_manifest(&format!("{SPLIT_MANIFEST}max_size = {}", size - 1));
    project.expect_error("", "limit").assert_output_contains("vpkbuild.toml:5");
    project.write_manifest(&format!("{SPLIT_MANIFEST}max_size = {size}"));
    project.expect_success("");
}

#[test]
fn oversize_text_files_are_refused() {
    let project = TestProject::new(&format!("{SINGLE_MANIFEST}sign_key = 'key'"), &["content/a.txt"]);
    project.write_sparse_file("key", 2 << 20);
    project.expect_error("", "key");
    project.write_manifest(&SINGLE_MANIFEST.repeat(1001));
    project.expect_error("", "usage").assert_output_contains("1001");
    project.write_sparse_file("vpkbuild.toml", 17 << 20);
    project.expect_error("", "usage").assert_output_contains("16 MiB");
}
