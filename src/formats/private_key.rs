//! Recognizes the file formats of private keys, without decoding a key.

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

/// Without this many consecutive Base64 or hex digits after it, a marker is only prose or code about keys.
pub const MIN_DATA_LENGTH: usize = 48;
/// From the start of a marker to the end of its first `MIN_DATA_LENGTH` digits.
pub const MAX_MATCH_LENGTH: usize = 512;
/// Leaves room for the headers of an encrypted key, and for a log's line prefixes.
const MAX_HEADER_LENGTH: usize = 384;
/// Leaves room for quotes, their escapes and indentation.
const MAX_SEPARATOR_LENGTH: usize = 32;
/// The part of an armor line before `PRIVATE KEY`; the longest is `BEGIN SSH2 ENCRYPTED `.
const MAX_LABEL_LENGTH: usize = 24;

const SEQUENCE: u8 = 0x30;
const INTEGER: u8 = 0x02;
const OCTET_STRING: u8 = 0x04;
const OBJECT_IDENTIFIER: u8 = 0x06;
/// 1.2.840.113549.1
const PKCS_ARC: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum KeyFormat {
    KeyValues,
    /// Also OpenSSH and OpenPGP, whose armor has the same form.
    Pem,
    Putty,
    Der,
    Pkcs12,
}

impl KeyFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::KeyValues => "KeyValues",
            Self::Pem => "PEM",
            Self::Putty => "PuTTY",
            Self::Der => "DER",
            Self::Pkcs12 => "PKCS#12",
        }
    }
}

/// Finds a key anywhere in `text`.
pub fn find_text_key(text: &[u8]) -> Option<KeyFormat> {
    static MARKERS: LazyLock<[Finder; 3]> =
        LazyLock::new(|| ["rsa_private_key", "PRIVATE KEY", "PuTTY-User-Key-File-"].map(Finder::new));

    let formats = [KeyFormat::KeyValues, KeyFormat::Pem, KeyFormat::Putty];
    for (format, marker) in formats.into_iter().zip(&*MARKERS) {
        for offset in marker.find_iter(text) {
            if is_key_marker(format, &text[..offset], &text[offset + marker.needle().len()..]) {
                return Some(format);
            }
        }
    }
    None
}

/// `before` and `after` surround the marker of `format`.
fn is_key_marker(format: KeyFormat, before: &[u8], after: &[u8]) -> bool {
    let Some((header, data)) = split_at_key_data(after) else { return false };
    if format == KeyFormat::KeyValues {
        return header.len() <= MAX_SEPARATOR_LENGTH;
    }
    // Hex digits are a checksum in documentation, and an END line closes an example that has no data.
    if data.iter().all(u8::is_ascii_hexdigit) || header.contains_str("--END ") {
        return false;
    }
    if format == KeyFormat::Putty {
        return header.contains_str("Public-Lines:");
    }
    before[before.len().saturating_sub(MAX_LABEL_LENGTH)..].contains_str("BEGIN ")
        && header.strip_prefix(b" BLOCK").unwrap_or(header).trim_ascii_start().starts_with(b"----")
}

/// Returns the text before the first `MIN_DATA_LENGTH` consecutive digits, and those digits.
fn split_at_key_data(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut start = 0;
    for (index, &byte) in text.iter().enumerate() {
        // A NUL ends a string constant in a program that parses keys.
        if byte == 0 || start > MAX_HEADER_LENGTH {
            break;
        }
        if !byte.is_ascii_alphanumeric() && byte != b'+' && byte != b'/' {
            start = index + 1;
        } else if index + 1 - start == MIN_DATA_LENGTH {
            return Some((&text[..start], &text[start..=index]));
        }
    }
    None
}

/// Recognizes a key by the first ASN.1 elements of `head`, which is the start of a file.
pub fn find_binary_key(head: &[u8]) -> Option<KeyFormat> {
    let get_algorithm = |bytes| strip_header(strip_header(bytes, SEQUENCE)?, OBJECT_IDENTIFIER);
    match strip_header(head, SEQUENCE)? {
        // RFC 7292: the version, then a ContentInfo of PKCS#7.
        [INTEGER, 1, 3, rest @ ..] => {
            get_algorithm(rest)?.strip_prefix(PKCS_ARC)?.starts_with(&[7]).then_some(KeyFormat::Pkcs12)
        }
        // RFC 8017, and OpenSSL's DSA keys: the version, then a modulus of 512 bits or more.
        [INTEGER, 1, 0 | 1, INTEGER, 0x41..=0x82, ..] => Some(KeyFormat::Der),
        // RFC 5915: the version, then an elliptic curve scalar.
        [INTEGER, 1, 1, OCTET_STRING, 20..=66, ..] => Some(KeyFormat::Der),
        // RFC 5958: the version, then the algorithm.
        [INTEGER, 1, 0 | 1, rest @ ..] => get_algorithm(rest).map(|_| KeyFormat::Der),
        // RFC 5958, encrypted: an algorithm of PKCS#5 or PKCS#12.
        fields => {
            matches!(get_algorithm(fields)?.strip_prefix(PKCS_ARC)?, [5 | 12, ..]).then_some(KeyFormat::Der)
        }
    }
}

/// Skips the tag and length of an ASN.1 element. Unlike a DER parser, it needs none of the contents.
fn strip_header(bytes: &[u8], tag: u8) -> Option<&[u8]> {
    match bytes.strip_prefix(&[tag])? {
        [0..=0x80, rest @ ..] => Some(rest),
        [length @ 0x81..=0x83, rest @ ..] => rest.get(usize::from(length & 0x7f)..),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DATA: &str = "VGhlc2UgNjQgZGlnaXRzIHN0YW5kIGluIGZvciB0aGUgZGF0YSBvZiBhIGtleS4h";

    fn find_in_template(template: &str) -> Option<KeyFormat> {
        find_text_key(template.replace("<data>", DATA).replace("<hex>", &"3f".repeat(32)).as_bytes())
    }

    #[test]
    fn a_marker_followed_by_data_is_a_key() {
        for (template, expected) in [
            ("\"rsa_private_key\"\t\t\"<hex>\"", KeyFormat::KeyValues),
            (r#"{"key": "-----BEGIN PRIVATE KEY-----\n<data>\n"}"#, KeyFormat::Pem),
            ("12:00:01 -----BEGIN OPENSSH PRIVATE KEY-----\r\n12:00:01 <data>", KeyFormat::Pem),
            ("-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n<data>", KeyFormat::Pem),
            ("-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n<data>", KeyFormat::Pem),
            ("---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nComment: a\n<data>", KeyFormat::Pem),
            ("PuTTY-User-Key-File-3: ssh-rsa\nEncryption: none\nPublic-Lines: 2\n<data>", KeyFormat::Putty),
        ] {
            assert_eq!(find_in_template(template), Some(expected), "{template}");
        }
    }

    #[test]
    fn documentation_code_and_public_keys_are_not_keys() {
        for template in [
            "-----BEGIN PUBLIC KEY-----\n<data>",
            "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n<data>",
            "-----BEGIN PRIVATE KEY-----\0<data>",
            "It starts with -----BEGIN PRIVATE KEY-----. SHA-256: <hex>",
            "Never share your PRIVATE KEY. The public one is <data>",
            "Keep rsa_private_key secret, and send only this line to us: rsa_public_key \"<hex>\"",
            "PuTTY-User-Key-File-3 is not supported; see <data>",
        ] {
            assert_eq!(find_in_template(template), None, "{template}");
        }
    }

    #[test]
    fn asn1_headers_distinguish_private_keys_from_public_data() {
        for (head, expected) in [
            ("308204a40201000282010100", Some(KeyFormat::Der)),
            ("308204be020100300d06092a864886f70d0101010500", Some(KeyFormat::Der)),
            ("302e020100300506032b657004220420", Some(KeyFormat::Der)),
            ("30770201010420", Some(KeyFormat::Der)),
            ("3081ec305706092a864886f70d01050d", Some(KeyFormat::Der)),
            ("308203fc020103308203b206092a864886f70d010701", Some(KeyFormat::Pkcs12)),
            // A public key in two forms, a certificate, a signing request and PKCS#7 certificates.
            ("30820122300d06092a864886f70d0101010500", None),
            ("3082010a0282010100", None),
            ("3082017230820119a003020102", None),
            ("3081c5306e020100", None),
            ("308201a106092a864886f70d010702", None),
            ("3082", None),
        ] {
            assert_eq!(find_binary_key(&hex::decode(head).unwrap()), expected, "{head}");
        }
    }
}
