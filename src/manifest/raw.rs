//! The unvalidated form of a manifest. The doc comments here become the JSON Schema's descriptions.

use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::check::Check;
use super::values::{ArchiveSize, List, RawPath, Size, StringOr, Text};
use crate::game::game_names;
use crate::vpk::{PrivateKey, Version};

/// The JSON Schema of `vpkbuild.toml`.
pub fn manifest_schema() -> impl Serialize {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<RawManifest>()
}

/// The packs that vpkbuild builds. Paths are relative to this file.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "vpkbuild.toml")]
pub struct RawManifest {
    /// Default values for the keys that a pack does not set.
    #[serde(default)]
    pub defaults: PackTable,
    /// One table for each pack.
    #[serde(default)]
    #[schemars(with = "Vec<PackTable>")]
    pub pack: Vec<Spanned<PackTable>>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackTable {
    /// NAME_dir.vpk is split into archives; any other NAME.vpk is one file.
    #[schemars(with = "Option<String>")]
    pub output: Option<Spanned<RawPath>>,
    /// Selects the pack on the command line. The default is NAME.
    #[schemars(with = "Option<String>")]
    pub name: Option<Spanned<Text>>,
    /// The layers of the pack: each a directory, a file, a pack or a table. Later layers override earlier ones.
    pub sources: Option<List<StringOr<RawPath, SourceTable>>>,
    /// The game profile, which determines defaults and checks.
    #[schemars(with = "Option<String>", extend("enum" = game_names().collect::<Vec<_>>()))]
    pub game: Option<Spanned<String>>,
    /// The version of the format. The default is the game's, or 2.
    #[schemars(with = "Option<u32>", range(min = 1, max = 2))]
    pub version: Option<Spanned<Version>>,
    /// The maximum archive size, or false to embed all data in the directory file. The default is "64MiB".
    #[schemars(with = "Option<ArchiveSize>")]
    pub split_size: Option<Spanned<ArchiveSize>>,
    /// Pack only the files that these globs match.
    pub include: Option<List<Text>>,
    /// Exclude the files and directories that these globs match.
    pub exclude: Option<List<Text>>,
    /// false also packs dotfiles, editor backups and executables.
    pub default_excludes: Option<bool>,
    /// Each file's data starts at a multiple of this many bytes.
    #[schemars(with = "Option<u32>", range(min = 1))]
    pub align: Option<Spanned<u32>>,
    /// Store the data of identical files once.
    pub dedup: Option<bool>,
    /// A .privatekey.vdf or PEM file, or { env = "NAME" } for an environment variable that contains the key.
    #[schemars(with = "Option<StringOr<RawPath, KeyTable>>")]
    pub sign_key: Option<Spanned<StringOr<RawPath, KeyTable>>>,
    /// The build fails if the pack would exceed this size.
    #[schemars(with = "Option<Size>")]
    pub max_size: Option<Spanned<Size>>,
    /// The checks to disable.
    pub allow: Option<List<Check>>,
    /// Rules that store the first bytes of files in the directory file. The last match wins.
    #[schemars(with = "Option<Vec<PreloadRule>>")]
    pub preload: Option<Vec<Spanned<PreloadRule>>>,
    /// Rules that put files in separate archives. The last match wins.
    #[schemars(with = "Option<Vec<SplitRule>>")]
    pub split: Option<Vec<Spanned<SplitRule>>>,
    /// Rules that copy files to a directory instead of packing them. The last match wins.
    #[schemars(with = "Option<Vec<LooseRule>>")]
    pub loose: Option<Vec<Spanned<LooseRule>>>,
}

impl PackTable {
    /// Fills each unset key from `defaults`, except `output` and `name`.
    pub fn with_defaults(self, defaults: &Self) -> Self {
        let defaults = defaults.clone();
        Self {
            output: self.output,
            name: self.name,
            sources: self.sources.or(defaults.sources),
            game: self.game.or(defaults.game),
            version: self.version.or(defaults.version),
            split_size: self.split_size.or(defaults.split_size),
            include: self.include.or(defaults.include),
            exclude: self.exclude.or(defaults.exclude),
            default_excludes: self.default_excludes.or(defaults.default_excludes),
            align: self.align.or(defaults.align),
            dedup: self.dedup.or(defaults.dedup),
            sign_key: self.sign_key.or(defaults.sign_key),
            max_size: self.max_size.or(defaults.max_size),
            allow: self.allow.or(defaults.allow),
            preload: self.preload.or(defaults.preload),
            split: self.split.or(defaults.split),
            loose: self.loose.or(defaults.loose),
        }
    }
}

/// One layer. It has exactly one of from, list and control.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceTable {
    /// A directory, a file or an existing pack.
    pub from: Option<RawPath>,
    /// A text file with one path per line.
    pub list: Option<RawPath>,
    /// A control file for Valve's packer.
    pub control: Option<RawPath>,
    /// The directory that the paths in a list or control file are relative to. The default is that file's.
    pub base: Option<RawPath>,
    /// false accepts the entries of a source pack whose CRCs are wrong.
    pub verify: Option<bool>,
    /// The destination directory in the pack, or the destination path of a single file.
    pub to: Option<Text>,
    /// Include only the files that these globs match.
    pub include: Option<List<Text>>,
    /// Exclude the files and directories that these globs match.
    pub exclude: Option<List<Text>>,
    /// File contents passed through the library.
    #[serde(skip)]
    pub bytes: Option<Arc<Vec<u8>>>,
    /// Set through the library, for the entries that the output already has.
    #[serde(skip)]
    pub is_existing_entries: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyTable {
    /// The environment variable that contains the key.
    pub env: Text,
    /// A key passed through the library. It overrides `env`.
    #[serde(skip)]
    pub key: Option<Box<PrivateKey>>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreloadRule {
    /// Globs for the files that the rule applies to.
    pub r#match: List<Text>,
    /// The number of bytes to preload from each file, up to 65535.
    pub bytes: Size,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SplitRule {
    /// Globs for the files that the rule applies to.
    pub r#match: List<Text>,
    /// The maximum archive size for these files. The default is split_size.
    pub size: Option<Size>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LooseRule {
    /// Globs for the files that the rule applies to.
    pub r#match: List<Text>,
    /// The destination directory. The default is the output's directory.
    pub to: Option<RawPath>,
}
