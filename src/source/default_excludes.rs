//! The names that a scan rejects unless `default_excludes` is false.

use bstr::ByteSlice;

use super::file::FileRules;
use crate::manifest::{Glob, GlobId, GlobList};

const METADATA_DIRECTORY: &str = "__macosx";
const EXCLUDED_NAMES: [&str; 3] = ["thumbs.db", "desktop.ini", "vpkbuild.toml"];
const EXCLUDED_SUFFIXES: [&str; 4] = ["~", ".tmp", ".swp", "sound.cache"];
/// Valve's packer skips these. They are useless in a pack, but a game's DLLs belong beside one.
const LOOSE_ONLY_SUFFIXES: [&str; 9] =
    [".zip", ".reg", ".rar", ".msi", ".exe", ".dll", ".com", ".cmd", ".bat"];

/// The pattern that rejects a name.
#[derive(Clone, Copy)]
pub enum DefaultExclude {
    Hidden,
    /// A whole name, or its suffix.
    Literal(&'static str),
}

impl DefaultExclude {
    /// `name` is in lower case, and `rules` is `None` for a directory.
    pub fn find(name: &[u8], rules: Option<FileRules>) -> Option<Self> {
        if name.starts_with(b".") {
            return Some(Self::Hidden);
        }
        if name == METADATA_DIRECTORY.as_bytes() {
            return Some(Self::Literal(METADATA_DIRECTORY));
        }
        let is_packed = rules?.loose_rule.is_none();
        let is_suffix = |suffix: &&str| name.ends_with(suffix.as_bytes());
        (EXCLUDED_NAMES.into_iter().find(|excluded| name == excluded.as_bytes()))
            .or_else(|| EXCLUDED_SUFFIXES.into_iter().find(is_suffix))
            .or_else(|| LOOSE_ONLY_SUFFIXES.into_iter().find(is_suffix).filter(|_| is_packed))
            .map(Self::Literal)
    }

    /// Finds a glob that selects `path` and spells out this pattern, as `*.zip` does and `tools/*` does not.
    /// In an exclude list, the negated globs are those that select.
    pub fn find_explicit_glob(
        self,
        globs: &GlobList,
        is_exclude_list: bool,
        path: &[u8],
        is_directory: bool,
    ) -> Option<GlobId> {
        let mut matched = Vec::new();
        let is_selected = globs.selects(path, is_directory, &mut matched) != is_exclude_list;
        let name = path.rsplit_str("/").next()?;
        let is_explicit = |glob: &&Glob| {
            let text = glob.text.to_ascii_lowercase();
            let negated_pattern = text.strip_prefix('!');
            if negated_pattern.is_some() != is_exclude_list {
                return false;
            }
            let pattern = negated_pattern.unwrap_or(&text).trim_end_matches(['/', '\\']);
            let mut components = pattern.rsplit(['/', '\\']);
            let last_component = components.next().unwrap_or_default();
            // A glob for the files below a directory does not match the directory.
            is_selected && matched.contains(&glob.id) && self.is_spelled_in(last_component)
                || is_directory && components.any(|component| component.as_bytes() == name)
        };
        globs.iter().find(is_explicit).map(|glob| glob.id)
    }

    fn is_spelled_in(self, component: &str) -> bool {
        match self {
            Self::Hidden => {
                component.starts_with('.') || component.contains("{.") || component.contains(",.")
            }
            // Without the dot, it is also found in `*.{zip,txt}`.
            Self::Literal(literal) => component.contains(literal.trim_start_matches('.')),
        }
    }
}
