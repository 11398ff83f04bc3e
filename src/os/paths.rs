//! Canonicalizes and compares paths.

use std::fs::{self, FileType};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::operations::ignore_not_found;
#[cfg(windows)]
use super::windows_paths;

/// Linux's limit for one lookup. It terminates the resolution of a symlink loop.
const MAX_SYMLINKS: u32 = 40;

/// The canonical form of `path`, which need not exist: absolute, with `..` and symlinks resolved.
/// A dangling symlink resolves to its missing target.
pub fn resolve_path(path: &Path) -> PathBuf {
    resolve_with_limit(path, &mut { MAX_SYMLINKS })
}

/// Resolves a path that must exist. Unlike [`fs::canonicalize`], it works on a Windows volume
/// that is not registered with the mount manager, such as a RAM disk.
pub fn canonicalize_path(path: &Path) -> io::Result<PathBuf> {
    path.metadata()?;
    Ok(resolve_path(path))
}

fn canonicalize_natively(path: &Path) -> io::Result<PathBuf> {
    #[cfg(feature = "fault-injection")]
    super::faults::inject_canonicalize_error()?;
    let path = dunce::canonicalize(path)?;
    #[cfg(windows)]
    let path = windows_paths::strip_verbatim_prefix(path);
    Ok(path)
}

/// Where canonicalization fails, this still gives all spellings of one file the same path.
fn normalize_spelling(path: PathBuf) -> PathBuf {
    #[cfg(windows)]
    let path = windows_paths::get_stored_spelling(&path).unwrap_or(path);
    path
}

fn resolve_with_limit(path: &Path, remaining_symlinks: &mut u32) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    if let Ok(canonical) = canonicalize_natively(&path) {
        return canonical;
    }
    match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(Component::Normal(name))) => {
            let parent = resolve_with_limit(parent, remaining_symlinks);
            let path = parent.join(name);
            match fs::read_link(&path) {
                Ok(target) if *remaining_symlinks > 0 => {
                    *remaining_symlinks -= 1;
                    resolve_with_limit(&parent.join(target), remaining_symlinks)
                }
                _ => normalize_spelling(path),
            }
        }
        (Some(parent), Some(Component::ParentDir)) => {
            let mut resolved = resolve_with_limit(parent, remaining_symlinks);
            resolved.pop();
            resolved
        }
        _ => normalize_spelling(path),
    }
}

/// Like [`resolve_path`], but does not follow a symlink in the last component.
pub fn resolve_parent(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve_path(parent).join(name),
        _ => resolve_path(path),
    }
}

/// Whether the absolute `path` goes through a symlink, or is one. Another case of a name is not a link.
pub fn has_symlink(path: &Path) -> bool {
    let resolved = resolve_path(path);
    let ignores_case = cfg!(any(windows, target_os = "macos"));
    resolved != path && !(ignores_case && resolved.as_os_str().eq_ignore_ascii_case(path))
}

/// The type of the file at `path`, without following a symlink. Fails if the name may be an alias of
/// the directory entry's name: a different case, or a short name such as `LONGNA~1.TXT`.
pub fn get_exact_file_type(path: &Path) -> io::Result<Option<FileType>> {
    let file_type = ignore_not_found(path.symlink_metadata())?.map(|metadata| metadata.file_type());
    let name = path.file_name().unwrap_or_default();
    let is_alias = match file_type {
        Some(file_type) => !file_type.is_symlink() && resolve_path(path).file_name() != Some(name),
        None => {
            cfg!(windows)
                && name.as_encoded_bytes().windows(2).any(|pair| matches!(pair, [b'~', b'0'..=b'9']))
        }
    };
    if is_alias { Err(io::ErrorKind::InvalidFilename.into()) } else { Ok(file_type) }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn follows_dangling_symlinks() {
        let directory = tempfile::tempdir().unwrap();
        let root = resolve_path(directory.path());
        symlink("second", root.join("first")).unwrap();
        symlink("missing/target", root.join("second")).unwrap();

        assert_eq!(resolve_path(&root.join("first")), root.join("missing/target"));
        assert_eq!(resolve_path(&root.join("first/a/../b")), root.join("missing/target/b"));
        assert_eq!(resolve_parent(&root.join("first")), root.join("first"));
    }

    #[test]
    fn terminates_on_symlink_loops() {
        let directory = tempfile::tempdir().unwrap();
        let root = resolve_path(directory.path());
        symlink("loop", root.join("loop")).unwrap();
        symlink("nested/../nested", root.join("nested")).unwrap();

        assert_eq!(resolve_path(&root.join("loop")), root.join("loop"));
        assert_eq!(resolve_path(&root.join("nested")), root.join("nested"));
    }
}
