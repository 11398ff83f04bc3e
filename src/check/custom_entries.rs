//! The packs and directories that a build puts directly in a game's `custom/`, which mounts each of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::game::Mounts;
use crate::manifest::PackSpec;
use crate::source::SourceFile;

pub const GAME_INFO_NAME: &str = "gameinfo.txt";

pub fn is_custom_directory(spec: &PackSpec, path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("custom"))
        && match spec.game.mounts {
            Mounts::Custom => true,
            Mounts::Unknown => path.with_file_name(GAME_INFO_NAME).exists(),
            Mounts::Addons | Mounts::Numbered => false,
        }
}

/// The entries that are, or contain, the pack's output and its loose rules' destinations.
pub fn find_declared_entries(spec: &PackSpec) -> BTreeSet<PathBuf> {
    let destinations = spec.loose.values.iter().map(|to| &to.path);
    destinations.chain([&spec.output]).filter_map(|path| find_enclosing_entry(spec, path)).collect()
}

/// The entries that `loose_files` create, if their destination is `custom/` itself.
pub fn find_copied_entries(spec: &PackSpec, loose_files: &[&SourceFile]) -> BTreeSet<PathBuf> {
    let mut entries = BTreeSet::new();
    for (index, to) in spec.loose.values.iter().enumerate() {
        if is_custom_directory(spec, &to.path) {
            let files = loose_files.iter().filter(|file| file.rules.loose_rule == Some(index as u16));
            let names = BTreeSet::from_iter(
                files.filter_map(|file| Some(file.path.as_bytes().split_once_str("/")?.0)),
            );
            entries.extend(names.iter().map(|name| to.path.join(name.to_os_str_lossy())));
        }
    }
    entries
}

fn find_enclosing_entry(spec: &PackSpec, path: &Path) -> Option<PathBuf> {
    // A directory that holds the sources is where the project is, and not an output.
    let holds_source =
        |directory: &Path| spec.sources.iter().any(|source| source.path.starts_with(directory));
    let is_entry = |entry: &&Path| entry.parent().is_some_and(|parent| is_custom_directory(spec, parent));
    path.ancestors().find(is_entry).filter(|entry| !holds_source(entry)).map(PathBuf::from)
}
