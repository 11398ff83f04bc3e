//! The library's builder for one pack, equivalent to a manifest's `[[pack]]` table.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::api::Project;
use super::options::BuildOptions;
use crate::error::Result;
use crate::manifest::raw::{KeyTable, PackTable, PreloadRule, SourceTable};
use crate::manifest::values::{ArchiveSize, List, RawPath, Size, StringOr, Text, without_span};
use crate::manifest::{Manifest, parse_check_name};
use crate::report::PackReport;
use crate::source::find_existing_pack;
use crate::vpk::{PrivateKey, Version};

/// A pack to write from files or memory. The output is byte-identical to that of a manifest with the same
/// settings.
///
/// ```
/// # let directory = tempfile::tempdir().unwrap();
/// # let output = directory.path().join("hello.vpk");
/// use vpkbuild::{NewPack, Pack};
///
/// NewPack::new(&output).bytes("scripts/hello.txt", "Hello").write()?;
/// assert_eq!(Pack::open(&output)?.entry("scripts/hello.txt")?.read()?, b"Hello");
/// # Ok::<(), vpkbuild::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct NewPack {
    pub(super) table: PackTable,
}

impl NewPack {
    /// `NAME_dir.vpk` is split into archives; any other `NAME.vpk` is one file.
    pub fn new(output: impl AsRef<Path>) -> Self {
        Self { table: PackTable { output: Some(without_span(to_raw_path(output))), ..PackTable::default() } }
    }

    /// Adds a directory, file or pack at the root. A later source overrides an earlier one's file at the same
    /// path.
    pub fn source(self, from: impl AsRef<Path>) -> Self {
        self.source_at("", from)
    }

    /// Adds a directory or pack below `to`, or a file as `to`.
    pub fn source_at(self, to: &str, from: impl AsRef<Path>) -> Self {
        self.add_source(to, SourceTable { from: Some(to_raw_path(from)), ..SourceTable::default() })
    }

    /// Adds a file from memory.
    pub fn bytes(self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.add_source(path, SourceTable { bytes: Some(Arc::new(bytes.into())), ..SourceTable::default() })
    }

    /// Adds the files that a text file lists, one a line. Each path is relative to `base`, and is also the
    /// path in the pack.
    pub fn list_file(self, list: impl AsRef<Path>, base: impl AsRef<Path>) -> Self {
        let source = SourceTable { list: Some(to_raw_path(list)), ..SourceTable::default() };
        self.add_source("", SourceTable { base: Some(to_raw_path(base)), ..source })
    }

    /// Adds the files that a control file for Valve's packer names, with paths relative to `base`.
    pub fn control_file(self, control: impl AsRef<Path>, base: impl AsRef<Path>) -> Self {
        let source = SourceTable { control: Some(to_raw_path(control)), ..SourceTable::default() };
        self.add_source("", SourceTable { base: Some(to_raw_path(base)), ..source })
    }

    /// Adds the entries that the output already has, if it exists. The result then depends on earlier builds.
    pub fn existing_entries(self) -> Self {
        self.add_source("", SourceTable { is_existing_entries: true, ..SourceTable::default() })
    }

    /// The pack that [`existing_entries`](Self::existing_entries) reads for `output`: that file, or the copy that
    /// a killed build left of it.
    pub fn find_existing(output: impl AsRef<Path>) -> Option<PathBuf> {
        find_existing_pack(output.as_ref())
    }

    fn add_source(mut self, to: &str, source: SourceTable) -> Self {
        push_item(
            &mut self.table.sources,
            StringOr::Table(SourceTable { to: Some(Text(to.into())), ..source }),
        );
        self
    }

    /// Excludes the files and directories that `glob` matches.
    pub fn exclude(mut self, glob: &str) -> Self {
        push_item(&mut self.table.exclude, Text(glob.into()));
        self
    }

    /// Disables a check. Fails if no check has this name.
    pub fn allow(mut self, check: &str) -> Result<Self> {
        push_item(&mut self.table.allow, parse_check_name(check)?);
        Ok(self)
    }

    /// Applies a game's defaults and checks; see [`game_names`](crate::game_names).
    pub fn game(mut self, name: &str) -> Self {
        self.table.game = Some(without_span(name.into()));
        self
    }

    /// Sets the version of the format.
    pub fn version(mut self, version: Version) -> Self {
        self.table.version = Some(without_span(version));
        self
    }

    /// Sets the maximum archive size. `None` embeds all data in the directory file.
    pub fn split_size(mut self, bytes: Option<u64>) -> Self {
        self.table.split_size = Some(without_span(ArchiveSize(bytes.map(to_size))));
        self
    }

    /// Starts each file's data at a multiple of `bytes`.
    pub fn align(mut self, bytes: u32) -> Self {
        self.table.align = Some(without_span(bytes));
        self
    }

    /// Sets whether the data of identical files is stored once.
    pub fn dedup(mut self, dedup: bool) -> Self {
        self.table.dedup = Some(dedup);
        self
    }

    /// Stores the first `bytes` of each file that `glob` matches in the directory file. The last match wins.
    pub fn preload(mut self, glob: &str, bytes: u16) -> Self {
        let rule = PreloadRule {
            r#match: List(vec![without_span(Text(glob.into()))]),
            bytes: to_size(bytes.into()),
        };
        self.table.preload.get_or_insert_default().push(without_span(rule));
        self
    }

    /// Signs the pack.
    pub fn sign(mut self, key: PrivateKey) -> Self {
        let table = KeyTable { env: Text(String::new()), key: Some(Box::new(key)) };
        self.table.sign_key = Some(without_span(StringOr::Table(table)));
        self
    }

    /// Signs the pack with a `.privatekey.vdf` or PEM file, which is excluded from the sources.
    pub fn sign_with_file(mut self, key: impl AsRef<Path>) -> Self {
        self.table.sign_key = Some(without_span(StringOr::String(to_raw_path(key))));
        self
    }

    /// Writes the outputs that are missing or out of date. For a cache, progress or warnings, build it
    /// through [`Project::of`].
    pub fn write(self) -> Result<PackReport> {
        let mut reports = Project::of(self, BuildOptions::default())?.build(|_| {})?;
        Ok(reports.swap_remove(0))
    }
}

impl Project {
    /// A project of one pack and no manifest.
    pub fn of(pack: NewPack, options: BuildOptions) -> Result<Self> {
        Self::from_manifest(Manifest::from_pack(pack.table, options.out_dir.as_deref())?, options)
    }
}

fn to_raw_path(path: impl AsRef<Path>) -> RawPath {
    RawPath(path.as_ref().to_owned())
}

fn to_size(bytes: u64) -> Size {
    Size { bytes, has_unit: true }
}

fn push_item<T>(list: &mut Option<List<T>>, item: T) {
    list.get_or_insert(List(Vec::new())).0.push(without_span(item));
}
