//! `non-ascii`: the lookup of a non-ASCII path depends on its encoding.

use rayon::prelude::*;

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::manifest::PackSpec;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    let non_ascii: Vec<_> =
        files.all.par_iter().copied().filter(|file| !file.path.as_bytes().is_ascii()).collect();
    let problem = "would have a non-ASCII path, which games may not find";
    Violation::for_files(spec, &non_ascii, problem, "rename them")
}
