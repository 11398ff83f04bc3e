//! The changes that one rebuild handles.

use std::path::PathBuf;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Batch {
    pub paths: Vec<PathBuf>,
    /// Whether `paths` may be incomplete.
    pub needs_full_scan: bool,
}

impl Batch {
    pub fn full_scan() -> Self {
        Self { paths: Vec::new(), needs_full_scan: true }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && !self.needs_full_scan
    }
}
