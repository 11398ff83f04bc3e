//! `source-art`: the project files of authoring tools add size, and games never read them.

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::manifest::PackSpec;

const EXTENSIONS: &[&str] =
    &["psd", "psb", "xcf", "kra", "pdn", "spp", "blend", "blend1", "max", "fbx", "smd", "qc", "vmx"];

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    let problem = "would ship source art that games do not read";
    Violation::for_files(spec, &files.find_by_extension(EXTENSIONS), problem, "add them to `exclude`")
}
