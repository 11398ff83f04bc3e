//! RSA private keys. No message or `Debug` output includes key material.

use std::fmt;
use std::io::Write;
use std::path::Path;

use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey, RsaPrivateKeyRef};
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey};
use rsa::sha2::Sha256;
use rsa::traits::PublicKeyParts;

use super::key::{PublicKey, decode_key_der, read_key_file};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::text::show;

/// Valve's parameters, which give the 296-byte signature section of retail packs.
const BITS: usize = 1024;
const EXPONENT: u32 = 17;

/// A key that signs packs.
#[derive(Clone)]
pub struct PrivateKey {
    rsa: rsa::PrivateKey,
    public: PublicKey,
}

impl PrivateKey {
    /// Generates a key with Valve's parameters.
    pub fn generate() -> Result<Self> {
        let key = rsa::PrivateKey::new_with_exp(&mut getrandom::SysRng, BITS, EXPONENT.into());
        key.ok().and_then(Self::new).ok_or_else(|| Error::new(ErrorKind::Key, "cannot generate a key"))
    }

    /// Reads a `.privatekey.vdf` or PEM file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&read_key_file(path.as_ref())?, &show(path.as_ref()))
    }

    /// Parses the text of a `.privatekey.vdf` or PEM file. `origin` names the source of `text` in errors.
    pub fn parse(text: &str, origin: &str) -> Result<Self> {
        let decode = |der: Vec<u8>| {
            rsa::PrivateKey::from_pkcs8_der(&der).ok().or_else(|| rsa::PrivateKey::from_pkcs1_der(&der).ok())
        };
        let text = text.trim_start_matches('\u{feff}');
        decode_key_der(text, "private_key", "rsa_private_key").and_then(decode).and_then(Self::new).ok_or_else(|| {
            let (cause, help) = match PublicKey::parse(text) {
                Some(_) => ("contains a public key", "signing requires the private key, NAME.privatekey.vdf"),
                None => (
                    "is not an unencrypted RSA private key",
                    "specify a complete .privatekey.vdf or PEM key with no passphrase; `vpkbuild keygen NAME` generates one",
                ),
            };
            Error::new(ErrorKind::Key, format!("{origin} {cause}")).help(help)
        })
    }

    fn new(rsa: rsa::PrivateKey) -> Option<Self> {
        Some(Self { public: PublicKey::new(rsa.to_public_key())?, rsa })
    }

    /// The public key that verifies this key's signatures.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Writes a `.privatekey.vdf` that only its owner can read. It never replaces a file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text = self.to_vdf()?;
        let mut file = crate::os::create_private(path).with_io_context("create", path)?;
        let result = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
        drop(file);
        if result.is_err() {
            _ = std::fs::remove_file(path);
        }
        result.with_io_context("write", path)
    }

    fn to_vdf(&self) -> Result<String> {
        let der = self.rsa.to_pkcs8_der().map_err(|_| Error::new(ErrorKind::Key, "cannot encode the key"))?;
        let public: String = self.public.to_vdf().lines().map(|line| format!("\t{line}\n")).collect();
        Ok(format!(
            "// Keep this file secret: whoever has it can sign packs in your name.\n\
             private_key\n{{\n\ttype \"rsa\"\n\trsa_private_key \"{}\"\n\tprivate_key_encrypted 0\n{public}}}\n",
            hex::encode_upper(der.as_bytes())
        ))
    }

    /// Returns the key's PKCS#1 encoding from the private exponent on.
    pub(crate) fn encode_secret(&self) -> Result<Vec<u8>> {
        let encode = || {
            let der = self.rsa.to_pkcs1_der().ok()?;
            let fields = RsaPrivateKeyRef::try_from(der.as_bytes()).ok()?;
            let start = memchr::memmem::find(der.as_bytes(), fields.private_exponent.as_bytes())?;
            Some(der.as_bytes()[start..].to_vec())
        };
        encode().ok_or_else(|| Error::new(ErrorKind::Key, "cannot encode the key"))
    }

    pub(crate) fn signature_length(&self) -> usize {
        self.rsa.size()
    }

    pub(crate) fn sign(&self, sha256: &[u8]) -> Result<Vec<u8>> {
        (self.rsa.pkcs1v15_sign_prehash::<Sha256>(sha256))
            .map_err(|cause| Error::new(ErrorKind::Key, format!("cannot sign the pack: {cause}")))
    }
}

impl PublicKey {
    /// The text of `NAME.publickey.vdf`.
    pub fn to_vdf(&self) -> String {
        format!(
            "public_key\n{{\n\ttype \"rsa\"\n\trsa_public_key \"{}\"\n}}\n",
            hex::encode_upper(self.der())
        )
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PrivateKey({})", self.public.fingerprint())
    }
}
