//! After any sequence of manifest edits, partial builds, cleans and crashes, a build equals a clean one,
//! no source has changed, and every foreign file has survived.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::*;

const SOURCE_PATHS: [&str; 6] = [
    "content/b.txt",
    "content/maps/a.bsp",
    "content/maps/nested/b.bsp",
    "content/sound/a.wav",
    "hud/b.res",
    "shared/f.ttf",
];
const UNRELATED_PATHS: [&str; 5] = [
    "readme.txt",
    "packs/foreign.vpk",
    "packs/mod_099.vpk",
    "packs/maps/foreign.bsp",
    "first/maps/foreign.bsp",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Plain,
    /// `sources = '.'`. Any foreign file would be a source, so none is created.
    OutputsInsideSource,
    /// The pack `hud` and the loose directory `sound` are symlinks.
    #[cfg(unix)]
    Symlinks,
}

#[derive(Clone, Debug)]
struct Settings {
    output_name: &'static str,
    has_explicit_name: bool,
    /// The `to` of the loose rule for maps. With `None`, maps are packed.
    maps_directory: Option<&'static str>,
    /// A pack that shares the loose file `f.ttf`.
    has_hud_pack: bool,
    /// A pack that reads the first.
    has_merged_pack: bool,
}

impl Settings {
    fn format_manifest(&self, layout: Layout) -> String {
        let output = format!("dist/packs/{}", self.output_name);
        let sources = if layout == Layout::OutputsInsideSource { "'.'" } else { "['shared', 'content']" };
        let mut manifest = format!("[[pack]]\noutput = '{output}'\nsources = {sources}\n");
        if self.has_explicit_name {
            manifest += "name = 'main'\n";
        }
        manifest += "[[pack.loose]]\nmatch = ['*.ttf', 'sound']\n";
        if let Some(directory) = self.maps_directory {
            manifest += &format!("[[pack.loose]]\nmatch = 'maps'\nto = '{directory}'\n");
        }
        if self.has_hud_pack {
            manifest += "[[pack]]\noutput = 'dist/packs/hud.vpk'\nsources = ['shared', 'hud']\nloose = [{ match = '*.ttf' }]\n";
        }
        if self.has_merged_pack {
            manifest += &format!("[[pack]]\noutput = 'dist/packs/merged.vpk'\nsources = '{output}'\n");
        }
        manifest
    }

    fn list_pack_names(&self) -> Vec<&'static str> {
        let stem = self.output_name.trim_end_matches(".vpk").trim_end_matches("_dir");
        let mut names = vec![if self.has_explicit_name { "main" } else { stem }];
        if self.has_hud_pack {
            names.push("hud");
        }
        if self.has_merged_pack {
            names.push("merged");
        }
        names
    }
}

#[derive(Clone, Debug)]
enum Step {
    WriteSource(&'static str, u8),
    RemoveSource(&'static str),
    /// Changes `content/maps/toggled` from a file to a directory, or back.
    ToggleFileType,
    Configure(Settings),
    DeleteCache,
    AddUnrelatedFile(&'static str),
    EditLooseCopy(Index),
    DeleteOutput(Index),
    BuildOnePack(Index),
    CleanOnePack(Index),
    Clean,
    Crash {
        args: &'static str,
        step: u32,
    },
}

fn generate_settings() -> impl Strategy<Value = Settings> {
    let output_names = select(vec!["mod.vpk", "mod_dir.vpk", "renamed_dir.vpk"]);
    let maps_directories = select(vec![None, Some("dist/packs"), Some("dist/first"), Some("dist/second")]);
    (output_names, maps_directories, any::<[bool; 3]>()).prop_map(
        |(output_name, maps_directory, [has_explicit_name, has_hud_pack, has_merged_pack])| Settings {
            output_name,
            has_explicit_name,
            maps_directory,
            has_hud_pack,
            has_merged_pack,
        },
    )
}

fn generate_layout() -> impl Strategy<Value = Layout> {
    select(vec![
        Layout::Plain,
        Layout::OutputsInsideSource,
        #[cfg(unix)]
        Layout::Symlinks,
    ])
}

fn generate_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (select(&SOURCE_PATHS[..]), any::<u8>()).prop_map(|(path, seed)| Step::WriteSource(path, seed)),
        2 => select(&SOURCE_PATHS[..]).prop_map(Step::RemoveSource),
        2 => Just(Step::ToggleFileType),
        5 => generate_settings().prop_map(Step::Configure),
        1 => Just(Step::DeleteCache),
        1 => select(&UNRELATED_PATHS[..]).prop_map(Step::AddUnrelatedFile),
        2 => any::<Index>().prop_map(Step::EditLooseCopy),
        1 => any::<Index>().prop_map(Step::DeleteOutput),
        2 => any::<Index>().prop_map(Step::BuildOnePack),
        1 => any::<Index>().prop_map(Step::CleanOnePack),
        1 => Just(Step::Clean),
        2 => (0..60u32).prop_map(|step| Step::Crash { args: "build -j 1", step }),
        1 => (0..15u32).prop_map(|step| Step::Crash { args: "clean", step }),
    ]
}

struct History {
    project: TestProject,
    layout: Layout,
    settings: Settings,
    foreign_files: ForeignFiles,
}

impl History {
    fn new(layout: Layout, settings: Settings) -> Self {
        let project = TestProject::new(&settings.format_manifest(layout), &SOURCE_PATHS);
        // No step removes these, so every source exists and no pack is empty.
        for path in ["content/a.txt", "hud/a.res", "shared/a.cfg", "content/maps/toggled"] {
            project.write_file(path, path);
        }
        #[cfg(unix)]
        if layout == Layout::Symlinks {
            project.create_symlink("dist/packs/hud.vpk", "../game/hud.vpk");
            project.create_symlink("dist/packs/sound", "../sound");
        }
        Self { project, layout, settings, foreign_files: ForeignFiles::default() }
    }

    /// Runs `command`, and asserts that it changes no input.
    fn run_checked(&self, command: &mut std::process::Command) -> CommandOutput {
        let inputs = self.project.read_inputs();
        let output = run_process(command);
        assert_same_files(&self.project.read_inputs(), &inputs);
        output
    }

    fn run_successfully(&self, args: &str) {
        let mut output = self.run_checked(&mut self.project.create_command(args));
        if self.foreign_files.is_refusal_of_edit(&output) {
            output = self.run_checked(self.project.create_command(args).arg("--force"));
        }
        output.assert_exit_code(0);
    }

    fn apply_step(&mut self, step: &Step) {
        let project = &self.project;
        let allows_foreign_files = self.layout != Layout::OutputsInsideSource;
        let mut outputs = self.foreign_files.list_unedited_outputs(project);
        match step {
            Step::WriteSource(path, seed) => project.write_file(path, generate_bytes([*seed], 100)),
            Step::RemoveSource(path) => project.remove_if_present(path),
            Step::ToggleFileType => {
                let path = "content/maps/toggled";
                let was_file = project.resolve_path(path).is_file();
                project.remove_path(path);
                project.write_file(if was_file { "content/maps/toggled/inner" } else { path }, "toggled");
            }
            Step::Configure(settings) => {
                project.write_manifest(&settings.format_manifest(self.layout));
                self.settings = settings.clone();
            }
            Step::DeleteCache => project.remove_if_present(".vpkbuild"),
            Step::AddUnrelatedFile(path) => {
                if allows_foreign_files {
                    self.foreign_files.add_unrelated(project, path);
                }
            }
            Step::EditLooseCopy(index) => {
                // An edited file in a directory that must become a file is an error, not a backup.
                outputs.retain(|path| !path.ends_with(".vpk") && !path.contains("toggled"));
                if allows_foreign_files && !outputs.is_empty() {
                    self.foreign_files.edit_output(project, index.get::<String>(&outputs));
                }
            }
            Step::DeleteOutput(index) => {
                if !outputs.is_empty() {
                    project.remove_path(&format!("dist/{}", index.get(&outputs)));
                }
            }
            Step::BuildOnePack(index) => {
                self.run_successfully(&format!("build {}", index.get(&self.settings.list_pack_names())))
            }
            Step::CleanOnePack(index) => {
                self.run_successfully(&format!("clean {}", index.get(&self.settings.list_pack_names())))
            }
            Step::Clean => {
                self.run_successfully("clean");
                self.foreign_files.assert_outputs_equal(&self.project, FileMap::new());
            }
            Step::Crash { args, step } => {
                let output = self
                    .run_checked(project.create_command(args).env("VPKBUILD_FAULT", format!("crash:{step}")));
                let is_refused = self.foreign_files.is_refusal_of_edit(&output);
                assert!(is_refused || matches!(output.exit_code, Some(0 | 99)), "{output:#?}");
            }
        }
    }

    fn build_and_compare(&mut self) {
        self.run_successfully("build");
        self.foreign_files.assert_outputs_equal(&self.project, self.project.build_clean_copy());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: get_iteration_count(16, 250),
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_project_history_gives_the_outputs_of_a_clean_build(
        layout in generate_layout(),
        settings in generate_settings(),
        batches in proptest::collection::vec(proptest::collection::vec(generate_step(), 1..5), 1..8),
    ) {
        let mut history = History::new(layout, settings);
        history.build_and_compare();
        for steps in &batches {
            for step in steps {
                history.apply_step(step);
            }
            history.build_and_compare();
        }
        history.run_successfully("build --check");
        history.apply_step(&Step::Clean);
    }
}
