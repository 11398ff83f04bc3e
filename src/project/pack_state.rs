//! What stays in memory of one pack between builds, and the attempts that bring it up to date.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::graph::PackNode;
use super::options::BuildOptions;
use super::pipeline::{BuiltPack, build_pack};
use super::sources::ProjectSources;
use crate::cache::{OutputRecord, PackCache, StampPolicy};
use crate::error::{ErrorKind, Result};
use crate::manifest::PackSpec;
use crate::os::Stamp;
use crate::output::OutputDirectories;
use crate::report::{Observer, PackReport, PackReporter};
use crate::source::Selection;
use crate::vpk::buffer::BufferPool;

/// The delay before each retry, if sources change while they are read.
const RETRY_DELAYS_MS: [u64; 4] = [0, 20, 100, 400];

#[derive(Debug)]
pub struct PackState {
    pub cache: PackCache,
    pub status: Status,
    pub selection: Option<Arc<Selection>>,
    /// The files that the last successful build produced.
    pub output_paths: Vec<PathBuf>,
    /// Whether the observer knows that the pack is skipped. Watch mode would repeat that in every round.
    pub is_skip_reported: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Stale,
    Current,
    /// Stale, but a source is still being written.
    Deferred,
    /// A retry is useless until something changes.
    Failed(ErrorKind),
}

impl Status {
    pub fn from_result<T>(result: &Result<T>) -> Self {
        match result {
            Ok(_) => Self::Current,
            Err(error) if error.kind().is_transient() => Self::Stale,
            Err(error) => Self::Failed(error.kind()),
        }
    }
}

impl PackState {
    pub fn new(cache: PackCache) -> Self {
        Self {
            cache,
            status: Status::Stale,
            selection: None,
            output_paths: Vec::new(),
            is_skip_reported: false,
        }
    }

    /// Reports the result to `observer` too. `None` if the pack must wait for another build's lock.
    pub fn build(
        &mut self,
        pack: &PackNode,
        sources: &ProjectSources,
        directories: &OutputDirectories,
        buffers: &BufferPool,
        options: &BuildOptions,
        observer: Observer,
    ) -> Option<Result<PackReport>> {
        let reporter = PackReporter::new(&pack.spec.name, options.strict, &options.cancel, observer);
        let attempt =
            |policy| build_pack(pack, &self.cache, policy, sources, directories, buffers, &reporter);
        let result = build_with_retries(attempt, options, || {
            reporter.discard_violations();
            sources.invalidate(pack);
        });
        self.selection = sources.get_selection(pack);
        self.status = Status::from_result(&result);
        self.is_skip_reported = false;
        match result {
            Ok(BuiltPack { report, output_paths, record }) => {
                self.output_paths = output_paths;
                if let Some(record) = record {
                    self.cache.set_record(record);
                }
                Some(Ok(report))
            }
            Err(error) if directories.is_contention(&error) => None,
            Err(error) => {
                reporter.report_failure(&error);
                Some(Err(error))
            }
        }
    }

    /// Whether a change of `path` calls for a build, although the selected files are the same.
    pub fn is_affected_by(&self, path: &Path, pack: &PackNode, sources: &ProjectSources) -> bool {
        match self.status {
            _ if pack.spec.key_file().is_some_and(|key| key.starts_with(path)) => true,
            // After a failure, a change to any non-reserved `path` triggers a retry, as does moving a refused file.
            Status::Failed(kind) => {
                !sources.reserved.contains(path) || kind == ErrorKind::WouldOverwrite && !path.exists()
            }
            _ if self.get_output_record(path).is_some() => self.is_modified_output(path),
            _ if is_output_ancestor(path, &pack.spec) => self
                .output_paths
                .iter()
                .any(|output| output.starts_with(path) && self.is_modified_output(output)),
            _ => false,
        }
    }

    pub fn get_output_record(&self, path: &Path) -> Option<&OutputRecord> {
        self.cache.get_record()?.outputs.get(path)
    }

    fn is_modified_output(&self, path: &Path) -> bool {
        self.get_output_record(path).is_some_and(|record| {
            record.verified_stamp.is_none_or(|verified| Stamp::from_path(path).ok() != Some(verified.stamp))
        })
    }
}

/// Whether `path` is, or may have been, a directory that contains outputs of `spec`.
fn is_output_ancestor(path: &Path, spec: &PackSpec) -> bool {
    let mut directories = spec.loose.values.iter().map(|directory| &directory.path);
    spec.output.starts_with(path)
        || directories
            .any(|directory| directory.starts_with(path) || path.starts_with(directory) && !path.is_file())
}

fn build_with_retries(
    attempt: impl Fn(StampPolicy) -> Result<BuiltPack>,
    options: &BuildOptions,
    prepare_retry: impl Fn(),
) -> Result<BuiltPack> {
    let mut delays = RETRY_DELAYS_MS.into_iter().map(Duration::from_millis);
    let mut trusts_stamps = !options.rehash;
    loop {
        let error = match attempt(StampPolicy::new(trusts_stamps)) {
            Ok(built) => return Ok(built),
            Err(error) => error,
        };
        match (error.kind(), delays.next()) {
            (ErrorKind::SourceChanged, Some(delay)) => thread::sleep(delay),
            // A file contradicted its stamp.
            (ErrorKind::Damaged, _) if trusts_stamps => trusts_stamps = false,
            _ => return Err(error),
        }
        tracing::info!("retrying: {}", error.diagnostic().message);
        prepare_retry();
    }
}
