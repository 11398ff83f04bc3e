//! The sections that end a v2 directory file: its self-hashes and signature.

use serde::Serialize;

use super::format::{FieldReader, MAGIC};
use super::key::PublicKey;

/// The three MD5s that a v2 directory file stores of its own contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct SelfHashes {
    /// The MD5 of the tree.
    #[serde(with = "hex")]
    pub tree: [u8; 16],
    /// The MD5 of the fraction table.
    #[serde(with = "hex")]
    pub fraction_table: [u8; 16],
    /// The MD5 of the file from its first byte through the two hashes above.
    #[serde(with = "hex")]
    pub whole_file: [u8; 16],
}

impl SelfHashes {
    pub(crate) fn decode(section: &[u8]) -> Option<Self> {
        let mut fields = FieldReader(section);
        Some(Self {
            tree: fields.read_array()?,
            fraction_table: fields.read_array()?,
            whole_file: fields.read_array()?,
        })
    }
}

/// What a signature covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SignatureForm {
    /// Every byte before the signature section.
    Source1,
    /// The third self-hash. The key and signature follow the declared section.
    Cs2,
}

/// A pack's RSA signature, and the public key embedded with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Signature {
    /// Which bytes are signed.
    pub form: SignatureForm,
    /// The public key, in DER.
    #[serde(with = "hex")]
    pub key: Vec<u8>,
    /// PKCS#1 v1.5 over SHA-256.
    #[serde(rename = "signature", with = "hex")]
    pub bytes: Vec<u8>,
}

/// A signature section with inconsistent sizes. The rest of such a pack can still be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MalformedSignature;

impl Signature {
    /// `rest` extends from the start of the signature section to the end of the file.
    pub(crate) fn decode(rest: &[u8], declared_size: u32) -> Result<Option<Self>, MalformedSignature> {
        if rest.is_empty() {
            return Ok(None);
        }
        let signature =
            Self::read_fields(FieldReader(rest), declared_size as usize).ok_or(MalformedSignature)?;
        Ok((!signature.key.is_empty() || !signature.bytes.is_empty()).then_some(signature))
    }

    fn read_fields(mut fields: FieldReader, declared_size: usize) -> Option<Self> {
        let actual_size = fields.0.len();
        let (form, key, bytes) = match fields.read_u32()? {
            MAGIC => {
                let _kind = fields.read_u32()?;
                let key_size = fields.read_u32()? as usize;
                let signature_size = fields.read_u32()? as usize;
                let _reserved = fields.read_u32()?;
                (SignatureForm::Cs2, fields.read_bytes(key_size)?, fields.read_bytes(signature_size)?)
            }
            key_size => {
                let key = fields.read_bytes(key_size as usize)?;
                let signature_size = fields.read_u32()? as usize;
                let bytes = fields.read_bytes(signature_size)?;
                if !fields.0.is_empty() || actual_size != declared_size {
                    return None;
                }
                (SignatureForm::Source1, key, bytes)
            }
        };
        Some(Self { form, key: key.to_vec(), bytes: bytes.to_vec() })
    }

    /// The embedded key, unless it is malformed. Anyone can embed one, so it proves no authorship.
    pub fn public_key(&self) -> Option<PublicKey> {
        PublicKey::from_der(&self.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE1_SECTION: &[u8] = b"\x03\0\0\0key\x02\0\0\0ab";

    fn create_signature(form: SignatureForm) -> Signature {
        Signature { form, key: b"key".to_vec(), bytes: b"ab".to_vec() }
    }

    #[test]
    fn decodes_self_hashes_in_order() {
        let section = [[1; 16], [2; 16], [3; 16]].concat();
        let expected = SelfHashes { tree: [1; 16], fraction_table: [2; 16], whole_file: [3; 16] };
        assert_eq!(SelfHashes::decode(&section), Some(expected));
        assert_eq!(SelfHashes::decode(&section[1..]), None);
    }

    #[test]
    fn decodes_a_source1_signature() {
        assert_eq!(
            Signature::decode(SOURCE1_SECTION, 13),
            Ok(Some(create_signature(SignatureForm::Source1)))
        );
    }

    #[test]
    fn decodes_a_cs2_signature_after_the_declared_section() {
        let section = [MAGIC, 1, 3, 2, 0].map(u32::to_le_bytes).concat();
        let rest = [&section[..], b"keyab"].concat();
        assert_eq!(Signature::decode(&rest, 20), Ok(Some(create_signature(SignatureForm::Cs2))));
    }

    #[test]
    fn empty_section_or_fields_mean_unsigned() {
        assert_eq!(Signature::decode(&[], 0), Ok(None));
        assert_eq!(Signature::decode(&[0; 8], 8), Ok(None));
    }

    #[test]
    fn rejects_inconsistent_sizes() {
        assert_eq!(Signature::decode(SOURCE1_SECTION, 12), Err(MalformedSignature));
        assert_eq!(Signature::decode(&SOURCE1_SECTION[..12], 12), Err(MalformedSignature));
        assert_eq!(Signature::decode(&[SOURCE1_SECTION, b"x"].concat(), 14), Err(MalformedSignature));
    }
}
