//! One selected file, with the manifest's rules for it.

use std::path::is_separator;

use super::origin::{Fingerprint, Origin};
use crate::vpk::PackPath;

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PackPath,
    pub size: u64,
    pub fingerprint: Fingerprint,
    pub origin: Origin,
    pub rules: FileRules,
    /// Among files with one `path`, the highest wins.
    pub precedence: Precedence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    pub layer: u32,
    /// False for the `x.vtx` that is a copy of `x.dx90.vtx`.
    pub is_original: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileRules {
    /// At most the file's size.
    pub preload: u16,
    pub split_rule: Option<u16>,
    pub loose_rule: Option<u16>,
}

impl SourceFile {
    pub fn is_loose(&self) -> bool {
        self.rules.loose_rule.is_some()
    }

    /// The size less the preload bytes.
    pub fn body_size(&self) -> u64 {
        self.size - u64::from(self.rules.preload)
    }

    /// The lower-case name of the source file, if `to` or a control file gave it another in the pack.
    pub fn get_original_name(&self) -> Option<Vec<u8>> {
        let Origin::Disk(file) = &self.origin else { return None };
        let name =
            file.path.as_os_str().as_encoded_bytes().rsplit(|&byte| is_separator(byte.into())).next()?;
        let pack_name = self.path.as_bytes().rsplit(|&byte| byte == b'/').next()?;
        (!name.eq_ignore_ascii_case(pack_name)).then(|| name.to_ascii_lowercase())
    }

    /// Whether both are the same version of one source, at the same path in the pack.
    pub fn is_same_version(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint && self.path == other.path
    }
}
