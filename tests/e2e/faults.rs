//! Crashes, kills, I/O errors and power losses, through the hooks of the `fault-injection` feature.

use std::time::{Duration, Instant};

use crate::support::*;

const RULES: &str = "[[pack.preload]]\nmatch = '*.vmt'\nbytes = 200\n[[pack.loose]]\nmatch = 'sound/set3'\n";
const CRASH_EXIT_CODE: i32 = 99;
const FOREIGN_PATHS: [&str; 3] = ["foreign.txt", "mod_099.vpk", "sound/set3/foreign.wav"];

/// Writes the manifest and sources of state 0 or 1, whichever state the project is in.
type ApplyState = fn(&TestProject, usize);

/// A project that tests switch between two states, with the outputs of a clean build of each.
struct TwoStateProject {
    project: TestProject,
    apply_state: ApplyState,
    /// The expected contents of `dist`, output lists and foreign files included.
    expected_files: [FileMap; 2],
    foreign_files: FileMap,
}

impl TwoStateProject {
    fn new(apply_state: ApplyState) -> Self {
        Self::with_foreign_files(apply_state, &FOREIGN_PATHS)
    }

    fn with_foreign_files(apply_state: ApplyState, foreign_paths: &[&str]) -> Self {
        let project = TestProject::empty();
        let foreign_files: FileMap = foreign_paths.iter().map(|&path| (path.into(), path.into())).collect();
        project.write_files("dist", &foreign_files);
        let expected_files = [0, 1].map(|state| {
            apply_state(&project, state);
            let mut files = project.build_clean_copy();
            files.extend(foreign_files.clone());
            files
        });
        Self { project, apply_state, expected_files, foreign_files }
    }

    fn set_state(&self, state: usize) {
        (self.apply_state)(&self.project, state);
    }

    /// The comparison also fails on a backup, a temporary file or a lost foreign file.
    #[track_caller]
    fn build_state(&self, state: usize) {
        self.set_state(state);
        let inputs = self.project.read_inputs();
        self.project.expect_success("build");
        assert_same_files(&self.project.read_files("dist"), &self.expected_files[state]);
        assert_same_files(&self.project.read_inputs(), &inputs);
    }

    /// Runs `args` in `state`, after a build of the other state, with `fault` at each step in turn.
    /// The quick form takes every `quick_stride`th step.
    fn inject_at_each_step(
        &self,
        state: usize,
        args: &str,
        fault: &str,
        quick_stride: u32,
        check: impl Fn(CommandOutput),
    ) {
        // Processes start slowly under Wine.
        let stride = get_iteration_count(if cfg!(windows) { 2 * quick_stride + 3 } else { quick_stride }, 1);
        for (iteration, step) in (0..).step_by(stride as usize).enumerate() {
            println!("`{args}` in state {state}, with {fault}:{step}");
            self.build_state(1 - state);
            self.set_state(state);
            let inputs = self.project.read_inputs();
            let output = run_process(
                self.project.create_command(args).env("VPKBUILD_FAULT", format!("{fault}:{step}")),
            );
            if !output.stderr.contains("fault injected") {
                output.assert_exit_code(0);
                assert!(step > 3, "the fault hook is inactive");
                return;
            }
            assert_same_files(&self.project.read_inputs(), &inputs);
            self.assert_packs_and_foreign_files_are_intact();
            check(output);
            // Recovery must work for either state, with or without the cache.
            if iteration % 3 == 0 {
                self.project.remove_if_present(".vpkbuild");
            }
            self.build_state(iteration % 2);
        }
    }

    /// Each directory file that exists must be that of one state, with that state's archives.
    #[track_caller]
    fn assert_packs_and_foreign_files_are_intact(&self) {
        let actual = self.project.read_outputs();
        for (path, bytes) in &self.foreign_files {
            assert_eq!(actual.get(path), Some(bytes), "{path}");
        }
        for path in actual.keys() {
            let Some(stem) = path.strip_suffix(".vpk") else { continue };
            if stem.ends_with(|character: char| character.is_ascii_digit()) {
                continue;
            }
            let prefix = stem.strip_suffix("dir").unwrap_or(path);
            let matches_state = |expected: &FileMap| {
                let mut pack_files = expected.iter().filter(|(name, _)| name.starts_with(prefix));
                expected.contains_key(path) && pack_files.all(|(name, bytes)| actual.get(name) == Some(bytes))
            };
            assert!(
                self.expected_files.iter().any(matches_state),
                "{path} is inconsistent: {:?}",
                actual.keys()
            );
        }
    }

    #[track_caller]
    fn assert_outputs_equal_state(&self, state: usize) {
        let mut expected = self.expected_files[state].clone();
        expected.retain(|path, _| !is_internal_path(path));
        assert_same_files(&self.project.read_outputs(), &expected);
    }

    /// Crashes and fails the build of each state at each step. The quick form builds only state 1.
    fn assert_recovers_from_faults(&self) {
        for state in get_iteration_count(1, 0) as usize..2 {
            self.inject_at_each_step(state, "build -j 1", "crash", 2, |output| {
                output.assert_exit_code(CRASH_EXIT_CODE);
            });
            self.inject_at_each_step(state, "build -j 1 --json", "fail", 5, |output| {
                if output.exit_code == Some(0) {
                    self.assert_outputs_equal_state(state);
                } else {
                    output.assert_error_kind("io");
                }
            });
        }
    }
}

/// A change of state rewrites, renumbers and removes archives, and replaces, adds and removes loose files.
fn write_assets(project: &TestProject, state: usize) {
    if !project.has_path("content") {
        for index in 0..24 {
            project.write_file(
                get_asset_path(index),
                generate_bytes(get_asset_path(index), 100 + index * 977 % 1900),
            );
        }
    }
    project.remove_if_present("content/sound/set3/extra");
    project.remove_if_present("content/media");
    for index in 0..1 + 2 * state {
        project.write_file(format!("content/media/{state}-{index}.bik"), generate_bytes([index as u8], 9000));
    }
    project.write_file(format!("content/sound/set3/extra/{state}.wav"), "loose");
    for index in [1, 3] {
        project.write_file(get_asset_path(index), generate_bytes([state as u8], 700));
    }
}

fn apply_split_pack_state(project: &TestProject, state: usize) {
    project.write_manifest(&format!("{SPLIT_MANIFEST}{RULES}"));
    write_assets(project, state);
}

fn apply_single_file_state(project: &TestProject, state: usize) {
    project.write_manifest(&format!("{SINGLE_MANIFEST}{RULES}"));
    write_assets(project, state);
}

/// Few files, to keep the index of steps low. `maps/x` is a file in state 0 and a directory in state 1.
fn write_small_sources(project: &TestProject, state: usize) {
    project.remove_if_present("content");
    for path in ["a.txt", "f.ttf", ["maps/x", "maps/x/y.bsp"][state]] {
        project.write_file(format!("content/{path}"), format!("{path} in state {state}"));
    }
}

/// `all` reads `mod`, and `hud` shares the loose file `f.ttf` with `mod`.
fn apply_several_packs_state(project: &TestProject, state: usize) {
    project.write_manifest(&format!(
        "[[pack]]\noutput = 'dist/all.vpk'\nsources = 'dist/mod_dir.vpk'
        {SPLIT_MANIFEST}loose = [{{ match = '*.ttf' }}]
        [[pack]]\noutput = 'dist/hud.vpk'\nsources = 'content'\nloose = [{{ match = '*.ttf' }}]"
    ));
    write_small_sources(project, state);
}

/// The rule for fonts changes its `to`.
fn apply_loose_rules_state(project: &TestProject, state: usize) {
    project.write_manifest(&format!(
        "[[pack]]\noutput = 'dist/packs/mod.vpk'\nsources = 'content'
        loose = [{{ match = 'maps' }}, {{ match = '*.ttf', to = 'dist/fonts{state}' }}]"
    ));
    write_small_sources(project, state);
}

/// State 1 renames the output of `mod`, and removes the pack `hud`.
fn apply_manifest_edit_state(project: &TestProject, state: usize) {
    let rule = "loose = [{ match = '*.ttf' }]\n";
    if state == 0 {
        project.write_manifest(&format!("{SPLIT_MANIFEST}{rule}[[pack]]\noutput = 'dist/hud.vpk'\nsources = 'content'\nloose = [{{ match = 'maps' }}]"));
    } else {
        project.write_manifest(&format!("{}{rule}", SPLIT_MANIFEST.replace("mod_dir", "renamed_dir")));
    }
    write_small_sources(project, state);
}

/// State 1 renames the output and removes a loose rule, so the stale outputs are inside the source.
fn apply_outputs_in_source_state(project: &TestProject, state: usize) {
    let settings = [
        "output = 'dist/mod_dir.vpk'\nloose = [{ match = '*.ttf', to = 'dist/fonts' }]",
        "output = 'dist/renamed.vpk'",
    ];
    project.write_manifest(&format!("[[pack]]\nsources = '.'\n{}", settings[state]));
    write_small_sources(project, state);
}

#[cfg(unix)]
fn apply_symlinks_state(project: &TestProject, state: usize) {
    if !project.has_path("dist/packs") {
        project.create_symlink("dist/packs/mod_dir.vpk", "../game/mod_dir.vpk");
        project.create_symlink("dist/packs/maps", "../maps");
    }
    project.write_manifest(&format!(
        "{}loose = [{{ match = 'maps' }}]",
        SPLIT_MANIFEST.replace("dist/", "dist/packs/")
    ));
    write_small_sources(project, state);
}

#[test]
fn a_change_of_state_writes_renames_removes_and_copies() {
    let fixture = TwoStateProject::new(apply_split_pack_state);
    fixture.build_state(1);
    fixture.set_state(0);
    let report = fixture.project.run_build();
    for field in ["written", "renamed", "removed", "copied"] {
        assert!(count_items(&report[field]) > 0, "{report:#}");
    }
}

#[test]
fn a_crash_at_any_step_leaves_no_inconsistent_pack_and_is_repaired() {
    let cases: [(ApplyState, _, _); 3] =
        [(apply_split_pack_state, 0, 1), (apply_split_pack_state, 1, 3), (apply_single_file_state, 1, 3)];
    for (apply_state, state, quick_stride) in cases {
        TwoStateProject::new(apply_state).inject_at_each_step(
            state,
            "build -j 1",
            "crash",
            quick_stride,
            |output| {
                output.assert_exit_code(CRASH_EXIT_CODE);
            },
        );
    }
}

#[test]
fn an_io_error_at_any_step_leaves_the_old_outputs_or_is_recovered_from() {
    let cases: [(ApplyState, _, _); 2] = [(apply_split_pack_state, 0, 2), (apply_single_file_state, 1, 3)];
    for (apply_state, state, quick_stride) in cases {
        let fixture = TwoStateProject::new(apply_state);
        fixture.inject_at_each_step(state, "build -j 1 --json", "fail", quick_stride, |output| {
            if output.exit_code == Some(0) {
                fixture.assert_outputs_equal_state(state);
                return;
            }
            let output = output.assert_error_kind("io").assert_output_contains("simulated disk error");
            assert!(output.stderr.contains("dist") || output.stderr.contains("content"), "{}", output.stderr);
            assert_same_files(&fixture.project.read_files("dist"), &fixture.expected_files[1 - state]);
        });
    }
}

#[test]
fn several_packs_recover_from_a_fault_at_any_step() {
    TwoStateProject::new(apply_several_packs_state).assert_recovers_from_faults();
}

#[test]
fn changed_loose_rules_recover_from_a_fault_at_any_step() {
    TwoStateProject::new(apply_loose_rules_state).assert_recovers_from_faults();
}

#[test]
fn renamed_and_removed_packs_recover_from_a_fault_at_any_step() {
    TwoStateProject::new(apply_manifest_edit_state).assert_recovers_from_faults();
}

#[test]
fn outputs_inside_a_source_recover_from_a_fault_at_any_step() {
    // A foreign file in `dist` would be a source.
    TwoStateProject::with_foreign_files(apply_outputs_in_source_state, &[]).assert_recovers_from_faults();
}

#[test]
#[cfg(unix)]
fn symlinked_outputs_recover_from_a_fault_at_any_step() {
    let fixture = TwoStateProject::new(apply_symlinks_state);
    fixture.assert_recovers_from_faults();
    assert!(fixture.project.resolve_path("dist/packs/mod_dir.vpk").is_symlink());
}

#[test]
fn a_crashed_clean_is_completed_by_the_next_clean_or_repaired_by_a_build() {
    let cases: [ApplyState; 3] =
        [apply_several_packs_state, apply_loose_rules_state, apply_manifest_edit_state];
    for apply_state in cases {
        let fixture = TwoStateProject::new(apply_state);
        fixture.inject_at_each_step(1, "clean", "crash", 3, |output| {
            output.assert_exit_code(CRASH_EXIT_CODE);
        });
        fixture.inject_at_each_step(1, "clean", "crash", 2, |output| {
            output.assert_exit_code(CRASH_EXIT_CODE);
            fixture.project.expect_success("clean");
            assert_same_files(&fixture.project.read_files("dist"), &fixture.foreign_files);
        });
    }
}

#[test]
fn a_file_that_needs_a_backup_survives_a_fault_at_any_step() {
    for fault in ["crash", "fail"] {
        for step in (0..).step_by(get_iteration_count(if cfg!(windows) { 5 } else { 1 }, 1) as usize) {
            let project = TestProject::new(
                &format!("{SINGLE_MANIFEST}loose = [{{ match = '*.bsp' }}]"),
                &["content/a.txt", "content/a.bsp"],
            );
            project.write_file("dist/a.bsp", "foreign");
            project.write_file("dist/mod.vpk", encode_unrelated_pack());
            let output = run_process(
                project.create_command("build -j 1 --force").env("VPKBUILD_FAULT", format!("{fault}:{step}")),
            );
            project.expect_success("build --force");
            let mut backups = Vec::from_iter(project.read_backups().into_values());
            backups.sort();
            assert_eq!(backups, [encode_unrelated_pack(), b"foreign".to_vec()], "{fault}:{step}");
            project.assert_equals_clean_build();
            if !output.stderr.contains("fault injected") {
                assert!(step > 3, "the fault hook is inactive");
                break;
            }
        }
    }
}

#[test]
fn a_kill_at_a_random_time_is_repaired() {
    let cases: [(ApplyState, _); 4] = [
        (apply_split_pack_state, get_iteration_count(15, 550)),
        (apply_several_packs_state, get_iteration_count(4, 150)),
        (apply_loose_rules_state, get_iteration_count(4, 150)),
        (apply_manifest_edit_state, get_iteration_count(4, 150)),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (apply_state, mut remaining_kills) in cases {
        let fixture = TwoStateProject::new(apply_state);
        let mut mean_duration = Duration::ZERO;
        while remaining_kills > 0 {
            let state = random.usize(..2);
            let start = Instant::now();
            fixture.build_state(state);
            mean_duration = start.elapsed().mul_f64(0.3) + mean_duration.mul_f64(0.7);

            fixture.set_state(1 - state);
            let inputs = fixture.project.read_inputs();
            let mut child = fixture.project.create_command("build -q").spawn().unwrap();
            std::thread::sleep(mean_duration.mul_f64(random.f64()));
            let status = match child.try_wait().unwrap() {
                Some(status) => {
                    assert!(status.success());
                    status
                }
                None => {
                    _ = child.kill();
                    child.wait().unwrap()
                }
            };
            if !status.success() {
                remaining_kills -= 1;
            }
            assert_same_files(&fixture.project.read_inputs(), &inputs);
            fixture.assert_packs_and_foreign_files_are_intact();
        }
        fixture.build_state(0);
    }
}

#[test]
fn a_sharing_violation_leaves_the_old_outputs() {
    let fixture = TwoStateProject::new(apply_split_pack_state);
    fixture.build_state(0);
    fixture.set_state(1);
    let output =
        run_process(fixture.project.create_command("--json").env("VPKBUILD_SHARING_VIOLATION", "content"));
    output.assert_error_kind("output-busy").assert_output_contains("dist/");
    assert_same_files(&fixture.project.read_files("dist"), &fixture.expected_files[0]);
}

fn build_with_boot_id(project: &TestProject, boot_id: u32, loses_writes: bool) -> serde_json::Value {
    let mut command = project.create_command("--json");
    command.env("VPKBUILD_BOOT_ID", boot_id.to_string());
    if loses_writes {
        command.env("VPKBUILD_LOSE_WRITES", "1");
    }
    run_process(&mut command).assert_exit_code(0).parse_json()["packs"][0].take()
}

#[test]
fn outputs_damaged_by_a_power_loss_are_repaired_after_the_reboot() {
    for manifest in [SPLIT_MANIFEST, SINGLE_MANIFEST] {
        let project = TestProject::with_assets(&format!("{manifest}{RULES}"), 40);
        build_with_boot_id(&project, 1, false);
        for index in [1, 3] {
            project.flip_byte(&get_asset_path(index), 0);
        }
        project.wait_for_racy_window();
        let damaged = build_with_boot_id(&project, 1, true);
        assert_eq!(
            count_items(&build_with_boot_id(&project, 1, false)["written"]),
            0,
            "the stamps are unchanged"
        );
        let repaired = build_with_boot_id(&project, 2, false);
        assert_eq!(count_items(&repaired["written"]), count_items(&damaged["written"]));
        assert_eq!(count_items(&repaired["copied"]), 1);
        project.assert_equals_clean_build();
    }
}

#[test]
fn outputs_are_verified_only_after_the_first_reboot() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 40);
    build_with_boot_id(&project, 1, false);
    let before = project.get_output_mtimes();
    assert_eq!(
        [2, 2, 3].map(|boot_id| build_with_boot_id(&project, boot_id, false)["files_read"].take()),
        [40, 0, 0]
    );
    assert_eq!(project.get_output_mtimes(), before);
}

#[test]
fn corrupted_packed_bytes_are_not_copied_into_a_new_archive() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 40);
    build_with_boot_id(&project, 1, true);
    project.expect_failure("verify dist/mod_dir.vpk");
    project.flip_byte(&get_asset_path(1), 0);
    build_with_boot_id(&project, 1, false);
    project.assert_equals_clean_build();
}
