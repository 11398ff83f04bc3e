//! Runs the checks in a fixed order, skipping those in the pack's `allow`.

use std::path::Path;

use super::packed_files::PackedFiles;
use super::violation::Violation;
use super::{
    addoninfo, custom_prefix, custom_root, default_exclude, development_file, empty_source, font,
    lfs_pointer, map, nested_pack, nested_root, non_ascii, output_name, secret, source_art, split_addon,
    unmatched_glob,
};
use crate::content::ContentTable;
use crate::error::Result;
use crate::manifest::{Check, Glob, PackSpec};
use crate::source::{MergedFiles, Selection, SourceFile};
use crate::vpk::encode::TreeShape;

type PathCheck = fn(&PackSpec, &PackedFiles) -> Option<Violation>;

const PATH_CHECKS: &[(Check, PathCheck)] = &[
    (Check::NestedRoot, nested_root::find_violation),
    (Check::SplitAddon, split_addon::find_violation),
    (Check::OutputName, output_name::find_violation),
    (Check::Addoninfo, addoninfo::find_violation),
    (Check::Font, font::find_violation),
    (Check::Map, map::find_violation),
    (Check::NestedPack, nested_pack::find_violation),
    (Check::SourceArt, source_art::find_violation),
    (Check::DevelopmentFile, development_file::find_violation),
    (Check::Secret, secret::find_credential_files),
    (Check::NonAscii, non_ascii::find_violation),
];

/// Runs the checks for settings that have no effect on the selection.
pub fn check_sources(
    spec: &PackSpec,
    selection: &Selection,
    files: &MergedFiles,
    unmatched_globs: &[&Glob],
) -> Vec<Violation> {
    [
        run_check(spec, Check::UnmatchedGlob, || {
            unmatched_globs.iter().copied().map(unmatched_glob::create_violation)
        }),
        run_check(spec, Check::DefaultExclude, || default_exclude::find_violations(spec, files)),
        run_check(spec, Check::EmptySource, || empty_source::find_violations(spec, selection, files)),
    ]
    .concat()
}

/// Runs the checks of the files' paths. `tree` indexes the packed files.
pub fn check_names(spec: &PackSpec, merged: &MergedFiles, tree: &TreeShape) -> Vec<Violation> {
    let files = PackedFiles { all: &merged.packed, tree, merged };
    PATH_CHECKS
        .iter()
        .flat_map(|&(check, find_violation)| run_check(spec, check, || find_violation(spec, &files)))
        .collect()
}

/// Runs the checks of where the outputs go. `all_specs` are the manifest's packs, and `is_own_output` tells
/// whether the manifest has output an existing file.
pub fn check_outputs<'a>(
    spec: &PackSpec,
    loose_files: &[&SourceFile],
    all_specs: impl Iterator<Item = &'a PackSpec>,
    is_own_output: &dyn Fn(&Path) -> bool,
) -> Vec<Violation> {
    [
        run_check(spec, Check::CustomRoot, || custom_root::find_violation(spec, loose_files)),
        run_check(spec, Check::CustomPrefix, || {
            custom_prefix::find_violation(spec, loose_files, all_specs, is_own_output)
        }),
    ]
    .concat()
}

/// Runs the checks that depend on file contents, which must be known. Fails if one holds the signing key.
pub fn check_contents(spec: &PackSpec, contents: &ContentTable) -> Result<Vec<Violation>> {
    secret::validate_signing_key(spec, contents)?;
    Ok([
        run_check(spec, Check::LfsPointer, || lfs_pointer::find_violation(spec, contents)),
        run_check(spec, Check::Secret, || secret::find_private_keys(spec, contents)),
    ]
    .concat())
}

fn run_check<I: IntoIterator<Item = Violation>>(
    spec: &PackSpec,
    check: Check,
    find_violations: impl FnOnce() -> I,
) -> Vec<Violation> {
    if spec.allow.contains(&check) {
        return Vec::new();
    }
    let mut violations = Vec::from_iter(find_violations());
    for violation in &mut violations {
        violation.diagnostic.check = Some(check.name());
    }
    violations
}
