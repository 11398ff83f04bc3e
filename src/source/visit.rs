//! Selects the files and subdirectories of one source directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::exclusion::{Exclusion, ExclusionCause};
use super::input_set::is_pack_file_in;
use super::origin::{DiskFile, Origin};
use super::selector::{AncestorMatches, Selected, Selector, bad_name_error};
use super::snapshot::{CHUNK_LENGTH, DirectoryEntry, Listing};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::internal_files::{CACHE_GITIGNORE, JOURNAL_NAME, OUTPUT_LIST_NAME, is_internal_name};
use crate::formats::output_list::read_output_list;
use crate::os::{self, Stamp};
use crate::text::show;
use crate::vpk::encoding::convert_case;

/// A directory, and what its ancestors contribute to the selection in it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Links are resolved.
    pub path: PathBuf,
    /// Its path in the pack: empty, or ending in a slash.
    pub prefix: Vec<u8>,
    pub matches: AncestorMatches,
    pub is_source_root: bool,
    /// Whether it is, or is below, the destination of a loose rule.
    pub is_loose_destination: bool,
    /// The directories of the links that led here, for detecting cycles.
    pub link_parents: Vec<PathBuf>,
    /// The project's files in the ancestors' output lists.
    pub listed_outputs: Arc<HashSet<PathBuf>>,
}

#[derive(Debug, Default)]
pub struct DirectoryContents {
    /// The files are sorted.
    pub selected: Selected,
    pub subdirectories: Vec<Arc<Scope>>,
    pub link_targets: Vec<PathBuf>,
}

pub fn visit_directory(scope: &Scope, listing: &Listing, selector: &Selector) -> Result<DirectoryContents> {
    let listed_outputs = find_listed_outputs(scope, listing, selector)?;
    let reserved_names = selector.reserved.get_names(&scope.path);
    let visit_chunk = |entries: &[DirectoryEntry]| {
        let mut contents = DirectoryContents::default();
        contents.selected.files.reserve(entries.len());
        let mut pack_path = scope.prefix.clone();
        for entry in entries {
            let name = entry.name().as_encoded_bytes();
            let is_reserved = is_internal_name(name)
                || reserved_names.is_some_and(|names| names.contains(name))
                || listed_outputs.contains(entry.path()) && !matches!(entry, DirectoryEntry::Directory(_))
                || name == b".gitignore" && is_cache_gitignore(entry);
            if !is_reserved {
                pack_path.truncate(scope.prefix.len());
                pack_path.extend_from_slice(name);
                convert_case(&mut pack_path[scope.prefix.len()..]);
                visit_entry(entry, &pack_path, scope, &listed_outputs, selector, &mut contents)?;
            }
        }
        Ok(contents)
    };
    let chunks: Vec<_> = listing.par_chunks(CHUNK_LENGTH).map(visit_chunk).collect::<Result<_>>()?;
    let mut chunks = chunks.into_iter();
    let mut contents = chunks.next().unwrap_or_default();
    for mut chunk in chunks {
        contents.selected.append(chunk.selected);
        contents.subdirectories.append(&mut chunk.subdirectories);
        contents.link_targets.append(&mut chunk.link_targets);
    }
    contents.selected.files.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(contents)
}

/// Adds this directory's output list, if it has one, to those of its ancestors. This keeps outputs that
/// the manifest no longer names out of the pack.
fn find_listed_outputs(
    scope: &Scope,
    listing: &Listing,
    selector: &Selector,
) -> Result<Arc<HashSet<PathBuf>>> {
    let has_suffix = |entry: &DirectoryEntry, name: &str| {
        entry.path().as_os_str().as_encoded_bytes().ends_with(name.as_bytes())
    };
    if !listing.iter().any(|entry| has_suffix(entry, OUTPUT_LIST_NAME) || has_suffix(entry, JOURNAL_NAME)) {
        return Ok(scope.listed_outputs.clone());
    }
    let mut listed_outputs = HashSet::clone(&scope.listed_outputs);
    for (owner, claims) in read_output_list(&scope.path)?.sections {
        // Outputs that the user has moved or copied into the sources are sources.
        if owner.project != selector.reserved.project || claims.is_relocated {
            continue;
        }
        listed_outputs.extend(claims.reserved);
        for (path, _) in claims.files {
            if !scope.is_source_root || is_pack_file_in(&path, &scope.path) {
                listed_outputs.insert(path);
            }
        }
    }
    Ok(Arc::new(listed_outputs))
}

fn is_cache_gitignore(entry: &DirectoryEntry) -> bool {
    matches!(entry, DirectoryEntry::File(file) if file.stamp.size == CACHE_GITIGNORE.len() as u64)
        && fs::read(entry.path()).is_ok_and(|text| text == CACHE_GITIGNORE.as_bytes())
}

fn visit_entry(
    entry: &DirectoryEntry,
    pack_path: &[u8],
    scope: &Scope,
    listed_outputs: &Arc<HashSet<PathBuf>>,
    selector: &Selector,
    contents: &mut DirectoryContents,
) -> Result<()> {
    let is_directory = match entry {
        DirectoryEntry::File(_) => false,
        DirectoryEntry::Directory(_) => true,
        // A link among loose outputs redirects those outputs.
        DirectoryEntry::Other(_) if scope.is_loose_destination => return Ok(()),
        DirectoryEntry::Other(path) => path.is_dir(),
    };
    let matched_globs = &mut contents.selected.matched_globs;
    let filter_result = if is_directory {
        selector
            .enter_directory(&scope.matches, pack_path, matched_globs)
            .map(|matches| (Some(matches), None))
    } else {
        selector.find_rules(&scope.matches, pack_path, matched_globs).map(|rules| (None, Some(rules)))
    };
    let mut exclude_entry = |cause| {
        // The `default-exclude` check reports this glob, so `unmatched-glob` need not.
        if let ExclusionCause::Default { overridden_glob: Some(id) } = cause {
            contents.selected.matched_globs.push(id);
        }
        contents.selected.exclusions.push(Exclusion { path: entry.path().into(), entry: None, cause });
        Ok(())
    };
    let (matches, rules) = match filter_result {
        Ok(selected) => selected,
        Err(cause) => return exclude_entry(cause),
    };
    let name = &pack_path[scope.prefix.len()..];
    if let Some(cause) = selector.find_default_exclusion(pack_path, name, rules) {
        return exclude_entry(cause);
    }
    if crate::vpk::encoding::contains_backslash(name) {
        return Err(bad_name_error(&show(entry.path()), "games read the backslash in its name as a slash"));
    }

    let mut link_target = None;
    if matches!(entry, DirectoryEntry::Other(path) if path.is_symlink()) {
        let Some(target) = resolve_link(entry.path(), scope, selector)? else { return Ok(()) };
        contents.link_targets.extend(os::find_symlinks(entry.path()));
        contents.link_targets.push(target.clone());
        link_target = Some(target);
    }
    if let Some(matches) = matches {
        let mut link_parents = scope.link_parents.clone();
        if link_target.is_some() {
            link_parents.push(scope.path.clone());
        }
        let path = link_target.unwrap_or_else(|| entry.path().to_owned());
        contents.subdirectories.push(Arc::new(Scope {
            is_loose_destination: scope.is_loose_destination || selector.reserved.is_loose_directory(&path),
            path,
            prefix: [pack_path, b"/"].concat(),
            matches,
            is_source_root: false,
            link_parents,
            listed_outputs: listed_outputs.clone(),
        }));
    } else if let Some(rules) = rules
        && let Some(file) = get_disk_file(entry)?
    {
        selector.add_file(pack_path, rules, Origin::Disk(file), &mut contents.selected)?;
    }
    Ok(())
}

/// `None` if the file no longer exists.
fn get_disk_file(entry: &DirectoryEntry) -> Result<Option<Arc<DiskFile>>> {
    if let DirectoryEntry::File(file) = entry {
        return Ok(Some(file.clone()));
    }
    let path = entry.path();
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(bad_name_error(&show(path), "it is a pipe, socket or device"));
    }
    let stamp = os::ignore_not_found(Stamp::from_path(path)).with_io_context("read", path)?;
    Ok(stamp.map(|stamp| Arc::new(DiskFile { path: path.into(), stamp })))
}

/// `None` if the target is reserved.
fn resolve_link(link: &Path, scope: &Scope, selector: &Selector) -> Result<Option<PathBuf>> {
    let link_error = |cause: &str, help: &str| {
        Err(Error::new(ErrorKind::Source, format!("the link {} {cause}", show(link))).help(help))
    };
    let Ok(target) = os::canonicalize_path(link) else {
        return link_error("has no target", "repair, remove or exclude it");
    };
    let mut roots = selector.spec.sources.iter().map(|source| os::resolve_path(&source.path));
    let Some(root) = roots.find(|root| target.starts_with(root)) else {
        return link_error(
            &format!("points to {}, which is outside the sources", show(&target)),
            r#"declare the target in `sources`: { from = "DIR", exclude = "*" } allows links into a directory"#,
        );
    };
    if scope.link_parents.iter().chain([&scope.path]).any(|ancestor| ancestor.starts_with(&target)) {
        return link_error("points to a directory that contains it", "remove or exclude it");
    }
    Ok((!selector.reserved.covers(&target, &root)).then_some(target))
}
