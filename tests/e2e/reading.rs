//! `list`, `info`, `cat`, `extract`, `verify` and `diff`, on valid and damaged packs.

use std::process::Stdio;

use crate::support::*;

const PACK: &str = "dist/mod_dir.vpk";

/// The pack has entries with no preload, with partial preload, and with only preload.
pub fn build_signed_project() -> TestProject {
    let project = TestProject::with_assets(
        &format!("{SPLIT_MANIFEST}sign_key = 'key'\n[[pack.preload]]\nmatch = '*.vmt'\nbytes = 1000"),
        40,
    );
    project.write_file("key", PRIVATE_KEY);
    project.write_file("content/materials/tiny.vmt", "all preload");
    project.run_build();
    project
}

#[test]
fn list_prints_sorted_paths_and_takes_globs() {
    let project = build_signed_project();
    assert_eq!(
        project.expect_success(&format!("list {PACK}")).stdout.lines().collect::<Vec<_>>(),
        project.list_files("content")
    );
    assert_eq!(
        project.expect_success(&format!("list {PACK} TINY.* models/set0/file5.mdl")).stdout,
        "materials/tiny.vmt\nmodels/set0/file5.mdl\n"
    );
    let long = project.expect_success(&format!("list -l {PACK} tiny.vmt")).stdout;
    let crc = format!("{:08x}", crc32fast::hash(b"all preload"));
    assert_eq!(
        long.split_whitespace().collect::<Vec<_>>(),
        ["11", &crc, "11", "-", "-", "materials/tiny.vmt"]
    );
    project.expect_failure(&format!("list {PACK} nothing")).assert_output_contains("nothing");
}

#[test]
fn info_gives_every_property() {
    let project = build_signed_project();
    project
        .expect_success(&format!("info {PACK}"))
        .assert_output_contains("vtf")
        .assert_output_contains("mod_000.vpk")
        .assert_output_lacks("0x55aa1234");
    let info = project.expect_success(&format!("info {PACK} --json")).parse_json();
    let all = project
        .expect_success(&format!("info {PACK} --all"))
        .assert_output_contains("0x55aa1234")
        .assert_output_contains(&hex::encode("all preload"));
    let shown = [
        &info["self_hashes"]["whole_file"],
        &info["signature"]["key"],
        &info["signature"]["signature"],
        &info["fractions"][1]["digest"],
    ];
    assert!(shown.iter().all(|hex| all.stdout.contains(hex.as_str().unwrap())));
    assert_eq!(
        (&info["signature"]["key_size"], &info["signature"]["signature_size"]),
        (&160.into(), &128.into())
    );
    assert_eq!(info["directory_size"], project.read_file(PACK).len());
}

#[test]
fn cat_prints_one_file_or_exits_with_1() {
    let project = build_signed_project();
    let output = project.create_command(&format!("cat {PACK} MATERIALS\\set2/file2.vmt")).output().unwrap();
    assert_eq!(output.stdout, project.read_file(&get_asset_path(2)));
    project
        .expect_failure(&format!("cat {PACK} materials/none.vmt"))
        .assert_output_contains("materials/none.vmt");
}

#[test]
fn a_closed_pipe_is_a_clean_exit() {
    let project = TestProject::new(SINGLE_MANIFEST, &[]);
    project.write_file("content/big.bik", generate_bytes("big", 4 << 20));
    project.run_build();
    let mut cat = project
        .create_command("cat dist/mod.vpk big.bik")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(cat.stdout.take());
    assert_eq!(CommandOutput::from(cat.wait_with_output().unwrap()).assert_exit_code(0).stderr, "");
}

#[test]
fn extracting_a_pack_and_packing_it_again_gives_the_same_bytes() {
    let project = build_signed_project();
    project.remove_path("content");
    project.expect_success(&format!("extract {PACK}"));
    project.rename_path("mod", "content");
    project.assert_equals_clean_build();
}

#[test]
fn extract_replaces_a_differing_file_only_by_force() {
    let project = build_signed_project();
    project.write_file("out/materials/tiny.vmt", "mine");
    project
        .expect_failure(&format!("extract {PACK} -o out *.vmt"))
        .assert_output_contains("out/materials/tiny.vmt");
    assert_eq!(project.read_file("out/materials/tiny.vmt"), b"mine");
    project.expect_success(&format!("extract {PACK} -o out --force"));
    assert_same_files(&project.read_files("out"), &project.read_files("content"));
}

#[test]
fn without_archives_list_and_info_work_and_the_rest_name_them() {
    let project = build_signed_project();
    project.remove_path("dist/mod_000.vpk");
    project.remove_path("dist/mod_002.vpk");
    project.expect_success(&format!("list {PACK}"));
    project.expect_success(&format!("info {PACK}"));
    project.expect_success(&format!("cat {PACK} materials/tiny.vmt")).assert_output_contains("all preload");
    for command in ["verify", "extract"] {
        project
            .expect_failure(&format!("{command} {PACK}"))
            .assert_output_contains("mod_000.vpk")
            .assert_output_contains("mod_002.vpk");
    }
    let extracted = project.read_files("mod");
    let sources = project.read_files("content");
    assert!(extracted.len() > 10 && extracted.iter().all(|(path, bytes)| sources[path] == *bytes));
}

/// One offset in each section of the directory file of [`build_signed_project`].
pub fn find_section_offsets(project: &TestProject) -> [(&'static str, usize); 11] {
    let info = project.expect_success(&format!("info {PACK} --json")).parse_json();
    let get_size = |section: &str| info["header"][section].as_u64().unwrap() as usize;
    let table = 28 + get_size("tree_size");
    let hashes = table + get_size("fraction_table_size");
    let preload = project.read_file(PACK).windows(11).position(|window| window == b"all preload").unwrap();
    [
        ("magic", 0),
        ("header", 10),
        ("tree", 29),
        ("preload", preload),
        ("fraction table", table + 12),
        ("tree MD5", hashes),
        ("fraction table MD5", hashes + 16),
        ("whole-file MD5", hashes + 32),
        ("key size", hashes + 48),
        ("public key", hashes + 48 + 100),
        ("signature", hashes + 48 + 295),
    ]
}

#[test]
fn one_flipped_byte_in_any_section_is_detected() {
    let project = build_signed_project();
    for (_, offset) in find_section_offsets(&project) {
        project.flip_byte(PACK, offset);
        project.expect_failure(&format!("verify {PACK}")).assert_output_contains(PACK);
        project.flip_byte(PACK, offset);
    }

    let info = project.expect_success(&format!("info {PACK} --json")).parse_json();

    let is_first = |entry: &&serde_json::Value| entry["archive"] == 1 && entry["offset"] == 0;
    let damaged_entry =
        info["entries"].as_array().unwrap().iter().find(is_first).unwrap()["path"].as_str().unwrap();
    project.flip_byte("dist/mod_001.vpk", 0);
    project
        .expect_failure(&format!("verify {PACK}"))
        .assert_output_contains(damaged_entry)
        .assert_output_contains("dist/mod_001.vpk");
    project.expect_failure(&format!("cat {PACK} {damaged_entry}")).assert_output_contains(damaged_entry);
    project.expect_failure(&format!("extract {PACK}"));
    assert!(!project.has_path(&format!("mod/{damaged_entry}")));
}

#[test]
fn an_empty_entry_with_an_invalid_archive_index_opens_no_archive() {
    let project = TestProject::empty();
    let mut pack = encode_foreign_pack(&[([b"txt", b" ", b"a"], b"")]);
    pack[26..32].copy_from_slice(&[7, 0, 9, 9, 9, 9]);
    project.write_file("x_dir.vpk", pack);
    project.expect_success("verify x_dir.vpk");
    project.expect_success("extract x_dir.vpk");
    assert_eq!(project.read_file("x/a.txt"), b"");
}

#[test]
fn a_name_that_is_not_utf8_is_listed_and_extracted() {
    let project = TestProject::empty();
    project.write_file("x.vpk", encode_foreign_pack(&[([b"txt", b" ", b"caf\xe9"], b"coffee")]));
    project.expect_success("list x.vpk").assert_output_contains("caf\\xe9.txt");
    project.expect_success("cat x.vpk caf\\xe9.txt").assert_output_contains("coffee");
    if !cfg!(target_os = "macos") {
        project.expect_success("extract x.vpk");
        assert_eq!(
            std::fs::read(project.resolve_path("x").read_dir().unwrap().next().unwrap().unwrap().path())
                .unwrap(),
            b"coffee"
        );
    }
}

#[test]
fn nothing_is_extracted_outside_the_output_directory() {
    let project = TestProject::empty();
    let outside = project.resolve_path("outside").into_os_string().into_encoded_bytes();
    let directories: [&[u8]; 6] = [b"..", b"a/../..", b"a\\..\\..", &outside, b"c:x", b"valid"];
    let mut entries: Vec<_> =
        directories.iter().map(|directory| ([&b"txt"[..], directory, b"x"], &b"data"[..])).collect();
    if cfg!(windows) {
        entries.push(([b" ", b" ", b"con"], b"data"));
    }
    project.write_file("x.vpk", encode_foreign_pack(&entries));
    project.expect_success("extract x.vpk -o out");
    assert_eq!(project.list_files("out").len(), entries.len() - 1, "two entries have one path");
    assert!(
        project
            .list_files("..")
            .iter()
            .all(|path| path.starts_with("project/out/") || path == "project/x.vpk")
    );

    #[cfg(unix)]
    {
        project.write_file("outside/kept", "");
        project.create_symlink("linked/valid", "../outside");
        project
            .expect_failure("extract x.vpk -o linked --force valid")
            .assert_output_contains("linked/valid");
        assert_eq!(project.list_files("outside"), ["kept"]);
    }
}

#[test]
fn control_characters_in_names_are_escaped() {
    let project = TestProject::empty();
    project.write_file("x.vpk", encode_foreign_pack(&[([b"\x1b[6n", b"..", b"<b>\n\xe2\x80\xae"], b"data")]));
    project.write_file("y.vpk", encode_foreign_pack(&[]));
    for command in ["list x.vpk", "list -l x.vpk", "info --all x.vpk", "extract x.vpk", "diff x.vpk y.vpk"] {
        let run =
            run_process(project.create_command(command).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
        run.assert_output_contains("<b>\\x0a\\u{202e}.\\x1b[6n").assert_output_lacks("\x1b[6n");
    }
}

/// The file name, its bytes, and the kind of error that opening it gives.
pub fn create_unreadable_packs() -> [(&'static str, Vec<u8>, &'static str); 8] {
    let encode_fields =
        |fields: &[u32]| fields.iter().flat_map(|field| field.to_le_bytes()).collect::<Vec<_>>();
    let mut truncated_entry = encode_foreign_pack(&[([b"txt", b" ", b"a"], b"")]);
    truncated_entry[24] = 0xFF;
    [
        ("a.vpk", encode_fields(&[0x55AA_1234, 1, u32::MAX]), "damaged"),
        ("a.vpk", encode_fields(&[0x55AA_1234, 2, 0, 0, u32::MAX, 48, 0]), "damaged"),
        ("a.vpk", truncated_entry, "damaged"),
        ("a.vpk", encode_fields(&[0x55AA_1234, 0x0003_0002, 0, 0]), "unsupported"),
        ("a.vpk", encode_fields(&[0x55AA_1234, 54, 0]), "unsupported"),
        ("a.vpk", b"PK\x03\x04".to_vec(), "unsupported"),
        ("a.vpk", Vec::new(), "unsupported"),
        ("a_003.vpk", generate_bytes("bare", 50), "unsupported"),
    ]
}

#[test]
fn invalid_sizes_and_other_formats_are_errors_naming_the_file() {
    let project = TestProject::empty();
    for (name, bytes, kind) in create_unreadable_packs() {
        project.write_file(name, bytes);
        project.expect_error(&format!("list {name}"), kind).assert_output_contains(name);
    }
}

#[test]
fn diff_lists_changes_and_the_files_of_an_update() {
    let project = build_signed_project();
    project.expect_success("--out-dir old");
    project.expect_success(&format!("diff old/{PACK} {PACK}"));
    project.expect_success(&format!("diff {PACK} content"));

    project.flip_byte(&get_asset_path(1), 0);
    project.rename_path("content/materials/tiny.vmt", "content/materials/small.vmt");
    let written = project.run_build()["written"].take();
    let lines = "+ materials/small.vmt\n- materials/tiny.vmt\n~ models/set1/file1.mdl\n";
    project.expect_failure(&format!("diff old/{PACK} content")).assert_output_contains(lines);
    project.expect_failure(&format!("diff old/{PACK} {PACK}")).assert_output_contains(lines);
    let update =
        project.expect_failure(&format!("diff old/{PACK} {PACK} --json")).parse_json()["update"].take();
    let list_sizes = |list: &serde_json::Value| {
        list.as_array()
            .unwrap()
            .iter()
            .map(|file| (file["path"].as_str().unwrap().replace('\\', "/"), file["size"].clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(list_sizes(&update), list_sizes(&written));
}
