//! `lfs-pointer`: a checkout without Git LFS has a small pointer file instead of each asset.

use super::violation::Violation;
use crate::content::ContentTable;
use crate::manifest::PackSpec;

pub fn find_violation(spec: &PackSpec, contents: &ContentTable) -> Option<Violation> {
    let pointers = contents.filter_files(|file| file.content().is_lfs_pointer);
    let sources = Vec::from_iter(pointers.iter().map(|file| file.source));
    let problem = "would be a Git LFS pointer and not the asset";
    let help = "fetch the content with `git lfs pull`, or check out with `lfs: true` in GitHub Actions";
    Violation::for_files(spec, &sources, problem, help).map(Violation::into_fatal)
}
