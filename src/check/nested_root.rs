//! `nested-root`: the source is the parent of the directory that should be the root of the pack.

use bstr::ByteSlice;

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::game::{Game, SOURCE_2_DIRECTORIES, is_among};
use crate::manifest::PackSpec;
use crate::source::SourceFile;
use crate::text::printable;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    if files.all.iter().any(|file| has_content_directory(spec.game, file, 0)) {
        return None;
    }
    let file = files.all.iter().find(|file| has_content_directory(spec.game, file, 1))?;
    let message =
        format!("games will not find {}, which is one directory too deep in {}", file.path, spec.name);
    let help = format!("use the directory `{}` as the source", printable(get_directory_name(file, 0)?));
    Some(Violation { is_fatal: spec.game.is_named(), ..Violation::new(message, help) })
}

fn has_content_directory(game: &Game, file: &SourceFile, depth: usize) -> bool {
    // Without a `game`, only the extension of a compiled resource shows that the pack is for Source 2.
    let is_source_2_file = !game.is_named() && file.path.extension().ends_with(b"_c");
    get_directory_name(file, depth).is_some_and(|name| {
        game.is_content_directory(name) || is_source_2_file && is_among(name, SOURCE_2_DIRECTORIES)
    })
}

fn get_directory_name(file: &SourceFile, depth: usize) -> Option<&[u8]> {
    file.path.directory().split_str("/").nth(depth)
}
