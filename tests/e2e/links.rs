//! Outputs that are links, or are below one. Symlink tests are Unix-only: Wine 8 cannot create symlinks.

use crate::support::*;

const LOOSE_RULE: &str = "[[pack.loose]]\nmatch = 'maps'\n";

fn create_project() -> TestProject {
    TestProject::new(&format!("{SINGLE_MANIFEST}{LOOSE_RULE}"), &["content/a.txt", "content/maps/a.bsp"])
}

#[test]
fn a_source_with_a_hard_link_at_an_output_path_is_never_modified() {
    for (source, output) in [
        ("content/a.txt", "dist/mod.vpk"),
        ("content/a.txt", "dist/maps/a.bsp"),
        ("content/maps/a.bsp", "dist/maps/a.bsp"),
    ] {
        let project = create_project();
        project.run_build();
        project.remove_path(output);
        std::fs::hard_link(project.resolve_path(source), project.resolve_path(output)).unwrap();
        let before = project.read_inputs();
        // Replacing the link and refusing it are both safe.
        for args in ["build", "build --force", "clean"] {
            let output = project.run_command(args);
            assert!(matches!(output.exit_code, Some(0 | 1)), "{output:#?}");
            assert_same_files(&project.read_inputs(), &before);
        }
    }
}

#[test]
fn a_hard_link_to_an_output_keeps_the_old_bytes() {
    for output in ["dist/mod.vpk", "dist/maps/a.bsp"] {
        let project = create_project();
        project.run_build();
        let before = project.read_file(output);
        std::fs::hard_link(project.resolve_path(output), project.resolve_path("../released")).unwrap();
        project.flip_byte("content/a.txt", 0);
        project.flip_byte("content/maps/a.bsp", 0);
        project.run_build();
        assert_eq!(project.read_file("../released"), before);
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
#[cfg(unix)]
fn no_source_is_deleted_through_a_symlink_that_replaced_an_output() {
    for (link, target) in [("dist/maps", "../content/maps"), ("dist/maps/a.bsp", "../../content/maps/a.bsp")]
    {
        for args in ["clean", "build", "build --force"] {
            let project = create_project();
            project.run_build();
            project.remove_path(link);
            project.create_symlink(link, target);
            if args != "clean" {
                project.write_manifest(&format!("{SINGLE_MANIFEST}exclude = 'maps'"));
            }
            let before = project.read_inputs();
            project.expect_success(args);
            assert_same_files(&project.read_inputs(), &before);
        }
    }
}

#[test]
#[cfg(unix)]
fn no_source_is_deleted_through_a_symlink_that_replaced_a_loose_rules_directory() {
    for args in ["clean", "build"] {
        let project = TestProject::new(
            &format!("{SINGLE_MANIFEST}{LOOSE_RULE}to = 'dist/game'"),
            &["content/a.txt", "content/maps/a.bsp"],
        );
        project.run_build();
        project.remove_path("dist/game");
        project.create_symlink("dist/game", "../content");
        project.write_manifest(SINGLE_MANIFEST);
        let before = project.read_inputs();
        project.expect_success(args);
        assert_same_files(&project.read_inputs(), &before);
    }
}

#[test]
#[cfg(unix)]
fn nothing_is_deleted_through_a_symlink_that_replaced_a_listed_directory() {
    for args in ["clean", "build"] {
        let project = create_project();
        project.run_build();
        project.rename_path("dist/maps", "../archived");
        project.create_symlink("dist/maps", "../../archived");
        project.write_manifest(SINGLE_MANIFEST);
        project.expect_success(args);
        assert_eq!(project.list_files("../archived"), ["a.bsp"]);
    }
}

#[test]
#[cfg(unix)]
fn an_output_that_resolves_to_an_input_or_into_a_source_is_an_error_even_with_force() {
    for (link, target) in [
        ("dist/mod.vpk", "../content/a.txt"),
        ("dist/mod.vpk", "../vpkbuild.toml"),
        ("dist/mod.vpk", "../key"),
        ("dist/mod.vpk", "../base.vpk"),
        ("dist/maps", "../content/maps"),
        ("dist/maps", "../content"),
        ("dist/maps/a.bsp", "../../content/maps/a.bsp"),
        ("dist/maps/a.bsp", "../../content/a.txt"),
    ] {
        let project = create_project();
        project.write_manifest(&format!(
            "{}sign_key = 'key'\n{LOOSE_RULE}",
            SINGLE_MANIFEST.replace("'content'", "['base.vpk', 'content']")
        ));
        project.write_file("key", PRIVATE_KEY);
        project.write_file("base.vpk", encode_unrelated_pack());
        project.create_symlink(link, target);
        let before = project.read_inputs();
        for args in ["build --json", "build --json --force"] {
            let output = project.run_command(args);
            assert_same_files(&project.read_inputs(), &before);
            // The manifest's validation may already reject a pack that is its own source.
            if target != "../base.vpk" || output.exit_code != Some(2) {
                output.assert_error_kind("source");
            }
        }
        project.run_command("clean");
        assert_same_files(&project.read_inputs(), &before);
    }
}

#[test]
#[cfg(unix)]
fn a_pack_is_written_through_a_symlink_with_its_archives_beside_the_target() {
    for (manifest, name) in [(SINGLE_MANIFEST, "mod.vpk"), (SPLIT_MANIFEST, "mod_dir.vpk")] {
        let project = TestProject::with_assets(manifest, 20);
        let link = format!("dist/{name}");
        project.write_file("../game/gameinfo.txt", "foreign");
        project.create_symlink(&link, format!("../../game/{name}"));
        // The link dangles in the first build only.
        for _ in 0..2 {
            project.flip_byte(&get_asset_path(0), 0);
            project.run_build();
            assert!(project.resolve_path(&link).is_symlink());
            assert_same_files(
                &project.read_entries(&format!("../game/{name}")),
                &project.read_files("content"),
            );
            assert_eq!(project.list_outputs(), [""; 0]);
            project.expect_success("--check");
        }
        assert!(project.has_path("../game/.vpkbuild-outputs"));
        project.expect_success("clean");
        assert_eq!(project.list_files("../game"), ["gameinfo.txt"]);
        assert!(project.resolve_path(&link).is_symlink());
    }
}

#[test]
#[cfg(unix)]
fn a_foreign_pack_at_a_symlinks_target_is_refused() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.write_file("game/mod.vpk", encode_unrelated_pack());
    project.create_symlink("dist/mod.vpk", "../game/mod.vpk");
    project.expect_error("build", "would-overwrite");
    assert_eq!(project.read_file("game/mod.vpk"), encode_unrelated_pack());
    project.expect_success("build --force");
    assert_eq!(project.read_file("game/.vpkbuild-backup/1/mod.vpk"), encode_unrelated_pack());
    assert_eq!(project.list_entries("game/mod.vpk"), ["a.txt"]);
}

#[test]
#[cfg(unix)]
fn a_loose_file_is_written_and_removed_through_a_symlink() {
    for (link, target) in [("dist/maps", "../game/maps"), ("dist/maps/a.bsp", "../../game/maps/a.bsp")] {
        let project = create_project();
        project.write_file("game/maps/foreign.bsp", "foreign");
        project.create_symlink(link, target);
        for text in ["compiled", "recompiled"] {
            project.write_file("content/maps/a.bsp", text);
            project.run_build();
            assert!(project.resolve_path(link).is_symlink());
            assert_eq!(project.read_file("game/maps/a.bsp"), text.as_bytes());
            project.expect_success("--check");
        }
        project.remove_path("content/maps");
        project.run_build();
        assert_eq!(project.list_files("game"), ["maps/foreign.bsp"]);
    }
}

#[test]
#[cfg(unix)]
fn the_output_directory_can_be_a_symlink() {
    let project = create_project();
    project.write_file("../game/gameinfo.txt", "foreign");
    project.create_symlink("dist", "../game");
    project.run_build();
    project.flip_byte("content/a.txt", 0);
    project.remove_path(".vpkbuild");
    project.run_build();
    assert_eq!(project.list_files("../game"), [".vpkbuild-outputs", "gameinfo.txt", "maps/a.bsp", "mod.vpk"]);
    project.expect_success("clean");
    assert_eq!(project.list_files("../game"), ["gameinfo.txt"]);
}

#[test]
#[cfg(unix)]
fn a_symlink_loop_at_an_output_path_is_an_error() {
    let project = create_project();
    project.create_symlink("dist/mod.vpk", "mod.vpk");
    run_with_timeout(&mut project.create_command("build"))
        .assert_exit_code(1)
        .assert_output_contains("dist/mod.vpk");
}

#[test]
#[cfg(unix)]
fn a_depfile_is_never_written_through_a_symlink_to_a_source() {
    let project = create_project();
    project.create_symlink("dist/mod.d", "../content/a.txt");
    project.expect_error("build --depfile dist/mod.d", "source");
    assert_eq!(project.read_file("content/a.txt"), b"content/a.txt");
}

#[test]
#[cfg(unix)]
fn an_output_directory_can_be_moved_and_replaced_by_a_symlink() {
    for (directory, keeps_cache) in [("dist", true), ("dist", false), ("fonts", true), ("fonts", false)] {
        let manifest = format!("{SINGLE_MANIFEST}loose = [{{ match = '*.ttf', to = 'fonts' }}]");
        let project = TestProject::new(&manifest, &["content/a.txt", "content/a.ttf"]);
        project.run_build();
        project.rename_path(directory, "moved");
        project.create_symlink(directory, "moved");
        if !keeps_cache {
            project.remove_path(".vpkbuild");
        }
        project.write_file("content/a.txt", "edited");
        project.write_file("content/a.ttf", "edited");
        run_with_timeout(&mut project.create_command("build")).assert_exit_code(0);
        assert_eq!(project.read_entries("dist/mod.vpk")["a.txt"], b"edited");
        assert_eq!(project.read_file("fonts/a.ttf"), b"edited");
        run_with_timeout(&mut project.create_command("clean")).assert_exit_code(0);
        assert_eq!(project.list_files("moved"), [""; 0]);
    }
}
