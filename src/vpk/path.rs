//! Paths in the form that games look up.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::entry_path::{normalize_in_place, validate_relative_path};
use super::format::EMPTY_COMPONENT;
use crate::text::printable;

const MAX_LENGTH: usize = 259;

/// A valid path in a pack: relative, with forward slashes and ASCII lower case.
///
/// Paths sort by directory, name and extension. That keeps the files of one model together, and within
/// one extension it is already the order of the tree.
#[derive(Clone, Eq)]
pub struct PackPath {
    bytes: Arc<[u8]>,
    name_start: u16,
    name_end: u16,
}

/// Normalizes a user-supplied path, dropping `.` and empty components. The error is the cause.
pub fn normalize_path(raw_path: &[u8]) -> Result<Vec<u8>, &'static str> {
    let mut path = raw_path.to_vec();
    normalize_in_place(&mut path);
    validate_relative_path(&path)?;
    Ok(path)
}

impl PackPath {
    /// Validates a `path` that is already normalized. The error is the cause.
    pub(crate) fn new(path: &[u8]) -> Result<Self, &'static str> {
        if path.len() > MAX_LENGTH {
            return Err("the path is longer than 259 bytes");
        }
        if path.contains(&0) {
            return Err("the path contains a NUL character");
        }
        let mut name_start = 0;
        for end in memchr::memchr_iter(b'/', path) {
            validate_component(&path[name_start..end])?;
            name_start = end + 1;
        }
        let file_name = &path[name_start..];
        validate_component(file_name)?;
        // A leading dot does not start an extension.
        let dot = file_name.iter().rposition(|&byte| byte == b'.').filter(|&dot| dot > 0);
        if dot.is_some_and(|dot| {
            &file_name[..dot] == EMPTY_COMPONENT || &file_name[dot + 1..] == EMPTY_COMPONENT
        }) {
            return Err("the file name or extension is a single space");
        }
        let name_end = dot.map_or(path.len(), |dot| name_start + dot);
        Ok(Self { bytes: path.into(), name_start: name_start as u16, name_end: name_end as u16 })
    }

    /// The whole path. It need not be UTF-8.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The directory as the tree stores it.
    pub(crate) fn directory(&self) -> &[u8] {
        self.name_start.checked_sub(1).map_or(EMPTY_COMPONENT, |end| &self.bytes[..end.into()])
    }

    /// The file name without its extension.
    pub(crate) fn name(&self) -> &[u8] {
        &self.bytes[self.name_start.into()..self.name_end.into()]
    }

    /// The extension as the tree stores it.
    pub(crate) fn extension(&self) -> &[u8] {
        self.bytes.get(usize::from(self.name_end) + 1..).unwrap_or(EMPTY_COMPONENT)
    }
}

fn validate_component(component: &[u8]) -> Result<(), &'static str> {
    match component {
        [] => Err("a path component is empty"),
        EMPTY_COMPONENT => Err("a path component is a single space"),
        [.., b'.'] => Err("a path component ends with a dot"),
        _ => Ok(()),
    }
}

impl PartialEq for PackPath {
    /// In watch mode, cached paths are clones of scanned paths, so comparing pointers avoids a cache miss.
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes) || self.bytes == other.bytes
    }
}

impl Ord for PackPath {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.directory().cmp(other.directory()))
            .then_with(|| self.name().cmp(other.name()))
            .then_with(|| self.extension().cmp(other.extension()))
    }
}

impl PartialOrd for PackPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for PackPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.bytes))
    }
}

impl fmt::Debug for PackPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PackPath({self})")
    }
}

impl Serialize for PackPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_bytes(&self.bytes)
        }
    }
}

impl<'de> Deserialize<'de> for PackPath {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Deserialize::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_path(path: &str) -> PackPath {
        PackPath::new(path.as_bytes()).unwrap()
    }

    #[test]
    fn normalizes_case_separators_and_redundant_components() {
        assert_eq!(normalize_path(br".\Materials//./A.VMT").unwrap(), b"materials/a.vmt");
        assert_eq!(normalize_path("É/".as_bytes()).unwrap(), "É".as_bytes());
        assert_eq!(normalize_path(b".").unwrap(), b"");
    }

    #[test]
    fn normalization_rejects_paths_outside_the_pack() {
        for path in ["/a", r"\a", "C:a", "..", r"a\..\b"] {
            assert!(normalize_path(path.as_bytes()).is_err(), "{path}");
        }
    }

    #[test]
    fn splits_into_tree_components() {
        let cases = [
            ("a/b/c.dx90.vtx", ["a/b", "c.dx90", "vtx"]),
            ("readme", [" ", "readme", " "]),
            ("a.b/.hidden", ["a.b", ".hidden", " "]),
        ];
        for (path, expected) in cases {
            let path = parse_path(path);
            assert_eq!([path.directory(), path.name(), path.extension()], expected.map(str::as_bytes));
        }
    }

    #[test]
    fn rejects_paths_that_the_tree_cannot_represent() {
        for path in ["", "a//b", "a/", " /a", " .txt", "a. ", "a.", "a./b", "a\0b"] {
            assert!(PackPath::new(path.as_bytes()).is_err(), "{path:?}");
        }
        assert!(PackPath::new(&[b'a'; MAX_LENGTH]).is_ok());
        assert!(PackPath::new(&[b'a'; MAX_LENGTH + 1]).is_err());
    }

    #[test]
    fn sorts_by_directory_then_name_then_extension() {
        let paths = ["z.txt", "a/b.mdl", "a/b.vvd", "a/b-c.mdl", "a/a/a.mdl"].map(parse_path);
        assert!(paths.is_sorted());
    }
}
