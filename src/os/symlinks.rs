//! Finds the symlinks that a path depends on.

use std::fs;
use std::path::{Path, PathBuf};

use super::paths::resolve_parent;

/// Every symlink that the resolution of the absolute `path` follows, each with its own parent resolved.
pub fn find_symlinks(path: &Path) -> Vec<PathBuf> {
    let mut symlinks = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        for ancestor in path.ancestors() {
            let Ok(target) = fs::read_link(ancestor) else { continue };
            let symlink = resolve_parent(ancestor);
            if !symlinks.contains(&symlink) {
                pending.push(symlink.parent().unwrap_or(&symlink).join(target));
                symlinks.push(symlink);
            }
        }
    }
    symlinks
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::os::resolve_path;

    #[test]
    fn follows_chains_and_ancestors_and_terminates_on_loops() {
        let directory = tempfile::tempdir().unwrap();
        let root = resolve_path(directory.path());
        fs::create_dir(root.join("real")).unwrap();
        for (link, target) in [("first", "second"), ("second", "real"), ("real/loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }

        let mut symlinks = find_symlinks(&root.join("first/loop"));
        symlinks.sort();
        assert_eq!(symlinks, ["first", "real/loop", "second"].map(|name| root.join(name)));
        assert!(find_symlinks(&root.join("real/missing")).is_empty());
    }
}
