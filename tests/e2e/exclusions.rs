//! What a build says of the files and packs that it omits or adds.

use serde_json::json;

use crate::support::*;

/// Builds, and returns the warnings of `check`.
fn find_warnings(project: &TestProject, check: &str) -> Vec<serde_json::Value> {
    let document = project.expect_success("--json").parse_json();
    let warnings = document["warnings"].as_array().unwrap();
    warnings.iter().filter(|warning| warning["check"] == check).cloned().collect()
}

#[test]
fn development_files_are_a_warning_whether_packed_or_loose() {
    for file in ["ui/node_modules/x/index.js", "bin/client.PDB", "a.log", "a.vmt.bak", "src/a.cpp", "src/a.h"]
    {
        let manifest = format!("{SINGLE_MANIFEST}loose = [{{ match = 'bin' }}]");
        let path = format!("content/{file}");
        let project = TestProject::new(&manifest, &["content/log/a.txt", "content/bin/client.dll", &path]);
        assert_eq!(parse_paths(&find_warnings(&project, "development-file")[0]["notes"]), [path]);
    }
}

#[test]
fn a_default_exclude_that_overrides_an_explicit_glob_is_a_warning() {
    for (setting, file, reported_path) in [
        ("include = ['*.txt', '*.zip']", "a.ZIP", "a.ZIP"),
        ("include = '*.{txt,zip}'", "data/a.zip", "data/a.zip"),
        ("include = ['*.txt', '.htaccess']", ".htaccess", ".htaccess"),
        ("include = ['*.txt', '.config/*.cfg']", ".config/a.cfg", ".config"),
        ("exclude = '!tool.exe'", "tool.exe", "tool.exe"),
        ("loose = [{ match = '*.tmp' }]", "a.tmp", "a.tmp"),
    ] {
        let manifest = format!("{SINGLE_MANIFEST}{setting}\n");
        let project = TestProject::new(&manifest, &["content/a.txt", &format!("content/{file}")]);
        let output = project.expect_success("--json").assert_output_contains("default_excludes = false");
        let warnings = output.parse_json()["warnings"].take();
        assert_eq!(
            (count_items(&warnings), &warnings[0]["check"]),
            (1, &json!("default-exclude")),
            "{setting}"
        );
        assert_eq!(parse_paths(&warnings[0]["notes"]), [format!("content/{reported_path}")]);
        assert_eq!(warnings[0]["location"]["line"], 4);

        project.write_manifest(&(manifest + "default_excludes = false"));
        project.expect_success("--strict --explain").assert_output_lacks("excluded");
    }
}

#[test]
fn a_broad_glob_does_not_override_the_default_excludes() {
    let files = ["content/ui/a.vmt", "content/ui/._a.vmt", "content/ui/a.zip", "content/ui/Thumbs.db"];
    for globs in ["'*'", "'ui'", "'ui/**'", "'*.vmt'", "'a.*'", "['ui', '!*.zip']"] {
        let project = TestProject::new(&format!("{SINGLE_MANIFEST}include = {globs}"), &files);
        project.expect_success("--strict");
        assert_eq!(project.list_entries("dist/mod.vpk"), ["ui/a.vmt"]);
    }
}

#[test]
fn explain_and_json_name_every_excluded_file_and_vtx_copy() {
    let project = TestProject::new(
        "[[pack]]\noutput = 'pak01_dir.vpk'\ngame = 'portal2'\nsources = ['content', { list = 'list.txt' }]\n\
         include = ['models', '*.vdf']\nexclude = '*.psd'",
        &[
            "content/a.txt",
            "content/me.privatekey.vdf",
            "content/models/.git/x",
            "content/models/a.dx90.vtx",
            "content/models/a.psd",
            "content/models/b.dx90.vtx",
            "content/models/b.vtx",
        ],
    );
    project.write_file("list.txt", "b.psd");
    let expected = [
        ("content/a.txt", json!(null), json!("include")),
        ("content/me.privatekey.vdf", json!(null), json!(null)),
        ("content/models/.git", json!(null), json!("default_excludes")),
        ("content/models/a.psd", json!(null), json!("exclude")),
        ("list.txt", json!("b.psd"), json!("exclude")),
    ];
    for _is_cached in [false, true] {
        let report = project.run_build();
        let files = report["excluded_files"].as_array().unwrap().iter();
        let actual = files.map(|file| json!([parse_path(&file["path"]), file["entry"], file["setting"]]));
        assert_eq!(json!(Vec::from_iter(actual)), json!(expected));
        assert_eq!(report["vtx_copies"], json!(["models/a.vtx"]));
    }
    project
        .expect_success("--explain")
        .assert_output_contains("content/a.txt: not matched by `include`")
        .assert_output_contains("content/me.privatekey.vdf: excluded as a private key")
        .assert_output_contains("content/models/.git: excluded by `default_excludes`")
        .assert_output_contains("b.psd in list.txt: excluded by `exclude`")
        .assert_output_contains("models/a.vtx: added");
}

#[test]
fn an_empty_source_is_a_warning_unless_globs_emptied_it() {
    let sources = "['content', 'empty', 'hidden', { list = 'list.txt' }, { from = 'links', exclude = '*' }]";
    let project = TestProject::new(
        &SINGLE_MANIFEST.replace("'content'", sources),
        &["content/a.txt", "hidden/materials/.gitkeep", "links/a.txt"],
    );
    project.write_file("list.txt", "");
    std::fs::create_dir(project.resolve_path("empty")).unwrap();
    let messages =
        find_warnings(&project, "empty-source").into_iter().map(|warning| warning["message"].clone());
    let expected =
        ["empty", "hidden", "list.txt"].map(|name| format!("the source {name} has no files for mod"));
    assert_eq!(Vec::from_iter(messages), expected);
}

const CHAIN_MANIFEST: &str = "pack = [\n\
    { output = 'dist/a.vpk', sources = 'content' },\n\
    { output = 'dist/b.vpk', sources = 'dist/a.vpk' },\n\
    { output = 'dist/c.vpk', sources = 'dist/b.vpk' },\n\
    { output = 'dist/d.vpk', sources = 'other' },\n]";

#[test]
fn a_pack_whose_source_pack_failed_is_reported_as_skipped() {
    let project = TestProject::new(CHAIN_MANIFEST, &["other/a.txt"]);
    project
        .expect_failure("")
        .assert_output_contains("b  skipped, because its source pack a failed")
        .assert_output_contains("c  skipped, because its source pack a failed");
    assert_eq!(project.expect_failure("--json").parse_json()["skipped"], json!(["b", "c"]));
    project.write_file("content/a.txt", "");
    assert_eq!(project.expect_success("--json").parse_json()["skipped"], json!([]));
}

#[test]
fn watch_reports_a_skipped_pack_once() {
    let project = TestProject::new(CHAIN_MANIFEST, &["content/a.txt", "other/a.txt"]);
    let mut watch = WatchProcess::start(&project, "");
    project.write_file("content/steam.env", "");
    assert_eq!(watch.wait_for_event("skipped")["failed_pack"], "a");
    project.write_file("other/b.txt", "");
    watch.wait_for_event("built");
    assert_eq!(watch.count_events("skipped"), 2);
    project.rename_path("content/steam.env", "content/b.txt");
    while watch.wait_for_event("built")["name"] != "c" {}
    watch.stop();
}
