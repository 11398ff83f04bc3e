//! Keeps a copy of a pack during its commit, if the pack is the only source of some of its entries.
//!
//! A killed commit can leave no directory file, and recovery deletes the replaced files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::error::{IoContext, Result};
use crate::os::{Stamp, ignore_not_found, resolve_path};
use crate::source::get_preserved_path;
use crate::vpk::{ArchiveIndex, Pack};

pub fn with_preserved_pack(output: &Path, commit: impl FnOnce() -> Result<()>) -> Result<()> {
    let output = resolve_path(output);
    let preserved_path = get_preserved_path(&output);
    let directory = preserved_path.parent().unwrap_or(&preserved_path);
    // Without the output, a killed build's copy is the one to keep.
    if output.exists() {
        link_pack_files(&Pack::open(&output)?, directory)?;
    }
    let result = commit();
    if output.exists() {
        // The next commit removes it too.
        _ = fs::remove_dir_all(directory);
    }
    result
}

fn link_pack_files(pack: &Pack, directory: &Path) -> Result<()> {
    fs::create_dir_all(directory).with_io_context("create", directory)?;
    let mut indexes = BTreeSet::from([ArchiveIndex::EMBEDDED]);
    indexes.extend(pack.entries().filter_map(|entry| entry.body()).map(|(index, _)| index));
    for path in indexes.into_iter().map(|index| pack.archive_path(index)).filter(|path| path.exists()) {
        let link = directory.join(path.file_name().unwrap_or_default());
        // A killed build may have left this link, and Windows may not delete it while the pack is open.
        if let (Ok(stamp), Ok(link_stamp)) = (Stamp::from_path(&path), Stamp::from_path(&link))
            && stamp.is_same_file(&link_stamp)
        {
            continue;
        }
        ignore_not_found(fs::remove_file(&link)).with_io_context("remove", &link)?;
        // FAT has no hard links.
        if fs::hard_link(resolve_path(&path), &link).is_err() {
            fs::copy(&path, &link).with_io_context("write", &link)?;
        }
    }
    Ok(())
}
