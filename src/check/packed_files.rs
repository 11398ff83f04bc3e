//! Queries over a pack's files that several checks share.

use rayon::prelude::*;

use crate::source::{MergedFiles, SourceFile};
use crate::vpk::encode::TreeShape;

pub struct PackedFiles<'a> {
    pub all: &'a [&'a SourceFile],
    /// Groups `all` by extension, so that a lookup does not visit every file.
    pub tree: &'a TreeShape<'a>,
    /// Also has the loose files.
    pub merged: &'a MergedFiles<'a>,
}

impl PackedFiles<'_> {
    pub fn find_by_extension(&self, extensions: &[&str]) -> Vec<&SourceFile> {
        let groups = self.tree.groups.iter();
        groups
            .filter(|group| extensions.iter().any(|extension| extension.as_bytes() == group.extension))
            .flat_map(|group| &group.files)
            .map(|&index| self.all[index as usize])
            .collect()
    }

    /// Searches the loose files too.
    pub fn find_shipped(&self, predicate: impl Fn(&SourceFile) -> bool + Sync) -> Vec<&SourceFile> {
        self.merged.all.par_iter().with_min_len(4096).copied().filter(|file| predicate(file)).collect()
    }

    pub fn has_addoninfo(&self) -> bool {
        self.all.iter().any(|file| file.path.as_bytes() == b"addoninfo.txt")
    }
}
