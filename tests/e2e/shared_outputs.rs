//! Several packs or projects that output to one directory.

use crate::support::*;

/// Packs `a` and `b`, each with `shared` as a layer and a loose rule for fonts.
const TWO_PACK_MANIFEST: &str = "[defaults]\nloose = [{ match = '*.ttf' }]
    [[pack]]\noutput = 'dist/a.vpk'\nsources = ['shared', 'a']
    [[pack]]\noutput = 'dist/b.vpk'\nsources = ['shared', 'b']";

fn create_two_pack_project() -> TestProject {
    TestProject::new(TWO_PACK_MANIFEST, &["shared/f.ttf", "a/x.txt", "b/y.txt"])
}

/// Creates the manifests `a/vpkbuild.toml` and `b/vpkbuild.toml`, which both copy `dist/f.ttf`.
fn create_two_manifests(output_names: [&str; 2]) -> TestProject {
    let project = TestProject::with_files(&["a/content/x.txt", "b/content/x.txt"]);
    for (directory, name) in ["a", "b"].into_iter().zip(output_names) {
        let manifest = format!(
            "[[pack]]\noutput = '../dist/{name}'\nsources = 'content'\nloose = [{{ match = '*.ttf' }}]"
        );
        project.write_file(format!("{directory}/vpkbuild.toml"), manifest);
        project.write_file(format!("{directory}/content/f.ttf"), "font");
    }
    project
}

#[test]
fn two_packs_share_a_loose_file_until_neither_outputs_it() {
    let project = create_two_pack_project();
    for (text, args) in [("first", "build"), ("second", "build"), ("third", "build b")] {
        project.write_file("shared/f.ttf", text);
        project.expect_success(args);
        assert_eq!(project.read_file("dist/f.ttf"), text.as_bytes());
    }
    project.run_build();
    project.assert_equals_clean_build();

    project.write_manifest(&TWO_PACK_MANIFEST.replace("['shared', 'b']", "'b'"));
    project.run_build();
    project.assert_equals_clean_build();
    project.remove_path("shared/f.ttf");
    project.run_build();
    assert_eq!(project.list_outputs(), ["a.vpk", "b.vpk"]);
    project.assert_no_backups();
}

#[test]
fn cleaning_one_pack_leaves_a_shared_loose_file() {
    let project = create_two_pack_project();
    project.run_build();
    assert_eq!(parse_paths(&project.expect_success("clean a --json").parse_json()["left"]), ["dist/f.ttf"]);
    assert_eq!(project.list_outputs(), ["b.vpk", "f.ttf"]);
    project.expect_success("clean b");
    assert_eq!(project.list_files("dist"), [""; 0]);
}

#[test]
fn two_packs_that_copy_different_bytes_to_one_path_conflict() {
    for was_shared in [false, true] {
        let project = create_two_pack_project();
        if was_shared {
            project.run_build();
        }
        project.write_file("b/f.ttf", "another font");
        for args in ["build", "build", "build --force"] {
            project.expect_error(args, "would-overwrite").assert_output_contains("dist/f.ttf");
        }
        project.remove_path("b/f.ttf");
        project.run_build();
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
fn the_conflict_is_also_found_when_the_packs_are_built_separately() {
    let project = create_two_pack_project();
    project.write_file("b/f.ttf", "another font");
    project.expect_success("build a");
    let before = project.read_files("dist");
    project.expect_error("build b", "would-overwrite").assert_output_contains("dist/f.ttf");
    assert_same_files(&project.read_files("dist"), &before);
}

#[test]
fn a_loose_file_can_move_to_another_pack_with_new_bytes() {
    for (from, to) in [("a", "b"), ("b", "a")] {
        let project = create_two_pack_project();
        project.rename_path("shared/f.ttf", &format!("{from}/f.ttf"));
        project.run_build();
        project.remove_path(&format!("{from}/f.ttf"));
        project.write_file(format!("{to}/f.ttf"), "another font");
        project.run_build();
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
fn building_or_cleaning_one_manifest_leaves_the_others_outputs() {
    for (cleaned, other, remaining) in
        [("a", "b", &["f.ttf", "x_000.vpk", "x_dir.vpk"][..]), ("b", "a", &["f.ttf", "x.vpk"])]
    {
        let project = create_two_manifests(["x.vpk", "x_dir.vpk"]);
        for manifest in ["a", "b", "a"] {
            project.expect_success(&format!("build -f {manifest}"));
        }
        assert_eq!(project.list_outputs(), ["f.ttf", "x.vpk", "x_000.vpk", "x_dir.vpk"]);
        project.expect_success(&format!("clean -f {cleaned}"));
        assert_eq!(project.list_outputs(), remaining);
        project.expect_success(&format!("build --check -f {other}"));
        project.expect_success(&format!("clean -f {other}"));
        assert_eq!(project.list_files("dist"), [""; 0]);
    }
}

#[test]
fn a_stale_file_that_another_manifest_also_outputs_is_left() {
    let project = create_two_manifests(["a.vpk", "b.vpk"]);
    project.expect_success("build -f a");
    project.expect_success("build -f b");
    project.remove_path("a/content/f.ttf");
    assert_eq!(
        parse_paths(&project.expect_success("build -f a --json").parse_json()["packs"][0]["left"]),
        ["dist/f.ttf"]
    );
    assert_eq!(project.read_file("dist/f.ttf"), b"font");
    project.remove_path("b/content/f.ttf");
    project.expect_success("build -f b");
    assert_eq!(project.list_outputs(), ["a.vpk", "b.vpk"]);
}

#[test]
fn a_file_listed_for_another_manifest_is_refused_and_backed_up_with_force() {
    // Both packs have the same entry names, so only the list distinguishes the owners.
    for (output_names, contested) in [(["x.vpk", "x.vpk"], "x.vpk"), (["a.vpk", "b.vpk"], "f.ttf")] {
        let project = create_two_manifests(output_names);
        if contested == "f.ttf" {
            project.write_file("b/content/f.ttf", "another font");
        }
        project.expect_success("build -f a");
        let before = project.read_files("dist");
        project
            .expect_error("build -f b", "would-overwrite")
            .assert_output_contains(&format!("dist/{contested}"));
        project.expect_success("clean -f b");
        assert_same_files(&project.read_files("dist"), &before);

        project.expect_success("build -f b --force");
        assert_eq!(project.read_file(&format!("dist/.vpkbuild-backup/1/{contested}")), before[contested]);
        project.expect_success("clean -f a");
        project.expect_success("build -f b --check");
    }
}

#[test]
fn the_output_list_does_not_depend_on_the_order_of_builds() {
    let [forward, backward] = [["a", "b"], ["b", "a"]].map(|manifests| {
        let project = create_two_manifests(["a.vpk", "b.vpk"]);
        for manifest in manifests {
            project.expect_success(&format!("build -f {manifest}"));
        }
        project.read_file("dist/.vpkbuild-outputs")
    });
    assert_eq!(String::from_utf8(forward), String::from_utf8(backward));
}

#[test]
fn concurrent_builds_of_two_manifests_lose_no_list_entry() {
    let project = create_two_manifests(["a.vpk", "b.vpk"]);
    for _ in 0..get_iteration_count(3, 50) {
        let children = ["a", "b"]
            .map(|manifest| project.create_command(&format!("build -q -f {manifest}")).spawn().unwrap());
        for mut child in children {
            assert!(child.wait().unwrap().success());
        }
        project.expect_success("clean -f a");
        project.expect_success("clean -f b");
        assert_eq!(project.list_files("dist"), [""; 0]);
    }
}

#[test]
fn without_a_manifest_each_output_is_its_own_project() {
    let project = TestProject::with_files(&["a/a.txt", "b/b.txt"]);
    project.expect_success("pack a");
    project.expect_success("pack -M a");
    assert_eq!(project.list_entries("a.vpk"), ["a.txt"]);
    project.expect_success("pack b -o a.vpk");
    assert_eq!(project.list_entries("a.vpk"), ["b.txt"]);
    assert_eq!(project.list_entries("a_dir.vpk"), ["a.txt"]);
    project.assert_no_backups();
}

#[test]
fn pack_refuses_an_output_of_a_manifest() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "other/a.txt"]);
    project.run_build();
    project.expect_error("pack other -o dist/mod.vpk", "would-overwrite");
    project.expect_success("build --check");
}

#[test]
fn a_shared_file_that_one_pack_updated_alone_is_deleted_once_stale() {
    let manifest = "[defaults]\nsources = 'content'\nloose = [{ match = '*.ttf' }]
[[pack]]\noutput = 'dist/a.vpk'\n[[pack]]\noutput = 'dist/b.vpk'";
    for updated_pack in ["a", "b"] {
        let project = TestProject::new(manifest, &["content/a.txt", "content/f.ttf"]);
        project.run_build();
        project.write_file("content/f.ttf", "edited");
        project.expect_success(&format!("build {updated_pack}"));
        project.remove_path("content/f.ttf");
        project.expect_success("build -j 1");
        project.assert_equals_clean_build();
    }
}

#[test]
fn changing_a_file_that_another_manifest_shares_is_a_warning_and_ends_the_sharing() {
    let format_manifest = |name| {
        format!("[[pack]]\noutput = 'dist/{name}.vpk'\nsources = '{name}'\nloose = [{{ match = '*.ttf' }}]")
    };
    let project = TestProject::new(&format_manifest("a"), &["a/a.txt", "b/b.txt"]);
    project.write_file("b.toml", format_manifest("b"));
    for path in ["a/f.ttf", "b/f.ttf"] {
        project.write_file(path, "font");
    }
    project.run_build();
    project.expect_success("-f b.toml");
    project.write_file("a/f.ttf", "edited");
    project.expect_success("build -q").assert_output_contains("dist/f.ttf: b.toml");
    project.expect_error("-f b.toml", "would-overwrite");
    project.expect_success("clean");
    assert_eq!(project.list_outputs(), ["b.vpk"]);
}
