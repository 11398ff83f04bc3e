//! `nested-pack`: a `.vpk` inside a pack is usually a stale output.

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::manifest::PackSpec;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    // Source 2 stores each map as a nested pack.
    if spec.game.is_source_2 {
        return None;
    }
    let help = "exclude them, or name each as a source to merge its files";
    Violation::for_files(spec, &files.find_by_extension(&["vpk"]), "would be a pack inside a pack", help)
}
