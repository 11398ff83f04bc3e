//! Converts the ASCII characters of a path, whatever its encoding.
//!
//! In Shift JIS, GBK, Big5 and Windows' Korean code page, the second byte of a character can have the value
//! of an ASCII letter, and in all but the last that of a backslash. A pack does not record its encoding,
//! so in a component that is not UTF-8, a byte is kept if it is a second byte in any of them.

pub fn convert_case(path: &mut [u8]) {
    convert_characters(path, |byte| byte.to_ascii_lowercase());
}

pub fn convert_separators(path: &mut [u8]) {
    convert_characters(path, convert_separator);
}

pub fn convert_case_and_separators(path: &mut [u8]) {
    convert_characters(path, |byte| convert_separator(byte).to_ascii_lowercase());
}

/// Whether `name` has a backslash that is a character of its own.
pub fn contains_backslash(name: &[u8]) -> bool {
    name.contains(&b'\\') && {
        let mut converted = name.to_vec();
        convert_separators(&mut converted);
        converted != name
    }
}

fn convert_separator(byte: u8) -> u8 {
    if byte == b'\\' { b'/' } else { byte }
}

fn convert_characters(path: &mut [u8], convert: impl Fn(u8) -> u8) {
    if path.is_ascii() {
        for byte in path {
            *byte = convert(*byte);
        }
        return;
    }
    // A slash is never a second byte.
    for component in path.split_mut(|&byte| byte == b'/') {
        let is_utf8 = str::from_utf8(component).is_ok();
        let mut follows_lead_byte = false;
        // Shift JIS has fewer lead bytes, because 0xA1 to 0xDF are whole characters.
        let mut follows_shift_jis_lead_byte = false;
        for byte in component {
            if is_utf8 || !(follows_lead_byte || follows_shift_jis_lead_byte) {
                *byte = convert(*byte);
            }
            follows_lead_byte = !follows_lead_byte && matches!(byte, 0x81..=0xFE);
            follows_shift_jis_lead_byte =
                !follows_shift_jis_lead_byte && matches!(byte, 0x81..=0x9F | 0xE0..=0xFC);
        }
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS, UTF_8};

    use super::*;

    #[test]
    fn converts_only_the_ascii_characters_in_each_encoding() {
        let cases = [
            (SHIFT_JIS, r"UI\表示\アイコンA.VMT", "ui/表示/アイコンa.vmt"),
            (SHIFT_JIS, "ｱ表.TXT", "ｱ表.txt"),
            (GBK, r"地图\陰謀B.TXT", "地图/陰謀b.txt"),
            (BIG5, r"成功\許A.TXT", "成功/許a.txt"),
            // In Shift JIS, the last byte of 能 would be a lead byte.
            (BIG5, r"能\A", r"能\a"),
            (EUC_KR, "갂.TXT", "갂.txt"),
            (UTF_8, r"地图\表A.TXT", "地图/表a.txt"),
        ];
        for (encoding, path, expected) in cases {
            let mut actual = encoding.encode(path).0.into_owned();
            convert_case_and_separators(&mut actual);
            assert_eq!(actual, *encoding.encode(expected).0, "{path}");
        }
    }

    #[test]
    fn each_component_has_its_own_encoding() {
        let mut path = ["表A/".as_bytes(), b"\x83A"].concat();
        convert_case(&mut path);
        assert_eq!(path, ["表a/".as_bytes(), b"\x83A"].concat());
    }
}
