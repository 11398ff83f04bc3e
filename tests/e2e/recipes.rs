//! The manifests in docs/recipes.md, and the shipped example, built as they are printed.

use crate::support::*;

fn get_recipe(index: usize) -> &'static str {
    include_str!("../../docs/recipes.md").split("```toml\n").nth(index).unwrap().split("```").next().unwrap()
}

#[test]
fn ten_tf2_addons_from_shared_overlays() {
    let project = TestProject::new(
        get_recipe(1),
        &[
            "shared/cfg/base.cfg",
            "shared/materials/a.psd",
            "overlays/dark/resource/a.res",
            "overlays/quiet/sound/a.wav",
        ],
    );
    let sources = get_recipe(1).split('"').filter(|text| text.starts_with("addons/"));
    for directory in sources {
        project.write_file(format!("{directory}/cfg/base.cfg"), directory);
    }
    project.expect_success("--strict");
    assert_eq!(project.list_outputs().len(), 10);
    assert_eq!(project.list_entries("dist/minimal.vpk"), ["cfg/base.cfg", "resource/a.res", "sound/a.wav"]);
    assert_eq!(project.read_entries("dist/minimal.vpk")["cfg/base.cfg"], b"addons/minimal");
}

#[test]
fn a_signed_sdk_2013_game_patches_scripts_without_touching_textures() {
    let files = [
        "scripts/a.txt",
        "resource/a.res",
        "resource/a.ttf",
        "materials/a.vmt",
        "materials/a.vtf",
        "models/a.mdl",
        "maps/a.bsp",
        "gameinfo.txt",
    ];
    let project = TestProject::new(get_recipe(2), &[]);
    for file in files {
        project.write_file(format!("game/{file}"), file);
    }
    let run_signed_build = || {
        run_process(project.create_command("--strict --json").env("MYGAME_KEY", PRIVATE_KEY))
            .assert_exit_code(0)
            .parse_json()["packs"][0]
            .take()
    };
    assert_eq!(run_signed_build()["archives"], 3);
    assert!(
        ["resource/a.ttf", "maps/a.bsp", "gameinfo.txt"]
            .iter()
            .all(|file| project.has_path(&format!("dist/mygame/{file}")))
    );
    assert!(
        project.expect_success("info dist/mygame/mygame_pak_dir.vpk --json").parse_json()["signature"]
            .is_object()
    );
    project.expect_success("verify dist/mygame/mygame_pak_dir.vpk");
    project.write_file("game/scripts/a.txt", "balance");
    let written = run_signed_build()["written"].take();
    assert_eq!((count_items(&written), &written[0]["size"]), (2, &("balanceresource/a.res".len()).into()));
}

#[test]
fn an_l4d2_game_directory_keeps_its_maps_and_sounds_loose() {
    let files = [
        "src/materials/a.vmt",
        "src/resource/a.res",
        "src/models/a.mdl",
        "src/sound/a.wav",
        "src/maps/a.vmf",
        "compiled/a.bsp",
        "compiled/a.nav",
        "compiled/a.log",
    ];
    let project = TestProject::new(get_recipe(3), &files);
    project.expect_success("--strict");
    assert_eq!(
        project.list_outputs(),
        ["maps/a.bsp", "maps/a.nav", "pak01_000.vpk", "pak01_dir.vpk", "sound/a.wav"]
            .map(|path| format!("mycampaign/{path}"))
    );
    let info = project.expect_success("info dist/mycampaign/pak01_dir.vpk --json").parse_json();
    assert_eq!(info["header"]["version"], 1);
    assert_eq!(count_items(&info["entries"]), 3);
}

#[test]
fn the_shipped_example_builds_without_warnings() {
    let project = TestProject::empty();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mymod");
    run_process(project.create_command("--strict --out-dir . --cache-dir cache -f").arg(example))
        .assert_exit_code(0);
    assert!(project.list_entries("dist/mymod_dir.vpk").contains(&"materials/mymod/crate.vmt".into()));
}
