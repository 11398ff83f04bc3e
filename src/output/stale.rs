//! Decides about a listed file that its owner no longer produces.

use super::action::{LeaveReason, OutputAction};
use super::inventory::Inventory;
use super::output_path::OutputPath;
use super::path_set::PathSet;
use super::transaction::Transaction;
use crate::error::Result;
use crate::os;

/// `None` if `file` no longer exists, or links to one of `current_outputs`.
pub fn resolve_stale_file(
    file: OutputPath,
    current_outputs: &PathSet,
    inventory: Inventory,
    transaction: &Transaction,
) -> Result<Option<OutputAction>> {
    let Transaction { directories, owner, .. } = *transaction;
    let (own_claims, other_claims): (Vec<_>, Vec<_>) =
        directories.find_file_claims(&file.path).into_iter().partition(|claim| *claim.owner == *owner);
    let Some(own_claim) = own_claims.first().filter(|_| file.path.is_file()) else { return Ok(None) };
    let reason = if os::has_symlink(&file.path) {
        if current_outputs.contains(&os::resolve_path(&file.path)) {
            return Ok(None);
        }
        LeaveReason::Link
    } else if directories.inputs.contains_existing(&file.path, &file.directory) {
        LeaveReason::Input
    } else {
        let hash = inventory.get_hash(&file.path)?;
        let is_unmodified = own_claims.iter().any(|claim| claim.hash == hash);
        // After a kill, another pack can still list bytes that this one has replaced.
        match other_claims.iter().find(|claim| claim.hash == hash || !is_unmodified) {
            Some(claim) if claim.owner.project == owner.project => {
                LeaveReason::OtherPack(claim.owner.pack.clone())
            }
            Some(claim) => LeaveReason::OtherProject(claim.owner.project.clone()),
            None if is_unmodified => return Ok(Some(OutputAction::Delete { file, other_project: None })),
            None => LeaveReason::Modified(own_claim.hash),
        }
    };
    Ok(Some(OutputAction::Leave { file, reason }))
}
