//! `addoninfo`: a single-file add-on without `addoninfo.txt` at its root is not in the add-ons menu.

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::game::Mounts;
use crate::manifest::PackSpec;
use crate::text::show;
use crate::vpk::names;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    if spec.game.mounts != Mounts::Addons || names::is_dir_name(&spec.output) || files.has_addoninfo() {
        return None;
    }
    let message = format!(
        "the add-on {} has no addoninfo.txt at its root, so the game will not list it",
        show(&spec.output)
    );
    let help =
        "add one to the root of its source directory or, for a game directory, name the output pak01_dir.vpk";
    Some(Violation::new(message, help))
}
