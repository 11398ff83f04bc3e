//! `default-exclude`: the default excludes reject a file that a glob explicitly selects.

use std::collections::BTreeMap;

use super::violation::Violation;
use crate::error::truncate_notes;
use crate::manifest::PackSpec;
use crate::source::MergedFiles;
use crate::text::{counted, printable, show};

/// Returns one violation for each such glob.
pub fn find_violations(spec: &PackSpec, files: &MergedFiles) -> Vec<Violation> {
    let mut paths_by_glob: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for exclusion in &files.exclusions {
        if let Some(id) = exclusion.cause.get_overridden_glob() {
            paths_by_glob.entry(id).or_default().push(&exclusion.path);
        }
    }
    let mut violations = Vec::new();
    for glob in spec.glob_lists().flat_map(|globs| globs.iter()) {
        let Some(paths) = paths_by_glob.remove(&glob.id) else { continue };
        let message = format!(
            "`default_excludes` keeps {} that `{}` selects out of {}",
            counted(paths.len(), "path"),
            printable(glob.text.as_bytes()),
            spec.name
        );
        let help = "add each to `sources` with `from` and `to`, or set default_excludes = false";
        let mut violation = Violation::new(message, help);
        violation.diagnostic.location = glob.location.clone();
        violation.diagnostic.notes = truncate_notes(paths.iter().map(|path| show(path)));
        violations.push(violation);
    }
    violations
}
