//! The subset of Make's syntax that Make, Ninja and CMake all read alike.
//!
//! Make searches its built-in rules for any prerequisite that has no recipe, and would overwrite the source
//! `launch` with a newer `launch.sh`. So each prerequisite gets an empty recipe: a line with only a tab,
//! which is white space to Ninja and CMake.
//!
//! That recipe must not override the one of a generated source, or clash with another depfile's. So each
//! prerequisite is written as an alias, such as `content/.//./launch`. Make compares names as text, and takes
//! an alias for another target. Ninja and CMake normalize it.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR_STR, Path};

use bstr::ByteSlice;
use twox_hash::XxHash3_64;

/// Replaces prerequisites that cannot be listed. It never exists, so the step always runs.
const ALWAYS_RUN: &[u8] = b"vpkbuild-always-runs";
/// Make parses these as directives, as it does `.PHONY` and the like.
const MAKE_KEYWORDS: [&str; 5] = ["define", "undefine", "export", "override", "private"];
/// CMake's Makefiles drop the recipes, and disable every built-in rule that has one prerequisite but `%.out: %`.
const UNPROTECTED_SUFFIX: &[u8] = b".out";
const PREREQUISITE_SEPARATOR: &[u8] = b" \\\n  ";
const EMPTY_RECIPE: &[u8] = b"\t\n";
/// If two depfiles in one Makefile have the same aliases, Make prints a warning.
const ALIAS_HASH_BITS: u32 = 12;

/// A path with forward slashes, and with the escapes that all three tools understand.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EscapedPath(Vec<u8>);

impl EscapedPath {
    /// `None` for a name that one of the three tools would drop, split or expand.
    pub fn new(path: &Path) -> Option<Self> {
        let path = path.as_os_str().as_encoded_bytes().replace(MAIN_SEPARATOR_STR, "/");
        if matches!(path[..], [b'.', b'A'..=b'Z', ..])
            || MAKE_KEYWORDS.iter().any(|keyword| keyword.as_bytes() == path)
        {
            return None;
        }
        let mut escaped = Vec::with_capacity(path.len());
        for (index, &byte) in path.iter().enumerate() {
            match byte {
                b')' | b' ' if index + 1 == path.len() => return None,
                b' ' | b'#' => escaped.extend([b'\\', byte]),
                b'$' => escaped.extend(b"$$"),
                b':' if cfg!(windows) && index == 1 => escaped.push(byte),
                b'~' if index > 0 => escaped.push(byte),
                _ if byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+,@!(){}".contains(&byte) => {
                    escaped.push(byte)
                }
                _ => return None,
            }
        }
        Some(Self(if escaped.is_empty() { b".".to_vec() } else { escaped }))
    }

    /// `None` if the path needs a `subdirectory` and there is none, or no alias would protect the file.
    fn to_alias(&self, infix: &[u8], subdirectory: Option<&Self>) -> Option<Vec<u8>> {
        if self.0.ends_with(UNPROTECTED_SUFFIX) {
            return None;
        }
        Some(match self.0.rsplit_once_str("/") {
            Some((parent, name)) => [parent, infix, name].concat(),
            // Make strips a leading `./`.
            None => [&subdirectory?.0[..], b"/..", infix, &self.0].concat(),
        })
    }
}

/// A prerequisite of `None` makes the step always run. `subdirectory` is any directory, and not a symlink,
/// directly in the working directory.
pub fn format_rules(
    targets: &[EscapedPath],
    prerequisites: &BTreeSet<Option<EscapedPath>>,
    subdirectory: Option<&EscapedPath>,
) -> Vec<u8> {
    let mut text = bstr::join(" ", targets.iter().map(|target| &target.0));
    let infix = get_alias_infix(&text);
    let aliases: BTreeSet<_> =
        prerequisites.iter().map(|path| path.as_ref()?.to_alias(&infix, subdirectory)).collect();
    text.push(b':');
    for alias in &aliases {
        text.extend(PREREQUISITE_SEPARATOR);
        text.extend(alias.as_deref().unwrap_or(ALWAYS_RUN));
    }
    text.push(b'\n');
    // Without a rule of its own, a deleted input stops Make.
    for alias in &aliases {
        text.extend(alias.as_deref().unwrap_or(ALWAYS_RUN));
        text.extend(b":\n");
        // `make --touch` would create a missing target that has a recipe.
        if alias.is_some() {
            text.extend(EMPTY_RECIPE);
        }
    }
    text
}

/// A path separator whose redundant `/` and `./` encode a hash of `targets`.
fn get_alias_infix(targets: &[u8]) -> Vec<u8> {
    let hash = XxHash3_64::oneshot(targets);
    let mut infix = b"/./".to_vec();
    for bit_index in 0..ALIAS_HASH_BITS {
        if hash >> bit_index & 1 == 1 {
            infix.push(b'.');
        }
        infix.push(b'/');
    }
    infix
}

/// Whether [`format_rules`] wrote `text`, in this release or one that had no recipes.
pub fn is_depfile(text: &[u8]) -> bool {
    let text = text.replace(EMPTY_RECIPE, "").replace(PREREQUISITE_SEPARATOR, "\0");
    let Some((prerequisites, empty_rules)) =
        text.split_once_str(":\0").and_then(|(_, rest)| rest.split_once_str("\n"))
    else {
        return false;
    };
    empty_rules.strip_suffix(b":\n").is_some_and(|rules| rules.replace(":\n", "\0") == prerequisites)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_depfile(target: &str, prerequisites: &[&str], subdirectory: Option<&str>) -> String {
        let escape = |path: &str| EscapedPath::new(path.as_ref());
        let prerequisites = prerequisites.iter().map(|path| escape(path)).collect();
        let text =
            format_rules(&[escape(target).unwrap()], &prerequisites, subdirectory.and_then(escape).as_ref());
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn each_prerequisite_is_an_alias_with_an_empty_recipe() {
        let infix = String::from_utf8(get_alias_infix(b"stamp")).unwrap();
        let text = format_depfile("stamp", &["a/b", "c", "/d"], Some("a")).replace(&infix, "|");
        assert_eq!(text, "stamp: \\\n  |d \\\n  a/..|c \\\n  a|b\n|d:\n\t\na/..|c:\n\t\na|b:\n\t\n");
    }

    #[test]
    fn different_targets_have_different_aliases() {
        assert_ne!(get_alias_infix(b"build/hud.stamp"), get_alias_infix(b"build/sounds.stamp"));
    }

    #[test]
    fn a_prerequisite_with_no_safe_alias_makes_the_step_always_run() {
        for path in ["launch", "content/a.out"] {
            let expected = "stamp: \\\n  vpkbuild-always-runs\nvpkbuild-always-runs:\n";
            assert_eq!(format_depfile("stamp", &[path], None), expected);
        }
    }

    #[test]
    fn only_a_whole_depfile_is_recognized() {
        assert!(is_depfile(format_depfile("stamp", &["a/b c", "d", "e=f"], Some("a")).as_bytes()));
        assert!(is_depfile(b"mod.vpk: \\\n  a \\\n  b\na:\nb:\n"));
        for text in ["", "Credits:\n", "all: \\\n  a\n\techo\na:\n", "all: \\\n  a \\\n  b\na:\n"] {
            assert!(!is_depfile(text.as_bytes()), "{text:?}");
        }
    }
}
