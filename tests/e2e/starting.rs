//! `init`, `pack`, and help.

use crate::support::*;

#[test]
fn init_writes_a_manifest_that_packs_only_game_content() {
    for (files, args, pack, expected) in [
        (
            &["materials/a.vmt", "README.md", "tools/x.py", "_base/b.res"][..],
            "",
            "dist/project.vpk",
            &["_base/b.res", "materials/a.vmt"][..],
        ),
        (&["My Mod/Sound/a.wav", "scripts/build.sh"], "", "dist/project.vpk", &["sound/a.wav"]),
        (&["addons/a/addoninfo.txt", "addons/b/addoninfo.txt"], "", "dist/addons-b.vpk", &["addoninfo.txt"]),
        (
            &["info.vdf", "resource/a.res", "resource/fonts/a.ttf"],
            "",
            "dist/project.vpk",
            &["info.vdf", "resource/a.res"],
        ),
        (&["panorama/a.vxml_c"], "--game deadlock", "dist/project/pak01_dir.vpk", &["panorama/a.vxml_c"]),
        (
            &["weapons/models/a.vmdl_c"],
            "--game cs2",
            "dist/project/pak01_dir.vpk",
            &["weapons/models/a.vmdl_c"],
        ),
        (&["cfg/a.cfg", "maps/a.bsp"], "--game csgo", "dist/project/pak01_dir.vpk", &["cfg/a.cfg"]),
        (&["cfg/a.cfg", "node_modules/a/a.js", "build-1.log"], "", "dist/project.vpk", &["cfg/a.cfg"]),
    ] {
        let project = TestProject::with_files(files);
        project.expect_success(&format!("init {args}"));
        project.expect_success("--strict");
        assert_eq!(project.list_entries(pack), expected);
    }
}

#[test]
fn init_works_in_an_empty_directory_and_never_overwrites() {
    let project = TestProject::empty();
    project.expect_success("init --game TF2");
    project.write_file("content/scripts/a.txt", "");
    project.expect_success("");
    project.expect_failure("init").assert_output_contains("vpkbuild.toml");
}

#[test]
fn pack_needs_no_manifest_and_is_incremental() {
    let project = TestProject::with_assets(SINGLE_MANIFEST, 20);
    let expected = project.build_clean_copy().remove("mod.vpk").unwrap();
    project.remove_path("vpkbuild.toml");
    project.expect_success("pack content/");
    assert_eq!(project.read_file("content.vpk"), expected);
    assert_eq!(project.expect_success("pack content --json").parse_json()["packs"][0]["files_read"], 0);
    assert!(!project.has_path(".vpkbuild"));
    run_process(project.create_command("pack . --check").current_dir(project.resolve_path("content")))
        .assert_exit_code(0);
}

#[test]
fn a_command_may_follow_its_options() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/x.txt"]);
    project.expect_success("--out-dir clean");
    assert!(project.has_path("clean/dist/mod.vpk"), "an option's value is not a command");
    project.expect_success("-f vpkbuild.toml --out-dir clean clean");
    assert!(!project.has_path("clean/dist/mod.vpk"));
}

#[test]
fn directory_arguments_without_a_command_are_packed() {
    let project = TestProject::with_files(&["my mod.v2/a.txt", "other/b.txt"]);
    run_process(
        project
            .create_command("")
            .args([project.resolve_path("my mod.v2"), project.resolve_path("other")])
            .current_dir(project.resolve_path("..")),
    )
    .assert_exit_code(0);
    assert_eq!(
        (project.list_entries("my mod.v2.vpk"), project.list_entries("other.vpk")),
        (vec!["a.txt".into()], vec!["b.txt".into()])
    );
}

#[test]
fn pack_takes_valves_flags() {
    let project = TestProject::with_files(&["pak01/a.txt"]);
    for index in 0..3 {
        project.write_file(format!("pak01/{index}.bik"), generate_bytes([index], 600_001));
    }
    project.expect_success("keygen me");
    project.expect_success("keygen other");
    project.expect_error("pack -M -K me.privatekey.vdf -k other.publickey.vdf pak01", "key");
    project.expect_success("pack -P -M -c 1 -a 4096 -K me.privatekey.vdf -k me.publickey.vdf pak01");
    assert!(project.has_path("pak01_002.vpk") && !project.has_path("pak01_003.vpk"));
    project.expect_success("verify pak01_dir.vpk --key me.publickey.vdf");
    assert_eq!(project.expect_success("list pak01_dir.vpk a.txt --json").parse_json()[0]["offset"], 602_112);

    project.expect_success("pack pak01 --vpk-version 1 -o old.vpk");
    assert_eq!(project.expect_success("info old.vpk --json").parse_json()["header"]["version"], 1);
    project.expect_success("pack pak01 --game l4d2 -o addon.vpk").assert_output_contains("pak01_dir.vpk");
    project.run_command("pack pak01 -M -o one.vpk").assert_exit_code(2).assert_output_contains("one_dir.vpk");
    project.expect_success("-M -c 1 pak01");
    project.expect_error("pack nothing", "source").assert_output_contains("nothing");
}

#[test]
fn every_command_has_help_with_an_example_and_completes() {
    let project = TestProject::empty();
    let help = project.expect_success("--help").stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert_eq!(commands.len(), 15);
    let script = project.expect_success("completions powershell").stdout;
    for command in commands {
        project
            .expect_success(&format!("{command} --help"))
            .assert_output_contains(&format!("\n  vpkbuild {command} "));
        assert!(script.contains(&format!("vpkbuild;{command}")));
    }
    project.run_command("biuld").assert_exit_code(2).assert_output_contains("'build'");
}

#[test]
fn a_pack_name_takes_precedence_over_a_directory_name() {
    let project = TestProject::new(&SINGLE_MANIFEST.replace("'content'", "'mod'"), &["mod/a.txt"]);
    project.expect_success("mod");
    assert!(project.has_path("dist/mod.vpk") && !project.has_path("mod.vpk"));
}
