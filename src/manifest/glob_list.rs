//! Case-insensitive globs with `.gitignore` syntax, matched against normalized paths in a pack.

use globset::{Candidate, GlobBuilder, GlobSet};

use crate::error::{Error, ErrorKind, Location, Result};
use crate::text::printable;

/// Identifies a glob within its manifest. Packs that inherit a list from `[defaults]` share its ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobId(pub(super) usize);

#[derive(Debug)]
pub struct Glob {
    pub id: GlobId,
    pub text: String,
    pub location: Option<Location>,
    /// The index of the rule that has this glob. An `include` or `exclude` list is a single rule.
    rule_index: usize,
    is_negated: bool,
    is_directory_only: bool,
}

impl Glob {
    pub(super) fn new(id: GlobId, text: &str, rule_index: usize, location: Option<Location>) -> Self {
        Self {
            id,
            text: text.to_owned(),
            location,
            rule_index,
            is_negated: text.starts_with('!'),
            is_directory_only: text.ends_with(['/', '\\']),
        }
    }

    fn compile(&self) -> Result<globset::Glob> {
        let pattern = self.text.strip_prefix('!').unwrap_or(&self.text);
        let pattern = pattern.to_ascii_lowercase().replace('\\', "/");
        let pattern = pattern.trim_end_matches('/');
        let anchored = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
            Some(relative) => relative.to_owned(),
            None if pattern.contains('/') => pattern.to_owned(),
            None => format!("**/{pattern}"),
        };
        GlobBuilder::new(&anchored).literal_separator(true).backslash_escape(false).build().map_err(|cause| {
            let message = format!("`{}` is not a glob: {}", printable(self.text.as_bytes()), cause.kind());
            Error::new(ErrorKind::Usage, message)
                .help("to match a special character literally, put it in brackets, as in `[[]`")
                .at(self.location.clone())
        })
    }
}

/// The sorted indexes, within one [`GlobList`], of the globs that match a path's ancestor directories.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InheritedMatches(Vec<usize>);

/// Compiled globs, grouped into rules. Within a rule the last matching glob decides, so `!` negates an
/// earlier one.
///
/// Each matching method adds to `matched` the id of every glob that matches, unless it is already there.
#[derive(Debug)]
pub struct GlobList {
    set: GlobSet,
    globs: Vec<Glob>,
}

impl GlobList {
    /// `globs` must be sorted by rule index.
    pub(super) fn compile(globs: Vec<Glob>) -> Result<Self> {
        let patterns = globs.iter().map(Glob::compile).collect::<Result<Vec<_>>>()?;
        let set = GlobSet::new(patterns).map_err(|cause| {
            Error::new(ErrorKind::Usage, format!("cannot compile {} globs: {}", globs.len(), cause.kind()))
                .help("use fewer or simpler globs")
                .at(globs.first().and_then(|glob| glob.location.clone()))
        })?;
        Ok(Self { set, globs })
    }

    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Glob> {
        self.globs.iter()
    }

    /// Returns the matches that the paths below `directory` inherit.
    pub fn enter_directory(
        &self,
        parent: &InheritedMatches,
        directory: &[u8],
        matched: &mut Vec<GlobId>,
    ) -> InheritedMatches {
        InheritedMatches(self.find_matches(parent, directory, true, matched))
    }

    /// Returns the index of the last rule that selects `file`, directly or through an ancestor.
    pub fn find_rule(
        &self,
        parent: &InheritedMatches,
        file: &[u8],
        matched: &mut Vec<GlobId>,
    ) -> Option<usize> {
        self.find_last_rule(&self.find_matches(parent, file, false, matched))
    }

    /// Whether a rule selects `path` itself. Matches of its ancestors are not considered.
    pub fn selects(&self, path: &[u8], is_directory: bool, matched: &mut Vec<GlobId>) -> bool {
        let indexes = self.find_matches(&InheritedMatches::default(), path, is_directory, matched);
        self.find_last_rule(&indexes).is_some()
    }

    /// Returns the sorted indexes of the globs that match `path` or an ancestor.
    fn find_matches(
        &self,
        parent: &InheritedMatches,
        path: &[u8],
        is_directory: bool,
        matched: &mut Vec<GlobId>,
    ) -> Vec<usize> {
        // Most lists are empty, and `Candidate` parses the path.
        if self.is_empty() {
            return Vec::new();
        }
        let mut indexes = self.set.matches_candidate(&Candidate::from_bytes(path));
        indexes.retain(|&index| is_directory || !self.globs[index].is_directory_only);
        for &index in &indexes {
            let id = self.globs[index].id;
            if !matched.contains(&id) {
                matched.push(id);
            }
        }
        indexes.extend(&parent.0);
        indexes.sort_unstable();
        indexes.dedup();
        indexes
    }

    fn find_last_rule(&self, indexes: &[usize]) -> Option<usize> {
        indexes
            .chunk_by(|&a, &b| self.globs[a].rule_index == self.globs[b].rule_index)
            .filter_map(|rule_matches| rule_matches.last())
            .map(|&index| &self.globs[index])
            .rfind(|glob| !glob.is_negated)
            .map(|glob| glob.rule_index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ids start here so that a test cannot confuse them with indexes.
    const FIRST_ID: usize = 10;

    fn compile_rules(rules: &[&[&str]]) -> GlobList {
        let mut globs = Vec::new();
        for (rule_index, texts) in rules.iter().enumerate() {
            for text in *texts {
                globs.push(Glob::new(GlobId(FIRST_ID + globs.len()), text, rule_index, None));
            }
        }
        GlobList::compile(globs).unwrap()
    }

    #[test]
    fn last_selecting_rule_wins_and_negation_is_local_to_its_rule() {
        let list = compile_rules(&[&["*.wav"], &["music*", "!*_intro.*"]]);
        let find_rule = |file| list.find_rule(&InheritedMatches::default(), file, &mut Vec::new());
        assert_eq!(find_rule(b"music.wav"), Some(1));
        assert_eq!(find_rule(b"music_intro.wav"), Some(0));
        assert_eq!(find_rule(b"music_intro.mp3"), None);
    }

    #[test]
    fn find_rule_inherits_directory_matches_and_selects_does_not() {
        let list = compile_rules(&[&["sound/"]]);
        let matched = &mut Vec::new();
        let parent = list.enter_directory(&InheritedMatches::default(), b"sound", matched);
        assert_eq!(list.find_rule(&parent, b"sound/a.wav", matched), Some(0));
        assert!(list.selects(b"sound", true, matched));
        assert!(!list.selects(b"sound/a.wav", false, matched));
    }

    #[test]
    fn inherited_matches_are_equal_if_the_same_globs_matched() {
        let list = compile_rules(&[&["dev"]]);
        let parent = list.enter_directory(&InheritedMatches::default(), b"dev", &mut Vec::new());
        assert_eq!(list.enter_directory(&parent, b"dev/dev", &mut Vec::new()), parent);
        assert_ne!(parent, InheritedMatches::default());
    }

    #[test]
    fn each_matching_glob_is_recorded_once() {
        let list = compile_rules(&[&["*.txt", "*.cfg", "!b.txt", "a.txt/"]]);
        let mut matched = Vec::new();
        assert!(list.selects(b"a.txt", false, &mut matched));
        assert!(!list.selects(b"b.txt", false, &mut matched));
        assert_eq!(matched, [GlobId(FIRST_ID), GlobId(FIRST_ID + 2)]);
    }
}
