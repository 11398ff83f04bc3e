//! `unmatched-glob`: a glob that matches nothing is usually misspelled.

use super::violation::Violation;
use crate::manifest::Glob;
use crate::text::printable;

pub fn create_violation(glob: &Glob) -> Violation {
    let message = format!("`{}` matches nothing", printable(glob.text.as_bytes()));
    let help =
        "globs match the path in the pack, from its root if they contain a slash; fix or remove this one";
    let mut violation = Violation::new(message, help);
    violation.diagnostic.location = glob.location.clone();
    violation
}
