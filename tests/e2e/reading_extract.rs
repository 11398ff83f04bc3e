//! `extract`: safe names, the expansion limit, interruption and the default directory.

use std::collections::BTreeMap;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::SystemTime;

use vpkbuild::{Overwrite, Pack, ReadAt};

use crate::reading_tolerance::{create_project_with_pack, encode_v1_pack};
use crate::reading_verify::encode_shared_tree;
use crate::support::*;

#[test]
fn unsafe_paths_are_extracted_under_safe_names() {
    let project = create_project_with_pack(encode_foreign_pack(&[
        ([b"bsp", b"d:/steam/maps", b"m"], b"drive"),
        ([b"txt", br"\\server\share", b"a"], b"share"),
        ([b"txt", b"..", b"b"], b"parent"),
        ([b"txt", b"__", b"b"], b"keeps its name"),
        ([b" ", b" ", b"sound"], b"file"),
        ([b"wav", b"sound", b"c"], b"in a directory"),
    ]));
    let expected = [
        ("d_/steam/maps/m.bsp", "drive"),
        ("server/share/a.txt", "share"),
        ("__/b~2.txt", "parent"),
        ("__/b.txt", "keeps its name"),
        ("sound~1", "file"),
        ("sound/c.wav", "in a directory"),
    ];
    project
        .expect_success("extract x.vpk")
        .assert_output_contains("d:/steam/maps/m.bsp -> d_/steam/maps/m.bsp");
    let report = project.expect_success("extract x.vpk --json").parse_json();
    assert_eq!((count_items(&report["renamed"]), &report["unchanged"]), (4, &6.into()));
    assert_same_files(
        &project.read_files("x"),
        &expected.map(|(path, text)| (path.into(), text.into())).into(),
    );
}

#[test]
fn a_pack_that_expands_past_the_limit_needs_force() {
    let data = generate_bytes("shared", 1 << 20);
    let identical = vec![0..data.len(); 65];
    let overlapping: Vec<_> = (0..65).map(|index| index..data.len()).collect();
    let mut with_false_length = identical.clone();
    with_false_length.push(data.len()..1 << 31);
    for bodies in [&identical, &overlapping, &with_false_length] {
        let project =
            create_project_with_pack(encode_v1_pack(1, &encode_shared_tree(&data, bodies, b""), &data));
        project.expect_error("extract x.vpk", "limit").assert_output_contains("more than 32 times");
        assert!(!project.has_path("x"));
        project.expect_success("extract x.vpk ?.bin");
        if *bodies == identical {
            project.expect_success("extract x.vpk --force");
            assert_eq!(project.resolve_path("x").read_dir().unwrap().count(), 65);
        }
    }
}

/// Panics, which skips all cleanup as a signal does, at a read that starts in the last 100,000 bytes.
struct InterruptedFile(Vec<u8>);

impl ReadAt for InterruptedFile {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        assert!(buffer.is_empty() || offset as usize + 100_000 < self.0.len(), "interrupted");
        self.0.read_at(offset, buffer)
    }
}

fn create_project_with_large_entry() -> (TestProject, FileMap) {
    let large = generate_bytes("large", 600_000);
    let pack =
        encode_foreign_pack(&[([b"txt", b" ", b"a"], b"one\ntwo\n"), ([b"bik", b"media", b"large"], &large)]);
    let expected = [("a.txt".into(), "one\ntwo\n".into()), ("media/large.bik".into(), large)];
    (create_project_with_pack(pack), expected.into())
}

fn interrupt_extraction(project: &TestProject, overwrite: Overwrite) {
    let file = Arc::new(InterruptedFile(project.read_file("x.vpk")));
    let pack = Pack::from_parts("x.vpk", file, BTreeMap::new()).unwrap();
    let extract = || pack.extract(project.resolve_path("x"), overwrite, |_| true);
    assert!(panic::catch_unwind(AssertUnwindSafe(extract)).is_err());
}

#[test]
fn an_interrupted_extraction_resumes() {
    for arguments in ["extract x.vpk", "extract x.vpk -o x", "extract x.vpk a.txt"] {
        let (project, expected) = create_project_with_large_entry();
        interrupt_extraction(&project, Overwrite::Never);
        assert!(project.read_file("x/media/large.bik").len() < 600_000);
        project.expect_success(arguments);
        assert_same_files(&project.read_files("x"), &expected);
    }
}

#[cfg(unix)]
#[test]
fn an_extraction_that_a_signal_killed_resumes() {
    let (project, expected) = create_project_with_large_entry();
    let mut shell = std::process::Command::new("sh");
    // The kernel sends SIGXFSZ when a file reaches the size limit.
    shell.args([
        "-c",
        r#"ulimit -c 0; ulimit -f 100; exec "$0" extract x.vpk"#,
        env!("CARGO_BIN_EXE_vpkbuild"),
    ]);
    assert_eq!(run_process(shell.current_dir(project.resolve_path("."))).exit_code, None);
    project.expect_success("extract x.vpk");
    assert_same_files(&project.read_files("x"), &expected);
}

#[test]
fn an_interrupted_replacement_keeps_the_old_file_and_resumes() {
    let (project, expected) = create_project_with_large_entry();
    project.write_file("x/media/large.bik", "old");
    project.set_mtime("x/media/large.bik", SystemTime::UNIX_EPOCH);
    interrupt_extraction(&project, Overwrite::Always);
    assert_eq!(project.read_file("x/media/large.bik"), b"old");
    project.expect_success("extract x.vpk --force");
    assert_same_files(&project.read_files("x"), &expected);
}

#[test]
fn a_file_that_a_user_shortened_is_not_completed() {
    let (project, _) = create_project_with_large_entry();
    project.write_file("x/a.txt", "one\n");
    project.set_mtime("x/a.txt", SystemTime::UNIX_EPOCH);
    interrupt_extraction(&project, Overwrite::Never);
    project.expect_failure("extract x.vpk -o x").assert_output_contains("1 failed");
    project.write_file("x/a.txt", "one\n");
    project.expect_failure("extract x.vpk -o x");
    assert_eq!(project.read_file("x/a.txt"), b"one\n");
}

#[test]
fn a_default_directory_with_other_files_is_refused() {
    let project = TestProject::with_files(&["m/cfg/a.cfg", "m/cfg/b.cfg"]);
    project.expect_success("pack m");
    project.remove_path("m/cfg/b.cfg");
    let assert_refused = |arguments: &str, cause: &str| {
        let sources = project.read_files("m");
        project.expect_error(arguments, "would-overwrite").assert_output_contains(cause);
        assert_same_files(&project.read_files("m"), &sources);
    };
    project.write_file("m/cfg/a.cfg", "edited");
    assert_refused("extract m.vpk", "m/cfg/a.cfg exists and differs");
    project.write_file("m/art/logo.psd", "not packed");
    for arguments in ["extract m.vpk", "extract m.vpk b.cfg", "extract m.vpk --force"] {
        assert_refused(arguments, "m/art/logo.psd is not in the pack");
    }
    project.expect_success("extract m.vpk -o m b.cfg");
}

#[test]
fn a_default_directory_accepts_more_files_of_the_same_pack() {
    let (project, expected) = create_project_with_large_entry();
    project.expect_success("extract x.vpk a.txt");
    project.expect_success("extract x.vpk media");
    assert_same_files(&project.read_files("x"), &expected);
}
