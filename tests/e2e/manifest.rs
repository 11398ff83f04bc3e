//! Manifest errors, defaults and text encodings.

use crate::support::*;

/// Each is appended to `SINGLE_MANIFEST`, as line 4.
pub const INVALID_SETTINGS: &[&str] = &[
    "exlude = '*.psd'",
    "game = 'l4d3'",
    "allow = ['fonts']",
    "split_size = '64MiB'",
    "version = 3",
    "sign_key = '~/key'",
    "align = 0",
    "max_size = 'big'",
    "max_size = 200",
    "include = '[a'",
    r#"include = "content\materials""#,
    r#"include = "content\textures""#,
    "name = “mod”",
    "preload = [{ match = '*', bytes = 70000 }]",
];

pub const INVALID_MANIFESTS: &[&str] = &[
    "",
    "[pack]\noutput = 'a.vpk'",
    "[[pack]]\nsources = 'content'",
    "[[pack]]\noutput = 'a.vpk'",
    "[[pack]]\noutput = 'a.zip'\nsources = 'content'",
    "[[pack]]\noutput = 'a_001.vpk'\nsources = 'content'",
    "[[pack]]\noutput = 'a.vpk'\nsources = [{ variant = 'content' }]",
    "[[pack]]\noutput = 'a.vpk'\nsources = [{ to = 'x' }]",
    "[[pack]]\noutput = 'a.vpk'\nsources = [{ from = 'content', to = '../x' }]",
    "[[pack]]\noutput = 'a.vpk'\nsources = [{ from = 'content', to = 'C:/x' }]",
    "[[pack]]\noutput = 'a.vpk'\nsources = 'a.vpk'",
    "[[pack]]\noutput = 'a_dir.vpk'\nsources = 'content'\nsplit_size = '2GiB'",
    "[[pack]]\noutput = 'a.vpk'\nsources = 'content'\nversion = 1\nsign_key = 'k'",
    "[defaults]\noutput = 'a.vpk'\n[[pack]]",
];

#[test]
fn an_invalid_setting_is_a_usage_error_with_its_line_and_help() {
    for line in INVALID_SETTINGS {
        let project = TestProject::new(&format!("{SINGLE_MANIFEST}{line}\n"), &["content/a.txt"]);
        let error = project.expect_error("", "usage").parse_json()["errors"][0].take();
        assert_eq!(error["location"]["line"], 4, "{line}");
        assert!(error["help"].is_string(), "{line}");
    }
}

#[test]
fn an_invalid_or_missing_manifest_is_a_usage_error() {
    for manifest in INVALID_MANIFESTS {
        TestProject::new(manifest, &["content/a.txt"]).expect_error("", "usage");
    }
    TestProject::empty().expect_error("", "usage");
}

#[test]
fn defaults_apply_unless_a_pack_sets_the_key() {
    let manifest = "[defaults]\nsources = 'content'\nexclude = '*.cfg'\nsplit_size = '1MiB'
        [[pack]]\noutput = 'dist/a.vpk'\n[[pack]]\noutput = 'dist/b_dir.vpk'\nexclude = '*.txt'";
    let project = TestProject::new(manifest, &["content/x.txt", "content/y.cfg"]);
    project.expect_success("--strict");
    assert_eq!(
        (project.list_entries("dist/a.vpk"), project.list_entries("dist/b_dir.vpk")),
        (vec!["x.txt".into()], vec!["y.cfg".into()])
    );
}

#[test]
fn an_unmatched_glob_is_a_warning_with_its_location() {
    let project = TestProject::new(
        &format!("{SINGLE_MANIFEST}[[pack.preload]]\nmatch = ['*.txt', '*.vtm']\nbytes = 9"),
        &["content/a.txt"],
    );
    project
        .expect_success("")
        .assert_output_contains("*.vtm")
        .assert_output_contains("vpkbuild.toml:5:19")
        .assert_output_lacks("`*.txt`");
}

#[test]
fn an_inherited_glob_need_match_in_only_one_pack() {
    let manifest = "[defaults]\nexclude = ['*.psd', '*.never']
        [[pack]]\noutput = 'a.vpk'\nsources = 'a'\n[[pack]]\noutput = 'b.vpk'\nsources = 'b'";
    let project = TestProject::new(manifest, &["a/x.txt", "a/x.psd", "b/y.txt"]);
    assert_eq!(
        count_items(
            &project.expect_success("--json").assert_output_contains("*.never").parse_json()["warnings"]
        ),
        1
    );
    project.expect_success("build b --strict");
}

#[test]
fn every_text_encoding_gives_the_same_pack() {
    let manifest = "[[pack]]\noutput = 'dist/mod.vpk'\nsources = 'content/é'\n";
    let project = TestProject::new(manifest, &["content/é/a.txt"]);
    project.expect_success("");
    for variant in encode_text_variants(&manifest.replace('/', "\\")) {
        project.write_file("vpkbuild.toml", variant);
        project.assert_builds_nothing();
    }
    project.write_file("vpkbuild.toml", encoding_rs::WINDOWS_1252.encode(manifest).0);
    project.expect_error("", "usage");
}

#[test]
fn the_schema_describes_every_key_of_the_example() {
    let project = TestProject::empty();
    let schema = project.expect_success("schema").parse_json();
    let example = include_str!("../../vpkbuild.toml.example");
    let keys = schema["definitions"]["PackTable"]["properties"].as_object().unwrap();
    assert_eq!(keys.len(), 17);
    for key in keys.keys() {
        assert!(
            example.contains(&format!("\n{key} = ")) || example.contains(&format!("[[pack.{key}]]")),
            "{key}"
        );
    }
    project.write_manifest(example);
    project.expect_success("clean --dry-run");
}
