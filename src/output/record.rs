//! Builds the cache's record of a pack, after the commit.

use std::fs::File;

use rayon::prelude::*;

use super::action::{Output, OutputAction};
use crate::cache::{FileRecord, OutputRecord, PackRecord, PackedLocation, StampPolicy, VerifiedStamp};
use crate::content::ContentTable;
use crate::os::Stamp;
use crate::plan::PackPlan;

/// `None` if `previous` is still complete.
pub fn record_pack(
    plan: &PackPlan,
    contents: &ContentTable,
    actions: &[OutputAction],
    previous: Option<&PackRecord>,
    policy: StampPolicy,
) -> Option<PackRecord> {
    let outputs: Vec<_> = actions.iter().filter_map(|action| Some((action.output()?, action))).collect();
    let is_recorded = |&(output, action): &(&Output, &OutputAction)| {
        let record = previous.and_then(|previous| previous.outputs.get(&output.file.path));
        get_unchanged_stamp(action, policy).is_some() && record.is_some_and(|record| *record == output.record)
    };
    if previous.is_some_and(|previous| previous.outputs.values().len() == outputs.len())
        && outputs.iter().all(is_recorded)
        && !contents.needs_cache_update(policy)
    {
        return None;
    }

    let preload_offsets = plan.tree.get_preload_offsets(&plan.header);
    let mut locations = plan
        .slots
        .iter()
        .zip(preload_offsets)
        .map(|(&slot, preload_offset)| PackedLocation { slot, preload_offset });
    let files = contents.files.iter().map(|file| FileRecord {
        path: file.source.path.clone(),
        fingerprint: file.get_reliable_fingerprint(policy),
        content: *file.content(),
        location: if file.source.is_loose() { None } else { locations.next() },
    });
    let output_records = outputs.par_iter().map(|&(output, action)| {
        let verified_stamp = get_unchanged_stamp(action, policy).or_else(|| verify_stamp(action, policy));
        (&*output.file.path, OutputRecord { verified_stamp, ..output.record.clone() })
    });
    Some(PackRecord {
        files: files.collect(),
        outputs: output_records.collect::<Vec<_>>().into_iter().collect(),
        head_size: plan.header.tree().end as u32,
        signing_key_id: contents.signing_key_id,
    })
}

fn get_unchanged_stamp(action: &OutputAction, policy: StampPolicy) -> Option<VerifiedStamp> {
    let OutputAction::Reuse { output, stamp } = action else { return None };
    output.record.verified_stamp.filter(|verified| policy.is_intact(verified, stamp))
}

/// `None` if the file changed after its bytes were checked, or could change without a new stamp.
fn verify_stamp(action: &OutputAction, policy: StampPolicy) -> Option<VerifiedStamp> {
    let (OutputAction::Reuse { output, stamp: checked }
    | OutputAction::Rename { output, stamp: checked, .. }
    | OutputAction::Write { output, stamp: checked, .. }) = action
    else {
        return None;
    };
    let path = &output.file.path;
    let stamp = Stamp::from_path(path).ok()?;
    let detects_writes =
        checked.modified < checked.changed || checked.is_outside_racy_window(policy.start_time);
    if !detects_writes || !stamp.is_same_file(checked) {
        return None;
    }
    // If the boot id changed, `sync_all` has no dirty pages; `boot_id: None` skips later verification.
    let is_from_earlier_boot =
        output.record.verified_stamp.is_some_and(|verified| verified.boot_id != Some(policy.boot_id));
    let is_durable = is_from_earlier_boot
        && File::options().write(true).open(path).and_then(|file| file.sync_all()).is_ok();
    Some(VerifiedStamp { stamp, boot_id: (!is_durable).then_some(policy.boot_id) })
}
