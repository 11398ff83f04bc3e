//! Gets each output in the cheapest way that is certain to be correct:
//!
//! 1. The cache says that an existing file has the expected bytes. It is reused.
//! 2. An existing file has the expected size, and the cache does not describe it. It is compared.
//! 3. The output is written to a staged file.

use std::cmp::Reverse;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::action::{Output, OutputAction};
use super::inventory::{ExistingOutput, Inventory};
use super::output_path::OutputPath;
use super::path_set::PathSet;
use super::transaction::Transaction;
use crate::cache::{ContentHash, OutputRecord};
use crate::content::ProgressTracker;
use crate::error::{IoContext, Result};
use crate::os::{self, Stamp};
use crate::parallel::map_bounded;
use crate::vpk::names;
use crate::write::{OutputKind, OutputWriter, Sink, SinkTarget};

/// How far a new output's modification time is set back. Any later write then changes that time, even
/// within one clock tick, so the stamp can be trusted at once.
const BACKDATE_INTERVAL: Duration = Duration::from_millis(1);

pub struct Reconciler<'a> {
    pub inventory: Inventory<'a>,
    pub transaction: &'a Transaction<'a>,
    pub progress: &'a ProgressTracker<'a>,
}

struct Job<'a, W> {
    file: &'a OutputPath,
    writer: &'a W,
    /// The file at the output's path.
    existing: Option<ExistingOutput<'a>>,
    /// Computed only if a recorded file has the expected size, as it may need a pass over the sources.
    input_digest: Option<ContentHash>,
}

/// Why an existing file may have the expected bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Record,
    Size,
}

impl Reconciler<'_> {
    /// Returns a `Reuse`, `Rename` or `Write` for each of `files`, whose bytes `writers` produce.
    pub fn reconcile_outputs<W: OutputWriter>(
        &self,
        files: &[OutputPath],
        writers: &[W],
    ) -> Result<Vec<OutputAction>> {
        let movable_files = match writers.first().map(W::kind) {
            Some(OutputKind::Archive(_)) => find_movable_archives(&files[0], self.transaction),
            _ => Vec::new(),
        };
        let movable = movable_files.iter().filter_map(|file| self.inventory.inspect_file(file).transpose());
        let movable: Vec<_> = movable.collect::<Result<_>>()?;
        let jobs = files
            .par_iter()
            .zip(writers)
            .map(|(file, writer)| Job::new(file, writer, &movable, self.inventory));
        let jobs: Vec<_> = jobs.collect::<Result<_>>()?;

        let mut tasks: Vec<_> = jobs.iter().zip(assign_candidates(&jobs, &movable)).enumerate().collect();
        for (_, (job, candidate)) in &tasks {
            if candidate.is_none_or(|candidate| job.get_valid_record(candidate).is_none()) {
                self.progress.add_total(job.writer.size());
            }
        }
        let run_task =
            |&(index, (job, candidate)): &(usize, _)| Ok((index, self.reconcile_output(job, candidate)?));
        let mut actions: Vec<_> = match W::MAX_CONCURRENCY {
            Some(max_workers) => {
                // The largest first, so that the last to finish is small.
                tasks.sort_by_key(|&(index, _)| Reverse(writers[index].size()));
                map_bounded(&tasks, max_workers, run_task)?
            }
            None => tasks.par_iter().map(run_task).collect::<Result<_>>()?,
        };
        actions.sort_by_key(|&(index, _)| index);
        Ok(actions.into_iter().map(|(_, action)| action).collect())
    }

    fn reconcile_output<W: OutputWriter>(
        &self,
        job: &Job<W>,
        candidate: Option<&ExistingOutput>,
    ) -> Result<OutputAction> {
        if let Some(candidate) = candidate {
            if let Some(record) = job.get_valid_record(candidate) {
                return Ok(job.keep_file(candidate, record.clone()));
            }
            if let Ok(file) = os::with_fault_injection(|| File::open(&candidate.file.path))
                && let Some(record) = job.write_to_sink(SinkTarget::Compare(&file), self.progress)?
            {
                return Ok(job.keep_file(
                    candidate,
                    OutputRecord { verified_stamp: candidate.verified_stamp, ..record },
                ));
            }
            self.progress.add_total(job.writer.size());
        }

        let output_path = &job.file.path;
        let is_dry_run = self.transaction.directories.mode.is_dry_run;
        let staged =
            if is_dry_run { None } else { Some(self.transaction.stage_file(job.file, job.writer.size())?) };
        let target =
            staged.as_ref().map_or(SinkTarget::Discard, |(file, _)| SinkTarget::Write { file, output_path });
        let record = job.write_to_sink(target, self.progress)?.expect("only a comparison can differ");
        let (stamp, staged_path) = match staged {
            Some((file, path)) => {
                (os::with_fault_injection(|| backdate(&file)).with_io_context("write", output_path)?, path)
            }
            None => (Stamp::default(), PathBuf::new()),
        };
        Ok(OutputAction::Write {
            output: job.create_output(record),
            stamp,
            staged_path,
            replaces_file: job.existing.is_some(),
        })
    }
}

impl<'a, W: OutputWriter> Job<'a, W> {
    fn new(
        file: &'a OutputPath,
        writer: &'a W,
        movable: &[ExistingOutput],
        inventory: Inventory<'a>,
    ) -> Result<Self> {
        let existing = inventory.inspect_file(file)?;
        let is_recorded = |existing: &ExistingOutput| {
            existing.stamp.size == writer.size() && existing.valid_record.is_some()
        };
        let needs_digest = existing.as_ref().is_some_and(is_recorded) || movable.iter().any(is_recorded);
        let input_digest = if needs_digest { Some(writer.compute_input_digest()?) } else { None };
        Ok(Self { file, writer, existing, input_digest })
    }

    /// Sends the output's bytes to `target`. `None` if that is a comparison, and it failed.
    fn write_to_sink(&self, target: SinkTarget, progress: &ProgressTracker) -> Result<Option<OutputRecord>> {
        let sink = Sink::new(target, self.writer.size(), progress);
        let fractions = self.writer.write_to(&sink)?;
        if sink.differs() {
            return Ok(None);
        }
        let input_digest = self.input_digest.map_or_else(|| self.writer.compute_input_digest(), Ok)?;
        Ok(Some(OutputRecord { input_digest, hash: sink.get_hash(), fractions, verified_stamp: None }))
    }

    fn keep_file(&self, existing: &ExistingOutput, record: OutputRecord) -> OutputAction {
        let output = self.create_output(record);
        if existing.file.path == self.file.path {
            OutputAction::Reuse { output, stamp: existing.stamp }
        } else {
            OutputAction::Rename { output, stamp: existing.stamp, from: existing.file.clone() }
        }
    }

    fn create_output(&self, record: OutputRecord) -> Output {
        Output { file: self.file.clone(), kind: self.writer.kind(), size: self.writer.size(), record }
    }

    fn get_valid_record<'r>(&self, existing: &ExistingOutput<'r>) -> Option<&'r OutputRecord> {
        existing.valid_record.filter(|record| self.writer.can_reuse(record))
    }

    /// `None` if `existing` cannot have the expected bytes.
    fn get_evidence(&self, existing: &ExistingOutput) -> Option<Evidence> {
        if existing.stamp.size != self.writer.size() {
            return None;
        }
        match self.get_valid_record(existing) {
            Some(record) => (Some(record.input_digest) == self.input_digest).then_some(Evidence::Record),
            None => Some(Evidence::Size),
        }
    }
}

/// Gives each job at most one existing file, and each file to at most one job. Recorded files come before
/// those that need a comparison, and a job's own path before a rename.
fn assign_candidates<'a, W: OutputWriter>(
    jobs: &'a [Job<W>],
    movable: &'a [ExistingOutput],
) -> Vec<Option<&'a ExistingOutput<'a>>> {
    let mut candidates = vec![None; jobs.len()];
    let mut assigned_paths = PathSet::default();
    for evidence in [Evidence::Record, Evidence::Size] {
        for may_rename in [false, true] {
            for (job, candidate) in
                jobs.iter().zip(&mut candidates).filter(|(_, candidate)| candidate.is_none())
            {
                for existing in if may_rename { movable } else { job.existing.as_slice() } {
                    if job.get_evidence(existing) == Some(evidence)
                        && assigned_paths.insert(&existing.file.path)
                    {
                        *candidate = Some(existing);
                        break;
                    }
                }
            }
        }
    }
    candidates
}

/// The files beside `archive` that are named like its pack's archives, and belong to this owner alone.
fn find_movable_archives(archive: &OutputPath, transaction: &Transaction) -> Vec<OutputPath> {
    let get_stem = |file: &OutputPath| {
        let (stem, _) = names::parse_archive_name(file.path.file_name()?.as_encoded_bytes())?;
        Some(file.path.with_file_name(bstr::ByteSlice::to_os_str_lossy(stem)))
    };
    let stem = get_stem(archive);
    let is_movable = |file: &OutputPath| {
        get_stem(file).is_some_and(|other| Some(other) == stem)
            && file.path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && !transaction.directories.inputs.contains_file(&file.path)
            && transaction
                .directories
                .find_claims_in(&file.directory, &file.path)
                .iter()
                .all(|claim| *claim.owner == *transaction.owner)
    };
    transaction.claimed_files().filter(is_movable).collect()
}

fn backdate(file: &File) -> io::Result<Stamp> {
    let modified = Duration::from_nanos(Stamp::from_file(file)?.modified.0.max(0) as u64);
    // Some network shares refuse. The file is then compared until it is outside the racy window.
    _ = file.set_modified(SystemTime::UNIX_EPOCH + modified.saturating_sub(BACKDATE_INTERVAL));
    Stamp::from_file(file)
}
