//! Decoded text files, and the formatting of names, paths and counts for messages.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

/// A manifest, list or key file, decoded.
#[derive(Debug, PartialEq, Eq)]
pub struct TextFile {
    /// The path of the file.
    pub path: PathBuf,
    /// The contents, without a byte-order mark.
    pub text: String,
}

/// Formats `name` as one terminal-safe line: control characters, direction overrides and bytes that are not
/// UTF-8 become escapes such as `\x1b`.
pub fn printable(name: &[u8]) -> Cow<'_, str> {
    // Unlike `all`, a fold has no early exit, so it is vectorized.
    if name.iter().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return str::from_utf8(name).unwrap_or_default().into();
    }
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        for c in chunk.valid().chars() {
            _ = match c {
                '\0'..='\x1f' | '\x7f' => write!(text, "\\x{:02x}", c as u8),
                '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    write!(text, "{}", c.escape_unicode())
                }
                _ => write!(text, "{c}"),
            };
        }
        for byte in chunk.invalid() {
            _ = write!(text, "\\x{byte:02x}");
        }
    }
    text.into()
}

/// Formats `path` for a message: [`printable`], and relative if it is below the working directory.
pub fn show(path: &Path) -> String {
    let working_directory = std::env::current_dir().unwrap_or_default();
    let relative = path.strip_prefix(working_directory).unwrap_or(path).as_os_str().as_encoded_bytes();
    printable(if relative.is_empty() { b"." } else { relative }).into_owned()
}

/// Formats `count` with `noun`: "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Serializes `path` with [`show`], because JSON cannot represent every path.
pub(crate) fn serialize_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&show(path))
}

pub(crate) fn serialize_paths<S: serde::Serializer>(
    paths: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| show(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_borrows_plain_ascii() {
        assert!(matches!(printable(b"materials/a b.vmt"), Cow::Borrowed("materials/a b.vmt")));
    }

    #[test]
    fn printable_preserves_valid_unicode() {
        assert_eq!(printable("café/地图".as_bytes()), "café/地图");
    }

    #[test]
    fn printable_escapes_controls_direction_overrides_and_invalid_utf8() {
        assert_eq!(printable(b"a\n\x1b[0m\x7f"), r"a\x0a\x1b[0m\x7f");
        assert_eq!(printable("\u{9b}\u{202e}\u{2066}".as_bytes()), r"\u{9b}\u{202e}\u{2066}");
        assert_eq!(printable(b"caf\xe9.txt"), r"caf\xe9.txt");
    }
}
