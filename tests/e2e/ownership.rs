//! What a build or `clean` does with an existing file at an output's path.

use crate::support::*;

const LOOSE_RULE: &str = "[[pack.loose]]\nmatch = 'maps'\n";

fn create_loose_project() -> TestProject {
    TestProject::new(&format!("{SINGLE_MANIFEST}{LOOSE_RULE}"), &["content/a.txt", "content/maps/a.bsp"])
}

/// A foreign pack with an entry `NAME.txt` for each of `names`.
fn encode_text_pack(names: &[&str]) -> Vec<u8> {
    let entries: Vec<([&[u8]; 3], &[u8])> =
        names.iter().map(|name| ([&b"txt"[..], b" ", name.as_bytes()], &b"foreign"[..])).collect();
    encode_foreign_pack(&entries)
}

/// The directory file and archives that vpkbuild makes for an unrelated project, without its output list.
fn build_unrelated_split_pack() -> FileMap {
    let other_project = TestProject::new(SPLIT_MANIFEST, &[]);
    for index in 0..8 {
        let path = get_asset_path(index).replace("file", "unrelated");
        other_project.write_file(&path, generate_bytes(&path, 2000));
    }
    other_project.run_build();
    other_project.read_outputs()
}

/// Asserts that `build` refuses `path` and changes nothing, and that `--force` backs it up.
#[track_caller]
fn assert_refused_unless_forced(project: &TestProject, path: &str) {
    let before = project.read_files("dist");
    project
        .expect_error("build", "would-overwrite")
        .assert_output_contains(&format!("dist/{path}"))
        .assert_output_contains("--force");
    project.expect_error("build --dry-run", "would-overwrite");
    assert_same_files(&project.read_files("dist"), &before);
    project.expect_success("build --force");
    assert!(project.read_file(&format!("dist/.vpkbuild-backup/1/{path}")) == before[path]);
    project.assert_equals_clean_build();
}

/// Asserts that `build` succeeds, and backs up `path` and nothing else.
#[track_caller]
fn assert_backed_up(project: &TestProject, path: &str) {
    let bytes = project.read_file(&format!("dist/{path}"));
    project.run_build();
    assert_same_files(&project.read_backups(), &[(format!("dist/.vpkbuild-backup/1/{path}"), bytes)].into());
    project.assert_equals_clean_build();
}

#[test]
fn an_unlisted_file_with_the_expected_bytes_is_adopted() {
    for manifest in [SINGLE_MANIFEST, SPLIT_MANIFEST] {
        let project = TestProject::with_assets(&format!("{manifest}[[pack.loose]]\nmatch = 'sound'"), 30);
        let mut outputs = project.build_clean_copy();
        outputs.retain(|path, _| !is_internal_path(path));
        project.write_files("dist", &outputs);
        project.assert_builds_nothing();
        project.assert_equals_clean_build();
        project.expect_success("clean");
        assert_eq!(project.list_files("dist"), [""; 0]);
    }
}

#[test]
fn a_listed_output_is_replaced_without_a_cache_or_common_entries() {
    for manifest in [SINGLE_MANIFEST, SPLIT_MANIFEST] {
        let project =
            TestProject::new(&format!("{manifest}{LOOSE_RULE}"), &["content/a.txt", "content/maps/a.bsp"]);
        project.run_build();
        project.remove_path(".vpkbuild");
        project.rename_path("content/a.txt", "content/b.txt");
        project.write_file("content/maps/a.bsp", "recompiled");
        assert_eq!(project.expect_success("build").stderr, "");
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
fn committed_outputs_are_replaced_in_a_clone() {
    for manifest in [SINGLE_MANIFEST, SPLIT_MANIFEST] {
        let original = TestProject::new(manifest, &["content/a.txt", "content/b.txt", "content/c.txt"]);
        original.run_build();
        original.remove_path(".vpkbuild");
        let clone = TestProject::empty();
        clone.write_files(".", &original.read_files("."));
        clone.remove_path("content/a.txt");
        clone.remove_path("content/b.txt");
        clone.run_build();
        clone.assert_no_backups();
        clone.assert_equals_clean_build();
    }
}

#[test]
fn committed_outputs_are_replaced_after_a_checkout_of_another_branch() {
    for manifest in [SINGLE_MANIFEST, SPLIT_MANIFEST] {
        let branch = TestProject::new(manifest, &["content/x.txt", "content/y.txt", "content/z.txt"]);
        let project = TestProject::new(manifest, &["content/a.txt"]);
        project.run_build();
        project.remove_path("content");
        project.remove_path("dist");
        project.write_files(".", &branch.read_inputs());
        project.write_files("dist", &branch.build_clean_copy());
        project.remove_path("content/x.txt");
        project.remove_path("content/y.txt");
        project.run_build();
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
fn an_unlisted_file_that_is_not_a_readable_pack_is_refused() {
    let mut damaged_tree = encode_text_pack(&["a"]);
    let terminator_offset = damaged_tree.iter().rposition(|&byte| byte == 0xFF).unwrap();
    damaged_tree[terminator_offset] = 0;
    for bytes in [damaged_tree, b"PK\x03\x04 a zip file".to_vec(), Vec::new(), vec![0; 100]] {
        let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
        project.write_file("dist/mod.vpk", bytes);
        assert_refused_unless_forced(&project, "mod.vpk");
    }
}

#[test]
fn a_pack_is_refused_if_the_new_pack_lacks_most_of_its_entries() {
    // The tree is sorted, as vpkbuild's are.
    let bytes = encode_text_pack(&["a", "b", "c"]);
    for is_listed in [false, true] {
        let project = TestProject::new(&format!("{SINGLE_MANIFEST}version = 1"), &["content/a.txt"]);
        if is_listed {
            project.run_build();
        }
        project.write_file("dist/mod.vpk", &bytes);
        assert_refused_unless_forced(&project, "mod.vpk");
    }
}

#[test]
fn a_pack_is_backed_up_if_the_new_pack_has_at_least_half_of_its_entries() {
    for names in [&["a"][..], &["a", "b"]] {
        for is_listed in [false, true] {
            let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
            if is_listed {
                project.run_build();
            }
            project.write_file("dist/mod.vpk", encode_text_pack(names));
            assert_backed_up(&project, "mod.vpk");
        }
    }
}

#[test]
fn a_pack_that_vpkbuild_made_for_an_unrelated_project_is_refused_and_left_by_clean() {
    let foreign_files = build_unrelated_split_pack();
    let project = TestProject::with_assets(SPLIT_MANIFEST, 40);
    project.write_files("dist", &foreign_files);
    project.expect_success("clean");
    assert_same_files(&project.read_files("dist"), &foreign_files);

    assert_refused_unless_forced(&project, "mod_dir.vpk");
    assert_same_files(&project.read_files("dist/.vpkbuild-backup/1"), &foreign_files);
}

#[test]
fn foreign_archives_copied_over_listed_ones_are_backed_up() {
    let foreign_files = build_unrelated_split_pack();
    let project = TestProject::new(SPLIT_MANIFEST, &["content/a.txt"]);
    project.run_build();
    project.write_files("dist", &foreign_files);
    project.rename_path("dist/mod_dir.vpk", "../mod_dir.vpk");
    project.run_build();
    assert!(project.read_file("dist/.vpkbuild-backup/1/mod_000.vpk") == foreign_files["mod_000.vpk"]);
    assert!(project.read_file("dist/mod_001.vpk") == foreign_files["mod_001.vpk"]);
    assert_eq!(project.list_entries("dist/mod_dir.vpk"), ["a.txt"]);
}

#[test]
fn an_unlisted_archive_that_no_directory_file_references_is_refused() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
    project.write_file("dist/mod_000.vpk", "foreign");
    assert_refused_unless_forced(&project, "mod_000.vpk");
}

#[test]
fn a_file_named_like_an_unused_archive_is_left() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
    project.write_file("dist/mod_099.vpk", "foreign");
    project.run_build();
    project.expect_success("clean");
    assert_eq!(project.list_files("dist"), ["mod_099.vpk"]);
}

#[test]
fn an_edited_or_truncated_output_is_backed_up() {
    for path in ["mod_dir.vpk", "mod_001.vpk", "sound/set3/file3.wav"] {
        for is_truncated in [false, true] {
            let project =
                TestProject::with_assets(&format!("{SPLIT_MANIFEST}[[pack.loose]]\nmatch = 'sound'"), 30);
            project.run_build();
            let output = format!("dist/{path}");
            let bytes = project.read_file(&output);
            if is_truncated {
                project.write_file(&output, &bytes[..50]);
            } else {
                project.flip_byte(&output, bytes.len() - 1);
            }
            assert_backed_up(&project, path);
        }
    }
}

#[test]
fn an_edited_loose_copy_is_backed_up_when_its_source_changes_too() {
    let project = create_loose_project();
    project.run_build();
    project.write_file("dist/maps/a.bsp", "edited");
    project.write_file("content/maps/a.bsp", "recompiled");
    assert_backed_up(&project, "maps/a.bsp");
}

#[test]
fn an_unlisted_file_at_a_loose_path_is_refused() {
    for has_built in [false, true] {
        let project = create_loose_project();
        if has_built {
            project.run_build();
        }
        project.write_file("content/maps/b.bsp", "source");
        project.write_file("dist/maps/b.bsp", "foreign");
        assert_refused_unless_forced(&project, "maps/b.bsp");
    }
}

#[test]
fn a_loose_copy_whose_list_was_lost_is_backed_up() {
    let project = create_loose_project();
    project.run_build();
    project.remove_path("dist/.vpkbuild-outputs");
    project.write_file("content/maps/a.bsp", "recompiled");
    assert_backed_up(&project, "maps/a.bsp");
}

#[test]
fn outputs_whose_list_was_lost_are_backed_up() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 30);
    project.run_build();
    let before = project.read_outputs();
    project.remove_path("dist/.vpkbuild-outputs");
    project.remove_path(".vpkbuild");
    project.flip_byte(&get_asset_path(0), 0);
    project.run_build();
    project.assert_equals_clean_build();

    let after = project.read_outputs();
    let mut replaced = before;
    replaced.retain(|path, bytes| after[path] != *bytes);
    assert_eq!(replaced.len(), 2);
    assert_same_files(&project.read_files("dist/.vpkbuild-backup/1"), &replaced);
}

#[test]
fn a_backup_is_reported_even_with_quiet_and_does_not_fail_strict() {
    let project = create_loose_project();
    project.run_build();
    project.write_file("dist/maps/a.bsp", "first");
    let output = project.expect_success("build -q --strict");
    assert_eq!(output.stdout, "");
    output.assert_output_contains("dist/.vpkbuild-backup/1");

    project.write_file("dist/maps/a.bsp", "second");
    let backups = project.run_build()["backups"].take();
    assert_eq!(count_items(&backups), 1);
    assert_eq!(parse_path(&backups[0]["from"]), "dist/maps/a.bsp");
    assert_eq!(parse_path(&backups[0]["to"]), "dist/.vpkbuild-backup/2/maps/a.bsp");
    assert_eq!(count_items(&project.run_build()["backups"]), 0);
}

#[test]
fn backups_are_never_overwritten_or_deleted() {
    let project = create_loose_project();
    let mut expected = FileMap::new();
    for index in 1..=3 {
        let text = format!("edit {index}");
        project.run_build();
        project.write_file("dist/maps/a.bsp", &text);
        expected.insert(format!("dist/.vpkbuild-backup/{index}/maps/a.bsp"), text.into());
        project.run_build();
        project.expect_success("build --force");
        project.expect_success("clean");
        assert_same_files(&project.read_backups(), &expected);
    }

    // A gap in the numbering must not lead to the reuse of a directory that exists.
    project.remove_path("dist/.vpkbuild-backup/1");
    project.run_build();
    project.write_file("dist/maps/a.bsp", "edit 4");
    project.run_build();
    let mut contents = Vec::from_iter(project.read_backups().into_values());
    contents.sort();
    assert_eq!(contents, [b"edit 2", b"edit 3", b"edit 4"]);
}

#[test]
fn a_backup_is_in_the_output_directory_of_its_loose_rule() {
    let project = TestProject::new(
        &format!("{SINGLE_MANIFEST}{LOOSE_RULE}to = 'game'"),
        &["content/a.txt", "content/maps/a.bsp"],
    );
    project.write_file("game/maps/a.bsp", "foreign");
    project.expect_success("build --force");
    assert_same_files(
        &project.read_backups(),
        &[("game/.vpkbuild-backup/1/maps/a.bsp".into(), "foreign".into())].into(),
    );
}

#[test]
fn a_dry_run_or_a_failed_build_makes_no_backup() {
    let project = create_loose_project();
    project.write_file("dist/maps/a.bsp", "foreign");
    assert_eq!(
        count_items(&project.expect_success("--dry-run --force --json").parse_json()["packs"][0]["backups"]),
        1
    );
    project.write_file("dist/mod.vpk", encode_unrelated_pack());
    project.expect_success("--dry-run --force");
    project.expect_error("build", "would-overwrite");
    assert_eq!(project.list_files("dist"), ["maps/a.bsp", "mod.vpk"]);
    assert_eq!(project.read_file("dist/maps/a.bsp"), b"foreign");
}

#[test]
fn a_loose_path_can_change_between_file_and_directory() {
    let project = create_loose_project();
    project.run_build();
    for path in ["content/maps/a.bsp/nested/b.txt", "content/maps/a.bsp"] {
        project.remove_path("content/maps/a.bsp");
        project.write_file(path, "new");
        project.expect_failure("--check");
        project.run_build();
        project.assert_equals_clean_build();
    }
    project.assert_no_backups();
}

#[test]
fn a_directory_with_a_foreign_file_at_an_output_path_is_an_error() {
    for path in ["dist/mod.vpk", "dist/maps/a.bsp"] {
        let project = create_loose_project();
        project.write_file(format!("{path}/foreign.txt"), "foreign");
        let before = project.read_files("dist");
        for args in ["build", "build --force"] {
            project.expect_error(args, "would-overwrite").assert_output_contains(path);
            assert_same_files(&project.read_files("dist"), &before);
        }
    }
}

#[test]
#[cfg(unix)]
fn a_fifo_at_an_output_path_is_an_error() {
    use std::os::unix::fs::FileTypeExt;
    for path in ["dist/mod_dir.vpk", "dist/mod_000.vpk", "dist/maps/a.bsp"] {
        for is_listed in [false, true] {
            let project = TestProject::new(
                &format!("{SPLIT_MANIFEST}{LOOSE_RULE}"),
                &["content/a.txt", "content/maps/a.bsp"],
            );
            if is_listed {
                project.run_build();
                project.remove_path(path);
            }
            project.create_fifo(path);
            for args in ["build --json", "build --json --force"] {
                run_with_timeout(&mut project.create_command(args))
                    .assert_error_kind("would-overwrite")
                    .assert_output_contains(path);
            }
            run_with_timeout(&mut project.create_command("clean"));
            assert!(project.resolve_path(path).metadata().unwrap().file_type().is_fifo());
        }
    }
}

#[test]
fn a_loose_directory_that_holds_other_sources_is_an_error() {
    let files = ["content/a.txt", "content/maps/a.bsp", "content/extra/b.txt"];
    let project = TestProject::new(&format!("{SINGLE_MANIFEST}{LOOSE_RULE}to = 'content/extra'"), &files);
    let before = project.read_files("content");
    for args in ["build", "build --force"] {
        project.expect_error(args, "source").assert_output_contains("content/extra");
        assert_same_files(&project.read_files("content"), &before);
    }

    project.remove_path("content/extra");
    project.run_build();
    project.assert_builds_nothing();
    assert_eq!(project.list_entries("dist/mod.vpk"), ["a.txt"]);
    project.write_file("content/extra/b.txt", "added later");
    project.expect_error("build", "source").assert_output_contains("content/extra");
}

#[test]
fn a_depfile_is_never_written_over_an_input() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "content/b.txt"]);
    let before = project.read_inputs();
    for path in ["content/a.txt", "vpkbuild.toml"] {
        project
            .expect_error(&format!("build --force --depfile {path}"), "source")
            .assert_output_contains(path);
        assert_same_files(&project.read_inputs(), &before);
    }
}

#[test]
fn clean_removes_outputs_and_cache_and_nothing_else() {
    for has_cache in [true, false] {
        let project =
            TestProject::with_assets(&format!("{SPLIT_MANIFEST}[[pack.loose]]\nmatch = 'sound'"), 20);
        project.write_file("dist/sound/foreign.wav", "foreign");
        let mut expected = project.read_files(".");
        project.run_build();
        let edited_path = "dist/sound/set3/file3.wav";
        project.write_file(edited_path, "edited");
        expected.insert(edited_path.into(), b"edited".into());
        if !has_cache {
            project.remove_path(".vpkbuild");
        }

        let before = project.read_files(".");
        let planned = project
            .expect_success("clean --dry-run --json")
            .assert_output_contains("dist/mod_dir.vpk")
            .parse_json();
        assert_same_files(&project.read_files("."), &before);
        let report = project.expect_success("clean --json").parse_json();
        assert_eq!(report, planned);
        assert_eq!(parse_paths(&report["left"]), [edited_path]);
        assert_same_files(&project.read_files("."), &expected);
        assert!(!project.has_path(".vpkbuild") && !project.has_path("dist/sound/set2"));
    }
}

#[test]
fn clean_leaves_a_foreign_pack_at_a_listed_path() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.run_build();
    project.write_file("dist/mod.vpk", encode_unrelated_pack());
    assert_eq!(parse_paths(&project.expect_success("clean --json").parse_json()["left"]), ["dist/mod.vpk"]);
    assert_eq!(project.read_file("dist/mod.vpk"), encode_unrelated_pack());
}

#[test]
#[cfg(unix)]
fn a_read_only_output_directory_is_an_io_error() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "dist/other"]);
    let set_mode = |path, mode| {
        std::fs::set_permissions(project.resolve_path(path), PermissionsExt::from_mode(mode)).unwrap()
    };
    set_mode("dist", 0o555);
    set_mode("..", 0o755);
    // Root ignores permissions, and the user `nobody` may lack access to the target directory.
    let is_root = project.resolve_path("dist").metadata().unwrap().uid() == 0;
    let mut command = project.create_command("");
    if is_root {
        // A copy made by this process could fail to start with ETXTBSY, as other test threads fork.
        let status = std::process::Command::new("cp")
            .arg(command.get_program())
            .arg(project.resolve_path("../vpkbuild"))
            .status();
        assert!(status.unwrap().success());
        command = std::process::Command::new(project.resolve_path("../vpkbuild"));
        command.current_dir(project.resolve_path(".")).uid(65534);
    }
    run_process(command.arg("--json")).assert_error_kind("io").assert_output_contains("dist");
    set_mode("dist", 0o755);
}

#[test]
#[cfg(windows)]
fn an_output_that_a_game_has_open_is_an_error_and_is_unchanged() {
    for name in ["mod_dir.vpk", "mod_001.vpk", "mod_004.vpk"] {
        let project = TestProject::with_assets(SPLIT_MANIFEST, 40);
        project.run_build();
        let before = project.read_files("dist");
        let handle = open_without_delete_sharing(project.resolve_path("dist").join(name));
        project.assert_builds_nothing();
        project.write_manifest(&SPLIT_MANIFEST.replace("8KiB", "20KiB"));
        project.expect_error("", "output-busy").assert_output_contains(&format!("dist/{name}"));
        assert_same_files(&project.read_files("dist"), &before);
        drop(handle);
        project.run_build();
        project.assert_equals_clean_build();
    }
}

#[test]
fn a_copy_into_a_source_that_does_not_exist_yet_is_an_error() {
    let manifest = format!(
        "{SINGLE_MANIFEST}{LOOSE_RULE}[[pack]]\noutput = 'b.vpk'\nsources = ['dist/mod.vpk', 'dist/maps']"
    );
    let project = TestProject::new(&manifest, &["content/a.txt", "content/maps/a.bsp"]);
    project.expect_error("build", "source").assert_output_contains("dist/maps/a.bsp");
    assert!(!project.has_path("dist"));
}

#[test]
fn a_depfile_target_that_is_a_source_is_an_error() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "content/b.txt"]);
    project.expect_error("build --depfile mod.d --depfile-target content/a.txt", "source");
    project.run_build();
    assert_eq!(project.read_entries("dist/mod.vpk").len(), 2);
}
