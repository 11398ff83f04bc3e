//! What goes into a pack, and how it is laid out.

use vpkbuild::{ArchiveIndex, Pack};

use crate::support::*;

#[test]
fn unusual_names_read_back_in_lower_case() {
    let names = ["README", "addoninfo.txt", "a.dx90.vtx", "#x/a b.res", "é.txt", "materials/A.VTF"];
    for manifest in [SINGLE_MANIFEST.to_owned(), format!("{SINGLE_MANIFEST}version = 1")] {
        let project = TestProject::new(&manifest, &[]);
        for name in names {
            project.write_file(format!("content/{name}"), name);
        }
        project.write_file("content/empty.txt", "");
        project.expect_success("");
        let mut expected: FileMap =
            names.iter().map(|name| (name.to_ascii_lowercase(), name.as_bytes().to_vec())).collect();
        expected.insert("empty.txt".into(), Vec::new());
        assert_same_files(&project.read_entries("dist/mod.vpk"), &expected);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn paths_that_differ_only_in_case_are_an_error_naming_both() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/materials/A.VTF", "content/materials/a.vtf"]);
    project
        .expect_error("", "bad-name")
        .assert_output_contains("content/materials/A.VTF")
        .assert_output_contains("content/materials/a.vtf");
}

#[test]
fn a_later_layer_overrides_and_explain_names_both() {
    let project = TestProject::new(
        &SINGLE_MANIFEST.replace("'content'", "['base', 'over']"),
        &["base/A.VTF", "base/b.txt", "over/a.vtf"],
    );
    project
        .expect_success("--explain")
        .assert_output_contains("over/a.vtf")
        .assert_output_contains("base/A.VTF");
    assert_eq!(project.read_entries("dist/mod.vpk")["a.vtf"], b"over/a.vtf");
}

#[test]
#[cfg(unix)]
fn invalid_pack_paths_are_errors_naming_the_file() {
    let long = format!("{}/{}.txt", "d".repeat(200), "f".repeat(55));
    for name in ["a.", " /a.txt", &long, "a\\b.txt"] {
        let project = TestProject::new(SINGLE_MANIFEST, &[&format!("content/{name}")]);
        project.expect_error("", "bad-name").assert_output_contains(&format!("content/{name}"));
        assert!(!project.has_path("dist"));
    }
    TestProject::new(SINGLE_MANIFEST, &[&format!("content/{}", &long[1..])]).expect_success("");
}

#[test]
fn sources_can_be_prefixed_and_filtered() {
    let sources =
        "[{ from = 'art', to = 'Materials\\Mine', include = '*.VTF', exclude = 'materials/mine/old/' },
        { from = 'notes.txt', to = 'docs/readme.txt' }, { from = 'notes.txt', to = 'docs/' }, 'notes.txt']";
    let files = ["art/a.vtf", "art/a.png", "art/old/b.vtf", "art/new/old", "art/new/c.vtf", "notes.txt"];
    let project = TestProject::new(&SINGLE_MANIFEST.replace("'content'", sources), &files);
    project.expect_success("--strict");
    let expected = [
        "docs/notes.txt",
        "docs/readme.txt",
        "materials/mine/a.vtf",
        "materials/mine/new/c.vtf",
        "notes.txt",
    ];
    assert_eq!(project.list_entries("dist/mod.vpk"), expected);
}

#[test]
fn globs_follow_gitignore() {
    let files = ["content/a.txt", "content/x/a.txt", "content/x/y/b.txt", "content/x/b.cfg", "content/#z/x"];
    for (setting, expected) in [
        ("include = 'a.txt'", &["a.txt", "x/a.txt"][..]),
        ("include = '/a.txt'", &["a.txt"]),
        ("include = 'x/'", &["x/a.txt", "x/b.cfg", "x/y/b.txt"]),
        ("include = 'x/*.txt'", &["x/a.txt"]),
        ("include = 'X\\**\\*.txt'", &["x/a.txt", "x/y/b.txt"]),
        ("include = ['x/', '!y', '#z']", &["#z/x", "x/a.txt", "x/b.cfg"]),
        ("exclude = ['*.txt', '!b.txt']", &["#z/x", "x/b.cfg", "x/y/b.txt"]),
        ("exclude = 'x'", &["a.txt"]),
    ] {
        let project = TestProject::new(&format!("{SINGLE_MANIFEST}{setting}"), &files);
        project.expect_success("--strict");
        assert_eq!(project.list_entries("dist/mod.vpk"), expected, "{setting}");
    }
}

#[test]
fn default_excludes_are_counted_and_can_be_turned_off() {
    let files = [
        "content/a.txt",
        "content/.git/x",
        "content/__MACOSX/a",
        "content/a.txt~",
        "content/Thumbs.db",
        "content/b.DLL",
    ];
    let project = TestProject::new(SINGLE_MANIFEST, &files);
    project.write_file("content/me.privatekey.vdf", PRIVATE_KEY);
    let report = project.run_build();
    assert_eq!(report["files"], 1);
    assert_eq!(report["excluded"], 6);
    project.write_manifest(&format!("{SINGLE_MANIFEST}default_excludes = false"));
    project.expect_success("");
    assert_eq!(
        project.list_entries("dist/mod.vpk"),
        [".git/x", "__macosx/a", "a.txt", "a.txt~", "b.dll", "thumbs.db"]
    );
}

#[test]
fn outputs_cache_and_key_inside_a_source_are_not_packed() {
    let manifest =
        "[[pack]]\noutput = 'mod_dir.vpk'\nsources = '.'\nsign_key = 'signing.txt'\ndefault_excludes = false";
    let project = TestProject::new(manifest, &["scripts/a.txt"]);
    project.write_file("signing.txt", PRIVATE_KEY);
    project.expect_success("--depfile mod.d");
    assert_eq!(project.expect_success("--depfile mod.d --json").parse_json()["up_to_date"], true);
    assert_eq!(project.list_entries("mod_dir.vpk"), ["scripts/a.txt", "vpkbuild.toml"]);
}

#[test]
#[cfg(unix)]
fn links_are_followed_only_into_declared_sources() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a/real.txt", "outside/secret.txt"]);
    project.create_symlink("content/b", "a");
    project.create_symlink("content/file.txt", "a/real.txt");
    project.expect_success("");
    assert_eq!(project.list_entries("dist/mod.vpk"), ["a/real.txt", "b/real.txt", "file.txt"]);

    project.create_symlink("content/out", "../outside");
    project.expect_error("", "source").assert_output_contains("content/out");
    project.write_manifest(
        &SINGLE_MANIFEST.replace("'content'", "['content', { from = 'outside', exclude = '*' }]"),
    );
    project.expect_success("--strict");
    assert_eq!(
        project.list_entries("dist/mod.vpk"),
        ["a/real.txt", "b/real.txt", "file.txt", "out/secret.txt"]
    );

    project.create_symlink("outside/back", "../content");
    project.expect_error("", "source").assert_output_contains("back");
    project.remove_path("outside");
    project.write_manifest(SINGLE_MANIFEST);
    project.expect_error("", "source").assert_output_contains("content/out");
}

#[test]
fn a_missing_source_or_an_empty_pack_is_an_error() {
    let project = TestProject::new(SINGLE_MANIFEST, &[]);
    project.expect_error("", "source").assert_output_contains("sources = 'content'");
    project.write_file("content/.hidden", "");
    project.expect_error("", "source").assert_output_contains("dist/mod.vpk");
    assert!(!project.has_path("dist"));
}

#[test]
fn a_git_lfs_pointer_is_an_error_on_every_build() {
    let project = TestProject::new(SINGLE_MANIFEST, &[]);
    project.write_file(
        "content/a.vtf",
        "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
    );
    project.expect_error("", "check").assert_output_contains("content/a.vtf");
    assert_eq!(project.list_files("dist"), [""; 0]);
    project.write_manifest(&format!("{SINGLE_MANIFEST}allow = 'lfs-pointer'"));
    project.wait_for_racy_window();
    project.expect_success("");
    project.write_manifest(SINGLE_MANIFEST);
    project.expect_error("", "check").assert_output_contains("lfs-pointer");
}

#[test]
fn the_last_matching_preload_rule_applies() {
    let rules = "[[pack.preload]]\nmatch = '*.vmt'\nbytes = 1000\n[[pack.preload]]\nmatch = ['big', '!*c.vmt']\nbytes = 4";
    let project = TestProject::new(
        &format!("{SPLIT_MANIFEST}{rules}"),
        &["content/a.vmt", "content/big/b.vmt", "content/big/c.vmt", "content/d.vtf"],
    );
    project.expect_success("");
    let pack = Pack::open(project.resolve_path("dist/mod_dir.vpk")).unwrap();
    let preloads =
        ["a.vmt", "big/b.vmt", "big/c.vmt", "d.vtf"].map(|path| pack.entry(path).unwrap().preload());
    assert_eq!(preloads, [&b"content/a.vmt"[..], b"cont", b"content/big/c.vmt", b""]);
    assert_same_files(&project.read_entries("dist/mod_dir.vpk"), &project.read_files("content"));
}

#[test]
fn split_rules_and_oversize_files_get_archives_of_their_own() {
    let project = TestProject::with_assets(
        &format!("{SPLIT_MANIFEST}[[pack.split]]\nmatch = 'sound'\nsize = '4KiB'"),
        80,
    );
    project.write_file("content/models/set1/oversize.mdl", generate_bytes("oversize", 20_000));
    project.expect_success("");
    let pack = Pack::open(project.resolve_path("dist/mod_dir.vpk")).unwrap();
    for archive in pack.info().archives {
        let entries = pack.entries().filter(|entry| entry.body().unwrap().0 == archive.index);
        let paths: Vec<_> = entries.map(|entry| entry.to_string()).collect();
        let sound_count = paths.iter().filter(|path| path.starts_with("sound/")).count();
        assert!(sound_count == 0 || sound_count == paths.len() && archive.used <= 4096, "{paths:?}");
        assert!(archive.used <= 8192 || paths == ["models/set1/oversize.mdl"], "{paths:?}");
    }
}

#[test]
fn align_pads_entries_and_dedup_shares_their_data() {
    let project = TestProject::with_assets(&format!("{SPLIT_MANIFEST}align = 64\ndedup = true"), 20);
    project.write_file("content/zz/duplicate.vtf", project.read_file(&get_asset_path(0)));
    project.expect_success("");
    let pack = Pack::open(project.resolve_path("dist/mod_dir.vpk")).unwrap();
    assert!(pack.entries().all(|entry| entry.body().unwrap().1.start % 64 == 0));
    assert_eq!(
        pack.entry("zz/duplicate.vtf").unwrap().body(),
        pack.entry(&get_asset_path(0)["content/".len()..]).unwrap().body()
    );
    assert_same_files(&project.read_entries("dist/mod_dir.vpk"), &project.read_files("content"));
}

#[test]
fn files_that_span_windows_and_fractions_are_packed_whole() {
    let manifest =
        SPLIT_MANIFEST.replace("8KiB", "40MiB") + "[[pack.preload]]\nmatch = 'b.bik'\nbytes = 65535";
    let project = TestProject::new(&manifest, &[]);
    project.write_file("content/a.bik", generate_bytes("a", (16 << 20) - 7));
    project.write_file("content/b.bik", generate_bytes("b", (17 << 20) + 7 + 65535));
    project.expect_success("");
    assert_same_files(&project.read_entries("dist/mod_dir.vpk"), &project.read_files("content"));
    let fractions: Vec<_> = Pack::open(project.resolve_path("dist/mod_dir.vpk"))
        .unwrap()
        .fractions()
        .map(|fraction| fraction.length)
        .collect();
    assert_eq!(fractions, [&[1 << 20; 33][..], &[0]].concat());
}

#[test]
fn split_size_false_embeds_everything() {
    let project = TestProject::with_assets(&SPLIT_MANIFEST.replace("'8KiB'", "false"), 20);
    project.expect_success("");
    assert_eq!(project.list_outputs(), ["mod_dir.vpk"]);
    let pack = Pack::open(project.resolve_path("dist/mod_dir.vpk")).unwrap();
    assert!(pack.entries().all(|entry| entry.body().unwrap().0 == ArchiveIndex::EMBEDDED));
}

#[test]
fn names_select_packs_and_one_failure_does_not_stop_the_rest() {
    let manifest = "[[pack]]\noutput = 'dist/a.vpk'\nsources = 'gone'\n[[pack]]\nname = 'hud'\noutput = 'dist/b.vpk'\nsources = 'content'";
    let project = TestProject::new(manifest, &["content/x.txt"]);
    project.expect_error("build hdu", "usage").assert_output_contains("hdu");
    project.run_command("watch hdu").assert_exit_code(2).assert_output_contains("hdu");
    let document = project.expect_failure("build --json").parse_json();
    assert_eq!(
        (document["errors"][0]["kind"].as_str(), count_items(&document["packs"])),
        (Some("source"), 1)
    );
    assert_eq!(project.expect_success("build hud -q").stdout, "");
    assert_ne!(project.expect_success("build hud -v").stderr, "");
}

#[test]
fn out_dir_and_cache_dir_leave_the_project_untouched() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/x.txt"]);
    run_process(
        project
            .create_command("-f project/vpkbuild.toml --out-dir out --cache-dir cache")
            .current_dir(project.resolve_path("..")),
    )
    .assert_exit_code(0);
    assert_eq!(project.list_files("."), ["content/x.txt", "vpkbuild.toml"]);
    assert_eq!(project.list_entries("../out/dist/mod.vpk"), ["x.txt"]);
}
