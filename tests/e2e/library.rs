//! The public API.

use std::io::{Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use vpkbuild::{BuildOptions, ErrorKind, Event, NewPack, Pack, PackResult, PrivateKey, Project};

use crate::support::*;

#[test]
fn a_pack_from_files_and_memory_equals_the_manifests() {
    let project = TestProject::with_assets(
        &format!(
            "{SPLIT_MANIFEST}sign_key = 'key'\ndedup = true\n[[pack.preload]]\nmatch = '*.txt'\nbytes = 3"
        ),
        30,
    );
    project.write_file("key", PRIVATE_KEY);
    let report = NewPack::new(project.resolve_path("dist/mod_dir.vpk"))
        .source(project.resolve_path("content"))
        .bytes("Scripts\\Made.txt", "generated")
        .split_size(Some(8 << 10))
        .dedup(true)
        .preload("*.txt", 3)
        .sign(PrivateKey::parse(PRIVATE_KEY, "the test key").unwrap())
        .write();
    assert_eq!(report.unwrap().files, 31);
    project.write_file("content/scripts/made.txt", "generated");
    // The output lists name different projects.
    let mut expected = project.build_clean_copy();
    expected.retain(|path, _| !is_internal_path(path));
    assert_same_files(&project.read_outputs(), &expected);
}

#[test]
fn an_entry_in_memory_reads_and_seeks_across_its_preload() {
    let project = TestProject::empty();
    NewPack::new(project.resolve_path("a.vpk")).bytes("a.txt", "0123456789").preload("*", 4).write().unwrap();
    let pack = Pack::from_bytes(project.read_file("a.vpk")).unwrap();
    let mut reader = pack.entry("A.TXT").unwrap().open().unwrap();
    for (position, rest) in [
        (SeekFrom::Start(2), "23456789"),
        (SeekFrom::End(-3), "789"),
        (SeekFrom::Current(5), ""),
        (SeekFrom::Start(0), "0123456789"),
    ] {
        let mut text = String::new();
        reader.seek(position).and_then(|_| reader.read_to_string(&mut text)).unwrap();
        assert_eq!(text, rest);
    }
}

#[test]
fn build_all_returns_the_result_of_every_pack() {
    let manifest = format!(
        "[[pack]]\noutput = 'dist/all.vpk'\nsources = 'dist/bad.vpk'
[[pack]]\noutput = 'dist/bad.vpk'\nsources = 'missing'\n{SINGLE_MANIFEST}"
    );
    let project = TestProject::new(&manifest, &["content/a.txt"]);
    let mut library_project =
        Project::open(project.resolve_path("vpkbuild.toml"), BuildOptions::default()).unwrap();
    let results = library_project.build_all(|_| {});
    let summarize = |pack: &PackResult| {
        let result = pack
            .result
            .as_ref()
            .map(|result| result.as_ref().map(|report| report.files).map_err(|error| error.kind()));
        (pack.name.clone(), result)
    };
    assert_eq!(
        Vec::from_iter(results.packs.iter().map(summarize)),
        [("bad".into(), Some(Err(ErrorKind::Source))), ("mod".into(), Some(Ok(1))), ("all".into(), None)]
    );
    assert!(results.error.is_none());
    assert_eq!(library_project.build(|_| {}).unwrap_err().kind(), ErrorKind::Source);
    assert!(format!("{library_project:?}").contains(r#"["bad", "mod", "all"]"#));
}

#[test]
fn errors_have_kinds() {
    let project = TestProject::new("[[pack]]", &[]);
    let pack = Pack::from_bytes(encode_foreign_pack(&[])).unwrap();
    assert_eq!(pack.entry("a").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(Pack::from_bytes("text").unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(Pack::open(project.resolve_path("none.vpk")).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(
        Project::open(project.resolve_path("vpkbuild.toml"), BuildOptions::default()).err().unwrap().kind(),
        ErrorKind::Usage
    );
    assert_eq!(
        NewPack::new(project.resolve_path("a.vpk")).bytes("a.", "").write().unwrap_err().kind(),
        ErrorKind::BadName
    );
}

#[test]
fn a_build_reports_progress_and_can_be_cancelled() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt"]);
    project.write_sparse_file("content/big.bik", 20 << 20);
    let options = BuildOptions::default();
    let cancel = options.cancel.clone();
    let max_done = AtomicU64::new(0);
    let mut library_project = Project::open(project.resolve_path("vpkbuild.toml"), options).unwrap();
    let record_progress = |event: Event| {
        if let Event::Progress { done, total, .. } = event {
            assert!(done <= total);
            max_done.fetch_max(done, Ordering::Relaxed);
        }
    };
    library_project.build(record_progress).unwrap();
    assert!(max_done.into_inner() > 20 << 20);

    let before = project.read_files("dist");
    project.write_file("content/a.txt", "changed");
    assert_eq!(library_project.build(|_| cancel.cancel()).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_same_files(&project.read_files("dist"), &before);
}

#[test]
fn builds_and_reads_work_from_a_rayon_pool() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 50);
    let build =
        |_| Project::open(project.resolve_path("vpkbuild.toml"), BuildOptions::default())?.build(|_| {});
    let reports: Vec<_> = (0..8).into_par_iter().map(build).collect::<Result<_, _>>().unwrap();
    assert_eq!(reports.iter().filter(|packs| !packs[0].was_up_to_date()).count(), 1);
    let pack = Pack::open(project.resolve_path("dist/mod_dir.vpk")).unwrap();
    project
        .read_files("content")
        .par_iter()
        .for_each(|(path, bytes)| assert_eq!(pack.entry(path).unwrap().read().unwrap(), *bytes));
}
