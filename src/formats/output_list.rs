//! The text format of an output list and of its journal.
//!
//! ```text
//! vpkbuild output list 1
//! project ../vpkbuild.toml
//! location dist
//! pack mymod
//! directory ../game/fonts
//! file 5f0c9d4e1b7a3c2f8e6d0a9b4c1e7f23 mymod_dir.vpk
//! ```
//!
//! docs/outputs.md describes each line. A list is untrusted: a line that does not parse claims nothing,
//! and no line can claim a file outside the list's directory.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};

use super::internal_files::{JOURNAL_NAME, OUTPUT_LIST_NAME, has_internal_component, is_temporary_path};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::os;
use crate::text::show;

pub const HEADER: &str = "vpkbuild output list 1\n";
const HEADER_PREFIX: &str = "vpkbuild output list ";
const FORMAT_VERSION: u32 = 1;
const MAX_SIZE: u64 = 1 << 30;

/// The pack that wrote an output.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    /// The manifest or, for a pack without one, its directory file.
    pub project: PathBuf,
    /// The directory of `project`, or `--out-dir`. An output is stale only for a build with the same one.
    pub output_base: PathBuf,
    /// Empty for the claims that belong to none of the project's packs.
    pub pack: String,
}

impl Owner {
    pub fn new(project: PathBuf) -> Self {
        Self { output_base: project.parent().unwrap_or(&project).to_owned(), project, pack: String::new() }
    }

    pub fn with_pack(&self, pack: String) -> Self {
        Self { pack, ..self.clone() }
    }

    /// Whether one build produces the outputs of both.
    pub fn is_sibling(&self, other: &Self) -> bool {
        self.project == other.project && self.output_base == other.output_base
    }

    fn project_directory(&self) -> &Path {
        self.project.parent().unwrap_or(&self.project)
    }
}

/// Names an owner's `project` in a message.
pub fn describe_project(project: &Path) -> String {
    if project.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vpk")) {
        return format!("a build of {} with no manifest", show(project));
    }
    show(project)
}

/// The hash of an output's bytes, as `OutputHasher` defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OutputHash(pub u128);

/// What one owner has in one list. All paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claims {
    /// After an interrupted commit, a path can have both its old and its new hash.
    pub files: Vec<(PathBuf, OutputHash)>,
    /// The owner's other output directories.
    pub directories: BTreeSet<PathBuf>,
    /// Depfiles and their stamp files, which are never packed and never deleted.
    pub reserved: BTreeSet<PathBuf>,
    /// Whether the list was written in another directory, and then moved or copied with its files.
    pub is_relocated: bool,
}

impl Claims {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.directories.is_empty() && self.reserved.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        self.files.append(&mut other.files);
        self.directories.append(&mut other.directories);
        self.reserved.append(&mut other.reserved);
        self.is_relocated |= other.is_relocated;
    }

    /// The canonical form, in which equal claims compare equal.
    pub fn into_sorted(mut self) -> Self {
        self.files.sort_by(|left, right| (left.0.as_os_str(), left.1).cmp(&(right.0.as_os_str(), right.1)));
        self.files.dedup();
        self
    }
}

/// The content of a list and its journal. An owner can have several sections.
#[derive(Debug, Default)]
pub struct ParsedList {
    pub sections: Vec<(Owner, Claims)>,
    pub temporary_files: Vec<PathBuf>,
    pub has_journal: bool,
}

/// Reads the list in `directory`, followed by the journal of any build that has not finished.
pub fn read_output_list(directory: &Path) -> Result<ParsedList> {
    let mut parsed = ParsedList::default();
    for name in [OUTPUT_LIST_NAME, JOURNAL_NAME] {
        let path = directory.join(name);
        let metadata = os::ignore_not_found(path.symlink_metadata()).with_io_context("read", &path)?;
        let Some(metadata) = metadata else { continue };
        parsed.has_journal = name == JOURNAL_NAME;
        if !metadata.is_file() || metadata.len() > MAX_SIZE {
            continue;
        }
        let bytes = os::ignore_not_found(os::with_fault_injection(|| fs::read(&path)));
        let bytes = bytes.with_io_context("read", &path)?.unwrap_or_default();
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        validate_version(&text, &path)?;
        parse_lines(&text, directory, &mut parsed);
    }
    Ok(parsed)
}

fn validate_version(text: &str, path: &Path) -> Result<()> {
    let header = text.lines().next().unwrap_or_default();
    match header.strip_prefix(HEADER_PREFIX).and_then(|version| version.trim().parse::<u32>().ok()) {
        Some(version) if version > FORMAT_VERSION => Err(Error::new(
            ErrorKind::Unsupported,
            format!("{} has format {version}, from a newer release of vpkbuild", show(path)),
        )
        .help("upgrade vpkbuild")),
        _ => Ok(()),
    }
}

fn parse_lines(text: &str, directory: &Path, parsed: &mut ParsedList) {
    for line in text.lines() {
        let mut words = line.split_ascii_whitespace();
        let words = [words.next(), words.next(), words.next(), words.next()];
        match (words, parsed.sections.last_mut()) {
            ([Some("project"), Some(path), None, _], _) => {
                let project = decode_path(&Vec::unescape_bytes(path), directory);
                parsed.sections.push((Owner::new(project), Claims::default()));
            }
            ([Some("out-dir"), Some(path), None, _], Some((owner, _))) => {
                owner.output_base = decode_path(&Vec::unescape_bytes(path), directory);
            }
            ([Some("location"), Some(path), None, _], Some((owner, claims))) => {
                claims.is_relocated =
                    decode_path(&Vec::unescape_bytes(path), owner.project_directory()) != directory;
            }
            ([Some("pack"), Some(name), None, _], Some((owner, _))) => {
                owner.pack = Vec::unescape_bytes(name).into_string_lossy();
            }
            ([Some("file"), Some(hash), Some(path), None], Some((_, claims))) => {
                if let Ok(hash) = u128::from_str_radix(hash, 16)
                    && let Some(path) = decode_output_path(path, directory)
                {
                    claims.files.push((path, OutputHash(hash)));
                }
            }
            ([Some("directory"), Some(path), None, _], Some((_, claims))) => {
                claims.directories.insert(decode_path(&Vec::unescape_bytes(path), directory));
            }
            ([Some("reserved"), Some(path), None, _], Some((_, claims))) => {
                claims.reserved.extend(decode_output_path(path, directory));
            }
            ([Some("temporary"), Some(path), None, _], _) => {
                let path = decode_path(&Vec::unescape_bytes(path), directory);
                if path.starts_with(directory) && is_temporary_path(&path) {
                    parsed.temporary_files.push(path);
                }
            }
            _ => {}
        }
    }
}

/// Joins `relative` to `directory`, and resolves `..` without consulting the file system.
pub fn decode_path(relative: &[u8], directory: &Path) -> PathBuf {
    let mut path = directory.to_owned();
    for component in relative.to_path_lossy().components() {
        match component {
            Component::ParentDir => _ = path.pop(),
            Component::CurDir => {}
            _ => path.push(component),
        }
    }
    path
}

/// `None` unless `word` names a file below `directory` that is not one of vpkbuild's own.
fn decode_output_path(word: &str, directory: &Path) -> Option<PathBuf> {
    let path = decode_path(&Vec::unescape_bytes(word), directory);
    let relative = to_slash_bytes(path.strip_prefix(directory).ok()?);
    (!relative.is_empty() && !has_internal_component(&relative.to_ascii_lowercase())).then_some(path)
}

fn to_slash_bytes(path: &Path) -> Vec<u8> {
    path.as_os_str().as_encoded_bytes().replace(std::path::MAIN_SEPARATOR_STR, "/")
}

/// The inverse of [`decode_path`]. The result is absolute only if `path` is on another drive.
pub fn encode_path(path: &Path, directory: &Path) -> Vec<u8> {
    to_slash_bytes(&pathdiff::diff_paths(path, directory).unwrap_or_else(|| path.to_owned()))
}

fn encode_word(path: &Path, directory: &Path) -> String {
    let relative = encode_path(path, directory);
    if relative.is_empty() { ".".to_owned() } else { relative.escape_bytes().to_string() }
}

/// The section is sorted by its encoded paths, so it is the same on every platform.
pub fn encode_section(owner: &Owner, claims: &Claims, directory: &Path) -> String {
    let mut text = format!("project {}\n", encode_word(&owner.project, directory));
    if owner.output_base != owner.project_directory() {
        text += &format!("out-dir {}\n", encode_word(&owner.output_base, directory));
    }
    text += &format!("location {}\n", encode_word(directory, owner.project_directory()));
    if !owner.pack.is_empty() {
        text += &format!("pack {}\n", owner.pack.as_bytes().escape_bytes());
    }
    let mut lines = Vec::new();
    for (keyword, paths) in [("directory", &claims.directories), ("reserved", &claims.reserved)] {
        lines.extend(paths.iter().map(|path| (encode_word(path, directory), keyword.to_owned())));
    }
    for (path, OutputHash(hash)) in &claims.files {
        lines.push((encode_word(path, directory), format!("file {hash:032x}")));
    }
    lines.sort();
    for (path, prefix) in lines {
        text += &format!("{prefix} {path}\n");
    }
    text
}

pub fn encode_temporary_file(path: &Path, directory: &Path) -> String {
    format!("temporary {}\n", encode_word(path, directory))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> ParsedList {
        let mut parsed = ParsedList::default();
        parse_lines(text, Path::new("/mod/dist"), &mut parsed);
        parsed
    }

    #[test]
    fn a_section_round_trips_with_any_line_ending() {
        let owner = Owner {
            project: "/mod/my mod.toml".into(),
            output_base: "/mod/dist".into(),
            pack: "é hud".into(),
        };
        let claims = Claims {
            files: vec![("/mod/dist/a b/é.bsp".into(), OutputHash(7))],
            directories: ["/game/fonts".into()].into(),
            reserved: ["/mod/dist/mod.d".into()].into(),
            is_relocated: false,
        };
        let text = encode_section(&owner, &claims, Path::new("/mod/dist"));
        assert!(text.starts_with("project ../my\\x20mod.toml\n"), "{text}");
        for text in [text.clone(), text.replace('\n', " \r\n")] {
            assert_eq!(parse(&text).sections, [(owner.clone(), claims.clone())]);
        }
    }

    #[test]
    fn a_file_outside_the_directory_or_with_an_internal_name_is_not_claimed() {
        for path in ["../content/a.txt", "a/../../b", "/etc/passwd", ".", ".vpkbuild-backup/1/a.vpk"] {
            let parsed = parse(&format!("project x\nfile 1 {path}\nreserved {path}\ntemporary {path}"));
            assert!(parsed.sections[0].1.is_empty() && parsed.temporary_files.is_empty(), "{path}");
        }
    }

    #[test]
    fn malformed_lines_do_not_affect_the_others() {
        let parsed = parse("file 1 a\nproject x\n<<<<<<< HEAD\nfile zz b\nfile 2\nfile 3 c\nfile 4 d e");
        assert_eq!(parsed.sections[0].1.files, [("/mod/dist/c".into(), OutputHash(3))]);
    }

    #[test]
    fn only_a_newer_format_is_an_error() {
        assert!(validate_version(HEADER, Path::new("list")).is_ok());
        assert!(validate_version("garbage", Path::new("list")).is_ok());
        assert!(validate_version("vpkbuild output list 2\r\n", Path::new("list")).is_err());
    }
}
