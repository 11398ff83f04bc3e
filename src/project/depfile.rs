//! Writes a build's inputs to a depfile, for Make, Ninja and CMake.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;

use super::depfile_syntax::{EscapedPath, format_rules, is_depfile};
use super::graph::PackGraph;
use super::options::Depfile;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::output_list::Owner;
use crate::os::{FileTime, Stamp, find_symlinks, resolve_parent, resolve_path};
use crate::output::OutputDirectories;
use crate::text::show;

/// Fails if the depfile or its target is an input. If one is in a source directory, lists it there, so that
/// later builds leave it out whatever their options are.
pub fn reserve_depfile(depfile: &Depfile, owner: &Owner, directories: &OutputDirectories) -> Result<()> {
    if depfile.path.exists() && !depfile.path.is_file() {
        let message = format!("the depfile {} is not a regular file", show(&depfile.path));
        return Err(Error::new(ErrorKind::WouldOverwrite, message).help("give --depfile another path"));
    }
    let paths: Vec<_> = depfile.paths().map(resolve_path).collect();
    for path in &paths {
        let directory = path.parent().unwrap_or(path);
        let is_in_source = directories.inputs.is_in_source_directory(path);
        let is_source = is_in_source
            && !directories.get_claims_in(owner, directory)?.reserved.contains(path)
            && has_other_content(path);
        if is_source || *path == paths[0] && directories.inputs.contains_file(path) {
            return Err(Error::new(ErrorKind::Source, format!("{} is among the inputs", show(path)))
                .help("give --depfile and --depfile-target paths outside the sources"));
        }
        if is_in_source {
            directories.update_claims(owner, directory, |claims| {
                claims.reserved.retain(|reserved| paths.contains(reserved) || reserved.exists());
                claims.reserved.insert(path.clone());
            })?;
        }
    }
    Ok(())
}

/// Whether `path` is a file other than an empty stamp file or a depfile.
fn has_other_content(path: &Path) -> bool {
    path.is_file() && fs::read(path).is_ok_and(|text| !text.is_empty() && !is_depfile(&text))
}

/// The rule is for the packs' directory files, unless the depfile has a stamp file as its target.
pub fn write_depfile<'a>(
    depfile: &Depfile,
    graph: &PackGraph,
    outputs: impl Iterator<Item = &'a Path>,
    inputs: impl Iterator<Item = &'a Path>,
    start_time: FileTime,
) -> Result<()> {
    let path = resolve_parent(&depfile.path);
    let directory = path.parent().unwrap_or(&path);
    // First, because creating it changes its parent, which may be an input.
    fs::create_dir_all(directory).with_io_context("write", &path)?;
    let working_directory = resolve_path(&env::current_dir().unwrap_or_default());
    let escape_relative =
        |path: &Path| EscapedPath::new(path.strip_prefix(&working_directory).unwrap_or(path));

    let mut outputs = Vec::from_iter(outputs);
    let mut targets = Vec::new();
    if let Some(stamp_file) = &depfile.target {
        // It must be spelled as in the build file.
        targets.push(EscapedPath::new(stamp_file).ok_or_else(|| target_error(stamp_file))?);
    } else {
        for pack in graph.selected_packs() {
            let directory_file = &pack.spec.output;
            targets.push(escape_relative(directory_file).ok_or_else(|| target_error(directory_file))?);
            let resolved = resolve_path(directory_file);
            outputs.retain(|&output| output != resolved);
        }
    }

    // An input that changed during the build is older than the target will be, so its time says nothing.
    let build_interval = start_time..FileTime::now();
    let is_unchanged = |path| {
        Stamp::from_path(path).is_ok_and(|stamp| {
            !build_interval.contains(&stamp.changed) && !build_interval.contains(&stamp.modified)
        })
    };
    let symlink_directories = find_symlink_directories(graph);
    let mut inputs: Vec<&Path> = Vec::from_iter(inputs);
    inputs.extend(symlink_directories.iter().map(PathBuf::as_path));
    let mut prerequisites: BTreeSet<_> =
        inputs.par_iter().map(|&path| escape_relative(path).filter(|_| is_unchanged(path))).collect();
    // The other outputs are prerequisites, so deleting one runs the step.
    prerequisites.extend(outputs.iter().map(|&path| escape_relative(path)));
    // A key from the environment can change with no change to a file.
    if graph.selected_packs().any(|pack| pack.spec.sign_key.is_some() && pack.spec.key_file().is_none()) {
        prerequisites.insert(None);
    }

    let candidates = [directory].into_iter().chain(inputs).chain(outputs);
    let subdirectory = find_subdirectory(&working_directory, candidates);
    let text = format_rules(&targets, &prerequisites, subdirectory.as_ref());
    if fs::read(&path).is_ok_and(|old_text| old_text == text) {
        return Ok(());
    }
    fs::write(&path, text).with_io_context("write", &path)
}

/// Inputs are listed with their symlinks resolved, so only a symlink's directory shows that it was retargeted.
fn find_symlink_directories(graph: &PackGraph) -> Vec<PathBuf> {
    let declared_paths = graph.declared_paths.iter().chain(&graph.manifest_path);
    let symlinks = declared_paths.flat_map(|path| find_symlinks(path));
    symlinks.filter_map(|symlink| symlink.parent().map(Path::to_owned)).collect()
}

/// The first child of `parent` that is a directory, and is or contains one of `paths`.
fn find_subdirectory<'a>(parent: &Path, mut paths: impl Iterator<Item = &'a Path>) -> Option<EscapedPath> {
    paths.find_map(|path| {
        let Component::Normal(name) = path.strip_prefix(parent).ok()?.components().next()? else {
            return None;
        };
        let is_directory = parent.join(name).symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        EscapedPath::new(name.as_ref()).filter(|_| is_directory)
    })
}

fn target_error(path: &Path) -> Error {
    Error::new(ErrorKind::Usage, format!("Make's syntax cannot express the target {}", show(path)))
        .help("give --depfile-target a stamp file whose name has no special characters")
}
