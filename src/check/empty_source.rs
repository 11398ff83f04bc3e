//! `empty-source`: a source with no files is usually a missing checkout, or a step that did not run.

use super::violation::Violation;
use crate::manifest::PackSpec;
use crate::source::{MergedFiles, Selection};
use crate::text::show;

pub fn find_violations(spec: &PackSpec, selection: &Selection, files: &MergedFiles) -> Vec<Violation> {
    // An empty pack is an error of its own.
    if files.packed.is_empty() {
        return Vec::new();
    }
    let create_violation = |index: usize| {
        let source = &spec.sources[index];
        let message = format!("the source {} has no files for {}", show(&source.path), spec.name);
        let mut violation =
            Violation::new(message, "generate or check out its files, or remove it from `sources`");
        violation.diagnostic.location = source.location.clone();
        violation
    };
    selection
        .find_empty_sources()
        .filter(|&index| spec.sources[index].has_path())
        .map(create_violation)
        .collect()
}
