//! Packs, list files and control files as sources.

use crate::support::*;

fn format_manifest(sources: &str) -> String {
    SINGLE_MANIFEST.replace("'content'", sources)
}

#[test]
fn packs_are_merged_filtered_and_prefixed_without_extracting() {
    let sources = "[{ from = 'a.vpk', exclude = '*.cfg' }, { from = 'b.vpk', to = 'Scripts' }, { from = 'b.vpk', to = 'maps/b.vpk' }]";
    let project = TestProject::new(&format_manifest(sources), &[]);
    project.write_file(
        "a.vpk",
        encode_foreign_pack(&[
            ([b"TXT", b"Scripts", b"X"], b"a"),
            ([b"cfg", b" ", b"y"], b"a"),
            ([b" ", b"p\\q", b"z"], b"a"),
        ]),
    );
    project.write_file("b.vpk", encode_foreign_pack(&[([b"txt", b" ", b"x"], b"b")]));
    project.expect_success("--explain").assert_output_contains("Scripts/X.TXT");
    assert_eq!(project.list_entries("dist/mod.vpk"), ["maps/b.vpk", "p/q/z", "scripts/x.txt"]);
}

#[test]
fn a_v1_pack_converts_to_v2_incrementally() {
    let project = TestProject::with_assets(&format!("{SPLIT_MANIFEST}version = 1"), 100);
    project.expect_success("--out-dir v1");
    project.write_file("convert.toml", SPLIT_MANIFEST.replace("'content'", "'v1/dist/mod_dir.vpk'"));
    project.wait_for_racy_window();
    project.expect_success("-f convert.toml");
    project.flip_byte(&get_asset_path(5), 0);
    project.expect_success("--out-dir v1");
    let report = project.expect_success("-f convert.toml --json").parse_json()["packs"][0].take();
    assert_eq!(count_items(&report["written"]), 2);
    assert!(report["files_read"].as_u64() < Some(20), "only one archive of the source is read again");
    assert_same_files(&project.read_entries("dist/mod_dir.vpk"), &project.read_files("content"));
    project.write_manifest(SPLIT_MANIFEST);
    let mut expected = project.build_clean_copy();
    expected.retain(|path, _| !is_internal_path(path));
    assert_same_files(&project.read_outputs(), &expected);
}

#[test]
fn a_split_pack_converts_to_one_file_and_is_not_removed() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 30);
    project.run_build();
    let split = project.read_outputs();
    project.write_manifest(&format_manifest("'dist/mod_dir.vpk'"));
    project.run_build();
    project.expect_success("clean");
    assert_same_files(&project.read_outputs(), &split);
}

#[test]
fn a_damaged_source_pack_is_an_error() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 30);
    project.expect_success("--out-dir base");
    project.write_manifest(&format_manifest("'base/dist/mod_dir.vpk'"));
    project.flip_byte("base/dist/mod_000.vpk", 0);
    project.expect_error("", "damaged").assert_output_contains("base/dist/mod_000.vpk");
    project.remove_path("base/dist/mod_001.vpk");
    project.expect_error("", "missing-archive").assert_output_contains("mod_001.vpk");
    project.write_file("base/dist/mod_dir.vpk", encode_foreign_pack(&[([b"txt", b"..", b"x"], b"")]));
    project.expect_error("", "bad-name");
}

#[test]
fn one_packs_output_is_built_before_another_reads_it() {
    let manifest = format!(
        "[[pack]]\noutput = 'dist/all.vpk'\nsources = ['dist/mod_dir.vpk', 'extra']\n{SPLIT_MANIFEST}"
    );
    let project = TestProject::new(&manifest, &["content/a.txt", "extra/b.txt"]);
    assert_eq!(
        project.expect_failure("--check --json").parse_json()["packs"][1]["written"][0]["reason"],
        "source-pack"
    );
    project.expect_success("build all");
    project.write_file("content/a.txt", "new");
    project.run_build();
    assert_eq!(project.read_entries("dist/all.vpk")["a.txt"], b"new");
    project.assert_equals_clean_build();
    project.expect_success("--check");
    project.expect_success("clean all");
    assert_eq!(project.list_outputs(), ["mod_000.vpk", "mod_dir.vpk"]);
}

#[test]
fn a_list_in_any_text_encoding_gives_the_same_pack() {
    let project = TestProject::new(
        &format_manifest("{ list = 'game/files.txt' }"),
        &["game/Scripts/a b.txt", "game/#x/c.res", "game/unlisted.txt"],
    );
    project.write_file("game/files.txt", "Scripts/a b.txt\n#x/c.res\n");
    project.run_build();
    assert_eq!(project.list_entries("dist/mod.vpk"), ["#x/c.res", "scripts/a b.txt"]);
    for variant in encode_text_variants("\"Scripts\\a b.txt\"\n\n.\\#x\\c.res\n#x/c.res\n") {
        project.write_file("game/files.txt", variant);
        project.assert_builds_nothing();
    }
}

#[test]
fn a_control_file_in_any_text_encoding_gives_the_same_pack() {
    let project = TestProject::new(
        &format_manifest("{ control = 'control.kv' }"),
        &["build/tex/new.vtf", "build/b.txt"],
    );
    let control = "// made by a script\n\"build\\tex\\new.vtf\"\n{\n\t\"DestPath\" \"materials\\New.vtf\"\n\t\"md5\" \"00\"\n}\nbuild/b.txt { destpath b.txt }\n";
    for variant in encode_text_variants(control) {
        project.write_file("control.kv", variant);
        project.run_build();
        assert_eq!(project.list_entries("dist/mod.vpk"), ["b.txt", "materials/new.vtf"]);
    }
}

#[test]
fn a_control_file_can_include_others_and_name_sources_with_srcpath() {
    let project = TestProject::new(&format_manifest("{ control = 'lists/all.kv' }"), &["build/a", "build/b"]);
    project.write_file("lists/all.kv", "#include \"more\\b.kv\"\nfile { srcpath build/a destpath a.txt }");
    project.write_file("lists/more/b.kv", "#include ../all.kv\nbuild/b { destpath b.txt }");
    project.expect_error("", "io").assert_output_contains("`base`");

    project.write_manifest(&format_manifest("{ control = 'lists/all.kv', base = '.' }"));
    project.expect_success("--depfile deps");
    assert_eq!(Vec::from_iter(project.read_entries("dist/mod.vpk").values()), [b"build/a", b"build/b"]);
    assert!(String::from_utf8(project.read_file("deps")).unwrap().contains("/b.kv"));

    project.remove_path("lists/more/b.kv");
    let error = project.expect_error("", "io").parse_json()["errors"][0].take();
    assert_eq!(parse_path(&error["location"]["file"]), "lists/all.kv");
}

#[test]
fn source_keys_that_do_not_apply_are_errors() {
    for source in ["{ from = 'content', base = '.' }", "{ list = 'files', verify = false }"] {
        TestProject::new(&format_manifest(source), &[])
            .expect_error("", "usage")
            .assert_output_contains("only to");
    }
}

#[test]
fn an_edited_source_pack_is_read_only_without_verification() {
    let project = TestProject::new(&format_manifest("'edited.vpk'"), &[]);
    let mut bytes = encode_foreign_pack(&[([b"txt", b" ", b"a"], b"old")]);
    *bytes.last_mut().unwrap() = b'!';
    project.write_file("edited.vpk", bytes);
    project.wait_for_racy_window();
    project.expect_error("", "damaged").assert_output_contains("verify = false");

    project.write_manifest(&format_manifest("{ from = 'edited.vpk', verify = false }"));
    project.run_build();
    assert_eq!(project.read_entries("dist/mod.vpk")["a.txt"], b"ol!");
    project.write_manifest(&format_manifest("'edited.vpk'"));
    project.expect_error("", "damaged");
}

/// The source's key, the file's text, and the error's kind.
pub const INVALID_LISTS: [(&str, &str, &str); 8] = [
    ("list", "a.txt\n../a.txt", "bad-name"),
    ("list", "/absolute/a.txt", "bad-name"),
    ("list", "a.txt\nmissing.txt", "io"),
    ("list", "directory", "source"),
    ("control", "a.txt { destpath \"..\\x\" }", "bad-name"),
    ("control", "a.txt { destpath \"C:\\x\" }", "bad-name"),
    ("control", "a.txt { md5 00 }", "source"),
    ("control", "a.txt { destpath", "source"),
];

pub fn create_list_project(key: &str, text: &str) -> TestProject {
    let project =
        TestProject::new(&format_manifest(&format!("{{ {key} = 'files' }}")), &["a.txt", "directory/b.txt"]);
    project.write_file("files", text);
    project
}

#[test]
fn invalid_lists_and_control_files_are_errors() {
    for (key, text, kind) in INVALID_LISTS {
        create_list_project(key, text).expect_error("", kind);
    }
    for unclosed_block in ["a { ", "\"}\" { "] {
        create_list_project("control", &unclosed_block.repeat(100_000)).expect_error("", "source");
    }
}

#[test]
#[cfg(unix)]
fn a_link_to_another_packs_output_is_built_after_it() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.run_build();
    project.create_symlink("base.vpk", "dist/mod.vpk");
    project.write_manifest(&format!(
        "[[pack]]\noutput = 'dist/all.vpk'\nsources = 'base.vpk'\n{SINGLE_MANIFEST}"
    ));
    project.write_file("content/a.txt", "new");
    project.run_build();
    assert_eq!(project.read_entries("dist/all.vpk")["a.txt"], b"new");
}
