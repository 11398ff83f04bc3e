//! `custom-root`: a content directory directly in `custom/` is mounted as a mod, or stops the game.
//! A pack in a subdirectory is not mounted.

use std::path::Path;

use super::custom_entries::{find_copied_entries, find_declared_entries};
use super::loose_help::format_destination;
use super::violation::Violation;
use crate::game::{FATAL_CUSTOM_DIRECTORIES, is_among};
use crate::manifest::PackSpec;
use crate::source::SourceFile;
use crate::text::show;

pub fn find_violation(spec: &PackSpec, loose_files: &[&SourceFile]) -> Option<Violation> {
    let declared_entries = find_declared_entries(spec);
    let copied_entries = find_copied_entries(spec, loose_files);
    let mut entries = declared_entries.iter().chain(&copied_entries);
    let fatal_entry = entries.find(|entry| is_among(get_name(entry), FATAL_CUSTOM_DIRECTORIES));
    let entry = fatal_entry
        .or_else(|| copied_entries.iter().find(|entry| spec.game.is_content_directory(get_name(entry))))
        .or_else(|| declared_entries.iter().find(|entry| spec.output_directory().starts_with(entry)))?;

    let consequence = if fatal_entry.is_some() {
        "which stops the game from starting"
    } else {
        "where the game will not find them"
    };
    let message = format!("{} would put files in {}, {consequence}", spec.name, show(entry));
    let custom_directory = entry.parent()?;
    let help = if spec.output.starts_with(entry) {
        format!("put the `output` directly in {}", show(custom_directory))
    } else {
        format!("set {} in the [[pack.loose]] rule", format_destination(spec, custom_directory))
    };
    Some(Violation { is_fatal: fatal_entry.is_some(), ..Violation::new(message, help) })
}

fn get_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}
