//! `map`: some games ignore the content embedded in a packed map.

use super::loose_help::suggest_loose_rule;
use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::game::MAP_EXTENSIONS;
use crate::manifest::PackSpec;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    if !spec.game.needs_loose_fonts_and_maps {
        return None;
    }
    let maps = files.find_by_extension(MAP_EXTENSIONS);
    Violation::for_files(
        spec,
        &maps,
        "would lose any content embedded in the map",
        &suggest_loose_rule(spec, &maps, &files.merged.loose)?,
    )
}
