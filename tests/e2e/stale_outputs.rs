//! Outputs that the manifest no longer produces.

use crate::support::*;

const HUD_PACK: &str =
    "[[pack]]\noutput = 'dist/hud_dir.vpk'\nsources = 'hud'\nloose = [{ match = '*.ttf' }]\n";
const HUD_OUTPUTS: [&str; 3] = ["dist/fonts/a.ttf", "dist/hud_000.vpk", "dist/hud_dir.vpk"];

/// Builds packs `mod` and `hud`, then removes `hud` from the manifest.
fn create_project_with_removed_pack() -> TestProject {
    let project = TestProject::new(
        &format!("{SINGLE_MANIFEST}{HUD_PACK}"),
        &["content/a.txt", "hud/a.res", "hud/fonts/a.ttf"],
    );
    project.run_build();
    project.write_manifest(SINGLE_MANIFEST);
    project
}

#[test]
fn a_removed_packs_outputs_are_deleted_and_check_reports_them() {
    for has_cache in [true, false] {
        let project = create_project_with_removed_pack();
        if !has_cache {
            project.remove_path(".vpkbuild");
        }
        let before = project.read_files("dist");
        let planned = project.expect_failure("--check --json").parse_json();
        assert_eq!(planned["up_to_date"], false);
        assert_eq!(parse_paths(&planned["removed"]), HUD_OUTPUTS);
        assert_same_files(&project.read_files("dist"), &before);

        assert_eq!(parse_paths(&project.expect_success("build --json").parse_json()["removed"]), HUD_OUTPUTS);
        project.assert_equals_clean_build();
        assert!(!project.has_path("dist/fonts"));
        project.expect_success("--check");
    }
}

#[test]
fn a_build_of_named_packs_or_a_failed_build_leaves_a_removed_packs_outputs() {
    let project = create_project_with_removed_pack();
    let before = project.read_files("dist");
    project.expect_success("build mod");
    assert_same_files(&project.read_files("dist"), &before);
    project.write_manifest(&format!(
        "{SINGLE_MANIFEST}[[pack]]\noutput = 'dist/other.vpk'\nsources = 'missing'"
    ));
    project.expect_error("build", "source");
    assert_same_files(&project.read_files("dist"), &before);
}

#[test]
fn clean_deletes_a_removed_packs_outputs_unless_packs_are_named() {
    let project = create_project_with_removed_pack();
    project.expect_success("clean mod");
    assert_eq!(project.list_outputs(), ["fonts/a.ttf", "hud_000.vpk", "hud_dir.vpk"]);
    project.expect_success("clean");
    assert_eq!(project.list_files("dist"), [""; 0]);
}

#[test]
fn a_renamed_output_is_deleted_and_its_loose_files_change_owner() {
    for manifest in [SINGLE_MANIFEST, SPLIT_MANIFEST] {
        let manifest = format!("{manifest}[[pack.loose]]\nmatch = 'sound'");
        let project = TestProject::with_assets(&manifest, 20);
        project.run_build();
        project.remove_path(".vpkbuild");
        project.write_manifest(&manifest.replace("dist/mod", "dist/renamed"));
        project.flip_byte(&get_asset_path(3), 0);
        project.expect_failure("--check");
        project.run_build();
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
fn a_pack_that_keeps_its_name_deletes_its_old_output_itself() {
    let project = TestProject::new(&format!("{SINGLE_MANIFEST}name = 'main'"), &["content/a.txt"]);
    project.run_build();
    project.write_manifest(&format!("{}name = 'main'", SINGLE_MANIFEST.replace("mod.vpk", "renamed.vpk")));
    let document = project.expect_success("build main --json").parse_json();
    assert_eq!(parse_paths(&document["packs"][0]["removed"]), ["dist/mod.vpk"]);
    project.assert_equals_clean_build();
}

#[test]
fn a_pack_that_keeps_its_output_but_changes_its_name_writes_nothing() {
    let project = TestProject::new(SPLIT_MANIFEST, &["content/a.txt"]);
    project.run_build();
    project.write_manifest(&format!("{SPLIT_MANIFEST}name = 'main'"));
    project.assert_builds_nothing();
    project.assert_equals_clean_build();
}

#[test]
fn two_packs_can_swap_their_outputs() {
    let format_manifest = |first: &str, second: &str| {
        format!(
            "[[pack]]\nname = 'a'\noutput = 'dist/{first}.vpk'\nsources = 'a'
            [[pack]]\nname = 'b'\noutput = 'dist/{second}.vpk'\nsources = 'b'"
        )
    };
    let project = TestProject::new(&format_manifest("x", "y"), &["a/a.txt", "b/b.txt"]);
    project.run_build();
    project.write_manifest(&format_manifest("y", "x"));
    project.run_build();
    project.assert_no_backups();
    project.assert_equals_clean_build();
}

#[test]
fn outputs_in_a_former_output_directory_are_deleted_if_the_cache_remains() {
    let project = TestProject::new(&SPLIT_MANIFEST.replace("dist/", "dist/old/"), &["content/a.txt"]);
    project.run_build();
    project.write_manifest(&SPLIT_MANIFEST.replace("dist/", "dist/new/"));
    project.run_build();
    project.assert_equals_clean_build();
}

#[test]
fn copies_in_a_former_loose_directory_are_deleted_without_the_cache() {
    let format_manifest = |to: &str| {
        format!(
            "{}loose = [{{ match = 'maps', to = '{to}' }}]",
            SINGLE_MANIFEST.replace("dist/", "dist/packs/")
        )
    };
    let project = TestProject::new(&format_manifest("dist/first"), &["content/a.txt", "content/maps/a.bsp"]);
    project.run_build();
    for to in ["dist/second", "dist/second/nested", "dist", "dist/packs", "dist/packs/nested"] {
        project.remove_path(".vpkbuild");
        project.write_manifest(&format_manifest(to));
        project.run_build();
        project.assert_equals_clean_build();
    }
}

#[test]
fn a_build_with_another_out_dir_leaves_the_first_directory() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.run_build();
    let before = project.read_files("dist");
    project.flip_byte("content/a.txt", 0);
    project.expect_success("build --out-dir ../staging");
    assert_same_files(&project.read_files("dist"), &before);

    let staged = project.read_files("../staging");
    project.run_build();
    project.expect_success("clean");
    assert_same_files(&project.read_files("../staging"), &staged);
}

#[test]
fn an_edited_stale_output_is_left_and_reported_once() {
    let project = TestProject::new(
        &format!("{SINGLE_MANIFEST}loose = [{{ match = '*.bsp' }}]"),
        &["content/a.txt", "content/a.bsp", "content/b.bsp"],
    );
    project.run_build();
    project.write_file("dist/a.bsp", "edited");
    project.remove_path("content/a.bsp");
    let document = project.expect_success("build --json").parse_json();
    assert_eq!(parse_paths(&document["packs"][0]["left"]), ["dist/a.bsp"]);
    assert_eq!(count_items(&document["warnings"]), 1);

    project.expect_success("build").assert_output_lacks("a.bsp");
    project.expect_success("--check");
    project.expect_success("clean");
    assert_same_files(&project.read_files("dist"), &[("a.bsp".into(), "edited".into())].into());
}

#[test]
fn a_removed_packs_edited_output_is_left_and_reported_once() {
    let project = create_project_with_removed_pack();
    project.write_file("dist/fonts/a.ttf", "edited");
    project.expect_success("build -q").assert_output_contains("dist/fonts/a.ttf");
    project.expect_success("build").assert_output_lacks("a.ttf");
    assert_eq!(project.list_outputs(), ["fonts/a.ttf", "mod.vpk"]);
}

/// Builds `[first, second]`, each a manifest and arguments, and compares with a build of `second` alone.
#[track_caller]
fn assert_former_files_are_not_packed(builds: [(&str, &str); 2], pack_path: &str) {
    let files = ["scripts/a.txt", "maps/a.bsp"];
    let project = TestProject::with_files(&files);
    for (settings, args) in builds {
        project.write_manifest(&format!("[[pack]]\nsources = '.'\n{settings}"));
        project.expect_success(args);
    }
    let (settings, args) = builds[1];
    let other_project = TestProject::new(&format!("[[pack]]\nsources = '.'\n{settings}"), &files);
    other_project.expect_success(args);
    assert_same_files(&project.read_entries(pack_path), &other_project.read_entries(pack_path));
    assert_eq!(project.read_file(pack_path), other_project.read_file(pack_path));
    project.expect_success(&format!("{args} --check"));
}

#[test]
fn a_renamed_output_inside_a_source_is_not_packed() {
    for former_output in ["old.vpk", "old_dir.vpk", "dist/old.vpk", "former/new.vpk"] {
        let former_settings = format!("output = '{former_output}'");
        for output in ["new.vpk", "dist/new.vpk"] {
            assert_former_files_are_not_packed(
                [(&former_settings, "build"), (&format!("output = '{output}'"), "build")],
                output,
            );
        }
    }
}

#[test]
fn the_copies_of_a_changed_or_removed_loose_rule_inside_a_source_are_not_packed() {
    let output = "output = 'dist/mod.vpk'\n";
    for former_rule in ["{ match = 'maps' }", "{ match = 'maps', to = 'old' }"] {
        for rule in ["", "{ match = 'maps', to = 'new' }"] {
            let [former_settings, settings] =
                [former_rule, rule].map(|rule| format!("{output}loose = [{rule}]"));
            assert_former_files_are_not_packed(
                [(&former_settings, "build"), (&settings, "build")],
                "dist/mod.vpk",
            );
        }
    }
}

#[test]
fn a_former_cache_directory_inside_a_source_is_not_packed() {
    let settings = "output = 'mod.vpk'";
    for args in ["build", "build --cache-dir new"] {
        assert_former_files_are_not_packed(
            [(settings, "build --cache-dir old"), (settings, args)],
            "mod.vpk",
        );
    }
}

#[test]
fn a_former_depfile_inside_a_source_is_not_packed() {
    let settings = "output = 'mod.vpk'";
    for args in ["build", "build --depfile new.d"] {
        assert_former_files_are_not_packed(
            [(settings, "build --depfile old.d"), (settings, args)],
            "mod.vpk",
        );
    }
}

#[test]
fn internal_files_inside_a_source_are_not_packed_without_the_default_excludes() {
    let project =
        TestProject::new("[[pack]]\noutput = 'mod.vpk'\nsources = '.'\ndefault_excludes = false", &["a.txt"]);
    project.run_build();
    project.write_file("mod.vpk", "truncated");
    project.write_file("other/.vpkbuild-outputs", "vpkbuild output list 1\n");
    project.run_build();
    assert_eq!(project.read_file(".vpkbuild-backup/1/mod.vpk"), b"truncated");
    project.run_build();
    assert_eq!(project.list_entries("mod.vpk"), ["a.txt", "vpkbuild.toml"]);
}

#[test]
fn packs_removed_with_their_directories_are_found_without_the_cache() {
    let format_manifest = |names: &[&str]| -> String {
        let format_pack =
            |name| format!("[[pack]]\noutput = 'dist/{name}/pak01_dir.vpk'\nsources = 'content'\n");
        names.iter().map(format_pack).collect()
    };
    let project = TestProject::new(&format_manifest(&["a", "b", "c", "d"]), &["content/a.txt"]);
    project.run_build();
    for names in [&["a", "d"][..], &["d"]] {
        project.remove_path(".vpkbuild");
        project.write_manifest(&format_manifest(names));
        project.expect_failure("--check");
        project.run_build();
        project.assert_equals_clean_build();
    }
}

#[test]
fn an_out_dir_that_is_also_a_default_output_directory_keeps_both_builds() {
    let manifest = format!("[[pack]]\noutput = 'a.vpk'\nsources = 'content'\n{SINGLE_MANIFEST}");
    let project = TestProject::new(&manifest, &["content/a.txt"]);
    for args in ["build", "build --out-dir dist", "build"] {
        project.expect_success(args);
    }
    assert_eq!(project.list_outputs(), ["a.vpk", "dist/mod.vpk", "mod.vpk"]);
    project.expect_success("clean --out-dir dist");
    assert_eq!(project.list_outputs(), ["mod.vpk"]);
    project.expect_success("--check");
}

#[test]
fn two_packs_can_exchange_their_names_while_they_build_in_parallel() {
    let format_manifest = |[first, second]: [&str; 2]| {
        format!(
            "[[pack]]\nname = '{first}'\noutput = 'dist/x.vpk'\nsources = 'x'
[[pack]]\nname = '{second}'\noutput = 'dist/y.vpk'\nsources = 'y'"
        )
    };
    let project = TestProject::new(&format_manifest(["a", "b"]), &["x/a.txt"]);
    project.write_file("y/b.bik", generate_bytes("b", 8 << 20));
    for names in [["a", "b"], ["b", "a"], ["a", "b"]] {
        project.write_manifest(&format_manifest(names));
        project.expect_success("build -j 2");
        assert_eq!(project.list_outputs(), ["x.vpk", "y.vpk"]);
    }
    project.assert_equals_clean_build();
}

#[test]
fn a_renamed_manifest_takes_over_the_outputs_that_it_reuses() {
    let manifest = format!("{SINGLE_MANIFEST}loose = [{{ match = '*.ttf' }}]");
    let project = TestProject::new(&manifest, &["content/a.txt", "content/a.ttf"]);
    project.rename_path("vpkbuild.toml", "old.toml");
    project.expect_success("-f old.toml");
    project.rename_path("old.toml", "vpkbuild.toml");
    project.assert_builds_nothing();
    project.assert_equals_clean_build();
    project.expect_success("clean");
    assert_eq!(project.list_files("dist"), [""; 0]);
}

#[test]
fn a_former_copy_that_a_list_with_an_error_names_is_not_deleted() {
    let manifest = format!("{SINGLE_MANIFEST}loose = [{{ match = '*.bsp' }}]");
    let project = TestProject::new(&manifest, &["content/a.txt", "content/a.bsp"]);
    project.run_build();
    project.remove_path("content/a.bsp");
    project.write_file("files.txt", "dist/a.bsp\nmissing.txt");
    project.write_manifest(&format!(
        "{SINGLE_MANIFEST}[[pack]]\noutput = 'b.vpk'\nsources = {{ list = 'files.txt' }}"
    ));
    project.expect_error("build", "io");
    assert_eq!(project.read_file("dist/a.bsp"), b"content/a.bsp");
}

#[test]
fn an_output_directory_that_is_moved_into_the_sources_is_packed() {
    let manifest = format!("{SINGLE_MANIFEST}loose = [{{ match = '*.ttf', to = 'dist/fonts' }}]");
    let project = TestProject::new(&manifest, &["content/a.txt", "content/a.ttf"]);
    project.run_build();
    project.rename_path("dist/fonts", "content/fonts");
    project.remove_path("content/a.ttf");
    project.write_manifest(SINGLE_MANIFEST);
    project.run_build();
    assert_eq!(Vec::from_iter(project.read_entries("dist/mod.vpk").into_keys()), ["a.txt", "fonts/a.ttf"]);
}
