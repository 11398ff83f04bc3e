//! Reports the files that were deleted or left.

use std::path::PathBuf;

use foldhash::HashSet;
use serde::Serialize;

use crate::formats::output_list::describe_project;
use crate::output::{LeaveReason, OutputAction};
use crate::text::{serialize_paths, show};

/// The outcome of [`Project::clean`](crate::Project::clean).
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cleaned {
    /// The outputs that were removed.
    #[serde(serialize_with = "serialize_paths")]
    pub removed: Vec<PathBuf>,
    /// The files that have an output's name, but that this project did not write or does not own alone.
    #[serde(serialize_with = "serialize_paths")]
    pub left: Vec<PathBuf>,
    /// Why each of `left` was not removed.
    pub left_reasons: Vec<String>,
}

impl Cleaned {
    /// For a build, which does not name a file that another of its packs will keep or delete.
    pub(crate) fn from_build_actions(actions: &[OutputAction]) -> Self {
        let is_reported = |action: &&OutputAction| {
            !matches!(action, OutputAction::Leave { reason: LeaveReason::OtherPack(_), .. })
        };
        Self::from_actions(actions.iter().filter(is_reported))
    }

    pub(crate) fn from_actions<'a>(actions: impl Iterator<Item = &'a OutputAction> + Clone) -> Self {
        let get_paths = |filter: fn(&OutputAction) -> bool| -> HashSet<_> {
            actions.clone().filter(|action| filter(action)).map(|action| action.path().as_os_str()).collect()
        };
        let installed_paths = get_paths(OutputAction::is_installation);
        let mut handled_paths = get_paths(OutputAction::is_removal);
        let mut cleaned = Self::default();
        for action in actions {
            let path = action.path();
            match action {
                OutputAction::Delete { .. } if !installed_paths.contains(path.as_os_str()) => {
                    cleaned.removed.push(path.into())
                }
                // Of several packs that share a file, the last one deletes it.
                OutputAction::Leave { reason, .. } if handled_paths.insert(path.as_os_str()) => {
                    cleaned.left.push(path.into());
                    cleaned.left_reasons.push(describe_reason(reason));
                }
                _ => {}
            }
        }
        cleaned
    }
}

fn describe_reason(reason: &LeaveReason) -> String {
    match reason {
        LeaveReason::Modified(_) => "it was modified after the build".to_owned(),
        LeaveReason::OtherPack(name) => format!("pack `{}` also outputs it", show(name.as_ref())),
        LeaveReason::OtherProject(project) => format!("{} also outputs it", describe_project(project)),
        LeaveReason::Input => "it is now an input".to_owned(),
        LeaveReason::Link => "its path now goes through a link".to_owned(),
        LeaveReason::Unlisted => "no output list has it as this project's".to_owned(),
    }
}
