//! The check names that `allow` accepts.

use schemars::JsonSchema;
use serde::Deserialize;

/// A named check, which `allow` can disable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Font,
    Map,
    Addoninfo,
    SplitAddon,
    OutputName,
    NonAscii,
    SourceArt,
    LfsPointer,
    NestedRoot,
    NestedPack,
    UnmatchedGlob,
    Secret,
    DevelopmentFile,
    DefaultExclude,
    EmptySource,
    CustomRoot,
    CustomPrefix,
}

impl Check {
    /// The spelling in `allow` and in diagnostics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Font => "font",
            Self::Map => "map",
            Self::Addoninfo => "addoninfo",
            Self::SplitAddon => "split-addon",
            Self::OutputName => "output-name",
            Self::NonAscii => "non-ascii",
            Self::SourceArt => "source-art",
            Self::LfsPointer => "lfs-pointer",
            Self::NestedRoot => "nested-root",
            Self::NestedPack => "nested-pack",
            Self::UnmatchedGlob => "unmatched-glob",
            Self::Secret => "secret",
            Self::DevelopmentFile => "development-file",
            Self::DefaultExclude => "default-exclude",
            Self::EmptySource => "empty-source",
            Self::CustomRoot => "custom-root",
            Self::CustomPrefix => "custom-prefix",
        }
    }
}
