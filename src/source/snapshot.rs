//! The contents of directories, read once and shared by all packs. No pack's rules apply here.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::origin::DiskFile;
use crate::error::{IoContext, Result};
use crate::os::{self, Stamp};

/// The entries of a large directory are divided among threads in chunks of this length.
pub const CHUNK_LENGTH: usize = 512;

/// Listings by their directories' resolved paths.
#[derive(Debug, Default)]
pub struct Snapshot {
    listings: BTreeMap<OsString, Listing>,
}

/// Immutable, so that an unchanged address means unchanged entries.
pub type Listing = Arc<[DirectoryEntry]>;

#[derive(Clone, Debug)]
pub enum DirectoryEntry {
    File(Arc<DiskFile>),
    Directory(Arc<Path>),
    /// A link, a special file, or a file whose stamp could not be read. A pack that selects it
    /// examines it, so that it is an error only in such a pack.
    Other(Arc<Path>),
}

impl DirectoryEntry {
    fn new(path: PathBuf, file_type: FileType, read_stamp: impl FnOnce() -> io::Result<Stamp>) -> Self {
        if file_type.is_dir() {
            Self::Directory(path.into())
        } else if file_type.is_file()
            && let Ok(stamp) = read_stamp()
        {
            Self::File(Arc::new(DiskFile { path: path.into(), stamp }))
        } else {
            Self::Other(path.into())
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::File(file) => &file.path,
            Self::Directory(path) | Self::Other(path) => path,
        }
    }

    pub fn name(&self) -> &OsStr {
        self.path().file_name().unwrap_or_default()
    }
}

impl Snapshot {
    /// Reads `directory` unless it is in the snapshot. A directory that no longer exists is empty.
    pub fn get_or_read(&self, directory: &Path) -> Result<Listing> {
        if let Some(listing) = self.listings.get(directory.as_os_str()) {
            return Ok(listing.clone());
        }
        let entries = os::with_fault_injection(|| fs::read_dir(directory)?.collect::<io::Result<Vec<_>>>());
        let entries = os::ignore_not_found(entries).with_io_context("read", directory)?.unwrap_or_default();
        let read_entry = |entry: &fs::DirEntry| {
            // An exact capacity saves a reallocation for each file.
            let name = entry.file_name();
            let mut path = PathBuf::with_capacity(directory.as_os_str().len() + 1 + name.len());
            path.extend([directory.as_os_str(), &name]);
            match entry.file_type() {
                Ok(file_type) => DirectoryEntry::new(path, file_type, || Stamp::from_entry(entry)),
                Err(_) => DirectoryEntry::Other(path.into()),
            }
        };
        Ok(entries.par_iter().with_min_len(CHUNK_LENGTH).map(read_entry).collect::<Vec<_>>().into())
    }

    pub fn insert(&mut self, directory: &Path, listing: &Listing) {
        if !self.listings.contains_key(directory.as_os_str()) {
            self.listings.insert(directory.into(), listing.clone());
        }
    }

    /// Discards the listings of `path` and of everything below it.
    pub fn invalidate(&mut self, path: &Path) {
        let mut prefix = path.as_os_str().to_owned();
        self.listings.remove(&prefix);
        if path.parent().is_some() {
            prefix.push(MAIN_SEPARATOR_STR);
        }
        while let Some((key, _)) = self.listings.range(prefix.clone()..).next()
            && key.as_encoded_bytes().starts_with(prefix.as_encoded_bytes())
        {
            self.listings.remove(&key.clone());
        }
    }

    /// Reads `changed_paths` again, and none of their siblings.
    pub fn apply_changes(&mut self, changed_paths: &[PathBuf]) {
        for path in changed_paths {
            self.invalidate(path);
        }
        let mut names_by_directory: HashMap<&Path, HashSet<&OsStr>> = HashMap::default();
        for path in changed_paths {
            // Below a directory that has no listing, such as a new one, that directory is what changed.
            let nearest = path.ancestors().find_map(|ancestor| {
                let parent = ancestor.parent()?;
                self.listings.contains_key(parent.as_os_str()).then_some((parent, ancestor.file_name()?))
            });
            if let Some((directory, name)) = nearest {
                names_by_directory.entry(directory).or_default().insert(name);
            }
        }
        for (directory, names) in names_by_directory {
            // After an error, the next selection reads the whole directory.
            if let Some(listing) = self.listings.remove(directory.as_os_str())
                && let Ok(listing) = update_listing(&listing, directory, &names)
            {
                self.insert(directory, &listing);
            }
        }
    }
}

fn update_listing(listing: &Listing, directory: &Path, names: &HashSet<&OsStr>) -> io::Result<Listing> {
    let mut entries: Vec<_> = listing.iter().filter(|entry| !names.contains(entry.name())).cloned().collect();
    for name in names {
        let path = directory.join(name);
        if let Some(file_type) = os::get_exact_file_type(&path)? {
            entries.push(DirectoryEntry::new(path.clone(), file_type, || Stamp::from_path(&path)));
        }
    }
    Ok(entries.into())
}
