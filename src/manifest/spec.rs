//! The validated form of a manifest: defaults are applied and paths are absolute.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::check::Check;
use super::glob_list::GlobList;
use crate::error::{Error, ErrorKind, Location, Result};
use crate::game::Game;
use crate::vpk::{PrivateKey, Version, names};

/// Games store offsets in signed 32-bit integers.
pub const MAX_FILE_SIZE: u64 = i32::MAX as u64;

#[derive(Debug)]
pub struct Manifest {
    /// `None` if the pack was defined through the library.
    pub path: Option<PathBuf>,
    /// The directory that sources and keys are relative to.
    pub base: PathBuf,
    /// The directory that outputs are relative to: `--out-dir`, or else `base`.
    pub output_base: PathBuf,
    pub packs: Vec<PackSpec>,
    /// Every path in the manifest: absolute, but with no symlink resolved.
    pub declared_paths: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct PackSpec {
    pub name: String,
    pub output: PathBuf,
    /// The value of `output` without `--out-dir`.
    pub declared_output: PathBuf,
    /// The directory that `output` and each loose rule's `to` are relative to.
    pub output_base: PathBuf,
    pub sources: Vec<SourceSpec>,
    pub game: &'static Game,
    pub version: Version,
    /// `None` embeds all data in the directory file.
    pub split_size: Option<u32>,
    pub filter: Filter,
    pub default_excludes: bool,
    pub align: u32,
    pub dedup: bool,
    pub sign_key: Option<(KeySource, Option<Location>)>,
    pub max_size: Option<(u64, Option<Location>)>,
    pub allow: Vec<Check>,
    pub preload: Rules<u16>,
    pub split: Rules<u32>,
    pub loose: Rules<LooseDirectory>,
    pub location: Option<Location>,
}

#[derive(Debug)]
pub struct SourceSpec {
    pub kind: SourceKind,
    /// A symlink in the last component is not resolved.
    pub path: PathBuf,
    /// The normalized destination in the pack. A trailing slash in the manifest is preserved.
    pub to: Vec<u8>,
    pub filter: Filter,
    pub location: Option<Location>,
}

#[derive(Debug)]
pub enum SourceKind {
    /// A directory, file or pack; the scan determines which.
    From {
        verifies_crcs: bool,
    },
    /// The paths in the file are relative to `base`.
    List {
        format: ListFormat,
        base: PathBuf,
    },
    Bytes(Arc<Vec<u8>>),
    /// The entries of the pack's own output, if that exists.
    ExistingEntries,
}

#[derive(Clone, Copy, Debug)]
pub enum ListFormat {
    Lines,
    Control,
}

impl SourceSpec {
    /// The source itself, or the directory that a list's paths are relative to.
    pub fn get_root(&self) -> &Path {
        match &self.kind {
            SourceKind::List { base, .. } => base,
            _ => &self.path,
        }
    }

    pub fn has_path(&self) -> bool {
        matches!(self.kind, SourceKind::From { .. } | SourceKind::List { .. })
    }
}

#[derive(Debug)]
pub struct Filter {
    pub include: Arc<GlobList>,
    pub exclude: Arc<GlobList>,
}

/// Glob rules. [`GlobList::find_rule`] returns an index into `values`.
#[derive(Debug)]
pub struct Rules<T> {
    pub globs: Arc<GlobList>,
    pub values: Vec<T>,
}

#[derive(Debug)]
pub struct LooseDirectory {
    pub path: PathBuf,
    /// The value of `path` without `--out-dir`.
    pub declared_path: PathBuf,
}

#[derive(Debug)]
pub enum KeySource {
    File(PathBuf),
    /// The name of an environment variable.
    Variable(String),
    /// A key passed through the library.
    Given(Box<PrivateKey>),
}

impl PackSpec {
    pub fn output_directory(&self) -> &Path {
        self.output.parent().unwrap_or(&self.output)
    }

    /// `NAME`, for an output named `NAME.vpk` or `NAME_dir.vpk`.
    pub fn get_stem(&self) -> String {
        String::from_utf8_lossy(names::get_stem(&self.output)).into_owned()
    }

    /// An empty `names` selects every pack.
    pub fn is_selected_by(&self, names: &[String]) -> bool {
        names.is_empty() || names.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
    }

    /// Every list of the pack and of its sources. Lists inherited from `[defaults]` are shared between packs.
    pub fn glob_lists(&self) -> impl Iterator<Item = &Arc<GlobList>> {
        let filters = self.sources.iter().map(|source| &source.filter).chain([&self.filter]);
        let rule_lists = [&self.preload.globs, &self.split.globs, &self.loose.globs];
        filters.flat_map(|filter| [&filter.include, &filter.exclude]).chain(rule_lists)
    }

    pub fn keeps_existing_entries(&self) -> bool {
        self.sources.iter().any(|source| matches!(source.kind, SourceKind::ExistingEntries))
    }

    pub fn key_file(&self) -> Option<&Path> {
        match &self.sign_key {
            Some((KeySource::File(path), _)) => Some(path),
            _ => None,
        }
    }

    pub fn load_key(&self) -> Result<Option<PrivateKey>> {
        let Some((source, location)) = &self.sign_key else { return Ok(None) };
        let key = match source {
            KeySource::File(path) => PrivateKey::load(path),
            KeySource::Variable(name) => read_key_variable(name),
            KeySource::Given(key) => Ok(*key.clone()),
        };
        key.map(Some).map_err(|error| error.at(location.clone()))
    }
}

fn read_key_variable(name: &str) -> Result<PrivateKey> {
    let text = env::var(name).unwrap_or_default();
    // CI systems expand an unavailable secret to an empty variable.
    if text.trim().is_empty() {
        return Err(Error::new(ErrorKind::Key, format!("the variable {name} is empty or not set"))
            .help("set it to the text of the private key"));
    }
    PrivateKey::parse(&text, &format!("the variable {name}"))
}
