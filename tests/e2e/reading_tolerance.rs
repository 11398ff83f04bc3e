//! Packs that other tools write or edit, which games or other readers accept.

use vpkbuild::Pack;

use crate::support::*;

const V1_HEADER_SIZE: usize = 12;
const PACK_SOURCE_MANIFEST: &str = "[[pack]]\noutput = 'dist/mod.vpk'\nsources = 'x.vpk'\n";

pub fn create_project_with_pack(bytes: impl AsRef<[u8]>) -> TestProject {
    let project = TestProject::new(PACK_SOURCE_MANIFEST, &[]);
    project.write_file("x.vpk", bytes);
    project
}

/// The tree and the data of a v1 `pack`.
pub fn split_v1_pack(pack: &[u8]) -> (&[u8], &[u8]) {
    let tree_size = u32::from_le_bytes(pack[8..V1_HEADER_SIZE].try_into().unwrap());
    pack[V1_HEADER_SIZE..].split_at(tree_size as usize)
}

pub fn encode_v1_pack(version: u32, tree: &[u8], data: &[u8]) -> Vec<u8> {
    [[0x55AA_1234, version, tree.len() as u32].map(u32::to_le_bytes).as_flattened(), tree, data].concat()
}

/// Asserts that every command reads `bytes` as [`encode_unrelated_pack`], and returns their standard errors.
#[track_caller]
fn read_with_every_command(bytes: &[u8]) -> Vec<String> {
    let project = create_project_with_pack(bytes);
    project.write_file("expected.vpk", encode_unrelated_pack());
    let commands = [
        "list x.vpk",
        "cat x.vpk sound/foreign.wav",
        "info x.vpk",
        "verify x.vpk",
        "extract x.vpk",
        "diff expected.vpk x.vpk",
        "build",
    ];
    let outputs = commands.map(|command| project.expect_success(command));
    assert_eq!(outputs[0].stdout, "foreign.txt\nsound/foreign.wav\n");
    assert_eq!(outputs[1].stdout, "two");
    project.expect_success("diff expected.vpk x");
    project.expect_success("diff expected.vpk dist/mod.vpk");
    outputs.map(|output| output.stderr).into()
}

#[test]
fn a_tree_may_lack_its_last_nul_or_be_padded() {
    let pack = encode_unrelated_pack();
    let (tree, data) = split_v1_pack(&pack);
    for tree in [&tree[..tree.len() - 1], &[tree, &[0; 7]].concat(), &[tree, b"padding"].concat()] {
        assert_eq!(read_with_every_command(&encode_v1_pack(1, tree, data)).concat(), "");
    }
}

#[test]
fn a_nul_that_hides_entries_is_damage() {
    let mut pack = encode_unrelated_pack();
    let second_extension = pack.windows(4).position(|window| window == b"wav\0").unwrap();
    pack[second_extension] = 0;
    create_project_with_pack(pack).expect_error("list x.vpk", "damaged");
}

#[test]
fn a_v1_pack_with_an_invalid_version_is_read_with_a_warning() {
    let pack = encode_unrelated_pack();
    let (tree, data) = split_v1_pack(&pack);
    for stderr in read_with_every_command(&encode_v1_pack(4_294_967_041, tree, data)) {
        assert_eq!(stderr.matches("x.vpk has the invalid version 4294967041").count(), 1, "{stderr}");
    }
}

#[test]
fn a_headerless_pack_is_read() {
    let pack = &encode_unrelated_pack()[V1_HEADER_SIZE..];
    assert_eq!(read_with_every_command(pack).concat(), "");
    create_project_with_pack(pack).expect_success("info x.vpk").assert_output_contains("with no header");
}

#[test]
fn a_headerless_pack_can_have_archives() {
    let project = TestProject::with_assets(&format!("{SPLIT_MANIFEST}version = 1"), 20);
    project.run_build();
    project.write_file("dist/mod_dir.vpk", &project.read_file("dist/mod_dir.vpk")[V1_HEADER_SIZE..]);
    project.expect_success("extract dist/mod_dir.vpk");
    assert_same_files(&project.read_files("mod"), &project.read_files("content"));
}

#[test]
fn other_files_are_not_read_as_headerless_packs() {
    let mut damaged_magic = encode_unrelated_pack();
    damaged_magic[0] = b'x';
    let mut files = vec![
        vec![0],
        vec![0; 1 << 20],
        vec![0xFF; 1 << 20],
        b"PK\x05\x06".iter().copied().chain([0; 18]).collect(),
        b"a\0\0\0b\0\0\0".to_vec(),
        generate_bytes("random", 1 << 20),
        damaged_magic,
        encode_unrelated_pack()[V1_HEADER_SIZE..50].to_vec(),
    ];
    files.extend(encode_text_variants(&"some text\n".repeat(100)));
    for bytes in files {
        create_project_with_pack(bytes)
            .expect_error("list x.vpk", "unsupported")
            .assert_output_contains("x.vpk");
    }
}

#[test]
fn an_entry_with_a_stale_crc_can_be_read() {
    let content = generate_bytes("large", 1 << 20);
    let pack = encode_foreign_pack(&[([b"bik", b" ", b"large"], &content), ([b"txt", b" ", b"a"], b"old")]);
    let project = create_project_with_pack([&pack[..pack.len() - 3], b"new"].concat());
    assert_eq!(project.expect_failure("cat x.vpk a.txt").assert_output_contains("CRC").stdout, "new");

    project.expect_failure("extract x.vpk").assert_output_contains("--no-verify");
    assert_eq!(project.list_files("x"), ["large.bik"]);
    for written_count in [1, 0] {
        let output = project.expect_success("extract x.vpk --no-verify --json");
        let report = output.assert_output_contains("1 file with a CRC mismatch").parse_json();
        assert_eq!(report["written"], written_count);
        assert_eq!(parse_paths(&report["crc_mismatches"]), ["a.txt"]);
        assert_eq!(project.read_file("x/a.txt"), b"new");
    }

    project.flip_byte("x.vpk", pack.len() - 4);
    let output = project.create_command("cat x.vpk large.bik").output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), content.len()));
}

#[test]
fn diff_finds_an_edit_behind_a_stale_crc() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    project.run_build();
    project.write_files("edited", &project.read_outputs());
    project.flip_byte("edited/mod_001.vpk", 0);
    let diff = project.expect_failure("diff dist/mod_dir.vpk edited/mod_dir.vpk --json").parse_json();
    assert_eq!((count_items(&diff["changed"]), count_items(&diff["update"])), (1, 1));
    assert_eq!(parse_path(&diff["update"][0]["path"]), "edited/mod_001.vpk");
    project.expect_failure("diff edited/mod_dir.vpk content");
    project.expect_success("extract edited/mod_dir.vpk --no-verify");
    project.expect_success("diff edited/mod_dir.vpk mod");

    project.write_file("edited/mod_001.vpk", "");
    project.expect_failure("diff dist/mod_dir.vpk edited/mod_dir.vpk").assert_output_contains("truncated");
    project.remove_path("edited/mod_001.vpk");
    project
        .expect_success("diff dist/mod_dir.vpk edited/mod_dir.vpk")
        .assert_output_contains("stored CRC only");
}

/// In Shift JIS: `表示/ア.txt`, `表示/ヂ.txt` and `ソ.TXT`. The second bytes include `\`, `A` and `a`.
fn encode_shift_jis_pack() -> Vec<u8> {
    encode_foreign_pack(&[
        ([b"txt", b"\x95\\\x8e\xa6", b"\x83A"], b"first"),
        ([b"txt", b"\x95\\\x8e\xa6", b"\x83a"], b"second"),
        ([b"TXT", b" ", b"\x83\\"], b"third"),
    ])
}

#[test]
fn double_byte_names_keep_their_bytes_in_lookups_diffs_and_builds() {
    let project = create_project_with_pack(encode_shift_jis_pack());
    let pack = Pack::open(project.resolve_path("x.vpk")).unwrap();
    assert_eq!(pack.entry(b"\x95\\\x8e\xa6\\\x83a.TXT").unwrap().read().unwrap(), b"second");
    assert!(pack.get(b"\x83/.txt").is_none());

    let expected = [r"\x83\.txt", r"\x95\\x8e\xa6/\x83A.txt", r"\x95\\x8e\xa6/\x83a.txt"];
    project.write_file("empty.vpk", encode_foreign_pack(&[]));
    let diff = project.expect_failure("diff empty.vpk x.vpk --json").parse_json();
    assert_eq!(diff["added"], serde_json::json!(expected));
    project.run_build();
    assert_eq!(project.expect_success("list dist/mod.vpk").stdout.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn double_byte_names_are_extracted_as_distinct_files() {
    let project = create_project_with_pack(encode_shift_jis_pack());
    project.expect_success("extract x.vpk");
    assert_eq!(project.expect_success("extract x.vpk --json").parse_json()["unchanged"], 3);
    assert_eq!(project.resolve_path("x").read_dir().unwrap().count(), 2);
    // Elsewhere, a file's name cannot hold these bytes.
    if cfg!(target_os = "linux") {
        project.expect_success("diff x.vpk x");
        project.expect_success("pack x -o repacked.vpk");
        project.expect_success("diff x.vpk repacked.vpk");
    }
}

#[test]
fn every_path_that_list_prints_selects_its_entry() {
    let directories: [&[u8]; 7] =
        [b"caf\xe9", b"caf/xe9", b"\x83A", b"\x83a", b"\x95\\", "a\n\u{202e}".as_bytes(), b"[a]{b}"];
    let contents: Vec<_> = (0..directories.len()).map(|index| index.to_string()).collect();
    let entries: Vec<_> = (directories.into_iter().zip(&contents))
        .map(|(directory, content)| ([&b"txt"[..], directory, b"A"], content.as_bytes()))
        .collect();
    let project = create_project_with_pack(encode_foreign_pack(&entries));
    let mut printed_contents = Vec::new();
    for (index, path) in project.expect_success("list x.vpk").stdout.lines().enumerate() {
        let content = project.expect_success(&format!("cat x.vpk {path}")).stdout;
        assert_eq!(project.expect_success(&format!("list x.vpk {path}")).stdout.trim_end(), path);
        let report = project.expect_success(&format!("extract x.vpk -o {index} {path} --json")).parse_json();
        assert_eq!(report["written"], 1, "{path}");
        printed_contents.push(content);
    }
    printed_contents.sort();
    assert_eq!(printed_contents, contents);
    // `diff` prints paths in lower case.
    assert_eq!(project.expect_success(r"cat x.vpk \x95\/a.txt").stdout, "4");
}

#[test]
fn every_command_chooses_the_same_entry_for_a_duplicate_path() {
    let other_spellings: [[&[u8]; 3]; 4] =
        [[b"txt", b"a/b", b"c"], [b"TXT", b"a/b", b"C"], [b"txt", br"a\b", b"c"], [b"txt", b"./a//b", b"c"]];
    for (index, spelling) in other_spellings.into_iter().enumerate() {
        let mut entries = [([&b"txt"[..], b"a/b", b"c"], &b"chosen"[..]), (spelling, b"other")];
        // The order decides only between equal spellings.
        if index > 0 {
            entries.reverse();
        }
        let project = create_project_with_pack(encode_foreign_pack(&entries));
        project.write_file("expected/a/b/c.txt", "chosen");
        for command in ["list x.vpk", "verify x.vpk", "extract x.vpk", "diff x.vpk expected", "build"] {
            project.expect_success(command).assert_output_contains("x.vpk has 1 duplicate path");
        }
        assert_same_files(&project.read_files("x"), &project.read_files("expected"));
        for pack in ["x.vpk", "dist/mod.vpk"] {
            assert_eq!(project.expect_success(&format!("cat {pack} a/b/c.txt")).stdout, "chosen");
        }
    }
}

#[test]
fn a_numbered_archive_opens_its_pack() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    project.run_build();
    let expected = project.expect_success("list dist/mod_dir.vpk").stdout;
    assert_eq!(project.expect_success("list dist/mod_000.vpk").stdout, expected);
    project.expect_success("info dist/mod_001.vpk").assert_output_contains("dist/mod_dir.vpk");
    project.expect_success("cat dist/mod_001.vpk materials/set0/file0.vtf");
    project.expect_success("extract dist/mod_001.vpk");
    project.expect_success("diff dist/mod_000.vpk mod");
    project.expect_error("list dist/mod_099.vpk", "io");

    // An archive that starts with a nested pack, and a pack with a name like an archive's.
    for name in ["dist/mod_000.vpk", "dist/mod_099.vpk"] {
        project.write_file(name, encode_unrelated_pack());
    }
    assert_eq!(project.expect_success("list dist/mod_000.vpk").stdout, expected);
    project.expect_success("list dist/mod_099.vpk").assert_output_contains("foreign.txt");

    project.rename_path("dist/mod_dir.vpk", "dist/mod.vpk");
    assert_eq!(project.expect_success("list dist/mod_001.vpk").stdout, expected);
}
