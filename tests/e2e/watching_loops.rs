//! `watch` never rebuilds or scans without end.

use crate::support::*;

#[test]
fn a_run_command_that_writes_a_source_stops_the_watcher() {
    for args in ["watch --run", "watch --poll --run"] {
        let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
        let script = if cfg!(windows) { r"echo x>> content\runs.txt" } else { "echo x >> content/runs.txt" };
        run_with_timeout(project.create_command(args).arg(script))
            .assert_exit_code(1)
            .assert_output_contains("every build changes the source content/runs.txt");
        project.read_entries("dist/mod.vpk");
    }
}

#[test]
#[cfg(unix)]
fn a_background_job_that_adds_sources_stops_the_watcher() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    run_with_timeout(
        project.create_command("watch --json --run").arg("(sleep 0.04; mktemp content/copy.XXXXXX) &"),
    )
    .assert_exit_code(1)
    .assert_output_contains(r#""event":"stopped""#);
}

#[test]
#[cfg(unix)]
fn output_that_is_redirected_into_a_source_stops_the_watcher() {
    // With the limit, every build fails with a new size in its message.
    for limit in ["", "max_size = '1B'"] {
        let project = TestProject::new(&(SINGLE_MANIFEST.replace("content", ".") + limit), &["a.txt"]);
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"exec "$0" watch > watch.log 2>&1"#, env!("CARGO_BIN_EXE_vpkbuild")]);
        run_with_timeout(shell.current_dir(project.resolve_path("."))).assert_exit_code(1);
        let log = String::from_utf8(project.read_file("watch.log")).unwrap();
        assert!(log.contains("every build changes the source watch.log"), "{log}");
    }
}

#[test]
fn a_program_that_writes_throughout_many_builds_is_no_loop() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    let mut watch = WatchProcess::start(&project, "");
    let is_done = std::sync::atomic::AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // The limit ends the thread if the test fails.
            for index in (0..3000).take_while(|_| !is_done.load(std::sync::atomic::Ordering::Relaxed)) {
                project.write_file("../next", index.to_string());
                project.rename_path("../next", "content/a.txt");
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        });
        for _ in 0..30 {
            watch.wait_for_event("built");
        }
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    watch.assert_rebuilds_after(|_| {});
}

#[test]
#[cfg(target_os = "linux")]
fn an_unreadable_directory_causes_one_scan_and_is_watched_once_it_is_readable() {
    use std::fs::{File, Permissions, set_permissions};
    use std::os::unix::fs::PermissionsExt;

    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "content/private/b.txt"]);
    let set_mode =
        |mode| set_permissions(project.resolve_path("content/private"), Permissions::from_mode(mode));
    set_mode(0).unwrap();
    // Root reads any directory unless it loses these capabilities.
    let mut command = std::process::Command::new("setpriv");
    if std::fs::read_dir(project.resolve_path("content/private")).is_ok() {
        command.arg("--bounding-set=-dac_override,-dac_read_search");
    }
    command
        .args([env!("CARGO_BIN_EXE_vpkbuild"), "watch", "-v", "--json"])
        .current_dir(project.resolve_path("."));
    let log = File::create(project.resolve_path("../log")).unwrap();
    let mut watch = WatchProcess::spawn_with_stderr(&project, &mut command, log.into());
    std::thread::sleep(std::time::Duration::from_millis(300));

    set_mode(0o755).unwrap();
    watch.wait_for_event("built");
    project.write_file("content/private/b.txt", "edited");
    assert_eq!(watch.wait_for_event("built")["changes"]["changed"][0], "private/b.txt");
    let log = String::from_utf8(project.read_file("../log")).unwrap();
    assert_eq!(log.matches("events were lost").count(), 1, "{log}");
}
