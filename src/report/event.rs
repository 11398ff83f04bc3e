//! The events of a build.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::pack_report::PackReport;
use crate::error::{Diagnostic, Error};
use crate::text::{serialize_path, serialize_paths};

pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

/// Something that happened during a build. Events come from the build's own threads, and those of
/// different packs can interleave.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment names its fields")]
pub enum Event<'a> {
    /// Another build is writing in the directory `folder`, and this one waits for it.
    Locked {
        #[serde(serialize_with = "serialize_path")]
        folder: &'a Path,
    },
    /// `done` of `total` bytes of `pack` have been processed. The total grows as more work is found.
    Progress { pack: &'a str, done: u64, total: u64 },
    /// A check of `pack` gave a `warning`, a file was backed up or left, or the cache could not be saved.
    Warning { pack: &'a str, warning: &'a Diagnostic },
    /// A pack is up to date.
    Built(&'a PackReport),
    /// `pack` was left as it was, because of `error`. There can be several of these for one pack.
    Failed { pack: &'a str, error: &'a Error },
    /// `pack` was left as it was, because it reads `failed_pack`, directly or through other packs.
    Skipped { pack: &'a str, failed_pack: &'a str },
    /// `pack` is no longer in the manifest, so its outputs at `paths` were removed.
    Removed {
        pack: &'a str,
        #[serde(serialize_with = "serialize_paths")]
        paths: &'a [PathBuf],
    },
}
