//! Pins the wording of messages and the shape of JSON. `SNAPSHOTS=overwrite` regenerates `snapshots/`.

use crate::games::{self, CHECK_CASES};
use crate::manifest::{INVALID_MANIFESTS, INVALID_SETTINGS};
use crate::reading::{build_signed_project, create_unreadable_packs, find_section_offsets};
use crate::sources::{INVALID_LISTS, create_list_project};
use crate::support::*;

const LOOSE_RULE: &str = "[[pack.loose]]\nmatch = 'maps'\n";

fn create_loose_project() -> TestProject {
    TestProject::new(&format!("{SPLIT_MANIFEST}{LOOSE_RULE}"), &["content/a.txt", "content/maps/a.bsp"])
}

#[test]
fn manifest_errors() {
    let mut transcript = Transcript::default();
    let project = TestProject::with_files(&["content/a.txt"]);
    transcript.record("no manifest", &project, &["build"]);
    for line in INVALID_SETTINGS {
        project.write_manifest(&format!("{SINGLE_MANIFEST}{line}\n"));
        transcript.record(line, &project, &["build"]);
    }
    for manifest in INVALID_MANIFESTS {
        project.write_manifest(manifest);
        transcript.record(&format!("manifest: {}", manifest.replace('\n', "; ")), &project, &["build"]);
    }
    for (title, manifest) in [
        ("a version that the game cannot load", format!("{SPLIT_MANIFEST}game = 'portal2'\nversion = 2")),
        ("a signature that the game cannot load", format!("{SPLIT_MANIFEST}game = 'l4d2'\nsign_key = 'key'")),
        (
            "preload that the game cannot load",
            format!("{SPLIT_MANIFEST}game = 'cs2'\npreload = [{{ match = '*', bytes = 1 }}]"),
        ),
        ("colliding outputs", format!("{SPLIT_MANIFEST}{SINGLE_MANIFEST}")),
        ("too many packs", SINGLE_MANIFEST.repeat(1001)),
        ("a private key in the manifest", format!("{SPLIT_MANIFEST}sign_key = '''{PRIVATE_KEY}'''")),
    ] {
        project.write_manifest(&manifest);
        transcript.record(title, &project, &["build"]);
    }
    project.write_file("vpkbuild.toml", b"[[pack]]\nname = '\xe9'");
    transcript.record("a legacy encoding", &project, &["build"]);
    project.write_manifest(SINGLE_MANIFEST);
    transcript.record("an unknown pack", &project, &["build mdo"]);
    transcript.assert_matches_snapshot("manifest_errors");
}

#[test]
fn checks() {
    let mut transcript = Transcript::default();
    for (check, _, game, output, file) in CHECK_CASES {
        let project = TestProject::new(&games::format_manifest(game, output), &[&format!("content/{file}")]);
        transcript.record(check, &project, &["build"]);
    }
    let project = TestProject::new(&format!("{SINGLE_MANIFEST}exclude = '*.vtm'"), &["content/a.txt"]);
    transcript.record("unmatched-glob", &project, &["build --strict", "build"]);
    project.write_manifest(SINGLE_MANIFEST);
    project.write_file(
        "content/a.vtf",
        "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
    );
    transcript.record("lfs-pointer", &project, &["build"]);
    transcript.assert_matches_snapshot("checks");
}

#[test]
fn source_errors() {
    let mut transcript = Transcript::default();
    let project = TestProject::new(SINGLE_MANIFEST, &[]);
    transcript.record("a missing source", &project, &["build", "pack nothing"]);
    project.write_file("content/.hidden", "");
    transcript.record("an empty pack", &project, &["build"]);
    project.write_file("content/notes.txt", PRIVATE_KEY);
    transcript.record("a private key", &project, &["build"]);
    for (key, text, _) in INVALID_LISTS {
        transcript.record(
            &format!("{key}: {}", text.replace('\n', "; ")),
            &create_list_project(key, text),
            &["build"],
        );
    }

    let project = TestProject::new(
        &format!("{SPLIT_MANIFEST}sign_key = {{ env = 'VPKBUILD_UNSET_KEY' }}"),
        &["content/a.txt"],
    );
    transcript.record("an unset key variable", &project, &["build"]);
    project.write_manifest(&format!("{SPLIT_MANIFEST}sign_key = 'content/a.txt'"));
    project.write_file("content/b.txt", "b");
    transcript.record("an invalid key", &project, &["build"]);
    transcript.assert_matches_snapshot("source_errors");
}

#[test]
fn limit_errors() {
    let mut transcript = Transcript::default();
    let project = TestProject::new(&format!("{SINGLE_MANIFEST}max_size = '1KiB'"), &[]);
    project.write_sparse_file("content/0.bik", 2000);
    transcript.record("max_size", &project, &["build"]);
    project.write_manifest(&format!("{SPLIT_MANIFEST}game = 'portal2'"));
    for index in 0..129 {
        project.write_sparse_file(&format!("content/{index}.bik"), 9000);
    }
    transcript.record("too many archives", &project, &["build"]);
    project.write_manifest(SINGLE_MANIFEST);
    for index in 0..3 {
        project.write_sparse_file(&format!("content/{index}.bik"), 700 << 20);
    }
    transcript.record("a pack of 2 GiB", &project, &["build"]);
    project.write_sparse_file("content/0.bik", 2 << 30);
    transcript.record("a file of 2 GiB", &project, &["build"]);
    transcript.assert_matches_snapshot("limit_errors");
}

/// Windows cannot create these inputs, and macOS cannot create two names that differ only in case.
#[test]
#[cfg(target_os = "linux")]
fn linux_errors() {
    let mut transcript = Transcript::default();
    let long_name = format!("content/{}/{}.txt", "d".repeat(200), "f".repeat(55));
    for paths in [
        &["content/A.txt", "content/a.txt"][..],
        &["content/a."],
        &["content/ /a.txt"],
        &["content/a\\b.txt"],
        &[&long_name],
    ] {
        transcript.record("an invalid name", &TestProject::new(SINGLE_MANIFEST, paths), &["build"]);
    }
    for (title, link, target) in [
        ("a link out of the sources", "content/link", "../vpkbuild.toml"),
        ("a dangling link", "content/link", "missing"),
        ("a link cycle", "content/maps/link", ".."),
        ("an output that resolves to a source", "dist/mod_dir.vpk", "../content/a.txt"),
        ("a loose directory that resolves to a source", "dist/maps", "../content/maps"),
    ] {
        let project = create_loose_project();
        project.create_symlink(link, target);
        transcript.record(title, &project, &["build"]);
    }
    let project = create_loose_project();
    project.create_fifo("dist/maps/a.bsp");
    transcript.record("a FIFO at an output's path", &project, &["build"]);
    transcript.assert_matches_snapshot("linux_errors");
}

#[test]
fn ownership() {
    let mut transcript = Transcript::default();
    for (title, path, bytes) in [
        ("an unrelated pack", "mod_dir.vpk", encode_unrelated_pack()),
        ("a file that is not a pack", "mod_dir.vpk", b"foreign".to_vec()),
        ("an unlisted archive", "mod_000.vpk", b"foreign".to_vec()),
        ("a directory", "maps/a.bsp/foreign.txt", b"foreign".to_vec()),
    ] {
        let project = create_loose_project();
        project.write_file(format!("dist/{path}"), bytes);
        transcript.record(title, &project, &["build", "build --force"]);
    }

    let project = create_loose_project();
    project.run_build();
    project.write_file("dist/maps/a.bsp", "edited");
    transcript.record("an edited output", &project, &["build --dry-run", "build"]);
    project.write_file("other.toml", SPLIT_MANIFEST.replace("'content'", "'content/maps'"));
    transcript.record("another project's output", &project, &["build -f other.toml"]);

    project.write_file("other/maps/a.bsp", "another map");
    project.write_file("other/b.txt", "b");
    project.write_manifest(&format!(
        "{SPLIT_MANIFEST}{LOOSE_RULE}[[pack]]\noutput = 'dist/other.vpk'\nsources = 'other'\n{LOOSE_RULE}"
    ));
    transcript.record("two packs with one loose path", &project, &["build other"]);
    project.write_manifest(&format!("{SPLIT_MANIFEST}{LOOSE_RULE}to = 'content'"));
    transcript.record("a loose copy at a source's path", &project, &["build"]);
    project.write_file("content/extra/b.txt", "b");
    project.write_manifest(&format!("{SPLIT_MANIFEST}{LOOSE_RULE}to = 'content/extra'"));
    transcript.record("a loose directory that holds sources", &project, &["build"]);
    project.write_file("dist/maps/a.bsp", "edited");
    project.write_manifest(SPLIT_MANIFEST);
    transcript.record("an edited stale output", &project, &["build", "build"]);
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", "content/b.txt"]);
    transcript.record("a depfile at a source's path", &project, &["build -q --depfile content/a.txt"]);
    transcript.assert_matches_snapshot("ownership");
}

#[test]
#[cfg(feature = "fault-injection")]
fn sharing_violation() {
    let mut transcript = Transcript::default();
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.run_build();
    project.flip_byte("content/a.txt", 0);
    transcript.set_variable("VPKBUILD_SHARING_VIOLATION", "content");
    transcript.record("a game has the output open", &project, &["build"]);
    transcript.assert_matches_snapshot("sharing_violation");
}

/// Records `args` for a first build, and after each kind of change.
fn record_build_history(transcript: &mut Transcript, args: &[&str]) {
    let manifest = SPLIT_MANIFEST.replace("'content'", "['base', 'content']") + LOOSE_RULE;
    let project = TestProject::with_assets(&manifest, 30);
    for path in ["content/maps/a.bsp", "content/.hidden", "base/models/set1/file1.mdl"] {
        project.write_file(path, path);
    }
    transcript.record("the first build", &project, args);
    transcript.record("no change", &project, args);
    project.flip_byte(&get_asset_path(3), 0);
    transcript.record("one changed file", &project, args);
    project.write_file("content/media/intro.bik", generate_bytes("intro", 9000));
    transcript.record("an added archive", &project, args);
    project.remove_path("content/sound");
    project.flip_byte(&get_asset_path(0), 0);
    project.rename_path("content/maps/a.bsp", "content/maps/b.bsp");
    transcript.record("several changes", &project, args);
    project.flip_byte("dist/mod_000.vpk", 0);
    transcript.record("a damaged archive", &project, args);
    project.write_manifest(&manifest.replace("split_size", "align = 16\nsplit_size"));
    transcript.record("a changed setting", &project, args);
    project.write_manifest(&SINGLE_MANIFEST.replace("mod.vpk", "renamed.vpk"));
    transcript.record("a renamed output", &project, args);
}

#[test]
fn build_summaries() {
    let mut transcript = Transcript::default();
    record_build_history(&mut transcript, &["build --check", "build"]);
    // The dependency fixes the order of the two lines.
    let manifest = format!("[[pack]]\noutput = 'dist/all.vpk'\nsources = 'dist/mod.vpk'\n{SINGLE_MANIFEST}");
    transcript.record(
        "a pack that reads another",
        &TestProject::new(&manifest, &["content/a.txt"]),
        &["build --dry-run", "build"],
    );
    transcript.assert_matches_snapshot("build_summaries");
}

#[test]
fn explain() {
    let mut transcript = Transcript::default();
    record_build_history(&mut transcript, &["build --explain"]);
    transcript.assert_matches_snapshot("explain");
}

#[test]
fn clean() {
    let mut transcript = Transcript::default();
    let project = create_loose_project();
    project.run_build();
    project.write_file("dist/maps/a.bsp", "edited");
    transcript.record("an edited output", &project, &["clean --dry-run", "clean", "clean"]);
    let project = create_loose_project();
    project.write_manifest(&format!(
        "{SPLIT_MANIFEST}{LOOSE_RULE}{}{LOOSE_RULE}",
        SINGLE_MANIFEST.replace("mod.vpk", "hud.vpk")
    ));
    project.run_build();
    transcript.record("a shared loose file", &project, &["clean mod"]);
    transcript.assert_matches_snapshot("clean");
}

#[test]
fn init_pack_and_keygen() {
    let mut transcript = Transcript::default();
    transcript.record("an empty directory", &TestProject::empty(), &["init --game tf2", "init"]);
    let project = TestProject::with_files(&["hud/resource/a.res"]);
    let commands = [
        "init",
        "keygen me",
        "keygen me",
        "keygen other",
        "pack hud",
        "verify hud.vpk --key me.publickey.vdf",
        "pack hud -M -o one.vpk",
        "pack hud -K me.privatekey.vdf -k other.publickey.vdf",
    ];
    transcript.record("a directory with content", &project, &commands);
    project.expect_success("pack hud -M -K me.privatekey.vdf");
    let commands =
        ["verify hud_dir.vpk --key me.publickey.vdf", "verify hud_dir.vpk --key other.publickey.vdf"];
    transcript.record("signatures", &project, &commands);
    transcript.assert_matches_snapshot("init_pack_and_keygen");
}

#[test]
fn reading_commands() {
    let mut transcript = Transcript::default();
    let project = build_signed_project();
    transcript.record(
        "a valid pack",
        &project,
        &[
            "list dist/mod_dir.vpk set0",
            "list -l dist/mod_dir.vpk set0 tiny.vmt",
            "list dist/mod_dir.vpk nothing",
            "info dist/mod_dir.vpk",
            "cat dist/mod_dir.vpk materials/tiny.vmt",
            "cat dist/mod_dir.vpk nothing",
            "verify dist/mod_dir.vpk",
            "extract dist/mod_dir.vpk",
            "diff dist/mod_dir.vpk content",
        ],
    );
    project.write_file("mod/materials/tiny.vmt", "edited");
    transcript.record(
        "a differing file",
        &project,
        &["extract dist/mod_dir.vpk", "extract dist/mod_dir.vpk --force"],
    );
    project.flip_byte(&get_asset_path(1), 0);
    project.rename_path("content/materials/tiny.vmt", "content/materials/small.vmt");
    project.expect_success("build --out-dir new");
    transcript.record(
        "an update",
        &project,
        &["diff dist/mod_dir.vpk new/dist/mod_dir.vpk", "diff dist/mod_dir.vpk content"],
    );

    let project = TestProject::new(
        &format!("{SPLIT_MANIFEST}sign_key = 'key'\npreload = [{{ match = '*', bytes = 4 }}]"),
        &["content/a.txt"],
    );
    project.write_file("key", PRIVATE_KEY);
    project.run_build();
    transcript.record("every property", &project, &["info --all dist/mod_dir.vpk"]);
    transcript.assert_matches_snapshot("reading_commands");
}

#[test]
fn damaged_packs() {
    let mut transcript = Transcript::default();
    let project = build_signed_project();
    for (section, offset) in find_section_offsets(&project) {
        project.flip_byte("dist/mod_dir.vpk", offset);
        transcript.record(&format!("a flipped byte: {section}"), &project, &["verify dist/mod_dir.vpk"]);
        project.flip_byte("dist/mod_dir.vpk", offset);
    }
    project.flip_byte("dist/mod_001.vpk", 0);
    transcript.record(
        "a damaged archive",
        &project,
        &["verify dist/mod_dir.vpk", "extract dist/mod_dir.vpk"],
    );
    project.remove_path("dist/mod_001.vpk");
    transcript.record("a missing archive", &project, &["verify dist/mod_dir.vpk", "info dist/mod_dir.vpk"]);
    for (name, bytes, kind) in create_unreadable_packs() {
        project.write_file(name, bytes);
        transcript.record(kind, &project, &[&format!("list {name}")]);
    }
    project.write_file(
        "x.vpk",
        encode_foreign_pack(&[([b"txt", b"..", b"a"], b""), ([b"txt", b"c:", b"b"], b"")]),
    );
    transcript.record("unsafe paths", &project, &["extract x.vpk"]);
    transcript.assert_matches_snapshot("damaged_packs");
}

#[test]
fn json_documents() {
    let mut transcript = Transcript::default();
    let project = create_loose_project();
    // Otherwise `files_read` would depend on the time between builds.
    project.wait_for_racy_window();
    transcript.record("the first build, and a no-op build", &project, &["build --json", "build --json"]);
    project.write_file("content/a.txt", "changed");
    project.write_file("dist/maps/a.bsp", "edited");
    project.wait_for_racy_window();
    transcript.record("a change and a backup", &project, &["build --json"]);
    project
        .write_manifest(&format!("{}exclude = '*.psd'", SINGLE_MANIFEST.replace("mod.vpk", "renamed.vpk")));
    transcript.record("a renamed output and a warning", &project, &["build --check --json"]);
    project.write_manifest(&format!("{SPLIT_MANIFEST}{LOOSE_RULE}"));
    let commands = [
        "list dist/mod_dir.vpk --json",
        "info dist/mod_dir.vpk --json",
        "verify dist/mod_dir.vpk --json",
        "diff dist/mod_dir.vpk content --json",
    ];
    transcript.record("the reading commands", &project, &commands);
    project.write_file("dist/maps/a.bsp", "edited");
    transcript.record("clean", &project, &["clean --json"]);
    project.write_file("dist/mod_dir.vpk", encode_unrelated_pack());
    transcript.record("a pack's error", &project, &["build --json"]);
    project.write_manifest(&format!("{SINGLE_MANIFEST}exlude = '*.psd'"));
    transcript.record("errors before any build", &project, &["build --json", "list missing.vpk --json"]);
    transcript.assert_matches_snapshot("json_documents");
}
