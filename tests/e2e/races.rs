//! Concurrent builds, sources that change during a build, and unreliable timestamps.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, SystemTime};

use crate::support::*;

#[test]
fn many_builds_and_a_watcher_share_one_output() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 60);
    let mut watch = WatchProcess::start(&project, "");
    thread::scope(|scope| {
        for worker in 0..4 {
            let project = &project;
            scope.spawn(move || {
                for iteration in 0..get_iteration_count(5, 200) as usize {
                    project.write_file(
                        format!("{worker}.new"),
                        generate_bytes([iteration as u8], 500 + iteration * 3000 % 10_000),
                    );
                    project.rename_path(&format!("{worker}.new"), &get_asset_path(worker));
                    let output =
                        project.run_command(&format!("build --json --cache-dir cache{}", worker % 2));
                    if output.exit_code != Some(0) {
                        output.assert_error_kind("source-changed");
                    }
                }
            });
        }
    });
    watch.wait_until_idle();
    watch.stop();
    project.assert_equals_clean_build();
}

#[test]
fn a_source_that_is_rewritten_during_builds_never_gets_a_wrong_crc() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
    let is_done = AtomicBool::new(false);
    let size = 1 << 20;
    project.write_file("content/busy.bik", vec![0; size]);
    project.run_build();
    let runs = thread::scope(|scope| {
        scope.spawn(|| {
            for fill in (0..=255).cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                _ = std::fs::write(project.resolve_path("content/busy.bik"), vec![fill; size]);
                if fill % 8 == 0 {
                    _ = std::fs::remove_file(project.resolve_path("content/busy.bik"));
                }
            }
        });
        let runs: Vec<_> = (0..get_iteration_count(6, 200))
            .map(|_| (project.run_command(""), project.run_command("verify dist/mod_dir.vpk")))
            .collect();
        is_done.store(true, Ordering::Relaxed);
        runs
    });
    for (build, verify) in runs {
        assert!(
            build.exit_code == Some(0) || build.exit_code == Some(1) && build.stderr.contains("busy.bik"),
            "{build:#?}"
        );
        verify.assert_exit_code(0);
    }
    project.run_build();
    project.assert_equals_clean_build();
}

/// The library's progress events let a test change a file at a known point in each attempt.
#[test]
fn a_source_that_changes_is_retried_and_then_an_error() {
    use std::sync::atomic::AtomicU32;
    use vpkbuild::{BuildOptions, ErrorKind, Event, Project};
    for (max_changes, expected_kind) in [(1, None), (u32::MAX, Some(ErrorKind::SourceChanged))] {
        let project = TestProject::new(SINGLE_MANIFEST, &[]);
        project.write_sparse_file("content/big.bik", 9 << 20);
        let mut library_project =
            Project::open(project.resolve_path("vpkbuild.toml"), BuildOptions::default()).unwrap();
        let change_count = AtomicU32::new(0);
        let result = library_project.build(|event| {
            if matches!(event, Event::Progress { .. }) && change_count.load(Ordering::Relaxed) < max_changes {
                project.write_sparse_file(
                    "content/big.bik",
                    (9 << 20) + 1 + u64::from(change_count.fetch_add(1, Ordering::Relaxed)),
                );
            }
        });
        assert_eq!(result.as_ref().err().map(|error| error.kind()), expected_kind);
        match result {
            Ok(_) => project.assert_equals_clean_build(),
            Err(error) => {
                assert!(error.to_string().contains("big.bik") && project.list_files("dist").is_empty())
            }
        }
    }
}

#[test]
fn an_edit_is_detected_with_a_future_or_past_mtime() {
    let year = Duration::from_secs(365 * 24 * 3600);
    for time in [SystemTime::now() + year, SystemTime::now() - year, SystemTime::UNIX_EPOCH + year] {
        let project = TestProject::with_assets(SPLIT_MANIFEST, 10);
        project.set_mtime(&get_asset_path(0), time);
        project.wait_for_racy_window();
        project.run_build();
        assert_eq!(project.assert_builds_nothing()["files_read"], 0);
        project.flip_byte(&get_asset_path(0), 0);
        project.set_mtime(&get_asset_path(0), time);
        project.set_mtime("dist/mod_dir.vpk", time + year);
        project.run_build();
        project.assert_equals_clean_build();
    }
}

#[test]
fn packs_whose_files_would_collide_are_refused() {
    for other in ["dist/mod_dir.vpk", "dist/mod.vpk", "dist/../dist/MOD_dir.vpk"] {
        let project = TestProject::new(
            &format!("{SPLIT_MANIFEST}[[pack]]\noutput = '{other}'\nsources = 'content'"),
            &["content/a.txt"],
        );
        project.expect_error("", "usage").assert_output_contains("vpkbuild.toml:");
    }
}
