//! Derives a pack's report from its output actions, with the reason for each write.

use std::collections::BTreeSet;

use super::pack_report::{Changes, ExcludedFile, Override, PackReport, Reason, Renamed, Written};
use super::removals::Cleaned;
use crate::cache::{FileRecord, PackRecord};
use crate::content::{ContentTable, TrackedFile};
use crate::manifest::PackSpec;
use crate::output::{Output, OutputAction};
use crate::plan::PackPlan;
use crate::source::{Exclusion, MergedFiles};
use crate::text::printable;
use crate::write::{DataWriter, OutputKind};

/// All contents must be known. The reporter adds the duration.
pub fn create_report(
    spec: &PackSpec,
    actions: &[OutputAction],
    plan: &PackPlan,
    files: &MergedFiles,
    contents: &ContentTable,
    data: &DataWriter,
    previous: Option<&PackRecord>,
) -> PackReport {
    let Cleaned { removed, left, .. } = Cleaned::from_build_actions(actions);
    let mut report = PackReport {
        name: spec.name.clone(),
        files: files.packed.len(),
        loose_files: files.loose.len(),
        excluded: files.exclusions.iter().filter(|exclusion| exclusion.cause.is_automatic()).count(),
        excluded_files: files.exclusions.iter().copied().map(describe_exclusion).collect(),
        bytes_reused: data.reader.reused_byte_count(),
        size: plan.total_size(),
        archives: plan.archives.len(),
        changes: previous.map(|_| find_changes(contents.uncached_files(), contents.removed.iter().copied())),
        files_read: contents.files.iter().filter(|file| file.read_result().is_some()).count(),
        removed,
        left,
        ..PackReport::default()
    };
    if spec.game.needs_vtx_copies {
        let copies = files.all.iter().filter(|file| !file.precedence.is_original);
        report.vtx_copies = copies.map(|file| file.path.clone()).collect();
    }
    for [overridden, replacement] in &files.overrides {
        let path = replacement.path.clone();
        report.overrides.push(Override {
            path,
            winner: replacement.origin.to_string(),
            loser: overridden.origin.to_string(),
        });
    }
    for action in actions {
        let path = action.path().to_owned();
        if action.output().is_some_and(|output| output.kind == OutputKind::DirectoryFile) {
            report.output = path.clone();
        }
        match action {
            OutputAction::Reuse { output, .. } => {
                report.kept += usize::from(matches!(output.kind, OutputKind::Archive(_)))
            }
            OutputAction::Rename { from, .. } => {
                report.kept += 1;
                report.renamed.push(Renamed { from: from.path.clone(), to: path });
            }
            OutputAction::Write { output, .. } if output.kind == OutputKind::Copy => report.copied.push(path),
            OutputAction::Write { output, replaces_file, .. } => {
                let reason = match previous {
                    Some(previous) if has_new_inputs(output, previous) => {
                        explain_inputs(output, plan, contents, data.files)
                    }
                    _ if *replaces_file => Reason::Differs,
                    _ => Reason::Missing,
                };
                report.written.push(Written { path, size: output.size, reason });
            }
            OutputAction::BackUp { backup_path, .. } => {
                report.backups.push(Renamed { from: path, to: backup_path.clone() })
            }
            OutputAction::Delete { .. } | OutputAction::Leave { .. } => {}
        }
    }
    report
}

fn describe_exclusion(exclusion: &Exclusion) -> ExcludedFile {
    ExcludedFile {
        path: exclusion.path.to_path_buf(),
        entry: exclusion.entry.as_ref().map(|entry| printable(entry).into_owned()),
        setting: exclusion.cause.get_setting(),
    }
}

/// Uses the digest that also decided against reuse.
fn has_new_inputs(output: &Output, previous: &PackRecord) -> bool {
    previous.outputs.values().all(|record| record.input_digest != output.record.input_digest)
}

fn explain_inputs(
    output: &Output,
    plan: &PackPlan,
    contents: &ContentTable,
    packed_files: &[&TrackedFile],
) -> Reason {
    let get_archive = |record: &FileRecord| record.location.map(|location| location.slot.archive);
    let removed = contents.removed.iter().copied();
    let changes = if let OutputKind::Archive(index) = output.kind {
        let members =
            plan.archives[usize::from(index.0)].bodies.iter().map(|body| packed_files[body.file_index]);
        // A removed file counts if it shared an archive with one of the members.
        let previous_archives: BTreeSet<_> =
            members.clone().filter_map(|file| get_archive(file.previous?)).collect();
        find_changes(
            members,
            removed
                .filter(|record| get_archive(record).is_some_and(|index| previous_archives.contains(&index))),
        )
    } else {
        let members = contents.uncached_files().filter(|file| !file.source.is_loose());
        find_changes(members, removed.filter(|record| record.location.is_some()))
    };
    if changes.is_empty() { Reason::Layout } else { Reason::Files(changes) }
}

fn find_changes<'a>(
    files: impl Iterator<Item = &'a TrackedFile<'a>>,
    removed: impl Iterator<Item = &'a FileRecord>,
) -> Changes {
    let mut changes =
        Changes { removed: removed.map(|record| record.path.clone()).collect(), ..Changes::default() };
    for file in files {
        match file.previous {
            None => changes.added.push(file.source.path.clone()),
            Some(record) if record.content.hash != file.content().hash => {
                changes.changed.push(record.path.clone())
            }
            Some(_) => {}
        }
    }
    changes
}
