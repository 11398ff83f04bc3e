//! Removes an owner's outputs, which is reconciliation against an empty plan.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::cache_layout::CacheLayout;
use super::graph::{PackGraph, PackNode};
use super::options::BuildOptions;
use super::output_directories::{report_failure, write_directory_ring};
use crate::cache::StampPolicy;
use crate::error::Result;
use crate::formats::output_list::Owner;
use crate::os::resolve_path;
use crate::output::{
    Inventory, LeaveReason, OutputAction, OutputDirectories, OutputPath, Transaction, resolve_ownership,
};
use crate::report::{Cleaned, Event, Observer, create_warnings};
use crate::text::show;

/// The packs that have listed outputs and are no longer in the manifest.
fn find_former_packs(graph: &PackGraph, directories: &OutputDirectories) -> Vec<Arc<Owner>> {
    let mut owners = directories.find_siblings(&graph.owner);
    owners.retain(|owner| !owner.pack.is_empty() && graph.find_pack(owner).is_none());
    owners
}

/// Removes the outputs of [`find_former_packs`], and appends their paths to `removed_paths`.
pub fn remove_former_packs(
    graph: &PackGraph,
    cache_layout: &CacheLayout,
    directories: &OutputDirectories,
    options: &BuildOptions,
    removed_paths: &mut Vec<PathBuf>,
    observer: Observer,
) -> Result<()> {
    for owner in find_former_packs(graph, directories) {
        let pack = &show(owner.pack.as_ref());
        let result = remove_outputs(&owner, cache_layout, directories, options);
        let actions = result.inspect_err(|error| report_failure(pack, error, directories, observer))?;
        for warning in &create_warnings(pack, &actions, options.dry_run) {
            observer(Event::Warning { pack, warning });
        }
        let paths = &Cleaned::from_build_actions(&actions).removed;
        if !paths.is_empty() {
            observer(Event::Removed { pack, paths });
            removed_paths.extend_from_slice(paths);
        }
    }
    let ring = graph.packs.iter().map(|pack| resolve_path(pack.spec.output_directory())).collect();
    write_directory_ring(graph, &ring, directories)
}

/// Removes the outputs of `packs` and, if no pack was named, those of former packs.
pub fn clean_packs(
    graph: &PackGraph,
    packs: &[&PackNode],
    cache_layout: &CacheLayout,
    directories: &OutputDirectories,
    options: &BuildOptions,
    actions: &mut Vec<OutputAction>,
) -> Result<()> {
    for pack in packs {
        actions.extend(remove_outputs(&pack.owner, cache_layout, directories, options)?);
    }
    if options.packs.is_empty() {
        for owner in find_former_packs(graph, directories) {
            actions.extend(remove_outputs(&owner, cache_layout, directories, options)?);
        }
        write_directory_ring(graph, &BTreeSet::new(), directories)?;
    }
    Ok(())
}

/// Also deletes the owner's cache file, after using it to avoid reading the outputs.
fn remove_outputs(
    owner: &Owner,
    cache_layout: &CacheLayout,
    directories: &OutputDirectories,
    options: &BuildOptions,
) -> Result<Vec<OutputAction>> {
    let cache = cache_layout.open_pack_cache(owner);
    let policy = StampPolicy::new(!options.rehash);
    let transaction = Transaction::begin(directories, owner, None)?;
    let inventory = Inventory { records: cache.get_record().map(|record| &record.outputs), policy };
    let actions = resolve_ownership(&[], None, inventory, &transaction)?;
    transaction.commit(&actions)?;
    if !directories.mode.is_dry_run {
        cache.remove()?;
    }
    Ok(actions)
}

/// Reports a file that is still at the pack's output after `clean`.
pub fn find_unlisted_output(pack: &PackNode) -> Option<OutputAction> {
    let file =
        OutputPath { path: resolve_path(&pack.spec.output), directory: pack.spec.output_directory().into() };
    file.path.exists().then_some(OutputAction::Leave { file, reason: LeaveReason::Unlisted })
}
