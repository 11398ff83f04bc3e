//! The file names of a pack, and name comparison.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::encoding;
use super::format::ArchiveIndex;

/// `NAME`, from `NAME_dir.vpk` or `NAME.vpk`.
pub fn get_stem(directory_file: &Path) -> &[u8] {
    let name = directory_file.file_name().unwrap_or_default().as_encoded_bytes();
    let name = strip_suffix(name, ".vpk").unwrap_or(name);
    strip_suffix(name, "_dir").unwrap_or(name)
}

/// Whether the name is `NAME_dir.vpk`, the only form for which games look for archives.
pub fn is_dir_name(directory_file: &Path) -> bool {
    strip_suffix(directory_file.as_os_str().as_encoded_bytes(), "_dir.vpk").is_some()
}

/// Replaces the file name of `directory_file` with its stem followed by `suffix`.
pub fn get_sibling_path(directory_file: &Path, suffix: &str) -> PathBuf {
    directory_file.with_file_name([get_stem(directory_file), suffix.as_bytes()].concat().to_os_str_lossy())
}

pub fn has_vpk_extension(path: &Path) -> bool {
    strip_suffix(path.as_os_str().as_encoded_bytes(), ".vpk").is_some()
}

pub fn get_archive_path(directory_file: &Path, index: ArchiveIndex) -> PathBuf {
    match index {
        ArchiveIndex::EMBEDDED => directory_file.to_owned(),
        _ => get_sibling_path(directory_file, &format!("_{index}.vpk")),
    }
}

/// Splits `NAME_007.vpk` into `NAME` and 7.
pub fn parse_archive_name(name: &[u8]) -> Option<(&[u8], ArchiveIndex)> {
    let (stem, digits) = strip_suffix(name, ".vpk")?.rsplit_once_str("_")?;
    let index = ArchiveIndex(digits.to_str().ok()?.parse().ok()?);
    (index.to_string().as_bytes() == digits).then_some((stem, index))
}

impl ArchiveIndex {
    /// Parses the index from `name`, if that names an archive of `directory_file`.
    pub fn from_name(name: &str, directory_file: &str) -> Option<Self> {
        let (stem, index) = parse_archive_name(name.as_bytes())?;
        stem.eq_ignore_ascii_case(get_stem(directory_file.as_ref())).then_some(index)
    }
}

/// `NAME`, from the name of any file of a pack: `NAME.vpk`, `NAME_dir.vpk` or `NAME_007.vpk`.
pub fn parse_pack_stem(name: &[u8]) -> Option<&[u8]> {
    let archive_stem = parse_archive_name(name).map(|(stem, _)| stem);
    archive_stem.or(strip_suffix(name, "_dir.vpk")).or(strip_suffix(name, ".vpk"))
}

/// Ignores ASCII case, as Windows does.
pub fn strip_suffix<'a>(name: &'a [u8], suffix: &str) -> Option<&'a [u8]> {
    let (rest, end) = name.split_at(name.len().checked_sub(suffix.len())?);
    end.eq_ignore_ascii_case(suffix.as_bytes()).then_some(rest)
}

/// Converts `path` to the form that games look up: ASCII lower case, with forward slashes.
pub fn normalize_bytes(path: &[u8]) -> impl Iterator<Item = u8> {
    let mut path = path.to_vec();
    encoding::convert_case_and_separators(&mut path);
    path.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stem_excludes_suffixes_in_any_case() {
        for path in ["dist/Mod.vpk", "Mod_dir.vpk", "Mod_DIR.VPK", "Mod"] {
            assert_eq!(get_stem(path.as_ref()), b"Mod", "{path}");
        }
    }

    #[test]
    fn archive_paths_have_at_least_three_digits() {
        let directory_file = Path::new("dist/a_dir.vpk");
        assert_eq!(get_archive_path(directory_file, ArchiveIndex(7)), Path::new("dist/a_007.vpk"));
        assert_eq!(get_archive_path(directory_file, ArchiveIndex(1000)), Path::new("dist/a_1000.vpk"));
        assert_eq!(get_archive_path(directory_file, ArchiveIndex::EMBEDDED), directory_file);
    }

    #[test]
    fn archive_names_require_the_canonical_index_format() {
        assert_eq!(parse_archive_name(b"a_b_007.VPK"), Some((&b"a_b"[..], ArchiveIndex(7))));
        for name in ["a_7.vpk", "a_0007.vpk", "a_+07.vpk", "a_dir.vpk", "a_32767.vpk", "a_007.txt"] {
            assert_eq!(parse_archive_name(name.as_bytes()), None, "{name}");
        }
    }

    #[test]
    fn archive_index_requires_a_matching_stem() {
        assert_eq!(ArchiveIndex::from_name("A_002.vpk", "a_dir.vpk"), Some(ArchiveIndex(2)));
        assert_eq!(ArchiveIndex::from_name("b_002.vpk", "a_dir.vpk"), None);
    }

    #[test]
    fn all_files_of_a_pack_have_the_same_stem() {
        for name in ["a.vpk", "a_dir.vpk", "a_000.vpk"] {
            assert_eq!(parse_pack_stem(name.as_bytes()), Some(&b"a"[..]), "{name}");
        }
        assert_eq!(parse_pack_stem(b"a.zip"), None);
    }
}
