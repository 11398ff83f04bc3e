//! Recognizes the secret numbers of a pack's own key, with or without the file format around them.

use std::sync::OnceLock;

use base64ct::{Base64Unpadded, Base64UrlUnpadded, Encoding};
use foldhash::HashSet;

use crate::cache::ContentHash;
use crate::error::Result;
use crate::vpk::PrivateKey;

/// Long enough that no other data has the same bytes or digits by chance.
pub const SAMPLE_LENGTH: usize = 16;

pub type Sample = [u8; SAMPLE_LENGTH];

pub struct SigningKeyMatcher {
    /// A hash of the public key.
    pub key_id: ContentHash,
    secret: Vec<u8>,
    /// A bit for each pair of adjacent bytes in `secret`. It rejects most samples without hashing them.
    byte_pairs: Box<[u8; 1 << 13]>,
    /// Every substring of `secret` and of its text encodings. An idle build does not need them.
    samples: OnceLock<HashSet<Sample>>,
}

impl SigningKeyMatcher {
    pub fn new(key: &PrivateKey) -> Result<Self> {
        let secret = key.encode_secret()?;
        let mut byte_pairs = Box::new([0; _]);
        for &pair in secret.array_windows() {
            let (index, mask) = locate_bit(pair);
            byte_pairs[index] |= mask;
        }
        let key_id = blake3::hash(key.public_key().der()).into();
        Ok(Self { key_id, secret, byte_pairs, samples: OnceLock::new() })
    }

    /// Like [`Self::matches_sample`], but faster, and only for the key in a binary format.
    #[inline]
    pub fn matches_binary_sample(&self, sample: &Sample) -> bool {
        let (index, mask) = locate_bit([sample[0], sample[1]]);
        self.byte_pairs[index] & mask != 0 && self.matches_sample(sample)
    }

    /// Whether `sample` is a part of the key.
    pub fn matches_sample(&self, sample: &Sample) -> bool {
        let collect_samples = || {
            let texts = encode_as_texts(&self.secret);
            let encodings = texts.iter().map(String::as_bytes).chain([&self.secret[..]]);
            encodings.flat_map(|bytes| bytes.array_windows()).copied().collect()
        };
        self.samples.get_or_init(collect_samples).contains(sample)
    }
}

/// Returns the index and mask of the bit for `pair`.
fn locate_bit(pair: [u8; 2]) -> (usize, u8) {
    let bit_index = usize::from(u16::from_le_bytes(pair));
    (bit_index / 8, 1 << (bit_index % 8))
}

fn encode_as_texts(secret: &[u8]) -> Vec<String> {
    let mut texts = vec![hex::encode_upper(secret), hex::encode(secret)];
    texts.extend(encode_at_each_alignment::<Base64Unpadded>(secret));
    // CI secrets often hold a whole key file in Base64.
    for text in texts.clone() {
        texts.extend(encode_at_each_alignment::<Base64Unpadded>(text.as_bytes()));
    }
    // As in a JSON Web Key, and as `openssl rsa -text` prints it.
    texts.extend(encode_at_each_alignment::<Base64UrlUnpadded>(secret));
    texts.push(secret.iter().map(|byte| format!("{byte:02x}:")).collect());
    texts
}

/// The digits depend on the offset of `bytes` in the encoded data, modulo 3.
fn encode_at_each_alignment<E: Encoding>(bytes: &[u8]) -> [String; 3] {
    [0, 1, 2].map(|offset| E::encode_string(&bytes[offset..]))
}
