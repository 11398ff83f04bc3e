//! The command lines of Valve's packer.

use crate::support::*;

#[test]
fn a_adds_listed_files_from_the_working_directory_and_keeps_other_entries() {
    let project = TestProject::with_files(&["materials/a.vmt", "sound/b.wav", "c.txt"]);
    project.write_file("lists/files.txt", "materials\\a.vmt\r\nsound/b.wav\r\n");
    project.expect_success("-M -c 100 a pak01 @lists/files.txt --strict");
    assert_eq!(project.list_entries("pak01_dir.vpk"), ["materials/a.vmt", "sound/b.wav"]);
    project.expect_success("-M -c 100 a pak01 @lists/files.txt --check");

    project.remove_path("sound");
    project.write_file("materials/a.vmt", "edited");
    project.expect_success("a pak01 c.txt materials\\a.vmt");
    let entries = project.read_entries("pak01_dir.vpk");
    assert_eq!(Vec::from_iter(entries.values()), [&b"c.txt"[..], b"edited", b"sound/b.wav"]);
    assert!(project.has_path("pak01_000.vpk") && !project.has_path("pak01.vpk"));
    project.assert_no_backups();
}

#[test]
fn a_keeps_the_version_of_another_tools_pack_and_backs_it_up() {
    let project = TestProject::with_files(&["new.txt"]);
    project.write_file("mod.vpk", encode_unrelated_pack());
    project.expect_success("a mod.vpk new.txt");
    assert_eq!(project.list_entries("mod.vpk"), ["foreign.txt", "new.txt", "sound/foreign.wav"]);
    assert_eq!(project.expect_success("info mod.vpk --json").parse_json()["header"]["version"], 1);
    assert_eq!(Vec::from_iter(project.read_backups().into_values()), [encode_unrelated_pack()]);
}

#[test]
fn a_failed_addition_leaves_the_pack() {
    let project = TestProject::with_files(&["a.txt", "../outside.txt"]);
    project.expect_success("a mod a.txt");
    let before = project.read_file("mod.vpk");
    project.expect_error("-M a mod a.txt", "usage");
    project.expect_error("a mod missing.txt", "source");
    project.expect_error("a mod ../outside.txt", "usage");
    assert_eq!(project.read_file("mod.vpk"), before);
}

#[test]
#[cfg(feature = "fault-injection")]
fn a_killed_addition_loses_no_entry() {
    let stride = get_iteration_count(if cfg!(windows) { 3 } else { 1 }, 1);
    for step in (0..).step_by(stride as usize) {
        let project = TestProject::with_files(&["a.txt", "b.txt"]);
        project.expect_success("-M a mod a.txt");
        project.remove_path("a.txt");
        let mut command = project.create_command("a mod b.txt -j1");
        let output = run_process(command.env("VPKBUILD_FAULT", format!("crash:{step}")));
        project.expect_success("a mod b.txt");
        assert_eq!(project.list_entries("mod_dir.vpk"), ["a.txt", "b.txt"], "step {step}");
        if output.exit_code == Some(0) {
            assert_eq!(project.list_files("."), [".vpkbuild-outputs", "b.txt", "mod_000.vpk", "mod_dir.vpk"]);
            return assert!(step > 5);
        }
    }
}

#[test]
fn k_adds_the_files_of_a_control_file_and_checksig_verifies_them() {
    let project = TestProject::with_files(&["build/a.txt"]);
    project.write_file("lists/control.txt", r#""build\a.txt" { "destpath" "scripts\a.txt" }"#);
    project.expect_success("generate_keypair key");
    project.expect_success("generate_keypair other");
    project.expect_success("-M -P -K key.privatekey.vdf -k key.publickey.vdf k pak01 lists/control.txt");
    assert_eq!(project.list_entries("pak01_dir.vpk"), ["scripts/a.txt"]);
    project.expect_success("-k key.publickey.vdf checksig pak01_dir.vpk");
    project.expect_failure("checksig pak01_dir.vpk -k other.publickey.vdf");
    project.expect_error("a pak01 build/a.txt", "key").assert_output_contains("lose its signature");
}

#[test]
fn l_lists_and_x_extracts_exactly_the_named_files() {
    let project = TestProject::with_files(&["mod/a[1].txt", "mod/a1.txt", "mod/d/a[1].txt", "mod/d/b.txt"]);
    project.expect_success("mod");
    assert_eq!(project.expect_success("l mod.vpk").stdout, project.expect_success("list mod.vpk").stdout);
    assert_eq!(project.expect_success("L mod.vpk").stdout, project.expect_success("list -l mod.vpk").stdout);
    project.remove_path("mod");
    project.expect_success("x mod.vpk ./a[1].txt d\\b.txt");
    let mut files = project.list_files(".");
    files.retain(|path| path.ends_with(".txt"));
    assert_eq!(files, ["a[1].txt", "d/b.txt"]);
}

#[test]
fn a_dropped_pack_is_extracted_beside_itself_but_not_into_sources() {
    let project = TestProject::with_files(&["downloads/mod/a.txt", "downloads/mod/b.txt"]);
    project.expect_success("downloads/mod");
    project.rename_path("downloads/mod/b.txt", "downloads/mod/c.txt");
    project.expect_failure("downloads/mod.vpk");
    assert_eq!(project.list_files("downloads/mod"), ["a.txt", "c.txt"]);
    project.remove_path("downloads/mod");
    project.write_file("other.vpk", encode_unrelated_pack());
    project.expect_success("downloads/mod.vpk other.vpk");
    assert!(project.has_path("other/foreign.txt"));
    assert_eq!(project.list_files("downloads/mod"), ["a.txt", "b.txt"]);
}

#[test]
fn directories_and_packs_named_like_commands_keep_their_meaning() {
    let project = TestProject::with_files(&["a/1.txt", "x/2.txt"]);
    project.expect_success("a -o other.vpk");
    project.expect_success("a x");
    assert!(project.has_path("a.vpk") && project.has_path("x.vpk"));
    project.write_manifest("[[pack]]\noutput = 'dist/l.vpk'\nsources = 'a'");
    project.expect_success("l");
    assert!(project.has_path("dist/l.vpk"));
}
