//! The contents of a directory tree or a pack, in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Contents by relative path, with `/` as the separator.
pub type FileMap = BTreeMap<String, Vec<u8>>;

/// Reads every regular file below `directory`, which may be absent. Symlinks are not followed.
pub fn read_tree(directory: &Path) -> FileMap {
    read_tree_except(directory, &[])
}

/// `skipped_names` applies only to the direct children of `directory`.
pub fn read_tree_except(directory: &Path, skipped_names: &[&str]) -> FileMap {
    let mut files = FileMap::new();
    for entry in fs::read_dir(directory).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if skipped_names.contains(&name.as_str()) {
            continue;
        }
        let file_type = entry.file_type().unwrap();
        if file_type.is_dir() {
            for (path, bytes) in read_tree(&entry.path()) {
                files.insert(format!("{name}/{path}"), bytes);
            }
        } else if file_type.is_file() {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Whether `path` is an output list, a backup, a journal or a temporary file.
pub fn is_internal_path(path: &str) -> bool {
    path.split('/').any(|component| component.starts_with(".vpkbuild-"))
}

#[track_caller]
pub fn assert_same_files(actual: &FileMap, expected: &FileMap) {
    assert_eq!(actual.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    for (path, bytes) in actual {
        if is_internal_path(path) {
            assert_eq!(String::from_utf8_lossy(bytes), String::from_utf8_lossy(&expected[path]), "{path}");
        }
        assert!(*bytes == expected[path], "{path} differs");
    }
}
