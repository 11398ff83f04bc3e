//! Selects a pack's entries by the globs and paths on a command line.

use std::collections::HashSet;

use vpkbuild::text::{printable, show};
use vpkbuild::{Error, ErrorKind, Globs, Pack, Result};

use super::ui::Ui;

pub struct EntryFilter {
    globs: Globs,
    /// The stored paths of the entries that an argument names as `list` prints them.
    literal_paths: HashSet<Vec<u8>>,
}

impl EntryFilter {
    pub fn new(pack: &Pack, arguments: Vec<String>) -> Result<Self> {
        let mut globs = Vec::new();
        let mut literal_paths = HashSet::new();
        for argument in arguments {
            // As a glob, a path with one of these characters does not match itself.
            if argument.contains(['\\', '[', '{'])
                && let Some(entry) = pack.get_by_printable_path(&argument)
            {
                literal_paths.insert(entry.path());
            } else {
                globs.push(argument);
            }
        }
        Ok(Self { globs: Globs::new(globs)?, literal_paths })
    }

    /// With no arguments, every path matches.
    pub fn is_match(&self, path: &[u8]) -> bool {
        if self.globs.is_empty() {
            return self.literal_paths.is_empty() || self.literal_paths.contains(path);
        }
        self.globs.is_match(path) || self.literal_paths.contains(path)
    }

    /// Prints an error for each glob that matched nothing, and returns their number.
    pub fn report_unmatched_globs(&self, pack: &Pack, ui: &Ui) -> usize {
        let mut unmatched_count = 0;
        for glob in self.globs.unmatched() {
            let message =
                format!("nothing in {} matches `{}`", show(pack.path()), printable(glob.as_bytes()));
            let help = "a glob that contains a slash matches from the pack's root";
            ui.print_error(&Error::new(ErrorKind::NotFound, message).help(help));
            unmatched_count += 1;
        }
        unmatched_count
    }
}
