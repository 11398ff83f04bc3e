//! `watch`, when a symlink that a project depends on changes.
#![cfg(unix)]

use crate::support::*;

fn retarget_symlink(project: &TestProject, link: &str, target: &str) {
    project.create_symlink("../next", target);
    project.rename_path("../next", link);
}

fn replace_with_file(project: &TestProject, path: &str, text: &str) {
    project.write_file("../next", text);
    project.rename_path("../next", path);
}

#[track_caller]
fn assert_rebuilds_entry(watch: &mut WatchProcess, project: &TestProject, expected: &str) {
    watch.wait_for_event("built");
    assert_eq!(project.read_entries("dist/mod.vpk")["a.txt"], expected.as_bytes());
}

#[test]
fn a_listed_link_can_be_replaced_by_a_file() {
    let manifest = SINGLE_MANIFEST.replace("'content'", "{ list = 'content/files' }");
    let project = TestProject::new(&manifest, &["store/a.txt"]);
    project.write_file("content/files", "a.txt");
    project.create_symlink("content/a.txt", "../store/a.txt");
    let mut watch = WatchProcess::start(&project, "");
    replace_with_file(&project, "content/a.txt", "a file");
    assert_rebuilds_entry(&mut watch, &project, "a file");
}

#[test]
fn a_link_in_the_middle_of_a_chain_can_be_replaced_by_a_file() {
    let manifest = SINGLE_MANIFEST.replace("'content'", "['content', { from = 'store', exclude = '*' }]");
    let project = TestProject::new(&manifest, &["store/last"]);
    project.create_symlink("store/middle", "last");
    project.create_symlink("content/a.txt", "../store/middle");
    let mut watch = WatchProcess::start(&project, "");
    replace_with_file(&project, "store/middle", "a file");
    assert_rebuilds_entry(&mut watch, &project, "a file");
}

#[test]
fn a_link_above_a_source_can_be_retargeted() {
    for args in ["", "--poll"] {
        let manifest = SINGLE_MANIFEST.replace("'content'", "'links/current/content'");
        let project = TestProject::new(&manifest, &["v1/content/a.txt", "v2/content/a.txt"]);
        project.create_symlink("links/current", "../v1");
        let mut watch = WatchProcess::start(&project, args);
        retarget_symlink(&project, "links/current", "../v2");
        assert_rebuilds_entry(&mut watch, &project, "v2/content/a.txt");
        replace_with_file(&project, "v2/content/a.txt", "edited");
        assert_rebuilds_entry(&mut watch, &project, "edited");
    }
}

#[test]
fn a_link_above_an_output_can_be_retargeted() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "first/keep", "second/keep"]);
    project.create_symlink("dist", "first");
    let mut watch = WatchProcess::start(&project, "");
    retarget_symlink(&project, "dist", "second");
    assert_rebuilds_entry(&mut watch, &project, "content/a.txt");
}
