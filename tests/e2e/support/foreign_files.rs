//! Tracks the files below `dist` whose bytes vpkbuild did not write.

use super::command::CommandOutput;
use super::file_map::{FileMap, assert_same_files};
use super::project::TestProject;

#[derive(Default)]
pub struct ForeignFiles {
    /// Files at paths that no build outputs to. They must never move.
    unrelated: FileMap,
    /// Outputs edited since the last check. Each must stay in place or be backed up.
    edited: FileMap,
    /// The backups at the last check.
    backups: FileMap,
}

impl ForeignFiles {
    /// `path` is relative to `dist`.
    pub fn add_unrelated(&mut self, project: &TestProject, path: &str) {
        project.write_file(format!("dist/{path}"), path);
        self.unrelated.insert(path.into(), path.into());
    }

    /// The paths from `dist` of the outputs that are not empty and still have vpkbuild's bytes.
    pub fn list_unedited_outputs(&self, project: &TestProject) -> Vec<String> {
        let mut files = project.read_outputs();
        files.retain(|path, bytes| {
            !bytes.is_empty() && !self.unrelated.contains_key(path) && !self.edited.contains_key(path)
        });
        files.into_keys().collect()
    }

    /// Flips the last byte of `path`, which is relative to `dist`.
    pub fn edit_output(&mut self, project: &TestProject, path: &str) {
        let output = format!("dist/{path}");
        project.flip_byte(&output, project.read_file(&output).len() - 1);
        self.edited.insert(path.into(), project.read_file(&output));
    }

    /// An edited output that `clean` or a build has left is no longer listed, so a later build refuses it.
    pub fn is_refusal_of_edit(&self, output: &CommandOutput) -> bool {
        let stderr = output.stderr.replace('\\', "/");
        self.edited
            .keys()
            .any(|path| stderr.contains(&format!("dist/{path} exists, and no output list has it")))
    }

    /// Asserts that `dist` holds `expected` and the foreign files, and that only edited outputs were backed up.
    /// Deletes the edited outputs that were left as stale, since they would block a later build.
    #[track_caller]
    pub fn assert_outputs_equal(&mut self, project: &TestProject, mut expected: FileMap) {
        let mut new_backups = project.read_backups();
        for (path, bytes) in &self.backups {
            assert!(new_backups.remove(path).as_ref() == Some(bytes), "the backup {path} changed");
        }
        for (path, bytes) in std::mem::take(&mut self.edited) {
            let name = path.rsplit('/').next().unwrap();
            let backup =
                new_backups.iter().find(|(backup, content)| backup.ends_with(name) && **content == bytes);
            if let Some(backup_path) = backup.map(|(backup_path, _)| backup_path.clone()) {
                new_backups.remove(&backup_path);
            } else {
                let output = format!("dist/{path}");
                assert!(
                    project.has_path(&output) && project.read_file(&output) == bytes,
                    "the edit of {output} was lost"
                );
                project.remove_path(&output);
            }
        }
        assert_eq!(Vec::from_iter(new_backups.into_keys()), [""; 0], "unexpected backups");
        self.backups = project.read_backups();

        expected.extend(self.unrelated.clone());
        assert_same_files(&project.read_output_state(), &expected);
    }
}
