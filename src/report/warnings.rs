//! Warns of the output actions that a user may not expect.

use super::removals::Cleaned;
use crate::error::{Diagnostic, truncate_notes};
use crate::formats::output_list::describe_project;
use crate::output::OutputAction;
use crate::text::{counted, show};

pub fn create_warnings(pack: &str, actions: &[OutputAction], is_dry_run: bool) -> Vec<Diagnostic> {
    let mut backups = Vec::new();
    let mut shared_files = Vec::new();
    for action in actions {
        match action {
            OutputAction::BackUp { file, backup_path } => {
                backups.push(format!("{} -> {}", show(&file.path), show(backup_path)));
            }
            OutputAction::Delete { file, other_project: Some(project) } if project.exists() => {
                shared_files.push(format!("{}: {}", show(&file.path), describe_project(project)));
            }
            _ => {}
        }
    }
    let Cleaned { left, left_reasons, .. } = Cleaned::from_build_actions(actions);
    let left =
        left.iter().zip(left_reasons).map(|(path, reason)| format!("{}: {reason}", show(path))).collect();

    let mut warnings = Vec::new();
    let mut add_warning =
        |notes: Vec<String>, [past_tense, infinitive]: [&str; 2], clause: &str, help: &str| {
            if !notes.is_empty() {
                let verb = if is_dry_run { format!("would {infinitive}") } else { past_tense.to_owned() };
                let message = format!("{pack} {verb} {} that {clause}", counted(notes.len(), "file"));
                let notes = truncate_notes(notes.into_iter());
                warnings.push(Diagnostic {
                    message,
                    notes,
                    help: Some(help.to_owned()),
                    ..Diagnostic::default()
                });
            }
        };
    add_warning(
        backups,
        ["backed up", "back up"],
        "it did not write, or that someone edited",
        "vpkbuild never deletes a backup, so delete it if you do not need it",
    );
    add_warning(
        shared_files,
        ["replaced", "replace"],
        "another project also outputs",
        "if that project needs other bytes, give one of the two another `to` or `output`",
    );
    add_warning(left, ["left", "leave"], "it no longer outputs", "delete it yourself if you do not need it");
    warnings
}
