//! Sources that name their files one by one: a file, bytes, a pack, and Valve's list and control files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::existing_entries::find_existing_pack;
use super::list_file::{ListFile, Mapping, join_name, read_list_files};
use super::origin::{DiskFile, Origin, PackedFile, read_stamp};
use super::selector::{Selected, Selector, bad_name_error};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::internal_files::has_internal_component;
use crate::manifest::ListFormat;
use crate::os;
use crate::text::{printable, show};
use crate::vpk::encoding::convert_case;
use crate::vpk::path::normalize_path;
use crate::vpk::{ArchiveIndex, Pack};

#[derive(Debug, Default)]
pub struct NamedFiles {
    /// The files are sorted.
    pub selected: Selected,
    /// Every file on disk that they depend on, and the symlinks that lead to those files. Sorted.
    pub inputs: Vec<PathBuf>,
}

impl NamedFiles {
    pub fn from_file(selector: &Selector, path: &Path) -> Result<Self> {
        let mut pack_path = selector.source.to.clone();
        if pack_path.is_empty() || pack_path.ends_with(b"/") {
            let name = selector.source.path.file_name().unwrap_or_default();
            pack_path.extend(name.as_encoded_bytes());
            convert_case(&mut pack_path);
        }
        let mut named = Self { inputs: vec![path.to_owned()], ..Self::default() };
        named.select(selector, &pack_path, || get_disk_origin(&selector.source.path))?;
        Ok(named.sort())
    }

    pub fn from_bytes(selector: &Selector, bytes: &Arc<Vec<u8>>) -> Result<Self> {
        let mut named = Self::default();
        named.select(selector, &selector.source.to, || Ok(Origin::Memory(bytes.clone())))?;
        Ok(named.sort())
    }

    pub fn from_pack(selector: &Selector, path: &Path, verifies_crcs: bool) -> Result<Self> {
        // The stamp comes first, so that it is never newer than the bytes that were read.
        let mut stamps = BTreeMap::from([(ArchiveIndex::EMBEDDED, read_stamp(path)?)]);
        let pack = Arc::new(Pack::open(path)?);
        selector.count_entries(pack.entries().len())?;
        let prefix = selector.get_prefix();
        let mut named = Self::default();
        for warning in pack.find_warnings() {
            tracing::warn!("{warning}");
        }
        for entry_index in pack.unique_indexes() {
            let entry = pack.entry_at(entry_index);
            let entry_path = normalize_path(&entry.path());
            let pack_path = [&prefix[..], entry_path.as_ref().unwrap_or(&entry.normalized_path())].concat();
            named.select(selector, &pack_path, || {
                entry_path.map_err(|cause| bad_name_error(&format!("{entry} in {}", show(path)), cause))?;
                let archive = entry.body().map_or(ArchiveIndex::EMBEDDED, |(archive, _)| archive);
                let stamp = match stamps.entry(archive) {
                    Entry::Occupied(stamp) => *stamp.get(),
                    Entry::Vacant(stamp) => {
                        pack.open_archive(archive)?;
                        *stamp.insert(read_stamp(&pack.archive_path(archive))?)
                    }
                };
                Ok(Origin::Pack(Arc::new(PackedFile {
                    pack: pack.clone(),
                    entry_index,
                    stamp,
                    verifies_crc: verifies_crcs,
                })))
            })?;
        }
        named.inputs.extend(stamps.keys().map(|&archive| pack.archive_path(archive)));
        Ok(named.sort())
    }

    /// The output is not an input: the build replaces it once its entries are read.
    pub fn from_existing_entries(selector: &Selector) -> Result<Self> {
        let Some(output) = find_existing_pack(&selector.spec.output) else { return Ok(Self::default()) };
        Ok(Self { inputs: Vec::new(), ..Self::from_pack(selector, &output, true)? })
    }

    pub fn from_list(selector: &Selector, format: ListFormat, base: &Path) -> Result<Self> {
        let mut named = Self::default();
        let mut parts = Vec::new();
        for list in read_list_files(&selector.source.path, format)? {
            selector.count_entries(list.mappings.len())?;
            named.add_input(&list.file.path, os::resolve_path(&list.file.path));
            let select =
                |mut part: Self, mapping| part.select_mapping(selector, &list, mapping, base).map(|()| part);
            parts.extend(
                list.mappings.par_iter().try_fold(Self::default, select).collect::<Result<Vec<_>>>()?,
            );
        }
        for mut part in parts {
            named.selected.append(part.selected);
            named.inputs.append(&mut part.inputs);
        }
        named = named.sort();
        // A list may name one file twice.
        named.selected.files.dedup_by(|left, right| left.is_same_version(right));
        Ok(named)
    }

    fn select_mapping(
        &mut self,
        selector: &Selector,
        list: &ListFile,
        mapping: &Mapping,
        base: &Path,
    ) -> Result<()> {
        let destination = list.get_text(&mapping.destination).as_bytes();
        let pack_path = normalize_path(destination).map_err(|cause| {
            Error::new(
                ErrorKind::BadName,
                format!("`{}` is not a path in the pack: {cause}", printable(destination)),
            )
            .help("give a path from the pack's root")
            .at(list.get_location(&mapping.destination))
        })?;
        let declared_path = join_name(base, list.get_text(&mapping.source));
        let path = os::resolve_path(&declared_path);
        let get_origin = || {
            get_disk_origin(&path).map_err(|error| {
                let help = format!("check its spelling and case; it is relative to `{}`, which the source's `base` can change", show(base));
                if path.exists() { error } else { error.help(help) }
            })
        };
        let is_selected = !selector.reserved.contains(&path)
            && self
                .select(selector, &[selector.get_prefix(), pack_path].concat(), get_origin)
                .map_err(|error| error.at(list.get_location(&mapping.source)))?;
        if is_selected {
            self.add_input(&declared_path, path);
        }
        Ok(())
    }

    fn add_input(&mut self, declared_path: &Path, resolved_path: PathBuf) {
        if declared_path != resolved_path {
            self.inputs.extend(os::find_symlinks(declared_path));
        }
        self.inputs.push(resolved_path);
    }

    /// Calls `get_origin` only if `pack_path` passes the filters, and returns whether it did.
    fn select(
        &mut self,
        selector: &Selector,
        pack_path: &[u8],
        get_origin: impl FnOnce() -> Result<Origin>,
    ) -> Result<bool> {
        let rules = selector.filter_named_file(pack_path, &mut self.selected);
        let Some(rules) = rules.filter(|_| !has_internal_component(pack_path)) else { return Ok(false) };
        selector.add_file(pack_path, rules, get_origin()?, &mut self.selected)?;
        Ok(true)
    }

    fn sort(mut self) -> Self {
        self.selected.files.par_sort_by(|left, right| left.path.cmp(&right.path));
        self.inputs.par_sort();
        self.inputs.dedup();
        self
    }

    /// Whether `path` is one of the inputs, or a directory above one.
    pub fn depends_on(&self, path: &Path) -> bool {
        let index = self.inputs.partition_point(|input| input < path);
        self.inputs.get(index).is_some_and(|input| input.starts_with(path))
    }
}

fn get_disk_origin(path: &Path) -> Result<Origin> {
    Ok(Origin::Disk(Arc::new(DiskFile { path: path.into(), stamp: read_stamp(path)? })))
}
