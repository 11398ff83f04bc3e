//! Reads Valve's list and control files.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::origin::read_stamp;
use crate::error::{Error, ErrorKind, Location, Result};
use crate::formats::keyvalues::{self, Value};
use crate::manifest::ListFormat;
use crate::os;
use crate::text::{TextFile, printable, show};
use crate::text_file::read_text_file;
use crate::vpk::key::contains_private_key;

const MAX_LIST_MIB: u64 = 256;

/// A list, or one of the files that make up a control file.
pub struct ListFile {
    pub file: Arc<TextFile>,
    pub mappings: Vec<Mapping>,
}

/// Spans of a [`ListFile`]: a path on disk, and its path in the pack.
pub struct Mapping {
    pub source: Range<usize>,
    pub destination: Range<usize>,
}

impl ListFile {
    pub fn get_text(&self, span: &Range<usize>) -> &str {
        &self.file.text[span.clone()]
    }

    pub fn get_location(&self, span: &Range<usize>) -> Option<Location> {
        Some(Location { file: self.file.clone(), span: span.clone() })
    }

    /// `part` is a slice of the file's text.
    fn get_span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.file.text.as_ptr().addr();
        start..start + part.len()
    }

    fn parse_lines(&mut self) {
        let lines = self.file.text.split(['\n', '\r']).map(|line| line.trim().trim_matches('"'));
        for line in lines.filter(|line| !line.is_empty()) {
            self.mappings.push(Mapping { source: self.get_span(line), destination: self.get_span(line) });
        }
    }

    /// Returns the spans of the included files' names.
    fn parse_control_blocks(&mut self) -> Result<Vec<Range<usize>>> {
        let blocks = keyvalues::parse(&self.file.text)
            .map_err(|offset| self.syntax_error("its quotes or braces are unbalanced", offset..offset))?;
        let mut includes = Vec::new();
        for (name, block) in &blocks.0 {
            if let Value::Text(included) = block
                && name.eq_ignore_ascii_case("#include")
            {
                includes.push(self.get_span(included));
            } else if let Some(destination) = block.get_text("destpath") {
                let source = self.get_span(block.get_text("srcpath").unwrap_or(name));
                self.mappings.push(Mapping { source, destination: self.get_span(destination) });
            } else {
                let cause = format!("`{}` has no destpath", printable(name.as_bytes()));
                return Err(self.syntax_error(&cause, self.get_span(name)));
            }
        }
        Ok(includes)
    }

    fn syntax_error(&self, cause: &str, span: Range<usize>) -> Error {
        Error::new(ErrorKind::Source, format!("{} is not a control file: {cause}", show(&self.file.path)))
            .help(r#"each of its blocks reads "source/path" { "destpath" "path/in/pack" }"#)
            .at(self.get_location(&span))
    }
}

/// Reads the file at `path`, and once each the files that it includes.
pub fn read_list_files(path: &Path, format: ListFormat) -> Result<Vec<ListFile>> {
    let mut lists = Vec::new();
    let mut visited = HashSet::default();
    let mut pending = vec![(path.to_owned(), None)];
    while let Some((path, location)) = pending.pop() {
        if !visited.insert(os::resolve_path(&path)) {
            continue;
        }
        let file = read_list_text(&path).map_err(|error| error.at(location))?;
        let list = lists.push_mut(ListFile { file, mappings: Vec::new() });
        match format {
            ListFormat::Lines => list.parse_lines(),
            ListFormat::Control => {
                for span in list.parse_control_blocks()? {
                    let included = join_name(path.parent().unwrap_or(&path), list.get_text(&span));
                    pending.push((included, list.get_location(&span)));
                }
            }
        }
    }
    Ok(lists)
}

/// Every file that a list or control file may name or include, for one that has an error.
pub fn find_possible_paths(list_path: &Path, base: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut visited = HashSet::default();
    let mut pending = vec![list_path.to_owned()];
    while let Some(path) = pending.pop() {
        let Ok(list) = read_list_text(&path) else { continue };
        for line in list.text.split(['\n', '\r']) {
            let is_include = line.to_ascii_lowercase().contains("#include");
            let directory = if is_include { path.parent().unwrap_or(&path) } else { base };
            let names: HashSet<_> = line.split('"').chain(line.split_whitespace()).map(str::trim).collect();
            for file in names.into_iter().map(|name| join_name(directory, name)).filter(|file| file.is_file())
            {
                let file = os::resolve_path(&file);
                if is_include && visited.insert(file.clone()) {
                    pending.push(file.clone());
                }
                paths.push(file);
            }
        }
    }
    paths
}

pub fn join_name(directory: &Path, name: &str) -> PathBuf {
    directory.join(name.replace('\\', "/"))
}

fn read_list_text(path: &Path) -> Result<Arc<TextFile>> {
    read_stamp(path)?;
    let file = read_text_file(path, MAX_LIST_MIB, ErrorKind::Source)?;
    // Any other error would quote a line of the key.
    if contains_private_key(file.text.as_bytes()) {
        let message = format!("{} holds a private key, not a list of files", show(path));
        return Err(Error::new(ErrorKind::Key, message).help("give a key as `sign_key`"));
    }
    Ok(Arc::new(file))
}
