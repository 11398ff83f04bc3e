//! RSA public keys, and the text formats of key files.

use std::path::Path;

use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::pkcs8::{DecodePublicKey, EncodePublicKey};
use rsa::sha2::{Digest, Sha256};

use crate::error::{Error, ErrorKind, Result};
use crate::formats::keyvalues;
use crate::formats::private_key::find_text_key;
use crate::text::show;
use crate::text_file::read_text_file;

/// A key that verifies signatures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    rsa: rsa::PublicKey,
    der: Vec<u8>,
}

impl PublicKey {
    /// Reads a `.publickey.vdf` or PEM file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_key_file(path)?).ok_or_else(|| {
            Error::new(ErrorKind::Key, format!("{} is not an RSA public key", show(path)))
                .help("specify a NAME.publickey.vdf, or a PEM file that starts with BEGIN PUBLIC KEY")
        })
    }

    /// Parses the text of a `.publickey.vdf` or PEM file.
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_der(&decode_key_der(text, "public_key", "rsa_public_key")?)
    }

    /// Accepts SubjectPublicKeyInfo, as Valve writes it, or PKCS#1, as VPKEdit does.
    pub(crate) fn from_der(der: &[u8]) -> Option<Self> {
        Self::new(rsa::PublicKey::from_public_key_der(der).ok().or(rsa::PublicKey::from_pkcs1_der(der).ok())?)
    }

    pub(crate) fn new(rsa: rsa::PublicKey) -> Option<Self> {
        Some(Self { der: rsa.to_public_key_der().ok()?.into_vec(), rsa })
    }

    /// The key as DER SubjectPublicKeyInfo, which is how a pack embeds it.
    pub fn der(&self) -> &[u8] {
        &self.der
    }

    /// The first 16 hex digits of the SHA-256 of [`der`](Self::der), for visual comparison of keys.
    pub fn fingerprint(&self) -> String {
        hex::encode(&Sha256::digest(&self.der)[..8])
    }

    pub(crate) fn is_valid_signature(&self, sha256: &[u8], signature: &[u8]) -> bool {
        self.rsa.pkcs1v15_verify_prehash::<Sha256>(sha256, signature).is_ok()
    }
}

pub fn read_key_file(path: &Path) -> Result<String> {
    // Otherwise the error for a missing file would print the key.
    if contains_private_key(path.as_os_str().as_encoded_bytes()) {
        return Err(Error::new(ErrorKind::Key, "the text of a private key was given instead of a path")
            .help("specify the path of the key file"));
    }
    Ok(read_text_file(path, 1, ErrorKind::Key)?.text)
}

/// The DER in a PEM document, or in `block { field "<hex>" }`.
pub fn decode_key_der(text: &str, block: &str, field: &str) -> Option<Vec<u8>> {
    let Some(start) = text.find("-----BEGIN ") else { return keyvalues::get_hex_field(text, block, field) };
    // The PEM decoder is strict about the white space that editors and CI secrets add.
    let lines: Vec<_> = text[start..].lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let end = lines.iter().position(|line| line.starts_with("-----END "))?;
    rsa::pkcs8::der::pem::decode_vec(lines[..=end].join("\n").as_bytes()).ok().map(|(_, der)| der)
}

/// Whether `text` contains a private key, and so must not be quoted in a message.
pub fn contains_private_key(text: &[u8]) -> bool {
    find_text_key(text).is_some()
}
