//! Where each output really is, and which directory's list names it.
//!
//! A build writes through links. A list names only files that are below it without any link, so that
//! it can never reach a file elsewhere. A link that leads out therefore has a list at its target.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashSet;
use rayon::prelude::*;

use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::manifest::PackSpec;
use crate::os;
use crate::source::{InputSet, SourceFile};
use crate::text::show;
use crate::vpk::extract::validate_path;
use crate::vpk::{ArchiveIndex, names};

#[derive(Clone, Debug)]
pub struct OutputPath {
    /// Links are resolved.
    pub path: PathBuf,
    /// The output directory whose list names `path`.
    pub directory: Arc<Path>,
}

/// If the pack's `output` is a link, its archives and its list belong beside the target.
pub fn locate_directory_file(spec: &PackSpec, inputs: &InputSet) -> Result<OutputPath> {
    let path = os::resolve_parent(&spec.output);
    let file = OutputPath { directory: path.parent().unwrap_or(&path).into(), path };
    let file = locate_outputs(vec![file], true, inputs)?.remove(0);
    if spec.split_size.is_some() && !names::is_dir_name(&file.path) {
        let message = format!("the split pack {} is a link to {}", show(&spec.output), show(&file.path));
        return Err(Error::new(ErrorKind::Usage, message)
            .help("games find archives only beside a NAME_dir.vpk, so give the target such a name")
            .at(spec.location.clone()));
    }
    Ok(OutputPath { directory: file.path.parent().unwrap_or(&file.path).into(), ..file })
}

pub fn locate_archives(
    directory_file: &OutputPath,
    indexes: impl Iterator<Item = ArchiveIndex>,
    inputs: &InputSet,
) -> Result<Vec<OutputPath>> {
    let get_archive = |index| OutputPath {
        path: names::get_archive_path(&directory_file.path, index),
        ..directory_file.clone()
    };
    locate_outputs(indexes.map(get_archive).collect(), true, inputs)
}

/// Returns one path for each of the loose `files`.
pub fn locate_copies(spec: &PackSpec, files: &[&SourceFile], inputs: &InputSet) -> Result<Vec<OutputPath>> {
    let directories: Vec<Arc<Path>> =
        spec.loose.values.iter().map(|to| os::resolve_path(&to.path).into()).collect();
    let mut copies = Vec::with_capacity(files.len());
    for file in files {
        let directory = directories[usize::from(file.rules.loose_rule.unwrap_or_default())].clone();
        let path = get_copy_path(&directory, file);
        if validate_path(file.path.as_bytes()).is_err()
            || file.path.as_bytes().iter().any(u8::is_ascii_control)
        {
            let message =
                format!("{} would be copied to {}, which is not a valid name", file.origin, show(&path));
            return Err(Error::new(ErrorKind::Source, message).help("rename or exclude the file"));
        }
        copies.push(OutputPath { path, directory });
    }
    let copies = locate_outputs(copies, false, inputs)?;
    let mut paths = HashSet::default();
    if let Some(copy) = copies.iter().find(|copy| !paths.insert(copy.path.as_os_str())) {
        let message = format!("{} would copy two files to {}", spec.name, show(&copy.path));
        return Err(Error::new(ErrorKind::WouldOverwrite, message)
            .help("give one of its [[pack.loose]] rules another directory with `to`"));
    }
    Ok(copies)
}

pub fn get_copy_path(directory: &Path, file: &SourceFile) -> PathBuf {
    let mut path = directory.to_owned();
    path.extend(file.path.as_bytes().split_str("/").map(|component| component.to_os_str_lossy()));
    path
}

/// Resolves the links in `files`. Fails if one is an input, or a pipe, socket or device.
fn locate_outputs(
    files: Vec<OutputPath>,
    are_pack_files: bool,
    inputs: &InputSet,
) -> Result<Vec<OutputPath>> {
    let parents: HashSet<_> = files.iter().filter_map(|file| file.path.parent()).collect();
    let linked_parents: HashSet<_> =
        parents.into_par_iter().filter(|parent| os::has_symlink(parent)).collect();
    let locate = |declared: &OutputPath| {
        let has_link = declared.path.is_symlink()
            || declared.path.parent().is_some_and(|parent| linked_parents.contains(parent));
        let file = if has_link { follow_links(declared) } else { declared.clone() };
        let is_input = if are_pack_files {
            inputs.contains_file(&file.path)
        } else {
            inputs.contains_copy(&file.path, &file.directory)
        };
        if is_input || has_link && inputs.is_in_source_directory(&file.path) {
            return Err(input_error(&declared.path, &file.path));
        }
        let metadata = os::ignore_not_found(file.path.metadata()).with_io_context("read", &file.path)?;
        if metadata.is_some_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            let message = format!("the output {} is a pipe, socket or device", show(&file.path));
            return Err(
                Error::new(ErrorKind::WouldOverwrite, message).help("remove it, or choose another output")
            );
        }
        Ok(file)
    };
    // Two steps, so that the error is that of the first file.
    files.par_iter().map(locate).collect::<Vec<_>>().into_iter().collect()
}

fn follow_links(declared: &OutputPath) -> OutputPath {
    let path = os::resolve_path(&declared.path);
    let ancestors =
        declared.path.ancestors().skip(1).take_while(|ancestor| ancestor.starts_with(&declared.directory));
    let outermost = ancestors
        .map(os::resolve_path)
        .filter(|ancestor| path.starts_with(ancestor) && path != *ancestor)
        .last();
    let directory = outermost.as_deref().or(path.parent()).unwrap_or(&path).into();
    OutputPath { path, directory }
}

pub fn input_error(declared_path: &Path, resolved_path: &Path) -> Error {
    if declared_path == resolved_path {
        return Error::new(
            ErrorKind::Source,
            format!("the output {} is among the inputs", show(declared_path)),
        )
        .help("choose another `output`, or another `to` for the [[pack.loose]] rule");
    }
    let message = format!(
        "the output {} links to {}, which is among the inputs",
        show(declared_path),
        show(resolved_path)
    );
    Error::new(ErrorKind::Source, message).help("remove the link, or point it outside the sources")
}
