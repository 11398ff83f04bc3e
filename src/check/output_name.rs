//! `output-name`: some games mount only packs whose file name has a certain form.

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::game::{Mounts, is_numbered_pack, is_workshop_pack};
use crate::manifest::PackSpec;
use crate::text::show;
use crate::vpk::names;

pub fn find_violation(spec: &PackSpec, _files: &PackedFiles) -> Option<Violation> {
    let output = &spec.output;
    match spec.game.mounts {
        Mounts::Addons if !names::is_dir_name(output) && names::get_stem(output).contains(&b'.') => {
            let message = format!("the second dot in the name of {} stops it loading on Linux", show(output));
            Some(Violation::new(message, "use _ instead of the dot").into_fatal())
        }
        Mounts::Numbered if spec.game.is_source_2 && is_workshop_pack(output) => None,
        Mounts::Numbered if !is_numbered_pack(output) => {
            let message = format!("this game does not mount a pack named like {}", show(output));
            Some(Violation::new(message, "name it pakNN_dir.vpk, such as pak01_dir.vpk"))
        }
        _ => None,
    }
}
