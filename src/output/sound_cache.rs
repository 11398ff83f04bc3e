//! The game's index of a pack's sounds. A stale one causes silence or noise, and a missing one is rebuilt.

use super::action::OutputAction;
use super::output_path::OutputPath;
use crate::content::TrackedFile;
use crate::source::InputSet;
use crate::vpk::{Pack, names};

const SUFFIXES: [&str; 2] = [".vpk.sound.cache", "_dir.vpk.sound.cache"];

/// Returns a `Delete` for each sound cache, if `directory_file` is written with other sounds.
pub fn find_stale_sound_caches(
    directory_file: &OutputAction,
    files: &[&TrackedFile],
    inputs: &InputSet,
) -> Vec<OutputAction> {
    let OutputPath { path, directory } = directory_file.file();
    let mut caches = Vec::from(SUFFIXES.map(|suffix| names::get_sibling_path(path, suffix)));
    caches
        .retain(|cache| directory_file.is_installation() && cache.is_file() && !inputs.contains_file(cache));
    if caches.is_empty() || Pack::open(path).is_ok_and(|pack| has_same_sounds(&pack, files)) {
        return Vec::new();
    }
    let to_output_path = |path| OutputPath { path, directory: directory.clone() };
    caches
        .into_iter()
        .map(|path| OutputAction::Delete { file: to_output_path(path), other_project: None })
        .collect()
}

fn has_same_sounds(pack: &Pack, files: &[&TrackedFile]) -> bool {
    let is_sound = |path: &[u8]| path.starts_with(b"sound/");
    let sounds: Vec<_> = files.iter().filter(|file| is_sound(file.source.path.as_bytes())).collect();
    let is_unchanged = |file: &&&TrackedFile| {
        let entry = pack.get(file.source.path.as_bytes());
        entry.is_some_and(|entry| entry.size() == file.source.size && entry.crc() == file.content().crc)
    };
    sounds.len() == pack.entries().filter(|entry| is_sound(&entry.normalized_path())).count()
        && sounds.iter().all(is_unchanged)
}
