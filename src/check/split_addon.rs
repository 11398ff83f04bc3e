//! `split-addon`: games do not load a split pack from `addons/`.

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::game::{Mounts, is_numbered_pack};
use crate::manifest::PackSpec;
use crate::text::show;
use crate::vpk::names;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    if spec.game.mounts != Mounts::Addons
        || !names::is_dir_name(&spec.output)
        || is_numbered_pack(&spec.output)
    {
        return None;
    }
    let is_in_addons = spec.declared_output.parent().is_some_and(|directory| directory.ends_with("addons"));
    if !is_in_addons && !files.has_addoninfo() {
        return None;
    }
    let message = format!("{} is an add-on, which must be one file", show(&spec.output));
    Some(Violation::new(message, format!("name the output {}.vpk", spec.get_stem())).into_fatal())
}
