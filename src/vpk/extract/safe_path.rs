//! Converts an entry's path to one that names a file inside the output directory.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::formats::internal_files::is_internal_name;
use crate::vpk::entry_path::validate_relative_path;

const REPLACEMENT: u8 = b'_';

/// Selects the rules for file names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    /// Names are bytes.
    Unix,
    /// Names are Unicode, and case is ignored.
    MacOs,
    /// As on macOS, and some names and characters are reserved.
    Windows,
}

impl Platform {
    pub const HOST: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Unix
    };

    /// Two paths name the same file if their keys are equal.
    pub fn get_path_key(self, path: &[u8]) -> Vec<u8> {
        if self == Self::Unix { path.to_vec() } else { path.to_str_lossy().to_lowercase().into() }
    }

    /// `path` has forward slashes and no redundant components. A safe one is returned unchanged.
    pub fn create_safe_path(self, path: &[u8]) -> Vec<u8> {
        let components = path.strip_prefix(b"/").unwrap_or(path).split_str("/");
        let mut path = bstr::join("/", components.map(|name| self.create_safe_name(name)));
        if let [_, drive_separator @ b':', ..] = &mut path[..] {
            *drive_separator = REPLACEMENT;
        }
        path
    }

    fn create_safe_name(self, name: &[u8]) -> Cow<'_, [u8]> {
        if matches!(name, b"" | b"..") {
            return vec![REPLACEMENT; name.len().max(1)].into();
        }
        let mut name = Cow::Borrowed(name);
        // Windows-1252 maps every byte to a character.
        if self != Self::Unix && !name.is_utf8() {
            name = encoding_rs::WINDOWS_1252.decode_without_bom_handling(&name).0.as_bytes().to_vec().into();
        }
        if self == Self::Windows {
            name = create_windows_name(&name).into();
        }
        // vpkbuild acts on the files that have its own names.
        if name.starts_with(b".") && is_internal_name(&name.to_ascii_lowercase()) {
            name.to_mut().insert(0, REPLACEMENT);
        }
        name
    }
}

/// Windows reserves some characters, treats some names as devices, and trims trailing dots and spaces.
fn create_windows_name(name: &[u8]) -> Vec<u8> {
    let is_reserved = |byte: u8| byte < b' ' || br#"<>:"\|?*"#.contains(&byte);
    let mut name: Vec<_> =
        name.iter().map(|&byte| if is_reserved(byte) { REPLACEMENT } else { byte }).collect();
    if is_device_name(&name) {
        name.insert(0, REPLACEMENT);
    }
    if matches!(name[..], [.., b'.' | b' ']) {
        name.push(REPLACEMENT);
    }
    name
}

fn is_device_name(name: &[u8]) -> bool {
    let stem = name.split_str(".").next().unwrap_or_default().trim_ascii_end().to_ascii_lowercase();
    let is_port = matches!(stem.split_at_checked(3), Some((b"com" | b"lpt", [b'0'..=b'9'] | [0xC2, _])));
    is_port || matches!(&stem[..], b"con" | b"prn" | b"aux" | b"nul" | b"conin$" | b"conout$")
}

/// Checks that joining the normalized `path` to a directory names a file inside that directory.
pub fn validate_path(path: &[u8]) -> Result<(), &'static str> {
    validate_relative_path(path)?;
    if Platform::HOST == Platform::Windows
        && path.split_str("/").any(|name| create_windows_name(name) != name)
    {
        return Err("Windows reserves that name");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_safe_path(platform: Platform, path: &[u8], expected: &[u8]) {
        assert_eq!(platform.create_safe_path(path).as_bstr(), expected.as_bstr());
    }

    #[test]
    fn paths_stay_inside_the_directory_on_every_platform() {
        let cases = [
            ("d:/steam/m.bsp", "d_/steam/m.bsp"),
            ("/c:x", "c_x"),
            ("/etc/passwd", "etc/passwd"),
            ("a/../../b", "a/__/__/b"),
            ("/", "_"),
            ("", "_"),
            ("a/.VPKBUILD-outputs", "a/_.VPKBUILD-outputs"),
            ("Maps/a b.bsp", "Maps/a b.bsp"),
        ];
        for platform in [Platform::Unix, Platform::MacOs, Platform::Windows] {
            for (path, expected) in cases {
                assert_safe_path(platform, path.as_bytes(), expected.as_bytes());
            }
        }
    }

    #[test]
    fn reserved_names_change_only_on_windows() {
        let cases =
            [("a/CON.txt", "a/_CON.txt"), ("com¹", "_com¹"), ("ab:c?", "ab_c_"), ("a./.. ", "a._/.. _")];
        for (path, expected) in cases {
            assert_safe_path(Platform::Windows, path.as_bytes(), expected.as_bytes());
            assert_safe_path(Platform::Unix, path.as_bytes(), path.as_bytes());
        }
    }

    #[test]
    fn a_second_byte_of_0x5c_is_never_a_separator() {
        assert_safe_path(Platform::Unix, b"\x95\\..", b"\x95\\..");
        assert_safe_path(Platform::Windows, b"\x95\\..", "•_.._".as_bytes());
    }

    #[test]
    fn a_byte_order_mark_does_not_select_another_encoding() {
        assert_safe_path(Platform::MacOs, b"\xff\xfe..", "ÿþ..".as_bytes());
    }
}
