//! `watch`. These tests wait on its events, never on the clock.

use std::io::Write;

use serde_json::json;

use crate::support::*;

const PACK: &str = "dist/mod_dir.vpk";

fn save_by_rename(project: &TestProject, path: &str, text: &str) {
    project.write_file(format!("{path}.tmp"), text);
    project.rename_path(&format!("{path}.tmp"), path);
}

#[test]
fn a_save_is_one_build_that_reads_one_file() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 100);
    let mut watch = WatchProcess::start(&project, "");
    save_by_rename(&project, &get_asset_path(4), "saved");
    let report = watch.wait_for_event("built");
    assert_eq!(
        (&report["changes"]["changed"], &report["files_read"]),
        (&json!([get_asset_path(4)["content/".len()..]]), &json!(1))
    );
    watch.assert_rebuilds_after(|project| project.flip_byte(&get_asset_path(5), 0));
}

#[test]
fn directories_can_be_created_moved_and_deleted() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 40);
    let mut watch = WatchProcess::start(&project, "");
    watch.assert_rebuilds_after(|project| project.write_file("content/new/deep/er/a.txt", "a"));
    watch.assert_rebuilds_after(|project| project.rename_path("content/new", "content/materials/moved"));
    watch.assert_rebuilds_after(|project| {
        project.write_file("content/materials/moved/deep/er/a.txt", "edited after the move")
    });
    watch.assert_rebuilds_after(|project| project.rename_path("content/models", "outside"));
    watch.assert_rebuilds_after(|project| project.rename_path("outside", "content/.hidden"));
    watch.assert_rebuilds_after(|project| project.rename_path("content/.hidden", "content/Models"));
    watch.assert_rebuilds_after(|project| project.rename_path("content/Models", "content/models"));
    watch.assert_rebuilds_after(|project| project.remove_path("content/materials"));
}

#[test]
fn a_source_root_can_be_deleted_and_recreated() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
    let mut watch = WatchProcess::start(&project, "");
    project.remove_path("content");
    while watch.wait_for_event("failed")["error"]["kind"] != "source" {}
    project.read_entries(PACK);
    watch.assert_rebuilds_after(|project| project.write_file("content/recreated/a.txt", "a"));
    watch.assert_rebuilds_after(|project| project.write_file("content/recreated/a.txt", "edited"));
}

#[test]
#[cfg(unix)]
fn an_edit_to_a_symlink_target_is_detected() {
    let project = TestProject::new(
        &SPLIT_MANIFEST.replace("'content'", "['content', { from = 'store', exclude = '*' }]"),
        &["store/x/a.txt"],
    );
    project.create_symlink("content/directory", "../store/x");
    project.create_symlink("content/file.txt", "../store/x/a.txt");
    let mut watch = WatchProcess::start(&project, "");
    save_by_rename(&project, "store/x/a.txt", "edited");
    assert_eq!(watch.wait_for_event("built")["changes"]["changed"], json!(["file.txt", "directory/a.txt"]));
    watch.assert_rebuilds_after(|project| project.create_symlink("content/again", "file.txt"));
    watch.assert_rebuilds_after(|project| {
        project.write_file("store/b.txt", "another target");
        project.create_symlink("store/next", "../store/b.txt");
        project.rename_path("store/next", "content/file.txt");
    });
}

#[test]
fn source_packs_lists_and_keys_are_watched() {
    let manifest = SPLIT_MANIFEST
        .replace("'content'", "['content', 'base/a.vpk', { list = 'listed/files' }]")
        + "sign_key = 'keys/key'";
    let project =
        TestProject::new(&manifest, &["content/a.txt", "listed/b.txt", "listed/c.txt", "base/a/d.txt"]);
    project.write_file("listed/files", "b.txt");
    project.write_file("keys/key", PRIVATE_KEY);
    project.expect_success("pack base/a");
    project.expect_success("keygen other");
    let mut watch = WatchProcess::start(&project, "");
    project.write_file("base/a/d.txt", "repacked");
    project.expect_success("pack base/a");
    while watch.wait_for_event("built")["changes"]["changed"] != json!(["d.txt"]) {}
    save_by_rename(&project, "listed/files", "b.txt\nc.txt");
    assert_eq!(watch.wait_for_event("built")["changes"]["added"], json!(["c.txt"]));
    save_by_rename(&project, "listed/c.txt", "edited");
    assert_eq!(watch.wait_for_event("built")["changes"]["changed"], json!(["c.txt"]));
    project.rename_path("other.privatekey.vdf", "keys/key");
    watch.wait_for_event("built");
    project.expect_success("verify dist/mod_dir.vpk --key other.publickey.vdf");
}

#[test]
fn outputs_cache_and_excluded_files_trigger_no_build() {
    let manifest = "[[pack]]\noutput = 'content/out/mod_dir.vpk'\nsources = 'content'\nexclude = '*.log'";
    let project = TestProject::new(manifest, &["content/a.txt", "content/old.log", "content/.git/HEAD"]);
    let log = std::fs::File::create(project.resolve_path("log")).unwrap();
    let mut command = project.create_command("watch -v --json --cache-dir content/cache");
    let mut watch = WatchProcess::spawn_with_stderr(&project, &mut command, log.into());
    // A build that writes nothing emits no event, so only the log shows it.
    let count_builds =
        || String::from_utf8(project.read_file("log")).unwrap().matches("planned the layout").count();
    let before = count_builds();

    for iteration in 0..5 {
        for path in ["content/new.log", "content/.git/HEAD", "content/a.txt~", "notes.txt"] {
            project.write_file(path, "ignored");
        }
        project.write_file("../next", iteration.to_string());
        project.rename_path("../next", "content/a.txt");
        assert_eq!(watch.wait_for_event("built")["changes"]["changed"], json!(["a.txt"]));
    }
    drop(watch);
    assert_eq!(count_builds() - before, 5);
}

#[test]
fn a_burst_of_changes_is_debounced() {
    let project = TestProject::with_assets(SINGLE_MANIFEST, 10);
    let mut watch = WatchProcess::start(&project, "");
    watch.assert_rebuilds_after(|project| {
        for index in 0..3000 {
            project.write_file(format!("content/export{}/{index}.vtf", index % 10), "exported");
        }
    });
    assert!(watch.count_events("built") <= 30, "{} builds", watch.count_events("built"));
}

#[test]
#[cfg(any(windows, target_os = "linux"))]
fn a_file_is_not_published_until_its_writer_closes_it() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
    let mut watch = WatchProcess::start(&project, "");
    let mut file = std::fs::File::create(project.resolve_path("content/growing.bik")).unwrap();
    file.write_all(b"first").unwrap();
    save_by_rename(&project, &get_asset_path(0), "saved meanwhile");
    let error = watch.wait_for_event("waiting")["error"].take();
    assert!(error["message"].as_str().unwrap().ends_with("growing.bik is still being written"), "{error}");
    file.write_all(b" second").unwrap();
    drop(file);
    assert_eq!(watch.wait_for_event("built")["changes"]["added"], json!(["growing.bik"]));
    assert_eq!(watch.count_events("built"), 1);
    assert_eq!(project.read_entries(PACK)["growing.bik"], b"first second");
}

#[test]
#[cfg(any(windows, target_os = "linux"))]
fn an_unfinished_file_delays_only_the_packs_that_read_it() {
    let manifest = "pack = [{ output = 'a.vpk', sources = 'a' }, { output = 'b.vpk', sources = 'b' }]";
    let project = TestProject::new(manifest, &["a/a.txt", "b/b.txt"]);
    let mut watch = WatchProcess::start(&project, "");
    let mut file = std::fs::File::create(project.resolve_path("a/growing.bik")).unwrap();
    file.write_all(b"first").unwrap();
    save_by_rename(&project, "b/b.txt", "edited");
    assert_eq!(watch.wait_for_event("built")["name"], "b");
    drop(file);
    assert_eq!(watch.wait_for_event("built")["name"], "a");
}

#[test]
fn a_file_that_stays_open_is_packed_completely() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
    let mut watch = WatchProcess::start(&project, "");
    let mut file = std::fs::File::create(project.resolve_path("content/growing.bik")).unwrap();
    file.write_all(b"the first part").unwrap();
    watch.wait_until_idle();
    watch.assert_rebuilds_after(move |_| {
        for part in 0..200 {
            file.write_all(&generate_bytes([part], 10_000)).unwrap();
        }
    });
}

#[test]
fn strict_fails_once_a_glob_has_no_match() {
    let manifest = "defaults.exclude = '*.psd'
        pack = [{ output = 'dist/a.vpk', sources = 'a' }, { output = 'dist/b.vpk', sources = 'b' }]";
    let project = TestProject::new(manifest, &["a/a.txt", "a/a.psd", "b/b.txt"]);
    let mut watch = WatchProcess::start(&project, "--strict");
    project.remove_path("a/a.psd");
    assert_eq!(watch.wait_for_event("failed")["error"]["check"], "unmatched-glob");
    project.write_file("a/a.psd", "restored");
    assert_eq!(watch.wait_for_event("built")["name"], "b");
}

#[test]
fn a_deleted_loose_copy_is_restored() {
    let manifest = format!("{SPLIT_MANIFEST}[[pack.loose]]\nmatch = 'maps'\nto = 'game/mod'");
    let project = TestProject::new(&manifest, &["content/a.txt", "content/maps/sub/a.bsp"]);
    let mut watch = WatchProcess::start(&project, "");
    let mut assert_restored = |change: &dyn Fn()| {
        change();
        assert_eq!(count_items(&watch.wait_for_event("built")["copied"]), 1);
        project.expect_success("--check");
    };
    assert_restored(&|| project.remove_path("game/mod/maps/sub/a.bsp"));
    // Wine does not report a directory's move.
    if cfg!(unix) {
        assert_restored(&|| project.rename_path("game/mod/maps", "../moved"));
        assert_restored(&|| project.remove_path("game/mod/maps/sub/a.bsp"));
    }
}

#[test]
fn the_manifest_is_reloaded_and_an_invalid_one_leaves_the_pack() {
    let project = TestProject::new(SPLIT_MANIFEST, &["content/a.txt", "more/b.txt"]);
    let mut watch = WatchProcess::start(&project, "");
    let before = project.read_files("dist");
    save_by_rename(&project, "vpkbuild.toml", "[[pack]]\nouptut = 1");
    assert_eq!(watch.wait_for_event("manifest-failed")["error"]["location"]["line"], 2);
    assert_same_files(&project.read_files("dist"), &before);

    save_by_rename(&project, "vpkbuild.toml", &SPLIT_MANIFEST.replace("'content'", "['content', 'more']"));
    assert_eq!(watch.wait_for_event("built")["changes"]["added"], json!(["b.txt"]));
    save_by_rename(&project, "more/b.txt", "edited");
    assert_eq!(watch.wait_for_event("built")["changes"]["changed"], json!(["b.txt"]));
}

#[test]
fn a_failed_build_leaves_the_pack_and_watching_continues() {
    let project = TestProject::new(&format!("{SPLIT_MANIFEST}game = 'tf2'"), &["content/a.txt"]);
    let mut watch = WatchProcess::start(&project, "");
    project.write_file("content/font.ttf", "");
    assert_eq!(watch.wait_for_event("failed")["error"]["check"], "font");
    assert_eq!(project.list_entries(PACK), ["a.txt"]);
    watch.assert_rebuilds_after(|project| project.remove_path("content/font.ttf"));
    assert_eq!(watch.count_events("failed"), 1);
}

#[test]
fn a_deleted_output_is_rebuilt() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    let mut watch = WatchProcess::start(&project, "");
    project.remove_path("dist/mod_001.vpk");
    assert_eq!(watch.wait_for_event("built")["written"][0]["reason"], "missing");
    project.expect_success("--check");
    watch.assert_rebuilds_after(|project| project.remove_path(PACK));
}

#[test]
#[cfg(any(windows, feature = "fault-injection"))]
fn a_sharing_violation_is_reported_once_and_retried() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    let mut watch = WatchProcess::spawn(
        &project,
        project.create_command("watch --json").env("VPKBUILD_SHARING_VIOLATION", "../locked"),
    );
    #[cfg(windows)]
    let game = open_without_delete_sharing(project.resolve_path(PACK));
    #[cfg(unix)]
    project.write_file("../locked", "");
    project.flip_byte(&get_asset_path(0), 0);
    while watch.wait_for_event("waiting")["error"]["kind"] != "output-busy" {}
    watch.received_events.clear();
    save_by_rename(&project, &get_asset_path(1), "saved while the game runs");
    project.expect_failure("--check");

    #[cfg(windows)]
    drop(game);
    #[cfg(unix)]
    project.remove_path("../locked");
    watch.wait_for_event("built");
    assert!(watch.received_events.iter().all(|event| event["error"]["kind"] != "output-busy"));
    watch.assert_rebuilds_after(|_| {});
}

#[test]
fn run_gets_the_changed_outputs_as_text() {
    let project =
        TestProject::new("[[pack]]\noutput = 'a&echo $(b) 1.vpk'\nsources = 'content'", &["content/a.txt"]);
    project.expect_success("");
    let script = if cfg!(windows) {
        "set VPKBUILD_CHANGED> ..\\changed"
    } else {
        r#"echo "$VPKBUILD_CHANGED" > ../changed"#
    };
    let mut watch = WatchProcess::spawn(&project, project.create_command("watch --json --run").arg(script));
    assert!(!project.has_path("../changed"), "nothing was published");
    save_by_rename(&project, "content/a.txt", "edited");
    assert_eq!(watch.wait_for_event("ran")["ok"], true);
    let changed = String::from_utf8(project.read_file("../changed")).unwrap();
    assert!(
        changed
            .lines()
            .any(|line| line.ends_with(project.resolve_path("a&echo $(b) 1.vpk").to_str().unwrap())),
        "{changed}"
    );
}

#[test]
fn run_gets_every_changed_output_in_a_file() {
    let manifest = format!("{SINGLE_MANIFEST}[[pack.loose]]\nmatch = 'maps'");
    let project = TestProject::new(&manifest, &["content/a.txt", "content/maps/a&b %path%.bsp"]);
    // More bytes of paths than a variable holds under `cmd`.
    for index in 0..200 {
        project.write_file(format!("content/maps/{index:040}.bsp"), "");
    }
    let script = if cfg!(windows) {
        r#"type "%VPKBUILD_CHANGED_FILE%" > ..\changed"#
    } else {
        r#"cat "$VPKBUILD_CHANGED_FILE" > ../changed"#
    };
    let _watch = WatchProcess::spawn(&project, project.create_command("watch --json --run").arg(script));
    let changed = String::from_utf8(project.read_file("../changed")).unwrap();
    assert_eq!(changed.lines().count(), 202);
    assert!(changed.lines().all(|line| std::path::Path::new(line).is_file()), "{changed}");
}

#[test]
fn a_failing_run_command_does_not_stop_watching() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 4);
    let mut watch = WatchProcess::spawn(&project, project.create_command("watch --json --run").arg("exit 3"));
    watch.assert_rebuilds_after(|_| {});
    assert_eq!(watch.wait_for_event("ran")["ok"], false);
    watch.assert_rebuilds_after(|_| {});
}

#[test]
fn polling_detects_source_and_manifest_changes() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    let mut watch = WatchProcess::start(&project, "--poll");
    watch.assert_rebuilds_after(|project| project.remove_path("content/sound"));
    save_by_rename(&project, "vpkbuild.toml", &format!("{SPLIT_MANIFEST}version = 1"));
    watch.wait_for_event("reloaded");
    watch.assert_rebuilds_after(|_| {});
}

#[test]
#[cfg(unix)]
fn ctrl_c_exits_cleanly_and_saves_the_cache() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    let mut watch = WatchProcess::start(&project, "");
    assert!(
        std::process::Command::new("sh")
            .arg("-c")
            .arg(format!("kill -INT {}", watch.child.id()))
            .status()
            .unwrap()
            .success()
    );
    assert!(watch.child.wait().unwrap().success());
    assert_eq!(project.assert_builds_nothing()["files_read"], 0);
}

#[test]
fn watch_stress_of_random_file_operations_equals_a_clean_build() {
    let project = TestProject::with_assets(&format!("{SPLIT_MANIFEST}[[pack.loose]]\nmatch = 'set4'"), 100);
    project.write_file("content/anchor.txt", "so that the pack is never empty");
    let mut watch = WatchProcess::start(&project, "");
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..get_iteration_count(30, 500) {
        // Short bursts update the snapshot incrementally, which is the path under test.
        watch.assert_rebuilds_after(|project| {
            for _ in 0..random.usize(1..200) {
                let [file, other] =
                    [(); 2].map(|()| project.resolve_path(get_asset_path(random.usize(..200))));
                let directory = file.parent().unwrap();
                let other_directory = other.parent().unwrap();
                _ = match random.u8(..20) {
                    0 => std::fs::remove_dir_all(directory),
                    1 => std::fs::rename(directory, other_directory.join("nested")),
                    2 => std::fs::rename(directory, other_directory),
                    3..6 => std::fs::remove_file(&file),
                    6..9 => std::fs::rename(&file, &other),
                    _ => std::fs::create_dir_all(directory).and_then(|()| {
                        std::fs::write(&file, generate_bytes([random.u8(..)], random.usize(..3000)))
                    }),
                };
            }
        });
    }
}

#[test]
fn removing_a_refused_file_triggers_a_build() {
    let project = TestProject::new(SPLIT_MANIFEST, &["content/a.txt", "dist/mod_000.vpk"]);
    let mut watch = WatchProcess::start(&project, "");
    project.rename_path("dist/mod_000.vpk", "../foreign");
    watch.wait_for_event("built");
}
