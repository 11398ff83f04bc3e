#![no_main]

use std::path::Path;

use vpkbuild::{Overwrite, Pack};

/// Shorter than any file system's limit on a name, even with a suffix and three bytes for each character.
const MAX_PATH_LENGTH: usize = 60;
const MAX_ENTRY_COUNT: usize = 8;

/// Each of `paths` is the name of an empty entry.
fn encode_headerless_pack<'a>(paths: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut tree = b" \0 \0".to_vec();
    for path in paths {
        tree.extend([path, &[0; 17], b"\xff\xff"].concat());
    }
    [&tree[..], b"\0\0\0"].concat()
}

fn count_files(path: &Path) -> usize {
    match path.read_dir() {
        Ok(children) => children.map(|child| count_files(&child.unwrap().path())).sum(),
        Err(_) => 1,
    }
}

// Whatever the paths are, each unique entry must become one file inside the output directory.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let paths = bytes.split(|&byte| byte == 0).filter(|path| (1..=MAX_PATH_LENGTH).contains(&path.len()));
    let Ok(pack) = Pack::from_bytes(encode_headerless_pack(paths.take(MAX_ENTRY_COUNT))) else { return };
    let directory = tempfile::tempdir().unwrap();
    // Deep enough that no path of `MAX_PATH_LENGTH` can leave `directory`, even if extraction is wrong.
    let output_directory = directory.path().join("a/".repeat(MAX_PATH_LENGTH / 3));
    let extraction = pack.extract(&output_directory, Overwrite::Never, |_| true).unwrap();
    assert!(extraction.failures.is_empty(), "{extraction:?}");
    assert_eq!(count_files(&output_directory), pack.unique_entries().count());
});
