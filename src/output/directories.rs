//! The output directories of one build: their lists and their locks, shared by all packs.
//!
//! A build waits for locks only at its start, while it holds none. A directory that it needs later,
//! such as one that it creates, is locked without waiting. If that fails, the build is *contended*: it
//! releases everything and starts again. So two builds cannot deadlock.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::{HashMap, HashSet};

use super::list::{FileClaim, OutputList};
use super::locked_directory::LockedDirectory;
use super::output_path::OutputPath;
use super::path_set::is_same_file;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::internal_files::JOURNAL_NAME;
use crate::formats::output_list::{Claims, Owner, read_output_list};
use crate::os;
use crate::parallel::{lock, lock_cooperatively};
use crate::source::InputSet;
use crate::text::show;

#[derive(Clone, Copy)]
pub struct WriteMode {
    /// Lists change in memory only, and no file is touched.
    pub is_dry_run: bool,
    /// A file that would be refused is backed up instead.
    pub is_forced: bool,
}

/// By output directory.
pub type ClaimsByDirectory = BTreeMap<Arc<Path>, Arc<Claims>>;

pub struct OutputDirectories {
    pub mode: WriteMode,
    /// What no action may touch.
    pub inputs: InputSet,
    /// The directories that the manifest names.
    declared: HashSet<PathBuf>,
    state: Mutex<State>,
    commit_mutex: Mutex<()>,
}

#[derive(Default)]
struct State {
    lists: HashMap<PathBuf, OutputList>,
    locked: BTreeMap<PathBuf, LockedDirectory>,
    modified: BTreeSet<PathBuf>,
    /// Covers only the `indexed` directories, which the project outputs to or did. No other list can
    /// cause a deletion.
    directories_by_owner: BTreeMap<Arc<Owner>, BTreeSet<PathBuf>>,
    indexed: HashSet<PathBuf>,
    removed_files: Vec<OutputPath>,
    contended_directory: Option<PathBuf>,
    keeps_journals: bool,
}

impl OutputDirectories {
    pub fn new(mode: WriteMode, declared: HashSet<PathBuf>) -> Self {
        Self {
            mode,
            inputs: InputSet::default(),
            declared,
            state: Mutex::default(),
            commit_mutex: Mutex::default(),
        }
    }

    /// Locks those of `paths` that exist. Returns the first that another build has locked.
    pub fn try_lock_existing<'a>(&self, paths: &'a BTreeSet<PathBuf>) -> Option<&'a Path> {
        let mut state = lock(&self.state);
        // Any other error recurs in the packs that use the directory, and fails only those.
        let is_contended = |path: &&PathBuf| {
            path.is_dir() && state.try_lock(path, self.mode).is_ok_and(|is_locked| !is_locked)
        };
        paths.iter().find(is_contended).map(PathBuf::as_path)
    }

    /// Reads the lists of the declared and the `former` directories.
    pub fn load_lists(&self, former: &[PathBuf]) {
        let mut state = lock(&self.state);
        for directory in self.declared.iter().chain(former) {
            _ = state.index_list(directory);
        }
    }

    /// Creates and locks `directory`, unless this build already holds its lock.
    pub fn acquire(&self, directory: &Path) -> Result<()> {
        let mut state = lock(&self.state);
        if self.mode.is_dry_run || state.locked.contains_key(directory) {
            return Ok(());
        }
        fs::create_dir_all(directory).with_io_context("create the directory", directory)?;
        if state.try_lock(directory, self.mode)? {
            return Ok(());
        }
        state.contended_directory = Some(directory.to_owned());
        Err(Error::new(ErrorKind::OutputBusy, format!("another build is writing in {}", show(directory))))
    }

    pub fn get_contended_directory(&self) -> Option<PathBuf> {
        lock(&self.state).contended_directory.clone()
    }

    /// Whether `error` may only mean that the build has to start again.
    pub fn is_contention(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::OutputBusy && self.get_contended_directory().is_some()
    }

    /// Excludes other packs, which may share loose files, from deciding about files and committing.
    pub fn lock_for_commit(&self) -> MutexGuard<'_, ()> {
        lock_cooperatively(&self.commit_mutex)
    }

    pub fn find_siblings(&self, owner: &Owner) -> Vec<Arc<Owner>> {
        let state = lock(&self.state);
        state.directories_by_owner.keys().filter(|other| other.is_sibling(owner)).cloned().collect()
    }

    /// The claims of `owner` in `main_directory`, in the project's other directories, and in any
    /// directory that those claims name.
    pub fn get_claims(&self, owner: &Owner, main_directory: Option<&Path>) -> Result<ClaimsByDirectory> {
        let mut pending =
            Vec::from_iter(lock(&self.state).directories_by_owner.get(owner).into_iter().flatten().cloned());
        pending.extend(main_directory.map(Path::to_owned));
        let mut claims_by_directory = ClaimsByDirectory::new();
        while let Some(directory) = pending.pop() {
            // Taking the lock recovers from a build that was killed there.
            if directory.join(JOURNAL_NAME).is_file() {
                self.acquire(&directory)?;
            }
            if let Some(claims) = lock(&self.state).index_list(&directory)?.get_claims(owner)
                && claims_by_directory.insert(directory.into(), claims.clone()).is_none()
            {
                // One that has become a link is no longer the directory that was listed.
                pending.extend(
                    claims
                        .directories
                        .iter()
                        .filter(|path| !os::has_symlink(path))
                        .map(|path| os::resolve_path(path)),
                );
            }
        }
        Ok(claims_by_directory)
    }

    /// Every claim on `path`, from the lists in all its ancestors, since output directories can nest.
    pub fn find_file_claims(&self, path: &Path) -> Vec<FileClaim> {
        path.ancestors().skip(1).flat_map(|directory| self.find_claims_in(directory, path)).collect()
    }

    pub fn find_claims_in(&self, directory: &Path, path: &Path) -> Vec<FileClaim> {
        // Another user's unreadable list, far above the outputs, must not stop the build.
        lock(&self.state).load_list(directory).map_or(Vec::new(), |list| list.find_file_claims(path))
    }

    /// `directory` must have been acquired, or the claims be unchanged.
    pub fn set_claims(&self, owner: &Owner, directory: &Path, claims: Claims) -> Result<()> {
        let mut state = lock(&self.state);
        state.load_list(directory)?;
        if state.indexed.contains(directory) {
            state
                .directories_by_owner
                .entry(Arc::new(owner.clone()))
                .or_default()
                .insert(directory.to_owned());
        }
        state.lists.entry(directory.to_owned()).or_default().set_claims(owner, claims);
        state.modified.insert(directory.to_owned());
        Ok(())
    }

    pub fn get_claims_in(&self, owner: &Owner, directory: &Path) -> Result<Arc<Claims>> {
        Ok(lock(&self.state).load_list(directory)?.get_claims(owner).cloned().unwrap_or_default())
    }

    /// Changes the claims of `owner` in `directory` alone.
    pub fn update_claims(
        &self,
        owner: &Owner,
        directory: &Path,
        update: impl FnOnce(&mut Claims),
    ) -> Result<()> {
        let previous = self.get_claims_in(owner, directory)?;
        let mut claims = Claims::clone(&previous);
        update(&mut claims);
        if claims != *previous {
            self.acquire(directory)?;
            self.set_claims(owner, directory, claims)?;
        }
        Ok(())
    }

    pub fn append_to_journal(&self, directory: &Path, text: &str) -> Result<()> {
        self.acquire(directory)?;
        lock(&self.state).locked.get_mut(directory).map_or(Ok(()), |locked| locked.append_to_journal(text))
    }

    /// Leaves the journals for the next build to recover from.
    pub fn keep_journals(&self) {
        lock(&self.state).keeps_journals = true;
    }

    /// Its directories are removed at the end if they are empty. No pack is staging files by then.
    pub fn add_removed_file(&self, file: &OutputPath) {
        lock(&self.state).removed_files.push(file.clone());
    }

    /// Writes the modified lists, and removes the journals. After an error, the journals remain valid.
    pub fn save(&self) -> Result<()> {
        if self.mode.is_dry_run {
            return Ok(());
        }
        let state = &mut *lock(&self.state);
        // A former directory comes first, while the list of a declared one still leads to its journal.
        let mut locked = Vec::from_iter(&mut state.locked);
        locked.sort_by_key(|&(path, _)| (self.declared.contains(path), Reverse(path)));
        for (path, directory) in locked {
            if state.modified.remove(path) {
                directory.write_list(&state.lists[path])?;
            }
            if directory.has_journal() && !state.keeps_journals {
                directory.remove_journal()?;
            }
        }
        for file in state.removed_files.drain(..) {
            self.remove_empty_ancestors(&file);
        }
        Ok(())
    }

    fn remove_empty_ancestors(&self, file: &OutputPath) {
        for directory in file.path.ancestors().skip(1) {
            let is_below = |ancestor: &Path| *ancestor == *file.directory || self.declared.contains(ancestor);
            let is_removable =
                !self.declared.contains(directory) && directory.ancestors().skip(1).any(is_below);
            if !is_removable || fs::remove_dir(directory).is_err() {
                return;
            }
        }
    }
}

impl State {
    fn load_list(&mut self, directory: &Path) -> Result<&OutputList> {
        if !self.lists.contains_key(directory) {
            self.lists.insert(directory.to_owned(), OutputList::new(read_output_list(directory)?.sections));
        }
        Ok(&self.lists[directory])
    }

    fn index_list(&mut self, directory: &Path) -> Result<&OutputList> {
        self.load_list(directory)?;
        let list = &self.lists[directory];
        if self.indexed.insert(directory.to_owned()) {
            for owner in list.owners() {
                self.directories_by_owner.entry(owner.clone()).or_default().insert(directory.to_owned());
            }
        }
        Ok(list)
    }

    /// Returns false if another build holds the lock, or has changed the list since this one read it.
    fn try_lock(&mut self, path: &Path, mode: WriteMode) -> Result<bool> {
        let Some(mut directory) = LockedDirectory::try_acquire(path)? else {
            // A mount, or a file system that ignores case, can give one directory two paths.
            let Some(alias) =
                self.locked.keys().find(|&alias| is_same_file(alias, path) && os::resolve_path(path) == path)
            else {
                return Ok(false);
            };
            let message = format!("the output directories {} and {} are the same", show(alias), show(path));
            return Err(Error::new(ErrorKind::Usage, message).help("spell it one way in the manifest"));
        };
        let parsed = read_output_list(path)?;
        let list = OutputList::new(parsed.sections);
        if self.lists.get(path).is_some_and(|previous| !previous.has_same_claims(&list)) {
            return Ok(false);
        }
        if parsed.has_journal && !mode.is_dry_run {
            directory.recover(&list, &parsed.temporary_files)?;
            let to_output_path = |file| OutputPath { path: file, directory: path.into() };
            self.removed_files.extend(parsed.temporary_files.into_iter().map(to_output_path));
        }
        self.lists.insert(path.to_owned(), list);
        self.locked.insert(path.to_owned(), directory);
        Ok(true)
    }
}
