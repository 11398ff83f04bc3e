//! Suggests a destination for loose files that the game can start with, and mounts.

use std::collections::BTreeSet;
use std::path::Path;

use super::custom_entries::{GAME_INFO_NAME, is_custom_directory};
use crate::formats::output_list::encode_path;
use crate::game::{LOOSE_DIRECTORY_SUFFIX, Mounts};
use crate::manifest::PackSpec;
use crate::source::SourceFile;
use crate::text::printable;

/// The help for packed `files` that must be loose. `None` if there are none.
pub fn suggest_loose_rule(
    spec: &PackSpec,
    files: &[&SourceFile],
    loose_files: &[&SourceFile],
) -> Option<String> {
    if files.is_empty() {
        return None;
    }
    let extensions = BTreeSet::from_iter(files.iter().map(|file| printable(file.path.extension())));
    let globs =
        toml::Value::from(Vec::from_iter(extensions.iter().map(|extension| format!("*.{extension}"))));
    let rule = format!("add a [[pack.loose]] rule with match = {globs}");
    // A game directory is itself a search path.
    let is_game_directory = spec.game.mounts == Mounts::Numbered
        || spec.output_directory().join(GAME_INFO_NAME).exists()
        || loose_files.iter().any(|file| file.path.as_bytes() == GAME_INFO_NAME.as_bytes());
    if is_game_directory {
        return Some(format!("{rule}, which copies them beside the pack"));
    }
    let setting = format_destination(spec, spec.output_directory());
    if is_custom_directory(spec, spec.output_directory()) {
        return Some(format!("{rule} and {setting}"));
    }
    Some(format!("{rule} and {setting}, and install that directory beside the pack in custom/"))
}

/// The `to` setting for the pack's own subdirectory of `parent`.
pub fn format_destination(spec: &PackSpec, parent: &Path) -> String {
    let directory = parent.join(spec.get_stem() + LOOSE_DIRECTORY_SUFFIX);
    let relative_path = encode_path(&directory, &spec.output_base);
    format!("to = {}", toml::Value::from(&*printable(&relative_path)))
}
