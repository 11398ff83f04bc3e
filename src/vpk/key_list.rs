//! Files that hold several public keys, such as a game's `trusted_keys_base.txt`.

use std::path::Path;

use super::key::{PublicKey, read_key_file};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::keyvalues::{self, Block, Value};
use crate::text::show;

const PEM_PREFIX: &str = "-----BEGIN ";

impl PublicKey {
    /// Reads every RSA public key in a `trusted_key_list`, `.publickey.vdf` or PEM file. A file with none
    /// is an error.
    pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let keys = Self::parse_all(&read_key_file(path)?);
        if keys.is_empty() {
            return Err(Error::new(ErrorKind::Key, format!("{} is not an RSA public key", show(path))).help(
                "specify a NAME.publickey.vdf, a trusted_key_list, or a PEM file that starts with BEGIN PUBLIC KEY",
            ));
        }
        Ok(keys)
    }

    /// Parses the text of a file for [`load_all`](Self::load_all), skipping keys of other types.
    pub fn parse_all(text: &str) -> Vec<Self> {
        if text.contains(PEM_PREFIX) {
            let documents = text.split(PEM_PREFIX).skip(1);
            return documents
                .filter_map(|document| Self::parse(&format!("{PEM_PREFIX}{document}")))
                .collect();
        }
        keyvalues::parse(text).map(|root| collect_keys(&root)).unwrap_or_default()
    }
}

fn collect_keys(Block(pairs): &Block) -> Vec<PublicKey> {
    let mut keys = Vec::new();
    for (name, value) in pairs {
        match value {
            Value::Block(list) if name.eq_ignore_ascii_case("trusted_key_list") => {
                keys.extend(collect_keys(list))
            }
            _ if name.eq_ignore_ascii_case("public_key") => keys.extend(decode_key(value)),
            _ => {}
        }
    }
    keys
}

fn decode_key(block: &Value) -> Option<PublicKey> {
    let digits: String = block.get_text("rsa_public_key")?.split_whitespace().collect();
    PublicKey::from_der(&hex::decode(digits).ok()?)
}
