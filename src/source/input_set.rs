//! The paths that a project reads, which no build may write, move or delete.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::os::resolve_path;
use crate::vpk::names;

/// All paths have their links resolved. Filters do not apply, so an excluded source is protected too.
#[derive(Debug, Default)]
pub struct InputSet {
    files: HashSet<PathBuf>,
    directories: HashSet<PathBuf>,
}

impl InputSet {
    /// Adds a file, a directory with its contents, or a split pack with its archives.
    pub fn add_source(&mut self, path: &Path) {
        let path = resolve_path(path);
        // A source that does not exist yet may become either.
        if !path.is_file() {
            self.directories.insert(path.clone());
        }
        if !path.is_dir() {
            self.files.insert(path);
        }
    }

    pub fn add_resolved_file(&mut self, path: &Path) {
        self.files.insert(path.to_owned());
    }

    /// Whether `path` is an input by name, or an archive of one.
    pub fn contains_file(&self, path: &Path) -> bool {
        let archive = names::parse_archive_name(path.file_name().unwrap_or_default().as_encoded_bytes());
        let get_directory_file = |stem: &[u8]| {
            path.with_file_name(bstr::ByteSlice::to_os_str_lossy(&[stem, b"_dir.vpk"].concat()[..]))
        };
        self.files.contains(path)
            || archive.is_some_and(|(stem, _)| self.files.contains(&get_directory_file(stem)))
    }

    pub fn is_in_source_directory(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.directories.contains(ancestor))
    }

    /// Whether a loose copy at `path`, below `output_directory`, would be an input. An output directory
    /// may be strictly inside a source, where a scan skips its files.
    pub fn contains_copy(&self, path: &Path, output_directory: &Path) -> bool {
        let mut ancestors = path.ancestors().take_while(|ancestor| ancestor.starts_with(output_directory));
        self.contains_file(path) || ancestors.any(|ancestor| self.directories.contains(ancestor))
    }

    /// Like [`Self::contains_copy`], for a file that may also be part of a pack.
    pub fn contains_existing(&self, path: &Path, output_directory: &Path) -> bool {
        if is_pack_file_in(path, output_directory) {
            self.contains_file(path)
        } else {
            self.contains_copy(path, output_directory)
        }
    }
}

/// Only such a file can be an output in a directory that is itself a source.
pub fn is_pack_file_in(path: &Path, output_directory: &Path) -> bool {
    path.parent() == Some(output_directory) && names::has_vpk_extension(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_directory_may_be_inside_a_source_but_not_around_one() {
        let inputs = InputSet {
            files: HashSet::from_iter(["/mod/base_dir.vpk".into()]),
            directories: HashSet::from_iter(["/mod".into(), "/game/maps".into()]),
        };
        for (path, output_directory, expected) in [
            ("/mod/dist/maps/a.bsp", "/mod/dist", false),
            ("/mod/x.vpk", "/mod", false),
            ("/mod/x.txt", "/mod", true),
            ("/mod/old/x.vpk", "/mod", true),
            ("/mod/base_dir.vpk", "/mod", true),
            ("/mod/base_007.vpk", "/mod", true),
            ("/game/maps/a.bsp", "/game", true),
            ("/game/sound/a.wav", "/game", false),
        ] {
            let actual = inputs.contains_existing(Path::new(path), Path::new(output_directory));
            assert_eq!(actual, expected, "{path} in {output_directory}");
        }
        assert!(inputs.contains_copy(Path::new("/mod/x.vpk"), Path::new("/mod")));
    }
}
