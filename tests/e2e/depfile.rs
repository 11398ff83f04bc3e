//! The text of a depfile. `.ci/build-systems` tests it with Make, Ninja and CMake.

use crate::support::*;

const ALWAYS_RUN: &str = "vpkbuild-always-runs";

/// The prerequisites in `out/mod.d`, normalized as by Ninja, and sorted.
fn read_prerequisites(project: &TestProject, target: &str) -> Vec<String> {
    let text = String::from_utf8(project.read_file("out/mod.d")).unwrap().replace(" \\\n  ", "\0");
    let (rule, empty_rules) = text.split_once('\n').unwrap();
    let aliases = rule.strip_prefix(&format!("{target}:\0")).unwrap().split('\0');
    let format_rule = |alias| format!("{alias}:\n{}", if alias == ALWAYS_RUN { "" } else { "\t\n" });
    assert_eq!(empty_rules, aliases.clone().map(format_rule).collect::<String>());
    let normalize_alias = |alias: &str| {
        let components = alias.trim_start_matches("out/..").split('/');
        Vec::from_iter(components.filter(|component| !matches!(*component, "" | "."))).join("/")
    };
    let mut names: Vec<_> = aliases.map(normalize_alias).collect();
    names.sort();
    names
}

#[test]
fn a_depfile_lists_every_file_and_directory_with_escapes() {
    let project = TestProject::new(
        &format!("{SINGLE_MANIFEST}sign_key = 'key'"),
        &["content/#a b/$c (1).txt", "content/empty/.hidden"],
    );
    project.write_file("key", PRIVATE_KEY);
    project.expect_success("--depfile out/mod.d");
    let inputs = [
        "content",
        r"content/\#a\ b",
        r"content/\#a\ b/$$c\ (1).txt",
        "content/empty",
        "key",
        "vpkbuild.toml",
    ];
    assert_eq!(read_prerequisites(&project, "dist/mod.vpk"), inputs);
    project.expect_success("--depfile out/mod.d --depfile-target out/stamp");
    assert!(read_prerequisites(&project, "out/stamp").contains(&"dist/mod.vpk".into()));
}

#[test]
fn a_name_that_cannot_be_escaped_makes_the_step_always_run() {
    for name in ["a=b", "a;b", "a (1)", "a&b", "a'b", "a%b", "a[1]"] {
        let project = TestProject::new(SINGLE_MANIFEST, &[&format!("content/{name}")]);
        project.expect_success("--depfile out/mod.d");
        assert_eq!(read_prerequisites(&project, "dist/mod.vpk"), ["content", ALWAYS_RUN, "vpkbuild.toml"]);
    }
}

#[test]
fn an_edit_during_the_build_makes_the_step_run_again() {
    use vpkbuild::{BuildOptions, Depfile, Event, Project};
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    let depfile = Some(Depfile { path: project.resolve_path("out/mod.d"), target: Some("stamp".into()) });
    let mut library_project = Project::open(
        project.resolve_path("vpkbuild.toml"),
        BuildOptions { depfile, ..BuildOptions::default() },
    )
    .unwrap();
    let edit_after_build = |event: Event| {
        if let Event::Built(_) = event {
            project.wait_for_racy_window();
            project.write_file("content/a.txt", "too late");
        }
    };
    library_project.build(edit_after_build).unwrap();
    assert!(read_prerequisites(&project, "stamp").contains(&ALWAYS_RUN.into()));
}

#[test]
fn archives_and_loose_copies_are_prerequisites_of_the_directory_file() {
    let manifest = format!("{SPLIT_MANIFEST}[[pack.loose]]\nmatch = '*.ttf'");
    let project = TestProject::new(&manifest, &["content/a.txt", "content/b.ttf"]);
    project.expect_success("--depfile out/mod.d");
    assert_eq!(
        read_prerequisites(&project, "dist/mod_dir.vpk"),
        ["content", "content/a.txt", "content/b.ttf", "dist/b.ttf", "dist/mod_000.vpk", "vpkbuild.toml"]
    );
}

#[test]
fn a_source_that_is_named_like_the_output_is_a_prerequisite() {
    let project = TestProject::new("[[pack]]\noutput = 'x.vpk'\nsources = 'x_dir.vpk'", &["content/a.txt"]);
    project.expect_success("pack -M content -o x_dir.vpk");
    project.expect_success("--depfile out/mod.d");
    assert_eq!(read_prerequisites(&project, "x.vpk"), ["vpkbuild.toml", "x_000.vpk", "x_dir.vpk"]);
}

#[test]
fn a_pack_that_another_reads_is_not_its_own_prerequisite() {
    let manifest = format!("{SINGLE_MANIFEST}[[pack]]\noutput = 'dist/all.vpk'\nsources = 'dist/mod.vpk'");
    let project = TestProject::new(&manifest, &["content/a.txt"]);
    project.expect_success("--depfile out/mod.d");
    assert_eq!(
        read_prerequisites(&project, "dist/mod.vpk dist/all.vpk"),
        ["content", "content/a.txt", "vpkbuild.toml"]
    );
}

#[cfg(unix)]
#[test]
fn the_directory_of_a_symlinked_source_is_a_prerequisite() {
    let project = TestProject::new(&SINGLE_MANIFEST.replace("content", "themes/current"), &["dark/a.txt"]);
    project.create_symlink("themes/current", "../dark");
    project.expect_success("--depfile out/mod.d");
    assert_eq!(
        read_prerequisites(&project, "dist/mod.vpk"),
        ["dark", "dark/a.txt", "themes", "vpkbuild.toml"]
    );
}

#[test]
fn a_key_from_the_environment_makes_the_step_always_run() {
    let project = TestProject::new(&format!("{SINGLE_MANIFEST}sign_key.env = 'KEY'"), &["content/a.txt"]);
    run_process(project.create_command("--depfile out/mod.d").env("KEY", PRIVATE_KEY)).assert_exit_code(0);
    assert!(read_prerequisites(&project, "dist/mod.vpk").contains(&ALWAYS_RUN.into()));
}

#[test]
fn a_source_that_only_ends_like_a_depfile_is_not_overwritten() {
    let project = TestProject::new(SINGLE_MANIFEST, &[]);
    project.write_file("content/credits.txt", "Thanks to:\n");
    project.expect_error("--depfile content/credits.txt", "source");
    assert_eq!(project.read_file("content/credits.txt"), b"Thanks to:\n");
}

#[test]
fn an_unlisted_depfile_in_a_source_is_replaced() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.expect_success("--depfile out/mod.d");
    project.rename_path("out/mod.d", "content/mod.d");
    project.expect_success("--depfile content/mod.d");
    assert_eq!(project.list_entries("dist/mod.vpk"), ["a.txt"]);
}
