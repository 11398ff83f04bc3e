//! Command lines with no command, and `pack`'s defaults.

use crate::support::*;

const HUD_MANIFEST: &str = "[[pack]]\noutput = 'dist/hud.vpk'\nsources = 'hud'\nexclude = 'notes.txt'\n";
const HUD_FILES: [&str; 2] = ["hud/a.txt", "hud/notes.txt"];

#[test]
fn a_pack_name_with_an_invalid_manifest_gives_the_manifests_error() {
    let project = TestProject::new(&format!("{HUD_MANIFEST}sing_key = 'key'"), &HUD_FILES);
    for args in ["hud", "hud/", "./hud", "-q hud", "HUD --dry-run", "../project/hud", "-P hud"] {
        project.run_command(args).assert_exit_code(2).assert_output_contains("unknown key `sing_key`");
    }
    assert!(!project.has_path("hud.vpk"));
}

#[test]
fn a_completed_pack_name_or_a_project_directory_builds_the_manifest() {
    for args in ["hud/", "./hud", ".", "../project"] {
        let project = TestProject::new(HUD_MANIFEST, &HUD_FILES);
        project.expect_success(args);
        assert_eq!(project.list_entries("dist/hud.vpk"), ["a.txt"], "{args}");
        assert!(!project.has_path("hud.vpk") && !project.has_path("../project.vpk"), "{args}");
    }
}

#[test]
fn a_manifests_source_is_packed_only_by_an_explicit_pack_command() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/sub/a.txt", "other/b.txt"]);
    for args in ["content", "../project/content", "content/sub", "other content", "other .", "-P content"] {
        project.run_command(args).assert_exit_code(2).assert_output_contains("belongs to");
    }
    assert!(!project.has_path("content.vpk") && !project.has_path("other.vpk"));
    project.expect_success("other");
    project.expect_success("pack content");
}

#[test]
fn repacking_warns_of_a_lost_signature_or_version() {
    let project = TestProject::with_files(&["mod/a.txt"]);
    project.write_file("key", PRIVATE_KEY);
    project.expect_success("mod --vpk-version 1");
    project.expect_success("-K key mod").assert_output_contains("mod.vpk is version 1");
    project.expect_success("mod").assert_output_contains("mod.vpk is signed");
    project.expect_success("mod").assert_output_lacks("warning");
}

#[test]
fn a_directory_named_like_a_directory_file_is_split_only_on_request() {
    let project = TestProject::with_files(&["pak01_dir/a.txt"]);
    for args in ["pack pak01_dir", "pak01_dir", "pack pak01_dir --game sdk2013"] {
        project.expect_success(args);
        assert!(!project.has_path("pak01_000.vpk"), "{args}");
        assert_eq!(project.list_entries("pak01_dir.vpk"), ["a.txt"]);
    }
    project.expect_success("pack -M pak01_dir");
    assert!(project.has_path("pak01_000.vpk"));
}

#[test]
fn pack_allows_named_checks() {
    let project = TestProject::with_files(&["mod/resource/a.ttf"]);
    project.expect_error("pack mod --game tf2", "check");
    project.expect_error("pack mod --game tf2 --allow fonts", "usage").assert_output_contains("mean `font`");
    project.expect_success("pack mod --game tf2 --allow map,font");
}
