//! Turns a command line's files and wildcards into a list of packs.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use glob::MatchOptions;
use vpkbuild::Pack;

/// Returns each pack's directory file once, in the order of `arguments`.
pub fn find_directory_files(arguments: &[PathBuf]) -> Vec<PathBuf> {
    let paths = arguments.iter().flat_map(|argument| expand_wildcards(argument));
    let mut identities = HashSet::new();
    paths.map(Pack::find_directory_file).filter(|path| identities.insert(get_identity(path))).collect()
}

/// Windows' shells leave wildcards to the program. As in a Unix shell, a pattern with no match is kept.
fn expand_wildcards(argument: &Path) -> Vec<PathBuf> {
    // `require_literal_leading_dot` would panic in a directory with a name that is not UTF-8.
    let options = MatchOptions { case_sensitive: !cfg!(windows), ..MatchOptions::new() };
    let pattern = argument.to_str().filter(|_| !argument.exists());
    let matches = pattern.and_then(|pattern| glob::glob_with(pattern, options).ok()).into_iter().flatten();
    // An unreadable directory is kept too, so that it is reported.
    let paths: Vec<_> = matches.map(|path| path.unwrap_or_else(|error| error.path().to_owned())).collect();
    if paths.is_empty() { vec![argument.to_owned()] } else { paths }
}

/// A link to a directory file is another pack, because its archives are beside the link.
fn get_identity(path: &Path) -> (PathBuf, OsString) {
    let directory = Path::new(".").join(path.parent().unwrap_or(path));
    let name = path.file_name().unwrap_or_default();
    let name = if cfg!(windows) { name.to_ascii_lowercase() } else { name.to_owned() };
    (fs::canonicalize(&directory).unwrap_or(directory), name)
}
