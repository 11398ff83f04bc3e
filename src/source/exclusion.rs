//! A file or directory that a selection rejected, and why.

use std::path::Path;

use crate::manifest::GlobId;

#[derive(Debug)]
pub struct Exclusion {
    /// The file or directory or, if there is an `entry`, the source that names it.
    pub path: Box<Path>,
    /// The path in the pack, if the source is not a directory.
    pub entry: Option<Box<[u8]>>,
    pub cause: ExclusionCause,
}

#[derive(Clone, Copy, Debug)]
pub enum ExclusionCause {
    Exclude,
    /// No glob in `include` matches.
    Include,
    Default {
        /// A glob that explicitly selects the path.
        overridden_glob: Option<GlobId>,
    },
    /// The name is `*.privatekey.vdf`, which no setting selects.
    PrivateKey,
}

impl ExclusionCause {
    /// Whether no glob of the manifest caused it.
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Default { .. } | Self::PrivateKey)
    }

    pub fn get_overridden_glob(self) -> Option<GlobId> {
        match self {
            Self::Default { overridden_glob } => overridden_glob,
            _ => None,
        }
    }

    /// The manifest key that is responsible.
    pub fn get_setting(self) -> Option<&'static str> {
        match self {
            Self::Exclude => Some("exclude"),
            Self::Include => Some("include"),
            Self::Default { .. } => Some("default_excludes"),
            Self::PrivateKey => None,
        }
    }
}
