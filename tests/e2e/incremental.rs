//! Only what changed is written, and nothing is ever stale.

use std::time::{Duration, SystemTime};

use crate::support::*;

#[test]
fn a_no_op_build_writes_no_output() {
    for manifest in [SINGLE_MANIFEST, SPLIT_MANIFEST] {
        let project = TestProject::with_assets(
            &format!("{manifest}[[pack.preload]]\nmatch = '*.vmt'\nbytes = 500"),
            60,
        );
        project.run_build();
        assert_eq!(project.assert_builds_nothing()["files_read"], 0);

        for index in 0..60 {
            project.set_mtime(&get_asset_path(index), SystemTime::now() - Duration::from_secs(60));
        }
        project.wait_for_racy_window();
        assert_eq!(project.assert_builds_nothing()["files_read"], 60);
        assert_eq!(project.assert_builds_nothing()["files_read"], 0);

        project.remove_path(".vpkbuild");
        project.assert_builds_nothing();
        assert_eq!(project.assert_builds_nothing()["files_read"], 0);
        assert_eq!(project.expect_success("--rehash --json").parse_json()["packs"][0]["files_read"], 60);
    }
}

#[test]
fn an_edit_reads_one_file_and_takes_the_rest_from_the_old_pack() {
    let project =
        TestProject::with_assets(&format!("{SPLIT_MANIFEST}[[pack.preload]]\nmatch = '*'\nbytes = 50"), 200);
    project.run_build();
    let before = project.get_output_mtimes();
    project.flip_byte(&get_asset_path(7), 60);
    let report = project.run_build();
    assert_eq!(report["files_read"], 1);
    assert!(report["bytes_reused"].as_u64() > Some(0));
    assert_eq!(project.get_output_mtimes().iter().filter(|(name, time)| before[*name] != **time).count(), 2);
    project.assert_equals_clean_build();
}

#[test]
fn a_random_change_writes_about_one_archive() {
    let project = TestProject::with_assets(&SPLIT_MANIFEST.replace("8KiB", "48KiB"), 1000);
    assert!(project.run_build()["archives"].as_u64() >= Some(20));
    let mut random = fastrand::Rng::with_seed(1);
    let mut archive_count = 0;
    let change_count = get_iteration_count(60, 600) as usize;
    for change in 0..change_count {
        let old = get_asset_path(change * 1000 / change_count);
        match change % 3 {
            0 => project.remove_path(&old),
            1 => project.write_file(&old, generate_bytes(&old, random.usize(1..2000))),
            _ => project.write_file(
                get_asset_path(1000 + random.usize(..9000)),
                generate_bytes(&old, random.usize(1..2000)),
            ),
        }
        archive_count += count_items(&project.run_build()["written"]) - 1;
    }
    let mean = archive_count as f64 / change_count as f64;
    println!("{mean:.3} archives per change");
    assert!(mean <= 1.25, "{mean}");
    project.assert_equals_clean_build();
}

#[test]
fn a_renumbered_archive_is_renamed_and_not_rewritten() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 200);
    project.run_build();
    project.write_file("content/media/intro.bik", generate_bytes("intro", 9000));
    let report = project.run_build();
    assert_eq!(count_items(&report["written"]), 2);
    assert!(count_items(&report["renamed"]) > 0);
    project.assert_equals_clean_build();
}

/// Uses the real racy window of 3 s.
#[test]
fn an_edit_with_the_same_size_and_time_is_rebuilt() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    let count_files_read = || {
        run_process(project.create_command("--json").env_remove("VPKBUILD_RACY_WINDOW_NS"))
            .assert_exit_code(0)
            .parse_json()["packs"][0]["files_read"]
            .take()
    };
    assert_eq!([count_files_read(), count_files_read()], [1, 1], "a new stamp is not trusted");
    std::thread::sleep(Duration::from_millis(3100));
    assert_eq!([count_files_read(), count_files_read()], [1, 0]);

    let time = project.get_mtime("content/a.txt");
    project.write_file("content/a.txt", "CONTENT/A.TXT");
    project.set_mtime("content/a.txt", time);
    count_files_read();
    assert_eq!(project.read_entries("dist/mod.vpk")["a.txt"], b"CONTENT/A.TXT");
}

#[test]
fn two_files_swapped_by_rename_are_rebuilt() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "content/b.txt"]);
    project.set_mtime("content/b.txt", project.get_mtime("content/a.txt"));
    project.wait_for_racy_window();
    project.run_build();
    project.rename_path("content/a.txt", "swap");
    project.rename_path("content/b.txt", "content/a.txt");
    project.rename_path("swap", "content/b.txt");
    project.run_build();
    assert_eq!(project.read_entries("dist/mod.vpk")["a.txt"], b"content/b.txt");
}

#[test]
fn a_file_replaced_100_times_grows_neither_outputs_nor_cache() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
    let get_total_size = || {
        project
            .read_files("dist")
            .values()
            .chain(project.read_files(".vpkbuild").values())
            .map(Vec::len)
            .sum::<usize>()
    };
    project.run_build();
    let before = get_total_size();
    for iteration in 0..100u8 {
        project.write_file(get_asset_path(0), generate_bytes([iteration], 100));
        assert_eq!(project.run_build()["changes"]["changed"][0], get_asset_path(0)["content/".len()..]);
    }
    assert!(get_total_size() <= before + 32, "{before} grew to {}", get_total_size());
    project.assert_equals_clean_build();
}

#[test]
fn stale_archives_are_removed_when_a_pack_shrinks_or_stops_being_split() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 100);
    project.run_build();
    project.remove_path("content/materials");
    project.remove_path(".vpkbuild");
    assert!(count_items(&project.run_build()["removed"]) > 0);
    project.assert_equals_clean_build();
    for (manifest, names) in [
        (SINGLE_MANIFEST.to_owned(), ["mod.vpk"]),
        (SPLIT_MANIFEST.replace("'8KiB'", "false"), ["mod_dir.vpk"]),
    ] {
        project.write_manifest(SPLIT_MANIFEST);
        project.run_build();
        project.assert_equals_clean_build();
        project.write_manifest(&manifest);
        project.run_build();
        assert_eq!(project.list_outputs(), names);
    }
}

#[test]
fn dry_run_and_check_report_the_plan_and_write_nothing() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 60);
    project.expect_success("--dry-run").assert_output_contains("dist/mod_dir.vpk");
    project.expect_failure("--check");
    assert!(!project.has_path("dist") && !project.has_path(".vpkbuild"));
    project.run_build();
    project.expect_success("--check");

    project.flip_byte(&get_asset_path(3), 0);
    let before = project.read_files(".");
    let planned = project.expect_failure("--check --json").parse_json()["packs"][0]["written"].take();
    assert_same_files(&project.read_files("."), &before);
    assert_eq!(project.run_build()["written"], planned);
}

#[test]
fn the_report_gives_the_reason_for_each_archive() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 60);
    assert_eq!(project.run_build()["written"][0]["reason"], "missing");
    project.flip_byte(&get_asset_path(3), 0);
    assert_eq!(project.run_build()["written"][0]["changed"][0], "sound/set3/file3.wav");
    project.remove_path(&get_asset_path(3));
    assert_eq!(project.run_build()["written"][0]["removed"][0], "sound/set3/file3.wav");
    project.flip_byte("dist/mod_001.vpk", 0);
    let written = project.run_build()["written"].take();
    assert_eq!(count_items(&written), 1);
    assert_eq!(written[0]["reason"], "differs");
    project.write_manifest(&format!("{SPLIT_MANIFEST}align = 16"));
    assert_eq!(project.run_build()["written"][0]["reason"], "layout");
}

#[test]
fn outputs_and_cache_restored_into_a_fresh_clone_write_nothing() {
    let manifest = format!("{SPLIT_MANIFEST}[[pack.loose]]\nmatch = 'sound'");
    let original = TestProject::with_assets(&manifest, 60);
    let clone = TestProject::empty();
    original.run_build();
    clone.write_files(".", &original.read_files("."));
    assert!(clone.assert_builds_nothing()["changes"].is_object(), "the cache is found at its new path");
}
