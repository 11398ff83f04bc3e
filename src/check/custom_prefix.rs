//! `custom-prefix`: in `custom/`, `NAME_dir.vpk` unmounts each entry that starts with `NAME` and sorts
//! before it. That is how the game skips the numbered archives (`filesystem_init.cpp` in SDK 2013).

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::custom_entries::{find_copied_entries, find_declared_entries};
use super::violation::Violation;
use crate::error::truncate_notes;
use crate::formats::internal_files::is_internal_name;
use crate::game::LOOSE_DIRECTORY_SUFFIX;
use crate::manifest::PackSpec;
use crate::source::SourceFile;
use crate::text::{printable, show};
use crate::vpk::names;

pub fn find_violation<'a>(
    spec: &PackSpec,
    loose_files: &[&SourceFile],
    all_specs: impl Iterator<Item = &'a PackSpec>,
    is_own_output: &dyn Fn(&Path) -> bool,
) -> Option<Violation> {
    let own_entries = &find_declared_entries(spec) | &find_copied_entries(spec, loose_files);
    if own_entries.is_empty() {
        return None;
    }
    let planned_entries =
        BTreeSet::from_iter(all_specs.flat_map(find_declared_entries).chain(own_entries.clone()));
    let custom_directories = BTreeSet::from_iter(own_entries.iter().filter_map(|entry| entry.parent()));
    let mut entries = planned_entries.clone();
    for directory in custom_directories {
        entries
            .extend(list_directory(directory).filter(|path| names::has_vpk_extension(path) || path.is_dir()));
    }
    // The build deletes the outputs that are no longer planned.
    let remains = |entry: &Path| planned_entries.contains(entry) || has_foreign_file(entry, is_own_output);

    for split_pack in entries.iter().filter(|entry| names::is_dir_name(entry)) {
        let candidates = if own_entries.contains(split_pack) { &entries } else { &own_entries };
        let unmounted =
            Vec::from_iter(candidates.iter().filter(|entry| unmounts(split_pack, entry) && remains(entry)));
        if !unmounted.is_empty() && remains(split_pack) {
            return Some(create_violation(split_pack, &unmounted));
        }
    }
    None
}

fn create_violation(split_pack: &Path, unmounted: &[&PathBuf]) -> Violation {
    let stem = printable(names::get_stem(split_pack));
    let message = format!(
        "the game would not mount these, because they start like {} and sort before it",
        show(split_pack)
    );
    let help = format!(
        "give them names that sort after it, such as {stem}{LOOSE_DIRECTORY_SUFFIX}, or that do not start with `{stem}`"
    );
    let mut violation = Violation::new(message, help).into_fatal();
    violation.diagnostic.notes =
        truncate_notes(unmounted.iter().map(|path| show(path.file_name().unwrap_or_default().as_ref())));
    violation
}

/// False for the archives of `split_pack`, which the game reads through it.
fn unmounts(split_pack: &Path, entry: &Path) -> bool {
    let [pack_name, name] = [split_pack, entry]
        .map(|path| path.file_name().unwrap_or_default().as_encoded_bytes().to_ascii_lowercase());
    let stem = names::get_stem(split_pack).to_ascii_lowercase();
    name.starts_with(&stem)
        && name < pack_name
        && entry.parent() == split_pack.parent()
        && names::parse_archive_name(&name).is_none()
}

/// Whether `path` is, or contains, a file that neither this project nor the game wrote.
fn has_foreign_file(path: &Path, is_own_output: &dyn Fn(&Path) -> bool) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    if is_internal_name(name) || name.ends_with(b"sound.cache") {
        false
    } else if path.is_dir() && !path.is_symlink() {
        list_directory(path).any(|child| has_foreign_file(&child, is_own_output))
    } else {
        !is_own_output(path)
    }
}

/// Empty if `directory` is missing or unreadable.
fn list_directory(directory: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_pack_unmounts_the_names_that_share_its_stem_and_sort_before_it() {
        for (entry, expected) in [
            ("custom/mod", true),
            ("custom/mod.vpk", true),
            ("custom/MOD-files", true),
            ("custom/mod2_dir.vpk", true),
            ("custom/mod_Dark.vpk", true),
            ("custom/mod_000.vpk", false),
            ("custom/mod_dir.vpk", false),
            ("custom/mod_Files", false),
            ("custom/modern.vpk", false),
            ("custom/mo.vpk", false),
            ("other/mod.vpk", false),
        ] {
            assert_eq!(unmounts("custom/Mod_dir.vpk".as_ref(), entry.as_ref()), expected, "{entry}");
        }
    }
}
