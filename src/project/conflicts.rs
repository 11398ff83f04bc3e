//! Finds loose files that would conflict with sources, or with the outputs of the manifest's packs.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::graph::PackNode;
use super::sources::ProjectSources;
use crate::content::{TrackedFile, hash_source};
use crate::error::{Error, ErrorKind, Result};
use crate::output::{OutputAction, OutputDirectories, OutputPath, get_copy_path, locate_copies};
use crate::source::{Selection, SourceFile};
use crate::text::{counted, show};

/// A scan leaves out what is in a loose rule's destination. That must be outputs alone.
pub fn validate_loose_destinations(
    pack: &PackNode,
    selection: &Selection,
    sources: &ProjectSources,
    directories: &OutputDirectories,
) -> Result<()> {
    let mut unlisted: HashSet<_> =
        selection.shadowed_files().filter(|path| directories.find_file_claims(path).is_empty()).collect();
    // A copy is not listed before its first commit, or if the list was lost.
    for other_pack in [pack].into_iter().chain(&sources.graph.packs) {
        if unlisted.is_empty() {
            return Ok(());
        }
        for file in get_loose_files(other_pack, sources) {
            let to = &other_pack.spec.loose.values[usize::from(file.rules.loose_rule.unwrap_or_default())];
            for directory in [&to.path, &to.declared_path] {
                unlisted.remove(&*get_copy_path(directory, &file));
            }
        }
    }
    let mut paths = Vec::from_iter(unlisted);
    paths.sort();
    let Some(first_path) = paths.first() else { return Ok(()) };
    let directory = first_path.ancestors().filter(|path| sources.reserved.is_loose_directory(path)).last();
    let message = format!(
        "{} receives loose files, and holds {} that {} would otherwise pack",
        show(directory.unwrap_or(first_path)),
        counted(paths.len(), "other file"),
        pack.spec.name
    );
    Err(Error::new(ErrorKind::Source, message)
        .help("give the [[pack.loose]] rule a `to` outside the sources, or exclude or move these files")
        .with_truncated_notes(paths.iter().map(|path| show(path))))
}

/// Fails if one of `copies` has the path of a pack's file, the cache or the depfile.
pub fn validate_copy_paths(pack: &PackNode, copies: &[OutputPath], sources: &ProjectSources) -> Result<()> {
    let Some(copy) = copies.iter().find(|copy| sources.reserved.contains(&copy.path)) else { return Ok(()) };
    let message =
        format!("{} would copy a file to {}, which is another output", pack.spec.name, show(&copy.path));
    Err(Error::new(ErrorKind::WouldOverwrite, message)
        .help("exclude the file, or give its [[pack.loose]] rule another directory with `to`"))
}

/// Fails if `actions` would change a file that another pack of the manifest has output and still needs.
/// The other pack need not be among those being built.
pub fn validate_shared_copies(
    pack: &PackNode,
    actions: &[OutputAction],
    copies: &[OutputPath],
    files: &[&TrackedFile],
    sources: &ProjectSources,
    directories: &OutputDirectories,
) -> Result<()> {
    if !sources
        .graph
        .packs
        .iter()
        .any(|other| other.index != pack.index && !other.spec.loose.values.is_empty())
    {
        return Ok(());
    }
    let own_files: HashMap<_, _> = copies.iter().map(|copy| &*copy.path).zip(files).collect();
    let mut copies_by_pack = HashMap::default();
    for path in actions
        .iter()
        .filter(|action| action.is_installation() || action.is_removal())
        .map(OutputAction::path)
    {
        for claim in directories.find_file_claims(path) {
            let Some(other_pack) =
                sources.graph.find_pack(&claim.owner).filter(|other| other.index != pack.index)
            else {
                continue;
            };
            let other_copies = copies_by_pack
                .entry(other_pack.index)
                .or_insert_with(|| get_copies(other_pack, sources, directories));
            if let Some(other_file) = other_copies.get(path)
                && !own_files.get(path).map_or(Ok(false), |file| has_same_content(file, other_file))?
            {
                return Err(conflict_error(pack, other_pack, path));
            }
        }
    }
    Ok(())
}

/// Empty if the pack's sources have an error, which its own build reports.
fn get_loose_files(pack: &PackNode, sources: &ProjectSources) -> Vec<SourceFile> {
    if !pack.spec.loose.values.is_empty()
        && let Ok(selection) = sources.select(pack)
        && let Ok(merged) = selection.merge()
    {
        return merged.loose.into_iter().cloned().collect();
    }
    Vec::new()
}

fn get_copies(
    pack: &PackNode,
    sources: &ProjectSources,
    directories: &OutputDirectories,
) -> HashMap<PathBuf, SourceFile> {
    let files = get_loose_files(pack, sources);
    let copies = locate_copies(&pack.spec, &Vec::from_iter(&files), &directories.inputs).unwrap_or_default();
    copies.into_iter().map(|copy| copy.path).zip(files).collect()
}

fn has_same_content(file: &TrackedFile, other: &SourceFile) -> Result<bool> {
    Ok(file.source.fingerprint == other.fingerprint
        || file.source.size == other.size && file.content().hash == hash_source(other)?)
}

fn conflict_error(pack: &PackNode, other_pack: &PackNode, path: &Path) -> Error {
    let [first, second] = if pack.index < other_pack.index { [pack, other_pack] } else { [other_pack, pack] };
    let message = format!(
        "{} and {} would copy different files to {}",
        first.owner.pack,
        second.owner.pack,
        show(path)
    );
    Error::new(ErrorKind::WouldOverwrite, message)
        .help("give one of their [[pack.loose]] rules another directory with `to`")
}
