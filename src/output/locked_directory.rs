//! Exclusive access to one output directory, and the files through which its list is updated.
//!
//! Before a build creates a temporary file or moves an output, it appends that to the journal. Readers
//! take the union of the list and the journal, so after a crash every file is still attributed. The
//! list is written once, when the build ends, and then the journal is removed.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::list::OutputList;
use super::moves::{remove_temporary_path, retry_while_locked};
use crate::error::{IoContext, Result};
use crate::formats::internal_files::{JOURNAL_NAME, OUTPUT_LIST_NAME, TEMPORARY_SUFFIX};
use crate::os::{self, DirectoryLock};

pub struct LockedDirectory {
    path: PathBuf,
    journal: Option<File>,
    _lock: DirectoryLock,
}

impl LockedDirectory {
    /// `None` if another build holds the lock.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let lock = DirectoryLock::try_acquire(path).with_io_context("lock", path)?;
        Ok(lock.map(|lock| Self { path: path.to_owned(), journal: None, _lock: lock }))
    }

    /// Finishes the work of a build that was killed, or that could not delete a temporary file.
    pub fn recover(&mut self, list: &OutputList, temporary_files: &[PathBuf]) -> Result<()> {
        for path in temporary_files {
            // The journal is as untrusted as the list, so no link is followed.
            if !path.parent().is_some_and(os::has_symlink) {
                remove_temporary_path(path).with_io_context("remove", path)?;
            }
        }
        self.write_list(list)?;
        self.remove_journal()
    }

    pub fn append_to_journal(&mut self, text: &str) -> Result<()> {
        let append = || {
            let journal = match &mut self.journal {
                Some(journal) => journal,
                None => self.journal.insert(File::create_new(self.path.join(JOURNAL_NAME))?),
            };
            journal.write_all(text.as_bytes())
        };
        os::with_fault_injection(append).with_io_context("write in", &self.path)
    }

    pub fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    pub fn remove_journal(&mut self) -> Result<()> {
        self.journal = None;
        remove_file(&self.path.join(JOURNAL_NAME))
    }

    /// Replaces the list atomically.
    pub fn write_list(&self, list: &OutputList) -> Result<()> {
        let path = self.path.join(OUTPUT_LIST_NAME);
        let staged_path = self.path.join([OUTPUT_LIST_NAME, TEMPORARY_SUFFIX].concat());
        remove_file(&staged_path)?;
        let Some(text) = list.encode(&self.path) else { return remove_file(&path) };
        os::with_fault_injection(|| os::create_hidden(&staged_path)?.write_all(text.as_bytes()))
            .with_io_context("write", &path)
            .and_then(|()| {
                retry_while_locked(&path, || os::with_fault_injection(|| fs::rename(&staged_path, &path)))
            })
            .inspect_err(|_| _ = fs::remove_file(&staged_path))
    }
}

fn remove_file(path: &Path) -> Result<()> {
    os::ignore_not_found(os::with_fault_injection(|| fs::remove_file(path)))
        .with_io_context("remove", path)?;
    Ok(())
}
