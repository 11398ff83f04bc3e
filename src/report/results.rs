//! The outcome of building a whole project.

use std::path::PathBuf;

use super::pack_report::PackReport;
use crate::error::{Error, Result};

/// The outcome of [`Project::build_all`](crate::Project::build_all).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuildResults {
    /// One for each selected pack, after those that it reads.
    pub packs: Vec<PackResult>,
    /// The deleted outputs of packs that are no longer in the manifest.
    pub removed: Vec<PathBuf>,
    /// A failure that belongs to none of `packs`, such as a cancellation or an unwritable depfile.
    pub error: Option<Error>,
}

/// The outcome for one pack.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PackResult {
    /// The pack's name.
    pub name: String,
    /// `None` if the pack was skipped, because a pack that it reads failed or the build stopped.
    pub result: Option<Result<PackReport>>,
}

impl BuildResults {
    /// Every failure, in the order of the packs.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.packs.iter().filter_map(|pack| pack.result.as_ref()?.as_ref().err()).chain(&self.error)
    }

    /// The reports of the packs that were built.
    pub fn reports(&self) -> impl Iterator<Item = &PackReport> {
        self.packs.iter().filter_map(|pack| pack.result.as_ref()?.as_ref().ok())
    }
}
