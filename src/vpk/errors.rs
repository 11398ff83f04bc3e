//! Errors for files that cannot be read as a pack.

use std::path::Path;

use crate::error::{Error, ErrorKind};
use crate::text::show;

pub const DAMAGED_HELP: &str = "build or download the pack again";

/// `predicate` completes a sentence whose subject is `path`.
pub fn unsupported_error(path: &Path, predicate: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{} {predicate}", show(path)))
}

pub fn damaged_error(path: &Path, section: &str, offset: u64, cause: &str) -> Error {
    let message = format!("{} has damaged {section} bytes at offset {offset}: {cause}", show(path));
    Error::new(ErrorKind::Damaged, message).help(DAMAGED_HELP)
}
