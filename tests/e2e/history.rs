//! After any sequence of source edits, setting changes and damage, an incremental build of a pack equals a
//! clean one. `project_history` covers several packs and manifest edits.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[derive(Clone, Debug)]
enum Step {
    /// Few seeds and sizes, so that files often have duplicates.
    Write {
        index: usize,
        seed: u8,
        size: usize,
    },
    Edit(Index),
    Remove(Index),
    Rename(Index, usize),
    Configure(Settings),
    DeleteCache,
    DamageOutput(Index),
    DeleteOutput(Index),
    WaitForRacyWindow,
}

#[derive(Clone, Debug)]
struct Settings {
    version: u32,
    split_size: &'static str,
    align: u32,
    dedup: bool,
    is_signed: bool,
    preload: u32,
    rule: &'static str,
}

impl Settings {
    fn format_manifest(&self) -> String {
        let Self { version, split_size, align, dedup, is_signed, preload, rule } = self;
        let key = if *is_signed && *version == 2 { "sign_key = 'key'" } else { "" };
        format!(
            "[defaults]\n{rule}\n[[pack]]\noutput = 'dist/mod_dir.vpk'\nsources = ['base', 'content']\n{key}
            version = {version}\nsplit_size = {split_size}\nalign = {align}\ndedup = {dedup}
            [[pack.preload]]\nmatch = ['*.vmt', 'sound']\nbytes = {preload}"
        )
    }
}

fn generate_settings() -> impl Strategy<Value = Settings> {
    use proptest::sample::select;
    let rules = [
        "",
        "split = [{ match = '*.mdl', size = 3000 }]",
        "loose = [{ match = 'set1' }]",
        "exclude = 'set2'",
    ];
    let sizes = vec!["4000", "9000", "false"];
    (
        1..=2u32,
        select(sizes),
        select(vec![1, 16]),
        any::<[bool; 2]>(),
        select(vec![0, 40, 1000]),
        select(rules.to_vec()),
    )
        .prop_map(|(version, split_size, align, [dedup, is_signed], preload, rule)| Settings {
            version,
            split_size,
            align,
            dedup,
            is_signed,
            preload,
            rule,
        })
}

fn generate_step() -> impl Strategy<Value = Step> {
    let size = proptest::sample::select(vec![0, 30, 700, 1500, 5000]);
    prop_oneof![
        4 => (0..60usize, 0..3u8, size).prop_map(|(index, seed, size)| Step::Write { index, seed, size }),
        2 => any::<Index>().prop_map(Step::Edit),
        2 => any::<Index>().prop_map(Step::Remove),
        2 => (any::<Index>(), 0..60usize).prop_map(|(from, to)| Step::Rename(from, to)),
        2 => generate_settings().prop_map(Step::Configure),
        1 => Just(Step::DeleteCache),
        1 => any::<Index>().prop_map(Step::DamageOutput),
        1 => any::<Index>().prop_map(Step::DeleteOutput),
        2 => Just(Step::WaitForRacyWindow),
    ]
}

fn apply_step(step: &Step, project: &TestProject, foreign_files: &mut ForeignFiles) {
    let select_source = |index: &Index| format!("content/{}", index.get(&project.list_files("content")));
    let outputs = foreign_files.list_unedited_outputs(project);
    match step {
        Step::Write { index, seed, size } => {
            project.write_file(get_asset_path(*index), generate_bytes([*seed], *size))
        }
        Step::Edit(index) => {
            let path = select_source(index);
            project.write_file(&path, project.read_file(&path).iter().map(|byte| !byte).collect::<Vec<_>>());
        }
        Step::Remove(index) => project.remove_path(&select_source(index)),
        Step::Rename(index, to) => project.rename_path(&select_source(index), &get_asset_path(*to)),
        Step::Configure(settings) => project.write_manifest(&settings.format_manifest()),
        Step::DeleteCache => project.remove_if_present(".vpkbuild"),
        Step::DamageOutput(_) | Step::DeleteOutput(_) if outputs.is_empty() => {}
        Step::DamageOutput(index) => foreign_files.edit_output(project, index.get::<String>(&outputs)),
        Step::DeleteOutput(index) => project.remove_path(&format!("dist/{}", index.get(&outputs))),
        Step::WaitForRacyWindow => project.wait_for_racy_window(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: get_iteration_count(16, 250),
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_history_gives_the_bytes_of_a_clean_build(
        settings in generate_settings(),
        batches in proptest::collection::vec((proptest::collection::vec(generate_step(), 1..4), 1..4u32), 8),
    ) {
        let project = TestProject::with_assets(&settings.format_manifest(), 40);
        project.write_file("key", PRIVATE_KEY);
        project.write_file(get_asset_path(0).replace("content", "base"), "overridden, until the other is removed");
        let mut foreign_files = ForeignFiles::default();
        for path in ["mod_099.vpk", "models/set1/foreign.mdl"] {
            foreign_files.add_unrelated(&project, path);
        }
        project.run_build();
        for (steps, job_count) in &batches {
            for step in steps {
                apply_step(step, &project, &mut foreign_files);
            }
            let inputs = project.read_inputs();
            project.expect_success(&format!("build -j {job_count}"));
            assert_same_files(&project.read_inputs(), &inputs);
            foreign_files.assert_outputs_equal(&project, project.build_clean_copy());
        }
        project.read_entries("dist/mod_dir.vpk");
        project.assert_builds_nothing();
    }
}
