//! The public glob matcher: a [`GlobList`] that records which globs have matched.

use std::sync::atomic::{AtomicBool, Ordering};

use super::glob_list::{Glob, GlobId, GlobList, InheritedMatches};
use crate::error::Result;
use crate::vpk::names::normalize_bytes;

/// A list of case-insensitive globs with `.gitignore` syntax. A glob that matches a directory matches every
/// path below it, and `!` negates an earlier glob.
#[derive(Debug)]
pub struct Globs {
    list: GlobList,
    /// Indexed by [`GlobId`].
    has_matched: Vec<AtomicBool>,
}

impl Globs {
    /// Compiles globs such as `*.vmt` and `materials/dev/`.
    pub fn new(globs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let globs: Vec<_> = globs
            .into_iter()
            .enumerate()
            .map(|(index, text)| Glob::new(GlobId(index), text.as_ref(), 0, None))
            .collect();
        let has_matched = globs.iter().map(|_| AtomicBool::new(false)).collect();
        Ok(Self { list: GlobList::compile(globs)?, has_matched })
    }

    /// Whether there are no globs.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Whether the globs select the file at `path`.
    pub fn is_match(&self, path: &[u8]) -> bool {
        let path: Vec<u8> = normalize_bytes(path).collect();
        let mut matched = Vec::new();
        let mut inherited = InheritedMatches::default();
        for end in memchr::memchr_iter(b'/', &path) {
            inherited = self.list.enter_directory(&inherited, &path[..end], &mut matched);
        }
        let is_selected = self.list.find_rule(&inherited, &path, &mut matched).is_some();
        for GlobId(index) in matched {
            // An unconditional store would cause cache-line contention between threads.
            if !self.has_matched[index].load(Ordering::Relaxed) {
                self.has_matched[index].store(true, Ordering::Relaxed);
            }
        }
        is_selected
    }

    /// The globs that have not matched in any call to [`is_match`](Self::is_match).
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.list
            .iter()
            .filter(|glob| !self.has_matched[glob.id.0].load(Ordering::Relaxed))
            .map(|glob| glob.text.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn syntax_follows_gitignore() {
        for (glob, path, expected) in [
            ("*.vmt", "materials/dev/a.vmt", true),
            ("/*.vmt", "materials/a.vmt", false),
            ("./a.vmt", "a.vmt", true),
            ("dev/*.vmt", "materials/dev/a.vmt", false),
            ("materials/*.vmt", "materials/dev/a.vmt", false),
            ("materials/**/*.vmt", "materials/dev/a.vmt", true),
            ("dev", "materials/dev/a.vmt", true),
            ("dev/", "materials/dev/a.vmt", true),
            ("dev/", "materials/dev", false),
            (r"Materials\DEV\", r"MATERIALS\dev\a.vmt", true),
            ("[[]a].txt", "[a].txt", true),
        ] {
            assert_eq!(Globs::new([glob]).unwrap().is_match(path.as_bytes()), expected, "{glob} on {path}");
        }
    }

    #[test]
    fn negation_applies_only_to_earlier_globs() {
        assert!(!Globs::new(["sound/", "!*.mp3"]).unwrap().is_match(b"sound/a.mp3"));
        assert!(Globs::new(["!*.mp3", "sound/"]).unwrap().is_match(b"sound/a.mp3"));
    }

    #[test]
    fn unmatched_omits_globs_that_matched_a_file_or_a_directory() {
        let globs = Globs::new(["sound/", "*.vtm", "*.txt"]).unwrap();
        assert!(globs.is_match(b"sound/a.wav"));
        assert!(globs.is_match(b"a.txt"));
        assert_eq!(globs.unmatched().collect::<Vec<_>>(), ["*.vtm"]);
    }

    #[test]
    fn invalid_glob_is_a_usage_error() {
        let error = Globs::new(["*.txt", "[a"]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.to_string().starts_with("`[a` is not a glob"), "{error}");
    }
}
