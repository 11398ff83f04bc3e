//! Writes entries to their destinations, and never through a link.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;
use twox_hash::XxHash3_64;

use super::destination::Destination;
use super::marker::Marker;
use super::options::{ExtractOptions, Overwrite};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::internal_files::{INTERNAL_PREFIX, TEMPORARY_SUFFIX};
use crate::text::show;
use crate::vpk::entry::Entry;

pub struct ExtractedFile {
    /// False if the file already had the entry's content.
    pub is_written: bool,
    pub has_valid_crc: bool,
}

pub type Outcome<'a> = (&'a Destination<'a>, Result<ExtractedFile>);

pub struct EntryWriter<'a> {
    pub root: &'a Path,
    pub options: &'a ExtractOptions,
    pub marker: &'a Marker,
}

impl EntryWriter<'_> {
    pub fn extract_all<'a>(&self, destinations: &'a [Destination<'a>]) -> Vec<Outcome<'a>> {
        // Threads that create files in one directory contend for its lock, so work is split by directory.
        let mut directories: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for destination in destinations {
            directories.entry(destination.split_path().0).or_default().push(destination);
        }
        let outcomes = directories.par_iter().flat_map(|(directory, destinations)| {
            let directory = create_directories(self.root, directory);
            destinations.par_iter().with_min_len(32).map_init(Vec::new, move |buffer, &destination| {
                let name = destination.split_path().1.to_path_lossy();
                let path = directory.as_ref().map(|directory| directory.join(name)).map_err(Error::clone);
                (destination, path.and_then(|path| self.extract_entry(&destination.entry, &path, buffer)))
            })
        });
        outcomes.collect()
    }

    fn extract_entry(&self, entry: &Entry, path: &Path, buffer: &mut Vec<u8>) -> Result<ExtractedFile> {
        match File::create_new(path) {
            Ok(file) => return self.write_file(entry, file, path, buffer),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(Error::io("create", path, cause)),
        }
        let metadata = fs::symlink_metadata(path).with_io_context("read", path)?;
        let may_be_partial = self.marker.may_be_partial(entry, &metadata);
        if may_be_partial || metadata.is_file() && metadata.len() == entry.size() {
            let (is_prefix, has_valid_crc) = self.compare_file(entry, path, &metadata, buffer)?;
            if is_prefix && may_be_partial {
                return self.replace_file(entry, path, buffer);
            }
            if is_prefix {
                return Ok(ExtractedFile { is_written: false, has_valid_crc });
            }
        }
        if self.options.overwrite == Overwrite::Never {
            return Err(Error::new(ErrorKind::WouldOverwrite, format!("{} exists and differs", show(path)))
                .help("--force replaces the file"));
        }
        self.replace_file(entry, path, buffer)
    }

    /// Returns whether `entry` starts with the bytes at `path`, and whether its CRC is valid.
    fn compare_file(
        &self,
        entry: &Entry,
        path: &Path,
        metadata: &Metadata,
        buffer: &mut Vec<u8>,
    ) -> Result<(bool, bool)> {
        let mut file = File::open(path).with_io_context("read", path)?;
        let mut remaining_size = metadata.len();
        let mut actual = Vec::new();
        let mut is_prefix = true;
        let has_valid_crc = self.stream_entry(entry, buffer, |expected| {
            actual.resize(remaining_size.min(expected.len() as u64) as usize, 0);
            remaining_size -= actual.len() as u64;
            file.read_exact(&mut actual).with_io_context("read", path)?;
            is_prefix &= expected.starts_with(&actual);
            Ok(())
        })?;
        Ok((is_prefix, has_valid_crc))
    }

    /// Writes to a temporary file first, so that a damaged entry leaves `path` intact.
    fn replace_file(&self, entry: &Entry, path: &Path, buffer: &mut Vec<u8>) -> Result<ExtractedFile> {
        // The name is deterministic, so that the next run removes the file that an interrupted one left.
        let name_hash = XxHash3_64::oneshot(path.file_name().unwrap_or_default().as_encoded_bytes());
        let staged_path = path.with_file_name(format!("{INTERNAL_PREFIX}{name_hash:016x}{TEMPORARY_SUFFIX}"));
        let file = File::create_new(&staged_path).or_else(|cause| {
            fs::remove_file(&staged_path).map_err(|_| cause)?;
            File::create_new(&staged_path)
        });
        let extracted =
            self.write_file(entry, file.with_io_context("create", &staged_path)?, &staged_path, buffer)?;
        if let Err(cause) = fs::rename(&staged_path, path) {
            _ = fs::remove_file(&staged_path);
            return Err(Error::io("replace", path, cause));
        }
        Ok(extracted)
    }

    /// Removes `path` on failure.
    fn write_file(
        &self,
        entry: &Entry,
        mut file: File,
        path: &Path,
        buffer: &mut Vec<u8>,
    ) -> Result<ExtractedFile> {
        let result = self
            .stream_entry(entry, buffer, move |chunk| file.write_all(chunk).with_io_context("write", path));
        if result.is_err() {
            _ = fs::remove_file(path);
        }
        Ok(ExtractedFile { is_written: true, has_valid_crc: result? })
    }

    /// Returns whether the CRC is valid. A mismatch is an error unless `ignore_crc` is set.
    fn stream_entry(
        &self,
        entry: &Entry,
        buffer: &mut Vec<u8>,
        on_chunk: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let mut reader = entry.open_unverified()?;
        reader.stream(buffer, on_chunk)?;
        match reader.check_crc() {
            Err(error) if !self.options.ignore_crc => {
                Err(error
                    .help("build or download the pack again, or extract the file as it is with --no-verify"))
            }
            result => Ok(result.is_ok()),
        }
    }
}

/// Creates each level in turn, because a symlink at any level could point outside `root`.
fn create_directories(root: &Path, directory: &[u8]) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for component in directory.split_str("/").filter(|component| !component.is_empty()) {
        path.push(component.to_path_lossy());
        let metadata = fs::symlink_metadata(&path).or_else(|_| ensure_directory(&path));
        if !metadata.with_io_context("create", &path)?.is_dir() {
            let message = format!("{} is a link or a file, not a directory", show(&path));
            return Err(
                Error::new(ErrorKind::WouldOverwrite, message).help("extract into an empty directory")
            );
        }
    }
    Ok(path)
}

fn ensure_directory(path: &Path) -> io::Result<Metadata> {
    match fs::create_dir(path) {
        Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause),
        _ => fs::symlink_metadata(path),
    }
}
