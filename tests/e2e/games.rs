//! Game profiles and named checks.

use crate::support::*;

pub fn format_manifest(game: &str, output: &str) -> String {
    format!("[[pack]]\noutput = '{output}'\nsources = 'content'\ngame = '{game}'\n")
}

#[test]
fn each_game_sets_its_version_split_size_and_vtx_copies() {
    let files = ["content/models/a.dx90.vtx", "content/models/b.dx90.vtx", "content/models/b.vtx"];
    for game in vpkbuild::game_names() {
        let project = TestProject::new(&format_manifest(game, "pak01_dir.vpk"), &files);
        project.expect_success("--strict");
        let version =
            project.expect_success("info pak01_dir.vpk --json").parse_json()["header"]["version"].take();
        assert_eq!(version == 1, ["l4d", "l4d2", "portal2", "alienswarm"].contains(&game), "{game}");
        assert_eq!(
            !project.has_path("pak01_000.vpk"),
            ["dota2", "deadlock", "cs2"].contains(&game),
            "{game}"
        );
        let entries = project.read_entries("pak01_dir.vpk");
        assert_eq!(entries["models/b.vtx"], files[2].as_bytes(), "{game}");
        if ["l4d", "portal2", "alienswarm"].contains(&game) {
            assert_eq!(entries["models/a.vtx"], files[0].as_bytes(), "{game}");
        } else {
            assert!(!entries.contains_key("models/a.vtx"), "{game}");
        }
    }
}

#[test]
fn a_split_source_2_pack_is_aligned() {
    let project = TestProject::new(
        &(format_manifest("dota2", "pak01_dir.vpk") + "split_size = '1MiB'"),
        &["content/a.txt", "content/b.txt"],
    );
    project.expect_success("");
    assert_eq!(project.expect_success("list pak01_dir.vpk --json").parse_json()[1]["offset"], 16);
}

#[test]
fn a_setting_that_the_game_cannot_load_is_an_error() {
    for (game, setting) in [
        ("portal2", "version = 2"),
        ("l4d2", "sign_key = 'key'"),
        ("cs2", "preload = [{ match = '*', bytes = 1 }]"),
    ] {
        TestProject::new(&(format_manifest(game, "pak01_dir.vpk") + setting), &[]).expect_error("", "usage");
    }
}

/// Inputs that violate each check: its name, whether it is an error, the game, the output and a file.
pub const CHECK_CASES: [(&str, bool, &str, &str, &str); 14] = [
    ("font", true, "tf2", "a.vpk", "resource/a.TTF"),
    ("map", false, "tf2", "a.vpk", "maps/a.bsp"),
    ("addoninfo", false, "l4d2", "a.vpk", "scripts/a.nut"),
    ("split-addon", true, "l4d2", "a_dir.vpk", "addoninfo.txt"),
    ("output-name", true, "l4d2", "a-1.2.vpk", "addoninfo.txt"),
    ("output-name", false, "deadlock", "a.vpk", "scripts/a.vdata_c"),
    ("output-name", false, "csgo", "3070244462.vpk", "scripts/a.txt"),
    ("non-ascii", false, "tf2", "a.vpk", "sound/é.wav"),
    ("source-art", false, "tf2", "a.vpk", "materials/a.psd"),
    ("nested-pack", false, "tf2", "a.vpk", "old.vpk"),
    ("nested-root", true, "tf2", "a.vpk", "mymod/materials/a.vmt"),
    ("nested-root", true, "tf2", "a.vpk", "weapons/models/a.mdl"),
    ("secret", true, "tf2", "a.vpk", "steam.env"),
    ("development-file", false, "tf2", "a.vpk", "client.pdb"),
];

#[test]
fn each_check_is_reported_and_can_be_allowed() {
    for (check, is_error, game, output, file) in CHECK_CASES {
        let project = TestProject::new(&format_manifest(game, output), &[&format!("content/{file}")]);
        project.expect_error("--strict", "check");
        assert!(!project.has_path(output), "{check}");
        for _is_cached in [false, true] {
            let document = project.run_command("--json").assert_exit_code(is_error.into()).parse_json();
            assert_eq!(document[if is_error { "errors" } else { "warnings" }][0]["check"], check);
        }
        project.write_manifest(&format!("{}allow = '{check}'", format_manifest(game, output)));
        assert_eq!(project.expect_success("--strict").stderr, "");
    }
}

#[test]
fn source_2_content_directories_and_workshop_names_are_accepted() {
    let project = TestProject::with_files(&["mod/characters/models/a.vmdl_c"]);
    for args in ["--game cs2 -o 3070244462.vpk", "--game dota2 -o 123_dir.vpk", "-o mod.vpk"] {
        assert_eq!(project.expect_success(&format!("pack mod --strict {args}")).stderr, "");
    }
    project
        .expect_error("pack . --game cs2 -o ../1.vpk", "check")
        .assert_output_contains("`mod` as the source");
}

#[test]
fn csgo_keeps_the_checks_of_source_1() {
    for (file, check) in [("content/a.ttf", "font"), ("content/a.vpk", "nested-pack")] {
        let project = TestProject::new(&format_manifest("csgo", "pak02_dir.vpk"), &[file]);
        assert_eq!(project.expect_error("--strict", "check").parse_json()["errors"][0]["check"], check);
    }
}

#[test]
fn a_stale_sound_cache_is_removed_only_when_sounds_change() {
    let project = TestProject::new(SPLIT_MANIFEST, &["content/sound/a.wav", "content/scripts/b.txt"]);
    project.run_build();
    project.write_file("dist/mod.vpk.sound.cache", "the game's");
    project.write_file("content/scripts/b.txt", "changed");
    project.run_build();
    assert!(project.has_path("dist/mod.vpk.sound.cache"));
    project.write_file("content/sound/a.wav", "changed");
    project.remove_path(".vpkbuild");
    project.run_build();
    assert!(!project.has_path("dist/mod.vpk.sound.cache"));
}
