//! Applies the ownership rules to the files that block new outputs, and to stale outputs.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;

use super::action::OutputAction;
use super::directories::OutputDirectories;
use super::existing_pack::PackComparison;
use super::inventory::Inventory;
use super::output_path::{OutputPath, input_error};
use super::ownership_rules::{Decision, Refusal, Similarity, attribute_file, decide_action};
use super::path_set::PathSet;
use super::stale::resolve_stale_file;
use super::transaction::Transaction;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::internal_files::BACKUP_DIRECTORY_NAME;
use crate::formats::output_list::describe_project;
use crate::text::{counted, show};

/// Returns a `Delete`, `BackUp` or `Leave` for each file that blocks one of `outputs`, and for each file
/// that the transaction's owner lists and that is not among `outputs`. With no outputs, that is `clean`.
pub fn resolve_ownership(
    outputs: &[OutputAction],
    comparison: Option<&PackComparison>,
    inventory: Inventory,
    transaction: &Transaction,
) -> Result<Vec<OutputAction>> {
    let mut handled_paths = PathSet::default();
    for action in outputs {
        if let OutputAction::Reuse { output, .. } = action {
            handled_paths.insert(&output.file.path);
        } else if let OutputAction::Rename { from, .. } = action {
            handled_paths.insert(&from.path);
        }
    }

    // In reverse, the directory file precedes its archives, and its refusal explains theirs.
    let installations: Vec<_> = outputs.iter().rev().filter(|action| action.is_installation()).collect();
    let find_files = |action: &&OutputAction| find_blocking_files(action.file(), transaction.directories);
    let mut blocking_files = Vec::new();
    for files in installations.par_iter().map(find_files).collect::<Vec<_>>() {
        blocking_files.extend(files?);
    }
    let mut actions =
        resolve_blocking_files(blocking_files, &mut handled_paths, comparison, inventory, transaction)?;
    if let Some(comparison) = comparison {
        let archives = find_backed_up_archives(&actions, comparison, transaction.directories);
        actions.extend(resolve_blocking_files(
            archives,
            &mut handled_paths,
            Some(comparison),
            inventory,
            transaction,
        )?);
    }

    for action in installations {
        handled_paths.insert(action.path());
    }
    let mut stale_files: Vec<_> = transaction.claimed_files().collect();
    stale_files.retain(|file| handled_paths.insert(&file.path));
    let resolve_file = |file| resolve_stale_file(file, &handled_paths, inventory, transaction).transpose();
    actions.extend(stale_files.into_par_iter().filter_map(resolve_file).collect::<Result<Vec<_>>>()?);
    Ok(actions)
}

/// What must be removed before a file can be at `output`: the file that is there, a file at the path of one
/// of its ancestors, or a directory of listed files, which is returned after those files.
fn find_blocking_files(output: &OutputPath, directories: &OutputDirectories) -> Result<Vec<OutputPath>> {
    let to_output_path = |path: PathBuf| OutputPath { path, directory: output.directory.clone() };
    let Some(nearest) = output.path.ancestors().find(|path| path.exists()) else { return Ok(Vec::new()) };
    if !nearest.is_dir() {
        return Ok(vec![to_output_path(nearest.to_owned())]);
    }
    let mut files = Vec::new();
    if nearest == output.path {
        let mut pending = vec![nearest.to_owned()];
        while let Some(directory) = pending.pop() {
            for entry in fs::read_dir(&directory).with_io_context("read", &directory)? {
                let path = entry.with_io_context("read", &directory)?.path();
                let metadata = path.symlink_metadata().with_io_context("read", &path)?;
                if metadata.is_dir() {
                    pending.push(path);
                } else if metadata.is_file() && !directories.find_file_claims(&path).is_empty() {
                    files.push(to_output_path(path));
                } else {
                    let message =
                        format!("the output {} is a directory that holds {}", show(nearest), show(&path));
                    return Err(Error::new(ErrorKind::WouldOverwrite, message)
                        .help("move the directory away, or give the output another name"));
                }
            }
        }
        files.push(output.clone());
    }
    Ok(files)
}

/// If the directory file is backed up, all its archives are, including those past the new pack's last.
fn find_backed_up_archives(
    actions: &[OutputAction],
    comparison: &PackComparison,
    directories: &OutputDirectories,
) -> Vec<OutputPath> {
    let OutputPath { path: directory_file_path, directory } = comparison.directory_file;
    let mut archives = Vec::new();
    if actions
        .iter()
        .any(|action| matches!(action, OutputAction::BackUp { .. }) && action.path() == directory_file_path)
        && let Some(pack) = comparison.get_existing_pack()
    {
        for path in
            pack.archives.iter().filter(|path| path.is_file() && !directories.inputs.contains_file(path))
        {
            archives.push(OutputPath { path: path.clone(), directory: directory.clone() });
        }
    }
    archives
}

/// Skips the files in `handled_paths`, and adds the others to it. Fails on the first refusal.
fn resolve_blocking_files(
    mut files: Vec<OutputPath>,
    handled_paths: &mut PathSet,
    comparison: Option<&PackComparison>,
    inventory: Inventory,
    transaction: &Transaction,
) -> Result<Vec<OutputAction>> {
    let Transaction { directories, owner, .. } = *transaction;
    let decide_file = |file: &OutputPath| {
        if directories.inputs.contains_existing(&file.path, &file.directory) {
            return Err(input_error(&file.path, &file.path));
        }
        if file.path.is_dir() {
            return Ok(Decision::Replace { other_project: None });
        }
        let claims = directories.find_file_claims(&file.path);
        let attribution = attribute_file(&owner.project, &claims, || inventory.get_hash(&file.path))?;
        let get_similarity = || match comparison {
            Some(comparison) => {
                comparison.get_similarity(file, transaction.may_have_lost_list(&file.directory))
            }
            None => Similarity::Unknown,
        };
        Ok(decide_action(attribution, get_similarity, directories.mode.is_forced))
    };
    files.retain(|file| handled_paths.insert(&file.path));
    let decisions: Vec<_> = files.par_iter().map(decide_file).collect();

    let mut backup_directories = HashMap::default();
    let mut actions = Vec::with_capacity(files.len());
    for (file, decision) in files.into_iter().zip(decisions) {
        actions.push(match decision? {
            Decision::Replace { other_project } => OutputAction::Delete { file, other_project },
            Decision::BackUp => {
                let backup_directory = backup_directories
                    .entry(file.directory.clone())
                    .or_insert_with(|| find_unused_backup_directory(&file.directory));
                let name = Path::new(file.path.file_name().unwrap_or_default());
                let backup_path =
                    backup_directory.join(file.path.strip_prefix(&file.directory).unwrap_or(name));
                OutputAction::BackUp { file, backup_path }
            }
            Decision::Refuse(refusal) => return Err(refusal_error(&file.path, refusal, comparison)),
        });
    }
    Ok(actions)
}

/// Each commit creates a new numbered directory, so no backup is ever overwritten.
fn find_unused_backup_directory(output_directory: &Path) -> PathBuf {
    let mut number = 1;
    loop {
        let path = output_directory.join(BACKUP_DIRECTORY_NAME).join(number.to_string());
        if path.symlink_metadata().is_err() {
            return path;
        }
        number += 1;
    }
}

fn refusal_error(path: &Path, refusal: Refusal, comparison: Option<&PackComparison>) -> Error {
    let create_error = |cause: &str| {
        Error::new(ErrorKind::WouldOverwrite, format!("{} {cause}", show(path)))
            .help("move it away or choose another output; --force moves it to a backup directory")
    };
    match (refusal, comparison.and_then(PackComparison::get_existing_pack)) {
        (Refusal::OtherProject(project), _) => {
            create_error(&format!("is an output of {}", describe_project(&project)))
        }
        (Refusal::UnrelatedPack, Some(pack)) => {
            let entries = counted(pack.entry_count, "file");
            create_error(&format!(
                "is another pack: the new one lacks {} of its {entries}",
                pack.missing_entries.len()
            ))
            .with_truncated_notes(pack.missing_entries.iter().cloned())
        }
        _ => create_error("exists, and no output list has it"),
    }
}
