//! Migrates release 0.1.0's list of loose files into the output lists.
//!
//! That list is `.NAME.vpk.loose` beside the pack. Each line is a BLAKE3 in hex, two spaces, and a path
//! from the pack's directory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::directories::OutputDirectories;
use crate::error::{IoContext, Result};
use crate::formats::output_list::{OutputHash, Owner, decode_path};
use crate::manifest::PackSpec;
use crate::vpk::names;
use crate::write::hash_file;

/// Listed for a copy that has been edited, whose original bytes can no longer be hashed.
const UNKNOWN_HASH: OutputHash = OutputHash(u128::MAX);

pub fn get_loose_list_path(spec: &PackSpec) -> PathBuf {
    let name = [b".", names::get_stem(&spec.output), b".vpk.loose"].concat();
    spec.output.with_file_name(name.to_os_str_lossy())
}

pub fn migrate_loose_list(spec: &PackSpec, owner: &Owner, directories: &OutputDirectories) -> Result<()> {
    let list_path = get_loose_list_path(spec);
    if !list_path.is_file() {
        return Ok(());
    }
    let main_directory = spec.output_directory();
    directories.acquire(main_directory)?;
    let text = fs::read(&list_path).with_io_context("read", &list_path)?;
    let mut files_by_directory: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
    for (hash, path) in text.lines().filter_map(|line| line.split_once_str("  ")) {
        let path = decode_path(path, main_directory);
        // The list is untrusted, so it counts only inside the directories that the manifest names.
        let loose_directories = spec.loose.values.iter().map(|to| to.path.as_path());
        let containing =
            loose_directories.chain([main_directory]).filter(|directory| path.starts_with(directory));
        if let Some(directory) = containing.max()
            && let Ok(hash) = blake3::Hash::from_hex(hash)
            && path.is_file()
        {
            let hash = if compute_blake3(&path)? == hash { hash_file(&path)? } else { UNKNOWN_HASH };
            files_by_directory.entry(directory).or_default().push((path, hash));
        }
    }
    for (directory, files) in files_by_directory {
        directories.update_claims(owner, directory, |claims| claims.files.extend(files))?;
        if directory != main_directory {
            directories.update_claims(owner, main_directory, |claims| {
                _ = claims.directories.insert(directory.into())
            })?;
        }
    }
    if !directories.mode.is_dry_run {
        directories.save()?;
        fs::remove_file(&list_path).with_io_context("remove", &list_path)?;
    }
    Ok(())
}

fn compute_blake3(path: &Path) -> Result<blake3::Hash> {
    let hash = || Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize());
    std::io::Result::with_io_context(hash(), "read", path)
}
