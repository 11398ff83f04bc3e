//! FileMap that are copied beside a pack.

use crate::support::*;

const RULES: &str = "[[pack.loose]]\nmatch = 'maps'\n[[pack.loose]]\nmatch = '*.ttf'\nto = 'dist/fonts'\n";

fn create_project() -> TestProject {
    TestProject::new(
        &format!("{SINGLE_MANIFEST}{RULES}"),
        &["content/a.txt", "content/Maps/A.bsp", "content/maps2/b.txt", "content/resource/f.ttf"],
    )
}

#[test]
fn copies_are_incremental_and_only_listed_stale_ones_are_removed() {
    let project = create_project();
    project.write_file("dist/maps/foreign.bsp", "kept");
    project.run_build();
    assert_eq!(project.list_outputs(), ["fonts/resource/f.ttf", "maps/a.bsp", "maps/foreign.bsp", "mod.vpk"]);
    assert_eq!(project.list_entries("dist/mod.vpk"), ["a.txt", "maps2/b.txt"]);
    project.assert_builds_nothing();

    project.remove_path(".vpkbuild");
    project.write_file("content/Maps/A.bsp", "recompiled");
    let report = project.run_build();
    assert_eq!((count_items(&report["copied"]), count_items(&report["written"])), (1, 0));
    assert_eq!(project.read_file("dist/maps/a.bsp"), b"recompiled");

    project.remove_path(".vpkbuild");
    project.write_manifest(SINGLE_MANIFEST);
    project.run_build();
    assert_eq!(project.list_outputs(), ["maps/foreign.bsp", "mod.vpk"]);
}

#[test]
fn a_damaged_copy_is_repaired_and_an_edited_stale_one_is_left() {
    let project = create_project();
    project.run_build();
    project.flip_byte("dist/maps/a.bsp", 0);
    project.remove_path("dist/fonts");
    project.run_build();
    project.assert_equals_clean_build();
    project.write_file("dist/maps/a.bsp", "edited");
    project.remove_path("content/Maps");
    project.run_build();
    assert_eq!(project.read_file("dist/maps/a.bsp"), b"edited");
}

#[test]
fn copies_never_become_sources() {
    let project = TestProject::new(
        &format!("{}{RULES}", SINGLE_MANIFEST.replace("'content'", "'.'")),
        &["a.txt", "maps/a.bsp", "f.ttf"],
    );
    project.run_build();
    project.assert_builds_nothing();
    project.expect_success("clean");
    project.write_manifest(&format!(
        "{}[[pack.loose]]\nmatch = 'maps'",
        SINGLE_MANIFEST.replace("'content'", "'.'").replace("dist/", "")
    ));
    project.expect_error("", "source").assert_output_contains("maps/a.bsp");
}

#[test]
fn a_loose_rule_overrides_the_default_exclusion_of_programs() {
    let files = ["content/a.txt", "content/tool.exe", "content/bin/client.dll", "content/bin/client.dll~"];
    let project = TestProject::new(&format!("{SINGLE_MANIFEST}[[pack.loose]]\nmatch = '/bin'"), &files);
    let report = project.run_build();
    assert_eq!([&report["files"], &report["loose_files"], &report["excluded"]], [1, 1, 2]);
    assert!(project.has_path("dist/bin/client.dll"));
}

#[test]
fn a_source_is_never_its_own_copy() {
    let manifest =
        "[[pack]]\noutput = 'x.vpk'\nsources = ['content', 'readme.txt']\nloose = [{ match = 'readme.txt' }]";
    TestProject::new(manifest, &["content/a.txt", "readme.txt"])
        .expect_error("", "source")
        .assert_output_contains("readme.txt");
}
