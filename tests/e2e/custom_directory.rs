//! Outputs in a game's `custom/`.

use crate::games::format_manifest;
use crate::support::*;

const FILES: [&str; 3] = ["content/scripts/a.txt", "content/resource/a.ttf", "content/maps/a.bsp"];
const LOOSE_RULE: &str = "[[pack.loose]]\nmatch = ['*.ttf', '*.bsp']\n";

/// Expects an error of `check`, and returns its help.
#[track_caller]
fn expect_check_error(project: &TestProject, args: &str, check: &str) -> String {
    let error = project.expect_error(args, "check").parse_json()["errors"][0].take();
    assert_eq!(error["check"], check, "{error:#}");
    error["help"].as_str().unwrap().to_owned()
}

/// The text in `help` from `start` through the next `end`.
fn extract_setting<'a>(help: &'a str, start: &str, end: char) -> &'a str {
    let text = &help[help.find(start).unwrap()..];
    &text[..=start.len() + text[start.len()..].find(end).unwrap()]
}

#[test]
fn loose_files_that_would_stop_the_game_are_an_error_whose_help_fixes_it() {
    for (output, args) in
        [("tf/custom/mod.vpk", ""), ("tf/Custom/mod_dir.vpk", ""), ("mod.vpk", "--out-dir tf/custom")]
    {
        let manifest = format_manifest("tf2", output) + LOOSE_RULE;
        let project = TestProject::new(&manifest, &FILES);
        let help = expect_check_error(&project, args, "custom-root");
        assert_eq!(project.list_files("tf"), [""; 0]);
        project.write_manifest(&(manifest + extract_setting(&help, "to = \"", '"')));
        project.expect_success(&format!("--strict {args}"));
        assert!(project.list_files("tf").iter().any(|path| path.ends_with("ustom/mod_files/resource/a.ttf")));
    }
}

#[test]
fn every_way_to_create_a_content_directory_in_custom_is_reported() {
    for manifest in [
        format_manifest("tf2", "dist/mod.vpk") + LOOSE_RULE + "to = 'tf/custom'",
        format_manifest("tf2", "dist/mod.vpk") + LOOSE_RULE + "to = 'tf/custom/Resource/fonts'",
        format_manifest("tf2", "tf/custom/sound/mod.vpk") + LOOSE_RULE,
        SINGLE_MANIFEST.replace("dist", "tf/custom") + LOOSE_RULE,
    ] {
        let project = TestProject::new(&manifest, &FILES);
        project.write_file("tf/gameinfo.txt", "");
        expect_check_error(&project, "", "custom-root");
    }
    let manifest = format_manifest("tf2", "custom/mod.vpk") + "loose = [{ match = 'cfg' }]";
    let project = TestProject::new(&manifest, &["content/scripts/a.txt", "content/cfg/a.cfg"]);
    assert_eq!(project.expect_success("--json").parse_json()["warnings"][0]["check"], "custom-root");
}

#[test]
fn other_directories_named_custom_are_not_checked() {
    let files = ["content/scripts/a.txt", "content/sound/custom/models/a.wav"];
    for manifest in [
        format_manifest("tf2", "dist/mod.vpk"),
        format_manifest("portal2", "custom/mod.vpk"),
        SINGLE_MANIFEST.replace("dist", "custom"),
    ] {
        TestProject::new(&(manifest + "loose = [{ match = '*.wav' }]"), &files).expect_success("--strict");
    }
    let manifest =
        format_manifest("tf2", "custom/maps/dist/mod.vpk").replace("'content'", "'custom/maps/content'");
    TestProject::new(&manifest, &["custom/maps/content/a.txt"]).expect_success("--strict");
}

#[test]
fn the_help_for_fonts_and_maps_is_safe_to_follow() {
    for (output, file, check, expected_copy) in [
        ("custom/mod_dir.vpk", "resource/a.ttf", "font", "custom/mod_files/resource/a.ttf"),
        ("dist/mod.vpk", "maps/a.bsp", "map", "dist/mod_files/maps/a.bsp"),
    ] {
        let manifest = format_manifest("tf2", output);
        let project = TestProject::new(&manifest, &["content/scripts/a.txt", &format!("content/{file}")]);
        let help = expect_check_error(&project, "--strict", check);
        let [globs, to] = [extract_setting(&help, "match = [", ']'), extract_setting(&help, "to = \"", '"')];
        project.write_manifest(&format!("{manifest}[[pack.loose]]\n{globs}\n{to}"));
        project.expect_success("--strict");
        assert!(project.has_path(expected_copy));
    }
    let project = TestProject::new(&format_manifest("sdk2013", "mygame/pak_dir.vpk"), &FILES[..2]);
    project.write_file("mygame/gameinfo.txt", "");
    assert!(!expect_check_error(&project, "", "font").contains("to ="));
}

#[test]
fn an_entry_that_a_split_pack_would_unmount_is_an_error() {
    let split_manifest = format_manifest("tf2", "custom/mod_dir.vpk");
    let dark_manifest = format_manifest("tf2", "custom/mod-dark.vpk");
    for (manifest, existing_file, unmounted) in [
        (
            split_manifest.clone() + "loose = [{ match = 'b.txt', to = 'custom/mod-files' }]",
            None,
            "mod-files",
        ),
        (split_manifest.clone() + &dark_manifest, None, "mod-dark.vpk"),
        (split_manifest.clone(), Some("custom/MOD2/cfg/a.cfg"), "MOD2"),
        (dark_manifest, Some("custom/mod_dir.vpk"), "mod-dark.vpk"),
    ] {
        let project = TestProject::new(&manifest, &["content/a.txt", "content/b.txt"]);
        if let Some(path) = existing_file {
            project.write_file(path, "another mod's");
        }
        expect_check_error(&project, "", "custom-prefix");
        project.expect_failure("").assert_output_contains(&format!("  {unmounted}\n"));
        project.write_manifest(&format!("{manifest}\n[defaults]\nallow = 'custom-prefix'"));
        project.expect_success("--strict");
    }
}

#[test]
fn stale_outputs_archives_and_other_mods_conflicts_are_not_errors() {
    let rule = format!("{LOOSE_RULE}to = 'custom/mod-files'");
    let project = TestProject::new(&(format_manifest("tf2", "custom/mod.vpk") + &rule), &FILES);
    for path in ["other_dir.vpk", "other-dark.vpk", "mod.txt", "mod_zebra.vpk"] {
        project.write_file(format!("custom/{path}"), "another mod's");
    }
    project.expect_success("--strict");
    project.write_manifest(&(format_manifest("tf2", "custom/mod_dir.vpk") + &rule.replace('-', "_")));
    for _is_cached in [false, true] {
        project.expect_success("--strict");
    }
    assert!(!project.has_path("custom/mod.vpk") && !project.has_path("custom/mod-files"));
}

#[test]
fn the_manifest_from_init_is_valid_in_custom_even_if_it_is_split() {
    let project = TestProject::with_files(&FILES);
    project.expect_success("init --game tf2");
    let manifest = String::from_utf8(project.read_file("vpkbuild.toml")).unwrap();
    project.write_manifest(&manifest.replace("dist/", "custom/").replace(".vpk", "_dir.vpk"));
    project.expect_success("--strict");
    assert!(project.has_path("custom/project_files/maps/a.bsp"));
}

#[test]
fn a_pack_in_a_subdirectory_of_custom_is_reported() {
    let project = TestProject::new(&format_manifest("tf2", "dist/mod.vpk"), &["content/scripts/a.txt"]);
    let help = expect_check_error(&project, "--strict --out-dir tf/custom", "custom-root");
    assert!(help.contains("`output` directly in"), "{help}");
}
