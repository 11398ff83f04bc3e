//! Reads and decodes manifests, lists and key files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::text::{TextFile, show};

/// Reads UTF-8, or UTF-16 with a byte-order mark. A file that is malformed or larger than `max_mib`
/// is an error of `kind`.
pub fn read_text_file(path: &Path, max_mib: u64, kind: ErrorKind) -> Result<TextFile> {
    let max_size = max_mib << 20;
    let mut bytes = Vec::new();
    let file = File::open(path).with_io_context("read", path)?;
    file.take(max_size + 1).read_to_end(&mut bytes).with_io_context("read", path)?;
    if bytes.len() as u64 > max_size {
        return Err(Error::new(kind, format!("{} is over the limit of {max_mib} MiB", show(path)))
            .help("check that the path names the intended file"));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        let valid_prefix = text.split(['\0', char::REPLACEMENT_CHARACTER]).next().unwrap_or_default();
        let line = valid_prefix.split('\n').count();
        return Err(Error::new(kind, format!("{} is not UTF-8 text, from line {line}", show(path)))
            .help("save the file with the UTF-8 encoding"));
    }
    Ok(TextFile { path: path.to_owned(), text: text.into_owned() })
}
