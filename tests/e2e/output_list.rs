//! The output list: its format, its use as untrusted input, and migration from 0.1.0's `.NAME.vpk.loose`.

use crate::support::*;

const LIST_PATH: &str = "dist/.vpkbuild-outputs";
const LEGACY_LIST_PATH: &str = "dist/.mod.vpk.loose";
/// The content of the loose file, and so of every file that a forged entry's hash must match.
const MAP_BYTES: &[u8] = b"map";

fn build_project(manifest: &str) -> TestProject {
    let project = TestProject::new(&format!("{manifest}[[pack.loose]]\nmatch = '/maps'"), &["content/a.txt"]);
    project.write_file("content/maps/a.bsp", MAP_BYTES);
    project.run_build();
    project
}

fn read_list(project: &TestProject, list_path: &str) -> String {
    String::from_utf8(project.read_file(list_path)).unwrap()
}

/// Adds an entry for `path` with the hash of [`MAP_BYTES`], and deletes the cache, so that only the list decides.
fn forge_entry(project: &TestProject, list_path: &str, path: &str) {
    let list = read_list(project, list_path);
    let line = list.lines().find(|line| line.ends_with(" maps/a.bsp")).unwrap();
    project
        .write_file(list_path, list.replace(line, &format!("{line}\n{}", line.replace("maps/a.bsp", path))));
    project.remove_if_present(".vpkbuild");
}

#[test]
fn each_output_directory_lists_its_files_with_their_owner() {
    let project = build_project(&format!("{SPLIT_MANIFEST}[[pack.loose]]\nmatch = '*.ttf'\nto = 'game'\n"));
    project.write_file("content/a b.ttf", "font");
    project.run_build();
    let read_masked_lines = |list_path| {
        let mut lines = Vec::new();
        for line in read_list(&project, list_path).lines().filter(|line| !line.is_empty()) {
            if let Some((hash, path)) = line.strip_prefix("file ").and_then(|rest| rest.split_once(' ')) {
                assert_eq!(hex::decode(hash).unwrap().len(), 16);
                lines.push(format!("file HASH {path}"));
            } else {
                lines.push(line.to_owned());
            }
        }
        lines
    };
    let header = ["vpkbuild output list 1", "project ../vpkbuild.toml"];
    let mut lines = read_masked_lines(LIST_PATH);
    assert_eq!(lines[..2], header);
    assert_eq!(lines[2..4], ["location dist", "pack mod"]);
    lines.remove(lines.iter().position(|line| line == "directory ../game").unwrap());
    assert_eq!(lines[4..], ["file HASH maps/a.bsp", "file HASH mod_000.vpk", "file HASH mod_dir.vpk"]);
    let lines = read_masked_lines("game/.vpkbuild-outputs");
    assert_eq!(lines[..2], header);
    assert!(lines.contains(&r"file HASH a\x20b.ttf".into()), "{lines:?}");

    project.remove_path("content/a b.ttf");
    project.run_build();
    assert_eq!(project.list_files("game"), [""; 0]);
}

#[test]
fn a_no_op_build_does_not_rewrite_the_list() {
    let project = build_project(SPLIT_MANIFEST);
    let mtime = project.get_mtime(LIST_PATH);
    project.remove_path(".vpkbuild");
    project.run_build();
    assert_eq!(project.get_mtime(LIST_PATH), mtime);
}

/// The control for the tests below: it shows that a forged entry is well-formed.
#[test]
fn an_entry_deletes_a_file_only_if_its_hash_matches() {
    for args in ["build", "clean"] {
        let project = build_project(SINGLE_MANIFEST);
        project.write_file("dist/matching.txt", MAP_BYTES);
        project.write_file("dist/differing.txt", "foreign");
        forge_entry(&project, LIST_PATH, "matching.txt");
        forge_entry(&project, LIST_PATH, "differing.txt");
        project.expect_success(args);
        assert!(!project.has_path("dist/matching.txt"));
        assert_eq!(project.read_file("dist/differing.txt"), b"foreign");
    }
}

#[test]
fn an_entry_deletes_nothing_outside_the_output_directory() {
    for args in ["build", "clean"] {
        let project = build_project(SINGLE_MANIFEST);
        project.write_file("outside/a.txt", MAP_BYTES);
        let absolute_path = project.resolve_path("outside/a.txt").into_os_string().into_string().unwrap();
        for path in [
            "../outside/a.txt",
            "maps/../../outside/a.txt",
            r"..\outside\a.txt",
            "../content/maps/a.bsp",
            &absolute_path,
            &absolute_path.replace('\\', "/"),
        ] {
            forge_entry(&project, LIST_PATH, path);
        }
        let before = project.read_inputs();
        project.expect_success(args);
        assert_same_files(&project.read_inputs(), &before);
    }
}

#[test]
#[cfg(unix)]
fn an_entry_deletes_nothing_through_a_symlink() {
    for args in ["build", "clean"] {
        let project = build_project(SINGLE_MANIFEST);
        project.write_file("outside/a.txt", MAP_BYTES);
        project.create_symlink("dist/directory", "../outside");
        project.create_symlink("dist/file.txt", "../outside/a.txt");
        forge_entry(&project, LIST_PATH, "directory/a.txt");
        forge_entry(&project, LIST_PATH, "file.txt");
        project.expect_success(args);
        assert_eq!(project.read_file("outside/a.txt"), MAP_BYTES);
    }
}

#[test]
fn an_entry_neither_deletes_nor_hides_a_source() {
    for args in ["build", "clean"] {
        let project = build_project(&SINGLE_MANIFEST.replace("dist/", ""));
        project.write_file("content/b.txt", MAP_BYTES);
        forge_entry(&project, ".vpkbuild-outputs", "content/b.txt");
        forge_entry(&project, ".vpkbuild-outputs", "content/maps/a.bsp");
        let before = project.read_files("content");
        project.expect_success(args);
        assert_same_files(&project.read_files("content"), &before);
        project.run_build();
        assert_eq!(project.list_entries("mod.vpk"), ["a.txt", "b.txt"]);
    }
}

#[test]
fn a_directory_entry_deletes_no_source() {
    for args in ["build", "clean"] {
        let project = build_project(SINGLE_MANIFEST);
        let list = read_list(&project, LIST_PATH);
        // In `content`, this list names the source `maps/a.bsp` with its hash.
        project.write_file("content/.vpkbuild-outputs", &list);
        project.write_file(LIST_PATH, format!("{list}directory ../content\n"));
        project.remove_path(".vpkbuild");
        project.expect_success(args);
        assert_eq!(project.read_file("content/maps/a.bsp"), MAP_BYTES);
    }
}

#[test]
fn an_entry_deletes_no_backup() {
    for args in ["build", "clean"] {
        let project = build_project(SINGLE_MANIFEST);
        project.write_file("dist/.vpkbuild-backup/1/a.bsp", MAP_BYTES);
        forge_entry(&project, LIST_PATH, ".vpkbuild-backup/1/a.bsp");
        project.expect_success(args);
        assert_eq!(project.read_file("dist/.vpkbuild-backup/1/a.bsp"), MAP_BYTES);
    }
}

#[test]
fn a_list_that_does_not_parse_claims_nothing() {
    for bytes in [
        Vec::new(),
        generate_bytes("garbage", 5000),
        b"vpkbuild output list 1\nfile\npack\nproject\n".to_vec(),
    ] {
        let project = build_project(SINGLE_MANIFEST);
        project.write_file(LIST_PATH, bytes);
        project.remove_path(".vpkbuild");
        project.rename_path("content/maps/a.bsp", "content/maps/b.bsp");
        project.run_build();
        assert_eq!(project.list_outputs(), ["maps/a.bsp", "maps/b.bsp", "mod.vpk"]);
        project.remove_path("dist/maps/a.bsp");
        project.assert_equals_clean_build();
    }
}

#[test]
fn crlf_a_bom_and_invalid_lines_do_not_invalidate_the_other_entries() {
    let edits: [fn(&str) -> String; 3] = [
        |list| list.replace('\n', "\r\n"),
        |list| format!("\u{feff}{list}"),
        |list| list.replace("\nfile ", "\n<<<<<<< HEAD\nfile 12 a\nfile \u{e9}\nfile "),
    ];
    for edit in edits {
        let project = build_project(SPLIT_MANIFEST);
        project.write_file(LIST_PATH, edit(&read_list(&project, LIST_PATH)));
        project.remove_path(".vpkbuild");
        project.rename_path("content/a.txt", "content/b.txt");
        project.rename_path("content/maps/a.bsp", "content/maps/b.bsp");
        project.run_build();
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
#[cfg(unix)]
fn a_list_that_is_a_fifo_or_a_symlink_to_a_source_causes_no_hang_or_write() {
    for is_fifo in [false, true] {
        let project = build_project(SINGLE_MANIFEST);
        project.remove_path(LIST_PATH);
        if is_fifo {
            project.create_fifo(LIST_PATH);
        } else {
            project.create_symlink(LIST_PATH, "../content/a.txt");
        }
        let before = project.read_inputs();
        for args in ["build", "clean"] {
            let output = run_with_timeout(&mut project.create_command(args));
            assert!(matches!(output.exit_code, Some(0 | 1)), "{output:#?}");
            assert_same_files(&project.read_inputs(), &before);
        }
    }
}

/// 0.1.0's format. Each of `paths` is relative to `dist`.
fn write_legacy_list(project: &TestProject, paths: &[&str]) {
    let mut text = String::new();
    for path in paths {
        text += &format!("{}  {path}\n", blake3::hash(&project.read_file(&format!("dist/{path}"))).to_hex());
    }
    project.write_file(LEGACY_LIST_PATH, text);
}

/// A project as 0.1.0 left it, without its cache. The golden test pins that packs have 0.1.0's bytes.
fn create_legacy_project(manifest: &str) -> TestProject {
    let rules = "[[pack.loose]]\nmatch = 'maps'\n[[pack.loose]]\nmatch = '*.ttf'\nto = 'dist/fonts'";
    let files = ["content/a.txt", "content/f.ttf", "content/maps/a.bsp", "content/maps/b.bsp"];
    let project = TestProject::new(&format!("{manifest}{rules}"), &files);
    let mut outputs = project.build_clean_copy();
    outputs.retain(|path, _| !is_internal_path(path));
    project.write_files("dist", &outputs);
    write_legacy_list(&project, &["fonts/f.ttf", "maps/a.bsp", "maps/b.bsp"]);
    project
}

#[test]
fn a_legacy_project_is_migrated_without_writing_an_output() {
    for manifest in [SINGLE_MANIFEST, SPLIT_MANIFEST] {
        let project = create_legacy_project(manifest);
        let before = project.read_files("dist");
        project.expect_success("build --dry-run");
        assert_same_files(&project.read_files("dist"), &before);

        let mut mtimes = project.get_output_mtimes();
        mtimes.remove(".mod.vpk.loose");
        project.run_build();
        assert_eq!(project.get_output_mtimes(), mtimes);
        assert!(!project.has_path(LEGACY_LIST_PATH));
        project.assert_equals_clean_build();

        project.remove_path("content/maps/a.bsp");
        project.write_file("content/a.txt", "changed");
        project.run_build();
        project.assert_no_backups();
        project.assert_equals_clean_build();
    }
}

#[test]
fn migration_removes_stale_copies_replaces_outdated_ones_and_backs_up_edited_ones() {
    let project = create_legacy_project(SINGLE_MANIFEST);
    project.remove_path("content/maps/a.bsp");
    project.write_file("content/f.ttf", "changed");
    project.write_file("dist/maps/b.bsp", "edited");
    project.run_build();
    assert_same_files(
        &project.read_backups(),
        &[("dist/.vpkbuild-backup/1/maps/b.bsp".into(), "edited".into())].into(),
    );
    project.assert_equals_clean_build();
}

#[test]
fn migration_follows_a_legacy_path_into_a_loose_directory_outside_the_packs() {
    let manifest = format!("{SINGLE_MANIFEST}[[pack.loose]]\nmatch = 'maps'\nto = 'game'");
    let project = TestProject::new(
        &manifest,
        &["content/a.txt", "content/maps/a.bsp", "game/maps/stale.bsp", "dist/other"],
    );
    write_legacy_list(&project, &["../game/maps/stale.bsp"]);
    project.run_build();
    assert_eq!(project.list_files("game"), [".vpkbuild-outputs", "maps/a.bsp"]);
}

#[test]
fn clean_removes_a_legacy_list_and_its_unedited_copies() {
    let project = create_legacy_project(SINGLE_MANIFEST);
    project.write_file("dist/maps/b.bsp", "edited");
    project.expect_success("clean");
    let mut remaining = project.list_files("dist");
    // 0.1.0 recorded no owner for the pack itself.
    remaining.retain(|path| path != "mod.vpk");
    assert_eq!(remaining, ["maps/b.bsp"]);
}

#[test]
fn a_legacy_list_deletes_nothing_outside_the_output_directories() {
    for args in ["build", "clean"] {
        let project = create_legacy_project(SINGLE_MANIFEST);
        project.write_file("outside/a.txt", "foreign");
        write_legacy_list(&project, &["../content/a.txt", "../outside/a.txt", "../vpkbuild.toml"]);
        let before = project.read_inputs();
        project.expect_success(args);
        assert_same_files(&project.read_inputs(), &before);
    }
}
