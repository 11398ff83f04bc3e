//! Finds, locks and opens a project's output directories for one build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use rayon::ThreadPool;

use super::cache_layout::CacheLayout;
use super::graph::{PackGraph, PackNode};
use super::options::BuildOptions;
use super::sources::ProjectSources;
use crate::error::{Error, Result};
use crate::formats::internal_files::{JOURNAL_NAME, OUTPUT_LIST_NAME};
use crate::formats::output_list::{decode_path, encode_path};
use crate::os::resolve_path;
use crate::output::{OutputDirectories, WriteMode, migrate_loose_list};
use crate::report::{Event, Observer};

/// A blocking lock could not be cancelled.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A shorter wait is not worth an event.
const SILENT_POLL_COUNT: u32 = 30;

/// Runs `work` with the directories of `packs` locked, and again if it needs a lock that is taken.
pub fn with_output_directories(
    sources: &ProjectSources,
    packs: &[&PackNode],
    cache_layout: &CacheLayout,
    options: &BuildOptions,
    pool: &ThreadPool,
    observer: Observer,
    mut work: impl FnMut(&OutputDirectories) -> Result<()>,
) -> Result<()> {
    let graph = &sources.graph;
    let mut contended_directories = Vec::new();
    loop {
        let declared = get_declared_directories(&graph.packs);
        let former = update_known_directories(graph, &declared, cache_layout, options.dry_run);
        let mut locked_paths = get_declared_directories(packs.iter().copied());
        locked_paths.extend(former.iter().chain(&contended_directories).map(|path| resolve_path(path)));

        // Locking before the scan means that of two builds, the later commit has the newer sources.
        let mut directories = wait_for_locks(&locked_paths, &declared, options, observer)?;
        directories.load_lists(&former);
        let result = prepare_lists(graph, &directories, observer).and_then(|()| {
            directories.inputs = pool.install(|| sources.collect_inputs());
            work(&directories)
        });
        if let Err(error) = directories.save() {
            observer(Event::Warning { pack: &graph.packs[0].spec.name, warning: error.diagnostic() });
        }

        let Some(directory) = directories.get_contended_directory() else { return result };
        contended_directories.push(directory);
        for pack in &graph.packs {
            sources.invalidate(pack);
        }
    }
}

/// Links are resolved now, since one can replace a directory after the manifest is read.
fn get_declared_directories<'a>(packs: impl IntoIterator<Item = &'a PackNode>) -> BTreeSet<PathBuf> {
    let mut directories = BTreeSet::new();
    for PackNode { spec, .. } in packs {
        directories.insert(spec.output_directory().to_owned());
        if spec.output.is_symlink() {
            directories.extend(resolve_path(&spec.output).parent().map(Path::to_owned));
        }
        directories.extend(spec.loose.values.iter().map(|to| to.path.clone()));
    }
    directories.iter().map(|directory| resolve_path(directory)).collect()
}

/// Returns the other directories in which earlier builds may have left outputs, and records `declared`
/// for later builds. That precedes any output, in case this build is killed.
fn update_known_directories(
    graph: &PackGraph,
    declared: &BTreeSet<PathBuf>,
    cache_layout: &CacheLayout,
    is_dry_run: bool,
) -> Vec<PathBuf> {
    let Some(file) = cache_layout.get_directories_file(&graph.owner) else { return Vec::new() };
    let base = &graph.owner.output_base;
    let recorded: Vec<Vec<u8>> = file.load().unwrap_or_default();
    let mut directories: BTreeSet<_> =
        recorded.iter().map(|path| resolve_path(&decode_path(path, base))).collect();
    directories.retain(|directory| {
        [OUTPUT_LIST_NAME, JOURNAL_NAME].iter().any(|name| directory.join(name).exists())
    });
    directories.extend(declared.iter().cloned());
    let encoded: Vec<_> = directories.iter().map(|directory| encode_path(directory, base)).collect();
    if encoded != recorded && !is_dry_run {
        // If this fails, so does saving the packs' records, which warns.
        _ = file.save(&encoded);
    }
    directories.difference(declared).cloned().collect()
}

fn wait_for_locks(
    paths: &BTreeSet<PathBuf>,
    declared: &BTreeSet<PathBuf>,
    options: &BuildOptions,
    observer: Observer,
) -> Result<OutputDirectories> {
    let mode = WriteMode { is_dry_run: options.dry_run, is_forced: options.force };
    let mut poll_count = 0;
    loop {
        options.cancel.check()?;
        let directories = OutputDirectories::new(mode, declared.iter().cloned().collect());
        let Some(locked_directory) = directories.try_lock_existing(paths) else { return Ok(directories) };
        drop(directories);
        poll_count += 1;
        if poll_count == SILENT_POLL_COUNT {
            observer(Event::Locked { folder: locked_directory });
        }
        thread::sleep(LOCK_POLL_INTERVAL);
    }
}

/// Migrates the lists of release 0.1.0, and loads those that [`write_directory_ring`] named.
fn prepare_lists(graph: &PackGraph, directories: &OutputDirectories, observer: Observer) -> Result<()> {
    for pack in &graph.packs {
        migrate_loose_list(&pack.spec, &pack.owner, directories)
            .inspect_err(|error| report_failure(&pack.spec.name, error, directories, observer))?;
    }
    directories
        .get_claims(&graph.owner, None)
        .inspect_err(|error| report_failure(&graph.packs[0].spec.name, error, directories, observer))?;
    Ok(())
}

/// Makes each list in `ring` name the next directory, and removes the project's other such lines. When
/// a pack and its directory leave the manifest, a build with no cache still finds them.
pub fn write_directory_ring(
    graph: &PackGraph,
    ring: &BTreeSet<PathBuf>,
    directories: &OutputDirectories,
) -> Result<()> {
    let old_claims = directories.get_claims(&graph.owner, None)?;
    let mut successors: BTreeMap<&Path, Option<&PathBuf>> =
        old_claims.keys().map(|path| (&**path, None)).collect();
    for (directory, successor) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        successors.insert(directory, Some(successor).filter(|&successor| successor != directory));
    }
    for (directory, successor) in successors {
        directories.update_claims(&graph.owner, directory, |claims| {
            claims.directories = successor.into_iter().cloned().collect();
        })?;
    }
    Ok(())
}

/// Reports nothing if [`with_output_directories`] will repeat the work.
pub fn report_failure(pack: &str, error: &Error, directories: &OutputDirectories, observer: Observer) {
    if !directories.is_contention(error) {
        observer(Event::Failed { pack, error });
    }
}
