//! One pack's way from its sources to its committed outputs.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::MutexGuard;

use super::conflicts::{validate_copy_paths, validate_loose_destinations, validate_shared_copies};
use super::graph::PackNode;
use super::sources::ProjectSources;
use crate::cache::{PackCache, PackRecord, StampPolicy};
use crate::check::{check_contents, check_names, check_outputs, check_sources};
use crate::content::{
    ContentReader, ContentTable, DuplicateMap, PreviousPack, SigningKeyMatcher, TrackedFile, find_duplicates,
};
use crate::error::Result;
use crate::output::{
    Inventory, OutputAction, OutputDirectories, OutputPath, PackComparison, Reconciler, Transaction,
    find_stale_sound_caches, locate_archives, locate_copies, locate_directory_file, record_pack,
    resolve_ownership,
};
use crate::plan::{KeptArchives, PackPlan, validate_files};
use crate::report::{PackReport, PackReporter, create_report, create_warnings};
use crate::source::{MergedFiles, Selection};
use crate::vpk::buffer::BufferPool;
use crate::vpk::encode::TreeShape;
use crate::vpk::{ArchiveIndex, PrivateKey};
use crate::write::{ArchiveWriter, CopyWriter, DataWriter, DirectoryFileWriter};

pub struct BuiltPack {
    pub report: PackReport,
    pub output_paths: Vec<PathBuf>,
    /// `None` if the cache's record is still complete.
    pub record: Option<PackRecord>,
}

struct OutputPaths {
    directory_file: OutputPath,
    /// One for each loose file.
    copies: Vec<OutputPath>,
}

pub fn build_pack(
    pack: &PackNode,
    cache: &PackCache,
    policy: StampPolicy,
    sources: &ProjectSources,
    directories: &OutputDirectories,
    buffers: &BufferPool,
    reporter: &PackReporter,
) -> Result<BuiltPack> {
    let spec = &pack.spec;
    let is_dry_run = directories.mode.is_dry_run;

    // Select: scan the sources while the cache loads, and look up the contents that it knows.
    let (selection, previous) = rayon::join(|| sources.select(pack), || cache.get_record());
    let selection = selection?;
    let files = selection.merge()?;
    let key = spec.load_key()?;
    let key_matcher = key.as_ref().map(SigningKeyMatcher::new).transpose()?;
    let (contents, tree) = rayon::join(
        || ContentTable::new(&files.all, previous, key_matcher.as_ref(), policy),
        || TreeShape::new(files.packed.iter().map(|file| (&file.path, file.rules.preload))),
    );
    let (packed_files, loose_files) = contents.partition_files();
    tracing::debug!(pack = spec.name, files = files.all.len(), "selected the files");

    // Check: all that needs no file's content.
    let paths = check_pack(pack, &selection, &files, &tree, sources, directories, reporter)?;

    // Plan: give each file its archive and offset.
    let previous_pack = previous.map(|record| PreviousPack::new(&paths.directory_file.path, record, policy));
    let reader = ContentReader::new(previous_pack, &reporter.progress);
    let duplicates = if spec.dedup { find_duplicates(&packed_files, &reader)? } else { DuplicateMap::new() };
    let plan = PackPlan::new(spec, &files.packed, tree, &duplicates, &KeptArchives::new(), key.as_ref())?;
    tracing::debug!(archives = plan.archives.len(), bytes = plan.total_size(), "planned the layout");

    // Reconcile: read the sources, stage the outputs that differ, and decide about the files they replace.
    let transaction = Transaction::begin(directories, &pack.owner, Some(spec))?;
    let inventory = Inventory { records: previous.map(|record| &record.outputs), policy };
    let reconciler = Reconciler { inventory, transaction: &transaction, progress: &reporter.progress };
    let data = DataWriter { files: &packed_files, reader: &reader, buffers };
    let (actions, commit_lock) =
        reconcile_pack(&plan, &paths, &data, &loose_files, key.as_ref(), &reconciler)?;
    tracing::debug!(actions = actions.len(), "reconciled the outputs");

    // Commit: all contents are known now, so the remaining checks can run first.
    validate_shared_copies(pack, &actions, &paths.copies, &loose_files, sources, directories)?;
    reporter.record_violations(check_contents(spec, &contents)?)?;
    reporter.progress.check_cancelled()?;
    transaction.commit(&actions)?;
    drop(commit_lock);
    let report = create_report(spec, &actions, &plan, &files, &contents, &data, previous);
    let report = reporter.report_success(report, &create_warnings(&spec.name, &actions, is_dry_run));

    // Record: note what the next build can reuse, while the transaction deletes the replaced files.
    let (record, ()) =
        rayon::join(|| record_pack(&plan, &contents, &actions, previous, policy), || drop(transaction));
    let output_paths =
        actions.iter().filter_map(OutputAction::output).map(|output| output.file.path.clone()).collect();
    Ok(BuiltPack { report, output_paths, record: record.filter(|_| !is_dry_run) })
}

/// Checks the files' names and sizes, and returns the outputs' paths once none is an input.
fn check_pack(
    pack: &PackNode,
    selection: &Selection,
    files: &MergedFiles,
    tree: &TreeShape,
    sources: &ProjectSources,
    directories: &OutputDirectories,
    reporter: &PackReporter,
) -> Result<OutputPaths> {
    let spec = &pack.spec;
    let unmatched_globs = sources.find_unmatched_globs(pack, selection);
    let all_specs = sources.graph.packs.iter().map(|other| &other.spec);
    let is_own_output = |path: &Path| {
        directories.find_file_claims(path).iter().any(|claim| claim.owner.project == pack.owner.project)
    };
    let violations = [
        check_sources(spec, selection, files, &unmatched_globs),
        check_names(spec, files, tree),
        check_outputs(spec, &files.loose, all_specs, &is_own_output),
    ];
    reporter.record_violations(violations.concat())?;
    validate_loose_destinations(pack, selection, sources, directories)?;
    validate_files(spec, &files.packed)?;
    let directory_file = locate_directory_file(spec, &directories.inputs)?;
    let copies = locate_copies(spec, &files.loose, &directories.inputs)?;
    validate_copy_paths(pack, &copies, sources)?;
    Ok(OutputPaths { directory_file, copies })
}

/// Returns an action for every file that the pack produces, replaces or no longer produces. They are
/// valid while the returned lock is held.
fn reconcile_pack<'a>(
    plan: &PackPlan,
    paths: &OutputPaths,
    data: &DataWriter,
    loose_files: &[&TrackedFile],
    key: Option<&PrivateKey>,
    reconciler: &Reconciler<'a>,
) -> Result<(Vec<OutputAction>, MutexGuard<'a, ()>)> {
    let directories = reconciler.transaction.directories;

    let indexes = (0..plan.archives.len() as u16).map(ArchiveIndex);
    let archive_paths = locate_archives(&paths.directory_file, indexes.clone(), &directories.inputs)?;
    let archive_writers: Vec<_> = indexes.map(|index| ArchiveWriter::new(plan, index, data)).collect();
    let archives = reconciler.reconcile_outputs(&archive_paths, &archive_writers)?;

    // The directory file holds the archives' fractions.
    let archive_records =
        archives.iter().filter_map(OutputAction::output).map(|output| &output.record).collect();
    let writer = DirectoryFileWriter { plan, archives: archive_records, key, data };
    let directory_file = reconciler.reconcile_outputs(slice::from_ref(&paths.directory_file), &[writer])?;
    let sound_caches = find_stale_sound_caches(&directory_file[0], data.files, &directories.inputs);

    // Other packs can share loose files.
    let commit_lock = directories.lock_for_commit();
    let copy_writers: Vec<_> =
        loose_files.iter().map(|file| CopyWriter { file, reader: data.reader }).collect();
    let copies = reconciler.reconcile_outputs(&paths.copies, &copy_writers)?;

    let outputs: Vec<_> = [archives, directory_file, copies].into_iter().flatten().collect();
    let comparison = PackComparison::new(&paths.directory_file, data.files);
    let old_files =
        resolve_ownership(&outputs, Some(&comparison), reconciler.inventory, reconciler.transaction)?;
    Ok(([outputs, sound_caches, old_files].into_iter().flatten().collect(), commit_lock))
}
