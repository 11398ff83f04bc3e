//! `verify` on several packs, with key lists, without self-hashes, and on entries that share bytes.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use md5::{Digest, Md5};
use serde_json::Value;
use vpkbuild::{Pack, PrivateKey, ReadAt, Status, Subject, Verification, VerifyOptions};

use crate::reading::{build_signed_project, find_section_offsets};
use crate::reading_tolerance::{create_project_with_pack, encode_v1_pack, split_v1_pack};
use crate::support::*;

fn get_statuses(report: &Value) -> Vec<&str> {
    report["checks"].as_array().unwrap().iter().map(|check| check["status"].as_str().unwrap()).collect()
}

fn get_test_key_text() -> String {
    PrivateKey::parse(PRIVATE_KEY, "the test key").unwrap().public_key().to_vdf()
}

fn encode_v2_pack(tree: &[u8], data: &[u8], fraction_table: &[u8], self_hashes: &[u8]) -> Vec<u8> {
    let sections = [tree, data, fraction_table, self_hashes];
    let sizes = sections.map(|section| section.len() as u32);
    let fields = [&[0x55AA_1234, 2][..], &sizes, &[0]].concat();
    fields.into_iter().flat_map(u32::to_le_bytes).chain(sections.concat()).collect()
}

#[test]
fn unset_self_hashes_fail_only_under_a_key() {
    let pack = encode_unrelated_pack();
    let (tree, data) = split_v1_pack(&pack);
    for self_hashes in [&[0; 48][..], &[]] {
        let project = create_project_with_pack(encode_v2_pack(tree, data, &[], self_hashes));
        let report = project.expect_success("verify x.vpk --json").parse_json();
        assert_eq!(get_statuses(&report)[3..], ["absent"; 4]);
        project.write_file("public", get_test_key_text());
        let report = project.expect_failure("verify x.vpk --key public --json").parse_json();
        assert_eq!(get_statuses(&report)[3..], ["failed"; 4]);
    }
    create_project_with_pack(encode_v2_pack(tree, data, &[], &[0; 47])).expect_failure("verify x.vpk");
}

#[test]
fn zeroing_or_removing_the_self_hashes_of_a_signed_pack_fails_its_signature() {
    let project = build_signed_project();
    let (_, start) =
        find_section_offsets(&project).into_iter().find(|(name, _)| *name == "tree MD5").unwrap();
    let mut zeroed = project.read_file("dist/mod_dir.vpk");
    zeroed[start..start + 48].fill(0);
    let mut removed = [&zeroed[..start], &zeroed[start + 48..]].concat();
    removed[20..24].fill(0);
    for pack in [zeroed, removed] {
        project.write_file("dist/mod_dir.vpk", pack);
        let report = project.expect_failure("verify dist/mod_dir.vpk --json").parse_json();
        assert_eq!(get_statuses(&report)[3..], ["absent", "absent", "absent", "failed"]);
    }
}

#[test]
fn any_key_of_a_trusted_key_list_is_accepted() {
    let project = build_signed_project();
    let other_key = PrivateKey::generate().unwrap().public_key().to_vdf();
    let verify_with_list = |keys: &[&str]| {
        project.write_file("list", format!("\"trusted_key_list\"\n{{\n// comment\n{}}}\n", keys.concat()));
        project.run_command("verify dist/mod_dir.vpk --key list")
    };
    verify_with_list(&[&get_test_key_text()]).assert_exit_code(0);
    verify_with_list(&[&other_key, "public_key { type dsa }", &get_test_key_text()]).assert_exit_code(0);
    verify_with_list(&[&other_key, &other_key]).assert_exit_code(1).assert_output_contains("any of the 2");
    verify_with_list(&[]).assert_exit_code(1).assert_output_contains("list is not an RSA public key");
}

#[test]
fn each_pack_is_verified_once() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    project.run_build();
    let single_report = project.expect_success("verify dist/mod_dir.vpk --json").stdout;
    assert_eq!(project.expect_success("verify dist/*.vpk --json").stdout, single_report);

    project.write_file("dist/other.vpk", encode_unrelated_pack());
    #[cfg(target_os = "linux")]
    project
        .write_file(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"dist/caf\xe9.txt"), "");
    // No shell runs here, so the first form is what Windows passes.
    for arguments in ["dist/*.vpk", "dist/mod_000.vpk dist/other.vpk dist/mod_001.vpk ./dist/mod_dir.vpk"] {
        let report = project.expect_success(&format!("verify {arguments} --json")).parse_json();
        let paths: Vec<_> =
            report["packs"].as_array().unwrap().iter().map(|pack| parse_path(&pack["path"])).collect();
        assert_eq!(paths, ["dist/mod_dir.vpk", "dist/other.vpk"]);
        assert_eq!(report["ok"], true);
        project.expect_success(&format!("verify {arguments}")).assert_output_contains("2 packs passed");
    }
}

#[test]
fn a_failed_pack_does_not_stop_the_others() {
    let project = TestProject::with_files(&["a.vpk"]);
    let pack = encode_unrelated_pack();
    project.write_file("b.vpk", &pack[..pack.len() - 1]);
    project.write_file("[c].vpk", &pack);
    let arguments = "verify a.vpk b.vpk none/*.vpk [c].vpk";
    project
        .expect_failure(arguments)
        .assert_output_contains("3 of 4 packs failed")
        .assert_output_contains("none/*.vpk");
    let report = project.expect_failure(&format!("{arguments} --json")).parse_json();
    assert_eq!(report["packs"][0]["errors"][0]["kind"], "unsupported");
    assert_eq!(get_statuses(&report["packs"][1])[1], "failed");
    assert_eq!((&report["ok"], &report["packs"][3]["ok"]), (&false.into(), &true.into()));
}

/// A tree with the entry `INDEX.bin` for each of `bodies`, which are ranges of the embedded `data`.
pub fn encode_shared_tree(data: &[u8], bodies: &[Range<usize>], preload: &[u8]) -> Vec<u8> {
    let mut tree = b"bin\0 \0".to_vec();
    for (index, body) in bodies.iter().enumerate() {
        let crc = crc32fast::hash(&[preload, data.get(body.clone()).unwrap_or_default()].concat());
        let fields = [crc, 0x7FFF_0000 | preload.len() as u32, body.start as u32, body.len() as u32];
        tree.extend(format!("{index}\0").bytes());
        tree.extend([fields.map(u32::to_le_bytes).as_flattened(), b"\xff\xff", preload].concat());
    }
    [&tree[..], b"\0\0\0"].concat()
}

struct CountingFile {
    bytes: Vec<u8>,
    read_size: AtomicUsize,
}

impl ReadAt for CountingFile {
    fn size(&self) -> io::Result<u64> {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_size.fetch_add(buffer.len(), Ordering::Relaxed);
        self.bytes.read_at(offset, buffer)
    }
}

/// Also returns how many bytes the verification read.
fn verify_and_count_reads(bytes: Vec<u8>) -> (Verification, usize) {
    let file = Arc::new(CountingFile { bytes, read_size: 0.into() });
    let pack = Pack::from_parts("x.vpk", file.clone(), BTreeMap::new()).unwrap();
    file.read_size.store(0, Ordering::Relaxed);
    (pack.verify(&VerifyOptions::default()), file.read_size.load(Ordering::Relaxed))
}

#[test]
fn bytes_that_entries_share_are_read_once() {
    let data = generate_bytes("shared", 300_000);
    let identical = vec![0..data.len(); 100];
    let overlapping: Vec<_> = (0..100).map(|index| index * 1000..data.len() - index * 7).collect();
    for (bodies, preload) in [(identical, &b""[..]), (overlapping, b"preload")] {
        let tree = encode_shared_tree(&data, &bodies, preload);
        let (verification, read_size) = verify_and_count_reads(encode_v1_pack(1, &tree, &data));
        assert!(verification.ok, "{verification:?}");
        assert_eq!(read_size, data.len());
    }
}

#[test]
fn damage_in_shared_bytes_fails_only_the_entries_that_contain_it() {
    let mut data = generate_bytes("shared", 100);
    let tree = encode_shared_tree(&data, &[0..50, 0..20, 20..60, 40..80, 70..100, 70..90], b"");
    data[30] ^= 1;
    let (verification, _) = verify_and_count_reads(encode_v1_pack(1, &tree, &data[..95]));
    let faults = verification.checks.iter().flat_map(|check| &check.faults);
    assert_eq!(faults.flat_map(|fault| &fault.entries).collect::<Vec<_>>(), ["0.bin", "2.bin", "4.bin"]);
}

#[test]
fn repeated_fractions_are_read_once_and_overlapping_ones_are_limited() {
    let data = generate_bytes("shared", 10_000);
    let verify_fractions = |offsets: &[usize]| {
        let mut table = Vec::new();
        for &offset in offsets {
            table
                .extend([0x7FFF, offset as u32, (data.len() - offset) as u32].map(u32::to_le_bytes).concat());
            table.extend(Md5::digest(&data[offset..]));
        }
        let (verification, read_size) = verify_and_count_reads(encode_v2_pack(b"\0", &data, &table, &[]));
        let finding = verification.checks.iter().find(|check| check.subject == Subject::Fractions).unwrap();
        (finding.status, read_size)
    };
    assert_eq!(verify_fractions(&[0; 100]), (Status::Ok, data.len()));
    assert_eq!(verify_fractions(&Vec::from_iter(0..100)), (Status::Failed, 0));
}
