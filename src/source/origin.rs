//! Where a source's bytes are, and how to read them.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use twox_hash::{XxHash3_64, XxHash3_128};

use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::os::{self, Stamp};
use crate::text::show;
use crate::vpk::{Entry, EntryReader, Pack, ReadAt};

#[derive(Clone, Debug)]
pub enum Origin {
    Disk(Arc<DiskFile>),
    Pack(Arc<PackedFile>),
    Memory(Arc<Vec<u8>>),
}

#[derive(Debug)]
pub struct DiskFile {
    pub path: Box<Path>,
    pub stamp: Stamp,
}

#[derive(Debug)]
pub struct PackedFile {
    pub pack: Arc<Pack>,
    pub entry_index: usize,
    /// The stamp of the archive that holds the entry's body.
    pub stamp: Stamp,
    pub verifies_crc: bool,
}

/// Identifies one version of a source without reading from disk: equal fingerprints mean equal content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint([u8; 16]);

impl PackedFile {
    fn entry(&self) -> Entry<'_> {
        self.pack.entry_at(self.entry_index)
    }
}

impl Origin {
    pub fn size(&self) -> u64 {
        match self {
            Self::Disk(file) => file.stamp.size,
            Self::Pack(file) => file.entry().size(),
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// The stamp that the fingerprint relies on. `None` if the fingerprint is a hash of the content.
    pub fn stamp(&self) -> Option<&Stamp> {
        match self {
            Self::Disk(file) => Some(&file.stamp),
            Self::Pack(file) => Some(&file.stamp),
            Self::Memory(_) => None,
        }
    }

    pub fn compute_fingerprint(&self) -> Fingerprint {
        let hash_stamp = |stamp: &Stamp, seed: u64| {
            let fields = [
                stamp.size,
                stamp.modified.0 as u64,
                stamp.changed.0 as u64,
                stamp.id,
                stamp.sequence_number,
                self.size(),
            ];
            XxHash3_128::oneshot_with_seed(seed, fields.map(u64::to_le_bytes).as_flattened())
        };
        let hash = match self {
            // The path distinguishes files on volumes that have no file ids.
            Self::Disk(file) => {
                hash_stamp(&file.stamp, XxHash3_64::oneshot(file.path.as_os_str().as_encoded_bytes()))
            }
            // The archive's stamp does not cover what the directory file stores.
            Self::Pack(file) => {
                let entry = file.entry();
                let seed = u64::from(entry.crc()) << 32 | u64::from(entry.slot().offset);
                // Content that was read without verification must be read again with it.
                hash_stamp(
                    &file.stamp,
                    XxHash3_64::oneshot_with_seed(seed, entry.preload()) ^ u64::from(file.verifies_crc),
                )
            }
            Self::Memory(bytes) => XxHash3_128::oneshot(bytes),
        };
        Fingerprint(hash.to_le_bytes())
    }

    pub fn open(&self) -> Result<OpenSource<'_>> {
        let handle = match self {
            Self::Disk(file) => {
                let handle = os::with_fault_injection(|| File::open(&file.path));
                Handle::Disk(handle.map_err(|cause| self.to_read_error(cause))?, file.stamp)
            }
            Self::Pack(file) => Handle::Pack(Box::new(file.entry().open()?), file),
            Self::Memory(bytes) => Handle::Memory(bytes),
        };
        Ok(OpenSource { origin: self, handle })
    }

    pub fn to_changed_error(&self) -> Error {
        self.to_transient_error("changed while it was being read")
    }

    fn to_transient_error(&self, cause: &str) -> Error {
        Error::new(ErrorKind::SourceChanged, format!("{self} {cause}"))
            .help("wait for the program that is writing it, then build again")
    }

    fn to_read_error(&self, cause: io::Error) -> Error {
        use io::ErrorKind::*;
        match (cause.kind(), self) {
            (NotFound | NotADirectory | IsADirectory, _) => {
                self.to_transient_error("disappeared while it was being packed")
            }
            (UnexpectedEof, _) => self.to_changed_error(),
            (_, Self::Disk(file)) if !os::is_sharing_violation(&cause, &file.path) => {
                Error::io("read", &file.path, cause)
            }
            _ => self.to_transient_error("is locked by another program"),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Disk(file) => f.write_str(&show(&file.path)),
            Self::Pack(file) => write!(f, "{} in {}", file.entry(), show(file.pack.path())),
            Self::Memory(bytes) => write!(f, "{} bytes in memory", bytes.len()),
        }
    }
}

pub struct OpenSource<'a> {
    origin: &'a Origin,
    handle: Handle<'a>,
}

enum Handle<'a> {
    /// With the stamp that the scan saw.
    Disk(File, Stamp),
    Pack(Box<EntryReader<'a>>, &'a PackedFile),
    Memory(&'a Vec<u8>),
}

impl OpenSource<'_> {
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let file: &dyn ReadAt = match &self.handle {
            Handle::Pack(reader, _) => return reader.read_at(offset, buffer),
            Handle::Disk(file, _) => file,
            Handle::Memory(bytes) => *bytes,
        };
        os::with_fault_injection(|| file.read_at(offset, buffer))
            .map_err(|cause| self.origin.to_read_error(cause))
    }

    /// Fails unless the bytes that were read, whose CRC is `crc`, belong to the version that was scanned.
    pub fn close(self, crc: u32) -> Result<()> {
        match self.handle {
            Handle::Disk(file, scanned_stamp) => match Stamp::from_file(&file) {
                Ok(stamp) if stamp == scanned_stamp => Ok(()),
                Ok(_) => Err(self.origin.to_changed_error()),
                Err(cause) => Err(self.origin.to_read_error(cause)),
            },
            Handle::Pack(_, file) if file.verifies_crc => file.entry().check_crc(crc).map_err(|error| {
                error.help(
                    "get the pack again or, if it was edited on purpose, set `verify = false` on the source",
                )
            }),
            Handle::Pack(..) | Handle::Memory(_) => Ok(()),
        }
    }
}

/// Fails unless `path` is a regular file.
pub fn read_stamp(path: &Path) -> Result<Stamp> {
    if !path.metadata().with_io_context("read", path)?.is_file() {
        return Err(Error::new(ErrorKind::Source, format!("{} is not a file", show(path)))
            .help("name each file by itself, or make the directory a source"));
    }
    Stamp::from_path(path).with_io_context("read", path)
}
