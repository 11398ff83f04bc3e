//! `development-file`: source code, debug symbols, logs and backups disclose data, and games never read them.

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::manifest::PackSpec;
use crate::source::SourceFile;

pub fn find_violation(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    let is_development_file = |file: &SourceFile| {
        is_development_extension(file.path.extension())
            || file.path.directory().split(|&byte| byte == b'/').any(is_development_directory)
    };
    let problem = "would ship development data that games do not read";
    Violation::for_files(spec, &files.find_shipped(is_development_file), problem, "add them to `exclude`")
}

/// `name` is in lower case.
pub fn is_development_directory(name: &[u8]) -> bool {
    matches!(name, b"node_modules" | b"__pycache__" | b"cmakefiles" | b".venv")
        || matches!(name, b".git" | b".hg" | b".svn" | b".idea" | b".vs" | b".vscode")
}

/// `extension` is in lower case.
pub fn is_development_extension(extension: &[u8]) -> bool {
    matches!(extension, b"c" | b"cc" | b"cpp" | b"cxx" | b"h" | b"hh" | b"hpp" | b"hxx" | b"inl")
        || matches!(extension, b"sln" | b"vcproj" | b"vcxproj" | b"vpc")
        || matches!(extension, b"pdb" | b"ilk" | b"dbg" | b"o" | b"pyc")
        || matches!(extension, b"log" | b"dmp" | b"mdmp" | b"bak" | b"orig" | b"rej")
}
