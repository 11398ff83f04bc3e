//! How a commit changes the output lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::action::{LeaveReason, OutputAction};
use super::directories::{ClaimsByDirectory, OutputDirectories};
use super::output_path::OutputPath;
use crate::error::Result;
use crate::formats::output_list::{Claims, OutputHash, Owner};
use crate::source::InputSet;

/// The claims of an owner after `actions`, in each directory where they differ from `old_claims`.
pub fn find_changed_claims(
    actions: &[OutputAction],
    old_claims: &ClaimsByDirectory,
    main_directory: Option<&Path>,
    inputs: &InputSet,
) -> BTreeMap<Arc<Path>, Claims> {
    let mut new_claims: BTreeMap<Arc<Path>, Claims> = BTreeMap::new();
    for action in actions {
        let hash = match action {
            // Without its claim, the next build would pack this former output as a source.
            OutputAction::Leave { file, reason: LeaveReason::Modified(hash) } => {
                inputs.is_in_source_directory(&file.path).then_some(*hash)
            }
            _ => action.output().map(|output| output.record.hash),
        };
        if let Some(hash) = hash {
            let OutputPath { path, directory } = action.file().clone();
            new_claims.entry(directory).or_default().files.push((path, hash));
        }
    }
    if let Some(main_directory) = main_directory {
        let others = new_claims.keys().filter(|&directory| **directory != *main_directory);
        let directories = others.map(|directory| directory.to_path_buf()).collect();
        new_claims.entry(main_directory.into()).or_default().directories = directories;
    }
    for directory in old_claims.keys() {
        new_claims.entry(directory.clone()).or_default();
    }
    let mut changed_claims = BTreeMap::new();
    for (directory, claims) in new_claims {
        let claims = claims.into_sorted();
        if old_claims.get(&directory).map_or(!claims.is_empty(), |old_claims| **old_claims != claims) {
            changed_claims.insert(directory, claims);
        }
    }
    changed_claims
}

/// Updates what other owners claim on the outputs of `owner`, so that none remains an owner in name only.
pub fn update_other_claims(
    actions: &[OutputAction],
    owner: &Owner,
    directories: &OutputDirectories,
) -> Result<()> {
    let mut updates: HashMap<_, HashMap<&PathBuf, Option<OutputHash>>> = HashMap::default();
    for output in actions.iter().filter_map(OutputAction::output) {
        let OutputPath { path, directory } = &output.file;
        for claim in directories.find_claims_in(directory, path) {
            let new_hash = if claim.owner.is_sibling(owner) {
                // Packs of one build that need different bytes are a conflict, so this one needs the same or none.
                Some(output.record.hash)
            } else if claim.hash != output.record.hash || claim.owner.project == owner.project {
                None
            } else {
                // A manifest that no longer exists has been moved, or renamed to this one.
                claim.owner.project.exists().then_some(claim.hash)
            };
            if new_hash != Some(claim.hash) {
                updates.entry((claim.owner, directory)).or_default().insert(path, new_hash);
            }
        }
    }
    for ((other_owner, directory), new_hashes) in updates {
        directories.update_claims(&other_owner, directory, |claims| {
            let update_file =
                |(path, hash)| new_hashes.get(&path).copied().unwrap_or(Some(hash)).map(|hash| (path, hash));
            claims.files = std::mem::take(&mut claims.files).into_iter().filter_map(update_file).collect();
            if claims.files.is_empty() && !other_owner.project.exists() {
                *claims = Claims::default();
            }
        })?;
    }
    Ok(())
}
