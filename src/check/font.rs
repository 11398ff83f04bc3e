//! `font`: some games load fonts only from the file system.

use super::loose_help::suggest_loose_rule;
use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::game::FONT_EXTENSIONS;
use crate::manifest::PackSpec;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    if !spec.game.needs_loose_fonts_and_maps {
        return None;
    }
    let fonts = files.find_by_extension(FONT_EXTENSIONS);
    let problem = "would not load, as this game reads no fonts from a pack";
    Violation::for_files(spec, &fonts, problem, &suggest_loose_rule(spec, &fonts, &files.merged.loose)?)
        .map(Violation::into_fatal)
}
