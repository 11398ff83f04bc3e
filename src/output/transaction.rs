//! Replaces one owner's outputs so that a failure leaves the old ones intact.
//!
//! 1. Each new file is staged beside its output, under a temporary name that no game mounts.
//! 2. The new claims go into the journals.
//! 3. Each old file moves to a temporary name or to the backup directory, the directory file first.
//! 4. Each new file moves to its path, the directory file last.
//! 5. Dropping the transaction deletes the temporary files.
//!
//! So a directory file is never beside archives that are not its own.

use std::fs::{self, File};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use foldhash::HashSet;
use rayon::prelude::*;

use super::action::OutputAction;
use super::claims::{find_changed_claims, update_other_claims};
use super::directories::{ClaimsByDirectory, OutputDirectories};
use super::moves::{Move, apply_moves, remove_temporary_path, retry_while_locked};
use super::output_path::OutputPath;
use super::preserved_pack::with_preserved_pack;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::internal_files::{INTERNAL_PREFIX, TEMPORARY_SUFFIX};
use crate::formats::output_list::{Claims, Owner, encode_section, encode_temporary_file};
use crate::manifest::PackSpec;
use crate::os::{self, FileTime, Stamp};
use crate::parallel::lock;
use crate::text::show;
use crate::vpk::names;
use crate::write::OutputKind;

const MIN_PREALLOCATED_SIZE: u64 = 1 << 20;

pub struct Transaction<'a> {
    pub directories: &'a OutputDirectories,
    pub owner: &'a Owner,
    /// The claims of `owner` before the transaction.
    claims: ClaimsByDirectory,
    /// The pack's `output`, if it is being built. The list beside it names the owner's other directories.
    pack_output: Option<PathBuf>,
    keeps_existing_entries: bool,
    journaled_directories: Mutex<HashSet<Arc<Path>>>,
    temporary_files: Mutex<Vec<PathBuf>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CommitOrder {
    OldDirectoryFile,
    Other,
    NewDirectoryFile,
}

impl<'a> Transaction<'a> {
    pub fn begin(
        directories: &'a OutputDirectories,
        owner: &'a Owner,
        pack: Option<&PackSpec>,
    ) -> Result<Self> {
        let pack_output = pack.map(|pack| os::resolve_parent(&pack.output));
        Ok(Self {
            directories,
            owner,
            claims: directories.get_claims(owner, pack_output.as_deref().and_then(Path::parent))?,
            pack_output,
            keeps_existing_entries: pack.is_some_and(PackSpec::keeps_existing_entries),
            journaled_directories: Mutex::default(),
            temporary_files: Mutex::default(),
        })
    }

    fn main_directory(&self) -> Option<&Path> {
        self.pack_output.as_deref()?.parent()
    }

    /// Whether the list in `directory` would name files of this owner, if there has been a build.
    pub fn may_have_lost_list(&self, directory: &Path) -> bool {
        let main_claims = self.main_directory().and_then(|main_directory| self.claims.get(main_directory));
        !self.claims.contains_key(directory)
            && main_claims.is_none_or(|claims| claims.directories.contains(directory))
    }

    pub fn claimed_files(&self) -> impl Iterator<Item = OutputPath> {
        self.claims.iter().flat_map(|(directory, claims)| {
            claims
                .files
                .iter()
                .map(|(path, _)| OutputPath { path: path.clone(), directory: directory.clone() })
        })
    }

    /// Creates the file that the commit will move to `output`.
    pub fn stage_file(&self, output: &OutputPath, size: u64) -> Result<(File, PathBuf)> {
        self.directories.acquire(&output.directory)?;
        // Finding a game's lock now saves writing files that could not be committed.
        for path in self.pack_output.iter().chain([&output.path]) {
            retry_while_locked(path, || os::check_replaceable(path))?;
        }
        let parent = output.path.parent().unwrap_or(&output.directory);
        let mut staging_directory = parent;
        if !parent.is_dir() && fs::create_dir_all(parent).is_err() {
            // A file may be where the commit will create a directory.
            staging_directory = parent.ancestors().find(|ancestor| ancestor.is_dir()).unwrap_or(parent);
        }
        let path = self.reserve_temporary_path(staging_directory, &output.directory)?;
        let file =
            os::with_fault_injection(|| File::create_new(&path)).with_io_context("write", &output.path)?;
        if size >= MIN_PREALLOCATED_SIZE {
            os::preallocate(&file, size);
        }
        Ok((file, path))
    }

    fn reserve_temporary_path(&self, parent: &Path, output_directory: &Arc<Path>) -> Result<PathBuf> {
        // Builds with nested output directories hold different locks, so names are unique to a process.
        static NEXT_ID: LazyLock<AtomicU64> =
            LazyLock::new(|| (FileTime::now().0 as u64 ^ u64::from(std::process::id()) << 40).into());
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let path = parent.join(format!("{INTERNAL_PREFIX}{id:016x}{TEMPORARY_SUFFIX}"));
        self.append_to_journal(output_directory, &encode_temporary_file(&path, output_directory))?;
        lock(&self.temporary_files).push(path.clone());
        Ok(path)
    }

    fn append_to_journal(&self, directory: &Arc<Path>, text: &str) -> Result<()> {
        // The next build must find this journal even if the manifest no longer names its directory.
        if let Some(main_directory) = self.main_directory()
            && **directory != *main_directory
            && let mut journaled_directories = lock(&self.journaled_directories)
            && journaled_directories.insert(directory.clone())
        {
            let claims = Claims { directories: [directory.to_path_buf()].into(), ..Claims::default() };
            self.directories
                .append_to_journal(main_directory, &encode_section(self.owner, &claims, main_directory))?;
        }
        self.directories.append_to_journal(directory, text)
    }

    pub fn commit(&self, actions: &[OutputAction]) -> Result<()> {
        let changed_claims =
            find_changed_claims(actions, &self.claims, self.main_directory(), &self.directories.inputs);
        for directory in changed_claims.keys() {
            self.directories.acquire(directory)?;
        }
        validate_kept_pack_files(actions)?;
        let has_moves = actions.iter().any(|action| action.is_installation() || action.is_removal());
        if has_moves && !self.directories.mode.is_dry_run {
            for (directory, claims) in &changed_claims {
                self.append_to_journal(directory, &encode_section(self.owner, claims, directory))?;
            }
            match &self.pack_output {
                Some(output) if self.keeps_existing_entries => {
                    with_preserved_pack(output, || self.move_files(actions))?
                }
                _ => self.move_files(actions)?,
            }
        }
        if changed_claims.is_empty() {
            return Ok(());
        }
        for (directory, claims) in changed_claims {
            self.directories.set_claims(self.owner, &directory, claims)?;
        }
        update_other_claims(actions, self.owner, self.directories)
    }

    fn move_files(&self, actions: &[OutputAction]) -> Result<()> {
        let reserve_sibling = |file: &OutputPath| {
            self.reserve_temporary_path(file.path.parent().unwrap_or(&file.directory), &file.directory)
        };
        let mut removals = Vec::new();
        let mut installations = Vec::new();
        let mut paths_to_delete = Vec::new();
        // The sort is stable, so a replaced file system directory still moves after its contents.
        let mut actions: Vec<_> = actions.iter().collect();
        actions.sort_by_cached_key(|action| get_commit_order(action));
        for action in actions {
            let output_path = action.path();
            let create_move = |from: &Path, to: &Path| Move { from: from.into(), to: to.into(), output_path };
            match action {
                OutputAction::Write { staged_path, .. } => {
                    installations.push(create_move(staged_path, output_path))
                }
                // Two steps, since archives can exchange their names.
                OutputAction::Rename { from, .. } => {
                    let temporary_path = reserve_sibling(from)?;
                    removals
                        .push(Move { output_path: &from.path, ..create_move(&from.path, &temporary_path) });
                    installations.push(create_move(&temporary_path, output_path));
                }
                OutputAction::BackUp { file, backup_path } => {
                    self.directories.acquire(&file.directory)?;
                    removals.push(create_move(output_path, backup_path));
                }
                OutputAction::Delete { file, .. } => {
                    let temporary_path = reserve_sibling(file)?;
                    removals.push(create_move(output_path, &temporary_path));
                    paths_to_delete.push(temporary_path);
                }
                OutputAction::Reuse { .. } | OutputAction::Leave { .. } => {}
            }
            if action.is_removal() {
                self.directories.add_removed_file(action.file());
            }
        }
        match apply_moves(&Vec::from_iter(removals.into_iter().chain(installations))) {
            Ok(()) => *lock(&self.temporary_files) = paths_to_delete,
            Err(failure) if failure.is_undone => return Err(failure.error),
            Err(failure) => {
                self.directories.keep_journals();
                return Err(failure
                    .error
                    .note("the old outputs could not be restored; the next build repairs them"));
            }
        }
        Ok(())
    }
}

/// Pack files are reconciled outside the commit lock, so another pack may have removed one as stale since.
fn validate_kept_pack_files(actions: &[OutputAction]) -> Result<()> {
    for action in actions {
        let (path, stamp) = match action {
            OutputAction::Reuse { output, stamp } if output.kind != OutputKind::Copy => {
                (&output.file.path, stamp)
            }
            OutputAction::Rename { from, stamp, .. } => (&from.path, stamp),
            _ => continue,
        };
        if !Stamp::from_path(path).is_ok_and(|current| current.is_same_file(stamp)) {
            let message = format!("the output {} changed during the build", show(path));
            return Err(
                Error::new(ErrorKind::SourceChanged, message).help("wait for the program that is writing it")
            );
        }
    }
    Ok(())
}

fn get_commit_order(action: &OutputAction) -> CommitOrder {
    let path = action.path();
    let is_archive =
        names::parse_archive_name(path.file_name().unwrap_or_default().as_encoded_bytes()).is_some();
    match action.output() {
        None if names::has_vpk_extension(path) && !is_archive && path.is_file() => {
            CommitOrder::OldDirectoryFile
        }
        Some(output) if output.kind == OutputKind::DirectoryFile => CommitOrder::NewDirectoryFile,
        _ => CommitOrder::Other,
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let paths = mem::take(&mut *lock(&self.temporary_files));
        let results: Vec<_> = paths.par_iter().map(|path| remove_temporary_path(path)).collect();
        if results.iter().any(Result::is_err) {
            self.directories.keep_journals();
        }
    }
}
