//! A cache file is `FORMAT`, a checksum, and a value in postcard.
//!
//! Any defect in it is only a cache miss, so it is overwritten in place and never synced.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::{XxHash3_64, XxHash3_128};

use crate::error::{IoContext, Result};
use crate::formats::internal_files::{CACHE_GITIGNORE, INTERNAL_PREFIX};
use crate::os;

/// The number changes with the records. A release may check contents differently, so it is included too.
const FORMAT: &[u8] = concat!("vpkbuild cache 3 ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();
const CHECKSUM_SIZE: usize = 16;
const MAX_SIZE: u64 = 2 << 30;

#[derive(Clone, Copy)]
pub enum CacheKind {
    /// A `PackRecord`.
    Pack,
    /// The directories that a manifest has output to.
    OutputDirectories,
}

#[derive(Debug)]
pub struct CacheFile {
    directory: PathBuf,
    path: PathBuf,
}

impl CacheFile {
    pub fn new(directory: &Path, kind: CacheKind, key: &[u8]) -> Self {
        let extension = match kind {
            CacheKind::Pack => "cache",
            CacheKind::OutputDirectories => "directories",
        };
        let name = format!("{INTERNAL_PREFIX}{:016x}.{extension}", XxHash3_64::oneshot(key));
        Self { directory: directory.to_owned(), path: directory.join(name) }
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let read = || {
            let metadata = self.path.metadata()?;
            if !metadata.is_file() || metadata.len() > MAX_SIZE {
                return Err(io::ErrorKind::InvalidData.into());
            }
            fs::read(&self.path)
        };
        let value = os::with_fault_injection(read).ok().and_then(|bytes| decode(&bytes));
        if value.is_none() {
            tracing::debug!("a cache file is missing, damaged, or from another release");
        }
        value
    }

    pub fn save(&self, value: &impl Serialize) -> Result<()> {
        // An existing directory may hold files that the user keeps in Git.
        if !self.directory.exists() {
            fs::create_dir_all(&self.directory).with_io_context("create", &self.directory)?;
            fs::write(self.directory.join(".gitignore"), CACHE_GITIGNORE)
                .with_io_context("write in", &self.directory)?;
        }
        let write = || {
            let bytes = encode(value)?;
            // Truncating first would make ext4 flush the file on close.
            let file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
            os::with_fault_injection(|| os::write_at(&file, 0, &bytes))?;
            os::with_fault_injection(|| file.set_len(bytes.len() as u64))
        };
        write().with_io_context("write", &self.path)
    }

    /// Also removes the directory, if vpkbuild created it and this was its last cache file.
    pub fn remove(&self) -> Result<()> {
        os::ignore_not_found(fs::remove_file(&self.path)).with_io_context("remove", &self.path)?;
        let gitignore = self.directory.join(".gitignore");
        if fs::read_dir(&self.directory).is_ok_and(|entries| entries.take(2).count() == 1)
            && fs::read(&gitignore).is_ok_and(|text| text == CACHE_GITIGNORE.as_bytes())
        {
            fs::remove_file(&gitignore).with_io_context("remove", &gitignore)?;
            fs::remove_dir(&self.directory).with_io_context("remove", &self.directory)?;
        }
        Ok(())
    }
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = [FORMAT, &[0; CHECKSUM_SIZE]].concat();
    postcard::to_extend(value, &mut bytes).map_err(io::Error::other)?;
    let (checksum, body) = bytes[FORMAT.len()..].split_at_mut(CHECKSUM_SIZE);
    checksum.copy_from_slice(&XxHash3_128::oneshot(body).to_le_bytes());
    Ok(bytes)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (checksum, body) = bytes.strip_prefix(FORMAT)?.split_at_checked(CHECKSUM_SIZE)?;
    if checksum != XxHash3_128::oneshot(body).to_le_bytes() {
        return None;
    }
    postcard::from_bytes(body).ok()
}
